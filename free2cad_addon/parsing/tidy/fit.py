"""The joint fit: every corner and depth, and the camera if it is free, moved to lay the edges on the ink.

An edge lies where two faces meet, and each face moves linearly with its prism's corners and ends, so one step
is linear least squares.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...sketch.camera import Camera
from ...sketch.polyline import dot, left_of
from ..check.reading import Reading
from ..prism import Prism
from ..shape import off_arc
from ..tolerances import FLUSH, SMOOTH, THINNEST
from .unknowns import Unknowns, freedoms

DAMPING = 0.004  # in lengths of ink: keeps what the ink says nothing about where it is
IN_REACH = 0.02  # the agreement under which a cell pulls at nothing


class Fit:
    """The normal equations that pull each edge across onto the cells that it explains.

    The first unknowns are steps toward each of `cameras`. The rest are the `free` moves of the prisms.
    """

    def __init__(self, reading: Reading, first: int = 0, cameras: Sequence[Camera] = ()) -> None:
        ink, self.unknowns = reading.scene.ink, Unknowns(reading.prisms, first)
        self.free = freedoms(reading, self.unknowns)
        cells = np.flatnonzero((reading.explained > IN_REACH) & (reading.cell_owners >= first))
        piece = reading.piece[cells]
        points, across = reading.points[piece], left_of(reading.headings[piece])
        turns = [dot(camera.project(reading.places[piece]) - points, across) for camera in cameras]
        rows = np.column_stack([*turns, _slopes(reading, self.unknowns, piece) @ self.free])
        weights = (
            ink.weight[cells] * np.sqrt(reading.explained[cells]) * (ink.tolerance / ink.leeway[cells]) ** 2
        )
        self.matrix = rows.T @ (rows * weights[:, None])
        self.matrix += np.diag(DAMPING * (np.arange(len(self.matrix)) >= len(cameras)))
        self.pull = rows.T @ (weights * dot(ink.points[cells] - points, across))

    def prisms(self, steps: np.ndarray) -> list[Prism]:
        return self.unknowns.moved(self.free @ steps)


def refine(reading: Reading, first: int = 0) -> Reading:
    """One step toward the ink for the prisms from `first` on, kept if it is better."""
    if reading.is_empty or not reading.prisms:
        return reading
    fit = Fit(reading, first)
    prisms = fit.prisms(np.linalg.solve(fit.matrix, fit.pull))
    if any(prism.depth < THINNEST for prism in prisms):
        return reading
    return min(reading, reading.with_prisms(prisms), key=lambda each: each.cost)


def _slopes(reading: Reading, unknowns: Unknowns, piece: np.ndarray) -> np.ndarray:
    """How far each of these pieces moves across itself on the page, for each unknown."""
    matrix, edges = reading.scene.camera.matrix, reading.edges
    places, across = reading.places[piece], left_of(reading.headings[piece])
    pull = across @ matrix[:2, :3] - np.outer(dot(across, reading.points[piece]), matrix[2, :3])
    pull /= (places @ matrix[2, :3] + matrix[2, 3])[:, None]
    triangles = edges.triangles[reading.edge[piece]]
    normals = edges.normals[triangles]
    cosine, along = dot(normals[:, 0], normals[:, 1])[:, None], dot(normals, pull[:, None])
    shares = np.where(
        cosine > SMOOTH, along / 2, (along - cosine * along[:, ::-1]) / (1 + 100 * FLUSH - cosine**2)
    )
    slopes = np.zeros((len(piece), unknowns.size))
    owners = reading.triangle_owners[triangles] - len(unknowns.held)
    for index, prism in enumerate(unknowns.prisms):
        row, side = np.nonzero(owners == index)
        moves = _face_moves(prism, places[row], normals[row, side]) * shares[row, side, None]
        for which in (0, 1):
            slopes[row[side == which], unknowns.starts[index] : unknowns.starts[index + 1]] += moves[
                side == which
            ]
    return slopes


def _face_moves(prism: Prism, places: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """How far the prism's surface at each place moves along the normal, for each of its unknowns."""
    shape, rows = prism.shape, np.arange(len(places))
    local, facing = places @ prism.axes.T, normals @ prism.axes.T
    spots, outward = local[:, :2] @ (1, 1j), facing[:, :2] @ (1, 1j)
    corners, sides, bulges = np.array(shape.corners), np.array(shape.sides), np.array(shape.bulges)
    # In each side's own frame it runs from 0 to 1, and an arc keeps its form as its ends move.
    frame = (spots[:, None] - corners) / sides
    beyond = np.where(bulges == 0, np.maximum(abs(frame.real - 0.5) - 0.5, 0), frame.imag * bulges > FLUSH)
    off = off_arc(frame, bulges) + beyond
    side = (off * abs(sides) + (bulges == 0) * abs((outward[:, None] / sides).real * sides)).argmin(axis=1)
    share = frame[rows, side]
    by_corner = np.zeros((len(places), len(corners)), complex)
    by_corner[rows, side] = outward * (1 - share).conj()
    by_corner[rows, (side + 1) % len(corners)] = outward * share.conj()
    upper = local[:, 2] > (prism.low + prism.high) / 2
    return np.column_stack([facing[:, 2] * ~upper, facing[:, 2] * upper, by_corner.view(float)])
