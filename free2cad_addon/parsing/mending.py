"""Small changes to one prism, aimed at the very edges on which a reading and the ink disagree."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..cad.solid import bounds
from ..sketch.polyline import norms, subdivide, unit
from .ink import CELL
from .prism import PARALLEL, Prism, Shape, inner
from .reading import Reading
from .shapes import Side, Tidier, circle_through, finished, meeting, rounded_rectangle, sides_of
from .view import facing_axes
from .wireframes import Wireframes

STEP = 0.007  # enough to part two faces that were taken for flush
NEARBY = 0.06  # the furthest that a face is moved to be flush with another
SHORTEST = 0.015  # of a disagreement that is worth a try
Change = tuple[int, Prism]  # which prism, and what takes its place


def plainer(reading: Reading, regularise: bool) -> Iterator[Change]:
    """Shapes as the circles, rectangles, slots and regular polygons that they may be parts of."""
    for index, prism in enumerate(() if reading.is_empty else reading.prisms):
        shape = prism.shape
        notch = not prism.adds and len(shape.corners) < 5 and any(shape.bulges)
        if not notch and not shape.is_regular and not shape.is_rounded and _is_drawn_round(reading, index):
            yield from ((index, each) for each in _rounded(prism, reading))
        if shape.is_plain or shape.is_rounded:
            continue
        tidier = Tidier.on(prism.axes, reading.scene.camera, reading.scene.ink.tolerance, regularise)
        arcs = [side for side in sides_of(shape) if side.middle is not None]
        if not prism.adds and max(shape.bulges) > 0:  # its arc may only follow the body's own outline
            yield (
                index,
                replace(prism, shape=Shape(shape.corners, tuple(b + 0.3 * (b > 0) for b in shape.bulges))),
            )
        longest = max(arcs, key=lambda arc: abs(arc.end - arc.start), default=None)
        round_one = circle_through(longest) if longest and len(shape.corners) < 6 else None
        flat = finished(shape.corners) if arcs and max(map(abs, shape.bulges)) < 0.15 else None
        for other in (round_one, tidier.regular(flat or shape, 4.0)):
            if other and other is not shape:
                yield index, replace(prism, shape=other)


def _rounded(prism: Prism, reading: Reading) -> Iterator[Prism]:
    """Slots and round-cornered blocks that fill the prism's box. A box may be rounded along any axis."""
    square = prism.shape.is_rectangle and abs(prism.planes[0]).max(axis=1).min() > PARALLEL
    axes = facing_axes(reading.scene.camera)
    turned = [prism.box_along(axis) for axis in axes if square and prism.adds and axis @ prism.axes[2] < 0.5]
    for each in (prism, *turned):
        low, high = each.shape.extremes
        half = (high - low) / 2
        for share in (0.25, 0.55, 1.0):
            if shape := rounded_rectangle(low + half, half, share * min(half.real, half.imag)):
                yield replace(each, shape=shape)


def _is_drawn_round(reading: Reading, index: int) -> bool:
    """Whether much of a prism's ink is in curves, not lines."""
    ink = reading.scene.ink
    owned = np.bincount(ink.curve, ink.weight * reading.explained * (reading.cell_owners == index))
    return bool(owned @ [not curve.straight for curve in ink.curves] > 0.25 * owned.sum())


def mendings(reading: Reading) -> Iterator[Change]:
    """The changes for the longest disagreements come first."""
    if not reading.is_empty and reading.prisms:
        for _, changes in sorted(
            [*_bare_edges(reading), *_lost_edges(reading), *_floors(reading)], key=lambda each: -each[0]
        ):
            yield from ((index, prism) for index, prism in changes if prism and prism.has_depth)


def _bare_edges(reading: Reading) -> Iterator[tuple[float, Iterator[tuple[int, Prism | None]]]]:
    """Edges with no ink, those of a loose piece, and twins on one stroke, as a sliver has."""
    ends, lengths = reading.edges.ends, reading.bare_edges + 0.5 * reading.doubled_edges
    if reading.has_loose_piece:
        low, high = bounds(min(reading.solid.decompose(), key=lambda piece: abs(piece.volume())))
        lengths = lengths + 0.1 * ((ends > low - 1e-6) & (ends < high + 1e-6)).all(axis=(1, 2))
    for edge in np.argsort(-lengths, kind="stable")[: min(8, int((lengths > SHORTEST).sum()))]:
        owners = set(reading.triangle_owners[reading.edges.triangles[edge]].tolist())
        yield float(lengths[edge]), _against_edge(reading, sorted(owners - {-1})[::-1], ends[edge])


def _against_edge(
    reading: Reading, owners: list[int], ends: np.ndarray
) -> Iterator[tuple[int, Prism | None]]:
    faces = [(index, side) for index in owners for side in _faces_through(reading.prisms[index], ends)]
    for index, side in faces:
        prism = reading.prisms[index]
        for gap in (gap for gap in _gaps(reading, index, side) if gap > 0 or side >= 0 or prism.adds):
            yield index, face_moved(prism, side, gap)
    for index in owners:
        prism = reading.prisms[index]
        spots = ends @ prism.axes[:2].T @ (1, 1j)
        misses = abs(np.array(prism.shape.corners)[:, None] - spots).max(axis=1)
        if misses.min() < 1e-4:
            for shape in _without_corner(prism.shape, int(misses.argmin())):
                yield index, replace(prism, shape=shape) if shape else None
    for index, side in faces:
        prism = reading.prisms[index]
        for distance in (0.02, -0.02) if prism.adds else (0.015, 0.06, -0.02)[: 2 + (side >= 0)]:
            yield index, face_moved(prism, side, distance)


def _lost_edges(reading: Reading) -> Iterator[tuple[float, Iterator[tuple[int, Prism | None]]]]:
    """Prisms' own edges that lie on unexplained ink: a boolean has merged them into a flush face."""
    wires = Wireframes.of(reading.prisms, reading.scene.camera)
    lengths = _on_unexplained(reading, reading.scene.camera.project(wires.ends))
    for wire in np.argsort(-lengths, kind="stable")[: min(5, int((lengths > SHORTEST).sum()))]:
        index = int(wires.prism[wire])
        yield 1.2 * float(lengths[wire]), _parted(reading.prisms[index], index, wires.ends[wire])


def _floors(reading: Reading) -> Iterator[tuple[float, Iterator[tuple[int, Prism | None]]]]:
    """Cuts made shallower, until their floors lie on unexplained ink, as one glimpsed through a hole does."""
    camera = reading.scene.camera
    for index, cut in enumerate(reading.prisms):
        if (
            cut.adds
            or not cut.on_front
            or reading.scene.hidden_lines == "all"
            or reading.unexplained < SHORTEST
        ):
            continue
        ring, lows = cut.shape.ring, np.arange(cut.low + CELL, cut.high - CELL, CELL / 2)
        starts, ends = (camera.project(cut.at(each, lows[:, None])) for each in (ring, np.roll(ring, -1)))
        segments = np.stack([starts, ends], axis=2).reshape(-1, 2, 2)
        if len(segments):
            lengths = _on_unexplained(reading, segments).reshape(len(lows), -1).sum(axis=1)
            if lengths.max() > SHORTEST:
                yield (
                    2 * float(lengths.max()),
                    iter([(index, replace(cut, low=float(lows[lengths.argmax()])))]),
                )


def _on_unexplained(reading: Reading, segments: np.ndarray) -> np.ndarray:
    """How much of each line on the page lies on unexplained ink."""
    ink, chords = reading.scene.ink, segments[:, 1] - segments[:, 0]
    edge, at, counts = subdivide(segments, CELL)
    inked, cells = ink.under(segments[edge, 0] + at[:, None] * chords[edge], unit(chords)[edge])
    lost = inked * (reading.explained[cells] < 0.45) * (reading.curves_explained[ink.curve[cells]] < 0.7)
    return np.bincount(edge, lost) / counts * norms(chords)


def _parted(prism: Prism, index: int, ends: np.ndarray) -> Iterator[tuple[int, Prism | None]]:
    base = -2 if prism.base == prism.low else -1
    for side in sorted(_faces_through(prism, ends), key=lambda side: side == base):
        for distance in (-STEP, STEP) if side != base and (side >= 0 or prism.adds) else (STEP,):
            yield index, face_moved(prism, side, distance)


def _faces_through(prism: Prism, ends: np.ndarray) -> list[int]:
    normals, offsets, sides = prism.planes
    near = norms(prism.at(prism.shape.corners, 0.0) - ends[0])  # settles sides in one plane
    found = np.flatnonzero(abs(normals @ ends.T - offsets[:, None]).max(axis=1) < 1e-5)
    return sorted((sides[face] for face in found), key=lambda side: near[side] if side >= 0 else 0)[:2]


def _gaps(reading: Reading, index: int, side: int) -> list[float]:
    """How far a face must move outward to be flush with the nearest parallel face either way."""
    normals, offsets, sides = reading.prisms[index].planes
    face, others = sides.index(side), [p.planes for k, p in enumerate(reading.prisms) if k != index]
    all_normals = np.vstack([reading.scene.fixed_planes[0], *(planes[0] for planes in others)])
    all_offsets = np.concatenate([reading.scene.fixed_planes[1], *(planes[1] for planes in others)])
    cosines = all_normals @ normals[face]
    gaps = (all_offsets * cosines - offsets[face])[abs(cosines) > 1 - 1e-7] * (-1 if side == -2 else 1)
    outward, inward = gaps[gaps > 1e-6].min(initial=9), gaps[gaps < -1e-6].max(initial=-9)
    found = [float(outward)] * bool(outward < (1 if side < 0 else NEARBY)) + [float(inward)] * bool(
        inward > -NEARBY
    )
    return sorted(found, key=abs)


def face_moved(prism: Prism, side: int, distance: float) -> Prism | None:
    """One flat face moved outward; sides are numbered as in `Prism.planes`. A regular polygon moves whole."""
    if side < 0:
        return replace(
            prism, low=prism.low - distance * (side == -2), high=prism.high + distance * (side == -1)
        )
    shape, count = prism.shape, len(prism.shape.corners)
    outward = -1j * shape.sides[side] / abs(shape.sides[side])
    if shape.is_regular:
        return replace(prism, shape=shape.moved(1.0, outward * distance))
    corners = list(shape.corners)
    for corner, neighbour in ((side, side - 1), ((side + 1) % count, (side + 1) % count)):
        along = shape.sides[neighbour] / abs(shape.sides[neighbour])
        rate = 0.0 if shape.bulges[neighbour] else inner(along, outward)
        corners[corner] += distance * (along / rate if abs(rate) > 0.25 else outward)
    moved = finished(corners, shape.bulges)
    return replace(prism, shape=moved) if moved else None


def _run_on(shape: Shape) -> Iterator[Shape | None]:
    """The first corner slid along the line there, with its arc made tangent to that line."""
    corner, line_end, arc_end = shape.corners[0], shape.corners[-1], shape.corners[1]
    if not shape.bulges[0]:
        line_end, arc_end = arc_end, line_end
    heading = (corner - line_end) / abs(corner - line_end)
    for back in (0.02, 0.05, -0.02):
        moved = corner - back * heading
        bulge = math.tan(cmath.phase((arc_end - moved) / heading) / 2)
        bulges = (bulge, *shape.bulges[1:]) if shape.bulges[0] else (*shape.bulges[:-1], -bulge)
        yield finished((moved, *shape.corners[1:]), bulges)


def _without_corner(shape: Shape, corner: int) -> Iterator[Shape | None]:
    """The corner smoothed over or cut off, or a side at it dropped so that its neighbours meet."""
    count = len(shape.corners)
    corners, bulges = (
        shape.corners[corner:] + shape.corners[:corner],
        shape.bulges[corner:] + shape.bulges[:corner],
    )
    halves = [2 * math.atan(bulge) for bulge in bulges]  # the angle between an arc and its chord
    turn = cmath.phase((corners[1] - corners[0]) / (corners[0] - corners[-1]))
    kink = math.remainder(turn - halves[0] - halves[-1], math.tau)
    for arc in (arc for arc in (0, count - 1) if bulges[arc] and abs(kink) < 1.2):
        yield finished(corners, [math.tan((half + kink * (k == arc)) / 2) for k, half in enumerate(halves)])
    if bool(bulges[0]) != bool(bulges[-1]) and abs(kink) < 1.2:
        yield from _run_on(Shape(corners, bulges))
    if count > 3 or any(bulges):
        yield finished(corners[1:], (*bulges[1:-1], math.tan(turn / 2) if bulges[0] or bulges[-1] else 0.0))
    if count > 4 and not any(bulges):
        for spots in (corners, corners[-1:] + corners[:-1]):
            if crossing := meeting(Side(spots[-1], spots[0]), Side(spots[1], spots[2])):
                yield finished([crossing, *spots[2:]])
