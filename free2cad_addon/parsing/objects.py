"""A drawing's separate objects, read one by one and told as one model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import Free2CADError
from ..sketch.clusters import clusters
from ..sketch.polyline import diagonal
from .ink.tracing import Tracing
from .model import Model
from .settings import Settings
from .windows import Reader, read_whole

SMALLEST_OBJECT = 0.1  # of the largest; anything smaller, lying apart, is a stray mark


def read_objects(tracing: Tracing, settings: Settings, read: Reader) -> Iterator[Model | None]:
    whole: Model | None = None
    refusal, strokes = None, tracing.sketch.strokes
    found = [tracing.drawn] if settings.has_context or settings.together else clusters(strokes)
    sizes = [diagonal(np.concatenate([strokes[index] for index in each])) for each in found]
    for members in (
        each for each, size in zip(found, sizes, strict=True) if size >= SMALLEST_OBJECT * sizes[0]
    ):
        model = None
        try:  # the first view serves all that follow, so that they stand on one ground
            for model in read_whole(tracing.only(members, whole.camera if whole else None), settings, read):
                yield whole.joined(model) if whole and model else model or whole
        except Free2CADError as error:
            refusal = refusal or error
        else:
            whole = whole.joined(model) if whole and model else model
    if whole is None:
        assert refusal is not None
        raise refusal
    yield replace(whole, sure=False, fits=False) if refusal else whole
