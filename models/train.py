"""Train the parser's networks and export them: python -m models.train [strokes reader ranker]

Each learns from what the ones before it output. Run the command again to go on after an interruption.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from . import train_ranker, train_strokes
from .bank import on_every_core
from .fitting import export, fit, halve, weights_path
from .networks import Ranker, StrokeNet
from .reader import example_inputs
from .streaming import fit_for

STROKE_SHARDS = 24
RANKER_ROUNDS = {"ranker-first": range(16), "ranker": range(16, 256)}  # shards
HELD_OUT, RANKER_STEPS = 4, 70  # shards; and for each shard


def strokes() -> None:
    network, (held_out, *shards) = StrokeNet(), on_every_core(train_strokes.batches, range(STROKE_SHARDS))
    fit(
        "strokes",
        network,
        train_strokes.loss,
        [batch for shard in shards for batch in shard],
        held_out,
        24_000,
    )
    points, neighbours, _ = map(torch.from_numpy, held_out[0])
    export(
        network, {"points": (points.float(), [0]), "neighbours": (neighbours, [1])}, weights_path("strokes")
    )


def reader(minutes: float) -> None:
    """And the drafter with it."""
    pupils = fit_for(minutes)
    for name, inputs in example_inputs().items():
        export(getattr(pupils, name), inputs, weights_path(name))
        halve(weights_path(name))


def ranker() -> None:
    rows: list[np.ndarray] = []
    for name, shards in RANKER_ROUNDS.items():
        rows += on_every_core(partial(train_ranker.examples, ranked=bool(rows)), shards)
        held_out, batches = (
            train_ranker.batches(np.concatenate(each)) for each in (rows[:HELD_OUT], rows[HELD_OUT:])
        )
        network = Ranker()
        fit(name, network, train_ranker.loss, batches, held_out, RANKER_STEPS * len(rows))
        export(network, {"choices": (held_out[0][0].float(), [0])}, weights_path("ranker"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["strokes", "reader", "ranker"])
    parser.add_argument(
        "--minutes", type=float, default=15.5, help="of the reader's training, as suits a GPU"
    )
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    stages: dict[str, Callable[[], None]] = {
        "strokes": strokes,
        "reader": partial(reader, arguments.minutes),
        "ranker": ranker,
    }
    for name in arguments.networks:
        torch.manual_seed(0)
        stages[name]()


if __name__ == "__main__":
    main()
