"""Planes, meshes and 4x4 matrices. Lengths are metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..sketch.polyline import unit

Vector = tuple[float, float, float]
FLUSH = 1e-5  # of the part's size: faces this close are meant to coincide
PARALLEL = 1e-5  # the sine of the widest angle that still counts as none
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def vector(values: np.ndarray) -> Vector:
    x, y, z = np.asarray(values, float).tolist()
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
        return np.array((*self.u, *self.v, *self._normal()), float).reshape(3, 3)

    @property
    def normal(self) -> np.ndarray:
        return np.array(self._normal(), float)

    def _normal(self) -> Vector:
        (a, b, c), (d, e, f) = self.u, self.v
        return b * f - c * e, c * d - a * f, a * e - b * d

    def to_world(self, points: np.ndarray) -> np.ndarray:
        """From (..., 2) on the plane, or (..., 3) with a height above it."""
        return points @ self.axes[: points.shape[-1]] + self.origin

    def to_local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T

    def shifted(self, step: np.ndarray) -> Plane:
        return Plane(vector(self.origin + step), self.u, self.v)

    def transformed(self, matrix: np.ndarray) -> Plane:
        """Under a 4x4 matrix that scales evenly. If that mirrors, the normal ends up on the other side."""
        u, v = unit(self.axes[:2] @ matrix[:3, :3].T)
        return Plane(vector(moved(np.array(self.origin), matrix)), vector(u), vector(unit(v - u * (u @ v))))


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3)

    @property
    def corners(self) -> np.ndarray:
        """Of each triangle, (m, 3, 3)."""
        return self.vertices.take(self.triangles, 0)


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Along the normal of each triangle, (m, 3, 3), and twice as long as its area."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """np.cross is slow to call."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def box_of(points: np.ndarray) -> np.ndarray:
    """The lowest and highest corner, (2, d); inside out if there are no points."""
    columns = np.ascontiguousarray(points.T)
    return np.array([columns.min(axis=1, initial=np.inf), columns.max(axis=1, initial=-np.inf)])


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def transformed_mesh(mesh: Mesh, matrix: np.ndarray) -> Mesh:
    """The mesh under a 4x4 matrix, still facing outward if that mirrors it."""
    triangles = mesh.triangles[:, ::-1] if mirrors(matrix) else mesh.triangles
    return Mesh(moved(mesh.vertices, matrix), triangles)


def mirrors(matrix: np.ndarray) -> bool:
    """np.linalg.det is slow to call."""
    (a, b, c), (d, e, f), (g, h, i) = matrix[:3, :3].tolist()
    return bool(a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0)


def scaling(factor: float) -> np.ndarray:
    return np.diag([factor, factor, factor, 1.0])


def about(point: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """The 4x4 matrix that applies a 3x3 one and leaves a point where it is."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, point - linear @ point
    return matrix
