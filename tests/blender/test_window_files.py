"""Files saved by tests/window/walkthrough.py: real mouse strokes, and a stack of format version 1."""

import math
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import MM3, active, box, parse, solid_of, strokes_of, volume

from free2cad_addon.blender import meshes, parts
from free2cad_addon.blender.pen import strokes, views

FILES = Path(__file__).parent / "files"


def opened(name):
    bpy.ops.wm.open_mainfile(filepath=str(FILES / f"{name}.blend"))
    return bpy.data.objects["Part"], bpy.data.objects["Sketch"]


def test_the_saved_part_still_edits():
    part, _ = opened("walkthrough")
    assert [entry.name for entry in part.free2cad.operations] == ["Base", "Boss", "Hole", "Hole 2"]
    base, boss, *_ = part.free2cad.operations
    base.depth = 0.04
    assert (box(part)[1, 2], solid_of(part).genus()) == (pytest.approx(0.04 + boss.depth), 2)


@pytest.mark.parametrize("recorded", [True, False])
def test_mouse_strokes_parse_from_another_view(recorded):
    part, pencil = opened("walkthrough")
    bpy.data.objects.remove(part)
    first, second = pencil.data.layers
    first.hide, second.hide = False, True
    if not recorded:
        attributes = first.frames[0].drawing.attributes
        attributes.remove(attributes[strokes.VIEW])
    parts.activate(bpy.context, pencil)
    wanted = 60 * 40 * 12 + math.pi * (9**2 * 14 - 6**2 * 12)
    assert volume(parse()) / MM3 == pytest.approx(wanted, rel=0.03)
    assert len(active().free2cad.operations) == 3


def test_the_saved_viewport_is_the_view_that_the_last_strokes_recorded():
    _, pencil = opened("walkthrough")
    stroke = strokes_of(pencil)[-1]
    shown = views.of_viewport(bpy.context).camera.project(stroke.points)
    assert shown == pytest.approx(stroke.view.camera.project(stroke.points), abs=0.1)
    assert meshes.attribute(pencil.data.layers[1].frames[0].drawing, "radius", "value").max() < 5e-4


def test_annotations_add_to_the_active_part_once_and_scale_with_it():
    part, _ = opened("annotations")
    assert parse() == part
    assert box(part)[1, 2] == pytest.approx(0.026, rel=0.05)
    before = strokes.Annotations(bpy.context.scene).read()[0]
    bpy.ops.free2cad.set_size(dimension="X", size=2 * part.dimensions.x)
    after = strokes.Annotations(bpy.context.scene).read()[0]
    assert np.ptp(after.points, axis=0) == pytest.approx(2 * np.ptp(before.points, axis=0), rel=1e-4)
    with pytest.raises(RuntimeError, match="Every stroke is parsed"):
        parse(source="ANNOTATIONS")


def test_annotations_alone_make_a_part():
    bpy.data.batch_remove(opened("annotations"))
    assert volume(parse()) / MM3 == pytest.approx(math.pi * 6**2 * 16, rel=0.1)
