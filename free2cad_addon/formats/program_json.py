"""The program as versioned JSON, in metres and radians: the `.json` export, and the stack in a .blend."""

from __future__ import annotations

import json
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

import numpy as np

from ..cad.operation import Operation
from ..cad.profile import Circle, Loop, Outline, Rectangle, RegularPolygon, Slot
from ..cad.program import Program
from ..cad.references import Face

FORMAT = "free2cad-program"
VERSION = 2  # version 1 is this without ids, references, variables and the kinds other than the extrusion

SHAPES: dict[str, type[Loop]] = {
    "rectangle": Rectangle,
    "slot": Slot,
    "circle": Circle,
    "polygon": RegularPolygon,
    "outline": Outline,
}
_TAGS = {shape: tag for tag, shape in SHAPES.items()}
_ALWAYS = {
    "origin",
    "u",
    "v",
    "holes",
    "depth",
    "extent",
    "name",
    "enabled",
    "strokes",
    "value",
}  # even if the default


def program_to_dict(program: Program) -> dict[str, Any]:
    data: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if program.variables:
        data["variables"] = _plain(program.variables)
    data["operations"] = [operation_to_dict(operation) for operation in program.operations]
    if program.base is not None:
        data["base"] = {name: array.tolist() for name, array in vars(program.base).items()}
    return data


def operation_to_dict(operation: Operation) -> dict[str, Any]:
    data = {"kind": operation.KIND, **_plain(operation)}
    return data | {"typed": dict(operation.typed)} if operation.typed else data


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return str(value) if isinstance(value, Face) else [_plain(each) for each in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, float | str | int | None):
        return value
    kind: Any = type(value)
    defaults = _left_out(kind)
    data = {name: _plain(each) for name, each in vars(value).items() if defaults.get(name, MISSING) != each}
    return {"shape": _TAGS[kind], **data} if kind in _TAGS else data


@cache
def _left_out(kind: type) -> dict[str, Any]:
    """The defaults that are not written."""
    always = _ALWAYS | ({"angle"} if issubclass(kind, Rectangle | RegularPolygon) else set())
    return {field.name: field.default for field in fields(kind) if field.name not in always}


def program_json(program: Program) -> bytes:
    """One line to an operation, so that the file reads as the stack does. Its numbers should be resolved.

    A size that was typed as a number is only named, so that it stands in the file once.
    """
    data = program_to_dict(program)
    for row in (each for each in data["operations"] if "typed" in each):
        typed = row.pop("typed")
        written = {"formulas": {name: text for name, text in typed.items() if isinstance(text, str)}}
        row |= {
            key: each
            for key, each in (written | {"typed": sorted(typed.keys() - written["formulas"])}).items()
            if each
        }
    texts = {key: json.dumps(value) for key, value in data.items()}
    for key in {"variables", "operations"} & data.keys():
        texts[key] = (
            "[\n    " + ",\n    ".join(json.dumps(row, ensure_ascii=False) for row in data[key]) + "\n  ]"
        )
    return ("{\n" + ",\n".join(f'  "{key}": {text}' for key, text in texts.items()) + "\n}\n").encode()
