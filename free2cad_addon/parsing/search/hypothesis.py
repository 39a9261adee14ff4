"""One search, with what its starting point costs."""

from __future__ import annotations

from dataclasses import dataclass

from ..check.reading import Reading
from ..draft.writing import Draft
from ..tolerances import ALIGNED
from .rework import Search

ASKEW = 0.08  # cost, of a side or two: of two views, the one in which the body is square and stands is meant


@dataclass(frozen=True)
class Hypothesis:
    search: Search
    doubt: float
    draft: Draft | None = None  # that it began with; if none, its view came from the lines alone

    @property
    def best(self) -> Reading:
        return self.search.best

    @property
    def cost(self) -> float:
        askew = 0
        for body in self.best.prisms[: self.draft is None]:
            square = abs(body.planes[0][2:]).max(axis=1) > ALIGNED**0.5
            askew = 0 if body.shape.is_regular and square.any() else min(2, int((~square).sum()))
            askew += 2 * (not body.can_stand)
        return self.best.cost + self.doubt + ASKEW * askew
