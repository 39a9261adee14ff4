"""Flat faces as DXF and SVG, for a laser cutter."""

import math
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from ezdxf.filemanagement import readfile
from svgelements import SVG, Arc, Path, Shape

import free2cad_addon as f2c
from benchmarks.exports import READERS
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion, Fillet, Pattern
from free2cad_addon.cad.profile import Circle, Profile, Rectangle, Slot
from free2cad_addon.cad.references import Face


def cut(loop, name):
    return Extrusion("subtract", Plane((0, 0, 0.003)), Profile(loop), 0.003, "through_all", id=name.lower())


PANEL = f2c.Program(  # with a rounded corner, three holes, a slot, and a bite out of its right edge
    (
        Extrusion("add", Plane(), Profile(Rectangle((0, 0), 0.08, 0.05)), 0.003, name="Sheet"),
        Fillet(radius=0.005, at=((-0.04, 0.025, 0.0015),)),
        cut(Circle((-0.02, 0.01), 0.002), "Hole"),
        Pattern(members=("hole",), count=3, spacing=0.01),
        cut(Slot((0, -0.012), 0.02, 0.004), "Slot"),
        cut(Circle((0.043, 0), 0.007), "Bite"),
    )
)
BITE = 49 * math.acos(3 / 7) - 3 * 40**0.5
AREA = 4000 - 25 * (1 - math.pi / 4) - 3 * 4 * math.pi - (64 + 4 * math.pi) - BITE


@pytest.mark.parametrize("face", ["top", "bottom", Face("sheet", "end")])
def test_dxf_has_the_whole_face_in_true_arcs(face, tmp_path):
    f2c.export(PANEL, tmp_path / "face.dxf", face=face)
    page = readfile(tmp_path / "face.dxf").modelspace()
    assert [each.dxf.radius for each in page.query("CIRCLE")] == pytest.approx([2] * 3)
    outline, slot = (np.array(each.get_points("xyb")) for each in page.query("LWPOLYLINE"))
    assert (len(outline), len(slot)) == (7, 4)
    assert sorted(abs(outline[:, 1]))[:2] == pytest.approx([40**0.5] * 2)
    assert READERS[".dxf"](tmp_path / "face.dxf")[0] == pytest.approx(AREA, rel=1e-5)


def test_svg_is_the_largest_face_at_true_size_and_not_mirrored(tmp_path):
    f2c.export(PANEL, tmp_path / "face.svg")
    *holes, outline = (
        Path(each)
        for each in SVG.parse(tmp_path / "face.svg", ppi=25.4).elements()
        if isinstance(each, Shape)
    )
    assert len(holes) == 4
    assert outline.bbox() == pytest.approx((1, 1, 81, 51), abs=1e-3)
    arcs = sorted((each.rx, *each.center) for each in outline if isinstance(each, Arc))
    assert np.array(arcs) == pytest.approx(np.array([(5, 6, 6), (7, 84, 26)]), abs=1e-3)


def test_a_face_runs_on_over_the_operations_in_its_plane(plate, tmp_path):
    base = plate.operations[0]
    wing = replace(base, name="Wing", profile=Profile(Rectangle((0.04, 0), 0.02, 0.04)))
    f2c.export(f2c.Program((base, wing)), tmp_path / "face.dxf", face="top")
    (outline,) = readfile(tmp_path / "face.dxf").modelspace()
    assert (len(outline), *READERS[".dxf"](tmp_path / "face.dxf")) == pytest.approx((4, 3200))


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"face": Face("hole", "side 0")}, "Only a flat face"),
        ({"face": Face("gone", "end")}, "no face"),
        ({"face": "upper"}, "top, bottom"),
        ({"operation": 1}, "no profile in operation 2"),
    ],
)
def test_what_cannot_be_drawn_is_refused(choice, words, tmp_path):
    with pytest.raises(f2c.Free2CADError, match=words):
        f2c.export(PANEL, tmp_path / "face.dxf", **choice)


def test_dxf_leaves_nothing_in_the_users_home(tmp_path):
    f2c.export(PANEL, tmp_path / "panel.json")
    (home := tmp_path / "home").mkdir()
    clean = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    command = [
        "-m",
        "free2cad_addon",
        "export",
        tmp_path / "panel.json",
        "--face",
        "top",
        "-o",
        tmp_path / "top.dxf",
    ]
    subprocess.run(
        [sys.executable, *command], env=clean | {"HOME": str(home), "USERPROFILE": str(home)}, check=True
    )
    assert READERS[".dxf"](tmp_path / "top.dxf")[0] == pytest.approx(AREA, rel=1e-5)
    assert not list(home.iterdir())
