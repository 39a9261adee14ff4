"""Data and loss for the ranker: the choices that a real search meets, marked against the true program."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from manifold3d import Manifold
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss

from free2cad_addon.cad.bodies import bounds, to_mesh
from free2cad_addon.cad.contours import drawn_edges
from free2cad_addon.cad.solid import apply, extrusions_of, tool
from free2cad_addon.errors import Free2CADError
from free2cad_addon.parsing.check.reading import Reading
from free2cad_addon.parsing.ink.cells import Ink, hand_tolerance
from free2cad_addon.parsing.ink.junctions import Graph
from free2cad_addon.parsing.ink.tracing import Tracing
from free2cad_addon.parsing.networks import Networks
from free2cad_addon.parsing.prism import Prism
from free2cad_addon.parsing.search.features import PLACING_FEATURES
from free2cad_addon.parsing.search.hypotheses import Hypotheses
from free2cad_addon.parsing.search.ranking import Ranking
from free2cad_addon.parsing.settings import Settings
from free2cad_addon.parsing.shape import SEGMENTS
from free2cad_addon.parsing.tidy.fit import refine
from free2cad_addon.parsing.view.frame import Frame
from free2cad_addon.parsing.view.likely import View
from free2cad_addon.runtime import load
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import subdivide

from .bank import TRAINING, cached
from .drawings import Drawing, draw_program, random_manner
from .photos import scanned
from .programs import random_program, random_view

RIGHT, WRONG = 0.025, 0.055  # a placing's distance from a true operation, over the drawing's diagonal
MISTAKES = 0.08  # the share of steps that go wrong on purpose, as they do in a parse
SCANNED = 0.15  # the share of drawings that are traced from a picture
SHARD, ROWS = 50, 1024  # drawings; and rows in a batch
Batch = tuple[Tensor, Tensor, Tensor]  # features, whether each row is a placing, and its mark


def drawings(shard: int) -> Iterator[Drawing]:
    """Of extrusions alone, each from near the direction from which its features show."""
    rng = np.random.default_rng([TRAINING, shard])
    for _ in range(SHARD):
        back, kind = random_view(rng), rng.random()
        if kind < 0.35:
            program = random_program(rng, int(rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 6])), back, "machined")
        else:
            count = rng.integers(6, 12) if kind > 0.92 else rng.choice([1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5])
            program = random_program(rng, int(count), back)
        moved = back + rng.normal(0, 0.07, 3)
        if rng.random() < 0.04:  # the isometric grid's own view, where unrelated corners line up
            moved = np.sign(back)
        yield draw_program(rng, program, moved / np.linalg.norm(moved), random_manner(rng))


@dataclass
class Effect:
    """The material that an operation adds or takes away."""

    adds: bool
    box: np.ndarray
    edges: KDTree

    @classmethod
    def of(cls, change: Manifold, adds: bool, camera: Camera) -> Effect | None:
        change = sum((p for p in change.decompose() if p.volume() > 0.004 * p.surface_area()), Manifold())
        if change.is_empty():
            return None
        ends = drawn_edges(to_mesh(change), camera).ends
        edge, at, _ = subdivide(ends, 0.015)
        return cls(
            adds, bounds(change), KDTree(ends[edge, 0] + at[:, None] * (ends[edge, 1] - ends[edge, 0]))
        )

    def distance(self, other: Effect) -> float:
        return max(
            np.percentile(a.edges.query(b.edges.data)[0], 98) for a, b in ((self, other), (other, self))
        )


def _change(before: Manifold, body: Manifold, mode: str) -> Manifold:
    return body - before if mode == "add" else body ^ before


def _true_effects(drawing: Drawing, frame: Frame) -> list[Effect]:
    solid, effects = Manifold(), []
    for index, operation in enumerate(extrusions_of(drawing.program)):
        change = frame.take(_change(solid, tool(operation, SEGMENTS), operation.mode))
        effects.append(Effect.of(change, operation.mode == "add", frame.camera))
        solid = apply(solid, operation, index, SEGMENTS)
    return list(filter(None, effects))


def _mark(prism: Prism, reading: Reading, truths: list[Effect]) -> float:
    low, high = prism.vertices.min(axis=0) - WRONG, prism.vertices.max(axis=0) + WRONG
    near = [t for t in truths if t.adds == prism.adds and (t.box[0] > low).all() and (t.box[1] < high).all()]
    if not near:
        return 0.0
    change = _change(reading.solid, prism.loft.solid, prism.mode)
    near = [truth for truth in near if abs(truth.box - bounds(change)).max() < 2 * WRONG]
    effect = Effect.of(change, prism.adds, reading.scene.camera) if near else None
    return float(np.interp(min(map(effect.distance, near)), [RIGHT, WRONG], [1, 0])) if effect else 0.0


def example(drawing: Drawing, rng: np.random.Generator, networks: Networks) -> np.ndarray:
    """Rows of features, each followed by whether it is a placing and by its mark."""
    tracing = Tracing.of(scanned(drawing.sketch, rng) if rng.random() < SCANNED else drawing.sketch, networks)
    frame, ink = Frame.of(tracing, Manifold()), Ink(tracing.curves, hand_tolerance(tracing.curves))
    hypotheses = Hypotheses(ink, Graph(ink.curves, ink.tolerance), Manifold(), Settings(networks))
    search = next(hypotheses.under(View(frame.camera))).search
    truths, reading, rows = _true_effects(drawing, frame), search.start, []
    for _ in range(len(truths) + 1):
        for harder in (rng.random() < 0.15, True):
            deque(search.pool.grow(reading, harder))
            ranking = Ranking(reading, search.pool, networks.ranker)
            listed = ranking.shortlist()
            sources = (
                listed[:5] + rng.permutation(listed[5:])[: 3 + 8 * reading.is_empty].astype(int).tolist()
            )
            placings = ranking.placings(sources)
            marks = np.array([_mark(placing.prism, reading, truths) for placing in placings])
            if harder or marks.max(initial=0) > 0.5:
                break
        if not placings:
            break
        features = ranking.inputs(placings)
        origins = np.array([placing.prism.source for placing in placings])
        rows.append(np.column_stack([features, np.ones(len(marks)), marks]))
        for source in sources:
            best = marks[origins == source].max(initial=0)
            rows.append(np.r_[ranking.features[source], np.zeros(PLACING_FEATURES), 0, best][None])
        merits = ranking.merits_by_rule(placings) + rng.normal(0, 0.15, len(marks))
        if marks.max() < 0.2 and rng.random() < 0.7:
            break
        chosen = (merits + 3 * marks * (rng.random() > MISTAKES)).argmax()
        reading = refine(reading.then(placings[chosen].prism))
        if reading.is_empty or reading.left_over < 0.02:
            break
    return np.concatenate(rows).astype(np.float16) if rows else np.zeros((0, 0), np.float16)


def examples(shard: int, ranked: bool) -> np.ndarray:
    """With `ranked`, the shortlists come from the ranker trained so far, as they will in use."""

    def make() -> np.ndarray:
        rng = np.random.default_rng(shard)
        strokes, reader, drafter = (load(name, "cpu") for name in ("strokes", "reader", "drafter"))
        networks = Networks(strokes, reader, drafter, load("ranker", "cpu") if ranked else None)
        found = []
        for drawing in drawings(shard):
            with suppress(Free2CADError):  # nothing could be traced
                found.append(example(drawing, rng, networks))
        return np.concatenate([rows for rows in found if len(rows)])

    return cached(f"choices-{shard}", make)


def batches(rows: np.ndarray) -> list[Batch]:
    shuffled = torch.tensor(np.random.default_rng(0).permutation(rows))
    return [(each[:, :-2], each[:, -2], each[:, -1]) for each in shuffled.split(ROWS)]


def loss(network: nn.Module, batch: Batch) -> tuple[Tensor, dict[str, float]]:
    features, placed, marks = (each.float() for each in batch)
    logits = network(features).gather(1, placed.long()[:, None])[:, 0]
    chosen, true = logits > 0, marks > 0.5
    figures = {"precision": true[chosen].float().mean().item(), "recall": chosen[true].float().mean().item()}
    return logistic_loss(logits, marks), figures
