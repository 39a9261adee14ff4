"""Training data: sheets of several drawings, with the optimiser's snapshots of their strokes."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from free2cad_addon.drawing.beziers import Spans
from free2cad_addon.drawing.generator import network_inputs
from free2cad_addon.drawing.ink import trace
from free2cad_addon.drawing.optimiser import STEPS, optimise
from free2cad_addon.drawing.surface import Surface
from free2cad_addon.sketch.camera import Camera

from ..bank import TRAINING, cached
from .parts import random_part

SNAPSHOTS = (20, 100, 400, STEPS)  # one for each layer
SHEETS = 20  # in a shard
ACROSS = 2  # a sheet holds up to two rows of two drawings, each one unit across
LINES_KEPT = 0.25  # straight lines teach little


@dataclass(frozen=True)
class Sheet:
    inputs: dict[str, Tensor]
    frames: Tensor  # (n, 1) complex, like the rest
    chords: Tensor  # (n, 4)
    contours: Tensor  # (n, POINTS)
    snapshots: Tensor  # (layers, n, 4)


def shard(index: int) -> list[Sheet]:
    """Each sheet four times: as drawn, mirrored, backwards, and both."""

    def make() -> list[tuple[Spans, np.ndarray]]:
        rng = np.random.default_rng([TRAINING, 1_000 + index])
        return [guided(random_spans(rng)) for _ in range(SHEETS)]

    sheets = []
    for spans, snapshots in cached(f"sketcher-{index}", make):
        for contours, guides in (
            (spans.contours, snapshots),
            (_mirrored(spans.contours), _mirrored(snapshots)),
        ):
            backwards = Spans(contours[:, ::-1].copy(), spans.curve, spans.joints[:, ::-1], spans.smooth)
            sheets.append(sheet_of(Spans(contours, spans.curve, spans.joints, spans.smooth), guides))
            sheets.append(sheet_of(backwards, guides[..., ::-1].copy()))
    return sheets


def random_spans(rng: np.random.Generator) -> Spans:
    curves = []
    for place in range(rng.choice([1, 3, 4, 4])):
        surface = Surface(random_part(rng))
        distance = surface.size * rng.uniform(1.5, 4) if rng.random() < 0.25 else math.inf
        azimuth, elevation = rng.uniform(0, math.tau), rng.uniform(-1.4, 1.4)
        camera = Camera.orbit(azimuth, elevation, surface.middle, 1, np.zeros(2), distance)
        drawn = trace(surface, camera, hidden_lines=rng.random() < 0.3).curves
        kept = [curve for curve in drawn[1:] if len(curve) > 2 or rng.random() < LINES_KEPT]
        curves += [curve + divmod(place, ACROSS) for curve in drawn[:1] + kept]
    return Spans.along(curves)


def guided(spans: Spans) -> tuple[Spans, np.ndarray]:
    steps = enumerate(optimise(spans, spans.chords()), 1)
    return spans, np.array([controls for step, controls in steps if step in SNAPSHOTS], np.complex64)


def sheet_of(spans: Spans, snapshots: np.ndarray) -> Sheet:
    inputs = {name: torch.from_numpy(values) for name, values in network_inputs(spans).items()}
    return Sheet(inputs, *map(torch.from_numpy, (spans.frames, spans.chords(), spans.contours, snapshots)))


def _mirrored(points: np.ndarray) -> np.ndarray:
    return (1j * points.conj()).astype(np.complex64)
