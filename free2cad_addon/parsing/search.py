"""The search over readings. It is budgeted in checks, not seconds, so a drawing always gives one answer."""

from __future__ import annotations

import heapq
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from ..runtime import Network
from .choices import Candidate, Chooser
from .placing import Placer
from .prism import Prism
from .proposals import Proposals
from .reading import Reading, Scene
from .refining import refine

SETTLED = 0.035  # a reading with less than this left over needs no more work
WIDTHS = ((3, 3), (12, 10))  # proposals placed and placings checked, in a quick look and a hard one
Steps = Generator[None, None, Reading]


@dataclass
class Options:
    """What is known of the ways on from one reading."""

    chooser: Chooser
    looks: int = 0
    placed: set[int] = field(default_factory=set)
    waiting: list[Candidate] = field(default_factory=list)
    children: list[Reading] = field(default_factory=list)
    seen: set[tuple[int, ...]] = field(default_factory=set)


class Search:
    """Go greedily; then, while something is left over, undo doubtful steps and follow runners-up."""

    def __init__(self, scene: Scene, pool: Proposals, ranker: Network | None) -> None:
        self.scene, self.pool, self.ranker = scene, pool, ranker
        self.budget = min(60 + 5 * len(scene.ink.curves), 900)
        self.checks = 0
        self.start = self.best = Reading(scene, ())
        self._options: dict[object, Options] = {}
        self._refined: dict[object, Reading] = {}
        self._runners_up: list[tuple[float, int, Reading]] = []
        self._order = count()
        self._repaired: set[object] = set()

    def begin(self) -> Iterator[None]:
        """The greedy pass."""
        for axis in np.eye(3)[::-1]:
            yield from self.pool.add_direction(axis)
        yield from self.descend(self.start)

    def improve(self) -> Iterator[None]:
        while self.best.left_over > SETTLED and self.checks < self.budget:
            if self.best.key not in self._repaired:
                self._repaired.add(self.best.key)
                yield from self._repair(self.best)
            elif self._runners_up:
                regret, _, reading = heapq.heappop(self._runners_up)
                found = yield from self.descend(reading, regret)
                if found is not self.best and found.cost < self.best.cost + 0.5:
                    yield from self._repair(found, 2)
            else:
                break
        yield from self._reconsider()

    def rivals(self, reading: Reading, index: int, most: int = 5) -> list[Prism]:
        """Other prisms for the ink of the one at `index`, on the faces that were there before it."""
        prisms = list(reading.prisms)
        chooser = Chooser(reading.with_prisms(prisms[:index]), self.pool, self.ranker)
        chooser.attend_to(reading.cell_owners == index)
        placed = [candidate.placing.prism for candidate in chooser.candidates(chooser.shortlist()[:4])]
        readings = [
            reading.with_prisms([*prisms[:index], prism, *prisms[index + 1 :]]) for prism in placed[:40]
        ]
        distinct = [prisms[index]]
        for rival in sorted(readings, key=lambda each: each.cost):
            if not any(_same(rival.prisms[index], other) for other in distinct):
                distinct.append(rival.prisms[index])
        return distinct[1 : most + 1]

    def _keep(self, reading: Reading) -> bool:
        better = reading.cost < self.best.cost - 1e-6
        if better:
            self.best = reading
        return better

    def _check(self, like: Reading, prisms: list[Prism]) -> Reading:
        self.checks += 1
        return like.with_prisms(prisms)

    def _refine(self, reading: Reading) -> Reading:
        if reading.key not in self._refined or self._refined[reading.key].cost > reading.cost:
            self.checks += 2
            self._refined[reading.key] = refine(reading)
        return self._refined[reading.key]

    def descend(self, reading: Reading, regret: float = 0.0, banned: Prism | None = None) -> Steps:
        """Add the best operation again and again, while one helps."""
        while True:
            reading = self._refine(reading)
            self._keep(reading)
            if reading.left_over < SETTLED or self.checks > 1.5 * self.budget + 60:
                return reading
            for looks in (1, 2):
                yield from self.look(reading, looks)
                children = self._options[reading.key].children
                helpful = [c for c in children if c.cost < reading.cost and not _same(c.prisms[-1], banned)]
                if helpful and self._is_clean(reading, helpful[0]):
                    break
            if not helpful:
                return reading
            gain = reading.cost - helpful[0].cost
            for rank, other in enumerate(helpful[1:6]):
                if other.key not in self._refined:
                    loss = (
                        regret
                        + (other.cost - helpful[0].cost) / gain
                        + 0.05 * rank
                        + 0.06 * len(other.prisms)
                    )
                    heapq.heappush(self._runners_up, (loss, next(self._order), other))
            reading, banned = helpful[0], None

    @staticmethod
    def _is_clean(parent: Reading, child: Reading) -> bool:
        """Whether the step explains much more than it leaves without ink."""
        gain = parent.cost - child.cost
        return gain > 0.1 and child.blame[-1] < 0.35 * gain

    def look(self, reading: Reading, looks: int) -> Iterator[None]:
        """Find ways on from a reading, looking as hard as asked."""
        if reading.key not in self._options:
            self._options[reading.key] = Options(Chooser(reading, self.pool, self.ranker))
        options = self._options[reading.key]
        while options.looks < looks:
            yield from self.propose(reading, options.looks > 0)
            places, checks = WIDTHS[options.looks]
            options.looks += 1
            sources = [s for s in options.chooser.shortlist()[:places] if s not in options.placed]
            options.placed.update(sources)
            options.waiting += options.chooser.candidates(sources)
            options.waiting.sort(key=lambda candidate: candidate.merit)
            self.checks += 1 + len(sources) // 3
            yield
            while options.waiting and checks:
                prism = options.waiting.pop().placing.prism
                if prism.key not in options.seen:
                    options.seen.add(prism.key)
                    options.children.append(self._check(reading, [*reading.prisms, prism]))
                    checks -= 1
                    yield
            options.children.sort(key=lambda child: child.cost)

    def propose(self, reading: Reading, harder: bool) -> Iterator[None]:
        directions = np.eye(3)
        if not reading.is_empty:
            faces = reading.faces
            view = self.scene.camera.toward_viewer((faces.low + faces.high) / 2)
            front = (faces.normals * view).sum(axis=1) > 0
            directions = faces.normals[(faces.areas > 0.012) & (front | harder)]
            for direction in directions:
                yield from self.pool.add_direction(direction)
        if harder and len(directions):
            unexplained = np.flatnonzero(reading.curves_explained < 0.6)
            self.checks += 4
            yield from self.pool.add_from(set(unexplained.tolist()), directions)

    def _repair(self, reading: Reading, most: int = 99) -> Iterator[None]:
        """Try changes to the operations most to blame, and stop at the first that beats the best."""
        for index in self._suspects(reading)[:most]:
            if self.checks > self.budget:
                return
            before = self.best
            for prisms in self._changes(reading, index):
                changed = self._check(reading, prisms)
                yield
                if changed.cost < reading.cost - 0.005:
                    yield from self.descend(changed, 0.3)
            if self.best is before and (index or not self.start.is_empty):
                without = self._check(reading, [p for k, p in enumerate(reading.prisms) if k != index])
                yield from self.descend(without, 0.5, reading.prisms[index])
            if self.best.cost < before.cost - 0.01:
                return

    def _suspects(self, reading: Reading) -> list[int]:
        """Operations by their bare edges, their doubt, and the unexplained ink that their proposals touch."""
        if reading.is_empty:
            return []
        ink = self.scene.ink
        owned = np.bincount(reading.cell_owners + 1, ink.weight, len(reading.prisms) + 1)[1:] + 0.2
        poorly = np.bincount(reading.cell_owners + 1, ink.weight * (1 - reading.explained), len(owned) + 1)[
            1:
        ]
        doubts = np.array([prism.doubt for prism in reading.prisms])
        return np.argsort(-(reading.blame + poorly + doubts) / np.sqrt(owned), kind="stable").tolist()

    def _changes(self, reading: Reading, index: int) -> Iterator[list[Prism]]:
        prism, before, after = reading.prisms[index], reading.prisms[:index], reading.prisms[index + 1 :]
        if not prism.adds:
            rest = self._check(reading, [*before, *after])
            if not rest.is_empty:
                placer = Placer(rest, self.pool.regularise)
                for opened in filter(None, (placer.deepened(prism), placer.pushed(prism))):
                    yield [*before, *after, opened]
        if any(later.adds != prism.adds for later in after) and (index or not self.start.is_empty):
            yield [*before, *after, prism]

    def _reconsider(self) -> Iterator[None]:
        """Place each doubtful operation again, now that the faces of all the others are there."""
        for index in reversed(range(self.start.is_empty, len(self.best.prisms))):
            reading = self.best
            if index >= len(reading.prisms):
                continue
            prism = reading.prisms[index]
            small = reading.scene.ink.weight[reading.cell_owners == index].sum() < 0.25
            if prism.doubt > 0.03 or small:
                without = self._check(reading, [p for p in reading.prisms if p is not prism])
                self._keep(without)
                if not without.is_empty and index < len(reading.prisms) - 1:
                    yield from self.look(without, 1)
                    for child in self._options[without.key].children[:1]:
                        self._keep(self._refine(child))
        self._keep(refine(self.best))


def _same(prism: Prism, other: Prism | None) -> bool:
    if other is None or prism.adds != other.adds:
        return False
    boxes = [np.array([p.vertices.min(axis=0), p.vertices.max(axis=0)]) for p in (prism, other)]
    return bool(abs(boxes[0] - boxes[1]).max() < 0.025) and len(prism.shape.corners) == len(
        other.shape.corners
    )
