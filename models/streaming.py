"""Training for a set time, on lessons that the other cores go on making meanwhile."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from .bank import RUNS, workers
from .fitting import write_history
from .lessons import SIZES, Lesson, shard
from .optimiser import Optimiser
from .train_reader import Pupils
from .variation import Batch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCHES = (20_000 if DEVICE.type == "cuda" else 1_700) // np.sum(SIZES, axis=1)  # lessons, for each of SIZES
HELD_OUT = 8  # shards
TOP_RATE, WARM_UP, COOLING = 2e-3, 400, 0.7  # steps in which the rate rises; the share in which it falls
ROUND, REPORTS = 100, 24  # steps between looks for new shards; and checkpoints in all
MOST_SHOWINGS = 70  # of a lesson, on average: a GPU that is ahead of the cores waits


@dataclass
class Progress:
    minutes: float = 0.0
    shards: int = HELD_OUT
    step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)


class Shelves:
    """The lessons made so far: one batch of all, for each of SIZES."""

    def __init__(self, shards: list[list[Lesson]]) -> None:
        self.by_size: list[Batch] = [{} for _ in SIZES]
        self.add(shards)

    def add(self, shards: list[list[Lesson]]) -> None:
        for shelf, new in zip(self.by_size, zip(*shards, strict=True), strict=False):
            for name in next(filter(None, new), ()):
                values = torch.from_numpy(np.concatenate([each[name] for each in new if each])).to(DEVICE)
                shelf[name] = torch.cat([shelf[name], values]) if name in shelf else values

    @property
    def counts(self) -> np.ndarray:
        return np.array([len(shelf.get("curves", ())) for shelf in self.by_size])

    def any_size(self, rng: np.random.Generator) -> int:
        shares = self.counts / BATCHES
        return int(rng.choice(len(SIZES), p=shares / shares.sum()))

    def batch(self, size: int) -> Batch:
        """Newer lessons are likelier, since the older have been shown more often."""
        picks = (torch.rand(int(BATCHES[size])) ** 0.55 * float(self.counts[size] - 0.5)).long()
        return {name: values[picks] for name, values in self.by_size[size].items()}


def fit_for(minutes: float) -> Pupils:
    """Train for so long in all, going on from the last checkpoint with new lessons."""
    with DEVICE:
        pupils, done, path = Pupils(), Progress(), RUNS / "reader.pt"
        if path.exists():
            weights, fields = torch.load(path, DEVICE)
            pupils.load_state_dict(weights)
            done = Progress(**fields)
        for _ in _train(pupils, done, minutes) if done.minutes < minutes else ():
            print("reader", done.history[-1], flush=True)
            RUNS.mkdir(exist_ok=True)
            weights = {name: values.half() for name, values in pupils.state_dict().items()}
            torch.save((weights, asdict(done)), path.with_suffix(".new"))
            path.with_suffix(".new").replace(path)
    write_history("reader", done.history)
    return pupils.cpu()


def _train(pupils: Pupils, done: Progress, minutes: float) -> Iterator[None]:
    """Yields whenever it has added a row to the history."""
    optimiser, rng, began = Optimiser(pupils), np.random.default_rng(done.step), time.monotonic()
    began, first, shown, losses = began - 60 * done.minutes, done.step, 0, []
    steps: dict[int, Callable[[Batch], Tensor]] = {}
    with workers() as pool:
        made = pool.map_async(shard, range(HELD_OUT), 1)
        coming = [pool.apply_async(shard, (done.shards + k,)) for k in range(8 * (os.cpu_count() or 1))]
        held_out, shelves, done.shards = Shelves(made.get()), Shelves([]), done.shards + len(coming)
        while (progress := done.minutes / minutes) < 1:
            ready = [each for each in coming if each.ready()]
            shelves.add([each.get() for each in ready if each.successful()])  # a freak part may fail
            for each in ready:
                coming[coming.index(each)] = pool.apply_async(shard, (done.shards,))
                done.shards += 1
            if shown >= MOST_SHOWINGS * shelves.counts.sum() * (0.3 + 0.7 * progress):
                time.sleep(0.2)
                continue
            for size in (shelves.any_size(rng) for _ in range(ROUND)):
                batch, shown, done.step = shelves.batch(size), shown + BATCHES[size], done.step + 1
                optimiser.rate.fill_(
                    TOP_RATE * min((done.step - first) / WARM_UP, 1, 0.01 + (1 - progress) / COOLING)
                )
                if size not in steps:
                    steps[size] = _recorded(partial(learn, pupils, optimiser), batch)
                losses.append(steps[size](batch).clone())
            loss = torch.stack(losses).nanmean().item()  # waits for the device
            done.minutes = (time.monotonic() - began) / 60
            if int(REPORTS * progress) < int(REPORTS * done.minutes / minutes):
                row = {"step": done.step, "lessons": int(shelves.counts.sum()), "training_loss": loss}
                done.history.append({k: round(v, 4) for k, v in (row | _evaluate(pupils, held_out)).items()})
                losses = []
                yield


def learn(pupils: Pupils, optimiser: Optimiser, batch: Batch) -> Tensor:
    """One step, which gives the loss for each lesson."""
    pupils.zero_grad(set_to_none=False)
    loss: Tensor = pupils(batch)[0]
    (loss / float(20 * BATCHES.mean())).backward()  # a lesson weighs the same in a batch of any size
    nn.utils.clip_grad_norm_(pupils.parameters(), 1.0, foreach=True)
    for slopes in (each.grad for each in pupils.parameters() if each.grad is not None):
        slopes.nan_to_num_()  # a freak lesson costs one step
    optimiser.step()
    return loss.detach() / len(batch["curves"])


def _recorded(step: Callable[[Batch], Tensor], inputs: Batch) -> Callable[[Batch], Tensor]:
    """On a GPU the step is recorded once and replayed, which leaves the cores to make lessons."""
    if DEVICE.type != "cuda":
        return step
    aside, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    aside.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(aside):
        for _ in range(2):
            step(inputs)
    torch.cuda.current_stream().wait_stream(aside)
    with torch.cuda.graph(graph, stream=aside, capture_error_mode="thread_local"):
        loss = step(inputs)

    def replay(batch: Batch) -> Tensor:
        for name, values in batch.items():
            inputs[name].copy_(values)
        graph.replay()
        return loss

    return replay


def _evaluate(pupils: Pupils, held_out: Shelves) -> dict[str, float]:
    with torch.no_grad():
        losses, figures = zip(*(pupils.eval()(shelf) for shelf in held_out.by_size if shelf), strict=True)
    pupils.train()
    sums = {name: torch.stack([each[name] for each in figures]).sum(dim=0) for name in figures[0]}
    shares = {name: (right / total).item() for name, (right, total) in sums.items()}
    return {"held_out_loss": float(sum(losses)) / int(held_out.counts.sum()), **shares}
