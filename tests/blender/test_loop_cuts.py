"""A part with very many features has loop cuts in its mesh, and is the same part."""

import bpy
import pytest
from mathutils import Matrix
from scenes import on, part_of, solid_of, use_solver

from free2cad_addon.blender.stack import loop_cuts, own_mesh, store
from free2cad_addon.cad.profile import Circle, Rectangle
from free2cad_addon.cad.program import Program


@pytest.mark.parametrize("solver", ["MANIFOLD", "EXACT"])
@pytest.mark.parametrize("outline", [Rectangle((0, 0), 0.06, 0.06), Circle((0, 0), 0.04)])
def test_they_come_and_go_with_the_features(monkeypatch, outline, solver):
    def is_right():
        shown = solid_of(part)
        volume = store.result_of(part).solid.volume() * 8
        return not own_mesh.edited_by_hand(part) and shown.volume() == pytest.approx(volume, rel=1e-5)

    monkeypatch.setattr(loop_cuts, "MANY", 8)
    part = part_of(Program((on((0, 0, 1), 0, "add", outline, 0.005),)))
    bpy.ops.free2cad.add_hole(at=(-0.01, -0.01, 1), screw="M3")
    use_solver(part, solver)
    faces = len(part.data.polygons)
    part.matrix_world = Matrix.Translation((0.1, 0, 0)) @ Matrix.Rotation(0.4, 4, "X") @ Matrix.Scale(-2, 4)
    bpy.ops.object.transform_apply()
    bpy.ops.free2cad.pattern(count=(3, 3), spacing=(0.02, 0.02))
    assert len(part.data.polygons) >= faces + 2 * 8
    assert is_right()
    part.free2cad.operations[0].depth *= 1.5
    assert is_right()
    part.free2cad.operations[2].enabled = False
    assert len(part.data.polygons) == faces
    assert is_right()
