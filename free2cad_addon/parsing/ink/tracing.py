"""A sketch's strokes as curves on the parser's own page."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...runtime import Network
from ...sketch.camera import Camera
from ...sketch.curves import Curve, Trace, corners_by_rule, cut, trace
from ...sketch.page import Page
from ...sketch.sketch import Sketch
from ..networks import Networks, sigmoid
from .features import point_inputs

MOST_CURVES = 400  # in one object; the shortest beyond that go unexplained
MOST_INK = 150  # diagonals of it


@dataclass(frozen=True)
class Tracing:
    sketch: Sketch
    page: Page
    networks: Networks | None

    @classmethod
    def of(cls, sketch: Sketch, networks: Networks | None) -> Tracing:
        return cls(sketch, Page.of(sketch), networks)

    @cached_property
    def drawn(self) -> list[int]:
        return [index for index, stroke in enumerate(self.sketch.strokes) if len(stroke)]

    def only(self, strokes: Iterable[int], camera: Camera | None = None) -> Tracing:
        """These strokes on a page of their own, and in another view if one is given."""
        kept = sorted(set(strokes))
        if kept == self.drawn and camera is None:
            return self
        return Tracing.of(replace(self.sketch.only(kept), camera=camera or self.sketch.camera), self.networks)

    @cached_property
    def curves(self) -> list[Curve]:
        traced = trace(self.page.strokes(self.sketch), MOST_INK)
        found = (
            cut_with_network(traced, self.networks.strokes)
            if self.networks
            else cut(traced, corners_by_rule(traced))
        )
        longest = np.argsort([-curve.length for curve in found], kind="stable")[:MOST_CURVES]
        return [found[index] for index in sorted(longest)]


def cut_with_network(traced: Trace, network: Network) -> list[Curve]:
    corners, straight = sigmoid(network(**point_inputs(traced))[0]).T
    return cut(traced, corners, straight)
