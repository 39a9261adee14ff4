"""The parser's entry points: a sketch's separate objects are read one by one, and told as one model."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..cad.program import Program
from ..errors import Free2CADError
from ..runtime import Device, RuntimeMissingError
from ..sketch.clusters import clusters
from ..sketch.page import Page
from ..sketch.polyline import diagonal
from ..sketch.sketch import Sketch
from .attempts import Settings
from .guide import Networks
from .model import Model
from .windows import read_whole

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
    for members in _objects(sketch, settings):
        # The first view serves all that follow, so that they stand on one ground.
        seen, model = replace(sketch, camera=whole.camera) if whole else sketch, None
        try:
            for model in read_whole(seen.only(members), settings):
                yield whole.joined(model) if whole and model else model or whole
        except Free2CADError as error:
            refusal = refusal or error
        else:
            whole = whole.joined(model) if whole and model else model
    if whole is None:
        assert refusal is not None
        raise refusal
    yield replace(
        whole,
        unexplained=tuple(index for index in whole.unexplained if len(sketch.strokes[index])),
        sure=whole.sure and refusal is None,
        fits=whole.fits and refusal is None,
        provider=loaded.provider if loaded else "",
        warnings=(*warnings, *(loaded.warnings if loaded else ())),
    )


def _objects(sketch: Sketch, settings: Settings) -> list[list[int]]:
    found = clusters(sketch.strokes)
    if settings.has_context or settings.together:
        return [sorted(index for each in found for index in each)]
    sizes = [diagonal(np.concatenate([sketch.strokes[index] for index in each])) for each in found]
    return [each for each, size in zip(found, sizes, strict=True) if size >= SMALLEST_OBJECT * sizes[0]]
