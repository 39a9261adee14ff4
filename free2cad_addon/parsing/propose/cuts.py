"""A cut opened where it leaves the solid: through its floor, or out through the border of its face."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...sketch.polyline import unit
from ..check.reading import Reading
from ..prism import Prism
from ..shape import Shape, cross, inner
from ..tolerances import AGREES, CELL, FLUSH, PROBE, TOUCHING

PROBES = 12  # round a profile
INSIDE, AT_BORDER = 0.85, 0.97  # of the way from a profile's centre to its border
PUSHES = np.array([PROBE, 0.025, 0.05, 0.08, 0.12, 0.17, 0.23, 0.3])  # lengths at which to look for open air
GROWS = 0.3  # the sine of the least corner at which a side can grow along itself


def probes(shape: Shape, reach: float = INSIDE) -> np.ndarray:
    """Points spread over the shape: just inside its border, and about its centre if it is convex."""
    ring = shape.ring
    if len(ring) > PROBES:
        ring = ring[np.arange(PROBES) * len(ring) // PROBES]
    steps, centre = np.concatenate([ring[1:], ring[:1]]) - ring, ring.mean()
    if not shape.is_convex:
        return np.concatenate([ring + steps * (k / 4 + 1j * TOUCHING / (abs(steps) + 1e-12)) for k in (1, 3)])
    border = np.concatenate([ring, ring + steps / 2]) if len(ring) < 8 else ring
    return centre + np.concatenate([reach * (border - centre), INSIDE / 2 * (ring[::2] - centre), [0]])


def behind_floor(reading: Reading, cut: Prism, distances: np.ndarray, reach: float = INSIDE) -> np.ndarray:
    """The share of its floor that has solid behind it, at each of these distances."""
    levels = cut.low - distances if cut.on_front else cut.high + distances
    return reading.contains(cut.at(probes(cut.shape, reach), levels[:, None])).mean(axis=1)


def through(reading: Reading, cut: Prism) -> Prism | None:
    """The cut run on until it is out in the open, which on a hollow body is after the one wall."""
    sign = -1.0 if cut.on_front else 1.0
    levels = np.unique(np.round((reading.mesh.vertices @ cut.axes[2] - cut.base) * sign, 9))
    levels = levels[levels > cut.depth - FLUSH]
    if not len(levels):
        return None
    level = float(
        levels[(behind_floor(reading, cut, levels - cut.depth + 100 * FLUSH, AT_BORDER) == 0).argmax()]
    )
    if level < cut.depth + FLUSH:
        return None
    return replace(cut, low=cut.high - level) if cut.on_front else replace(cut, high=cut.low + level)


def pushed_out(reading: Reading, cut: Prism) -> Prism | None:
    """The cut with each side that has no ink on the face moved outward, until it clears the solid."""
    shape = cut.shape
    if shape.is_circle or len(shape.corners) > 8:
        return None
    spots = np.array(shape.corners)[:, None] + np.outer(shape.sides, np.arange(1, 5) / 5)
    page = reading.scene.camera.project(cut.at(spots, cut.base))
    headings = np.repeat(unit(page[:, -1] - page[:, 0]), 4, axis=0)
    inked = reading.scene.ink.under(page.reshape(-1, 2), headings)[0].reshape(-1, 4).mean(axis=1)
    level = cut.base + (-TOUCHING if cut.on_front else TOUCHING)
    for side in np.flatnonzero((inked < AGREES) & (np.array(shape.bulges) == 0)):
        heading = cut.shape.sides[side] / abs(cut.shape.sides[side])
        clear = ~reading.contains(cut.at(spots[side] - 1j * heading * PUSHES[:, None], level)).any(axis=1)
        if clear.any() and not clear[0]:
            shape = _pushed_side(shape, heading, PUSHES[clear.argmax()] + CELL)
    return None if shape is cut.shape else replace(cut, shape=shape)


def _pushed_side(shape: Shape, heading: complex, distance: float) -> Shape:
    """The side with this heading moved outward. Its neighbours grow along themselves where they can."""
    shape = shape.starting_at(int(np.argmax([inner(side, heading) / abs(side) for side in shape.sides])))
    (first, second, *rest), bulges, outward = shape.corners, shape.bulges, -1j * heading
    before, after, grown = shape.sides[-1], -shape.sides[1], []
    for corner, along, bulge in ((first, before, bulges[-1]), (second, after, bulges[1])):
        rate = inner(along, outward) / abs(along)
        steps_out = bulge or rate < GROWS
        grown.append(
            [corner, corner + outward * distance]
            if steps_out
            else [corner + along / abs(along) * distance / rate]
        )
    head, tail = grown
    if len(head + tail) == 2 and inner(tail[0] - head[0], heading) < abs(second - first) / 10:
        apex = first + before * cross(second - first, after) / cross(before, after)
        return Shape((apex, *rest), bulges[1:]) if len(rest) > 1 else shape
    return Shape((*head, *tail[::-1], *rest), (0.0,) * (len(head + tail) - 1) + bulges[1:])
