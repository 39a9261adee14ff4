"""A solid's curves in a view: creases and silhouettes, and which of them are hidden."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import cross2, diagonal, dot, norms, subdivide, unit
from .program import Mesh

CREASE = math.radians(20)  # a sharper bend is drawn; facets of round faces bend less
CORNER = math.radians(28)  # a sharper turn along a crease starts a new curve
PAIRS_AT_ONCE = 200_000  # points times triangles in one visibility test


@dataclass(frozen=True)
class Edges:
    """The edges of a mesh that a drawing would show."""

    vertices: np.ndarray  # (n, 2) indices into the mesh's
    ends: np.ndarray  # (n, 2, 3)
    triangles: np.ndarray  # (n, 2), on either side
    smooth: np.ndarray  # (n,) True for a round face's silhouette
    normals: np.ndarray  # (m, 3) of all the mesh's triangles
    front: np.ndarray  # (m,) whether each faces the viewer


@dataclass(frozen=True)
class Contour:
    """Edges joined from corner to corner: what one would draw with one stroke."""

    points: np.ndarray  # (n, 3); a closed one repeats its first point
    triangles: np.ndarray  # (2,) on either side of its middle
    smooth: bool
    hidden: bool = False


def drawn_edges(mesh: Mesh, camera: Camera) -> Edges:
    """Creases and silhouettes. On an open or non-manifold mesh, borders count as creases."""
    corners = mesh.vertices[mesh.triangles]
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals = unit(a[:, (1, 2, 0)] * b[:, (2, 0, 1)] - a[:, (2, 0, 1)] * b[:, (1, 2, 0)])
    front = dot(normals, camera.toward_viewer(corners[:, 0])) > 0

    start, end = mesh.triangles.ravel(), mesh.triangles[:, (1, 2, 0)].ravel()
    keys = np.minimum(start, end) * len(mesh.vertices) + np.maximum(start, end)
    order = keys.argsort()
    keys = keys[order]
    fresh = np.ones(len(keys) + 1, bool)
    fresh[1:-1] = keys[1:] != keys[:-1]
    runs = np.flatnonzero(fresh)
    one, other = order[runs[:-1]], order[runs[1:] - 1]
    left, right = one // 3, other // 3
    crease = (dot(normals[left], normals[right]) < math.cos(CREASE)) | (runs[1:] - runs[:-1] != 2)
    keep = np.flatnonzero(crease | (front[left] != front[right]))
    vertices = np.array([start[one[keep]], end[one[keep]]]).T
    sides = np.array([left[keep], right[keep]]).T
    return Edges(vertices, mesh.vertices[vertices], sides, ~crease[keep], normals, front)


def hidden(points: np.ndarray, occluders: np.ndarray, camera: Camera) -> np.ndarray:
    """Which points, (n, 3), lie behind any of the triangles, (m, 3, 3)."""
    if not len(points) or not len(occluders):
        return np.zeros(len(points), bool)
    lifted = points + unit(camera.toward_viewer(points)) * 2e-3 * diagonal(occluders.reshape(-1, 3))
    flat = camera.project(occluders)
    origin = flat[0, 0].copy()
    flat -= origin
    # Each barycentric coordinate, and so the nearness, is a linear function on the page.
    after, last = flat[:, (1, 2, 0)], flat[:, (2, 0, 1)]
    weights = np.stack([after[..., 1] - last[..., 1], last[..., 0] - after[..., 0], cross2(after, last)], 2)
    area = weights[..., 2].sum(axis=1)
    seen = abs(area) > 1e-9 * abs(area).max()
    weights = weights[seen] / area[seen, None, None]
    tests = np.zeros((4, len(weights), 4))
    tests[:3, :, :3] = weights.transpose(1, 0, 2)
    tests[:3, :, 2] += 1e-9  # no leaks between neighbours
    tests[3, :, :3] = np.einsum("tc,tcx->tx", camera.nearness(occluders[seen]), weights)
    tests[3, :, 3] = -1
    page = np.column_stack([camera.project(lifted) - origin, np.ones(len(points)), camera.nearness(lifted)])
    return _covered(page, tests, flat[seen].min(axis=1), flat[seen].max(axis=1))


def _covered(page: np.ndarray, tests: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether each point passes all four tests of some triangle, halving the page while that is costly."""
    if len(page) * len(low) <= PAIRS_AT_ONCE or len(page) < 8:
        return (tests @ page.T > 0).all(axis=0).any(axis=0)
    covered = np.empty(len(page), bool)
    for half in np.array_split(page[:, np.ptp(page[:, :2], axis=0).argmax()].argsort(), 2):
        spots = page[half]
        near = ((low <= spots[:, :2].max(axis=0)) & (high >= spots[:, :2].min(axis=0))).all(axis=1)
        covered[half] = _covered(spots, tests[:, near], low[near], high[near])
    return covered


def contours(mesh: Mesh, camera: Camera) -> list[Contour]:
    """Every curve of the wireframe, whole, whether hidden or not."""
    edges = drawn_edges(mesh, camera)
    headings = unit(edges.ends[:, 1] - edges.ends[:, 0])
    meeting = defaultdict(list)  # the two ends of edge e are numbered 2e and 2e + 1
    for end, vertex in enumerate(edges.vertices.ravel().tolist()):
        meeting[vertex, bool(edges.smooth[end // 2])].append(end)
    onward = {}
    for (_, smooth), ends in meeting.items():
        if len(ends) == 2:
            a, b = ends
            straightness = headings[a // 2] @ headings[b // 2] * (1 if a % 2 != b % 2 else -1)
            if smooth or straightness > math.cos(CORNER):
                onward[a], onward[b] = b, a

    points, used, found = edges.ends.reshape(-1, 3), set(), []
    for first in sorted(range(len(points)), key=onward.__contains__):  # open curves first, then loops
        path, entry = [first], first
        while entry >= 0 and entry // 2 not in used:
            used.add(entry // 2)
            path.append(entry ^ 1)
            entry = onward.get(entry ^ 1, -1)
        if len(path) > 1:
            middle = path[len(path) // 2] // 2
            found.append(Contour(points[path], edges.triangles[middle], bool(edges.smooth[middle])))
    return found


def split_by_visibility(curves: list[Contour], mesh: Mesh, camera: Camera) -> list[Contour]:
    """The curves cut where they pass behind the mesh, each piece marked hidden or not."""
    if not curves:
        return []
    segments = np.concatenate([np.stack([c.points[:-1], c.points[1:]], axis=1) for c in curves])
    curve_of = np.repeat(np.arange(len(curves)), [len(c.points) - 1 for c in curves])
    owner, middle, counts = subdivide(segments, diagonal(mesh.vertices) / 300)
    along = segments[owner, 1] - segments[owner, 0]
    centres, half = segments[owner, 0] + middle[:, None] * along, along / (2 * counts[owner, None])
    behind = hidden(centres, mesh.vertices[mesh.triangles], camera)
    breaks = np.flatnonzero((np.diff(curve_of[owner]) != 0) | (behind[1:] != behind[:-1])) + 1
    pieces = []
    for run in np.split(np.arange(len(owner)), breaks):
        whole, last = curves[curve_of[owner[run[0]]]], run[np.diff(owner[run], append=-1) != 0]
        points = np.vstack([centres[run[0]] - half[run[0]], centres[last] + half[last]])
        if norms(points[1:] - points[:-1]).any():
            pieces.append(Contour(points, whole.triangles, whole.smooth, bool(behind[run[0]])))
    return pieces
