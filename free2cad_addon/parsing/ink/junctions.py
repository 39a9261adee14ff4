"""The graph that profiles are traced along: lines and arcs, and which of their ends meet."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ...sketch.curves import Curve
from ...sketch.polyline import bows, cross2, dot, norms, unit
from ..tolerances import IN_LINE

SAMPLES = 9
_ALONG = np.linspace(0, 1, SAMPLES)
# Two ends meet within this many tolerances and this share of the shorter segment, and never further.
MEETING, OF_LENGTH, WIDEST_JUNCTION = 0.7, 0.3, 2.4
TWINS = 0.9  # tolerances between two strokes of one edge
BRIDGE_BEND, BRIDGE_ASIDE = 0.25, (0.55, 0.7)  # a sine; and tolerances off its line, and more for each length
MAYBE_LINE, SURELY_LINE = 0.2, 0.7  # the stroke network's chances
SLIGHT_BOW = 0.06  # of its chord: such a curve may be a line


class Graph:
    """A curve in doubt is a *segment* both as a line and as an arc. Bridges span gaps between collinear
    lines, because later cuts and nearer bodies break an edge. The ends of segment s are 2s and 2s + 1."""

    def __init__(self, curves: list[Curve], tolerance: float) -> None:
        self.tolerance = tolerance
        found = [(*part, index) for index, curve in enumerate(curves) for part in _parts(curve)]
        self.samples = np.array([_sample(points, straight) for points, straight, _ in found])
        self.points = [points for points, *_ in found]  # of the drawn segments
        self.straight = np.array([straight for _, straight, _ in found])
        self.curves = [frozenset([index]) for *_, index in found]
        self._merge_twins()
        self.drawn = len(self.curves)  # bridges come after these
        self._add_bridges()
        self.chords = self.samples[:, -1] - self.samples[:, 0]
        self.lengths = norms(self.samples[:, 1:] - self.samples[:, :-1]).sum(axis=1)
        self.meets = self._meetings()

    def joined(self, curves: set[int]) -> list[set[int]]:
        """These curves, in sets that hang together by their ends."""
        groups = {curve: {curve} for curve in curves}
        for end in range(2 * self.drawn):
            own = self.curves[end // 2] & curves
            met = (self.curves[other // 2] & curves for other in self.meets[end] if other < 2 * self.drawn)
            touched = {id(groups[c]): groups[c] for c in own.union(*met)} if own else {}
            if len(touched) > 1:
                merged = set().union(*touched.values())
                groups.update(dict.fromkeys(merged, merged))
        return list({id(groups[curve]): groups[curve] for curve in sorted(curves)}.values())

    def _merge_twins(self) -> None:
        marks = self.samples[:, :: SAMPLES // 2]
        forward, backward = (norms(marks[:, None] - other).max(axis=2) for other in (marks, marks[:, ::-1]))
        reach = np.minimum(TWINS * self.tolerance, IN_LINE * norms(marks[:, 1] - marks[:, 0]))
        twins = (np.minimum(forward, backward) < reach) & (self.straight[:, None] == self.straight)
        np.fill_diagonal(twins, True)
        keep = twins.argmax(axis=1) == np.arange(len(twins))
        self.curves = [
            frozenset().union(*(self.curves[k] for k in np.flatnonzero(row))) for row in twins[keep]
        ]
        self.points = [self.points[segment] for segment in np.flatnonzero(keep)]
        self.samples, self.straight = self.samples[keep], self.straight[keep]

    def _add_bridges(self) -> None:
        lines = np.flatnonzero(self.straight)
        ends = self.samples[lines][:, :: SAMPLES - 1]
        headings, lengths = unit(ends[:, 1] - ends[:, 0]), norms(ends[:, 1] - ends[:, 0])
        a, b = np.nonzero(np.triu(abs(cross2(headings[:, None], headings)) < BRIDGE_BEND, 1))
        four = np.concatenate([ends[a], ends[b]], axis=1)
        along, pairs = dot(four, headings[a, None]), np.arange(len(a))
        first, last = four[pairs, along.argmin(axis=1)], four[pairs, along.argmax(axis=1)]
        reach, heading = norms(last - first), unit(last - first)
        aside = abs(cross2(four - first[:, None], heading[:, None])).max(axis=1)
        good = reach > np.maximum(lengths[a], lengths[b]) + 2 * MEETING * self.tolerance
        good &= aside < self.tolerance * (BRIDGE_ASIDE[0] + BRIDGE_ASIDE[1] * reach)
        good &= lengths[a] + lengths[b] > reach / 5
        best = np.flatnonzero(good)[np.argsort(aside[good], kind="stable")[: 2 * len(lines)]]
        bridges = first[best, None] + _ALONG[:, None] * (last - first)[best, None]
        self.samples = np.concatenate([self.samples, bridges])
        self.straight = np.append(self.straight, np.ones(len(best), bool))
        self.curves += [self.curves[lines[a[k]]] | self.curves[lines[b[k]]] for k in best]

    def _meetings(self) -> list[list[int]]:
        """For each end, the ends of other segments that it meets, nearest first."""
        ends = self.samples[:, :: SAMPLES - 1].reshape(-1, 2) @ (1, 1j)
        segment = np.arange(len(ends)) // 2
        shorter = np.minimum(self.lengths[segment, None], self.lengths[segment])
        reach = np.minimum(WIDEST_JUNCTION * self.tolerance, MEETING * self.tolerance + OF_LENGTH * shorter)
        gaps = abs(ends[:, None] - ends)
        nearer = gaps <= gaps[:, np.arange(len(ends)) ^ 1]  # of a short segment's two ends, only one meets
        one, other = np.nonzero((gaps < reach) & nearer & nearer.T & (segment[:, None] != segment))
        order = np.argsort(gaps[one, other], kind="stable")
        meets: list[list[int]] = [[] for _ in ends]
        for end, met in zip(one[order].tolist(), other[order].tolist(), strict=True):
            meets[end].append(met)
        return [each[:10] for each in meets]


def _parts(curve: Curve) -> list[tuple[np.ndarray, bool]]:
    """Every way of taking the curve: as a line, as an arc, or as several of them."""
    points = curve.points
    if curve.straightness >= SURELY_LINE:
        return [(points, True)]
    parts = [(points, False)]
    if curve.joints:
        marks = pairwise([0, *curve.joints, len(points) - 1])
        parts += [(points[a : b + 1], kind) for (a, b), kind in zip(marks, curve.straight_parts, strict=True)]
    maybe = (curve.straightness > MAYBE_LINE and not curve.joints) or bows(points).max() < SLIGHT_BOW
    return parts + [(points, True)] * bool(maybe)


def _sample(points: np.ndarray, straight: bool) -> np.ndarray:
    picked = points[np.rint(_ALONG * (len(points) - 1)).astype(int)]
    if not straight:
        return picked
    # Half of a line's bow is the hand's, and half says where the line lies.
    chord = picked[-1] - picked[0]
    normal = np.array([-chord[1], chord[0]])
    shift = normal * ((picked - picked[0]) @ normal).mean() / (chord @ chord + 1e-12) / 2
    return picked[0] + shift + _ALONG[:, None] * chord
