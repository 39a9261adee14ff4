"""Which proposals are worth placing on a reading, and which placings are worth a boolean."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .placing import Placer, Placing, grounded, has_depth
from .proposals import Proposals
from .reading import Reading

BARE_WEIGHTS = {True: np.array([0.4, 0.4, 0.4]), False: np.array([0.55, 0.08, 0.08])}  # by hidden lines


def open_ink(reading: Reading) -> np.ndarray:
    """The weight of each cell that is still to be explained."""
    return reading.scene.ink.weight * (1 - reading.explained / 0.8).clip(0, 1)


def promise(reading: Reading, pool: Proposals) -> np.ndarray:
    """For each proposal, the ink that it would add, less its edges without ink."""
    ink = reading.scene.ink
    waiting = open_ink(reading)
    gain = pool.cover @ waiting.astype(np.float32)
    bare = pool.bare @ BARE_WEIGHTS[reading.scene.hidden_lines]
    stale = pool.cover @ (ink.weight - waiting).astype(np.float32)
    score = gain * (gain / (gain + bare + 0.25 * stale + 1e-9)) ** (1.0 if reading.prisms else 0.5)
    # People tend to begin an operation before those that stand on it.
    unexplained = np.flatnonzero((reading.curves_explained < 0.4) & (ink.lengths > 0.04))
    if len(unexplained):
        score *= 1 + 0.4 * pool.curves[:, unexplained[0]]
    return np.where(gain > 0.025, score, 0)


def shortlist(reading: Reading, pool: Proposals, count: int) -> list[int]:
    """The most promising proposals, one of each family."""
    score = promise(reading, pool)
    picked: dict[object, int] = {}
    for index in np.argsort(-score, kind="stable")[: np.count_nonzero(score > 0)].tolist():
        if not reading.is_empty or has_depth(pool.prisms[index]):
            picked.setdefault(pool.family[index], index)
        if len(picked) == count:
            break
    return list(picked.values())


def doubt(placing: Placing) -> float:
    """What a placing costs before any ink is compared: it settles readings that look the same."""
    prism = placing.prism
    cost = 0.1 * (not prism.on_front) + 0.03 * placing.snapped_by
    if placing.support < 1:
        cost += (0.09 - 0.04 * placing.support) * (0.5 if placing.flush_sides else 1.0)
    return cost - 0.025 * (placing.flush_end and not prism.adds)


def candidates(
    reading: Reading, pool: Proposals, sources: list[int], placer: Placer | None
) -> list[tuple[float, Placing]]:
    """Placings of these proposals, each with its merit."""
    score, found = promise(reading, pool), []
    for source in sources:
        proposal = replace(pool.prisms[source], source=source)
        placings = (
            placer.placings(proposal) if placer else [Placing(grounded(proposal, reading.scene.camera))]
        )
        for placing in placings:
            cost = doubt(placing)
            placed = replace(placing, prism=replace(placing.prism, doubt=cost))
            found.append((float(score[source] * np.exp(-4 * cost)), placed))
    return sorted(found, key=lambda pair: -pair[0])
