"""The chance that a reading is the part that was meant: a logistic model of its fit and its search."""

from __future__ import annotations

import json
from functools import cache

import numpy as np

from ...runtime import WEIGHTS
from ..check.reading import Reading
from ..ink.labels import Labels
from ..networks import sigmoid
from ..tolerances import AGREES, CELL, NOTICEABLE, PROMISING
from .hypotheses import Hypothesis

CALIBRATION = WEIGHTS / "confidence.json"
SURE = 0.55  # the chance from which the parser says that it is


def measures(reading: Reading, found: Hypothesis, labels: Labels | None) -> dict[str, float]:
    """Each is about 1 where it begins to matter."""
    ink, prisms, sight = reading.scene.ink, reading.prisms, abs(reading.scene.camera.back)
    doubts, owned = np.array([prism.doubt for prism in prisms]), reading.by_owner(ink.weight) + CELL
    agreed, draft = reading.by_owner(ink.weight * reading.explained) / owned, found.draft
    lost = ink.by_curve(ink.weight / ink.size) * ink.lengths * (reading.curves_explained < AGREES)
    bores = sum(not prism.adds and prism.shape.is_circle for prism in prisms)
    amounts = {
        "looseness": ink.looseness - 1,
        "misfit": reading.misfit / ink.weight.sum() / PROMISING,
        "unexplained": reading.unexplained / PROMISING,
        "longest_unexplained": lost.max() / PROMISING,
        "missed": reading.missed / PROMISING,
        "bare_edges": reading.blame.sum() / PROMISING,
        "doubled_edges": reading.doubled / PROMISING,
        "worst_fit": (1 - agreed.min()) / PROMISING,
        "smallest_feature": PROMISING / owned.min(),
        "doubt": doubts.sum() / NOTICEABLE,
        "greatest_doubt": doubts.max() / NOTICEABLE,
        "view_doubt": found.doubt / PROMISING,
        "intricacy": sum(prism.intricacy for prism in prisms) / NOTICEABLE,
        "operations": sum(not prism.is_copy for prism in prisms) - 1,
        "effort": found.search.budget.spent / len(ink.curves),
        "surprise": draft.surprise if draft else 0,
        "vagueness": draft.vagueness / len(draft.rows) if draft else 0,
        "doubtful_marks": labels.doubt if labels else 0,
        "clutter": 1 - ink.weight.sum() / ink.size.sum(),
        "edge_on": PROMISING / (sight.min() + CELL),
    }
    facts = {
        "always": True,
        "drafted": draft is not None,
        "no_view": not found.has_view,
        "hidden_lines": reading.scene.hidden_lines == "all",
        "on_a_part": not reading.scene.context.is_empty(),
        "not_extruded": not all(prism.is_straight for prism in prisms),
        "stray_hole": reading.scene.context.is_empty() and reading.solid.genus() > bores,
        "loose_piece": reading.has_loose_piece,
        "from_behind": not all(prism.on_front for prism in prisms),
    }
    return {name: float(np.log1p(max(value, 0))) for name, value in amounts.items()} | {
        name: float(fact) for name, fact in facts.items()
    }


def chance(measured: dict[str, float]) -> float:
    return float(sigmoid(np.array(sum(weight * measured[name] for name, weight in _weights().items()))))


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(CALIBRATION.read_text()))
