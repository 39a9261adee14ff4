"""The parser's last few searches, so that Parse takes up where the preview has got to."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...cad.program import Program
from ...parsing.model import Model
from ...parsing.parse import search
from ...runtime import Device
from ...sketch.sketch import Sketch
from ..stack.own_mesh import stamp_of

KEPT = 6  # one for each view that has unparsed strokes


@dataclass
class _Search:
    steps: Iterator[Model | None]
    best: Model | None = None


_recent: dict[object, _Search] = {}


def resumed(
    sketch: Sketch,
    device: Device,
    regularise: bool,
    context: Program | None,
    together: Sequence[list[int]],
    runner_up: int = 0,
) -> Iterator[Model | None]:
    """As `search`, without the steps that were taken before with the same arguments."""
    key = (
        tuple(zlib.crc32(stroke.tobytes()) for stroke in sketch.strokes),
        (sketch.size, sketch.camera and sketch.camera.matrix.tobytes()),
        context and (context.operations, context.variables, context.base and stamp_of(context.base)),
        (device, regularise, runner_up, tuple(map(tuple, together))),
    )
    if key not in _recent:
        steps = search(
            sketch,
            device=device,
            regularise=regularise,
            context=context,
            together=together,
            runner_up=runner_up,
        )
        _recent[key] = _Search(steps)
    own = _recent[key] = _recent.pop(key)  # as the newest
    for old in list(_recent)[:-KEPT]:
        del _recent[old]
    try:
        for model in own.steps:
            own.best = model or own.best
            yield own.best
    except GeneratorExit:
        raise  # put aside, to go on with later
    except BaseException:
        _recent.pop(key, None)  # its best so far is no answer
        raise
    yield own.best


def forget() -> None:
    _recent.clear()
