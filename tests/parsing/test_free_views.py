"""Drawings that have no camera, and keep to no view exactly."""

import numpy as np
import pytest

import free2cad_addon as f2c
from examples.pictures import edges, ellipse, of_lines
from free2cad_addon.cad.bodies import bounds
from free2cad_addon.cad.profile import Circle, Rectangle
from free2cad_addon.cad.solid import build


def test_a_lopsided_box_is_a_true_box():
    front = edges([100, 300], [390, 320], [380, 540], [115, 510], [100, 300])
    rest = edges([100, 300], [260, 190], [520, 215], [505, 400], [380, 540]) + edges([390, 320], [520, 215])
    (box,) = f2c.parse(of_lines(*front, *rest, looseness=2)).operations
    assert isinstance(box.profile.outer, Rectangle)


def test_a_leaning_can_is_a_cylinder():
    sides = [[200, 200], [225, 600]], [[500, 200], [520, 590]]
    sketch = of_lines(ellipse(350, 200, 150, 55), ellipse(372, 595, 148, 40, 0.5), *sides, looseness=2)
    (can,) = f2c.parse(sketch).operations
    assert isinstance(can.profile.outer, Circle)


def test_a_house_is_found_inside_its_construction_box():
    def lines(*corners):
        return edges(*([400 + 170 * x + 130 * y, 640 + 55 * x - 70 * y - 190 * z] for x, y, z in corners))

    gable = [(-1, 0), (0, 0), (0, 1.3), (-0.5, 2), (-1, 1.3), (-1, 0)]
    house = lines(*((x, 0, z) for x, z in gable)) + lines(*((x, 1.5, z) for x, z in gable[1:4]))
    house += [line for x, z in gable[1:4] for line in lines((x, 0, z), (x, 1.5, z))]
    scaffold = [
        line for x, y in ((-1, 0), (0, 0), (0, 1.5), (-0.5, 0)) for line in lines((x, y, -0.2), (x, y, 2.2))
    ]
    for z in (0.45, 0.8, 2):
        scaffold += lines((-1.3, 0, z), (0.25, 0, z)) + lines((0, -0.3, z), (0, 1.8, z))
    model = f2c.parse(of_lines(*scaffold, *house * 3))
    solid = build(model.program)
    assert len(model.operations) == 1
    assert solid.volume() / np.ptp(bounds(solid), axis=0).prod() == pytest.approx(1.65 / 2, abs=0.05)
    assert model.unexplained
