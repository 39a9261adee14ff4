"""Files and Sketch from Model, through the operators."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    MM3,
    active,
    difference,
    in_new_process,
    parse,
    part_of,
    solid_of,
    state,
    strokes_of,
    volume,
)

from free2cad_addon.blender import meshes, parts
from free2cad_addon.blender.blendfile import save_blend
from free2cad_addon.blender.operators.files import FORMATS
from free2cad_addon.blender.pen import views
from free2cad_addon.blender.stack import store
from free2cad_addon.cad.bodies import bounds, to_mesh
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build, from_mesh
from free2cad_addon.formats.read import read_mesh
from free2cad_addon.formats.write import PROGRAM_FORMATS, export, write_sketch

ops = bpy.ops.free2cad


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(name="part.stl"):
    """In metres."""
    ops.export_part(filepath=name)
    return from_mesh(read_mesh(Path(name)))


def test_every_format_is_offered_and_written(part):
    assert {f".{key.lower()}" for key, _, _ in FORMATS} == set(PROGRAM_FORMATS)
    for key, _, _ in FORMATS:
        ops.export_part(filepath="part.stl", format=key)
        assert Path(f"part.{key.lower()}").stat().st_size > 100


@pytest.mark.parametrize(("system", "scale"), [("METRIC", 1), ("METRIC", 0.001), ("IMPERIAL", 0.0254)])
def test_scene_units(plate, plate_volume, system, scale):
    units = bpy.context.scene.unit_settings
    units.system, units.scale_length = system, scale
    export(plate, "plate.json")
    ops.import_file(filepath="plate.json")
    base = active().free2cad.operations[0]
    assert (active().name, base.name, base.width) == ("plate", "Plate", pytest.approx(0.06 / scale))
    assert exported().volume() / MM3 == pytest.approx(plate_volume, rel=1e-3)
    base.depth = 0.0254 / scale
    assert bounds(exported())[1, 2] == pytest.approx(0.0394)
    ops.new_sketch()
    assert active().free2cad_sketch.step * scale == pytest.approx(0.005, rel=0.1)


def test_exports_hold_the_users_scale_names_and_bevel(part, plate_volume):
    part.scale, part.location, part.free2cad.operations[2].name = (-2, 2, 2), (5, 5, 5), "Bore"
    assert exported("part.step").volume() / MM3 == pytest.approx(8 * plate_volume, rel=2e-3)
    ops.export_part(filepath="part.json")
    assert json.loads(Path("part.json").read_text())["operations"][2]["name"] == "Bore"
    part.scale = (1, 1, 2)
    part.modifiers.new("Bevel", "BEVEL").width = 5e-4
    assert exported().volume() == pytest.approx(volume(part), rel=1e-4)
    with pytest.raises(RuntimeError, match="unevenly"):
        ops.export_part(filepath="part.step")


def test_a_part_on_the_users_mesh_exports_as_a_mesh_only(plate, plate_volume):
    part_of(Program(plate.operations[1:], to_mesh(build(Program(plate.operations[:1])))))
    assert exported().volume() / MM3 == pytest.approx(plate_volume, rel=1e-3)
    with pytest.raises(RuntimeError, match="STEP"):
        ops.export_part(filepath="part.step")


def test_a_sketch_file_with_a_camera_goes_in_parses_and_comes_out(plate, plate_sketch):
    write_sketch(plate_sketch, "in.json")
    ops.import_file(filepath="in.json")
    ops.export_sketch(filepath="out.json")
    first = json.loads(Path("out.json").read_text())["strokes"][0]
    assert np.array(first) == pytest.approx(plate_sketch.strokes[0], abs=0.01)
    assert difference(parse(), plate) < 0.04


def test_an_svg_parses_to_an_upright_part(plate_sketch):
    write_sketch(plate_sketch, "in.svg")
    ops.import_file(filepath="in.svg")
    part = parse()
    assert (len(part.free2cad.operations), solid_of(part).genus()) == (3, 1)
    assert part.matrix_world[2][2] == pytest.approx(1)


@pytest.mark.parametrize("content", [None, "{", '{"size": [9, 9], "strokes": []}'])
def test_a_bad_file_changes_nothing(content):
    if content:
        Path("bad.json").write_text(content)
    with pytest.raises(RuntimeError) as error:
        ops.import_file(filepath="bad.json")
    assert ("Traceback" in str(error.value), state()) == (False, {})


def test_sketch_from_model_draws_over_the_part_with_pressure(part):
    part.location = (1, 2, 3)
    ops.sketch_from_model(strokes=24)
    pencil, drawn = active(), strokes_of(active())
    camera = drawn[0].view.camera
    page = camera.project(np.concatenate([stroke.points for stroke in drawn]))
    shown = camera.project(np.array(solid_of(part).to_mesh64().vert_properties))
    assert 8 < len(drawn) <= 24
    assert [*page.min(0), *page.max(0)] == pytest.approx([*shown.min(0), *shown.max(0)], abs=25)
    assert views.facing(bpy.context) == pytest.approx(camera.back, abs=1e-3)
    radii = meshes.attribute(pencil.data.layers[0].frames[0].drawing, "radius", "value")
    assert 0 < radii.min() < 0.8 * radii.max() < 1e-3


def test_the_best_five_views_are_layers(part):
    ops.sketch_from_model(view="BEST_FIVE", strokes=12)
    layers = active().data.layers
    assert [layer.name for layer in layers if not layer.hide] == [layers.active.name] == ["View 1"]
    assert len(layers) == 5


def test_save_blend_writes_an_editable_part_and_leaves_the_session_alone(part, plate):
    before = state(), len(bpy.data.user_map())
    save_blend(plate, "part.blend")
    assert (state(), len(bpy.data.user_map())) == before
    bpy.ops.wm.open_mainfile(filepath=str(Path("part.blend").resolve()))
    assert parts.is_part(active())
    active().free2cad.operations[0].depth = 0.02
    assert difference(active(), store.read(active())) < 1e-3


def test_save_blend_from_a_plain_script_lets_python_exit(plate, tmp_path):
    export(plate, "plate.json")
    assert in_new_process(f"""
from pathlib import Path
from free2cad_addon.blender.blendfile import save_blend
from free2cad_addon.formats.read import read
folder = Path({str(tmp_path)!r})
save_blend(read(folder / "plate.json"), folder / "plate.blend")
print("RESULT", (folder / "plate.blend").exists())
""") == ["True"]
