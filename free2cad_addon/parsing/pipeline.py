"""One object's strokes to a model: curves, a view, the networks' labels, the search, and tidying."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from manifold3d import Manifold

from ..cad.solid import bounds, build, tool
from ..errors import Free2CADError
from ..sketch.curves import Curve, corners_by_rule, cut, trace
from ..sketch.page import Page
from ..sketch.polyline import diagonal
from ..sketch.sketch import Sketch
from . import view
from .attempts import Settings, best_attempt
from .flat import read_flat
from .guide import Networks, cut_with_network
from .ink import Ink, hand_tolerance
from .model import Model
from .prism import SEGMENTS
from .reading import Reading
from .regularising import regularised
from .report import Reporter
from .spans import Spans
from .stage import UNSCALED, Stage

MOST_CURVES = 400  # in one object; the shortest beyond that go unexplained
MOST_INK = 150  # diagonals of it
FREE_VIEW = 1.4  # times the tolerance: with no view to draw in, people keep to none exactly
MOST_MARGIN = 5  # times its own size: the page of a small feature on a large part
SCRIBBLE = 16  # curves in one stroke
NO_SOLID = (
    "These strokes do not show a solid. Draw a part's edges in a three-quarter view, or closed outlines "
    "seen straight on."
)


def read_object(sketch: Sketch, settings: Settings, flat_only: bool = False) -> Iterator[Model | None]:
    part = build(settings.context, SEGMENTS)
    page = _page(sketch, part)
    curves = curves_of(sketch, page, settings.networks)
    yield None
    known = _known_stage(sketch, page, part)
    ink = Ink(curves, hand_tolerance(curves) * (1.0 if known else FREE_VIEW))
    spans = Spans(curves, ink.tolerance)
    yield None

    if part.is_empty():
        if abs(ink.size @ (ink.headings @ (1, 1j)) ** 2) > 0.98 * ink.size.sum():  # all one way
            raise Free2CADError(NO_SOLID)
        stage = known or _square_on(sketch, page)
        if plate := read_flat(ink, spans, stage.camera, settings.regularise):
            yield Reporter(page, stage, len(sketch.strokes), settings.context).plate(plate, ink)
            return
    if flat_only:
        return
    attempt = yield from best_attempt(known, ink, spans, part, settings)
    reporter = Reporter(page, attempt.stage, len(sketch.strokes), settings.context)
    search, told = attempt.search, None
    for step, _ in enumerate(search.improve()):
        if search.best is not told and search.best.prisms and step % 64 == 63:
            told = search.best
            yield reporter.solid(told, None, lambda _: [])
        yield None
    reading = search.best
    if settings.glance and not reading.prisms and not reading.unexplained:  # the part has these edges already
        yield reporter.solid(reading, None, lambda _: [])
        return
    if not _shows_a_solid(reading):
        raise Free2CADError(NO_SOLID)
    if settings.regularise:
        reading = regularised(reading)
        yield None
    whole = [prism for prism in reading.prisms if tool(prism.body, SEGMENTS).volume() > 1e-9]
    if len(whole) < len(reading.prisms):  # fitting can shrink a needless profile to nothing
        reading = reading.with_prisms(whole)
    reading = reading.grounded() if part.is_empty() else reading
    if reading.is_empty or not reading.prisms:
        raise Free2CADError(NO_SOLID)
    if part.is_empty() and known and known.shows_depth:
        reporter = replace(reporter, stage=attempt.stage.under(known, bounds(reading.solid).mean(axis=0)))
    yield reporter.solid(reading, search.pool.guide, lambda index: search.rivals(reading, index))


def _page(sketch: Sketch, part: Manifold) -> Page:
    """A small feature drawn on a large part is measured against the part, as if both had been drawn."""
    page = Page.of(sketch)
    if part.is_empty() or sketch.camera is None:
        return page
    across = diagonal(bounds(part)) / Stage.on_part(page.camera(sketch.camera), part).scale
    return replace(page, size=page.size * float(np.clip(0.7 * across, 1, MOST_MARGIN)))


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


def _shows_a_solid(reading: Reading) -> bool:
    if not reading.prisms or reading.is_empty or not reading.due.any():
        return False
    ink = reading.scene.ink
    missed, bare = (
        1 - ink.weight @ reading.explained / ink.weight.sum(),
        reading.bare.sum() / reading.due.sum(),
    )
    strokes = np.array([curve.stroke for curve in ink.curves])
    scribbled = ink.lengths @ (np.bincount(strokes)[strokes] > SCRIBBLE) > 0.5 * ink.lengths.sum()
    if scribbled:  # some of any block lies on a scribble
        return bool(missed + bare < 0.3)
    return bool(missed < (0.8 if reading.scene.surcharge else 0.7) and bare < 0.45)
