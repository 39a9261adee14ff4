"""Blender's views as projections to pixels, and back."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...errors import Free2CADError
from ...sketch.camera import Camera
from ...sketch.polyline import unit

SAME_DIRECTION = math.cos(math.radians(4))  # a nudge of the view is still the same drawing
SENSOR = 72.0  # a viewport's focal length is in millimetres of a sensor this wide


@dataclass(frozen=True, eq=False)
class View:
    matrix: np.ndarray  # (3, 4), to pixels with y down
    size: tuple[float, float]

    @classmethod
    def from_clip(cls, clip: Matrix, width: float, height: float) -> View:
        """From Blender's 4x4 matrix to clip space."""
        page = np.array([[width / 2, 0, 0, width / 2], [0, -height / 2, 0, height / 2], [0, 0, 0, 1]])
        return cls(page @ np.array(clip), (width, height))

    @cached_property
    def camera(self) -> Camera:
        return _camera(np.asarray(self.matrix, float).tobytes())

    def of(self, placement: np.ndarray) -> View:
        """The same picture, of the coordinates that a 4x4 matrix takes to this view's."""
        return View(self.matrix @ placement, self.size)

    def flipped(self) -> View:
        return View(np.array([[-1, 0, self.size[0]], [0, 1, 0], [0, 0, 1]]) @ self.matrix, self.size)


@lru_cache(maxsize=8)  # most frames are drawn from where the last was
def _camera(matrix: bytes) -> Camera:
    return Camera(np.frombuffer(matrix).reshape(3, 4))


@lru_cache(maxsize=8)
def _own_axes(camera: Camera) -> np.ndarray:
    return axes_of(camera, camera.back)


def axes_of(camera: Camera, back: np.ndarray) -> np.ndarray:
    """Rows right, up and `back`, for one who looks at the page from that direction."""
    row = camera.matrix[0, :3]
    right = row - camera.back * (row @ camera.back)
    right, back = unit(right - back * (right @ back) / (back @ back)), unit(back)
    return np.array([right, np.cross(back, right), back])


def zoom_at(camera: Camera, point: np.ndarray) -> float:
    """Pixels to a unit of length."""
    step = 1e-3 * (1.0 if camera.eye is None else math.dist(camera.eye, point))
    return math.dist(*camera.project(np.array([point, point + step * _own_axes(camera)[0]]))) / step


def lift(camera: Camera, page: np.ndarray, through: np.ndarray) -> np.ndarray:
    """Page points, (..., 2), on the plane that faces the viewer and passes through a point."""
    axes = _own_axes(camera)
    height = float(through @ axes[2])
    return camera.unproject(page, axes, height) @ axes[:2] + height * axes[2]


def of_camera(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> View:
    if scene.camera is None or scene.camera.type != "CAMERA" or scene.camera.data.type == "PANO":
        raise Free2CADError("The scene has no ordinary camera. Add one, or use the viewport's view.")
    render, camera = scene.render, scene.camera.evaluated_get(depsgraph)
    width, height = render.resolution_x * render.pixel_aspect_x, render.resolution_y * render.pixel_aspect_y
    lens = np.array(camera.calc_matrix_camera(depsgraph, x=round(width), y=round(height)))
    return View.from_clip(lens @ np.linalg.inv(np.array(camera.matrix_world.normalized())), width, height)


class Viewport(NamedTuple):
    window: bpy.types.Window
    area: bpy.types.Area
    region: bpy.types.Region

    @property
    def data(self) -> bpy.types.RegionView3D:
        return self.region.data or self.area.spaces.active.region_3d  # only the latter, with no real window

    @property
    def view(self) -> View:
        return View.from_clip(
            self.data.perspective_matrix, max(self.region.width, 2), max(self.region.height, 2)
        )

    def aim(self, axes: np.ndarray, target: np.ndarray, away: float, kind: str) -> None:
        self.data.view_perspective, self.data.view_rotation = kind, Matrix(axes.T.tolist()).to_quaternion()
        self.data.view_location, self.data.view_distance = target, away

    def distance_for(self, width: float) -> float:
        """At which an orthographic view shows `width` across its longer side."""
        return float(width * self.area.spaces.active.lens / SENSOR)


def viewports(context: bpy.types.Context) -> list[Viewport]:
    """Every 3D view: the one in use first, then the largest."""
    found = [
        Viewport(window, area, region)
        for window in context.window_manager.windows
        for area in window.screen.areas
        for region in area.regions
        if area.type == "VIEW_3D" and region.type == "WINDOW"
    ]
    found.sort(key=lambda each: -each.region.width * each.region.height)
    return sorted(found, key=lambda each: (each.region != context.region, each.area != context.area))


def of_viewport(context: bpy.types.Context) -> View:
    found = viewports(context)
    if not found:
        raise Free2CADError("There is no 3D viewport. Open one, or use the camera's view.")
    return found[0].view


def of_screen(context: bpy.types.Context) -> View:
    """The page that annotations placed in View are stuck to: the camera's frame if it shows."""
    found = viewports(context)
    if found and found[0].data.view_perspective != "CAMERA":
        return found[0].view
    with suppress(Free2CADError):  # one can look through any object
        return of_camera(context.scene, context.view_layer.depsgraph)
    return of_viewport(context)


def ahead(view: View, point: Vector) -> np.ndarray:
    """The point; or, if it is not in front of the eye, one that is."""
    eye, back = view.camera.eye, view.camera.back
    return np.array(point) if eye is None or (eye - np.array(point)) @ back > 0 else eye - back


def facing(context: bpy.types.Context) -> np.ndarray:
    """Toward the viewer; up, if there is no viewport."""
    turns = [each.data.view_rotation for each in viewports(context)]
    return np.array(turns[0].to_matrix())[:, 2] if turns else np.array([0.0, 0.0, 1.0])


def distance(context: bpy.types.Context) -> float:
    return next((float(each.data.view_distance) for each in viewports(context)), 10.0)


def look(context: bpy.types.Context, axes: np.ndarray, target: np.ndarray, span: float) -> None:
    """Look at `target` orthographically, with `span` across the viewport's shorter side."""
    for viewport in viewports(context)[:1]:
        size = viewport.view.size
        viewport.aim(axes, target, viewport.distance_for(span * max(size) / min(size)), "ORTHO")


def restore(context: bpy.types.Context, view: View, through: np.ndarray) -> None:
    """Go back to a view, orbiting about the depth of a point in it."""
    camera = view.camera
    axes = axes_of(camera, camera.back)
    for viewport in viewports(context)[:1]:
        if camera.eye is None:
            (width, height), (wide, high) = view.size, viewport.view.size
            across = max(wide, high) * max(width / wide, height / high) / zoom_at(camera, through)
            viewport.aim(
                axes, lift(camera, np.array(view.size) / 2, through), viewport.distance_for(across), "ORTHO"
            )
        else:
            away = float((camera.eye - through) @ camera.back)
            viewport.aim(axes, camera.eye - away * camera.back, away, "PERSP")


def fit_clipping(context: bpy.types.Context, size: float) -> None:
    """Keep something of that size inside the viewport's clipping range, with depth precision to spare."""
    for viewport in viewports(context)[:1]:
        space = viewport.area.spaces.active
        if not size / 1e3 <= space.clip_start <= size / 20 or not 20 <= space.clip_end / size <= 1e4:
            space.clip_start, space.clip_end = size / 100, size * 1000


def hit_at(context: bpy.types.Context, obj: bpy.types.Object, x: int, y: int) -> tuple[Vector, Vector] | None:
    """The point of the object under a point of the window, and its normal there, in the world."""
    for viewport in viewports(context):
        region, camera = viewport.region, viewport.view.camera
        page = np.array([x - region.x, region.y + region.height - y])
        if viewport.window == context.window and (page >= 0).all() and (page <= viewport.view.size).all():
            point = lift(camera, page, np.array(obj.matrix_world @ Vector(obj.bound_box[0])))
            toward, inverse = (
                Vector(camera.toward_viewer(point)).normalized(),
                obj.matrix_world.inverted_safe(),
            )
            start = Vector(point) + toward * 2 * obj.dimensions.length
            hit, place, normal, _ = obj.ray_cast(inverse @ start, inverse.to_3x3() @ -toward)
            return (obj.matrix_world @ place, (normal @ inverse.to_3x3()).normalized()) if hit else None
    return None
