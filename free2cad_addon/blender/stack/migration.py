"""Upgrade a part of format version 1, whose operations had plain numbers and a modifier each."""

from __future__ import annotations

import json
import math
from dataclasses import replace

import bpy

from ...cad import edits
from ...cad.bodies import solid_from
from ...cad.evaluation import attach, attached, work_out
from ...cad.geometry import Mesh
from ...cad.operation import Operation
from ...cad.parameters import size_name
from ...cad.program import Program
from ...cad.solid import tool
from ...errors import Free2CADError
from .. import meshes, parts
from . import own_mesh, records, store, tools


def upgrade(part: bpy.types.Object) -> None:
    if not parts.is_old(part) or parts.why_not_editable(part, any_mode=True):
        return
    entries = part.free2cad.operations
    shown = {each.persistent_uid: each.show_viewport for each in part.modifiers}
    if not part.free2cad.on_mesh and len(part.data.vertices) and not _is_as_built(part):
        part.data[own_mesh.INTACT] = "edited"
    program, typed = (
        store.read(part),
        [[size_name(*each) for each in json.loads(e.typed or "[]")] for e in entries],
    )
    plain = []
    for entry, operation, names in zip(entries, records.operations(part), typed, strict=True):
        sizes = {name: size for name, size in operation.measured().items() if name in names}
        sizes = {
            name: size for name, size in sizes.items() if name != "depth" or "depth" not in operation.given()
        }
        plain.append(
            replace(
                operation.with_typed(dict(sizes)),
                enabled=operation.enabled and shown.get(entry.modifier, True),
            )
        )
    by_hand = program.base is not None and not part.free2cad.on_mesh
    # References are found on the part as it was made, which a mesh edited by hand no longer shows.
    result = attach(Program(tuple(plain), None if by_hand else program.base))
    for index, names in enumerate(typed):
        for name in set(names) & result.outcomes[index].sizes.keys() - plain[index].measured().keys():
            result = work_out(edits.set_size(result, index, name, result.outcomes[index].sizes[name]))
    operations = result.program.operations
    readings = _readings(part, operations, result.program.base)

    ours = [part.modifiers[slot] for slot in tools.slots(part)]
    for modifier in ours:
        modifier.show_viewport = modifier.show_render = True
    for entry, operation, own in zip(entries, operations, readings, strict=True):
        entry.data, entry.typed, entry.basis, entry.modifier = records.encode(operation), "", "", 0
        records.store_readings(entry, own)
    part.free2cad.booleans = " ".join(str(each.persistent_uid) for each in ours)
    part.free2cad.version = parts.FORMAT_VERSION
    store.catch_up(part)


def _is_as_built(part: bpy.types.Object) -> bool:
    """Version 1 kept no checksum of the mesh's faces, but it noted how many facets it gave a circle."""
    rest, built = (
        meshes.attribute(part.data, own_mesh.REST, "vector", 3),
        str(part.data.get(own_mesh.BUILT, "")).split(),
    )
    if rest is None or len(built) < 2:
        return False
    wanted = tool(records.operations(part)[0], int(built[1]))
    try:
        volume = abs(solid_from(Mesh(rest, meshes.read(part.data).triangles)).volume())
    except Free2CADError:
        return False
    return len(rest) == wanted.num_vert() and math.isclose(volume, wanted.volume(), rel_tol=1e-5)


def _readings(
    part: bpy.types.Object, operations: tuple[Operation, ...], base: Mesh | None
) -> list[list[Operation]]:
    """Each entry's, attached to the operations as they were when the readings were stored."""
    entries = part.free2cad.operations
    if not any(entry.readings for entry in entries):
        return [[] for _ in entries]
    pairs = zip(entries, operations, strict=True)
    then = work_out(
        Program(tuple(replace(records.decode(e.basis or e.data), id=own.id) for e, own in pairs), base)
    )
    return [
        [
            attached(replace(each, id=operations[index].id), then.before(index))
            for each in records.readings_of(entry)
        ]
        for index, entry in enumerate(entries)
    ]
