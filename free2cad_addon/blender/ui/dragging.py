"""One drag of a handle. Every move starts again from the part as it was at the press."""

from __future__ import annotations

import bpy
import numpy as np

from ...cad import handles
from ...cad.geometry import cross
from ...cad.handles import Handle
from ...sketch.polyline import unit
from .. import parts
from ..pen import views
from ..stack import editing, store
from .pointer import Model, current

FREE = 0.01  # of the reach and of the step, with snapping off


class Drag:
    def __init__(
        self, context: bpy.types.Context, model: Model, handle: Handle, press: tuple[int, int]
    ) -> None:
        viewport, entry = views.viewports(context)[0], parts.active_entry(model.obj)
        self.model, self.handle, self.index, self.loop = model, handle, parts.index_of(entry), entry.loop
        self.corner = viewport.region.x, viewport.region.y + viewport.region.height
        self.camera = viewport.view.of(model.to_world).camera
        self.reach, self.step = model.reach_at(viewport.view, handle.point)
        u, v = [*handle.axes, unit(cross(handle.axes[0], self.camera.back))][:2]
        self.axes = np.array([u, v, cross(u, v)])
        self.start, self.has_begun, self.program = self.lifted(press), False, model.result.program

    def lifted(self, pointer: tuple[int, int]) -> np.ndarray:
        """Onto the plane that the handle moves in."""
        page = (np.array(pointer) - self.corner) * (1, -1)
        return self.camera.unproject(page, self.axes, float(self.handle.point @ self.axes[2])) @ self.axes[:2]

    def move(self, pointer: tuple[int, int], snapping: bool) -> None:
        self.has_begun, share = True, 1.0 if snapping else FREE
        to = self.handle.point + self.lifted(pointer) - self.start
        program, snap = handles.dragged(
            self.model.result, self.index, self.loop, self.handle, to, self.reach * share, self.step * share
        )
        if program != self.program:
            store.write(self.model.obj, program)
        current.dragged = self.handle.size if self.handle.kind in ("depth", "size") else ""
        self.program, current.drag, current.to_world = program, snap, self.model.to_world

    def finish(self) -> None:
        """The others that are chosen take the same size."""
        current.drag = current.dragged = None
        entry, name = parts.active_entry(self.model.obj), self.handle.size
        if entry.chosen and self.handle.kind in ("depth", "size"):
            editing.type_size(entry, name, editing.value_of(entry, name) or 0.0)

    def take_back(self) -> None:
        current.drag = current.dragged = None
        store.write(self.model.obj, self.model.result.program)
