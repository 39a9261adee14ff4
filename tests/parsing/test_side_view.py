"""A flat outline about a centre line is turned."""

from itertools import pairwise

import numpy as np
import pytest

import free2cad_addon as f2c
from examples.pictures import edges, ellipse, of_lines
from free2cad_addon.cad.solid import build
from free2cad_addon.parsing.ink.tracing import Tracing
from free2cad_addon.parsing.networks import Networks
from free2cad_addon.parsing.propose.side_view import read_side_view

UPPER = [[100, 400], [100, 340], [280, 340], [280, 280], [480, 280], [700, 360], [700, 400]]
LOWER = [[x, 800 - y] for x, y in UPPER]
SHAFT = edges(*UPPER[1:-1], *LOWER[-2:0:-1], UPPER[1])
SHOULDERS = [[[280, 340], [280, 460]], [[480, 280], [480, 520]]]
AXIS = [[[60, 400], [745, 400]]]
CHAIN = [[[x + a, 400], [x + b, 400]] for x in range(60, 700, 140) for a, b in ((0, 105), (117, 128))]


def turned(paths, upright):
    return [np.array(path)[:, :: 1 - 2 * upright] for path in paths]


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("marks", [AXIS, CHAIN, CHAIN + SHOULDERS], ids=["line", "chain", "shoulders"])
def test_a_shaft_in_side_view_is_turned(marks, upright):
    model = f2c.parse(of_lines(*turned(SHAFT + marks, upright)))
    assert [each.KIND for each in model.operations] == ["revolution"]
    frusta = [(x - w) * (r * r + r * s + s * s) for (w, r), (x, s) in pairwise(np.subtract(UPPER, (0, 400)))]
    length = np.ptp(model.mesh()[0], axis=0).max()
    assert build(model.program).volume() / length**3 == pytest.approx(np.pi / 3 * sum(frusta) / 600**3, 0.1)


def test_a_circle_about_a_centre_line_is_a_ball():
    model = f2c.parse(of_lines(ellipse(400, 400, 250, 250), *AXIS))
    across = np.ptp(model.mesh()[0], axis=0)
    assert build(model.program).volume() / across.prod() == pytest.approx(np.pi / 6, 0.08)
    assert across.min() > 0.9 * across.max()


NOT_TURNED = {
    "no centre line": SHAFT,
    "crossed centre lines": [ellipse(400, 400, 250, 250), *AXIS, [[400, 110], [400, 690]]],
    "a hole": [*SHAFT, *AXIS, ellipse(380, 400, 60, 60)],
    "lopsided": [*edges(*UPPER, [700, 620], [100, 620], UPPER[0]), *AXIS],
    "a rim in sight": [
        ellipse(160, 400, 45, 150),
        ellipse(640, 400, 45, 150),
        *([[160, y], [640, y]] for y in (250, 550)),
        *AXIS,
    ],
}


@pytest.mark.parametrize("name", NOT_TURNED)
def test_what_is_no_side_view_is_left_to_the_other_stages(name):
    assert read_side_view(Tracing.of(of_lines(*NOT_TURNED[name]), Networks.on("cpu"))) is None
