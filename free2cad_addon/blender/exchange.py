"""Between the scene and the host-free half: files in and out, and Sketch from Model.

Everything out there is in metres; in here, lengths are Blender units.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..cad.evaluation import work_out
from ..cad.geometry import Mesh, scaling, transformed_mesh
from ..cad.program import Program
from ..cad.transforms import transformed_program
from ..errors import Free2CADError
from ..sketch.camera import Camera
from ..sketch.polyline import diagonal
from ..sketch.sketch import Sketch
from . import meshes, parts
from .pen import photo, sittings, start, strokes, views
from .pen.views import View
from .stack import editing, migration, own_mesh, records, shown, store

MESH_ENDINGS = (".stl", ".obj", ".3mf")
PENCIL = (0.01, 0.01, 0.012)
LINE = 1 / 350  # of the drawing's size: a stroke's radius at full pressure
UNSIZED = 0.1  # metres across, for a drawing that has no camera to give it a size


def export_part(
    context: bpy.types.Context,
    part: bpy.types.Object,
    path: Path,
    face: str | None = None,
    operations_only: bool = False,
) -> str:
    """Write the part as it is shown, in its own axes. Returns a warning, or nothing."""
    from ..formats.finished import finished
    from ..formats.write import export

    ending, was_editing = path.suffix.lower(), part.mode == "EDIT"
    holds_no_solid = ending == ".json" or (ending == ".dxf" and face is None)
    if was_editing:  # modifiers may not be shown in Edit mode, and the mesh is only written on leaving it
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        if not parts.why_not_editable(part):
            migration.upgrade(part)
            if (store.is_behind_its_mesh(part) or part.free2cad.on_mesh) and not shown.damage(part):
                with parts.reporting(part):
                    store.catch_up(part)
        context.view_layer.update()
        mesh = meshes.evaluated(part, context.evaluated_depsgraph_get())
        to_metres = scaling(parts.metres_per_unit(context.scene)) @ _stretch_of(np.array(part.matrix_world))
        try:
            program, warning = _program_shown(part, mesh, to_metres, operations_only or holds_no_solid)
            if ending in MESH_ENDINGS:
                finished(program)
        except Free2CADError:
            if ending not in MESH_ENDINGS or operations_only:
                raise
            problems = (
                [f'"{e.name}": {editing.problem_of(e)}' for e in part.free2cad.operations if e.problem]
                if parts.is_part(part)
                else []
            )
            program, warning = Program(base=transformed_mesh(mesh, to_metres)), "".join(problems[:1])
    finally:
        if was_editing:
            bpy.ops.object.mode_set(mode="EDIT")
    active = parts.index_of(parts.active_entry(part)) if program.operations and ending == ".dxf" else None
    export(program, path, operation=active, name=part.name, face=face)
    return warning


def _stretch_of(matrix: np.ndarray) -> np.ndarray:
    """What is left of a 4x4 matrix without its move and its turn. An unevenly scaled parent shears it."""
    _, sizes, axes = np.linalg.svd(matrix[:3, :3])
    stretch = np.eye(4)
    stretch[:3, :3] = axes.T * [float(f"{each:.6g}") for each in sizes] @ axes
    stretch[:3, :3] = np.where(abs(stretch[:3, :3]) < 1e-6 * sizes[0], 0, stretch[:3, :3])
    stretch[0] *= np.sign(np.linalg.det(matrix))
    return stretch


def _program_shown(
    part: bpy.types.Object, mesh: Mesh, to_metres: np.ndarray, anyway: bool
) -> tuple[Program, str]:
    """The part's program in metres, if its solid is the mesh that is shown, or else `anyway`, with a
    warning."""
    if not parts.is_part(part):
        raise Free2CADError(
            f'"{part.name}" is a plain mesh, with no operations. Export it as STL, OBJ or 3MF.'
        )
    if part.free2cad.version > parts.FORMAT_VERSION:
        raise Free2CADError(f"{parts.why_not_editable(part)}, or export it as STL, OBJ or 3MF.")
    matrix, result = to_metres @ own_mesh.frame(part), store.result_of(part)
    if not own_mesh.is_even(matrix):
        raise Free2CADError(
            f'"{part.name}" is scaled unevenly, which CAD cannot hold. Export STL, OBJ or 3MF.'
        )
    reason, program = shown.difference(part, result, mesh), result.resolved
    if reason and not anyway:
        raise Free2CADError(
            f'"{part.name}" is not what its operations make. {reason} '
            "Export STL, OBJ or 3MF, or tick Operations Only."
        )
    if anyway and own_mesh.edited_by_hand(part) and result.base is not None:
        program = work_out(Program(records.operations(part), None, program.variables)).resolved
        reason = "Its mesh was edited by hand."
    return transformed_program(program, matrix), reason and f"It holds the operations only. {reason}"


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
        made = store.create(parts.home(context), program, np.array(context.scene.cursor.matrix))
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
