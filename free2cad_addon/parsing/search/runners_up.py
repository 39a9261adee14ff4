"""Other whole parts that a drawing may show: under other views, or as other programs."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from ...cad.bodies import bounds
from ...sketch.camera import Camera
from ..check.reading import Reading
from ..view.likely import likely_views
from .hypotheses import Hypotheses
from .hypothesis import Hypothesis

MOST_READINGS = 5
OTHER_PROPORTIONS = 1.3  # one length against another: the same operations then make another part
FAR_BEHIND = 0.35  # the share of the ink, by which a reading that costs more is no runner-up


def in_place(
    hypotheses: Hypotheses, best: Hypothesis, known: Camera | None, place: int
) -> Generator[None, None, Hypothesis]:
    """The best has place 0, and comes round again after the last."""
    found = yield from hypotheses.every_draft(known)
    for view in likely_views(hypotheses.ink, hypotheses.settings.labels, known):
        found.append((yield from hypotheses.begun(view)))
    distinct, limit = [best], best.cost + FAR_BEHIND * hypotheses.ink.weight.sum()
    for each in sorted(found, key=lambda each: each.cost):
        if each.cost < limit and not each.best.is_empty:
            distinct += [each] * all(_differ(each.best, other.best) for other in distinct)
    return distinct[place % min(len(distinct), MOST_READINGS)]


def _differ(one: Reading, other: Reading) -> bool:
    forms, sizes = [], []
    for reading in (one, other):
        forms.append(sorted((p.adds, type(p).__name__, len(p.shape.corners)) for p in reading.prisms))
        *across, height = np.ptp(bounds(reading.solid), axis=0)
        sizes.append(np.log([*sorted(across), height]))
    return forms[0] != forms[1] or bool(np.ptp(sizes[0] - sizes[1]) > np.log(OTHER_PROPORTIONS))
