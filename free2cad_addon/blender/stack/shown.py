"""Whether what is on the screen is the program's solid, and if not, why."""

from __future__ import annotations

import math

import bpy
import numpy as np

from ...cad.bodies import to_mesh
from ...cad.evaluation import Result
from ...cad.geometry import Mesh, area_vectors, box_of, transformed_mesh
from ...errors import Free2CADError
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
    ours = set(tools.own_slots(part))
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


def check_booleans(part: bpy.types.Object) -> None:
    """Raises if Blender's solver has gone wrong by itself."""
    if damage(part) or not (slots := tools.own_slots(part)) or foreign_modifiers(part, slots[-1]):
        return
    if foreign_modifiers(part):
        with meshes.up_to(part, slots[-1] + 1) as (double, depsgraph):
            mesh = meshes.evaluated(double, depsgraph)
    else:
        mesh = meshes.evaluated(part, bpy.context.evaluated_depsgraph_get())
    if reason := difference(part, store.result_of(part), mesh, slots[-1] + 1):
        raise Free2CADError(f"{reason} Change a size a little.")
