import numpy as np
import pytest
import shapely
from manifold3d import Manifold

from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.drawing.draw import draw
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import diagonal, length, on_circle


def share_drawn(drawing, points):
    strokes = drawing.sketch.strokes
    distances = shapely.distance(
        shapely.points(drawing.sketch.camera.project(points)), shapely.MultiLineString(strokes)
    )
    return (distances < 0.01 * diagonal(np.concatenate(strokes))).mean()


@pytest.mark.parametrize("budget", [1, 2, 7, 16, 21, 32])
def test_the_budget_is_met(plate, budget):
    assert len(draw(plate, strokes=budget).sketch.strokes) == budget


def test_a_tight_budget_loses_no_hole_nor_the_outline(plate, hole_centres):
    drawing = draw(plate, strokes=15, looseness=0)
    rim = np.pad(0.16 * on_circle(np.linspace(0, 2 * np.pi, 30)), ((0, 0), (0, 1)))
    assert [share_drawn(drawing, rim + centre) for centre in hole_centres] == [1] * 12
    assert share_drawn(drawing, np.array([[1.6, 0, 0.1], [1.6, 2, 0.1], [0, 1, 0.1], [3.2, 1, 0.1]])) == 1


def test_the_automatic_budget_keeps_every_hole_of_a_sieve():
    centres = [(x + 1.0, y + 1.0, 0.2) for x in range(9) for y in range(9)]
    drills = [Manifold.cylinder(1, 0.3, quality=24, center=True).translate(centre) for centre in centres]
    drawing = draw(to_mesh(Manifold.cube((10, 10, 0.2)) - sum(drills, Manifold())), looseness=0)
    assert share_drawn(drawing, np.array(centres) + np.array([0.3, 0, 0])) == 1


def test_few_strokes_run_on_round_corners(block):
    few, all_edges = (draw(block, strokes=count, looseness=0).sketch.strokes for count in (3, 9))
    assert sum(map(length, few)) == pytest.approx(sum(map(length, all_edges)), rel=0.02)


def test_a_small_hole_outranks_the_second_line_of_a_chamfer():
    disc = Manifold.cylinder(0.3, 1, quality=64) + Manifold.cylinder(0.015, 1, 0.985, 64).translate(
        (0, 0, 0.3)
    )
    drawing = draw(to_mesh(disc - Manifold.cylinder(1, 0.09, quality=32)), strokes=3, looseness=0)
    assert share_drawn(drawing, np.array([[0.09, 0, 0.315], [-0.09, 0, 0.315]])) == 1


def test_spare_strokes_go_over_some_edges_but_not_all(block):
    assert len(draw(block, strokes=100).sketch.strokes) == 13
    assert len(draw(block, strokes=100, looseness=0).sketch.strokes) == 9


def test_edges_that_coincide_in_a_view_are_drawn_once():
    front = Camera.orbit(0, 0, np.zeros(3), 100, np.zeros(2))
    drawing = draw(
        to_mesh(Manifold.cylinder(2, 0.5, quality=48)), camera=front, hidden_lines=True, looseness=0
    )
    assert sorted(map(length, drawing.sketch.strokes)) == pytest.approx([100, 100, 200, 200], abs=2)


def test_large_shapes_come_before_details(plate):
    sizes = [diagonal(stroke) for stroke in draw(plate, looseness=0).sketch.strokes]
    assert min(sizes[:4]) > 3 * max(sizes[-12:])
