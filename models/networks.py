"""The parser's networks. Their inputs are made in free2cad_addon.parsing."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from free2cad_addon.parsing.ink.features import (
    CURVE_FEATURES,
    DILATIONS,
    LABELS,
    POINT_FEATURES,
    UNVIEWED_FEATURES,
    VIEW,
)
from free2cad_addon.parsing.search.features import PLACING_FEATURES, PROPOSAL_FEATURES
from free2cad_addon.parsing.view.table import VIEWS


class StrokeNet(nn.Module):
    """Dilated convolutions along each stroke. Gives each point's logits: a corner, part of a line."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.embed = nn.Linear(POINT_FEATURES, width)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(len(DILATIONS) // 2))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))

    def forward(self, points: Tensor, neighbours: Tensor) -> Tensor:
        state = self.embed(points).relu()
        for depth, layer in enumerate(self.layers):
            before, after = (state.index_select(0, neighbours[2 * depth + side]) for side in (0, 1))
            state = state + layer(torch.cat([before, state, after], dim=1)).relu()
        return self.head(state)


def pair_features(curves: Tensor) -> Tensor:
    """How each two curves lie to one another: (batch, n, features) to (batch, n, n, 20)."""

    def across(own: int, other: int) -> Tensor:
        return curves[:, None, :, other] - curves[:, :, None, own]

    def squared_gap(own: int, other: int) -> Tensor:
        return across(2 * own, 2 * other) ** 2 + across(2 * own + 1, 2 * other + 1) ** 2

    def near(squared: Tensor, reach: float) -> Tensor:
        return 1 / (1 + squared * reach**-2)

    def off_line(x: Tensor, y: Tensor, column: int) -> Tensor:
        return (x * curves[:, :, None, column + 1] - y * curves[:, :, None, column]) ** 2

    heading, length, order = 31, 24, 25
    top = torch.minimum(squared_gap(0, 0), squared_gap(0, 8))
    bottom = torch.minimum(squared_gap(8, 0), squared_gap(8, 8))
    x0, y0, x1, y1 = across(0, 0), across(1, 1), across(16, 16), across(17, 17)
    x, y = across(8, 8), across(9, 9)
    same_chord = (x1 - x0) ** 2 + (y1 - y0) ** 2
    first_off, last_off = off_line(x0, y0, heading), off_line(x1, y1, heading)
    to_body = torch.minimum(squared_gap(2, 0), squared_gap(2, 8))
    for sample in (4, 6):
        to_body = torch.minimum(to_body, torch.minimum(squared_gap(sample, 0), squared_gap(sample, 8)))
    lengths = across(length, length) / (curves[:, None, :, length] + curves[:, :, None, length] + 1e-3)
    later = across(order, order)
    features = [
        *(near(gap, reach) for gap in (top, bottom) for reach in (0.012, 0.04)),
        near(same_chord, 0.02),
        near(first_off + last_off, 0.02),
        near(torch.minimum(first_off, last_off), 0.01),
        near(to_body, 0.04),
        near(off_line(curves[:, None, :, heading], curves[:, None, :, heading + 1], heading), 0.1),
        *(near(off_line(x, y, 18 + 2 * axis), 0.015) for axis in range(3)),
        near(x * x + y * y, 0.15),
        near(lengths**2, 0.06),
        near(later**2, 0.012),
        torch.tanh(3 * later),
        lengths,
        2 * x,
        2 * y,
        near(x * x + y * y, 0.025),
    ]
    return torch.stack(features, dim=-1)


class Block(nn.Module):
    """Attention biased by pairwise geometry, then a feed-forward layer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.norm, self.mix = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, state: Tensor, bias: Tensor) -> Tensor:
        batch = int(state.shape[0])  # a constant in the export: shape arithmetic would stay on the CPU
        mixed = self.mix(self.norm(state)).reshape(batch, -1, 3 * self.heads, self.head_width).transpose(1, 2)
        query, key, value = mixed.split(self.heads, dim=1)
        attention = (query @ key.transpose(2, 3) * self.head_width**-0.5 + bias).softmax(dim=-1)
        state = state + self.out(
            (attention @ value).transpose(1, 2).reshape(batch, -1, self.heads * self.head_width)
        )
        return state + self.feed(state)


class Grouper(nn.Module):
    """A transformer on curves. Gives logits: of each pair sharing an operation, and of their labels."""

    def __init__(
        self,
        width: int = 96,
        depth: int = 6,
        heads: int = 4,
        pair_width: int = 32,
        inputs: int = CURVE_FEATURES,
        labels: int = LABELS,
    ) -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.pairs = nn.Sequential(nn.Linear(20, pair_width), nn.ReLU())
        self.biases = nn.Linear(pair_width, depth * heads + 1)
        self.embed = nn.Sequential(nn.Linear(inputs + pair_width, width), nn.ReLU(), nn.Linear(width, width))
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(depth))
        self.norm = nn.LayerNorm(width)
        self.pointer = nn.Linear(width, width)
        self.labels = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, labels))

    def encode(self, curves: Tensor) -> tuple[Tensor, Tensor]:
        """Each curve's state, and what each pair's geometry alone says of its belonging together."""
        with torch.autocast("cpu", enabled=False):  # positions need all their digits
            geometry = pair_features(curves)
        pairs = self.pairs(geometry)
        *biases, direct = (4 * self.biases(pairs)).permute(0, 3, 1, 2).split(self.heads, dim=1)
        touching = (geometry[..., 0:1] + geometry[..., 2:3]).transpose(2, 3)
        state = self.embed(torch.cat([curves, (touching @ pairs).squeeze(2) / 4], dim=-1))
        for block, bias in zip(self.blocks, biases, strict=True):
            state = block(state, bias)
        return self.norm(state), direct

    def forward(self, curves: Tensor) -> tuple[Tensor, Tensor]:
        state, direct = self.encode(curves)
        together = self.pointer(state) @ state.transpose(1, 2) * self.width**-0.5 + direct.squeeze(1)
        return (together + together.transpose(1, 2)) / 2, self.labels(state)


class Labeller(nn.Module):
    """A smaller transformer that needs no camera. Gives logits of what each curve is for, and of the view."""

    def __init__(self) -> None:
        super().__init__()
        labels = VIEW.start + len(VIEWS)
        self.body = Grouper(width=64, depth=4, pair_width=24, inputs=UNVIEWED_FEATURES, labels=labels)

    def forward(self, curves: Tensor) -> Tensor:
        return self.body.labels(self.body.encode(curves)[0])


class Ranker(nn.Module):
    """Gives logits of being a true operation: of a proposal, and of one placing of it on a base face."""

    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(PROPOSAL_FEATURES + PLACING_FEATURES, width),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 2),
        )

    def forward(self, choices: Tensor) -> Tensor:
        return self.layers(choices)
