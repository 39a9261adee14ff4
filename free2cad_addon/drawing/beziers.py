"""Strokes as chains of cubic Béziers, each running from one starting point on a contour to the next.

Points are complex numbers here and in the optimiser and generator, which makes a frame one multiplication.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..sketch.polyline import distances_along, norms
from .ink import is_closed, turns

POINTS = 17  # of contour for each Bézier
QUARTER = math.radians(100)  # the most that one Bézier turns: four go round a hole
KINK = math.radians(40)  # a sharper turn is a corner
STRAIGHT = 3.0  # a segment this many times its neighbour is a line that meets an arc
SHORTEST = 0.004  # starting points are no closer


def bernstein(count: int) -> np.ndarray:
    """The weights of four control points at even steps of the parameter, (count, 4)."""
    t = np.linspace(0, 1, count, dtype=np.float32)
    return np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=1)


@dataclass(frozen=True, eq=False)
class Spans:
    """The stretches of contour between starting points, curve after curve."""

    contours: np.ndarray  # (n, POINTS) complex, evenly spaced
    curve: np.ndarray  # (n,) whose each is, rising
    joints: np.ndarray  # (j, 2) a span and the one that follows it
    smooth: np.ndarray  # (j,) whether the contour has no corner there

    @classmethod
    def along(cls, curves: list[np.ndarray]) -> Spans:
        contours: list[np.ndarray] = []
        owners, joints, smooth = [], [], []
        for index, curve in enumerate(curves):
            distances, first = distances_along(curve), len(contours)
            starts, corners = starting_points(curve)
            at = np.linspace(starts[:-1], starts[1:], POINTS, axis=1)
            contours += list(np.interp(at, distances, curve[:, 0] + 1j * curve[:, 1]))
            owners += [index] * len(at)
            joints += list(pairwise(range(first, len(contours))))
            smooth += [start not in corners for start in starts[1:-1]]
            if is_closed(curve):
                joints.append((len(contours) - 1, first))
                smooth.append(turns(curve[[-2, 0, 1]])[0] < KINK)
        pairs = np.array(joints, np.intp).reshape(-1, 2)
        return cls(np.array(contours, np.complex64), np.array(owners), pairs, np.array(smooth, bool))

    @cached_property
    def frames(self) -> np.ndarray:
        """(n, 1): along each chord, and as long as the contour."""
        chords = self.contours[:, -1:] - self.contours[:, :1]
        sizes = abs(np.diff(self.contours)).sum(axis=1, keepdims=True)
        return (sizes * np.exp(1j * np.angle(chords))).astype(np.complex64)

    def to_local(self, points: np.ndarray) -> np.ndarray:
        """Points of each span, (n, k), in its frame."""
        return (points - self.contours[:, :1]) / self.frames

    def chords(self) -> np.ndarray:
        """Control points, (n, 4), of straight lines between the starting points: where fitting begins."""
        return np.linspace(self.contours[:, 0], self.contours[:, -1], 4, axis=1).astype(np.complex64)

    def connect(self, controls: np.ndarray) -> np.ndarray:
        """Make each Bézier end where the next begins, in place."""
        before, after = self.joints.T
        controls[before, 3] = controls[after, 0] = (controls[before, 3] + controls[after, 0]) / 2
        return controls

    def polylines(self, controls: np.ndarray) -> list[np.ndarray]:
        """The Béziers of each curve as one polyline, (m, 2)."""
        points = as_pairs(controls @ bernstein(POINTS).T).astype(float)
        groups = np.split(points, np.flatnonzero(np.diff(self.curve)) + 1)
        return [np.vstack([group[:, :-1].reshape(-1, 2), group[-1, -1]]) for group in groups]


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def starting_points(curve: np.ndarray) -> tuple[np.ndarray, set[float]]:
    """How far along the curve each Bézier starts, and last its end; and which of those are corners."""
    distances, bends = distances_along(curve), np.pad(turns(curve), 1)
    sides = norms(curve[1:] - curve[:-1])
    shorter, longer = np.pad(np.sort([sides[:-1], sides[1:]], axis=0), ((0, 0), (1, 1)))
    # A thin ellipse's tip turns as sharply as a corner does, and is as good a place to start.
    breaks = [0]
    for index in np.flatnonzero((bends > KINK) | (longer > np.maximum(STRAIGHT * shorter, 10 * SHORTEST))):
        if distances[breaks[-1]] + SHORTEST < distances[index] < distances[-1] - SHORTEST:
            breaks.append(int(index))
    starts = [0.0]
    for first, last in pairwise([*breaks, len(curve) - 1]):
        inner = bends[first + 1 : last]
        count = min(math.ceil(inner.sum() / QUARTER), int((distances[last] - distances[first]) / SHORTEST))
        if count > 1:
            # Even steps of affine arc length cut any ellipse where they would cut its circle.
            curving = np.pad(inner, 1, "edge")
            steps = np.cbrt((curving[:-1] + curving[1:] + 1e-6) * sides[first:last] ** 2)
            even = np.arange(1, count) / count * steps.sum()
            starts += list(np.interp(even, np.append(0, steps.cumsum()), distances[first : last + 1]))
        starts.append(distances[last])
    return np.array(starts), {distances[index] for index in breaks if bends[index] > KINK}
