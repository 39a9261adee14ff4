"""The program as versioned JSON, in metres and radians: the `.json` export, and the stack in a .blend."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import MISSING, asdict, fields
from typing import Any, get_args

import numpy as np

from ..cad.profile import Circle, Loop, Outline, Profile, Rectangle, RegularPolygon
from ..cad.program import MAX_OPERATIONS, Extent, Extrusion, Mesh, Mode, Operation, Plane, Program
from ..errors import Free2CADError

FORMAT = "free2cad-program"
VERSION = 1
MAX_CORNERS = 10_000  # in one loop
MAX_NUMBER = 1e6
SKEW = 1e-5  # how far a plane's axes may be from unit and square, enough for a trip through float32
STRAIGHT = 1e-9  # a smaller bulge would put its arc's centre beyond what floats can place

SHAPES: dict[str, type[Loop]] = {
    "rectangle": Rectangle,
    "circle": Circle,
    "polygon": RegularPolygon,
    "outline": Outline,
}
KINDS: dict[str, type[Operation]] = {"extrusion": Extrusion}
_TAGS = {kind: tag for tag, kind in (*SHAPES.items(), *KINDS.items())}


def program_to_dict(program: Program) -> dict[str, Any]:
    operations = [operation_to_dict(operation) for operation in program.operations]
    data = {"format": FORMAT, "version": VERSION, "operations": operations}
    if program.base is not None:
        data["base"] = {name: array.tolist() for name, array in vars(program.base).items()}
    return data


def operation_to_dict(operation: Operation) -> dict[str, Any]:
    data = {"kind": _TAGS[type(operation)], **asdict(operation)}
    return data | {"profile": profile_to_dict(operation.profile), "strokes": [*map(int, operation.strokes)]}


def profile_to_dict(profile: Profile) -> dict[str, Any]:
    outer, *holes = ({"shape": _TAGS[type(loop)], **asdict(loop)} for loop in profile.loops)
    return {"outer": outer, "holes": holes}


def program_json(program: Program) -> bytes:
    """One line to an operation, so that the file reads as the stack does."""
    data = program_to_dict(program)
    texts = {key: json.dumps(value) for key, value in data.items()}
    rows = (json.dumps(row, ensure_ascii=False) for row in data["operations"])
    texts["operations"] = "[\n    " + ",\n    ".join(rows) + "\n  ]"
    return ("{\n" + ",\n".join(f'  "{key}": {text}' for key, text in texts.items()) + "\n}\n").encode()


def program_from_dict(data: Any) -> Program:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise Free2CADError(f'This is not a Free2CAD program: its "format" is not "{FORMAT}".')
    version = _whole(data.get("version"), "version", 1)
    if version > VERSION:
        raise Free2CADError(f"The program is of version {version}, made by a newer Free2CAD. Please update.")
    operations = _each(operation_from_dict, data.get("operations"), "operations", MAX_OPERATIONS)
    return Program(operations, None if data.get("base") is None else _mesh(data["base"]))


def operation_from_dict(data: Any, where: str = "operation") -> Operation:
    return _tagged(data, where, "kind", KINDS)


def profile_from_dict(data: Any, where: str = "profile") -> Profile:
    return _record(Profile, data, where)


def _refusal(where: str, wanted: str) -> Free2CADError:
    return Free2CADError(f"In the program, {where} must be {wanted}.")


def _record(kind: type, data: Any, where: str) -> Any:
    """A dataclass from an object with its fields. An unknown key is refused, as it is likely a slip."""
    if not isinstance(data, dict):
        raise _refusal(where, "an object")
    known = {field.name: field for field in fields(kind)}
    for key in data.keys() - known:
        raise Free2CADError(f"In the program, {where} has {key[:40]!r}; it takes {', '.join(known)}.")
    for name, field in known.items():
        if name not in data and field.default is MISSING:
            raise Free2CADError(f"In the program, {where} has no {name!r}.")
    return kind(**{key: _FIELDS[key](value, f"{where}.{key}") for key, value in data.items()})


def _tagged(data: Any, where: str, tag: str, kinds: dict[str, Any]) -> Any:
    if not isinstance(data, dict):
        raise _refusal(where, "an object")
    kind = kinds[_choice(data.get(tag), f"{where}.{tag}", tuple(kinds))]
    return _record(kind, {key: value for key, value in data.items() if key != tag}, where)


def _loop(data: Any, where: str) -> Loop:
    loop = _tagged(data, where, "shape", SHAPES)
    if len(loop.bulges) != len(loop.corners()) or len(loop.bulges) < (2 if any(loop.bulges) else 3):
        raise _refusal(where, "a closed loop, with one bulge to each point")
    return loop


def _plane(data: Any, where: str) -> Plane:
    plane = _record(Plane, data, where)
    if abs(plane.axes @ plane.axes.T - np.eye(3)).max() > SKEW:
        raise _refusal(f"{where}.u and v", "of length 1 and at right angles")
    return plane


def _mesh(data: Any) -> Mesh:
    refusal = _refusal("base", 'a mesh: "vertices" of three numbers, and "triangles" of three indices')
    try:
        vertices, triangles = np.array(data["vertices"], float), np.array(data["triangles"])
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise refusal from error
    if vertices.shape[1:] != (3,) or triangles.shape[1:] != (3,) or triangles.dtype.kind != "i":
        raise refusal
    if not (abs(vertices) <= MAX_NUMBER).all() or triangles.min() < 0 or triangles.max() >= len(vertices):
        raise refusal
    return Mesh(vertices, triangles)


def _each(read: Callable[[Any, str], Any], values: Any, where: str, most: int = MAX_CORNERS) -> tuple:
    if not isinstance(values, list | tuple) or len(values) > most:
        raise _refusal(where, f"a list of at most {most:,} items")
    return tuple(read(value, f"{where}[{index}]") for index, value in enumerate(values))


def _number(value: Any, where: str, least: float = -MAX_NUMBER) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= MAX_NUMBER:
        raise _refusal(where, f"a number from {least:,.0f} to {MAX_NUMBER:,.0f}")
    return float(value)


def _length(value: Any, where: str) -> float:
    return _number(value, where, 0)


def _bulge(value: Any, where: str) -> float:
    bulge = _number(value, where)
    return bulge if abs(bulge) > STRAIGHT else 0.0


def _whole(value: Any, where: str, least: int = 0, most: float = MAX_NUMBER) -> int:
    if isinstance(value, bool) or not (
        isinstance(value, int | float) and least <= value <= most and value == int(value)
    ):
        raise _refusal(where, f"a whole number from {least} to {most:,.0f}")
    return int(value)


def _point(values: Any, where: str, count: int = 2) -> tuple:
    if not isinstance(values, list | tuple) or len(values) != count:
        raise _refusal(where, f"a list of {count} numbers")
    return _each(_number, values, where)


def _choice(value: Any, where: str, choices: tuple) -> Any:
    if value not in choices:
        raise _refusal(where, " or ".join(map(json.dumps, choices)))
    return choices[choices.index(value)]


def _text(value: Any, where: str) -> str:
    if not isinstance(value, str) or any("\ud800" <= letter <= "\udfff" for letter in value):
        raise _refusal(where, "text")
    return value


# A field's name means the same in every record.
_FIELDS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(("depth", "width", "height", "radius"), _length),
    **dict.fromkeys(("origin", "u", "v"), lambda value, where: _point(value, where, 3)),
    "angle": _number,
    "centre": _point,
    "sides": lambda value, where: _whole(value, where, 3, MAX_CORNERS),
    "points": lambda value, where: _each(_point, value, where),
    "bulges": lambda value, where: _each(_bulge, value, where),
    "outer": _loop,
    "holes": lambda value, where: _each(_loop, value, where),
    "profile": profile_from_dict,
    "plane": _plane,
    "mode": lambda value, where: _choice(value, where, get_args(Mode)),
    "extent": lambda value, where: _choice(value, where, get_args(Extent)),
    "enabled": lambda value, where: _choice(value, where, (True, False)),
    "name": _text,
    "strokes": lambda value, where: _each(_whole, value, where),
}
