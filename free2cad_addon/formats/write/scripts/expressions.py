"""Each number of the shapes as a sum of parameters, and of their products with an angle's sine or tangent."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ....cad.evaluation import work_out
from .nodes import COUNTS, Key
from .nudging import Changes, Nudger, Steps
from .parameters import Parameter

# A product. Each factor is a parameter, and the name of a function of it, or "" for itself.
Term = tuple[tuple[Parameter, str], ...]
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "": lambda value: value,
    "tan": lambda degrees: np.tan(np.radians(degrees)),
    "cos": lambda degrees: np.cos(np.radians(degrees)),
    "sin": lambda degrees: np.sin(np.radians(degrees)),
    "sec": lambda degrees: 1 / np.cos(np.radians(degrees)),
}
TURNS = (0.0, -4.0, -2.0, 2.0, 4.0)  # degrees: where an angle is tried, when what follows it is not linear


def number(value: float, decimals: int) -> str:
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


class Expressions:
    def __init__(self, nudger: Nudger, parameters: Sequence[Parameter], size: float) -> None:
        """`size` is the part's, in millimetres."""
        self.nudger, self.size = nudger, size
        self.terms: dict[Key, dict[Term, np.ndarray]] = defaultdict(dict)
        self.inexact: dict[Parameter, set[Key]] = {}  # the numbers that follow each one only roughly
        near = self._slopes({each: self._step(each) for each in parameters})
        far = self._slopes({each: -self._stride(each) for each in parameters})
        for each in parameters:
            self._add_slopes(each, near[each], far[each])
        for each in parameters:
            if each.unit == "angle" and self.inexact[each]:
                self._add_turns(each, [other for other in parameters if other.unit == "length"])

    def hold(self, parameter: Parameter) -> None:
        """Write its value in its place."""
        for terms in self.terms.values():
            terms.pop(((parameter, ""),), None)

    def _step(self, parameter: Parameter) -> float:
        """Small enough to leave the same faces and edges."""
        if parameter.unit == "length":
            return min(1e-3 * self.size, max(1e-2 * abs(parameter.value), 1e-5 * self.size))
        return 1.0 if parameter.unit == "count" else 0.1

    def _stride(self, parameter: Parameter) -> float:
        """Long enough to show a curve that facets would hide."""
        if parameter.unit == "length":
            return min(0.03 * self.size, max(0.1 * abs(parameter.value), 2e-3 * self.size))
        return 1.0 if parameter.unit == "count" else 3.0

    def _slopes(self, steps: Steps) -> dict[Parameter, Changes]:
        """Where a step makes something fail or vanish, it is taken the other way."""
        found = _slopes(self.nudger, steps)
        back = {each: -step for each, step in steps.items() if _lost(found[each]) and each.unit != "count"}
        return found | {
            p: own for p, own in _slopes(self.nudger, back).items() if _lost(own) < _lost(found[p])
        }

    def _add_slopes(self, parameter: Parameter, near: Changes, far: Changes) -> None:
        self.inexact[parameter] = set()
        for key in near | far:
            zero = np.zeros_like(self.nudger.numbers[key])
            slope, check = near.get(key, zero), far.get(key, zero)
            is_count, rough = parameter.unit == "count", self.nudger.keys[key.operation][key].rough
            if key.name in COUNTS or not is_count:  # one step of a count does not tell what the next does
                slope, check = (
                    (check if slope is None and is_count else slope),
                    (slope if check is None else check),
                )
            is_lost = slope is None or check is None
            if slope is not None and check is not None:
                differs = abs(slope - check) > 1e-5
                jumps = differs & ((abs(slope) > 4 * abs(check) + 1) | is_count)
                self.terms[key][((parameter, ""),)] = np.where(jumps, 0.0, slope)
            if (is_lost or differs.any()) and (is_count or not rough):
                self.inexact[parameter].add(key)

    def _add_turns(self, angle: Parameter, lengths: list[Parameter]) -> None:
        """At any one angle the numbers are linear in the lengths, so each slope is a function of it."""
        nudger = self.nudger
        keys = [key for key, terms in self.terms.items() if ((angle, ""),) in terms]
        near = set().union(*(nudger.ancestors[nudger.indices.get(key.owner, key.operation)] for key in keys))
        near.update(*(nudger.ancestors[key.operation] for key in keys))
        steps = {each: self._step(each) for each in lengths if near.intersection(each.operations)}
        turns, samples = [], []
        for turn in TURNS:
            turned = Nudger(work_out(nudger.edited({angle: turn}), nudger.result.segments), nudger.describe)
            if not any(each.failed and each.operation.enabled for each in turned.result.outcomes):
                changes = _slopes(turned, steps)
                turns.append(angle.value + turn)
                samples.append((turned.numbers, [changes[each] for each in steps]))
        for key in keys if len(turns) > 3 else ():
            zero = np.zeros_like(nudger.numbers[key])
            table = [
                [numbers.get(key), *(own.get(key, zero) for own in slopes)] for numbers, slopes in samples
            ]
            if all(each is not None and each.shape == zero.shape for row in table for each in row):
                self._fit_turns(key, angle, list(steps), np.array(turns), np.array(table))

    def _fit_turns(
        self, key: Key, angle: Parameter, lengths: list[Parameter], turns: np.ndarray, table: np.ndarray
    ) -> None:
        """`table` has for each turn the numbers, and then their slopes with each length."""
        table[:, 0] -= np.tensordot([each.value for each in lengths], table[:, 1:], (0, 1))
        terms: dict[Term, np.ndarray] = defaultdict(lambda: np.zeros(table.shape[2:]))
        for column, *place in np.ndindex(table.shape[1:]):
            values = table[(slice(None), column, *place)]
            if (shares := _shares(turns, values, 1e-7 * (1 if column else self.size))) is None:
                return
            length: Term = ((lengths[column - 1], ""),) if column else ()
            for function, share in shares.items():
                terms[(*length, (angle, function))][tuple(place)] += share
                terms[length][tuple(place)] -= share * FUNCTIONS[function](angle.value)
        del self.terms[key][((angle, ""),)]
        for term, shares_of_term in terms.items():
            if term:
                self.terms[key][term] = self.terms[key].get(term, 0.0) + shares_of_term
        self.inexact[angle].discard(key)

    def texts(self, key: Key, decimals: int, trigonometry: str) -> Any:
        """Nested as the numbers are. `trigonometry` formats a function's name and its angle in degrees."""
        values, rough = self.nudger.numbers[key], self.nudger.keys[key.operation][key].rough
        found = np.empty(values.shape, object)
        for place in np.ndindex(values.shape):
            shares = {term: _tidy(float(each[place]), rough) for term, each in self.terms[key].items()}
            shares = {term: share for term, share in shares.items() if share}
            rest = values[place] - sum(share * _value_of(term) for term, share in shares.items())
            parts = [(share > 0, _product(term, abs(share), trigonometry)) for term, share in shares.items()]
            if (
                constant := number(
                    abs(rest), decimals - 3 if rough else min(decimals, 6) if parts else decimals
                )
            ) != "0":
                parts.append((rest > 0, constant))
            parts.sort(key=lambda part: not part[0])
            text = "".join(f" {'+' if positive else '-'} {each}" for positive, each in parts) or " + 0"
            found[place] = "-" * (text[1] == "-") + text[3:]
        return found.tolist()


def _slopes(nudger: Nudger, steps: Steps) -> dict[Parameter, Changes]:
    return {
        each: {key: None if change is None else change / steps[each] for key, change in changes.items()}
        for each, changes in nudger.changes(steps).items()
    }


def _lost(changes: Changes) -> int:
    return sum(each is None for each in changes.values())


def _shares(turns: np.ndarray, values: np.ndarray, tolerance: float) -> dict[str, float] | None:
    """The fewest functions of an angle that, with a constant, give these values."""
    for count in range(len(turns) - 2):
        fits = []
        for names in combinations(FUNCTIONS, count):
            columns = np.column_stack([np.ones(len(turns)), *(FUNCTIONS[name](turns) for name in names)])
            shares = np.linalg.lstsq(columns, values, rcond=None)[0]
            fits.append((abs(columns @ shares - values).max(), dict(zip(names, shares[1:], strict=True))))
        error, best = min(fits, key=lambda fit: fit[0])
        if error < tolerance:
            return best
    return None


def _tidy(share: float, rough: bool) -> float:
    return round(share, 3 if rough or abs(share - round(share, 3)) < 2e-6 else 8)


def _value_of(term: Term) -> float:
    return math.prod(float(FUNCTIONS[function](each.value)) for each, function in term)


def _product(term: Term, share: float, trigonometry: str) -> str:
    text = "" if share in (1, 0.5, 0.25) else f" * {number(share, 8)}"
    for each, function in term:
        if function == "sec":
            text = f"{text or ' * 1'} / {trigonometry.format('cos', each.name)}"
        else:
            text += f" * {trigonometry.format(function, each.name) if function else each.name}"
    return text[3:] + f" / {1 / share:.0f}" * (share in (0.5, 0.25))
