"""Features: the closed loops of a view's visible contours, round faces, holes, bosses and the whole part."""

from __future__ import annotations

import numpy as np

from ..sketch.polyline import left_of, unit
from .ink import STEP, Ink

PIXELS = 320  # to the diagonal; samples of a curve then fall on touching pixels
MARGIN = 6
ASIDE = 3  # pixels from a contour to the region beside it
MINOR = 0.05  # a smaller feature counts for less, by its area
FACE, ISLAND, OUTLINE = 2.0, 4.0, 12.0  # the worth of a loop round a large region, a hole or boss, the part
PER_LENGTH = 1.0  # the worth of any visible line as long as the diagonal
HIDDEN = 0.3  # hidden lines count for this much of that


def salience(ink: Ink) -> np.ndarray:
    """The worth of drawing each of the ink's samples.

    A feature's worth is shared along its loop, so a small hole rivals a long edge.
    """
    inked = _picture(ink)
    (regions, region_sizes), (islands, island_sizes) = _patches(~inked), _patches(inked)

    # A loop is where one region of paper meets one island of ink.
    points = np.concatenate(ink.samples)
    behind = ink.is_hidden(points)
    across = left_of(unit(np.concatenate([np.gradient(samples, axis=0) for samples in ink.samples])))
    region = np.array([regions[_pixels(points + way * ASIDE / PIXELS * across)] for way in (-1, 1)])
    island = np.broadcast_to(islands[_pixels(points)] * ~behind, region.shape)
    _, loop, lengths = np.unique((region * len(island_sizes) + island).ravel(), False, True, True)
    around, within = region_sizes[region], island_sizes[island]
    worth = np.select([region == regions[0, 0], around > within], [OUTLINE, ISLAND], FACE * np.sqrt(around))
    worth *= (np.minimum(around, within) / MINOR).clip(0, 1) ** 2
    shares = worth / lengths[loop].reshape(region.shape)
    return shares.sum(axis=0) + STEP * PER_LENGTH * np.where(behind, HIDDEN, 1)


def count_features(ink: Ink) -> int:
    """The regions that the visible contours enclose, however small, and the outline."""
    return int(_patches(~_picture(ink))[0].max())


def _picture(ink: Ink) -> np.ndarray:
    from scipy import ndimage

    inked = np.zeros((PIXELS + 2 * MARGIN,) * 2, bool)
    inked[_pixels(ink.seen)] = True
    return ndimage.binary_dilation(inked)


def _patches(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mask's connected patches, numbered from 1, and the diagonal of each number's."""
    from scipy import ndimage

    labels, _ = ndimage.label(mask)
    sizes = [np.hypot(x.stop - x.start, y.stop - y.start) / PIXELS for x, y in ndimage.find_objects(labels)]
    return labels, np.array([0, *sizes])


def _pixels(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.rint(points * PIXELS + MARGIN).astype(np.intp).T
    return x, y
