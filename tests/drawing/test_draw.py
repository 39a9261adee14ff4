import subprocess
import sys

import numpy as np
import pytest
import shapely
from manifold3d import Manifold

from free2cad_addon import runtime
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.contours import contours
from free2cad_addon.cad.geometry import Mesh
from free2cad_addon.drawing import surface
from free2cad_addon.drawing.draw import draw, draw_views
from free2cad_addon.errors import Free2CADError
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import diagonal, length


def stray(drawing, mesh):
    """Each point's distance from the mesh's wireframe, as a share of the drawing's diagonal."""
    camera, points = drawing.sketch.camera, np.concatenate(drawing.sketch.strokes)
    truth = shapely.MultiLineString([camera.project(curve.points) for curve in contours(mesh, camera)])
    return shapely.distance(shapely.points(points), truth) / diagonal(points)


def ink(drawing):
    return sum(map(length, drawing.sketch.strokes))


def test_a_block_takes_a_stroke_for_each_visible_edge(block):
    drawing = draw(block)
    assert len(drawing.sketch.strokes) == 9
    assert not any(drawing.hidden)
    assert drawing.warnings == ()


def test_hidden_lines_are_drawn_lightly(block):
    drawing = draw(block, hidden_lines=True)
    means, behind = np.array([p.mean() for p in drawing.pressures]), np.array(drawing.hidden)
    assert (len(behind), behind.sum()) == (12, 3)
    assert means[behind].max() < 0.5 * means[~behind].min()


def test_a_half_hidden_rim_is_one_stroke_that_lightens():
    drawing = draw(to_mesh(Manifold.cylinder(1, 0.5, quality=48)), hidden_lines=True, looseness=0)
    light = sorted((pressure < 0.5).mean() for pressure in drawing.pressures)
    assert light == pytest.approx([0, 0, 0, 0.5], abs=0.08)


def test_every_point_has_a_pressure_that_swells_in_mid_stroke(bracket):
    drawing = draw(bracket)
    for stroke, pressure in zip(drawing.sketch.strokes, drawing.pressures, strict=True):
        assert len(pressure) == len(stroke)
        assert 0 < pressure[0] < pressure[len(pressure) // 2] <= 1


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 5.0), (100, -40.0)])
def test_the_camera_shows_the_part_where_it_is(bracket, scale, shift):
    mesh = Mesh(bracket.vertices * scale + shift, bracket.triangles)
    drawing = draw(mesh, looseness=0, size=(600, 400))
    points = np.concatenate(drawing.sketch.strokes)
    assert stray(drawing, mesh).max() < 0.003
    assert (points > 0).all() and (points < (600, 400)).all()
    assert (np.ptp(points, axis=0) / (600, 400)).max() > 0.8


def test_a_given_perspective_camera_is_used(bracket):
    camera = Camera.orbit(0.7, 0.4, np.array([1, 0.5, 0.3]), 200, np.array([400, 400]), 5)
    drawing = draw(bracket, camera=camera, looseness=0)
    assert drawing.sketch.camera is camera
    assert stray(drawing, bracket).max() < 0.003


def test_the_same_settings_give_the_same_sketch_and_a_seed_another(bracket):
    first, again, other = (draw(bracket, seed=seed).sketch.to_dict() for seed in (1, 1, 2))
    assert first == again
    assert first["strokes"] != other["strokes"]


def test_a_looser_hand_strays_further(bracket):
    errors = [stray(draw(bracket, looseness=loose), bracket).mean() for loose in (0, 0.3, 0.5, 1)]
    assert errors == sorted(errors)
    assert errors[0] < 0.001 and 0.005 < errors[-1] < 0.05


def test_the_best_views_are_distinct_and_begin_with_the_default(bracket):
    drawings = draw_views(bracket, strokes=12)
    assert len({tuple(drawing.sketch.camera.back.round(3)) for drawing in drawings}) == 5
    assert drawings[0].sketch.to_dict() == draw(bracket, strokes=12).sketch.to_dict()


def test_an_unwelded_inside_out_soup_draws_like_the_solid(bracket):
    corners = bracket.vertices[bracket.triangles[:, ::-1]].reshape(-1, 3)
    triangles = np.arange(len(corners)).reshape(-1, 3)
    soup = Mesh(corners, np.vstack([triangles, triangles[:20], [[0, 0, 1]]]))
    assert ink(draw(soup, looseness=0)) == pytest.approx(ink(draw(bracket, looseness=0)), rel=0.01)


def test_open_and_non_manifold_meshes_draw(block):
    sheet = Mesh(np.eye(3), np.array([[0, 1, 2]]))
    fins = Mesh(np.vstack([np.zeros(3), np.eye(3), [-1, -1, 0]]), np.array([[0, 3, 1], [0, 3, 2], [0, 3, 4]]))
    for mesh, least in ((sheet, 3), (fins, 6), (Mesh(block.vertices, block.triangles[2:]), 9)):
        drawing = draw(mesh, looseness=0)
        assert len(drawing.sketch.strokes) >= least
        assert stray(drawing, mesh).max() < 0.003


def test_a_dense_mesh_is_ranked_on_a_stand_in_but_drawn_in_full(block, monkeypatch):
    monkeypatch.setattr(surface, "STAND_IN_TRIANGLES", 2_000)
    dense = to_mesh(Manifold.cube((3, 2, 1)).refine(25))
    assert len(surface.Surface(dense).stand_in[0]) <= 2_000 < len(dense.triangles)
    assert ink(draw(dense, looseness=0)) == pytest.approx(ink(draw(block, looseness=0)), rel=0.01)


def test_a_noisy_scan_is_coarsened_with_a_warning(monkeypatch):
    monkeypatch.setattr(surface, "MAX_CREASES", 500)
    ball = to_mesh(Manifold.sphere(1, 100))
    noise = np.random.default_rng(0).normal(0, 0.015, ball.vertices.shape)
    drawing = draw(Mesh(ball.vertices + noise, ball.triangles), strokes=20)
    assert "very rough" in drawing.warnings[0]
    assert np.ptp(np.concatenate(drawing.sketch.strokes), axis=0).min() > 600


def test_a_rounded_block_keeps_its_inner_edges(block):
    balls = [Manifold.sphere(0.03, 32).translate(corner) for corner in block.vertices]
    rounded = draw(to_mesh(Manifold.batch_hull(balls)), looseness=0)
    near_edge = rounded.sketch.camera.project(np.array([1.5, 0, 1.0]))
    assert shapely.Point(near_edge).distance(shapely.MultiLineString(rounded.sketch.strokes)) < 8


def test_without_onnx_runtime_the_optimiser_draws(bracket, monkeypatch):
    def missing(*_):
        raise runtime.RuntimeMissingError("ONNX Runtime could not be loaded.")

    monkeypatch.setattr(runtime, "load", missing)
    drawing = draw(bracket, looseness=0)
    assert "optimiser" in drawing.warnings[0]
    assert stray(drawing, bracket).mean() < 0.001


def test_drawing_never_imports_torch():
    script = (
        "import sys, numpy as np; from free2cad_addon.drawing.draw import Mesh, draw;"
        "draw(Mesh(np.eye(3), np.array([[0, 1, 2]]))); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        (np.eye(3), np.zeros((0, 3), int), "no faces"),
        (np.eye(3), [[0, 1, 3]], "does not exist"),
        (np.eye(3), [[0, 1, -1]], "does not exist"),
        (np.eye(3), [[0.0, 1.5, 2.0]], "whole numbers"),
        (np.eye(3)[:, :2], [[0, 1, 2]], r"\(n, 3\)"),
        (np.eye(3) * np.nan, [[0, 1, 2]], "NaN"),
        (np.ones((3, 3)), [[0, 1, 2]], "no size"),
        (np.outer([0, 1, 2], [1, 1, 1]), [[0, 1, 2]], "no area"),
        (np.eye(3), np.broadcast_to([0, 1, 2], (surface.MAX_TRIANGLES + 1, 3)), "the limit"),
    ],
)
def test_bad_meshes_are_refused_by_name(vertices, triangles, message):
    with pytest.raises(Free2CADError, match=message):
        draw(Mesh(vertices, triangles))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strokes": 0}, "budget"),
        ({"strokes": 2.5}, "budget"),
        ({"strokes": 10**9}, "budget"),
        ({"looseness": float("nan")}, "looseness"),
        ({"looseness": 2}, "looseness"),
        ({"seed": -1}, "seed"),
        ({"size": (0, 100)}, "size"),
        ({"device": "abacus"}, "device"),
        ({"camera": np.eye(4)[:3]}, "Camera"),
        ({"camera": Camera.orbit(0, 0, np.ones(3), 1, np.zeros(2), 0.5)}, "behind the camera"),
    ],
)
def test_bad_options_are_refused_by_name(block, options, message):
    with pytest.raises(Free2CADError, match=message):
        draw(block, **options)
