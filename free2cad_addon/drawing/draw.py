"""Sketch from Model: a mesh becomes a freehand drawing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .. import runtime
from ..cad.geometry import Mesh
from ..errors import Free2CADError
from ..sketch.camera import Camera
from ..sketch.sketch import MAX_STROKES, Sketch
from . import hand
from .beziers import Spans
from .budget import Route
from .generator import NETWORK, generate
from .ink import Ink, sampled, trace
from .manner import CAREFUL, hand_for, routes_for
from .optimiser import optimise, polished
from .surface import Surface
from .views import best_cameras

PAGE = (800.0, 800.0)
HIDDEN_PRESSURE = 0.3
FALLBACK_STEPS = 200


@dataclass(frozen=True, eq=False)
class Drawing:
    sketch: Sketch  # its camera shows the mesh where the mesh is
    pressures: tuple[np.ndarray, ...]  # from 0 to 1, for each point of each stroke; light where hidden
    hidden: tuple[bool, ...]  # whether each stroke is hidden all along
    warnings: tuple[str, ...] = ()


class Shapes(NamedTuple):
    """Strokes before the hand."""

    curves: list[np.ndarray]
    runs: list[hand.Run]
    warnings: tuple[str, ...]


def draw(
    mesh: Mesh | Surface,
    *,
    strokes: int | None = None,
    camera: Camera | None = None,
    size: tuple[float, float] = PAGE,
    hidden_lines: bool = False,
    looseness: float = CAREFUL,
    seed: int = 0,
    device: runtime.Device = "auto",
) -> Drawing:
    """Draw the mesh from `camera`, or else from its best view, on a page of `size` pixels.

    `strokes` is the most to use; by default the part decides. `looseness` runs from 0, a ruler, through
    0.5, a designer, to 1, a novice. The same arguments give the same drawing, and another seed another.
    """
    _check(strokes, size, looseness, seed)
    if not isinstance(camera, Camera | None):
        raise Free2CADError("The camera must be a Camera. Make one from a 3x4 matrix with Camera(matrix).")
    surface = mesh if isinstance(mesh, Surface) else Surface(mesh)
    camera = camera or best_cameras(surface, 1, size, hidden_lines)[0]
    ink = trace(surface, camera, hidden_lines)
    curves, runs, warnings = shaped(ink, routes_for(ink, strokes, looseness), device)
    pen = hand.draw(curves, hand_for(looseness), np.random.default_rng(seed), runs)
    behind = [_hidden_along(stroke, curves, ink) for stroke in pen]
    return Drawing(
        Sketch(tuple(ink.to_page(stroke.points) for stroke in pen), (float(size[0]), float(size[1])), camera),
        tuple(s.pressure * (1 - (1 - HIDDEN_PRESSURE) * b) for s, b in zip(pen, behind, strict=True)),
        tuple(bool(shares.mean() > 0.7) for shares in behind),
        surface.warnings + warnings,
    )


def draw_views(
    mesh: Mesh, count: int = 5, *, size: tuple[float, float] = PAGE, **options: Any
) -> list[Drawing]:
    """Drawings from up to `count` distinct views, best first. The options are those of `draw`."""
    if not isinstance(count, Integral) or count < 1:
        raise Free2CADError(f"The number of views must be a whole number, 1 or more, not {count!r}.")
    if options.pop("camera", None) is not None:
        raise Free2CADError("Give a camera or a number of views, not both.")
    _check(size=size)
    surface = Surface(mesh)
    cameras = best_cameras(surface, count, size, options.get("hidden_lines", False))
    return [draw(surface, camera=camera, size=size, **options) for camera in cameras]


def shaped(ink: Ink, routes: list[Route], device: runtime.Device) -> Shapes:
    """The curves that the routes follow, as the generator's Béziers with a little polish."""
    drawn = sorted({end // 2 for route in routes for end in route})
    spans = Spans.along([ink.curves[curve] for curve in drawn])
    try:
        network = runtime.load(NETWORK, device)
        controls, warning = polished(spans, generate(spans, network)), network.warning
    except runtime.RuntimeMissingError as error:
        *_, controls = optimise(spans, spans.chords(), FALLBACK_STEPS)
        warning = f"{error} The optimiser shaped the strokes instead."
    places = {curve: place for place, curve in enumerate(drawn)}
    runs = [[(places[end // 2], bool(end % 2)) for end in route] for route in routes]
    return Shapes(spans.polylines(controls), runs, (warning,) if warning else ())


def _hidden_along(stroke: hand.PenStroke, curves: list[np.ndarray], ink: Ink) -> np.ndarray:
    """From 0 to 1 at each point, blurred so that crossing a visible line leaves no blot."""
    behind = np.zeros(len(stroke.points))
    for curve in np.unique(stroke.source) if ink.has_hidden_lines else ():
        samples, on_it = sampled(curves[curve]), stroke.source == curve
        behind[on_it] = ink.is_hidden(samples[np.rint(stroke.along[on_it] * (len(samples) - 1)).astype(int)])
    blurred = np.convolve(np.pad(behind, 4, "reflect"), np.full(9, 1 / 9), "valid")
    return (2.5 * blurred - 0.5).clip(0, 1)


def _check(strokes: Any = None, size: Any = PAGE, looseness: Any = 0.0, seed: Any = 0) -> None:
    if strokes is not None and not (isinstance(strokes, Integral) and 1 <= int(strokes) <= MAX_STROKES):
        raise Free2CADError(f"The stroke budget must be a whole number from 1 to {MAX_STROKES:,}.")
    if np.shape(size) != (2,) or not all(isinstance(s, Real) and 0 < float(s) < math.inf for s in size):
        raise Free2CADError("The page's size must be a width and a height in pixels, both above 0.")
    if not (isinstance(looseness, Real) and 0 <= float(looseness) <= 1):
        raise Free2CADError(f"The looseness must be from 0 (a ruler) to 1 (a novice), not {looseness!r}.")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise Free2CADError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
