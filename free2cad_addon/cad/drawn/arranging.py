"""Marks that are nearly equal, concentric, in line, mirrored or evenly spaced, made exactly so."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...sketch.polyline import norms, on_circle
from ..holds import is_round
from ..profile import Loop, centre_of, flatten, placed
from .aligning import Scale, groups_of
from .loops import with_sizes

CONCENTRIC = 0.2  # of a mark's width: how far its centre may be from the axis that it is meant to share
EVEN = 0.15  # of the pitch: how far a mark may be from its place in a row or round a circle


def arranged(
    loops: list[Loop], box: np.ndarray, axes: list[np.ndarray], scales: tuple[Scale, Scale]
) -> list[Loop]:
    """On a face within a box, (2, 2), that round faces' axes pass through."""
    loops = with_sizes(loops, scales[0])
    if not loops:
        return []
    centres = np.array([centre_of(loop) for loop in loops])
    sizes = np.array([np.ptp(flatten(loop), axis=0) for loop in loops])
    shapes = [
        (type(loop), *own) for loop, own in zip(loops, (sizes / sizes.max()).round(6).tolist(), strict=True)
    ]
    alike = [np.flatnonzero([each == shape for each in shapes]) for shape in dict.fromkeys(shapes)]
    free = np.ones(len(loops), bool)
    for index, centre in enumerate(centres):
        axis = min(axes, key=lambda each: norms(each - centre), default=np.full(2, np.inf))
        if norms(axis - centre) < CONCENTRIC * sizes[index].min():
            centres[index], free[index] = axis, False
    for members in alike:
        rings = (_round_a_circle(centres[members], axis, scales[0]) for axis in axes)
        if (found := next((each for each in rings if each is not None), None)) is not None:
            centres[members], free[members] = found, False
    margins = np.array([size / 2 * (not is_round(loop)) for loop, size in zip(loops, sizes, strict=True)])
    for k, scale in enumerate(scales):
        through = [float(box[:, k].mean()), *(float(axis[k]) for axis in axes), *centres[~free, k].tolist()]
        rows = [np.flatnonzero(np.isin(np.flatnonzero(free), members)) for members in alike]
        centres[free, k] = _along(centres[free, k], margins[free, k], rows, through, scale)
    return [placed(loop, shift=centre - centre_of(loop)) for loop, centre in zip(loops, centres, strict=True)]


def _round_a_circle(centres: np.ndarray, axis: np.ndarray, scale: Scale) -> np.ndarray | None:
    count, spokes = len(centres), (centres - axis) @ (1, 1j)
    pitch, first = math.tau / count, float(np.angle((spokes**count).sum())) / count
    first = round(first / (pitch / 4)) * pitch / 4 if abs(math.remainder(first, pitch / 4)) < 0.1 else first
    places = np.round((np.angle(spokes) - first) / pitch)
    (diameter,) = scale.sizes(2 * abs(spokes).mean(keepdims=True), 0).tolist()
    found = axis + diameter / 2 * on_circle(first + places * pitch)
    is_square = count == 4 and bool(first)  # its sides are what people measure
    fits = norms(found - centres).max() < EVEN * diameter / 2 * min(pitch, 1)
    return found if count > 2 and len(set(places % count)) == count and fits and not is_square else None


def _along(
    values: np.ndarray, margins: np.ndarray, rows: list[np.ndarray], through: list[float], scale: Scale
) -> np.ndarray:
    """Centres along one direction.

    `rows` index the marks that are alike. Marks are centred on, or mirrored in, the lines `through`. From an
    edge, a mark is measured to its side, which is `margins` from its centre.
    """
    values, waiting = values.copy(), np.ones(len(values), bool)
    for group in groups_of(values, 1.5 * scale.slack):
        values[group] = values[group].mean()
    drawn, centring = values.copy(), replace(scale, step=0.0, guides=through)

    def put(levels: np.ndarray, places: np.ndarray) -> None:
        for level, place in zip(levels, places, strict=True):
            values[waiting & (drawn == level)] = place
            waiting[drawn == level] = False

    def measured(level: float) -> float:
        margin = float(margins[drawn == level][0])
        side = min((-margin, margin), key=lambda each: scale.distance_to_guide(level + each))
        return replace(scale, slack=scale.slack / 3).meant(level + side, reach=bool(margin)) - side

    for levels in (np.unique(drawn[row]) for row in rows):
        steps = np.arange(len(levels)) - (len(levels) - 1) / 2
        if len(levels) > 2:
            pitch, middle = np.polyfit(steps, levels, 1)
            if abs(middle + pitch * steps - levels).max() < min(EVEN * pitch, scale.slack):
                (pitch,) = replace(scale, step=scale.step / (1 + (len(levels) > 5))).sizes(
                    np.array([pitch]), 0
                )
                start = measured(levels[0]) - pitch * steps[0]
                put(
                    levels,
                    (centring.meant(middle) if centring.is_on_guide(middle) else start) + pitch * steps,
                )
    for line in through:
        levels = np.unique(drawn[waiting])
        put(on := levels[abs(levels - line) < 0.8 * scale.slack], np.full(len(on), line))
        for levels in (np.unique(drawn[row][waiting[row]]) for row in rows):
            for pair in (levels[group] for group in groups_of(abs(levels - line), 1.5 * scale.slack)):
                if len(pair) == 2 and pair.min() < line < pair.max():
                    (apart,) = scale.sizes(np.ptp(pair, keepdims=True), 0)
                    put(pair, line + np.sign(pair - line) * apart / 2)
    put(levels := np.unique(drawn[waiting]), np.array([measured(level) for level in levels]))
    return values
