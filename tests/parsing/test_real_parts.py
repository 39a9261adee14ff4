"""Features of machined parts that the paper's recipe never makes."""

import numpy as np
import pytest
from test_parse import drawn, is_solid

import free2cad_addon as f2c
from examples.make import FRONT, MM, RIGHT, UP, circle, extrusion, rectangle
from free2cad_addon.cad.profile import Outline

WALL = Outline.through(np.array([[-40, 15], [40, 15], [40, 32], [24, 45], [-24, 45], [-40, 32]]) * MM)
SLOT = Outline.through(np.array([[30, -15], [30, 15], [-30, 15], [-30, -15]]) * MM, np.array([1.0, 0, 1, 0]))
PARTS = {
    "a long rod": [extrusion("add", UP, 0, circle(0, 0, 5), 100)],
    "a thin tube": [
        extrusion("add", UP, 0, circle(0, 0, 20), 60),
        extrusion("subtract", UP, 60, circle(0, 0, 17.5), 60),
    ],
    "a link": [
        extrusion("add", UP, 0, SLOT, 12),
        *(extrusion("subtract", UP, 12, circle(x, 0, 7), 12) for x in (-30, 30)),
    ],
    "a chamfered wall along an edge": [
        extrusion("add", UP, 0, rectangle(0, 0, 80, 60), 15),
        extrusion("add", FRONT, -30, WALL, 14),
    ],
    "a bar on a cylinder's side": [
        extrusion("add", UP, 0, circle(0, 0, 25), 40),
        extrusion("add", RIGHT, 0, rectangle(0, 20, 14, 12), 70),
    ],
    "a pocket under a lid": [
        extrusion("add", UP, 0, rectangle(0, 0, 50, 50), 30),
        extrusion("subtract", UP, 30, rectangle(5, -20, 20, 30), 14),
        extrusion("add", UP, 30, rectangle(0, 0, 80, 76), 12),
    ],
}


@pytest.mark.parametrize("name", PARTS)
def test_it_parses_to_its_solid(name):
    model = f2c.parse(drawn(*PARTS[name]).sketch)
    assert is_solid(model, PARTS[name])
    assert len(model.operations) <= len(PARTS[name])
