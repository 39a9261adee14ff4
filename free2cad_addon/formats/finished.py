"""What every export starts from: a program worked out, whose every operation could be made."""

from __future__ import annotations

from manifold3d import Manifold

from ..cad.evaluation import Result, attach
from ..cad.program import Program
from ..cad.shapes import crosses_itself
from ..errors import Free2CADError

SEGMENTS = 96  # to a full turn: a 10 mm hole then prints 0.005 mm too narrow at most


def finished(program: Program) -> Result:
    result = attach(program, SEGMENTS)
    for index, outcome in enumerate(result.outcomes):
        if outcome.failed and outcome.operation.enabled:
            raise Free2CADError(f"O{title_of(result, index)[1:]} cannot be made. {outcome.problem}")
    if result.solid.is_empty():
        raise Free2CADError("The part is empty: no operation adds material, or the cuts remove all of it.")
    return result


def finished_solid(program: Program) -> Manifold:
    return finished(program).solid


def exact(result: Result, format_name: str) -> Result:
    """Refuses what only a mesh can hold."""
    if result.base is not None:
        raise Free2CADError(
            f"{format_name} cannot hold a part that is built on your own mesh. Export it as STL, OBJ or 3MF."
        )
    for index, outcome in enumerate(result.outcomes):
        profile = getattr(outcome.operation, "profile", None)
        if outcome.active_tools and profile and crosses_itself(profile):
            raise Free2CADError(
                f"{format_name} cannot hold {title_of(result, index)}:"
                " its profile crosses itself or its holes."
            )
    return result


def title_of(result: Result, index: int) -> str:
    name = result.program.operations[index].name
    return f"operation {index + 1}" + f' ("{name}")' * bool(name)
