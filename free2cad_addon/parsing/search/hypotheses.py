"""Searches from the drafts, and under each likely view and guess at the hidden lines; and the choice."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from manifold3d import Manifold

from ...sketch.camera import Camera
from ...sketch.polyline import norms
from ..check.reading import Reading, Scene
from ..ink.cells import Ink
from ..ink.groups import group
from ..ink.impression import impression
from ..ink.inputs import HIDDEN_LINES, ROLES, STRAY
from ..ink.junctions import Graph
from ..kinds.turned import Turned
from ..model import HiddenLines
from ..networks import softmax
from ..prism import Prism
from ..propose.blocks import blocks
from ..propose.pool import LIKELY_AXIS, Pool
from ..propose.revolution import Lathe
from ..propose.rims import lathe_of
from ..propose.shape_edits import plainest
from ..settings import Settings
from ..tolerances import FLUSH, PROMISING, SETTLED
from ..view.adjust import BY_EYE, FREE_VIEW, adjust, known_view
from ..view.likely import View, likely_views, square_on, view_surprise
from .confidence import chance
from .drafts import DRAFTS, Drafts, Fitted
from .hypothesis import Hypothesis
from .ranking import SURPRISE_COST
from .rework import Search
from .shaping import climb, fitted

# Chances of being right. Drafts mend half of the proposals' errors, but proposals few of the drafts'.
PROPOSED_WILL_DO, DRAFTED_WILL_DO = 0.9, 0.3
CHANCE_SAY = 0.1  # cost, for each factor of e against an answer, in choosing between the two ways
TRIAL = 3  # operations by which estimated views are compared
MOVED = 0.3  # cost, of each squared unit by which a camera was moved
UNKNOWN = 0.03  # cost, of moving a known one at all
LEAST_MOVE = 0.045  # less is left to the fit
ASKEW_FIT = 0.1  # the share of the ink that does not agree, from which a known view is fitted too
DRAFT_LEAD = 0.05  # cost, times the looseness squared: a draft is a whole part such as people make
MOST_DRAFTED = 90  # curves: the drafter seldom gets a larger drawing right, and is slow on one
CLUTTER = 0.2  # cost on each operation, for each length of kept ink that may be no edge
STRAY_SAY = 0.8  # the share of its weight that a curve loses if the reader takes it for a stray
SOME_HIDDEN, UNLIKELY = (
    0.3,
    0.03,
)  # chances: of some hidden lines against none; and of a guess that is not tried
GUESS_COST = 0.05  # for each factor of e against a guess at the hidden lines
BRIEF = 30  # checks


@dataclass(frozen=True)
class Hypotheses:
    """What they all have in common."""

    ink: Ink
    graph: Graph
    part: Manifold  # that the strokes add to
    settings: Settings

    def search(self, known: Camera | None) -> Iterator[Hypothesis | None]:
        """Short steps, which give the one that is ahead once there is one. The last has the answer.

        Proposals are quick for a hand that keeps to a known view and draws every edge, and drafts for any
        other. They err differently, so the second way is tried too if the first one's answer is in doubt.
        """
        labels, found = self.settings.labels, list[Hypothesis]()
        keeps_to_view = bool(known) and self.ink.looseness <= BY_EYE  # by eye, some ink is always left over
        is_plain = keeps_to_view and self.ink.is_angular and (not labels or labels.hidden_lines > 0.5)
        ways = [(self._proposed, PROPOSED_WILL_DO), (self._drafted, DRAFTED_WILL_DO)]
        for way, will_do in ways if is_plain else reversed(ways):
            if each := (yield from way(known)):
                found.append(each)
                for _ in each.search.rework():
                    yield min(found, key=lambda one: one.cost)
                if chance(each.best, each) > will_do and not (keeps_to_view and each.best.is_unfinished):
                    break
        yield min(found, key=_judged)

    def _drafts(self, known: Camera | None, wanted: int) -> Generator[None, None, list[Fitted]]:
        networks = self.settings.networks
        if not networks or not self.part.is_empty() or len(self.ink.curves) > MOST_DRAFTED:
            return []
        seen = impression(networks.reader, self.ink.curves, known)
        scene = replace(
            self._scene(known or square_on(), softmax(seen.labels[:, ROLES])),
            hidden_lines="all" if seen.whole[HIDDEN_LINES] > 0 else "none",
        )
        return (yield from Drafts(networks.drafter, seen.memory, scene, known).best(wanted))

    def _drafted(self, known: Camera | None) -> Generator[None, None, Hypothesis | None]:
        """The greedy pass after the best draft, in the view that fits it."""
        if not (drafts := (yield from self._drafts(known, 1))):
            return None
        readings = [(drafts[0].reading.grounded(), 0.0)]
        readings += (yield from _adjusted(readings[0][0], True)) if known else ()
        reading, doubt = min(readings, key=lambda pair: pair[0].cost + pair[1])
        search = yield from self._going_on(reading)
        return Hypothesis(search, doubt - DRAFT_LEAD * self.ink.looseness**2, drafts[0].draft)

    def every_draft(self, known: Camera | None) -> Generator[None, None, list[Hypothesis]]:
        found = []
        for each in (yield from self._drafts(known, DRAFTS // 2)):
            search = yield from self._going_on(each.reading.grounded())
            found.append(Hypothesis(search, each.cost - each.reading.cost, each.draft))
        return found

    def _going_on(self, reading: Reading) -> Generator[None, None, Search]:
        search = Search(reading.scene, self._pool(reading.scene.camera), self.settings.ranker)
        search.best = reading
        yield from () if reading.is_settled else search.descend(reading)
        return search

    def begun(self, view: View) -> Generator[None, None, Hypothesis]:
        """The greedy pass under a view."""
        hypothesis = next(self.under(view))
        yield from _begin(hypothesis.search, ())
        return hypothesis

    def _proposed(self, camera: Camera | None) -> Generator[None, None, Hypothesis]:
        """A greedy pass for each view, and for the views fitted to what those found; then, while something
        is left over, for the other guesses at the hidden lines."""
        known = camera is not None
        views = (
            [View(camera)]
            if camera and not self.part.is_empty()
            else likely_views(self.ink, self.settings.labels, camera)
        )
        tried: list[tuple[Hypothesis, Iterator[Hypothesis]]] = []

        def attempt(view: View, prisms: Sequence[Prism] = ()) -> Iterator[None]:
            surprise = 0.0 if known else SURPRISE_COST * view_surprise(view.camera, self.settings.labels)
            first = next(others := self.under(replace(view, doubt=view.doubt + surprise)))
            yield
            first.search.most_prisms = math.inf if known else TRIAL
            yield from _begin(first.search, prisms)
            tried.append((first, others))
            tried.sort(key=lambda each: each[0].cost)

        for view in views:
            yield from attempt(view)
        for reading, doubt in (yield from _adjusted(tried[0][0].best, known)) if self.part.is_empty() else ():
            yield from attempt(View(reading.scene.camera, doubt), reading.prisms)
        best, others = tried[0]
        if len(best.best.prisms) >= best.search.most_prisms:
            best.search.most_prisms = math.inf
            yield from best.search.descend(best.best)
        best.search.most_prisms = math.inf
        for other in others:
            if max(best.best.left_over, best.best.missed / 2) > 4 * SETTLED:
                yield from _begin(other.search, best.best.prisms[: self.ink.looseness > BY_EYE])
                best = min(best, other, key=lambda each: each.cost)
        return best

    def under(self, view: View) -> Iterator[Hypothesis]:
        """Searches that share their proposals, one for each guess at the hidden lines, likeliest first."""
        settings, pool = self.settings, self._pool(view.camera)
        drawn = pool.grouping.hidden_lines if pool.grouping else 0.5
        # A few strokes on a part say little of it, and nor do rims alone.
        if not self.part.is_empty() or not self.ink.is_angular:
            drawn = min(max(drawn, 0.2), 0.8)
        chances: dict[HiddenLines, float] = {
            "all": drawn,
            "none": 1 - drawn,
            "some": SOME_HIDDEN * (1 - drawn),
        }
        for guess, likelihood in (
            [(settings.hidden_lines, 1.0)]
            if settings.hidden_lines
            else sorted(chances.items(), key=lambda c: -c[1])
        ):
            if likelihood > UNLIKELY:
                search = Search(replace(pool.scene, hidden_lines=guess), pool, settings.ranker)
                if settings.glance:
                    search.budget.checks, search.efforts = BRIEF, search.efforts[:-1]
                yield Hypothesis(
                    search, view.doubt + PROMISING * (guess == "some") - GUESS_COST * math.log(likelihood)
                )

    def _pool(self, camera: Camera) -> Pool:
        ink, settings = self.ink, self.settings
        grouping = group(ink.curves, camera, settings.networks.reader) if settings.networks else None
        if grouping and not self.part.is_empty():  # it has taken the largest feature for the first body
            axes = grouping.axes.clip(LIKELY_AXIS + UNLIKELY) if len(ink.curves) < 4 else grouping.axes
            grouping = replace(grouping, first=0 * grouping.first, adds=0 * grouping.adds + 0.5, axes=axes)
        return Pool(self._scene(camera, grouping.roles if grouping else None), self.graph, grouping)

    def _scene(self, camera: Camera, roles: np.ndarray | None) -> Scene:
        ink, settings = self.ink, self.settings
        ink = ink if roles is None else ink.trusting(1 - STRAY_SAY * roles[:, STRAY])
        edge = settings.labels.edge[ink.strokes] if settings.labels else np.ones(len(ink.curves))
        ink, surcharge = ink.trusting(edge), CLUTTER * float(ink.lengths @ ((1 - edge) * ink.straight))
        together = tuple(np.isin(ink.strokes, list(strokes)) for strokes in settings.together)
        return Scene(ink, camera, "all", self.part, settings.regularise, together, surcharge)


def _judged(found: Hypothesis) -> float:
    if found.best.is_empty:  # that the strokes show no solid has no chance to weigh
        return found.cost
    return found.cost - CHANCE_SAY * math.log(chance(found.best, found) + FLUSH)


def _begin(search: Search, prisms: Sequence[Prism]) -> Iterator[None]:
    """The greedy pass, after any `prisms`; or else after each first body that the ink as a whole suggests.

    Those are a revolution through its rims, and blocks, since a loose hand's lines may never meet.
    """
    ink, start = search.scene.ink, search.start
    if prisms or not start.is_empty:
        yield from search.descend(start.with_prisms(prisms))
        return
    lathe = lathe_of(search.scene)
    guess = lathe and lathe.first_guess()
    # Cylinders on cylinders are left to the greedy pass, unless their outlines are not drawn.
    turned = guess and (not guess.is_stepped or ink.straight.sum() < 2 * len(guess.cylinders))
    if lathe and guess and turned:
        yield from _turn(search, lathe, guess)
    best = search.best
    if not best.prisms or best.is_unfinished or best.left_over + sum(p.doubt for p in best.prisms) > SETTLED:
        search.budget.renew()
        yield from search.descend(start)
    if lathe and guess and not turned and search.best.is_unfinished:
        search.budget.renew()
        yield from _turn(search, lathe, guess)
    if ink.looseness > BY_EYE and search.best.left_over > SETTLED:
        guesses = map(start.then, blocks(ink, search.scene.camera))
        yield from search.descend((yield from fitted(guesses, (10, 4, 2)))[0])


def _turn(search: Search, lathe: Lathe, guess: Turned) -> Iterator[None]:
    outside = search.start.with_scene(ink=lathe.outside(search.scene.ink))
    for each in (yield from fitted([outside.then(guess)], (1, 1))):
        (body,) = (yield from climb(each, 0, lathe.variants)).grounded().prisms
        stepped = isinstance(body, Turned) and body.is_stepped  # cylinders on cylinders stay extrusions
        yield from search.descend(search.start.with_prisms(body.cylinders if stepped else [body]))


def _adjusted(best: Reading, known: bool) -> Generator[None, None, list[tuple[Reading, float]]]:
    """The view fitted together with a reading or its plainest form, if that may help; and its doubt."""
    plain = [plainest(p, best) if p.is_straight and not p.shape.is_plain else p for p in best.prisms]
    is_plain = all(a.shape is b.shape for a, b in zip(plain, best.prisms, strict=True))
    body_is_plain = all(a.shape is b.shape for a, b in zip(plain[:1], best.prisms, strict=False))
    fits = body_is_plain and best.misfit < ASKEW_FIT * best.scene.ink.weight.sum()
    if best.is_empty or (known and (fits or not best.prisms[0].is_straight)):
        return []
    looseness = best.scene.ink.looseness
    guesses = [best] if is_plain else [best, best.with_prisms(plain)]
    for each in (yield from adjust(guesses, known_view(looseness) if known else FREE_VIEW))[:1]:
        # A profile of few corners is made regular by many a view.
        moved, few = float(norms(each.moved)), len(plain[0].shape.corners) < 5 and not is_plain
        doubt = known * (UNKNOWN + MOVED * moved * few * looseness**2) + MOVED * moved**2
        if not known or (moved > LEAST_MOVE and each.reading.cost + doubt < best.cost + PROMISING):
            return [(each.reading, doubt)]
    return []
