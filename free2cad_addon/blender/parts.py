"""Find parts and sketches in a file. Panels and handlers call this, so it imports nothing heavy.

Parts, operations and strokes refer to one another by random numbers: a name can change, and a pointer
would keep a deleted object alive.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..errors import Free2CADError

FORMAT_VERSION = 2
SHORTEST = 1e-6


def new_uid() -> int:
    return int.from_bytes(os.urandom(4), "little") >> 1 or 1


def uid_of(obj: bpy.types.Object | None) -> int:
    """0 for an object that was never a part. Merely reading `obj.free2cad` would add it to the object."""
    return obj.free2cad.uid if obj is not None and obj.is_property_set("free2cad") else 0


def is_part(obj: bpy.types.Object | None) -> bool:
    return obj is not None and bool(uid_of(obj)) and obj.type == "MESH" and len(obj.free2cad.operations) > 0


def is_old(part: bpy.types.Object) -> bool:
    """Whether it is still stored in an earlier format."""
    return is_part(part) and bool(part.free2cad.version < FORMAT_VERSION)


def why_not_editable(obj: bpy.types.Object | None, any_mode: bool = False) -> str:
    """Empty for a part whose stack can be edited."""
    if obj is None or not is_part(obj):
        return "Select a Free2CAD part"
    if obj.free2cad.version > FORMAT_VERSION:
        return "This part was made by a newer Free2CAD. Update the add-on to edit it"
    if obj.library or obj.override_library:
        return "This part is linked from another file. Make it local to edit it"
    return "Leave Edit mode first" if obj.mode == "EDIT" and not any_mode else ""


@contextmanager
def reporting(part: bpy.types.Object) -> Iterator[None]:
    """Blender ignores an error raised in a property or a handler, so it goes to the panel instead."""
    try:
        yield
        message = ""
    except Free2CADError as error:
        message = str(error)
    if part.free2cad.error != message and not part.library:
        part.free2cad.error = message


def active_entry(part: bpy.types.Object) -> bpy.types.PropertyGroup:
    stack = part.free2cad
    return stack.operations[min(stack.active_index, len(stack.operations) - 1)]


def chosen_indices(part: bpy.types.Object) -> list[int]:
    """The entries that are ticked, or else the active one."""
    return [index for index, entry in enumerate(part.free2cad.operations) if entry.chosen] or [
        index_of(active_entry(part))
    ]


def index_of(entry: bpy.types.PropertyGroup) -> int:
    return [each.uid for each in entry.id_data.free2cad.operations].index(entry.uid)


def by_uid(scene: bpy.types.Scene) -> dict[int, bpy.types.Object]:
    """The scene's parts, and the plain meshes that were parts or are being drawn on."""
    return {uid: obj for obj in scene.objects if (uid := uid_of(obj))}


def enrol(obj: bpy.types.Object) -> int:
    """Give a mesh the number by which strokes know it."""
    if not uid_of(obj):
        obj.free2cad.uid, obj.free2cad.version = new_uid(), FORMAT_VERSION
    return int(obj.free2cad.uid)


def is_pencil(obj: bpy.types.Object | None) -> bool:
    return obj is not None and obj.type == "GREASEPENCIL"


def settings_of(pencil: bpy.types.Object | None) -> bpy.types.PropertyGroup | None:
    """A Grease Pencil object's drawing aids, if it has been used as a sketch."""
    known = pencil is not None and is_pencil(pencil) and pencil.is_property_set("free2cad_sketch")
    return pencil.free2cad_sketch if pencil is not None and known else None


def targets_of(pencil: bpy.types.Object) -> list[int]:
    """The parts that this sketch made or is drawn on."""
    settings = settings_of(pencil)
    return [] if settings is None else [int(uid) for uid in settings.targets.split()]


def add_target(pencil: bpy.types.Object, part: bpy.types.Object) -> None:
    if enrol(part) not in targets_of(pencil):
        pencil.free2cad_sketch.targets += f" {uid_of(part)}"


def sketches_of(scene: bpy.types.Scene, part: bpy.types.Object | None) -> list[bpy.types.Object]:
    uid = uid_of(part)
    return [obj for obj in scene.objects if is_pencil(obj) and uid in targets_of(obj)] if uid else []


def active_sketch(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active Grease Pencil object, or the one that the active part was drawn in."""
    obj = context.view_layer.objects.active
    return obj if is_pencil(obj) else next(reversed(sketches_of(context.scene, obj)), None)


def leave_mode(context: bpy.types.Context) -> None:
    """Making another object active from Draw mode would leave the pen stuck."""
    obj = context.view_layer.objects.active
    if obj is not None and obj.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def home(context: bpy.types.Context) -> bpy.types.Collection:
    """Where new objects go: the active collection, unless they would be hidden or locked there."""
    layer = context.view_layer.active_layer_collection
    usable = layer.is_visible and layer.collection.is_editable and not layer.collection.hide_render
    return layer.collection if usable else context.scene.collection


def activate(context: bpy.types.Context, *objects: bpy.types.Object) -> None:
    """Select these objects alone, in Object mode, with the first one active."""
    leave_mode(context)
    context.view_layer.update()
    for obj in context.view_layer.objects.selected[:]:
        obj.select_set(False)
    for obj in objects:
        if getattr(context.space_data, "local_view", None) is not None:
            obj.local_view_set(context.space_data, True)
        obj.select_set(True)
    context.view_layer.objects.active = objects[0]


def metres_per_unit(scene: bpy.types.Scene) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def color_number(index: int) -> int:
    """Which of the theme's collection colours an operation has. Red is kept for unexplained strokes."""
    return (5, 4, 2, 6, 3, 7, 8)[index % 7]
