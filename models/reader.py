"""The reader, a transformer on a drawing's curves; and the drafter, which writes a program from that."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from free2cad_addon.parsing.draft.words import LEVELS, MOST_ROWS, UNSEEN, Word
from free2cad_addon.parsing.ink.inputs import CURVE_INPUTS, HINTS, LABELS, VIEW
from free2cad_addon.parsing.view.table import VIEWS

from .geometry import CURVE_FEATURES, PAIR_FEATURES, Geometry, waves

WIDTH, HEADS, READING_LAYERS, DRAFTING_LAYERS = 192, 6, 8, 4
MEMORY = DRAFTING_LAYERS * 2 * WIDTH  # the keys and values of one curve or row
DROPOUT = 0.04


class Block(nn.Module):
    """Attention, to its own tokens and to any `earlier` keys and values; then a feed-forward layer."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.mix, self.out = (
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 3 * WIDTH),
            nn.Linear(WIDTH, WIDTH),
        )
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.GELU(), nn.Linear(3 * WIDTH, WIDTH)
        )

    def forward(self, state: Tensor, bias: Tensor, earlier: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Also gives its own keys and values."""
        batch = int(state.shape[0])  # a constant in the export: shape arithmetic would stay on the CPU
        query, own = self.mix(self.norm(state)).split([WIDTH, 2 * WIDTH], dim=-1)
        keys, values = (own if earlier is None else torch.cat([earlier, own], dim=1)).split(WIDTH, dim=-1)
        query, keys, values = (
            each.reshape(batch, -1, HEADS, WIDTH // HEADS).transpose(1, 2) for each in (query, keys, values)
        )
        mixed = (query * (WIDTH // HEADS) ** -0.5 @ keys.transpose(2, 3) + bias).softmax(dim=-1) @ values
        mixed = self.out(mixed.transpose(1, 2).reshape(batch, -1, WIDTH))
        state = state + dropout(mixed, DROPOUT, self.training)
        return state + dropout(self.feed(state), DROPOUT, self.training), own


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.geometry = Geometry()
        self.embed = nn.Sequential(
            nn.Linear(CURVE_FEATURES, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.pairs = nn.Sequential(nn.Linear(PAIR_FEATURES, 16), nn.ReLU(), nn.Linear(16, HEADS + 2))
        self.blocks = nn.ModuleList(Block() for _ in range(READING_LAYERS))
        self.norm, self.pointer = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)
        self.labels = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, LABELS))
        self.whole = nn.Linear(WIDTH, VIEW.start + len(VIEWS))
        self.memory = nn.Linear(WIDTH, MEMORY)

    def forward(self, curves: Tensor, hint: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Logits of each pair's sharing an operation, of each curve's labels and of the drawing's; and the
        keys and values that the drafter attends to."""
        with torch.autocast(curves.device.type, enabled=False):  # positions need all their digits
            there, (own, pairs) = (curves[..., -1:] + 1).clamp(0, 1), self.geometry(curves, hint)
        pairs = 4 * self.pairs(pairs).permute(0, 3, 1, 2)
        bias, state = (
            pairs[:, :HEADS] + UNSEEN * (1 - there.transpose(1, 2)[:, None]),
            self.embed(own).float(),
        )
        for block in self.blocks:
            state = block(state, bias)[0]
        state = self.norm(state)
        together = self.pointer(state) @ state.transpose(1, 2) * WIDTH**-0.5 + pairs[:, HEADS]
        whole = self.whole((state * there).sum(dim=1) / there.sum(dim=1))
        return (together + together.transpose(1, 2)) / 2, self.labels(state), whole, self.memory(state)


class Drafter(nn.Module):
    """From a row's word and the last row's numbers, gives logits of its numbers and of the next word."""

    def __init__(self) -> None:
        super().__init__()
        self.rates = nn.Buffer(1.5 * 1.36 ** torch.arange(16), persistent=False)
        self.words, self.places = nn.Embedding(len(Word), WIDTH), nn.Embedding(MOST_ROWS, WIDTH)
        self.numbers = nn.Sequential(nn.Linear(66, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
        self.blocks = nn.ModuleList(Block() for _ in range(DRAFTING_LAYERS))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU())
        self.levels, self.onward = nn.Linear(2 * WIDTH, 2 * len(LEVELS)), nn.Linear(2 * WIDTH, len(Word))
        for embedding in (self.words, self.places):
            nn.init.normal_(embedding.weight, std=0.3)

    def forward(
        self, words: Tensor, places: Tensor, numbers: Tensor, memory: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`memory` may end with earlier rows, and `bias` says what each row sees of it and of the others."""
        turns = [waves(each * self.rates) for each in numbers.split(1, dim=-1)]
        state = (
            self.words(words)
            + self.places(places)
            + 2 * self.numbers(torch.cat([4 * numbers, *turns], dim=-1))
        )
        kept = []
        for block, earlier in zip(self.blocks, memory.split(2 * WIDTH, dim=-1), strict=True):
            state, own = block(state, bias, earlier)
            kept.append(own)
        state = self.head(state)
        return self.levels(state), self.onward(state), torch.cat(kept, dim=-1)


def example_inputs() -> dict[str, dict[str, tuple[Tensor, list[int]]]]:
    """For the export of each network, with the axes along which sizes vary."""
    rows, keys = torch.ones(1, 3, dtype=torch.int64), torch.zeros(1, 7, MEMORY)
    return {
        "reader": {"curves": (torch.rand(1, 7, CURVE_INPUTS), [1]), "hint": (torch.zeros(1, HINTS), [])},
        "drafter": {
            "words": (rows, [1]),
            "places": (rows.clone(), [1]),
            "numbers": (torch.zeros(1, 3, 2), [1]),
            "memory": (keys, [1]),
            "bias": (torch.zeros(1, 1, 3, 10), [2, 3]),
        },
    }
