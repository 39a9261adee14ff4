"""The parser's working form of an extrusion. Points on its plane are complex numbers, u + iv."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from manifold3d import CrossSection

from ..cad.profile import Outline, Profile, flatten, signed_area
from ..cad.program import Extrusion, Plane, axes_for, vector

SEGMENTS = 24  # to a full turn while searching
FINE_SEGMENTS = 360  # to tell whether an arc crosses another side
UNKNOWN_DEPTH = 1e-3  # given to a loop with no side edges, such as a hole drawn without hidden lines
QUARTER = math.tan(math.pi / 8)  # the bulge of a quarter turn
TOUCHING = 0.012
PARALLEL = 1 - 1e-9  # the cosine above which two directions are the same


def as_points(numbers: Sequence[complex] | np.ndarray) -> np.ndarray:
    """Complex numbers, (...), as points, (..., 2)."""
    return np.ascontiguousarray(numbers, complex)[..., None].view(float)


def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def inner(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@dataclass(frozen=True)
class Shape:
    """A closed loop, anticlockwise. Side i leaves corner i; bulges are as in cad.profile."""

    corners: tuple[complex, ...]
    bulges: tuple[float, ...]

    @classmethod
    def polygon(cls, corners: Sequence[complex]) -> Shape:
        return cls(tuple(corners), (0.0,) * len(corners))

    @classmethod
    def circle(cls, centre: complex, radius: float) -> Shape:
        return cls((centre + radius, centre - radius), (1.0, 1.0))

    @property
    def is_circle(self) -> bool:
        return self.bulges == (1.0, 1.0)

    @property
    def centre(self) -> complex:
        return sum(self.corners) / len(self.corners)

    @property
    def radius(self) -> float:
        return abs(self.corners[0] - self.centre)

    @cached_property
    def sides(self) -> list[complex]:
        return [b - a for a, b in zip(self.corners, self.corners[1:] + self.corners[:1], strict=True)]

    @cached_property
    def is_rectangle(self) -> bool:
        if len(self.corners) != 4 or any(self.bulges):
            return False
        a, b, c, d = self.sides
        return abs(a + c) + abs(b + d) + abs(inner(a, b)) < 1e-7

    @cached_property
    def is_regular(self) -> bool:
        """A circle, or a regular polygon other than a square."""
        count = len(self.corners)
        if self.is_circle or any(self.bulges) or count == 4:
            return self.is_circle
        turn = cmath.rect(1, math.tau / count)
        return all(abs(self.sides[k - 1] * turn - self.sides[k]) < 1e-7 for k in range(count))

    @property
    def is_plain(self) -> bool:
        return self.is_rectangle or self.is_regular

    @property
    def is_rounded(self) -> bool:
        """A slot, or a rectangle with four round corners."""
        return self.bulges in ((1.0, 0.0) * 2, (QUARTER, 0.0) * 4)

    @cached_property
    def is_convex(self) -> bool:
        turns = (cross(self.sides[k - 1], side) for k, side in enumerate(self.sides))
        return min(self.bulges) >= 0 and min(turns) > -1e-9

    @cached_property
    def is_simple(self) -> bool:
        """Whether it runs anticlockwise and nowhere crosses itself, its arcs included."""
        if self.is_circle:
            return True
        points = flatten(self.outline, FINE_SEGMENTS)
        filled = CrossSection.even_odd([points])
        return filled.num_contour() == 1 and math.isclose(filled.area(), signed_area(points), rel_tol=1e-5)

    @cached_property
    def outline(self) -> Outline:
        return Outline(tuple((corner.real, corner.imag) for corner in self.corners), self.bulges)

    @cached_property
    def ring(self) -> np.ndarray:
        """The corners, with arcs cut into facets."""
        return flatten(self.outline, SEGMENTS) @ (1, 1j) if any(self.bulges) else np.array(self.corners)

    @property
    def extremes(self) -> tuple[complex, complex]:
        """The lowest and highest corner of its bounding box."""
        points = as_points(self.ring)
        return complex(*points.min(axis=0)), complex(*points.max(axis=0))

    def moved(self, scale: float, shift: complex) -> Shape:
        return Shape(tuple(corner * scale + shift for corner in self.corners), self.bulges)

    def reversed(self) -> Shape:
        return Shape(self.corners[::-1], tuple(-bulge for bulge in self.bulges[-2::-1] + self.bulges[-1:]))


@dataclass(frozen=True, eq=False)
class Prism:
    """A shape swept from `low` to `high` along the last of its axes, which leans toward the viewer."""

    axes: np.ndarray
    shape: Shape
    low: float
    high: float
    adds: bool = True
    on_front: bool = True  # its base face looks along the axis, not against it
    doubt: float = 0.0  # what its placing costs, in lengths of ink
    rim_only: bool = False  # a hole of which only the rim was drawn
    source: int = -1  # the proposal that it came from

    @property
    def base(self) -> float:
        """The height of the end that lies on the base face."""
        return self.low if self.adds == self.on_front else self.high

    @property
    def has_depth(self) -> bool:
        return self.high - self.low > 2 * UNKNOWN_DEPTH

    @property
    def lowest(self) -> float:
        """Its least height above the ground."""
        u, v, normal = self.axes[:, 2].tolist()
        across = min(spot.real * u + spot.imag * v for spot in self.shape.ring.tolist())
        return float(across + min(self.low * normal, self.high * normal))

    def moved(self, scale: float, shift: np.ndarray) -> Prism:
        u, v, rise = (self.axes @ shift).tolist()
        shape = self.shape.moved(scale, complex(u, v))
        return replace(self, shape=shape, low=self.low * scale + rise, high=self.high * scale + rise)

    def at(self, spots: Sequence[complex] | np.ndarray, height: float | np.ndarray) -> np.ndarray:
        """Points of its plane, (...), at a height, in the world: (..., 3)."""
        return as_points(spots) @ self.axes[:2] + np.multiply.outer(height, self.axes[2])

    @cached_property
    def vertices(self) -> np.ndarray:
        return self.at(self.shape.ring, np.array([[self.low], [self.high]])).reshape(-1, 3)

    @cached_property
    def planes(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Its flat faces' normals and offsets, and their sides (-2: the low end, -1: the high end)."""
        shape = self.shape
        straight = [side for side, bulge in enumerate(shape.bulges) if not bulge]
        outward = np.array([-1j * shape.sides[side] / abs(shape.sides[side]) for side in straight], complex)
        normals = np.vstack([self.axes[2], self.axes[2], as_points(outward) @ self.axes[:2]])
        offsets = np.append([self.low, self.high], (outward.conj() * np.array(shape.corners)[straight]).real)
        return normals, offsets, [-2, -1, *straight]

    def box_along(self, normal: np.ndarray) -> Prism:
        """The same box, seen as swept along another of its edges."""
        axes = axes_for(normal)
        local = self.vertices @ axes.T
        low, high = float(local[:, 2].min()), float(local[:, 2].max())
        end = (local[local[:, 2].argsort()[:4], :2] @ (1, 1j)).tolist()
        centre = sum(end) / 4
        shape = Shape.polygon(sorted(end, key=lambda corner: cmath.phase(corner - centre)))
        return replace(self, axes=axes, shape=shape, low=low, high=high)

    @cached_property
    def body(self) -> Extrusion:
        """An extrusion that fills the same space."""
        u, v, normal = self.axes
        plane = Plane(vector(normal * (self.low if self.adds else self.high)), vector(u), vector(v))
        mode = "add" if self.adds else "subtract"
        return Extrusion(mode, plane, Profile(self.shape.outline), self.high - self.low)  # type: ignore[arg-type]

    @cached_property
    def box(self) -> np.ndarray:
        return np.concatenate([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    def touches(self, other: Prism) -> bool:
        shared = np.minimum(self.box[3:], other.box[3:]) - np.maximum(self.box[:3], other.box[:3])
        return bool(shared.min() > -TOUCHING)

    def is_like(self, other: Prism) -> bool:
        alike = self.adds == other.adds and len(self.shape.corners) == len(other.shape.corners)
        return alike and bool(abs(self.box - other.box).max() < 0.025)

    @cached_property
    def key(self) -> tuple[int, ...]:
        """The same for prisms that fill nearly the same space."""
        return (self.adds, len(self.shape.corners), *np.rint(self.box / 0.012).astype(int).tolist())
