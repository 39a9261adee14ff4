"""The search that follows the greedy pass: repairs, earlier forks, and simpler programs."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..runtime import Network
from .choices import Chooser
from .descent import HARD, HOPELESS, SETTLED, Descent, Node, Steps
from .mending import mendings, plainer
from .prism import Prism
from .proposals import Proposals
from .reading import Reading, Scene
from .refining import refine
from .repairs import changes, lids, other_bases, removals, supports, suspects
from .simplifying import simplifications

MENDINGS, LAST_MENDINGS = 24, 60  # checks spent on small changes in each repair, and at the end
POOR_FIT = 0.18  # of the ink
PROMISING = 0.1  # a change that costs less than this more is refined before it is judged


class Search(Descent):
    """While something is left over, it undoes doubtful steps and returns to earlier forks."""

    def __init__(self, scene: Scene, pool: Proposals, ranker: Network | None) -> None:
        super().__init__(scene, pool, ranker)
        self._repaired: set[object] = set()
        self._mended: set[object] = set()
        self._rebased: set[object] = set()
        self._reordered: set[object] = set()

    def improve(self) -> Iterator[None]:
        if HARD not in self.efforts:
            yield from self._simplify() if self.best.left_over < SETTLED else ()
            return
        asked = self.ranker is None
        doubt = sum(prism.doubt for prism in self.best.prisms)
        if self.ranker and self.start.is_empty and max(self.best.left_over / 3, doubt) > 0.1:
            yield from self._boldly()
        while self._unsettled() and self.checks < self._allowed():
            if self.best.key not in self._repaired:
                self._repaired.add(self.best.key)
                yield from self._repair(self.best)
            elif not asked and self.best.left_over > 3 * SETTLED:
                asked = True
                yield from self._second_opinion()
            elif self._forks:
                regret, _, node = heapq.heappop(self._forks)
                found = yield from self.descend(node.reading, regret, untried=True)
                if found.key not in self._repaired and found.cost < self.best.cost + 0.4:
                    self._repaired.add(found.key)
                    yield from self._repair(found, 2)
            else:
                break
        yield from self._reorder(self.best, 2)
        yield from self._reseat()
        if self.best.key not in self._repaired:  # what failed on another reading may help this one
            self._mended.clear()
        yield from self._mend(self.best, LAST_MENDINGS)
        yield from self._simplify()
        for kept in (self._nodes, self._refined, self._forks):  # a model holds its search, for runners-up
            kept.clear()

    def _boldly(self) -> Iterator[None]:
        """Begin with whichever prism explains most: real parts often have one intricate profile."""
        node = Node(self.start, Chooser(self.start, self.pool, None))
        yield from self._look(node, HARD)
        boldest = max(node.steps, key=lambda step: step.gain, default=None)
        usual = self.start.cost - self.best.with_prisms(list(self.best.prisms[:1])).cost
        if boldest and boldest.gain > usual + 0.1 and boldest.child.blame[0] < 0.2 * boldest.gain:
            yield from self.descend(self._refine(boldest.child), 0.5)

    def _second_opinion(self) -> Iterator[None]:
        """A greedy pass by the rules, which err differently."""
        by_rules = Descent(self.scene, self.pool, None)
        by_rules.budget = self.budget // 8
        yield from by_rules.begin()
        self.checks += by_rules.checks // 2
        self._keep(by_rules.best)

    def _unsettled(self) -> bool:
        """Ink or edges are left over; or, early on, some placing is in real doubt or the fit is poor."""
        doubted = self.ranker is not None and any(prism.doubt > 0.07 for prism in self.best.prisms)
        doubted |= self.best.misfit > POOR_FIT * float(self.scene.ink.weight.sum())
        return self.best.left_over > SETTLED or (doubted and self.checks < 0.5 * self.budget)

    def rivals(self, reading: Reading, index: int, most: int = 5) -> list[Prism]:
        """Other prisms for the ink of the one at `index`, on the faces before it, best first."""
        chooser = Chooser(reading.with_prisms(list(reading.prisms[:index])), self.pool, self.ranker)
        chooser.attend_to(reading.cell_owners == index)
        distinct = [reading.prisms[index]]
        for rival in sorted(chooser.candidates(chooser.shortlist()[:2]), key=lambda each: -each.merit):
            standing = not rival.prism.adds or rival.prism.lowest > self.scene.ground - 0.02
            if standing and len(distinct) <= most and not any(map(rival.prism.is_like, distinct)):
                distinct.append(rival.prism)
        return distinct[1:]

    def _repair(self, reading: Reading, most: int = 6) -> Iterator[None]:
        """Change the operations most to blame, then take them out; stop at the first that beats the best."""
        to_beat = self.best.cost - 0.01
        mended = yield from self._mend(reading, MENDINGS * most // 6)
        if mended is not reading:
            yield from self.descend(mended, 1.0)
        if self.best.cost < to_beat:
            return
        for index in suspects(reading)[: most // 2 + 1]:
            for prisms in changes(reading, index, self.pool.regularise):
                changed = self._check(reading, prisms)
                yield
                if changed.cost < reading.cost - 0.005:
                    yield from self.descend(changed, 1.0)
            if self.best.cost < to_beat:
                return
        yield from self._reorder(reading, 1)
        yield from self._uncover(reading)
        if self.best.cost < to_beat:
            return
        base = reading.prisms[0].key if reading.prisms else None
        if base not in self._rebased:
            self._rebased.add(base)
            for prisms in other_bases(reading, self.pool.regularise):
                if (
                    self.best.cost >= to_beat
                    and self.checks < self._allowed()
                    and not (rebased := self._check(reading, prisms)).is_empty
                ):
                    yield from self.descend(rebased.grounded(), 1.5)
        for removed in removals(reading, most):
            if self.best.cost < to_beat or self.checks > self._allowed():
                return
            without = self._check(reading, [p for k, p in enumerate(reading.prisms) if k not in removed])
            yield from self.descend(without, 1.5, reading.prisms[removed[0]])

    def _mend(self, reading: Reading, checks: int) -> Steps:
        """Keep each small change that helps, beginning again after each."""
        stop = self.checks + checks
        while self.checks < stop:
            for index, prism in chain(plainer(reading, self.pool.regularise), mendings(reading)):
                tried = reading.prisms[index].key, tuple(np.round(prism.vertices, 3).ravel().tolist())
                if self.checks >= stop:
                    return reading
                if tried in self._mended:
                    continue
                self._mended.add(tried)
                changed = self._check(reading, [*reading.prisms[:index], prism, *reading.prisms[index + 1 :]])
                yield
                if changed.cost < reading.cost + PROMISING:
                    self.checks += 2
                    changed = refine(changed, index)
                    yield
                if changed.cost < reading.cost - 0.012:
                    reading = changed
                    self._keep(reading)
                    break
            else:
                break
        return reading

    def _reorder(self, reading: Reading, most: int) -> Iterator[None]:
        """Place a doubtful operation before a boss that it touches, and then that boss again."""
        prisms = reading.prisms
        doubts = [prism.doubt + 0.3 * blame for prism, blame in zip(prisms, reading.blame, strict=True)]
        for index in sorted(range(len(prisms)), key=lambda index: -doubts[index])[:most]:
            for boss in supports(reading, index)[:2] if doubts[index] > 0.03 else ():
                if (prisms[index].key, prisms[boss].key) in self._reordered:
                    continue
                self._reordered.add((prisms[index].key, prisms[boss].key))
                without = self._check(reading, [p for k, p in enumerate(prisms) if k not in (index, boss)])
                chooser = Chooser(without, self.pool, self.ranker)
                chooser.attend_to(reading.cell_owners == index)
                found = chooser.candidates(chooser.shortlist()[:2])
                yield
                first = max(found, key=lambda candidate: candidate.merit, default=None)
                if first and first.chance > HOPELESS:
                    placed = self._refine(without.then(first.prism), len(without.prisms))
                    yield from self.descend(placed, 1.5)

    def _uncover(self, reading: Reading) -> Iterator[None]:
        """Look for cuts on the faces that a later boss has covered."""
        prisms = reading.prisms
        for lid in lids(reading)[:2] if self.scene.hidden_lines == "all" else ():
            chooser = Chooser(
                self._check(reading, [*prisms[:lid], *prisms[lid + 1 :]]), self.pool, self.ranker
            )
            chooser.attend_to(reading.explained < 0.6)
            cuts = [each for each in chooser.candidates(chooser.shortlist()[:3]) if not each.prism.adds]
            self.checks += 3
            for cut in sorted(cuts, key=lambda each: -each.merit)[:3]:
                yield
                found = self._check(reading, [*prisms[:lid], *prisms[lid + 1 :], cut.prism, prisms[lid]])
                if found.cost < reading.cost:
                    yield from self.descend(self._refine(found), 1.0)
                    return

    def _reseat(self) -> Iterator[None]:
        """Place each doubtful operation again, now that the faces of those after it are there."""
        for prism in self.best.prisms[self.start.is_empty : -1]:
            others = [other for other in self.best.prisms if other is not prism]
            if prism.doubt > 0.012 and len(others) < len(self.best.prisms):
                without = self._check(self.best, others)
                chooser = Chooser(without, self.pool, self.ranker)
                if not without.is_empty and (sources := chooser.shortlist()[:2]):
                    for rival in sorted(chooser.candidates(sources), key=lambda each: -each.merit)[:2]:
                        yield
                        if not rival.prism.is_like(prism):
                            self._keep(refine(self._check(without, [*others, rival.prism]), len(others)))
                yield

    def _simplify(self) -> Iterator[None]:
        """Take any simpler program that fits about as well."""
        for _ in range(2 * len(self.best.prisms)):
            for prisms, allowance in simplifications(self.best, self.pool.regularise):
                simpler = self._check(self.best, prisms)
                yield
                if simpler.cost < self.best.cost + 4 * allowance + PROMISING:
                    simpler = refine(simpler)
                    yield
                if simpler.cost < self.best.cost + allowance:
                    self.best = simpler
                    break
            else:
                return
