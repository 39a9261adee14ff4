"""What follows an edit, by the references that were found when the operations were made."""

import math
from dataclasses import replace

import numpy as np
import pytest

from free2cad_addon.cad import edits, features, variables
from free2cad_addon.cad.bodies import bounds, to_mesh
from free2cad_addon.cad.evaluation import attach, work_out
from free2cad_addon.cad.geometry import Plane, box_of
from free2cad_addon.cad.kinds import Extrusion, Fillet, Mirror, Pattern, Revolution
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.references import Face
from free2cad_addon.cad.solid import build
from free2cad_addon.cad.transforms import transformed_program
from free2cad_addon.cad.words import holds_in_words

BASE = Extrusion("add", Plane(), Profile(Rectangle((0, 0), 6, 4)), 1, name="Base")
TOP = Plane((0, 0, 1))
RIGHT = Plane.facing(np.array([1.0, 0, 0]), 3)


def on(plane, mode, loop, depth, extent="blind", **more):
    return Extrusion(mode, plane, Profile(loop), depth, extent, **more)


def edited(part, index, **sizes):
    result = attach(Program(tuple(part))) if isinstance(part, list) else part
    for name, value in sizes.items():
        result = work_out(edits.set_size(result, index, name, value))
    return result


def middle(result, index):
    return result.outcomes[index].tools[0].body.box.mean(axis=0)


def words(result, index):
    names = {each.id: each.name for each in result.program.operations}
    return holds_in_words(result.outcomes[index].operation, 0, names, "{:g}".format)


def test_a_taller_base_lifts_its_boss_and_what_stands_on_that():
    boss, pin = on(TOP, "add", Circle((1, 0), 1), 2), on(Plane((0, 0, 3)), "add", Circle((1, 0), 0.3), 1)
    result = edited([BASE, boss, pin], 0, depth=1.5)
    assert [each.plane.origin[2] for each in result.resolved.operations] == pytest.approx([0, 1.5, 3.5])
    assert len(result.solid.decompose()) == 1


@pytest.mark.parametrize(
    ("depth", "extent"), [(1, "through_all"), (1, "to_next"), (1, "blind"), (1.3, "blind")]
)
def test_a_through_hole_stays_through(depth, extent):
    assert (
        edited([BASE, on(TOP, "subtract", Circle((1, 0), 0.5), depth, extent)], 0, depth=4).solid.genus() == 1
    )


def test_a_pocket_keeps_its_depth_through_a_plate_that_is_too_thin_for_it():
    first = attach(Program((BASE, on(TOP, "subtract", Circle((1, 0), 0.5), 0.4))))
    thin = edited(first, 0, depth=0.2)
    assert (thin.solid.genus(), edited(thin, 0, depth=4).outcomes[1].sizes["depth"]) == (1, 0.4)
    assert edited(thin, 0, depth=1).solid.volume() == first.solid.volume()


def test_a_cut_that_starts_in_mid_air_is_put_on_its_face():
    cut = attach(
        Program((BASE, on(Plane((0, 0, 3)), "subtract", Circle((1, 0), 0.5), 9)))
    ).resolved.operations[1]
    assert (cut.host, cut.offset, cut.depth, cut.extent) == (Face("base", "end"), 0, 1, "through_all")


@pytest.mark.parametrize("loop", [Rectangle((2.5, 0), 1, 1), Rectangle((3, 0), 2, 1), Circle((3, 0), 0.8)])
def test_a_notch_goes_with_its_edge_and_keeps_its_size(loop):
    first = attach(Program((BASE, on(TOP, "subtract", loop, 0.5))))
    wider = edited(first, 0, width=10)
    assert 40 - wider.solid.volume() == pytest.approx(24 - first.solid.volume())
    assert middle(wider, 1) == pytest.approx(middle(first, 1) + np.array([2, 0, 0]))


def test_a_slot_from_side_to_side_stretches_until_its_length_is_typed():
    result = edited([BASE, on(TOP, "subtract", Rectangle((1, 0), 1, 4), 0.5)], 0, height=7)
    assert result.resolved.operations[1].profile.outer == Rectangle((1, 0), 1, 7)
    assert words(result, 1) == ["1.5 from right", "flush with bottom, flush with top"]
    assert edited(result, 1, height=3).resolved.operations[1].profile.outer == Rectangle((1, 0), 1, 3)


def test_a_resized_notch_grows_away_from_its_edge():
    result = edited([BASE, on(TOP, "subtract", Rectangle((2.5, 0), 1, 1), 0.5)], 1, width=2)
    assert middle(result, 1)[:2] == pytest.approx((2, 0))


def test_an_upright_profile_stays_on_the_ground():
    wall = on(RIGHT, "add", Rectangle((0, 1), 3, 2), 1)
    assert bounds(edited([wall], 0, height=5).solid)[:, 2] == pytest.approx([0, 5])


def test_a_hole_moves_and_turns_with_its_boss():
    boss, hole = on(TOP, "add", Rectangle((1, 0), 2, 1), 1), Circle((1.6, 0), 0.2)
    part = [BASE, boss, on(Plane((0, 0, 2)), "subtract", hole, 0.5)]
    assert middle(edited(part, 1, y=0.5, rotation=math.pi / 2), 2)[:2] == pytest.approx([1, 1.1])


def test_a_counterbore_stays_concentric_and_a_like_circle_equal():
    hole = on(TOP, "subtract", Circle((1, 0), 0.3), 1, name="Bore")
    rings = [
        on(TOP, "subtract", Circle((1, 0), 0.6), 0.2),
        on(Plane((0, 0, 0.8)), "add", Circle((1, 0), 0.6), 0.1),
    ]
    result = edited(edited([BASE, hole, *rings], 1, x=-1.0, y=0.5, diameter=0.8), 2, diameter=1.5)
    assert [each.profile.outer for each in result.resolved.operations[2:]] == [Circle((-1.0, 0.5), 0.75)] * 2
    assert words(result, 2) == ["on the axis of Bore"] * 2


def test_a_boss_stays_on_a_face_whose_slope_changes():
    wedge = on(Plane(), "add", Outline.through(np.array([[0, 0], [4, 0], [0, 4]])), 2)
    slope = Plane.facing(np.array([1, 1, 0]) / math.sqrt(2), math.sqrt(8))
    result = edited([wedge, on(slope, "add", Circle((0, 1), 0.5), 1)], 0, width=3)
    assert result.resolved.operations[1].plane.normal == pytest.approx([0.8, 0.6, 0])
    assert len(result.solid.decompose()) == 1


def test_a_side_stays_flush_with_a_slanted_face():
    wedge = on(Plane(), "add", Outline.through(np.array([[0, 0], [8, 0], [0, 4]])), 2)
    rib = on(Plane((0, 0, 2)), "add", Outline.through(np.array([[2, 1], [6, 1], [2, 3]])), 1)
    result = edited([wedge, rib], 0, edge_1=12, edge_3=6)
    wedge, rib = (each.profile.outer.corners() @ (1, 2) for each in result.resolved.operations)
    assert rib.max() == pytest.approx(wedge.max())


def test_to_next_stops_in_the_hollow_of_a_mesh():
    shell = to_mesh(build(Program((BASE, on(Plane((0, 0, 0.9)), "subtract", Rectangle((0, 0), 5, 3), 0.8)))))
    sizes = (
        attach(Program((on(RIGHT, "subtract", Circle((0, 0.5), 0.2), 0, "to_next"),), shell))
        .outcomes[0]
        .sizes
    )
    assert (sizes["depth"], sizes["left"], sizes["top"]) == pytest.approx((0.5, 2, 0.5))


def test_what_is_unrelated_comes_from_the_cache():
    first = attach(Program((BASE, *(on(TOP, "add", RegularPolygon((x, 0), 0.5, 6), 1) for x in (-2, 2)))))
    assert edited(first, 1, depth=3).outcomes[2] is first.outcomes[2]


@pytest.mark.parametrize(
    ("way", "x", "said"),
    [
        ("low", -1, "4 from left"),
        ("high", 3, "2 from right"),
        ("middle", 0, "centered"),
        ("origin", 1, "1 from the origin"),
    ],
)
def test_a_hold_can_be_changed(way, x, said):
    result = attach(Program((BASE, on(TOP, "subtract", Circle((1, 1), 0.3), 1))))
    result = edited(work_out(edits.set_hold(result, 1, 0, way)), 0, width=10)
    assert (middle(result, 1)[0], words(result, 1)[0]) == (pytest.approx(x), said)


def test_an_opening_keeps_its_distance_from_the_nearer_edge():
    plate = replace(BASE, profile=Profile(BASE.profile.outer, (Circle((2, 0), 0.3), Circle((-1, 1), 0.3))))
    holes = edited([plate], 0, width=10, opening_2_top=0.5).resolved.operations[0].profile.holes
    assert np.array([each.centre for each in holes]) == pytest.approx(np.array([(4, 0), (-3, 1.5)]))


def test_a_lost_face_is_reported_and_undoing_the_cause_brings_it_back():
    nut = on(Plane(), "add", RegularPolygon((0, 0), 2, 8, math.pi / 8), 2)
    side = Plane.facing(np.array([1.0, 0, 0]), 2 * math.cos(math.pi / 8))
    first = attach(Program((nut, on(side, "subtract", Circle((0, 1), 0.3), 0.5))))
    fewer = edited(first, 0, sides=4)
    assert (fewer.problem_of(1), fewer.solid.num_vert()) == ("The face that it stands on is gone.", 8)
    assert edited(fewer, 0, sides=8).solid.volume() == first.solid.volume()


def test_what_stood_on_a_deleted_operation_stays_where_it_was_and_says_so():
    boss, hole = (
        on(TOP, "add", Circle((1, 0), 1), 2),
        on(Plane((0, 0, 3)), "subtract", Circle((1, 0), 0.3), 3),
    )
    before = edited([BASE, boss, hole], 1, x=-1.5)
    after = work_out(edits.removed(before, [1]))
    assert middle(after, 1)[:2] == pytest.approx([-1.5, 0])
    assert "is gone" in after.problem_of(1)
    assert edits.inserted(after, [boss]).operations[2].id != before.program.operations[1].id


def test_an_operation_with_no_effect_says_so():
    result = edited([BASE, on(TOP, "subtract", Circle((1, 0), 0.3), 1)], 1, x=9)
    assert [result.problem_of(index) for index in (0, 1)] == ["", "It has no effect: it cuts nothing."]


def test_an_edge_keeps_its_name_when_a_cut_splits_it():
    notch = on(TOP, "subtract", Rectangle((0, -2), 1, 1), 1, enabled=False)
    whole = attach(Program((BASE, notch, Fillet(radius=0.3, at=((2, -2, 1),)))))
    split = work_out(edits.set_option(whole, 1, "enabled", True))
    assert split.problem_of(2) == ""
    assert 23.5 - split.solid.volume() == pytest.approx((24 - whole.solid.volume()) * 5 / 6, rel=1e-3)


def test_of_two_edges_between_the_same_faces_the_one_meant_is_kept():
    rod = on(Plane(), "add", Circle((0, 0), 2), 5)
    flat = on(Plane((0, 0, 5)), "subtract", Rectangle((2, 0), 2, 6), 5)
    result = edited([rod, flat, Fillet(radius=0.3, at=((1, 1.7, 2),))], 0, diameter=7, depth=9)
    (tool,) = result.outcomes[2].tools
    assert tool.body.box[0, 1] > 1


def test_a_revolution_stays_on_the_axis_of_its_shaft():
    shaft = on(Plane(), "add", Circle((1, 2), 2), 6)
    groove = Revolution(
        "subtract", Plane((1, 2, 0), (1, 0, 0), (0, 0, 1)), Profile(Rectangle((2, 5), 1, 0.5))
    )
    assert middle(edited([shaft, groove], 0, x=-4, depth=9), 1) == pytest.approx([-4, 2, 8])


def test_a_circular_patterns_diameter_moves_its_original():
    disc, hole = (
        on(Plane(), "add", Circle((0, 0), 5), 1),
        on(TOP, "subtract", Circle((0, 3), 0.3), 1, id="bolt"),
    )
    result = edited([disc, hole, Pattern(members=("bolt",), arrangement="circle", count=5)], 2, diameter=8)
    assert middle(edited(result, 0, diameter=20), 1)[:2] == pytest.approx([0, 4])
    assert (result.solid.genus(), words(result, 1)[0][:13]) == (5, "on a 8 circle")


@pytest.mark.parametrize(
    "repetition", [Mirror(axes=("x", "y")), Pattern(count=2, count_2=2, spacing=-3, spacing_2=-2)]
)
def test_a_repetition_broken_up_is_the_same_solid(repetition):
    post = on(TOP, "add", Outline.through(np.array([[1, 0.5], [2.5, 0.5], [1, 1.8]])), 1, id="post")
    pilot = on(Plane((0, 0, 2)), "subtract", Circle((1.4, 0.9), 0.2), 2)
    whole = attach(Program((BASE, post, pilot, replace(repetition, members=("post",)))))
    apart = work_out(edits.broken_up(whole, 3))
    assert (len(apart.outcomes), whole.solid.genus(), edited(apart, 0, depth=3).solid.genus()) == (9, 4, 4)
    assert (whole.solid ^ apart.solid).volume() == pytest.approx(whole.solid.volume()) == apart.solid.volume()


def test_duplicates_land_clear_of_one_another():
    result = attach(Program((BASE, on(TOP, "subtract", Circle((2.3, 1.3), 0.4), 1))))
    for _ in range(4):
        result = work_out(edits.inserted(result, [features.copy_beside(result, 1)]))
    assert result.solid.genus() == 5


def test_a_brackets_walls_and_its_like_holes_share_variables():
    foot = on(Plane(), "add", Rectangle((0, 0), 6, 4), 0.5)
    wall = on(Plane((0, 0, 0.5)), "add", Rectangle((-2.75, 0), 0.5, 4), 3)
    holes = [on(Plane((0, 0, 0.5)), "subtract", Circle((1, y), 0.25), 0.5) for y in (-1, 1)]
    result = attach(Program((foot, wall, *holes)))
    program = variables.with_equal_sizes_shared(result, result.program.ids())
    thicker = work_out(variables.set_variable(program, replace(program.variables[0], value=0.8)))
    assert [each.name for each in program.variables] == ["wall", "hole"]
    assert (thicker.outcomes[0].sizes["depth"], thicker.outcomes[1].sizes["width"]) == (0.8, 0.8)


def test_a_mirrored_program_is_the_mirrored_solid_and_edits_alike():
    rounded = Outline(((0, 0), (2, 0), (2, 1), (0, 1.5)), (0, 0.5, 0, 0))
    lug = on(RIGHT, "add", Rectangle((1, 0.5), 1, 0.4, 0.3), 1, offset=-0.1)
    result = attach(Program((BASE, on(TOP, "add", rounded, 1), lug, Fillet(radius=0.2, at=((-3, 2, 0.5),)))))
    matrix = np.diag([-2.0, 2, 2, 1])
    mirrored = work_out(transformed_program(result.resolved, matrix))
    for one, other in ((result, mirrored), (edited(result, 0, width=8), edited(mirrored, 0, width=16))):
        expected = one.solid.transform(matrix[:3])
        assert (other.solid - expected).volume() + (expected - other.solid).volume() < 1e-6
        assert box_of(to_mesh(other.solid).vertices) == pytest.approx(bounds(expected))
