"""The drawing's own view: the cameras under which most lines run along axes and ellipses are circles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..sketch.camera import Camera
from ..sketch.curves import Curve
from ..sketch.polyline import cross2, norms, resample, unit

CORRECTION = np.radians(14)  # the most that a known camera is turned
OBLIQUE_DEPTH = 0.7  # how much an oblique view shortens what recedes
MOST_LINES = 80


@dataclass(frozen=True)
class View:
    camera: Camera
    doubt: float = 0.0  # in lengths of ink, against other views of the same drawing


class Evidence:
    """Scores many views at once. Each is the 3x3 part of a camera whose origin is the page's centre."""

    def __init__(self, curves: list[Curve]) -> None:
        lines = sorted((c for c in curves if c.straight), key=lambda c: -c.length)[:MOST_LINES]
        ends = np.reshape([(c.points[0], c.points[-1]) for c in lines], (-1, 2, 2))
        self.middles, self.headings = ends.mean(axis=1), unit(ends[:, 1] - ends[:, 0])
        self.lengths = norms(ends[:, 1] - ends[:, 0])
        fits = [
            (_ellipse(c.points), c) for c in curves if not c.straight and not c.joints and c.length > 0.15
        ]
        self.ellipses = [(form, c.points.mean(axis=0), c.length) for form, c in fits if form is not None]
        self.total = float(self.lengths.sum() + sum(length for *_, length in self.ellipses)) + 1e-9

    def agreement(self, views: np.ndarray, slack: float) -> np.ndarray:
        """The share of the ink that agrees with each view, within an angle of about `slack`."""
        # A line through p with normal n runs to the vanishing point (x, y, w) if n . (x, y) = w n . p.
        x, y = self.headings.T
        lines = np.column_stack([-y, x, -cross2(self.headings, self.middles)])
        points = views.transpose(2, 0, 1)
        sines = (points / (norms(points[..., :2])[..., None] + 1e-9) @ lines.T) / (
            slack + 0.004 / (self.lengths + 1e-9)
        )
        score = 1 / (1 + (sines * sines).min(axis=0) ** 2) @ self.lengths
        for form, centre, length in self.ellipses:
            flows = (views[:, :2] - centre[:, None] * views[:, 2:]).transpose(0, 2, 1) @ (1, 1j)
            squares, sizes = flows**2, abs(flows) ** 2
            seen = (squares.sum(axis=1, keepdims=True) - squares) / (
                sizes.sum(axis=1, keepdims=True) - sizes + 1e-9
            )
            score += length / (1 + (abs(seen - form) / (1.6 * slack) + [0.5, 0.5, 0]).min(axis=1) ** 2)
        return score / self.total


def _ellipse(points: np.ndarray) -> complex | None:
    """The squared half-axes' sum over their squared lengths' sum, which says how flat it is and which way."""
    x, y = (resample(points, 24) - points.mean(axis=0)).T
    turned = np.ptp(np.unwrap(np.arctan2(np.diff(y), np.diff(x))))
    (a, b, c, *_), *_ = np.linalg.lstsq(np.column_stack([x * x, x * y, y * y, x, y]), np.ones(24), rcond=None)
    return complex(c - a, -b) / (a + c) if turned > 3.6 and 4 * a * c > b * b else None


def _orbits(
    azimuth: np.ndarray, elevation: np.ndarray, roll: np.ndarray, closeness: np.ndarray
) -> np.ndarray:
    """Upright views, for every combination of these angles and of one over the distance."""
    azimuth, elevation, roll, closeness = (
        a.ravel() for a in np.meshgrid(azimuth, elevation, roll, closeness)
    )
    level, flat = np.cos(elevation), np.zeros(len(azimuth))
    right = np.column_stack([-np.sin(azimuth), np.cos(azimuth), flat])
    back = np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])
    down, cos, sin = np.cross(right, back), np.cos(roll)[:, None], np.sin(roll)[:, None]
    return np.stack([cos * right - sin * down, sin * right + cos * down, -closeness[:, None] * back], axis=1)


def _camera(view: np.ndarray) -> Camera:
    return Camera(np.column_stack([view, [0.0, 0.0, 1.0]]))


def corrected(camera: Camera, curves: list[Curve]) -> list[View]:
    """The known camera, and a slightly turned one if the strokes agree with that much better."""
    evidence, view = Evidence(curves), camera.matrix[:, :3] / camera.matrix[2, 3]
    own = float(evidence.agreement(view[None], 0.035)[0])
    if own > 0.85:
        return [View(camera)]
    centre = np.zeros(2)
    for reach, slack in ((CORRECTION, 0.05), (CORRECTION / 6, 0.035)):
        steps = np.linspace(-reach, reach, 13 if reach == CORRECTION else 7)
        angles = centre + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        turned = view @ _turns(camera, angles)
        scores = evidence.agreement(turned, slack) - 0.15 * norms(angles) - (norms(angles) > CORRECTION)
        centre, best = angles[scores.argmax()], turned[scores.argmax()]
    if scores.max() < own + 0.15 or norms(centre) < np.radians(3.5):
        return [View(camera)]
    return [View(camera), View(_camera(best), 0.05)]


def orbited(camera: Camera, angles: np.ndarray) -> Camera:
    """The camera moved about the origin by two angles: up or down, and sideways."""
    turn = np.eye(4)
    turn[:3, :3] = _turns(camera, angles[None])[0]
    return Camera(camera.matrix @ turn)


def _turns(camera: Camera, angles: np.ndarray) -> np.ndarray:
    up = np.array([0.0, 0.0, 1.0])
    return _rotations(unit(np.cross(up, camera.back)), angles[:, 0]) @ _rotations(up, angles[:, 1])


def _rotations(axis: np.ndarray, angles: np.ndarray) -> np.ndarray:
    cross = np.cross(np.eye(3), axis)
    sin, cos = np.sin(angles)[:, None, None], np.cos(angles)[:, None, None]
    return np.eye(3) + sin * cross + (1 - cos) * cross @ cross


@cache
def _likely_views() -> tuple[np.ndarray, np.ndarray]:
    """Orthographic, perspective and oblique views from above, and a slight prior against each."""
    degrees = np.radians
    orbits = _orbits(
        degrees(np.arange(-84, -5, 3.0)),
        degrees(np.arange(9, 62, 3.0)),
        degrees([-4, 0, 4]),
        np.array([0, 0.2, 0.4]),
    )
    facing: np.ndarray = abs(orbits[:, 0, 0]) - abs(orbits[:, 0, 1])
    prior = 0.03 * facing**2 + 0.15 * norms(orbits[:, 2]) + 0.5 * abs(orbits[:, 0, 2])
    receding = np.r_[15:76:3, 105:166:3]
    x, y, z = (degrees(a).ravel() for a in np.meshgrid(np.arange(-9, 10, 3), receding, np.arange(80, 101, 5)))
    flows = np.exp(-1j * np.column_stack([x, y, z])) * [1, OBLIQUE_DEPTH, 1]
    obliques = np.stack([flows.real, flows.imag, np.zeros(flows.shape)], axis=1)
    return np.concatenate([orbits, obliques]), np.append(
        prior, 0.025 + 0.2 * abs(x) + 0.3 * abs(z - np.pi / 2)
    )


def estimated(curves: list[Curve], tolerance: float, count: int = 3) -> list[View]:
    """The best few distinct views. Lines alone cannot tell a roof from a receding edge; the search can."""
    evidence, (views, prior) = Evidence(curves), _likely_views()
    scores = evidence.agreement(views, 3.5 * tolerance) - prior
    headings = unit(views[:, :2].transpose(0, 2, 1))
    found: list[View] = []
    best = scores.max()
    while len(found) < count and scores.max() > best - 0.3:
        index = scores.argmax()
        found.append(View(_camera(views[index]), 0.3 * float(best - scores[index]) * evidence.total**0.5))
        alike = abs(cross2(headings[:, :, None], headings[index])).min(axis=2).max(axis=1) < 0.2
        scores[alike] = -np.inf
    return found


def facing_axes(camera: Camera) -> np.ndarray:
    """X, Y and Z as rows, each turned toward the viewer."""
    return np.diag(np.sign(camera.toward_viewer(np.zeros(3)) + 1e-9)) + 0.0


def square_on(axis: int) -> Camera:
    """The view straight down Z, or from the front along Y."""
    return _camera(np.array([[1.0, 0, 0], -np.eye(3)[3 - axis], [0, 0, 0]]))
