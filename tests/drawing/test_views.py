import numpy as np
import pytest
from manifold3d import CrossSection, Manifold

from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.drawing.surface import Surface
from free2cad_addon.drawing.views import View, best_cameras, cleared, framed, ranked_views, standard_angles


def direction(surface, view):
    return framed(surface, view, (100, 100)).back


def test_there_is_a_view_for_each_face_edge_and_corner_of_a_cube(block):
    surface = Surface(block)
    signs = [tuple(np.sign(direction(surface, View(*angles, 0)).round(9))) for angles in standard_angles()]
    assert len(signs) == len(set(signs)) == 26


@pytest.mark.parametrize(
    ("solid", "count"),
    [(lambda: Manifold.sphere(1, 64), 1), (Manifold.cube, 3), (lambda: Manifold.cube((3, 2, 1)), 7)],
    ids=["ball", "cube", "block"],
)
def test_symmetry_leaves_few_distinct_views(solid, count):
    assert len(ranked_views(Surface(to_mesh(solid())))) == count


@pytest.mark.parametrize("side", [(0, 1, 0), (0, -1, 0), (-1, 0, 0), (0, 0, -1)])
def test_the_best_view_is_a_corner_view_of_the_side_with_the_feature(side):
    pocket = Manifold.cube((0.6, 0.6, 0.6), True).translate(0.5 * np.array(side))
    surface = Surface(to_mesh(Manifold.cube((1, 1, 1), True) - pocket))
    back = direction(surface, ranked_views(surface)[0])
    assert back @ side > 0
    assert abs(back).min() > 0.3


def test_a_wall_seen_edge_on_turns_the_view():
    azimuth, elevation = standard_angles()[0]
    wedge = CrossSection([[(0, 0), (1, 0), (np.cos(azimuth), np.sin(azimuth))][::-1]]).extrude(1)
    surface = Surface(to_mesh(wedge))
    turned = cleared(surface, View(azimuth, elevation, 0), hidden_lines=True)
    assert np.radians(5) < abs(turned.azimuth - azimuth) < np.radians(13)


def test_with_hidden_lines_no_view_is_from_below(bracket):
    assert (
        min(camera.back[2] for camera in best_cameras(Surface(bracket), 26, (9, 9), hidden_lines=True)) >= 0
    )


def test_a_long_channel_is_seen_with_its_end():
    surface = Surface(
        to_mesh(Manifold.cube((1, 19, 1)) - Manifold.cube((0.5, 19, 1)).translate((0.25, 0, 0.5)))
    )
    assert abs(direction(surface, ranked_views(surface)[0])[1]) > 0.5


def test_a_plain_part_is_seen_from_the_front_right_and_above(block):
    surface = Surface(block)
    assert np.sign(direction(surface, ranked_views(surface)[0])).tolist() == [1, -1, 1]
