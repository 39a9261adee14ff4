"""Profiles: closed loops of lines and arcs, in a plane's own coordinates.

Every loop runs anticlockwise, holes too. It gives its `corners()`, (n, 2), and its `bulges`, one for the
edge that leaves each corner. As in DXF, a bulge is the tangent of a quarter of the arc's angle: 0 is a
line, and 1 half a circle, anticlockwise. Both leave out the `rounding` of its corners, which `sides_of` and
`flatten` include. Angles are in radians.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..sketch.polyline import cross2, dot, left_of, norms, on_circle, unit

Point = tuple[float, float]
SEGMENTS = 48  # to a full turn, unless the caller asks otherwise


@dataclass(frozen=True)
class Sag:
    """In place of a number of segments: as few as keep each facet within this distance of its circle."""

    distance: float
    most: int = 128


Segments = int | Sag


def segments_for(radius: float, segments: Segments) -> int:
    """To a full turn. Always a multiple of 16, so that circles of one size share their facets."""
    if isinstance(segments, int):
        return segments
    needed = math.pi * math.sqrt(radius / (2 * segments.distance))
    counts = (32, 48, 64, 96, 128, 192, 256, 384, 512)
    return min(next((count for count in counts if count >= needed), segments.most), segments.most)


def rotation(angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


@dataclass(frozen=True)
class Rectangle:
    centre: Point
    width: float
    height: float
    angle: float = 0.0
    rounding: float = 0.0

    @property
    def bulges(self) -> tuple[float, ...]:
        return (0.0,) * 4

    def corners(self) -> np.ndarray:
        x, y = self.width / 2, self.height / 2
        half = np.array([(-x, -y), (x, -y), (x, y), (-x, y)])
        return (half @ rotation(self.angle).T if self.angle else half) + self.centre


@dataclass(frozen=True)
class Slot(Rectangle):
    """A rectangle whose shorter sides are half circles. Its width and height are overall."""


@dataclass(frozen=True)
class Circle:
    centre: Point
    radius: float

    @property
    def bulges(self) -> tuple[float, ...]:
        return (1.0, 1.0)

    def corners(self) -> np.ndarray:
        x, y = self.centre
        return np.array([(x + self.radius, y + 0.0), (x - self.radius, y + 0.0)], float)


@dataclass(frozen=True)
class RegularPolygon:
    centre: Point
    radius: float  # to a corner
    sides: int
    angle: float = 0.0  # of the first corner
    rounding: float = 0.0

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
    angle: float = 0.0  # how far it has been turned since it was drawn; the points have that turn in them
    rounding: float = 0.0  # of each corner between two straight sides
    names: tuple[str, ...] = ()  # of its sides, if it was derived from another loop
    radii: tuple[float, ...] = ()  # of each corner, in place of `rounding` where it is not 0

    @classmethod
    def through(cls, corners: np.ndarray, bulges: np.ndarray | None = None) -> Outline:
        curved = (0.0,) * len(corners) if bulges is None else tuple(map(float, bulges))
        return cls(tuple((x, y) for x, y in np.asarray(corners, float).tolist()), curved)

    def corners(self) -> np.ndarray:
        return np.array(self.points, float)

    def with_corners(self, corners: np.ndarray) -> Outline:
        return replace(self, points=tuple((x, y) for x, y in corners.tolist()))

    def backward(self) -> Outline:
        """The same sides, run the other way."""
        bulges, names = self.bulges[-2::-1] + self.bulges[-1:], self.names[-2::-1] + self.names[-1:]
        new = replace(self, points=self.points[::-1], radii=self.radii[::-1], names=names)
        return replace(new, bulges=tuple(-b + 0.0 for b in bulges))


Loop = Rectangle | Circle | RegularPolygon | Outline


@dataclass(frozen=True)
class Profile:
    outer: Loop
    holes: tuple[Loop, ...] = ()

    @property
    def loops(self) -> tuple[Loop, ...]:
        return (self.outer, *self.holes)

    @classmethod
    def of(cls, loops: Iterable[Loop]) -> Profile:
        outer, *holes = loops
        return cls(outer, tuple(holes))


def arc_of(start: np.ndarray, end: np.ndarray, bulge: float) -> tuple[np.ndarray, float, float, float]:
    """A bulging edge's centre, radius, starting angle and signed sweep."""
    (x0, y0), (x1, y1) = start.tolist(), end.tolist()
    x = (x0 + x1) / 2 - (y1 - y0) * (1 - bulge**2) / (4 * bulge)
    y = (y0 + y1) / 2 + (x1 - x0) * (1 - bulge**2) / (4 * bulge)
    return np.array([x, y]), math.hypot(x0 - x, y0 - y), math.atan2(y0 - y, x0 - x), 4 * math.atan(bulge)


def facet_angles(start: float, sweep: float, count: int) -> np.ndarray:
    """Where an arc breaks: at whole steps of the turn, so that two arcs of one circle share their facets."""
    step = math.tau / count
    low, high = sorted((start / step, (start + sweep) / step))
    angles = np.arange(math.ceil(low + 0.2), math.floor(high - 0.2) + 1) * step
    return angles if sweep > 0 else angles[::-1]


def flatten(loop: Loop, segments: Segments = SEGMENTS) -> np.ndarray:
    """The loop as a polygon, (n, 2)."""
    return _flattened(loop, segments).copy() if any(loop.bulges) or rounding_of(loop) else loop.corners()


@lru_cache(maxsize=1024)
def _flattened(loop: Loop, segments: Segments) -> np.ndarray:
    return np.concatenate(side_points(sides_of(loop) if rounding_of(loop) else loop, segments))


def side_points(loop: Loop, segments: Segments) -> list[np.ndarray]:
    """Each side's points, but for its last."""
    corners, pieces = loop.corners(), []
    for index, bulge in enumerate(loop.bulges):
        pieces.append(corners[index : index + 1])
        if bulge:
            centre, radius, start, sweep = arc_of(corners[index], corners[(index + 1) % len(corners)], bulge)
            ways = _facet_ways(start, sweep, segments_for(radius, segments))
            pieces[-1] = np.concatenate([pieces[-1], centre + radius * ways])
    return pieces


@lru_cache(maxsize=256)
def _facet_ways(start: float, sweep: float, count: int) -> np.ndarray:
    return on_circle(facet_angles(start, sweep, count))


def rounding_of(loop: Loop) -> float:
    """The largest radius of its corners."""
    if isinstance(loop, Slot):
        return min(loop.width, loop.height) / 2
    return max((getattr(loop, "rounding", 0.0), *getattr(loop, "radii", ())))


def radii_of(loop: Loop) -> np.ndarray:
    if isinstance(loop, Outline) and len(loop.radii) == len(loop.points):
        return np.array([each or loop.rounding for each in loop.radii])
    return np.full(len(loop.bulges), rounding_of(loop))


def angle_of(loop: Loop) -> float:
    return getattr(loop, "angle", 0.0)


def centre_of(loop: Loop) -> np.ndarray:
    return loop.corners().mean(axis=0) if isinstance(loop, Outline) else np.array(loop.centre, float)


def chords(corners: np.ndarray) -> np.ndarray:
    """From each corner to the next."""
    return following(corners) - corners


def following(ring: np.ndarray) -> np.ndarray:
    """Each one's successor. np.roll is slow to call."""
    return np.concatenate([ring[1:], ring[:1]])


def previous(ring: np.ndarray) -> np.ndarray:
    return np.concatenate([ring[-1:], ring[:-1]])


@lru_cache(maxsize=64)
def corner_turns(loop: Loop) -> np.ndarray:
    """How far the loop turns left at each corner between two straight sides; 0 at the others."""
    after = unit(chords(loop.corners()))
    before, straight = previous(after), np.equal(loop.bulges, 0)
    turns = np.arctan2(cross2(before, after), dot(before, after))
    return np.where(straight & previous(straight) & (abs(turns) > 1e-6), turns, 0.0)


def largest_rounding(loop: Loop) -> float:
    """With its corners' radii in the proportions that they have."""
    shares = radii_of(loop) / rounding_of(loop) if rounding_of(loop) else 1.0
    reach = shares * np.tan(abs(corner_turns(loop)) / 2)
    return float((norms(chords(loop.corners())) / (reach + following(reach) + 1e-12)).min())


@lru_cache(maxsize=4096)
def sides_of(loop: Loop) -> Outline:
    """The loop as named lines and arcs, anticlockwise: "side k", and "corner k" where that is rounded."""
    corners, bulges, radius = loop.corners(), list(loop.bulges), rounding_of(loop)
    names = [f"side {0 if isinstance(loop, Circle) else k}" for k in range(len(bulges))]
    names = list(getattr(loop, "names", ())) or names
    if radius:
        turns, after = corner_turns(loop), unit(chords(corners))
        reach = (radii_of(loop) * np.tan(abs(turns) / 2))[:, None]
        corners = np.stack([corners - reach * previous(after), corners + reach * after], 1)
        corners, bulges = (
            corners.reshape(-1, 2),
            np.column_stack([np.tan(turns / 4), bulges]).ravel().tolist(),
        )
        names = [name for side in names for name in (side.replace("side", "corner"), side)]
    lengths = norms(chords(corners))
    kept = np.flatnonzero(lengths > 1e-9 * lengths.max()).tolist()
    sides = Outline.through(corners[kept], np.array(bulges)[kept])
    sides = replace(sides, angle=angle_of(loop), names=tuple(names[index] for index in kept))
    clockwise = isinstance(loop, Outline) and len(kept) > 1 and signed_area(flatten(sides, 16)) < 0
    return sides.backward() if clockwise else sides


def outward_normals(corners: np.ndarray) -> np.ndarray:
    """Of each chord of an anticlockwise loop."""
    return -left_of(unit(chords(corners)))


def placed(loop: Loop, scale: float = 1.0, angle: float = 0.0, shift: np.ndarray | float = 0.0) -> Loop:
    """The loop scaled and turned about its plane's origin, then shifted."""
    if scale == 1 and not angle and not isinstance(loop, Outline):
        x, y = np.add(loop.centre, shift).tolist()
        return loop if (x, y) == loop.centre else replace(loop, centre=(x, y))
    matrix = scale * rotation(angle).T
    changes: dict[str, Any] = {
        name: vars(loop)[name] * scale
        for name in ("width", "height", "radius", "rounding")
        if name in vars(loop)
    }
    if not isinstance(loop, Circle):
        changes["angle"] = loop.angle + angle
    if isinstance(loop, Outline):
        changes["radii"] = tuple(each * scale for each in loop.radii)
        return replace(loop.with_corners(loop.corners() @ matrix + shift), **changes)
    x, y = map(float, loop.centre @ matrix + shift)
    return replace(loop, centre=(x, y), **changes)


def reflected(loop: Loop, axis: int) -> Outline:
    """With that coordinate negated. Its sides keep their names."""
    sides = sides_of(loop)
    sides = sides.with_corners(sides.corners() * ((-1, 1), (1, -1))[axis])
    return replace(sides, bulges=tuple(-bulge for bulge in sides.bulges)).backward()


def signed_area(polygon: np.ndarray) -> float:
    """Positive for an anticlockwise polygon, (n, 2)."""
    x, y = (polygon - polygon[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
