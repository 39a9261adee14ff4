"""The optimiser of the reader and the drafter."""

from __future__ import annotations

import torch
from torch import nn

DECAY = 0.06  # of the weights, at each step, over the learning rate


class Optimiser:
    """Muon for the blocks' matrices, and AdamW for the rest.

    PyTorch's own Muon takes one matrix at a time, and a GPU cannot record it with a changing `rate`.
    """

    def __init__(self, network: nn.Module) -> None:
        named, self.rate = dict(network.named_parameters()), torch.zeros(())
        inner = [named.pop(name) for name in list(named) if "blocks" in name and named[name].ndim == 2]
        self.alike = [
            [each for each in inner if each.shape == shape] for shape in {each.shape for each in inner}
        ]
        self.momenta = [torch.zeros_like(torch.stack(list(each))) for each in self.alike]
        groups = [
            {"params": [each for each in named.values() if each.ndim == axes], "weight_decay": decay}
            for axes, decay in ((1, 0.0), (2, DECAY / 2))
        ]
        self.adam = torch.optim.AdamW(
            groups, self.rate, (0.9, 0.98), fused=True, capturable=self.rate.is_cuda
        )

    @torch.no_grad()
    def step(self) -> None:
        self.adam.step()
        for matrices, momentum in zip(self.alike, self.momenta, strict=True):
            slopes = torch.stack([each.grad for each in matrices if each.grad is not None])
            ahead = slopes.lerp(momentum.lerp_(slopes, 0.05), 0.95)
            is_tall = ahead.shape[1] > ahead.shape[2]
            even = (ahead.mT if is_tall else ahead) / (ahead.norm(dim=(1, 2), keepdim=True) + 1e-9)
            for _ in range(5):  # brings every singular value near to 1
                square = even @ even.mT
                even = 3.4445 * even + (2.0315 * square @ square - 4.775 * square) @ even
            moves = 0.2 * max(even.shape[1:]) ** 0.5 * (even.mT if is_tall else even)
            moves = self.rate * (moves + DECAY * torch.stack(list(matrices)))
            torch._foreach_sub_(list(matrices), moves.contiguous().unbind())
