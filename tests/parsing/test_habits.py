"""What people put on a drawing besides solid edges, and the small features that they draw by eye."""

from dataclasses import replace

import numpy as np
import pytest
from test_parse import drawn, is_solid

import free2cad_addon as f2c
from benchmarks.plates import perforated_sketch
from examples.make import MM, PROGRAMS, RIGHT, UP, circle, extrusion, rectangle
from free2cad_addon.cad.profile import Outline
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.hand import Hand
from free2cad_addon.parsing.ink.dashes import join_dashes
from models.drawings import Manner

BLOCK = PROGRAMS["block"]
BY_EYE = Manner(Hand(1.8, lopsidedness=2), hidden_lines=0.0)


def test_dashes_are_read_as_hidden_edges_and_belong_to_their_operations():
    drawing = drawn(*BLOCK, manner=Manner(dashed=True))
    model, groups = f2c.parse(drawing.sketch), np.array(drawing.stroke_groups())
    assert len(groups) > 2 * len(drawn(*BLOCK).sketch.strokes)
    assert is_solid(model, BLOCK)
    assert model.hidden_lines == "all"
    assert sum(np.bincount(groups[list(op.strokes)]).max() for op in model.operations) > 0.9 * len(groups)


def test_short_edges_that_line_up_are_not_dashes():
    sketch = perforated_sketch(50)
    assert join_dashes(sketch)[0] is sketch


@pytest.mark.parametrize("habit", ["hatching", "dimensions"])
def test_marks_are_set_aside_and_not_built(habit):
    drawing = drawn(*BLOCK, manner=Manner(habits=(habit,)))
    model = f2c.parse(drawing.sketch)
    marks = {index for index, stroke in enumerate(drawing.pen) if stroke.source[0] < 0}
    assert is_solid(model, BLOCK)
    assert set(model.set_aside) <= marks & set(model.unexplained)
    assert len(model.set_aside) > 0.6 * len(marks)


def test_strokes_that_the_user_groups_are_never_set_aside():
    sketch = drawn(*BLOCK, manner=Manner(habits=("hatching",))).sketch
    aside = f2c.parse(sketch).set_aside
    assert set(f2c.parse(sketch, together=[aside[:2]]).set_aside) == set(aside[2:])


@pytest.mark.parametrize("camera", [True, False])
def test_small_holes_are_read(camera):
    holes = [extrusion("subtract", UP, 8, circle(x, y, 2.5), 8) for x in (-38, 38) for y in (-24, 24)]
    sketch = drawn(extrusion("add", UP, 0, rectangle(0, 0, 100, 70), 8), *holes, manner=BY_EYE).sketch
    assert build(f2c.parse(sketch if camera else replace(sketch, camera=None)).program).genus() == 4


def test_a_fourth_hole_out_of_sight_is_supplied():
    plate, tower = (
        extrusion("add", UP, 0, rectangle(0, 0, 90, 90), 8),
        extrusion("add", UP, 8, circle(0, 0, 22), 50),
    )
    holes = [extrusion("subtract", UP, 8, circle(x, y, 5), 8) for x in (-32, 32) for y in (-32, 32)]
    drawing = drawn(plate, tower, *holes, manner=Manner(hidden_lines=0.0))
    assert len(set(drawing.stroke_groups())) == 5
    assert is_solid(f2c.parse(drawing.sketch), (plate, tower, *holes))


def test_a_rib_rests_on_its_sides():
    bracket = (
        extrusion("add", UP, 0, rectangle(0, 0, 70, 60), 10),
        extrusion("add", UP, 10, rectangle(0, 25, 70, 10), 50),
        extrusion("add", RIGHT, -5, Outline.through(np.array([[-20, 10], [20, 10], [20, 50]]) * MM), 10),
    )
    assert is_solid(f2c.parse(drawn(*bracket, manner=Manner(hidden_lines=0.0)).sketch), bracket)
