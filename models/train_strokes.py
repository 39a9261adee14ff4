"""Data and loss for the stroke network: corners, and which points lie on lines."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss

from free2cad_addon.errors import Free2CADError
from free2cad_addon.parsing.ink.features import point_inputs
from free2cad_addon.sketch.curves import Trace, trace
from free2cad_addon.sketch.page import Page
from free2cad_addon.sketch.polyline import distances_along, norms

from .bank import TRAINING, cached
from .drawings import Drawing, thinned
from .photos import scanned
from .world import scenes

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]
SHARD = 125  # drawings
SCANNED, THINNED = 0.15, 0.25  # shares: traced from a picture; with few points, as Blender keeps a mouse's
HEADING = 0.02  # of the page: how much farther a crossing line is than one that runs alongside


def traced_with_origins(drawing: Drawing, rng: np.random.Generator) -> tuple[Trace, np.ndarray]:
    """The drawing's trace, and for each of its points the nearest of the pen's, counted over all strokes."""
    sketch, luck = drawing.sketch, rng.random()
    is_scan = luck > 1 - SCANNED and not drawing.manner.habits
    if luck < THINNED:
        sketch = thinned(sketch, rng.uniform(0.5, 3.0))
    sketch = scanned(sketch, rng) if is_scan else sketch
    page = Page.of(sketch)
    traced, pen = (
        trace(page.strokes(sketch)),
        [(each.points - page.centre) / page.size for each in drawing.pen],
    )
    strokes = np.split(traced.points, np.unique(traced.first)[1:])
    numbers = np.zeros(len(pen), int) if is_scan else np.arange(len(pen))  # a picture has lost its strokes
    drawn = np.concatenate([_marked(*each) for each in zip(pen, numbers, strict=True)])
    own = numbers[traced.strokes[np.unique(traced.first)] * (not is_scan)]
    return traced, KDTree(drawn).query(
        np.concatenate([_marked(*each) for each in zip(strokes, own, strict=True)])
    )[1]


def _marked(points: np.ndarray, stroke: int) -> np.ndarray:
    """Each point with its heading and its stroke, by which the nearest is then the one that it came from."""
    spots = points @ (1, 1j)
    steps = np.gradient(spots) if len(spots) > 1 else 0 * spots
    heading = HEADING / 2 * np.exp(2j * np.angle(steps))
    return np.column_stack([points, heading.real, heading.imag, np.full(len(points), stroke)])


def _on_lines(drawing: Drawing, source: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Whether each point draws a straight stretch of its curve: a segment far longer than an arc's facets."""
    straight = np.ones(len(source), bool)
    for index, curve in enumerate(drawing.curves):
        distances = distances_along(curve.points)
        if norms(curve.points[-1] - curve.points[0]) < 0.9995 * distances[-1]:
            sizes, own = np.diff(distances), source == index
            page = distances_along(drawing.sketch.camera.project(curve.points))  # type: ignore[union-attr]
            segment = (np.searchsorted(page, along[own] * page[-1]) - 1).clip(0, len(sizes) - 1)
            straight[own] = sizes[segment] > 3 * np.median(sizes)
    return straight


def example(drawing: Drawing, rng: np.random.Generator) -> Batch:
    traced, origins = traced_with_origins(drawing, rng)
    source = np.concatenate([stroke.source for stroke in drawing.pen])[origins]
    along = np.concatenate([stroke.along for stroke in drawing.pen])[origins]
    before, after = source[traced.neighbours(np.array([-1, 1]))]
    further_before, further_after = source[traced.neighbours(np.array([-2, 2]))]
    corner = np.maximum(before != after, 0.4 * (further_before != further_after))
    inputs = point_inputs(traced)
    targets = np.column_stack([corner, _on_lines(drawing, source, along), source >= 0])
    return inputs["points"].astype(np.float16), inputs["neighbours"], targets.astype(np.float16)


def batches(shard: int) -> list[Batch]:
    def make() -> list[Batch]:
        rng, made = np.random.default_rng([TRAINING, shard, 0, 1]), []
        for scene in islice(scenes(rng, ruled=0.0), SHARD):
            with suppress(Free2CADError):  # nothing could be traced
                made.append(example(scene.drawing, rng))
        return made

    return cached(f"strokes-{shard}", make)


def loss(network: nn.Module, batch: Batch) -> tuple[Tensor, dict[str, float]]:
    points, neighbours, targets = map(torch.from_numpy, batch)
    logits, (targets, is_edge) = network(points.float(), neighbours), targets.float().split(2, dim=1)
    value = logistic_loss(logits, targets, weight=torch.tensor([6.0, 1.0]) * is_edge)
    wrong = ((logits > 0) != (targets > 0.5)) * is_edge
    corners = targets[:, 0] > 0.5
    return value, {
        "corners_found": 1 - wrong[corners, 0].mean().item(),
        "lines_right": 1 - wrong[:, 1].mean().item(),
    }
