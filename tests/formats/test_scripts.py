import shutil

import pytest

import free2cad_addon as f2c
from benchmarks.exports import READERS, error_of, generated


@pytest.mark.skipif(not shutil.which("openscad"), reason="needs OpenSCAD")
class TestOpenscad:
    @pytest.mark.parametrize("seed", range(3))
    def test_generated_programs_read_back(self, seed, tmp_path):
        assert error_of(generated(seed), tmp_path / "part.scad") < 0.01

    def test_arcs_holes_and_clockwise_loops(self, odd_plate, tmp_path):
        assert error_of(odd_plate, tmp_path / "part.scad") < 0.002

    def test_edits_carry_through(self, check_script_edits):
        check_script_edits(".scad")

    def test_a_name_never_becomes_code(self, badly_named, plate_volume, tmp_path):
        f2c.export(badly_named, tmp_path / "part.scad")
        assert READERS[".scad"](tmp_path / "part.scad")[0] == pytest.approx(plate_volume, rel=1e-3)
