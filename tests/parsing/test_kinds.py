"""One drawing gives the stack that an engineer would build."""

import math
from dataclasses import replace

import numpy as np
import pytest

from free2cad_addon.cad import features
from free2cad_addon.cad.evaluation import attach
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion, Hole, Pattern, Revolution, Shell
from free2cad_addon.cad.parts import separate
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.hand import Hand
from free2cad_addon.errors import Free2CADError
from free2cad_addon.parsing.layouts import circle_through, grid_through
from free2cad_addon.parsing.loft import Loft
from free2cad_addon.parsing.model import Model
from free2cad_addon.parsing.parse import parse
from free2cad_addon.parsing.prism import Prism
from free2cad_addon.parsing.report import checked
from free2cad_addon.parsing.shape import Shape
from free2cad_addon.sketch.curves import cut, trace
from models.drawings import Manner, draw_program

BACK = np.array([0.5, -0.7, 0.5]) / math.sqrt(0.99)
UP = np.array([0.0, 0.0, 1.0])
BLOCK = Extrusion("add", Plane(), Profile(Rectangle((0, 0), 1, 0.7)), 0.4)


def turned(rims, bulges):
    corners = np.array([(0, 0), *rims, (0, rims[-1][1])], float)
    return Revolution(
        "add", Plane(v=(0, 0, 1)), Profile(Outline.through(corners, np.array([0, *bulges, 0, 0])))
    )


def hole(level, at, radius, **more):
    return Hole(Plane.facing(UP, level), Profile(Circle(at, radius)), level, "through_all", **more)


def blended(is_round, point, pick, size):
    sharp = attach(Program((BLOCK,)))
    edges = features.edges_at(sharp, [np.array(point)], pick)
    return (*sharp.program.operations, features.blend(sharp, is_round, edges, size))


FLANGE = (
    turned([(0.5, 0), (0.5, 0.12), (0.28, 0.12), (0.18, 0.45)], [0, 0, 0]),
    hole(0.45, (0, 0), 0.09),
    hole(0.12, (0.39, 0), 0.05, id="bolt"),
    Pattern(members=("bolt",), arrangement="circle", count=6),
)
PARTS = {
    "knob": ((turned([(0.4, 0), (0.2, 0.3), (0.2, 0.65)], [0, 0.5]),), "revolution"),
    "flange": (FLANGE, "revolution extrusion extrusion pattern"),
    "fillet": (blended(True, (0, -0.35, 0.2), "face", 0.1), "extrusion fillet"),
    "chamfer": (blended(False, (0, 0, 0.4), "face", 0.08), "extrusion chamfer"),
    "taper": ((replace(BLOCK, taper=0.35),), "extrusion"),
    "countersink": (
        (BLOCK, hole(0.4, (0.1, 0), 0.07, style="countersink", head_diameter=0.3)),
        "extrusion hole",
    ),
    "counterbore": (
        (BLOCK, hole(0.4, (0.1, 0), 0.08, style="counterbore", head_diameter=0.36, head_depth=0.12)),
        "extrusion hole",
    ),
    "shell": ((BLOCK, Shell(thickness=0.06, at=((0, 0, 0.4),))), "extrusion shell"),
    "grid": (
        (
            BLOCK,
            hole(0.4, (-0.3, -0.17), 0.06, id="pin"),
            Pattern(members=("pin",), count=3, count_2=2, spacing=0.3, spacing_2=0.34),
        ),
        "extrusion extrusion pattern",
    ),
    "cylinder": ((replace(BLOCK, profile=Profile(Circle((0, 0), 0.4))),), "extrusion"),
}


def sketch_of(operations, hidden_lines=1.0, hand=0.5, seed=3):
    program = attach(Program(operations)).program
    return draw_program(np.random.default_rng(seed), program, BACK, Manner(Hand(hand), hidden_lines)).sketch


@pytest.mark.parametrize("name", PARTS)
def test_each_kind_is_read_as_itself(name):
    operations, kinds = PARTS[name]
    model = parse(sketch_of(operations))
    found, truth = build(model.program), build(Program(operations))
    assert sorted(each.KIND for each in model.operations) == sorted(kinds.split())
    assert found.genus() == truth.genus()
    assert found.volume() == pytest.approx(truth.volume(), rel=0.12)


def test_round_corners_keep_their_radius():
    plate = replace(BLOCK, profile=Profile(Rectangle((0, 0), 1, 0.7, rounding=0.18)))
    found, *fillets = parse(sketch_of((plate,), hidden_lines=0.0)).operations
    radii = [each.radius for each in fillets] or [found.profile.outer.rounding]
    assert radii == pytest.approx([0.18], rel=0.25)


def test_a_slot_drawn_in_one_stroke_is_no_line():
    turns = np.linspace(-np.pi / 2, np.pi / 2, 12)
    end = 0.2 + 0.015 * np.exp(1j * turns)
    spots = np.concatenate([[-0.2 - 0.015j], end, -end[:-1]])
    traced = trace([np.column_stack([spots.real, spots.imag])])
    (curve,) = cut(traced, np.zeros(len(traced.points)), np.full(len(traced.points), 0.8))
    assert not curve.straight


def test_a_shape_with_a_side_of_no_length_is_no_candidate():
    assert not Prism(np.eye(3), Shape.polygon([0j, 1 + 0j, 1 + 0j, 1j]), 0.0, 1.0).is_valid


def test_an_operation_that_cannot_be_made_is_not_passed_as_sure():
    camera = sketch_of((BLOCK,)).camera
    too_round = replace(blended(True, (0, 0, 0.4), "face", 0.05)[1], typed=(), radius=5.0)
    model = checked(Model(Program((replace(BLOCK, id="base"), too_round)), camera), 0)
    assert (model.sure, model.doubtful) == (False, (1,))
    with pytest.raises(Free2CADError):
        checked(Model(Program((turned([(0.1, 0), (0.1, 1)], [-0.9]),)), camera), 0)


def test_a_bolt_circle_supplies_the_holes_that_are_out_of_sight():
    tall = turned([(0.5, 0), (0.5, 0.12), (0.28, 0.12), (0.24, 0.8)], [0, 0, 0])
    model = parse(sketch_of((tall, *FLANGE[2:]), hidden_lines=0.0))
    assert model.operations[-1].count == 6
    assert build(model.program).genus() == 6


@pytest.mark.parametrize("seed", range(6))
def test_a_loosely_drawn_box_gets_no_fillet(seed):
    assert [each.KIND for each in parse(sketch_of((BLOCK,), 0.0, 1.6, seed)).operations] == ["extrusion"]


def test_objects_of_other_kinds_are_told_apart():
    beside = replace(BLOCK, plane=Plane((3, 0, 0)))
    programs = separate(Program((*FLANGE, beside)))
    assert [len(each.operations) for each in programs] == [4, 1]


def test_layouts_have_places_for_what_is_missing():
    ring = circle_through(2 + np.exp(1j * (0.2 + np.array([0, 1, 2, 5]) * math.tau / 8)), 2, 0.05)
    grid = grid_through(np.array([0, 1, 3, 2j, 2 + 2j, 3 + 2j]), 0.05)
    assert (ring.counts, grid.counts, grid.spacing) == ((8, 1), (4, 2), pytest.approx(1 + 2j))
    assert grid_through(np.array([0, 1, 2.4 + 0.7j]), 0.05) is None


def test_a_candidate_whose_outline_crosses_itself_raises_nothing():
    outline = np.array([3 + 3j, 1j, 1, 2 + 3j, 3j, 2, 1 + 2j])
    rings = np.array([np.column_stack([outline.real, outline.imag, np.full(7, z)]) for z in (0.0, 1.0)])
    assert abs(Loft(rings, outline, narrows=True).solid.volume()) < 9
