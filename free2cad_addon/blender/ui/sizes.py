"""The active operation's sizes and handles, laid out in the viewport's pixels, with y down."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import blf
import bpy
import numpy as np

from ...cad import dimensions, handles
from ...cad.dimensions import Dimension
from ...cad.geometry import box_of, moved
from ...cad.handles import Handle
from ...cad.parameters import SIZES, split_name
from ...sketch.polyline import cross2, norms, unit
from .. import parts
from ..pen import views
from ..stack import editing
from . import pointer
from .pointer import Model, current, ui_scale

TEXT, GAP, ARROW, GRIP = 12, 30, 42, 9  # pixels: letters, a dimension's set-off, the depth's arrow, a handle
WORDS = {"diameter": "Ø", "head_diameter": "Head Ø", "radius": "R", "corner_radius": "R", "edge": ""}
WORDS |= {"left": "Left", "right": "Right", "bottom": "Bottom", "top": "Top", "corner_angle": ""}
WORDS |= {"corner_diameter": "Ø", "run": "", "rise": ""}


class Label(NamedTuple):
    size: str
    text: str
    centre: np.ndarray
    half: np.ndarray  # of its width and height
    lines: np.ndarray  # (n, 2, 2)
    given: bool


class Grip(NamedTuple):
    handle: Handle
    centre: np.ndarray
    foot: np.ndarray  # where an arrow starts


class Sizes(NamedTuple):
    labels: list[Label]
    grips: list[Grip]

    def at(self, page: np.ndarray) -> str | Handle | None:
        near = (grip.handle for grip in self.grips if norms(grip.centre - page) < GRIP * ui_scale())
        under = (label.size for label in self.labels if (abs(label.centre - page) <= label.half).all())
        return next(near, None) or next(under, None)


_dimensions_of = lru_cache(maxsize=4)(dimensions.dimensions_of)
_last: list[tuple[object, Sizes]] = []


def names(model: Model) -> list[str]:
    """In the order in which Tab visits them."""
    entry = parts.active_entry(model.obj)
    return list(
        dict.fromkeys(
            d.name for d in _dimensions_of(model.result, parts.index_of(entry), entry.loop, "", None)
        )
    )


def are_shown(context: bpy.types.Context) -> bool:
    space = context.space_data
    switched_on = space is None or (space.show_gizmo and space.overlay.show_overlays)
    return bool(context.mode == "OBJECT" and switched_on and not current.wants)


def value_in_words(
    entry: bpy.types.PropertyGroup, name: str, value: float, to_world: np.ndarray | None = None
) -> str:
    """As it would be typed."""
    unit_of = SIZES[split_name(name)[0]].unit
    if unit_of == "length":
        words = editing.world_length_in_words(value * editing.stretch(entry, name, to_world))
        return words.removesuffix(f" {editing.bare_units()[0]}")
    return f"{round(math.degrees(value) if unit_of == 'angle' else value, 2) + 0.0:g}"


def _text(entry: bpy.types.PropertyGroup, name: str, size: float, to_world: np.ndarray) -> str:
    own = split_name(name)[0]
    value = value_in_words(entry, name, size, to_world) + "°" * (SIZES[own].unit == "angle")
    formula = "" if current.ahead else editing.formula_of(entry, name)  # a drag may be replacing it
    if current.typing and current.typing.size == name:
        value = current.typing.text + "|" * (not current.typing.selected)
    elif formula:
        value = f"{formula} = {value}"
    return f"{WORDS.get(own, SIZES[own].label)} {value}".strip()


def half_size_of(text: str) -> np.ndarray:
    """Of its label."""
    scale = ui_scale()
    blf.size(0, TEXT * scale)
    return np.array([blf.dimensions(0, text)[0] / 2 + 6 * scale, 9 * scale])


def laid_out(context: bpy.types.Context, view: views.View) -> Sizes:
    if not are_shown(context) or (model := pointer.active_model(context)) is None:
        return Sizes([], [])
    entry = parts.active_entry(model.obj)
    key = (model.result, entry.uid, entry.loop, view.of(model.to_world).matrix.tobytes(), ui_scale())
    sidebars = [each.width for each in context.area.regions if each.type == "UI"] if context.area else []
    width = view.size[0] - sum(sidebars) * context.preferences.system.use_region_overlap
    whole = (
        *key,
        width,
        repr(current.typing),
        current.dragged,
        editing.bare_units(),
        parts.metres_per_unit(context.scene),
    )
    if not _last or _last[0][0] != whole:
        _last[:] = [(whole, _Layout(model, view, width).sizes(entry))]
    return _last[0][1]


class _Layout:
    def __init__(self, model: Model, view: views.View, width: float) -> None:
        self.room = np.array([width, view.size[1]])
        self.model, self.view, self.scale = model, view, ui_scale()
        self.page = view.of(model.to_world).camera.project
        self.taken: list[tuple[np.ndarray, np.ndarray]] = []

    def heading(self, points: np.ndarray, ways: np.ndarray) -> np.ndarray:
        """On the page, and shorter than 1 as it turns toward the viewer."""
        return self.page(points + ways / self.zoom) - self.page(points)

    def sizes(self, entry: bpy.types.PropertyGroup) -> Sizes:
        result, index = self.model.result, parts.index_of(entry)
        found = _dimensions_of(result, index, entry.loop, "", current.dragged)
        if current.typing and current.typing.size not in {each.name for each in found}:
            found = _dimensions_of(result, index, entry.loop, current.typing.size, current.dragged)
        if not found:
            return Sizes([], [])
        ends = np.array([[each.start, each.end] for each in found]).reshape(-1, 3)
        world = moved(ends, self.model.to_world)
        if (world @ self.view.camera.matrix[2, :3] + self.view.camera.matrix[2, 3] <= 0).any():
            return Sizes([], [])  # the eye is among them
        self.back = unit(self.view.camera.back @ self.model.to_world[:3, :3])
        self.zoom = views.zoom_at(self.view.camera, world.mean(axis=0)) * editing.scale_in(
            self.model.to_world
        )
        best = self.best_of(found, ends)
        grips = []
        if current.dragged is None:
            own = handles.handles_of(result, index, entry.loop, self.back)
            grips = self.grips([*own[:2], *filter(None, map(handles.handle_on, best)), *own[2:]])
        given, values = dimensions.given_sizes(result, index), result.outcomes[index].sizes
        texts = {each.name: _text(entry, each.name, values[each.name], self.model.to_world) for each in best}
        return Sizes([self.label(each, texts[each.name], each.name in given) for each in best], grips)

    def best_of(self, found: list[Dimension], ends: np.ndarray) -> list[Dimension]:
        """One place for each size."""
        places: dict[str, list[int]] = defaultdict(list)
        for number, each in enumerate(found):
            places[each.name].append(number)
        if len(places) == len(found):
            return found
        merits = self.merits(found, ends.reshape(-1, 2, 3)).tolist()
        return [found[max(each, key=merits.__getitem__)] for each in places.values()]

    def merits(self, found: list[Dimension], ends: np.ndarray) -> np.ndarray:
        """Near the viewer; and long, or else on the outside of the picture and in sight."""
        middle = self.page(box_of(ends.reshape(-1, 3)).sum(axis=0) / 2)
        asides = np.array([np.zeros(3) if each.aside is None else each.aside for each in found])
        (start, end), near = self.page(ends).swapaxes(0, 1), ends.sum(axis=1) @ self.back * (self.zoom / 2)
        along, out = end - start, start + GAP * self.heading(ends[:, 0], asides) - middle
        label = out + middle + along / 2
        hidden = ((label < GAP) | (label > self.room - GAP)).any(axis=1)
        outside = abs(cross2(unit(along), out)) + 0.1 * near - 1e-3 * out[:, 0] - 1e4 * hidden
        return np.where(asides.any(axis=1), outside, norms(along) + near + 1e-3 * along[:, 0])

    def grips(self, found: list[Handle]) -> list[Grip]:
        """Without those that are seen edge on, or would crowd another."""
        grips: list[Grip] = []
        for handle in found:
            foot, headings = self.page(handle.point), self.heading(handle.point, handle.axes)
            spread = norms(headings[0]) if len(headings) == 1 else abs(cross2(*headings))
            centre = foot + unit(headings[0]) * ARROW * self.scale * (handle.kind == "depth")
            if spread > 0.15 and all(math.dist(e.centre, centre) > 1.3 * GRIP * self.scale for e in grips):
                grips.append(Grip(handle, centre, foot))
                self.taken.append((centre, np.full(2, 0.8 * GRIP * self.scale)))
        return grips

    def label(self, dimension: Dimension, text: str, given: bool) -> Label:
        """Points of the page are complex numbers here: arrays of two are many times slower."""
        half, points = half_size_of(text), [dimension.start, dimension.end]
        points += [] if dimension.aside is None else [dimension.start + dimension.aside / self.zoom]
        first, last, *beside = (complex(*each) for each in self.page(np.array(points)).tolist())
        aside = _unit(beside[0] - first) if beside else 0
        start, end = first + aside * GAP * self.scale, last + aside * GAP * self.scale
        has_length = abs(end - start) > 1
        way = _unit(end - start if has_length else 1 - 1j)
        room = abs(way.real) * half[0] + abs(way.imag) * half[1]
        fits = abs(end - start) > 2 * room + 24 * self.scale
        wanted = start + (0.3 if dimension.gain == 2 else 0.5) * (end - start)
        anchor, wanted = (wanted, wanted) if fits else (end, end + way * (room + 18 * self.scale))
        centre = self.free_place(np.array([wanted.real, wanted.imag]), half)
        tick = 4 * self.scale * _unit(way * (1 + 1j))
        lines = [
            (start, end),
            (anchor, complex(*centre)),
            (first, start + aside * 5),
            (last, end + aside * 5),
        ]
        lines += [(at - tick, at + tick) for at in (start, end) if has_length]
        return Label(dimension.name, text, centre, half, np.array(lines).view(float).reshape(-1, 2, 2), given)

    def free_place(self, wanted: np.ndarray, half: np.ndarray) -> np.ndarray:
        """The nearest that covers no other label and no handle, and is not under the sidebar."""
        places = wanted + _STEPS * self.scale
        (x, y), (wide, high), (width, height) = places.T, half.tolist(), self.room.tolist()
        covers = (abs(x - width / 2) > width / 2 - wide) | (abs(y - height / 2) > height / 2 - high)
        if self.taken:
            (xs, ys), (wides, highs) = np.array(self.taken).transpose(1, 2, 0)[..., None]
            covers |= ((abs(x - xs) < wides + (wide + 2)) & (abs(y - ys) < highs + (high + 2))).any(axis=0)
        self.taken.append((places[covers.argmin()], half))
        return self.taken[-1][0]


def _unit(way: complex) -> complex:
    return way / (abs(way) or 1)


_STEPS = np.array(sorted(product(range(-88, 89, 11), repeat=2), key=lambda step: math.hypot(*step)))
