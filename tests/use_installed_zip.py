"""Run by test_package.py, in a clean profile: install the zip, use it as a user would, and report."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import bpy  # first, as it provides bmesh

# isort: split
import bmesh
import numpy as np

bpy.context.preferences.system.use_online_access = False
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
try:
    f2c = import_module("bl_ext.user_default.free2cad")
    bpy.ops.free2cad.import_file(filepath=os.path.abspath("sketch.json"))
    bpy.ops.free2cad.parse_sketch()
    part = bpy.context.object
    evaluated = part.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = bmesh.new()
    mesh.from_mesh(evaluated.to_mesh())
    for ending in ("step", "dxf"):
        bpy.ops.free2cad.export_part(filepath=os.path.abspath(f"out.{ending}"))
    drawing = f2c.draw(f2c.read_mesh("out.step"))
    for ending in ("png", "svg"):
        f2c.write_sketch(drawing, f"out.{ending}")
    libraries = ("onnxruntime", "onnxruntime_ep_webgpu", "manifold3d", "OCP", "scipy", "ezdxf", "PIL")
    result = {
        "operations": len(part.free2cad.operations),
        "booleans": sum(modifier.type == "BOOLEAN" for modifier in part.modifiers),
        "filled": mesh.calc_volume() / np.ptp([vertex.co for vertex in mesh.verts], axis=0).prod(),
        "provider": f2c.parse(f2c.read_sketch("sketch.json"), device="cpu").provider,
        "strokes_drawn": len(f2c.read_sketch("out.svg").strokes),
        "libraries": [import_module(name).__file__ for name in libraries],
    }
    Path("result.json").write_text(json.dumps(result, default=float))
finally:
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.free2cad")  # or bpy 4.5 hangs at exit
