"""Move every corner and depth together, so that the solid's edges lie on the ink.

An edge lies where two faces meet, and each face moves linearly with its prism's corners and ends, so this is
linear least squares. Whatever is flush, parallel, regular or concentric stays so.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..sketch.polyline import dot, left_of, norms, unit
from .prism import PARALLEL, Prism, Shape
from .reading import Reading

DAMPING = 0.004  # keeps what the ink says nothing about where it is
SAME = 1e-7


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

    def end(self, index: int, high: bool) -> np.ndarray:
        row = np.zeros(self.size)
        row[self.starts[index] + high] = 1.0
        return row

    def moved(self, steps: np.ndarray) -> list[Prism]:
        moved = list(self.held)
        for prism, start, stop in zip(self.prisms, self.starts, self.starts[1:], strict=False):
            corners = np.array(prism.shape.corners) + steps[start + 2 : stop].reshape(-1, 2) @ (1, 1j)
            shape = Shape(tuple(corners.tolist()), prism.shape.bulges)
            low, high = prism.low + float(steps[start]), prism.high + float(steps[start + 1])
            moved.append(replace(prism, shape=shape, low=low, high=high))
        return moved


def refine(reading: Reading, first: int = 0) -> Reading:
    """One step toward the ink for the prisms from `first` on, kept if it is better."""
    if reading.is_empty or not reading.prisms:
        return reading
    unknowns = Unknowns(reading.prisms, first)
    normal_matrix, gradient = ink_equations(reading, unknowns)
    free = freedoms(ties(reading, unknowns), unknowns.size)
    reduced = free.T @ normal_matrix @ free + DAMPING * np.eye(free.shape[1])
    prisms = unknowns.moved(free @ np.linalg.solve(reduced, free.T @ gradient))
    if any(prism.high - prism.low < 1e-3 for prism in prisms):
        return reading
    refined = reading.with_prisms(prisms)
    return refined if refined.cost < reading.cost else reading


def freedoms(rows: list[np.ndarray], size: int) -> np.ndarray:
    """A basis, as columns, of the moves that leave every row at zero."""
    tied = np.reshape(rows, (-1, size))
    tied = unit(tied[norms(tied) > 1e-9])
    values, vectors = np.linalg.eigh(tied.T @ tied)
    return vectors[:, values < 1e-9]


def ink_equations(reading: Reading, unknowns: Unknowns) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations that pull each edge across onto the cells that it explains."""
    jacobian, weights, misses, _ = ink_rows(reading, unknowns)
    return jacobian.T @ (jacobian * weights[:, None]), jacobian.T @ (weights * misses)


def ink_rows(reading: Reading, unknowns: Unknowns) -> tuple[np.ndarray, ...]:
    """For each cell: how its edge moves with the unknowns, its weight, how far off it is, and its piece."""
    ink, camera, edges = reading.scene.ink, reading.scene.camera, reading.edges
    cells = np.flatnonzero((reading.explained > 0.02) & (reading.cell_owners >= len(unknowns.held)))
    piece = reading.piece[cells]
    places, across = reading.places[piece], left_of(reading.headings[piece])
    misses = dot(ink.points[cells] - reading.points[piece], across)
    matrix = camera.matrix
    pull = across @ matrix[:2, :3] - np.outer(dot(across, reading.points[piece]), matrix[2, :3])
    pull /= (places @ matrix[2, :3] + matrix[2, 3])[:, None]

    triangles = edges.triangles[reading.edge[piece]]
    normals = edges.normals[triangles]
    cosine = dot(normals[:, 0], normals[:, 1])[:, None]
    along = dot(normals, pull[:, None])
    shares = np.where(cosine > 0.94, along / 2, (along - cosine * along[:, ::-1]) / (1.0001 - cosine**2))
    jacobian = np.zeros((len(cells), unknowns.size))
    owners = reading.triangle_owners[triangles] - len(unknowns.held)
    for index, prism in enumerate(unknowns.prisms):
        cell, side = np.nonzero(owners == index)
        moves = _face_moves(prism, places[cell], normals[cell, side]) * shares[cell, side, None]
        columns = slice(unknowns.starts[index], unknowns.starts[index + 1])
        for which in (0, 1):
            jacobian[cell[side == which], columns] += moves[side == which]
    weights = ink.weight[cells] * np.sqrt(reading.explained[cells]) * (ink.tolerance / ink.leeway[cells]) ** 2
    return jacobian, weights, misses, piece


def _face_moves(prism: Prism, places: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """How far the prism's surface at each place moves along the normal, for each of its unknowns."""
    shape, rows = prism.shape, np.arange(len(places))
    local, facing = places @ prism.axes.T, normals @ prism.axes.T
    spots, outward = local[:, :2] @ (1, 1j), facing[:, :2] @ (1, 1j)
    corners, sides, bulges = np.array(shape.corners), np.array(shape.sides), np.array(shape.bulges)
    # In each side's own frame it runs from 0 to 1, and an arc keeps its form as its ends move.
    frame = (spots[:, None] - corners) / sides
    off = abs(frame.imag * (1 - bulges**2) - 2 * bulges * (abs(frame - 0.5) ** 2 - 0.25)) / (1 + bulges**2)
    off = np.where(
        bulges == 0, off + np.maximum(abs(frame.real - 0.5) - 0.5, 0), off + (frame.imag * bulges > 1e-6)
    )
    side = (off * abs(sides) + (bulges == 0) * abs((outward[:, None] / sides).real * sides)).argmin(axis=1)
    share = frame[rows, side]
    by_corner = np.zeros((len(places), len(corners)), complex)
    by_corner[rows, side] = outward * (1 - share).conj()
    by_corner[rows, (side + 1) % len(corners)] = outward * share.conj()
    upper = local[:, 2] > (prism.low + prism.high) / 2
    return np.column_stack([facing[:, 2] * ~upper, facing[:, 2] * upper, by_corner.view(float)])


def flat_faces(unknowns: Unknowns) -> tuple[np.ndarray, np.ndarray, list[tuple[int, int]]]:
    """Every flat face's normal and offset, and its prism and side."""
    normals, offsets, sides = zip(*(prism.planes for prism in unknowns.prisms), strict=True)
    names = [(index, side) for index, own in enumerate(sides) for side in own]
    return np.concatenate(normals), np.concatenate(offsets), names


def face_row(unknowns: Unknowns, index: int, side: int) -> np.ndarray:
    """How a flat face's offset moves."""
    if side < 0:
        return unknowns.end(index, side == -1)
    step = unknowns.prisms[index].shape.sides[side]
    return unknowns.row(index, dict.fromkeys((side, side + 1), -0.5j * step / abs(step)))


def ties(reading: Reading, unknowns: Unknowns) -> list[np.ndarray]:
    """Rows that must stay at zero."""
    normals, offsets, names = flat_faces(unknowns)
    fixed_normals, fixed_offsets = reading.scene.fixed_planes
    if unknowns.held:
        fixed_normals = np.vstack([fixed_normals, *(prism.planes[0] for prism in unknowns.held)])
        fixed_offsets = np.concatenate([fixed_offsets, *(prism.planes[1] for prism in unknowns.held)])
    all_normals, all_offsets = np.vstack([fixed_normals, normals]), np.append(fixed_offsets, offsets)
    cosines = normals @ all_normals.T
    flush = (abs(cosines) > PARALLEL) & (abs(offsets[:, None] - cosines * all_offsets) < SAME * 30)
    rows = []
    for face, first in enumerate(flush.argmax(axis=1).tolist()):
        other = first - len(fixed_offsets)
        if other != face:
            partner = cosines[face, first] * face_row(unknowns, *names[other]) if other >= 0 else 0.0
            rows.append(face_row(unknowns, *names[face]) - partner)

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
            if alike and abs(earlier.shape.centre - prism.shape.centre) < SAME:
                weights: list[dict[int, complex]] = [{0: 1, 1: 1}, {0: 1j, 1: 1j}]
                weights += [{0: 1, 1: -1}] * (abs(earlier.shape.radius - prism.shape.radius) < SAME)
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
