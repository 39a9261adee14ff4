import json
import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import trimesh

import free2cad_addon as f2c
from free2cad_addon import runtime
from free2cad_addon.cad.kinds import Fillet
from free2cad_addon.cli import main
from free2cad_addon.cli.batch import run_all
from free2cad_addon.cli.jobs import Job, Outcome


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, plate, plate_sketch):
    """The working folder, with a sketch and a program in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(f2c.__file__).parents[1]))
    f2c.write_sketch(plate_sketch, "sketch.json")
    f2c.export(plate, "program.json")
    return tmp_path


@pytest.fixture
def run(capfd):
    def run_command(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run_command


def proportions(path):
    mesh = trimesh.load_mesh(path)
    assert mesh.is_volume
    return (*sorted(mesh.extents), mesh.volume)


def test_parse_writes_each_output_at_the_size_asked(run, plate_volume):
    status, out, err = run("parse sketch.json --size 6cm --device cpu -o new/a.stl -o a.png -o a.json")
    assert (status, err) == (0, "")
    assert proportions("new/a.stl") == pytest.approx((24, 40, 60, plate_volume), rel=0.03)
    assert len(f2c.read_program("a.json").operations) == 3
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert [line.split()[0] for line in out.splitlines()] == ["#", "1", "2", "3", "sketch.json:"]
    assert "CPUExecutionProvider" in out


def test_parse_reads_svg_which_has_no_camera(run, plate_sketch, plate_volume):
    f2c.write_sketch(plate_sketch, "sketch.svg")
    assert run("parse sketch.svg --size 60 -o part.obj")[0] == 0
    assert proportions("part.obj") == pytest.approx((24, 40, 60, plate_volume), rel=0.05)


def test_without_networks_no_provider_is_named(run):
    status, out, _ = run("parse sketch.json --no-networks")
    assert status == 0
    assert out.endswith("no networks\n")


def test_a_program_is_listed_and_converted(run, plate_volume):
    status, out, _ = run("export program.json --size 1.5in -o part.3mf -o hole.dxf --operation 3")
    assert status == 0
    assert "3  Hole   subtract  circle, radius 3.81" in out
    assert proportions("part.3mf")[2:] == pytest.approx((38.1, plate_volume * (38.1 / 60) ** 3), rel=1e-3)
    assert "CIRCLE" in Path("hole.dxf").read_text()


def test_a_failed_operation_is_a_warning_that_costs_only_the_solids(run, plate):
    fillet = Fillet(name="Edge", radius=0.05, at=((0.03, 0.0, 0.01),))
    f2c.export(f2c.Program((*plate.operations, fillet)), "broken.json")
    status, out, err = run("export broken.json -o a.json -o a.stl")
    assert (status, Path("a.stl").exists()) == (1, False)
    assert "radius 50" in out
    assert 'warning: In operation 4 ("Edge"): This fillet does not fit.' in err
    assert f2c.read_program("a.json").operations[3].edges


def test_a_blend_holds_the_editable_part():
    pytest.importorskip("bpy")
    subprocess.run(
        [sys.executable, "-m", "free2cad_addon", "export", "program.json", "-o", "a.blend"], check=True
    )
    check = """import os, bpy, free2cad_addon as f2c
f2c.register()
bpy.ops.wm.open_mainfile(filepath=os.path.abspath("a.blend"))
print("names:", [entry.name for entry in bpy.context.object.free2cad.operations], flush=True)
f2c.unregister()"""
    shown = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, timeout=120)
    assert "names: ['Plate', 'Boss', 'Hole']" in shown.stdout


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_file_does_not_stop_the_rest(run, jobs):
    Path("broken.json").write_text('{"size": [8')
    status, out, err = run(f"parse *.json missing.svg -o parts --format stl,.scad -j {jobs}")
    assert status == 1
    assert sorted(os.listdir("parts")) == ["program.scad", "program.stl", "sketch.scad", "sketch.stl"]
    assert sorted(line[:5] for line in (out + err).splitlines()[:-1]) == [f"[{n}/4]" for n in range(1, 5)]
    assert "broken.json: error: The file is not valid JSON" in err
    assert err.endswith("2 of 4 files failed.\n")


def die_on_b(job):
    return os._exit(9) if job.source.name == "b" else Outcome("done")


def test_a_worker_that_dies_costs_only_its_own_file(capfd):
    options = Namespace(work=die_on_b, quiet=False)
    assert run_all([Job(Path(name), (), options) for name in "abc"], 2) == 1
    out, err = capfd.readouterr()
    assert sorted(line[6:] for line in out.splitlines()) == ["a: done", "c: done"]
    assert "b: error: The process" in err


def test_one_refused_format_does_not_cost_the_others(run):
    status, _, err = run("export program.json -o a.dxf --operation 9 -o a.stl -q")
    assert (status, Path("a.stl").exists(), Path("a.dxf").exists()) == (1, True, False)
    assert err == "program.json: error: There is no operation 9 to write the profile of: the part has 3.\n"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strokes": []}, ""),
        ({"strokes": [[[5, 5]]]}, ""),
        ({"strokes": [[[5, 5], [float("nan"), 9]]]}, "NaN"),
        ({"strokes": [[[0, 0], [1, 1]]] * 5001}, "the limit is 5,000"),
        ({"strokes": [[[]] * 2_100_000]}, "the limit is 2,000,000"),
        ({"projection": [[1, 0, 0, 0], [2, 0, 0, 0], [0, 0, 0, 1]]}, "singular"),
        ({"size": "A4"}, '"size"'),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output(run, plate_sketch, change, message):
    Path("bad.json").write_text(json.dumps(plate_sketch.to_dict() | change))
    Path("part.stl").write_text("precious")
    status, out, err = run("parse bad.json -o part.stl")
    assert (status, out, err.count("\n"), Path("part.stl").read_text()) == (1, "", 1, "precious")
    assert err.startswith("bad.json: error: ")
    assert message in err
    assert "has a fault" not in err


def test_deep_json_is_refused(run):
    Path("deep.json").write_text("[" * 200_000)
    assert run("parse deep.json")[::2] == (1, "deep.json: error: The JSON is nested too deeply.\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("parse sketch.json -o part.iges", ".step, .stl"),
        ("parse sketch.json -o sketch.json", "is an input"),
        ("parse sketch.json -o . --format json", "is an input"),
        ("parse sketch.json sketch.svg -o out/", "is also the output"),
        ("parse sketch.json program.json -o part.stl", "Give -o a folder"),
        ("parse sketch.json -o part.stl --format obj", "--format needs"),
        ("parse sketch.json --size 1,5m", "not a length"),
        ("parse sketch.json --device tpu", "invalid choice"),
        ("draw program.json", "-o drawing.svg"),
        ("draw program.json -o a.svg --strokes 0", "1 or more"),
    ],
)
def test_bad_usage_exits_with_2_before_any_work(run, line, message):
    status, out, err = run(line)
    assert (status, out, sorted(os.listdir())) == (2, "", ["program.json", "sketch.json"])
    assert message in err


@pytest.mark.parametrize("command", ["parse", "draw"])
def test_help_has_examples_and_exit_codes(run, command):
    status, out, _ = run(f"{command} --help")
    assert status == 0
    assert f"  free2cad {command} " in out
    assert "2 for bad usage" in out


def test_the_gpu_is_used_or_refused_by_name(run):
    runtime.load.cache_clear()
    status, out, err = run("parse sketch.json --device gpu")
    assert "CPUExecutionProvider" not in out
    assert "ExecutionProvider" in out if status == 0 else "GPU" in err


@pytest.mark.parametrize("ending", ["step", "stl"])
def test_draw_keeps_to_its_budget_and_gives_a_camera_in_metres(run, plate, ending):
    f2c.export(plate, f"part.{ending}")
    assert run(f"draw part.{ending} --strokes 20 --looseness 0 -o a.json -o a.svg -o a.png")[::2] == (0, "")
    sketch = f2c.read_sketch("a.json")
    assert 10 <= len(sketch.strokes) == len(f2c.read_sketch("a.svg").strokes) <= 20
    ink, corners = (
        np.concatenate(sketch.strokes),
        sketch.camera.project(f2c.read_mesh("program.json").vertices),
    )
    np.testing.assert_allclose([ink.min(0), ink.max(0)], [corners.min(0), corners.max(0)], atol=10)


def test_draw_numbers_its_views(run):
    assert run("draw program.json --views 2 -o views/")[0] == 0
    assert sorted(os.listdir("views")) == ["program-1.svg", "program-2.svg"]
    assert Path("views/program-1.svg").read_text() != Path("views/program-2.svg").read_text()


def test_a_plain_parse_loads_nothing_heavy():
    code = "import sys; from free2cad_addon.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "parse", "sketch.json", "-q", "-o", "part.stl"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "manifold3d" in loaded
    assert not {"torch", "bpy", "OCP", "scipy", "ezdxf", "PIL"} & set(loaded)
