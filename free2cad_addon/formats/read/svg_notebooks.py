"""The habits of note-taking programs: a piece of line for each step in pressure, and printed paper."""

from __future__ import annotations

import numpy as np

from ...sketch.polyline import bows, diagonal, length, norms
from .svg_shapes import Shape, Size

# Of the page's diagonal:
TOUCHING = 2e-5
LONGEST_STEP = 0.025
LARGEST_DOT = 0.004

FEWEST_RULES, FEWEST_DOTS = 6, 100
PRINTED = 0.65  # the least share of the page's width and height that its ruling covers


def join_pressure_steps(shapes: list[Shape], size: Size) -> list[Shape]:
    """Runs of short lines, each of which starts where the last one ended, as one line each."""
    page = float(np.hypot(*size))
    runs: list[list[Shape]] = []
    for shape in shapes:
        last = runs[-1][-1] if runs else []
        if len(last) == len(shape) == 1 and norms(last[0][-1] - shape[0][0]) <= TOUCHING * page:
            runs[-1].append(shape)
        else:
            runs.append([shape])
    joined = []
    for run in runs:
        if len(run) > 1 and np.median([length(line) for (line,) in run]) < LONGEST_STEP * page:
            joined.append([np.vstack([run[0][0][:1], *(line[1:] for (line,) in run)])])
        else:
            joined += run
    return joined


def split_off_ruling(shapes: list[Shape], size: Size) -> tuple[list[Shape], list[np.ndarray]]:
    """The shapes that were drawn, and the lines and dots of the paper that they were drawn on."""
    lines = [line for shape in shapes for line in shape]
    printed = _dots(lines, size) | _rules(lines, size) if lines else np.zeros(0, bool)
    flags = iter(printed)
    drawn = [[line for line in shape if not next(flags)] for shape in shapes]
    return [shape for shape in drawn if shape], [lines[index] for index in np.flatnonzero(printed)]


def _dots(lines: list[np.ndarray], size: Size) -> np.ndarray:
    dots = np.array([diagonal(line) for line in lines]) < LARGEST_DOT * np.hypot(*size)
    places = np.array([line[0] for line in lines])[dots]
    if len(places) < FEWEST_DOTS or not _fills_page(places, size):
        return np.zeros_like(dots)
    rows = np.unique(np.round(places[:, 1] / (LARGEST_DOT * size[1])))
    return dots & (len(places) > 4 * len(rows))


def _rules(lines: list[np.ndarray], size: Size) -> np.ndarray:
    """Ruling is many parallel lines that run from side to side of a frame, with the drawing inside it."""
    ends = np.clip([line[[0, -1]] for line in lines], 0, size)
    chords = np.array([line[-1] - line[0] for line in lines])
    straight = (norms(chords) > 0) & [bows(line).max() < 1e-3 for line in lines]
    directions = np.round(np.degrees(np.arctan2(chords[:, 1], chords[:, 0]))) % 180
    long = straight & (norms(chords) > PRINTED * min(size))
    kinds, counts = np.unique(directions[long], return_counts=True)
    family = long & np.isin(directions, kinds[counts >= FEWEST_RULES])
    if not family.any() or not _fills_page(corners := ends[family].reshape(-1, 2), size):
        return np.zeros_like(straight)
    slack = 0.025 * min(size)  # the squares at the border may be cut anywhere
    low, high = corners.min(axis=0) + slack, corners.max(axis=0) - slack
    rules = straight & ((ends < low) | (ends > high)).any(axis=2).all(axis=1)
    inside = np.array([((line > low) & (line < high)).all(axis=1).any() for line in lines])
    # A grille that fills the page is ruled too, but has nothing drawn on it.
    return rules & (rules[family].mean() > 0.9) & (inside & ~rules).any()


def _fills_page(points: np.ndarray, size: Size) -> bool:
    return bool((np.ptp(points, axis=0) > PRINTED * np.array(size)).all())
