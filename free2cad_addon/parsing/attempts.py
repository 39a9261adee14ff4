"""Searches under each likely view and each guess at the hidden lines, and the choice among them."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from manifold3d import Manifold

from ..cad.program import Program
from ..cad.solid import BASE
from . import view
from .clutter import is_cluttered, through_clutter
from .descent import LOOSE, SETTLED
from .features import STRAY
from .guide import Networks, consult
from .ink import Ink
from .posing import free_views, tilted, turned_views
from .prism import Prism
from .proposals import Proposals
from .reading import HiddenLines, Reading, Scene
from .search import Search
from .spans import Spans
from .stage import UNSCALED, Stage

ASKEW = 0.15
TILTED = 0.05  # the doubt of a view that was guessed higher or lower than the known one
TRIAL = 3  # operations by which estimated views are compared


@dataclass(frozen=True)
class Settings:
    networks: Networks | None
    regularise: bool = True
    context: Program = field(default_factory=Program)
    together: Sequence[Sequence[int]] = ()
    glance: HiddenLines | None = None  # asks for one brief pass, with this guess at the hidden lines

    @property
    def has_context(self) -> bool:
        return bool(self.context.operations) or self.context.base is not None


@dataclass(frozen=True)
class Attempt:
    """A search under one view, and one guess at whether hidden lines are drawn."""

    search: Search
    stage: Stage
    doubt: float

    @property
    def cost(self) -> float:
        # A block that is askew in one view and square in another was meant to be square.
        first = [
            p for p in self.search.best.prisms[:1] if not p.shape.is_regular and len(p.shape.corners) > 3
        ]
        askew = any(abs(prism.planes[0]).max(axis=1).min() < 0.9995 for prism in first)
        return self.search.best.cost + self.doubt + ASKEW * askew


def _views(known: Stage | None, ink: Ink, part: Manifold) -> list[tuple[Stage, float]]:
    if known and not part.is_empty():
        return [(known, 0.0)]
    if known and known.shows_depth:
        return [
            (replace(known, camera=v.camera), v.doubt * ink.looseness**2)
            for v in view.corrected(known.camera, ink.curves)
        ]
    scale = known.scale if known else UNSCALED
    return [(Stage(np.zeros(3), scale, v.camera), v.doubt) for v in view.estimated(ink.curves, ink.tolerance)]


def _pool(stage: Stage, ink: Ink, spans: Spans, part: Manifold, settings: Settings) -> Proposals:
    guide = consult(ink.curves, stage.camera, settings.networks.grouper) if settings.networks else None
    if guide and not part.is_empty():  # it has taken the largest feature for the first body
        guide = replace(guide, first=0 * guide.first, adds=np.full(len(guide.adds), 0.5))
        guide = replace(guide, axes=guide.axes.clip(0.21)) if len(ink.curves) < 4 else guide
    if guide:
        ink = ink.trusting(1 - 0.8 * guide.roles[:, STRAY])
    strokes = np.array([curve.stroke for curve in ink.curves])
    together = tuple(np.isin(strokes, list(group)) for group in settings.together)
    return Proposals(ink, spans, stage.camera, guide, settings.regularise, together)


def _search(scene: Scene, pool: Proposals, settings: Settings) -> Search:
    search = Search(scene, pool, settings.networks.ranker if settings.networks else None)
    if settings.glance:
        search.be_brief()
    return search


def searches(stage: Stage, ink: Ink, spans: Spans, part: Manifold, settings: Settings) -> Iterator[Attempt]:
    """Searches that share their proposals, one for each guess at the hidden lines, the likeliest first."""
    pool = _pool(stage, ink, spans, part, settings)
    guide = pool.guide
    drawn = guide.hidden_lines if guide else 0.9 if spans.crossings() > 0.04 * len(ink.curves) else 0.3
    if not part.is_empty():  # a few strokes on a part say little of it
        drawn = min(max(drawn, 0.2), 0.8)
    guesses: list[tuple[HiddenLines, float]] = [
        ("all", drawn),
        ("none", 1 - drawn),
        ("some", 0.3 * (1 - drawn)),
    ]
    guesses = [(settings.glance, 1.0)] if settings.glance else guesses
    for hidden_lines, chance in sorted(guesses, key=lambda guess: -guess[1]):
        if chance > 0.03:
            scene = Scene(
                pool.ink, stage.camera, hidden_lines, stage.take(part).as_original(BASE), pool.together
            )
            doubt = 0.1 * (hidden_lines == "some") - 0.05 * np.log(chance)
            yield Attempt(_search(scene, pool, settings), stage, doubt)


def best_attempt(
    known: Stage | None, ink: Ink, spans: Spans, part: Manifold, settings: Settings
) -> Generator[None, None, Attempt]:
    """A greedy pass for each view, and for views fitted to what those found; then, while unsettled, for
    the other guesses at hidden lines."""
    tried: list[tuple[Attempt, Iterator[Attempt]]] = []

    def try_view(stage: Stage, doubt: float, prisms: Sequence[Prism] = ()) -> Generator[None, None, Reading]:
        guesses = (replace(a, doubt=a.doubt + doubt) for a in searches(stage, ink, spans, part, settings))
        yield
        attempt = next(guesses)
        yield
        if known is None:
            attempt.search.most_prisms = TRIAL
        yield from attempt.search.begin(prisms)
        tried.append((attempt, guesses))
        tried.sort(key=lambda each: each[0].cost)
        return attempt.search.best

    def readings() -> list[Reading]:
        return [attempt.search.best for attempt, _ in tried]

    for stage, doubt in _views(known, ink, part):
        yield from try_view(stage, doubt)
    if part.is_empty():
        correcting = known is not None and known.shows_depth
        for reading, doubt in (
            yield from turned_views(readings()[0]) if correcting else free_views(readings())
        ):
            yield from try_view(replace(stage, camera=reading.scene.camera), doubt, reading.prisms)
        for camera in tilted(readings()[0]) if correcting else ():
            found = yield from try_view(replace(stage, camera=camera), TILTED * ink.looseness**2)
            # Only a clean reading of a plain body outweighs a camera: a skewed one fits any view.
            if found.left_over > 2 * SETTLED or not found.prisms or not found.prisms[0].shape.is_plain:
                del tried[readings().index(found)]
    best, guesses = tried[0]
    yield from best.search.go_on()
    if part.is_empty() and is_cluttered(best.search.best, known is not None):
        body = yield from through_clutter(readings())
        stage = replace(stage, camera=body.scene.camera)
        search = _search(body.scene, _pool(stage, ink, spans, part, settings), settings)
        search.budget //= 6
        yield from search.begin(body.prisms)
        return Attempt(search, stage, 0.0)
    for attempt in guesses:
        if best.search.best.left_over > 4 * SETTLED:
            yield from attempt.search.begin(best.search.best.prisms[: ink.looseness > LOOSE])
            best = min(best, attempt, key=lambda each: each.cost)
    return best
