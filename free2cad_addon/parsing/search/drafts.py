"""The drafter's programs, fitted to the ink together with their views."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...runtime import Network
from ...sketch.camera import Camera
from ..check.reading import Reading, Scene
from ..draft.building import built
from ..draft.writing import Draft, write
from ..ink.cells import Ink
from ..kinds.blended import Blended
from ..prism import Prism
from ..tolerances import NOTICEABLE
from ..view.adjust import FIXED_VIEW, FREE_VIEW, Adjusted

DRAFTS = 16  # written by chance, if the likeliest will not do
CERTAIN = 0.7  # the surprise under which it may
# Each step of the fit: how many drafts go on, and from how many tolerances away the ink pulls at them.
STEPS = ((8, 5), (6, 3.5), (5, 2.5), (4, 1.8), (3, 1.3), (2, 1), (2, 1), (2, 1))
SURPRISE_COST = 0.035  # for each factor of e against a draft's words, times the looseness squared
VAGUENESS_SAY = 0.15  # of its numbers, against its words


@dataclass(frozen=True)
class Fitted:
    adjusted: Adjusted
    draft: Draft

    @property
    def reading(self) -> Reading:
        return self.adjusted.reading

    @property
    def will_do(self) -> bool:
        return self.reading.is_settled and self.draft.surprise <= CERTAIN

    @property
    def cost(self) -> float:
        surprise = self.draft.surprise + VAGUENESS_SAY * self.draft.vagueness
        return self.reading.cost + SURPRISE_COST * surprise * self.reading.scene.ink.looseness**2


@dataclass
class Drafts:
    drafter: Network
    memory: np.ndarray
    scene: Scene  # but for its camera
    known: Camera | None
    found: list[Fitted] = field(default_factory=list)  # best first

    def best(self, wanted: int = 1) -> Generator[None, None, list[Fitted]]:
        yield from self._fit((yield from write(self.drafter, self.memory, 1)), wanted)
        if wanted > 1 or not self.found or not self.found[0].will_do:
            drafts = yield from write(self.drafter, self.memory, DRAFTS, np.random.default_rng(0))
            yield from self._fit(drafts, wanted)
        return self.found[:wanted]

    def _fit(self, drafts: list[Draft], wanted: int) -> Iterator[None]:
        ink, freedom = self.scene.ink, FIXED_VIEW if self.known else FREE_VIEW
        inks, fitting = [ink.loosened(width) if width > 1 else ink for _, width in STEPS], []
        tried = {each.draft.key for each in self.found}
        for draft in {each.key: each for each in drafts if each.key not in tried}.values():
            camera, prisms = built(draft.rows, self.known) or (self.scene.camera, [])
            sharp = [each.sharp if isinstance(each, Blended) else each for each in prisms]
            # An edge that was drawn twice looks like a small blend, and a blend's borders cost little.
            forms = [sharp] if sharp == prisms or not _shows(prisms, ink) else [prisms, sharp]
            for form in filter(None, forms):
                reading = Reading(replace(self.scene, ink=inks[0], camera=camera), form)
                fitting.append(Fitted(Adjusted(reading, 0 * freedom.stiffness), draft))
                yield
        for (count, _), judge in zip(STEPS, [*inks[1:], ink], strict=True):
            before, fitting = _best_first(fitting)[: max(count, wanted)], []
            for each in before:
                after = replace(each, adjusted=each.adjusted.stepped(freedom, judge))
                if each.reading.scene.ink is ink and after.cost > each.cost - NOTICEABLE:
                    self.found.append(min(each, after, key=lambda one: one.cost))
                else:
                    fitting.append(after)
                yield
        self.found = _best_first([each for each in self.found + fitting if _shows(each.reading.prisms, ink)])


def _shows(prisms: Sequence[Prism], ink: Ink) -> bool:
    return all(each.shows(ink.tolerance) for each in prisms if isinstance(each, Blended))


def _best_first(found: list[Fitted]) -> list[Fitted]:
    return sorted(
        (each for each in found if each.cost < np.inf and not each.reading.is_empty),
        key=lambda each: each.cost,
    )
