"""The parser through its public API, on drawings whose solid is known."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import free2cad_addon as f2c
from benchmarks.sameness import same_solid
from examples.make import FRONT, PROGRAMS, UP, VIEW, circle, extrusion, rectangle, sketch_of
from free2cad_addon.cad.bodies import bounds
from free2cad_addon.cad.parts import separate
from free2cad_addon.cad.profile import Circle, Rectangle
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from models.drawings import Manner, draw_program

EXAMPLES = Path(__file__).parents[2] / "examples"


def drawn(*operations, manner=None, seed=0):
    return draw_program(np.random.default_rng(seed), Program(operations), VIEW, manner or Manner())


def is_solid(model, operations):
    return same_solid(build(Program(tuple(operations))), build(model.program))


def lines(*strokes, projection=None):
    return f2c.Sketch.from_dict({"size": [800, 800], "strokes": strokes, "projection": projection})


def ring(x, y, across, up):
    angles = np.linspace(0, 2 * np.pi, 50)
    return np.column_stack([x + across * np.cos(angles), y + up * np.sin(angles)])


@pytest.mark.parametrize("name", PROGRAMS)
def test_examples_parse_to_their_solids(name):
    model = f2c.parse(f2c.Sketch.from_dict(json.loads((EXAMPLES / f"{name}.json").read_text())))
    assert is_solid(model, PROGRAMS[name])
    assert len(model.operations) <= len(PROGRAMS[name]) + (name == "bracket")  # an angle may be two boxes


@pytest.mark.parametrize("networks", [True, False])
def test_profiles_are_named_and_the_hole_goes_through(networks):
    model = f2c.parse(sketch_of("block"), networks=networks)
    found = {op.name: (type(op.profile.outer), op.extent) for op in model.operations}
    assert found == {
        "Base": (Rectangle, "blind"),
        "Boss": (Rectangle, "blind"),
        "Hole": (Circle, "through_all"),
    }
    assert model.sure
    assert model.provider == ("CPUExecutionProvider" if networks else "")


def test_strokes_are_grouped_and_a_stray_one_is_reported():
    drawing = drawn(*PROGRAMS["block"])
    stray = np.array([[900.0, 120.0], [915.0, 128.0]])
    model = f2c.parse(replace(drawing.sketch, strokes=(*drawing.sketch.strokes, stray)))
    truth = np.array(drawing.stroke_groups())
    assert {op.strokes for op in model.operations} == {tuple(np.flatnonzero(truth == g)) for g in range(3)}
    assert model.unexplained == (len(truth),)


def test_a_long_unexplained_stroke_leaves_it_unsure():
    sketch = sketch_of("block")
    wave = np.column_stack([np.linspace(250, 750, 60), 520 + 40 * np.sin(np.linspace(0, 9, 60))])
    model = f2c.parse(replace(sketch, strokes=(*sketch.strokes, wave)))
    assert len(sketch.strokes) in model.unexplained
    assert not model.sure


def test_a_tidy_box_has_no_other_whole_reading():
    sketch = drawn(PROGRAMS["block"][0]).sketch
    model = f2c.parse(sketch, runner_up=1)
    assert model.program == f2c.parse(sketch).program
    assert "no further whole reading" in model.warnings[0]


def test_the_same_drawing_gives_the_same_program():
    assert f2c.parse(sketch_of("hammer")).program == f2c.parse(sketch_of("hammer")).program


def test_a_cut_without_a_floor_stops_after_one_wall():
    tray = (
        extrusion("add", UP, 0, rectangle(0, 0, 80, 60), 40),
        extrusion("subtract", UP, 40, rectangle(0, 0, 64, 44), 32),
    )
    port = extrusion("subtract", FRONT, 30, circle(0, 22, 8), 8)
    drawing = drawn(*tray, port, manner=Manner(hidden_lines=0.0))
    rim = max(
        (s for s, g in zip(drawing.sketch.strokes, drawing.stroke_groups(), strict=True) if g == 2), key=len
    )
    model = f2c.parse(replace(drawing.sketch, strokes=(rim,)), context=Program(tray))
    assert model.operations[:2] == tray
    assert model.operations[2].extent == "to_next"
    assert is_solid(model, (*tray, port))


def test_regularising_makes_holes_equal_and_can_be_switched_off():
    holes = [extrusion("subtract", UP, 10, circle(x, 0, 8), 10) for x in (-24, 24)]
    sketch = drawn(extrusion("add", UP, 0, rectangle(0, 0, 90, 40), 10), *holes).sketch
    tidy, raw = (
        [op.profile.outer for op in f2c.parse(sketch, regularise=on).operations] for on in (True, False)
    )
    assert tidy[1].radius == pytest.approx(tidy[2].radius, rel=1e-6)
    assert tidy[1].centre[1] == pytest.approx(tidy[0].centre[1], abs=1e-7)
    assert raw[1].radius != pytest.approx(raw[2].radius, rel=1e-6)


def test_an_oblique_box_without_a_camera_is_a_true_box():
    front = [[100, 300], [400, 300], [400, 500], [100, 500], [100, 300]]
    model = f2c.parse(
        lines(front, [[100, 300], [220, 200], [520, 200], [520, 400], [400, 500]], [[400, 300], [520, 200]])
    )
    solid = build(model.program)
    size = np.ptp(bounds(solid), axis=0)
    assert solid.volume() == pytest.approx(size.prod())
    assert size[0] / size[2] == pytest.approx(1.5, rel=0.05)


def test_a_flat_drawing_is_one_plate_with_holes():
    outline = [[100, 200], [700, 200], [700, 500], [100, 500], [100, 200]]
    (plate,) = f2c.parse(lines(outline, ring(250, 350, 60, 60), ring(550, 350, 60, 60))).operations
    assert plate.profile.outer.width / plate.profile.outer.height == pytest.approx(2, rel=0.02)
    assert [hole.radius / plate.profile.outer.width for hole in plate.profile.holes] == pytest.approx(
        [0.1] * 2, rel=0.05
    )


def test_separate_objects_become_separate_parts():
    objects = (
        extrusion("add", UP, 0, rectangle(-50, -30, 30, 30), 20),
        extrusion("add", UP, 0, circle(40, 30, 15), 30),
    )
    model = f2c.parse(drawn(*objects).sketch)
    assert is_solid(model, objects)
    assert len(separate(model.program)) == 2
    assert model.unexplained == ()


def test_other_readings_differ_from_the_one_chosen():
    model = f2c.parse(sketch_of("block"))
    boss = next(index for index, op in enumerate(model.operations) if op.name == "Boss")
    others = model.other_readings(boss)
    assert others
    assert model.operations[boss] not in others


def test_the_search_runs_in_steps_and_ends_with_the_answer():
    steps = list(f2c.search(sketch_of("block")))
    assert len(steps) > 5
    assert steps[-1].program == f2c.parse(sketch_of("block")).program


TOP = [[1000, 0, 0, 400], [0, -1000, 0, 400], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("sketch", "message"),
    [
        (lines(), "no strokes"),
        (lines([[5, 5]], [[9, 9], [9, 9]]), "only dots"),
        (lines([[100, 100], [500, 300]]), "do not show a solid"),
        (lines([[100, 100], [500, 100]], [[100, 300], [500, 300]], projection=TOP), "three-quarter view"),
        (lines(400 + np.random.default_rng(1).normal(0, 25, (200, 2)).cumsum(axis=0)), "do not show a solid"),
    ],
)
def test_bad_input_says_what_to_do(sketch, message):
    with pytest.raises(f2c.Free2CADError, match=message):
        f2c.parse(sketch)
