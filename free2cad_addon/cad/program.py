"""The program: the list of operations from which every mesh and modifier is derived. Lengths are metres."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .profile import Profile

Vector = tuple[float, float, float]
Mode = Literal["add", "subtract"]
Extent = Literal["blind", "through_all", "to_next"]
MAX_OPERATIONS = 1_000


def vector(values: np.ndarray) -> Vector:
    x, y, z = map(float, values)
    return x, y, z


def axes_for(normal: np.ndarray) -> np.ndarray:
    """Rows u, v and normal, as one would sketch on that face: u is level, and along X on a level face."""
    x, y, z = map(float, normal)
    level = (x * x + y * y) ** 0.5
    ux, uy = (-y / level, x / level) if level > 1e-9 else (1.0, 0.0)
    return np.array([[ux, uy, 0.0], [-z * uy, z * ux, x * uy - y * ux], [x, y, z]])


@dataclass(frozen=True)
class Plane:
    """A sketch plane. Its normal, u x v, points out of the face that it lies on."""

    origin: Vector = (0.0, 0.0, 0.0)
    u: Vector = (1.0, 0.0, 0.0)
    v: Vector = (0.0, 1.0, 0.0)

    @classmethod
    def facing(cls, normal: np.ndarray, offset: float) -> Plane:
        """The plane of the points with normal . x = offset."""
        u, v, unit = axes_for(normal)
        return cls(vector(unit * offset), vector(u), vector(v))

    @property
    def axes(self) -> np.ndarray:
        """Rows u, v and normal."""
        (a, b, c), (d, e, f) = self.u, self.v
        return np.array([self.u, self.v, (b * f - c * e, c * d - a * f, a * e - b * d)], float)

    @property
    def normal(self) -> np.ndarray:
        return self.axes[2]

    def to_world(self, points: np.ndarray) -> np.ndarray:
        """From (..., 2) on the plane, or (..., 3) with a height above it."""
        return points @ self.axes[: points.shape[-1]] + self.origin

    def to_local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T


@dataclass(frozen=True)
class Extrusion:
    """Adding extrudes along the plane's normal, and subtracting against it: a boss toggles to a pocket.

    `depth` always holds the real distance. `extent` says how to find it again after an edit.
    """

    mode: Mode
    plane: Plane
    profile: Profile
    depth: float
    extent: Extent = "blind"
    name: str = ""
    enabled: bool = True
    strokes: tuple[int, ...] = ()

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest height above the plane."""
        return (0.0, self.depth) if self.mode == "add" else (-self.depth, 0.0)


Operation = Extrusion  # a union, once there are other kinds


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3)

    @property
    def corners(self) -> np.ndarray:
        """Of each triangle, (m, 3, 3)."""
        return self.vertices[self.triangles]


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Along the normal of each triangle, (m, 3, 3), and twice as long as its area."""
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return a[:, (1, 2, 0)] * b[:, (2, 0, 1)] - a[:, (2, 0, 1)] * b[:, (1, 2, 0)]  # np.cross is slow to call


@dataclass(frozen=True)
class Program:
    operations: tuple[Operation, ...] = ()
    base: Mesh | None = None  # the user's own closed mesh, which the operations then work on
