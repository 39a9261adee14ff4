"""Profiles: closed loops of lines and arcs, in a plane's own coordinates.

Every loop runs anticlockwise, holes too. It gives its `corners()`, (n, 2), and its `bulges`, one for the
edge that leaves each corner. As in DXF, a bulge is the tangent of a quarter of the arc's angle: 0 is a
line, and 1 half a circle, anticlockwise. Angles are in radians.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..sketch.polyline import on_circle

Point = tuple[float, float]
SEGMENTS = 48  # to a full turn, unless the caller asks otherwise


def rotation(angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


@dataclass(frozen=True)
class Rectangle:
    centre: Point
    width: float
    height: float
    angle: float = 0.0

    @property
    def bulges(self) -> tuple[float, ...]:
        return (0.0,) * 4

    def corners(self) -> np.ndarray:
        half = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [self.width / 2, self.height / 2]
        return half @ rotation(self.angle).T + self.centre


@dataclass(frozen=True)
class Circle:
    centre: Point
    radius: float

    @property
    def bulges(self) -> tuple[float, ...]:
        return (1.0, 1.0)

    def corners(self) -> np.ndarray:
        return np.array([[self.radius, 0.0], [-self.radius, 0.0]]) + self.centre


@dataclass(frozen=True)
class RegularPolygon:
    centre: Point
    radius: float  # to a corner
    sides: int
    angle: float = 0.0  # of the first corner

    @property
    def bulges(self) -> tuple[float, ...]:
        return (0.0,) * self.sides

    def corners(self) -> np.ndarray:
        angles = self.angle + np.arange(self.sides) * math.tau / self.sides
        return self.radius * on_circle(angles) + self.centre


@dataclass(frozen=True)
class Outline:
    points: tuple[Point, ...]
    bulges: tuple[float, ...]

    @classmethod
    def through(cls, corners: np.ndarray, bulges: np.ndarray | None = None) -> Outline:
        curved = (0.0,) * len(corners) if bulges is None else tuple(map(float, bulges))
        return cls(tuple((x, y) for x, y in np.asarray(corners, float).tolist()), curved)

    def corners(self) -> np.ndarray:
        return np.array(self.points, float)


Loop = Rectangle | Circle | RegularPolygon | Outline


@dataclass(frozen=True)
class Profile:
    outer: Loop
    holes: tuple[Loop, ...] = ()

    @property
    def loops(self) -> tuple[Loop, ...]:
        return (self.outer, *self.holes)


def arc_of(start: np.ndarray, end: np.ndarray, bulge: float) -> tuple[np.ndarray, float, float, float]:
    """A bulging edge's centre, radius, starting angle and signed sweep."""
    chord = end - start
    centre = (start + end) / 2 + np.array([-chord[1], chord[0]]) * (1 - bulge**2) / (4 * bulge)
    x, y = start - centre
    return centre, math.hypot(x, y), math.atan2(y, x), 4 * math.atan(bulge)


def flatten(loop: Loop, segments: int = SEGMENTS) -> np.ndarray:
    """The loop as a polygon, (n, 2).

    Arcs break at whole steps of the turn, so that two arcs of one circle share their facets.
    """
    corners = loop.corners()
    if not any(loop.bulges):
        return corners
    step, pieces = math.tau / segments, []
    for index, bulge in enumerate(loop.bulges):
        pieces.append(corners[index : index + 1])
        if bulge:
            centre, radius, start, sweep = arc_of(corners[index], corners[(index + 1) % len(corners)], bulge)
            low, high = sorted((start / step, (start + sweep) / step))
            angles = np.arange(math.ceil(low + 0.2), math.floor(high - 0.2) + 1) * step
            pieces.append(centre + radius * on_circle(angles if sweep > 0 else angles[::-1]))
    return np.concatenate(pieces)


def signed_area(polygon: np.ndarray) -> float:
    """Positive for an anticlockwise polygon, (n, 2)."""
    x, y = (polygon - polygon[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
