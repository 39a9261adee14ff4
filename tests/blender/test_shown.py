"""What is on the screen is the part: exports and Apply give it, and the user's work outlasts edits."""

import bmesh
import bpy
import numpy as np
import pytest
from scenes import (
    box,
    curves_of,
    draw,
    on,
    parse,
    part_of,
    solid_of,
    strokes_of,
    view_of,
    volume,
)

from free2cad_addon.blender import meshes, parts
from free2cad_addon.blender.stack import own_mesh
from free2cad_addon.cad.profile import Rectangle, RegularPolygon
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import from_mesh
from free2cad_addon.formats.read import read_mesh

ops, MM, UP = bpy.ops.free2cad, 1e-3, (0, 0, 1)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(name="part.stl", **options):
    ops.export_part(filepath=name, **options)
    return from_mesh(read_mesh(name)).volume()


def in_edit_mode(part, change):
    bpy.ops.object.mode_set(mode="EDIT")
    change(bmesh.from_edit_mesh(part.data))
    bpy.ops.object.mode_set(mode="OBJECT")


def bevel_a_corner(mesh):
    upright = [edge for edge in mesh.edges if abs(edge.verts[0].co.z - edge.verts[1].co.z) > MM]
    bmesh.ops.bevel(mesh, geom=upright[:1], offset=5 * MM, affect="EDGES")


def under_a_squashed_parent(part):
    part.parent = bpy.data.objects.new("Holder", None)
    bpy.context.collection.objects.link(part.parent)
    part.parent.scale, part.rotation_euler = (1, 3, 1), (0.3, 0, 0.8)


def with_a_key(part):
    part.shape_key_add()
    key = part.shape_key_add()
    key.data[0].co.x, key.value = -0.05, 1


CHANGES = {
    "bevelled": lambda part: in_edit_mode(part, bevel_a_corner),
    "enlarged": lambda part: in_edit_mode(part, lambda m: bmesh.ops.scale(m, vec=(1.3,) * 3, verts=m.verts)),
    "boolean hidden": lambda part: setattr(part.modifiers[0], "show_viewport", False),
    "boolean removed": lambda part: part.modifiers.remove(part.modifiers[1]),
    "boolean reversed": lambda part: setattr(part.modifiers[1], "operation", "UNION"),
    "tool edited": lambda part: part.free2cad.operations[1].tool.data.transform(
        np.diag([1.1, 1, 1, 1]).tolist()
    ),
    "array": lambda part: setattr(
        part.modifiers.new("Array", "ARRAY"), "relative_offset_displace", (2, 0, 0)
    ),
    "sheared": under_a_squashed_parent,
    "shape key": with_a_key,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_mesh_export_and_apply_give_what_is_shown_and_step_refuses(part, change):
    before = volume(part)
    CHANGES[change](part)
    shown = volume(part)
    assert abs(shown / before - 1) > 0.003
    assert exported() == pytest.approx(shown, rel=1e-3)
    with pytest.raises(RuntimeError, match="STL"):
        ops.export_part(filepath="part.step")
    ops.apply()
    assert volume(part) == pytest.approx(shown, rel=1e-3)


def test_an_operation_that_cannot_be_made_is_left_out_of_a_mesh_as_shown_and_stops_step(part):
    ops.fillet(at=(0.03, 0, 0.01), radius=0.05)
    assert exported() == pytest.approx(volume(part), rel=1e-4)
    with pytest.raises(RuntimeError, match="does not fit"):
        ops.export_part(filepath="part.step")


def test_operations_only_leaves_out_what_the_user_added(part, plate_volume):
    in_edit_mode(part, bevel_a_corner)
    ops.bevel(width=MM)
    assert exported(operations_only=True) == pytest.approx(plate_volume * MM**3, rel=1e-3)


def test_a_modifier_that_changes_no_shape_does_not_stop_a_cad_export(part, plate_volume):
    part.modifiers.new("Normals", "WEIGHTED_NORMAL")
    ops.export_part(filepath="part.scad")
    assert exported() == pytest.approx(plate_volume * MM**3, rel=1e-4)


def test_an_export_in_edit_mode_has_the_edits_and_the_booleans(part):
    bpy.ops.object.mode_set(mode="EDIT")
    bevel_a_corner(bmesh.from_edit_mesh(part.data))
    got, mode = exported(), part.mode
    bpy.ops.object.mode_set(mode="OBJECT")
    assert (got, mode) == (pytest.approx(volume(part), rel=1e-3), "EDIT")


def test_a_mesh_edited_by_hand_is_the_base_and_its_sizes_lock_until_a_rebuild(part):
    ops.set_variable(name="gauge", value=10 * MM)
    ops.set_formula(dimension="depth", formula="gauge")
    ops.fillet(at=(0.03, -0.02, 0.005), radius=3 * MM)
    in_edit_mode(
        part, lambda m: bmesh.ops.translate(m, vec=(0, 0, -9 * MM), verts=[v for v in m.verts if v.co.z < MM])
    )
    base, _, _, fillet = part.free2cad.operations
    before = volume(part)
    assert (solid_of(part).genus(), fillet.problem) == (1, "")
    for owner, name in ((base, "width"), (part.free2cad.variables["gauge"], "value")):
        setattr(owner, name, 0.1)
        assert ("locked" in part.free2cad.error, volume(part)) == (True, before)
    ops.rebuild()
    base.width = 0.1
    assert (own_mesh.edited_by_hand(part), *np.ptp(box(part), axis=0)) == pytest.approx(
        (False, 0.1, 0.04, 0.024)
    )


@pytest.mark.parametrize("change", ["sides", "rounding", "off and on", "set size"])
def test_uvs_groups_and_materials_outlast_a_change_of_faces(change):
    part = part_of(Program((on(UP, 0, "add", RegularPolygon((0, 0), 0.03, 6), 0.01),)))
    data, entry = part.data, part.free2cad.operations[0]
    corners = meshes.positions(data)[meshes.column(data.loops, "vertex_index", np.int32)]
    data.uv_layers.new().data.foreach_set("uv", (corners[:, :2] * 10).ravel())
    part.vertex_groups.new(name="Rim").add([v.index for v in data.vertices if v.co.z > 0], 0.5, "REPLACE")
    for name in "AB":
        data.materials.append(bpy.data.materials.new(name))
    for face in data.polygons:
        face.material_index = face.normal.z > 0.9
    if change == "off and on":
        entry.enabled = False
        entry.enabled = True
    elif change == "set size":
        ops.set_size(dimension="Z", size=0.04)
    else:
        setattr(entry, change, 12 if change == "sides" else 0.004)
    assert [face.material_index for face in data.polygons] == [face.normal.z > 0.9 for face in data.polygons]
    assert [[g.weight for g in v.groups] for v in data.vertices] == [
        [0.5] * (v.co.z > 0) for v in data.vertices
    ]
    top = next(face for face in data.polygons if face.material_index)
    uvs, places = np.array(
        [
            (data.uv_layers[0].data[k].uv, data.vertices[data.loops[k].vertex_index].co.xy)
            for k in top.loop_indices
        ]
    ).transpose(1, 0, 2)
    assert uvs / np.ptp(uvs, axis=0) == pytest.approx(places / np.ptp(places, axis=0), abs=1e-3)


def test_a_boolean_stays_behind_a_modifier_of_the_users(part):
    part.modifiers.new("Mine", "WELD")
    part.modifiers.move(2, 1)
    part.free2cad.operations[2].mode = "ADD"
    assert [each.type for each in part.modifiers] == ["BOOLEAN", "WELD", "BOOLEAN"]


def test_parse_again_keeps_the_place_the_typed_sizes_and_what_was_added(pencil):
    part = parse()
    hole = next(entry for entry in part.free2cad.operations if entry.mode == "SUBTRACT")
    hole.name, hole.diameter, hole.right = "Bore", 5 * MM, 9 * MM
    part.free2cad.operations[0].depth = 6 * MM
    ops.add_hole(
        at=part.matrix_world @ part.data.vertices[0].co.lerp(part.data.vertices[6].co, 0.1), screw="M3"
    )
    part.location, part.rotation_euler = (0.3, 0, 0.1), (0, 0, 1)
    before, placed = volume(part), part.matrix_world.copy()
    assert parse(again=True) == part
    assert (volume(part), part.matrix_world) == (pytest.approx(before, rel=1e-4), placed)
    assert (part.free2cad.operations["Bore"].right, len(part.free2cad.operations)) == (
        pytest.approx(9 * MM),
        4,
    )


def test_parse_again_reads_only_the_active_part_and_drops_what_was_erased(plate):
    view, beside = view_of(scale=4000), np.eye(4)
    beside[:2, 3] = 0.06, 0.05
    other = Program((on(UP, 0, "add", Rectangle((0, 0), 0.03, 0.03), 0.02),))
    pencil = draw(curves_of(plate, view) + curves_of(other, view, beside), view)
    parse()
    first, second = sorted(
        filter(parts.is_part, bpy.context.scene.objects), key=lambda each: -len(each.free2cad.operations)
    )
    second.free2cad.operations[0].flip = True
    before, cut = (
        box(second),
        next(entry.uid for entry in first.free2cad.operations if entry.mode == "SUBTRACT"),
    )
    drawing = pencil.data.layers[0].frames[0].drawing
    drawing.remove_strokes(
        indices=[k for k, stroke in enumerate(strokes_of(pencil)) if stroke.operation == cut]
    )
    parts.activate(bpy.context, first)
    parse(again=True)
    assert (box(second).tolist(), solid_of(first).genus(), len(first.free2cad.operations)) == (
        before.tolist(),
        0,
        2,
    )
