import math
from dataclasses import replace

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import (
    MM3,
    active,
    box,
    difference,
    drawn,
    now,
    on,
    parse,
    part_of,
    solid_of,
    strokes_of,
    use_solver,
    view_of,
    volume,
)

from free2cad_addon.blender import meshes, parts
from free2cad_addon.blender.pen import views
from free2cad_addon.blender.stack import records
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build

UP, MM = (0, 0, 1), 1e-3


def test_the_part_is_its_program(part, plate):
    assert difference(part, plate) < 1e-3
    assert [entry.name for entry in part.free2cad.operations] == ["Plate", "Boss", "Hole"]
    assert len(part.data.polygons) == 6


def test_the_chosen_solver_really_cuts(part):
    assert {modifier.solver for modifier in part.modifiers} == {meshes.solver()}
    for modifier in part.modifiers:
        modifier.solver = "EXACT"
    part.free2cad.operations[0].depth = 12 * MM
    assert solid_of(part).genus() == 1
    assert [getattr(each, "solver", each.type) for each in part.modifiers] == [
        "EXACT",
        "TRIANGULATE",
        "WELD",
    ] * 2
    bpy.ops.free2cad.apply()
    assert list(part.modifiers) == []


def test_a_taller_base_lifts_its_boss_and_keeps_its_hole(part):
    part.free2cad.operations[0].depth = 25 * MM
    assert box(part)[1, 2] == pytest.approx(39 * MM)
    assert solid_of(part).genus() == 1


def test_mode_switch_and_extent(part, plate_volume):
    _, boss, hole = part.free2cad.operations
    boss.mode, boss.depth = "SUBTRACT", 4 * MM
    assert volume(part) / MM3 == pytest.approx(plate_volume - 16 * 12 * 18, rel=1e-3)
    boss.extent = "TO_NEXT"
    assert (boss.depth, solid_of(part).genus()) == (pytest.approx(10 * MM), 2)
    hole.depth = 3 * MM
    assert (hole.extent, solid_of(part).genus()) == ("BLIND", 1)
    hole.enabled = boss.enabled = False
    assert volume(part) / MM3 == pytest.approx(24000, rel=1e-4)


@pytest.mark.parametrize(
    "name", ["depth", "width", "height", "x", "y", "rotation", "left", "right", "top", "bottom"]
)
def test_a_dimension_reads_back_as_typed(part, name):
    boss, before = part.free2cad.operations[1], solid_of(part)
    setattr(boss, name, 0.4 if name == "rotation" else 3 * MM)
    assert getattr(boss, name) == pytest.approx(0.4 if name == "rotation" else 3 * MM, rel=1e-6)
    assert ((solid_of(part) - before) + (before - solid_of(part))).volume() > MM3


def test_a_typed_length_is_stored_as_its_decimal(part):
    hole = part.free2cad.operations[2]
    hole.diameter, hole.right, hole.bottom = 4.2 * MM, 10 * MM, 8 * MM
    circle = now(hole).profile.outer
    assert (circle.radius, *circle.centre) == pytest.approx((2.1 * MM, 20 * MM, -12 * MM), abs=1e-15)


def test_a_typed_distance_from_an_edge_outlasts_other_edits(part):
    base, boss, hole = part.free2cad.operations
    hole.right, before = 8 * MM, boss.left
    base.width = 100 * MM
    assert (hole.right, hole.x, boss.left) == pytest.approx((8 * MM, 42 * MM, before))
    hole.x = 30 * MM
    base.width = 80 * MM
    assert hole.x == pytest.approx(30 * MM)


def test_polygon_sides_and_openings():
    nut = replace(
        on(UP, 0, "add", Circle((0, 0), 1), 1),
        profile=Profile(RegularPolygon((0, 0), 2, 6), (Circle((0, 0), 1),)),
    )
    part = part_of(Program((nut,)))
    entry = part.free2cad.operations[0]
    entry.sides, entry.loop = 4, 5
    entry.diameter = 1
    assert entry.loop == 1
    assert volume(part) == pytest.approx(8 - math.pi / 4, rel=1e-3)


def test_circles_are_as_smooth_as_their_size_needs():
    disc = part_of(
        Program(
            (on(UP, 0, "add", Circle((0, 0), 1), 0.1), on(UP, 0.1, "subtract", Circle((0, 0), 0.02), 0.1))
        )
    )
    assert len(disc.data.vertices) / 2 >= 96
    assert len(disc.free2cad.operations[1].tool.data.vertices) / 2 == 32
    assert sum(face.use_smooth for face in disc.data.polygons) == len(disc.data.polygons) - 2


def test_reorder_duplicate_and_delete(part, plate):
    entries, ops = part.free2cad.operations, bpy.ops.free2cad
    part.free2cad.active_index = 2
    ops.duplicate_operation()
    assert (entries[3].name, solid_of(part).genus()) == ("Hole 2", 2)
    ops.delete_operation()
    ops.move_operation(direction="UP")
    assert {tool for each in part.modifiers for tool in each.collection.objects} == {
        e.tool for e in entries[1:]
    }
    assert difference(part, plate) < 1e-3
    ops.move_operation(direction="UP")  # a cut before the base cuts nothing
    assert (entries[0].name, solid_of(part).genus()) == ("Hole", 0)
    assert ops.move_operation(direction="UP") == {"CANCELLED"}
    ops.move_operation(direction="DOWN")
    assert difference(part, plate) < 1e-3
    assert len(bpy.data.objects) == 3


def test_a_part_built_by_hand():
    bpy.ops.free2cad.add_operation(shape="BOX")
    part = active()
    before = box(part)
    bpy.ops.free2cad.add_operation(shape="CYLINDER", mode="SUBTRACT", side="FRONT")
    bpy.ops.free2cad.add_operation(shape="BOX", mode="ADD", side="TOP")
    assert solid_of(part).genus() == 1
    assert box(part)[1, 2] > before[1, 2]
    with pytest.raises(RuntimeError, match="no other reading"):
        bpy.ops.free2cad.other_reading()


def test_set_size_scales_the_part_its_strokes_and_the_view(pencil):
    part = parse()
    (region,) = views.viewports(bpy.context)
    distance, stroke, before = region.data.view_distance, strokes_of(pencil)[0], box(part)
    factor = 0.3 / np.ptp(before, axis=0)[0]
    bpy.ops.free2cad.set_size(dimension="X", size=0.3)
    pivot, scaled = np.array(part.location), strokes_of(pencil)[0]
    assert box(part) - pivot == pytest.approx((before - pivot) * factor, abs=1e-6)
    assert scaled.points - pivot == pytest.approx((stroke.points - pivot) * factor, abs=1e-6)
    assert scaled.view.camera.project(scaled.points) == pytest.approx(
        stroke.view.camera.project(stroke.points), abs=0.01
    )
    assert region.data.view_distance == pytest.approx(distance * factor)
    assert part.scale[:] == pytest.approx((1, 1, 1))


def test_set_size_keeps_typed_values_and_rounds_the_rest(part):
    base, boss, hole = part.free2cad.operations
    hole.diameter, base.depth = 4.2 * MM, 3.3 * MM
    bpy.ops.free2cad.set_size(dimension="Z", size=24.3 * MM)
    assert (hole.diameter, base.depth, boss.depth, base.width) == pytest.approx(
        np.array([4.2, 3.3, 21, 90]) * MM
    )
    part.free2cad.active_index = 0
    bpy.ops.free2cad.set_size(dimension="WIDTH", size=77.7 * MM, step=MM)
    assert (hole.diameter, base.depth, base.width) == pytest.approx(np.array([4.2, 3.3, 77.7]) * MM)
    rest = np.array([base.height, boss.width, boss.height, boss.depth, boss.left, hole.bottom]) / MM
    assert rest == pytest.approx(rest.round(), abs=1e-4)
    assert solid_of(part).genus() == 1
    boss.depth = 5 * MM
    with pytest.raises(RuntimeError, match="already decide"):
        bpy.ops.free2cad.set_size(dimension="Z", size=1)


def test_the_edges_of_an_outline_can_all_be_typed():
    corners = np.array([(0, 0), (5, 0), (5, 1), (1, 1), (1, 4), (0, 4)], float)
    part = part_of(Program((on(UP, 0, "add", Outline.through(corners), 1),)))
    edges = part.free2cad.operations[0].edges
    for index, length in ((0, 6), (5, 8), (1, 0.3), (4, 0.3)):
        edges[index].length = length
    assert [edge.length for edge in edges] == pytest.approx([6, 0.3, 5.7, 7.7, 0.3, 8])


def test_an_l_bracket_drawn_and_dimensioned_measures_that():
    """60 x 40 x 3 mm and 30 wide, with two 4.2 mm holes; it is drawn twice as large, and too thick."""
    foot = on(UP, 0, "add", Rectangle((0, 0), 0.11, 0.07), 0.012)
    wall = on(UP, 0.012, "add", Rectangle((-0.049, 0), 0.012, 0.07), 0.06)
    holes = [on(UP, 0.012, "subtract", Circle((0.025, y), 0.007), 0.012) for y in (-0.017, 0.017)]
    drawn(Program((foot, wall, *holes)), view_of(target=(0, 0, 0.03), scale=4500))
    part = parse()
    bpy.ops.free2cad.set_size(dimension="X", size=60 * MM)
    *bodies, one, other = part.free2cad.operations
    for entry, side in zip(sorted((one, other), key=lambda each: each.y), ("bottom", "top"), strict=True):
        entry.diameter, entry.right = 4.2 * MM, 10 * MM
        setattr(entry, side, 7 * MM)
    if len(bodies) == 1:  # read as one L
        edges = sorted(bodies[0].edges, key=lambda edge: edge.length)
        edges[5].length, edges[3].length, edges[0].length, edges[1].length = np.array([60, 40, 3, 3]) * MM
        bodies[0].depth = 30 * MM
    else:
        bodies[0].depth, bodies[0].height, bodies[1].width, bodies[1].depth = np.array([3, 30, 3, 37]) * MM
    assert abs(one.y - other.y) == pytest.approx(16 * MM)
    assert np.ptp(box(part), axis=0) / MM == pytest.approx([60, 30, 40], abs=0.005)
    assert solid_of(part).genus() == 2
    assert volume(part) / MM3 == pytest.approx(97 * 3 * 30 - 2 * math.pi * 2.1**2 * 3, rel=5e-4)


def test_apply_gives_a_plain_mesh_with_clean_faces(plate):
    flush = on(UP, 0.01, "add", Rectangle((0.027, 0), 0.006, 0.04), 0.005)
    program = Program((*plate.operations, flush))
    part = part_of(program)
    part.data.materials.append(bpy.data.materials.new("Steel"))
    bpy.ops.free2cad.apply()
    assert not parts.is_part(part)
    assert (list(part.modifiers), list(bpy.data.objects), list(bpy.data.collections)) == ([], [part], [])
    assert difference(part, program) < 1e-3
    assert part.data.materials[0].name == "Steel"
    editable = bmesh.new()
    editable.from_mesh(part.data)
    round_faces = [face for face in editable.faces if face.smooth]
    assert all(len(face.verts) == 4 and abs(face.normal.z) < 1e-5 for face in round_faces)
    assert len(round_faces) == 64
    assert len(editable.faces) - len(round_faces) <= 13 + 3  # a face is split once for each opening in it
    assert all(edge.is_manifold for edge in editable.edges)
    assert min(edge.calc_length() for edge in editable.edges) > 0.1 * MM


@pytest.mark.parametrize("own", [False, True], ids=["a new bevel", "the user's bevel"])
def test_a_bevel_on_flush_operations_is_not_clamped_away(plate, own):
    flush = on(UP, 0.01, "add", Rectangle((0.02, 0), 0.02, 0.04), 0.01)
    notch = on(UP, 0.01, "subtract", Rectangle((-0.025, 0), 0.01, 0.01), 0.005)
    part = part_of(Program((plate.operations[0], flush, notch)))
    part.location, part.rotation_euler = (0.1, 0.2, 0), (0.1, 0.2, 0.3)
    sharp = solid_of(part).surface_area()
    if own:
        part.modifiers.new("Bevel", "BEVEL").width = MM
    bpy.ops.free2cad.bevel(width=MM, segments=1)
    assert [modifier.type for modifier in part.modifiers[2:]] == ["WELD", "DECIMATE", "BEVEL"]
    assert 1 - solid_of(part).surface_area() / sharp > 0.02


@pytest.mark.parametrize("solver", ["MANIFOLD", "EXACT"])
def test_a_cut_that_lies_on_a_face_does_not_scuff_it(plate, solver):
    down = on(UP, 0.024, "subtract", Rectangle((-0.021, 0.005), 0.01, 0.03), 0.014)
    across = on((0, -1, 0), 0.001, "subtract", Rectangle((-0.009, 0.013), 0.004, 0.006), 0.03)
    part = part_of(Program((*plate.operations[:2], down, across)))
    use_solver(part, solver)
    points = np.array(solid_of(part).to_mesh64().vert_properties)
    heights = points[points[:, 1] < 0.02 - 1e-7, 2]  # Exact leaves vertices in the wall that the cuts pass
    assert heights[(heights > 0.005) & (heights < 0.012)] == pytest.approx(0.01, abs=2e-8)


def test_a_cut_down_to_an_overhang_still_leaves_no_skin(plate):
    slab = on(UP, 0.01, "add", Rectangle((0.02, 0), 0.06, 0.02), 0.005)
    part = part_of(
        Program((plate.operations[0], slab, on(UP, 0.015, "subtract", Circle((0.03, 0), 0.005), 0.005)))
    )
    part.rotation_euler = (0.3, 0.2, 0.1)
    assert solid_of(part).genus() == 1


def test_a_newer_format_is_not_touched(part):
    part.free2cad.version, before = parts.FORMAT_VERSION + 1, records.operations(part)
    part.free2cad.operations[0].depth = 1
    assert records.operations(part) == before
    with pytest.raises(RuntimeError, match="newer Free2CAD"):
        bpy.ops.free2cad.apply()


def test_an_overhang_flush_with_a_side_boss_leaves_no_step():
    block = on(UP, 0, "add", Rectangle((0, 0), 0.04, 0.04), 0.02)
    roof = on(UP, 0.02, "add", Rectangle((0, 0), 0.06, 0.06), 0.01)
    wing = on(np.array([1.0, 0, 0]), 0.03, "add", Rectangle((0, 0.024), 0.02, 0.008), 0.02)
    heights = to_mesh(solid_of(part_of(Program((block, roof, wing))))).vertices
    overhang = heights[(heights[:, 0] > 0.025) & (abs(heights[:, 2] - 0.02) < 1e-4), 2]
    assert len(overhang) >= 4
    assert np.ptp(overhang) < 1e-7


def test_a_boss_on_the_wall_of_a_cut_reaches_past_it():
    block = on(UP, 0, "add", Rectangle((0, 0), 0.06, 0.04), 0.02)
    hole = on(UP, 0.02, "subtract", Rectangle((0, 0), 0.04, 0.02), 0.02)
    peg = on(np.array([1.0, 0, 0]), -0.02, "add", Circle((0, 0.01), 0.004), 0.01)
    entries = part_of(Program((block, hole, peg))).free2cad.operations
    wall, foot = (min(vertex.co.x for vertex in entry.tool.data.vertices) for entry in entries[1:])
    assert foot < wall - 1e-6


@pytest.mark.parametrize("angle", [0.1, 0.4, 0.9, 1.7, 2.3, 4.0])
def test_a_boss_that_leans_on_a_slanted_side_is_joined_to_it(angle):
    wedge = Outline.through(np.array([[0, 0], [0.061, 0.0], [0, 0.037]]))
    beside = Outline.through(np.array([[0.061 * 0.7, 0.037 * 0.3], [0.07, 0.05], [0.061 * 0.2, 0.037 * 0.8]]))
    program = Program((on(UP, 0, "add", wedge, 0.02), on(UP, 0, "add", beside, 0.013)))
    turn = np.array(Matrix.Rotation(angle, 4, "Z"))
    program = Program(tuple(each.transformed(turn) for each in program.operations))
    assert solid_of(part_of(program)).surface_area() == pytest.approx(build(program).surface_area(), rel=1e-3)
