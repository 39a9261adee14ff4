"""The search that follows the greedy pass. It has three moves: edit an operation, take operations out and
read their ink again, or start again from an earlier point."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...runtime import Network
from ..check.reading import Reading, Scene
from ..prism import Prism
from ..propose.edits import Edit, mends, other_bodies, reorderings, repetitions, simplifications
from ..propose.pool import Pool
from ..tidy.fit import refine
from ..tolerances import CELL, NOTICEABLE, PROMISING, SETTLED
from .finishing import finish
from .greedy import HARD, Fork, Greedy, Steps
from .ranking import Ranking

MENDS, LAST_MENDS = 24, 60  # checks spent on edits in each round, and at the end
SUSPECTS = 6  # operations that one round takes out
POOR_FIT = 0.18  # the share of the ink that does not agree
DOUBTED = 0.07  # the doubt of a placing that is worth searching on for
SLIGHT = 0.2  # length of ink: what an operation is taken to own at the least; and the share of its picture
EDITED, REREAD = 1.0, 1.5  # the regret of the forks that follow each move


class Search(Greedy):
    def __init__(self, scene: Scene, pool: Pool, ranker: Network | None) -> None:
        super().__init__(scene, pool, ranker)
        self._tried: set[tuple[object, ...]] = set()

    def _is_new(self, *move: object) -> bool:
        new = move not in self._tried
        self._tried.add(move)
        return new

    def rework(self) -> Iterator[None]:
        if HARD in self.efforts:
            yield from self._by_rules(whole=False)
            # A finished feature is beyond mending, so only the body is finished this early.
            yield from self._other_kinds(self.start.is_empty)
            while self._unsettled() and self.checks_left > 0:
                if self._is_new("round", self.best.key):
                    yield from self._round(self.best)
                elif self.best.left_over > 3 * SETTLED and self._is_new("rules"):
                    yield from self._by_rules(whole=True)
                elif self.returns:
                    regret, _, fork = heapq.heappop(self.returns)
                    yield from self.look(fork, HARD)
                    found = yield from self.descend(fork.ranking.reading, regret, tuple(fork.taken))
                    if found.cost < self.best.cost + 4 * PROMISING and found is not self.best:
                        yield from self._edit(found, mends, MENDS // 3)
                else:
                    break
            yield from self._second_thoughts()
            if self._is_new("round", self.best.key):
                self._tried = {move for move in self._tried if move[0] == "finish"}
            yield from self._edit(self.best, mends, LAST_MENDS)
            yield from self._other_kinds(np.inf)
        if HARD in self.efforts or self.best.left_over < SETTLED:
            for preferred in (simplifications, repetitions):
                self.best = yield from self._edit(self.best, preferred, np.inf)
        for kept in (self.forks, self.refined, self.returns):  # a model holds its search, for runners-up
            kept.clear()

    def _other_kinds(self, most: float) -> Iterator[None]:
        yield from finish(self, most, self._is_new)
        yield from self._edit(self.best, repetitions, np.inf)

    def _unsettled(self) -> bool:
        """Ink or edges are left over; or, early on, some placing is in real doubt or the fit is poor."""
        doubted = self.ranker is not None and any(prism.doubt > DOUBTED for prism in self.best.prisms)
        doubted |= self.best.misfit > POOR_FIT * float(self.scene.ink.weight.sum())
        return self.best.left_over > SETTLED or (doubted and self.budget.spent < self.budget.checks / 2)

    def _round(self, reading: Reading) -> Iterator[None]:
        """Try each move on the operations most to blame, and stop at the first that beats the best."""
        to_beat = self.best.cost - NOTICEABLE
        for move in self._moves(reading) if reading.prisms and not reading.is_empty else ():
            yield from move
            if self.best.cost < to_beat or self.checks_left < 0:
                return

    def _moves(self, reading: Reading) -> Iterator[Iterable[None]]:
        suspects = suspects_in(reading)
        yield self._edit_and_go_on(reading, mends)
        yield self._edit_and_go_on(
            reading, lambda each: (e for k in suspects_in(each)[:4] for e in reorderings(each, k))
        )
        if self.start.is_empty and self._is_new("bodies", reading.prisms[0].key):
            bodies = (self.check(reading, prisms).grounded() for prisms in other_bodies(reading))
            yield from (self.descend(body, REREAD) for body in bodies if not body.is_empty)
        yield from (self._reread(reading, out) for out in _removals(reading, suspects))

    def _edit(self, reading: Reading, edits: Callable[[Reading], Iterable[Edit]], checks: float) -> Steps:
        """Keep each edit that helps, beginning again after each."""
        stop = self.budget.spent + checks
        for prisms, first, allowance in edits(reading) if reading.prisms and not reading.is_empty else ():
            if self.budget.spent >= stop:
                break
            new = [
                np.round(prism.unknowns, 3).tobytes() + prism.axes.tobytes()
                for prism in prisms
                if prism not in reading.prisms
            ]
            if not self._is_new(len(prisms), allowance, *(new or [prism.key for prism in prisms])):
                continue
            edited = self.check(reading, prisms)
            yield
            if edited.cost < reading.cost + PROMISING + 4 * max(allowance, 0):
                self.budget.spent += 2
                edited = refine(edited, first)
                yield
            if edited.cost < reading.cost + allowance:
                self.keep(edited)
                return (yield from self._edit(edited, edits, stop - self.budget.spent))
        return reading

    def _edit_and_go_on(self, reading: Reading, edits: Callable[[Reading], Iterable[Edit]]) -> Iterator[None]:
        edited = yield from self._edit(reading, edits, MENDS)
        yield from self.descend(edited, EDITED) if edited is not reading else ()

    def _reread(self, reading: Reading, out: tuple[int, ...]) -> Iterator[None]:
        """Take operations out, and go on with anything but the first of them."""
        if self._is_new("reread", reading.key, out):
            yield from self.descend(
                self.check(reading, reading.without(*out)), REREAD, (reading.prisms[out[0]],)
            )

    def _second_thoughts(self) -> Iterator[None]:
        """Read each doubtful operation again, now that the faces of all the others are there."""
        efforts, self.efforts = self.efforts, self.efforts[:-1]
        for prism in sorted(self.best.prisms[self.start.is_empty :], key=lambda prism: -prism.doubt)[:4]:
            if prism in self.best.prisms and not self.best.is_empty:
                best, index = self.best, self.best.prisms.index(prism)
                if prism.doubt > NOTICEABLE and index < len(best.prisms) - 1:
                    yield from self._reread(best, (index,))
                for boss in _supports(best, index) if prism.doubt + best.blame[index] / 3 > SETTLED else ():
                    yield from self._reread(best, (boss, index))
        self.efforts = efforts

    def _by_rules(self, whole: bool) -> Iterator[None]:
        """Start again as the rules would, which err differently: they take the prism that explains most, and
        real parts often have one intricate profile. The network goes on from there, unless `whole`."""
        best, rules = self.best, Greedy(self.scene, self.pool, None)
        if self.ranker and whole:
            rules.budget.checks /= 8
            yield from rules.descend(rules.start)
            self.keep(rules.best)
        elif (
            self.ranker
            and self.start.is_empty
            and max(best.left_over / 3, sum(p.doubt for p in best.prisms)) > PROMISING
        ):
            yield from rules.look(fork := Fork(Ranking(self.start, self.pool, None)), HARD)
            bold = max(fork.steps, key=lambda step: step.gain, default=None)
            if (
                bold
                and bold.child.cost < best.with_prisms(best.prisms[:1]).cost - PROMISING
                and bold.child.blame[0] < bold.gain / 5
            ):
                yield from self.descend(self.refine(bold.child), EDITED / 2)
        self.budget.spent += rules.budget.spent // 2

    def rivals(self, reading: Reading, index: int, most: int = 5) -> list[Prism]:
        """Other prisms for the ink of the one at `index`, on the faces before it, best first."""
        ranking = Ranking(
            reading.with_prisms(reading.prisms[:index]), self.pool, self.ranker, reading.cell_owners == index
        )
        distinct = [reading.prisms[index]]
        for rival in sorted(ranking.candidates(ranking.shortlist()[:2]), key=lambda each: -each.merit):
            standing = not rival.prism.adds or rival.prism.lowest > self.scene.ground - CELL
            distinct += [rival.prism] * bool(standing and not any(map(rival.prism.is_like, distinct)))
        return distinct[1 : most + 1]


def suspects_in(reading: Reading) -> list[int]:
    """Operations by their bare edges, their doubt, and the ink near them that fits badly."""
    weight, doubts = reading.scene.ink.weight, np.array([prism.doubt for prism in reading.prisms])
    faults = reading.blame + reading.by_owner(weight * (1 - reading.explained) ** 2) + 2 * doubts
    return np.argsort(-faults / np.sqrt(reading.by_owner(weight) + SLIGHT), kind="stable").tolist()


def _supports(reading: Reading, index: int) -> list[int]:
    """Earlier bosses that touch this operation: they may stand on it, and have been placed too soon."""
    prisms, earlier = reading.prisms, range(index - 1, int(reading.solids[0].is_empty()) - 1, -1)
    return [other for other in earlier if prisms[other].adds and prisms[other].touches(prisms[index])][:2]


def _removals(reading: Reading, suspects: list[int]) -> list[tuple[int, ...]]:
    """Suspects alone, and with those whose pictures they are tangled with."""
    ranked = [index for index in suspects if not reading.solids[index].is_empty()]
    pages = [reading.scene.camera.project(prism.vertices) for prism in reading.prisms]
    low, high = np.array([page.min(axis=0) for page in pages]), np.array([page.max(axis=0) for page in pages])
    found: list[tuple[int, ...]] = [(index,) for index in ranked[:SUSPECTS]]
    for turn, index in enumerate(ranked[: SUSPECTS // 2]):
        shared = (np.minimum(high, high[index]) - np.maximum(low, low[index])).clip(0).prod(axis=1)
        tangled = [
            other
            for other in ranked
            if other != index and shared[other] > SLIGHT * (high - low)[other].prod()
        ]
        found[2 + 3 * turn : 2 + 3 * turn] = [
            (index, *tangled[:count]) for count in (1, 3) if len(tangled) > count // 2
        ]
    return [(boss, index) for index in ranked[:1] for boss in _supports(reading, index)] + found
