"""Numbers read from ink, made what they were meant to be: equal, on a guide, or round."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def groups_of(values: np.ndarray, slack: np.ndarray | float) -> list[np.ndarray]:
    """The indices of values that are nearly equal. No group is wider than the least slack in it."""
    slacks, waiting, found = np.broadcast_to(slack, values.shape), [np.argsort(values)], []
    while waiting and len(values):
        group = waiting.pop()
        if np.ptp(values[group]) <= slacks[group].min():
            found.append(group)
        else:
            waiting += np.split(group, [int(np.diff(values[group]).argmax()) + 1])
    return found


@dataclass(frozen=True)
class Scale:
    """Along one direction."""

    slack: float  # how far the hand may miss
    step: float = 0.0  # of round numbers; 0 keeps them as drawn
    guides: Sequence[float] = ()  # where the part's edges and axes are; round numbers count from the nearest

    def distance_to_guide(self, value: float) -> float:
        return min((abs(guide - value) for guide in self.guides), default=np.inf)

    def is_on_guide(self, value: float) -> bool:
        return self.distance_to_guide(value) <= self.slack

    def meant(self, value: float, reach: bool = True) -> float:
        """On the nearest guide, if it may `reach` for that and nearly is; else a round distance from it."""
        datum = min(self.guides, key=lambda guide: abs(guide - value), default=0.0)
        if reach and self.is_on_guide(value):
            return datum
        return datum + round((value - datum) / self.step) * self.step if self.step else value

    def aligned(self, values: np.ndarray, slack: np.ndarray | None = None) -> np.ndarray:
        found = np.array(values, float)
        for group in groups_of(found, self.slack if slack is None else slack):
            found[group] = self.meant(float(found[group].mean()))
        return found

    def sizes(self, values: np.ndarray, share: float) -> np.ndarray:
        """Equal where they differ by less than that share, and round, but never nothing."""
        found = np.array(values, float)
        for group in groups_of(found, share * found):
            size = float(found[group].mean())
            step = self.step / 10 if size < 2 * self.step else self.step
            found[group] = max(round(size / step), 1) * step if step else size
        return found
