"""Strokes sorted into the separate objects of a drawing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .polyline import on_circle

APART = 0.05  # the least gap between two objects, over the larger one's width
_DIRECTIONS = on_circle(np.arange(8) * np.pi / 8)


def clusters(strokes: Sequence[np.ndarray]) -> list[list[int]]:
    """Groups of strokes that a straight gap divides, the largest first. Empty strokes are in none."""
    drawn = np.array([index for index, stroke in enumerate(strokes) if len(stroke)])
    shadows = [strokes[index] @ _DIRECTIONS.T for index in drawn]
    low, high = np.array([s.min(axis=0) for s in shadows]), np.array([s.max(axis=0) for s in shadows])

    def width(members: np.ndarray) -> float:
        return float((high[members].max(axis=0) - low[members].min(axis=0)).max())

    waiting, found = [np.arange(len(drawn))], []
    while waiting:
        members = waiting.pop()
        order = members[low[members].argsort(axis=0, kind="stable")]
        reached = np.maximum.accumulate(np.take_along_axis(high, order, 0))
        gaps = np.take_along_axis(low, order, 0)[1:] - reached[:-1]
        if gaps.size:
            place, direction = divmod(int(gaps.argmax()), len(_DIRECTIONS))
            halves = np.split(order[:, direction], [place + 1])
            if gaps.max() > APART * min(
                max(map(width, halves)), 3 * min(map(width, halves)) + np.median(high - low)
            ):
                waiting += halves
                continue
        found.append(members)
    return [sorted(drawn[members].tolist()) for members in sorted(found, key=lambda members: -width(members))]
