"""One drag of a handle. Every move starts again from the part as it was at the press.

The handle and its number follow the pointer. The dragged operation's outline, and then the solid, are each
rebuilt at every move if that is quick, and otherwise whenever the pointer rests.
"""

from __future__ import annotations

import time
from dataclasses import replace

import bpy
import numpy as np

from ...cad import handles
from ...cad.dimensions import Dragged, effects_of
from ...cad.evaluation import work_out
from ...cad.geometry import cross
from ...cad.handles import Handle
from ...sketch.polyline import unit
from .. import parts
from ..pen import timers, views
from ..scheduling import cancel, postpone
from ..stack import editing, store
from . import sizes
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
        self.program = self.outlined = self.written = model.result.program
        self.outline_is_quick, self.solid_is_quick, self.changed = True, False, frozenset[str]()
        self.timer = self.catch_up  # each `self.catch_up` is a new object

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
            self.program = program
            if self.outline_is_quick:
                self._outline()
            self.catch_up() if self.solid_is_quick else postpone(self.timer, REST)
        is_behind = program != self.outlined  # its labels would then show old numbers
        current.dragged = Dragged(frozenset() if is_behind else self.changed, result)
        if is_behind and self.handle.is_of_a_size and not snap.words:
            current.drag = snap._replace(words=self._size_at(snap.point))

    def _size_at(self, point: np.ndarray) -> str:
        name, growth = self.handle.size, self.handle.gain * (point - self.handle.point) @ self.handle.axes[0]
        size = self.model.result.outcomes[self.index].sizes[name] + float(growth)
        return sizes.value_in_words(parts.active_entry(self.model.obj), name, size, self.model.to_world)

    def _outline(self) -> None:
        start, before = time.perf_counter(), self.model.result
        so_far = replace(self.program, operations=self.program.operations[: self.index + 1])
        current.ahead = self.model._replace(result=(ahead := work_out(so_far, before.segments)))
        effects_of(ahead, self.index)  # the overlay needs them, so they count
        self.outlined, self.outline_is_quick = self.program, time.perf_counter() - start < QUICK
        self.changed |= self._changing(ahead.outcomes[-1].sizes)  # so that none blinks at its old value
        current.dragged = Dragged(self.changed, before)

    def _changing(self, now: dict[str, float]) -> set[str]:
        if self.handle.is_of_a_size:
            return {self.handle.size}
        before = self.model.result.outcomes[self.index].sizes
        return {name for name in now if abs(now[name] - before.get(name, 0.0)) > 1e-6 * self.step}

    def catch_up(self) -> None:
        if self.program != self.outlined:
            self._outline()
        self._rebuild()

    def _rebuild(self) -> None:
        if self.program != self.written:
            start = time.perf_counter()
            with parts.reporting(self.model.obj):
                store.write(self.model.obj, self.program)
                self.written = self.program
            bpy.context.view_layer.update()
            self.solid_is_quick = self.outline_is_quick and time.perf_counter() - start < QUICK
        timers.redraw(bpy.context, panels=not self.solid_is_quick)

    def finish(self) -> None:
        """The others that are chosen take the same size."""
        self._stop()
        entry, name = parts.active_entry(self.model.obj), self.handle.size
        if entry.chosen and self.handle.is_of_a_size:
            with parts.reporting(self.model.obj):
                editing.type_size(entry, name, editing.value_of(entry, name) or 0.0)

    def take_back(self) -> None:
        self.program = self.model.result.program
        self._stop()

    def _stop(self) -> None:
        cancel(self.timer)
        current.drag = current.dragged = current.ahead = None
        self._rebuild()
