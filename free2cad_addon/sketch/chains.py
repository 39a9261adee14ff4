"""The strokes of a flat drawing, joined end to end. Lengths are fractions of the drawing's diagonal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..errors import Free2CADError
from .curves import SHORTEST
from .polyline import diagonal, distances_along, length, norms, resample

MOST_STROKES = 200
MOST_INK = 40.0
STEP = 0.004
WIDEST_GAP = 0.12  # between two strokes that join
CLOSES = 0.09  # of its length: the widest gap in a loop
OVERSHOOT = 0.3  # what a length of ink that is cut off at a joint costs, against a gap as long
OVERDRAWN = 0.014  # the mean distance of a stroke from the one that it goes over

End = tuple[int, int]  # a stroke, and 0 for its start or 1 for its end


@dataclass(frozen=True, eq=False)
class Chain:
    points: np.ndarray  # (n, 2) in the strokes' own units; a closed one repeats its first
    strokes: tuple[int, ...]
    closed: bool


def chains_of(strokes: Sequence[np.ndarray]) -> list[Chain]:
    """The largest first. Overshoots are cut off, what is drawn twice counts once, and dots are left out."""
    if len(strokes) > MOST_STROKES:
        raise Free2CADError(f"There are {len(strokes)} new strokes; a flat figure may have {MOST_STROKES}.")
    size = diagonal(np.concatenate(strokes)) if strokes else 0.0
    if sum(map(length, strokes)) > MOST_INK * size:
        raise Free2CADError("There is too much ink for a flat figure. Erase the shading and scribbles.")
    lines: dict[int, np.ndarray] = {}
    drawn: dict[int, list[int]] = {}
    for index in sorted(range(len(strokes)), key=lambda index: -length(strokes[index])):
        if (reach := length(strokes[index])) > SHORTEST * size:
            line = _once_round(resample(strokes[index] / size, max(60, int(reach / size / STEP))))
            under = next((k for k, other in lines.items() if _goes_over(line, other, OVERDRAWN)), index)
            lines.setdefault(under, line)
            drawn.setdefault(under, []).append(index)
    joints, found, waiting = _joints(lines), [], set(lines)
    ends = [(index, end) for index in lines for end in (0, 1)]
    for start in sorted(ends, key=lambda end: end in joints):
        pieces, members, (index, end) = [], [], start
        while index in waiting:
            waiting.remove(index)
            first, last = (joints.get((index, each), (None, 0))[1] for each in (end, 1 - end))
            pieces.append(lines[index][:: 1 - 2 * end][first : len(lines[index]) - last])
            members += drawn[index]
            index, end = joints.get((index, 1 - end), (start, 0))[0]
        if pieces:
            points = np.concatenate(pieces + [pieces[0][:1]] * (start in joints)) * size
            found.append(Chain(points, tuple(sorted(members)), start in joints))
    return sorted(found, key=lambda chain: -diagonal(chain.points))


def _goes_over(line: np.ndarray, other: np.ndarray, distance: float) -> bool:
    gaps = norms(line[:: len(line) // 24 or 1, None] - other).min(axis=1)
    return bool(gaps.mean() < min(distance, 0.12 * diagonal(line)) and gaps.max() < 3 * distance)


def _once_round(line: np.ndarray) -> np.ndarray:
    """Of a ring that the pen went round several times."""
    x, y = (line - line.mean(axis=0)).T
    turns = abs(np.unwrap(np.arctan2(y, x)) - np.arctan2(y[0], x[0])) / (2 * np.pi)
    cut = int((turns > 1.15).argmax())
    return (
        line[:cut] if turns[-1] > 1.3 and _goes_over(line[cut:], line[:cut], 0.1 * diagonal(line)) else line
    )


def _joints(lines: dict[int, np.ndarray]) -> dict[End, tuple[End, int]]:
    """For each end that is joined, the end that it meets and how many of its own points are cut off."""
    tails = {}
    for index, line in lines.items():
        for end in (0, 1):
            tail = line[:: 1 - 2 * end][: min(len(line) // 3, 60)]
            tails[index, end] = tail, distances_along(tail)
    options = []
    for one, other in combinations(tails, 2):
        (a, along_a), (b, along_b) = tails[one], tails[other]
        if norms(a[0] - b[0]) < WIDEST_GAP + along_a[-1] + along_b[-1]:
            costs = norms(a[:, None] - b) + OVERSHOOT * (along_a[:, None] + along_b)
            options.append((float(costs.min()), one, other, divmod(int(costs.argmin()), len(b))))
    joints: dict[End, tuple[End, int]] = {}
    members = {index: {index} for index in lines}
    for cost, one, other, (cut, other_cut) in sorted(options):
        together = members[one[0]] | members[other[0]]
        closes = other[0] in members[one[0]]
        most = CLOSES * sum(length(lines[index]) for index in together) if closes else WIDEST_GAP
        if cost < min(most, 2 * WIDEST_GAP) and one not in joints and other not in joints:
            joints[one], joints[other] = (other, cut), (one, other_cut)
            members |= dict.fromkeys(together, together)
    return joints
