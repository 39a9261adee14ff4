"""A bank of generated programs on disk. Building solids is the slow part, so views and hands vary on top."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from free2cad_addon.cad.program import Program

from .drawings import Drawing, draw_program, random_manner
from .programs import random_program, random_view

T = TypeVar("T")
RUNS = Path("runs")
SHARD = 500
TRAINING = 7001  # the first word of every training seed; benchmarks and tests use others


def cached(name: str, make: Callable[[], T]) -> T:
    """What `make` returns, kept on disk so that an interrupted run goes on from here."""
    path = RUNS / f"{name}.pickle"
    if not path.exists():
        RUNS.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(pickle.dumps(make()))
        partial.replace(path)
    return pickle.loads(path.read_bytes())


def programs(shard: int) -> list[tuple[Program, np.ndarray]]:
    """Programs, each with the direction from which its features show."""

    def make() -> list[tuple[Program, np.ndarray]]:
        rng, made = np.random.default_rng([TRAINING, shard]), []
        for _ in range(SHARD):
            back, kind = random_view(rng), rng.random()
            if kind < 0.35:
                program = random_program(rng, int(rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 6])), back, "machined")
            else:
                count = rng.integers(6, 12) if kind > 0.92 else rng.choice([1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5])
                program = random_program(rng, int(count), back)
            made.append((program, back))
        return made

    return cached(f"programs-{shard}", make)


def drawings(shard: int, take: int) -> Iterator[Drawing]:
    """The shard's programs, drawn afresh for each `take`, from a slightly different view."""
    rng = np.random.default_rng([TRAINING, shard, take + 1])
    for program, back in programs(shard):
        moved = back + rng.normal(0, 0.07, 3)
        if rng.random() < 0.04:  # the isometric grid's own view, where unrelated corners line up
            moved = np.sign(back)
        yield draw_program(rng, program, moved / np.linalg.norm(moved), random_manner(rng))
