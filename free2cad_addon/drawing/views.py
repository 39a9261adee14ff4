"""The 26 standard views of a part, without duplicates, ranked by how much they show."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..cad.contours import hidden, join_edges
from ..sketch.camera import Camera
from ..sketch.polyline import length, norms, resample
from .ink import tree
from .surface import Surface

# Corner views stand off the cube's diagonal, along which a box's near and far edges would coincide.
CORNER_AZIMUTH, CORNER_ELEVATION = math.radians(56), math.radians(30)
GRID = 48  # cells across the thumbnail by which a view is judged
MOST_SAMPLES, MOST_MARKED = 2_500, 400
ASKEW = math.radians(2)  # creases are counted from this far aside, or both ends of a bar would show at once
ALIKE = 0.01  # two thumbnails with no larger share of ink apart are duplicates
FROM_BELOW = 0.85  # parts are modelled upright, so a view from below has to show clearly more
TURNS = np.radians(
    list(product((0, -6, 6, -12, 12), (0, -5, 5)))
)  # of azimuth and elevation, to clear a view
CROWDED = 0.018  # of the diagonal: lines this close on the page are hard to tell apart
TURN_COST = 0.3  # in crowded pairs per sample, for each radian
FILL = 0.82  # of the page, which leaves a loose hand room


@dataclass(frozen=True)
class View:
    azimuth: float  # where the viewer stands, in radians
    elevation: float
    score: float


def standard_angles() -> list[tuple[float, float]]:
    """Azimuth and elevation toward a cube's 6 faces, 12 edges and 8 corners; the front right top first."""
    angles = []
    for z, y, x in product((1, 0, -1), (-1, 0, 1), (1, 0, -1)):
        if x and y and z:
            azimuth = math.atan2(y * math.sin(CORNER_AZIMUTH), x * math.cos(CORNER_AZIMUTH))
            angles.append((azimuth, z * CORNER_ELEVATION))
        elif x or y or z:
            angles.append((math.atan2(y, x) if x or y else -math.pi / 2, math.atan2(z, math.hypot(x, y))))
    return angles


def best_cameras(
    surface: Surface, count: int, size: tuple[float, float], hidden_lines: bool = False
) -> list[Camera]:
    """Up to `count` distinct views of the part on a page of that size, best first."""
    views = ranked_views(surface, hidden_lines)[:count]
    return [framed(surface, cleared(surface, view, hidden_lines), size) for view in views]


def ranked_views(surface: Surface, hidden_lines: bool = False) -> list[View]:
    """The distinct standard views, best first. A turned or mirrored picture counts as the same."""
    wall_areas = abs(surface.wireframe.areas).sum(axis=0)
    marks = _marks(surface)
    views, thumbnails = [], []
    for azimuth, elevation in standard_angles():
        if hidden_lines and elevation < 0:
            continue  # with every line drawn, it is the opposite view mirrored
        camera = _camera(surface, azimuth, elevation)
        thumbnail = _thumbnail(surface, camera)
        askew = _camera(surface, azimuth + ASKEW, elevation + ASKEW)
        shown = (1 + _seen(marks, surface, askew).sum()) / (1 + len(marks))
        score = _ink_and_complexity(thumbnail) * _depth(wall_areas, camera) * shown
        views.append(View(azimuth, elevation, score * (FROM_BELOW if elevation < 0 else 1)))
        thumbnails.append(thumbnail)
    best = max(view.score for view in views) or 1.0
    # Scores are rounded so that sampling noise does not choose between equal views.
    order = sorted(range(len(views)), key=lambda index: round(20 * (1 - views[index].score / best)))
    kept: list[int] = []
    for index in order:
        if not any(_alike(thumbnails[index], thumbnails[other]) for other in kept):
            kept.append(index)
    return [views[index] for index in kept]


def cleared(surface: Surface, view: View, hidden_lines: bool) -> View:
    """A corner view turned a little, if that pulls apart lines which only happen to overlap."""
    if abs(view.elevation) != CORNER_ELEVATION:
        return view

    def cost(turn: np.ndarray) -> float:
        camera = _camera(surface, view.azimuth + turn[0], view.elevation + turn[1])
        points = _samples(surface, camera)
        points = points if hidden_lines else points[_seen(points, surface, camera)]
        pairs = tree(camera.project(points)).query_pairs(CROWDED, output_type="ndarray")
        unrelated = norms(points[pairs[:, 0]] - points[pairs[:, 1]]) > 4 * CROWDED * surface.size
        return unrelated.sum() / max(len(points), 1) + TURN_COST * float(norms(turn))

    turn = min(TURNS, key=cost)
    return View(view.azimuth + turn[0], view.elevation + turn[1], view.score)


def framed(surface: Surface, view: View, size: tuple[float, float]) -> Camera:
    """The view's orthographic camera, with the part in the middle of a page of that size."""
    plain = Camera.orbit(view.azimuth, view.elevation, surface.middle, 1.0, np.zeros(2))
    flat = plain.project(surface.mesh.vertices)
    low, high = flat.min(axis=0), flat.max(axis=0)
    scale = FILL / max(((high - low) / size).max(), 1e-3 * surface.size / max(size))
    centre = np.array(size) / 2 - scale * (low + high) / 2
    return Camera.orbit(view.azimuth, view.elevation, surface.middle, scale, centre)


def _camera(surface: Surface, azimuth: float, elevation: float) -> Camera:
    """The part's diagonal is one unit on its page."""
    return Camera.orbit(azimuth, elevation, surface.middle, 1 / surface.size, np.zeros(2))


def _samples(surface: Surface, camera: Camera) -> np.ndarray:
    """Points of the contours, hidden or not, evenly spaced on the page: (n, 3)."""
    ends = surface.wireframe.edges(camera).ends
    flat = camera.project(ends)
    lengths = norms(flat[:, 1] - flat[:, 0]) + 1e-12
    reached = np.cumsum(lengths)
    count = min(int(reached[-1] * GRID * 1.5) + 1, MOST_SAMPLES)
    at = (np.arange(count) + 0.5) * reached[-1] / count
    edge = np.searchsorted(reached, at)
    return ends[edge, 1] + ((reached[edge] - at) / lengths[edge])[:, None] * (ends[edge, 0] - ends[edge, 1])


def _marks(surface: Surface) -> np.ndarray:
    """As many points on each crease, (n, 3), so that seeing a small feature counts as much as a large one."""
    curves = join_edges(surface.wireframe.edges(_camera(surface, 0.0, 0.0)))
    creases = [c.points for c in curves if not c.smooth and length(c.points) > 0.02 * surface.size]
    marked = creases[:: len(creases) // MOST_MARKED + 1]
    return np.array([resample(points, 7)[1::2] for points in marked]).reshape(-1, 3)


def _seen(points: np.ndarray, surface: Surface, camera: Camera) -> np.ndarray:
    occluders, error = surface.stand_in
    if surface.is_closed and not error:  # then whatever is hidden is behind a face that looks at the viewer
        occluders = occluders[surface.wireframe.normals @ camera.back > 0]
    return ~hidden(points + 1.5 * error * camera.back, occluders, camera)


def _thumbnail(surface: Surface, camera: Camera) -> np.ndarray:
    """Which cells hold visible contours, with the part's diagonal across the grid."""
    points = _samples(surface, camera)
    flat = camera.project(points)
    seen = flat[_seen(points, surface, camera)] - (flat.min(axis=0) + flat.max(axis=0)) / 2
    thumbnail = np.zeros((GRID, GRID), bool)
    thumbnail[tuple(((seen + 0.5) * GRID).astype(np.intp).clip(0, GRID - 1).T)] = True
    return thumbnail


def _ink_and_complexity(thumbnail: np.ndarray) -> float:
    """The geometric mean of the inked cells and the inked blocks, so that crowded lines count for less."""
    blocks = thumbnail.reshape(GRID // 3, 3, GRID // 3, 3).any(axis=(1, 3))
    return math.sqrt(thumbnail.sum() * blocks.sum())


def _depth(wall_areas: np.ndarray, camera: Camera) -> float:
    """From 1, where the walls across one axis fill the picture, to 4, where all three share it."""
    shares = wall_areas * abs(camera.back) + 1e-300
    return float(((shares / shares.sum()) ** 0.15).sum() ** 1.5)


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return any(
        max(_share_apart(one, turned), _share_apart(turned, one)) <= ALIKE
        for side in (other, other.T)
        for turned in (side, side[::-1], side[:, ::-1], side[::-1, ::-1])
    )


def _share_apart(one: np.ndarray, other: np.ndarray) -> float:
    """The share of one's ink that is more than a cell from the other's."""
    near = other.copy()
    for rows in (near, near.T):
        rows[1:] |= rows[:-1].copy()
        rows[:-1] |= rows[1:].copy()
    return np.count_nonzero(one & ~near) / max(np.count_nonzero(one), 1)
