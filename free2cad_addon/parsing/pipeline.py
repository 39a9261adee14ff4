"""One object's strokes to a model: curves, a view, the networks' labels, the search, and tidying."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from manifold3d import Manifold

from ..cad.program import Program
from ..cad.solid import BASE, bounds, build
from ..errors import Free2CADError
from ..sketch.curves import Curve, corners_by_rule, cut, trace
from ..sketch.page import Page
from ..sketch.polyline import diagonal
from ..sketch.sketch import Sketch
from . import view
from .features import STRAY
from .flat import read_flat
from .guide import Networks, consult, cut_with_network
from .ink import Ink, hand_tolerance
from .model import Model
from .prism import SEGMENTS
from .proposals import Proposals
from .reading import HiddenLines, Reading, Scene
from .regularising import regularised
from .report import Reporter
from .search import SETTLED, Search
from .spans import Spans
from .stage import Stage

MOST_CURVES = 400  # in one object; the shortest beyond that go unexplained
MOST_INK = 150  # diagonals of it
UNSCALED = 0.1  # metres across a drawing that has no camera
FREE_VIEW = 1.4  # times the tolerance: with no view to draw in, people keep to none exactly
ASKEW = 0.15
ALONG_AXIS = 0.995  # the cosine above which a view shows no depth
NO_SOLID = (
    "These strokes do not show a solid. Draw a part's edges in a three-quarter view, or closed outlines "
    "seen straight on."
)


@dataclass(frozen=True)
class Settings:
    networks: Networks | None
    regularise: bool = True
    context: Program = field(default_factory=Program)
    together: Sequence[Sequence[int]] = ()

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
        first = [p for p in self.search.best.prisms[:1] if not p.shape.is_regular]
        askew = any(abs(prism.planes[0]).max(axis=1).min() < 0.9995 for prism in first)
        return self.search.best.cost + self.doubt + ASKEW * askew


def read_object(sketch: Sketch, settings: Settings) -> Iterator[Model | None]:
    part = build(settings.context, SEGMENTS)
    page = _page(sketch, part)
    curves = curves_of(sketch, page, settings.networks)
    yield None
    known = _known_stage(sketch, page, part)
    ink = Ink(curves, hand_tolerance(curves) * (1.0 if known else FREE_VIEW))
    spans = Spans(curves, ink.tolerance)
    yield None

    if part.is_empty():
        stage = known or _square_on(sketch, page)
        if plate := read_flat(ink, spans, stage.camera, settings.regularise):
            yield Reporter(page, stage, len(sketch.strokes), settings.context).plate(plate, ink)
            return
    attempt = yield from _best_attempt(_views(known, ink, part), ink, spans, part, settings)
    reporter = Reporter(page, attempt.stage, len(sketch.strokes), settings.context)
    search, told = attempt.search, None
    for step, _ in enumerate(search.improve()):
        if search.best is not told and search.best.prisms and step % 64 == 63:
            told = search.best
            yield reporter.solid(told, None, lambda _: [])
        yield None
    reading = search.best
    if not _shows_a_solid(reading):
        raise Free2CADError(NO_SOLID)
    if settings.regularise:
        reading = regularised(reading)
        yield None
    if part.is_empty():
        reading = reading.grounded()
        if known and _shows_depth(known):
            reporter = replace(reporter, stage=attempt.stage.under(known, bounds(reading.solid).mean(axis=0)))
    yield reporter.solid(reading, search.pool.guide, lambda index: search.rivals(reading, index))


def _page(sketch: Sketch, part: Manifold) -> Page:
    """A small feature drawn on a large part is measured against the part, as if both had been drawn."""
    page = Page.of(sketch)
    if part.is_empty() or sketch.camera is None:
        return page
    across = diagonal(bounds(part)) / Stage.on_part(page.camera(sketch.camera), part).scale
    return replace(page, size=page.size * float(np.clip(0.7 * across, 1, 3)))


def curves_of(sketch: Sketch, page: Page, networks: Networks | None) -> list[Curve]:
    traced = trace(page.strokes(sketch), MOST_INK)
    curves = cut_with_network(traced, networks.strokes) if networks else cut(traced, corners_by_rule(traced))
    if not curves:
        raise Free2CADError(NO_SOLID)
    longest = sorted(range(len(curves)), key=lambda index: -curves[index].length)[:MOST_CURVES]
    return [curves[index] for index in sorted(longest)]


def _known_stage(sketch: Sketch, page: Page, part: Manifold) -> Stage | None:
    if sketch.camera is None:
        if not part.is_empty():
            raise Free2CADError("Strokes added to a part need the view that they were drawn in.")
        return None
    camera = page.camera(sketch.camera)
    return Stage.on_ground(camera) if part.is_empty() else Stage.on_part(camera, part)


def _square_on(sketch: Sketch, page: Page) -> Stage:
    """Where a flat drawing lies if the ground is not in view: upright in a level view, else on the ground."""
    if sketch.camera is None:
        return Stage(np.zeros(3), UNSCALED, view.square_on(2))
    camera = page.camera(sketch.camera)
    ahead = camera.eye is None or camera.eye @ camera.back > 0
    return Stage.through(camera, np.zeros(3) if ahead else camera.eye - camera.back)


def _shows_depth(stage: Stage) -> bool:
    return bool(abs(stage.camera.back).max() < ALONG_AXIS)


def _views(known: Stage | None, ink: Ink, part: Manifold) -> list[tuple[Stage, float]]:
    if known and not part.is_empty():
        return [(known, 0.0)]
    if known and _shows_depth(known):
        return [(replace(known, camera=v.camera), v.doubt) for v in view.corrected(known.camera, ink.curves)]
    scale = known.scale if known else UNSCALED
    return [(Stage(np.zeros(3), scale, v.camera), v.doubt) for v in view.estimated(ink.curves, ink.tolerance)]


def searches(stage: Stage, ink: Ink, spans: Spans, part: Manifold, settings: Settings) -> Iterator[Attempt]:
    """Searches that share their proposals, one for each guess at the hidden lines, the likeliest first."""
    networks = settings.networks
    guide = consult(ink.curves, stage.camera, networks.grouper) if networks else None
    if guide:
        ink = ink.trusting(1 - 0.8 * guide.roles[:, STRAY])
    strokes = np.array([curve.stroke for curve in ink.curves])
    together = tuple(np.isin(strokes, list(group)) for group in settings.together)
    pool = Proposals(ink, spans, stage.camera, guide, settings.regularise, together)
    drawn = guide.hidden_lines if guide else 0.9 if spans.crossings() > 0.04 * len(ink.curves) else 0.3
    if not part.is_empty():  # a few strokes on a part say little of it
        drawn = min(max(drawn, 0.2), 0.8)
    guesses: list[tuple[HiddenLines, float]] = [
        ("all", drawn),
        ("none", 1 - drawn),
        ("some", 0.3 * (1 - drawn)),
    ]
    for hidden_lines, chance in sorted(guesses, key=lambda guess: -guess[1]):
        if chance > 0.03:
            scene = Scene(ink, stage.camera, hidden_lines, stage.take(part).as_original(BASE), together)
            doubt = 0.1 * (hidden_lines == "some") - 0.05 * np.log(chance)
            yield Attempt(Search(scene, pool, networks.ranker if networks else None), stage, doubt)


def _best_attempt(
    views: list[tuple[Stage, float]], ink: Ink, spans: Spans, part: Manifold, settings: Settings
) -> Generator[None, None, Attempt]:
    """A greedy pass for each view; then, while unsettled, for the other guesses at hidden lines."""
    tried = []
    for stage, doubt in views:
        guesses = (replace(a, doubt=a.doubt + doubt) for a in searches(stage, ink, spans, part, settings))
        yield
        attempt = next(guesses)
        yield
        yield from attempt.search.begin()
        tried.append((attempt, guesses))
    best, guesses = min(tried, key=lambda each: each[0].cost)
    for attempt in guesses:
        if best.search.best.left_over > 4 * SETTLED:
            yield from attempt.search.begin()
            best = min(best, attempt, key=lambda each: each.cost)
    return best


def _shows_a_solid(reading: Reading) -> bool:
    if not reading.prisms or reading.is_empty:
        return False
    ink = reading.scene.ink
    return bool(
        ink.weight @ reading.explained > 0.3 * ink.weight.sum()
        and reading.bare.sum() < 0.45 * reading.due.sum()
    )
