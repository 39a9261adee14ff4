"""The active part as the viewport needs it, and what the pointer is doing on it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np

from ...cad import formulas, pointing
from ...cad.dimensions import Dragged
from ...cad.evaluation import Result
from ...cad.geometry import moved
from ...cad.handles import Handle
from ...cad.pointing import Snap, Spot
from ...errors import Free2CADError
from .. import parts
from ..pen import timers, views
from ..scheduling import schedule
from ..stack import editing, own_mesh, store, tools

REACH = 8  # pixels


class Model(NamedTuple):
    obj: bpy.types.Object
    result: Result
    to_world: np.ndarray

    def reach_at(self, view: views.View, point: np.ndarray) -> tuple[float, float]:
        """How near things attract the pointer, and the step that it rounds to, in the program's lengths."""
        zoom = views.zoom_at(view.camera, moved(point, self.to_world)) * editing.scale_in(self.to_world)
        reach, symbol = REACH * ui_scale() / zoom, editing.bare_units()[0]
        unit = formulas.LENGTHS[symbol] / editing.metres_of(self.obj)
        return reach, unit * pointing.round_step(reach / unit, halving=symbol in ("in", "ft"))


@dataclass
class Typing:
    size: str
    text: str = ""
    selected: bool = True  # so that a key replaces it
    error: str = ""


@dataclass
class State:
    spot: Spot | None = None
    under: Result | None = None  # that the spot is on
    to_world: np.ndarray = field(default_factory=lambda: np.eye(4))
    wants: str = ""  # while an operator waits for a click: a "face", an "edge" or a "place"
    over: str | Handle | None = None  # a size's label, or a handle
    typing: Typing | None = None
    drag: Snap | None = None
    dragged: Dragged | None = None
    ahead: Model | None = None  # during a drag: the part down to the dragged operation, ahead of its solid
    worked_out: tuple[object, Result | None] = (None, None)


current = State()


def ui_scale() -> float:
    return float(bpy.context.preferences.system.ui_scale or 1.0)


def model_of(obj: bpy.types.Object) -> Model:
    return Model(obj, store.result_of(obj), own_mesh.to_world(obj))


def active_model(context: bpy.types.Context, drawing: bool = True) -> Model | None:
    """A mesh that the user's modifiers shape cannot be read while drawing, so it shows a moment later."""
    if current.ahead is not None:
        return current.ahead
    part = context.view_layer.objects.active
    if parts.why_not_editable(part) or parts.is_old(part) or not part.select_get():
        return None
    stack = part.free2cad
    key = (stack.uid, stack.seen, stack.size, [each.data for each in (*stack.operations, *stack.variables)])
    if key != current.worked_out[0]:
        if drawing and (tools.first_slot(part) or part.data.shape_keys):
            schedule(_catch_up)
            return None
        try:
            current.worked_out = key, store.result_of(part)
        except Free2CADError:  # the panel says why
            current.worked_out = key, None
    result = current.worked_out[1]
    return None if result is None else Model(part, result, own_mesh.to_world(part))


def _catch_up() -> None:
    active_model(bpy.context, drawing=False)
    timers.redraw(bpy.context)


def point_at(context: bpy.types.Context, model: Model | None, x: int, y: int) -> Spot | None:
    """Note what is under a point of the window."""
    current.spot = None
    if model is not None and (hit := views.hit_at(context, model.obj, x, y)) is not None:
        point = moved(np.array(hit[0]), np.linalg.inv(model.to_world))
        current.spot = pointing.spot_at(
            model.result, point, *model.reach_at(views.of_viewport(context), point)
        )
        current.under, current.to_world = model.result, model.to_world
    return current.spot


def in_world(point: np.ndarray) -> list[float]:
    """A point of the spot's part."""
    return moved(point, current.to_world).tolist()
