import shutil
from dataclasses import replace

import numpy as np
import pytest
from script_parts import EDITS, MM, blend, box, built, check_edits, hole, tray, with_formulas

import free2cad_addon as f2c
from benchmarks.exports import READERS, error_of, generated
from free2cad_addon.cad import insets
from free2cad_addon.cad.compounds import grown_as
from free2cad_addon.cad.evaluation import work_out
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion, Shell
from free2cad_addon.cad.profile import Circle, Profile, RegularPolygon
from free2cad_addon.formats.write.scripts import nudging
from free2cad_addon.formats.write.scripts.build123d_script import build123d_script
from free2cad_addon.formats.write.scripts.script import DOUBTFUL


def lines_of(program):
    return build123d_script(program).decode().splitlines()


def test_a_script_warns_of_a_chamfer_that_fades_out():
    mitred = box("Block", 40, 30, 10), blend(((20, 0, 10), (0, 15, 10)), 4)
    fading = blend((18.8, 13.8, 8.8), 0.5, is_round=False)
    assert not [line for line in lines_of(built(*mitred)) if DOUBTFUL in line]
    assert f"# Check step 3: {DOUBTFUL}." in lines_of(built(*mitred, fading))


def test_a_script_warns_of_a_curved_fillet_that_ends_at_a_slant():
    notched = box("Block", 40, 30, 10), hole("Notch", (0, 10, 10), 20), blend((0, 0, 10), 1)
    assert f"# Check step 3: {DOUBTFUL}." in lines_of(built(*notched))


def test_a_lip_of_no_height_is_left_out():
    *hollow, lid = tray().operations
    lines = lines_of(f2c.Program((*hollow, replace(lid, lip=0.0))))
    assert not [line for line in lines if "&" in line]


def test_variables_formulas_and_holds_are_written_out():
    lines = lines_of(with_formulas())
    wanted = [
        "span = 50",
        "gauge = max(span / 10, 3.175)",
        "plate_width = span",
        "hole_radius = 3",
        "hole_left = plate_width - hole_right",
        "rib_depth = hole_left / 4 - 2 * hole_radius / 2",
        "profile = bd.Pos(plate_width / 2 - hole_right, 0) * bd.Circle(hole_radius)",
    ]
    assert [line for line in lines if line in wanted] == wanted


def test_a_parameter_that_is_not_followed_exactly_says_so():
    """A cut to the next face ends on a round one."""
    rod = Extrusion("add", Plane(), Profile(Circle((0, 0), 10 * MM)), 30 * MM, name="Rod")
    side = Plane.facing(np.array([1.0, 0.0, 0.0]), 10 * MM)
    pin = Extrusion("subtract", side, Profile(Circle((0, 15 * MM), 3 * MM)), 0.0, "to_next", name="Pin")
    lines = lines_of(built(rod, hole("Bore", (0, 0, 30), 8), pin))
    assert "bore_radius = 4  # a change is followed only roughly in step 3" in lines
    assert "rod_depth = 30" in lines


def test_a_polygons_sides_are_a_parameter_only_if_the_script_can_follow_them():
    nut = Extrusion("add", Plane(), Profile(RegularPolygon((0, 0), 20 * MM, 6)), 9 * MM, name="Nut")
    assert "nut_sides = 6" in lines_of(built(nut))
    lines = lines_of(built(nut, blend((0, 0, 9), 1, "face")))
    assert "profile = bd.RegularPolygon(nut_radius, 6)" in lines
    assert not [line for line in lines if "nut_sides" in line]


def test_a_shell_is_worked_out_again_only_where_the_part_changed(monkeypatch):
    posts = [box("Post", 4, 4, 5, (9 * k - 40, 8, 5)) for k in range(9)]
    shell = Shell(thickness=MM)
    built(box("Plate", 100, 30, 5), *posts, shell)
    grown = []
    monkeypatch.setattr(insets, "grown_as", lambda *given: grown.append(given) or grown_as(*given))
    built(box("Plate", 100, 30, 5), *posts[:-1], box("Post", 4, 4, 6, (32, 8, 5)), shell)
    assert 0 < len(grown) < 4


def test_more_features_do_not_need_more_working_out(monkeypatch):
    counts = []

    def counted(*arguments):
        counts[-1] += 1
        return work_out(*arguments)

    monkeypatch.setattr(nudging, "work_out", counted)
    for count in (2, 12):
        counts.append(0)
        posts = (box("Post", 3, 4, 2 + k, (7 * k - 44, 8, 5)) for k in range(count))
        assert (
            sum("_depth = " in line for line in lines_of(built(box("Plate", 100, 30, 5), *posts)))
            == count + 1
        )
    assert counts[0] == counts[1]


@pytest.mark.skipif(not shutil.which("openscad"), reason="needs OpenSCAD")
class TestOpenscad:
    @pytest.mark.parametrize("seed", range(3))
    def test_generated_programs_read_back(self, seed, tmp_path):
        assert error_of(generated(seed), tmp_path / "part.scad") < 0.01

    def test_arcs_holes_and_clockwise_loops(self, odd_plate, tmp_path):
        assert error_of(odd_plate, tmp_path / "part.scad") < 0.002

    @pytest.mark.parametrize("part", EDITS)
    def test_a_changed_parameter_gives_the_solid_of_the_same_edit(self, part, tmp_path):
        check_edits(part(), EDITS[part][:1], tmp_path / "part.scad")

    def test_a_variable_never_takes_one_of_the_files_own_names(self, tmp_path):
        check_edits(with_formulas("module", "hair"), (), tmp_path / "part.scad")

    def test_edits_carry_through(self, check_script_edits):
        check_script_edits(".scad")

    def test_a_name_never_becomes_code(self, badly_named, plate_volume, tmp_path):
        f2c.export(badly_named, tmp_path / "part.scad")
        assert READERS[".scad"](tmp_path / "part.scad")[0] == pytest.approx(plate_volume, rel=1e-3)
