"""From a point on the solid, as a click gives it, to faces and edges."""

from __future__ import annotations

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import diagonal, dot, norms, unit
from .edges import Edges, Run
from .geometry import FLUSH, PARALLEL, area_vectors, cross
from .references import Face
from .surfaces import Faceted, Flat


def need_solid(solid: Edges) -> None:
    if not len(solid.body.labels):
        raise Free2CADError("The part is empty, so it has no faces. Switch an operation on.")


def triangle_at(solid: Edges, point: np.ndarray) -> int:
    need_solid(solid)
    return int(Faceted(solid.body.mesh.corners).nearest(point[None])[0])


def face_at(solid: Edges, point: np.ndarray) -> Face:
    return solid.body.faces[solid.body.labels[triangle_at(solid, point)]]


def face_toward(solid: Edges, direction: np.ndarray) -> tuple[Face, np.ndarray]:
    """The face that shows most from a direction, flat if there is one, and the middle of what shows of it."""
    need_solid(solid)
    corners, labels = solid.body.mesh.corners, solid.body.labels
    shown = norms(area_vectors(corners)) * (solid.normals @ unit(direction)).clip(0) ** 3
    weights = np.bincount(labels, shown)
    faces = [
        solid.body.faces[label] for label in np.argsort(-weights)[:8] if weights[label] > 0.2 * weights.max()
    ]
    face = next((each for each in faces if isinstance(solid.surface(each), Flat)), faces[0])
    own = labels == solid.body.faces.index(face)
    return face, np.average(corners[own].mean(axis=1), axis=0, weights=shown[own])


def whole_face(solid: Edges, face: Face) -> list[Face]:
    """With the faces of other operations that run on from it in its plane."""
    surface, body = solid.surface(face), solid.body
    if not isinstance(surface, Flat):
        return [face]
    near = abs(surface.gap(body.mesh.vertices)[0]) < FLUSH * diagonal(body.box)
    level = near[body.mesh.triangles].all(axis=1) & (solid.normals @ surface.plane.normal > 0.99)
    found = {body.faces.index(face)}
    while True:
        reached = np.isin(body.mesh.triangles, body.mesh.triangles[np.isin(body.labels, list(found))]).any(
            axis=1
        )
        if (more := set(body.labels[level & reached].tolist())) <= found:
            return [face, *(body.faces[label] for label in sorted(found) if body.faces[label] != face)]
        found |= more


def borders_of(solid: Edges, faces: list[Face]) -> list[list[Run]]:
    """The loops of sharp edges round some faces, the largest first."""
    loops: list[list[Run]] = []
    for run in (each for each in solid.runs if (each.faces[0] in faces) != (each.faces[1] in faces)):
        joined = [loop for loop in loops if any(set(run.ends) & set(other.ends) for other in loop)]
        loops = [loop for loop in loops if loop not in joined] + [
            [*(each for loop in joined for each in loop), run]
        ]
    return sorted(loops, key=lambda loop: -diagonal(np.concatenate([run.points for run in loop])))


def runs_at(solid: Edges, point: np.ndarray, pick: str) -> list[Run]:
    """`pick` is "edge", the nearest; "face", its outer border; "parallel", all that run as it does; or
    "all"."""
    need_solid(solid)
    if pick == "all":
        return solid.runs
    if pick == "face":
        face = face_at(solid, point)
        loops = borders_of(solid, whole_face(solid, face))
        return [run for loop in loops[: 1 if isinstance(solid.surface(face), Flat) else None] for run in loop]
    nearest = solid.nearest(point)
    if nearest is None or pick == "edge":
        return [nearest] if nearest else []
    way = _way_of(nearest)
    alike = (run for run in solid.runs if run.is_straight == nearest.is_straight)
    return [run for run in alike if abs(dot(_way_of(run), way)) > 1 - PARALLEL]


def _way_of(run: Run) -> np.ndarray:
    """A line's direction, or the normal of a curve's plane."""
    arms = run.points - run.points[0]
    return unit(arms[1] if run.is_straight else cross(arms[:-1], arms[1:]).sum(axis=0))
