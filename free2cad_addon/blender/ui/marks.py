"""What the sizes, the handles and the pointer's highlight look like."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import bpy
import numpy as np

from ...cad import pointing
from ...cad.edges import Edges, Run
from ...cad.geometry import moved
from ...cad.profile import previous
from ...cad.references import Face
from ...sketch.polyline import left_of, on_circle, unit
from ..pen.views import View
from . import pointer, sizes, tool
from .pointer import current, ui_scale

Color = tuple[float, ...]
FACE, EDGE, SNAP = (0.25, 0.65, 1.0, 0.3), (0.3, 0.8, 1.0, 1.0), (0.3, 1.0, 0.5, 1.0)
LINE, FAINT, DARK = (1.0, 1.0, 1.0, 0.85), (0.75, 0.75, 0.75, 0.7), (0.1, 0.1, 0.1, 0.92)
READY, LIT, WRONG = (0.28, 0.45, 0.7, 1.0), (0.4, 0.4, 0.4, 1.0), (0.65, 0.12, 0.12, 1.0)
HANDLE, WHITE = (1.0, 0.75, 0.1, 1.0), (1.0, 1.0, 1.0, 1.0)


class Shape(NamedTuple):
    points: np.ndarray  # segments or triangles: (n, 2 or 3, 3) in the world, or (n, 2 or 3, 2) on the page
    color: Color
    width: float = 1.0


class Text(NamedTuple):
    centre: np.ndarray
    text: str
    color: Color


def _fan(centre: np.ndarray, ring: np.ndarray) -> np.ndarray:
    return centre + np.array([0 * ring, ring, previous(ring)]).swapaxes(0, 1)


_ROUND, _SQUARE = on_circle(np.arange(12) * math.tau / 12), np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
_CORNERS = on_circle(np.radians(np.arange(2, 6)[:, None] * 90 + [0.0, 45, 90]))


def _plate(centre: np.ndarray, half: np.ndarray) -> np.ndarray:
    return centre + _plate_of(*half.tolist())


@lru_cache(maxsize=64)
def _plate_of(wide: float, high: float) -> np.ndarray:
    radius = high / 2.5
    ring = (_SQUARE * (wide - radius, high - radius))[:, None] + radius * _CORNERS
    return _fan(np.zeros(2), ring.reshape(-1, 2))


@lru_cache(maxsize=8)
def _face(solid: Edges, face: Face) -> np.ndarray:
    return pointing.triangles_of(solid, face)


@lru_cache(maxsize=8)
def _edge(solid: Edges, run: Run) -> np.ndarray:
    return pointing.segments_of(list(solid.chains([run])[0]))


def _pointed_at(context: bpy.types.Context) -> tuple[Edges, Run | Face] | None:
    """What a click would take."""
    spot = current.spot
    if spot is None or current.under is None or current.drag:
        return None
    if not current.wants:
        model = pointer.active_model(context)
        if current.over or not tool.is_active(context) or model is None or model.result is not current.under:
            return None
    solid, run = current.under.edges, spot.run
    run = run or solid.nearest(spot.point) if current.wants == "edge" else None if current.wants else run
    return solid, run or spot.face


def lit_face(context: bpy.types.Context) -> Shape | None:
    found = _pointed_at(context)
    return (
        Shape(moved(_face(*found), current.to_world), FACE) if found and isinstance(found[1], Face) else None
    )


def of_pointer(context: bpy.types.Context, view: View) -> Iterator[Shape | Text]:
    """The edge under it, or what it snaps to."""
    snap, found = current.drag, _pointed_at(context)
    if found and isinstance(found[1], Run):
        yield Shape(moved(_edge(*found), current.to_world), EDGE, 4.0)
    elif found and current.spot and current.wants != "face":
        snap = current.spot.snap
    if snap:
        centre = view.camera.project(moved(snap.point, current.to_world))
        yield Shape(moved(snap.guides, current.to_world), SNAP)
        yield Shape(_fan(centre, _ROUND * 3.5 * ui_scale()), SNAP if snap.words else WHITE)
        if snap.words:
            above = centre - np.array([0, 20 * ui_scale()])
            yield Shape(_plate(above, sizes.half_size_of(snap.words)), DARK)
            yield Text(above, snap.words, SNAP)


def of_sizes(context: bpy.types.Context, view: View) -> Iterator[Shape | Text]:
    (labels, grips), scale, typing = sizes.laid_out(context, view), ui_scale(), current.typing
    if not labels:
        return
    for color, given in ((LINE, False), (FAINT, True)):
        yield Shape(
            np.concatenate([np.empty((0, 2, 2)), *(e.lines for e in labels if e.given == given)]), color
        )
    for color, grown in ((DARK, 1.5), (HANDLE, 0.0)):
        yield Shape(np.concatenate([np.empty((0, 3, 2)), *(_grip(each, grown) for each in grips)]), color)
    yield from (Shape(_grip(each, 1.5), WHITE) for each in grips if each.handle is current.over)
    ready = typing.size if typing else labels[0].size if tool.is_active(context) else ""
    for size, text, centre, half, _, given in labels:
        color = LIT if isinstance(current.over, str) and size == current.over else DARK
        if size == ready and typing:
            yield Shape(_plate(centre, half + 1.5 * scale), WHITE)
        yield Shape(
            _plate(centre, half), (WRONG if typing and typing.error else READY) if size == ready else color
        )
        yield Text(centre, text, FAINT if given and size != ready else WHITE)
    if typing and typing.error:
        yield Text(
            np.array([view.size[0] / 2, view.size[1] - 70 * scale]), typing.error, (1.0, 0.5, 0.45, 1.0)
        )


def _grip(grip: sizes.Grip, grown: float) -> np.ndarray:
    scale, kind = ui_scale(), grip.handle.kind
    if kind != "depth":
        ring, radius = (_SQUARE, 3.0) if kind == "corner" else (_ROUND, 5.5 if kind == "place" else 3.5)
        return _fan(grip.centre, ring * (radius + grown) * scale)
    way = unit(grip.centre - grip.foot) * scale
    head = np.array(
        [
            way * (9 + 2 * grown),
            *((left_of(way) * side * (6 + 1.5 * grown) - way * (7 + grown)) for side in (1, -1)),
        ]
    )
    shaft = (grip.centre - grip.foot) / 2 * _SQUARE[:, :1] + left_of(way) * (1 + grown / 2) * _SQUARE[:, 1:]
    return np.concatenate([_fan((grip.centre + grip.foot) / 2, shaft), [grip.centre + head]])
