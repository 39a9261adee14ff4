"""Data and loss for the grouping transformer, on curves cut by the trained stroke network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss
from torch.nn.functional import cross_entropy

from free2cad_addon.cad.solid import extrusions_of
from free2cad_addon.parsing.ink import features
from free2cad_addon.parsing.ink.features import ADDS, AXES, FIRST, HIDDEN_LINES, ROLES, STRAY
from free2cad_addon.parsing.ink.groups import WINDOW
from free2cad_addon.parsing.ink.tracing import cut_with_network
from free2cad_addon.runtime import load
from free2cad_addon.sketch.camera import Camera

from .bank import cached, drawings
from .drawings import Drawing
from .train_strokes import traced_with_origins

Example = tuple[np.ndarray, np.ndarray]  # features; and operation, role, axis, adds, hidden lines
Batch = tuple[Tensor, ...]
TOKENS = 600  # in a batch


def example(drawing: Drawing, rng: np.random.Generator) -> Example:
    traced, origins, page = traced_with_origins(drawing, rng)
    curves = cut_with_network(traced, load("strokes", "cpu"))[:WINDOW]
    source = np.concatenate([stroke.source for stroke in drawing.pen])[origins]
    drawn = np.array([source[curve.start + len(curve.points) // 2] for curve in curves])
    assert drawing.sketch.camera is not None
    matrix = page.camera(drawing.sketch.camera).matrix
    if rng.random() < 0.2:  # an estimated view is a little off
        matrix[:2, :3] += rng.normal(0, 0.025, (2, 3)) * abs(matrix[:2, :3]).max()
    camera = Camera(matrix)
    order = features.axis_order(camera)
    operations = extrusions_of(drawing.program)
    leaning = abs(np.array([operation.plane.normal for operation in operations]))[:, order]
    axes = np.where(leaning.max(axis=1) > 0.999, leaning.argmax(axis=1), 3)
    adds = np.array([operation.mode == "add" for operation in operations])
    owner = drawing.operations[drawn]
    hidden_lines = np.full(len(drawn), drawing.manner.hidden_lines == 1)
    roles = np.where(drawn < 0, STRAY, drawing.roles[drawn])
    truth = np.column_stack([np.where(drawn < 0, -1, owner), roles, axes[owner], adds[owner], hidden_lines])
    return features.curve_features(curves, camera), truth.astype(np.int8)


def examples(shard: int, take: int) -> list[Example]:
    rng = np.random.default_rng([shard, take])
    return cached(f"groups-{shard}-{take}", lambda: [example(each, rng) for each in drawings(shard, take)])


def batches(found: Sequence[tuple[np.ndarray, ...]]) -> list[Batch]:
    """Drawings with the same number of curves go together, so that nothing needs padding."""
    by_size = defaultdict(list)
    for each in found:
        by_size[len(each[0])].append(each)
    made = []
    for size, alike in by_size.items():
        count = max(1, TOKENS // size)
        for start in range(0, len(alike), count):
            columns = zip(*alike[start : start + count], strict=True)
            made.append(tuple(torch.tensor(np.array(column)) for column in columns))
    return made


def loss(network: nn.Module, batch: Batch) -> tuple[Tensor, dict[str, float]]:
    with torch.autocast("cpu", torch.bfloat16):
        together, labels = network(batch[0])
    together, labels = together.float(), labels.float()
    owner, role, axis, adds, hidden_lines = batch[1].long().unbind(-1)
    real = owner >= 0
    same = ((owner[:, :, None] == owner[:, None]) & real[:, None]).float()
    # Each curve's few partners count for as much as its many strangers.
    partners = same.sum(-1, keepdim=True).clamp(min=1)
    weight = 1 + same * ((same.shape[1] / partners).sqrt() - 1).clamp(max=1.5)
    drawing_logit = labels[..., HIDDEN_LINES].mean(dim=1)
    value = (
        4 * logistic_loss(together, same, weight=weight)
        + 0.6 * cross_entropy(labels[..., ROLES].flatten(0, 1), role.flatten())
        + 0.5 * cross_entropy(labels[real][:, AXES], axis[real])
        + 0.7 * logistic_loss(labels[real][:, ADDS], adds[real].float())
        + 0.5 * logistic_loss(labels[..., FIRST], (owner == 0).float())
        + 0.3 * logistic_loss(drawing_logit, hidden_lines[:, 0].float())
    )
    rights = {
        "pairs_right": (together > 0) == (same > 0),
        "roles_right": labels[..., ROLES].argmax(-1) == role,
        "axes_right": (labels[..., AXES].argmax(-1) == axis)[real],
        "modes_right": ((labels[..., ADDS] > 0) == (adds > 0))[real],
        "hidden_lines_right": (drawing_logit > 0) == (hidden_lines[:, 0] > 0),
    }
    scale = min(1.0, owner.numel() / (0.6 * TOKENS)) if torch.is_grad_enabled() else 1.0
    return value * scale, {name: right.float().mean().item() for name, right in rights.items()}
