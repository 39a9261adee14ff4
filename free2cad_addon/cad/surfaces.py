"""The true surfaces of faces. Normals point out of the material."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..sketch.polyline import dot, left_of, norms, on_circle, unit
from .geometry import PARALLEL, Plane, area_vectors, cross, moved, vector
from .profile import Point, arc_of


@dataclass(frozen=True, eq=False)
class Flat:
    plane: Plane  # its origin is the face's centre, and its u turns with the face's owner
    points: np.ndarray  # (n, 3) round the face as it was made, before anything cut it
    is_disc: bool = False

    def gap(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each point, (n, 3), lies outside the surface, and the normal there."""
        normal = self.plane.normal
        return (points - self.plane.origin) @ normal, normal[None].repeat(len(points), axis=0)

    def flipped(self) -> Flat:
        return replace(self, plane=replace(self.plane, v=vector(-self.plane.axes[1])))

    def transformed(self, matrix: np.ndarray) -> Flat:
        flat = Flat(self.plane.transformed(matrix), moved(self.points, matrix), self.is_disc)
        return flat.flipped() if np.linalg.det(matrix) < 0 else flat


@dataclass(frozen=True, eq=False)
class Round:
    """A line or an arc turned about an axis: a cylinder, a cone, a sphere or a torus."""

    plane: Plane  # its normal, through its origin, is the axis
    start: Point  # radius and height; the material is on the left, going from here to `end`
    end: Point
    bulge: float
    points: np.ndarray

    @property
    def is_cylinder(self) -> bool:
        return not self.bulge and math.isclose(self.start[0], self.end[0], rel_tol=PARALLEL)

    @cached_property
    def radii(self) -> tuple[float, ...]:
        """About its axis, and of its arc if it has one."""
        arc = [arc_of(np.array(self.start), np.array(self.end), self.bulge)[1]] if self.bulge else []
        return max(self.start[0], self.end[0]), *arc

    def gap(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        local, start, end = self.plane.to_local(points), np.array(self.start), np.array(self.end)
        spots = np.column_stack([norms(local[:, :2]), local[:, 2]])
        if self.bulge:
            centre, radius, _, _ = arc_of(start, end, self.bulge)
            sign = math.copysign(1, self.bulge)
            gaps, normals = sign * (norms(spots - centre) - radius), sign * unit(spots - centre)
        else:
            normal = -left_of(unit(end - start))
            gaps, normals = (spots - start) @ normal, np.broadcast_to(normal, spots.shape)
        return gaps, np.column_stack([unit(local[:, :2]) * normals[:, :1], normals[:, 1]]) @ self.plane.axes

    def section(self, shares: np.ndarray) -> np.ndarray:
        """Radius and height, (n, 2), at shares of the way from start to end."""
        start, end = np.array(self.start), np.array(self.end)
        if not self.bulge:
            return start + np.outer(shares, end - start)
        centre, radius, first, sweep = arc_of(start, end, self.bulge)
        return centre + radius * on_circle(first + shares * sweep)

    def tangent(self, around: float, along: float) -> Plane:
        """The plane that touches it there. Its u runs round the axis."""
        ((radius, height),), (x, y) = self.section(np.array([along])), on_circle(np.array(around))
        point = self.plane.to_world(np.array([radius * x, radius * y, height]))
        u = np.array([-y, x]) @ self.plane.axes[:2]
        return Plane(vector(point), vector(u), vector(cross(self.gap(point[None])[1][0], u)))

    def facing(self, normal: np.ndarray, point: np.ndarray) -> tuple[float, float]:
        """The `around` and `along` of the tangent plane that is nearest to this one."""
        x, y, z = self.plane.axes @ normal
        around = math.atan2(y, x)
        planes = [
            (around, self._share(math.hypot(x, y), z)),
            (around + math.pi, self._share(-math.hypot(x, y), z)),
        ]

        def miss(place: tuple[float, float]) -> float:
            plane = self.tangent(*place)
            return float(abs(plane.to_local(point)[2]) + norms(cross(plane.normal, normal)) * max(self.start))

        return min(planes, key=miss)

    def _share(self, outward: float, upward: float) -> float:
        """Of the way along its arc, to where its normal lies along this one."""
        if not self.bulge:
            return 0.5
        _, _, first, sweep = arc_of(np.array(self.start), np.array(self.end), self.bulge)
        sign = math.copysign(1, sweep)
        turn = math.remainder(math.atan2(sign * upward, sign * outward) - first - sweep / 2, math.tau)
        return min(max(0.5 + turn / sweep, 1e-6), 1 - 1e-6)

    def flipped(self) -> Round:
        return replace(self, start=self.end, end=self.start, bulge=-self.bulge)

    def transformed(self, matrix: np.ndarray) -> Round:
        """Under a matrix that does not scale."""
        plane = self.plane.transformed(matrix)
        plane = replace(plane, v=vector(-plane.axes[1])) if np.linalg.det(matrix) < 0 else plane
        return replace(self, plane=plane, points=moved(self.points, matrix))


@dataclass(frozen=True, eq=False)
class Pipe:
    """What a ball touches as its centre runs along a polyline, and straight on past its ends."""

    spine: np.ndarray  # (m, 3)
    radius: float  # negative if the material is outside

    def gap(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nearest, shares = _along(self.spine, points)
        away = points - self.spine[nearest] - shares[:, None] * np.diff(self.spine, axis=0)[nearest]
        sign = math.copysign(1, self.radius)
        return sign * norms(away) - self.radius, sign * unit(away)


@dataclass(frozen=True, eq=False)
class Ruled:
    """What a line sweeps as its ends run along two polylines, and straight on past them."""

    borders: np.ndarray  # (2, m, 3); seen from outside, the first is on the left

    def gap(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, across = self.borders[0], self.borders[1] - self.borders[0]
        widths = (dot(points[:, None] - first, across) / dot(across, across)).clip(-0.5, 1.5)
        feet, rows = first + widths[..., None] * across, np.arange(len(points))  # on each line
        nearest, shares = _along(feet, points)
        slopes = unit(np.gradient(feet, axis=1))

        def between(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
            return values[rows, nearest] + shares[:, None] * (
                values[rows, nearest + 1] - values[rows, nearest]
            )

        normals = between(unit(cross(np.broadcast_to(across, feet.shape), slopes)), shares.clip(0, 1))
        return dot(points - between(feet, shares), unit(normals)), unit(normals)


def _along(lines: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest piece of a polyline, (m, 3) or (n, m, 3), and its share of the way along that."""
    steps, arms = np.diff(lines, axis=-2), points[:, None] - lines[..., :-1, :]
    shares = dot(arms, steps) / (dot(steps, steps) + 1e-300)
    nearest = norms(arms - shares.clip(0, 1)[..., None] * steps).argmin(axis=1)
    low, high = np.where(nearest, 0, -np.inf), np.where(nearest < shares.shape[1] - 1, 1, np.inf)
    return nearest, shares[np.arange(len(points)), nearest].clip(low, high)


@dataclass(frozen=True, eq=False)
class Faceted:
    """A face with no simple form, known by its triangles."""

    corners: np.ndarray  # (m, 3, 3)

    @cached_property
    def normals(self) -> np.ndarray:
        return unit(area_vectors(self.corners))

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The index of the triangle nearest to each point."""
        middles = self.corners.mean(axis=1)
        apart, radii = norms(points[:, None] - middles), norms(self.corners - middles[:, None]).max(axis=1)
        rows, columns = (apart - radii <= apart.min(axis=1, keepdims=True)).nonzero()  # the only candidates
        distances = np.full(apart.shape, np.inf)
        distances[rows, columns] = distances_to_triangles(points[rows], self.corners[columns])
        return distances.argmin(axis=1)

    def gap(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nearest = self.nearest(points)
        return dot(points - self.corners[nearest, 0], self.normals[nearest]), self.normals[nearest]


def distances_to_triangles(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """From points, (..., 3), to triangles, (..., 3, 3), pair by pair."""
    sides, arms = corners[..., (1, 2, 0), :] - corners, points[..., None, :] - corners
    normals = unit(cross(sides[..., 0, :], sides[..., 1, :]))
    shares = (dot(arms, sides) / (dot(sides, sides) + 1e-300)).clip(0, 1)
    inside = (dot(arms, cross(normals[..., None, :], sides)) > 0).all(axis=-1)
    beside = norms(arms - shares[..., None] * sides).min(axis=-1)
    return np.where(inside, abs(dot(arms[..., 0, :], normals)), beside)


Surface = Flat | Round
