import math

import numpy as np
import pytest
from manifold3d import Manifold

from free2cad_addon.cad import contours as module
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.contours import chains, contours, drawn_edges, hidden, split_by_visibility
from free2cad_addon.cad.geometry import Mesh
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import length

CUBE = to_mesh(Manifold.cube((1, 1, 1), True))
CYLINDER = to_mesh(Manifold.cylinder(1, 0.5, quality=48, center=True))


def view(distance=math.inf):
    return Camera.orbit(-1.0, 0.5, np.zeros(3), 100, np.zeros(2), distance)


def edge_set(mesh):
    return {frozenset(pair) for pair in drawn_edges(mesh, view()).vertices.tolist()}


@pytest.mark.parametrize("distance", [math.inf, 4.0])
def test_a_cube_shows_nine_of_its_twelve_edges(distance):
    curves = contours(CUBE, view(distance))
    pieces = split_by_visibility(curves, CUBE, view(distance))
    assert [length(curve.points) for curve in curves] == pytest.approx([1] * 12)
    assert sum(length(piece.points) for piece in pieces if not piece.hidden) == pytest.approx(9, abs=0.05)
    assert sum(length(piece.points) for piece in pieces) == pytest.approx(12)


def test_a_cylinder_has_two_closed_rims_and_two_silhouettes():
    curves = contours(CYLINDER, view())
    rims = [curve.points for curve in curves if not curve.smooth]
    assert [length(curve.points) for curve in curves if curve.smooth] == pytest.approx([1, 1])
    assert [length(rim) for rim in rims] == pytest.approx([math.pi] * 2, rel=0.01)
    assert all((rim[0] == rim[-1]).all() for rim in rims)


def test_half_of_a_cylinders_far_rim_is_hidden():
    pieces = split_by_visibility(contours(CYLINDER, view()), CYLINDER, view())
    behind = [piece.points for piece in pieces if piece.hidden]
    assert sum(map(length, behind)) == pytest.approx(math.pi / 2, rel=0.06)
    assert np.concatenate(behind)[:, 2] == pytest.approx(-0.5)


def test_winding_changes_no_edge():
    flipped = np.random.default_rng(0).random(len(CYLINDER.triangles)) < 0.5
    triangles = np.where(flipped[:, None], CYLINDER.triangles[:, ::-1], CYLINDER.triangles)
    assert edge_set(Mesh(CYLINDER.vertices, triangles)) == edge_set(CYLINDER)


def test_an_open_sheet_shows_its_border_and_not_its_diagonal():
    corners = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
    sheet = Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))
    assert edge_set(sheet) == {frozenset((k, (k + 1) % 4)) for k in range(4)}


@pytest.mark.parametrize("pairs_at_once", [10**9, 2_000])
def test_a_ball_hides_exactly_what_is_behind_it(monkeypatch, pairs_at_once):
    monkeypatch.setattr(module, "PAIRS_AT_ONCE", pairs_at_once)
    ball, camera = to_mesh(Manifold.sphere(1, 48)), view()
    points = np.random.default_rng(0).uniform(-2, 2, (1500, 3))
    depth = points @ camera.back
    aside = np.linalg.norm(points - np.outer(depth, camera.back), axis=1)
    reach = np.where(depth > 0, np.linalg.norm(points, axis=1), aside)
    clear = abs(reach - 1) > 0.02
    assert (hidden(points, ball.vertices[ball.triangles], camera) == (reach < 1))[clear].all()


def test_chains_tell_loops_from_paths():
    links = {1: 2, 2: 1, 5: 7, 7: 5, 4: 6, 6: 4}
    assert list(chains(4, links)) == [([0, 2], False), ([4, 7], True)]
