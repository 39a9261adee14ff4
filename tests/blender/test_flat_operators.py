"""Revolve, Sweep and Draw on Face, from Grease Pencil strokes."""

import bpy
import flat_drawings as flat
import numpy as np
import pytest
from mathutils import Matrix
from scenes import MM3, active, box, draw, now, part_of, state, strokes_of, view_of, volume

from free2cad_addon.blender import parts
from free2cad_addon.blender.pen import views

do = bpy.ops.free2cad
FRONT = view_of(-np.pi / 2, 0)
TIN = [[(0, 0), (20.1, 0), (20.1, 29.9), (0, 29.9)], [(0, -5), (0, 35)]]


def upright(strokes):
    """From millimetres on the front plane."""
    return [np.insert(np.array(each) / 1000, 1, 0, axis=1) for each in strokes]


def test_revolve_makes_a_part_under_its_strokes_and_leaves_them_as_they_were():
    do.new_sketch(view="FRONT")
    assert views.facing(bpy.context) == pytest.approx((0, -1, 0), abs=1e-6)
    pencil = draw(upright(TIN), FRONT, active())
    before = [stroke.points for stroke in strokes_of(pencil)]
    assert do.revolve() == {"FINISHED"}
    part = active()
    assert box(part) * 1000 == pytest.approx(np.array([(-20, -20, 0), (20, 20, 30)]), abs=0.1)
    (entry,) = part.free2cad.operations
    for stroke, points in zip(strokes_of(pencil), before, strict=True):
        assert (stroke.part, stroke.operation) == (parts.uid_of(part), entry.uid)
        assert np.array_equal(stroke.points, points)
    with pytest.raises(RuntimeError, match="Every stroke is parsed"):
        do.parse_sketch(again=True)
    entry.angle = np.pi / 2
    assert volume(part) / MM3 == pytest.approx(np.pi * 400 * 30 / 4, 0.01)


def test_from_a_three_quarter_view_it_stands_upright():
    view = view_of()
    axes = views.axes_of(view.camera, view.camera.back)
    draw([np.array(each) / 1000 @ axes[:2] for each in TIN], view)
    do.revolve(angle=np.pi)
    assert np.ptp(box(active()), axis=0) * 1000 == pytest.approx((40, 20, 30), abs=0.1)


@pytest.mark.parametrize(
    "matrix", [Matrix(), Matrix.Translation((0, 0.2, 0)) @ Matrix.Scale(-1, 4, (1, 0, 0))]
)
@pytest.mark.parametrize(("path", "mode"), [([(-35, 5), (35, 5)], "subtract"), (flat.HANDLE, "add")])
def test_a_sweep_over_a_part_lies_in_its_middle_plane(plate, matrix, path, mode):
    part = part_of(plate, matrix)
    before = volume(part)
    do.keep_drawing()
    lines = flat.curves(path)
    draw(upright([each * 0.8 + (-24, 9) for each in lines] if mode == "add" else lines), FRONT, active())
    assert do.sweep(diameter=0.004) == {"FINISHED"}
    made = now(part.free2cad.operations[-1])
    assert (active(), made.mode, made.plane.origin[1]) == (part, mode, pytest.approx(0))
    assert (volume(part) > before) == (mode == "add")


def test_a_refusal_changes_nothing():
    draw(upright([flat.ring(0, 0, 10)]), FRONT)
    before = state()
    with pytest.raises(RuntimeError, match="no centre line"):
        do.revolve()
    with pytest.raises(RuntimeError, match="no part under"):
        do.sweep(mode="SUBTRACT")
    assert state() == before
