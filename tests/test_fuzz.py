"""Damaged files and wild drawings give a result or a one-line refusal: never a crash or an open mesh.

FUZZ=2000 python -m pytest tests/test_fuzz.py is the longer run.
"""

import faulthandler
import json
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import free2cad_addon as f2c
from benchmarks.exports import generated
from benchmarks.random_programs import random_program
from free2cad_addon.formats.program_json import program_to_dict
from free2cad_addon.formats.program_reading import program_from_dict

ODD_NUMBERS = [0, -1, 1e-300, 1e-9, 0.004, 3, 1e5, 1e9, 1e300, 10**400, float("nan"), float("inf")]
ODD_WORDS = [str(number).encode() for number in ODD_NUMBERS] + [
    b"",
    b"-",
    b"1e",
    b"5%",
    b"1,5",
    b"\xff",
    b"#1",
]
SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="100" viewBox="0 0 200 100">
<style>.pen {stroke: #102030; stroke-width: 2; fill: none}</style>
<g class="pen" transform="rotate(10 5 5) matrix(1 0 0.2 1 3 4)">
<rect x="1" y="2" width="30" height="20" rx="3"/>
<path id="p" d="M10 10h20v20C40 40 50 9 60 30s9 9 20 0Q5 5 9 9t3 4A30 20 15 1 0 90 50z"/>
<use href="#p" x="40"/><circle cx="50" cy="50" r="20"/><polyline points="1,2 30,4 50,60"/></g>
<path d="M10 80L190 80L190 82L10 82Z"/><path fill-rule="evenodd" d="M9 9H90V70H9ZM11 11H88V68H11Z"/></svg>"""
OBJ = b"v 0 0 0\nv 2 0 0\nv 2 1 0\nv 1 1 0\nv 0 2 0\nv 0 0 1\nf 5 4 3 2 1\nf 1/1 2/2 6/3\nf -1 -2 1 2\n"


@contextmanager
def result_or_refusal():
    faulthandler.dump_traceback_later(300, exit=True)  # a hang must end the run, and show where it was
    try:
        yield
    except f2c.Free2CADError as refusal:
        assert len(str(refusal).splitlines()) == 1
    finally:
        faulthandler.cancel_dump_traceback_later()


def damaged(draw, data):
    """Numbers swapped for odd ones, and stretches dropped, repeated or overwritten."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, 999)) * len(data) // 1000
        end, kind = start + draw(st.integers(1, 40)), draw(st.integers(0, 7))
        if kind > 3 and (number := re.compile(rb"[\d.]+").search(data, start)):
            data = data[: number.start()] + draw(st.sampled_from(ODD_WORDS)) + data[number.end() :]
        elif kind == 3:
            data = data[:start]
        elif kind == 2:
            data = data[:end] + data[start:]
        else:
            data = (
                data[:start] + draw(st.binary(min_size=end - start, max_size=end - start)) * kind + data[end:]
            )
    return data


@pytest.fixture(scope="module")
def folder(tmp_path_factory, plate, plate_sketch):
    folder = tmp_path_factory.mktemp("fuzz")
    for name in ("part.stl", "part.step", "program.json"):
        f2c.export(plate, folder / name)
    f2c.write_sketch(plate_sketch, folder / "sketch.json")
    (folder / "text.stl").write_text(trimesh.creation.box().export(file_type="stl_ascii"))
    (folder / "part.obj").write_bytes(OBJ)
    (folder / "sketch.svg").write_bytes(SVG)
    return folder


def damaged_copy(data, path):
    copy = path.with_stem("damaged")
    copy.write_bytes(damaged(data.draw, path.read_bytes()))
    return copy


@pytest.mark.parametrize("name", ["sketch.svg", "sketch.json"])
@given(data=st.data())
def test_sketch_readers(folder, name, data):
    with result_or_refusal():
        sketch = f2c.read_sketch(damaged_copy(data, folder / name))
        assert all(stroke.shape[1:] == (2,) and np.isfinite(stroke).all() for stroke in sketch.strokes)


def check_mesh(path):
    with result_or_refusal():
        mesh = f2c.read_mesh(path)
        assert len(mesh.triangles)
        assert np.isfinite(mesh.vertices[mesh.triangles]).all()


@pytest.mark.parametrize("name", ["part.stl", "text.stl", "part.obj", "program.json"])
@given(data=st.data())
def test_mesh_readers(folder, name, data):
    check_mesh(damaged_copy(data, folder / name))


@settings(max_examples=settings().max_examples // 10, phases=[Phase.generate])  # each starts a process
@given(data=st.data())
def test_the_step_reader(folder, data):
    check_mesh(damaged_copy(data, folder / "part.step"))


def places(value):
    """Every (container, key) inside JSON data."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


def assert_closed(triangles):
    edges = np.asarray(triangles)[:, (0, 1, 1, 2, 2, 0)].reshape(-1, 2).tolist()
    assert edges
    assert sorted(edges) == sorted([b, a] for a, b in edges)


@pytest.mark.parametrize("ending", [".stl", ".py", ".scad", ".dxf", ".svg"])
@given(data=st.data())
def test_odd_programs_export_or_are_refused(folder, programs, ending, data):
    check_odd_program(folder, programs, ending, data)


@settings(max_examples=settings().max_examples // 5, phases=[Phase.generate])  # each may start a process
@given(data=st.data())
def test_odd_programs_give_step_or_are_refused(folder, programs, data):
    check_odd_program(folder, programs, ".step", data)


def check_odd_program(folder, programs, ending, data):
    program = json.loads(data.draw(st.sampled_from(programs)))
    container, key = data.draw(st.sampled_from(list(places(program["operations"]))))
    container[key] = data.draw(st.sampled_from([*ODD_NUMBERS, None, "add", "subtract", [], {}]))
    path = Path(folder, f"odd{ending}")
    path.unlink(missing_ok=True)
    with result_or_refusal():
        f2c.export(program_from_dict(program), path)
        assert path.stat().st_size
        if ending == ".stl":
            assert_closed(trimesh.load_mesh(path).faces)


@pytest.fixture(scope="module")
def programs():
    made = [*map(generated, (1, 2)), *map(random_program, range(5, 9))]
    return [json.dumps(program_to_dict(program)) for program in made]


@pytest.mark.filterwarnings("error")
def test_strokes_that_end_on_the_horizon():
    camera = f2c.Camera.orbit(np.pi / 4, -np.pi / 2, np.zeros(3), 300.0, np.array([400.0, 300.0]), 0.01)
    strokes = [[0, 700], [600, 400], [100, 200], [300, 400]], [[500, 400], [100, 800]]
    with result_or_refusal():
        sketch = f2c.Sketch(tuple(np.array(stroke, float) for stroke in strokes), (800, 600), camera)
        assert_closed(f2c.parse(sketch).mesh()[1])


def test_a_stroke_that_dwarfs_the_drawing(plate_sketch):
    order = [
        21,
        14,
        22,
        5,
        26,
        12,
        15,
        10,
        23,
        17,
        24,
        20,
        16,
        19,
        3,
        7,
        8,
        9,
        13,
        4,
        25,
        11,
        27,
        0,
        1,
        18,
        6,
        2,
    ]
    stray = np.array(
        [(0, 500), (0.23, 300), (0, 400), (100, 600), (0, 8707.589095628467), (0, -1309.3499705769646)]
    )
    sketch = f2c.Sketch((*(plate_sketch.strokes[index] for index in order), stray), plate_sketch.size)
    with result_or_refusal():
        assert_closed(f2c.parse(sketch, networks=False).mesh()[1])


POINTS = st.tuples(*[st.integers(0, 8).map(lambda step: 100.0 * step) | st.floats(-1e4, 1e4)] * 2)


@settings(phases=[Phase.generate])  # shrinking a failure would take hundreds of parses
@given(data=st.data())
def test_the_parser_on_spoilt_drawings_and_scribbles(plate_sketch, data):
    sketch = plate_sketch.to_dict()
    order = data.draw(st.permutations(range(len(sketch["strokes"]))))
    kept = [sketch["strokes"][index] for index in order[: data.draw(st.sampled_from([22, 12, 99, 4, 0]))]]
    sketch["strokes"] = kept + data.draw(st.lists(st.lists(POINTS, max_size=6), max_size=5))
    view = data.draw(st.sampled_from(["true", "none", "other"]))
    if view == "none":
        del sketch["projection"]
    elif view == "other":
        angles = [data.draw(st.integers(-4, 4)) * np.pi / 8 for _ in range(2)]
        distance = data.draw(st.sampled_from([np.inf, 5.0, 0.01]))
        camera = f2c.Camera.orbit(*angles, np.zeros(3), 300.0, np.array([400.0, 300.0]), distance)
        sketch["projection"] = camera.matrix.tolist()
    with result_or_refusal():
        vertices, triangles = f2c.parse(
            f2c.Sketch.from_dict(sketch), networks=data.draw(st.booleans())
        ).mesh()
        assert np.isfinite(vertices).all()
        assert_closed(triangles)
