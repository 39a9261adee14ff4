"""The Free2CAD tab of the sidebar, and the entries in Blender's menus."""

from __future__ import annotations

import textwrap
from typing import Any

import bpy

from .. import parts
from ..operators.files import FORMATS
from ..properties import preferences
from ..stack import tools

PROVIDERS = {"CPU": "CPU", "CUDA": "GPU (CUDA)", "WebGpu": "GPU (WebGPU)"}


def _note(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str = "INFO") -> None:
    """A label that wraps to the sidebar's width."""
    letters = max(16, int((context.region.width / (context.preferences.system.ui_scale or 1) - 75) / 6))
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, letters)):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def _fields(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column(align=True)
    column.use_property_split, column.use_property_decorate = True, False
    return column


class _Tab:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Free2CAD"
    layout: bpy.types.UILayout


class _OfPart(_Tab):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not parts.why_not_editable(context.view_layer.objects.active)


class FREE2CAD_PT_sketch(_Tab, bpy.types.Panel):
    bl_label = "Sketch"

    def draw(self, context: bpy.types.Context) -> None:
        layout, active = self.layout, context.view_layer.objects.active
        row = layout.row(align=True)
        row.operator("free2cad.new_sketch", icon="GREASEPENCIL")
        row.menu("FREE2CAD_MT_sizes", text="", icon="DOWNARROW_HLT")
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.operator("free2cad.parse_sketch", icon="MESH_CUBE")
        row.menu("FREE2CAD_MT_parse", text="", icon="DOWNARROW_HLT")
        row = layout.row(align=True)
        row.operator("free2cad.keep_drawing")
        row.operator("free2cad.draw_on_face", text="", icon="FACESEL")
        row.operator("free2cad.return_to_view", text="", icon="LOOP_BACK")
        if not parts.is_pencil(active):
            if (sketch := parts.active_sketch(context)) is not None:
                row.prop(sketch.free2cad_sketch, "show_strokes", text="", icon="OUTLINER_OB_GREASEPENCIL")
            return
        if active.mode == "EDIT":
            layout.label(text="Selected Strokes")
            layout.row(align=True).operator_enum("free2cad.mark_strokes", "mark")
        if (settings := parts.settings_of(active)) is not None:
            column = layout.column(align=True)
            for name in ("preview", "show_colors", "show_grid", "straighten", "snap"):
                column.prop(settings, name)
            if settings.show_grid or settings.snap:
                _fields(layout).prop(settings, "step")


class FREE2CAD_MT_sizes(bpy.types.Menu):
    bl_label = "Working Size"
    bl_description = "Begin a sketch for a part of about this size"

    def draw(self, context: bpy.types.Context) -> None:
        for label, metres in (
            ("6 mm", 0.006),
            ("60 mm", 0.06),
            ("600 mm", 0.6),
            ("6 m", 6.0),
            ("60 m", 60.0),
        ):
            button = self.layout.operator("free2cad.new_sketch", text=label)
            button.size = metres / parts.metres_per_unit(context.scene)


class FREE2CAD_MT_parse(bpy.types.Menu):
    bl_label = "Other Ways to Parse"
    bl_description = "Parse from another view, parse annotations, or parse again from the start"

    def draw(self, _context: bpy.types.Context) -> None:
        for label, name, value in (
            ("As Seen from This View", "view", "VIEWPORT"),
            ("As Seen from the Camera", "view", "CAMERA"),
            ("Estimate the View", "view", "ESTIMATE"),
            ("Parse Annotations", "source", "ANNOTATIONS"),
            ("Parse Again", "again", True),
        ):
            setattr(self.layout.operator("free2cad.parse_sketch", text=label), name, value)


class FREE2CAD_UL_operations(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _data: Any,
        entry: Any,
        _icon: int,
        _active_data: Any,
        _active_name: str,
        index: int = 0,
    ) -> None:
        row = layout.row(align=True)
        row.active = entry.enabled
        row.label(text="", icon=f"COLLECTION_COLOR_0{parts.color_number(index)}")
        row.prop(entry, "name", text="", emboss=False, icon="ADD" if entry.mode == "ADD" else "REMOVE")
        if entry.doubtful:
            row.label(text="", icon="QUESTION")
        row.prop(entry, "enabled", text="", emboss=False, icon="HIDE_OFF" if entry.enabled else "HIDE_ON")


class FREE2CAD_PT_stack(_Tab, bpy.types.Panel):
    bl_label = "Operations"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return parts.is_part(context.view_layer.objects.active)

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import store as stack

        layout, part = self.layout, context.view_layer.objects.active
        if reason := parts.why_not_editable(part):
            _note(layout, context, reason)
            return
        data = part.free2cad
        row = layout.row()
        row.template_list("FREE2CAD_UL_operations", "", data, "operations", data, "active_index", rows=4)
        side = row.column(align=True)
        side.menu("FREE2CAD_MT_add", text="", icon="ADD")
        side.operator("free2cad.delete_operation", text="", icon="REMOVE")
        side.operator("free2cad.duplicate_operation", text="", icon="DUPLICATE")
        side.operator("free2cad.move_operation", text="", icon="TRIA_UP").direction = "UP"
        side.operator("free2cad.move_operation", text="", icon="TRIA_DOWN").direction = "DOWN"
        row = layout.row(align=True)
        row.operator("free2cad.set_size")
        row.operator("free2cad.apply")
        row.operator("free2cad.bevel", text="", icon="MOD_BEVEL")
        row.operator("free2cad.rebuild", text="", icon="FILE_REFRESH")

        problems = [*data.warnings.splitlines(), data.error]
        if tools.is_broken(part):
            problems.append("A tool or a modifier is missing. Rebuild brings it back.")
        if stack.edited_by_hand(part):
            problems.append("The mesh was edited by hand. Changing the first operation replaces it.")
        if not stack.is_even(stack.to_world(part)):
            problems.append("The part is scaled unevenly, so its circles are ellipses.")
        for problem in filter(None, problems):
            _note(layout, context, problem, "ERROR")
        if tools.slots(part) and tools.exposed_bevel(part):
            _note(layout, context, "If your Bevel does not show, click the bevel button above.")


class FREE2CAD_MT_add(bpy.types.Menu):
    bl_label = "Add Operation"
    bl_description = "Add a box or a cylinder to the face that is turned toward you"

    def draw(self, _context: bpy.types.Context) -> None:
        for label, icon, shape, mode in (
            ("Box", "MESH_CUBE", "BOX", "ADD"),
            ("Cylinder", "MESH_CYLINDER", "CYLINDER", "ADD"),
            ("Square Cut", "MESH_PLANE", "BOX", "SUBTRACT"),
            ("Hole", "MESH_CIRCLE", "CYLINDER", "SUBTRACT"),
        ):
            button = self.layout.operator("free2cad.add_operation", text=label, icon=icon)
            button.shape, button.mode = shape, mode


class FREE2CAD_PT_dimensions(_OfPart, bpy.types.Panel):
    bl_label = "Dimensions"

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import dimensions
        from ..stack import store as stack

        layout, entry = self.layout, parts.active_entry(context.view_layer.objects.active)
        loops = stack.decode(entry.data).profile.loops
        layout.row().prop(entry, "mode", expand=True)
        count = len(entry.readings.splitlines())
        label = f"Other Reading ({entry.reading + 1} of {count})" if count else "Other Reading"
        layout.operator("free2cad.other_reading", text=label, icon="LOOP_FORWARDS")
        column = _fields(layout)
        column.prop(entry, "extent")
        row = column.row(align=True)
        row.active = entry.extent == "BLIND"
        row.prop(entry, "depth")
        column = _fields(layout)
        if len(loops) > 1:
            column.prop(entry, "loop")
        for name in dimensions.names_for(loops[min(entry.loop, len(loops) - 1)]):
            column.prop(entry, name)
        for edge in entry.edges:
            column.prop(edge, "length", text=f"Edge {edge.index + 1}")


class FREE2CAD_PT_position(_OfPart, bpy.types.Panel):
    bl_label = "Position"
    bl_parent_id = "FREE2CAD_PT_dimensions"

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import dimensions, editing

        entry = parts.active_entry(context.view_layer.objects.active)
        if editing.value_of(entry, dimensions.Dimension("left", entry.loop)) is not None:
            column = _fields(self.layout)
            for name in dimensions.MARGINS:
                column.prop(entry, name)
        column = _fields(self.layout)
        column.prop(entry, "x", text="Center X")
        column.prop(entry, "y")
        if editing.value_of(entry, dimensions.Dimension("rotation", entry.loop)) is not None:
            column.prop(entry, "rotation")


class FREE2CAD_PT_files(_Tab, bpy.types.Panel):
    bl_label = "Import and Export"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, _context: bpy.types.Context) -> None:
        column = self.layout.column()
        column.operator("free2cad.import_file", text="Import Sketch or Program", icon="IMPORT")
        column.menu("FREE2CAD_MT_export", text="Export Part", icon="EXPORT")
        column.operator("free2cad.export_sketch", icon="EXPORT")
        column.operator("free2cad.sketch_from_model", icon="OUTLINER_OB_GREASEPENCIL")


class FREE2CAD_PT_device(_Tab, bpy.types.Panel):
    bl_label = "Device"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        if parts.is_part(part := context.view_layer.objects.active) and part.free2cad.provider:
            name = part.free2cad.provider.removesuffix("ExecutionProvider")
            self.layout.label(text=f"Ran on {PROVIDERS.get(name, name)}  ")

    def draw(self, context: bpy.types.Context) -> None:
        if (chosen := preferences()) is not None:
            self.layout.row().prop(chosen, "device", expand=True)
        if parts.is_part(part := context.view_layer.objects.active):
            _note(self.layout, context, part.free2cad.provider or "No network was used for this part.")


class FREE2CAD_MT_export(bpy.types.Menu):
    bl_label = "Free2CAD Part"
    bl_description = "Export the active part for CAD or for printing"

    def draw(self, _context: bpy.types.Context) -> None:
        for key, label, _ in FORMATS:
            self.layout.operator("free2cad.export_part", text=f"{label} (.{key.lower()})").format = key


def _import_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator("free2cad.import_file", text="Free2CAD Sketch or Program (.svg, .json)")


def _export_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.menu("FREE2CAD_MT_export")
    menu.layout.operator("free2cad.export_sketch", text="Free2CAD Sketch (.svg, .png, .json)")


def _add_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator("free2cad.add_operation", text="Free2CAD Part", icon="MOD_BOOLEAN").new_part = True


MENUS = (
    ("TOPBAR_MT_file_import", _import_menu),
    ("TOPBAR_MT_file_export", _export_menu),
    ("VIEW3D_MT_mesh_add", _add_menu),
)
CLASSES = (
    FREE2CAD_MT_sizes,
    FREE2CAD_MT_parse,
    FREE2CAD_MT_add,
    FREE2CAD_MT_export,
    FREE2CAD_UL_operations,
    FREE2CAD_PT_sketch,
    FREE2CAD_PT_stack,
    FREE2CAD_PT_dimensions,
    FREE2CAD_PT_position,
    FREE2CAD_PT_files,
    FREE2CAD_PT_device,
)


def register() -> None:
    for menu, entry in MENUS:
        getattr(bpy.types, menu).append(entry)


def unregister() -> None:
    for menu, entry in MENUS:
        getattr(bpy.types, menu).remove(entry)
