"""Read a part's program, and write one: its entries, its mesh, its tools and its modifiers.

Lengths are Blender units in the program's own coordinates; `own_mesh.frame` takes those to the object's.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import bpy
import numpy as np
from mathutils import Matrix

from ...cad import edits
from ...cad.bodies import NOTHING
from ...cad.evaluation import Result, attach, work_out
from ...cad.geometry import Mesh, transformed_mesh
from ...cad.kinds import Lid
from ...cad.profile import Sag
from ...cad.program import Program
from ...cad.tools import Tool, batches_among, boxes_of, neighbours
from ...errors import Free2CADError
from ...sketch.polyline import diagonal
from .. import meshes, parts
from . import loop_cuts, overlap, own_mesh, records, tools
from .own_mesh import BUILT, MIRROR, MIRRORED

SAG = 2e-4  # of the part's size: how far a facet may lie from its circle
WRITTEN = "free2cad_written"  # on a tool's mesh: its checksum when it was built
LOCKED = "The mesh was edited by hand, so the first operation is locked. Rebuild discards the hand edits."


def read(part: bpy.types.Object) -> Program:
    """A plain mesh is a program of no operations. A mesh edited by hand stands in for the first operation."""
    program = Program(records.operations(part), own_mesh.base_of(part), records.variables(part))
    if program.base is not None and program.operations and not part.free2cad.on_mesh:
        return program.with_operation(0, replace(program.operations[0], enabled=False))
    return program


def result_of(part: bpy.types.Object) -> Result:
    if parts.is_old(part):
        return attach(read(part), Sag(SAG * part.dimensions.length or SAG))
    program = read(part)
    result = worked_out(program, part.free2cad.size if parts.is_part(part) else 1.0)[0]
    return replace(result, program=program)  # `records.store` knows the stored operations by their identity


@lru_cache(maxsize=2)  # an edit, and the overlay, start from what the last edit wrote
def worked_out(program: Program, size: float) -> tuple[Result, float]:
    """With facets to suit its size, which is a power of two so that a small edit need not rebuild every tool.
    The size that is given is a guess."""
    result = work_out(program, Sag(SAG * size))
    found = _size_of(result, size)
    return (result if found == size else work_out(program, Sag(SAG * found))), found


def _size_of(result: Result, default: float) -> float:
    boxes = boxes_of([tool for tool in result.tools if tool.mode == "add"] or result.tools).reshape(-1, 3)
    size = diagonal(boxes) if len(boxes) else 0.0
    return float(2.0 ** round(math.log2(size))) if 0 < size < math.inf else default


def begun_for(program: Program) -> Result:
    """An empty program to insert these operations into, with facets that are likely to suit them."""
    return work_out(replace(program, operations=()), Sag(SAG * _first_guess(program)))


def _first_guess(program: Program) -> float:
    return _size_of(work_out(replace(program, operations=program.operations[:1])), 1.0)


def create(collection: bpy.types.Collection, program: Program, matrix: np.ndarray) -> bpy.types.Object:
    """A new part, placed by a 4x4 matrix. Its operations get names, ids and references where they lack
    them."""
    named = edits.inserted(begun_for(program), program.operations, reserved=program.ids())
    part = bpy.data.objects.new("Part", bpy.data.meshes.new("Part"))
    part.matrix_world = Matrix(matrix.tolist())
    collection.objects.link(part)
    if program.base is not None:
        meshes.write(part.data, program.base)
        own_mesh.forget(part.data)
    if program.operations:
        write(part, named)
    return part


def write(part: bpy.types.Object, program: Program, force: bool = False) -> Result:
    """Nothing is changed if this raises."""
    is_new = not parts.is_part(part)
    result, size = worked_out(program, _first_guess(program) if is_new else part.free2cad.size)
    by_hand = program.base is not None and not is_new and not part.free2cad.on_mesh
    if by_hand and not _has_same_first(part, result):
        raise Free2CADError(LOCKED)
    problems = [result.problem_of(index) for index in range(len(program.operations))]
    own = own_tool(result)
    made = [[tool for tool in outcome.tools if tool is not own] for outcome in result.outcomes]
    made[: int(by_hand)] = [[]] * by_hand
    shapes = [[overlap.overlapping(tool, result.near.get(tool, ()), size) for tool in each] for each in made]
    placement, solver, stretches = own_mesh.frame(part), meshes.solver(), tools.stretches(part)

    parts.enrol(part)
    stack = part.free2cad
    records.store(part, result, problems, int(by_hand))
    if is_new:
        stack.on_mesh, stack.version = program.base is not None, parts.FORMAT_VERSION
    stack.frame, stack.size = placement.ravel(), size
    if program.base is None:
        cuts = loop_cuts.between(own, result.tools) if own else []
        own_mesh.write(part, (own.body if own else NOTHING).mesh, cuts, placement, force)
    stack.seen = meshes.checksum(part.data)
    objects, in_use = tools.provide(part, [len(each) for each in made]), []
    for operation, own_tools, own_shapes, own_objects in zip(
        program.operations, made, shapes, objects, strict=True
    ):
        for tool, shape, obj in zip(own_tools, own_shapes, own_objects, strict=True):
            _write_tool(obj, shape, placement, force)
            in_use += [(tool, obj)] * operation.enabled
    tools.arrange(part, _batched(in_use, stretches, tools.first_slot(part)), solver, force)
    _pass_on(part, result.program)
    return result


def own_tool(result: Result) -> Tool | None:
    """The one that is the part's mesh."""
    first = result.outcomes[0].active_tools[:1] if result.base is None and result.outcomes else ()
    return first[0] if first and first[0].mode == "add" else None


def _has_same_first(part: bpy.types.Object, result: Result) -> bool:
    if not result.outcomes:
        return False
    before, now = records.state_of(part.free2cad.operations[0]), result.outcomes[0]
    same = all(
        math.isclose(now.sizes.get(name, math.inf), size, abs_tol=1e-12)
        for name, size in before.sizes.items()
    )
    return same and before.operation.id == now.operation.id


@lru_cache(maxsize=2048)
def _stamp(mesh: Mesh) -> str:
    return own_mesh.stamp_of(mesh)


def _write_tool(obj: bpy.types.Object, mesh: Mesh, placement: np.ndarray, force: bool) -> None:
    """Applying a negative scale would give it a mirroring matrix, which the Manifold solver misreads."""
    wanted = Matrix(placement.tolist())
    data, mirrored = obj.data, wanted.is_negative
    if force or data.get(BUILT) != _stamp(mesh) or bool(data.get(MIRRORED)) != mirrored:
        if force:
            data.pop(meshes.LAYOUT, None)
        meshes.write(data, transformed_mesh(mesh, MIRROR) if mirrored else mesh)
        data[BUILT], data[MIRRORED], data[WRITTEN] = _stamp(mesh), mirrored, meshes.checksum(data)
    wanted = wanted @ Matrix(MIRROR.tolist()) if mirrored else wanted
    if obj.matrix_parent_inverse != wanted or not obj.matrix_basis.is_identity:
        obj.matrix_basis, obj.matrix_parent_inverse = Matrix(), wanted


def _batched(
    in_use: list[tuple[Tool, bpy.types.Object]], stretches: dict[bpy.types.Object, int], first: int
) -> list[tools.Batch]:
    """No tool passes a modifier of the user's."""
    places = np.maximum.accumulate([stretches.get(obj, first) for _, obj in in_use] or [0]).tolist()
    found = []
    for stretch, group in groupby(zip(places, in_use, strict=False), key=lambda each: each[0]):
        own, objects = zip(*(pair for _, pair in group), strict=True)
        for batch in batches_among([tool.mode for tool in own], neighbours(own)):
            found.append(
                (
                    stretch,
                    "UNION" if own[batch[0]].mode == "add" else "DIFFERENCE",
                    [objects[k] for k in batch],
                )
            )
    return found


def twin_of(part: bpy.types.Object) -> bpy.types.Object | None:
    uid = part.free2cad.twin
    twin = (
        next((obj for obj in bpy.data.objects if parts.uid_of(obj) == uid and obj.users), None)
        if uid
        else None
    )
    return (
        twin
        if twin and not parts.why_not_editable(twin) and twin.free2cad.twin == parts.uid_of(part)
        else None
    )


def _pass_on(part: bpy.types.Object, program: Program) -> None:
    """A body and its lid share their variables, and their operations down to the split."""
    if (twin := twin_of(part)) is None:
        return
    theirs = read(twin)
    ours, other = (
        next(((k, each) for k, each in enumerate(own.operations) if isinstance(each, Lid)), None)
        for own in (program, theirs)
    )
    if ours is None or other is None or program.base is not None or theirs.base is not None:
        return
    split = replace(ours[1], is_lid=other[1].is_lid, enabled=other[1].enabled)
    operations = (*program.operations[: ours[0]], split, *theirs.operations[other[0] + 1 :])
    wanted = Program(operations, None, records.variables(part))
    if wanted != theirs:
        write(twin, wanted)


def is_behind_its_mesh(part: bpy.types.Object) -> bool:
    return bool(part.free2cad.seen != meshes.checksum(part.data))


def catch_up(part: bpy.types.Object) -> None:
    """After the user has reshaped the mesh or applied a transform: a cut through all must still go
    through."""
    try:
        write(part, read(part))
    finally:
        part.free2cad.seen = meshes.checksum(part.data)


def forget(part: bpy.types.Object) -> None:
    """Drop the stack. The part keeps its number, so its strokes still count as parsed."""
    tools.arrange(part, [], "", False)
    tools.release(part, part.free2cad.operations)
    for name in ("operations", "variables", "frame", "set_aside", "twin"):
        part.free2cad.property_unset(name)
