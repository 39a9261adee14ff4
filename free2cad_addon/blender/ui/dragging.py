"""One drag of a handle. Every move starts again from the part as it was at the press.

The overlay follows the pointer with the dragged operation alone. The solid is rebuilt at every move if that
is quick, and otherwise whenever the pointer rests.
"""

from __future__ import annotations

import time
from dataclasses import replace

import bpy
import numpy as np

from ...cad import handles
from ...cad.dimensions import Dragged
from ...cad.evaluation import work_out
from ...cad.geometry import cross
from ...cad.handles import Handle
from ...sketch.polyline import unit
from .. import parts
from ..pen import timers, views
from ..scheduling import cancel, postpone
from ..stack import editing, store
from .pointer import Model, current

FREE = 0.01  # of the reach and of the step, with snapping off
QUICK, REST = 0.008, 0.06  # seconds: a rebuild that fits in a frame, and a pause of the pointer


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
        self.start, self.has_begun = self.lifted(press), False
        self.program = self.written = model.result.program
        self.is_quick, self.timer = False, self.rebuild  # each `self.rebuild` is a new object

    def lifted(self, pointer: tuple[int, int]) -> np.ndarray:
        """Onto the plane that the handle moves in."""
        page = (np.array(pointer) - self.corner) * (1, -1)
        return self.camera.unproject(page, self.axes, float(self.handle.point @ self.axes[2])) @ self.axes[:2]

    def move(self, pointer: tuple[int, int], snapping: bool) -> None:
        self.has_begun, share, result = True, 1.0 if snapping else FREE, self.model.result
        to = self.handle.point + self.lifted(pointer) - self.start
        program, snap = handles.dragged(
            result, self.index, self.loop, self.handle, to, self.reach * share, self.step * share
        )
        current.drag, current.to_world = snap, self.model.to_world
        if program != self.program:
            self.program, so_far = program, replace(program, operations=program.operations[: self.index + 1])
            current.ahead = self.model._replace(result=work_out(so_far, result.segments))
            current.dragged = Dragged(self._changing(current.ahead.result.outcomes[-1].sizes), result)
            self.rebuild() if self.is_quick else postpone(self.timer, REST)

    def _changing(self, now: dict[str, float]) -> frozenset[str]:
        """A size stays on show once it has changed, so that it does not blink as it passes its old value."""
        if self.handle.kind in ("depth", "size"):
            return frozenset([self.handle.size])
        before = self.model.result.outcomes[self.index].sizes
        changed = (name for name in now if abs(now[name] - before.get(name, 0.0)) > 1e-6 * self.step)
        return frozenset(changed).union(current.dragged.names if current.dragged else ())

    def rebuild(self) -> None:
        if self.program != self.written:
            start = time.perf_counter()
            with parts.reporting(self.model.obj):
                store.write(self.model.obj, self.program)
                self.written = self.program
            bpy.context.view_layer.update()
            self.is_quick = time.perf_counter() - start < QUICK
            timers.redraw(bpy.context, panels=not self.is_quick)

    def finish(self) -> None:
        """The others that are chosen take the same size."""
        self._stop()
        entry, name = parts.active_entry(self.model.obj), self.handle.size
        if entry.chosen and self.handle.kind in ("depth", "size"):
            with parts.reporting(self.model.obj):
                editing.type_size(entry, name, editing.value_of(entry, name) or 0.0)

    def take_back(self) -> None:
        self.program = self.model.result.program
        self._stop()

    def _stop(self) -> None:
        cancel(self.timer)
        current.drag = current.dragged = current.ahead = None
        self.rebuild()
