"""A part's tool objects, and the Boolean modifiers that they share: who owns them, and where they go.

Each modifier's operand is a collection that is in no scene. The tools are also in one hidden collection
that is.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import bpy

from .. import parts

TOOL, TOOLS = "free2cad_tool", "free2cad_tools"  # mark the objects and their collection, whatever their names
OPERANDS = "free2cad_operands"  # on a modifier's collection: its part's uid
WELD = 4e-6  # of the part's size
MENDING = ("TRIANGULATE", "WELD")
FINISHING = {"BEVEL", "WEIGHTED_NORMAL", "NORMAL_EDIT", "EDGE_SPLIT", "TRIANGULATE", "WELD", "DECIMATE"}
Batch = tuple[
    int, str, list[bpy.types.Object]
]  # its stretch of the modifier stack, its operation, and its tools


def holders(entry: Any) -> list[Any]:
    """Whatever has a `tool`."""
    return [entry, *entry.more_tools]


def tools_of(part: bpy.types.Object) -> Iterator[bpy.types.Object]:
    return (
        each.tool for entry in part.free2cad.operations for each in holders(entry) if each.tool is not None
    )


def slots(part: bpy.types.Object) -> list[int]:
    """Where the part's booleans are in its modifier stack."""
    if not parts.uid_of(part):
        return []
    old = [entry.modifier for entry in part.free2cad.operations] if parts.is_old(part) else []
    ours = {*map(int, part.free2cad.booleans.split()), *old}
    return [
        index
        for index, each in enumerate(part.modifiers)
        if each.persistent_uid in ours and each.type == "BOOLEAN"
    ]


def own_slots(part: bpy.types.Object) -> list[int]:
    """The booleans', and those of the modifiers that mend after them."""
    welds = {*map(int, part.free2cad.welds.split())} if parts.uid_of(part) else set()
    return sorted(
        [
            *slots(part),
            *(
                k
                for k, each in enumerate(part.modifiers)
                if each.persistent_uid in welds and each.type in MENDING
            ),
        ]
    )


def _booleans(part: bpy.types.Object) -> list[tuple[int, bpy.types.Modifier]]:
    """Each with how many of the user's own modifiers come before it."""
    ours = [(slot - k, part.modifiers[slot]) for k, slot in enumerate(own_slots(part))]
    return [(before, each) for before, each in ours if each.type == "BOOLEAN"]


def weld_after_exact(part: bpy.types.Object) -> None:
    """Where a tool grazes a face, the Exact solver leaves edges of no length, and the mesh open there.

    Faces are split first: a weld can pinch one that reaches round a hole, which would cap the hole.
    """
    ours = [part.modifiers[slot] for slot in own_slots(part)]
    old = {kind: [each for each in ours if each.type == kind] for kind in MENDING}
    used = []
    for boolean in (each for _, each in _booleans(part) if each.solver == "EXACT"):
        split, weld = (
            old[kind].pop(0) if old[kind] else part.modifiers.new(kind.title(), kind) for kind in MENDING
        )
        if split.min_vertices != 5:
            split.min_vertices, split.show_expanded = 5, False
        if not math.isclose(weld.merge_threshold, WELD * part.free2cad.size, rel_tol=1e-3):
            weld.merge_threshold, weld.show_expanded = WELD * part.free2cad.size, False
        for before, each in ((boolean, split), (split, weld)):
            now, after = part.modifiers.find(each.name), part.modifiers.find(before.name)
            if now != after + 1:
                part.modifiers.move(now, after + (now > after))
        used += [split, weld]
    for kind in MENDING:
        for each in old[kind]:
            part.modifiers.remove(each)
    part.free2cad.welds = " ".join(str(each.persistent_uid) for each in used)


def first_slot(part: bpy.types.Object) -> int:
    """Where the booleans start, or would: after Mirror and Solidify, and before a finishing Bevel."""
    if found := own_slots(part):
        return found[0]
    shaping = [not (each.type in FINISHING or each.use_pin_to_last) for each in part.modifiers]
    return max((index + 1 for index, shapes in enumerate(shaping) if shapes), default=0)


def operands_of(modifier: bpy.types.Modifier) -> list[bpy.types.Object]:
    if modifier.operand_type == "OBJECT":
        return [modifier.object] if modifier.object else []
    return modifier.collection.objects[:] if modifier.collection else []


def stretches(part: bpy.types.Object) -> dict[bpy.types.Object, int]:
    """For each tool in use, how many of the user's own modifiers come before it."""
    return {tool: before for before, modifier in _booleans(part) for tool in operands_of(modifier)}


def exposed_bevel(part: bpy.types.Object) -> bpy.types.Modifier | None:
    """A Bevel straight after the booleans, whose overlap can leave tiny edges that clamp it to nothing."""
    after = part.modifiers[max(own_slots(part), default=first_slot(part) - 1) + 1 :]
    return after[0] if after and after[0].type == "BEVEL" else None


def provide(part: bpy.types.Object, counts: Sequence[int]) -> list[list[bpy.types.Object]]:
    """Give each entry that many tool objects of its own."""
    _take_own_tools(part)
    found, spare = [], []
    home = _collection(part) if any(counts) else None
    housed = set(home.objects if home else ())
    for entry, count in zip(part.free2cad.operations, counts, strict=True):
        while len(entry.more_tools) < count - 1:
            entry.more_tools.add()
        for each in holders(entry)[count:]:
            if each.tool is not None:
                spare.append(each.tool)
                each.tool = None
        while len(entry.more_tools) > max(count - 1, 0):
            entry.more_tools.remove(len(entry.more_tools) - 1)
        for each in holders(entry)[:count]:
            if each.tool is None:
                each.tool = _new_tool(part, f"{part.name} {entry.name}")
            if home and each.tool not in housed:
                home.objects.link(each.tool)
        found.append([each.tool for each in holders(entry)[:count]])
    _remove(spare)
    return found


def arrange(part: bpy.types.Object, batches: Sequence[Batch], solver: str, force: bool) -> None:
    """One modifier to each batch. The user's own keep their places, and a boolean that they hid stays
    hidden."""
    found = _booleans(part)
    solver = next((each.solver for _, each in found if each.solver != "MANIFOLD"), solver)
    used: list[bpy.types.Modifier] = []
    spare, first = [], first_slot(part)
    for stretch, operation, tools in batches:
        while found and found[0][0] < stretch:
            spare.append(found.pop(0)[1])
        if found and found[0][0] == stretch:
            modifier = found.pop(0)[1]
        else:
            slot = part.modifiers.find(used[-1].name) + 1 if used else first
            modifier = part.modifiers.new("Boolean", "BOOLEAN")
            modifier.solver, modifier.show_expanded = solver, False
            part.modifiers.move(part.modifiers.find(modifier.name), slot)
        if (
            modifier.operand_type != "COLLECTION"
            or modifier.operation != operation
            or not modifier.collection
        ):
            modifier.name = "Additions" if operation == "UNION" else "Cuts"
        wanted = {"operand_type": "COLLECTION", "object": None, "operation": operation, "solver": solver}
        for name, value in (
            wanted | dict.fromkeys(("show_viewport", "show_render") if force else (), True)
        ).items():
            if getattr(modifier, name) != value:  # each assignment rebuilds the dependency graph
                setattr(modifier, name, value)
        _fill(part, modifier, tools)
        used.append(modifier)
    part.free2cad.booleans = " ".join(str(each.persistent_uid) for each in used)
    part.free2cad.tool_count = sum(len(tools) for _, _, tools in batches)
    if spare := spare + [each for _, each in found]:
        for modifier in spare:
            part.modifiers.remove(modifier)
        _remove([])
    weld_after_exact(part)


def _fill(part: bpy.types.Object, modifier: bpy.types.Modifier, tools: list[bpy.types.Object]) -> None:
    if modifier.collection is None or modifier.collection.get(OPERANDS) != parts.uid_of(part):
        modifier.collection = bpy.data.collections.new(f"{part.name} {modifier.name}")
        modifier.collection[OPERANDS] = parts.uid_of(part)
    objects = modifier.collection.objects
    now = set(objects)
    for tool in now.difference(tools):
        objects.unlink(tool)
    for tool in tools:
        if tool not in now:
            objects.link(tool)


def release(part: bpy.types.Object, entries: Iterable[Any]) -> None:
    """Remove these operations' tools, unless they are another part's."""
    own = []
    for each in (holder for entry in entries for holder in holders(entry) if holder.tool is not None):
        own += [each.tool] if each.tool.parent == part else []
        each.tool = None
    _remove(own)


def tidy() -> None:
    """Give each duplicated part its own tools, and remove the tools of deleted parts."""
    held: set[bpy.types.Object] = set()
    seen, strays = set(), []
    known = [obj for obj in bpy.data.objects if (TOOL in obj or parts.uid_of(obj)) and not obj.library]
    for obj in sorted(known, key=lambda each: each.session_uid):  # an original before its copies
        if TOOL in obj:
            if obj.parent is None and obj.hide_select:  # one that the user has taken over is selectable
                strays.append(obj)
        elif obj.free2cad.version > parts.FORMAT_VERSION:
            held.update(tools_of(obj))
        elif obj.users and not obj.override_library:
            if obj.free2cad.uid in seen:
                obj.free2cad.uid = parts.new_uid()
            seen.add(obj.free2cad.uid)
            _take_own_tools(obj)
            held.update(tools_of(obj))
        elif not obj.users:  # unlinked: it goes when the file is saved, and takes its tools along
            for tool in (each for each in tools_of(obj) if each.parent == obj):
                for collection in (each for each in tool.users_collection if OPERANDS not in each):
                    collection.objects.unlink(tool)
    if strays:
        held.update(getattr(each, "object", None) for obj in bpy.data.objects for each in obj.modifiers)
        _remove([tool for tool in strays if tool not in held])


def _take_own_tools(part: bpy.types.Object) -> None:
    copies = {}
    for entry in part.free2cad.operations:
        for each in (
            holder for holder in holders(entry) if holder.tool is not None and holder.tool.parent != part
        ):
            tool, placement = each.tool.copy(), each.tool.matrix_parent_inverse.copy()
            tool.data, tool.name = tool.data.copy(), f"{part.name} {entry.name}"
            tool.parent, tool.matrix_parent_inverse = part, placement
            copies[each.tool] = tool
            each.tool = tool
    if copies:
        home = _collection(part)
        for tool in copies.values():
            home.objects.link(tool)
        for modifier in (part.modifiers[slot] for slot in slots(part)):
            own = [copies.get(tool, tool) for tool in operands_of(modifier)]
            if modifier.operand_type == "OBJECT":
                modifier.object = next(iter(own), None)
            else:
                modifier.collection = None
                _fill(part, modifier, own)
        _remove([])


def _new_tool(part: bpy.types.Object, name: str) -> bpy.types.Object:
    tool = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    tool[TOOL], tool.parent, tool.display_type, tool.lineart.usage = True, part, "WIRE", "EXCLUDE"
    _hide(tool)
    tool.lock_location = tool.lock_rotation = tool.lock_scale = (True, True, True)
    return tool


def _hide(tool: bpy.types.Object) -> None:
    tool.hide_viewport = tool.hide_render = tool.hide_select = True


def put_away(appended: list[bpy.types.ID]) -> None:
    """Appending a part shows its tools, and drops them and their collections into the scene."""
    operands = {each for each in appended if isinstance(each, bpy.types.Collection) and OPERANDS in each}
    for parent in (
        [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)] if operands else ()
    ):
        for collection in operands.intersection(parent.children):
            parent.children.unlink(collection)
    for tool in (
        each for each in appended if isinstance(each, bpy.types.Object) and TOOL in each and each.parent
    ):
        if not any(TOOLS in collection for collection in tool.users_collection):
            for collection in (each for each in tool.users_collection if OPERANDS not in each):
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
    """And any collection of ours that is left empty or unused."""
    if tools:
        bpy.data.batch_remove([*tools, *(tool.data for tool in tools if tool.data.users == 1)])
    local = [each for each in bpy.data.collections if not each.library]
    empty = [each for each in local if tools and TOOLS in each and not each.objects and not each.children]
    if unused := empty + [each for each in local if OPERANDS in each and not each.users]:
        bpy.data.batch_remove(unused)
