"""Drawings with many small features."""

from dataclasses import replace

import numpy as np
import pytest

import free2cad_addon as f2c
from benchmarks.plates import TOP, crowded_plate, perforated_plate
from benchmarks.sameness import same_solid
from examples.make import VIEW
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Circle, Profile
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.hand import Hand, draw
from free2cad_addon.parsing import windows
from free2cad_addon.parsing.ink.body import body_among_features
from models.drawings import Manner, draw_program


def drawn(program, **manner):
    return draw_program(np.random.default_rng(1), program, VIEW, Manner(**manner))


def sieve():
    """Twenty-five holes, of two sizes."""
    plate, *features = perforated_plate(26).operations
    rims = [Circle(each.profile.outer.centre, (0.006, 0.008)[k % 2]) for k, each in enumerate(features)]
    return Program((plate, *(Extrusion("subtract", TOP, Profile(rim), plate.depth) for rim in rims)))


def test_the_body_is_told_from_many_features_and_a_small_drawing_is_left_whole():
    drawing = drawn(perforated_plate(30))
    own = np.flatnonzero(np.array(drawing.stroke_groups()) == 0)
    assert set(own) <= set(body := body_among_features(drawing.sketch))
    assert len(body) < len(own) + 4
    assert body_among_features(drawn(perforated_plate(5)).sketch) is None


def test_windows_work_without_the_networks():
    model = f2c.parse(drawn(sieve(), hidden_lines=0.0).sketch, networks=False)
    assert sum(each.name == "Hole" for each in model.operations) >= 23


def test_many_rims_become_holes_of_their_two_sizes():
    program = sieve()
    model = f2c.parse(drawn(program, hidden_lines=0.0).sketch)
    owned = [stroke for each in model.operations for stroke in each.strokes]
    assert sorted([*owned, *model.unexplained]) == list(range(46))
    assert same_solid(build(program), build(model.program))
    assert sorted({hole.profile.outer.radius for hole in model.operations[1:]}) == pytest.approx(
        [0.006, 0.008], rel=0.08
    )


def test_each_feature_of_a_crowded_plate_has_its_own_strokes_and_runners_up():
    drawing = drawn(crowded_plate(np.random.default_rng(0), 20))
    model, groups = f2c.parse(drawing.sketch), np.array(drawing.stroke_groups())
    assert same_solid(build(drawing.program), build(model.program))
    assert sorted(np.median(groups[list(each.strokes)]) for each in model.operations) == list(range(20))
    assert {other.strokes for other in model.other_readings(19)} == {model.operations[19].strokes}


def test_many_features_drawn_on_a_part_leave_the_part_as_it_was():
    program = sieve()
    drawing, plate = drawn(program, hidden_lines=0.0), replace(program, operations=program.operations[:1])
    model = f2c.parse(drawing.sketch.only(np.flatnonzero(drawing.stroke_groups())), context=plate)
    assert model.operations[0] == plate.operations[0]
    assert same_solid(build(program), build(model.program))


def test_no_more_operations_are_read_than_a_program_may_have(monkeypatch):
    monkeypatch.setattr(windows, "MAX_OPERATIONS", 20)
    model = f2c.parse(drawn(sieve(), hidden_lines=0.0).sketch)
    assert (len(model.operations), model.sure) == (20, False)


def test_a_flat_drawing_with_many_holes_stays_one_plate_and_its_holes_are_equal():
    turn = np.linspace(0, 2 * np.pi, 60)
    rim = 25 * np.column_stack([np.cos(turn), np.sin(turn)])
    curves = [np.array([[50.0, 50], [750, 50], [750, 550], [50, 550], [50, 50]])[k : k + 2] for k in range(4)]
    curves += [rim + np.array([x, y]) for x in range(130, 700, 180) for y in range(130, 500, 170)]
    strokes = tuple(each.points for each in draw(curves, Hand(0.7), np.random.default_rng(0)))
    (plate,) = f2c.parse(f2c.Sketch(strokes, (800, 600))).operations
    assert len(plate.profile.holes) == 12
    assert np.ptp([hole.radius for hole in plate.profile.holes]) < 1e-12


def test_hatching_on_a_block_is_reported_and_not_built():
    sketch = drawn(Program(perforated_plate(5).operations[:1])).sketch
    spots = np.random.default_rng(0).uniform(420, 580, (200, 2))
    hatched = replace(
        sketch, strokes=(*sketch.strokes, *(spot + np.array([[0, 0], [9, 16]]) for spot in spots))
    )
    model = f2c.parse(hatched)
    assert len(model.operations) == 1
    assert len(model.unexplained) > 150
