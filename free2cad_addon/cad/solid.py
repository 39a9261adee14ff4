"""Run a program: operations become meshes, and booleans join them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold, ManifoldError, Mesh64

from ..errors import Free2CADError
from .profile import SEGMENTS, flatten
from .program import Mesh, Operation, Program

# The label of what was there before the first operation. Unreserved ones clash with manifold3d's own.
BASE = Manifold.reserve_ids(100_000)
PRECISION = 4e-6  # relative: faces this close are flush, even after a trip through float32


@lru_cache(maxsize=1024)  # a search or an edit runs the same operations again and again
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
    for batch in batches(program.operations, segments):
        for index in batch:  # manifold3d runs these as one boolean
            solid = apply(solid, program.operations[index], index, segments)
    return solid


def batches(operations: Sequence[Operation], segments: int = SEGMENTS) -> list[list[int]]:
    """The enabled operations in sets of one mode that lie apart, in an order that gives the same solid."""
    boxes, places = _boxes(operations, segments), np.full(len(operations), -1)
    found: list[list[int]] = []
    for index, operation in enumerate(operations):
        if operation.enabled:
            earliest = places[_meeting(boxes, boxes[index])].max(initial=-1) + 1
            alike = (k for k in range(earliest, len(found)) if operations[found[k][0]].mode == operation.mode)
            places[index] = next(alike, len(found))
            if places[index] == len(found):
                found.append([])
            found[places[index]].append(index)
    return found


def build_near(program: Program, body: Manifold) -> Manifold:
    """A solid that is the program's within the body's box, built without the operations that lie outside."""
    near = np.flatnonzero(_meeting(_boxes(program.operations, SEGMENTS), bounds(body)))
    return build(replace(program, operations=tuple(program.operations[index] for index in near)))


def _boxes(operations: Sequence[Operation], segments: int) -> np.ndarray:
    return np.reshape([_box(operation, segments) for operation in operations], (-1, 2, 3))


@lru_cache(maxsize=2048)
def _box(operation: Operation, segments: int) -> tuple[float, ...]:
    return tuple(tool(operation, segments).bounding_box())


def _meeting(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Which boxes overlap or all but touch one."""
    margin = 1e-3 * np.maximum(box[1] - box[0], boxes[:, 1] - boxes[:, 0]).max(axis=1, keepdims=True).clip(0)
    return ((boxes[:, 0] - margin <= box[1]) & (boxes[:, 1] + margin >= box[0])).all(axis=1)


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
