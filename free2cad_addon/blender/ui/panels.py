"""The Free2CAD tab of the sidebar, and the entries in Blender's menus."""

from __future__ import annotations

import bpy

from .. import parts
from ..operators.files import FORMATS
from ..preferences import preferences
from . import menus, stack_panels
from .layout import Tab, fields, note

PROVIDERS = {"CPU": "CPU", "CUDA": "GPU (CUDA)", "Dml": "GPU (DirectML)", "WebGpu": "GPU (WebGPU)"}


class FREE2CAD_PT_sketch(Tab, bpy.types.Panel):
    bl_label = "Sketch"

    def draw(self, context: bpy.types.Context) -> None:
        layout, active = self.layout, context.view_layer.objects.active
        row = layout.row(align=True)
        row.operator("free2cad.new_sketch", icon="GREASEPENCIL")
        row.operator("free2cad.new_sketch", text="", icon="AXIS_FRONT").view = "FRONT"
        row.menu("FREE2CAD_MT_sizes", text="", icon="DOWNARROW_HLT")
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.operator("free2cad.parse_sketch", icon="MESH_CUBE")
        row.menu("FREE2CAD_MT_parse", text="", icon="DOWNARROW_HLT")
        row = layout.row(align=True)
        row.operator("free2cad.revolve", icon="MOD_SCREW")
        row.operator("free2cad.sweep", icon="CURVE_PATH")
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
                fields(layout).prop(settings, "step")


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

    def draw(self, context: bpy.types.Context) -> None:
        for label, name, value in (
            ("As Seen from This View", "view", "VIEWPORT"),
            ("As Seen from the Camera", "view", "CAMERA"),
            ("Estimate the View", "view", "ESTIMATE"),
            ("Parse Annotations", "source", "ANNOTATIONS"),
            ("Parse Again", "again", True),
            ("Other Whole Reading", "other", True),
        ):
            setattr(self.layout.operator("free2cad.parse_sketch", text=label), name, value)
        self.layout.separator()
        self.layout.prop(context.scene, "free2cad_round")


class FREE2CAD_PT_files(Tab, bpy.types.Panel):
    bl_label = "Import and Export"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, _context: bpy.types.Context) -> None:
        column = self.layout.column()
        column.operator("free2cad.import_file", text="Import Sketch or Program", icon="IMPORT")
        column.menu("FREE2CAD_MT_export", text="Export Part", icon="EXPORT")
        column.operator("free2cad.export_sketch", icon="EXPORT")
        column.operator("free2cad.sketch_from_model", icon="OUTLINER_OB_GREASEPENCIL")


class FREE2CAD_PT_device(Tab, bpy.types.Panel):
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
            note(self.layout, context, part.free2cad.provider or "No network was used for this part.")


class FREE2CAD_MT_export(bpy.types.Menu):
    bl_label = "Free2CAD Part"
    bl_description = "Export the active part for CAD or for printing"

    def draw(self, _context: bpy.types.Context) -> None:
        for key, label, _ in FORMATS:
            self.layout.operator("free2cad.export_part", text=f"{label} (.{key.lower()})").format = key
        button = self.layout.operator("free2cad.export_part", text="Top Face (.dxf)")
        button.format, button.face = "DXF", "TOP"


def _import_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator("free2cad.import_file", text="Free2CAD Sketch, Photo or Program")


def _export_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.menu("FREE2CAD_MT_export")
    menu.layout.operator("free2cad.export_sketch", text="Free2CAD Sketch (.svg, .png, .json)")


def _add_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator("free2cad.add_operation", text="Free2CAD Part", icon="MOD_BOOLEAN").new_part = True
    menu.layout.operator("free2cad.begin", icon="GREASEPENCIL")


def _context_menu(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    if parts.is_part(context.view_layer.objects.active):
        menu.layout.separator()
        menu.layout.menu("FREE2CAD_MT_add", text="Free2CAD", icon="MOD_BOOLEAN")


MENUS = (
    ("TOPBAR_MT_file_import", _import_menu),
    ("TOPBAR_MT_file_export", _export_menu),
    ("VIEW3D_MT_mesh_add", _add_menu),
    ("VIEW3D_MT_object_context_menu", _context_menu),
)
CLASSES = (
    FREE2CAD_MT_sizes,
    FREE2CAD_MT_parse,
    FREE2CAD_MT_export,
    FREE2CAD_PT_sketch,
    *menus.CLASSES,
    *stack_panels.CLASSES,
    FREE2CAD_PT_files,
    FREE2CAD_PT_device,
)


def register() -> None:
    for menu, entry in MENUS:
        getattr(bpy.types, menu).append(entry)


def unregister() -> None:
    for menu, entry in MENUS:
        getattr(bpy.types, menu).remove(entry)
