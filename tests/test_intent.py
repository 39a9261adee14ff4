import math
from dataclasses import replace

import numpy as np
import pytest
from free2cad_addon.cad.faces import SIDES, face_bounds, support

from free2cad_addon.cad import intent
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon
from free2cad_addon.cad.program import Extrusion, Plane, Program
from free2cad_addon.cad.solid import bounds, build, to_mesh
from free2cad_addon.cad.transforms import transformed

BASE = Extrusion("add", Plane(), Profile(Rectangle((0, 0), 6, 4)), 1)
TOP = Plane((0, 0, 1))
RIGHT = Plane.facing(np.array([1.0, 0, 0]), 3)


def on(plane, mode, loop, depth, extent="blind"):
    return Extrusion(mode, plane, Profile(loop), depth, extent)


def edited(operations, index, **changes):
    """Changes to the operation itself, or to its outer loop."""
    old = operations[index]
    own = {key: changes.pop(key) for key in ("depth", "mode") if key in changes}
    new = replace(old, profile=Profile(replace(old.profile.outer, **changes)), **own)
    return intent.edit(Program(tuple(operations)), index, new)


def box_of(operation):
    return bounds(build(Program((replace(operation, mode="add"),))))


def test_a_taller_base_lifts_its_boss_and_what_stands_on_that():
    boss, pin = on(TOP, "add", Circle((1, 0), 1), 2), on(Plane((0, 0, 3)), "add", Circle((1, 0), 0.3), 1)
    program = edited([BASE, boss, pin], 0, depth=1.5)
    assert [each.plane.origin[2] for each in program.operations] == pytest.approx([0, 1.5, 3.5])
    assert len(build(program).decompose()) == 1


@pytest.mark.parametrize(
    ("depth", "extent"), [(1, "through_all"), (1, "to_next"), (1, "blind"), (1.3, "blind")]
)
def test_a_through_hole_stays_through(depth, extent):
    program = edited([BASE, on(TOP, "subtract", Circle((1, 0), 0.5), depth, extent)], 0, depth=4)
    assert build(program).genus() == 1


def test_a_pocket_keeps_its_depth():
    program = edited([BASE, on(TOP, "subtract", Circle((1, 0), 0.5), 0.4)], 0, depth=4)
    assert program.operations[1].depth == 0.4
    assert program.operations[1].plane.origin[2] == pytest.approx(4)


@pytest.mark.parametrize("loop", [Rectangle((2.5, 0), 1, 1), Rectangle((3, 0), 2, 1), Circle((3, 0), 0.8)])
def test_a_notch_goes_with_its_edge_and_keeps_its_size(loop):
    operations = [BASE, on(TOP, "subtract", loop, 0.5)]
    removed = 24 - build(Program(tuple(operations))).volume()
    program = edited(operations, 0, width=10)
    assert 40 - build(program).volume() == pytest.approx(removed)
    assert box_of(program.operations[1]) == pytest.approx(box_of(operations[1]) + np.array([2, 0, 0]))


def test_a_slot_from_side_to_side_stretches_and_stays_a_rectangle():
    program = edited([BASE, on(TOP, "subtract", Rectangle((1, 0), 1, 4), 0.5)], 0, height=7)
    slot = program.operations[1].profile.outer
    assert (*slot.centre, slot.width, slot.height) == pytest.approx((1, 0, 1, 7))


def test_a_resized_notch_grows_away_from_its_edge():
    program = edited([BASE, on(TOP, "subtract", Rectangle((2.5, 0), 1, 1), 0.5)], 1, width=2)
    assert program.operations[1].profile.outer.centre == pytest.approx((2, 0))


def test_an_upright_profile_stays_on_the_ground():
    wall = on(RIGHT, "add", Rectangle((0, 1), 3, 2), 1)
    assert bounds(build(edited([wall], 0, height=5)))[:, 2] == pytest.approx([0, 5])


def test_a_hole_moves_and_turns_with_its_boss():
    boss, hole = on(TOP, "add", Rectangle((0, 0), 2, 1), 1), Circle((0.6, 0), 0.2)
    operations = [BASE, boss, on(Plane((0, 0, 2)), "subtract", hole, 0.5)]
    program = edited(operations, 1, centre=(1.0, 0.5), angle=math.pi / 2)
    assert box_of(program.operations[2]).mean(axis=0)[:2] == pytest.approx([1, 1.1])


def test_a_counterbore_stays_concentric():
    hole, bore = on(TOP, "subtract", Circle((1, 0), 0.3), 1), on(TOP, "subtract", Circle((1, 0), 0.6), 0.2)
    program = edited([BASE, hole, bore], 1, centre=(-1.0, 0.5), radius=0.4)
    assert program.operations[2].profile.outer == Circle((-1.0, 0.5), 0.6)


def test_a_boss_stays_on_a_face_whose_slope_changes():
    wedge = on(Plane(), "add", Outline.through(np.array([[0, 0], [4, 0], [0, 4]])), 2)
    slope = Plane.facing(np.array([1, 1, 0]) / math.sqrt(2), math.sqrt(8))
    program = edited([wedge, on(slope, "add", Circle((0, 1), 0.5), 1)], 0, points=((0, 0), (3, 0), (0, 4)))
    assert program.operations[1].plane.normal == pytest.approx([0.8, 0.6, 0])
    assert support(program, 1) == (0, SIDES + 1)


def test_to_next_stops_in_the_hollow_of_a_mesh():
    hollow = on(Plane((0, 0, 0.9)), "subtract", Rectangle((0, 0), 5, 3), 0.8)
    shell = to_mesh(build(Program((BASE, hollow))))
    port = on(RIGHT, "subtract", Circle((0, 0.5), 0.2), 0.1, "to_next")
    assert intent.settle(Program((port,), shell)).operations[0].depth == pytest.approx(0.5)
    assert face_bounds(Program((port,), shell), 0) == pytest.approx(np.array([[-2, 0], [2, 1]]))


def test_what_is_unrelated_is_left_exactly_as_it_was():
    bosses = [on(TOP, "add", RegularPolygon((x, 0), 0.5, 6), 1) for x in (-2, 2)]
    assert edited([BASE, *bosses], 1, depth=3).operations[2] is bosses[1]


def test_a_mirrored_program_is_the_mirrored_solid():
    rounded = Outline(((0, 0), (2, 0), (2, 1), (0, 1.5)), (0, 0.5, 0, 0))
    program = Program(
        (BASE, on(TOP, "add", rounded, 1), on(RIGHT, "add", Rectangle((1, 0.5), 1, 0.4, 0.3), 1))
    )
    matrix = np.diag([-2.0, 2, 2, 1])
    mirrored = build(Program(tuple(transformed(each, matrix) for each in program.operations)))
    expected = build(program).transform(matrix[:3])
    assert (mirrored - expected).volume() + (expected - mirrored).volume() < 1e-6
