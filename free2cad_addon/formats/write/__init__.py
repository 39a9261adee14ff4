"""Files out. The ending picks the format, and a write that fails leaves an existing file as it was."""

from __future__ import annotations

import json
from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...cad.program import Program
from ...errors import Free2CADError
from ...parsing.model import Model
from ...sketch.camera import Camera
from ...sketch.sketch import Sketch
from ..files import ending_of, need_opencascade, write_bytes

if TYPE_CHECKING:
    from ...drawing.draw import Drawing

# Ending: the format's name, and its module and function. Some modules are slow to import.
_WRITERS = {
    ".step": ("STEP", "step", "step"),
    ".stl": ("STL", "mesh_writers", "stl"),
    ".obj": ("OBJ", "mesh_writers", "obj"),
    ".3mf": ("3MF", "mesh_writers", "three_mf"),
    ".py": ("build123d script", "build123d_script", "build123d_script"),
    ".scad": ("OpenSCAD", "openscad", "openscad"),
    ".dxf": ("DXF profile", "dxf", "dxf"),
    ".json": ("Program JSON", ".program_json", "program_json"),
}
PROGRAM_FORMATS = {ending: name for ending, (name, _, _) in _WRITERS.items()}
PART_ENDINGS = (*PROGRAM_FORMATS, ".stp", ".png")
DRAWING_ENDINGS = (".svg", ".png", ".json")
DEFAULT_VIEW = Camera.orbit(-1.0, 0.5, np.zeros(3), 1.0, np.zeros(2))  # for a picture of a bare program


def export(
    part: Program | Model,
    path: str | PathLike[str],
    *,
    operation: int | None = None,
    sketch: Sketch | None = None,
) -> None:
    """Write the part. A DXF holds the profile of `operation`, by default the first.

    A PNG shows the solid, and beside it the `sketch` that the model was parsed from.
    """
    program = part.program if isinstance(part, Model) else part
    ending = ending_of(path, PART_ENDINGS, "write")
    if ending in (".step", ".stp"):
        need_opencascade()
        data = _writer(".step")(program)
    elif ending == ".png":
        from .report import report

        data = report(program, part.camera if isinstance(part, Model) else DEFAULT_VIEW, sketch)
    elif ending == ".dxf":
        index, count = operation or 0, len(program.operations)
        if not 0 <= index < count:
            raise Free2CADError(f"There is no operation {index + 1} to write as DXF: the part has {count}.")
        data = _writer(ending)(program.operations[index].profile)
    else:
        data = _writer(ending)(program)
    write_bytes(Path(path), data)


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


def _writer(ending: str) -> Callable[[Any], bytes]:
    _, module, function = _WRITERS[ending]
    return getattr(import_module(f".{module}", __package__), function)
