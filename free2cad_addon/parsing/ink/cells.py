"""The drawing as evidence: short cells of ink, and how well an edge on the page agrees with them."""

from __future__ import annotations

import math
from copy import copy
from itertools import groupby

import numpy as np

from ...sketch.curves import Curve
from ...sketch.polyline import bows, cross2, diagonal, dot, norms, subdivide, unit
from ..tolerances import CELL, IN_LINE, TOUCHING
from .junctions import SURELY_LINE

# The hand's tolerance, a length, is this floor and these shares of its gaps at junctions and of its bows.
FLOOR, OF_GAPS, OF_BOWS = 0.005, 0.6, 0.35
STEADY, SHAKIEST = 0.01, 0.04  # lengths: its limits. A practised hand's gaps and bows are STEADY too
PRACTISED = 0.011  # length: the tolerance at which looseness is 1
SLANT, SLANT_FROM, SLANT_GROWTH = (
    0.33,
    1.8,
    0.4,
)  # a sine at half agreement; it grows for looser hands
# A cell's leeway in tolerances, and what each length of its curve adds: long strokes bow, and arcs stray.
LEEWAY, LINE_LEEWAY, ARC_LEEWAY = 0.8, 0.7, 1.3
REPEAT = 0.6  # how far a second stroke over a cell shares its weight, so that overdrawing counts for little
ROOM = 1.15  # the length of edges that one length of ink can stand for
RING_WIDTHS, RING_TURN = (0.015, 0.2), 5.2  # lengths, and radians: a small stroke that comes round is a rim
RING_WORTH = 14  # tolerances of ink that a rim weighs at the least, however small it is drawn
GRID, HEADINGS, SQUARE = 150, 12, 0.008  # the look-up: squares across it, directions, and a square's side
LOOKUP_REACH, LOOKUP_STEP = 1.7, 0.7  # in tolerances, and in squares


class Ink:
    """Cells in the order of their curves. Agreement runs from 0 to 1, and is a half at `tolerance` away."""

    def __init__(self, curves: list[Curve], tolerance: float) -> None:
        self.curves, self.tolerance = curves, tolerance
        self.looseness = tolerance / PRACTISED
        self.slant = SLANT * max(1.0, self.looseness / SLANT_FROM) ** SLANT_GROWTH
        self.stretch = tolerance / self.slant / 2  # the distance that a difference in heading counts as
        self.lengths = np.array([curve.length for curve in curves])
        self.strokes = np.array([curve.stroke for curve in curves])
        self.straight = np.array([curve.straight for curve in curves])
        counts = np.maximum(2, np.ceil(self.lengths / CELL)).astype(int)
        self.starts = np.cumsum(counts) - counts
        self.curve = np.repeat(np.arange(len(curves)), counts)
        self.size = (self.lengths / counts)[self.curve]
        self.points, self.headings = self._cells(counts)
        strays = np.minimum(self.lengths, 1.0) * np.where(self.straight, LINE_LEEWAY, ARC_LEEWAY)
        self.leeway = tolerance * (LEEWAY + strays)[self.curve]
        self._keys = np.column_stack([self._embed(self.points, self.headings), np.ones(len(self.curve))])
        self._keys = self._keys.astype(np.float32)
        self._grid = self._nearest_cells()
        repeats = self._repeats()
        self.weight = self.size / (1 + REPEAT * repeats)
        self.overdrawn = float(1 - self.weight.sum() / self.size.sum())  # the share that repeats other ink
        self.rings = _rings(curves)  # the curves of each
        self.longest_edge = np.full(len(self.curve), np.inf)  # that can explain each cell
        for cells in (np.isin(self.curve, ring) for ring in self.rings):
            self.weight[cells] *= max(1.0, RING_WORTH * tolerance / self.size[cells].sum())
            self.longest_edge[cells] = diagonal(self.points[cells]) + CELL
        self.room = np.add.reduceat(self.size * (ROOM + repeats), self.starts) + CELL  # on each curve

    @property
    def is_angular(self) -> bool:
        """Whether a third of it or more is straight, unlike a turned part's."""
        return bool(self.lengths @ self.straight >= self.lengths.sum() / 3)

    @property
    def runs_one_way(self) -> bool:
        return bool(abs(self.size @ (self.headings @ (1, 1j)) ** 2) > (1 - IN_LINE**2 / 2) * self.size.sum())

    def loosened(self, factor: float) -> Ink:
        """The same ink, agreeing with edges that are further off."""
        loose = copy(self)
        loose.leeway, loose.slant = self.leeway * factor, self.slant * factor**0.5
        return loose

    def trusting(self, trust: np.ndarray) -> Ink:
        """The same ink, with each curve's weight scaled. But a rim is no stray mark."""
        weighed = copy(self)
        weighed.weight = self.weight * np.where(self.longest_edge < np.inf, 1.0, trust[self.curve])
        return weighed

    def _cells(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.array([len(curve.points) for curve in self.curves])
        points = np.concatenate([curve.points for curve in self.curves])
        first, last = (np.cumsum(sizes) - sizes)[self.curve], (np.cumsum(sizes) - 1)[self.curve]
        along = (np.arange(len(self.curve)) - self.starts[self.curve] + 0.5) / counts[self.curve]
        at = np.rint(first + along * (last - first)).astype(int)
        tangents = points[np.minimum(at + 2, last)] - points[np.maximum(at - 2, first)]
        chords, straight = points[last] - points[first], self.straight[self.curve, None]
        unbowed = (points[at] + points[first] + along[:, None] * chords) / 2
        return np.where(straight, unbowed, points[at]), unit(np.where(straight, chords, tangents))

    def _embed(self, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
        """Four numbers in which distance counts both position and slant, whichever way the pen went."""
        x, y = headings.T
        return np.column_stack([points, self.stretch * (x * x - y * y), 2 * self.stretch * x * y])

    def _nearest_cells(self) -> np.ndarray:
        """A grid of positions and headings, each holding a near cell or -1. Nearer ones are written last."""
        reach, step = LOOKUP_REACH * self.tolerance, LOOKUP_STEP * SQUARE
        across, along, turn = np.meshgrid(
            np.arange(-reach, reach, step), np.arange(-3, 4) * step, range(-2, 3)
        )
        slants = turn * math.pi / HEADINGS / self.slant
        cost = ((across / self.tolerance) ** 2 + (along / (2 * TOUCHING)) ** 2 + slants**2).ravel()
        order = np.argsort(-cost, kind="stable")
        order = order[cost[order] < LOOKUP_REACH**2 + 0.3]
        offsets = (along + 1j * across).ravel()[order, None].astype(np.complex64)
        spots = self.points @ (1, 1j) + offsets * (self.headings @ (1, 1j))
        bins = (_bins(self.headings) + turn.ravel()[order, None]) % HEADINGS
        grid = np.full(GRID * GRID * HEADINGS, -1, np.int16)
        grid[_squares(spots.real, spots.imag) + bins] = np.arange(len(self.points))
        return grid

    def _repeats(self) -> np.ndarray:
        """About how many more curves run over each cell."""
        repeats, spots = np.zeros(len(self.points)), self._keys[:, :4]
        squares = dot(spots, spots)
        for start in range(0, len(spots), 500):
            rows = slice(start, start + 500)
            cell, other = np.nonzero(squares[rows, None] + squares - 2 * spots[rows] @ spots.T < TOUCHING**2)
            apart = self.curve[cell + start] != self.curve[other]
            repeats[rows] += np.bincount(cell[apart], minlength=len(squares[rows]))
        return repeats

    def _agreement(
        self, cells: np.ndarray, offsets: np.ndarray, along: np.ndarray, other: np.ndarray
    ) -> np.ndarray:
        beyond = np.maximum(abs(dot(offsets, along)) - CELL / 2, 0)
        misfit = (cross2(offsets, along) ** 2 + beyond**2) / self.leeway[cells] ** 2
        misfit += (cross2(along, other) / self.slant) ** 2
        return 1 / (1 + misfit * misfit)

    def under(self, points: np.ndarray, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Is there ink at these points, (n, 2), going these ways? The agreement, and the nearest cell."""
        cells = self._grid[_squares(points[:, 0], points[:, 1]) + _bins(headings)].astype(np.intp)
        found = np.flatnonzero(cells >= 0)
        near, agreement = cells[found], np.zeros(len(points))
        offsets = points.take(found, 0) - self.points.take(near, 0)
        agreement[found] = self._agreement(
            near, offsets, self.headings.take(near, 0), headings.take(found, 0)
        )
        return agreement, cells

    def along(self, segments: np.ndarray, step: float = CELL) -> tuple[np.ndarray, ...]:
        """Lines on the page, (n, 2, 2), in pieces: each one's line, length, agreement and nearest cell."""
        line, at, counts = subdivide(segments, step)
        chords = segments[:, 1] - segments[:, 0]
        points = segments[:, 0].take(line, 0) + at[:, None] * chords.take(line, 0)
        return line, (norms(chords) / counts)[line], *self.under(points, unit(chords).take(line, 0))

    def explained_by(
        self, points: np.ndarray, headings: np.ndarray, handicap: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """How well pieces of edges explain each cell, and which piece does.

        A piece with a `handicap` of 1 is chosen as if it lay one tolerance further off.
        """
        spots, cells = self._embed(points, headings), np.arange(len(self.curve))
        keys = np.vstack([-2 * spots.T, dot(spots, spots) + handicap * self.tolerance**2]).astype(np.float32)
        nearest = np.concatenate(
            [(self._keys[start : start + 256] @ keys).argmin(1) for start in cells[::256]]
        )
        offsets = self.points - points.take(nearest, 0)
        return self._agreement(cells, offsets, headings.take(nearest, 0), self.headings), nearest

    def by_curve(self, values: np.ndarray) -> np.ndarray:
        """The mean over each curve of values for the cells, (..., cells)."""
        return np.add.reduceat(values, self.starts, axis=-1) / np.diff(self.starts, append=len(self.curve))


def _rings(curves: list[Curve]) -> list[list[int]]:
    found = []
    for _, members in groupby(range(len(curves)), key=lambda index: curves[index].stroke):
        stroke = list(members)
        if sum(curves[index].length * (curves[index].straightness - SURELY_LINE) for index in stroke) < 0:
            points = np.concatenate([curves[index].points for index in stroke])
            turn = np.ptp(np.unwrap(np.angle((points - points.mean(axis=0)) @ (1, 1j))))
            found += [stroke] * bool(turn > RING_TURN and RING_WIDTHS[0] < diagonal(points) < RING_WIDTHS[1])
    return found


def _bins(headings: np.ndarray) -> np.ndarray:
    angles = np.arctan2(headings[..., 1], headings[..., 0])
    return (angles * (HEADINGS / math.pi) + (HEADINGS + 0.5)).astype(np.intp) % HEADINGS


def _squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    column, row = (np.minimum(np.maximum(v * (1 / SQUARE) + GRID / 2, 0), GRID - 1) for v in (x, y))
    return (column.astype(np.intp) * GRID + row.astype(np.intp)) * HEADINGS


def hand_tolerance(curves: list[Curve]) -> float:
    """How far this hand strays, judged by the gaps at its junctions and the bow of its lines."""
    lines = [curve for curve in curves if curve.straight]
    ends = np.reshape([(curve.points[0], curve.points[-1]) for curve in lines], (-1, 2)) @ (1, 1j)
    strokes = np.repeat([curve.stroke for curve in lines], 2)
    gaps = np.where(strokes[:, None] == strokes, 1.0, abs(ends[:, None] - ends)).min(axis=1, initial=1.0)
    # A line can end anywhere along a curve, as a cylinder's sides do.
    rounds = np.concatenate([np.empty((0, 2)), *(curve.points for curve in curves if not curve.straight)])
    gaps = np.minimum(gaps, STEADY / 3 + abs(ends[:, None] - rounds @ (1, 1j)).min(axis=1, initial=1.0))
    gaps = gaps[gaps < 3 * CELL]
    bowed = [bows(curve.points).max() for curve in lines if curve.length > 6 * CELL]
    gap = (np.median(gaps) * len(gaps) + STEADY * 4) / (len(gaps) + 4) if len(gaps) else STEADY
    bow = np.median([*bowed, *[STEADY] * (3 - len(bowed))])
    return float(np.clip(FLOOR + OF_GAPS * gap + OF_BOWS * bow, STEADY, SHAKIEST))
