import math
from dataclasses import replace

import numpy as np
import pytest

import free2cad_addon as f2c
from benchmarks.exports import READERS
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon


@pytest.fixture
def odd_plate():
    """A clockwise outline with a bulge, a dent and a repeated corner, and holes of three kinds."""
    outer = Outline(((0, 0), (0, 0.04), (0, 0.04), (0.06, 0.04), (0.06, 0)), (-1.3, 0, 0.2, 0, 0))
    holes = (
        Circle((0.005, 0.02), 0.005),
        RegularPolygon((0.025, 0.015), 0.008, 3, 0.4),
        Outline(((0.04, 0.01), (0.055, 0.01)), (0.0, 1.0)),
    )
    plane = Plane((0.01, 0.02, 0.03), (0.0, 0.6, 0.8), (1.0, 0.0, 0.0))
    return f2c.Program((Extrusion("add", plane, Profile(outer, holes), 0.005),))


@pytest.fixture(
    params=[
        ("a\nraise SystemExit\ncube(99);", '"""; cube(99); /*', "x\rraise SystemExit #\u2028cube(99);\\"),
        ("穴", "穴", "1 */ import"),
        ("Hole", "hole", "HÖLE"),
    ]
)
def badly_named(plate, request):
    named = zip(plate.operations, request.param, strict=True)
    return f2c.Program(tuple(replace(operation, name=name) for operation, name in named))


@pytest.fixture
def check_script_edits(plate, tmp_path):
    """A thicker, wider plate must lift its boss, carry the lug on its side, and keep its hole open."""

    def check(ending):
        side, path = Plane.facing(np.array([1.0, 0.0, 0.0]), 0.03), tmp_path / f"part{ending}"
        lug = Extrusion("add", side, Profile(Rectangle((0.0, 0.005), 0.01, 0.004)), 0.005, name="Lug")
        f2c.export(f2c.Program((*plate.operations, lug)), path)
        text = path.read_text().replace("plate_depth = 10", "plate_depth = 25")
        path.write_text(text.replace("plate_width = 60", "plate_width = 70"))
        volume = 70 * 40 * 25 + 16 * 12 * 14 - math.pi * 6**2 * 25 + 10 * 4 * 5
        assert READERS[ending](path)[0] == pytest.approx(volume, rel=2e-4)

    return check
