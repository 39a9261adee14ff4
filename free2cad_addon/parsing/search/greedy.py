"""The greedy pass: add the most appealing operation, again and again, while one helps."""

from __future__ import annotations

import heapq
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ...runtime import Network
from ..check.reading import Reading, Scene
from ..prism import Prism
from ..propose.pool import Pool
from ..tidy.fit import refine
from ..tolerances import NOTICEABLE, PROMISING, SETTLED
from .budget import Budget
from .ranking import HOPELESS, IN_TURN, Candidate, Ranking


class Effort(NamedTuple):
    """How hard a reading's ways on are looked for."""

    placed: int  # proposals
    checked: int  # placings
    convincing: float  # the log-chance of a step that ends the looking


GLANCE, QUICK, HARD = Effort(1, 2, -0.3), Effort(4, 3, -0.7), Effort(12, 8, 0.0)
PLACED_AT_ONCE = 3
CLEARLY = 2.0  # the lead in log-chance at which a placing needs no rival checked
FORK_PRICES = (
    1.5,
    0.15,
    0.5,
)  # to rank forks: the chance of the step taken, each operation before, each return
Steps = Generator[None, None, Reading]


@dataclass(frozen=True)
class Step:
    """A checked way on from a reading."""

    child: Reading
    gain: float
    chance: float  # its logarithm, from the network or the rules
    appeal: float


@dataclass
class Fork:
    """What is known of the ways on from one reading."""

    ranking: Ranking
    looked: int = 0  # the effort so far, as its `placed`
    placed: set[int] = field(default_factory=set)
    waiting: list[Candidate] = field(default_factory=list)
    seen: set[tuple[int, ...]] = field(default_factory=set)
    steps: list[Step] = field(default_factory=list)  # those that help, best first
    taken: list[Prism] = field(default_factory=list)


class Greedy:
    """Remembers the best reading, and the forks on the way to it."""

    def __init__(self, scene: Scene, pool: Pool, ranker: Network | None) -> None:
        self.scene, self.pool, self.ranker, self.budget = scene, pool, ranker, Budget(scene)
        self.start = self.best = Reading(scene, ())
        self.efforts, self.most_prisms = [GLANCE, QUICK, HARD] if ranker else [QUICK, HARD], math.inf
        self.forks: dict[object, Fork] = {}
        self.returns: list[tuple[float, int, Fork]] = []  # a heap, by regret
        self.refined: dict[object, Reading] = {}
        self._order = count()
        self._barren: set[frozenset[int]] = set()  # curves that a hard look made nothing of

    @property
    def checks_left(self) -> float:
        return self.budget.left(self.best.left_over)

    def keep(self, reading: Reading) -> None:
        if reading.cost < self.best.cost - SETTLED:
            self.budget.advanced_at = self.budget.spent
        if reading.cost < self.best.cost - 1e-6:
            self.best = reading

    def check(self, like: Reading, prisms: list[Prism]) -> Reading:
        self.budget.spent += 1
        return like.with_prisms(prisms)

    def refine(self, reading: Reading, first: int = 0) -> Reading:
        key = reading.key, first
        if key not in self.refined or self.refined[key].cost > reading.cost:
            self.budget.spent += 2
            self.refined[key] = refine(reading, first)
            self.refined.setdefault((self.refined[key].key, first), self.refined[key])
        return self.refined[key]

    def descend(self, reading: Reading, regret: float = 0.0, avoided: tuple[Prism, ...] = ()) -> Steps:
        """The first step is like none of `avoided`."""
        while True:
            self.keep(reading)
            known = len(reading.prisms)
            spent = self.checks_left < -3 * len(self.scene.ink.curves)
            if spent or reading.left_over < SETTLED or known >= self.most_prisms:
                return reading
            fork = self.forks.get(reading.key) or Fork(Ranking(reading, self.pool, self.ranker))
            self.forks[reading.key] = fork
            step = yield from self._choose(fork, avoided)
            self.budget.spent += 1
            if step is None:
                self.keep(reading := self.refine(reading))
                yield
                return reading
            if not fork.taken or avoided == tuple(fork.taken):
                counts = math.exp(step.chance), known, len(fork.taken) + 0.5
                price = sum(a * b for a, b in zip(FORK_PRICES, counts, strict=True))
                heapq.heappush(self.returns, (regret + price, next(self._order), fork))
            fork.taken.append(step.child.prisms[-1])
            # Now and then everything is refined together, and otherwise only what is new.
            reading, avoided = self.refine(step.child, 0 if known in (2, 5, 8, 16, 32) else known), ()
            yield

    def _choose(self, fork: Fork, avoided: tuple[Prism, ...]) -> Generator[None, None, Step | None]:
        reading, efforts, step = fork.ranking.reading, self.efforts, None
        # Ink that a hard look made nothing of is seldom explained by a reading that is no better.
        if reading.cost > self.best.cost - 2 * NOTICEABLE and any(
            reading.waiting <= each for each in self._barren
        ):
            efforts = efforts[: 1 + bool(avoided)]
        for effort in efforts:
            yield from self.look(fork, effort)
            step = next((s for s in fork.steps if not any(map(s.child.prisms[-1].is_like, avoided))), None)
            if step and self._convinces(step, effort):
                break
        if step is None and effort is HARD and not avoided:
            self._barren.add(frozenset(reading.waiting))
        return step

    def _convinces(self, step: Step, effort: Effort) -> bool:
        by_rule = step.gain > PROMISING and step.child.blame[-1] < step.gain / 3
        return step.chance > effort.convincing if self.ranker else by_rule

    def look(self, fork: Fork, effort: Effort) -> Iterator[None]:
        """Propose, place the likeliest proposals, and check the likeliest placings."""
        if fork.looked >= effort.placed:
            return
        fork.looked, ranking, budget = effort.placed, fork.ranking, self.budget
        reading = ranking.reading
        budget.spent += 2 * (effort is HARD) * (yield from self.pool.grow(reading, effort is HARD))
        sources = [
            source for source in ranking.shortlist(HOPELESS)[: effort.placed] if source not in fork.placed
        ]
        fork.placed.update(sources)
        fork.waiting += ranking.holes()[: effort.checked] if effort is QUICK else []
        for start in range(0, len(sources), PLACED_AT_ONCE):
            fork.waiting += ranking.candidates(sources[start : start + PLACED_AT_ONCE])
            yield
        fork.waiting.sort(key=lambda candidate: candidate.merit)
        budget.spent += 1 + len(sources) // 2
        began = budget.spent
        while fork.waiting and budget.spent < began + effort.checked:
            chance, prism = fork.waiting[-1].chance, fork.waiting[-1].prism
            outshone = effort is not HARD and fork.steps and fork.steps[0].chance > chance + CLEARLY
            if outshone or (chance < HOPELESS - 1 and budget.spent > began + 1):
                break
            fork.waiting.pop()
            if prism.key not in fork.seen:
                fork.seen.add(prism.key)
                child = self.check(reading, [*reading.prisms, prism])
                if (gain := reading.cost - child.cost) > 0:
                    in_turn = IN_TURN * float(child.curves_explained[ranking.earliest[:1]].sum())
                    fork.steps.append(Step(child, gain, chance, chance + math.log(gain) + in_turn))
                    fork.steps.sort(key=lambda step: -step.appeal)
                yield
