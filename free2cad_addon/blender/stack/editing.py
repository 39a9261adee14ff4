"""What a user can do to a stack. Each function leaves the part up to date."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...cad import intent
from ...cad.faces import FLUSH, face_bounds, size_of
from ...cad.profile import Circle, Profile, Rectangle
from ...cad.program import Extrusion, Mesh, Mode, Operation, Plane, Program, area_vectors
from ...cad.solid import build, from_mesh, to_mesh, tool
from ...cad.transforms import transformed_mesh
from ...errors import Free2CADError
from ...sketch.polyline import norms, unit
from .. import meshes, parts
from . import dimensions, tools
from . import store as stack
from .dimensions import Dimension

Entry = Any  # a properties.Entry; bpy's classes have no types


def value_of(entry: Entry, dimension: Dimension) -> float | None:
    """A dimension as it measures in the world, whatever the object's scale."""
    operation = stack.decode(entry.data)
    value = dimensions.measure(operation, dimension, _face(entry, dimension))
    matrix = stack.to_world(entry.id_data)
    return None if value is None else value * dimensions.stretch(operation, dimension, matrix)


def set_value(entry: Entry, dimension: Dimension, value: float, typed: bool = True) -> None:
    operation = stack.decode(entry.data)
    value = as_typed(value) / dimensions.stretch(operation, dimension, stack.to_world(entry.id_data))
    rivals = next((names for names in dimensions.RIVALS if dimension.name in names), ())
    keep = [each for each in typed_in(entry) if each != dimension]
    keep = [each for each in keep if each.name not in rivals or each.loop != dimension.loop]
    entry.typed = json.dumps(keep)
    replace_operation(entry, dimensions.changed(operation, dimension, value, _face(entry, dimension), keep))
    entry.typed = json.dumps([*keep, dimension] if typed else keep)


def as_typed(value: float) -> float:
    """Blender passes 4.2 mm on as 0.00419999985."""
    return float(str(np.float32(value)))


def typed_values(part: bpy.types.Object, program: Program, names: Collection[str]) -> dimensions.Typed:
    """The present values of the dimensions that the user has set, among those with these names."""
    found = {}
    for index, entry in enumerate(part.free2cad.operations):
        for dimension in (each for each in typed_in(entry) if each.name in names):
            value = dimensions.measure_in(program, index, dimension)
            if value is not None and (
                dimension.name != "depth" or program.operations[index].extent == "blind"
            ):
                found[index, dimension] = value
    return found


def typed_in(entry: Entry) -> list[Dimension]:
    return [Dimension(*each) for each in json.loads(entry.typed or "[]")]


def _face(entry: Entry, dimension: Dimension) -> np.ndarray | None:
    if dimension.name not in dimensions.MARGINS:
        return None
    if entry.id_data.free2cad.on_mesh:
        return np.reshape(entry.face[:], (2, 2)) if any(entry.face) else None
    return face_bounds(Program(stack.operations(entry.id_data)), parts.index_of(entry))


def set_option(entry: Entry, name: str, value: Any) -> None:
    """Set "mode", "extent" or "enabled"."""
    old = stack.decode(entry.data)
    new = replace(old, **{name: value})
    if new.mode != old.mode:  # the far face that it went to is now behind it
        new = replace(new, extent="blind")
    replace_operation(entry, new)


def replace_operation(entry: Entry, operation: Operation) -> None:
    """Later operations follow, and a typed distance from an edge stays what it was."""
    part = entry.id_data
    program = stack.read(part)
    margins = typed_values(part, program, dimensions.MARGINS)
    stack.write(part, dimensions.held(intent.edit(program, parts.index_of(entry), operation), margins))


def rebuild(part: bpy.types.Object, force: bool = False) -> None:
    stack.write(part, intent.settle(stack.read(part)), force)


def next_reading(entry: Entry) -> None:
    """The other operations stay on their own strokes, so stepping right round changes nothing."""
    part = entry.id_data
    stack.rebase_readings(part)
    readings, program = stack.readings_of(entry), stack.read(part)
    entry.reading = (entry.reading + 1) % len(readings)
    entry.typed, entry.doubtful = "", False
    operations = list(program.operations)
    operations[parts.index_of(entry)] = readings[entry.reading]
    stack.write(part, intent.settle(replace(program, operations=tuple(operations))))
    for each in part.free2cad.operations:  # or the stored readings would be carried along with this change
        each.basis = each.data


def move(part: bpy.types.Object, index: int, target: int) -> None:
    stack.rebase_readings(part)
    part.free2cad.operations.move(index, target)
    part.free2cad.active_index = target
    rebuild(part)


def duplicate(part: bpy.types.Object, index: int) -> None:
    """The copy is put beside the original, toward the wider free side of their face, to be seen."""
    entry = part.free2cad.operations[index]
    operation, face = stack.decode(entry.data), _face(entry, Dimension("left"))
    if face is not None:
        room = {
            name: dimensions.measure(operation, Dimension(name), face) or 0.0 for name in dimensions.MARGINS
        }
        side = max(room, key=room.__getitem__)
        operation = dimensions.changed(operation, Dimension(side), room[side] / 2, face)
    typed = json.dumps([each for each in typed_in(entry) if each.name not in dimensions.PLACES])
    stack.add_entry(part, replace(operation, name=entry.name.rstrip("0123456789 "))).typed = typed
    move(part, len(part.free2cad.operations) - 1, index + 1)


def remove(part: bpy.types.Object, indices: list[int]) -> None:
    stack.rebase_readings(part)
    entries = part.free2cad.operations
    for index in sorted(indices, reverse=True):
        tools.release(entries[index])
        entries.remove(index)
    part.free2cad.active_index = max(0, min(part.free2cad.active_index, len(entries) - 1))
    if entries:
        rebuild(part)


def primitive(shape: str, mode: Mode, plane: Plane, centre: np.ndarray, size: float) -> Operation:
    x, y = map(float, centre)
    loop = Rectangle((x, y), size, size) if shape == "BOX" else Circle((x, y), size / 2)
    return Extrusion(mode, plane, Profile(loop), size / 2, "through_all" if mode == "subtract" else "blind")


def add_primitive(part: bpy.types.Object, shape: str, mode: Mode, side: np.ndarray) -> None:
    """Add a box or a cylinder in the middle of the largest face that looks toward `side`, in the world."""
    program = stack.read(part)
    corners = to_mesh(build(program)).corners
    if not len(corners):
        raise Free2CADError("The part is empty, so it has no face to add to. Switch an operation on.")
    crossed = area_vectors(corners)
    normals, toward = unit(crossed), unit(np.linalg.solve(stack.to_world(part)[:3, :3], side))
    offsets = (normals * corners[:, 0]).sum(axis=1)
    planes = np.column_stack([normals, offsets / size_of(program)]).round(4) + 0.0
    face_of = np.unique(planes, axis=0, return_inverse=True)[1].ravel()
    chosen = face_of == np.bincount(face_of, norms(crossed) * (normals @ toward) ** 3).argmax()
    plane = Plane.facing(normals[chosen][0], offsets[chosen][0])
    flat = plane.to_local(corners[chosen].reshape(-1, 3))[:, :2]
    size = float(f"{np.ptp(flat, axis=0).min() / 3:.1g}")
    operation = primitive(shape, mode, plane, (flat.min(axis=0) + flat.max(axis=0)) / 2, size)
    stack.extend(part, intent.settle(replace(program, operations=(*program.operations, operation))))


def is_just_its_program(part: bpy.types.Object, modifiers: int | None = None) -> bool:
    """Whether nothing of the user's shapes it: no mesh, no hand edit, and none of the first modifiers."""
    ours = set(tools.slots(part))
    theirs = (each for slot, each in enumerate(part.modifiers[:modifiers]) if slot not in ours)
    return not (part.free2cad.on_mesh or stack.edited_by_hand(part) or any(m.show_viewport for m in theirs))


def exact_solid(program: Program) -> Mesh:
    """With the viewport's round faces, but without the overlap that Blender's solvers need."""
    solid, size = build(Program(base=program.base)), stack.rounded_size(program)
    for operation in (each for each in program.operations if each.enabled):
        body = tool(operation, stack.segments_for(operation, size))
        solid = solid + body if operation.mode == "add" else solid - body
    return to_mesh(solid.simplify(FLUSH * size))


def apply(part: bpy.types.Object) -> None:
    """Make the part a plain mesh. Modifiers after its booleans, such as a Bevel, stay live."""
    count = max(tools.slots(part), default=-1) + 1
    old, materials = part.data, list(part.data.materials)
    plain = len(materials) < 2 and not old.uv_layers and not part.vertex_groups
    if plain and is_just_its_program(part, count) and (count or not tools.is_broken(part)):
        data = bpy.data.meshes.new(old.name)
        mesh = transformed_mesh(exact_solid(stack.read(part)), stack.frame(part))
        data.from_pydata(mesh.vertices.tolist(), [], mesh.triangles.tolist())
        for material in materials:
            data.materials.append(material)
    else:
        with meshes.up_to(part, count) as (double, depsgraph):
            data = bpy.data.meshes.new_from_object(double, preserve_all_data_layers=True, depsgraph=depsgraph)
    if not part.free2cad.on_mesh:  # the user's own faces are not ours to merge
        meshes.clean(data, drop_vertices=True)
    for key in (stack.BUILT, meshes.LAYOUT):
        data.pop(key, None)
    if stack.REST in data.attributes:
        data.attributes.remove(data.attributes[stack.REST])
    for modifier in part.modifiers[:count]:
        if modifier.show_viewport:
            part.modifiers.remove(modifier)
    forget(part)
    part.data, name = data, old.name
    if not old.users:
        bpy.data.meshes.remove(old)
        data.name = name


def bevel(part: bpy.types.Object, width: float, segments: int) -> None:
    """Add a Bevel unless there is one, behind two modifiers that clear away the booleans' tiny edges."""
    if not any(each.type == "BEVEL" for each in part.modifiers):
        added = part.modifiers.new("Bevel", "BEVEL")
        added.width, added.segments = width, segments
        added.harden_normals, added.miter_outer = True, "MITER_ARC"
    exposed = tools.exposed_bevel(part)
    if exposed is not None:
        weld, planar = part.modifiers.new("Weld", "WELD"), part.modifiers.new("Join Faces", "DECIMATE")
        weld.mode, weld.merge_threshold = (
            "CONNECTED",
            5 * stack.OVERLAP * max(np.ptp(np.array(part.bound_box), axis=0)),
        )
        planar.decimate_type, planar.angle_limit, planar.delimit = "DISSOLVE", 10 * meshes.FLAT, {"MATERIAL"}
        for each in (weld, planar):
            each.show_expanded = False
            part.modifiers.move(part.modifiers.find(each.name), part.modifiers.find(exposed.name))


def forget(part: bpy.types.Object) -> None:
    """Drop the stack. The part keeps its number, so its strokes still count as parsed."""
    for entry in part.free2cad.operations:
        tools.release(entry)
    part.free2cad.operations.clear()
    part.free2cad.property_unset("frame")


def empty(part: bpy.types.Object) -> None:
    """Drop the stack and the geometry, ready for another program."""
    forget(part)
    if part.data.users > 1:
        part.data = part.data.copy()
    part.data.clear_geometry()
    part.data.pop(stack.BUILT, None)


def check_closed(obj: bpy.types.Object) -> None:
    base = stack.read(obj).base
    if base is not None and (not len(base.triangles) or from_mesh(base).volume() <= 0):
        raise Free2CADError("The mesh is empty or inside out. Recalculate its normals, or pick another.")
