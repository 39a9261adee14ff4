"""What is drawn over the viewport: the grid, the ghost, strokes by operation, and the active operation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np

from ...cad.contours import drawn_edges
from ...cad.kinds.profiled import Profiled
from ...cad.profile import Outline
from ...cad.program import Mesh
from ...cad.transforms import moved, transformed_mesh
from ...sketch.polyline import unit
from .. import meshes, parts
from ..pen import aids, strokes, timers, views
from ..pen.views import View
from ..stack import own_mesh, records, tools

Color = tuple[float, ...]
GRID, GROUND = (0.6, 0.7, 0.8, 0.14), (0.6, 0.7, 0.8, 0.09)
GHOST, GHOST_EDGES = (0.2, 0.6, 1.0, 0.2), (0.3, 0.65, 1.0, 0.45)
CUT, CUT_EDGES = (0.8, 0.1, 0.3, 0.3), (0.9, 0.15, 0.35, 0.5)
ACTIVE, ACTIVE_EDGES = (1.0, 0.75, 0.1, 0.14), (1.0, 0.8, 0.2, 1.0)
UNEXPLAINED, IGNORED, TOGETHER = (1.0, 0.08, 0.05, 1.0), (0.35, 0.35, 0.35, 1.0), (0.1, 0.9, 0.9, 1.0)


class Shape(NamedTuple):
    points: np.ndarray  # (n, 2, 3) segments or (n, 3, 3) triangles, in the world
    color: Color
    width: float = 1.0


def shapes(context: bpy.types.Context, view: View) -> Iterator[Shape]:
    pencil, active = timers.pencil_in_hand(context), context.view_layer.objects.active
    settings = parts.settings_of(pencil)
    if pencil is not None and settings is not None:
        if settings.show_grid:
            yield from _grid(np.array(pencil.matrix_world), settings.step, view)
        if settings.preview and (preview := timers.loaded("preview")):
            for ghost, mode in preview.current.ghosts:
                yield from _solid(ghost, view, *((GHOST, GHOST_EDGES) if mode == "add" else (CUT, CUT_EDGES)))
    if parts.is_part(active) and not parts.why_not_editable(active) and active.select_get():
        entry = parts.active_entry(active)
        own = [each.tool for each in tools.holders(entry) if each.tool is not None]
        for obj in own or [active] * (parts.index_of(entry) == 0 and not active.free2cad.on_mesh):
            matrix = active.matrix_world if obj == active else active.matrix_world @ obj.matrix_parent_inverse
            yield from _solid(
                transformed_mesh(meshes.read(obj.data), np.array(matrix)), view, ACTIVE, ACTIVE_EDGES
            )
    sketch = parts.active_sketch(context)
    if sketch is None:
        yield from _strokes(context, strokes.Annotations(context.scene).read())
    elif (settings := parts.settings_of(sketch)) and settings.show_colors and sketch.visible_get():
        yield from _strokes(context, strokes.Pencil(sketch, context.scene).read())


def _grid(matrix: np.ndarray, step: float, view: View) -> Iterator[Shape]:
    back = unit(view.camera.back @ matrix[:3, :3])
    rim = aids.grid_ground(step)
    yield Shape(moved(np.concatenate([rim, np.zeros((len(rim), 1, 3))], axis=1), matrix), GROUND)
    yield Shape(moved(aids.grid_lines(back, step), matrix), GRID)


def _solid(mesh: Mesh, view: View, fill: Color, line: Color) -> Iterator[Shape]:
    if len(mesh.triangles):
        edges = drawn_edges(mesh, view.camera)
        yield Shape(mesh.vertices[mesh.triangles[edges.front]], fill)
        yield Shape(edges.ends, line, 1.5)


def _strokes(context: bpy.types.Context, drawn: list[strokes.Stroke]) -> Iterator[Shape]:
    if not any(stroke.part or stroke.group for stroke in drawn):
        return
    alive, theme = parts.by_uid(context.scene), context.preferences.themes[0].collection_color
    colors: dict[tuple[int, int], Color] = {(uid, 0): UNEXPLAINED for uid in alive}
    for uid, part in alive.items():
        for index, entry in enumerate(part.free2cad.operations):
            colors[uid, entry.uid] = (*theme[parts.color_number(index) - 1].color, 1.0)
    lines = defaultdict(list)
    for stroke in drawn:
        color = colors.get((stroke.part, stroke.operation), TOGETHER if stroke.group else None)
        if color is not None:
            segments = np.stack([stroke.points[:-1], stroke.points[1:]], axis=1)
            lines[IGNORED if stroke.group == strokes.IGNORED else color].append(segments)
    for color, each in lines.items():
        yield Shape(np.concatenate(each), color, 5.0 if color == UNEXPLAINED else 3.0)


def labels(context: bpy.types.Context) -> Iterator[tuple[np.ndarray, str]]:
    """The number of each edge of a free outline, at its middle, as the panel lists them."""
    part = context.view_layer.objects.active
    if parts.why_not_editable(part) or not part.select_get():
        return
    entry = parts.active_entry(part)
    operation = records.state_of(entry).operation
    if not isinstance(operation, Profiled):
        return
    loop = operation.profile.loops[min(entry.loop, len(operation.profile.holes))]
    if isinstance(loop, Outline):
        middles = operation.plane.to_world((loop.corners() + np.roll(loop.corners(), -1, axis=0)) / 2)
        for number, point in enumerate(moved(middles, own_mesh.to_world(part)), 1):
            yield point, str(number)


def draw(context: bpy.types.Context) -> None:
    """In the region's pixels, after everything else: Grease Pencil is drawn over anything in 3D."""
    import blf
    import gpu
    from gpu_extras.batch import batch_for_shader

    region, scale = context.region, context.preferences.system.ui_scale
    view = views.Viewport(context.window, context.area, region).view

    def pixels(points: np.ndarray) -> np.ndarray:
        ahead = (points @ view.matrix[2, :3] + view.matrix[2, 3] > 0).all(axis=1)
        page = view.camera.project(points[ahead]).reshape(-1, 2)
        return np.column_stack([page[:, 0], region.height - page[:, 1], 0 * page[:, 0]]).astype(np.float32)

    gpu.state.blend_set("ALPHA")
    for points, color, width in shapes(context, view):
        lines = points.shape[1] == 2
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR" if lines else "UNIFORM_COLOR")
        shader.bind()
        shader.uniform_float("color", color)
        if lines:
            shader.uniform_float("viewportSize", (region.width, region.height))
            shader.uniform_float("lineWidth", width * scale)
        if len(shown := pixels(points)):
            batch_for_shader(shader, "LINES" if lines else "TRIS", {"pos": shown}).draw(shader)
    gpu.state.blend_set("NONE")
    blf.size(0, 14 * scale)
    for point, text in labels(context):
        for x, y, _ in pixels(point[None, None]):
            for color, shift in (((0, 0, 0, 1), 1), ((1, 1, 1, 1), 0)):  # with a shadow, to read on any face
                blf.color(0, *color)
                blf.position(0, x + 3 + shift, y + 3 - shift, 0)
                blf.draw(0, text)
