"""A closed chain of ink as a profile's loop: a circle, a slot, a rectangle, a polygon or a free outline."""

from __future__ import annotations

import math

import numpy as np

from ...sketch.chains import Chain
from ...sketch.polyline import diagonal, dot, norms, resample, unit
from ...sketch.sides import corner_scores, evenly
from ..geometry import box_of
from ..loop_sizes import resized, sizes_of
from ..profile import Circle, Loop, Profile, Rectangle, RegularPolygon, Slot
from .aligning import Scale
from .figures import Figure, figure_of

LOPSIDED = 0.1  # of its radius: how far a ring may stray from its circle, as a root mean square
STRAYS = 0.022  # of its diagonal: the same, for a slot or a rounded rectangle
ALIKE = 0.17  # the share by which sizes may differ, and be meant equal
LONGER = 1.4  # than it is wide: less is a ring, not a slot


def loop_of(chain: Chain) -> Loop | Figure:
    size, figure = diagonal(chain.points), figure_of(chain)
    points = evenly(chain.points / size)[:-1]
    coarse = resample(chain.points / size, 91)[:-1]  # which passes over the jog where a ring's ends meet
    count = len(figure.halves)
    is_polygon = not figure.halves.any() and count <= 6 and _corners(points, 0.6) >= count - 1
    if not is_polygon and _corners(coarse, 0.9) < 2 and (found := _rounded(points * size)) is not None:
        return found
    if count == 4 and None not in figure.axes:
        (x, y), (width, height) = (
            figure.corners.mean(axis=0).tolist(),
            np.ptp(figure.corners, axis=0).tolist(),
        )
        return Rectangle((x, y), width, height)
    return (_regular(figure.corners) if count in (5, 6, 8) and not figure.halves.any() else None) or figure


def _corners(ring: np.ndarray, sharpness: float) -> int:
    return int((corner_scores(np.concatenate([ring[-12:], ring, ring[:12]]))[12:-12] > sharpness).sum())


def _rounded(points: np.ndarray) -> Loop | None:
    """The circle, slot or rectangle with round corners that runs along the points, if one does."""
    box = box_of(points)
    centre, half = box.mean(axis=0), np.ptp(box, axis=0) / 2
    radius = 0.6 * half.min()
    for _ in range(8):  # Gauss-Newton on the centre, the half sizes and the radius
        beyond = abs(points - centre) - half + radius
        normals = np.where((beyond > 0).all(axis=1, keepdims=True), unit(beyond), beyond > beyond[:, ::-1])
        misses = dot(normals, beyond) - radius
        slopes = np.column_stack([normals * np.sign(points - centre), normals, 1 - normals.sum(axis=1)])
        step = np.linalg.lstsq(slopes, misses, rcond=1e-3)[0]
        centre, half = centre + step[:2], half + step[2:4]
        radius = min(max(radius + step[4], 0.01 * half.min()), half.min())
    (x, y), (width, height), spokes = centre.tolist(), (2 * half).tolist(), norms(points - centre)
    is_round = radius > 0.65 * half.min()
    if is_round and half.max() < LONGER * half.min() and spokes.std() < LOPSIDED * spokes.mean():
        return Circle((x, y), float(spokes.mean()))
    if misses.std() > STRAYS * diagonal(points):
        return None
    if is_round:
        return Slot((x, y), width, height)
    return Rectangle((x, y), width, height, rounding=float(radius) * (radius > 0.07 * diagonal(points)))


def _regular(corners: np.ndarray) -> RegularPolygon | None:
    count, (x, y) = len(corners), corners.mean(axis=0).tolist()
    spokes = (corners - (x, y)) @ (1, 1j)
    turns = np.exp(1j * math.tau * np.arange(count) / count * np.sign((spokes[1] / spokes[0]).imag))
    first = (spokes / turns).mean()
    if abs(spokes / turns - first).max() > 0.2 * abs(first):
        return None
    step = math.pi / 2 / count * (2 - count % 2)  # a corner or a side is then upright
    return RegularPolygon((x, y), float(abs(first)), count, round(float(np.angle(first)) / step) * step)


def with_sizes(loops: list[Loop], scale: Scale) -> list[Loop]:
    """Loops of one shape get equal sizes where they nearly have, and round ones. Each keeps its centre."""
    sizes = [sizes_of(Profile(loop)) for loop in loops]
    wanted: list[dict[str, float]] = [{} for _ in loops]
    for shape in {type(loop) for loop in loops}:
        for name in ("diameter", "width", "height", "rounding"):
            own = [k for k, loop in enumerate(loops) if type(loop) is shape and sizes[k].get(name)]
            values = scale.sizes(np.array([sizes[k][name] for k in own]), ALIKE)
            for k, value in zip(own, values.tolist(), strict=True):
                wanted[k][name] = value
    return [resized(Profile(loop), own).outer for loop, own in zip(loops, wanted, strict=True)]
