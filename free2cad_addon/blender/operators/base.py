"""What every operator shares: one undo step, a reason when disabled, and errors as plain messages."""

from __future__ import annotations

from typing import ClassVar

import bpy

from ...errors import Free2CADError
from .. import parts


class Action(bpy.types.Operator):
    bl_options: ClassVar[set[str]] = {"REGISTER", "UNDO"}

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        return ""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if reason := cls.why_not(context):
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: bpy.types.Context) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.run(context)
        except Free2CADError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class PartAction(Action):
    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        return parts.why_not_editable(context.view_layer.objects.active)


class MeshAction(Action):
    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        obj = context.view_layer.objects.active
        return "" if obj is not None and obj.type == "MESH" else "Select a part or a mesh"
