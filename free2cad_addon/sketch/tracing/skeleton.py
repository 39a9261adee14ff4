"""A mask's bands thinned to lines a pixel wide, and those lines as a graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...errors import Free2CADError
from .ink import NO_DRAWING

MOST_PIXELS = 150_000  # of skeleton
_RING = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])  # (row, column)


@dataclass(eq=False)
class Branch:
    points: np.ndarray  # (n, 2), x and y
    nodes: list[int]  # at its start and its end


def thinned(mask: np.ndarray) -> np.ndarray:
    """By Guo and Hall's two alternating passes. The mask's outermost pixels must be clear."""
    image, steps = np.ascontiguousarray(mask).astype(np.uint8).ravel(), _RING @ (mask.shape[1], 1)
    pixels, count = np.flatnonzero(image), -1
    while count != len(pixels):
        count = len(pixels)
        for removable in _removable():
            gone = removable[sum(image[pixels + step] << bit for bit, step in enumerate(steps))]
            image[pixels[gone]] = 0
            pixels = pixels[~gone]
    return image.reshape(mask.shape).astype(bool)


@cache
def _removable() -> tuple[np.ndarray, np.ndarray]:
    """For each pass, by the bits of a pixel's eight neighbours."""
    x = (np.arange(256) >> np.arange(9)[:, None] % 8 & 1).astype(bool)
    sides, corners, next_sides = x[0:8:2], x[1:8:2], x[2:9:2]
    simple = (~sides & (corners | next_sides)).sum(axis=0) == 1
    bulk = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    spare = simple & (bulk >= 2) & (bulk <= 3)
    return spare & ~((x[1] | x[2] | ~x[7]) & x[0]), spare & ~((x[5] | x[6] | ~x[3]) & x[4])


def branches_of(skeleton: np.ndarray) -> list[Branch]:
    """The runs of pixels between ends and junctions. A plain ring starts and ends at a node of its own."""
    pixels, steps = np.flatnonzero(skeleton), _RING @ (skeleton.shape[1], 1)
    if len(pixels) > MOST_PIXELS:
        raise Free2CADError(NO_DRAWING)
    linked = skeleton.ravel()[pixels[:, None] + steps]
    linked[:, 1::2] &= ~(linked[:, ::2] | np.roll(linked[:, ::2], -1, axis=1))  # no short cut past a corner
    others = np.searchsorted(pixels, pixels[:, None] + steps)
    degrees = linked.sum(axis=1)
    flat, stops = others[linked].tolist(), np.cumsum(degrees).tolist()
    neighbours = [flat[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
    places = np.column_stack(np.divmod(pixels, skeleton.shape[1])[::-1]).astype(float)
    passing = (degrees == 2).tolist()
    branches = []
    for start in np.argsort(degrees == 2, kind="stable").tolist():
        while neighbours[start]:
            run = [start]
            while neighbours[run[-1]] and (len(run) == 1 or passing[run[-1]]):
                run.append(neighbours[run[-1]].pop())
                neighbours[run[-1]].remove(run[-2])
            branches.append(Branch(places[run], [start, run[-1]]))
    return branches
