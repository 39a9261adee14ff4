"""Small changes to a finished reading, for the search to try."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .placing import Placer
from .prism import Prism
from .reading import Reading


def suspects(reading: Reading) -> list[int]:
    """Operations by their bare edges, their doubt, and the ink near them that fits badly."""
    if reading.is_empty:
        return []
    weight, owners, count = reading.scene.ink.weight, reading.cell_owners + 1, len(reading.prisms) + 1
    owned = np.bincount(owners, weight, count)[1:] + 0.2
    poorly = np.bincount(owners, weight * (1 - reading.explained), count)[1:]
    doubts = np.array([prism.doubt for prism in reading.prisms])
    return np.argsort(-(reading.blame + poorly + 2 * doubts) / np.sqrt(owned), kind="stable").tolist()


def changes(reading: Reading, index: int, regularise: bool) -> Iterator[list[Prism]]:
    """A cut pushed through or sideways; an operation moved after the others."""
    prism, before, after = reading.prisms[index], reading.prisms[:index], reading.prisms[index + 1 :]
    if not prism.adds:
        rest = reading.with_prisms([*before, *after])
        if not rest.is_empty:
            placer = Placer(rest, regularise)
            for opened in filter(None, (placer.deepened(prism), placer.pushed(prism))):
                yield [*before, *after, opened]
    if any(later.adds != prism.adds for later in after) and not reading.solids[index].is_empty():
        yield [*before, *after, prism]


def simplifications(reading: Reading, regularise: bool) -> Iterator[tuple[list[Prism], float]]:
    """Programs that are to be preferred, each with how much worse it may fit."""
    if reading.is_empty:
        return
    prisms = list(reading.prisms)
    owned = np.bincount(
        reading.cell_owners + 1, reading.scene.ink.weight * reading.explained, len(prisms) + 1
    )[1:]
    for index, prism in enumerate(prisms):
        if reading.solids[index].is_empty():
            continue
        if owned[index] < 0.25 + reading.blame[index]:
            yield prisms[:index] + prisms[index + 1 :], 0.0
        if not prism.adds and reading.scene.hidden_lines != "all":  # a floor that is not drawn is not there
            deeper = Placer(reading.with_prisms(prisms[:index]), regularise).deepened(prism)
            if deeper:
                yield [*prisms[:index], deeper, *prisms[index + 1 :]], 0.012
