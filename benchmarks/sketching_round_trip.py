"""The round trip: generated parts of 1 to 5 operations are drawn with hidden lines, then parsed."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

import numpy as np
from manifold3d import Manifold

from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.draw import draw
from free2cad_addon.drawing.manner import CAREFUL
from free2cad_addon.errors import Free2CADError
from free2cad_addon.parsing.parse import parse
from free2cad_addon.sketch.sketch import Sketch
from models.programs import random_program

from .sameness import same_solid
from .sketching_parts import SEED

MOST_OPERATIONS = 5


def cases(count: int, looseness: float, seed: int) -> Iterator[tuple[int, Manifold, Sketch]]:
    """Each part is drawn from its own best view, with the automatic budget."""
    for index in range(count):
        operations = 1 + index % MOST_OPERATIONS
        solid = build(random_program(np.random.default_rng([SEED, seed, index]), operations))
        yield (
            operations,
            solid,
            draw(to_mesh(solid), hidden_lines=True, looseness=looseness, seed=index).sketch,
        )


def comes_back(solid: Manifold, sketch: Sketch) -> bool:
    try:
        return same_solid(solid, build(parse(sketch).program))
    except Free2CADError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--looseness", type=float, default=CAREFUL)
    parser.add_argument("--seed", type=int, default=0, help="another gives other parts")
    options = parser.parse_args()
    drawn = cases(options.count, options.looseness, options.seed)
    sizes, same = np.array([(size, comes_back(solid, sketch)) for size, solid, sketch in drawn]).T
    for size in np.unique(sizes):
        print(f"{size} operations: {same[sizes == size].sum()} of {(sizes == size).sum()}")
    print(f"In all: {same.sum()} of {len(same)}")


if __name__ == "__main__":
    main()
