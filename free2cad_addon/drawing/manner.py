"""One dial, looseness, from a ruler through a careful hand and a designer to a novice."""

from __future__ import annotations

import numpy as np

from .budget import Route, automatic_budget, plan, restated
from .hand import Hand
from .ink import Ink
from .order import natural_order

RULER, CAREFUL, DESIGNER, NOVICE = STOPS = (0.0, 0.3, 0.5, 1.0)
# At each stop. Designers circle an ellipse and go over their lines; novices run on round corners instead.
ERRORS = (0.0, 0.6, 1.0, 2.5)
MOST_TURNS = (1.0, 1.0, 5.0, 1.0)
STROKES_PER_CURVE = (1.0, 1.0, 1.4, 0.7)


def hand_for(looseness: float) -> Hand:
    errors, turns = (float(np.interp(looseness, STOPS, row)) for row in (ERRORS, MOST_TURNS))
    return Hand(errors, turns=turns)


def routes_for(ink: Ink, strokes: int | None, looseness: float) -> list[Route]:
    """What each stroke draws, in order. Without a budget, the part and the hand's habits choose one."""
    habit = float(np.interp(looseness, STOPS, STROKES_PER_CURVE))
    budget = strokes or max(1, round(automatic_budget(ink) * habit))
    routes = plan(ink, budget)
    if looseness > RULER and not ink.has_hidden_lines:  # going over lines again would bury those
        routes += restated(ink, budget - len(routes))
    return natural_order(ink, routes)
