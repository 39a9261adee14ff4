"""An operation's dimensions as a user names them: read one, or make the operation that has another value."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...cad.faces import face_bounds
from ...cad.intent import edit
from ...cad.profile import Circle, Loop, Outline, Rectangle, RegularPolygon, flatten, rotation
from ...cad.program import Operation, Program
from ...cad.transforms import placed, with_loops
from ...sketch.polyline import cross2, norms, unit

SIZES = ("depth", "width", "height", "diameter", "edge")
MARGINS = {"left": (0, 0), "right": (1, 0), "bottom": (0, 1), "top": (1, 1)}  # the face's corner, and axis
PLACES = ("x", "y", *MARGINS)
RIVALS = (("left", "right", "x"), ("bottom", "top", "y"))  # three ways to say the same


class Dimension(NamedTuple):
    name: str  # one of SIZES or PLACES, "sides" or "rotation"
    loop: int = 0
    edge: int = 0


Typed = dict[tuple[int, Dimension], float]  # values to keep, by the operation's index


def names_for(loop: Loop) -> tuple[str, ...]:
    """The loop's own dimensions."""
    if isinstance(loop, Rectangle):
        return ("width", "height")
    if isinstance(loop, RegularPolygon):
        return ("diameter", "sides")
    return ("diameter",) if isinstance(loop, Circle) else ()


def sizes_of(operation: Operation) -> list[Dimension]:
    """Every length that sets the operation's shape."""
    found = [Dimension("depth")] if operation.extent == "blind" else []
    for number, loop in enumerate(operation.profile.loops):
        found += [Dimension(name, number) for name in names_for(loop) if name in SIZES]
        if isinstance(loop, Outline):
            found += [Dimension("edge", number, edge) for edge in range(len(loop.points))]
    return found


def measure(operation: Operation, dimension: Dimension, face: np.ndarray | None = None) -> float | None:
    """None if the operation has no such dimension. `face` holds the bounds of the face that it is on."""
    name, loops = dimension.name, operation.profile.loops
    if name == "depth":
        return operation.depth
    if dimension.loop >= len(loops):
        return None
    loop = loops[dimension.loop]
    if name in ("x", "y"):
        axis = "xy".index(name)
        return float(centre_of(loop)[axis] + operation.plane.axes[axis] @ operation.plane.origin)
    if name in MARGINS:
        face = _bounds(loops[0]) if dimension.loop else face
        own = np.array([loop.centre] * 2) if isinstance(loop, Circle | RegularPolygon) else _bounds(loop)
        at = MARGINS[name]
        return None if face is None else float(own[at] - face[at]) * (-1 if at[0] else 1)
    if isinstance(loop, Outline):
        sides = _sides(loop)
        if name == "rotation":
            return math.atan2(sides[0, 1], sides[0, 0])
        return float(norms(sides)[dimension.edge]) if name == "edge" and dimension.edge < len(sides) else None
    if name == "diameter":
        return None if isinstance(loop, Rectangle) else 2 * loop.radius
    return getattr(loop, "angle" if name == "rotation" else name, None)


def changed(
    operation: Operation,
    dimension: Dimension,
    value: float,
    face: np.ndarray | None = None,
    keep: Collection[Dimension] = (),
) -> Operation:
    """The operation with a new value. Where an outline must give way, edges in `keep` are the last to."""
    name, now = dimension.name, measure(operation, dimension, face)
    if now is None:
        return operation
    if name == "depth":
        return replace(operation, depth=value, extent="blind")
    loops = list(operation.profile.loops)
    loop = loops[dimension.loop]
    if name in PLACES or name == "rotation":
        turn = value - now if name == "rotation" else 0.0
        shift = centre_of(loop) - rotation(turn) @ centre_of(loop)
        if name in PLACES:
            shift[int(name in ("y", "bottom", "top"))] = (value - now) * (
                -1 if name in ("right", "top") else 1
            )
        for number in [dimension.loop] if dimension.loop else range(len(loops)):  # holes go with the outline
            loops[number] = placed(loops[number], angle=turn, shift=shift)
    elif isinstance(loop, Outline):
        fixed = {each.edge for each in keep if each[:2] == dimension[:2]}
        loops[dimension.loop] = _with_edge(loop, dimension.edge, value, fixed)
    elif isinstance(loop, Rectangle):
        loops[dimension.loop] = replace(loop, width=value) if name == "width" else replace(loop, height=value)
    elif isinstance(loop, RegularPolygon) and name == "sides":
        loops[dimension.loop] = replace(loop, sides=int(value))
    else:
        loops[dimension.loop] = replace(loop, radius=value / 2)
    return with_loops(operation, loops)


def measure_in(program: Program, index: int, dimension: Dimension) -> float | None:
    face = face_bounds(program, index) if dimension.name in MARGINS else None
    return measure(program.operations[index], dimension, face)


def set_in(
    program: Program, index: int, dimension: Dimension, value: float, keep: Collection[Dimension]
) -> Program:
    """The program with one value changed, and the later operations following."""
    old, face = program.operations[index], face_bounds(program, index) if dimension.name in MARGINS else None
    now = measure(old, dimension, face)
    if now is None or math.isclose(now, value, rel_tol=1e-12):
        return program
    return edit(program, index, changed(old, dimension, value, face, keep))


def held(program: Program, typed: Typed) -> Program:
    """The program with these values put back: each operation's sizes, and then its place."""
    for index, dimension in sorted(typed, key=lambda key: (key[0], key[1].name in PLACES)):
        keep = [each for owner, each in typed if owner == index]
        program = set_in(program, index, dimension, typed[index, dimension], keep)
    return program


def stretch(operation: Operation, dimension: Dimension, matrix: np.ndarray) -> float:
    """How much longer a dimension is in the world than in the program, which a 4x4 matrix places."""
    name, loops = dimension.name, operation.profile.loops
    loop, (u, v, normal) = loops[min(dimension.loop, len(loops) - 1)], operation.plane.axes
    if name not in SIZES + PLACES:
        return 1.0
    if name in ("width", "height", "edge"):
        sides = _sides(loop)
        x, y = unit(sides[{"width": 0, "height": 1}.get(name, dimension.edge) % len(sides)])
        direction = x * u + y * v
    else:
        direction = normal if name == "depth" else v if name in ("y", "bottom", "top") else u
    return float(f"{norms(matrix[:3, :3] @ direction):.6g}") or 1.0  # a rotation in float32 is not a scale


def centre_of(loop: Loop) -> np.ndarray:
    return loop.corners().mean(axis=0)


def _bounds(loop: Loop) -> np.ndarray:
    points = flatten(loop)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _sides(loop: Loop) -> np.ndarray:
    return np.roll(loop.corners(), -1, axis=0) - loop.corners()


def _with_edge(loop: Outline, edge: int, length: float, fixed: set[int]) -> Outline:
    """Every edge keeps its direction; one parallel edge, or else two others, change to close the loop."""
    lengths, headings = norms(_sides(loop)), unit(_sides(loop))
    gap, count = (lengths[edge] - length) * headings[edge], len(lengths)
    apart = {other: min((other - edge) % count, (edge - other) % count) for other in range(count)}
    others = sorted(set(apart) - {edge}, key=lambda other: (apart[other], -lengths[other]))
    choices: list[tuple[int, ...]] = [(o,) for o in others if abs(cross2(headings[o], headings[edge])) < 1e-6]
    pairs = combinations(others[:12], 2)
    choices += [(a, b) for a, b in pairs if abs(cross2(headings[a], headings[b])) > 0.05]
    for giving in map(list, sorted(choices, key=lambda choice: len(fixed.intersection(choice)))):
        new = lengths.copy()
        new[edge] = length
        new[giving] += np.linalg.lstsq(headings[giving].T, gap, rcond=None)[0]
        if new.min() > 1e-6 * new.max():
            sides = headings * new[:, None]
            corners = np.cumsum(sides, axis=0) - sides
            shifts = loop.corners() - corners
            staying = (norms(shifts[:, None] - shifts) < 1e-9 * new.max()).sum(axis=1).argmax()
            return Outline.through(corners + shifts[staying], np.array(loop.bulges))
    return loop
