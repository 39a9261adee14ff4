import re

import numpy as np
import pytest
import trimesh

import free2cad_addon as f2c
from free2cad_addon.cad.solid import from_mesh
from free2cad_addon.formats.read import mesh_readers

NOTE = b"""
#90001=(ANNOTATION_OCCURRENCE() ANNOTATION_SYMBOL_OCCURRENCE() REPRESENTATION_ITEM('') STYLED_ITEM((),$));
#90002=SHAPE_REPRESENTATION('finish',(#90001),$);"""


@pytest.fixture
def saved(plate, tmp_path):
    def save(ending, change=lambda data: data):
        path = tmp_path / f"part{ending}"
        f2c.export(plate, path)
        path.write_bytes(change(path.read_bytes()))
        return path

    return save


def ascii_stl(data):
    return trimesh.load_mesh(trimesh.util.wrap_as_stream(data), "stl").export(file_type="stl_ascii").encode()


@pytest.mark.parametrize(
    ("ending", "change"),
    [
        (".step", bytes),
        (".STP", lambda data: data.replace(b"\n", b"\r\n")),
        (".step", lambda data: re.sub(rb"(POINT|FACE|SHAPE)\('',", rb"\1($,", data)),  # as Inventor's
        (".step", lambda data: data.replace(b"DATA;", b"DATA;" + NOTE)),
        (".stl", bytes),
        (".stl", lambda data: data[:80] + bytes(4) + data[84:]),
        (".stl", lambda data: data[:80] + b"\xff" * 4 + data[84:]),
        (".stl", lambda data: data + b"Made with care. " * 9),
        (".obj", lambda data: data + b"v 500 0 0\nf 1 -1\nl 2 -1\np -1\n"),
        (".stl", lambda data: b"solid" + data[5:]),  # as some CAD programs begin a binary file
        (".stl", ascii_stl),
        (".stl", lambda data: b"\xef\xbb\xbf" + ascii_stl(data).upper().replace(b"\n", b"\r\n")),
        (".obj", bytes),
        (
            ".obj",
            lambda data: b"mtllib gone.mtl\no \xd6se\n" + data.replace(b" ", b"\t").replace(b"\n", b"\r"),
        ),
        (".json", bytes),
    ],
)
def test_a_part_comes_in_welded_in_metres_and_in_place(saved, plate_volume, ending, change):
    mesh = f2c.read_mesh(saved(ending, change))
    body = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False)
    assert body.is_volume
    assert body.volume * 1e9 == pytest.approx(plate_volume, rel=1e-3)
    np.testing.assert_allclose(body.bounds, [[-0.03, -0.02, 0], [0.03, 0.02, 0.024]], atol=1e-8)


def test_step_states_its_own_unit(saved):
    mesh = f2c.read_mesh(saved(".step", lambda data: data.replace(b".MILLI.", b".CENTI.")))
    assert np.ptp(mesh.vertices[:, 0]) == pytest.approx(0.6)


def test_the_user_gives_a_meshs_unit_and_up_axis(saved):
    mesh = f2c.read_mesh(saved(".obj"), unit="in", up="y")
    body = trimesh.Trimesh(mesh.vertices, mesh.triangles)
    assert body.is_volume
    np.testing.assert_allclose(body.bounds / 0.0254, [[-30, -24, -20], [30, 0, 20]], atol=1e-5)
    with pytest.raises(f2c.Free2CADError, match="mm, cm, m, in"):
        f2c.read_mesh(saved(".obj"), unit="yard")


def test_an_assembly_is_read_with_the_files_that_it_links_to(tmp_path):
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox
    from OCP.gp import gp_Trsf, gp_Vec
    from OCP.STEPCAFControl import STEPCAFControl_Writer
    from OCP.STEPControl import STEPControl_AsIs
    from OCP.TCollection import TCollection_ExtendedString
    from OCP.TDocStd import TDocStd_Document
    from OCP.TopLoc import TopLoc_Location
    from OCP.XCAFDoc import XCAFDoc_DocumentTool

    document = TDocStd_Document(TCollection_ExtendedString("XmlOcaf"))
    shapes = XCAFDoc_DocumentTool.ShapeTool_s(document.Main())
    top, block = shapes.NewShape(), shapes.AddShape(BRepPrimAPI_MakeBox(10, 20, 30).Shape(), False)
    for x in (0, 50):
        move = gp_Trsf()
        move.SetTranslation(gp_Vec(x, 0, 0))
        shapes.AddComponent(top, block, TopLoc_Location(move))
    shapes.UpdateAssemblies()
    writer = STEPCAFControl_Writer()
    assert writer.Transfer(document, STEPControl_AsIs, "part-")
    writer.Write(str(tmp_path / "top.step"))
    mesh = f2c.read_mesh(tmp_path / "top.step")
    assert from_mesh(mesh).volume() * 1e9 == pytest.approx(12_000)
    np.testing.assert_allclose(np.ptp(mesh.vertices, axis=0), [0.06, 0.02, 0.03])
    (part,) = tmp_path.glob("part-*")
    part.unlink()
    with pytest.raises(f2c.Free2CADError, match=f"needs '{part.name}'"):
        f2c.read_mesh(tmp_path / "top.step")


def test_step_facets_are_too_fine_to_be_drawn_as_creases(saved):
    mesh = f2c.read_mesh(saved(".step"))
    bends = np.degrees(trimesh.Trimesh(mesh.vertices, mesh.triangles).face_adjacency_angles)
    assert bends[bends < 80].max() <= 10


@pytest.mark.parametrize(
    ("outline", "area"),
    [([(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)], 3), ([(0, 0), (2, 1), (4, 0), (2, 3)], 4)],
)
def test_obj_with_concave_faces_and_relative_indices(outline, area, tmp_path):
    count, text = len(outline), ""
    top, bottom = range(-count, 0), range(-2 * count, -count)
    for shift in (0, 10):
        text += "".join(f"v {x + shift} {y} {z}\n" for z in (0, 1) for x, y in outline) + "vn 0 0 1\n"
        faces = [top, bottom[::-1], *([bottom[i - 1], bottom[i], top[i], top[i - 1]] for i in range(count))]
        text += "".join("f " + " ".join(f"{index}//1" for index in face) + "\n" for face in faces)
    (tmp_path / "two.obj").write_text(text)
    solid = from_mesh(f2c.read_mesh(tmp_path / "two.obj"))
    sides = np.linalg.norm(np.subtract(outline, np.roll(outline, 1, axis=0)), axis=1).sum()
    assert (solid.volume() * 1e9, solid.surface_area() * 1e6) == pytest.approx(
        (2 * area, 4 * area + 2 * sides)
    )


@pytest.mark.parametrize(
    ("ending", "change", "message"),
    [
        (".step", lambda data: data[:3000], "cut short"),
        (".step", lambda data: re.sub(rb"#\d+ = VERTEX_POINT.*", b"", data, count=1), "damaged"),
        (".step", lambda data: b"hello", "not a STEP file"),
        (".stl", lambda data: data[:3000], "cut short"),
        (".stl", lambda data: data[: 84 + 50 * 60], "cut short"),
        (".stl", lambda data: ascii_stl(data)[:3000], "cut short"),
        (".stl", lambda data: ascii_stl(data).replace(b".", b","), "decimal points"),
        (".stl", lambda data: data[:96] + np.float32("nan").tobytes() + data[100:], "NaN"),
        (".stl", lambda data: data[:80] + bytes(4), "no faces"),
        (".stl", lambda data: b"", "empty"),
        (".obj", lambda data: data[:500], "no faces|three numbers"),
        (".obj", lambda data: data + b"f 1 2 9999", "vertices are missing"),
        (".obj", lambda data: data + b"f 1 2 x", "on line"),
    ],
)
def test_a_damaged_part_is_refused_by_name(saved, ending, change, message, capfd):
    with pytest.raises(f2c.Free2CADError, match=message):
        f2c.read_mesh(saved(ending, change))
    assert capfd.readouterr() == ("", "")


def test_a_step_reading_that_does_not_end_is_stopped(saved, monkeypatch):
    monkeypatch.setattr(mesh_readers, "STEP_SECONDS", 0)
    with pytest.raises(f2c.Free2CADError, match="cannot be meshed"):
        f2c.read_mesh(saved(".step"))
