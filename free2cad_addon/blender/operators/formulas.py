# mypy: disable-error-code="valid-type"
"""Operators on variables and formulas."""

import bpy
from bpy.props import EnumProperty, FloatProperty, StringProperty

from ...errors import Free2CADError
from .. import parts
from .base import PartAction

FORMULA = "Numbers with units, variables, earlier sizes such as Base.width, + - * /, brackets, min and max"


class FREE2CAD_OT_set_variable(PartAction):
    """Make a variable, or change one. Sizes follow it through their formulas"""

    bl_idname = "free2cad.set_variable"
    bl_label = "Set Variable"
    bl_property = "name"

    name: StringProperty(
        name="Name", description="What formulas call it: a letter, then letters, digits and _"
    )
    kind: EnumProperty(
        name="Kind",
        description="What it measures",
        items=(
            ("LENGTH", "Length", "A length"),
            ("ANGLE", "Angle", "An angle"),
            ("COUNT", "Number", "A plain number"),
        ),
        options={"SKIP_SAVE"},
    )
    value: FloatProperty(
        name="Value", description="In Blender's units or radians", options={"HIDDEN", "SKIP_SAVE"}
    )
    formula: StringProperty(
        name="Value",
        description="A number with its unit, or a formula over other variables",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import editing

        part, is_set = context.view_layer.objects.active, self.properties.is_property_set
        value = self.formula.strip() or (self.value if is_set("value") else None)
        editing.set_variable(part, self.name.strip(), value, self.kind.lower() if is_set("kind") else None)
        part.free2cad.active_variable = part.free2cad.variables.find(self.name.strip())


class FREE2CAD_OT_remove_variable(PartAction):
    """Remove the active variable. Its value takes its place in every formula"""

    bl_idname = "free2cad.remove_variable"
    bl_label = "Remove Variable"

    name: StringProperty(
        name="Name", description="The variable; by default the active one", options={"HIDDEN", "SKIP_SAVE"}
    )

    def run(self, context: bpy.types.Context) -> None:
        from ...cad.variables import without_variable
        from ..stack import editing, store

        part = context.view_layer.objects.active
        names = part.free2cad.variables.keys()
        name = self.name or (names[min(part.free2cad.active_variable, len(names) - 1)] if names else "")
        if name not in names:
            raise Free2CADError("There is no such variable.")
        store.write(part, without_variable(editing.begin(part), name))


class FREE2CAD_OT_set_formula(PartAction):
    """Tie this size to a formula, such as wall * 2. An empty one leaves it at its value"""

    bl_idname = "free2cad.set_formula"
    bl_label = "Formula"
    bl_property = "formula"

    dimension: StringProperty(
        name="Size", description="Of the active operation, such as depth or edge_2", options={"HIDDEN"}
    )
    formula: StringProperty(name="Formula", description=FORMULA, options={"SKIP_SAVE"})

    def size(self, entry: bpy.types.PropertyGroup) -> str:
        from ..stack import editing

        return editing.locate(entry, self.dimension.lower())[1]

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        from ..stack import editing

        entry = parts.active_entry(context.view_layer.objects.active)
        self.formula = editing.formula_of(entry, self.size(entry))
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import editing

        entry = parts.active_entry(context.view_layer.objects.active)
        editing.set_formula(entry, self.size(entry), self.formula)


CLASSES = (FREE2CAD_OT_set_variable, FREE2CAD_OT_remove_variable, FREE2CAD_OT_set_formula)
