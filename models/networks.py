"""The parser's two small networks. Their inputs are made in free2cad_addon.parsing."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from free2cad_addon.parsing.ink.features import DILATIONS, POINT_FEATURES
from free2cad_addon.parsing.search.features import PLACING_FEATURES, PROPOSAL_FEATURES


class StrokeNet(nn.Module):
    """Dilated convolutions along each stroke. Gives each point's logits: a corner, part of a line."""

    def __init__(self, width: int = 40) -> None:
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
