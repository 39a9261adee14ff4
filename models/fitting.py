"""The training loop that every parser network shares, with its checkpoints, log and export."""

from __future__ import annotations

import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from free2cad_addon.runtime import WEIGHTS

from .bank import RUNS

Loss = Callable[[nn.Module, Any], tuple[Tensor, dict[str, float]]]  # a batch's loss, and its accuracies
HISTORY = Path(__file__).parent / "history"
CHECKPOINTS = 20


def fit(
    name: str, network: nn.Module, loss: Loss, batches: Sequence[Any], held_out: Sequence[Any], steps: int
) -> None:
    """Train for `steps` batches in all, going on from the last checkpoint."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, betas=(0.9, 0.98), fused=True)
    path, done, history = RUNS / f"{name}.pt", 0, []
    if path.exists():
        weights, moments, done, history = torch.load(path)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    while done < steps:
        losses = []
        network.train()
        for index in np.random.default_rng(done).integers(len(batches), size=max(1, steps // CHECKPOINTS)):
            done += 1
            rate = 2e-3 * min(done / 150, 0.01 + math.cos(min(done / steps, 1) * math.pi / 2) ** 1.5)
            optimiser.param_groups[0]["lr"] = rate
            value, _ = loss(network, batches[index])
            optimiser.zero_grad()
            value.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            losses.append(value.item())
        history.append({"step": done, "training_loss": round(float(np.mean(losses)), 4)})
        history[-1] |= _evaluate(network, loss, held_out)
        print(name, history[-1], flush=True)
        torch.save((network.state_dict(), optimiser.state_dict(), done, history), path.with_suffix(".new"))
        path.with_suffix(".new").replace(path)
    write_history(name, history)


def write_history(name: str, history: list[dict[str, float]]) -> None:
    HISTORY.mkdir(exist_ok=True)
    with (HISTORY / f"{name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, history[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(history)


def _evaluate(network: nn.Module, loss: Loss, batches: Sequence[Any]) -> dict[str, float]:
    network.eval()
    with torch.no_grad():
        results = (loss(network, batch) for batch in batches)
        rows = [{"held_out_loss": value.item(), **figures} for value, figures in results]
    return {key: round(float(np.nanmean([row[key] for row in rows])), 4) for key in rows[0]}


def export(network: nn.Module, inputs: dict[str, tuple[Tensor, list[int]]], path: Path) -> None:
    """Write ONNX. Each input comes with an example, and the axes along which its size varies."""
    torch.onnx.export(
        network.eval(),
        tuple(example for example, _ in inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_axes={name: {axis: f"{name}_{axis}" for axis in axes} for name, (_, axes) in inputs.items()},
        opset_version=18,
        dynamo=False,  # the newer exporter writes source paths into the file
    )


def halve(path: Path) -> None:
    """Store the matrices in 16 bits. The runtime widens them once, as it loads the file."""
    model = onnx.load(path)
    for stored in (each for each in model.graph.initializer if len(each.dims) == 2):
        name, half = stored.name, onnx.numpy_helper.to_array(stored).astype(np.float16)
        stored.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
        model.graph.node.insert(
            0, onnx.helper.make_node("Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT)
        )
    onnx.save(model, path)


def weights_path(name: str) -> Path:
    return WEIGHTS / f"{name}.onnx"
