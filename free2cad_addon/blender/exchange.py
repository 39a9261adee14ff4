"""Between the scene and the host-free half: files in and out, and Sketch from Model.

Everything out there is in metres; in here, lengths are Blender units.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..cad.program import Program
from ..cad.transforms import scaling, transformed_mesh, transformed_program
from ..errors import Free2CADError
from ..sketch.camera import Camera
from ..sketch.polyline import diagonal, norms
from ..sketch.sketch import Sketch
from . import meshes, parts
from .pen import photo, sittings, start, strokes, views
from .pen.views import View
from .stack import editing
from .stack import store as stack

MESH_ENDINGS = (".stl", ".obj", ".3mf")
PENCIL = (0.01, 0.01, 0.012)
LINE = 1 / 350  # of the drawing's size: a stroke's radius at full pressure
UNSIZED = 0.1  # metres across, for a drawing that has no camera to give it a size


def export_part(context: bpy.types.Context, part: bpy.types.Object, path: Path) -> str:
    """Write the part in its own axes, at the size that it has in the scene. Returns a warning, or nothing."""
    from ..formats.write import export

    context.view_layer.update()
    world = np.array(part.matrix_world)[:3, :3]
    scales = [float(f"{each:.6g}") for each in norms(world.T)]
    scales[0] *= np.sign(np.linalg.det(world))
    to_metres = scaling(parts.metres_per_unit(context.scene)) @ np.diag([*scales, 1.0])
    matrix, is_part = to_metres @ stack.frame(part), parts.is_part(part)
    as_stacked = is_part and editing.is_just_its_program(part) and stack.is_even(matrix)
    if path.suffix.lower() in MESH_ENDINGS and not as_stacked:
        mesh = meshes.evaluated(part, context.evaluated_depsgraph_get())
        export(Program(base=transformed_mesh(mesh, to_metres)), path)
        return ""
    if not is_part:
        raise Free2CADError(
            f'"{part.name}" is a plain mesh, with no operations. Export it as STL, OBJ or 3MF.'
        )
    if not stack.is_even(matrix):
        raise Free2CADError(
            f'"{part.name}" is scaled unevenly, which CAD cannot hold. Export STL, OBJ or 3MF.'
        )
    program = transformed_program(stack.read(part), matrix)
    named = zip(program.operations, part.free2cad.operations, strict=True)
    program = replace(program, operations=tuple(replace(each, name=entry.name) for each, entry in named))
    export(program, path, operation=parts.index_of(parts.active_entry(part)))
    complete = as_stacked or part.free2cad.on_mesh
    return "" if complete else "It holds the operations only, without your own modifiers and mesh edits."


def export_sketch(context: bpy.types.Context, path: Path) -> None:
    from ..formats.write import write_sketch

    context.view_layer.update()
    found = sittings.sort(context, strokes.source_for(context).read(), "AUTO", on_part=False)
    if not found:
        raise Free2CADError("The sketch has no visible strokes to export.")
    view = found[-1].view
    page = tuple(view.camera.project(stroke.points) for stroke in found[-1].strokes)
    camera = view.of(scaling(1 / parts.metres_per_unit(context.scene))).camera
    write_sketch(Sketch(page, view.size, camera if found[-1].trusted else None), path)


def import_file(context: bpy.types.Context, path: Path) -> None:
    from ..formats.read import read_with_picture

    content, metres = read_with_picture(path), parts.metres_per_unit(context.scene)
    if isinstance(content, Program):
        if not content.operations and content.base is None:
            raise Free2CADError("The program has no operations.")
        program = transformed_program(content, scaling(1 / metres))
        made = stack.create(parts.home(context), program, np.array(context.scene.cursor.matrix))
    elif isinstance(content, Sketch):
        made, _ = _import_sketch(context, content, metres)
    else:
        made, view = _import_sketch(context, content.sketch, metres)
        photo.show_behind(made, content, view.camera, path.stem)
    made.name = path.stem
    parts.activate(context, made)


def _import_sketch(
    context: bpy.types.Context, sketch: Sketch, metres: float
) -> tuple[bpy.types.Object, View]:
    lines = [stroke for stroke in sketch.strokes if len(stroke)]
    if not lines:
        raise Free2CADError("The drawing has no strokes.")
    page = np.concatenate(lines)
    through, camera = np.zeros(3), sketch.camera
    if camera is None:
        middle, scale = (page.min(axis=0) + page.max(axis=0)) / 2, (diagonal(page) or 1.0) / UNSIZED
        camera = Camera.orbit(-0.9, 0.5, np.array([0, 0, UNSIZED / 5]), scale, middle)
    elif camera.eye is not None and camera.eye @ camera.back <= 0:  # the origin is behind the eye
        through = camera.eye - camera.back
    view = View(camera.matrix, sketch.size).of(scaling(metres))
    pencil = strokes.new_pencil(context, "Sketch", start.ink(context))
    pencil.free2cad_sketch.imported = sketch.camera is None
    pressures = [np.ones(len(line)) for line in lines]
    size = _lay_down(pencil, lines, pressures, view, through / metres, remember=sketch.camera is not None)
    views.fit_clipping(context, size)
    views.restore(context, view, through / metres)
    return pencil, view


def _lay_down(
    pencil: bpy.types.Object,
    lines: list[np.ndarray],
    pressures: list[np.ndarray],
    view: View,
    through: np.ndarray,
    remember: bool = True,
) -> float:
    """Add page strokes on the plane that faces their view, and return the drawing's size there."""
    lifted = [views.lift(view.camera, line, through) for line in lines]
    size = diagonal(np.concatenate(lifted)) or 1.0
    strokes.add_strokes(pencil, lifted, LINE * size * np.concatenate(pressures), view if remember else None)
    return size


def sketch_from_model(
    context: bpy.types.Context, model: bpy.types.Object, choice: str, options: dict[str, Any]
) -> list[str]:
    """Draw the model into a new Grease Pencil object, a layer for each view. Returns any warnings."""
    from ..drawing.draw import draw, draw_views

    model.update_from_editmode()
    depsgraph = context.evaluated_depsgraph_get()
    mesh = transformed_mesh(meshes.evaluated(model, depsgraph), np.array(model.matrix_world))
    if choice in ("BEST", "BEST_FIVE"):
        drawings = draw_views(mesh, count=1 if choice == "BEST" else 5, **options)
    else:
        view = views.of_camera(context.scene, depsgraph) if choice == "CAMERA" else views.of_viewport(context)
        drawings = [draw(mesh, camera=view.camera, size=view.size, **options)]
    drawings = [each for each in drawings if each.sketch.strokes]
    if not drawings:
        raise Free2CADError("Nothing of the model shows from this view. Turn the view to it.")
    middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    pencil = strokes.new_pencil(context, f"{model.name} Sketch", PENCIL)
    for number, drawing in reversed(list(enumerate(drawings))):  # the best ends up on top, and active
        sketch = drawing.sketch
        assert sketch.camera is not None
        view = View(sketch.camera.matrix, sketch.size)
        _lay_down(pencil, list(sketch.strokes), list(drawing.pressures), view, middle)
        pencil.data.layers.active.name, pencil.data.layers.active.hide = f"View {number + 1}", number > 0
        if number:
            strokes.new_layer(pencil, context.scene)
    if choice in ("BEST", "BEST_FIVE"):
        views.restore(context, view, middle)
    parts.activate(context, pencil)
    pencil.select_set(False)  # or each stroke has an orange outline
    return list(dict.fromkeys(warning for drawing in drawings for warning in drawing.warnings))
