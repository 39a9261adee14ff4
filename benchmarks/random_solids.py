"""Make random programs of every kind, edit them, and measure each one's STL and STEP file.

    python -m benchmarks.random_solids [--count 500] [--first 0]

The STL must be closed once welded. The STEP file, read back, must be valid and lie within 0.05% of the
diagonal of a fine mesh of the program, both ways; or else the export must refuse, and name an operation.
"""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
from collections import Counter
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import trimesh
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeVertex
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepExtrema import BRepExtrema_DistShapeShape
from OCP.gp import gp_Pnt
from OCP.TopAbs import TopAbs_SHELL
from OCP.TopoDS import TopoDS_Shape

import free2cad_addon as f2c
from benchmarks.exports import read_step
from benchmarks.random_programs import edited, random_program
from free2cad_addon.cad.evaluation import work_out
from free2cad_addon.cad.geometry import area_vectors
from free2cad_addon.cad.profile import Sag
from free2cad_addon.cad.program import Program
from free2cad_addon.formats.read.step_mesher import parts_of, tessellated
from free2cad_addon.formats.write.brep.agreement import near
from free2cad_addon.formats.write.brep.job import exact_solid, stitched_solid
from free2cad_addon.formats.write.brep.kernel import KernelError
from free2cad_addon.formats.write.brep.step_file import step_file
from free2cad_addon.sketch.polyline import diagonal, norms

LIMIT = 5e-4  # of the diagonal
FINE = (6e-5, 2e-5)  # sags: where faces cross at a glance, the first mesh itself can be off by the limit
SECONDS = 60


def fault_of(shape: TopoDS_Shape, program: Program) -> str:
    """By other points than the export's own check takes, and on another mesh."""
    if not BRepCheck_Analyzer(shape).IsValid():
        return "it is not valid"
    size = diagonal(work_out(program).edges.body.box) * 1000
    vertices = tessellated(shape, 4 * LIMIT * size, 1.0)[0]
    for sag in FINE:
        body = work_out(program, Sag(sag * size / 1000, 1024)).edges.body
        if near(vertices, corners := body.mesh.corners * 1000, LIMIT * size).all():
            break
    else:
        return "it strays from the mesh"
    areas = norms(area_vectors(corners))
    order = np.argsort(-areas)
    largest = order[np.unique(body.labels[order], return_index=True)[1]]  # of each face
    meters = [BRepExtrema_DistShapeShape() for _ in parts_of(shape, TopAbs_SHELL)]
    for meter, shell in zip(meters, parts_of(shape, TopAbs_SHELL), strict=True):
        meter.LoadS2(shell)
    for point in corners[largest[areas[largest] > (LIMIT * size) ** 2]].mean(axis=1):
        for meter in meters:
            meter.LoadS1(BRepBuilderAPI_MakeVertex(gp_Pnt(*point)).Vertex())
            if meter.Perform() and meter.Value() <= LIMIT * size:
                break
        else:
            return "it lacks a face"
    return ""


def _measure(seed: int, folder: Path, quickly: bool, pipe: Connection) -> None:
    """`quickly` does the export's work in this process, which has OpenCascade loaded already."""
    program, path, at = edited(random_program(seed), seed), folder / "part.step", list[int]()
    way = ""
    try:
        f2c.export(program, folder / "part.stl")
        if not trimesh.load_mesh(folder / "part.stl").is_volume:
            return pipe.send("WRONG: the STL is not closed")
        if quickly:
            try:
                solid = exact_solid(program, at.append)
            except KernelError:
                solid, way = stitched_solid(program), ", stitched"
            path.write_bytes(step_file(solid, "Part"))
        else:
            f2c.export(program, path)
            way = ", after OpenCascade crashed or hung"
    except (KernelError, f2c.Free2CADError) as error:
        at += [int(number) - 1 for number in re.findall(r"[Oo]peration (\d+)", str(error))]
        return pipe.send(f"refused, naming a {program.operations[at[-1]].KIND}")
    fault = fault_of(read_step(path), program)
    return pipe.send(f"WRONG: {fault}" if fault else f"right{way}")


def verdict_of(seed: int, folder: Path) -> str:
    context = get_context("fork")
    for quickly in (True, False):  # only the real export gets over a crash
        own, other = context.Pipe()
        child = context.Process(target=_measure, args=(seed, folder, quickly, other))
        child.start()
        child.join(SECONDS if quickly else None)
        child.kill()
        if own.poll():
            return str(own.recv())
    return "WRONG: it crashed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options, verdicts = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.count):
            verdicts[verdict := verdict_of(seed, Path(folder))] += 1
            print(f"{seed}: {verdict}", file=sys.stderr, flush=True)
    for verdict, count in verdicts.most_common():
        print(f"| {verdict} | {count} | {count / options.count:.1%} |")
    right = sum(count for verdict, count in verdicts.items() if verdict.startswith("right"))
    return int(right < 0.98 * options.count or any("WRONG" in each for each in verdicts))


if __name__ == "__main__":
    sys.exit(main())
