import json
from dataclasses import replace

import numpy as np
import pytest

import free2cad_addon as f2c
from benchmarks.exports import generated
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.evaluation import attach
from free2cad_addon.cad.solid import build
from free2cad_addon.formats.program_json import program_to_dict
from free2cad_addon.formats.program_reading import program_from_dict


@pytest.mark.parametrize("seed", range(6))
def test_a_program_comes_back_exactly(seed, tmp_path):
    program = generated(seed)
    f2c.export(program, tmp_path / "part.json")
    assert f2c.read_program(tmp_path / "part.json") == attach(program).resolved


def test_names_switches_and_strokes_are_kept(plate, tmp_path):
    edited = replace(plate.operations[1], name='Öse "2"\n日本', enabled=False, strokes=(np.int64(3), 7))
    program = f2c.Program((plate.operations[0], edited))
    f2c.export(program, tmp_path / "part.json")
    assert f2c.read_program(tmp_path / "part.json") == attach(program).resolved


def test_a_base_mesh_is_kept(plate, tmp_path):
    program = f2c.Program(plate.operations[1:], to_mesh(build(f2c.Program(plate.operations[:1]))))
    f2c.export(program, tmp_path / "part.json")
    assert build(f2c.read_program(tmp_path / "part.json")).volume() == pytest.approx(build(plate).volume())


def test_version_1_as_documented_stays_readable():
    text = """{"format": "free2cad-program", "version": 1, "operations": [
        {"kind": "extrusion", "mode": "add", "plane": {}, "depth": 0.01,
         "profile": {"outer": {"shape": "rectangle", "centre": [0, 0], "width": 0.06, "height": 0.04}}}]}"""
    assert build(program_from_dict(json.loads(text))).volume() == pytest.approx(24e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "newer Free2CAD"),
        ("free2cad-program", "other", "not a Free2CAD program"),
        ('"depth": 0.014', '"depth": NaN', r"operations\[1\].depth must be a number"),
        ('"depth": 0.014', '"depth": -1', "from 0 to"),
        ('"depth": 0.014', '"depth": "14 mm"', "must be a number"),
        (', "depth": 0.014', "", "has no 'depth'"),
        ('"holes"', '"hole"', "has 'hole'; it takes outer, holes"),
        ('"subtract"', '"cut"', '"add" or "subtract"'),
        ('"extrusion"', '"revolve"', 'kind must be "extrusion"'),
        ('"u": [1.0,', '"u": [2.0,', "right angles"),
        ('"version": 2', '"version": 2, "base": {"vertices": [[0, 0, 0]], "triangles": [[0, 1, 2]]}', "base"),
    ],
)
def test_a_slip_is_named(plate, old, new, message):
    text = json.dumps(program_to_dict(plate))
    assert old in text
    with pytest.raises(f2c.Free2CADError, match=message):
        program_from_dict(json.loads(text.replace(old, new)))
