"""Training data is made in shards, on every core, and kept on disk."""

from __future__ import annotations

import multiprocessing
import os
import pickle
from collections.abc import Callable
from multiprocessing.pool import Pool
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
RUNS = Path("runs")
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


def workers() -> Pool:
    """One for each core."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return multiprocessing.get_context("spawn").Pool()


def on_every_core(make: Callable[[int], T], shards: range) -> list[T]:
    with workers() as pool:
        return pool.map(make, shards, 1)
