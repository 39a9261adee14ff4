"""The reader's and the drafter's loss."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss
from torch.nn.functional import cross_entropy, pad, smooth_l1_loss

from free2cad_addon.parsing.draft.words import LEVELS, UNSEEN, USED_NUMBERS, Word
from free2cad_addon.parsing.ink import inputs
from free2cad_addon.parsing.view import table

from .reader import Drafter, Reader
from .variation import Batch, varied

BLUR = 0.007  # of a number's target
NO_LENGTHS = (Word.ORBIT, Word.OBLIQUE, Word.LENS, Word.SLANT, Word.ARC, Word.BORDERS)


class Pupils(nn.Module):
    """Both networks, which learn together. Nothing here waits for the device, so a GPU can record it."""

    def __init__(self) -> None:
        super().__init__()
        self.reader, self.drafter = Reader(), Drafter()
        lengths = torch.tensor(
            [(w not in NO_LENGTHS, w not in (*NO_LENGTHS, Word.RADIUS)) for w in Word]
        ).float()
        listed = table.axis_pictures(table.VIEWS)[0].reshape(-1, 6)
        self.used, self.lengths, self.levels, self.views, self.perspectives = (
            nn.Buffer(torch.as_tensor(each).float(), persistent=False)
            for each in (USED_NUMBERS, lengths, LEVELS, listed, table.PERSPECTIVES)
        )

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, summed over the lessons, and some figures."""
        batch = varied(batch, self.lengths)
        there, rows = batch["curves"][..., -1] >= 0, batch["rows"]
        words, numbers = rows[..., 0].long(), rows[..., 1:].clamp(-1, 1)
        given = pad(words[:, :-1], (1, 0), value=Word.START).clamp(min=0)
        wanted = pad(numbers[:, :-1], (0, 0, 1, 0)) * self.used[given]
        # It must go on from its own numbers, which are a little off.
        heard = (
            wanted + torch.randn_like(wanted) * 0.006 * torch.rand_like(wanted[:, :1, :1]) * self.used[given]
        )
        count = words.shape[1]
        later = torch.full((count, count), UNSEEN).triu(1)
        bias = torch.cat(
            [(UNSEEN * ~there)[:, None].expand(-1, count, -1), later.expand(len(words), -1, -1)], -1
        )
        places, before = torch.arange(count)[None], pad(heard[:, :-1], (0, 0, 1, 0))
        with torch.autocast(words.device.type, torch.bfloat16, words.is_cuda, cache_enabled=False):
            *read, memory = self.reader(batch["curves"], batch["hint"])
            drafted = self.drafter(given, places, before, memory, bias[:, None])[:2]
        *read, levels, onward = (each.float() for each in (*read, *drafted))
        reading, figures = self._reading_loss(batch, there.float(), *read)

        levels, counted = levels.unflatten(-1, (2, -1)), self.used[given] * (words >= 0)[..., None]
        target = (-(((self.levels - wanted[..., None]) / BLUR) ** 2) / 2).softmax(dim=-1)
        by_number = (-(target * levels.log_softmax(dim=-1)).sum(dim=-1) * counted).sum()
        by_word = cross_entropy(onward.flatten(0, 1), words.flatten(), ignore_index=-1, reduction="sum")
        is_near = (self.levels[levels.argmax(dim=-1)] - wanted).abs() < 0.02
        figures |= {
            "words_right": _share(onward.argmax(dim=-1) == words, words >= 0),
            "numbers_near": _share(is_near, counted),
            "drafts_right": _share(
                ((onward.argmax(dim=-1) == words) | (words < 0)).all(dim=1), words[:, 0] >= 0
            ),
        }
        return reading + 0.5 * by_number + 1.5 * by_word, figures

    def _reading_loss(
        self, batch: Batch, there: Tensor, together: Tensor, labels: Tensor, whole: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        owner, role, axis, adds = batch["truth"].long().unbind(-1)
        hidden_lines, is_whole, perspective = batch["whole"].unbind(-1)
        real, pairs = (owner >= 0) * there, there[:, :, None] * there[:, None]
        same, curves = (
            (owner[:, :, None] == owner[:, None]) * real[:, None] * pairs,
            there.sum(dim=1)[:, None, None],
        )
        # Each curve's few partners count for as much as its many strangers.
        weight = 1 + same * ((curves / same.sum(-1, keepdim=True).clamp(min=1)).sqrt() - 1).clamp(max=1.5)

        def binary(column: int, truth: Tensor) -> Tensor:
            return logistic_loss(labels[..., column], truth.float(), reduction="none")

        def among(columns: slice, truth: Tensor) -> Tensor:
            return cross_entropy(labels[..., columns].transpose(1, 2), truth.clamp(min=0), reduction="none")

        off = smooth_l1_loss(
            labels[..., inputs.PLACES], 4 * batch["places"], reduction="none", beta=0.05
        ).sum(-1)
        by_curve = there * (
            0.3 * among(inputs.ROLES, role)
            + binary(inputs.EDGE, owner >= 0)
            + 0.3 * binary(inputs.FIRST, owner == 0)
        ) + real * (
            0.3 * among(inputs.AXES, axis) + 0.4 * binary(inputs.ADDS, adds) + 0.25 * off * is_whole[:, None]
        )
        by_pair = 2 * logistic_loss(together, same, weight * pairs / curves, reduction="sum")
        views = (batch["axes"] @ self.views.T / 0.001).softmax(dim=1)
        perspectives = (-(((self.perspectives - perspective[:, None]) / 0.1) ** 2)).softmax(dim=1)
        by_view = cross_entropy(whole[:, inputs.VIEW], views, reduction="none")
        by_view = by_view + cross_entropy(whole[:, inputs.PERSPECTIVE], perspectives, reduction="none")
        by_lines = logistic_loss(whole[:, inputs.HIDDEN_LINES], hidden_lines, reduction="sum")
        is_edge = labels[..., inputs.EDGE] > 0
        return 0.5 * (by_curve.sum() + by_pair) + 0.5 * (by_view * is_whole).sum() + by_lines, {
            "edges_kept": _share(is_edge, real),
            "marks_found": _share(~is_edge, there - real),
            "pairs_right": _share((together > 0) == (same > 0), pairs / curves),
            "roles_right": _share(labels[..., inputs.ROLES].argmax(-1) == role, there),
            "axes_right": _share(labels[..., inputs.AXES].argmax(-1) == axis, real),
            "modes_right": _share((labels[..., inputs.ADDS] > 0) == (adds > 0), real),
        }


def _share(right: Tensor, counted: Tensor) -> Tensor:
    """As a count and a total, to be summed over batches."""
    return torch.stack([(right * counted).sum().float(), counted.sum().float()])
