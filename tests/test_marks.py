"""What is drawn straight on a face: marks that cut its wall, and outlines redrawn in part."""

import numpy as np
import pytest
from flat_drawings import PULLEY, curves, from_the_front, outline, rectangle, ring, sketched, slot

from free2cad_addon.cad import edits, features, sizing
from free2cad_addon.cad.drawn.redrawing import with_redrawn
from free2cad_addon.cad.drawn.straight_on import readings
from free2cad_addon.cad.evaluation import attach, work_out
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion, Mirror, Pattern, Revolution, Shell, Sweep
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon, Slot
from free2cad_addon.cad.program import Program
from free2cad_addon.sketch.polyline import norms, on_circle

FRONT = Plane(u=(1, 0, 0), v=(0, 0, 1))
FACE = Plane((0, -9, 0), (1, 0, 0), (0, 0, 1))
PLATE = Extrusion("add", FRONT, Profile(Rectangle((0, 0), 80, 60)), 9)
BLOCK = Extrusion("add", FRONT, Profile(Rectangle((0, 0), 80, 60)), 40)


def bore(x, y, radius):
    return Extrusion("subtract", FACE, Profile(Circle((x, y), radius)), extent="through_all")


def part_of(*operations):
    return attach(Program(operations))


def marked(part, marks, seed=0, looseness=1.0):
    """Each mark is drawn by itself, and misses its place a little."""
    rng = np.random.default_rng(seed)
    misses = rng.uniform(-0.6, 0.6, (len(marks), 2)) * looseness
    strokes = [
        stroke + miss
        for k, (mark, miss) in enumerate(zip(marks, misses, strict=True))
        for stroke in sketched(mark, seed + 3 * k, looseness)
    ]
    found = [each[0] for each in readings(from_the_front(strokes), part)]
    return sorted(found, key=lambda each: each.strokes)


def centres(operations):
    return np.array([each.plane.to_world(np.array(each.profile.outer.centre))[::2] for each in operations])


def with_more(part, operations):
    return work_out(edits.inserted(part, operations))


@pytest.mark.parametrize("seed", range(3))
def test_each_mark_keeps_its_shape(seed):
    hexagon = curves((20, -12) + 9 * on_circle(np.arange(7) * np.pi / 3))
    found = marked(
        part_of(PLATE), [[ring(-25, 15, 6)], slot(15, 15, 26, 8), rectangle(-20, -12, 20, 12), hexagon], seed
    )
    assert [type(each.profile.outer) for each in found] == [Circle, Slot, Rectangle, RegularPolygon]
    assert with_more(part_of(PLATE), found).solid.genus() == 4


@pytest.mark.parametrize("seed", range(3))
def test_corner_holes_come_out_equal_and_mirrored(seed):
    places = np.array([(-32, -22), (32, -22), (32, 22), (-32, 22)])
    found = marked(part_of(PLATE), [[ring(x, y, 3 + 0.1 * k)] for k, (x, y) in enumerate(places)], seed)
    assert len({each.profile.outer.radius for each in found}) == 1
    assert abs(centres(found)) == pytest.approx(np.tile(centres(found)[2], (4, 1)), abs=1e-9)
    assert centres(found) == pytest.approx(places, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_row_comes_out_in_line_and_evenly_spaced(seed):
    found = centres(marked(part_of(PLATE), [[ring(x, 17, 3)] for x in (-30, -18, -6, 6, 18)], seed))
    assert np.diff(found, axis=0) == pytest.approx(np.tile((12, 0), (4, 1)))


@pytest.mark.parametrize("count", [3, 4, 6])
def test_rings_round_an_axis_come_out_on_one_circle(count):
    disc = part_of(Extrusion("add", FRONT, Profile(Circle((0, 0), 40)), 9))
    found = centres(
        marked(disc, [[ring(*place, 4)] for place in 30 * on_circle(np.arange(count) * 2 * np.pi / count)])
    )
    assert norms(found) == pytest.approx(np.full(count, norms(found[0])))
    assert np.ptp(norms(found - np.roll(found, 1, axis=0))) < 1e-9


def test_a_ring_round_a_hole_is_its_counterbore():
    part = part_of(PLATE, bore(21.3, -8.7, 2.5))
    (found,) = marked(part, [[ring(21.3, -8.7, 6)]])
    assert centres([found])[0] == pytest.approx((21.3, -8.7))
    assert (found.mode, found.extent, found.depth) == ("subtract", "blind", 3)


def test_an_outline_over_a_corner_cuts_it_off():
    part = part_of(PLATE)
    found = marked(part, [curves([(25, 35), (45, 15), (47, 36), (25, 35)])], looseness=0.2)
    assert part.solid.volume() - with_more(part, found).solid.volume() == pytest.approx(50 * 9, 0.15)


def blended(is_round):
    part = part_of(BLOCK)
    return with_more(part, [features.blend(part, is_round, features.edges_at(part, [np.zeros(3)], "all"), 4)])


KINDS = {
    "fillet": lambda: blended(True),
    "chamfer": lambda: blended(False),
    "shell": lambda: part_of(BLOCK, Shell(thickness=3, at=((0, -20, 30),))),
    "taper": lambda: part_of(Extrusion("add", FRONT, PLATE.profile, 20, taper=0.3)),
    "pattern": lambda: part_of(PLATE, bore(-30, 20, 2), Pattern(members=("hole",), count=4, spacing=10.0)),
    "mirror": lambda: part_of(PLATE, bore(-30, 20, 2), Mirror(members=("hole",), axes=("x",))),
    "revolution": lambda: part_of(Revolution("add", FRONT, Profile(Rectangle((10, 0), 20, 40)))),
    "sphere": lambda: part_of(Revolution("add", FRONT, Profile(outline([(0, -20, 1), (0, 20)])))),
    "sweep": lambda: part_of(Sweep("add", FRONT, Profile(Circle((0, 0), 8)), ((-30, 0), (30, 0), (30, 40)))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_ring_makes_one_more_opening_in_a_part_of_any_kind(kind):
    part = KINDS[kind]()
    after = with_more(part, marked(part, [[ring(0, 0, 3)]]))
    assert after.solid.genus() == part.solid.genus() + 1
    assert not after.problem_of(len(after.outcomes) - 1)


def test_a_picture_of_a_solid_is_left_to_the_parser():
    assert not marked(part_of(PLATE), [[ring(0, 0, 5)], curves([(10, 0), (20, 10)])])
    assert not marked(part_of(PLATE), [[ring(0, 0, 70)]])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("path", "area"),
    [
        ([(-15, 30), (-15, 18), (15, 18), (15, 30)], -360),
        ([(40, 15), (25, 30)], -112.5),
        ([(40, -15, 1), (40, 15)], np.pi * 15**2 / 2),
    ],
)
def test_redrawing_part_of_an_outline_replaces_that_part(path, area, seed):
    part = part_of(PLATE, bore(-25, -15, 3))
    part = with_more(
        part, [features.blend(part, True, features.edges_at(part, [np.array((-40, -4, -30))], "edge"), 5)]
    )
    (new,) = marked(part, [curves(path)], seed)
    after = with_redrawn(part, new)
    assert (after.solid.volume() - part.solid.volume()) / 9 == pytest.approx(area, 0.25)
    assert [after.problem_of(index) for index in range(3)] == [""] * 3
    assert centres([after.outcomes[1].operation])[0] == pytest.approx((-25, -15))
    assert after.outcomes[2].tools[0].body.box == pytest.approx(part.outcomes[2].tools[0].body.box, abs=0.1)


def test_either_half_of_a_revolution_can_be_redrawn():
    part = part_of(Revolution("add", FRONT, Profile(outline(PULLEY))))
    for side in (1, -1):
        (new,) = marked(part, [curves([(10 * side, 17), (5 * side, 22)])], looseness=0)
        removed = part.solid.volume() - with_redrawn(part, new).solid.volume()
        assert removed == pytest.approx(12.5 * 2 * np.pi * (10 - 5 / 3), 0.02)


def test_redrawing_keeps_a_corners_radius_and_no_size_of_a_renumbered_corner():
    plate = Extrusion("add", FRONT, Profile(outline([(-40, -30), (40, -30), (40, 30), (-40, 30)])), 9)
    part = work_out(edits.set_size(part_of(plate), 0, "corner_radius_3", 6))
    (new,) = marked(part, [curves([(-10, -30), (-10, -40), (10, -40), (10, -30)])], looseness=0)
    loop = with_redrawn(part, new).outcomes[0].operation.profile.outer
    assert {at: radius for at, radius in zip(loop.points, loop.radii, strict=True) if radius} == {(40, 30): 6}


def test_rounding_a_parse_keeps_thin_walls_open_holes_and_even_rows():
    def rounded(*operations):
        part = part_of(*operations)
        slacks = dict.fromkeys(part.program.ids(), 1.2)
        return work_out(sizing.rounded_as_drawn(part, slacks, sizing.Ruler(1000.0), Program()))

    plate = Extrusion("add", FACE, Profile(Rectangle((0, 0), 80.3, 59.6)), 0.42, flip=True)
    plain = rounded(plate, bore(30.4, 20.1, 3.1))
    assert [plain.outcomes[0].sizes[name] for name in ("width", "height", "depth")] == pytest.approx(
        [80, 60, 0.4]
    )
    assert [plain.outcomes[1].sizes[name] for name in ("diameter", "right", "top")] == pytest.approx(
        [6, 10, 10]
    )
    assert rounded(plate, bore(40.15 - 5.4, 0, 5.3)).solid.genus() == 1
    row = centres(
        [each.operation for each in rounded(plate, *(bore(5 + 6.4 * k, 9, 2) for k in range(4))).outcomes[1:]]
    )
    assert np.ptp(np.diff(row[:, 0])) < 1e-9


def test_a_slanted_side_gives_way_so_that_the_other_sizes_are_round():
    drawn = np.array([(0, 0), (16.07, 0), (16.07, 6.13), (7.93, 6.13), (7.93, 31.9), (3.9, 38.1), (0, 38.1)])
    part = part_of(Revolution("add", FRONT, Profile(Outline.through(drawn, np.zeros(7)))))
    slacks = {part.program.operations[0].id: 0.8}
    (pin,) = sizing.rounded_as_drawn(part, slacks, sizing.Ruler(1000.0), Program()).operations
    assert pin.profile.outer.corners() == pytest.approx(drawn.round(), abs=1e-9)


@pytest.mark.parametrize("drift", [-0.12, 0.08, 0.15])
def test_a_ring_whose_ends_pass_each_other_is_still_a_circle(drift):
    turns = np.linspace(0, 1.04, 17)
    spiral = 4 * (1 + drift * turns[:, None]) * on_circle(2 * np.pi * turns)
    ((found, *_),) = readings(from_the_front([spiral]), part_of(PLATE))
    assert isinstance(found.profile.outer, Circle)
