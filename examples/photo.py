"""Make the example photo, which is generated and shows no real paper: python -m examples.photo"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from models.photos import Look, photograph

from .make import sketch_of

LOOK = Look("ballpoint", "squared", slant=20, turn=4, sheet=0.8, shadow=0.3, pixels=1400)


def main() -> None:
    jpeg, _ = photograph(sketch_of("bracket").strokes, LOOK, np.random.default_rng(1))
    Path(__file__).with_name("bracket.jpg").write_bytes(jpeg)


if __name__ == "__main__":
    main()
