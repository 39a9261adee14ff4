"""Export generated programs, and read each file back with an independent reader.

    .venv-blender5/bin/python -m benchmarks.exports [--count 200] [--formats .step .scad]

A solid must have the program's volume and, since a skin over a hole adds no volume, its surface area too.
"""

from __future__ import annotations

import argparse
import json
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from manifold3d import CrossSection

import free2cad_addon as f2c
from free2cad_addon.cad.geometry import axes_for
from free2cad_addon.cad.profile import flatten
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build, extrusions_of
from free2cad_addon.cad.transforms import transformed_program
from free2cad_addon.formats.program_json import program_to_dict
from free2cad_addon.formats.program_reading import program_from_dict
from free2cad_addon.sketch.polyline import unit
from models.programs import random_program

TRUE_SEGMENTS = 360  # near enough to true circles
LIMIT = 0.01


def generated(seed: int) -> Program:
    """1 to 8 operations, 5 mm to 2 m across. One in four is tilted, and one in four rounded to float32."""
    rng = np.random.default_rng(seed)
    program = random_program(
        rng, int(rng.integers(1, 9)), style="machined" if rng.random() < 0.6 else "paper"
    )
    matrix = np.eye(4)
    if rng.random() < 0.25:
        matrix[:3, :3] = axes_for(unit(rng.normal(size=3)))
    matrix[:3, :3] *= np.exp(rng.uniform(np.log(0.005), np.log(2)))
    program = transformed_program(program, matrix)
    if rng.random() < 0.25:
        text = json.dumps(program_to_dict(program))
        return program_from_dict(json.loads(text, parse_float=lambda digits: float(np.float32(digits))))
    return program


def measures(program: Program) -> tuple[float, float]:
    """Volume and surface area, in millimetres."""
    solid = build(program, TRUE_SEGMENTS)
    return solid.volume() * 1e9, solid.surface_area() * 1e6


def by_trimesh(path: Path) -> tuple[float, float]:
    import trimesh

    mesh = trimesh.load_mesh(path)
    if not mesh.is_volume:
        raise ValueError("the mesh is not closed")
    return mesh.volume, mesh.area


def read_step(path: Path) -> Any:
    from OCP.STEPControl import STEPControl_Reader

    reader = STEPControl_Reader()
    reader.ReadFile(str(path))
    reader.TransferRoots()
    return reader.OneShape()


def by_opencascade(path: Path) -> tuple[float, float]:
    from OCP.BRepAdaptor import BRepAdaptor_Surface
    from OCP.BRepCheck import BRepCheck_Analyzer
    from OCP.BRepGProp import BRepGProp
    from OCP.GProp import GProp_GProps
    from OCP.TopAbs import TopAbs_FACE, TopAbs_SOLID
    from OCP.TopoDS import TopoDS

    from free2cad_addon.formats.read.step_mesher import parts_of

    shape, volume, area = read_step(path), GProp_GProps(), GProp_GProps()
    surfaces = {
        BRepAdaptor_Surface(TopoDS.Face(face)).GetType().name for face in parts_of(shape, TopAbs_FACE)
    }
    if not BRepCheck_Analyzer(shape).IsValid() or len(list(parts_of(shape, TopAbs_SOLID))) != 1:
        raise ValueError("it is not one valid solid")
    if surfaces - {"GeomAbs_Plane", "GeomAbs_Cylinder"}:
        raise ValueError(f"it has {surfaces}")
    BRepGProp.VolumeProperties_s(shape, volume)
    BRepGProp.SurfaceProperties_s(shape, area)
    return volume.Mass(), area.Mass()


def by_build123d(path: Path) -> tuple[float, float]:
    part = runpy.run_path(str(path))["part"]
    if not part.is_valid or len(part.solids()) != 1:
        raise ValueError("it is not one valid solid")
    return part.volume, part.area


def by_openscad(path: Path) -> tuple[float, float]:
    import trimesh

    made = path.with_name("openscad.stl")
    subprocess.run(["openscad", "--hardwarnings", "-o", made, path], check=True, capture_output=True)
    mesh = trimesh.load_mesh(made, process=False)
    return mesh.volume, mesh.area


def by_ezdxf(path: Path) -> tuple[float]:
    from ezdxf.filemanagement import readfile
    from ezdxf.path import make_path
    from shapely import Polygon

    document = readfile(path)
    if document.audit().has_errors:
        raise ValueError("it fails the audit")
    outer, *holes = (
        [(p.x, p.y) for p in make_path(each).flattening(1, 32)] for each in document.modelspace()
    )
    return (Polygon(outer, holes).area,)


READERS: dict[str, Callable[[Path], tuple[float, ...]]] = {
    ".step": by_opencascade,
    ".stl": by_trimesh,
    ".obj": by_trimesh,
    ".3mf": by_trimesh,
    ".py": by_build123d,
    ".scad": by_openscad,
    ".dxf": by_ezdxf,
    ".json": lambda path: measures(f2c.read_program(path)),
}


def error_of(program: Program, path: Path) -> float:
    """Export to `path`, and return the worst relative error of what is read back."""
    last = len(program.operations) - 1
    f2c.export(program, path, operation=last)
    loops = [flatten(loop, TRUE_SEGMENTS) for loop in extrusions_of(program)[last].profile.loops]
    true = (CrossSection.even_odd(loops).area() * 1e6,) if path.suffix == ".dxf" else measures(program)
    return float(abs(np.divide(READERS[path.suffix](path), true) - 1).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--formats", nargs="+", choices=READERS, default=list(READERS))
    options = parser.parse_args()
    programs = {seed: generated(seed) for seed in range(options.first, options.first + options.count)}
    print("| Format | Within 1% | Worst error | Seconds to write and check all |\n|---|---|---|---|")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for ending in options.formats:
            start, errors = time.perf_counter(), []
            for seed, program in programs.items():
                try:
                    errors.append(error_of(program, Path(folder, f"part{ending}")))
                    fault = f"{errors[-1]:.2%} off" if errors[-1] > LIMIT else ""
                except Exception as error:
                    fault = repr(error)
                if fault:
                    failed = True
                    print(f"{ending}, seed {seed}: {fault}", file=sys.stderr)
            good, seconds = sum(error <= LIMIT for error in errors), time.perf_counter() - start
            worst = max(errors, default=np.nan)
            print(f"| `{ending}` | {good} of {len(programs)} | {worst:.3%} | {seconds:.0f} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
