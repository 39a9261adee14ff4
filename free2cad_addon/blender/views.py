"""Blender's views as projections to pixels, and back."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..errors import Free2CADError
from ..sketch.camera import Camera
from ..sketch.polyline import diagonal, norms, unit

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
        return Camera(self.matrix)

    def of(self, placement: np.ndarray) -> View:
        """The same picture, of the coordinates that a 4x4 matrix takes to this view's."""
        return View(self.matrix @ placement, self.size)

    def flipped(self) -> View:
        return View(np.array([[-1, 0, self.size[0]], [0, 1, 0], [0, 0, 1]]) @ self.matrix, self.size)


def axes_of(camera: Camera, back: np.ndarray) -> np.ndarray:
    """Rows right, up and `back`, for one who looks at the page from that direction."""
    row = camera.matrix[0, :3]
    right = row - camera.back * (row @ camera.back)
    right, back = unit(right - back * (right @ back) / (back @ back)), unit(back)
    return np.array([right, np.cross(back, right), back])


def zoom_at(camera: Camera, point: np.ndarray) -> float:
    """Pixels to a unit of length."""
    step = 1e-3 * (1.0 if camera.eye is None else float(norms(camera.eye - point)))
    beside = point + step * axes_of(camera, camera.back)[0]
    return float(norms(camera.project(beside) - camera.project(point))) / step


def lift(camera: Camera, page: np.ndarray, through: np.ndarray) -> np.ndarray:
    """Page points, (..., 2), on the plane that faces the viewer and passes through a point."""
    axes = axes_of(camera, camera.back)
    height = float(through @ axes[2])
    return camera.unproject(page, axes, height) @ axes[:2] + height * axes[2]


def of_camera(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> View:
    if scene.camera is None or scene.camera.type != "CAMERA" or scene.camera.data.type == "PANO":
        raise Free2CADError("The scene has no ordinary camera. Add one, or use the viewport's view.")
    render, camera = scene.render, scene.camera.evaluated_get(depsgraph)
    width, height = render.resolution_x * render.pixel_aspect_x, render.resolution_y * render.pixel_aspect_y
    lens = np.array(camera.calc_matrix_camera(depsgraph, x=round(width), y=round(height)))
    return View.from_clip(lens @ np.linalg.inv(np.array(camera.matrix_world.normalized())), width, height)


def viewports(context: bpy.types.Context) -> list[tuple[bpy.types.Area, bpy.types.Region]]:
    """Every 3D view: the one in use first, then the largest."""
    screens = [window.screen for window in context.window_manager.windows]
    areas = [area for screen in screens for area in screen.areas if area.type == "VIEW_3D"]
    found = [(area, region) for area in areas for region in area.regions if region.type == "WINDOW"]
    return sorted(
        (each for each in found if each[1].data is not None),
        key=lambda each: (
            each[1] != context.region,
            each[0] != context.area,
            -each[1].width * each[1].height,
        ),
    )


def of_region(region: bpy.types.Region) -> View:
    return View.from_clip(region.data.perspective_matrix, max(region.width, 2), max(region.height, 2))


def of_viewport(context: bpy.types.Context) -> View:
    found = viewports(context)
    if not found:
        raise Free2CADError("There is no 3D viewport. Open one, or use the camera's view.")
    return of_region(found[0][1])


def look(context: bpy.types.Context, axes: np.ndarray, target: np.ndarray, span: float) -> None:
    """Look at `target` orthographically, with `span` across the viewport's shorter side."""
    for area, region in viewports(context)[:1]:
        ratio = max(region.width, region.height, 1) / max(min(region.width, region.height), 1)
        _aim(region, axes, target, span * ratio * area.spaces.active.lens / SENSOR, "ORTHO")


def restore(context: bpy.types.Context, view: View, through: np.ndarray) -> None:
    """Go back to a view, orbiting about the depth of a point in it."""
    camera = view.camera
    for area, region in viewports(context)[:1]:
        if camera.eye is None:
            target = lift(camera, np.array(view.size) / 2, through)
            distance = max(view.size) / zoom_at(camera, through) * area.spaces.active.lens / SENSOR
        else:
            distance = float((camera.eye - through) @ camera.back)
            target = camera.eye - distance * camera.back
        _aim(
            region, axes_of(camera, camera.back), target, distance, "ORTHO" if camera.eye is None else "PERSP"
        )


def _aim(region: bpy.types.Region, axes: np.ndarray, target: np.ndarray, distance: float, kind: str) -> None:
    data = region.data
    data.view_perspective, data.view_rotation = kind, Matrix(axes.T.tolist()).to_quaternion()
    data.view_location, data.view_distance = target, distance


def fit_clipping(context: bpy.types.Context, size: float) -> None:
    """Keep something of that size inside the viewport's clipping range, with depth precision to spare."""
    for area, _ in viewports(context)[:1]:
        space = area.spaces.active
        if not size / 1e3 <= space.clip_start <= size / 20 or not 20 * size <= space.clip_end <= 1e4 * size:
            space.clip_start, space.clip_end = size / 100, size * 1000


def facing(context: bpy.types.Context) -> np.ndarray:
    """Toward the viewer; up, if there is no viewport."""
    turns = [region.data.view_rotation for _, region in viewports(context)]
    return np.array(turns[0].to_matrix())[:, 2] if turns else np.array([0.0, 0.0, 1.0])


def distance(context: bpy.types.Context) -> float:
    return next((float(region.data.view_distance) for _, region in viewports(context)), 10.0)


def normal_at(context: bpy.types.Context, obj: bpy.types.Object, x: int, y: int) -> Vector | None:
    """The normal, in the world, of the object's face under a point of the window."""
    for area, region in viewports(context):
        if (
            area in context.screen.areas[:]
            and 0 <= x - region.x < region.width
            and 0 <= y - region.y < region.height
        ):
            camera = of_region(region).of(np.array(obj.matrix_world)).camera
            corners = np.array(obj.bound_box)
            point = lift(
                camera, np.array([x - region.x, region.height - (y - region.y)]), corners.mean(axis=0)
            )
            toward = unit(camera.toward_viewer(point)) * (
                -1 if obj.matrix_world.is_negative and camera.eye is None else 1
            )
            hit, _, normal, _ = obj.ray_cast(point + toward * diagonal(corners), -toward)
            return (normal @ obj.matrix_world.to_3x3().inverted_safe()).normalized() if hit else None
    return None
