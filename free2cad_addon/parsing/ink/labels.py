"""What the reader says of a whole drawing: which strokes are edges, and the likely views."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Free2CADError
from ...sketch.camera import Camera
from ..networks import sigmoid, softmax
from . import inputs
from .impression import impression
from .tracing import MOST_CURVES, Tracing

SET_ASIDE = 0.15  # the chance of being an edge under which a stroke is a guide line, hatching or a note
LEAST_KEPT = 0.12  # the share of the ink that is edges
LONGEST_MARK = 0.75  # length: a longer line is an edge, though a thin rod's edges look like hatching
FEWEST_MARKS = 0.2  # length of lines in all: a stray tick or a lone ring is left to the search


@dataclass(frozen=True)
class Labels:
    """Chances."""

    edge: np.ndarray  # (strokes,) of each stroke's drawing an edge
    views: np.ndarray  # of each view in the table
    perspectives: np.ndarray  # and of each strength of perspective
    hidden_lines: float  # of their being drawn

    @property
    def set_aside(self) -> list[int]:
        return np.flatnonzero(self.edge < SET_ASIDE).tolist()


def label(tracing: Tracing, camera: Camera | None, edges: Sequence[int] = ()) -> Labels | None:
    """None without networks, and for more ink than can be seen at once. `edges` are strokes known to be."""
    try:
        if not tracing.networks or not 0 < len(tracing.curves) < MOST_CURVES:
            return None
    except Free2CADError:  # its separate objects may each be within the limit
        return None
    curves, count = tracing.curves, len(tracing.sketch.strokes)
    seen = impression(tracing.networks.reader, curves, camera)
    strokes, lengths = [curve.stroke for curve in curves], np.array([curve.length for curve in curves])
    marks = np.bincount(strokes, lengths * sigmoid(-seen.labels[:, inputs.EDGE]), count)
    sizes = np.bincount(strokes, lengths, count)
    edge = 1 - marks / (sizes + 1e-9)
    edge[[*edges, *(curve.stroke for curve in curves if curve.straight and curve.length > LONGEST_MARK)]] = 1
    lines = np.bincount(strokes, lengths * [curve.straight for curve in curves], count)
    if lines[edge < 0.5].sum() < FEWEST_MARKS or (edge >= SET_ASIDE) @ sizes < LEAST_KEPT * sizes.sum():
        edge[:] = 1
    return Labels(
        edge,
        softmax(seen.whole[inputs.VIEW]),
        softmax(seen.whole[inputs.PERSPECTIVE]),
        float(sigmoid(seen.whole[inputs.HIDDEN_LINES])),
    )
