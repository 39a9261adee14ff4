"""What runs without being asked: notes on strokes, the tools of copied and deleted parts, and the timer.

Everything here is called in files that have nothing to do with Free2CAD, so it looks before it imports.
"""

from __future__ import annotations

import sys
from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import parts
from .properties import preference
from .stack import tools

STROKE_OPERATORS = ("GREASE_PENCIL_OT_brush_stroke", "GREASE_PENCIL_OT_primitive_")
BRUSH_TRIES = 50


def pencil_in_hand(context: bpy.types.Context) -> bpy.types.Object | None:
    obj = context.view_layer.objects.active
    return obj if parts.is_pencil(obj) and obj.mode == "PAINT_GREASE_PENCIL" else None


def stroke_in_progress(context: bpy.types.Context) -> bool:
    running = (operator for window in context.window_manager.windows for operator in window.modal_operators)
    return any(operator.bl_idname.startswith(STROKE_OPERATORS) for operator in running)


def redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def loaded(name: str) -> Any:
    """One of our modules, if something has needed it yet."""
    return sys.modules.get(f"{__package__}.{name}")


@persistent
def _changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    context = bpy.context
    if scene != context.scene:
        return
    if depsgraph.id_type_updated("COLLECTION"):
        tools.tidy()
    for obj in context.view_layer.objects.selected if depsgraph.id_type_updated("MESH") else ():
        if not parts.why_not_editable(obj) and tools.is_inside_out(obj):
            from .stack import store as stack

            stack.refresh(obj)
    pencil = pencil_in_hand(context)
    if pencil is not None and (parts.settings_of(pencil) is not None or preference("remember_views")):
        if stroke_in_progress(context):
            from .pen.aids import record_view

            record_view(context, pencil)
        wake()


@persistent
def _annotated(*_: object) -> None:
    if preference("remember_views"):
        from .pen.aids import record_annotation

        record_annotation(bpy.context)


@persistent
def _opened(*_: object) -> None:
    """A file may come from a build whose Manifold solver works, to one where it cuts nothing."""
    found = [obj for obj in bpy.data.objects if parts.is_part(obj) and not obj.library]
    booleans = [part.modifiers[slot] for part in found for slot in tools.slots(part)]
    if any(each.solver == "MANIFOLD" for each in booleans):
        from .meshes import solver

        for each in booleans:
            if each.solver == "MANIFOLD" != solver():
                each.solver = solver()


@persistent
def _appended(imported: bpy.types.BlendImportContext, *_: object) -> None:
    for obj in (item.id for item in imported.import_items):
        if isinstance(obj, bpy.types.Object) and tools.TOOL in obj and obj.parent and not obj.library:
            tools.put_away(obj)
    _opened()


def wake() -> None:
    if not bpy.app.timers.is_registered(_after_stroke):
        bpy.app.timers.register(_after_stroke, first_interval=0.02)


def _after_stroke() -> float | None:
    context = bpy.context
    if stroke_in_progress(context):
        return 0.05
    pencil = pencil_in_hand(context)
    if pencil is not None:
        from .pen.aids import finish_strokes

        finish_strokes(context.scene, pencil)
    settings = parts.settings_of(pencil)
    previewing = settings is not None and settings.preview
    if previewing or loaded("pen.preview"):
        from .pen import preview

        preview.warm_up(preference("device").lower())
        preview.current.refresh(context, pencil if previewing else None)
        if not bpy.app.timers.is_registered(_step_preview):
            bpy.app.timers.register(_step_preview)
    return None


def _step_preview() -> float | None:
    context, preview = bpy.context, loaded("pen.preview").current
    if stroke_in_progress(context):
        return None  # the stroke's end wakes us again
    if pencil_in_hand(context) is None:
        preview.refresh(context, None)
    preview.step()
    if preview.is_working:
        return 0.001
    redraw(context)
    return None


class _BrushFetcher:
    """Keeps asking for our brush until Blender has listed it."""

    def __init__(self) -> None:
        self.tries = 0
        self.timer = self._try  # a timer is known by identity, and each `self._try` is a new object

    def start(self) -> None:
        self.tries = BRUSH_TRIES
        if self._try() is not None and not bpy.app.timers.is_registered(self.timer):
            bpy.app.timers.register(self.timer, first_interval=0.05)

    def _try(self) -> float | None:
        from .pen.start import hold_brush

        self.tries -= 1
        return None if hold_brush(bpy.context) or self.tries <= 0 else 0.1


brush_fetcher = _BrushFetcher()
HANDLERS = (
    ("depsgraph_update_post", _changed),
    ("annotation_post", _annotated),
    ("load_post", _opened),
    ("blend_import_post", _appended),
)


def register() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    for timer in (_after_stroke, _step_preview, brush_fetcher.timer):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    if loaded("pen.preview"):
        loaded("pen.preview").current.refresh(bpy.context, None)
