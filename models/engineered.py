"""Random parts as engineers make them: symmetric, with bosses round holes, ribs, lugs and rows of holes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from free2cad_addon.cad.bodies import bounds
from free2cad_addon.cad.geometry import Plane, vector
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Circle, Loop, Outline, Profile, Rectangle, RegularPolygon
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build

from .profiles import machined_loop, simple_loop

X, Y, Z = np.eye(3)


def engineered_program(rng: np.random.Generator) -> Program:
    """One solid on the ground, whose features show from +X, -Y and above."""
    make = (_on_a_plate, _on_a_plate, _coaxial, _section)[rng.integers(4)]
    operations = tuple(make(rng))
    drop = bounds(build(Program(operations)))[0, 2] * Z
    moved = (replace(op, plane=replace(op.plane, origin=vector(op.plane.origin - drop))) for op in operations)
    return Program(tuple(moved))


def perforated_program(rng: np.random.Generator) -> Program:
    """A plate with a grid of holes, or of holes and bosses."""
    columns, rows = rng.integers(2, 6, 2)
    top, bosses, alike = rng.uniform(0.15, 0.5), rng.choice([0, 0.5]), rng.random() < 0.5
    operations = [_add(Z, 0, Rectangle((0, 0), columns, rows), top)]
    for spot in np.reshape(np.indices((columns, rows)).T, (-1, 2)) - [(columns - 1) / 2, (rows - 1) / 2]:
        loop = Rectangle(tuple(spot), 0.5, 0.4) if alike else simple_loop(rng, spot, rng.uniform(0.3, 0.6, 2))
        boss = _add(Z, top, loop if rng.random() < bosses + 0.2 else Circle(tuple(spot), 0.23), 0.45)
        operations.append(boss if rng.random() < bosses else replace(boss, mode="subtract", depth=top))
    return Program(tuple(operations))


def _add(normal: np.ndarray, offset: float, loop: Loop, depth: float) -> Extrusion:
    return Extrusion("add", Plane.facing(normal, offset), Profile(loop), float(depth))


def _drill(normal: np.ndarray, offset: float, at: Sequence[float], radius: float, depth: float) -> Extrusion:
    rim = Profile(Circle((float(at[0]), float(at[1])), float(radius)))
    return Extrusion("subtract", Plane.facing(normal, offset), rim, float(depth), "through_all")


def _outline(corners: Sequence[Sequence[float]], bulges: Sequence[float] | None = None) -> Outline:
    return Outline.through(np.array(corners, float), None if bulges is None else np.array(bulges, float))


def _slot(length: float, width: float) -> Outline:
    x, y = (length - width) / 2, width / 2
    return _outline([(x, -y), (x, y), (-x, y), (-x, -y)], [1, 0, 1, 0])


def _on_a_plate(rng: np.random.Generator) -> Iterator[Extrusion]:
    depth, top = rng.uniform(0.3, 1.0), rng.uniform(0.06, 0.2)
    kind = rng.choice(["bare", "boss", "wall", "lugs"], p=[0.2, 0.25, 0.3, 0.25])
    round_ends = kind in ("bare", "boss") and depth < 0.6 and rng.random() < 0.6
    yield _add(Z, 0, _slot(1, depth) if round_ends else Rectangle((0, 0), 1, depth), top)
    radius = rng.uniform(0.035, 0.07) * (2 if kind == "bare" and depth > 0.5 else 1)
    x, y = 0.5 - radius * rng.uniform(1.7, 2.6), depth / 2 - 1.8 * radius
    if kind == "boss":
        outer, rise = min(depth, 0.6) * rng.uniform(0.25, 0.42), rng.uniform(0.1, 0.45)
        yield _add(Z, top, Circle((0, 0), outer), rise)
        yield from [_drill(Z, top + rise, (0, 0), outer * rng.uniform(0.4, 0.7), top + rise)][
            : rng.integers(3)
        ]
    elif kind == "wall":
        yield from _wall(rng, depth, top)
    elif kind == "lugs":
        yield from _lugs(rng, depth, top)
    rows = (
        (-y, y) if kind != "wall" and depth > 0.55 and not round_ends else (-0.1 * depth * (kind == "wall"),)
    )
    if rng.random() < 0.75:
        yield from (_drill(Z, top, (side, row), radius, top) for side in (-x, x) for row in rows)


def _wall(rng: np.random.Generator, depth: float, top: float) -> Iterator[Extrusion]:
    """Along the back, with a rib or a hole."""
    thickness, height = min(top, depth / 3), rng.uniform(0.35, 0.9)
    face = depth / 2 - thickness
    yield _add(Z, top, Rectangle((0, face + thickness / 2), 1, thickness), height)
    if rng.random() < 0.5:
        reach, rise = rng.uniform(0.6, 1.0, 2) * (depth - thickness, height)
        rib, width = _outline([(face - reach, top), (face, top), (face, top + rise)]), rng.uniform(0.07, 0.16)
        yield _add(X, -width / 2, rib, width)
    else:
        yield _drill(-Y, -face, (0, top + 0.55 * height), height * rng.uniform(0.12, 0.3), thickness)


def _lugs(rng: np.random.Generator, depth: float, top: float) -> Iterator[Extrusion]:
    """One across the plate or a pair at its edges, round or square on top, and bored."""
    half, height = rng.uniform(0.14, 0.27), top + rng.uniform(0.15, 0.45)
    dome = float(rng.random() < 0.75)
    crown = height + half * (1 - dome)
    lug = _outline([(-half, top), (half, top), (half, crown), (-half, crown)], [0, 0, dome, 0])
    thickness = depth * rng.uniform(0.15, 0.28)
    spans = [(-depth / 2, thickness), (depth / 2 - thickness, thickness)], [(-depth / 2, depth)]
    yield from (_add(-Y, start, lug, length) for start, length in spans[rng.integers(2)])
    yield _drill(-Y, depth / 2, (0, height), half * rng.uniform(0.35, 0.65), depth)


def _coaxial(rng: np.random.Generator) -> Iterator[Extrusion]:
    """Round and hexagonal steps along one axis, standing or lying, often bored."""
    axis, radius, end = (X, -Y, Z)[rng.integers(3)], 0.5, 0.0
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        length, least = float(np.exp(rng.uniform(-1.8, 0.7))), radius
        hexagon = RegularPolygon((0, 0), radius, 6, rng.integers(2) * np.pi / 6)
        yield _add(axis, end, hexagon if rng.random() < 0.35 else Circle((0, 0), radius), length)
        radius, end = radius * rng.uniform(0.45, 0.75), end + length
    if rng.random() < 0.55:
        yield _drill(axis, end, (0, 0), least * rng.uniform(0.3, 0.75), end)


def _section(rng: np.random.Generator) -> Iterator[Extrusion]:
    size = np.array([1.0, rng.uniform(0.4, 1.1)])
    a, b = rng.uniform(0.1, 0.3, 2)
    sections = (
        machined_loop(rng, np.zeros(2), size),
        machined_loop(rng, np.zeros(2), size),
        Rectangle((0, 0), *size),
        _outline(size * [(0, 0), (1, 0), (rng.choice([0, 0.5, 1]), 1)]),
        _outline(size * [(0, 0), (1, 0), (1, 1), (1 - a, 1), (0.5, 0.3 + b), (a, 1), (0, 1)]),
    )
    yield _add((X, -Y)[rng.integers(2)], 0, sections[rng.integers(len(sections))], rng.uniform(0.25, 1.4))
