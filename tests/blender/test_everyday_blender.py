"""The things that people do to any object, done to a part."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import (
    MM3,
    active,
    box,
    difference,
    draw,
    drawn,
    in_new_process,
    now,
    on,
    parse,
    solid_of,
    state,
    view_of,
    volume,
)

import free2cad_addon
from free2cad_addon.blender import CLASSES, parts
from free2cad_addon.blender.stack import editing, own_mesh, shown, store
from free2cad_addon.cad.profile import Circle

TALLER = 60 * 40 * 5 - np.pi * 6**2 * 5  # what 5 mm more of the plate adds, in cubic millimetres


def still_edits(part):
    """Thicken the plate by 5 mm, and check that its boss and hole went along."""
    before = volume(part)
    part.free2cad.operations[0].depth += 0.005
    assert (volume(part) - before) / MM3 == pytest.approx(TALLER, rel=2e-3)
    assert solid_of(part).genus() == 1


def choose(index):
    active().free2cad.active_index = index


def select_strokes():
    parts.activate(bpy.context, bpy.data.objects["Sketch"])
    bpy.ops.object.mode_set(mode="EDIT")


def half_an_outline(count=2):
    lines = [[(0.1, 0, 0), (0.12, 0, 0), (0.1, 0, 0.03)], [(0.1, 0, -0.01), (0.1, 0, 0.04)]]
    draw([np.array(each) for each in lines[:count]], view_of(-np.pi / 2, 0))


def with_other_readings():
    choose(next(i for i, entry in enumerate(active().free2cad.operations) if entry.readings))


ACTIONS = {  # what to do first, and the operator's options
    "parse_sketch": (lambda: setattr(active().free2cad.operations[1], "flip", True), {"again": True}),
    "mark_strokes": (select_strokes, {"mark": "IGNORE"}),
    "revolve": (half_an_outline, {}),
    "sweep": (lambda: half_an_outline(1), {}),
    "dismiss": (lambda: setattr(active().free2cad.operations[0], "doubtful", True), {}),
    "new_sketch": (None, {}),
    "begin": (None, {}),
    "keep_drawing": (None, {}),
    "draw_on_face": (None, {}),
    "sketch_from_model": (None, {"strokes": 8}),
    "add_operation": (None, {"mode": "SUBTRACT", "side": "FRONT"}),
    "add_hole": (None, {"screw": "M3"}),
    "fillet": (None, {"at": (1, 1, 0.005)}),
    "chamfer": (None, {"at": (1, 1, 0.005)}),
    "shell": (None, {"at": (0, 0, -0.1)}),
    "split_lid": (lambda: bpy.ops.free2cad.shell(closed=True), {"at": (0, 0, 0.005)}),
    "pattern": (lambda: choose(1), {}),
    "mirror": (lambda: choose(1), {}),
    "break_pattern": (lambda: (choose(1), bpy.ops.free2cad.mirror()), {}),
    "retarget": (lambda: choose(1), {"at": (0, -0.03, 0.005)}),
    "set_hold": (lambda: choose(2), {"way": "MIDDLE"}),
    "set_variable": (None, {"name": "gap", "value": 0.001}),
    "remove_variable": (lambda: bpy.ops.free2cad.set_variable(name="gap", value=0.001), {"name": "gap"}),
    "set_formula": (None, {"dimension": "depth", "formula": "1/4 in"}),
    "delete_operation": (lambda: choose(2), {}),
    "duplicate_operation": (lambda: choose(2), {}),
    "move_operation": (lambda: choose(2), {"direction": "UP"}),
    "other_reading": (with_other_readings, {}),
    "set_size": (None, {"size": 0.2}),
    "bevel": (None, {}),
    "apply": (None, {}),
    "rebuild": (lambda: active().modifiers.clear(), {}),
    "import_file": (lambda: bpy.ops.free2cad.export_part(filepath="part.json"), {"filepath": "part.json"}),
}


def test_every_undoable_operator_is_tried_below():
    undoable = {each.bl_idname for each in CLASSES if "UNDO" in getattr(each, "bl_options", ())}
    by_mouse = ("choose", "drag_handle")  # in tests/window/editing.py
    assert undoable == {f"free2cad.{name}" for name in (*ACTIONS, *by_mouse)}


@pytest.mark.parametrize("name", ACTIONS)
def test_undo_and_redo(pencil, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prepare, options = ACTIONS[name]
    bpy.ops.ed.undo_push()
    parse()
    if prepare:
        prepare()
    bpy.ops.ed.undo_push()
    before = state()
    assert getattr(bpy.ops.free2cad, name)(**options) == {"FINISHED"}
    bpy.ops.ed.undo_push()
    after = state()
    assert after != before
    bpy.ops.ed.undo()
    assert state() == before
    bpy.ops.ed.redo()
    assert state() == after


def test_parse_undo_parse_and_undo_an_edit(pencil):
    bpy.ops.ed.undo_push()
    first = volume(parse())
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert [obj.type for obj in bpy.data.objects] == ["GREASEPENCIL"]
    assert volume(parse()) == pytest.approx(first)
    bpy.ops.ed.undo_push()
    active().free2cad.operations[0].depth = 0.03
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert volume(active()) == pytest.approx(first)


def test_renaming_everything(pencil):
    part = parse()
    for group in (
        bpy.data.objects,
        bpy.data.meshes,
        bpy.data.collections,
        part.modifiers,
        part.free2cad.operations,
        pencil.data.layers,
    ):
        for each in list(group):
            each.name = '零件 "x"]'
    part.free2cad.operations[0].depth = 0.02
    bpy.ops.free2cad.add_operation()
    assert (len(bpy.data.objects), len(bpy.data.collections)) == (5, 1 + len(part.modifiers))
    assert parts.active_sketch(bpy.context) == pencil


@pytest.mark.parametrize("linked", [False, True], ids=["Shift+D", "Alt+D"])
def test_a_copy_is_independent_at_once(part, plate, linked):
    bpy.ops.object.duplicate(linked=linked)
    copy = active()
    copy.location.x = 1
    assert difference(copy, plate, Matrix.Translation((1, 0, 0))) < 1e-3
    assert parts.uid_of(copy) != parts.uid_of(part)
    still_edits(copy)
    assert difference(part, plate) < 1e-3
    parts.activate(bpy.context, part)
    bpy.ops.object.delete()
    still_edits(copy)
    assert len(bpy.data.objects) == 3


def test_apply_on_a_shared_mesh_leaves_the_other_user_alone(part, plate):
    bpy.ops.object.duplicate(linked=True)
    bpy.ops.free2cad.apply()
    assert max(difference(active(), plate), difference(part, plate)) < 1e-3
    assert len(part.data.vertices) == 8
    still_edits(part)


@pytest.mark.parametrize("how", ["delete", "remove", "unlink"])
def test_deleting_a_part_leaves_no_tools(part, how):
    if how == "delete":
        bpy.ops.object.delete()
    elif how == "remove":
        bpy.data.objects.remove(part)
    else:
        bpy.context.collection.objects.unlink(part)
    assert state() == {}
    assert how == "unlink" or (len(bpy.data.objects), len(bpy.data.collections)) == (0, 0)


def test_appending_twice_to_another_file(part, plate, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "part.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    for _ in range(2):
        bpy.ops.wm.append(directory=f"{tmp_path}/part.blend/Object/", filename="Part")
    one, other = (obj for obj in bpy.context.scene.objects if parts.is_part(obj))
    still_edits(one)
    assert difference(other, plate) < 1e-3
    assert parts.uid_of(one) != parts.uid_of(other)
    assert set(bpy.context.visible_objects) == {one, other}


def test_a_new_process_shows_it_without_the_add_on_and_edits_it_with(part, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "part.blend"))
    shown, edited, seconds, heavy = in_new_process(f"""
import sys, time, bpy, bmesh
def volume():
    mesh = bmesh.new()
    mesh.from_object(bpy.data.objects["Part"], bpy.context.evaluated_depsgraph_get())
    return mesh.calc_volume()
bpy.ops.wm.open_mainfile(filepath={str(tmp_path / "part.blend")!r})
shown, known, start = volume(), set(sys.modules), time.process_time()
import free2cad_addon
free2cad_addon.register()
seconds, heavy = time.process_time() - start, {{"numpy", "manifold3d"}} & (set(sys.modules) - known)
bpy.data.objects["Part"].free2cad.operations[0].depth = 0.015
print("RESULT", shown, volume(), seconds, len(heavy))
free2cad_addon.unregister()
""")
    assert float(shown) == pytest.approx(volume(part), rel=1e-4)
    assert (float(edited) - float(shown)) / MM3 == pytest.approx(TALLER, rel=2e-3)
    assert (heavy, float(seconds) < 0.5) == ("0", True)


def test_bevel_materials_and_transform_survive_edits(part):
    part.modifiers.new("Bevel", "BEVEL").width = 2e-4
    for name in ("Steel", "Paint"):
        part.data.materials.append(bpy.data.materials.new(name))
    part.data.polygons[2].material_index = 1
    part.matrix_world = matrix = Matrix.Translation((1, 2, 3)) @ Matrix.Rotation(0.5, 4, "X")
    still_edits(part)
    bpy.ops.free2cad.add_operation()
    assert [modifier.type for modifier in part.modifiers] == ["BOOLEAN"] * 2 + ["BEVEL"]
    assert [face.material_index for face in part.data.polygons] == [0, 0, 1, 0, 0, 0]
    bpy.ops.free2cad.apply()
    assert [modifier.type for modifier in part.modifiers] == ["BEVEL"]
    assert {face.material_index for face in part.data.polygons} == {0, 1}
    assert np.array(part.matrix_world) == pytest.approx(np.array(matrix), abs=1e-6)


def exclude(part):
    bpy.context.view_layer.layer_collection.children[0].exclude = True


DAMAGE = {
    "tool deleted": lambda part: bpy.data.objects.remove(part.free2cad.operations[2].tool),
    "tool unparented": lambda part: setattr(part.free2cad.operations[2].tool, "parent", None),
    "modifier deleted": lambda part: part.modifiers.remove(part.modifiers[0]),
    "modifiers swapped": lambda part: part.modifiers.move(0, 1),
    "collection excluded": exclude,
    "collection deleted": lambda part: bpy.data.collections.remove(bpy.data.collections["Free2CAD Tools"]),
    "operands deleted": lambda part: bpy.data.collections.remove(part.modifiers[0].collection),
    "modifier hidden": lambda part: setattr(part.modifiers[0], "show_viewport", False),
    "collection and tools deleted": lambda part: bpy.data.batch_remove(
        [*bpy.data.collections, *part.children]
    ),
    "converted to a mesh": lambda part: bpy.ops.object.convert(target="MESH"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_by_hand_is_mended(part, plate, damage):
    DAMAGE[damage](part)
    assert bool(shown.damage(part)) == (difference(part, plate) > 1e-3 or damage == "converted to a mesh")
    bpy.ops.free2cad.rebuild()
    assert not shown.damage(part)
    still_edits(part)
    assert (len(part.modifiers), len(bpy.data.objects), len(bpy.data.collections)) == (2, 3, 3)


@pytest.mark.parametrize("applied", [False, True], ids=["live", "applied"])
@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 2, 2), (1, 2, 3), (-1, 1, 2)])
def test_moving_parenting_and_scaling(part, plate, scale, applied):
    part.parent = bpy.data.objects.new("Holder", None)
    bpy.context.collection.objects.link(part.parent)
    part.parent.location, part.parent.rotation_euler = (0.2, 0, 0), (0, 0.3, 0)
    part.location, part.rotation_euler, part.scale = (0.1, 0.2, 0.3), (0.4, 0, 0.7), scale
    bpy.context.view_layer.update()
    matrix = part.matrix_world.copy()
    if applied:
        bpy.ops.object.transform_apply()
    assert difference(part, plate, matrix) < 1e-3
    base = part.free2cad.operations[0]
    assert (base.width, base.depth) == pytest.approx((0.06 * abs(scale[0]), 0.01 * scale[2]), rel=1e-4)
    base.depth = 0.015 * scale[2]
    assert now(base).depth == pytest.approx(0.015, rel=1e-4)
    assert difference(part, store.read(part), matrix) < 1e-3
    bpy.ops.free2cad.apply()
    assert solid_of(part).genus() == 1


def test_a_part_on_the_users_mesh_through_an_applied_transform_a_copy_and_apply():
    bpy.ops.mesh.primitive_cube_add(size=0.04, location=(0.1, 0, 0), rotation=(0, 0.3, 0.5))
    shell = active()
    shell.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.003
    bpy.ops.free2cad.keep_drawing()
    editing.add(shell, editing.begin(shell), on((0, 0, 1), 0.02, "subtract", Circle((0, 0), 0.005), 0.001))
    parts.activate(bpy.context, shell)
    shell.free2cad.operations[0].extent = "TO_NEXT"
    before = solid_of(shell)
    assert len(before.decompose()) == 1  # the hollow is open
    bpy.ops.object.transform_apply()
    bpy.ops.object.duplicate(linked=True)
    bpy.ops.free2cad.rebuild()
    bpy.ops.free2cad.apply()
    assert (list(active().modifiers), len(active().data.uv_layers), len(shell.data.vertices)) == ([], 1, 8)
    for each in (shell, active()):
        assert (solid_of(each) - before).volume() + (
            before - solid_of(each)
        ).volume() < 1e-4 * before.volume()


def test_set_origin(part):
    before = box(part)
    bpy.context.scene.cursor.location = (0.03, 0.02, 0)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    still_edits(part)
    assert box(part)[0] == pytest.approx(before[0], abs=1e-6)


def test_a_hand_edit_of_the_mesh_survives_edits_to_later_operations(part):
    part.data.vertices[0].co.x -= 0.004
    edited = part.data.vertices[0].co.copy()
    part.free2cad.operations[1].depth = 0.3
    assert own_mesh.edited_by_hand(part)
    assert part.data.vertices[0].co == edited


def test_names_in_another_language(plate):
    """The bpy wheels hold no translations, so the names are given here; tests/window sets a real language."""
    bpy.ops.mesh.primitive_cube_add()
    cube = active()
    cube.name = cube.data.name = "立方体"
    bpy.ops.free2cad.new_sketch()
    pencil = drawn(plate, pencil=active())
    bpy.data.brushes["Free2CAD Pen"].name = pencil.data.layers[0].name = pencil.name = "ペン"
    part = parse()
    bpy.ops.free2cad.keep_drawing()
    assert (cube.hide_get(), solid_of(part).genus(), active()) == (True, 1, pencil)
    assert [brush.name for brush in bpy.data.brushes if not brush.library] == ["ペン"]


def test_disabling_leaves_nothing_behind(pencil):
    bpy.ops.mesh.primitive_cube_add()
    bystander = active()
    bpy.ops.free2cad.new_sketch()
    assert not bystander.is_property_set("free2cad")
    free2cad_addon.unregister()
    try:
        hooks = [
            each
            for name in dir(bpy.app.handlers)
            if isinstance(each := getattr(bpy.app.handlers, name), list)
        ]
        hooks.append(getattr(bpy.types.TOPBAR_MT_file_export.draw, "_draw_funcs", []))
        assert not [hook for each in hooks for hook in each if "free2cad" in hook.__module__]
        assert not bpy.app.timers.is_registered(free2cad_addon.blender.pen.timers._after_stroke)
        assert not [name for name in dir(bpy.types) if "FREE2CAD" in name]
        assert not hasattr(pencil, "free2cad")
    finally:
        free2cad_addon.register()


def test_everything_has_a_tooltip():
    rna = [getattr(bpy.ops.free2cad, name).get_rna_type() for name in dir(bpy.ops.free2cad)]
    shown = [each for kind in rna for each in kind.properties if not each.is_hidden]
    shown += [each for kind in CLASSES[:7] for each in kind.bl_rna.properties if each.name != each.identifier]
    assert [each.identifier for each in rna + shown if not each.description] == []
