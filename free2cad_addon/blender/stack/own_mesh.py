"""The part's own mesh: where the program lies in it, whether the user has reshaped it, and writing it."""

from __future__ import annotations

import zlib
from functools import lru_cache

import bpy
import numpy as np

from ...cad.geometry import Mesh, moved, transformed_mesh
from .. import meshes, parts
from . import loop_cuts, painting, tools

BUILT = "free2cad_built"  # on a mesh: the checksum of what it was last built from
INTACT = "free2cad_intact"  # on the part's mesh: the checksum of its faces as they were built
REST = ".free2cad_rest"  # on the part's mesh: its vertices in the program's coordinates
MIRRORED = "free2cad_mirrored"  # on a tool's mesh that is mirrored so that its matrix need not be
MIRROR = np.diag([-1.0, 1, 1, 1])


def frame(part: bpy.types.Object) -> np.ndarray:
    """From the program's coordinates to the object's: the identity until a transform is applied.

    Ctrl+A and Set Origin move the mesh's vertices and tell no one. Blender keeps the tools in place, so
    the move is read off them; and it is only a move of the whole part if the mesh agrees.
    """
    if not parts.is_part(part):
        return np.eye(4)
    stored, fitted = (
        np.reshape(part.free2cad.frame[:], (4, 4)),
        None if part.free2cad.on_mesh else _fit(part.data),
    )
    tool = next((each for each in tools.tools_of(part) if each.parent == part), None)
    if fitted is not None and (
        tool is None or is_alike(fitted, stored, part) or is_alike(fitted, placement_of(tool), part)
    ):
        return fitted
    return stored if tool is None else placement_of(tool)


def is_alike(one: np.ndarray, other: np.ndarray, part: bpy.types.Object) -> bool:
    scale = max(abs(one[:3, :3]).max(), 1e-30)
    shift = 1e-4 * scale * part.free2cad.size + 1e-6 * abs(one[:3, 3]).max()
    return bool(
        abs(one[:3, :3] - other[:3, :3]).max() < 1e-4 * scale and abs(one[:3, 3] - other[:3, 3]).max() < shift
    )


def to_world(part: bpy.types.Object) -> np.ndarray:
    return np.array(part.matrix_world) @ frame(part)


def is_even(matrix: np.ndarray) -> bool:
    """Whether a matrix scales alike in every direction, so that circles stay circles."""
    most, _, least = stretches_of(matrix)
    return most - least < 1e-4 * most


def stretches_of(matrix: np.ndarray) -> list[float]:
    """How much it scales along its three main directions, the most first."""
    return _stretches(matrix[:3, :3].astype(float).tobytes())


@lru_cache(maxsize=8)  # every label asks, in every frame
def _stretches(linear: bytes) -> list[float]:
    return np.linalg.svd(np.frombuffer(linear).reshape(3, 3), compute_uv=False).tolist()


def placement_of(tool: bpy.types.Object) -> np.ndarray:
    matrix = np.array(tool.matrix_parent_inverse @ tool.matrix_basis)
    return matrix @ MIRROR if tool.data.get(MIRRORED) else matrix


def _fit(data: bpy.types.Mesh) -> np.ndarray | None:
    """The matrix that takes the mesh as it was built to the mesh as it is, if there is one."""
    rest, now = meshes.attribute(data, REST, "vector", 3), meshes.positions(data)
    if rest is None or len(rest) < 4 or len(rest) != len(now):
        return None
    matrix = np.eye(4)
    if np.array_equal(rest, now):
        return matrix
    linear = np.linalg.lstsq(rest - rest.mean(axis=0), now - now.mean(axis=0), rcond=None)[0].T
    matrix[:3, :3] = np.where(abs(linear) < 1e-6 * abs(linear).max(), 0, linear)
    matrix[:3, 3] = now.mean(axis=0) - matrix[:3, :3] @ rest.mean(axis=0)
    fits = abs(moved(rest, matrix) - now).max() <= 1e-5 * abs(now).max()
    return matrix if fits and np.linalg.det(matrix) else None


def faces_checksum(data: bpy.types.Mesh) -> str:
    """Edit mode's tools carry REST along to new vertices, so a fit alone would miss them."""
    rest = meshes.attribute(data, REST, "vector", 3)
    return "" if rest is None else f"{zlib.crc32(np.sort(rest, axis=0).tobytes())} {len(data.polygons)}"


def edited_by_hand(part: bpy.types.Object) -> bool:
    """A shape key counts, since the mesh then shows the key and not its own vertices."""
    data = part.data
    if not parts.is_part(part) or part.free2cad.on_mesh or not len(data.vertices):
        return False
    if data.shape_keys or (fitted := _fit(data)) is None:
        return True
    return data.get(INTACT, faces_checksum(data)) != faces_checksum(data) or not is_alike(
        fitted, frame(part), part
    )


_known: dict[str, Mesh] = {}


def base_of(part: bpy.types.Object) -> Mesh | None:
    """What the booleans start from, in the program's coordinates, if it is the user's. The same shape
    gives the same object, since that is what the cache of operations goes by."""
    if parts.is_part(part) and not part.free2cad.on_mesh and not edited_by_hand(part):
        return None
    if (count := tools.first_slot(part)) or part.data.shape_keys:
        with meshes.up_to(part, count) as (double, depsgraph):
            mesh = meshes.evaluated(double, depsgraph)
    else:
        mesh = meshes.read(part.data)
    mesh = transformed_mesh(mesh, np.linalg.inv(frame(part)))
    if len(_known) > 8:
        _known.clear()
    return _known.setdefault(stamp_of(mesh), mesh)


def stamp_of(mesh: Mesh) -> str:
    return f"{zlib.crc32(mesh.vertices.tobytes())} {zlib.crc32(mesh.triangles.tobytes())}"


def write(
    part: bpy.types.Object, mesh: Mesh, cuts: list[loop_cuts.Cut], placement: np.ndarray, force: bool
) -> None:
    """The user's UVs, groups and materials go over to the new faces."""
    stack, stamp = part.free2cad, f"{stamp_of(mesh)} {np.linalg.det(placement) < 0}"
    stamp += f" {zlib.crc32(repr(cuts).encode())}" * bool(cuts)
    if not force and part.data.get(BUILT) == stamp:
        return
    if part.data.users > 1 or part.data.library:
        part.data = part.data.copy()  # a linked duplicate has a stack of its own
    data, placed = part.data, transformed_mesh(mesh, placement)
    if force:
        part.shape_key_clear()
    if force or cuts:
        data.pop(meshes.LAYOUT, None)
    if not meshes.move_vertices(data, placed):
        painted = stack.set_aside or (
            data.copy() if painting.is_painted(part) and len(data.vertices) else None
        )
        groups = [(group.name, group.lock_weight) for group in part.vertex_groups]
        meshes.write(data, placed)
        if cuts:
            loop_cuts.make(data, cuts, placement, stack.size)
            data.pop(meshes.LAYOUT)  # its vertices are no longer the mesh's
        for name, locked in groups[len(part.vertex_groups) :]:
            part.vertex_groups.new(name=name).lock_weight = locked
        stack.set_aside = None if len(mesh.triangles) else painted
        if painted and len(mesh.triangles):
            painting.transfer(painted, part)
            if not painted.users:
                bpy.data.meshes.remove(painted)
    rest = moved(meshes.positions(data), np.linalg.inv(placement))
    meshes.set_attribute(data, REST, "FLOAT_VECTOR", "POINT", rest)
    data[BUILT], data[INTACT] = stamp, faces_checksum(data)


def forget(data: bpy.types.Mesh) -> None:
    """Make it an ordinary mesh."""
    for key in (BUILT, INTACT, meshes.LAYOUT):
        data.pop(key, None)
    for name in (REST, meshes.SOURCE):
        if name in data.attributes:
            data.attributes.remove(data.attributes[name])
