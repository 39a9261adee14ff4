"""What every export starts from: a solid that is there, and operations that CAD can repeat."""

from __future__ import annotations

import math

import numpy as np
from manifold3d import CrossSection, Manifold

from ..cad.profile import Loop, flatten, signed_area
from ..cad.program import Operation, Program
from ..cad.solid import build, tool
from ..errors import Free2CADError
from ..sketch.polyline import left_of

SEGMENTS = 96  # to a full turn: a 10 mm hole then prints 0.005 mm too narrow at most


def finished_solid(program: Program) -> Manifold:
    solid = build(program, SEGMENTS)
    if solid.is_empty():
        raise Free2CADError("The part is empty: no operation adds material, or the cuts remove all of it.")
    return solid


def cad_operations(program: Program, format_name: str) -> dict[int, Operation]:
    """The operations that shape the part, by index. Refuses what only a mesh can hold."""
    if program.base is not None:
        raise Free2CADError(
            f"{format_name} cannot hold a part that is built on your own mesh. Export it as STL, OBJ or 3MF."
        )
    live: dict[int, Operation] = {}
    for index, operation in enumerate(program.operations):
        if not operation.enabled or tool(operation).is_empty() or (operation.mode != "add" and not live):
            continue
        polygons = [flatten(loop) for loop in operation.profile.loops]
        outer, *holes = (abs(signed_area(polygon)) for polygon in polygons)
        if not math.isclose(CrossSection.even_odd(polygons).area(), outer - sum(holes), rel_tol=1e-3):
            raise Free2CADError(
                f"{format_name} cannot hold operation {index + 1}: its profile crosses itself or its holes."
            )
        live[index] = operation
    return live


def edges_of(loop: Loop) -> list[tuple[np.ndarray, ...]]:
    """Each line as its start and end, and each arc as its start, middle and end."""
    starts = loop.corners()
    ends = np.roll(starts, -1, axis=0)
    return [
        (start, (start + end - bulge * left_of(end - start)) / 2, end) if bulge else (start, end)
        for start, end, bulge in zip(starts, ends, loop.bulges, strict=True)
        if (start != end).any()
    ]
