"""Blender's solvers work in 32-bit floats, and need a tool to overlap what it touches, not just to meet it.

So a tool's face that lies on a face of the solid is moved outward by a hair: a boss into its base, a cutter
out into the air. Faces that touch nothing stay exact.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...cad.blends import Blend
from ...cad.bodies import meeting, solid_from, to_mesh
from ...cad.geometry import FLUSH, Mesh, area_vectors
from ...cad.tools import Tool, Tools, change_of_volume, is_inside, solid_of
from ...sketch.polyline import dot, norms, unit

OVERLAP = 4e-5  # of the part's size
MOST_PAIRS = 2_000_000  # of triangles: beyond this a boolean is quicker
_MIXER = np.array([0.31, 0.57, 0.76])  # turns a normal into one number to sort by


@lru_cache(maxsize=2048)
def overlapping(tool: Tool, near: Tools, size: float) -> Mesh:
    """`near` are the earlier tools around it."""
    mesh, adds = tool.body.mesh, tool.mode == "add"
    if not near or isinstance(tool.shape, Blend):  # which is made to overshoot wherever it may
        return mesh
    # The earlier tools' faces include the solid's, and need no boolean.
    faces = np.concatenate([each.body.mesh.corners[:, :: 1 if each.mode == "add" else -1] for each in near])
    faces, corners = faces[meeting(_boxes(faces), tool.body.box)], mesh.corners
    touching, hair = _lie_on(corners, faces[:, ::-1] if adds else faces, size), OVERLAP * size
    if not touching.any():
        return mesh
    areas = area_vectors(corners)
    grown = Mesh(mesh.vertices + _moves(mesh, areas, touching * hair), mesh.triangles)
    if _touch_all_over(corners[touching], faces, hair, near, adds):
        return grown
    # Where a face only partly touches, the rest of it must not move: it would leave a hair-thin step.
    body, exact = solid_from(grown), tool.body.solid
    shared = body ^ solid_of(near)
    change = body.volume() - shared.volume() if adds else -shared.volume()
    if abs(change - change_of_volume(tool, near)) < 1e-3 * hair * norms(areas[touching]).sum():
        return grown
    return to_mesh(exact + shared if adds else body - (shared - exact))


def _boxes(corners: np.ndarray) -> np.ndarray:
    a, b, c = corners.transpose(1, 0, 2)
    return np.stack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)], axis=1)


def _touch_all_over(own: np.ndarray, faces: np.ndarray, hair: float, near: Tools, adds: bool) -> bool:
    """Whether all that lies just beyond these triangles is material, for a boss, or air, for a cut.

    So it is, if that holds at their middles and no face passes through there.
    """
    lifted = own + unit(area_vectors(own))[:, None] * hair / 2
    middles = lifted.mean(axis=1)
    if len(own) * len(faces) > MOST_PAIRS or (is_inside(middles, near) != adds).any():
        return False
    inner, boxes = _boxes(lifted + unit(middles[:, None] - lifted) * hair), _boxes(faces)
    return not ((inner[:, None, 0] < boxes[:, 1]) & (inner[:, None, 1] > boxes[:, 0])).all(axis=2).any()


def _lie_on(own: np.ndarray, others: np.ndarray, size: float) -> np.ndarray:
    """Which triangles are in the plane of one of the others, and face its way."""
    if not len(others):
        return np.zeros(len(own), bool)
    normals, their_normals = unit(area_vectors(own)), unit(area_vectors(others))
    origin = own[0, 0]
    keys, their_keys = (
        n @ _MIXER + dot(n, c[:, 0] - origin) / size for n, c in ((normals, own), (their_normals, others))
    )
    order = their_keys.argsort()
    found = np.zeros(len(own), bool)
    for step in (-1, 0):
        match = order[(np.searchsorted(their_keys[order], keys) + step).clip(0, len(order) - 1)]
        level = abs(dot(own[:, 0] - others[match, 0], their_normals[match])) < FLUSH * size
        found |= level & (dot(normals, their_normals[match]) > 1 - 1e-8)
    return found


def _moves(mesh: Mesh, areas: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """For each vertex, the least move that takes each of its triangles that far along its normal."""
    normals = unit(areas) * (norms(areas) > 1e-9 * norms(areas).max())[:, None]
    terms = np.column_stack(
        [(normals[:, :, None] * normals[:, None]).reshape(-1, 9), normals * distances[:, None]]
    )
    sums = np.array(
        [np.bincount(mesh.triangles.ravel(), each.repeat(3), len(mesh.vertices)) for each in terms.T]
    ).T
    return np.linalg.solve(sums[:, :9].reshape(-1, 3, 3) + 1e-7 * np.eye(3), sums[:, 9:, None])[..., 0]
