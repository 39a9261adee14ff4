"""No profile that the parser returns crosses itself or its holes."""

from contextlib import suppress

import numpy as np
import pytest
from shapely import Polygon

import free2cad_addon as f2c
from examples.pictures import edges, ellipse, of_lines
from free2cad_addon.cad.profile import flatten
from free2cad_addon.parsing.shape import Shape


def is_valid(operation):
    outer, *holes = (flatten(loop, 720) for loop in operation.profile.loops)
    return Polygon(outer, holes).is_valid


@pytest.mark.parametrize(
    ("corners", "bulges", "simple"),
    [
        ((0, 1, 1 + 1j, 1j), (0, 0, 0, 0), True),
        ((0, 2, 1j, 1 + 1j), (0, 0, 0, 0), False),
        ((0, 1, 1 + 0.2j, 0.2j), (0, 0, -0.3, 0), True),
        ((0, 1, 1 + 0.2j, 0.2j), (0, 0, -0.5, 0), False),  # the arc dips through the opposite side
        ((0, 1, 1j), (0, -0.4142, 0), True),  # a fillet, tangent at both ends
        ((0, 1, 0.5j), (0, -0.4, 0), False),  # the arc leaves its corner on the wrong side of the line
    ],
)
def test_arcs_count_when_a_loop_is_checked_for_crossings(corners, bulges, simple):
    assert Shape(tuple(map(complex, corners)), bulges).is_simple == simple


def scrawled_crescent(seed):
    """Two bows between the same ends, which a shaky hand lets touch or cross."""
    rng, along = np.random.default_rng(seed), np.linspace(0, 1, 60)
    heights = (rng.uniform(-30, 30, 3) + np.array([rise, 0, 0]) for rise in (170, 120))
    bows = (np.sin(np.pi * np.outer(along, [1, 2, 3])) @ height for height in heights)
    return of_lines(*(np.column_stack([100 + 600 * along, 500 - bow]) for bow in bows), looseness=2)


@pytest.mark.parametrize("seed", range(2, 9))
def test_a_scrawled_outline_is_refused_or_does_not_cross_itself(seed):
    with suppress(f2c.Free2CADError):
        assert all(map(is_valid, f2c.parse(scrawled_crescent(seed)).operations))


def test_holes_that_are_made_equal_do_not_grow_through_the_outline():
    outline = edges([100, 100], [700, 100], [700, 700], [100, 700], [100, 100])
    rims = ellipse(260, 260, 133, 133), ellipse(540, 290, 133, 133), ellipse(400, 568, 125, 125)
    strokes = tuple(np.array(path, float) for path in (*outline, *rims))
    (plate,) = f2c.parse(f2c.Sketch(strokes, (800, 800))).operations
    assert len(plate.profile.holes) == 3
    assert is_valid(plate)
