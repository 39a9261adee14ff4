"""Free2CAD's presence in the 3D viewport: the overlay's hook, and the arrow that drags a depth."""

from __future__ import annotations

from typing import Any

import bpy
from mathutils import Matrix, Vector

from .. import parts

_hooks: list[Any] = []


def _draw() -> None:
    context = bpy.context
    active = context.view_layer.objects.active
    if context.space_data.overlay.show_overlays and (parts.uid_of(active) or parts.settings_of(active)):
        from . import overlay

        overlay.draw(context)


class FREE2CAD_GGT_depth(bpy.types.GizmoGroup):
    bl_idname = "FREE2CAD_GGT_depth"
    bl_label = "Drag Depth"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        part = context.view_layer.objects.active
        ready = context.mode == "OBJECT" and not parts.why_not_editable(part) and part.select_get()
        return bool(ready and parts.active_entry(part).depth)

    def setup(self, _context: bpy.types.Context) -> None:
        arrow = self.gizmos.new("GIZMO_GT_arrow_3d")
        arrow.color, arrow.color_highlight = (1.0, 0.75, 0.1), (1.0, 0.95, 0.6)
        arrow.alpha, arrow.alpha_highlight, arrow.line_width = 0.9, 1.0, 3
        arrow.length, arrow.use_draw_modal, arrow.use_undo = 0.6, True, True
        # Handlers, as a pointer to the entry would dangle after an undo.
        arrow.target_set_handler("offset", get=_depth, set=_drag)

    def draw_prepare(self, context: bpy.types.Context) -> None:
        arrow = self.gizmos[0]
        if not arrow.is_modal:
            arrow.matrix_basis = arrow_matrix(context.view_layer.objects.active)


def arrow_matrix(part: bpy.types.Object) -> Matrix:
    """At the middle of the active operation's profile, with Z the way that it is extruded."""
    from ...cad.profile import centre_of
    from ..stack import own_mesh, records

    operation = records.state_of(parts.active_entry(part)).operation
    world = Matrix(own_mesh.to_world(part).tolist())
    start = world @ Vector(
        operation.plane.to_world(centre_of(operation.profile.outer))
        + operation.offset * operation.plane.normal
    )
    heading = world.to_3x3() @ Vector(operation.plane.normal * operation.way)
    return Matrix.LocRotScale(start, heading.to_track_quat("Z", "Y"), None)


def _depth() -> float:
    part = bpy.context.view_layer.objects.active
    return float(parts.active_entry(part).depth) if parts.is_part(part) else 0.0


def _drag(depth: float) -> None:
    part = bpy.context.view_layer.objects.active
    least = 1e-3 * (part.dimensions.length or 1.0)
    parts.active_entry(part).depth = max(depth, least)


CLASSES = (FREE2CAD_GGT_depth,)


def register() -> None:
    _hooks.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_hooks.pop(), "WINDOW")
