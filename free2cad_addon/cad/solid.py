"""Run a program: operations become meshes, and booleans join them."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold, ManifoldError, Mesh64

from ..errors import Free2CADError
from .profile import SEGMENTS, flatten
from .program import Mesh, Operation, Program

# The label of what was there before the first operation. Unreserved ones clash with manifold3d's own.
BASE = Manifold.reserve_ids(100_000)
PRECISION = 4e-6  # relative: faces this close are flush, even after a trip through float32


@lru_cache(maxsize=256)  # a search or an edit runs the same operations again and again
def tool(operation: Operation, segments: int = SEGMENTS, overlap: float = 0.0) -> Manifold:
    """The operation's own body.

    Blender's solvers need an `overlap`: it grows a cutter on every side, and sinks a boss into its base.
    """
    section = CrossSection.even_odd([flatten(loop, segments) for loop in operation.profile.loops])
    low, high = operation.span
    if section.is_empty() or high <= low:
        return Manifold()
    if overlap and operation.mode == "subtract":
        section, high = section.offset(overlap, JoinType.Miter, 20), high + overlap
    low -= overlap
    axes = operation.plane.axes
    placement = np.column_stack([axes.T, operation.plane.origin + low * axes[2]])
    return section.extrude(high - low).transform(placement).with_precision(PRECISION)


def apply(solid: Manifold, operation: Operation, index: int, segments: int = SEGMENTS) -> Manifold:
    """One more operation. Its triangles are labelled, for `triangles_of` to tell whose they are."""
    body = tool(operation, segments).as_original(BASE + 1 + index)
    return solid + body if operation.mode == "add" else solid - body


def build(program: Program, segments: int = SEGMENTS) -> Manifold:
    solid = Manifold() if program.base is None else from_mesh(program.base)
    for index, operation in enumerate(program.operations):
        if operation.enabled:
            solid = apply(solid, operation, index, segments)
    return solid


def from_mesh(mesh: Mesh) -> Manifold:
    vertices = np.ascontiguousarray(mesh.vertices, np.float64)
    triangles = np.ascontiguousarray(mesh.triangles, np.uint64)
    try:
        return Manifold(Mesh64(vertices, triangles).merge()).as_original(BASE).with_precision(PRECISION)
    except ManifoldError as error:
        raise Free2CADError("The mesh is not closed. Fill its holes and remove loose faces.") from error


def triangles_of(solid: Manifold) -> tuple[Mesh, np.ndarray]:
    """The solid's mesh, and the index of the operation that made each triangle (-1: the base mesh)."""
    raw = solid.to_mesh64()
    starts = np.array(raw.run_index, np.intp) // 3
    owners = np.repeat(np.array(raw.run_original_id, np.intp) - (BASE + 1), starts[1:] - starts[:-1])
    return Mesh(np.array(raw.vert_properties[:, :3]), raw.tri_verts.astype(np.intp)), owners


def to_mesh(solid: Manifold) -> Mesh:
    return triangles_of(solid)[0]


def bounds(solid: Manifold) -> np.ndarray:
    """The lowest and highest corner, (2, 3)."""
    return np.reshape(solid.bounding_box(), (2, 3))
