"""A pretrained ResNet-18, which looks at drawings for the perceptual loss and for the benchmark's FID."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

REPOSITORY = "timm/resnet18.a1_in1k"  # Apache-2.0; fetched on first use, and no part of the product
MEAN, SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


class Eye:
    """Runs straight from the weights, so that neither timm nor torchvision is needed."""

    def __init__(self) -> None:
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        self.weights = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))

    def __call__(self, ink: Tensor, stages: int = 4) -> list[Tensor]:
        """Each stage's feature maps, for pictures, (batch, height, width), with 1 for ink and 0 for paper."""
        state = self._layer((1 - ink[:, None] - MEAN) / SPREAD, "conv1", "bn1", 2).relu()
        state, maps = functional.max_pool2d(state, 3, 2, 1), []
        for stage in range(1, stages + 1):
            for block in (0, 1):
                name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and block == 0 else 1
                inner = self._layer(state, name + "conv1", name + "bn1", stride).relu()
                if stride == 2:
                    state = self._layer(state, name + "downsample.0", name + "downsample.1", stride)
                state = (state + self._layer(inner, name + "conv2", name + "bn2", 1)).relu()
            maps.append(state)
        return maps

    def _layer(self, state: Tensor, convolution: str, norm: str, stride: int) -> Tensor:
        kernel = self.weights[f"{convolution}.weight"]
        state = functional.conv2d(state, kernel, None, stride, kernel.shape[-1] // 2)
        mean, variance, scale, shift = (
            self.weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return functional.batch_norm(state, mean, variance, scale, shift)
