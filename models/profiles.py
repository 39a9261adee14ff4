"""Random profiles: the paper's simple shapes, and those that machined parts are made from."""

from __future__ import annotations

import math

import numpy as np

from free2cad_addon.cad.profile import Circle, Loop, Outline, Rectangle, RegularPolygon, signed_area
from free2cad_addon.sketch.polyline import cross2, norms, unit


def simple_loop(rng: np.random.Generator, centre: np.ndarray, size: np.ndarray) -> Loop:
    """A rectangle, circle, triangle or pentagon of about this width and height."""
    middle, radius = (float(centre[0]), float(centre[1])), float(np.sqrt(size.prod())) / 2
    kind = rng.random()
    if kind < 0.45:
        angle = rng.uniform(0, math.pi) if rng.random() < 0.08 else 0.0
        return Rectangle(middle, float(size[0]), float(size[1]), angle)
    if kind < 0.72:
        return Circle(middle, radius)
    angle = rng.uniform(0, math.tau) if rng.random() < 0.35 else int(rng.integers(4)) * math.pi / 2
    polygon = RegularPolygon(middle, 1.15 * radius, int(rng.choice([3, 5])), angle)
    if rng.random() < 0.25:
        return Outline.through(polygon.corners() + rng.normal(0, 0.15 * radius, (polygon.sides, 2)))
    return polygon


def machined_loop(rng: np.random.Generator, centre: np.ndarray, size: np.ndarray) -> Loop:
    """Also L, T, U and I sections, steps, gables, slots, hexagons and rounded corners."""
    middle, kind = (float(centre[0]), float(centre[1])), rng.random()
    if kind < 0.27:
        return Rectangle(middle, float(size[0]), float(size[1]))
    if kind < 0.5:
        return Circle(middle, float(size.mean()) / 2)
    if kind < 0.55:
        return RegularPolygon(middle, float(size.mean()) / 2, int(rng.choice([6, 6, 8])), 0.0)
    a, b, c = rng.uniform(0.12, 0.4), rng.uniform(0.15, 0.6), rng.uniform(0.6, 0.88)
    shapes = [
        [(0, 0), (1, 0), (1, 1), (0, 1)],
        [(0, 0), (1, 0), (1, 1), (0, 1)],
        [(0, 0), (1, 0), (1, b), (a, b), (a, 1), (0, 1)],
        [(0, 0), (1, 0), (1, b), (1 - a, b), (1 - a, 1), (a, 1), (a, b), (0, b)],
        [(0, 0), (1, 0), (1, 1), (1 - a, 1), (1 - a, b), (a, b), (a, 1), (0, 1)],
        [(0, 0), (1, 0), (1, a), (c, a), (c, c), (b * c, c), (b * c, 1), (0, 1)],
        [(0, 0), (1, 0), (1, c), (0.5, 1), (0, c)],
        [(0, 0), (1, 0), (1, a), (b, 1), (0, 1)],
        [(0, 0), (1, 0), (1 - a, 1), (a, 1)],
        [(0, 0), (1, 0), (0, 1)],
    ]
    corners = np.array(shapes[rng.integers(len(shapes))], float) - 0.5
    corners = corners[:, :: rng.choice([1, -1])] * rng.choice([1, -1], 2) * size + centre
    corners = corners if signed_area(corners) > 0 else corners[::-1]
    rounded = rng.random(len(corners)) < rng.choice([0, 0, 0.5, 1] if len(corners) > 4 else [0.5, 1])
    return _fillet(corners, rounded, float(rng.choice([0.5, rng.uniform(0.15, 0.45)])))


def _fillet(corners: np.ndarray, rounded: np.ndarray, share: float) -> Outline:
    """Round some corners, each by this share of the shortest edge."""
    leaving = np.roll(corners, -1, axis=0) - corners
    back, headings = share * norms(leaving).min(), unit(leaving)
    points: list[np.ndarray] = []
    bulges: list[float] = []
    for index, corner in enumerate(corners):
        before, after = headings[index - 1], headings[index]
        if rounded[index]:
            points += [corner - back * before, corner + back * after]
            bulges += [math.tan(math.atan2(float(cross2(before, after)), before @ after) / 4), 0.0]
        else:
            points.append(corner)
            bulges.append(0.0)
    distinct = norms(np.roll(points, -1, axis=0) - points) > 1e-9
    return Outline.through(np.array(points)[distinct], np.array(bulges)[distinct])
