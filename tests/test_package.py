"""The product as users get it: the zip in a clean Blender profile, and the wheel that pip builds."""

import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pytest

import free2cad_addon as f2c
from bundle import archive, inspection, libraries, wheels
from bundle.targets import ROOT, Target, running

pytestmark = pytest.mark.skipif(not running().exists, reason="there is no zip for this platform and Python")


@pytest.fixture(scope="module")
def built_zip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "build.py", "--out", folder], check=True, cwd=folder)
    yield folder / f"free2cad-{f2c.__version__}-{running().name}.zip"
    shutil.rmtree(folder)


def traced(command, folder, **options):
    """Run it, and return the internet sockets that it opened, where strace can see them."""
    log = folder / "network.log"
    log.touch()
    tracer = (
        ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", log] if shutil.which("strace") else []
    )
    subprocess.run([*tracer, *command], cwd=folder, check=True, timeout=600, **options)
    return re.findall(r"socket\(AF_INET.*", log.read_text())


def test_the_zip_passes_inspection_and_blenders_validation(built_zip):
    assert inspection.faults(built_zip) == []
    validator = next(
        Path(find_spec("bpy").origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py")
    )
    subprocess.run([sys.executable, validator, "validate", built_zip], check=True)


def test_the_installed_zip_parses_and_exports_offline(built_zip, tmp_path):
    # This Python sees only what Blender itself ships, so every other library must come from the zip.
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    site = Path(find_spec("numpy").origin).parents[1]
    blenders_own = (
        "bpy numpy numpy.libs requests urllib3 idna certifi charset_normalizer attr attrs cattr cattrs"
    )
    for name in filter(lambda name: (site / name).exists(), blenders_own.split()):
        (shipped / name).symlink_to(site / name, target_is_directory=True)
    command = [sys.executable, "-S", Path(__file__).with_name("use_installed_zip.py"), built_zip, tmp_path]
    sockets = traced(command, tmp_path, env=os.environ | {"PYTHONPATH": str(shipped)})
    shutil.rmtree(tmp_path / "profile")
    assert {".step", ".dxf", ".png", ".svg"} <= {path.suffix for path in tmp_path.glob("out.*")}
    assert sockets == []


def test_pips_wheel_works_from_any_folder(plate_sketch, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT / "free2cad_addon", source / "free2cad_addon")
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    subprocess.run([*pip, "--target", target, source], check=True)
    shutil.rmtree(source)
    assert {path.name for path in target.rglob("*.onnx")} == {p.name for p in archive.PACKAGE.rglob("*.onnx")}

    f2c.write_sketch(plate_sketch, tmp_path / "sketch.json")
    command = [next(target.glob("bin/free2cad*")), "parse", "sketch.json", "-o", "part.json"]
    assert traced(command, tmp_path, env=os.environ | {"PYTHONPATH": str(target)}) == []
    assert len(f2c.read_program(tmp_path / "part.json").operations) == 3


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_network_watch_sees_a_socket(tmp_path):
    assert traced([sys.executable, "-c", "import socket; socket.socket()"], tmp_path)


def test_inspection_finds_a_missing_wheel(built_zip, tmp_path):
    with ZipFile(built_zip) as whole, ZipFile(tmp_path / built_zip.name, "w") as lacking:
        for name in whole.namelist():
            data = whole.read(name)
            lacking.writestr(
                name, re.sub(rb'".*pyparsing.*",', b"", data) if name.endswith(".toml") else data
            )
    faults = "\n".join(inspection.faults(tmp_path / built_zip.name))
    (tmp_path / built_zip.name).unlink()
    assert "needs pyparsing" in faults
    assert "imports pyparsing" in faults


def test_a_changed_wheel_is_not_packed(built_zip, tmp_path, monkeypatch):
    (tmp_path / running().name).mkdir()
    for wheel in wheels.fetch(running()):
        (tmp_path / running().name / wheel.name).write_bytes(b"changed")
    monkeypatch.setattr(wheels, "CACHE", tmp_path)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(SystemExit, match="could not fetch"):
        wheels.fetch(running())


def test_the_manifest_has_the_packages_version():
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == f2c.__version__


@pytest.mark.parametrize(
    ("python", "cuda", "runtimes"),
    [
        ("3.11", False, ["onnxruntime-directml"]),
        ("3.11", True, ["onnxruntime-gpu"]),
        ("3.13", False, ["onnxruntime-ep-webgpu", "onnxruntime"]),
        ("3.13", True, ["onnxruntime-gpu"]),
    ],
)
def test_each_windows_zip_has_one_runtime_with_a_gpu_provider(python, cuda, runtimes):
    pins = "".join(path.read_text() for path in wheels.pin_files(Target("windows-x64", python, cuda)))
    assert re.findall(r"^onnxruntime[\w-]*", pins, re.MULTILINE) == runtimes
    versions = re.findall(r"^onnxruntime[\w-]*==1\.(\d+)", pins, re.MULTILINE)
    assert (int(versions[0]) <= 20) == (python == "3.11")  # 1.21 crashes in Blender 4.5 and 5.0


def wheel_of(files):
    wheel = ZipFile(io.BytesIO(), "w")
    for name, data in files.items():
        wheel.writestr(name, data)
    return wheel


def test_inspection_finds_a_library_that_needs_a_new_cpp_runtime():
    wheel = wheel_of(
        {
            "new.pyd": b"MSVCP140.dll\0_Mtx_lock\0",
            "old.pyd": b"MSVCP140.dll\0_Mtx_lock\0_Mtx_init_in_situ\0",
            "own.dll": b"msvcp140-0a1b.dll\0_Mtx_lock\0",
            "plain.dll": b"KERNEL32.dll\0",
        }
    )
    assert list(libraries.crashing_on_old_cpp_runtime(wheel)) == ["new.pyd"]


def test_inspection_finds_a_copied_library_without_its_licence():
    names = ("a.libs/libtiff-92a8.so.5.3", "a.libs/TKMath-14.dll", "a/.dylibs/libraw.25.dylib", "a/own.so")
    assert libraries.unlicensed(wheel_of(dict.fromkeys(names, b"")), "LibTIFF: BSD\nTK*: LGPL") == ["raw"]


def test_macs_without_a_zip():
    assert not Target("macos-arm64", "3.13", cuda=True).exists
    assert not Target("macos-x64", "3.11").exists


@pytest.mark.parametrize("version", ["11.2", "13.7.4"])
def test_enabling_on_an_old_macos_is_refused(monkeypatch, version):
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, ("", "", ""), "arm64"))
    with pytest.raises(RuntimeError, match=f"needs macOS 14 or later, and this is macOS {version}"):
        f2c.register()
