"""A flat outline that is symmetric about a drawn centre line: the side view of a turned part."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from manifold3d import Manifold

from ...cad.drawn.placing import Drawing
from ...cad.drawn.revolving import revolution
from ...cad.program import Program
from ...errors import Free2CADError
from ...sketch.curves import Curve
from ..ink.tracing import Tracing
from ..model import Model
from ..shape import as_points
from ..tolerances import CELL, IN_LINE
from ..view.frame import Frame

DRAWN_AXIS = 0.4  # the share of a centre line that its dashes cover
LOPSIDED = 0.05  # length: how far one side may be from the other's mirror image
MOSTLY_ALIKE = 90  # the percentage of the ink that is no further
DETAIL = 0.04  # the share of the ink that may lie inside the outline, besides lines across it


def read_side_view(tracing: Tracing) -> Model | None:
    """None unless there is just one centre line, about level or upright: a plate's are crossed."""
    frame = Frame.of(tracing, Manifold())
    if frame.shows_depth:
        return None
    try:
        axes = [axis for way in (1, 1j) if (axis := _centre_line(tracing.curves, way))]
        if len(axes) != 1 or not (half := _half_outline(tracing.curves, *axes[0])):
            return None
        drawing = Drawing((as_points(axes[0]), *map(as_points, half)), frame.camera)
        body = revolution(drawing, None, math.tau, "add").transformed(frame.to_world)
    except Free2CADError:  # too much ink for one object, or no outline; the other stages will say
        return None
    program = Program((replace(body, name="Base", strokes=tuple(tracing.drawn)),))
    return Model(program, frame.world_camera(frame.camera, tracing.page.to_pixels), rivals={0: list})


def _along(curves: list[Curve], start: complex, end: complex) -> list[np.ndarray]:
    """Each curve's points, as the way along a line + i times the way from it."""
    return [(curve.points @ (1, 1j) - start) * abs(end - start) / (end - start) for curve in curves]


def _is_on_axis(points: np.ndarray) -> bool:
    return bool(abs(points.imag).max() < CELL)


def _centre_line(curves: list[Curve], way: complex) -> tuple[complex, complex] | None:
    """Its ends. They are the ink's extremes, since it runs on past the outline."""
    points = np.concatenate([np.empty((0, 2)), *(curve.points for curve in curves)]) @ (1, 1j)
    reach = (points / way).real
    if not len(points) or np.ptp(reach) < LOPSIDED:
        return None
    start, end = complex(points[reach.argmin()]), complex(points[reach.argmax()])
    local, span = _along(curves, start, end), abs(end - start)
    drawn = sum(np.ptp(each.real) for each in local if _is_on_axis(each))
    beside = np.concatenate([[], *(each for each in local if not _is_on_axis(each))])
    if drawn < DRAWN_AXIS * span or not len(beside) or abs(beside.real - span / 2).max() > (span - CELL) / 2:
        return None
    above, below = _radii(beside, span), _radii(beside.conj(), span)
    miss = np.median((above - below)[above + below > 0]) / 2  # by which the hand missed the middle
    shift = 1j * float(np.clip(miss, -CELL / 2, CELL / 2)) * (end - start) / span
    return start + shift, end + shift


def _radii(points: np.ndarray, span: float) -> np.ndarray:
    """The ink's reach to one side in each cell of the way along, with two empty cells at either end."""
    radii = np.zeros(int(span / CELL) + 5)
    np.maximum.at(radii, (points.real.clip(0, span) / CELL).astype(int) + 2, points.imag)
    return radii


def _half_outline(curves: list[Curve], start: complex, end: complex) -> list[np.ndarray]:
    """Its pieces on one side, without the lines across its shoulders; none if it is lopsided or not flat."""
    local = _along(curves, start, end)
    own = [(each, curve) for each, curve in zip(local, curves, strict=True) if not _is_on_axis(each)]
    if not own:
        return []
    points = np.concatenate([each for each, _ in own])
    sample = points[:: 1 + len(points) // 200].conj()
    if np.percentile(abs(sample[:, None] - points).min(axis=1), MOSTLY_ALIKE) > LOPSIDED:
        return []
    radii, pieces, inside = _radii(points, abs(end - start)), [], 0
    for each, curve in own:
        if curve.straight:  # two bowed lines at a slight angle would pass for an arc
            steps = np.arange(len(each))
            each = np.polyval(np.polyfit(steps, each, 1), steps)
        cells, chord = (each.real / CELL).astype(int).clip(0, len(radii) - 5), each[-1] - each[0]
        is_across = curve.straight and abs(chord.real) < IN_LINE * abs(chord)
        body = np.minimum(radii[cells], radii[cells + 4])  # the radius on both sides of each point
        inside += 0 if is_across else np.count_nonzero((each.imag > 0) & (each.imag < body - 2 * CELL))
        kept = np.flatnonzero(each.imag > np.where(is_across & (body > 0), body, -CELL))
        pieces += np.split(each[kept], np.flatnonzero(np.diff(kept) > 1) + 1)
    heading = (end - start) / abs(end - start)
    is_flat = inside < DETAIL * len(points) / 2
    return [start + heading * each for each in pieces if len(each) > 1] if is_flat else []
