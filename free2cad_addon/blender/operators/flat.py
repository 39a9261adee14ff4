# mypy: disable-error-code="valid-type"
"""Operators that read the new strokes as one flat drawing, of a kind that the user names."""

import math
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from .parse import Reading, view_option


class _FromDrawing(Reading):
    mode: EnumProperty(
        name="Mode",
        description="What it does to the part that it is drawn over",
        items=(
            ("AUTO", "Automatic", "Cut if much of it lies inside the part, and else add"),
            ("ADD", "Add", "Join it to the part"),
            ("SUBTRACT", "Subtract", "Cut it out of the part"),
            ("NEW", "New Part", "Make a part of its own"),
        ),
        options={"SKIP_SAVE"},
    )
    view: view_option()

    def operation(self, drawing: Any, part: Any, scale: float) -> Any:
        raise NotImplementedError

    def run(self, context: bpy.types.Context) -> None:
        from ..pen.parsing import Job
        from ..pen.strokes import source_for

        context.view_layer.update()
        self.strokes = source_for(context)
        self.job = Job(context, self.strokes, self.view)
        self.job.read_as(self.operation, self.mode == "NEW")
        self.finish(context)


class FREE2CAD_OT_revolve(_FromDrawing):
    """Turn the new strokes about their centre line. Draw half an outline, and a straight line beside it"""

    bl_idname = "free2cad.revolve"
    bl_label = "Revolve"

    angle: FloatProperty(
        name="Angle",
        description="How far the outline turns",
        subtype="ANGLE",
        default=math.tau,
        min=math.radians(0.1),
        max=math.tau,
        options={"SKIP_SAVE"},
    )

    def operation(self, drawing: Any, part: Any, _scale: float) -> Any:
        from ...cad.drawn.revolving import revolution

        angle = math.radians(round(math.degrees(self.angle), 4))  # Blender keeps single precision
        return revolution(drawing, part, angle, self.mode.lower())


class FREE2CAD_OT_sweep(_FromDrawing):
    """Make a rod or a channel along the new strokes. A closed figure beside the path is its section"""

    bl_idname = "free2cad.sweep"
    bl_label = "Sweep"

    diameter: FloatProperty(
        name="Diameter",
        description="Of the round section, if none is drawn; 0 takes one that suits the path",
        unit="LENGTH",
        min=0,
        options={"SKIP_SAVE"},
    )

    def operation(self, drawing: Any, part: Any, scale: float) -> Any:
        from ...cad.drawn.sweeping import sweep
        from ..stack.editing import as_typed

        return sweep(drawing, part, as_typed(self.diameter) / scale, self.mode.lower())


CLASSES = (FREE2CAD_OT_revolve, FREE2CAD_OT_sweep)
