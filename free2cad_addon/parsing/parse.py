"""From a sketch to a model: strokes become curves, the networks label them, and the search verifies."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from manifold3d import Manifold

from ..cad.program import Program
from ..cad.solid import build
from ..errors import Free2CADError
from ..runtime import Device
from ..sketch.curves import corners_by_rule, cut, trace
from ..sketch.page import Page
from ..sketch.sketch import Sketch
from .guide import consult, cut_with_network
from .ink import Ink, hand_tolerance
from .model import Model
from .naming import extent_of, name_of, operation_of
from .prism import SEGMENTS
from .proposals import Proposals
from .reading import Scene
from .search import Search
from .stage import Stage
import os
from ..runtime import WEIGHTS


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
    page = Page.of(sketch)
    traced = trace(page.strokes(sketch))
    curves = cut_with_network(traced, device) if networks else cut(traced, corners_by_rule(traced))
    part = build(context, SEGMENTS) if context else Manifold()
    if sketch.camera is None:
        raise Free2CADError("No camera.")
    camera = page.camera(sketch.camera)
    stage = Stage.on_ground(camera) if part.is_empty() else Stage.on_part(camera, part)
    if stage is None:
        raise Free2CADError("Edge-on.")
    guide = (
        consult(curves, stage.camera, device) if networks and (WEIGHTS / "grouper.onnx").exists() else None
    )
    ink = Ink(curves, hand_tolerance(curves))
    hidden_lines = guide.hidden_lines > 0.5 if guide else os.environ.get("HL", "1") == "1"
    scene = Scene(ink, stage.camera, hidden_lines, stage.take(part).as_original(0))
    pool = Proposals(ink, stage.camera, guide, regularise)
    finder = Search(scene, pool, 60 + 5 * len(curves))
    globals()["LAST"] = finder, stage
    yield from finder.run()
    reading = finder.best
    if not reading.prisms:
        raise Free2CADError("No extrusion fits these strokes.")
    strokes = np.array([curve.stroke for curve in curves])[ink.curve]
    votes = np.zeros((len(sketch.strokes), len(reading.prisms) + 1))
    np.add.at(votes, (strokes, reading.cell_owners + 1), reading.explained * ink.size)
    owner = np.where(votes.sum(1) > 0.3 * np.bincount(strokes, ink.size, len(votes)), votes.argmax(1) - 1, -2)
    operations = list(context.operations) if context else []
    for index, prism in enumerate(reading.prisms):
        extent = extent_of(prism, reading.solids[index])
        own = tuple(np.flatnonzero(owner == index).tolist())
        name = name_of(prism, extent, not operations)
        operations.append(operation_of(prism.moved(stage.scale, stage.origin), extent, name, own))
    yield Model(
        Program(tuple(operations), context.base if context else None),
        sketch.camera,
        tuple(np.flatnonzero(owner == -2).tolist()),
        sure=reading.left_over < 0.04,
    )
