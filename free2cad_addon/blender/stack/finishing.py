"""Apply and Bevel: what comes after the stack."""

from __future__ import annotations

import bpy
import numpy as np

from ...cad.bodies import to_mesh
from ...cad.geometry import FLUSH, transformed_mesh
from .. import meshes
from . import editing, overlap, own_mesh, painting, shown, store, tools


def apply(part: bpy.types.Object) -> None:
    """Make the part the plain mesh that is shown. Modifiers after its booleans, such as a Bevel, stay
    live."""
    result = editing.begin(part)
    count, old = max(tools.own_slots(part), default=-1) + 1, part.data
    with meshes.up_to(part, count) as (double, depsgraph):
        plain = result.base is None and not painting.is_painted(part)
        if plain and not shown.difference(part, result, meshes.evaluated(double, depsgraph), count):
            data = old.copy()  # the same solid, without the overlap that Blender's solvers need
            own_mesh.forget(data)
            exact = to_mesh(result.solid.as_original().simplify(FLUSH * part.free2cad.size))
            meshes.write(data, transformed_mesh(exact, own_mesh.frame(part)))
        else:
            data = bpy.data.meshes.new_from_object(double, preserve_all_data_layers=True, depsgraph=depsgraph)
    own_mesh.forget(data)
    if result.base is None:  # the user's own faces are not ours to merge
        meshes.clean(data, drop_vertices=True)
    for name in shown.foreign_modifiers(part, count):
        part.modifiers.remove(part.modifiers[name])
    store.forget(part)
    part.data, name = data, old.name
    if not old.users:
        bpy.data.meshes.remove(old)
        data.name = name


def bevel(part: bpy.types.Object, width: float, segments: int) -> None:
    """Add a Bevel unless there is one, behind two modifiers that clear away the booleans' tiny edges."""
    if not any(each.type == "BEVEL" for each in part.modifiers):
        added = part.modifiers.new("Bevel", "BEVEL")
        added.width, added.segments = width / editing.scale_of(part), segments
        added.harden_normals = True
    exposed = tools.exposed_bevel(part)
    if exposed is not None:
        # The edges that join a face's holes to its border would clamp the whole Bevel to nearly nothing.
        exposed.use_clamp_overlap = exposed.loop_slide = False
        weld, planar = part.modifiers.new("Weld", "WELD"), part.modifiers.new("Join Faces", "DECIMATE")
        weld.mode = "CONNECTED"
        weld.merge_threshold = 5 * overlap.OVERLAP * max(np.ptp(np.array(part.bound_box), axis=0))
        planar.decimate_type, planar.angle_limit, planar.delimit = "DISSOLVE", 10 * meshes.FLAT, {"MATERIAL"}
        for each in (weld, planar):
            each.show_expanded = False
            part.modifiers.move(part.modifiers.find(each.name), part.modifiers.find(exposed.name))
