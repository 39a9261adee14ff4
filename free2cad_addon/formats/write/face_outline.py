"""A flat face of the solid, with all its holes, as true lines, arcs and circles."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ...cad.edges import Edges
from ...cad.geometry import FLUSH, PARALLEL, Plane, area_vectors
from ...cad.picking import whole_face
from ...cad.profile import Circle, Loop, Outline, chords, rotation, signed_area
from ...cad.references import Face
from ...cad.surfaces import Flat, Round
from ...errors import Free2CADError
from ...sketch.polyline import cross2, diagonal, dot, left_of, norms, unit

SIDES = {
    "top": (0, 0, 1),
    "bottom": (0, 0, -1),
    "front": (0, -1, 0),
    "back": (0, 1, 0),
    "left": (-1, 0, 0),
    "right": (1, 0, 0),
}


@dataclass(frozen=True)
class _Curve:
    """The circle that some of the border's chords lie on; or with no radius, their line."""

    place: np.ndarray  # the circle's centre, or a point of the line
    radius: float
    normal: np.ndarray  # the line's

    def gap(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        arm = point - self.place
        return (
            (float(norms(arm)) - self.radius, unit(arm)) if self.radius else (arm @ self.normal, self.normal)
        )


def face_loops(solid: Edges, face: Face | str | None) -> list[Loop]:
    """Seen from outside, the largest first. `face` may be one of SIDES; None takes the largest flat face."""
    body, face = solid.body, face if isinstance(face, Face) else _largest(solid, face)
    if face not in body.faces or not (body.labels == body.faces.index(face)).any():
        raise Free2CADError(f'The part has no face "{face}".')
    if not isinstance(surface := solid.surface(face), Flat):
        raise Free2CADError("Only a flat face can be written as a drawing. Choose another.")
    plane = Plane.facing(
        surface.plane.normal.round(12) + 0.0, float(surface.plane.normal @ surface.plane.origin)
    )
    inside = np.isin(body.labels, [body.faces.index(each) for each in whole_face(solid, face)])
    points, corners = plane.to_local(body.mesh.vertices)[:, :2], body.mesh.triangles.ravel()
    borders = sorted(_borders(solid, inside), key=lambda border: -abs(signed_area(points[corners[border]])))
    tolerance = FLUSH * diagonal(body.box)
    loops = (
        _loop(solid, plane, points[corners[border]], body.labels[solid.twins[border] // 3], tolerance)
        for border in borders
    )
    return [loop for loop in loops if loop]


def _largest(solid: Edges, side: str | None) -> Face:
    if side is not None and side not in SIDES:
        raise Free2CADError(f"The face must be one of {', '.join(SIDES)}.")
    body = solid.body
    facing = (
        solid.normals @ SIDES[side] > 0.7 if side else 1 + 1e-6 * solid.normals[:, 2]
    )  # of equals, the top
    areas, best, seen = (
        np.bincount(body.labels, norms(area_vectors(body.mesh.corners)) * facing),
        dict[Face, float](),
        set(),
    )
    for label in np.argsort(-areas)[: np.count_nonzero(areas)]:
        if (
            len(best) < 16
            and (face := body.faces[label]) not in seen
            and isinstance(solid.surface(face), Flat)
        ):
            seen.update(whole := whole_face(solid, face))
            best[face] = sum(areas[body.faces.index(each)] for each in whole)
    if not best:
        raise Free2CADError(f"The part has no flat face{f' at its {side}' if side else ''}.")
    return max(best, key=best.__getitem__)


def _borders(solid: Edges, inside: np.ndarray) -> list[list[int]]:
    """The loops of triangles' sides round some triangles. Side k of a triangle leaves its corner k."""
    twins, loops = solid.twins, []
    waiting = set(np.flatnonzero(inside.repeat(3) & ~inside[twins // 3]).tolist())
    while waiting:
        side, loop = min(waiting), []
        while side in waiting:
            waiting.remove(side)
            loop.append(side)
            while inside[twins[side := side - side % 3 + (side + 1) % 3] // 3]:
                side = int(twins[side])
        loops.append(loop)
    return loops


def _loop(
    solid: Edges, plane: Plane, points: np.ndarray, beside: np.ndarray, tolerance: float
) -> Loop | None:
    """`beside` is the label of the face beyond each chord."""
    kept = norms(chords(points)) > tolerance
    if kept.sum() < 3:
        return None
    points, beside = points[kept], beside[kept]
    steps, curves = chords(points), list[_Curve]()
    for label, run in groupby(range(len(points)), beside.__getitem__):
        own = list(run)
        circle = _circle(solid, solid.body.faces[label], plane, points[own[0]])
        for start, step in zip(points[own], steps[own], strict=True):
            curve = circle or _Curve(start, 0.0, left_of(unit(step)))
            curves.append(
                curves[-1] if curves and _same(curves[-1], curve, start + step, tolerance) else curve
            )
    firsts = [
        k
        for k, curve in enumerate(curves)
        if not _same(curves[k - 1], curve, points[k] + steps[k], tolerance)
    ]
    if len(firsts) < 2:
        x, y = curves[0].place.tolist()
        return Circle((x, y), curves[0].radius) if curves[0].radius else None
    corners, sides = [_crossing(curves[k - 1], curves[k], points[k]) for k in firsts], []
    for number, first in enumerate(firsts):
        following, (start, curve) = (number + 1) % len(firsts), (corners[number], curves[first])
        between = np.roll(points, -first, axis=0)[1 : (firsts[following] - first) % len(points)]
        arms = np.vstack([start, between, corners[following]]) - curve.place
        sweep = np.arctan2(cross2(arms[:-1], arms[1:]), dot(arms[:-1], arms[1:])).sum() * bool(curve.radius)
        if abs(sweep) > 1.5 * math.pi:  # its ends may meet, and then no bulge describes it
            sides.append((start, sweep := sweep / 2))
            start = curve.place + rotation(sweep) @ arms[0]
        sides.append((start, sweep))
    starts, sweeps = map(np.array, zip(*sides, strict=True))
    return Outline.through(starts, np.tan(sweeps / 4))


def _same(one: _Curve, other: _Curve, end: np.ndarray, tolerance: float) -> bool:
    """Whether `other`, whose chord runs to `end`, carries `one` on."""
    if one is other:
        return True
    if one.radius or other.radius:
        return abs(one.radius - other.radius) + float(norms(one.place - other.place)) < tolerance
    return abs(one.gap(end)[0]) < tolerance and one.normal @ other.normal > 0


def _circle(solid: Edges, face: Face, plane: Plane, point: np.ndarray) -> _Curve | None:
    """Where the plane cuts a round face squarely, near a point."""
    surface = solid.surface(face)
    if not isinstance(surface, Round) or norms(plane.axes[:2] @ surface.plane.normal) > PARALLEL:
        return None
    centre = plane.to_local(np.array(surface.plane.origin))[:2]
    for _ in range(4):
        (gap,), (normal,) = surface.gap(plane.to_world(point)[None])
        flat = plane.axes[:2] @ normal
        if norms(flat) > 0.2:
            point = point - gap * flat / (flat @ flat)
    return _Curve(centre, float(norms(point - centre)), np.zeros(2))


def _crossing(one: _Curve, other: _Curve, point: np.ndarray) -> np.ndarray:
    """Facets cross a little off the place where the true curves do."""
    for _ in range(4):
        gaps, normals = zip(one.gap(point), other.gap(point), strict=True)
        point = point - np.linalg.lstsq(np.array(normals), np.array(gaps), rcond=0.03)[0]
    return point
