# mypy: disable-error-code="valid-type"
"""Parse Sketch to CAD, and the marks by which a user steers it."""

import time
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ...errors import Free2CADError
from .. import parts
from ..pen import timers
from .base import NAVIGATION, Action, PartAction

SLICE = 0.1  # seconds of parsing between two looks at the keyboard


def view_option(*more: tuple[str, str, str]) -> Any:
    return EnumProperty(
        name="View",
        description="The view that the strokes were drawn from",
        items=(
            ("AUTO", "As Drawn", "Each stroke's own view; without a record, the view that faces its plane"),
            ("VIEWPORT", "Viewport", "The 3D viewport, as it is now"),
            ("CAMERA", "Camera", "The scene's camera"),
            *more,
        ),
        options={"SKIP_SAVE"},
    )


class Reading(Action):
    """Reads `strokes` with a `job`."""

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        return "Leave the mesh's Edit mode first" if context.mode == "EDIT_MESH" else ""

    def finish(self, context: bpy.types.Context) -> None:
        made = self.job.commit(context, self.strokes)
        context.view_layer.update()
        if shown := [part for part in made if part.name in context.view_layer.objects]:
            parts.activate(context, *shown)
        for notice in self.job.notices():
            self.report({"WARNING"}, notice)


class FREE2CAD_OT_parse_sketch(Reading):
    """Turn the new strokes of the active sketch into an editable solid. Esc cancels"""

    bl_idname = "free2cad.parse_sketch"
    bl_label = "Parse Sketch to CAD"

    view: view_option(("ESTIMATE", "Estimate", "Work the view out from the picture itself"))
    source: EnumProperty(
        name="Strokes",
        description="Where the strokes are",
        items=(
            (
                "AUTO",
                "Automatic",
                "The active Grease Pencil object, else new annotations, else the part's sketch",
            ),
            ("PENCIL", "Grease Pencil", "The active Grease Pencil object, or the active part's sketch"),
            (
                "ANNOTATIONS",
                "Annotations",
                "The scene's annotations, drawn on the active part if there is one",
            ),
        ),
        options={"SKIP_SAVE"},
    )
    regularise: BoolProperty(
        name="Regularize",
        description="Make what is nearly square, flush, round or equal exactly so",
        default=True,
    )
    again: BoolProperty(
        name="Parse Again",
        description="Read the visible strokes afresh. Names, typed sizes and operations added by hand stay",
        options={"SKIP_SAVE"},
    )

    other: BoolProperty(
        name="Other Whole Reading",
        description="Read the strokes as the next likeliest part: in another view, or of other operations",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        return properties.bl_rna.properties["other"].description if properties.other else ""

    def start(self, context: bpy.types.Context) -> None:
        from ..pen.parsing import Job
        from ..pen.strokes import source_for

        context.view_layer.update()
        self.strokes = source_for(context, self.source)
        self.job = Job(context, self.strokes, self.view, self.regularise, self.again, self.other)
        self.steps = self.job.steps()

    def run(self, context: bpy.types.Context) -> None:
        self.start(context)
        for _ in self.steps:
            pass
        self.finish(context)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.timer = None
        return self.advance(context)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Cancelled. Nothing was changed.")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self.advance(context)
        # Other input waits, since it could change the strokes that are being read.
        return {"PASS_THROUGH"} if event.type in NAVIGATION else {"RUNNING_MODAL"}

    def advance(self, context: bpy.types.Context) -> set[str]:
        working, manager = False, context.window_manager
        try:
            if self.timer is None:
                self.start(context)
            deadline = time.perf_counter() + SLICE
            working = any(time.perf_counter() > deadline for _ in self.steps)
            if not working:
                self.finish(context)
                return {"FINISHED"}
        except Free2CADError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            if not working:
                self.cancel(context)
        if self.timer is None:
            self.timer = manager.event_timer_add(0.001, window=context.window)
            manager.modal_handler_add(self)
        context.workspace.status_text_set(self.status())
        return {"RUNNING_MODAL"}

    def status(self) -> Any:
        progress = self.job.progress

        def draw(header: bpy.types.Header, _context: bpy.types.Context) -> None:
            row = header.layout.row()
            row.ui_units_x = 14
            row.progress(factor=progress, text=f"Parsing: {progress:.0%} of the strokes explained")
            header.layout.label(text="Cancel", icon="EVENT_ESC")

        return draw

    def cancel(self, context: bpy.types.Context) -> None:
        if self.timer is not None:
            context.window_manager.event_timer_remove(self.timer)
            context.workspace.status_text_set(None)
            self.timer = None
        timers.redraw(context)


class FREE2CAD_OT_mark_strokes(Action):
    """Tell the next parse what to do with the selected strokes. Their operations are then read afresh"""

    bl_idname = "free2cad.mark_strokes"
    bl_label = "Mark Strokes"

    mark: EnumProperty(
        name="Mark",
        description="What the next parse does with the strokes",
        items=(
            ("TOGETHER", "Together", "Read the selected strokes as one operation"),
            ("IGNORE", "Ignore", "Leave the selected strokes out"),
            ("CLEAR", "Clear", "Let the parser decide again"),
        ),
    )

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        obj = context.view_layer.objects.active
        return (
            "" if parts.is_pencil(obj) and obj.mode == "EDIT" else "Select strokes in the sketch's Edit mode"
        )

    def run(self, context: bpy.types.Context) -> None:
        from ..pen.strokes import IGNORED, Pencil

        source = Pencil(context.view_layer.objects.active, context.scene)
        chosen = [stroke for stroke in source.read() if stroke.selected]
        if not chosen:
            raise Free2CADError("No strokes are selected. Select some, then mark them.")
        group = {"TOGETHER": parts.new_uid(), "IGNORE": IGNORED, "CLEAR": 0}[self.mark]
        for stroke in chosen:
            stroke.group, stroke.operation = group, -abs(stroke.operation)
            stroke.part = stroke.part if stroke.operation else 0
        source.store_tags(chosen)
        source.object.free2cad_sketch.show_colors = True
        self.report({"INFO"}, f"Marked {len(chosen)}. Parse the sketch to see the result.")


class FREE2CAD_OT_dismiss(PartAction):
    """Accept the part as it was read, and clear the last parse's notices and question marks"""

    bl_idname = "free2cad.dismiss"
    bl_label = "Dismiss"

    def run(self, context: bpy.types.Context) -> None:
        stack = context.view_layer.objects.active.free2cad
        stack.warnings = ""
        for entry in stack.operations:
            entry.doubtful = False


CLASSES = (FREE2CAD_OT_dismiss, FREE2CAD_OT_parse_sketch, FREE2CAD_OT_mark_strokes)
