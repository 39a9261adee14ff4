"""The drawing as evidence: short cells of ink, and how well an edge on the page agrees with them."""

from __future__ import annotations

import math
from copy import copy

import numpy as np

from ..sketch.curves import Curve
from ..sketch.polyline import bows, cross2, dot, unit

CELL = 0.02  # the length of a cell, and of the pieces that edges are cut into
SLANT = 0.33  # the sine of the angle at which an edge and ink half agree
GRID, HEADINGS = 150, 12  # the look-up's squares across the page, and its directions
HALF_PAGE = 0.6
STEADY = 0.011  # the tolerance for a practised hand


class Ink:
    """Cells in the order of their curves. Agreement runs from 0 to 1, and is a half at `tolerance` away."""

    def __init__(self, curves: list[Curve], tolerance: float) -> None:
        self.curves, self.tolerance = curves, tolerance
        self.looseness = tolerance / STEADY
        self.slant = SLANT * max(1.0, self.looseness / 1.8) ** 0.4
        self.stretch = tolerance / self.slant / 2  # the distance that a difference in heading counts as
        self.lengths = np.array([curve.length for curve in curves])
        counts = np.maximum(2, np.ceil(self.lengths / CELL)).astype(int)
        self.starts = np.cumsum(counts) - counts
        self.curve = np.repeat(np.arange(len(curves)), counts)
        self.size = (self.lengths / counts)[self.curve]
        self.points, self.headings = self._cells(counts)
        round_ones = np.array([not curve.straight for curve in curves])
        # Long strokes bow, and curves are harder to draw than lines.
        self.leeway = tolerance * (0.8 + np.minimum(self.lengths, 1.0) * (0.7 + 0.6 * round_ones))[self.curve]
        self._keys = np.column_stack([self._embed(self.points, self.headings), np.ones(len(self.curve))])
        self._keys = self._keys.astype(np.float32)
        self._grid = self._nearest_cells()
        others = self._other_strokes()
        self.weight = self.size / (1 + 0.6 * others)  # an overdrawn edge counts little more than once
        self.room = (
            np.add.reduceat(self.size * (1.15 + others), self.starts) + CELL
        )  # for edges on each curve

    @property
    def overdrawn(self) -> float:
        """The share of the ink that only repeats other ink."""
        return float(1 - self.weight.sum() / self.size.sum())

    def loosened(self, factor: float) -> Ink:
        """The same ink, agreeing with edges that are further off."""
        loose = copy(self)
        loose.leeway, loose.slant = self.leeway * factor, self.slant * factor**0.5
        return loose

    def trusting(self, trust: np.ndarray) -> Ink:
        """The same ink, with each curve's weight scaled."""
        weighed = copy(self)
        weighed.weight = self.weight * trust[self.curve]
        return weighed

    def _cells(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.array([len(curve.points) for curve in self.curves])
        points = np.concatenate([curve.points for curve in self.curves])
        first, last = (np.cumsum(sizes) - sizes)[self.curve], (np.cumsum(sizes) - 1)[self.curve]
        along = (np.arange(len(self.curve)) - self.starts[self.curve] + 0.5) / counts[self.curve]
        at = np.rint(first + along * (last - first)).astype(int)
        tangents = points[np.minimum(at + 2, last)] - points[np.maximum(at - 2, first)]
        chords = points[last] - points[first]
        straight = np.array([curve.straight for curve in self.curves])[self.curve, None]
        unbowed = (points[at] + points[first] + along[:, None] * chords) / 2
        return np.where(straight, unbowed, points[at]), unit(np.where(straight, chords, tangents))

    def _embed(self, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
        """Four numbers in which distance counts both position and slant, whichever way the pen went."""
        x, y = headings.T
        return np.column_stack([points, self.stretch * (x * x - y * y), 2 * self.stretch * x * y])

    def _nearest_cells(self) -> np.ndarray:
        """A grid of positions and headings, each holding a near cell or -1. Nearer ones are written last."""
        square = 2 * HALF_PAGE / GRID
        reach = 1.7 * self.tolerance
        across, along, turn = np.meshgrid(
            np.arange(-reach, reach + 1e-9, 0.7 * square), np.arange(-3, 4) * 0.7 * square, [-2, -1, 0, 1, 2]
        )
        cost = (across / self.tolerance) ** 2 + (along / 0.025) ** 2 + (turn * 0.26 / self.slant) ** 2
        order = np.argsort(-cost.ravel(), kind="stable")
        order = order[cost.ravel()[order] < 3.2]
        offsets = (along + 1j * across).ravel()[order, None].astype(np.complex64)
        spots = self.points @ (1, 1j) + offsets * (self.headings @ (1, 1j))
        bins = (self._bins(self.headings) + turn.ravel()[order, None]) % HEADINGS
        grid = np.full(GRID * GRID * HEADINGS, -1, np.int16)
        grid[self._squares(spots.real, spots.imag) + bins] = np.arange(len(self.points))
        return grid

    @staticmethod
    def _bins(headings: np.ndarray) -> np.ndarray:
        angles = np.arctan2(headings[..., 1], headings[..., 0])
        return (angles * (HEADINGS / math.pi) + (HEADINGS + 0.5)).astype(np.intp) % HEADINGS

    @staticmethod
    def _squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        scale = GRID / (2 * HALF_PAGE)
        column, row = (np.minimum(np.maximum((v + HALF_PAGE) * scale, 0), GRID - 1) for v in (x, y))
        return (column.astype(np.intp) * GRID + row.astype(np.intp)) * HEADINGS

    def _other_strokes(self) -> np.ndarray:
        """About how many more curves run over each cell."""
        repeats = np.zeros(len(self.points))
        spots = self._keys[:, :4]
        squares = dot(spots, spots)
        for start in range(0, len(spots), 500):
            rows = slice(start, start + 500)
            cell, other = np.nonzero(squares[rows, None] + squares - 2 * spots[rows] @ spots.T < 0.012**2)
            apart = self.curve[cell + start] != self.curve[other]
            repeats[rows] += np.bincount(cell[apart], minlength=len(squares[rows]))
        return repeats

    def _agreement(
        self, cells: np.ndarray | slice, offsets: np.ndarray, along: np.ndarray, other: np.ndarray
    ) -> np.ndarray:
        beyond = np.maximum(abs(dot(offsets, along)) - 0.55 * CELL, 0)
        misfit = (cross2(offsets, along) ** 2 + beyond**2) / self.leeway[cells] ** 2
        misfit += (cross2(along, other) / self.slant) ** 2
        return 1 / (1 + misfit * misfit)

    def under(self, points: np.ndarray, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Is there ink at these points, (n, 2), going these ways? The agreement, and the nearest cell."""
        cells = self._grid[self._squares(points[:, 0], points[:, 1]) + self._bins(headings)].astype(np.intp)
        found = np.flatnonzero(cells >= 0)
        near, agreement = cells[found], np.zeros(len(points))
        offsets = points.take(found, 0) - self.points.take(near, 0)
        agreement[found] = self._agreement(
            near, offsets, self.headings.take(near, 0), headings.take(found, 0)
        )
        return agreement, cells

    def explained_by(
        self, points: np.ndarray, headings: np.ndarray, handicap: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """How well pieces of edges explain each cell, and which piece does.

        A piece with a `handicap` of 1 is chosen as if it lay one tolerance further off.
        """
        spots = self._embed(points, headings)
        keys = np.vstack([-2 * spots.T, dot(spots, spots) + handicap * self.tolerance**2]).astype(np.float32)
        nearest = np.concatenate(
            [(self._keys[start : start + 256] @ keys).argmin(1) for start in range(0, len(self._keys), 256)]
        )
        offsets = self.points - points.take(nearest, 0)
        return self._agreement(slice(None), offsets, headings.take(nearest, 0), self.headings), nearest

    def by_curve(self, values: np.ndarray) -> np.ndarray:
        """The mean over each curve of values for the cells, (..., cells)."""
        return np.add.reduceat(values, self.starts, axis=-1) / np.diff(self.starts, append=len(self.curve))


def hand_tolerance(curves: list[Curve]) -> float:
    """How far this hand strays, judged by the gaps at its junctions and the bow of its lines."""
    lines = [curve for curve in curves if curve.straight]
    ends = np.reshape([(curve.points[0], curve.points[-1]) for curve in lines], (-1, 2)) @ (1, 1j)
    strokes = np.repeat([curve.stroke for curve in lines], 2)
    gaps = np.where(strokes[:, None] == strokes, 1.0, abs(ends[:, None] - ends)).min(axis=1, initial=1.0)
    # A line can end anywhere along a curve, as a cylinder's sides do.
    rounds = np.concatenate([np.empty((0, 2)), *(curve.points for curve in curves if not curve.straight)])
    gaps = np.minimum(gaps, 0.003 + abs(ends[:, None] - rounds @ (1, 1j)).min(axis=1, initial=1.0))
    gaps = gaps[gaps < 0.06]
    bowed = [bows(curve.points).max() for curve in lines if curve.length > 0.12]
    gap = (np.median(gaps) * len(gaps) + 0.01 * 4) / (len(gaps) + 4) if len(gaps) else 0.01
    bow = np.median(bowed) if bowed else 0.01
    return float(np.clip(0.005 + 0.6 * gap + 0.35 * bow, 0.01, 0.04))
