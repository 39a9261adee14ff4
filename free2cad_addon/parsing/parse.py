"""The parser's entry points, and its stages in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from manifold3d import Manifold

from ..cad.program import Program
from ..cad.solid import build
from ..errors import Free2CADError
from ..runtime import Device, RuntimeMissingError
from ..sketch.camera import Camera
from ..sketch.sketch import Sketch
from .ink.cells import Ink, hand_tolerance
from .ink.dashes import join_dashes
from .ink.junctions import Graph
from .ink.labels import label
from .ink.tracing import Tracing
from .model import Model
from .networks import Networks
from .objects import read_objects
from .propose.plate import read_plate
from .propose.side_view import read_side_view
from .report import NO_SOLID, Reporter, checked, finished, shows_a_solid, with_all_strokes
from .search.hypotheses import Hypotheses
from .search.runners_up import in_place
from .settings import Settings
from .shape import SEGMENTS
from .stack import as_engineered
from .tidy.relations import regularised
from .view.frame import Frame, page_for

NO_CAMERA = 1.4  # times the hand's tolerance: with no view to draw in, people keep to none exactly
NO_OTHER = "The strokes have no further whole reading, so this is the first."
REPORT_EVERY = 64  # steps of the search


def parse(sketch: Sketch, **options: Any) -> Model:
    """The best reading of the sketch. The options are those of `search`."""
    model = deque(search(sketch, **options), maxlen=1)[0]
    assert model is not None
    return model


def search(
    sketch: Sketch,
    *,
    device: Device = "auto",
    networks: bool = True,
    regularise: bool = True,
    context: Program | None = None,
    together: Sequence[Sequence[int]] = (),
    runner_up: int = 0,
) -> Iterator[Model | None]:
    """Parse in short steps, each giving the best reading so far, or None; the last is the answer.

    `context` is a part that the strokes add to, in the camera's coordinates. Each set of strokes in
    `together` is read as one operation. `runner_up` asks for another whole part that the strokes may show:
    1 is the next best, and they come round again. Raises Free2CADError if the strokes show no solid.
    """
    joined, places = join_dashes(sketch)
    loaded, warnings = _load(device) if networks else (None, [])
    settings = Settings(
        loaded,
        regularise,
        context or Program(),
        [places[list(each)].tolist() for each in together],
        runner_up,
    )
    tracing = Tracing.of(joined, loaded)
    is_alone = not (settings.has_context or together or runner_up)
    side_view = read_side_view(tracing) if is_alone else None
    labels = (
        None
        if settings.has_context or side_view
        else label(tracing, _known_view(tracing), [k for each in settings.together for k in each])
    )
    aside = labels.set_aside if labels else []
    yield None
    edges, settings = tracing.only(set(tracing.drawn) - set(aside)), replace(settings, labels=labels)
    for model in [side_view] if side_view else read_objects(edges, settings, read_object):
        yield model and with_all_strokes(model, sketch, places, aside)
    assert model is not None
    model = replace(with_all_strokes(model, sketch, places, aside), sure=model.sure and not runner_up)
    known = len(settings.context.operations)
    yield replace(
        checked(as_engineered(model, known) if regularise else model, known),
        provider=loaded.provider if loaded else "",
        warnings=(*warnings, *model.warnings, *(loaded.warnings if loaded else ())),
    )


def read_object(tracing: Tracing, settings: Settings, flat_only: bool = False) -> Iterator[Model | None]:
    """The stages, for the strokes of one object or one window."""
    part = build(settings.context, SEGMENTS)
    tracing = page_for(tracing, part)
    if not tracing.curves:
        raise Free2CADError(NO_SOLID)
    yield None

    frame = Frame.of(tracing, part)
    ink = Ink(tracing.curves, hand_tolerance(tracing.curves) * (1.0 if frame.known else NO_CAMERA))
    graph = Graph(ink.curves, ink.tolerance)
    reporter = Reporter(tracing, frame, settings.context, bool(settings.labels and settings.labels.set_aside))
    yield None

    if part.is_empty() and ink.runs_one_way:
        raise Free2CADError(NO_SOLID)
    if part.is_empty() and (plate := read_plate(ink, graph, frame.camera, settings.regularise)):
        yield reporter.plate(plate, ink)
        return
    if flat_only:
        return

    known = frame.known and (frame.shows_depth or not part.is_empty())
    reporter = replace(reporter, frame=frame if known else frame.for_any_view())
    hypotheses, found, told = Hypotheses(ink, graph, frame.take(part), settings), None, None
    for step, found in enumerate(hypotheses.search(frame.camera if known else None), 1):
        if found and step % REPORT_EVERY == 0 and found.best is not told and found.best.prisms:
            yield reporter.solid(told := found.best)
        yield None
    assert found is not None
    best = found
    if settings.runner_up and part.is_empty():
        found = yield from in_place(hypotheses, best, frame.camera if known else None, settings.runner_up)
    if settings.glance and not found.best.prisms and not found.best.unexplained:  # the part has these edges
        yield reporter.solid(found.best)
        return
    if not shows_a_solid(found.best):
        raise Free2CADError(NO_SOLID)

    reading = finished(regularised(found.best) if settings.regularise else found.best)
    yield None
    if part.is_empty() and known:
        reporter = replace(reporter, frame=frame.under(reading))
    yield replace(
        reporter.solid(reading, found), warnings=(NO_OTHER,) * bool(settings.runner_up and found is best)
    )


def _known_view(tracing: Tracing) -> Camera | None:
    frame = Frame.of(tracing, Manifold())
    return frame.camera if frame.known and frame.shows_depth else None


def _load(device: Device) -> tuple[Networks | None, list[str]]:
    try:
        return Networks.on(device), []
    except RuntimeMissingError as error:
        if device == "gpu":
            raise Free2CADError(f"The GPU cannot be used: {error}") from error
        return None, [f"{error} The sketch was parsed without the networks."]
