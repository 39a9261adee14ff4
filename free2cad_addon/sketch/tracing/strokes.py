"""A skeleton's branches joined into strokes that run straight through junctions, crossings and gaps."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...errors import Free2CADError
from ..polyline import cross2, diagonal, dot, length, norms, resample, unit
from .corners import sharpened
from .ellipses import ellipse_partners, is_ellipse
from .graph import Partners, chains, ends_at, leaving, without_knots, without_spurs
from .ink import NO_DRAWING, Ink
from .skeleton import Branch, branches_of, thinned

MOST_BRANCHES = 12_000
# Of the drawing's diagonal:
SPUR = 0.012  # a shorter dead end is an overshoot, or the pen's rough edge
KNOT = 0.014  # junctions that are closer are one
HEADING = 0.05  # the stretch over which a branch's direction is taken
GAP, FADED = 0.025, 0.075  # the longest that a pen skips; and that a line fades for, if it goes on in line
CORNER = 0.012  # how far to each side a corner is rounded
BESIDE = 0.011  # a stroke that keeps so close to a longer one only goes over it

SHARPEST = np.radians(30)  # the turn at a junction that still counts as running through
IN_LINE = np.cos(np.radians(10))
SHARPEST_IN_ELLIPSE = np.radians(75)


def strokes_in(ink: Ink) -> list[np.ndarray]:
    """In the picture's pixels. The longest come first, as a body is drawn before its details."""
    branches = branches_of(thinned(ink.mask))
    if len(branches) > MOST_BRANCHES:
        raise Free2CADError(NO_DRAWING)
    for _ in range(2):
        branches = without_spurs(branches, max(SPUR * ink.size, 1.5 * ink.pen))
    branches = without_knots(branches, max(KNOT * ink.size, 2 * ink.pen))
    if not branches:
        raise Free2CADError(NO_DRAWING)
    ends = _Ends.of(branches, ink)
    partners = _partners(branches, ends, ink)
    lines = [_joined(chain, branches, ends, partners, ink) for chain in chains(len(branches), partners)]
    strokes = [_smoothed(line, max(1.5, 0.6 * ink.pen)) for line in lines if length(line) > SPUR * ink.size]
    strokes = _without_repeats(sorted(strokes, key=length, reverse=True), BESIDE * ink.size)
    reach = round(max(CORNER * ink.size, 1.5 * ink.pen))
    strokes = [each if is_ellipse(each) else sharpened(each, reach) for each in strokes]
    # Texture and writing leave only short marks.
    long = [stroke for stroke in strokes if diagonal(stroke) > 0.07 * math.hypot(*ink.mask.shape)]
    if sum(map(length, long)) <= 0.1 * sum(map(length, strokes)):
        raise Free2CADError(NO_DRAWING)
    return [stroke + ink.origin for stroke in strokes]


@dataclass(frozen=True)
class _Ends:
    """A row for each end of each branch. The skeleton is pulled aside there, so its tip is cut off."""

    nodes: np.ndarray
    degrees: np.ndarray  # how many ends meet at the node
    cuts: np.ndarray  # how many points are cut off
    tips: np.ndarray
    starts: np.ndarray  # the first point that is left
    headings: np.ndarray  # outward

    @classmethod
    def of(cls, branches: list[Branch], ink: Ink) -> _Ends:
        at_node = ends_at(branches)
        rows = []
        for end, node in enumerate(node for branch in branches for node in branch.nodes):
            points, degree = leaving(branches, end), len(at_node[node])
            cut = min(round(ink.pen * (1.2 if degree > 1 else 0.7)), len(points) // 3)
            near = points[cut : cut + max(2, int(0.9 * HEADING * ink.size))]
            heading = unit(near[: (len(near) + 3) // 4].mean(axis=0) - near[len(near) // 2 :].mean(axis=0))
            rows.append((node, degree, cut, points[0], points[cut], heading))
        return cls(*map(np.array, zip(*rows, strict=True)))


def _partners(branches: list[Branch], ends: _Ends, ink: Ink) -> Partners:
    """The ends that carry on from each other: round ellipses first, and then the straightest first."""
    gap = max(GAP * ink.size, 3 * ink.pen)
    a, b = KDTree(ends.tips).query_pairs(max(FADED * ink.size, 4 * ink.pen), output_type="ndarray").T
    along, between = unit(ends.headings[a] - ends.headings[b]), ends.starts[b] - ends.starts[a]
    meet = ends.nodes[a] == ends.nodes[b]
    loose = (ends.degrees[a] == 1) & (ends.degrees[b] == 1) & (dot(between, along) > -ink.pen)
    skips = loose & (norms(ends.tips[a] - ends.tips[b]) < gap)
    aims = np.minimum(dot(ends.headings[a], unit(between)), -dot(ends.headings[b], unit(between)))
    lengths = np.array([len(branch.points) for branch in branches])
    faded = loose & ~skips & (aims > IN_LINE) & (2 * norms(between) < lengths[a // 2] + lengths[b // 2])
    for pair in np.flatnonzero(faded):  # unless something stands in front
        way = np.linspace(ends.tips[a[pair]], ends.tips[b[pair]], int(norms(between[pair])))
        skips[pair] = not _inked(way[round(2 * ink.pen) : -round(2 * ink.pen)], ink).any()
    possible = meet | skips
    turns = np.arccos(np.clip(-dot(ends.headings[a], ends.headings[b]), -1, 1))
    costs = turns + 0.3 * abs(cross2(between, along)) / max(0.008 * ink.size, ink.pen)
    costs[meet & (ends.degrees[a] == 2)] = 0

    onward: dict[int, list[int]] = {end: [] for end in range(len(ends.nodes))}
    for one, other in np.column_stack([a, b])[
        possible & (np.minimum(turns, costs) < SHARPEST_IN_ELLIPSE)
    ].tolist():
        onward[one].append(other)
        onward[other].append(one)
    partners = ellipse_partners(branches, onward, ink.size)
    straight = np.flatnonzero(possible & (costs < SHARPEST))
    for one, other in np.column_stack([a, b])[straight[costs[straight].argsort(kind="stable")]].tolist():
        if one not in partners and other not in partners:
            partners |= {one: other, other: one}
    return partners


def _joined(
    chain: list[int], branches: list[Branch], ends: _Ends, partners: Partners, ink: Ink
) -> np.ndarray:
    pieces = [leaving(branches, end)[ends.cuts[end] : -ends.cuts[end ^ 1] or None] for end in chain]
    if chain[0] in partners:
        return _opened(np.vstack(pieces), max(2, round(0.5 * HEADING * ink.size)))
    first, last = (_run_out(ends.starts[end], ends.headings[end], ink) for end in (chain[0], chain[-1] ^ 1))
    return np.vstack([first, *pieces, last])


def _opened(ring: np.ndarray, reach: int) -> np.ndarray:
    """From its sharpest corner round to there again, so that no edge is cut in two."""
    turning = -dot(unit(ring - np.roll(ring, reach, axis=0)), unit(np.roll(ring, -reach, axis=0) - ring))
    start = int(turning.argmax())
    return np.vstack([ring[start:], ring[: start + 1]])


def _run_out(start: np.ndarray, heading: np.ndarray, ink: Ink) -> np.ndarray:
    """Where the pen stopped. A line that merges into another at a shallow angle goes on inside its ink."""
    steps = np.arange(HEADING * ink.size + 2 * ink.pen)
    inked = np.append(_inked(start + steps[:, None] * heading, ink), False).argmin()
    return start + heading * max(inked - 0.5 - ink.pen / 2, 0)


def _inked(points: np.ndarray, ink: Ink) -> np.ndarray:
    columns, rows = np.rint(points).clip(0, np.array(ink.mask.shape[::-1]) - 1).astype(np.intp).T
    return ink.mask[rows, columns]


def _smoothed(line: np.ndarray, blur: float) -> np.ndarray:
    """Without the pixels' steps, and with its ends where they were."""
    points = resample(line, int(length(line)) + 2)
    reach = int(3 * blur)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    points = ndimage.gaussian_filter1d(padded, blur, axis=0, radius=reach)[reach:-reach]
    return resample(points, len(points) // 3 + 2)


def _without_repeats(strokes: list[np.ndarray], beside: float) -> list[np.ndarray]:
    """Without each stroke that only runs along longer ones. They must come longest first."""
    if not strokes:
        return []
    owners = np.repeat(np.arange(len(strokes)), [len(stroke) for stroke in strokes])
    points = np.concatenate(strokes)
    headings = unit(np.concatenate([np.gradient(stroke, axis=0) for stroke in strokes]))
    a, b = KDTree(points).query_pairs(beside, output_type="ndarray").T
    alongside = (owners[a] != owners[b]) & (abs(cross2(headings[a], headings[b])) < 0.5)
    repeated = np.zeros(len(points))
    repeated[np.maximum(a, b)[alongside]] = 1
    shares = np.bincount(owners, repeated) / np.bincount(owners)
    return [stroke for stroke, share in zip(strokes, shares, strict=True) if share < 0.85]
