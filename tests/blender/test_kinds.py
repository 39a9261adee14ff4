"""Every kind of operation through its operator, measured against its formula, under both solvers."""

import json
import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import MM3, active, box, on, part_of, solid_of, use_solver, volume

from benchmarks.random_programs import edited, random_program
from free2cad_addon.blender import meshes
from free2cad_addon.blender.stack import editing, store
from free2cad_addon.cad.profile import Rectangle
from free2cad_addon.cad.program import Program

ops, MM, SQUARE_LESS_CIRCLE = bpy.ops.free2cad, 1e-3, 1 - math.pi / 4


@pytest.fixture
def block():
    """60 x 40 x 20 mm, somewhere in the world."""
    matrix = Matrix.Translation((0.2, 0.1, 0)) @ Matrix.Rotation(0.4, 4, "Z")
    return part_of(Program((on((0, 0, 1), 0, "add", Rectangle((0, 0), 0.06, 0.04), 0.02),)), matrix)


def at(*point):
    return active().matrix_world @ (MM * Matrix.Translation(point).translation)


def entry():
    return active().free2cad.operations[active().free2cad.active_index]


def removed(part=None):
    """From the block, in cubic millimetres, by the solver that works best and by Exact."""
    part, found = part or active(), []
    assert [each.problem for each in part.free2cad.operations if each.problem] == []
    for solver in ("EXACT", meshes.solver()):
        use_solver(part, solver)
        found.append(48_000 - volume(part) / MM3)
    assert found[0] == pytest.approx(found[1], abs=0.5)
    return pytest.approx(found[1], rel=0.015)


def disc(diameter, depth):
    return math.pi * diameter**2 / 4 * depth


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"screw": "M3"}, disc(3.4, 20)),
        ({"screw": "M6", "fit": "TAPPING"}, disc(5, 20)),
        ({"screw": "1/4", "fit": "CLOSE"}, disc(0.266 * 25.4, 20)),
        ({"screw": "M5", "style": "COUNTERBORE"}, disc(5.5, 14.6) + disc(10, 5.4)),
        (
            {"screw": "M4", "style": "COUNTERSINK"},
            disc(4.5, 20 - 2.23) + math.pi * 2.23 * (4.48**2 + 4.48 * 2.25 + 2.25**2) / 3,
        ),
        ({"screw": "M3", "style": "NUT"}, disc(3.4, 17.4) + math.sqrt(3) / 2 * 5.7**2 * 2.6),
    ],
)
def test_holes_by_screw_size(block, options, wanted):
    ops.add_hole(at=at(10, 5, 20), **options)
    assert wanted == removed()
    assert (entry().right, entry().top) == pytest.approx((20 * MM, 15 * MM), abs=1e-6)


def test_changing_a_holes_screw_and_style(block):
    ops.add_hole(at=at(0, 0, 20))
    entry().screw, entry().style = "M8", "COUNTERBORE"
    assert (entry().diameter, entry().head_diameter) == pytest.approx((9 * MM, 15 * MM))


@pytest.mark.parametrize(
    ("pick", "length"), [("EDGE", 60), ("PARALLEL", 240), ("FACE", 200 - 3.6), ("ALL", 480 - 19)]
)
def test_fillets(block, pick, length):
    ops.fillet(at=at(0, -19, 20), radius=2 * MM, pick=pick)
    assert pytest.approx(SQUARE_LESS_CIRCLE * 4 * length, rel=0.04) == removed().expected


def test_a_fillet_that_does_not_fit_gives_the_largest_size_and_comes_back(block):
    ops.fillet(at=at(0, -20, 20), radius=15 * MM, pick="PARALLEL")
    assert "largest that does is 10 mm" in editing.problem_of(entry())
    assert volume(block) / MM3 == pytest.approx(48_000, rel=1e-4)
    block.free2cad.operations[0].depth = 35 * MM
    assert entry().problem == ""


def test_edges_are_added_to_a_chamfer_and_dropped(block):
    ops.chamfer(at=at(0, -20, 20), distance=2 * MM)
    ops.retarget(at=at(0, 20, 0))
    assert removed() == 240
    ops.retarget(at=at(5, -20, 20))
    assert removed() == 120


def test_a_shell_with_two_open_faces(block):
    ops.shell(at=at(0, 0, 20), thickness=2 * MM)
    assert removed() == 56 * 36 * 18
    ops.retarget(at=at(30, 0, 10))
    assert removed() == 58 * 36 * 18


def test_a_lid_fits_its_body_and_follows_it_both_ways(block):
    ops.shell(thickness=3 * MM, closed=True)
    ops.split_lid(at=at(30, 0, 12), clearance=0.4 * MM)
    lid = bpy.data.objects["Part Lid"]
    block.free2cad.operations[0].width = 80 * MM
    lid.free2cad.operations["Shell"].thickness = 2 * MM
    body, cover = solid_of(block), solid_of(lid)
    whole, gaps = 80 * 40 * 20 - 76 * 36 * 16, (body + cover).volume() / MM3
    assert (body ^ cover).volume() / MM3 < 0.5
    assert whole - gaps == pytest.approx(232 * 0.4 * (entry().lip / MM + 1.2), rel=0.05)
    assert (box(lid)[:, 2], box(block)[1, 2] > 13 * MM) == (pytest.approx([12 * MM, 20 * MM], abs=1e-6), True)


def test_an_extrusions_taper_offset_sides_and_flip(block):
    ops.add_operation(shape="BOX", mode="ADD", at=at(0, 0, 20))
    boss = entry()
    boss.width, boss.height, boss.depth, boss.taper = 10 * MM, 10 * MM, 4 * MM, math.atan(0.5)
    assert removed() == -4 * (100 + 60 + 36) / 3
    boss.taper, boss.offset = 0, -MM
    assert removed() == -300
    boss.offset, boss.both_sides = 0, True
    assert removed() == -200
    boss.both_sides, boss.flip, boss.mode, boss.rounding = False, True, "SUBTRACT", 2 * MM
    assert "no effect" in boss.problem
    boss.flip = False
    assert removed() == 4 * (100 - 16 * SQUARE_LESS_CIRCLE)
    ops.retarget(at=at(30, 3, 10))
    assert (removed(), boss.right) == (4 * (100 - 16 * SQUARE_LESS_CIRCLE), pytest.approx(12 * MM, abs=1e-6))


def test_a_pattern_repeats_what_stands_on_its_members_and_skips_copies(block):
    ops.add_operation(shape="CYLINDER", mode="ADD", at=at(-20, -10, 20))
    entry().depth = 5 * MM
    ops.add_hole(at=at(-20, -10, 25), screw="M2")
    block.free2cad.active_index = 1
    ops.pattern(style="GRID", count=(3, 2), spacing=(20 * MM, 20 * MM))
    assert solid_of(block).genus() == 6
    ops.retarget(at=at(0, 10, 25))
    assert (solid_of(block).genus(), entry().left_out) == (5, "2,2")
    before = removed()
    ops.break_pattern()
    assert (removed().expected, len(block.free2cad.operations)) == (before, 11)


def test_a_circular_pattern_goes_round_the_face_that_was_clicked(block):
    ops.add_hole(at=at(10, 0, 20), screw="M8")
    ops.add_hole(at=at(10, 9, 20), screw="M2")
    ops.pattern(style="CIRCLE", at=at(14.5, 0, 10))
    entry().count, entry().diameter = (5, 1), 24 * MM
    assert (block.free2cad.error, solid_of(block).genus()) == ("", 6)
    assert block.free2cad.operations[2].top == pytest.approx(8 * MM, abs=1e-6)


def test_ticked_entries_are_mirrored_and_edited_together(block):
    for y in (5, 12):
        ops.add_hole(at=at(20, y, 20))
    for each in block.free2cad.operations[1:]:
        each.chosen = True
    entry().diameter = 2 * MM
    ops.mirror(axes={"X", "Y"})
    assert removed() == 8 * disc(2, 20)


def test_the_whole_part_mirrored_in_a_face(block):
    ops.add_hole(at=at(0, 0, 20), screw="M6")
    ops.mirror(at=at(30, 0, 10), whole=True)
    assert (solid_of(block).genus(), len(solid_of(block).decompose())) == (2, 1)


def test_a_revolution_from_json_is_edited_in_the_panel(tmp_path):
    ring = {"shape": "rectangle", "centre": [0.01, 0.005], "width": 0.004, "height": 0.01}
    turned = {
        "kind": "revolution",
        "mode": "add",
        "plane": {"u": [1, 0, 0], "v": [0, 0, 1]},
        "profile": {"outer": ring},
    }
    (tmp_path / "ring.json").write_text(
        json.dumps({"format": "free2cad-program", "version": 2, "operations": [turned]})
    )
    ops.import_file(filepath=str(tmp_path / "ring.json"))
    entry().inner_radius, entry().width, entry().angle = 5 * MM, 3 * MM, math.pi
    assert volume(active()) / MM3 == pytest.approx((disc(16, 10) - disc(10, 10)) / 2, rel=0.003)


def test_formulas_follow_the_scenes_units_and_a_bad_one_changes_nothing(block):
    bpy.context.scene.unit_settings.scale_length, block.scale = 0.5, (2, 2, 2)
    bpy.context.view_layer.update()
    ops.set_variable(name="gap", value=0.004)
    ops.set_formula(dimension="depth", formula="1/4 in + gap")
    assert (entry().depth, editing.formula_of(entry(), "depth")) == (pytest.approx(0.0167), "1/4 in + gap")
    block.free2cad.variables["gap"].name = "play"
    block.free2cad.variables["play"].value = 0.01
    for text, cause in (("gap", "names gap"), ("Base.depth", "circular"), ("1+" * 200, "too long")):
        with pytest.raises(RuntimeError, match=cause):
            ops.set_formula(dimension="depth", formula=text)
    assert np.ptp(box(block), axis=0)[2] == pytest.approx(0.0227, rel=1e-4)
    entry().depth = 0.03
    assert editing.formula_of(entry(), "depth") == ""


@pytest.mark.parametrize("seed", range(12))
def test_the_screen_shows_the_programs_solid(seed):
    part = part_of(edited(random_program(seed), seed, 2))
    wanted = store.result_of(part).solid
    assert volume(part) == pytest.approx(wanted.volume(), rel=2e-4)
    if wanted.num_tri() < 800:  # Exact is slow
        use_solver(part, "EXACT")
        assert volume(part) == pytest.approx(wanted.volume(), rel=2e-4)


@pytest.mark.parametrize("offset", [9, 11, 12.5, 14])
def test_welding_after_the_exact_solver_caps_no_hole(block, offset):
    block.free2cad.operations[0].depth = 4 * MM
    ops.add_hole(at=at(0, 0, 4))
    entry().diameter = 16 * MM
    ops.add_hole(at=at(offset, offset, 4), screw="M3")
    ops.pattern(style="CIRCLE", count=(4, 1), at=at(8, 0, 2))
    use_solver(block, "EXACT")
    assert solid_of(block).genus() == 5
