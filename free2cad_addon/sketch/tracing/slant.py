"""A sheet that is seen at a slant, turned to face the viewer: by its corners, or else by its ruling."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..polyline import left_of, unit

FOCAL_LENGTH = 0.8  # of the picture's longer side, as a phone's main camera has
STEEPEST = np.radians(60)
MOST_TURN = np.radians(25)  # lines that are further from level, such as an isometric grid's, are not levelled


@dataclass(frozen=True)
class Flattening:
    matrix: np.ndarray  # (3, 3), from the picture's pixels to the page's
    size: tuple[float, float]  # of the page

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return warped(points, self.matrix)


def warped(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Points, (n, 2), through a homography."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[:, :2] / moved[:, 2:]


def flattening(size: tuple[int, int], corners: np.ndarray | None, ruling: list[np.ndarray]) -> Flattening:
    width, height = size
    focal = FOCAL_LENGTH * max(size)
    lens = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    as_it_is = Flattening(np.eye(3), (float(width), float(height)))
    # A line in the picture is a plane through the eye. Parallel lines' planes share their direction.
    if corners is not None:
        points = np.column_stack([corners, np.ones(4)])
        sides = np.cross(points, np.roll(points, -1, axis=0)) @ lens
        directions = [unit(np.cross(sides[first], sides[first + 2])) for first in (0, 1)]
    else:
        directions = [_direction(family @ lens) for family in ruling[:2]]
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
    if not directions:
        return as_it_is
    normal = (
        unit(np.cross(directions[0], directions[1]))
        if len(directions) > 1
        else _normal_by_spacing(ruling[0] @ lens)
    )
    normal *= np.sign(normal[2])
    if not normal[2] > np.cos(STEEPEST):
        return as_it_is
    right = unit(np.cross([0, 1, 0], normal))
    turn = np.array([right, np.cross(normal, right), normal])
    matrix = np.diag([focal, focal, 1]) @ _levelling([(turn @ each)[:2] for each in directions]) @ turn
    matrix = matrix @ np.linalg.inv(lens)
    if (corners @ matrix[2, :2] + matrix[2, 2] < 0.15).any():  # the horizon is all but in the picture
        return as_it_is
    page = warped(corners, matrix)
    scale = min(1.0, 1.25 * max(size) / np.ptp(page, axis=0).max())
    fit = np.diag([scale, scale, 1.0])
    fit[:2, 2] = -scale * page.min(axis=0)
    wide, high = np.ceil(scale * np.ptp(page, axis=0))
    return Flattening(fit @ matrix, (float(wide), float(high)))


def _direction(planes: np.ndarray) -> np.ndarray:
    """The one that lies in the planes, a few of which may be wrong."""
    planes, weights = unit(planes), np.ones(len(planes))
    for _ in range(5):
        direction = np.linalg.svd(planes * weights[:, None], full_matrices=False)[2][-1]
        errors = abs(planes @ direction)
        weights = 1 / np.hypot(errors, np.median(errors) + 1e-9)
    return direction


def _normal_by_spacing(planes: np.ndarray) -> np.ndarray:
    """The sheet's normal, from how its evenly spaced lines crowd toward the horizon."""
    along = _direction(planes)
    across = unit(np.cross(along, [0, 0, 1]))
    ahead = np.cross(across, along)
    places = -(planes @ ahead) / (planes @ across)
    gaps, middles = np.diff(places), (places[1:] + places[:-1]) / 2
    single = (
        abs(gaps / np.array([np.median(gaps[max(k - 3, 0) : k + 4]) for k in range(len(gaps))]) - 1) < 0.2
    )
    if single.sum() < 4:
        return ahead
    slope, middle = np.polyfit(middles[single], np.sqrt(abs(gaps[single])), 1)  # this is 0 on the horizon
    return unit(slope * across + middle * ahead)


def _levelling(directions: list[np.ndarray]) -> np.ndarray:
    """The least turn, and shear, that lays the sheet's directions along the page's axes."""
    matrix = np.eye(3)
    first, *others = sorted(map(unit, directions), key=lambda each: -abs(each).max())
    square = bool(others) and abs(first @ others[0]) < np.sin(np.radians(15))
    if square or abs(first).max() > np.cos(MOST_TURN):
        axes = np.array([first, others[0] if square else left_of(first)])
        axes = axes if abs(first[0]) > abs(first[1]) else axes[::-1]
        matrix[:2, :2] = np.linalg.inv(axes.T * np.sign(axes.diagonal()))
    return matrix
