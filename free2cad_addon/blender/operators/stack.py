# mypy: disable-error-code="valid-type"
"""Operators on a part's stack."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from ...cad.parameters import LONGEST
from .. import parts
from ..parts import SHORTEST
from ..stack import tools
from .base import PartAction


def _active(context: bpy.types.Context) -> tuple[bpy.types.Object, int]:
    part = context.view_layer.objects.active
    return part, parts.index_of(parts.active_entry(part))


class FREE2CAD_OT_delete_operation(PartAction):
    """Delete the active operation, or the ticked ones. Their strokes stay, and are not parsed again"""

    bl_idname = "free2cad.delete_operation"
    bl_label = "Delete Operation"

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        if reason := super().why_not(context):
            return reason
        stack = context.view_layer.objects.active.free2cad
        return (
            ""
            if stack.on_mesh or len(stack.operations) > 1
            else "It is the only one: delete the object instead"
        )

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import editing

        part = context.view_layer.objects.active
        editing.remove(part, parts.chosen_indices(part))


class FREE2CAD_OT_duplicate_operation(PartAction):
    """Add a copy of the active operation beside it"""

    bl_idname = "free2cad.duplicate_operation"
    bl_label = "Duplicate Operation"

    def run(self, context: bpy.types.Context) -> None:
        from ...cad.features import copy_beside
        from ..stack import editing

        part, index = _active(context)
        result = editing.begin(part)
        editing.add(part, result, copy_beside(result, index), index + 1)


class FREE2CAD_OT_move_operation(PartAction):
    """Move the active operation in the stack. A cut goes only through what comes before it"""

    bl_idname = "free2cad.move_operation"
    bl_label = "Move Operation"

    direction: EnumProperty(
        name="Direction",
        description="Which way to move it",
        items=(("UP", "Up", "Earlier"), ("DOWN", "Down", "Later")),
    )

    def execute(self, context: bpy.types.Context) -> set[str]:
        part, index = _active(context)
        self.target = index + (-1 if self.direction == "UP" else 1)
        return super().execute(context) if 0 <= self.target < len(part.free2cad.operations) else {"CANCELLED"}

    def run(self, context: bpy.types.Context) -> None:
        from ...cad.edits import reordered
        from ..stack import editing, store

        part, index = _active(context)
        store.write(part, reordered(editing.begin(part, min(index, self.target)), index, self.target))


class FREE2CAD_OT_set_hold(PartAction):
    """Choose what keeps the active operation in its place when the part changes"""

    bl_idname = "free2cad.set_hold"
    bl_label = "Hold"

    axis: EnumProperty(
        name="Axis",
        description="Which way on its face",
        items=(("X", "Across", "Left to right"), ("Y", "Up", "Bottom to top")),
    )
    way: EnumProperty(
        name="Held By",
        description="What it keeps its distance from",
        items=(
            ("LOW", "Left or Bottom Edge", "Keep its distance from that edge"),
            ("HIGH", "Right or Top Edge", "Keep its distance from that edge"),
            ("BOTH", "Both Edges", "Keep its distance from each, and stretch"),
            ("MIDDLE", "Centered", "Move it to the middle of its face, and keep it there"),
            ("AXIS", "Nearest Axis", "Move it onto the axis of the nearest round face, and keep it there"),
            ("ORIGIN", "Origin", "Keep its distance from the part's origin"),
        ),
    )

    def run(self, context: bpy.types.Context) -> None:
        from ...cad.edits import set_hold
        from ..stack import editing, store

        part, index = _active(context)
        loop = parts.active_entry(part).loop
        store.write(
            part, set_hold(editing.begin(part, index), index, int(self.axis == "Y"), self.way.lower(), loop)
        )


class FREE2CAD_OT_break_pattern(PartAction):
    """Replace the active pattern or mirror by its copies, each an operation that can be edited by itself"""

    bl_idname = "free2cad.break_pattern"
    bl_label = "Break Up"

    def run(self, context: bpy.types.Context) -> None:
        from ...cad.edits import broken_up
        from ..stack import editing, store

        part, index = _active(context)
        store.write(part, broken_up(editing.begin(part), index))


class FREE2CAD_OT_other_reading(PartAction):
    """Step the active operation to the parser's next reading of it: a pocket for a boss, or another face"""

    bl_idname = "free2cad.other_reading"
    bl_label = "Other Reading"

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        if reason := super().why_not(context):
            return reason
        entry = parts.active_entry(context.view_layer.objects.active)
        return "" if entry.readings else "The parser found no other reading of this operation"

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import editing

        editing.next_reading(parts.active_entry(context.view_layer.objects.active))


def _show_current(properties: bpy.types.OperatorProperties, context: bpy.types.Context) -> None:
    from ..stack import sizing

    if properties.asking and not parts.why_not_editable(part := context.view_layer.objects.active):
        properties.size = sizing.current(part, properties.dimension)


class FREE2CAD_OT_set_size(PartAction):
    """Type one real dimension; the part, its strokes and the view scale to it. Typed values stay"""

    bl_idname = "free2cad.set_size"
    bl_label = "Set Size"

    dimension: EnumProperty(
        name="Dimension",
        description="The dimension that you know",
        items=(
            *(
                (axis, f"Overall {axis}", f"The whole part's size along its own {axis} axis")
                for axis in "XYZ"
            ),
            *(
                (n.upper(), n, f"The active operation's {n.lower()}")
                for n in ("Depth", "Width", "Height", "Diameter")
            ),
        ),
        update=_show_current,
    )
    size: FloatProperty(
        name="Size",
        description="What it should measure",
        unit="LENGTH",
        min=SHORTEST,
        max=LONGEST,
        precision=4,
    )
    step: FloatProperty(
        name="Round To",
        description="Round every dimension that you have not typed to a multiple of this; 0 leaves them",
        unit="LENGTH",
        min=0,
        precision=4,
    )
    asking: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})  # the dialog is open

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.asking = True
        _show_current(self.properties, context)
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import sizing

        part = context.view_layer.objects.active
        size = self.size if self.properties.is_property_set("size") else sizing.current(part, self.dimension)
        sizing.scale_surroundings(context, part, sizing.set_size(part, self.dimension, size, self.step))


class FREE2CAD_OT_bevel(PartAction):
    """Bevel the part's edges with a modifier. If it has one, clear away the tiny edges that would clamp it"""

    bl_idname = "free2cad.bevel"
    bl_label = "Bevel"

    width: FloatProperty(
        name="Amount",
        description="The bevel's width",
        unit="LENGTH",
        min=0,
        precision=4,
        options={"SKIP_SAVE"},
    )
    segments: IntProperty(
        name="Segments", description="1 is a chamfer; more are rounder", default=3, min=1, max=32
    )

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        if reason := super().why_not(context):
            return reason
        part = context.view_layer.objects.active
        done = any(each.type == "BEVEL" for each in part.modifiers) and not tools.exposed_bevel(part)
        return "The part has its Bevel: change it in the Modifiers tab" if done else ""

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import finishing

        part = context.view_layer.objects.active
        self.width = self.width or float(f"{part.dimensions.length / 100:.1g}")
        finishing.bevel(part, self.width, self.segments)


class FREE2CAD_OT_apply(PartAction):
    """Turn the part into a plain mesh with clean faces. A Bevel after its booleans stays live"""

    bl_idname = "free2cad.apply"
    bl_label = "Apply"

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import finishing

        finishing.apply(context.view_layer.objects.active)


class FREE2CAD_OT_rebuild(PartAction):
    """Build the part afresh from its operations: missing tools come back, and hand edits to its mesh go"""

    bl_idname = "free2cad.rebuild"
    bl_label = "Rebuild"

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import editing

        editing.rebuild(context.view_layer.objects.active)


CLASSES = (
    FREE2CAD_OT_set_hold,
    FREE2CAD_OT_break_pattern,
    FREE2CAD_OT_delete_operation,
    FREE2CAD_OT_duplicate_operation,
    FREE2CAD_OT_move_operation,
    FREE2CAD_OT_other_reading,
    FREE2CAD_OT_set_size,
    FREE2CAD_OT_bevel,
    FREE2CAD_OT_apply,
    FREE2CAD_OT_rebuild,
)
