"""The toolbar's tool: click a face to choose its operation, type its sizes, right-click for what to add."""

from __future__ import annotations

import bpy

from ..operators.base import TOOL

ANY_KEY = {"type": "TEXTINPUT", "value": "ANY", "any": True}


def is_active(context: bpy.types.Context) -> bool:
    tool = context.workspace and context.workspace.tools.from_space_view3d_mode("OBJECT")
    return bool(context.mode == "OBJECT" and tool and tool.idname == TOOL)


class EditOnModel(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = TOOL
    bl_label = "Edit on Model"
    bl_description = "Click a face of a Free2CAD part and type its sizes. Right-click to add a feature there"
    bl_icon = "ops.mesh.extrude_faces_move"
    bl_keymap = (
        ("free2cad.choose", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        (
            "free2cad.choose",
            {"type": "LEFTMOUSE", "value": "PRESS", "shift": True},
            {"properties": [("extend", True)]},
        ),
        ("free2cad.menu_here", {"type": "RIGHTMOUSE", "value": "PRESS"}, None),
        ("free2cad.type_size", {"type": "RET", "value": "PRESS"}, None),
        ("free2cad.type_size", ANY_KEY, {"properties": [("from_key", True)]}),
    )

    def draw_settings(_context: bpy.types.Context, layout: bpy.types.UILayout, _tool: object) -> None:
        layout.label(text="Click a face, type a size, Tab for the next. Right-click adds a feature.")


def register() -> None:
    bpy.utils.register_tool(EditOnModel, separator=True)


def unregister() -> None:
    bpy.utils.unregister_tool(EditOnModel)
