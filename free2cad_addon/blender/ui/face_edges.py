"""The edges of a part that Draw on Face has turned to. Seen straight on, its shading shows none of them."""

from __future__ import annotations

from collections.abc import Iterator

import bpy
import numpy as np

from ...cad.contours import contours, split_by_visibility
from ...cad.geometry import transformed_mesh
from .. import meshes, parts
from ..pen.views import View

_known: dict[int, tuple[object, np.ndarray]] = {}  # by part: what its edges depend on, and the edges


def face_edges(context: bpy.types.Context, pencil: bpy.types.Object, view: View) -> Iterator[np.ndarray]:
    """Segments, (n, 2, 3) in the world. They are worked out once, and so are shown only in that view."""
    facing = pencil.free2cad_sketch.facing[:]
    if view.camera.eye is not None or view.camera.back @ facing < 1 - 1e-5:
        return
    alive = parts.by_uid(context.scene)
    for uid in (each for each in parts.targets_of(pencil) if each in alive and alive[each].visible_get()):
        part, depsgraph = alive[uid], context.view_layer.depsgraph
        entries = [(entry.data, entry.state) for entry in part.free2cad.operations]
        inputs = facing, part.matrix_world.copy(), entries, len(part.evaluated_get(depsgraph).data.vertices)
        if uid not in _known or _known[uid][0] != inputs:
            mesh = transformed_mesh(meshes.evaluated(part, depsgraph), np.array(part.matrix_world))
            curves = (
                split_by_visibility(contours(mesh, view.camera), mesh, view.camera)
                if len(mesh.triangles)
                else []
            )
            shown = [
                np.stack([each.points[:-1], each.points[1:]], axis=1) for each in curves if not each.hidden
            ]
            _known[uid] = inputs, np.concatenate([np.empty((0, 2, 3)), *shown])
        yield _known[uid][1]
