"""Loosely drawn half outlines and paths become the revolutions and sweeps that were meant."""

import flat_drawings as flat
import numpy as np
import pytest
from flat_drawings import centre_line, curves, from_the_front, ring, sketched

from free2cad_addon.cad.drawn.revolving import revolution
from free2cad_addon.cad.drawn.sweeping import sweep
from free2cad_addon.cad.evaluation import attach, work_out
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion, Revolution
from free2cad_addon.cad.profile import Circle, Profile, Rectangle, chords
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.sizing import Ruler
from free2cad_addon.errors import Free2CADError
from free2cad_addon.sketch.polyline import length

FRONT = Plane(u=(1, 0, 0), v=(0, 0, 1))
AXIS = np.array([(0, -5), (0, 35)])


def solid(*operations):
    return work_out(Program(operations)).solid


def revolved(strokes, part=None, angle=2 * np.pi, mode="auto", rounded=True):
    return revolution(from_the_front(strokes, rounded), part, angle, mode)


def swept(strokes, diameter=0.0, part=None):
    return sweep(from_the_front(strokes), part, diameter, "auto")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["PULLEY", "SHAFT", "CUP", "BUSH", "BALL"])
def test_a_half_outline_keeps_its_sides_and_they_are_exactly_level(name, seed):
    figure = getattr(flat, name)
    strokes = sketched(curves(figure), seed) + centre_line(figure, seed)
    found, true = revolved(strokes), flat.outline(list(dict.fromkeys(figure)))
    loop = found.profile.outer
    assert (len(loop.points), np.count_nonzero(loop.bulges)) == (
        len(true.points),
        np.count_nonzero(true.bulges),
    )
    assert np.sum(chords(loop.corners()) == 0) == np.sum(chords(true.corners()) == 0)
    assert solid(found).volume() == pytest.approx(
        solid(Revolution("add", FRONT, Profile(true))).volume(), 0.3
    )
    assert solid(found).genus() == (name == "BUSH")
    assert found.strokes == tuple(range(len(strokes)))


@pytest.mark.parametrize("turn", [[[-1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1], [1, 0]]])
def test_the_outline_may_be_on_either_side_of_an_upright_or_a_level_line(turn):
    strokes = [np.array(flat.PULLEY), AXIS]  # as a mouse gives them: corners only
    found = revolved([each @ np.array(turn) for each in strokes])
    assert solid(found).volume() == pytest.approx(
        solid(Revolution("add", FRONT, Profile(flat.outline(flat.PULLEY)))).volume()
    )
    assert abs(np.array(found.plane.v)) == pytest.approx((0, 0, 1) if turn[0][0] else (1, 0, 0))


def test_an_outline_that_stops_short_of_the_line_closes_squarely_onto_it():
    found = revolved([np.array([(10, 0), (20, 30)]), AXIS], angle=np.pi)
    assert solid(found).volume() == pytest.approx(np.pi * 30 * (100 + 200 + 400) / 6, 0.01)


def test_a_round_corner_runs_on_smoothly_and_a_ring_makes_a_torus():
    assert max(revolved([*curves(flat.KNOB), AXIS]).profile.outer.bulges) == pytest.approx(flat.QUARTER)
    assert revolved([ring(20.1, 15, 5.1), AXIS]).profile.outer.radius == pytest.approx(5)


def test_numbers_are_round_unless_they_are_kept_as_drawn():
    strokes = [np.array([(0, 0), (12.3, 0), (12.3, 29.8), (0, 29.8)]), AXIS]
    sizes = [
        np.ptp(revolved(strokes, rounded=each).profile.outer.corners(), axis=0) for each in (True, False)
    ]
    assert sizes[0] == pytest.approx((12, 30))
    assert sizes[1] == pytest.approx((12.3, 29.8), abs=0.1)
    assert Ruler(25.4, inches=True).step(1.0) == pytest.approx(25.4 / 32)


def test_over_a_part_it_turns_about_the_round_face_and_a_notch_cuts_a_groove():
    plate = Extrusion("add", Plane(), Profile(Rectangle((0, 0), 80, 60)), 5)
    post = Extrusion("add", Plane((0, 0, 5)), Profile(Circle((15, 8), 10)), 30)
    part = attach(Program((plate, post)))
    found = revolved(
        [np.array([(25.2, 24), (21, 24), (21, 18), (24.9, 18)]), AXIS + np.array((15.6, 5))], part
    )
    assert (found.mode, found.plane.origin[:2]) == ("subtract", pytest.approx((15, 8)))
    cut = part.solid.volume() - solid(plate, post, found).volume()
    assert cut == pytest.approx(np.pi * (100 - 36) * 6, 0.02)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "points"), [("HANDLE", 4), ("CRANK", 4), ("HOOK", 4), ("ESS", 3)])
def test_a_path_becomes_a_rod(name, points, seed):
    lines = curves(getattr(flat, name))
    found = swept(sketched(lines, seed, 0.7), 3.0)
    assert len(found.points) == points
    assert solid(found).volume() == pytest.approx(np.pi * 1.5**2 * sum(map(length, lines)), 0.08)


def test_a_closed_figure_beside_the_path_is_its_section_and_one_inside_that_makes_a_tube():
    square = np.array([(70, 0), (78, 0), (78, 6), (70, 6), (70, 0)])
    bar = swept([np.array([(0, 0), (50, 0)]), square])
    assert solid(bar).volume() == pytest.approx(50 * 48)
    tube = swept([*curves(flat.HANDLE), ring(80, 10, 4), ring(80.2, 10, 2.5)])
    assert (tube.bend, solid(tube).genus()) == (pytest.approx(10), 1)


@pytest.mark.parametrize("path", [ring(0, 0, 20), np.array([(0, 0), (60, 0), (60, 40), (0, 40), (0, 0)])])
def test_a_closed_path_makes_a_ring(path):
    assert solid(swept([path], 4.0)).genus() == 1


@pytest.mark.parametrize(
    ("read", "strokes", "cause"),
    [
        (revolved, [ring(0, 0, 5)], "no centre line"),
        (revolved, [ring(0, 15, 10), AXIS], "no centre line"),
        (revolved, [np.zeros((1, 2))], "only a dot"),
        (revolved, [ring(10, 5, 3), ring(10, 25, 3), AXIS], "2 separate figures"),
        (swept, [np.zeros((2, 2))], "only a dot"),
        (swept, [AXIS, AXIS + np.array((30, 0))], "2 separate paths"),
        (swept, [AXIS, ring(10, 5, 3), ring(10, 25, 3)], "more than one section"),
        (swept, [*curves(flat.HOOK), ring(70, 0, 15)], "more tightly"),
        (swept, [AXIS + k for k in range(300)], "may have 200"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, strokes, cause):
    with pytest.raises(Free2CADError, match=cause):
        read(strokes)
