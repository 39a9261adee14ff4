"""A photo, imported or dropped."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import active, parse, solid_of

import free2cad_addon as f2c
from free2cad_addon.blender.operators.files import FREE2CAD_FH_drop
from free2cad_addon.formats.read import SKETCH_ENDINGS

PHOTO = Path(__file__).parents[2] / "examples" / "bracket.jpg"


def test_the_strokes_lie_over_the_photo_and_parse():
    bpy.ops.free2cad.import_file(filepath=str(PHOTO))
    pencil, sketch = active(), f2c.read_sketch(PHOTO)
    (photo,) = pencil.children
    bpy.context.view_layer.update()
    assert photo.data.packed_file and tuple(photo.data.size) == sketch.size
    first = pencil.data.layers[0].frames[0].drawing.strokes[0].points[0].position
    x, y, z = np.array(photo.matrix_world.inverted() @ first) * max(sketch.size) / photo.empty_display_size
    assert [x, -y, z] == pytest.approx([*(sketch.strokes[0][0] - np.divide(sketch.size, 2)), 0], abs=0.1)
    assert solid_of(parse()).genus() == 2


def test_the_start_up_cube_does_not_cover_the_photo():
    bpy.ops.mesh.primitive_cube_add()
    cube = active()
    bpy.ops.free2cad.import_file(filepath=str(PHOTO))
    assert not cube.visible_get()


def test_every_drawing_may_be_dropped():
    assert FREE2CAD_FH_drop.is_registered
    assert set(SKETCH_ENDINGS) <= set(FREE2CAD_FH_drop.bl_file_extensions.split(";"))
