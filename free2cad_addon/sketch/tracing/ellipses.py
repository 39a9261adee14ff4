"""Chains of branches that make up ellipses.

A cylinder's side leaves its rim along the tangent, so at the junction itself the side looks like the
straighter way on. Only the whole rim shows which way the pen went.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from ..polyline import cross2, dot, length, norms, resample
from .graph import Partners
from .skeleton import Branch

MISFIT = 0.05  # the root mean square, over the longer radius
LEAST_SWEEP = 0.7  # of a turn
MOST_TRIALS = 60  # from one branch


def ellipse_partners(branches: list[Branch], onward: dict[int, list[int]], size: float) -> Partners:
    """`onward` gives the ends with which each end may be joined."""
    lengths = [length(branch.points) for branch in branches]
    samples = [
        resample(each.points, int(100 * long / size) + 2)
        for each, long in zip(branches, lengths, strict=True)
    ]
    seeds = [
        index
        for index, long in enumerate(lengths)
        if long > 0.06 * size and _is_curved(branches[index].points)
    ]
    partners: Partners = {}
    taken: set[int] = set()
    # The best fit goes first: a squat cylinder's whole outline is nearly an ellipse too.
    for _, chain in sorted((_best_chain(seed, samples, onward) for seed in seeds), reverse=True):
        if taken.isdisjoint(members := {end // 2 for end in chain}):
            taken |= members
            for before, after in zip(chain, chain[1:] + chain[:1], strict=True):
                if after in onward[before ^ 1]:
                    partners |= {before ^ 1: after, after: before ^ 1}
    return partners


def is_ellipse(stroke: np.ndarray) -> bool:
    """Beyond doubt: a hexagon fits one less well."""
    misfit, sweep = _fit(resample(stroke, 60))
    return misfit < 0.6 * MISFIT and sweep > LEAST_SWEEP


def _is_curved(points: np.ndarray) -> bool:
    """Whether it turns all along, and not only at a few corners."""
    steps = np.diff(resample(points, 14), axis=0)
    turns = np.arctan2(cross2(steps[:-1], steps[1:]), dot(steps[:-1], steps[1:]))
    return bool(abs(turns.sum()) > 0.7 and np.median(turns) / turns.mean() > 0.4)


def _best_chain(
    seed: int, samples: list[np.ndarray], onward: dict[int, list[int]]
) -> tuple[float, list[int]]:
    """Grow the chain at both ends for as long as it fits an ellipse. Of those that go far round, the best."""
    waiting, tried = deque([[2 * seed]]), set[frozenset[int]]()
    best, best_score = [], 0.0
    while waiting and len(tried) < MOST_TRIALS:
        chain = waiting.popleft()
        members = frozenset(end // 2 for end in chain)
        if members in tried:
            continue
        tried.add(members)
        misfit, sweep = _fit(np.concatenate([samples[index] for index in sorted(members)]))
        if misfit > MISFIT and len(chain) > 1:
            continue
        if misfit <= MISFIT and sweep > LEAST_SWEEP and (score := sweep - 12 * misfit + 1) > best_score:
            best, best_score = chain, score
        waiting += [[*chain, end] for end in onward[chain[-1] ^ 1] if end // 2 not in members]
        waiting += [[end ^ 1, *chain] for end in onward[chain[0]] if end // 2 not in members]
    return best_score, best


def _fit(points: np.ndarray) -> tuple[float, float]:
    """How far the points are from the nearest ellipse, and the share of its turn that they cover."""
    points = points - points.mean(axis=0)
    x, y = points.T / (points.std() + 1e-9)
    a, b, c, d, e = np.linalg.lstsq(
        np.column_stack([x * x, 2 * x * y, y * y, x, y]), np.ones(len(x)), rcond=None
    )[0]
    form = np.array([[a, b], [b, c]])
    scales, axes = np.linalg.eigh(form)
    if scales[0] <= 1e-6:
        return np.inf, 0.0
    centre = np.linalg.solve(form, [-d / 2, -e / 2])
    radii = np.sqrt((1 + centre @ form @ centre) / scales)
    circle = (np.column_stack([x, y]) - centre) @ axes / radii
    distances = (norms(circle) - 1) * norms(circle) / (norms(circle / radii) + 1e-9)
    angles = np.sort(np.arctan2(circle[:, 1], circle[:, 0]))
    gap = np.diff(angles, append=angles[0] + 2 * np.pi).max()
    return float(np.sqrt(np.mean(distances**2)) / radii[0]), float(1 - gap / (2 * np.pi))
