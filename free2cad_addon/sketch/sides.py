"""A chain of ink told as the fewest lines and arcs. Lengths are fractions of its diagonal."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .curves import STEP, Trace, corners_by_rule
from .polyline import cross2, length, norms, resample, unit

MOST_POINTS = 400
WOBBLE = (0.0035, 0.004)  # how far ink strays from a side: this much, and this share of its length
LEVEL, ARC = 0.6, 1.3  # what a level or upright line and an arc cost, where a slanted line costs 1
FLATTEST = 0.6  # radians: an arc that turns less is a bowed line
SHARP = 0.65  # the corner score above which a side should end
IN_LINE = 0.26  # radians: two lines in a row that turn less are one
BLUNT = 0.035  # a side that stands this near the corner of its neighbours is the pen going round it
LEAN = (0.008, 0.14)  # how far a level line's ends may differ: this much, and this share of its length


@dataclass(frozen=True, eq=False)
class Side:
    points: np.ndarray  # (n, 2)
    is_arc: bool

    @property
    def heading(self) -> np.ndarray:
        """Of the line that fits it."""
        arms = self.points - self.points.mean(axis=0)
        way = np.linalg.eigh(arms.T @ arms)[1][:, 1]
        return way if way @ (arms[-1] - arms[0]) > 0 else -way

    @property
    def axis(self) -> int | None:
        """That it is meant to run along."""
        way, reach = abs(self.heading), float(norms(self.points[-1] - self.points[0]))
        is_along = not self.is_arc and way.min() < min(LEAN[0] / (reach + 1e-9) + LEAN[1], 0.4)
        return int(way.argmax()) if is_along else None

    @property
    def line(self) -> tuple[np.ndarray, np.ndarray]:
        """A point of it, and its direction as meant."""
        way = self.heading if self.axis is None else np.round(self.heading)
        return self.points.mean(axis=0), way

    def onto(self, point: np.ndarray) -> np.ndarray:
        """The nearest point of its line, if it is one."""
        middle, way = self.line
        return point if self.is_arc else middle + way * ((point - middle) @ way)


def crossing(one: Side, other: Side) -> np.ndarray | None:
    """Of two lines, unless they are about parallel."""
    (a, first), (b, second) = one.line, other.line
    sine = float(cross2(first, second))
    return a + first * cross2(b - a, second) / sine if abs(sine) > 0.15 else None


def evenly(points: np.ndarray) -> np.ndarray:
    return resample(points, int(np.clip(length(points) / STEP, 30, MOST_POINTS)))


def corner_scores(points: np.ndarray) -> np.ndarray:
    """For evenly spaced points; 0 but at the peak of each corner."""
    count = len(points)
    first = np.zeros(count, int)
    traced = Trace(points, first, first, first + count - 1, np.full(count, STEP))
    scores = corners_by_rule(traced) + 1e-9 * np.arange(count)
    return scores * (scores >= scores[traced.neighbours(np.arange(-3, 4))].max(axis=0))


def sides_of(points: np.ndarray, closed: bool) -> list[Side]:
    points = evenly(points)
    breaks, arcs = _breaks(points)
    if closed:  # begin again at a corner
        start = breaks[len(breaks) // 2] % (len(points) - 1)
        points = np.concatenate([points[start:-1], points[: start + 1]])
        breaks, arcs = _breaks(points)
    sides = [Side(points[a : b + 1], is_arc) for (a, b), is_arc in zip(pairwise(breaks), arcs, strict=True)]
    sides = [Side(side.points, _is_round(sides, k, closed)) for k, side in enumerate(sides)]
    while (fewer := _simplified(sides, closed)) is not None:
        sides = fewer
    for index in reversed(range(not closed, len(sides))):
        before, after = sides[index - 1], sides[index]
        if after.axis is not None and before.axis == after.axis:  # there and back: the end of a thin wall
            ends = [side.onto(after.points[0]) for side in (before, after)]
            sides.insert(index, Side(np.array(ends), False))
    return sides


def _breaks(points: np.ndarray) -> tuple[list[int], list[bool]]:
    """The cheapest cutting, by dynamic programming, and whether each piece is an arc."""
    count = len(points)
    first, last = np.triu_indices(count, 3)
    x, y = (points - points.mean(axis=0)).T
    terms = np.array([x, y, x * x + y * y])

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.append(0.0, np.cumsum(values))
        return (sums[last + 1] - sums[first]) / (last + 1 - first)

    means = [mean(term) for term in terms]
    xx, xy, yy, xz, yz, zz = (
        mean(terms[i] * terms[j]) - means[i] * means[j]
        for i, j in ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2))
    )
    off_line = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    spread = 2 * (xx * yy - xy * xy) + 1e-18  # Kåsa's circle
    cx, cy = (xz * yy - yz * xy) / spread, (yz * xx - xz * xy) / spread
    square = (cx - means[0]) ** 2 + (cy - means[1]) ** 2 + xx + yy + 1e-18
    off_arc = abs(zz - 2 * (cx * xz + cy * yz)) / (4 * square)
    reach = (last - first) * length(points) / (count - 1)
    sweep, chords = reach / np.sqrt(square), abs(points[last] - points[first])
    is_level = chords.min(axis=1) < 0.1 * reach
    off_line = np.where(sweep < FLATTEST, np.minimum(off_line, off_arc + 0.2 * off_line), off_line)  # a bow
    as_line = np.where(is_level, LEVEL, 1.0) + off_line / (WOBBLE[0] + WOBBLE[1] * reach) ** 2
    as_arc = ARC + off_arc / (WOBBLE[0] + WOBBLE[1] * np.minimum(reach, 2 * np.sqrt(square))) ** 2
    as_arc[(sweep < FLATTEST) | (sweep > 5.5)] = np.inf
    corners = np.cumsum(3 * (corner_scores(points) - SHARP).clip(0, 1))
    table, is_arc = np.full((count, count), np.inf), np.zeros((count, count), bool)
    table[first, last] = np.minimum(as_line, as_arc) + (corners[last - 2] - corners[first + 1])
    is_arc[first, last] = as_arc < as_line
    best, before = np.append(0.0, np.full(count - 1, np.inf)), [0] * count
    for end in range(3, count):
        totals = best + table[:, end]
        before[end], best[end] = int(totals.argmin()), totals.min()
    breaks = [count - 1]
    while breaks[0]:
        breaks.insert(0, before[breaks[0]])
    return breaks, [bool(is_arc[pair]) for pair in pairwise(breaks)]


def _is_round(sides: list[Side], index: int, closed: bool) -> bool:
    """An arc must bend enough; and a slanted line that bends on its way round a corner is an arc too."""
    side, before, after = sides[index], sides[index - 1], sides[(index + 1) % len(sides)]
    sweep = 2 * half_sweep(side.points, side.points[0], side.points[-1])
    if side.is_arc or side.axis is not None or not (closed or 0 < index < len(sides) - 1):
        return side.is_arc and abs(sweep) > FLATTEST
    ways = np.array([each.heading for each in (before, side, after)])
    is_gentle = (ways[[0, 2]] @ ways[1]).min() > 0.5
    return bool(is_gentle and (cross2(ways[:-1], ways[1:]) * np.sign(sweep)).min() > 0 and abs(sweep) > 0.45)


def _simplified(sides: list[Side], closed: bool) -> list[Side] | None:
    """Less one side that the hand did not mean: a hook, a blunt corner, or the second half of a line."""
    count = len(sides)
    for index, side in enumerate(sides if count > (3 if closed else 1) else []):
        before, after, others = (
            sides[index - 1],
            sides[(index + 1) % count],
            sides[:index] + sides[index + 1 :],
        )
        if (closed or index) and not before.is_arc and not side.is_arc:
            same_axis = side.axis is not None and side.line[1] @ before.line[1] == 1
            if same_axis or side.heading @ before.heading > np.cos(IN_LINE):
                others[index - 1] = Side(np.concatenate([before.points, side.points]), False)
                return others
        if not closed and index in (0, count - 1):
            if length(side.points) < BLUNT:
                return others
        elif not before.is_arc and not after.is_arc:
            corner = crossing(before, after)
            if corner is not None and norms(side.points - corner).max() < 0.75 * BLUNT * (1 + side.is_arc):
                return others
    return None


def half_sweep(points: np.ndarray, start: np.ndarray, end: np.ndarray) -> float:
    """Of the arc between two corners that runs nearest to these points; positive anticlockwise."""
    middle = points[len(points) // 4 : len(points) - len(points) // 4]
    a, b = unit(middle - start), unit(end - middle)
    return float(np.median(np.arctan2(cross2(a, b), (a * b).sum(axis=1))))
