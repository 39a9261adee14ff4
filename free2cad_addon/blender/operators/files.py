# mypy: disable-error-code="valid-type"
"""Import and export."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...cad.parameters import SIDES
from .. import parts
from .base import Action, MeshAction
from .drawing import Beginning

# The key is the file's ending. Listed here too, as importing the writers would slow enabling the add-on.
FORMATS = (
    ("STEP", "STEP", "A solid with true surfaces, for CAD"),
    ("STL", "STL", "A closed mesh in millimeters, for printing"),
    ("OBJ", "OBJ", "A closed mesh in millimeters"),
    ("3MF", "3MF", "A closed mesh in millimeters, for printing"),
    ("PY", "build123d Script", "Python, with the dimensions as named parameters"),
    ("SCAD", "OpenSCAD", "A script, with the dimensions as named parameters"),
    ("DXF", "DXF", "A flat face with its holes, or the active operation's profile, for cutting"),
    ("SVG", "SVG", "A flat face with its holes at true size, for cutting"),
    ("JSON", "Program", "The operations, which import as an editable part"),
)
SKETCH_FORMATS = (
    ("SVG", "SVG", "Strokes for a drawing program"),
    ("PNG", "PNG", "A picture"),
    ("JSON", "Sketch JSON", "Strokes with their camera, for the command line"),
)
IMPORTED = ".svg;.json;.jpg;.jpeg;.png;.webp;.heic"


def _path(access: str) -> object:
    return StringProperty(name="File Path", description=f"The file to {access}", subtype="FILE_PATH")


class _Export:
    filepath: _path("write")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def with_ending(self) -> str:
        """A typed ending that names a format picks it, unless a format was asked for."""
        path, keys = Path(self.filepath), self.rna_type.properties["format"].enum_items.keys()  # type: ignore[attr-defined]
        typed = path.suffix[1:].upper().replace("STP", "STEP")
        if typed in keys and not self.properties.is_property_set("format", ghost=False):  # type: ignore[attr-defined]
            self.format = typed
        if typed == self.format or not path.name:
            return str(self.filepath)
        return f"{path.with_suffix('') if typed in keys else path}.{self.format.lower()}"

    def check(self, _context: bpy.types.Context) -> bool:
        before, self.filepath = self.filepath, self.with_ending()
        return bool(before != self.filepath)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        active, self.format = context.view_layer.objects.active, self.format
        name = bpy.path.clean_name(active.name) if active else "sketch"
        self.filepath = str(Path(self.filepath or bpy.data.filepath).parent / f"{name}.{self.format.lower()}")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class FREE2CAD_OT_export_part(_Export, MeshAction):
    """Export the active part, in millimeters and in its own axes"""

    bl_idname = "free2cad.export_part"
    bl_label = "Export Part"
    bl_options = {"REGISTER"}  # noqa: RUF012

    format: EnumProperty(name="Format", description="The kind of file", items=FORMATS)
    face: EnumProperty(
        name="Face",
        description="What a DXF or an SVG holds",
        items=(
            ("AUTO", "Automatic", "In DXF the active operation's profile, and in SVG the largest flat face"),
            *((side.upper(), side.title(), f"The largest flat face on the part's {side}") for side in SIDES),
        ),
        options={"SKIP_SAVE"},
    )
    operations_only: BoolProperty(
        name="Operations Only",
        description="Write what the operations make, without your own modifiers and mesh edits",
        options={"SKIP_SAVE"},
    )

    def run(self, context: bpy.types.Context) -> None:
        from .. import exchange

        path = Path(bpy.path.abspath(self.with_ending()))
        face = None if self.face == "AUTO" else self.face.lower()
        warning = exchange.export_part(
            context, context.view_layer.objects.active, path, face, self.operations_only
        )
        self.report({"WARNING" if warning else "INFO"}, f"Wrote {path.name}. {warning}")


class FREE2CAD_OT_export_sketch(_Export, Action):
    """Export the active sketch's strokes, as seen from the view that the last one was drawn in"""

    bl_idname = "free2cad.export_sketch"
    bl_label = "Export Sketch"
    bl_options = {"REGISTER"}  # noqa: RUF012

    format: EnumProperty(name="Format", description="The kind of file", items=SKETCH_FORMATS)

    def run(self, context: bpy.types.Context) -> None:
        from .. import exchange

        path = Path(bpy.path.abspath(self.with_ending()))
        exchange.export_sketch(context, path)
        self.report({"INFO"}, f"Wrote {path.name}.")


class FREE2CAD_OT_import_file(Beginning):
    """Import a drawing or a photo of one as strokes to parse, or a program (.json) as an editable part"""

    bl_idname = "free2cad.import_file"
    bl_label = "Import to Free2CAD"  # in the menu that a dropped picture opens

    filepath: _path("read")
    filter_glob: StringProperty(default=IMPORTED.replace(".", "*."), options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if self.properties.is_property_set("filepath", ghost=False):  # it was dropped
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: bpy.types.Context) -> None:
        from .. import exchange

        exchange.import_file(context, Path(bpy.path.abspath(self.filepath)))
        if parts.is_pencil(context.view_layer.objects.active):
            self.clear_the_view(context)


class FREE2CAD_FH_drop(bpy.types.FileHandler):
    bl_label = "Free2CAD Sketch"
    bl_import_operator = FREE2CAD_OT_import_file.bl_idname
    bl_file_extensions = IMPORTED

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")


CLASSES = (FREE2CAD_OT_export_part, FREE2CAD_OT_export_sketch, FREE2CAD_OT_import_file, FREE2CAD_FH_drop)
