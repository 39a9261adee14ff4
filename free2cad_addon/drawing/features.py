"""Features: the regions that visible contours enclose (faces, holes, bosses), and the outline round all."""

from __future__ import annotations

import numpy as np

from ..sketch.polyline import left_of, unit
from .ink import STEP, Ink

PIXELS = 320  # to the diagonal; samples of a curve then fall on touching pixels
MARGIN = 6
ASIDE = 3  # pixels from a contour to the region beside it
MINOR = 0.05  # a smaller feature counts for less, by its area
OUTLINE = 4.0  # the worth of the outline, where a feature is worth 1
PER_LENGTH = 0.5  # the worth of any visible line as long as the diagonal
HIDDEN = 0.3  # hidden lines count for this much of that


def salience(ink: Ink) -> np.ndarray:
    """The worth of drawing each of the ink's samples.

    Every feature has the same worth, shared along its border, so a small hole rivals a long edge.
    """
    regions, worth = _regions(ink.seen)
    points = np.concatenate(ink.samples)
    across = left_of(unit(np.concatenate([np.gradient(samples, axis=0) for samples in ink.samples])))
    sides = np.array([regions[_pixels(points + way * ASIDE / PIXELS * across)] for way in (-1, 1)])
    behind = ink.is_hidden(points)
    sides[:, behind] = 0
    borders = np.bincount(sides.ravel(), minlength=len(worth))
    return (worth / borders.clip(1))[sides].sum(axis=0) + STEP * PER_LENGTH * np.where(behind, HIDDEN, 1)


def _regions(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A picture of numbered regions, with 0 on the ink, and each number's worth."""
    from scipy import ndimage

    inked = np.zeros((PIXELS + 2 * MARGIN,) * 2, bool)
    inked[_pixels(seen)] = True
    regions, _ = ndimage.label(~ndimage.binary_dilation(inked))
    boxes = np.array([[axis.stop - axis.start + 3 for axis in box] for box in ndimage.find_objects(regions)])
    worth = np.append(0, (np.hypot(*boxes.T) / (PIXELS * MINOR)).clip(0, 1) ** 2)
    worth[regions[0, 0]] = OUTLINE
    return regions, worth


def _pixels(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.rint(points * PIXELS + MARGIN).astype(np.intp).T
    return x, y
