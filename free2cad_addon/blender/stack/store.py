"""The program stored on a part, and the meshes and modifiers derived from it.

Each entry holds its operation as JSON, so that nothing is rounded to Blender's 32-bit floats. Lengths
are Blender units in the program's own coordinates; `frame` takes those to the object's.
"""

from __future__ import annotations

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import bpy
import numpy as np
from mathutils import Matrix

from ...cad import intent
from ...cad.faces import face_bounds, size_of
from ...cad.profile import Circle, Outline, Rectangle, arc_of
from ...cad.program import Mesh, Operation, Program
from ...cad.solid import to_mesh, tool
from ...cad.transforms import moved, transformed_mesh
from ...formats.program_json import operation_from_dict, operation_to_dict
from .. import meshes, parts
from . import overlap, tools

OVERLAP = 4e-5  # of the part's size: Blender's solvers need tools to overlap, not just to touch
SAG = 2e-4  # of the part's size: how far a facet may lie from its circle
SEGMENT_COUNTS = (32, 48, 64, 96, 128)
BUILT = "free2cad_built"  # on a mesh: what it was last built from
REST = ".free2cad_rest"  # on the part's mesh: its vertices in the program's coordinates
MIRRORED = "free2cad_mirrored"  # on a tool's mesh that is mirrored so that its matrix need not be
MIRROR = np.diag([-1.0, 1, 1, 1])
NOTHING = Mesh(np.empty((0, 3)), np.empty((0, 3), np.intp))


@lru_cache(maxsize=2048)
def decode(text: str) -> Operation:
    return operation_from_dict(json.loads(text))


def encode(operation: Operation) -> str:
    return json.dumps(operation_to_dict(replace(operation, name="", strokes=())), default=float)


def operations(part: bpy.types.Object) -> tuple[Operation, ...]:
    return tuple(decode(entry.data) for entry in part.free2cad.operations) if parts.is_part(part) else ()


def read(part: bpy.types.Object) -> Program:
    """The part's program. A plain mesh is a program of no operations."""
    if parts.is_part(part) and not part.free2cad.on_mesh:
        return Program(operations(part))
    with meshes.up_to(part, tools.first_slot(part)) as (double, depsgraph):
        base = meshes.evaluated(double, depsgraph)
    return Program(operations(part), transformed_mesh(base, np.linalg.inv(frame(part))))


def create(collection: bpy.types.Collection, program: Program, matrix: np.ndarray) -> bpy.types.Object:
    """A new part, placed by a 4x4 matrix."""
    part = bpy.data.objects.new("Part", bpy.data.meshes.new("Part"))
    part.matrix_world = Matrix(matrix.tolist())
    collection.objects.link(part)
    if program.base is not None:
        meshes.write(part.data, program.base)
    if program.operations:
        extend(part, program)
    return part


def extend(part: bpy.types.Object, program: Program) -> list[bpy.types.PropertyGroup]:
    """Store a program that has more operations at its end than the part has, and return their entries."""
    parts.enrol(part)
    stack = part.free2cad
    known = len(stack.operations)
    if not known:
        stack.on_mesh, stack.version = program.base is not None, parts.FORMAT_VERSION
    for operation in program.operations[known:]:
        add_entry(part, operation)
    stack.active_index = len(stack.operations) - 1 if known else 0
    write(part, program)
    return list(stack.operations[known:])


def add_entry(part: bpy.types.Object, operation: Operation) -> bpy.types.PropertyGroup:
    entries = part.free2cad.operations
    stem = operation.name or _name_for(operation, first=not entries and not part.free2cad.on_mesh)
    taken = {entry.name for entry in entries}
    names = (f"{stem} {number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    entry = entries.add()
    entry.name = next(name for name in names if name not in taken)
    entry.uid, entry.data = parts.new_uid(), encode(operation)
    return entry


def _name_for(operation: Operation, first: bool) -> str:
    loop = operation.profile.outer
    if operation.mode == "add":
        return "Base" if first else "Block" if isinstance(loop, Rectangle) else "Boss"
    return "Hole" if isinstance(loop, Circle) else "Pocket" if operation.extent == "blind" else "Cut"


def write(part: bpy.types.Object, program: Program, force: bool = False) -> None:
    """Store a program, one operation to each entry, and bring the meshes and modifiers into line with it."""
    solver, placement, stack = meshes.solver(), frame(part), part.free2cad
    for index, (entry, operation) in enumerate(zip(stack.operations, program.operations, strict=True)):
        if decode(entry.data) != operation:
            entry.data = encode(operation)
        if program.base is not None:  # the panel cannot evaluate the user's mesh while it is being drawn
            bounds = face_bounds(program, index)
            entry.face = (0, 0, 0, 0) if bounds is None else bounds.ravel()
        list_edges(entry)
    stack.frame = placement.ravel()
    size, mirrored = rounded_size(program), bool(np.linalg.det(placement) < 0)
    if not stack.on_mesh:
        _write_base(part, size, placement, force)
    shapes = overlap.before_growing(program, OVERLAP * size)[0 if stack.on_mesh else 1 :]
    for entry, modifier, operation in zip(
        tools.tooled(part), tools.provide(part, solver), shapes, strict=True
    ):
        segments = segments_for(operation, size)
        stamp = f"{zlib.crc32(repr(operation).encode())} {segments} {size} {mirrored}"
        if force or entry.tool.data.get(BUILT) != stamp:
            body = to_mesh(tool(operation, segments, OVERLAP * size))
            meshes.write(entry.tool.data, transformed_mesh(body, MIRROR) if mirrored else body)
            entry.tool.data[BUILT], entry.tool.data[MIRRORED] = stamp, mirrored
        if not np.allclose(_placement_of(entry.tool), placement, rtol=1e-6, atol=1e-7 * size):
            entry.tool.matrix_basis = Matrix()
            entry.tool.matrix_parent_inverse = Matrix(
                (placement @ MIRROR if mirrored else placement).tolist()
            )
        wanted = {
            "operation": "UNION" if operation.mode == "add" else "DIFFERENCE",
            "solver": solver if modifier.solver == "MANIFOLD" else modifier.solver,
            "show_viewport": operation.enabled,
            "show_render": operation.enabled,
        }
        for name, value in wanted.items():
            if getattr(modifier, name) != value:  # each assignment rebuilds the dependency graph
                setattr(modifier, name, value)


def refresh(part: bpy.types.Object) -> None:
    """Bring the meshes into line with the stored operations, without evaluating anything."""
    write(part, Program(operations(part)))


def _write_base(part: bpy.types.Object, size: float, placement: np.ndarray, force: bool) -> None:
    text = part.free2cad.operations[0].data
    operation = decode(text)
    segments = segments_for(operation, size)
    stamp, built = (
        f"{zlib.crc32(text.encode())} {segments} {np.linalg.det(placement) < 0}",
        part.data.get(BUILT, ""),
    )
    same_operation = stamp.split()[:1] == built.split()[:1]
    if not force and same_operation and (stamp == built or edited_by_hand(part)):
        return
    if part.data.users > 1 or part.data.library:
        part.data = part.data.copy()  # a linked duplicate has a stack of its own
    if edited_by_hand(part):
        part.data.pop(meshes.LAYOUT, None)
    body = to_mesh(tool(operation, segments)) if operation.enabled and operation.mode == "add" else NOTHING
    meshes.write(part.data, transformed_mesh(body, placement))
    meshes.set_attribute(part.data, REST, "FLOAT_VECTOR", "POINT", body.vertices)
    part.data[BUILT] = stamp


def list_edges(entry: bpy.types.PropertyGroup) -> None:
    """One row in the panel for each edge of a free outline."""
    loops = decode(entry.data).profile.loops
    loop = loops[min(entry.loop, len(loops) - 1)]
    count = len(loop.points) if isinstance(loop, Outline) else 0
    if len(entry.edges) != count:
        entry.edges.clear()
        for index in range(count):
            entry.edges.add().index = index


def rounded_size(program: Program) -> float:
    """A power of two, so that a small edit need not rebuild every tool."""
    return float(2.0 ** round(math.log2(size_of(program) or 1.0)))


def segments_for(operation: Operation, size: float) -> int:
    """To a full turn: enough that the operation's widest arc looks round on a part of that size."""
    radius = 0.0
    for loop in operation.profile.loops:
        if any(loop.bulges):
            corners = loop.corners()
            edges = zip(corners, np.roll(corners, -1, axis=0), loop.bulges, strict=True)
            radius = max(radius, *(arc_of(*edge)[1] for edge in edges if edge[2]))
    needed = math.pi * math.sqrt(radius / (2 * SAG * size))
    return next((count for count in SEGMENT_COUNTS if count >= needed), SEGMENT_COUNTS[-1])


def frame(part: bpy.types.Object) -> np.ndarray:
    """From the program's coordinates to the object's: the identity until a transform is applied.

    Ctrl+A and Set Origin move the mesh's vertices and tell no one, so the move is read off the vertices,
    or off the tools, which Blender keeps in place.
    """
    if not parts.is_part(part):
        return np.eye(4)
    stack = part.free2cad
    if not stack.on_mesh and (fitted := _fit(part.data)) is not None:
        return fitted
    for entry in stack.operations:
        if entry.tool is not None and entry.tool.parent == part and decode(entry.data).enabled:
            return _placement_of(entry.tool)
    return np.array(stack.frame[:]).reshape(4, 4)


def to_world(part: bpy.types.Object) -> np.ndarray:
    return np.array(part.matrix_world) @ frame(part)


def edited_by_hand(part: bpy.types.Object) -> bool:
    return not part.free2cad.on_mesh and len(part.data.vertices) > 0 and _fit(part.data) is None


def is_even(matrix: np.ndarray) -> bool:
    """Whether a matrix scales alike in every direction, so that circles stay circles."""
    stretches = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(np.ptp(stretches) < 1e-4 * stretches[0])


def _placement_of(tool_object: bpy.types.Object) -> np.ndarray:
    matrix = np.array(tool_object.matrix_parent_inverse @ tool_object.matrix_basis)
    return matrix @ MIRROR if tool_object.data.get(MIRRORED) else matrix


def _fit(data: bpy.types.Mesh) -> np.ndarray | None:
    """The matrix that takes the mesh as it was built to the mesh as it is, if there is one."""
    rest, now = meshes.attribute(data, REST, "vector", 3), meshes.positions(data)
    if rest is None or len(rest) < 4:
        return None
    matrix = np.eye(4)
    if not np.array_equal(rest, now):
        linear = np.linalg.lstsq(rest - rest.mean(axis=0), now - now.mean(axis=0), rcond=None)[0].T
        matrix[:3, :3] = np.where(abs(linear) < 1e-6 * abs(linear).max(), 0, linear)
        matrix[:3, 3] = now.mean(axis=0) - matrix[:3, :3] @ rest.mean(axis=0)
    fits = abs(moved(rest, matrix) - now).max() <= 1e-5 * abs(now).max()
    return matrix if fits and np.linalg.det(matrix) else None


def store_readings(entry: bpy.types.PropertyGroup, readings: Sequence[Operation]) -> None:
    entry.readings = "\n".join(map(encode, readings))


def readings_of(entry: bpy.types.PropertyGroup) -> list[Operation]:
    """What the parser chose, then its runners-up, moved to suit edits to the earlier operations."""
    earlier = entry.id_data.free2cad.operations[: parts.index_of(entry)]
    then = Program(tuple(decode(each.basis or each.data) for each in earlier))
    now = Program(tuple(decode(each.data) for each in earlier))
    return [intent.carry(decode(text), then, now) for text in entry.readings.splitlines()]


def rebase_readings(part: bpy.types.Object) -> None:
    """Make every stored reading suit the part as it is now."""
    entries = part.free2cad.operations
    for entry, readings in [(entry, readings_of(entry)) for entry in entries if entry.readings]:
        store_readings(entry, readings)
    for entry in entries:
        entry.basis = entry.data
