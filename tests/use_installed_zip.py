"""Install a zip into a clean profile, use it as a user would, and fail unless every step comes out right.

    python use_installed_zip.py ZIP FOLDER

test_package.py and bundle/windows.py run this, in a Python that has only Blender's own libraries.
"""

import math
import os
import sys
from importlib import import_module
from pathlib import Path

ZIP, FOLDER = (Path(each).absolute() for each in sys.argv[1:])
SKETCH = Path(__file__).absolute().parents[1] / "examples" / "block.json"
MODULE, PROFILE = "bl_ext.user_default.free2cad", FOLDER / "profile"
PROFILE.mkdir(parents=True)
os.environ["BLENDER_USER_RESOURCES"] = str(PROFILE)
os.chdir(FOLDER)
sys.stdout.reconfigure(line_buffering=True)

import bpy  # noqa: E402
import numpy as np  # noqa: E402


def install():
    bpy.ops.extensions.package_install_files(filepath=str(ZIP), repo="user_default", enable_on_install=True)
    assert MODULE in bpy.context.preferences.addons
    return import_module(MODULE)


def parse(path):
    bpy.ops.free2cad.import_file(filepath=str(path))
    bpy.ops.free2cad.parse_sketch()
    part = bpy.context.object.free2cad
    print(f"ok: parsed {path.name} into {len(part.operations)} operations, networks on {part.provider}")
    assert len(part.operations) == 3
    assert part.provider.endswith("ExecutionProvider")


def volume(corners):
    return np.linalg.det(np.array(corners)).sum() / 6


def shown_volume():
    part = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = part.to_mesh()
    corners = [[part.matrix_world @ mesh.vertices[i].co for i in t.vertices] for t in mesh.loop_triangles]
    return volume(corners)


def export(f2c):
    for ending in ("step", "stl", "dxf"):
        bpy.ops.free2cad.export_part(filepath=str(FOLDER / f"out.{ending}"))
    step, stl = (volume(f2c.read_mesh(f"out.{ending}").corners) for ending in ("step", "stl"))
    assert step > 0
    assert math.isclose(step, shown_volume(), rel_tol=0.01)
    assert math.isclose(step, stl, rel_tol=0.01)
    assert "ENTITIES" in Path("out.dxf").read_text()
    print(f"ok: exported STEP, STL and DXF; the STEP has {step / shown_volume():.4f} of the volume shown")


def draw(f2c):
    drawing = f2c.draw(f2c.read_mesh("out.step"))
    assert not drawing.warnings
    for ending in ("png", "svg"):
        f2c.write_sketch(drawing, f"out.{ending}")
    assert len(f2c.read_sketch("out.svg").strokes) > 10
    print(f"ok: drew the STEP in {len(drawing.sketch.strokes)} strokes, as PNG and SVG")


def on_gpu(f2c):
    """The provider, or the refusal where there is no GPU."""
    try:
        return f2c.parse(f2c.read_sketch(SKETCH), device="gpu").provider
    except f2c.Free2CADError as error:
        return str(error)


def main():
    f2c = install()
    print(f"ok: installed {ZIP.name} into Blender {bpy.app.version_string}")
    parse(SKETCH)
    export(f2c)
    draw(f2c)
    f2c.write_sketch(f2c.read_sketch(SKETCH), "block.svg")
    parse(FOLDER / "block.svg")
    for name in ("onnxruntime", "manifold3d", "OCP", "scipy", "ezdxf", "PIL", "resvg_py"):
        assert Path(import_module(name).__file__).resolve().is_relative_to(PROFILE.resolve()), name
    print(f"ok: every library came from the zip; ONNX Runtime is {import_module('onnxruntime').__version__}")

    gpu = on_gpu(f2c)
    bpy.ops.preferences.addon_disable(module=MODULE)
    bpy.ops.preferences.addon_enable(module=MODULE)
    assert on_gpu(import_module(MODULE)) == gpu
    assert on_gpu(install()) == gpu
    print(f"ok: asked for a GPU, also after disabling, enabling and reinstalling: {gpu}")
    parse(SKETCH)
    export(import_module(MODULE))


bpy.context.preferences.system.use_online_access = False
try:
    main()
finally:
    bpy.ops.preferences.addon_disable(module=MODULE)  # or bpy 4.5 hangs at exit
