"""The greedy pass over readings. It is budgeted in checks, not seconds, so a drawing has one answer."""

from __future__ import annotations

import heapq
import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from ..runtime import Network
from .blocking import blocks
from .choices import IN_TURN, Candidate, Chooser
from .prism import Prism
from .proposals import Proposals
from .reading import Reading, Scene
from .refining import refine

SETTLED = 0.035  # a reading with less than this left over needs no more work
LOOSE = 1.5  # a hand's looseness, above which its lines may never meet
HALF_SEEN = 2.2  # times the budget, where a drawing shows only the front of each operation
STRETCH = 1.7  # times the budget, at the most
GLANCE, QUICK, HARD = 1, 2, 3  # how hard a reading's ways on are looked for
PLACED = {GLANCE: 1, QUICK: 4, HARD: 12}  # proposals in one look
PLACED_AT_ONCE = 3
CHECKED = {GLANCE: 2, QUICK: 3, HARD: 8}  # and placings
CONVINCING = {GLANCE: -0.3, QUICK: -0.7, HARD: 0.0}  # the log-chance of a step that ends the looking
HOPELESS = -5.0  # the log-chance under which a proposal is not placed, nor a placing checked
CLEARLY = 2.0  # the lead in log-chance at which a placing needs no rival checked
Steps = Generator[None, None, Reading]


@dataclass(frozen=True)
class Step:
    """A checked way on from a reading."""

    child: Reading
    gain: float
    chance: float  # its logarithm, from the network or the rules
    in_turn: float  # how far it explains the earliest stroke that was left

    @property
    def appeal(self) -> float:
        return self.chance + math.log(self.gain) + IN_TURN * self.in_turn


@dataclass
class Node:
    """What is known of the ways on from one reading."""

    reading: Reading
    chooser: Chooser
    looked: int = 0
    placed: set[int] = field(default_factory=set)
    waiting: list[Candidate] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)  # those that help, best first
    seen: set[tuple[int, ...]] = field(default_factory=set)
    taken: list[Step] = field(default_factory=list)

    def next_step(self, banned: Prism | None, untried: bool) -> Step | None:
        avoided = [banned] * (banned is not None) + [step.child.prisms[-1] for step in self.taken] * untried
        return next(
            (s for s in self.steps if not any(s.child.prisms[-1].is_like(p) for p in avoided if p)), None
        )


class Descent:
    """Adds one operation after another, and remembers the best reading and the forks on the way."""

    def __init__(self, scene: Scene, pool: Proposals, ranker: Network | None) -> None:
        self.scene, self.pool, self.ranker = scene, pool, ranker
        curves = len(scene.ink.curves)
        # A check costs more as the drawing grows, so the largest get fewer.
        self.budget, self.checks = min(80 + 5 * curves, 50_000 // curves), 0
        if scene.hidden_lines != "all" and scene.context.is_empty() and curves < 60:
            self.budget = int(self.budget * HALF_SEEN)
        self._advanced_at, self.most_prisms = 0, math.inf
        self.start = self.best = Reading(scene, ())
        self._nodes: dict[object, Node] = {}
        self._refined: dict[object, Reading] = {}
        self._forks: list[tuple[float, int, Node]] = []
        self._order = count()
        self._barren: set[frozenset[int]] = set()
        self.efforts = [GLANCE, QUICK, HARD] if ranker else [QUICK, HARD]

    def be_brief(self) -> None:
        """One greedy pass with no hard looks, for strokes that can be tried again."""
        self.budget, self.efforts = 30, self.efforts[:-1]

    def begin(self, prisms: Sequence[Prism] = ()) -> Iterator[None]:
        """The greedy pass, after any `prisms` given. A loose drawing's lines may never meet, so it also
        starts from plain blocks."""
        yield from self.descend(self.start.with_prisms(list(prisms)))
        loose = self.scene.ink.looseness > LOOSE and self.best.left_over > SETTLED
        if loose and self.start.is_empty and not prisms:
            guesses = [self.start.then(block) for block in blocks(self.scene.ink, self.scene.camera)]
            for keep in (4, 2, 1):
                guesses = sorted(map(refine, guesses), key=lambda guess: guess.cost)[:keep]
                yield
            yield from self.descend(guesses[0])

    def go_on(self) -> Iterator[None]:
        """Finish a greedy pass that `most_prisms` cut short."""
        cut_short, self.most_prisms = len(self.best.prisms) >= self.most_prisms, math.inf
        if cut_short:
            yield from self.descend(self.best)

    def _allowed(self) -> float:
        """The more that is wrong, the longer the search goes on, in all and since it last got anywhere."""
        left = self.best.left_over
        patience = self._advanced_at + self.budget * min(0.22 + 0.8 * left, 1.0)
        return min(patience, self.budget * min(0.6 + 3 * left, STRETCH))

    def _keep(self, reading: Reading) -> None:
        if reading.cost < self.best.cost - 0.03:
            self._advanced_at = self.checks
        if reading.cost < self.best.cost - 1e-6:
            self.best = reading

    def _check(self, like: Reading, prisms: list[Prism]) -> Reading:
        self.checks += 1
        return like.with_prisms(prisms)

    def _refine(self, reading: Reading, first: int = 0) -> Reading:
        key = reading.key, first
        if key not in self._refined or self._refined[key].cost > reading.cost:
            self.checks += 2
            self._refined[key] = refine(reading, first)
            self._refined.setdefault((self._refined[key].key, first), self._refined[key])
        return self._refined[key]

    def descend(
        self, reading: Reading, regret: float = 0.0, banned: Prism | None = None, untried: bool = False
    ) -> Steps:
        """Add the most appealing operation again and again, while one helps. The first can be restricted."""
        while True:
            self._keep(reading)
            spent = self.checks > self._allowed() + 3 * len(self.scene.ink.curves)
            if spent or reading.left_over < SETTLED or len(reading.prisms) >= self.most_prisms:
                return reading
            if reading.key not in self._nodes:
                self._nodes[reading.key] = Node(reading, Chooser(reading, self.pool, self.ranker))
            node, step = self._nodes[reading.key], None
            waiting = frozenset(np.flatnonzero(reading.curves_explained < 0.6).tolist())
            efforts = self.efforts
            # Ink that a hard look made nothing of is seldom explained by a worse reading.
            if (
                reading.cost > self.best.cost - 0.02
                and not untried
                and any(waiting <= each for each in self._barren)
            ):
                efforts = efforts[: 1 + bool(banned)]
            for effort in efforts:
                yield from self._look(node, effort)
                step = node.next_step(banned, untried)
                if step and not untried and self._convinces(step, effort):
                    break
            self.checks += 1
            if step is None or len(step.child.prisms) <= len(reading.prisms):
                if effort == HARD and not banned and not untried:
                    self._barren.add(waiting)
                reading = self._refine(reading)
                self._keep(reading)
                yield
                return reading
            if untried or not node.taken:
                # A fork is worth returning to when its step was unlikely, and less each time.
                lead = 1.5 * math.exp(step.chance) + 0.15 * len(reading.prisms) + 0.5 * len(node.taken)
                heapq.heappush(self._forks, (regret + lead + 0.3, next(self._order), node))
            node.taken.append(step)
            # Now and then everything is refined together, and otherwise only what is new.
            known = len(reading.prisms)
            reading = self._refine(step.child, 0 if known in (2, 5, 8, 16, 32) else known)
            banned, untried = None, False
            yield

    def _convinces(self, step: Step, effort: int) -> bool:
        if self.ranker:
            return step.chance > CONVINCING[effort]
        return step.gain > 0.1 and step.child.blame[-1] < 0.35 * step.gain

    def _look(self, node: Node, effort: int) -> Iterator[None]:
        if node.looked >= effort:
            return
        node.looked = effort
        yield from self.propose(node.reading, effort == HARD)
        sources = [
            source
            for source in node.chooser.shortlist(HOPELESS)[: PLACED[effort]]
            if source not in node.placed
        ]
        node.placed.update(sources)
        for start in range(0, len(sources), PLACED_AT_ONCE):
            node.waiting += node.chooser.candidates(sources[start : start + PLACED_AT_ONCE])
            yield
        node.waiting.sort(key=lambda candidate: candidate.merit)
        self.checks += 1 + len(sources) // 2
        stop = self.checks + CHECKED[effort]
        while node.waiting and self.checks < stop:
            candidate = node.waiting[-1]
            if effort < HARD and node.steps and node.steps[0].chance > candidate.chance + CLEARLY:
                break
            if candidate.chance < HOPELESS - 1 and self.checks > stop - CHECKED[effort] + 1:
                break
            node.waiting.pop()
            if candidate.prism.key not in node.seen:
                node.seen.add(candidate.prism.key)
                child = self._check(node.reading, [*node.reading.prisms, candidate.prism])
                if child.cost < node.reading.cost:
                    node.steps.append(
                        Step(
                            child,
                            node.reading.cost - child.cost,
                            candidate.chance,
                            float(child.curves_explained[node.chooser.unexplained[:1]].sum()),
                        )
                    )
                    node.steps.sort(key=lambda step: -step.appeal)
                yield

    def propose(self, reading: Reading, harder: bool) -> Iterator[None]:
        """Grow the pool along the directions that the reading's faces offer."""
        directions = np.eye(3)[::-1]
        if not reading.is_empty:
            faces = reading.faces
            front = (faces.normals * self.scene.camera.toward_viewer((faces.low + faces.high) / 2)).sum(
                axis=1
            ) > 0
            usable = faces.normals[(faces.areas > 0.008) & (front | (harder and len(faces.areas) < 12))]
            directions = usable[~np.tril(abs(usable @ usable.T) > 0.9999, -1).any(axis=1)]
        waiting = set(np.flatnonzero(reading.curves_explained < 0.6).tolist())
        groups = self.pool.groups_by_rule(waiting) if harder or not self.pool.guide else []
        for direction in directions:
            yield from self.pool.add_along(direction, waiting, harder)
            for group in groups:
                yield from self.pool.add_from(group, direction)
            if harder:
                self.checks += 2
                yield from self.pool.add_from(waiting, direction)
            yield
        yield from self.pool.measure_new()
