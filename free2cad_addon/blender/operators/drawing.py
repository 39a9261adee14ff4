# mypy: disable-error-code="valid-type"
"""Operators that set up drawing, and the one that draws for you."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty
from mathutils import Vector

from ...errors import Free2CADError
from .. import parts
from ..pen import timers
from ..preferences import preference
from .base import Action, Clicking, MeshAction, take_up_tool

USUAL_SIZE = 0.06  # metres


def _ready_to_draw() -> None:
    """Load the parser now, so that the preview need not hold up the first stroke."""
    from ..pen import preview

    preview.warm_up(preference("device").lower())
    timers.brush_fetcher.start()
    timers.wake()


class Beginning(Action):
    """Begins a sketch."""

    hide_cube: BoolProperty(
        name="Hide Start-up Cube",
        description="Hide Blender's untouched default cube, which would swallow the part",
        default=True,
    )

    def clear_the_view(self, context: bpy.types.Context) -> None:
        from ..pen import start

        if self.hide_cube and start.hide_startup_cube(context):
            self.report({"INFO"}, "The start-up cube is hidden. Alt+H shows it again.")


class FREE2CAD_OT_new_sketch(Beginning):
    """Begin a drawing: a new Grease Pencil object, a three-quarter view, a thin pen and a grid"""

    bl_idname = "free2cad.new_sketch"
    bl_label = "New Sketch"

    size: FloatProperty(
        name="Working Size",
        description="Roughly how large the part will be; Set Size makes it exact later",
        unit="LENGTH",
        default=USUAL_SIZE,
        min=1e-4,
        max=1e5,
    )
    view: EnumProperty(
        name="View",
        description="Where to draw from",
        items=(
            ("ISOMETRIC", "Three-Quarter", "To draw a whole part, and parse it"),
            ("FRONT", "Front", "To draw half an outline to revolve, or a path to sweep"),
        ),
        options={"SKIP_SAVE"},
    )
    millimetres: BoolProperty(
        name="Show Millimeters",
        description="For a part under a meter, switch the scene's lengths from meters to millimeters",
        default=True,
    )

    def run(self, context: bpy.types.Context) -> None:
        from ..pen import start

        scale, units = parts.metres_per_unit(context.scene), context.scene.unit_settings
        if not self.properties.is_property_set("size"):
            self.size = USUAL_SIZE / scale
        parts.leave_mode(context)
        take_up_tool(context)
        self.clear_the_view(context)
        if (
            self.millimetres
            and self.size * scale < 1
            and (units.system, units.length_unit) == ("METRIC", "METERS")
        ):
            units.length_unit = "MILLIMETERS"
        start.begin(context, self.size, self.view == "FRONT")
        _ready_to_draw()


def _drawn_on(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active mesh, or the part of the active sketch."""
    obj = context.view_layer.objects.active
    if parts.is_pencil(obj):
        alive = parts.by_uid(context.scene) if parts.targets_of(obj) else {}
        return next((alive[uid] for uid in reversed(parts.targets_of(obj)) if uid in alive), None)
    return obj if obj is not None and obj.type == "MESH" else None


class _OnPart(Action):
    hide_parsed: BoolProperty(
        name="Hide Parsed Strokes",
        description="Hide the sketch's layers that are already parsed, which clutter a new view",
        default=True,
    )

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        part = _drawn_on(context)
        if part is None:
            return "Select a part, or a closed mesh of your own"
        return parts.why_not_editable(part) if parts.is_part(part) or part.library else ""

    def run(self, context: bpy.types.Context) -> None:
        from ..pen import start, views
        from ..stack import editing

        part = _drawn_on(context)
        parts.leave_mode(context)
        editing.check_closed(part)
        self.turn(context, part)
        start.resume(context, part, self.hide_parsed).free2cad_sketch.facing = views.facing(context)
        _ready_to_draw()

    def turn(self, context: bpy.types.Context, part: bpy.types.Object) -> None:
        pass


class FREE2CAD_OT_keep_drawing(_OnPart):
    """Draw more on the active part or closed mesh, from any view. Its faces are what you draw on"""

    bl_idname = "free2cad.keep_drawing"
    bl_label = "Keep Drawing"


class FREE2CAD_OT_draw_on_face(Clicking, _OnPart):
    """Click a face to turn the view to it and draw there. Shift-click shows it at an angle, for depths"""

    bl_idname = "free2cad.draw_on_face"
    bl_label = "Draw on Face"
    prompt = "Click a face of the part. Shift-click: at an angle"

    normal: FloatVectorProperty(name="Normal", default=(0, 0, 1), options={"HIDDEN"})
    oblique: BoolProperty(
        name="At an Angle", description="Show the face at an angle, so that depths can be drawn"
    )

    def turn(self, context: bpy.types.Context, part: bpy.types.Object) -> None:
        import numpy as np

        from ..pen import start

        start.face_view(context, part, np.array(self.normal), self.oblique)

    def clicked_object(self, context: bpy.types.Context) -> bpy.types.Object | None:
        return _drawn_on(context)

    def take(self, _point: Vector, normal: Vector, event: bpy.types.Event) -> None:
        self.normal, self.oblique = normal, event.shift


class FREE2CAD_OT_return_to_view(Action):
    """Go back to the view that the last stroke was drawn from. Click again for the view before that"""

    bl_idname = "free2cad.return_to_view"
    bl_label = "Return to Sketch View"
    bl_options = {"REGISTER"}  # noqa: RUF012

    def run(self, context: bpy.types.Context) -> None:
        from ..pen import sittings, strokes, views

        source = strokes.source_for(context)
        # Keep Drawing hides the layers already parsed, or begins another sketch: their views count too.
        pencils = parts.sketches_of(context.scene, _drawn_on(context))
        if isinstance(source, strokes.Pencil) and source.object not in pencils:
            pencils.append(source.object)
        drawn = [
            each for pencil in pencils for each in strokes.Pencil(pencil, context.scene).read_originals()
        ]
        if isinstance(source, strokes.Annotations):
            drawn += source.read()
        found = sittings.sort(context, drawn, "AUTO", on_part=False)
        if not found:
            raise Free2CADError("The sketch has no strokes, so there is no view to return to.")
        stops, back = [each.strokes[-1].view or each.view for each in found], views.facing(context)
        here = [index for index, view in enumerate(stops) if view.camera.back @ back > 1 - 1e-6]
        before = here[0] - 1 if here else -1
        views.restore(context, stops[before], found[before].points.mean(axis=0))


class FREE2CAD_OT_sketch_from_model(MeshAction):
    """Draw the active mesh freehand, as Grease Pencil strokes"""

    bl_idname = "free2cad.sketch_from_model"
    bl_label = "Sketch from Model"

    view: EnumProperty(
        name="View",
        description="Where to draw it from",
        items=(
            ("BEST", "Best", "The view that shows the most of the part"),
            ("BEST_FIVE", "Best Five", "The five best views, each on a layer; all but the first are hidden"),
            ("VIEWPORT", "Viewport", "The 3D viewport, as it is now"),
            ("CAMERA", "Camera", "The scene's camera"),
        ),
    )
    strokes: IntProperty(
        name="Strokes", description="The most strokes to use; 0 lets the part decide", min=0, max=5000
    )
    hidden_lines: BoolProperty(
        name="Hidden Lines", description="Also draw the edges behind the part, lightly"
    )
    looseness: FloatProperty(
        name="Looseness",
        description="The hand: 0 is a ruler, 0.3 careful, 0.5 a designer and 1 a novice",
        default=0.3,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    seed: IntProperty(name="Seed", description="Another number gives another drawing", min=0)

    def run(self, context: bpy.types.Context) -> None:
        from .. import exchange

        options = {name: getattr(self, name) for name in ("hidden_lines", "looseness", "seed")}
        options |= {"strokes": self.strokes or None, "device": preference("device").lower()}
        for warning in exchange.sketch_from_model(
            context, context.view_layer.objects.active, self.view, options
        ):
            self.report({"WARNING"}, warning)


CLASSES = (
    FREE2CAD_OT_new_sketch,
    FREE2CAD_OT_keep_drawing,
    FREE2CAD_OT_draw_on_face,
    FREE2CAD_OT_return_to_view,
    FREE2CAD_OT_sketch_from_model,
)
