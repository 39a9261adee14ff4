"""The program from its JSON. Every field is checked, and a refusal names where the slip is."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import MISSING, fields, replace
from typing import Any, get_args

import numpy as np

from ..cad import formulas
from ..cad.geometry import Mesh, Plane
from ..cad.holds import share_of
from ..cad.kinds import KINDS, Hole, Sweep
from ..cad.operation import Operation
from ..cad.parameters import OPTIONS, SIZES, Unit, size_of_name
from ..cad.profile import Circle, Loop, Profile
from ..cad.program import MAX_OPERATIONS, MAX_VARIABLES, Program, Variable
from ..cad.references import Edge, Face, Hold, Side, Support
from ..cad.variables import stored_formula
from ..errors import Free2CADError
from .program_json import FORMAT, SHAPES, VERSION

MAX_CORNERS = 10_000  # in one loop
MAX_NUMBER = 1e6
SKEW = 1e-5  # how far a plane's axes may be from unit and square, enough for a trip through float32
STRAIGHT = 1e-9  # a smaller bulge would put its arc's centre beyond what floats can place


def program_from_dict(data: Any) -> Program:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise Free2CADError(f'This is not a Free2CAD program: its "format" is not "{FORMAT}".')
    version = _whole(data.get("version"), "version", 1)
    if version > VERSION:
        raise Free2CADError(f"The program is of version {version}, made by a newer Free2CAD. Please update.")
    operations = _each(operation_from_dict, data.get("operations"), "operations", MAX_OPERATIONS)
    variables = _each(variable_from_dict, data.get("variables", []), "variables", MAX_VARIABLES)
    for what, names in (
        ("id", [each.id for each in operations if each.id]),
        ("variable", [e.name for e in variables]),
    ):
        if len(set(names)) < len(names):
            raise _refusal(f"each {what}", "different from the others")
    return _with_units(
        Program(operations, None if data.get("base") is None else _mesh(data["base"]), variables)
    )


def _with_units(program: Program) -> Program:
    """A bare number in a formula is metres or radians, as it is anywhere in the file."""
    by_id = replace(program, operations=tuple(replace(each, name=each.id) for each in program.operations))

    def dressed(text: str, unit: Unit, where: str) -> str:
        try:
            formulas.parse(text)
        except Free2CADError as error:
            raise Free2CADError(f"In the program, at {where}: {error}") from error
        try:
            return stored_formula(by_id, text, unit, ("m", "rad"))
        except Free2CADError:
            return text  # it names something that is gone, as its entry will say

    operations = (
        each.with_typed(
            {
                n: dressed(v, (size_of_name(n) or SIZES["x"]).unit, n)
                for n, v in each.typed
                if isinstance(v, str)
            }
        )
        for each in program.operations
    )
    variables = (
        replace(e, formula=e.formula and dressed(e.formula, e.unit, e.name)) for e in program.variables
    )
    return Program(tuple(operations), program.base, tuple(variables))


def operation_from_dict(data: Any, where: str = "operation") -> Operation:
    if not isinstance(data, dict):
        raise _refusal(where, "an object")
    operation = _tagged(
        {key: data[key] for key in data if key not in ("typed", "formulas")}, where, "kind", KINDS
    )
    if isinstance(operation, Hole) and (
        operation.mode,
        type(operation.profile.outer),
        operation.profile.holes,
    ) != ("subtract", Circle, ()):
        raise _refusal(f"{where}, a hole,", "one circle that subtracts")
    if isinstance(operation, Sweep) and len(operation.points) < 2:
        raise _refusal(f"{where}.points", "two or more")
    typed, texts = data.get("typed", {}), data.get("formulas", {})
    if isinstance(typed, list):
        typed = {name: _stated(operation, name) for name in _each(_size_name, typed, f"{where}.typed")}
    if not isinstance(typed, dict) or not isinstance(texts, dict):
        raise _refusal(f"{where}.typed and formulas", "a list of sizes' names, and an object")
    if getattr(operation, "extent", "") == "blind" and "depth" not in data | texts:
        raise Free2CADError(f"In the program, {where} has no 'depth'.")
    return operation.with_typed(
        {
            _size_name(name, f"a size in {where}"): value
            if value is None
            else (_text if isinstance(value, str) else _number)(value, f"{where}.{name}")
            for name, value in (typed | texts).items()
        }
    )


def _stated(operation: Operation, name: str) -> float | None:
    """A size as the operation's own numbers give it."""
    from_holds = {hold.size: hold.distance / share_of(hold) for hold in getattr(operation, "holds", ())}
    return (vars(operation) | from_holds | operation.measured()).get(name)


def variable_from_dict(data: Any, where: str = "variable") -> Variable:
    variable = _record(
        Variable, {"value": 0} | data if isinstance(data, dict) and "formula" in data else data, where
    )
    _identifier(variable.name, f"{where}.name")
    return variable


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
        if name not in data and field.default is MISSING and field.default_factory is MISSING:
            raise Free2CADError(f"In the program, {where} has no {name!r}.")
    readers = _FIELDS | _OWN_FIELDS.get(kind, {})
    return kind(**{key: readers[key](value, f"{where}.{key}") for key, value in data.items()})


def _tagged(data: Any, where: str, tag: str, kinds: dict[str, Any]) -> Any:
    if not isinstance(data, dict):
        raise _refusal(where, "an object")
    kind = kinds[_choice(data.get(tag), f"{where}.{tag}", tuple(kinds))]
    return _record(kind, {key: value for key, value in data.items() if key != tag}, where)


def _loop(data: Any, where: str) -> Loop:
    loop = _tagged(data, where, "shape", SHAPES)
    names = getattr(loop, "names", ())
    if names and [bool(re.fullmatch(r"(side|corner) [0-9]+", name)) for name in names] != [True] * len(
        loop.bulges
    ):
        raise _refusal(f"{where}.names", 'one to each point, such as "side 3"')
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


def _number(value: Any, where: str, least: float = -MAX_NUMBER, most: float = MAX_NUMBER) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise _refusal(where, f"a number from {round(least, 2):,.7g} to {round(most, 2):,.7g}")
    return float(value)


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


def _identifier(value: Any, where: str) -> str:
    if not formulas.is_name(_text(value, where)):
        raise _refusal(where, "a letter, then up to 39 letters, digits and _; and no unit, min or max")
    return str(value)


def _size_name(value: Any, where: str) -> str:
    if size_of_name(_text(value, where)) is None:
        raise _refusal(where, "the name of a size, such as depth")
    return str(value)


def _face(value: Any, where: str) -> Face:
    operation, slash, name = _text(value, where).partition("/")
    if not slash:
        raise _refusal(where, 'a face, such as "plate/end"')
    return Face(operation, name)


def _edge(data: Any, where: str) -> Edge:
    edge = _record(Edge, data, where)
    if len(edge.faces) != 2:
        raise _refusal(f"{where}.faces", "two faces")
    return edge


def _place(value: Any, where: str) -> str:
    return (
        value
        if re.fullmatch(r"corner \d{1,5}", _text(value, where))
        else _choice(value, where, get_args(Side))
    )


Reader = Callable[[Any, str], Any]


def _listed(read: Reader) -> Reader:
    return lambda value, where: _each(read, value, where)


def _optional(read: Reader) -> Reader:
    return lambda value, where: None if value is None else read(value, where)


def _one_of(*choices: Any) -> Reader:
    return lambda value, where: _choice(value, where, choices)


def _size(name: str) -> Reader:
    size = SIZES[name]
    if size.unit == "count":
        return lambda value, where: _whole(value, where, int(size.least), size.most)
    most = MAX_NUMBER if size.unit == "length" else size.most + 1e-4
    return lambda value, where: _number(value, where, max(size.least, -MAX_NUMBER), most)


def _option(name: str) -> Reader:
    option = OPTIONS[name]
    read = _one_of(*([choice[0] for choice in option.choices] or (True, False)))
    return _listed(read) if option.several else read


def _vector(value: Any, where: str) -> tuple:
    return _point(value, where, 3)


# A field's name means the same in every record, but for those in _OWN_FIELDS.
_FIELDS: dict[str, Reader] = {
    **{name: _size(name) for name in SIZES},
    **{name: _option(name) for name in OPTIONS},
    **dict.fromkeys(("origin", "u", "v"), _vector),
    **dict.fromkeys(("enabled", "back", "is_lid", "typed"), _one_of(True, False)),
    **dict.fromkeys(("name", "formula"), _text),
    **dict.fromkeys(("value", "around", "along"), _number),
    **dict.fromkeys(("until", "about"), _optional(_face)),
    **dict.fromkeys(("faces", "open"), _listed(_face)),
    **dict.fromkeys(("left_out", "names"), _listed(_text)),
    "id": _identifier,
    "members": _listed(_identifier),
    "unit": _one_of(*get_args(Unit)),
    "arrangement": _one_of("grid", "circle"),
    "centre": _point,
    "points": _listed(_point),
    "at": _listed(_vector),
    "bulges": _listed(_bulge),
    "radii": _listed(_size("corner_radius")),
    "outer": _loop,
    "holes": _listed(_loop),
    "profile": profile_from_dict,
    "plane": _plane,
    "strokes": _listed(_whole),
    "on": _optional(lambda value, where: _record(Support, value, where)),
    "face": _face,
    "turn": _optional(_number),
    "holds": _listed(lambda value, where: _record(Hold, value, where)),
    "edges": _listed(_edge),
    "toward": _optional(_vector),
}
_OWN_FIELDS: dict[type, dict[str, Reader]] = {
    **{shape: {"angle": _number} for shape in SHAPES.values()},
    Hold: {
        "angle": _optional(_number),
        "own": _place,
        "face": _optional(_face),
        "side": _one_of(*get_args(Side)),
        "distance": _number,
        "size": _size_name,
        "loop": _whole,
    },
}
