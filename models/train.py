"""Train the parser's networks and export them: python -m models.train [strokes grouper ranker]

Each learns from what the ones before it output. Run the command again to go on after an interruption.
"""

from __future__ import annotations

import argparse

import torch

from . import train_grouper, train_strokes
from .fitting import export, fit, weights_path
from .networks import Grouper, StrokeNet

SHARDS = 32  # of programs; the first is held out


def strokes() -> None:
    network, held_out = StrokeNet(), train_strokes.batches(0)
    batches = [batch for shard in range(1, 8) for batch in train_strokes.batches(shard)]
    fit("strokes", network, train_strokes.loss, batches, held_out, 30_000)
    points, neighbours, _ = held_out[0]
    export(network, {"points": (points.float(), 0), "neighbours": (neighbours, 1)}, weights_path("strokes"))


def grouper() -> None:
    network, held_out = Grouper(), train_grouper.batches(train_grouper.examples(0, 0))
    shards = [train_grouper.examples(shard, take) for take in range(3) for shard in range(1, SHARDS)]
    batches = train_grouper.batches([example for shard in shards for example in shard])
    fit("grouper", network, train_grouper.loss, batches, held_out, 30_000)
    export(network, {"curves": (held_out[0][0][:1], 1)}, weights_path("grouper"))


def main() -> None:
    stages = {stage.__name__: stage for stage in (strokes, grouper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=list(stages), help=" ".join(stages))
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    for name in arguments.networks:
        torch.manual_seed(0)
        stages[name]()


if __name__ == "__main__":
    main()
