"""The parser's own world: centred under the drawing, and about as many units across as the page."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from manifold3d import Manifold

from ..cad.program import axes_for
from ..cad.solid import bounds
from ..cad.transforms import scaling
from ..sketch.camera import Camera
from ..sketch.polyline import norms

LOWEST_VIEW = 0.06  # the sine of the elevation below which the ground is seen edge-on
ALONG_AXIS = 0.995  # the cosine above which a view shows no depth
UNSCALED = 0.1  # metres across a drawing that has no camera


@dataclass(frozen=True)
class Stage:
    """A point x of the stage is at origin + scale * x in the world."""

    origin: np.ndarray
    scale: float
    camera: Camera  # from the stage to the page

    @classmethod
    def around(cls, origin: np.ndarray, camera: Camera) -> Stage:
        across = axes_for(camera.back)[:2]
        step = 1e-3 * (1.0 if camera.eye is None else float(norms(camera.eye - origin)))
        seen = camera.project(origin + step * across) - camera.project(origin)
        scale = step / abs(float(np.linalg.det(seen))) ** 0.5
        to_world = scaling(scale)
        to_world[:3, 3] = origin
        return cls(origin, scale, Camera(camera.matrix @ to_world))

    @classmethod
    def on_ground(cls, camera: Camera) -> Stage | None:
        """None if the middle of the page does not look onto the ground."""
        ray = np.cross(camera.matrix[1, :3], camera.matrix[0, :3])  # toward the viewer
        if abs(ray[2]) < LOWEST_VIEW * norms(ray):
            return None
        if camera.eye is not None and camera.eye[2] * ray[2] <= 1e-9 * norms(camera.eye) * norms(ray):
            return None
        origin = np.append(camera.unproject(np.zeros(2), np.eye(3), 0.0), 0.0)
        return cls.around(origin, camera)

    @classmethod
    def on_part(cls, camera: Camera, part: Manifold) -> Stage:
        return cls.through(camera, bounds(part).mean(axis=0))

    @classmethod
    def through(cls, camera: Camera, point: np.ndarray) -> Stage:
        """At the middle of the page, as far from the viewer as a point."""
        axes = axes_for(camera.back)
        height = float(axes[2] @ point)
        return cls.around(np.append(camera.unproject(np.zeros(2), axes, height), height) @ axes, camera)

    @property
    def shows_depth(self) -> bool:
        return bool(abs(self.camera.back).max() < ALONG_AXIS)

    def under(self, known: Stage, point: np.ndarray) -> Stage:
        """This stage moved along the ground, until a known view shows a point where it was drawn."""
        seen = known.camera.unproject(self.camera.project(point), np.eye(3), float(point[2]))
        return replace(self, origin=self.origin + self.scale * np.append(seen - point[:2], 0.0))

    def take(self, part: Manifold) -> Manifold:
        return part.translate(-self.origin).scale([1 / self.scale] * 3)

    def world_camera(self, camera: Camera, to_pixels: np.ndarray) -> Camera:
        to_stage = np.diag([1.0, 1.0, 1.0, self.scale])
        to_stage[:3, 3] = -self.origin
        return Camera(to_pixels @ camera.matrix @ to_stage)
