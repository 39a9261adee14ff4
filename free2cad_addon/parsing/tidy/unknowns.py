"""What a fit may move, and the ties that keep whatever is flush, parallel, regular or concentric so."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...sketch.polyline import norms, unit
from ..check.reading import Reading
from ..prism import HIGH, LOW, Prism
from ..shape import Shape
from ..tolerances import FLUSH, PARALLEL


class Unknowns:
    """Each moving prism's low, high, and the u and v of each corner, in one vector. `held` ones stay."""

    def __init__(self, prisms: tuple[Prism, ...], first: int = 0) -> None:
        self.held, self.prisms = prisms[:first], prisms[first:]
        sizes = [2 + 2 * len(prism.shape.corners) for prism in self.prisms]
        self.starts, self.size = np.cumsum([0, *sizes]).tolist(), sum(sizes)

    def row(self, index: int, weights: dict[int, complex]) -> np.ndarray:
        """The sum, over some of a prism's corners, of each one's move along its weight."""
        row = np.zeros(self.size)
        for corner, weight in weights.items():
            column = self.starts[index] + 2 + 2 * (corner % len(self.prisms[index].shape.corners))
            row[column] += weight.real
            row[column + 1] += weight.imag
        return row

    def face_row(self, index: int, face: int) -> np.ndarray:
        """How a flat face's offset moves."""
        if face in (LOW, HIGH):
            return np.eye(1, self.size, self.starts[index] + (face == HIGH))[0]
        step = self.prisms[index].shape.sides[face]
        return self.row(index, dict.fromkeys((face, face + 1), -0.5j * step / abs(step)))

    @cached_property
    def faces(self) -> tuple[np.ndarray, np.ndarray, list[tuple[int, int]]]:
        """Every flat face's normal and offset, and its prism and number."""
        normals, offsets, sides = zip(*(prism.planes for prism in self.prisms), strict=True)
        names = [(index, side) for index, own in enumerate(sides) for side in own]
        return np.concatenate(normals), np.concatenate(offsets), names

    def moved(self, steps: np.ndarray) -> list[Prism]:
        moved = list(self.held)
        for prism, start, stop in zip(self.prisms, self.starts, self.starts[1:], strict=False):
            corners = np.array(prism.shape.corners) + steps[start + 2 : stop].reshape(-1, 2) @ (1, 1j)
            shape = Shape(tuple(corners.tolist()), prism.shape.bulges)
            low, high = prism.low + float(steps[start]), prism.high + float(steps[start + 1])
            moved.append(replace(prism, shape=shape, low=low, high=high))
        return moved


def freedoms(reading: Reading, unknowns: Unknowns) -> np.ndarray:
    """A basis, as columns, of the moves that break no tie."""
    tied = np.reshape(_ties(reading, unknowns), (-1, unknowns.size))
    tied = unit(tied[norms(tied) > 1e-9])
    values, vectors = np.linalg.eigh(tied.T @ tied)
    return vectors[:, values < 1e-9]


def _ties(reading: Reading, unknowns: Unknowns) -> list[np.ndarray]:
    """Rows that must stay at zero."""
    normals, offsets, names = unknowns.faces
    fixed_normals, fixed_offsets = reading.scene.fixed_planes
    if unknowns.held:
        fixed_normals = np.vstack([fixed_normals, *(prism.planes[0] for prism in unknowns.held)])
        fixed_offsets = np.concatenate([fixed_offsets, *(prism.planes[1] for prism in unknowns.held)])
    all_normals, all_offsets = np.vstack([fixed_normals, normals]), np.append(fixed_offsets, offsets)
    cosines = normals @ all_normals.T
    flush = (abs(cosines) > PARALLEL) & (abs(offsets[:, None] - cosines * all_offsets) < 3 * FLUSH)
    rows = []
    for face, first in enumerate(flush.argmax(axis=1).tolist()):
        other = first - len(fixed_offsets)
        if other != face:
            partner = cosines[face, first] * unknowns.face_row(*names[other]) if other >= 0 else 0.0
            rows.append(unknowns.face_row(*names[face]) - partner)

    owners = np.append(np.full(len(fixed_offsets), -1), [index for index, _ in names])
    parallel = (abs(cosines) > PARALLEL) & (owners[len(fixed_offsets) :, None] != owners)
    held = parallel.any(axis=1) | (abs(normals).max(axis=1) > PARALLEL)
    steady = {name for name, tied in zip(names, held.tolist(), strict=True) if tied}
    for index, prism in enumerate(unknowns.prisms):
        rows += _form_ties(unknowns, index, {side for owner, side in steady if owner == index and side >= 0})
        for other, earlier in enumerate(
            unknowns.held + unknowns.prisms[:index] if prism.shape.is_circle else (), -len(unknowns.held)
        ):
            alike = earlier.shape.is_circle and earlier.axes[2] @ prism.axes[2] > PARALLEL
            if alike and abs(earlier.shape.centre - prism.shape.centre) < FLUSH:
                weights: list[dict[int, complex]] = [{0: 1, 1: 1}, {0: 1j, 1: 1j}]
                weights += [{0: 1, 1: -1}] * (abs(earlier.shape.radius - prism.shape.radius) < FLUSH)
                rows += [
                    unknowns.row(index, w) - (unknowns.row(other, w) if other >= 0 else 0) for w in weights
                ]
    return rows


def _form_ties(unknowns: Unknowns, index: int, steady: set[int]) -> list[np.ndarray]:
    """Sides that keep their direction, and the angles and proportions of a rectangle or regular polygon."""
    shape = unknowns.prisms[index].shape
    count = len(shape.corners)

    def stretch(side: int, part: complex) -> np.ndarray:
        """A side's relative growth (part 1) or its turn (part i)."""
        weight = part / shape.sides[side].conjugate()
        return unknowns.row(index, {side: -weight, side + 1: weight})

    def alike(part: complex) -> list[np.ndarray]:
        return [stretch(side, part) - stretch(0, part) for side in range(1, count)]

    rows = [stretch(side, 1j) for side in (range(count) if any(shape.bulges) else steady)]
    if shape.is_regular or shape.is_rectangle:
        rows += alike(1j)
    if shape.is_regular:
        rows += alike(1)
    return rows
