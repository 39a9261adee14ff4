"""The menus that add operations: one that then asks for a click, and one for the place under the pointer."""

from __future__ import annotations

from typing import Any

import bpy

from .. import parts

Item = tuple[str, str, str, dict[str, Any]]  # its label, icon, operator and options
ICONS = {
    "revolution": "MOD_SCREW",
    "sweep": "CURVE_DATA",
    "hole": "MESH_CIRCLE",
    "fillet": "SPHERECURVE",
    "chamfer": "LINCURVE",
    "shell": "MOD_SOLIDIFY",
    "lid": "MOD_EDGESPLIT",
    "pattern": "MOD_ARRAY",
    "mirror": "MOD_MIRROR",
}
ON_A_FACE: tuple[Item, ...] = (
    ("Hole", ICONS["hole"], "add_hole", {}),
    ("Counterbore", "PROP_ON", "add_hole", {"style": "COUNTERBORE"}),
    ("Countersink", "CONE", "add_hole", {"style": "COUNTERSINK"}),
    ("Slot", "MESH_CAPSULE", "add_operation", {"shape": "SLOT", "mode": "SUBTRACT"}),
    ("Square Cut", "MESH_PLANE", "add_operation", {"shape": "BOX", "mode": "SUBTRACT"}),
    ("Box", "MESH_CUBE", "add_operation", {"shape": "BOX", "mode": "ADD"}),
    ("Cylinder", "MESH_CYLINDER", "add_operation", {"shape": "CYLINDER", "mode": "ADD"}),
)
ON_AN_EDGE: tuple[Item, ...] = (
    ("Fillet", ICONS["fillet"], "fillet", {}),
    ("Chamfer", ICONS["chamfer"], "chamfer", {}),
    ("Fillet Parallel Edges", ICONS["fillet"], "fillet", {"pick": "PARALLEL"}),
)
OF_A_FACE: tuple[Item, ...] = (
    ("Fillet Its Border", ICONS["fillet"], "fillet", {"pick": "FACE"}),
    ("Chamfer Its Border", ICONS["chamfer"], "chamfer", {"pick": "FACE"}),
)
HOLLOWING: tuple[Item, ...] = (
    ("Shell", ICONS["shell"], "shell", {}),
    ("Split Off a Lid", ICONS["lid"], "split_lid", {}),
)
PATTERNS: tuple[Item, ...] = (
    ("Grid Pattern", ICONS["pattern"], "pattern", {"style": "GRID"}),
    ("Circle Pattern", ICONS["pattern"], "pattern", {"style": "CIRCLE"}),
    ("Circle About a Face", ICONS["pattern"], "pattern", {"style": "CIRCLE", "choose": True}),
)
MIRRORS: tuple[Item, ...] = (
    *((f"Mirror {axis}", ICONS["mirror"], "mirror", {"axes": {axis}}) for axis in "XYZ"),
    ("Mirror to Four Corners", ICONS["mirror"], "mirror", {"axes": {"X", "Y"}}),
    ("Mirror in a Face", ICONS["mirror"], "mirror", {"choose": True}),
)


def _buttons(layout: bpy.types.UILayout, *groups: tuple[Item, ...], **common: Any) -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    for group in groups:
        if group is not groups[0]:
            layout.separator()
        for label, icon, operator, options in group:
            button = layout.operator(f"free2cad.{operator}", text=label, icon=icon)
            for name, value in (options | common).items():
                setattr(button, name, value)


def _column(row: bpy.types.UILayout, title: str) -> bpy.types.UILayout:
    column = row.column(align=True)
    column.label(text=title)
    column.separator()
    return column


class FREE2CAD_MT_add(bpy.types.Menu):
    bl_label = "Add Operation"
    bl_description = "Add an operation to the part"
    bl_options = {"SEARCH_ON_KEY_PRESS"}  # noqa: RUF012

    def draw(self, _context: bpy.types.Context) -> None:
        row = self.layout.row()
        _buttons(_column(row, "On a Face"), ON_A_FACE, HOLLOWING)
        _buttons(_column(row, "On Edges"), ON_AN_EDGE, OF_A_FACE)
        _buttons(_column(row, "Repeat"), PATTERNS, MIRRORS)


class FREE2CAD_MT_here(bpy.types.Menu):
    bl_label = "Free2CAD"
    bl_options = {"SEARCH_ON_KEY_PRESS"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import records
        from .pointer import current, in_world

        part, spot = context.view_layer.objects.active, current.spot
        if spot is None or parts.why_not_editable(part):
            return
        row, entry = self.layout.row(), parts.active_entry(part)
        if spot.run:
            _buttons(_column(row, "This Edge"), ON_AN_EDGE, at=in_world(spot.point))
        else:
            column = _column(row, "Here")
            _buttons(column, ON_A_FACE, at=in_world(spot.snap.point))
            column.separator()
            _buttons(column, OF_A_FACE, HOLLOWING, at=in_world(spot.point))
        count = len(parts.chosen_indices(part))
        column = _column(row, entry.name if count == 1 else f"{count} Operations")
        _buttons(column, PATTERNS, MIRRORS)
        column.separator()
        if "extent" in records.state_of(entry).operation.options():
            for extent, icon in (("THROUGH_ALL", "SORT_ASC"), ("TO_NEXT", "IMPORT")):
                column.prop_enum(entry, "extent", extent, icon=icon)
        column.operator("free2cad.duplicate_operation", text="Duplicate", icon="DUPLICATE")
        column.operator("free2cad.delete_operation", text="Delete", icon="X")


CLASSES = (FREE2CAD_MT_add, FREE2CAD_MT_here)
