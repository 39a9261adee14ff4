"""Corners, which a broad pen and thinning round off, made sharp again.

Strokes are not cut at them: ends that meet exactly would make a shaky hand look steady to the parser.
"""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..polyline import cross2, dot, length, norms, resample, unit

LEAST_TURN = np.radians(35)


def sharpened(stroke: np.ndarray, reach: int) -> np.ndarray:
    """A corner turns within `reach` pixels, and the line runs on straight to each side of it."""
    points = resample(stroke, int(length(stroke)) + 2)
    if len(points) <= 4 * reach:
        return stroke
    middles = np.arange(2 * reach, len(points) - 2 * reach)
    far_before, before, after, far_after = (
        points[(middles + k * reach).clip(0, len(points) - 1)] for k in (-3, -1, 1, 3)
    )
    near = _turns(points[middles] - before, after - points[middles])
    into, out = unit(before - far_before), unit(far_after - after)
    whole = _turns(into, out)
    sharp = (abs(whole) > LEAST_TURN) & (near * np.sign(whole) > 0.48 * abs(whole))
    peaks = np.flatnonzero(sharp & (abs(near) == ndimage.maximum_filter1d(abs(near), 3 * reach)))
    pieces, start = [], 0
    for peak in peaks:
        corner = before[peak] + into[peak] * cross2(after[peak] - before[peak], out[peak]) / (
            np.sin(whole[peak]) or 1
        )
        if norms(corner - points[middles[peak]]) > reach:
            corner = points[middles[peak]]
        pieces += [points[start : middles[peak] - reach + 1 : 3], corner[None]]
        start = middles[peak] + reach
    return np.vstack([*pieces, points[start:-1:3], points[-1:]])


def _turns(into: np.ndarray, out: np.ndarray) -> np.ndarray:
    return np.arctan2(cross2(into, out), dot(into, out))
