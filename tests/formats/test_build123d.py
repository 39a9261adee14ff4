"""build123d needs NumPy 2, so these run beside Blender 5."""

import runpy
from dataclasses import replace

import pytest
from script_parts import EDITS, blend, box, built, check_edits, with_formulas

import free2cad_addon as f2c
from benchmarks.exports import READERS, error_of, generated
from free2cad_addon.cad.kinds import Mirror
from free2cad_addon.cad.profile import Circle, Profile

build123d = pytest.importorskip("build123d")


@pytest.mark.parametrize("seed", range(8))
def test_generated_programs_read_back(seed, tmp_path):
    assert error_of(generated(seed), tmp_path / "part.py") < 0.01


def test_arcs_holes_and_clockwise_loops(odd_plate, tmp_path):
    assert error_of(odd_plate, tmp_path / "part.py") < 0.001


@pytest.mark.parametrize("part", EDITS)
def test_a_changed_parameter_gives_the_solid_of_the_same_edit(part, tmp_path):
    check_edits(part(), EDITS[part], tmp_path / "part.py")


@pytest.mark.parametrize("names", [("part", "bd"), ("extruded", "abs"), ("plate_width", "through")])
def test_a_variable_never_takes_one_of_the_scripts_own_names(names, tmp_path):
    check_edits(with_formulas(*names), (), tmp_path / "part.py")


def test_a_rounded_part_fuses_with_its_image_in_a_slanting_face(tmp_path):
    block = box("Block", 40, 30, 10, taper=0.14), blend((0, 0, 0), 2, "all")
    check_edits(built(*block, Mirror(at=((0.0, -0.0143, 0.005),))), (), tmp_path / "part.py")


def test_edits_carry_through(check_script_edits):
    check_script_edits(".py")


def test_a_boss_to_the_next_face_follows_that_face(plate, tmp_path):
    base, boss, _ = plate.operations
    roof = replace(base, plane=replace(base.plane, origin=(0.0, 0.0, 0.024)), name="Roof")
    pillar = replace(boss, profile=Profile(Circle((0.02, 0.0), 0.004)), extent="to_next", name="Pillar")
    path = tmp_path / "part.py"
    f2c.export(f2c.Program((base, boss, roof, pillar)), path)
    path.write_text(path.read_text().replace("boss_depth = 14", "boss_depth = 30"))
    assert READERS[".py"](path)[0] == pytest.approx(48_000 + 30 * (16 * 12 + 16 * 3.141592654))


def test_a_name_never_becomes_code(badly_named, plate_volume, tmp_path):
    f2c.export(badly_named, tmp_path / "part.py")
    assert READERS[".py"](tmp_path / "part.py")[0] == pytest.approx(plate_volume)


def test_running_the_script_writes_step(plate, plate_volume, tmp_path):
    f2c.export(plate, tmp_path / "part.py")
    runpy.run_path(str(tmp_path / "part.py"), run_name="__main__")
    assert READERS[".step"](tmp_path / "part.step")[0] == pytest.approx(plate_volume)


def test_the_3mf_consortiums_own_library_reads_3mf(plate, plate_volume, tmp_path):
    f2c.export(plate, tmp_path / "part.3mf")
    mesher = build123d.Mesher()
    (solid,) = mesher.read(tmp_path / "part.3mf")
    assert (mesher.model_unit, solid.volume) == (build123d.Unit.MM, pytest.approx(plate_volume, rel=1e-4))
