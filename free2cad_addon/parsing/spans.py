"""Spans: the lines and arcs that profiles are traced along, and which of their ends meet."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ..sketch.curves import Curve
from ..sketch.polyline import bows, cross2, dot, norms, unit

SAMPLES = 9
_ALONG = np.linspace(0, 1, SAMPLES)


class Spans:
    """A curve in doubt is there both as a line and as an arc. Bridges span gaps between collinear lines,
    because later cuts and nearer bodies break an edge. The ends of span s are numbered 2s and 2s + 1."""

    def __init__(self, curves: list[Curve], tolerance: float) -> None:
        self.tolerance = tolerance
        found = [(*part, index) for index, curve in enumerate(curves) for part in _parts(curve)]
        self.samples = np.array([_sample(points, straight) for points, straight, _ in found])
        self.points = [points for points, *_ in found]  # of the drawn spans
        self.straight = np.array([straight for _, straight, _ in found])
        self.curves = [frozenset([index]) for *_, index in found]
        self._merge_twins()
        self.drawn = len(self.curves)  # bridges come after these
        self._add_bridges()
        self.chords = self.samples[:, -1] - self.samples[:, 0]
        self.lengths = norms(self.samples[:, 1:] - self.samples[:, :-1]).sum(axis=1)
        self.meets = self._meetings()

    def crossings(self) -> int:
        """How many pairs of drawn spans cross well inside both, as only hidden lines make them do."""
        inner = self.samples[: self.drawn, [1, 3, 5, 7]] @ (1, 1j)
        starts, steps = inner[:, :-1].ravel(), np.diff(inner).ravel()
        first, last = (
            ((spots - starts[:, None]) * steps.conj()[:, None]).imag for spots in (starts, starts + steps)
        )
        steep = abs((steps * steps.conj()[:, None]).imag) > 0.3 * abs(steps * steps[:, None])
        straddles = (first * last < -1e-12) & steep
        return int(np.count_nonzero(straddles & straddles.T)) // 2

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
        """An edge drawn twice becomes one span."""
        marks = self.samples[:, :: SAMPLES // 2]
        forward, backward = (norms(marks[:, None] - other).max(axis=2) for other in (marks, marks[:, ::-1]))
        reach = np.minimum(0.9 * self.tolerance, 0.2 * norms(marks[:, 1] - marks[:, 0]))
        twins = (np.minimum(forward, backward) < reach) & (self.straight[:, None] == self.straight)
        np.fill_diagonal(twins, True)
        keep = twins.argmax(axis=1) == np.arange(len(twins))
        self.curves = [
            frozenset().union(*(self.curves[other] for other in np.flatnonzero(row))) for row in twins[keep]
        ]
        self.points = [self.points[span] for span in np.flatnonzero(keep)]
        self.samples, self.straight = self.samples[keep], self.straight[keep]

    def _add_bridges(self) -> None:
        lines = np.flatnonzero(self.straight)
        ends = self.samples[lines][:, :: SAMPLES - 1]
        headings, lengths = unit(ends[:, 1] - ends[:, 0]), norms(ends[:, 1] - ends[:, 0])
        a, b = np.nonzero(np.triu(abs(cross2(headings[:, None], headings)) < 0.25, 1))
        four = np.concatenate([ends[a], ends[b]], axis=1)
        along, pairs = dot(four, headings[a, None]), np.arange(len(a))
        first, last = four[pairs, along.argmin(axis=1)], four[pairs, along.argmax(axis=1)]
        reach, heading = norms(last - first), unit(last - first)
        aside = abs(cross2(four - first[:, None], heading[:, None])).max(axis=1)
        longer = reach > np.maximum(lengths[a], lengths[b]) + 1.5 * self.tolerance
        good = (
            longer & (aside < self.tolerance * (0.55 + 0.7 * reach)) & (lengths[a] + lengths[b] > 0.2 * reach)
        )
        best = np.flatnonzero(good)[np.argsort(aside[good], kind="stable")[: 2 * len(lines)]]
        bridges = first[best, None] + _ALONG[:, None] * (last - first)[best, None]
        self.samples = np.concatenate([self.samples, bridges])
        self.straight = np.append(self.straight, np.ones(len(best), bool))
        self.curves += [self.curves[lines[a[k]]] | self.curves[lines[b[k]]] for k in best]

    def _meetings(self) -> list[list[int]]:
        """For each end, the ends of other spans that it meets, nearest first."""
        ends = self.samples[:, :: SAMPLES - 1].reshape(-1, 2) @ (1, 1j)
        span = np.arange(len(ends)) // 2
        lengths = self.lengths[span]
        shorter = np.minimum(lengths[:, None], lengths)
        reach = np.minimum(2.4 * self.tolerance, 0.7 * self.tolerance + 0.3 * shorter)
        gaps = abs(ends[:, None] - ends)
        # Of a short span's two ends, only the nearer meets.
        nearer = gaps <= gaps[:, np.arange(len(ends)) ^ 1]
        one, other = np.nonzero((gaps < reach) & nearer & nearer.T & (span[:, None] != span))
        order = np.argsort(gaps[one, other], kind="stable")
        meets: list[list[int]] = [[] for _ in ends]
        for end, met in zip(one[order].tolist(), other[order].tolist(), strict=True):
            if len(meets[end]) < 10:
                meets[end].append(met)
        return meets


def _parts(curve: Curve) -> list[tuple[np.ndarray, bool]]:
    """Every way of taking the curve: as a line, as an arc, or as several of them."""
    points = curve.points
    if curve.straightness >= 0.7:
        return [(points, True)]
    parts = [(points, False)]
    if curve.joints:
        marks = pairwise([0, *curve.joints, len(points) - 1])
        parts += [(points[a : b + 1], kind) for (a, b), kind in zip(marks, curve.straight_parts, strict=True)]
    bow = bows(points)
    if (curve.straightness > 0.2 and not curve.joints) or bow.max() < 0.06:
        return [*parts, (points, True)]
    # A blunt corner is easily taken for a curve, but an arc's halves keep half of its bow.
    corner = int(bow.argmax())
    halves = points[: corner + 1], points[corner:]
    if (
        not curve.joints
        and min(map(len, halves)) > 3
        and max(bows(h).max() for h in halves) < min(0.05, 0.3 * bow[corner])
    ):
        parts += [(half, True) for half in halves]
    return parts


def _sample(points: np.ndarray, straight: bool) -> np.ndarray:
    picked = points[np.rint(_ALONG * (len(points) - 1)).astype(int)]
    if not straight:
        return picked
    # Half of a line's bow is the hand's, and half says where the line lies.
    chord = picked[-1] - picked[0]
    normal = np.array([-chord[1], chord[0]])
    shift = normal * ((picked - picked[0]) @ normal).mean() / (chord @ chord + 1e-12) / 2
    return picked[0] + shift + _ALONG[:, None] * chord
