"""Set Size: scale a whole program to one real dimension, around the values that the user has typed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import Free2CADError
from .bodies import bounds
from .evaluation import Result, work_out
from .geometry import scaling
from .kinds.profiled import Profiled
from .operation import Operation
from .parameters import size_of_name, split_name
from .profile import Outline, Segments
from .program import Program, Variable
from .transforms import transformed_program
from .variables import set_variable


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
        own, number, _ = split_name(name)
        outline = isinstance(operation, Profiled) and isinstance(operation.profile.loops[number], Outline)
        is_length = (size := size_of_name(name)) is not None and size.unit == "length"
        if value and is_length and name not in taken and not (outline and own in ("width", "height")):
            found[name] = value
    return found


def rounded(program: Program, step: float) -> Program:
    """With every length that was not typed a multiple of the step."""

    def size(value: float) -> float:
        return math.copysign(max(round(abs(value) / step), 1) * step, value)

    operations = []
    for each in program.operations:
        sizes = {name: size(value) for name, value in _free_sizes(each).items()}
        while True:
            try:
                each = each.sized(sizes)
                break
            except Free2CADError:  # an outline that cannot close
                sizes.popitem()
        if isinstance(each, Profiled):
            across = {"circle": step / 2}
            holds = (
                replace(h, distance=round(h.distance / (own := across.get(h.size, step))) * own)
                for h in each.holds
            )
            each = replace(each, holds=tuple(holds))
        operations.append(each)
    variables = (each if each.typed else replace(each, value=size(each.value)) for each in program.variables)
    return Program(tuple(operations), program.base, tuple(variables))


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
