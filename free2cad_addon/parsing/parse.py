"""The parser's entry points: a sketch's separate objects are read one by one, and told as one model."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..cad.program import Operation, Program
from ..errors import Free2CADError
from ..runtime import Device, RuntimeMissingError
from ..sketch.clusters import clusters
from ..sketch.page import Page
from ..sketch.polyline import diagonal
from ..sketch.sketch import Sketch
from .guide import Networks
from .model import Model
from .pipeline import Settings, read_object

SMALLEST_OBJECT = 0.1  # of the largest; anything smaller, lying apart, is a stray mark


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
) -> Iterator[Model | None]:
    """Parse in short steps, each giving the best reading so far, or None; the last is the answer.

    `context` is a part that the strokes add to, in the camera's coordinates. Each set of strokes in
    `together` is read as one operation. Raises Free2CADError if the strokes show no solid.
    """
    Page.of(sketch)  # refuses an empty drawing before anything is loaded
    warnings = []
    try:
        loaded = Networks.on(device) if networks else None
    except RuntimeMissingError as error:
        if device == "gpu":
            raise Free2CADError(f"The GPU cannot be used: {error}") from error
        loaded, warnings = None, [f"{error} The sketch was parsed without the networks."]
    settings = Settings(loaded, regularise, context or Program(), together)

    whole: Model | None = None
    refusal = None
    for strokes in _objects(sketch, settings):
        own = tuple(stroke if index in strokes else stroke[:0] for index, stroke in enumerate(sketch.strokes))
        # The first object's view serves the rest, so that they stand on one ground.
        alone = Sketch(own, sketch.size, whole.camera if whole else sketch.camera)
        model = None
        try:
            for model in read_object(alone, settings):
                yield _joined(whole, model)
        except Free2CADError as error:
            refusal = refusal or error
        else:
            whole = _joined(whole, model)
    if whole is None:
        assert refusal is not None
        raise refusal
    yield replace(
        whole,
        unexplained=tuple(index for index in whole.unexplained if len(sketch.strokes[index])),
        sure=whole.sure and refusal is None,
        provider=loaded.provider if loaded else "",
        warnings=(*warnings, *(loaded.warnings if loaded else ())),
    )


def _objects(sketch: Sketch, settings: Settings) -> list[set[int]]:
    if settings.has_context or settings.together:
        return [set(range(len(sketch.strokes)))]
    found = clusters(sketch.strokes)
    sizes = [diagonal(np.concatenate([sketch.strokes[index] for index in each])) for each in found]
    return [set(each) for each, size in zip(found, sizes, strict=True) if size >= SMALLEST_OBJECT * sizes[0]]


def _joined(first: Model | None, second: Model | None) -> Model | None:
    if first is None or second is None:
        return first or second
    count = len(first.operations)

    def other_readings(index: int) -> list[Operation]:
        return first.other_readings(index) if index < count else second.other_readings(index - count)

    return replace(
        first,
        program=Program(first.operations + second.operations),
        unexplained=tuple(sorted(set(first.unexplained) & set(second.unexplained))),
        doubtful=first.doubtful + tuple(count + index for index in second.doubtful),
        sure=first.sure and second.sure,
        other_readings=other_readings,
    )
