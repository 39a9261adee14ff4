"""The panels of a part: its operations, the active one's sizes and position, and its variables.

Nothing here knows a kind's sizes: each operation says which it has.
"""

from __future__ import annotations

from typing import Any

import bpy

from ...cad.parameters import NUMBERED, OPTIONS, POSITIONS, SIZES, split_name
from .. import parts
from ..stack import tools
from . import tool
from .layout import OfPart, Tab, fields, note
from .menus import ICONS

RETARGETS = {
    **dict.fromkeys(("extrusion", "hole"), "Move to Face"),
    **dict.fromkeys(("fillet", "chamfer"), "Add or Drop an Edge"),
    **dict.fromkeys(("pattern", "mirror"), "Skip or Restore a Copy"),
    "shell": "Open or Close a Face",
}
ON_THE_MODEL = ("corner_radius", "corner_diameter", "run", "rise")  # too many to list until they are typed
PLACING = {*POSITIONS[0], *POSITIONS[1], "rotation", "circle"}
SELDOM = ("offset", "taper")  # these come after the sizes that say what it is
SHORT_LABELS = {"head_diameter": "Head Ø"}


class FREE2CAD_UL_operations(bpy.types.UIList):
    def draw_item(
        self,
        _context: Any,
        layout: Any,
        _data: Any,
        entry: Any,
        _icon: int,
        _owner: Any,
        _name: str,
        index: int = 0,
    ) -> None:
        from ..stack import records

        row, kind = layout.row(align=True), records.decode(entry.data, entry.name).KIND
        row.active = entry.enabled
        color = f"COLLECTION_COLOR_0{parts.color_number(index)}"
        row.prop(entry, "chosen", text="", emboss=False, icon="CHECKBOX_HLT" if entry.chosen else color)
        row.prop(
            entry,
            "name",
            text="",
            emboss=False,
            icon=ICONS.get(kind, "ADD" if entry.mode == "ADD" else "REMOVE"),
        )
        if entry.problem or entry.doubtful:
            row.label(text="", icon="ERROR" if entry.problem else "QUESTION")
        row.prop(entry, "enabled", text="", emboss=False, icon="HIDE_OFF" if entry.enabled else "HIDE_ON")


class FREE2CAD_PT_stack(Tab, bpy.types.Panel):
    bl_label = "Operations"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return parts.is_part(context.view_layer.objects.active)

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import own_mesh, shown, store

        layout, part = self.layout, context.view_layer.objects.active
        if reason := parts.why_not_editable(part):
            note(layout, context, reason)
            return
        data = part.free2cad
        row = layout.row(align=True)
        row.operator(
            "wm.tool_set_by_id", text="Edit on Model", depress=tool.is_active(context)
        ).name = tool.TOOL
        row.operator("free2cad.export_part", text="STEP", icon="EXPORT").format = "STEP"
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

        notices = data.warnings.splitlines()
        if doubted := ", ".join(entry.name for entry in data.operations if entry.doubtful):
            notices.append(
                f"{doubted} can be read in more than one way. See the bold strokes, and try Other Reading."
            )
        for notice in notices:
            note(layout, context, notice, "QUESTION")
        if doubted or data.runner_up:
            layout.operator(
                "free2cad.parse_sketch", text="Other Whole Reading", icon="LOOP_FORWARDS"
            ).other = True
        if notices:
            layout.operator("free2cad.dismiss", icon="CHECKMARK")
        problems = [data.error]
        if damage := shown.damage(part):
            problems.append(f"{damage} Rebuild brings it back.")
        if not own_mesh.is_even(own_mesh.to_world(part)):
            problems.append("The part is scaled unevenly, so its circles are ellipses.")
        for problem in filter(None, problems):
            note(layout, context, problem, "ERROR")
        if (twin := store.twin_of(part)) is not None:
            note(layout, context, f"Shared with {twin.name}, down to the split.", "LINKED")
        if tools.slots(part) and tools.exposed_bevel(part):
            note(layout, context, "If your Bevel does not show, click the bevel button above.")


def size_row(layout: bpy.types.UILayout, entry: Any, name: str, dim: bool = False) -> None:
    """A size's field, and the button for its formula. With a formula, that stands under it."""
    from ..stack import editing

    own, _, edge = split_name(name)
    formula, row = editing.formula_of(entry, name), layout.row(align=True)
    field = row.row(align=True)
    field.active = not dim and not formula
    if own in NUMBERED:
        label = "Edge" if own == "edge" else SIZES[own].label
        field.prop(entry.edges[edge], "length" if own == "edge" else own, text=f"{label} {edge + 1}")
    elif (pair := own.removesuffix("_2")) in ("count", "spacing"):
        field.prop(entry, pair, index=int(pair != own), text=SIZES[own].label)
    else:
        field.prop(entry, own, text=SHORT_LABELS.get(own, SIZES[own].label))
    row.operator(
        "free2cad.set_formula",
        text="",
        icon="DRIVER" if formula else "DECORATE",
        depress=bool(formula),
    ).dimension = name
    if formula:
        layout.operator(
            "free2cad.set_formula", text=f"= {formula}", emboss=False, translate=False
        ).dimension = name


def _rank(name: str) -> tuple[bool, bool]:
    return name in SELDOM, split_name(name)[0] in NUMBERED


class FREE2CAD_PT_dimensions(OfPart, bpy.types.Panel):
    bl_label = "Dimensions"

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import editing, own_mesh, records, store

        layout, part = self.layout, context.view_layer.objects.active
        entry = parts.active_entry(part)
        operation = records.state_of(entry).operation
        if entry.problem:
            note(layout, context, editing.problem_of(entry), "ERROR")
        if parts.index_of(entry) == 0 and own_mesh.edited_by_hand(part):
            note(layout, context, store.LOCKED, "LOCKED")
            layout = layout.column()
            layout.enabled = False
        if count := len(entry.readings.splitlines()):
            layout.operator(
                "free2cad.other_reading",
                text=f"Other Reading ({entry.reading + 1} of {count})",
                icon="LOOP_FORWARDS",
            )
        wide = [name for name in operation.options() if name in ("mode", "axes")]
        for name in wide:
            layout.row().prop(entry, name, expand=True)
        column = fields(layout)
        for name in (each for each in operation.options() if OPTIONS[each].choices and each not in wide):
            column.prop(entry, name)
        column = fields(layout)
        if len(getattr(getattr(operation, "profile", None), "loops", ())) > 1:
            column.prop(entry, "loop")
        typed = dict(operation.typed)
        for name in sorted(editing.sizes_shown(entry), key=_rank):
            own = split_name(name)[0]
            if own not in PLACING and (own not in ON_THE_MODEL or name in typed):
                size_row(column, entry, name, dim=name in operation.given() and name not in typed)
        row = layout.row()
        for name in (each for each in operation.options() if not OPTIONS[each].choices):
            row.prop(entry, name)
        if operation.KIND in RETARGETS:
            row = layout.row(align=True)
            row.operator("free2cad.retarget", text=RETARGETS[operation.KIND], icon="EYEDROPPER")
            if operation.KIND in ("pattern", "mirror"):
                row.operator("free2cad.break_pattern", text="", icon="UNLINKED")
                fields(layout).prop(entry, "left_out")


def _hold_menu(axis: str, labels: tuple[str, str]) -> type:
    def draw(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
        named = {"LOW": f"From {labels[0]}", "HIGH": f"From {labels[1]}"}
        for way in bpy.ops.free2cad.set_hold.get_rna_type().properties["way"].enum_items:
            button = self.layout.operator("free2cad.set_hold", text=named.get(way.identifier, way.name))
            button.axis, button.way = axis, way.identifier

    words = {"bl_label": "Hold", "bl_description": "What keeps it in its place when the part changes"}
    return type(f"FREE2CAD_MT_hold_{axis.lower()}", (bpy.types.Menu,), words | {"draw": draw})


class FREE2CAD_PT_position(OfPart, bpy.types.Panel):
    bl_label = "Position"
    bl_parent_id = "FREE2CAD_PT_dimensions"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from ..stack import records

        return (
            super().poll(context)
            and "x" in records.state_of(parts.active_entry(context.view_layer.objects.active)).sizes
        )

    def draw(self, context: bpy.types.Context) -> None:
        from ..stack import editing, records

        entry = parts.active_entry(context.view_layer.objects.active)
        shown = {split_name(name)[0]: name for name in editing.sizes_shown(entry)}
        held = {hold.size for hold in getattr(records.state_of(entry).operation, "holds", ())}
        for axis, names, words in zip("xy", POSITIONS, editing.holds_in_words(entry), strict=True):
            column = fields(self.layout)
            column.menu(
                f"FREE2CAD_MT_hold_{axis}", text=words[:1].upper() + words[1:], icon="PINNED", translate=False
            )
            for name in (shown[each] for each in names if each in shown):
                size_row(column, entry, name, dim=name not in held)
        if "rotation" in shown:
            size_row(fields(self.layout), entry, shown["rotation"])


class FREE2CAD_UL_variables(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, _data: Any, record: Any, _icon: int, _owner: Any, _name: str
    ) -> None:
        from ..stack import editing, records

        variable, row = records.variable_of(record), layout.row(align=True)
        row.prop(record, "name", text="", emboss=False, icon="ERROR" if record.problem else "NONE")
        field = row.row(align=True)
        field.active = not variable.formula
        field.prop(record, "value" if variable.unit == "length" else f"as_{variable.unit}", text="")
        button = row.operator(
            "free2cad.set_variable",
            text="",
            icon="DRIVER" if variable.formula else "DECORATE",
            depress=bool(variable.formula),
        )
        button.name, button.kind, button.formula = (
            variable.name,
            variable.unit.upper(),
            editing.shown(record.id_data, variable.formula),
        )


class FREE2CAD_PT_variables(OfPart, bpy.types.Panel):
    bl_label = "Variables"

    def draw(self, context: bpy.types.Context) -> None:
        data = context.view_layer.objects.active.free2cad
        if not data.variables:
            self.layout.operator("free2cad.set_variable", text="New Variable", icon="ADD").name = ""
            return
        row = self.layout.row()
        row.template_list("FREE2CAD_UL_variables", "", data, "variables", data, "active_variable", rows=2)
        side = row.column(align=True)
        side.operator("free2cad.set_variable", text="", icon="ADD").name = ""
        side.operator("free2cad.remove_variable", text="", icon="REMOVE")
        for record in (each for each in data.variables if each.problem):
            note(self.layout, context, f"{record.name}: {record.problem}", "ERROR")


CLASSES = (
    _hold_menu("X", ("Left", "Right")),
    _hold_menu("Y", ("Bottom", "Top")),
    FREE2CAD_UL_operations,
    FREE2CAD_UL_variables,
    FREE2CAD_PT_stack,
    FREE2CAD_PT_dimensions,
    FREE2CAD_PT_position,
    FREE2CAD_PT_variables,
)
