# mypy: disable-error-code="valid-type"
"""What is stored on objects. An entry's dimensions store nothing: they read and edit its operation."""

import math
from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..errors import Free2CADError
from . import parts

MODES = (
    ("ADD", "Add", "Add material, out from the face", "ADD", 0),
    ("SUBTRACT", "Subtract", "Cut material away, into the face", "REMOVE", 1),
)
EXTENTS = (
    ("BLIND", "Depth", "Go a set distance"),
    ("THROUGH_ALL", "Through All", "Go right through everything before this operation"),
    ("TO_NEXT", "To Next Face", "Stop at the next face, such as the inside of a wall"),
)
SHORTEST, LONGEST = 1e-6, 5e5


def _edit(entry: Any, change: Callable[[Any], None]) -> None:
    """Blender ignores an error raised while setting a property, so it goes to the panel instead."""
    from .stack import editing

    part = entry.id_data
    try:
        if reason := parts.why_not_editable(part):
            raise Free2CADError(reason)
        change(editing)
        part.free2cad.error = ""
    except Free2CADError as error:
        part.free2cad.error = str(error)


def _dimension(name: str) -> dict[str, Any]:
    """The keywords that make a property stand for one dimension of its entry's operation."""

    def locate(owner: Any) -> tuple[Any, Any]:
        from .stack.dimensions import Dimension

        if name != "edge":
            return owner, Dimension(name, 0 if name == "depth" else owner.loop)
        entry = owner.id_data.path_resolve(owner.path_from_id().rpartition(".")[0])
        return entry, Dimension(name, entry.loop, owner.index)

    def get(self: Any) -> float:
        from .stack.editing import value_of

        value = value_of(*locate(self)) or 0
        return int(value) if name == "sides" else round(value, 12) + 0.0  # never "-0"

    def put(self: Any, value: float) -> None:
        _edit(self, lambda editing: editing.set_value(*locate(self), value))

    return {"get": get, "set": put, "options": set()}


def _length(name: str, label: str, description: str, least: float = SHORTEST) -> Any:
    limits = {"min": least, "max": LONGEST, "precision": 4}
    return FloatProperty(name=label, description=description, unit="LENGTH", **limits, **_dimension(name))


def _option(name: str, items: tuple = ()) -> dict[str, Any]:
    """Likewise, for a field of the operation: one of `items`, or a switch."""
    values = [item[0].lower() for item in items]

    def get(self: Any) -> int:
        from .stack.store import decode

        value = getattr(decode(self.data), name)
        return values.index(value) if items else value

    def put(self: Any, value: int) -> None:
        _edit(self, lambda editing: editing.set_option(self, name, values[value] if items else bool(value)))

    return {"get": get, "set": put, "options": set()} | ({"items": items} if items else {})


def _loop_chosen(entry: Any, _context: bpy.types.Context) -> None:
    from .stack import store as stack

    last = len(stack.decode(entry.data).profile.holes)
    if entry.loop > last:
        entry.loop = last
    stack.list_edges(entry)


def _aid_switched(_settings: Any, _context: bpy.types.Context) -> None:
    from . import handlers

    handlers.wake()


class Edge(bpy.types.PropertyGroup):
    index: IntProperty()
    length: _length("edge", "Length", "From corner to corner. The edges are numbered in the viewport")


class Entry(bpy.types.PropertyGroup):
    """One operation of the stack."""

    name: StringProperty(name="Name", description="The operation's name, which exported scripts use too")
    uid: IntProperty()
    data: StringProperty()  # the operation, as JSON
    typed: StringProperty()  # the dimensions that the user has set, as JSON
    readings: StringProperty()  # the parser's choice and its runners-up, one to a line
    reading: IntProperty()
    basis: StringProperty()  # the operation as it was when later readings were stored
    doubtful: BoolProperty()
    face: FloatVectorProperty(size=4)  # the bounds of the face under it, on a mesh of the user's
    tool: PointerProperty(type=bpy.types.Object)
    modifier: IntProperty()  # its persistent_uid
    edges: CollectionProperty(type=Edge)
    loop: IntProperty(
        name="Opening",
        description="Which loop of the profile to dimension: 0 is its outline, and the others its openings",
        min=0,
        options=set(),
        update=_loop_chosen,
    )

    enabled: BoolProperty(name="Enabled", description="Use this operation", **_option("enabled"))
    mode: EnumProperty(name="Mode", description="Add or cut away", **_option("mode", MODES))
    extent: EnumProperty(name="Extent", description="How far it goes", **_option("extent", EXTENTS))
    depth: _length("depth", "Depth", "How far the profile is extruded from its face")
    width: _length("width", "Width", "The rectangle's width")
    height: _length("height", "Height", "The rectangle's height")
    diameter: _length("diameter", "Diameter", "Across the circle, or across the polygon's corners")
    sides: IntProperty(name="Sides", description="How many sides", min=3, max=256, **_dimension("sides"))
    x: _length("x", "Position X", "The profile's centre, across its face, from the origin", -LONGEST)
    y: _length("y", "Y", "The profile's centre, up its face, from the origin", -LONGEST)
    left: _length("left", "From Left", "From the face's left edge; to the centre, if round", -LONGEST)
    right: _length("right", "Right", "From the face's right edge; to the centre, if round", -LONGEST)
    bottom: _length("bottom", "Bottom", "From the face's bottom edge; to the centre, if round", -LONGEST)
    top: _length("top", "Top", "From the face's top edge; to the centre, if round", -LONGEST)
    rotation: FloatProperty(
        name="Rotation",
        description="The profile's turn on its face",
        subtype="ANGLE",
        soft_min=-math.pi,
        soft_max=math.pi,
        step=100,
        **_dimension("rotation"),
    )


class Part(bpy.types.PropertyGroup):
    version: IntProperty()
    uid: IntProperty()
    operations: CollectionProperty(type=Entry)
    active_index: IntProperty(name="Operation", description="The operation to edit", min=0, options=set())
    on_mesh: BoolProperty()  # the operations work on the user's own mesh
    frame: FloatVectorProperty(size=16, default=[float(i % 5 == 0) for i in range(16)])
    provider: StringProperty()  # where the networks ran in the last parse
    warnings: StringProperty()  # from the last parse, one to a line
    error: StringProperty()  # why the last edit failed


def _aid(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(
        name=name, description=description, default=default, options=set(), update=_aid_switched
    )


class SketchSettings(bpy.types.PropertyGroup):
    targets: StringProperty()  # the numbers of the parts that it made or is drawn on
    guided: BoolProperty()  # made by New Sketch or Keep Drawing
    imported: BoolProperty()  # from a file with no camera, so the strokes' plane says nothing of the view
    show_grid: _aid("Grid", "Show the ground plane and the isometric grid while drawing")
    straighten: _aid("Straighten", "Straighten each new stroke that is made of nearly straight lines")
    snap: _aid("Snap", "Straighten each new stroke, and move its corners onto the grid")
    preview: _aid("Live Preview", "After each stroke, show the solid that a parse would give")
    show_colors: _aid(
        "Color by Operation", "Color parsed strokes by operation, and unexplained ones red", True
    )
    show_strokes: BoolProperty(
        name="Show Strokes",
        description="Show the sketch that the part was drawn in",
        get=lambda self: not self.id_data.hide_viewport,
        set=lambda self, shown: setattr(self.id_data, "hide_viewport", not shown),
        options=set(),
    )
    step: FloatProperty(
        name="Grid Step",
        description="The distance between grid lines, before the sketch's own scale",
        unit="LENGTH",
        default=0.25,
        min=SHORTEST,
        precision=4,
        options=set(),
    )


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__.rpartition(".")[0]

    device: EnumProperty(
        name="Device",
        description="Where the neural networks run",
        items=(
            ("AUTO", "Auto", "Whichever measures faster on this machine"),
            ("GPU", "GPU", "The graphics card; an error if there is none that can run them"),
            ("CPU", "CPU", "The processor, which is often the faster for small drawings"),
        ),
    )
    remember_views: BoolProperty(
        name="Remember Views in Any Drawing",
        description="Store each new stroke's view in annotations and any Grease Pencil, not only in sketches",
        default=True,
    )

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.row().prop(self, "device", expand=True)
        self.layout.prop(self, "remember_views")


def preferences() -> Any:
    """None when registered from a script rather than enabled as an add-on."""
    addon = bpy.context.preferences.addons.get(Preferences.bl_idname)
    return None if addon is None else addon.preferences


def preference(name: str) -> Any:
    chosen = preferences()
    return Preferences.bl_rna.properties[name].default if chosen is None else getattr(chosen, name)


CLASSES = (Edge, Entry, Part, SketchSettings, Preferences)
