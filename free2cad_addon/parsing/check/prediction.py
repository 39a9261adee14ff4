"""What many placings would do to a reading, predicted together from probes of its solid, with no boolean.

It is local to each new operation, so its cost hardly grows with the part.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...sketch.polyline import dot, norms, subdivide, unit
from ..prism import Prism
from ..tolerances import PROBE
from .reading import Reading
from .wireframes import LATERAL, Wireframes

STEP = 0.045  # length: between the probes along an edge
NUDGE = PROBE / 2
WELL_EXPLAINED = 0.8  # agreement from which a cell has nothing more to offer
ROLE_PRIOR = 0.005  # length of ink that is taken to vote for each of the three roles
NEW, OLD, BARE, VANISHED = range(4)
WALLS = 8
_ROUND = np.exp(2j * np.pi * np.arange(WALLS) / WALLS).tolist()


@dataclass(frozen=True)
class Prediction:
    # Lengths of edge by role (base, cap, side), by whether they face the viewer, and by outcome: on NEW
    # ink, on OLD ink that is explained already, BARE, or on new ink but VANISHED in the boolean.
    edges: np.ndarray  # (n, 3, 2, 4)
    roles: np.ndarray  # (n, 3) how far the network gives the ink under each role's edges that role
    removed: np.ndarray  # (n, 2, 2) the solid's edges touched or swallowed: bare, and inked


def predict(reading: Reading, prisms: Sequence[Prism], curve_roles: np.ndarray | None) -> Prediction:
    ink, camera, count = reading.scene.ink, reading.scene.camera, len(prisms)
    wires = Wireframes.of(prisms, camera)
    segments = camera.project(wires.ends)
    edge, at, counts = subdivide(segments, STEP)
    starts, chords = wires.ends[:, 0], segments[:, 1] - segments[:, 0]
    places = starts.take(edge, 0) + at[:, None] * (wires.ends[:, 1] - starts).take(edge, 0)
    inked, cells = ink.under(camera.project(places), unit(chords).take(edge, 0))
    new = inked * (1 - reading.explained[cells] / WELL_EXPLAINED).clip(0, 1)

    adds = np.array([prism.adds for prism in prisms])[wires.prism]
    on_high = np.array([prism.base == prism.high for prism in prisms])[wires.prism]
    role = np.where(wires.kind == LATERAL, 2, (wires.kind == 0) != on_high)
    first, second = wires.normals
    sight = camera.toward_viewer(wires.ends[:, 0]) * np.where(adds, 1, -1)[:, None]
    # At the base, the face that the prism stands on takes the place of its own end.
    facing = (dot(first, sight) > 0) | np.where(role == 0, on_high & ~adds, dot(second, sight) > 0)
    stays = np.ones(len(edge), bool)
    if not reading.is_empty:
        a, b = NUDGE * first.take(edge, 0), NUDGE * second.take(edge, 0)
        left, right, opposite = reading.contains(places + np.array([a - b, b - a, a + b]))
        own = adds[edge]
        stays = ~(((own == left) & (right == opposite)) | ((own == right) & (left == opposite)))

    sizes, slot = (norms(chords) / counts)[edge], (wires.prism * 3 + role)[edge]
    outcomes = (new * stays, (inked - new) * stays, (1 - inked) * stays, new * ~stays)
    edges = [np.bincount(2 * slot + facing[edge], sizes * outcome, 6 * count) for outcome in outcomes]
    roles = np.zeros(3 * count)
    if curve_roles is not None:
        agreed = np.bincount(slot, sizes * new * curve_roles[ink.curve[cells], role[edge]], 3 * count)
        roles = (agreed + ROLE_PRIOR) / (np.bincount(slot, sizes * new, 3 * count) + 3 * ROLE_PRIOR)
    return Prediction(
        np.transpose(edges).reshape(count, 3, 2, 4), roles.reshape(count, 3), _removed(reading, prisms)
    )


def _removed(reading: Reading, prisms: Sequence[Prism]) -> np.ndarray:
    if reading.is_empty:
        return np.zeros((len(prisms), 2, 2))
    planes = np.array([_bounding_planes(prism) for prism in prisms])
    normals = planes[..., :3] @ np.array([prism.axes for prism in prisms])
    places = np.column_stack([reading.places, -np.ones(len(reading.places))]).astype(np.float32)
    walls = np.concatenate([normals, planes[..., 3:]], axis=2).transpose(1, 0, 2).astype(np.float32)
    outside = (walls.reshape(-1, 4) @ places.T).reshape(len(walls), len(prisms), -1).max(axis=0)
    lengths = np.column_stack([reading.bare, reading.due - reading.bare]).astype(np.float32)
    return np.stack([(outside < NUDGE) @ lengths, (outside < -NUDGE) @ lengths], axis=1)


def _bounding_planes(prism: Prism) -> list[tuple[float, float, float, float]]:
    """Normals and offsets, in the prism's own axes: exact for a convex polygon, and close for the rest."""
    shape = prism.shape
    if shape.is_circle:
        walls = [(n.real, n.imag, 0.0, (shape.centre / n).real + shape.radius) for n in _ROUND]
    else:
        own = [-1j * side / abs(side) for side in shape.sides]
        normals = (own * WALLS)[:WALLS] if len(own) <= WALLS else _ROUND
        spots = shape.ring.tolist()
        walls = [(n.real, n.imag, 0.0, max((spot / n).real for spot in spots)) for n in normals]
    return [*walls, (0.0, 0.0, 1.0, prism.high), (0.0, 0.0, -1.0, -prism.low)]
