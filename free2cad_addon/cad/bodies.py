"""Closed meshes that know which face each triangle belongs to, and keep knowing it through booleans."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import Manifold, ManifoldError, Mesh64, OpType

from ..errors import Free2CADError
from .geometry import Mesh, box_of
from .references import Face

PRECISION = 4e-6  # relative: faces this close are flush, even after a trip through float32


@dataclass(frozen=True, eq=False)
class Body:
    mesh: Mesh
    labels: np.ndarray  # (m,) each triangle's index into `faces`
    faces: Sequence[Face]

    @cached_property
    def id(self) -> int:
        """By which manifold3d tells whose a triangle was."""
        return int(Manifold.reserve_ids(1))

    @cached_property
    def box(self) -> np.ndarray:
        return box_of(self.mesh.vertices)

    @cached_property
    def solid(self) -> Manifold:
        if not len(self.labels):
            return Manifold()
        runs = np.array([0, 3 * len(self.labels)], np.uint64), np.array([self.id], np.uint32)
        return solid_from(
            self.mesh, run_index=runs[0], run_original_id=runs[1], face_id=self.labels.astype(np.uint64)
        )


NOTHING = Body(Mesh(np.empty((0, 3)), np.empty((0, 3), np.intp)), np.empty(0, np.intp), ())


def solid_from(mesh: Mesh, **labels: np.ndarray) -> Manifold:
    vertices = np.ascontiguousarray(mesh.vertices, np.float64)
    triangles = np.ascontiguousarray(mesh.triangles, np.uint64)
    try:
        return Manifold(Mesh64(vertices, triangles, **labels).merge()).with_precision(PRECISION)
    except ManifoldError as error:
        raise Free2CADError("The mesh is not closed. Fill its holes and remove loose faces.") from error


def to_mesh(solid: Manifold) -> Mesh:
    return mesh_in(solid.to_mesh64())


def mesh_in(raw: Mesh64) -> Mesh:
    return Mesh(np.array(raw.vert_properties[:, :3]), raw.tri_verts.astype(np.intp))


def bounds(solid: Manifold) -> np.ndarray:
    """The lowest and highest corner, (2, 3)."""
    return np.reshape(solid.bounding_box(), (2, 3))


def labelled(solid: Manifold, sources: Iterable[Body]) -> Body:
    """The result of booleans on these bodies, with their faces."""
    if solid.is_empty():
        return NOTHING
    raw, by_id = solid.to_mesh64(), {body.id: body for body in sources}
    labels, starts, numbers = raw.face_id.astype(np.intp), np.array(raw.run_index, np.intp) // 3, {}  # type: ignore[var-annotated]
    for original, start, end in zip(raw.run_original_id, starts[:-1], starts[1:], strict=True):
        renumbered = np.array([numbers.setdefault(face, len(numbers)) for face in by_id[original].faces])
        labels[start:end] = renumbered[labels[start:end]]
    return Body(mesh_in(raw), labels, tuple(numbers))


def united(bodies: Sequence[Body]) -> Body:
    """One body. Those that lie apart need no boolean."""
    bodies = [body for body in bodies if len(body.labels)]
    if len(bodies) < 2:
        return bodies[0] if bodies else NOTHING
    boxes = np.array([body.box for body in bodies])
    if any(meeting(boxes[:index], boxes[index]).any() for index in range(1, len(boxes))):
        return labelled(Manifold.batch_boolean([body.solid for body in bodies], OpType.Add), bodies)
    firsts = np.cumsum([(0, 0)] + [(len(body.mesh.vertices), len(body.faces)) for body in bodies], axis=0)
    triangles = [body.mesh.triangles + first for body, first in zip(bodies, firsts[:, 0], strict=False)]
    labels = [body.labels + first for body, first in zip(bodies, firsts[:, 1], strict=False)]
    mesh = Mesh(np.concatenate([body.mesh.vertices for body in bodies]), np.concatenate(triangles))
    return Body(mesh, np.concatenate(labels), tuple(face for body in bodies for face in body.faces))


def meeting(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Which boxes, (n, 2, 3), overlap or all but touch one."""
    margin = 1e-3 * max(float((box[1] - box[0]).max()), 0.0)
    return ((boxes[:, 0] <= box[1] + margin) & (boxes[:, 1] >= box[0] - margin)).all(axis=1)


def tube(following: np.ndarray, rings: int, closed: bool) -> np.ndarray:
    """Triangles between rings of points, (bands, n, 2, 3). `following` is each point's neighbour in its ring.

    They face outward if each ring runs anticlockwise, seen from the next.
    """
    count = len(following)
    lower = np.arange(rings - (not closed))[:, None] * count
    upper, own = (lower + count) % (rings * count), np.arange(count)
    a, b, c, d = lower + own, lower + following, upper + following, upper + own
    return np.stack([a, b, c, a, c, d], axis=2).reshape(len(lower), count, 2, 3)


def capped(sides: np.ndarray, cap: np.ndarray, last: int) -> np.ndarray:
    """A tube's triangles, then those of its two ends. `last` is the index at which its last ring starts."""
    return np.concatenate([sides.reshape(-1, 3), cap[:, ::-1], cap + last])
