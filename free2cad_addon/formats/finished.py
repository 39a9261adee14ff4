"""What every export starts from: a program worked out, whose every operation could be made."""

from __future__ import annotations

from manifold3d import Manifold

from ..cad.evaluation import Result, attach
from ..cad.program import Program
from ..errors import Free2CADError

SEGMENTS = 96  # to a full turn: a 10 mm hole then prints 0.005 mm too narrow at most


def finished(program: Program) -> Result:
    result = attach(program, SEGMENTS)
    for number, (operation, outcome) in enumerate(zip(program.operations, result.outcomes, strict=True), 1):
        if outcome.failed and operation.enabled:
            name = f' ("{operation.name}")' * bool(operation.name)
            raise Free2CADError(f"Operation {number}{name} cannot be made. {outcome.problem}")
    if result.solid.is_empty():
        raise Free2CADError("The part is empty: no operation adds material, or the cuts remove all of it.")
    return result


def finished_solid(program: Program) -> Manifold:
    return finished(program).solid
