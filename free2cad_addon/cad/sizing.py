"""Set Size: scale a whole program to one real dimension, around the values that the user has typed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import Free2CADError
from .bodies import bounds
from .earlier import Outcome
from .evaluation import Result, work_out
from .geometry import FLUSH, scaling
from .holds import share_of
from .kinds import Extrusion
from .kinds.profiled import Profiled
from .loop_sizes import sizes_of
from .operation import Operation
from .outlines import is_square
from .parameters import size_of_name, split_name
from .profile import Outline, Segments, centre_of
from .program import Program, Variable
from .transforms import transformed_program
from .variables import set_variable

SMALL = 0.2  # of a size: the coarsest step that it is rounded to, so that a thin wall stays thin


@dataclass(frozen=True)
class Ruler:
    """What counts as a round number."""

    unit: float  # a metre or an inch, in the program's lengths
    inches: bool = False

    def step(self, most: float) -> float:
        """The coarsest that is no more than that: 5, 1, 0.5 and so on, or an inch halved and halved again."""
        if self.inches:
            return float(self.unit * 2.0 ** math.floor(math.log2(most / self.unit)))
        power = self.unit * 10.0 ** math.floor(math.log10(most / self.unit))
        return float(5 * power if 5 * power <= most else power)


def overall(result: Result, axis: int) -> float:
    return 0.0 if result.solid.is_empty() else float(np.ptp(bounds(result.solid), axis=0)[axis])


def scaled(program: Program, factor: float) -> Program:
    """About its origin. What was typed stays."""
    new = transformed_program(program, scaling(factor))
    operations = (
        replace(each, typed=old.typed) for each, old in zip(new.operations, program.operations, strict=True)
    )
    variables = (
        old if old.typed else each for each, old in zip(new.variables, program.variables, strict=True)
    )
    return Program(tuple(operations), program.base, tuple(variables))


def _solved(measure: Callable[[float], float], first: float, second: float, wanted: float) -> float | None:
    """By the secant method."""
    last, last_size = first, measure(first)
    for _ in range(8):
        if second <= 0:
            break
        if math.isclose(reached := measure(second), wanted, rel_tol=1e-9):
            return second
        if math.isclose(reached, last_size, rel_tol=1e-9):
            break
        last, last_size, second = (
            second,
            reached,
            second + (wanted - reached) * (second - last) / (reached - last_size),
        )
    return None


def factor_for(result: Result, axis: int, size: float) -> float:
    def measure(factor: float) -> float:
        return overall(work_out(scaled(result.program, factor), result.segments), axis)

    factor = _solved(measure, 1.0, size / overall(result, axis), size)
    if factor is None:
        raise Free2CADError(
            f"The values that you typed already decide the size along {'XYZ'[axis]}. Change those instead."
        )
    return factor


def _free_sizes(operation: Operation) -> dict[str, float]:
    """Its lengths that are neither typed nor follow from something else."""
    taken, found = operation.given() | dict(operation.typed).keys(), {}
    for name, value in operation.measured().items():
        is_length = (size := size_of_name(name)) is not None and size.unit == "length"
        if value and is_length and name not in taken and not _follows(operation, name):
            found[name] = value
    return found


def _follows(operation: Operation, size: str) -> bool:
    """Of a free outline: its slanted sides do, and if it has none, its overall size."""
    name, number, side = split_name(size)
    if not isinstance(operation, Profiled) or not isinstance(
        loop := operation.profile.loops[number], Outline
    ):
        return False
    square = is_square(loop)
    return bool(not square[side] if name == "edge" else name in ("width", "height") and square.all())


def rounded(program: Program, step: float) -> Program:
    """With every length that was not typed a multiple of the step."""

    def size(value: float) -> float:
        return math.copysign(max(round(abs(value) / step), 1) * step, value)

    operations = (
        _with_holds(_with_sizes(each, size), lambda v: round(v / step) * step) for each in program.operations
    )
    variables = (each if each.typed else replace(each, value=size(each.value)) for each in program.variables)
    return Program(tuple(operations), program.base, tuple(variables))


def _with_sizes(operation: Operation, size: Callable[[float], float]) -> Operation:
    sizes = {name: size(value) for name, value in _free_sizes(operation).items()}
    while True:
        try:
            return operation.sized(sizes)
        except Free2CADError:  # an outline that cannot close
            sizes.popitem()


def _with_holds(operation: Operation, size: Callable[[float], float]) -> Operation:
    if not isinstance(operation, Profiled):
        return operation
    holds = (replace(h, distance=size(h.distance / share_of(h)) * share_of(h)) for h in operation.holds)
    return replace(operation, holds=tuple(holds))


def rounded_as_drawn(result: Result, slacks: dict[str, float], ruler: Ruler, old: Program) -> Program:
    """With round numbers for the operations that a parse has added to the `old` program.

    `slacks` says, by id, how coarse a step each one's ink allows. A finer step is taken where that would
    open or close a hole, make or lose an edge, or add up to move a corner off its ink.
    """

    def topology(each: Result) -> tuple[object, ...]:
        problems = [each.problem_of(index) for index in range(len(each.outcomes))]
        return each.solid.genus(), len(each.solid.decompose()), len(each.edges.runs), problems

    def stays(new: Result) -> bool:
        pairs = zip(new.outcomes, result.outcomes, strict=True)
        return topology(new) == topology(result) and all(
            abs(_landmarks(now) - _landmarks(was)).max(initial=0) <= 0.5 * max(slacks.values())
            for now, was in pairs
        )

    program, spaced = result.program, _evenly_spaced(result)
    for share in (1.0, 0.5, 0.2) if any(slacks.values()) else ():

        def size(value: float, slack: float, share: float = share) -> float:
            most = share * min(slack, SMALL * abs(value))
            return round(value / ruler.step(most)) * ruler.step(most) if most > 1e-3 * slack else value

        operations = []
        for each in program.operations:
            own = partial(size, slack=slacks.get(each.id, 0.0))
            each = _with_sizes(each, own) if slacks.get(each.id) else each
            operations.append(
                _with_holds(each, own) if slacks.get(each.id) and each.id not in spaced else each
            )
        variables = (
            each
            if each.typed or each in old.variables
            else replace(each, value=size(each.value, max(slacks.values())))
            for each in program.variables
        )
        new = Program(tuple(operations), program.base, tuple(variables))
        if stays(work_out(new, result.segments)):
            return new
    return program


def _landmarks(outcome: Outcome) -> np.ndarray:
    """The corners of its profile at both ends of an extrusion, (n, 3). A through cut's far end is not one."""
    own = outcome.operation
    if not isinstance(own, Profiled):
        return np.empty((0, 3))
    corners = own.plane.to_world(np.concatenate([loop.corners() for loop in own.profile.loops]))
    heights = own.span if isinstance(own, Extrusion) and own.extent == "blind" else (0.0,)
    return np.concatenate([corners + height * own.plane.normal for height in heights])


def _evenly_spaced(result: Result) -> set[str]:
    """Like features in a row or round a circle, which would be uneven if each were moved to a round place."""
    alike = defaultdict(list)
    for each in result.resolved.operations:
        if isinstance(each, Profiled):
            alike[each.plane.u, *(f"{size:.5g}" for size in sizes_of(each.profile).values())].append(each)
    found: set[str] = set()
    for group in (each for each in alike.values() if len(each) > 2):
        centres = np.array([each.plane.to_world(centre_of(each.profile.outer)) for each in group])
        if ((np.diff(np.sort(centres, axis=0), axis=0) > FLUSH * np.ptp(centres)).sum(axis=0) > 1).any():
            found |= {each.id for each in group}
    return found


def restored(program: Program, axis: int, size: float, segments: Segments) -> Program:
    """With one length off its round value, if the overall size needs that."""
    miss = size - overall(work_out(program, segments), axis)
    if abs(miss) <= 1e-7 * size:
        return program
    for value, change in sorted(_changes(program), key=lambda each: -each[0]):

        def measure(trial: float, change: Callable[[float], Program] = change) -> float:
            try:
                return overall(work_out(change(trial), segments), axis)
            except Free2CADError:
                return size - miss

        if (found := _solved(measure, value, value + miss, size)) is not None and abs(
            found - value
        ) < 4 * abs(miss):
            return change(found)
    raise Free2CADError("The part cannot be that size with its other sizes rounded. Round to a smaller step.")


def _changes(program: Program) -> Iterator[tuple[float, Callable[[float], Program]]]:
    """Each length that may give way, and the program with another value for it."""

    def with_size(index: int, name: str, value: float) -> Program:
        return program.with_operation(index, program.operations[index].sized({name: value}))

    for index, operation in enumerate(program.operations):
        sizes = operation.measured()
        overall_sizes = {"width", "height"} & sizes.keys() - dict(operation.typed).keys()
        for name in sorted({*_free_sizes(operation), *overall_sizes}):
            yield sizes[name], partial(with_size, index, name)
    for variable in (each for each in program.variables if not each.typed):
        yield variable.value, partial(_with_value, program, variable)


def _with_value(program: Program, variable: Variable, value: float) -> Program:
    return set_variable(program, replace(variable, value=value))
