"""What every operator shares: one undo step, a reason when disabled, and errors as plain messages."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy
from mathutils import Vector

from ...errors import Free2CADError
from .. import parts

NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}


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


class Clicking:
    """From the panel, an action that first waits for a click on the part."""

    prompt = "Click a face of the part"
    execute: Any

    def clicked_object(self, context: bpy.types.Context) -> bpy.types.Object | None:
        return context.view_layer.objects.active

    def needs_click(self, context: bpy.types.Context) -> bool:
        return True

    def take(self, point: Vector, _normal: Vector, _event: bpy.types.Event) -> None:
        self.at = point

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if not self.needs_click(context):
            return set(self.execute(context))
        self.hit: tuple[Vector, Vector] | None = None
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set(f"{self.prompt}. Esc: cancel")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        from ..pen import views

        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            self.hit = views.hit_at(context, self.clicked_object(context), event.mouse_x, event.mouse_y)
        elif (event.type, event.value) == ("LEFTMOUSE", "RELEASE") and self.hit:
            self.take(*self.hit, event)
            self.cancel(context)
            return set(self.execute(context))
        return {"PASS_THROUGH"} if event.type in NAVIGATION else {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
