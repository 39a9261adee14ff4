# mypy: disable-error-code="valid-type"
"""Operators that add an operation. `at` is a point on the part, in the world; the panel asks for a click."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntVectorProperty,
)

from ...cad.parameters import OPTIONS, SIDES, SIZES
from ...errors import Free2CADError
from .. import parts
from ..stack.properties import items_of, limits_of
from .base import Action, Clicking, PartAction, take_up_tool


def _at() -> Any:
    return FloatVectorProperty(
        name="At", description="A point on the part", subtype="TRANSLATION", options={"HIDDEN", "SKIP_SAVE"}
    )


def _option(name: str, **more: Any) -> Any:
    return EnumProperty(
        name=OPTIONS[name].label, description=OPTIONS[name].description, items=items_of(name), **more
    )


def _size(name: str) -> Any:
    """0 lets the part decide."""
    return FloatProperty(**limits_of(SIZES[name]), options={"SKIP_SAVE"})


def _whole() -> Any:
    return BoolProperty(
        name="Whole Part", description="Repeat all of it, not the chosen operations", options={"SKIP_SAVE"}
    )


class Point(bpy.types.PropertyGroup):
    at: _at()


class Feature(Clicking, Action):
    at: _at()
    size_name = ""

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        obj = context.view_layer.objects.active
        if parts.is_part(obj):
            return parts.why_not_editable(obj)
        usable = obj is not None and obj.type == "MESH" and obj.mode == "OBJECT" and not obj.library
        return "" if usable else "Select a part, or a closed mesh of your own"

    def given(self, name: str) -> Any:
        return getattr(self, name) if self.properties.is_property_set(name) else None

    def needs_click(self, context: bpy.types.Context) -> bool:
        return self.given("at") is None

    def conclude(self, context: bpy.types.Context) -> set[str]:
        """With the tool in hand, its first size is ready to be typed."""
        outcome = super().conclude(context)
        if "FINISHED" in outcome:
            take_up_tool(context)
        return outcome

    def side_in_world(self, context: bpy.types.Context, side: str = "VIEW") -> Any:
        from ..pen import views
        from ..stack import own_mesh

        return (
            views.facing(context)
            if side == "VIEW"
            else own_mesh.to_world(context.view_layer.objects.active)[:3, :3] @ SIDES[side.lower()]
        )

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        raise NotImplementedError

    def run(self, context: bpy.types.Context) -> None:
        from ..stack import editing
        from ..stack.adding import Adding

        part = context.view_layer.objects.active
        self.make(context, Adding(part))
        if problem := editing.problem_of(parts.active_entry(part)):
            self.report({"WARNING"}, problem)

    def show_size(self, context: bpy.types.Context, name: str) -> None:
        """So that the redo panel starts from the size that was chosen."""
        setattr(self, name, getattr(parts.active_entry(context.view_layer.objects.active), name))


class FREE2CAD_OT_add_operation(Feature):
    """Add a box, a cylinder or a slot to a face of the active part, or begin a new part with one"""

    bl_idname = "free2cad.add_operation"
    bl_label = "Add Operation"

    shape: EnumProperty(
        name="Shape",
        description="The profile to extrude",
        items=(
            ("BOX", "Box", "A rectangle"),
            ("CYLINDER", "Cylinder", "A circle"),
            ("SLOT", "Slot", "A rectangle with round ends"),
            ("POLYGON", "Polygon", "A hexagon, whose number of sides you can change"),
        ),
    )
    mode: _option("mode")
    side: EnumProperty(
        name="Face",
        description="Which side of the part to put it on",
        items=(
            ("VIEW", "Facing the View", "The largest face that is turned toward you"),
            *((key.upper(), key.title(), f"The part's {key}, in its own axes") for key in SIDES),
        ),
        options={"SKIP_SAVE"},
    )
    new_part: BoolProperty(
        name="New Part", description="Begin a new part at the 3D cursor", options={"SKIP_SAVE"}
    )

    @classmethod
    def why_not(cls, context: bpy.types.Context) -> str:
        return ""

    def wants(self) -> str:
        return "place"

    def begins_a_part(self, context: bpy.types.Context) -> bool:
        on_mesh = self.given("at") is not None and not Feature.why_not(context)
        return bool(self.new_part) or not (parts.is_part(context.view_layer.objects.active) or on_mesh)

    def needs_click(self, context: bpy.types.Context) -> bool:
        return super().needs_click(context) and not self.begins_a_part(context) and not self.given("side")

    def run(self, context: bpy.types.Context) -> None:
        from ..pen import views
        from ..stack.adding import new_part

        if self.begins_a_part(context):
            parts.activate(context, new_part(context, self.shape.lower(), views.distance(context) / 6))
        else:
            super().run(context)

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        adding.primitive(
            self.shape.lower(), self.mode.lower(), self.given("at"), self.side_in_world(context, self.side)
        )


class _OnSeveral(Feature):
    """Shift-clicks gather points, and the part shows the result so far."""

    also: CollectionProperty(type=Point, description="More points", options={"HIDDEN", "SKIP_SAVE"})

    def points(self) -> list[Any]:
        return [each for each in (self.given("at"), *(point.at for point in self.also)) if each is not None]

    def take(self, point: Any, _normal: Any, _event: bpy.types.Event) -> None:
        (self.also.add() if self.clicks else self).at = point

    def goes_on(self, context: bpy.types.Context, event: bpy.types.Event) -> bool:
        from ..ui import pointer

        if not event.shift or self.model is None:
            return False
        if self.clicks == 1:
            self.before = self.model.result.program
            self.size_asked = {name: getattr(self, name) for name in filter(None, [self.size_name])}
        self.take_back()
        self.execute(context)
        if self.wants() == "place":  # the next may line up with this one
            self.model = pointer.model_of(self.model.obj)
        context.workspace.status_text_set("Shift-click for more. Click the last, or Enter. Esc: cancel")
        return True

    def take_back(self) -> None:
        from ..stack import adding

        if self.model is not None and hasattr(self, "before"):
            adding.restore(self.model.obj, self.before)
            for name, value in self.size_asked.items():
                setattr(self, name, value)

    def cancel(self, context: bpy.types.Context) -> None:
        self.take_back()
        super().cancel(context)


class FREE2CAD_OT_add_hole(_OnSeveral):
    """Click a flat or a round face to drill through it, for a screw or at a diameter"""

    bl_idname = "free2cad.add_hole"
    bl_label = "Hole"
    prompt = "Click where the hole goes; Shift-click for several"

    style: _option("style", options={"SKIP_SAVE"})
    screw: _option("screw", options={"SKIP_SAVE"})
    fit: _option("fit", options={"SKIP_SAVE"})

    def wants(self) -> str:
        return "place"

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        screw = "none" if self.screw == "NONE" else self.screw
        adding.holes(
            self.points() or [None], self.side_in_world(context), self.style.lower(), screw, self.fit.lower()
        )


class _Blend(_OnSeveral):
    prompt = "Click an edge; Shift-click for several"

    pick: EnumProperty(
        name="Edges",
        description="Which edges the click stands for",
        items=(
            ("EDGE", "Edge", "The nearest, with its smooth continuations"),
            ("FACE", "Face", "The outer border of the face"),
            ("PARALLEL", "Parallel", "All that run as the nearest does"),
            ("ALL", "All", "Every sharp edge"),
        ),
        options={"SKIP_SAVE"},
    )

    def needs_click(self, context: bpy.types.Context) -> bool:
        return super().needs_click(context) and self.pick != "ALL"

    def wants(self) -> str:
        return "face" if self.pick == "FACE" else "edge"

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        if not self.points() and self.pick != "ALL":
            raise Free2CADError("Say which edge, by a point near it.")
        size = getattr(self, self.size_name)
        adding.blend(self.size_name == "radius", self.points() or [(0, 0, 0)], self.pick.lower(), size)
        self.show_size(context, self.size_name)


class FREE2CAD_OT_fillet(_Blend):
    """Click an edge to round it, or to fill it if it is an inside corner"""

    bl_idname = "free2cad.fillet"
    bl_label = "Fillet"
    size_name = "radius"

    radius: _size("radius")


class FREE2CAD_OT_chamfer(_Blend):
    """Click an edge to cut it flat"""

    bl_idname = "free2cad.chamfer"
    bl_label = "Chamfer"
    size_name = "distance"

    distance: _size("distance")


class FREE2CAD_OT_shell(_OnSeveral):
    """Click a face to hollow the part and leave that face open"""

    bl_idname = "free2cad.shell"
    bl_label = "Shell"
    prompt = "Click the face to leave open; Shift-click for several"
    size_name = "thickness"

    thickness: _size("thickness")
    closed: BoolProperty(
        name="Closed", description="Leave no face open, as for a box with a lid", options={"SKIP_SAVE"}
    )

    def needs_click(self, context: bpy.types.Context) -> bool:
        return super().needs_click(context) and not self.closed

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        adding.shell([] if self.closed else self.points(), self.thickness)
        self.show_size(context, "thickness")


class _OfPart(Feature):
    why_not = PartAction.why_not  # type: ignore[assignment]


class FREE2CAD_OT_split_lid(_OfPart):
    """Click a wall of a hollow part to cut it there into a body with a lip and a lid. They stay linked"""

    bl_idname = "free2cad.split_lid"
    bl_label = "Split Off a Lid"
    prompt = "Click a wall at the height of the split"

    clearance: _size("clearance")

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        adding.split_lid(context, self.given("at"), self.clearance)
        self.show_size(context, "clearance")


class FREE2CAD_OT_pattern(_OfPart):
    """Repeat the active or ticked operations, with all that stands on them, in a grid or a circle"""

    bl_idname = "free2cad.pattern"
    bl_label = "Pattern"
    prompt = "Click the round face to go round"

    style: EnumProperty(
        name="Style",
        description="How the copies lie",
        items=(
            ("GRID", "Grid", "Along the face's two axes"),
            ("CIRCLE", "Circle", "About a round face's axis"),
        ),
    )
    count: IntVectorProperty(**limits_of(SIZES["count"]), size=2, default=(3, 1), options={"SKIP_SAVE"})
    spacing: FloatVectorProperty(**limits_of(SIZES["spacing"]), size=2, options={"SKIP_SAVE"})
    whole: _whole()
    choose: BoolProperty(description="Ask for the round face", options={"HIDDEN", "SKIP_SAVE"})

    def needs_click(self, context: bpy.types.Context) -> bool:
        return bool(self.choose) and super().needs_click(context)

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        self.count = self.given("count") or (6 if self.style == "CIRCLE" else 3, 1)
        adding.pattern(self.style.lower(), self.count, self.spacing, self.given("at"), self.whole)
        if self.style == "GRID":
            self.show_size(context, "spacing")


class FREE2CAD_OT_mirror(_OfPart):
    """Mirror the active or ticked operations, with all that stands on them, in the middle or in a face"""

    bl_idname = "free2cad.mirror"
    bl_label = "Mirror"
    prompt = "Click the flat face to mirror in"

    axes: _option("axes", default={"X"}, options={"ENUM_FLAG"})
    whole: _whole()
    choose: BoolProperty(description="Ask for a face to mirror in", options={"HIDDEN", "SKIP_SAVE"})

    def needs_click(self, context: bpy.types.Context) -> bool:
        return bool(self.choose) and super().needs_click(context)

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        adding.mirror(self.axes, self.given("at"), self.whole)


class FREE2CAD_OT_retarget(_OfPart):
    """Click another face for the active operation, an edge or face to add or drop, or a copy to skip"""

    bl_idname = "free2cad.retarget"
    bl_label = "Pick on the Part"
    prompt = "Click on the part"

    def wants(self) -> str:
        from ..stack import records

        kind = records.state_of(parts.active_entry(bpy.context.view_layer.objects.active)).operation.KIND
        return {"extrusion": "place", "hole": "place", "fillet": "edge", "chamfer": "edge"}.get(kind, "face")

    def make(self, context: bpy.types.Context, adding: Any) -> None:
        if self.given("at") is None:
            raise Free2CADError("Say where, by a point on the part.")
        adding.retarget(self.at)


CLASSES = (
    Point,
    FREE2CAD_OT_add_operation,
    FREE2CAD_OT_add_hole,
    FREE2CAD_OT_fillet,
    FREE2CAD_OT_chamfer,
    FREE2CAD_OT_shell,
    FREE2CAD_OT_split_lid,
    FREE2CAD_OT_pattern,
    FREE2CAD_OT_mirror,
    FREE2CAD_OT_retarget,
)
