"""The chance that a reading is the part that was meant: a logistic model of its fit and its search."""

from __future__ import annotations

import json
from functools import cache

import numpy as np

from ...runtime import WEIGHTS
from ..check.reading import Reading
from ..networks import sigmoid
from ..tolerances import NOTICEABLE, PROMISING
from .hypothesis import Hypothesis

CALIBRATION = WEIGHTS / "confidence.json"
# The chance from which the parser says that it is sure, without hidden lines and with them. What is out of
# sight is always in some doubt, and a warning on every such drawing would tell nothing.
SURE = (0.5, 0.75)


def measures(reading: Reading, found: Hypothesis) -> dict[str, float]:
    """Each is about 1 where it begins to matter."""
    ink, prisms, draft = reading.scene.ink, reading.prisms, found.draft
    owners, count = reading.edge_owners[reading.edge] + 1, len(prisms) + 1
    in_sight = np.bincount(owners, reading.due > 0, count) / (np.bincount(owners, minlength=count) + 1)
    bores = sum(not prism.adds and prism.shape.is_circle for prism in prisms)
    amounts = {
        "looseness": ink.looseness - 1,
        "left_over": reading.left_over / PROMISING / ink.looseness**2,
        "longest_unexplained": reading.lost_curves.max() / PROMISING,
        "bare_edges": reading.blame.sum() / PROMISING,
        "doubled_edges": reading.doubled / PROMISING,
        "most_hidden": (1 - in_sight[1:].min()) / PROMISING,
        "cuts": sum(not prism.adds and not prism.is_copy for prism in prisms[1:]),
        "doubt": sum(prism.doubt for prism in prisms) / NOTICEABLE,
        "view_doubt": found.doubt / PROMISING,
        "effort": found.search.budget.spent / len(ink.curves),
        "surprise": draft.surprise if draft else 0,
        "vagueness": draft.vagueness if draft else 0,
    }
    facts = {
        "always": True,
        "drafted": draft is not None,
        "hidden_lines": reading.scene.hidden_lines == "all",
        "on_a_part": not reading.scene.context.is_empty(),
        "not_extruded": not all(prism.is_straight for prism in prisms),
        "stray_hole": reading.scene.context.is_empty() and reading.solid.genus() > bores,
        "from_behind": not all(prism.on_front for prism in prisms),
    }
    return {name: float(np.log1p(max(value, 0))) for name, value in amounts.items()} | {
        name: float(fact) for name, fact in facts.items()
    }


def chance(reading: Reading, found: Hypothesis) -> float:
    if reading.is_empty or not reading.prisms:
        return 0.0
    measured = measures(reading, found)
    return float(sigmoid(np.array(sum(weight * measured[name] for name, weight in _weights().items()))))


def is_sure(reading: Reading, found: Hypothesis) -> bool:
    return chance(reading, found) > SURE[reading.scene.hidden_lines == "all"]


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(CALIBRATION.read_text()))
