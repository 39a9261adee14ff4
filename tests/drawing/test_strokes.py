import numpy as np
import pytest
import shapely

from free2cad_addon import runtime
from free2cad_addon.drawing import generator
from free2cad_addon.drawing.beziers import Spans, starting_points
from free2cad_addon.drawing.generator import NETWORK, generate
from free2cad_addon.drawing.optimiser import optimise, polished
from free2cad_addon.sketch.polyline import on_circle

ELLIPSE = on_circle(np.linspace(0.4, 0.4 + 2 * np.pi, 49)) * (0.4, 0.15)
ELLIPSE[-1] = ELLIPSE[0]
HOOK = np.vstack([[0.5, 0.1], 0.1 * on_circle(np.linspace(np.pi / 2, 1.5 * np.pi, 25))])
CURVES = [ELLIPSE, HOOK, np.array([[0, 0], [0.3, 0.4]])]


def error(spans, controls):
    """The largest Hausdorff distance between a curve and its stroke."""
    pairs = zip(CURVES, spans.polylines(controls), strict=True)
    return max(shapely.hausdorff_distance(*map(shapely.LineString, pair)) for pair in pairs)


def test_a_loop_has_four_starting_points_and_a_line_one():
    assert np.bincount(Spans.along(CURVES).curve).tolist() == [4, 3, 1]


def test_a_bezier_starts_where_a_line_meets_an_arc_and_at_a_corner():
    assert starting_points(HOOK)[0][1] == pytest.approx(0.5)
    assert starting_points(np.array([[0, 0], [0.3, 0], [0.3, 0.2]]))[1] == {0.3}


def test_the_optimiser_closes_in_on_the_contours():
    spans = Spans.along(CURVES)
    steps = list(optimise(spans, spans.chords(), 600))
    assert error(spans, spans.chords()) > error(spans, steps[20]) > 0.002 > error(spans, steps[-1])


def test_the_generator_fits_in_one_pass_and_polish_keeps_loops_closed():
    spans = Spans.along(CURVES)
    controls = generate(spans, runtime.load(NETWORK, "cpu"))
    loop = spans.polylines(polished(spans, controls))[0]
    assert error(spans, controls) < 0.005 < error(spans, spans.chords()) / 10
    assert loop[0] == pytest.approx(loop[-1])


def test_a_long_drawing_is_generated_in_several_passes(monkeypatch):
    monkeypatch.setattr(generator, "AT_ONCE", 3)
    spans = Spans.along(CURVES)
    assert error(spans, generate(spans, runtime.load(NETWORK, "cpu"))) < 0.01
