"""A candidate extrusion, in the form that the search moves about."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..cad.geometry import Plane, axes_for, vector
from ..cad.kinds import Extrusion
from ..cad.parameters import Extent, Mode
from ..cad.profile import Profile
from ..sketch.camera import Camera
from .shape import Shape, as_points
from .tolerances import ALIGNED, THINNEST, TOUCHING

UP = np.array([0.0, 0.0, 1.0])
LOW, HIGH = -2, -1  # the numbers of a prism's ends among its flat faces; sides count from 0
IRREGULAR, PER_CORNER = 0.03, 0.01  # costs: of a profile that is not plain, and of each corner over four


@dataclass(frozen=True, eq=False)
class Prism:
    """A shape swept from `low` to `high` along the last of its axes, which leans toward the viewer."""

    axes: np.ndarray
    shape: Shape
    low: float
    high: float
    adds: bool = True
    on_front: bool = True  # its base face looks along the axis, not against it
    doubt: float = 0.0  # what its placing costs
    rim_only: bool = False  # a hole of which only the rim was drawn
    source: int = -1  # the proposal that it came from

    @property
    def base(self) -> float:
        """The height of the end that lies on the base face."""
        return self.low if self.adds == self.on_front else self.high

    @property
    def depth(self) -> float:
        return self.high - self.low

    @property
    def has_depth(self) -> bool:
        return self.depth > 2 * THINNEST

    @property
    def lowest(self) -> float:
        """Its least height above the ground."""
        return float(self.box[2])

    @property
    def can_stand(self) -> bool:
        """Whether it has a flat face on the ground, or is a bar that may lie any way round."""
        normals, offsets, _ = self.planes
        on_ground = (abs(normals[:, 2]) > ALIGNED) & (abs(offsets * normals[:, 2] - self.lowest) < TOUCHING)
        return bool(on_ground.any()) or (self.shape.is_regular and len(self.shape.corners) != 3)

    @property
    def intricacy(self) -> float:
        """What its profile costs, over a plain one."""
        shape = self.shape
        extra = (
            len(shape.corners) / 2 - 4
            if shape.is_rounded
            else max(0, len(shape.corners) - 4) + any(shape.bulges)
        )
        return 0.0 if shape.is_plain else IRREGULAR + PER_CORNER * extra

    def moved(self, scale: float, shift: np.ndarray) -> Prism:
        u, v, rise = (self.axes @ shift).tolist()
        shape = self.shape.moved(scale, complex(u, v))
        return replace(self, shape=shape, low=self.low * scale + rise, high=self.high * scale + rise)

    def grounded(self, camera: Camera) -> Prism:
        """Slid along the line of sight until it stands on z = 0."""
        return self.moved(*camera.slide(UP, self.lowest, 0.0))

    def at(self, spots: Sequence[complex] | np.ndarray, height: float | np.ndarray) -> np.ndarray:
        """Points of its plane, (...), at a height, in the world: (..., 3)."""
        return as_points(spots) @ self.axes[:2] + np.multiply.outer(height, self.axes[2])

    @cached_property
    def vertices(self) -> np.ndarray:
        return self.at(self.shape.ring, np.array([[self.low], [self.high]])).reshape(-1, 3)

    @cached_property
    def box(self) -> np.ndarray:
        return np.concatenate([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    @cached_property
    def planes(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Its flat faces' normals, offsets and numbers. Both ends' normals are its axis."""
        shape = self.shape
        straight = [side for side, bulge in enumerate(shape.bulges) if not bulge]
        outward = np.array([-1j * shape.sides[side] / abs(shape.sides[side]) for side in straight], complex)
        normals = np.vstack([self.axes[2], self.axes[2], as_points(outward) @ self.axes[:2]])
        offsets = np.append([self.low, self.high], (outward.conj() * np.array(shape.corners)[straight]).real)
        return normals, offsets, [LOW, HIGH, *straight]

    def box_along(self, normal: np.ndarray) -> Prism:
        """The same box, seen as swept along another of its edges."""
        axes = axes_for(normal)
        local = self.vertices @ axes.T
        low, high = float(local[:, 2].min()), float(local[:, 2].max())
        end = (local[local[:, 2].argsort()[:4], :2] @ (1, 1j)).tolist()
        centre = sum(end) / 4
        shape = Shape.polygon(sorted(end, key=lambda corner: cmath.phase(corner - centre)))
        return replace(self, axes=axes, shape=shape, low=low, high=high)

    @property
    def mode(self) -> Mode:
        return "add" if self.adds else "subtract"

    @cached_property
    def body(self) -> Extrusion:
        """An operation that fills the same space, and is quick to make."""
        u, v, normal = self.axes
        plane = Plane(vector(normal * (self.low if self.adds else self.high)), vector(u), vector(v))
        return Extrusion(self.mode, plane, Profile(self.shape.outline), self.depth)

    def operation(self, extent: Extent, name: str, strokes: tuple[int, ...]) -> Extrusion:
        """The operation that a user edits: a named profile, on a plane that looks out of its base face."""
        sign = 1.0 if self.on_front else -1.0
        plane = Plane.facing(sign * self.axes[2] + 0.0, sign * self.base)
        corners = self.at(self.shape.corners, 0.0) @ plane.axes[:2].T @ np.array([1, 1j])
        shape = Shape(tuple(corners.tolist()), tuple(sign * bulge + 0.0 for bulge in self.shape.bulges))
        profile = Profile((shape if self.on_front else shape.reversed()).named())
        return Extrusion(self.mode, plane, profile, self.depth, extent, name=name, strokes=strokes)

    def touches(self, other: Prism) -> bool:
        shared = np.minimum(self.box[3:], other.box[3:]) - np.maximum(self.box[:3], other.box[:3])
        return bool(shared.min() > -TOUCHING)

    def is_like(self, other: Prism) -> bool:
        return self.key[:2] == other.key[:2] and bool(abs(self.box - other.box).max() < 2 * TOUCHING)

    @cached_property
    def key(self) -> tuple[int, ...]:
        """The same for prisms that fill nearly the same space."""
        return (self.adds, len(self.shape.corners), *np.rint(self.box / TOUCHING).astype(int).tolist())
