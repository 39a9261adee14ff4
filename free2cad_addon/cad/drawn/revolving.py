"""A revolution from half an outline beside a centre line."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Free2CADError
from ...sketch.chains import Chain, chains_of
from ...sketch.polyline import cross2, diagonal, left_of, length, norms, resample, unit
from ...sketch.sides import Side
from ..evaluation import Result
from ..geometry import Plane, cross, vector
from ..kinds import Revolution
from ..profile import Circle, Loop, Profile, flatten
from .figures import Figure, aligned, figure_of
from .loops import loop_of
from .placing import Drawing, middle_plane, round_faces, scales_on, with_mode

ON_AXIS = 0.05  # of the drawing's diagonal: ink this near the centre line is on it
STRAY = 0.15  # of the largest figure: a smaller open one is a stray mark
HOW = "Draw half of the outline, and a straight centre line beside it."


@dataclass(frozen=True, eq=False)
class CentreLine:
    strokes: tuple[int, ...]
    ends: np.ndarray  # (2, 2), with the outline on its right
    merit: float


def revolution(drawing: Drawing, part: Result | None, angle: float, mode: str) -> Revolution:
    plane = middle_plane(drawing, part)
    line = _centre_line(drawing.on(plane))
    plane = _plane_through(plane.to_world(line.ends), plane, drawing, part)
    others = [index for index in range(len(drawing.strokes)) if index not in line.strokes]
    strokes = drawing.on(plane)
    chain, *rest = chains_of([strokes[index] for index in others])
    if any(each.closed or diagonal(each.points) > STRAY * diagonal(chain.points) for each in rest):
        raise Free2CADError(
            f"The strokes make {len(rest) + 1} separate figures. Close the gaps, or erase some."
        )
    loop = _half_outline(chain, plane, drawing, part)
    used = tuple(sorted([*line.strokes, *(others[index] for index in chain.strokes)]))
    return with_mode(Revolution("add", plane, Profile(loop), angle, strokes=used), part, mode)


def _centre_line(strokes: list[np.ndarray]) -> CentreLine:
    size = diagonal(np.concatenate(strokes))
    if not size:
        raise Free2CADError(f"There is only a dot. {HOW}")
    strokes = [resample(each, 32) / size for each in strokes]
    straight = [
        k for k, each in enumerate(strokes) if length(each[::8]) < 1.1 * norms(each[-1] - each[0]) + 0.02
    ]
    longest = sorted(straight, key=lambda k: -length(strokes[k]))[:24]
    spans = {(one, other) for one in longest for other in longest if one <= other}
    lines = {_along(strokes, straight, list(span)) for span in spans} - {()}
    found = [line for members in sorted(lines) if (line := _as_centre_line(strokes, members))]
    if not found:
        raise Free2CADError(f"There is no centre line with the outline on one side of it. {HOW}")
    best = max(found, key=lambda line: line.merit)
    return replace(best, ends=best.ends * size)


def _fitted(strokes: list[np.ndarray], members: list[int] | tuple[int, ...]) -> Side:
    points = np.concatenate([strokes[k] for k in members])
    return Side(points[np.argsort(points @ Side(points, False).heading)], False)


def _along(strokes: list[np.ndarray], straight: list[int], seeds: list[int]) -> tuple[int, ...]:
    """The straight strokes on the line through these: a dashed line is many."""
    side = _fitted(strokes, seeds)
    middle, way = side.points.mean(axis=0), side.heading
    offsets = {k: cross2(strokes[k] - middle, way) for k in straight}
    found = tuple(
        k
        for k, own in offsets.items()
        if abs(own).mean() < 0.4 * ON_AXIS and np.ptp(own) < 0.01 + 0.3 * length(strokes[k])
    )
    return found if set(seeds) <= set(found) else ()


def _as_centre_line(strokes: list[np.ndarray], members: tuple[int, ...]) -> CentreLine | None:
    """It is known by its dashes, and by running on past the outline; else it is upright, and left."""
    side, others = _fitted(strokes, members), [each for k, each in enumerate(strokes) if k not in members]
    if not others:
        return None
    (middle, way), ink = side.line, np.concatenate(others)
    right = -cross2(side.heading, ink - middle)
    way, right = (way, right) if right.mean() > 0 else (-way, -right)
    own, beside = (side.points - middle) @ way, (ink - middle) @ way
    if right.min() < -2 * ON_AXIS or right.max() < ON_AXIS or np.ptp(own) < 0.15:
        return None
    if side.axis is not None and len(touching := ink[abs(right) < ON_AXIS / 2]):
        middle = middle + left_of(way) * float((touching.mean(axis=0) - middle) @ left_of(way)) / 2
    overhang = min(beside.min() - own.min(), 0.1) + min(own.max() - beside.max(), 0.1)
    merit = 3 * overhang + 0.1 * min(len(members), 5) + 3 * min(right.min(), 0.1) + 0.1 * np.ptp(own)
    ends = middle + np.outer([own.min(), own.max()], way)
    return CentreLine(members, ends, float(merit + 0.1 * abs(way[1]) + 0.05 * way[1]))


def _plane_through(ends: np.ndarray, facing: Plane, drawing: Drawing, part: Result | None) -> Plane:
    """With the axis as its v, running up or to the right, and the outline on the side of its u."""
    origin, axis = ends[0], unit(ends[1] - ends[0])
    page, outward = drawing.camera.project(ends), cross(axis, facing.normal)
    best = 0.06 * float(norms(page[1] - page[0]))
    faces = sorted(round_faces(part), key=lambda face: -max(face.start[0], face.end[0])) if part else []
    for face in faces:
        start, way = np.array(face.plane.origin), face.plane.normal
        seen = unit(drawing.camera.flow(page.mean(axis=0), way))
        miss = float(abs(cross2(page.mean(axis=0) - drawing.camera.project(start), seen)))
        shows = abs(way @ drawing.camera.back) < 0.9 and abs(seen @ unit(page[1] - page[0])) > 0.98
        if shows and miss < best:
            origin, axis, best = start, way, 0.5 * miss
    axis = axis * np.sign(axis[abs(axis).argmax()])
    u = unit(cross(axis, facing.normal))
    u *= np.sign(u @ outward)
    return Plane(
        vector(origin - axis * (origin @ axis)), vector(u.round(12) + 0.0), vector(axis.round(12) + 0.0)
    )


def _half_outline(chain: Chain, plane: Plane, drawing: Drawing, part: Result | None) -> Loop:
    across, up = scales_on(plane, drawing, chain.points, part)
    across = replace(across, guides=(0.0, *(across.guides if part else ())))
    loop = loop_of(chain) if chain.closed else None
    if isinstance(loop, Circle):
        (diameter,), (x, y) = across.sizes(np.array([2 * loop.radius]), 0).tolist(), loop.centre
        return Circle((across.meant(x), up.meant(y - diameter / 2) + diameter / 2), diameter / 2)
    figure = figure_of(chain)
    corners, reach = figure.corners.copy(), ON_AXIS * diagonal(chain.points)
    touches = corners[:, 0] < reach / 2
    touches[[0, -1]] |= (corners[[0, -1], 0] < 1.5 * reach) & (not chain.closed)
    corners[touches, 0] = 0.0
    figure = aligned(replace(figure, corners=corners), (across, up))
    outline = (figure if chain.closed else _closed(figure, part is not None)).outline()
    if len(flatten(outline)) < 3:
        raise Free2CADError(f"The outline encloses nothing. {HOW}")
    return outline


def _closed(figure: Figure, on_part: bool) -> Figure:
    """Squarely onto the axis. On a part, a notch that dips toward the axis closes the other way."""
    ends, radii = figure.corners[[0, -1]], flatten(figure.outline())[:, 0]
    is_notch = on_part and ends[:, 0].min() - radii.min() > max(radii.max() - ends[:, 0].max(), 0)
    radius = float(radii.max() + 0.25 * np.ptp(radii)) if is_notch else 0.0
    corners, halves = list(figure.corners.copy()), figure.halves.tolist()
    for end in (0, -1):
        new = np.array([radius, corners[end][1]])
        onward = (corners[end] - corners[1 + 3 * end])[0] * (radius - corners[end][0]) > 0
        if figure.axes[end] == 0 and onward:
            corners[end] = new
        elif corners[end][0] != radius:
            corners, halves = ([*corners, new], [*halves, 0.0]) if end else ([new, *corners], [0.0, *halves])
    return Figure(np.array(corners), np.array(halves), (None,) * len(halves))
