# mypy: disable-error-code="valid-type"
"""What is stored on a part. An entry's sizes and options store nothing: they read and edit its operation."""

from types import ModuleType
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ...cad.parameters import LONGEST, NUMBERED, OPTIONS, SIZES, Size
from .. import parts

PAIRS = ("count", "spacing")  # each is one property for two sizes
IDENTITY = [float(i % 5 == 0) for i in range(16)]


def _editing() -> ModuleType:
    """Loaded on first use, as it needs NumPy."""
    from . import editing

    return editing


def items_of(name: str) -> tuple[tuple[str, str, str], ...]:
    return tuple((value.upper(), label, description) for value, label, description in OPTIONS[name].choices)


def limits_of(size: Size) -> dict[str, Any]:
    words = {"name": size.label, "description": size.description}
    if size.unit == "count":
        return words | {"min": int(size.least), "max": int(size.most), "soft_max": 64}
    kind = {"unit": "LENGTH", "precision": 4} if size.unit == "length" else {"subtype": "ANGLE", "step": 100}
    return words | kind | {"min": size.least, "max": size.most}


def _size(name: str) -> Any:
    size, names = SIZES[name], (name, f"{name}_2") if name in PAIRS else (name,)
    kind = int if size.unit == "count" else float

    def get(self: Any) -> Any:
        found = (_editing().value_of(*_editing().locate(self, each)) for each in names)
        values = [kind(max(size.least, 0) if each is None else round(each, 12) + 0) for each in found]
        return values if name in PAIRS else values[0]

    def put(self: Any, value: Any) -> None:
        with parts.reporting(self.id_data):
            for each, new, old in zip(
                names, *((value, get(self)) if name in PAIRS else ([value], [None])), strict=True
            ):
                if old is None or abs(new - old) > 1e-6 * abs(old):
                    _editing().type_size(*_editing().locate(self, each), new)

    properties = (IntProperty, IntVectorProperty) if kind is int else (FloatProperty, FloatVectorProperty)
    shape = {"size": 2, "default": (max(kind(size.least), kind(0)),) * 2} if name in PAIRS else {}
    return properties[name in PAIRS](**limits_of(size), **shape, get=get, set=put, options=set())


def _option(name: str, label: str = "", description: str = "") -> Any:
    option = OPTIONS.get(name)
    values, several = (
        [choice[0] for choice in option.choices] if option else [],
        bool(option and option.several),
    )

    def get(self: Any) -> int:
        value = _editing().option_of(self, name)
        if several:
            return sum(1 << values.index(each) for each in value or ())
        return values.index(value or values[0]) if values else bool(value)

    def put(self: Any, number: int) -> None:
        chosen = tuple(each for bit, each in enumerate(values) if number >> bit & 1)
        with parts.reporting(self.id_data):
            _editing().set_option(
                self, name, chosen if several else values[number] if values else bool(number)
            )

    words = {
        "name": option.label if option else label,
        "description": option.description if option else description,
    }
    if not values:
        return BoolProperty(**words, get=get, set=put, options=set())
    return EnumProperty(
        **words, items=items_of(name), get=get, set=put, options={"ENUM_FLAG"} if several else set()
    )


def _leave_out(entry: Any, text: str) -> None:
    with parts.reporting(entry.id_data):
        _editing().leave_out(entry, text.split())


class Edge(bpy.types.PropertyGroup):
    index: IntProperty()
    length: _size("edge")
    corner_angle: _size("corner_angle")  # at its start
    corner_radius: _size("corner_radius")
    corner_diameter: _size("corner_diameter")
    run: _size("run")
    rise: _size("rise")


class ToolSlot(bpy.types.PropertyGroup):
    tool: PointerProperty(type=bpy.types.Object)


class Entry(bpy.types.PropertyGroup):
    """One operation of the stack."""

    name: StringProperty(
        name="Name", description="The operation's name, which formulas and exported scripts use too"
    )
    chosen: BoolProperty(
        name="Chosen", description="Edit, repeat or delete the ticked operations together", options=set()
    )
    uid: IntProperty()  # by which strokes know it
    data: StringProperty()  # the operation, as JSON
    state: StringProperty()  # the operation as it was last worked out, and its sizes, as JSON
    problem: StringProperty()  # why it cannot be made, or has no effect
    readings: StringProperty()  # the parser's choice and its runners-up, one to a line
    reading: IntProperty()
    doubtful: BoolProperty()
    drawn_on: StringProperty()  # the sketch and layer that it was parsed from
    tool: PointerProperty(type=bpy.types.Object)
    more_tools: CollectionProperty(type=ToolSlot)  # for an operation that both adds and cuts
    edges: CollectionProperty(type=Edge)
    loop: IntProperty(
        name="Opening",
        description="Which loop of the profile to dimension: 0 is its outline, and the others its openings",
        min=0,
        options=set(),
        update=lambda self, _: _editing().choose_loop(self),
    )
    left_out: StringProperty(
        name="Left Out",
        description="Copies to skip, with spaces between: 3 in a circle, 2,1 in a grid, xy in a mirror",
        get=lambda self: " ".join(_editing().option_of(self, "left_out") or ()),
        set=_leave_out,
        options=set(),
    )
    enabled: _option("enabled", "Enabled", "Use this operation")
    # Format version 1 only, for its migration:
    typed: StringProperty()
    basis: StringProperty()
    modifier: IntProperty()


Entry.__annotations__ |= {name: _option(name) for name in OPTIONS}
Entry.__annotations__ |= {
    name: _size(name) for name in SIZES if name not in NUMBERED and not name.endswith("_2")
}


def _variable_value(size: Size) -> Any:
    def put(self: Any, value: float) -> None:
        with parts.reporting(self.id_data):
            _editing().set_variable(self.id_data, self.name, value)

    def get(self: Any) -> float:
        value = _editing().variable_value(self)
        return round(value) if size.unit == "count" else value

    return (IntProperty if size.unit == "count" else FloatProperty)(
        **limits_of(size), get=get, set=put, options=set()
    )


def _variable_renamed(variable: Any, _context: bpy.types.Context) -> None:
    _editing().rename_variable(variable)


class Variable(bpy.types.PropertyGroup):
    name: StringProperty(name="Name", description="What formulas call it", update=_variable_renamed)
    data: StringProperty()  # as JSON, with its value as it was last worked out
    problem: StringProperty()
    value: _variable_value(Size("Value", "Every size whose formula names it follows", "length", -LONGEST))
    as_angle: _variable_value(Size("Value", "Every size whose formula names it follows", "angle", -1e3, 1e3))
    as_count: _variable_value(Size("Value", "Every size whose formula names it follows", "count", 0, 10_000))


class Part(bpy.types.PropertyGroup):
    version: IntProperty()
    uid: IntProperty()
    operations: CollectionProperty(type=Entry)
    active_index: IntProperty(name="Operation", description="The operation to edit", min=0, options=set())
    variables: CollectionProperty(type=Variable)
    active_variable: IntProperty(name="Variable", description="The variable to edit", min=0, options=set())
    on_mesh: BoolProperty()  # the operations work on the user's own mesh
    frame: FloatVectorProperty(size=16, default=IDENTITY)  # from the program's coordinates to the object's
    drawn_at: FloatVectorProperty(size=16)  # from the program's to its sketch's, at the last parse
    size: FloatProperty(default=1.0)  # a power of two near the part's diagonal
    seen: StringProperty()  # the checksum of the mesh that the tools were made for
    booleans: StringProperty()  # our modifiers' persistent_uids
    welds: StringProperty()  # likewise
    tool_count: IntProperty()  # that the booleans should have between them
    set_aside: PointerProperty(
        type=bpy.types.Mesh
    )  # the mesh with its UVs, while the first operation makes none
    twin: IntProperty()  # the uid of its lid, or of the body that it is the lid of
    runner_up: IntProperty()  # which whole reading of its strokes it is; 0 is the best
    provider: StringProperty()  # where the networks ran in the last parse
    warnings: StringProperty()  # from the last parse, one to a line
    error: StringProperty()  # why the last edit failed


CLASSES = (Edge, ToolSlot, Entry, Variable, Part)
