"""The pen's path inside an outlined stroke.

Pressure-sensitive pens (Excalidraw's, and Blender's by default) are saved as filled outlines.
"""

from __future__ import annotations

import numpy as np

from ...cad.profile import signed_area
from ...sketch.polyline import diagonal, length, resample

WIDEST_PEN = 0.05  # of the drawing's diagonal: a wider fill is a background or shading
MOST_SAMPLES = 400  # around one outline


def centre_lines(rings: list[np.ndarray], drawing_size: float) -> list[np.ndarray] | None:
    """The strokes that one filled shape's rings outline, of which a patch of colour has none.

    None if the shape is many strokes merged into one outline.
    """
    rings = [np.vstack([ring, ring[:1]]) for ring in rings if length(ring) > 0]
    if not rings:
        return []
    areas, lengths = np.abs([signed_area(ring) for ring in rings]), np.array([*map(length, rings)])
    widths = 2 * areas / lengths
    widest = WIDEST_PEN * drawing_size
    outer = int(areas.argmax())
    holes = [index for index, ring in enumerate(rings) if index != outer and _inside(ring, rings[outer])]
    if not holes:
        return [_fold(ring, width) for ring, width in zip(rings, widths, strict=True) if width < widest]
    width = 2 * (areas[outer] - areas[holes].sum()) / (lengths[outer] + lengths[holes].sum())
    if width > widest:
        return []
    if len(rings) == 2 and lengths[outer] - lengths[holes[0]] < 16 * width:  # the sides of one closed stroke
        return [_between(rings[outer], rings[holes[0]], width)]
    if widths[outer] < widest and lengths[outer] > 2 * lengths[holes].sum():  # a stroke that crosses itself
        return [_fold(rings[outer], width)]
    return [] if diagonal(rings[outer]) < 3 * widest else None  # a small one is lettering


def _inside(ring: np.ndarray, outer: np.ndarray) -> bool:
    """Whether `outer` winds around a few of the ring's points."""
    offsets = _complex(outer) - _complex(resample(ring, 6))[:, None]
    return bool((abs(np.angle(offsets[:, 1:] * offsets[:, :-1].conj()).sum(axis=1)) > np.pi).all())


def _fold(ring: np.ndarray, width: float) -> np.ndarray:
    """Zip a thin ring's two sides together, from one tip to the other."""
    around = _samples(ring, width)
    count = len(around)
    starts, steps = np.arange(count // 2)[:, None], np.linspace(1, count // 2, 24).astype(int)
    tip = int(abs(around[starts + steps - count] - around[starts - steps]).sum(axis=1).argmin())
    # Bends make one side longer, so that guess is rough; but a zip from near one tip ends on the other.
    _, tip = _zip(around, tip)
    middle, _ = _zip(around, tip)
    middle = _without_cap(_without_cap(middle[::2], width)[::-1], width)  # [::2]: the sides take turns
    return np.column_stack([middle.real, middle.imag])


def _zip(around: np.ndarray, tip: int) -> tuple[np.ndarray, int]:
    """Two walkers leave the tip, one each way, and meet again. Of all the orders in which they might step,
    find the one that keeps them closest. Returns the points between them, and where they meet."""
    count = len(around)
    ring = np.append(np.roll(around, -tip), around[tip])
    # costs[steps, 1 + k]: the least summed distance after so many steps, k of them by the first walker
    costs = np.full((count + 1, count + 2), np.inf)
    costs[0, 1] = 0
    for steps in range(1, count + 1):
        before = np.minimum(costs[steps - 1, : steps + 1], costs[steps - 1, 1 : steps + 2])
        costs[steps, 1 : steps + 2] = before + abs(ring[: steps + 1] - ring[count - steps :])
    first = meeting = int(costs[count].argmin()) - 1
    middle = []
    for steps in range(count, 0, -1):
        middle.append((ring[first] + ring[count - steps + first]) / 2)
        first -= int(costs[steps - 1, first] < costs[steps - 1, first + 1])
    return np.array(middle), (tip + meeting) % count


def _without_cap(middle: np.ndarray, width: float) -> np.ndarray:
    """The round cap at the start, which some pens wind more than once, as one point."""
    beyond = int((abs(middle - middle[0]) > 1.2 * width).argmax())
    return np.append(middle[:beyond].mean(), middle[beyond:]) if 0 < beyond < len(middle) else middle


def _between(outer: np.ndarray, inner: np.ndarray, width: float) -> np.ndarray:
    outside, inside = _samples(outer, width), _samples(inner, width)
    middle = (inside + outside[abs(inside[:, None] - outside).argmin(axis=1)]) / 2
    return np.column_stack([middle.real, middle.imag])[[*range(len(middle)), 0]]


def _samples(ring: np.ndarray, width: float) -> np.ndarray:
    step = max(width / 2, length(ring) / MOST_SAMPLES)
    return _complex(resample(ring, int(length(ring) / step) + 9))[:-1]


def _complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]
