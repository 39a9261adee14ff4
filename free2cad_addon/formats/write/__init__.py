"""Files out. The ending picks the format, and a write that fails leaves an existing file as it was."""

from __future__ import annotations

import json
from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...cad.evaluation import attach
from ...cad.kinds.profiled import Profiled
from ...cad.profile import Profile
from ...cad.program import Program
from ...cad.references import Face
from ...errors import Free2CADError
from ...parsing.model import Model
from ...sketch.camera import Camera
from ...sketch.sketch import Sketch
from ..files import ending_of, write_bytes
from ..finished import finished, title_of
from ..program_json import program_json

if TYPE_CHECKING:
    from ...drawing.draw import Drawing

PROGRAM_FORMATS = {
    ".step": "STEP",
    ".stl": "STL",
    ".obj": "OBJ",
    ".3mf": "3MF",
    ".py": "build123d script",
    ".scad": "OpenSCAD",
    ".dxf": "DXF",
    ".svg": "SVG",
    ".json": "Program JSON",
}
PART_ENDINGS = (*PROGRAM_FORMATS, ".stp", ".png")
DRAWING_ENDINGS = (".svg", ".png", ".json")
DEFAULT_VIEW = Camera.orbit(-1.0, 0.5, np.zeros(3), 1.0, np.zeros(2))  # for a picture of a bare program


def export(
    part: Program | Model,
    path: str | PathLike[str],
    *,
    name: str | None = None,
    face: Face | str | None = None,
    operation: int | None = None,
    sketch: Sketch | None = None,
) -> None:
    """Write the part. STEP and 3MF carry its `name`, by default the file's.

    DXF and SVG hold a flat `face` with all its holes: a Face, or "top", "bottom", "front", "back", "left" or
    "right". Without one, they hold the profile of `operation`; without that, a DXF holds the first profile,
    and an SVG the largest flat face.

    A PNG shows the solid, and beside it the `sketch` that the model was parsed from.
    """
    program = part.program if isinstance(part, Model) else part
    ending, name = ending_of(path, PART_ENDINGS, "write"), name or Path(path).stem
    if ending == ".json":
        data = program_json(attach(program).resolved)
    elif ending in (".py", ".scad"):
        name = "build123d_script" if ending == ".py" else "openscad"
        data = _writer(f"scripts.{name}", name)(program)
    elif ending in (".dxf", ".svg"):
        if face is None and (operation is not None or ending == ".dxf"):
            loops = _profile(program, operation or 0).loops
        else:
            loops = _writer("face_outline", "face_loops")(finished(program).edges, face)
        data = _writer(ending[1:])(loops)
    elif ending == ".png":
        data = _writer("report")(program, part.camera if isinstance(part, Model) else DEFAULT_VIEW, sketch)
    elif ending in (".step", ".stp"):
        data = _writer("step")(finished(program), name)
    elif ending == ".3mf":
        data = _writer("mesh_writers", "three_mf")(finished(program), name)
    else:
        data = _writer("mesh_writers", ending[1:])(finished(program))
    write_bytes(Path(path), data)


def _profile(program: Program, index: int) -> Profile:
    if not 0 <= index < (count := len(program.operations)):
        raise Free2CADError(
            f"There is no operation {index + 1} to write the profile of: the part has {count}."
        )
    result = attach(program)
    if not isinstance(own := result.outcomes[index].operation, Profiled):
        raise Free2CADError(f"There is no profile in {title_of(result, index)}. Choose another, or a face.")
    return own.profile


def write_sketch(drawing: Sketch | Drawing, path: str | PathLike[str]) -> None:
    """Write strokes as .svg, .png or .json. Only JSON keeps the camera; only the others show pressure."""
    sketch, pressures = (
        (drawing, None) if isinstance(drawing, Sketch) else (drawing.sketch, drawing.pressures)
    )
    ending = ending_of(path, DRAWING_ENDINGS, "write")
    if ending == ".json":
        data = json.dumps(sketch.to_dict()).encode()
    else:
        from .pictures import png, svg

        data = (svg if ending == ".svg" else png)(sketch, pressures)
    write_bytes(Path(path), data)


def _writer(module: str, function: str = "") -> Callable[..., Any]:
    """Some are slow to import, so each is loaded when it is needed."""
    return getattr(import_module(f".{module}", __package__), function or module)
