"""What is drawn over the viewport: the grid, the ghost, strokes by operation, and the active operation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import blf
import bpy
import gpu
import numpy as np

from ...cad.contours import Wireframe
from ...cad.dimensions import effects_of
from ...cad.geometry import Mesh, moved, transformed_mesh
from ...cad.kinds import Extrusion
from ...cad.kinds.profiled import Profiled
from ...cad.profile import Outline
from ...sketch.polyline import unit
from .. import parts
from ..pen import aids, strokes, timers, views
from ..pen.views import View
from . import marks, pointer, sizes
from .face_edges import face_edges
from .marks import Color, Shape, Text

GRID, GROUND = (0.6, 0.7, 0.8, 0.14), (0.6, 0.7, 0.8, 0.09)
FACE_EDGES = (0.02, 0.02, 0.02, 1.0)
GHOST, GHOST_EDGES = (0.2, 0.6, 1.0, 0.2), (0.3, 0.65, 1.0, 0.45)
CUT, CUT_EDGES = (0.8, 0.1, 0.3, 0.3), (0.9, 0.15, 0.35, 0.5)
ACTIVE, ACTIVE_EDGES = (1.0, 0.75, 0.1, 0.1), (1.0, 0.8, 0.2, 0.8)
UNEXPLAINED, IGNORED, TOGETHER = (1.0, 0.08, 0.05, 1.0), (0.35, 0.35, 0.35, 1.0), (0.1, 0.9, 0.9, 1.0)
SET_ASIDE = (0.66, 0.58, 0.45, 1.0)
LIFT = 2e-3  # of the view's distance: how far a highlight stands off its face


def shapes(context: bpy.types.Context, view: View) -> Iterator[Shape]:
    pencil, active = timers.pencil_in_hand(context), context.view_layer.objects.active
    settings = parts.settings_of(pencil)
    if pencil is not None and settings is not None:
        if settings.show_grid:
            yield from _grid(np.array(pencil.matrix_world), settings.step, view)
        yield from (Shape(each, FACE_EDGES, 1.5) for each in face_edges(context, pencil, view))
        if settings.preview and (preview := timers.loaded("preview")):
            for ghost, mode in preview.current.ghosts:
                yield from _solid(
                    Wireframe(ghost), view, *((GHOST, GHOST_EDGES) if mode == "add" else (CUT, CUT_EDGES))
                )
    if (model := pointer.active_model(context)) is not None and not pointer.current.wants:
        for index in {parts.index_of(parts.active_entry(active)), *parts.chosen_indices(active)}:
            for mesh in effects_of(model.result, index) if index < len(model.result.outcomes) else ():
                yield from _solid(_wireframe(mesh, model.to_world.tobytes()), view, ACTIVE, ACTIVE_EDGES)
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


@lru_cache(maxsize=16)
def _wireframe(mesh: Mesh, matrix: bytes) -> Wireframe:
    return Wireframe(transformed_mesh(mesh, np.frombuffer(matrix).reshape(4, 4)))


def _solid(wireframe: Wireframe, view: View, fill: Color, line: Color) -> Iterator[Shape]:
    if len((mesh := wireframe.mesh).triangles):
        edges = wireframe.edges(view.camera)
        yield Shape(mesh.vertices[mesh.triangles[edges.front]], fill)
        yield Shape(edges.ends, line, 1.5)


def _strokes(context: bpy.types.Context, drawn: list[strokes.Stroke]) -> Iterator[Shape]:
    if not any(stroke.part or stroke.group for stroke in drawn):
        return
    alive, theme = parts.by_uid(context.scene), context.preferences.themes[0].collection_color
    colors: dict[tuple[int, int], Color] = {(uid, 0): UNEXPLAINED for uid in alive}
    in_doubt = set(colors)
    for uid, part in alive.items():
        in_doubt |= {(uid, entry.uid) for entry in part.free2cad.operations if entry.doubtful}
        for index, entry in enumerate(part.free2cad.operations):
            colors[uid, entry.uid] = (*theme[parts.color_number(index) - 1].color, 1.0)
    lines = defaultdict(list)
    for stroke in drawn:
        color = colors.get((stroke.part, stroke.operation), TOGETHER if stroke.group > 0 else None)
        if stroke.group == strokes.IGNORED or (stroke.group == strokes.SET_ASIDE and color):
            color = IGNORED if stroke.group == strokes.IGNORED else SET_ASIDE
        if color is not None:
            is_bold = (stroke.part, stroke.operation) in in_doubt and color not in (IGNORED, SET_ASIDE)
            lines[color, is_bold].append(np.stack([stroke.points[:-1], stroke.points[1:]], axis=1))
    for (color, is_bold), each in lines.items():
        yield Shape(np.concatenate(each), color, 6.0 if is_bold else 3.0)


def _edge_numbers(context: bpy.types.Context, view: View) -> Iterator[Text]:
    """Of a free outline, as the panel lists them."""
    if pointer.current.ahead or (model := pointer.active_model(context)) is None:
        return
    entry = parts.active_entry(model.obj)
    operation = model.result.outcomes[parts.index_of(entry)].operation
    if not isinstance(operation, Profiled):
        return
    loop = operation.profile.loops[min(entry.loop, len(operation.profile.holes))]
    if isinstance(loop, Outline):
        middles = operation.plane.to_world((loop.corners() + np.roll(loop.corners(), -1, axis=0)) / 2)
        if isinstance(operation, Extrusion):  # on the end that shows
            looks_up = view.camera.back @ model.to_world[:3, :3] @ operation.plane.normal > 0
            middles = middles + operation.plane.normal * operation.span[int(looks_up)]
        for number, point in enumerate(view.camera.project(moved(middles, model.to_world)), 1):
            yield Text(point + np.array([12, -10]) * pointer.ui_scale(), f"#{number}", marks.HANDLE)


def everything(context: bpy.types.Context, view: View) -> Iterator[Shape | Text]:
    yield from shapes(context, view)
    yield from marks.of_pointer(context, view)
    yield from _edge_numbers(context, view)
    yield from marks.of_sizes(context, view)


def draw(context: bpy.types.Context) -> None:
    """In the region's pixels, after everything else: Grease Pencil is drawn over anything in 3D."""
    view = views.Viewport(context.window, context.area, context.region).view
    for each in everything(context, view):
        _write(each, view) if isinstance(each, Text) else _paint(each, view)
    gpu.state.blend_set("NONE")


def draw_face(context: bpy.types.Context) -> None:
    """The one under the pointer, in depth: what stands in front of it is not lit too."""
    from gpu_extras.batch import batch_for_shader

    if (face := marks.lit_face(context)) is None:
        return
    corners, shader = face.points.reshape(-1, 3), gpu.shader.from_builtin("UNIFORM_COLOR")
    camera = views.Viewport(context.window, context.area, context.region).view.camera
    lifted = corners + unit(camera.toward_viewer(corners)) * LIFT * context.region_data.view_distance
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    shader.bind()
    shader.uniform_float("color", face.color)
    batch_for_shader(shader, "TRIS", {"pos": lifted.astype(np.float32)}).draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def _paint(shape: Shape, view: View) -> None:
    from gpu_extras.batch import batch_for_shader

    points, lines = shape.points, shape.points.shape[1] == 2
    if points.shape[2] == 3:
        points = view.camera.project(
            points[(points @ view.matrix[2, :3] + view.matrix[2, 3] > 0).all(axis=1)]
        )
    if not len(page := points.reshape(-1, 2)):
        return
    gpu.state.blend_set("ALPHA")
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR" if lines else "UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("color", shape.color)
    if lines:
        shader.uniform_float("viewportSize", view.size)
        shader.uniform_float("lineWidth", shape.width * pointer.ui_scale())
    pixels = np.column_stack([page[:, 0], view.size[1] - page[:, 1], 0 * page[:, 0]]).astype(np.float32)
    batch_for_shader(shader, "LINES" if lines else "TRIS", {"pos": pixels}).draw(shader)


def _write(text: Text, view: View) -> None:
    """With a shadow, to read on any face."""
    size = sizes.TEXT * pointer.ui_scale()
    blf.size(0, size)
    x, y = text.centre[0] - blf.dimensions(0, text.text)[0] / 2, view.size[1] - text.centre[1] - 0.36 * size
    for color, shift in (((0, 0, 0, 1), 1), (text.color, 0)):
        blf.color(0, *color)
        blf.position(0, round(x) + shift, round(y) - shift, 0)
        blf.draw(0, text.text)
