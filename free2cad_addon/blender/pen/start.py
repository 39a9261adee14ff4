"""Put a pen in the user's hand: a sketch to draw in, a view to draw from, and a thin brush."""

from __future__ import annotations

import math
from contextlib import suppress

import bpy
import numpy as np
from mathutils import Matrix

from ...cad.geometry import axes_for, moved
from ...sketch.polyline import diagonal, unit
from .. import meshes, parts
from ..stack import own_mesh
from . import strokes, views

ISOMETRIC = axes_for(np.array([1.0, -1.0, 1.0]) / math.sqrt(3))
FRONT = axes_for(np.array([0.0, -1.0, 0.0]))
PEN = "free2cad_pen"  # marks our brush, whatever it is called
PEN_WIDTH = 3  # pixels
STEPS = 12  # of the grid, to the working size
MARGIN = 1.9  # the view's shorter side, in working sizes


def ink(context: bpy.types.Context) -> tuple[float, ...]:
    """White, or black on a pale background such as the 2D Animation template's."""
    background = context.preferences.themes[0].view_3d.space.gradients.high_gradient
    for viewport in views.viewports(context)[:1]:
        shading, world = viewport.area.spaces.active.shading, context.scene.world
        shows_world = {"MATERIAL": shading.use_scene_world, "RENDERED": shading.use_scene_world_render}
        if world is not None and shows_world.get(shading.type, shading.background_type == "WORLD"):
            background = world.color
        elif shading.background_type == "VIEWPORT":
            background = shading.background_color
    return (0.01,) * 3 if background.v > 0.5 else (1.0,) * 3


def new_sketch(context: bpy.types.Context, size: float, matrix: Matrix) -> bpy.types.Object:
    pencil = strokes.new_pencil(context, "Sketch", ink(context))
    pencil.matrix_world = matrix
    settings = pencil.free2cad_sketch
    settings.guided, settings.preview, settings.step = True, True, float(f"{size / STEPS:.1g}")
    views.fit_clipping(context, size)
    return pencil


def begin(context: bpy.types.Context, size: float, front: bool = False) -> bpy.types.Object:
    """A new sketch on the ground below the 3D cursor, seen isometrically or from the front."""
    x, y, _ = context.scene.cursor.location
    pencil = new_sketch(context, size, Matrix.Translation((x, y, 0)))
    pencil.free2cad_sketch.show_grid, pencil.free2cad_sketch.preview = True, not front
    views.look(context, FRONT if front else ISOMETRIC, np.array([x, y, size / 5]), MARGIN * size)
    take_up(context, pencil)
    return pencil


def resume(context: bpy.types.Context, part: bpy.types.Object, hide_parsed: bool) -> bpy.types.Object:
    """Draw on a part or a mesh: in the sketch that made it, on a fresh layer, or else in a new one."""
    corners = moved(np.array(part.bound_box), np.array(part.matrix_world))
    ours = [each for each in parts.sketches_of(context.scene, part) if each.free2cad_sketch.guided]
    pencil = next((each for each in reversed(ours) if each.visible_get()), None)
    if pencil is None:
        matrix = Matrix.LocRotScale(corners.mean(axis=0), part.matrix_world.to_quaternion(), None)
        pencil = new_sketch(context, diagonal(corners) or 1.0, matrix)
        parts.add_target(pencil, part)
    source, alive = strokes.Pencil(pencil, context.scene), parts.by_uid(context.scene)
    drawn = source.read()
    unparsed = {each.address[0] for each in drawn if each.part not in alive and each.group != strokes.IGNORED}
    if hide_parsed:
        for name in {each.address[0] for each in drawn} - unparsed:
            pencil.data.layers[name].hide = True
    if pencil.data.layers.active is None or pencil.data.layers.active.hide:
        strokes.new_layer(pencil, context.scene)
    pencil.free2cad_sketch.show_grid = False  # the part's own edges are the guide now
    take_up(context, pencil)
    return pencil


def face_view(context: bpy.types.Context, part: bpy.types.Object, normal: np.ndarray, oblique: bool) -> None:
    """Turn to a face, given its normal in the world, with the part's own Z upward."""
    turn = np.array(Matrix(own_mesh.to_world(part).tolist()).to_quaternion().to_matrix())
    axes = axes_for(unit(normal @ turn).round(6))
    if oblique:  # enough to show a depth, and clear of the views in which edges coincide
        side = (0.45, -0.6) if abs(axes[2, 2]) > 0.99 else (0.55, 0.45)
        axes = axes_for(unit(np.append(side, 1.0) @ axes))
    corners = moved(np.array(part.bound_box), np.array(part.matrix_world))
    views.look(context, axes @ turn.T, corners.mean(axis=0), 1.3 * diagonal(corners))


def take_up(context: bpy.types.Context, pencil: bpy.types.Object) -> None:
    parts.activate(context, pencil)
    bpy.ops.object.mode_set(mode="PAINT_GREASE_PENCIL")
    tool = context.scene.tool_settings
    tool.gpencil_stroke_placement_view3d, tool.gpencil_sculpt.lock_axis = "ORIGIN", "VIEW"
    _brush()


def hold_brush(context: bpy.types.Context) -> bool:
    """Make our brush the active one. This fails for a moment, while Blender lists the file's assets."""
    brush = next((each for each in bpy.data.brushes if PEN in each and not each.library), None)
    if brush is None or context.mode != "PAINT_GREASE_PENCIL":
        return True
    asset = {"asset_library_type": "LOCAL", "relative_asset_identifier": f"Brush/{brush.name}"}
    for viewport in views.viewports(context)[:1]:
        with context.temp_override(**viewport._asdict()):
            # The line, box and circle tools (which need a window) remember a brush of their own.
            # And a tool must be set first: Blender 4.5 crashes if it activates a brush while none is.
            for tool in ("builtin.brush",) if bpy.app.background else ("builtin.line", "builtin.brush"):
                if "FINISHED" in bpy.ops.wm.tool_set_by_id(name=tool):
                    with suppress(RuntimeError):
                        bpy.ops.brush.asset_activate(**asset)
    return bool(context.scene.tool_settings.gpencil_paint.brush == brush)


def _brush() -> bpy.types.Brush:
    """A brush of our own, saved with the file, so that the user's are left as they are."""
    brush = next((each for each in bpy.data.brushes if PEN in each and not each.library), None)
    if brush is None:
        brush = bpy.data.brushes.new("Free2CAD Pen", mode="PAINT_GREASE_PENCIL")
        if brush.gpencil_settings is None:
            bpy.data.brushes.create_gpencil_data(brush)
        brush[PEN], brush.use_locked_size, brush.use_pressure_size = True, "VIEW", False
        brush.size = PEN_WIDTH if bpy.app.version >= (5, 0) else (PEN_WIDTH + 1) // 2  # a radius before 5.0
        brush.strength, brush.use_pressure_strength = 1.0, False
        settings = brush.gpencil_settings
        settings.pen_strength, settings.use_pressure, settings.use_strength_pressure = 1.0, False, False
        settings.use_settings_postprocess, settings.active_smooth_factor = False, 0.0  # corners stay sharp
        settings.hardness, settings.aspect = 1.0, (1.0, 1.0)  # a brush made from Python starts with all zeros
        settings.eraser_mode = "HARD"
        settings.eraser_strength_factor = settings.eraser_thickness_factor = 100.0
        if "stroke_type" in settings.bl_rna.properties:  # in later 5.x
            settings.stroke_type = "STROKE"
        brush.asset_mark()
    return brush


def hide_startup_cube(context: bpy.types.Context) -> bool:
    """Hide Blender's own cube, known by its shape since its name is translated. Nothing is deleted."""
    for obj in context.view_layer.objects:
        plain = obj.type == "MESH" and len(obj.data.vertices) == 8 and not obj.modifiers and obj.visible_get()
        untouched = plain and obj.matrix_world == Matrix() and not parts.uid_of(obj)
        if untouched and (abs(meshes.positions(obj.data)) == 1).all():
            obj.hide_set(True)
            return True
    return False
