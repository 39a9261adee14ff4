"""Files in. The ending picks the format, and anything unusable raises Free2CADError."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...cad.bodies import to_mesh
from ...cad.geometry import Mesh
from ...cad.program import Program
from ...errors import Free2CADError
from ...sketch.polyline import diagonal
from ...sketch.sketch import MAX_COORDINATE, Sketch
from ..files import ending_of, read_bytes, read_json
from ..finished import finished_solid
from ..program_reading import program_from_dict

if TYPE_CHECKING:
    from ...sketch.tracing import Tracing

PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".webp")
APPLE_ENDINGS = (".heic", ".heif")  # let in only to be told how to convert them
SKETCH_ENDINGS = (".json", ".svg", *PICTURE_ENDINGS)
MESH_ENDINGS = (".step", ".stp", ".stl", ".obj", ".json")
MAX_SVG_BYTES = 64_000_000
MAX_PICTURE_BYTES = 200_000_000
MAX_MESH_BYTES = 500_000_000
METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}
UP_AXES = {  # the turn that stands each upright
    "x": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-x": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
}


def read(path: str | PathLike[str]) -> Sketch | Program:
    """A sketch from a picture, .svg or .json, or a program from .json: whichever the file holds."""
    content = read_with_picture(path)
    return content if isinstance(content, Sketch | Program) else content.sketch


def read_with_picture(path: str | PathLike[str]) -> Sketch | Program | Tracing:
    """As `read`, but a sketch that was traced comes with its picture."""
    if Path(path).suffix.lower() in PICTURE_ENDINGS + APPLE_ENDINGS:
        from .pictures import read_picture

        return read_picture(read_bytes(Path(path), MAX_PICTURE_BYTES))
    if ending_of(path, SKETCH_ENDINGS, "read") == ".svg":
        from .svg_reader import read_svg

        return read_svg(read_bytes(Path(path), MAX_SVG_BYTES))
    data = read_json(Path(path))
    return (
        program_from_dict(data) if isinstance(data, dict) and "operations" in data else Sketch.from_dict(data)
    )


def read_sketch(path: str | PathLike[str]) -> Sketch:
    content = read(path)
    if isinstance(content, Program):
        raise Free2CADError("The file holds a program, not a sketch.")
    return content


def read_program(path: str | PathLike[str]) -> Program:
    content = read(path)
    if isinstance(content, Sketch):
        raise Free2CADError("The file holds a sketch, not a program. Parse it first.")
    return content


def read_mesh(path: str | PathLike[str], unit: str = "mm", up: str = "z") -> Mesh:
    """A part from STEP, STL, OBJ or a program's JSON: welded, in metres, where its file puts it.

    `unit` is that of an STL's or OBJ's numbers: mm, cm, m or in. The file's axis `up` is turned to +Z.
    """
    if unit not in METRES:
        raise Free2CADError(f"The unit must be one of {', '.join(METRES)}.")
    if (turn := UP_AXES.get(str(up).lower())) is None:
        raise Free2CADError(f"The up axis must be one of {', '.join(UP_AXES)}.")
    ending = ending_of(path, MESH_ENDINGS, "read")
    if ending == ".json":
        mesh = to_mesh(finished_solid(read_program(path)))
    else:
        mesh = _welded_mesh(Path(path), ending, unit)
    return Mesh(mesh.vertices @ np.transpose(turn), mesh.triangles)


def _welded_mesh(path: Path, ending: str, unit: str) -> Mesh:
    from ...drawing.surface import WELD, welded
    from .mesh_readers import read_obj, read_step, read_stl

    data = read_bytes(path, MAX_MESH_BYTES)
    reader = {".stl": read_stl, ".obj": read_obj}.get(ending)
    with np.errstate(all="ignore"):  # NaN is refused just below
        mesh = _without_loose_vertices(reader(data) if reader else read_step(data, path))
    if not (abs(mesh.vertices) <= MAX_COORDINATE).all():
        raise Free2CADError("The part has a coordinate that is NaN, infinite or too large.")
    if len(mesh.triangles):
        vertices = mesh.vertices * METRES[unit if reader else "mm"]
        mesh = welded(Mesh(vertices, mesh.triangles), WELD * diagonal(vertices) or 1.0)
    if not len(mesh.triangles):
        raise Free2CADError("The file holds no faces.")
    return _without_loose_vertices(mesh)


def _without_loose_vertices(mesh: Mesh) -> Mesh:
    used = np.bincount(mesh.triangles.ravel(), minlength=len(mesh.vertices)) > 0
    return Mesh(mesh.vertices[used], (np.cumsum(used) - 1)[mesh.triangles])
