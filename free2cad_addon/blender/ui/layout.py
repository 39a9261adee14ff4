"""What the sidebar's panels share."""

from __future__ import annotations

import textwrap

import bpy

from .. import parts


def note(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str = "INFO") -> None:
    """A label that wraps to the sidebar's width."""
    letters = max(16, int((context.region.width / (context.preferences.system.ui_scale or 1) - 75) / 6))
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, letters)):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def fields(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column(align=True)
    column.use_property_split, column.use_property_decorate = True, False
    return column


class Tab:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Free2CAD"
    layout: bpy.types.UILayout


class OfPart(Tab):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not parts.why_not_editable(context.view_layer.objects.active)
