"""One dial, looseness, from a ruler through a careful hand and a designer to a novice."""

from __future__ import annotations

from dataclasses import astuple

import numpy as np

from .budget import Route, automatic_budget, plan, restated
from .hand import Hand
from .ink import Ink
from .order import natural_order

RULER, CAREFUL, DESIGNER, NOVICE = STOPS = (0.0, 0.3, 0.5, 1.0)
# At each stop; the last two are tuned to real drawings, with benchmarks/sketching_hand.py.
HANDS = (
    Hand(0.0),
    Hand(0.6),
    Hand(1.0, turns=5.0, bowing=0.72, lopsidedness=1.8, missing=1.7, overrunning=2.4, lean=0.021),
    Hand(2.5, lopsidedness=1.55, missing=0.95, lean=0.066),
)
STROKES_PER_CURVE = (1.0, 1.0, 1.4, 0.72)  # designers go over their lines; novices run on round corners


def hand_for(looseness: float) -> Hand:
    traits = np.array([astuple(hand) for hand in HANDS]).T
    return Hand(*(float(np.interp(looseness, STOPS, trait)) for trait in traits))


def routes_for(ink: Ink, strokes: int | None, looseness: float) -> list[Route]:
    """What each stroke draws, in order. Without a budget, the part and the hand's habits choose one."""
    habit = float(np.interp(looseness, STOPS, STROKES_PER_CURVE))
    budget = strokes or max(1, round(automatic_budget(ink) * habit))
    routes = plan(ink, budget)
    if looseness > RULER and not ink.has_hidden_lines:  # going over lines again would bury those
        routes += restated(ink, budget - len(routes))
    return natural_order(ink, routes)
