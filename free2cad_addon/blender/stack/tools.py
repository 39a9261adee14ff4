"""A part's tool objects and Boolean modifiers: who owns them, and where they go."""

from __future__ import annotations

import bpy

from .. import parts

TOOL, TOOLS = "free2cad_tool", "free2cad_tools"  # mark the objects and their collection, whatever their names
FINISHING = {"BEVEL", "WEIGHTED_NORMAL", "NORMAL_EDIT", "EDGE_SPLIT", "TRIANGULATE", "WELD", "DECIMATE"}


def modifier_of(entry: bpy.types.PropertyGroup) -> bpy.types.Modifier | None:
    ours = (each for each in entry.id_data.modifiers if each.persistent_uid == entry.modifier)
    return next((each for each in ours if each.type == "BOOLEAN"), None)


def tooled(part: bpy.types.Object) -> list[bpy.types.PropertyGroup]:
    """The entries that need a tool: all but the one that is the part's own mesh."""
    return list(part.free2cad.operations[0 if part.free2cad.on_mesh else 1 :])


def slots(part: bpy.types.Object) -> list[int]:
    """Where the part's booleans are in its modifier stack."""
    ours = {entry.modifier for entry in part.free2cad.operations} if parts.uid_of(part) else set()
    return [index for index, each in enumerate(part.modifiers) if each.persistent_uid in ours]


def first_slot(part: bpy.types.Object) -> int:
    """Where the booleans start, or would: after Mirror and Solidify, and before a finishing Bevel."""
    if found := slots(part):
        return found[0]
    shaping = [not (each.type in FINISHING or each.use_pin_to_last) for each in part.modifiers]
    return max((index + 1 for index, shapes in enumerate(shaping) if shapes), default=0)


def is_broken(part: bpy.types.Object) -> bool:
    """Whether a tool or a modifier has been deleted by hand."""
    operands = {each.persistent_uid: each.object for each in part.modifiers if each.type == "BOOLEAN"}
    return any(entry.tool is None or operands.get(entry.modifier) != entry.tool for entry in tooled(part))


def is_inside_out(part: bpy.types.Object) -> bool:
    """Applying a negative scale gives the tools a mirroring matrix, which the Manifold solver misreads."""
    first = next((entry.tool for entry in part.free2cad.operations if entry.tool is not None), None)
    return (
        first is not None
        and first.parent == part
        and (first.matrix_parent_inverse @ first.matrix_basis).is_negative
    )


def exposed_bevel(part: bpy.types.Object) -> bpy.types.Modifier | None:
    """A Bevel straight after the booleans, whose overlap can leave tiny edges that clamp it to nothing."""
    after = part.modifiers[max(slots(part), default=first_slot(part) - 1) + 1 :]
    return after[0] if after and after[0].type == "BEVEL" else None


def provide(part: bpy.types.Object, solver: str) -> list[bpy.types.Modifier]:
    """Make sure that each operation has its own tool and modifier, in order, and return the modifiers."""
    if not part.free2cad.on_mesh:
        release(part.free2cad.operations[0])
    _take_own_tools(part)
    ours = {each.persistent_uid: each for each in part.modifiers if each.type == "BOOLEAN"}
    modifiers = []
    for entry in tooled(part):
        if entry.tool is None:
            entry.tool = _new_tool(part, f"{part.name} {entry.name}")
        if entry.tool.users < 2:  # held by the entry alone, so in no collection
            _collection(part).objects.link(entry.tool)
        modifier = ours.get(entry.modifier)
        if modifier is None:
            slot = max(slots(part), default=first_slot(part) - 1) + 1
            modifier = part.modifiers.new(entry.name, "BOOLEAN")
            modifier.solver, modifier.show_expanded = solver, False
            entry.modifier = modifier.persistent_uid
            part.modifiers.move(part.modifiers.find(modifier.name), slot)
        if modifier.object != entry.tool:
            modifier.object = entry.tool
        modifiers.append(modifier)
    _put_in_order(part, modifiers)
    return modifiers


def _put_in_order(part: bpy.types.Object, modifiers: list[bpy.types.Modifier]) -> None:
    """Shuffle the part's booleans among their own slots, so that the user's modifiers keep theirs."""
    now = [each.name for each in part.modifiers]
    wanted = now.copy()
    for slot, modifier in zip(slots(part), modifiers, strict=True):
        wanted[slot] = modifier.name
    if wanted != now:
        for slot, name in enumerate(wanted):
            if part.modifiers.find(name) != slot:
                part.modifiers.move(part.modifiers.find(name), slot)


def release(entry: bpy.types.PropertyGroup) -> None:
    """Remove an operation's modifier, and its tool unless that is another part's."""
    part, tool = entry.id_data, entry.tool
    if (modifier := modifier_of(entry)) is not None:
        part.modifiers.remove(modifier)
    entry.modifier = 0
    if tool is not None:
        entry.tool = None
        if tool.parent == part:
            _remove([tool])


def tidy() -> None:
    """Give each duplicated part its own tools, and remove the tools of deleted parts."""
    held: set[bpy.types.Object] = set()
    seen, strays = set(), []
    known = [obj for obj in bpy.data.objects if (TOOL in obj or parts.uid_of(obj)) and not obj.library]
    for obj in sorted(known, key=lambda each: each.session_uid):  # an original before its copies
        if TOOL in obj:
            if obj.parent is None and obj.hide_select:  # one that the user has taken over is selectable
                strays.append(obj)
        elif obj.users and not obj.override_library:
            if obj.free2cad.uid in seen:
                obj.free2cad.uid = parts.new_uid()
            seen.add(obj.free2cad.uid)
            _take_own_tools(obj)
            held.update(entry.tool for entry in obj.free2cad.operations)
        elif not obj.users:  # unlinked: it goes when the file is saved, and takes its tools along
            for tool in (entry.tool for entry in obj.free2cad.operations if entry.tool is not None):
                for collection in tool.users_collection if tool.parent == obj else ():
                    collection.objects.unlink(tool)
    if strays:
        held.update(getattr(each, "object", None) for obj in bpy.data.objects for each in obj.modifiers)
        _remove([tool for tool in strays if tool not in held])


def _take_own_tools(part: bpy.types.Object) -> None:
    for entry in part.free2cad.operations:
        if entry.tool is not None and entry.tool.parent != part:
            tool, placement = entry.tool.copy(), entry.tool.matrix_parent_inverse.copy()
            tool.data, tool.name = tool.data.copy(), f"{part.name} {entry.name}"
            tool.parent, tool.matrix_parent_inverse = part, placement
            entry.tool = tool
            _collection(part).objects.link(tool)
            if (modifier := modifier_of(entry)) is not None:
                modifier.object = tool


def _new_tool(part: bpy.types.Object, name: str) -> bpy.types.Object:
    tool = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    tool[TOOL], tool.parent, tool.display_type, tool.lineart.usage = True, part, "WIRE", "EXCLUDE"
    _hide(tool)
    tool.lock_location = tool.lock_rotation = tool.lock_scale = (True, True, True)
    return tool


def _hide(tool: bpy.types.Object) -> None:
    tool.hide_viewport = tool.hide_render = tool.hide_select = True


def put_away(tool: bpy.types.Object) -> None:
    """Appending a part shows its tools, and drops them into the active collection."""
    if not any(TOOLS in collection for collection in tool.users_collection):
        for collection in tool.users_collection:
            collection.objects.unlink(tool)
        _collection(tool.parent).objects.link(tool)
        _hide(tool)


def _collection(part: bpy.types.Object) -> bpy.types.Collection:
    scene = bpy.context.scene
    if part.name not in scene.objects:
        scene = next(iter(part.users_scene), scene)
    found = next((each for each in scene.collection.children_recursive if TOOLS in each), None)
    if found is None or found.library:
        found = bpy.data.collections.new("Free2CAD Tools")
        found[TOOLS], found.hide_render = True, True
        scene.collection.children.link(found)
    return found


def _remove(tools: list[bpy.types.Object]) -> None:
    if tools:
        bpy.data.batch_remove([*tools, *(tool.data for tool in tools if tool.data.users == 1)])
        ours = (each for each in bpy.data.collections if TOOLS in each and not each.library)
        bpy.data.batch_remove([each for each in ours if not each.objects and not each.children])
