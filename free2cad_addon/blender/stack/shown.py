"""Whether what is on the screen is the program's solid, and if not, why."""

from __future__ import annotations

import math

import bpy
import numpy as np

from ...cad.bodies import to_mesh
from ...cad.evaluation import Result
from ...cad.geometry import Mesh, area_vectors, box_of, transformed_mesh
from ...sketch.polyline import diagonal, norms
from .. import meshes, parts
from . import own_mesh, store, tools


def damage(part: bpy.types.Object) -> str:
    """What was done by hand to the tools and the booleans; empty if nothing that shows."""
    if parts.is_old(part):
        return ""
    ours = [part.modifiers[slot] for slot in tools.slots(part)]
    if hidden := next((each for each in ours if not each.show_viewport), None):
        return f'The modifier "{hidden.name}" is hidden.'
    used = {tool for modifier in ours for tool in tools.operands_of(modifier)}
    wanted = {
        each.tool
        for entry in part.free2cad.operations
        if entry.enabled
        for each in tools.holders(entry)
        if each.tool
    }
    lost = (
        len(ours) < len(part.free2cad.booleans.split())
        or used != wanted
        or len(used) < part.free2cad.tool_count
    )
    return "A tool or a modifier is missing." if lost else ""


def foreign_modifiers(part: bpy.types.Object, count: int | None = None) -> list[str]:
    """The user's own that are switched on, among the first `count`."""
    ours = set(tools.slots(part))
    return [
        each.name
        for slot, each in enumerate(part.modifiers[:count])
        if slot not in ours and each.show_viewport
    ]


def _measures(mesh: Mesh) -> np.ndarray:
    """Volume and area."""
    corners = mesh.corners - mesh.vertices[:1]
    return np.array([np.linalg.det(corners).sum() / 6, norms(area_vectors(corners)).sum() / 2])


def difference(part: bpy.types.Object, result: Result, shown: Mesh, count: int | None = None) -> str:
    """Why a mesh, the part after its first `count` modifiers, is not the program's solid; empty if it is."""
    wanted = transformed_mesh(to_mesh(result.solid), own_mesh.frame(part))
    if not len(wanted.triangles) or not len(shown.triangles):
        return "" if len(wanted.triangles) == len(shown.triangles) else damage(part) or "Nothing of it shows."
    theirs = foreign_modifiers(part, count)[tools.first_slot(part) * (result.base is not None) :]
    reshaped = any(
        tool.data.get(store.WRITTEN, "") != meshes.checksum(tool.data) for tool in tools.tools_of(part)
    )
    cause = damage(part) or (
        f'Your modifier "{theirs[-1]}" shapes it.' if theirs else "A tool was edited by hand." * reshaped
    )
    # With no cause in sight, only the solver's own rounding should differ, and its slivers have area.
    tolerance = (
        (2e-5, 2e-5)
        if cause and not parts.is_old(part)
        else (1e-2, math.inf)
        if parts.is_old(part)
        else (3e-4, math.inf)
    )
    misses = abs(_measures(shown) / _measures(wanted) - 1)
    same_box = abs(box_of(shown.vertices) - box_of(wanted.vertices)).max() < 1e-3 * diagonal(wanted.vertices)
    if same_box and (misses < tolerance).all() and not (parts.is_old(part) and theirs):
        return ""
    return cause or "Its booleans do not give what its operations say."


def solver_problem(part: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> str:
    """For the panel, which may only read: whether Blender's booleans have gone wrong by themselves."""
    if (
        not tools.slots(part)
        or foreign_modifiers(part)
        or damage(part)
        or part.mode != "OBJECT"
        or part.free2cad.error
    ):
        return ""
    key = (parts.uid_of(part), part.free2cad.volume, len(part.evaluated_get(depsgraph).data.vertices))
    if _last[:1] != [key]:
        mesh = meshes.read(part.evaluated_get(depsgraph).data)
        volume = _measures(mesh)[0] / abs(np.linalg.det(own_mesh.frame(part))) if len(mesh.triangles) else 0.0
        _last[:] = [
            key,
            math.isclose(volume, part.free2cad.volume, rel_tol=1e-3, abs_tol=1e-9 * part.free2cad.size**3),
        ]
    return (
        ""
        if _last[1]
        else "Blender's booleans do not give what the operations say. Rebuild, or change a size a little."
    )


_last: list[object] = []
