"""What a caller asks of one parse."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..cad.program import Program
from ..runtime import Network
from .ink.labels import Labels
from .model import HiddenLines
from .networks import Networks


@dataclass(frozen=True)
class Settings:
    networks: Networks | None
    regularise: bool = True
    context: Program = field(default_factory=Program)
    together: Sequence[Sequence[int]] = ()
    runner_up: int = 0  # which whole reading is wanted, if not the best
    labels: Labels | None = None  # of the whole drawing
    hidden_lines: HiddenLines | None = None  # if the rest of the drawing has shown how many are drawn
    glance: bool = False  # asks for one brief pass

    @property
    def ranker(self) -> Network | None:
        return self.networks.ranker if self.networks else None

    @property
    def has_context(self) -> bool:
        return bool(self.context.operations) or self.context.base is not None
