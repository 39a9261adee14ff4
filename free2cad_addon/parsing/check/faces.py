"""The flat faces of a solid, on which features can stand."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...cad.geometry import Mesh, area_vectors
from ...sketch.polyline import dot, norms
from ..tolerances import CELL, SMOOTH

HASH = np.array([1.0, 3.1e4, 9.7e8, 0.37e-4])  # makes one number of a plane's four, rounded to these digits
DIGITS, OFF_TIES = 1e4, 0.123
COPLANAR = 1 - 1e-5  # cosine


@dataclass(frozen=True)
class Faces:
    """One row for each distinct plane."""

    normals: np.ndarray  # (n, 3) outward
    offsets: np.ndarray
    areas: np.ndarray
    owners: np.ndarray
    low: np.ndarray  # (n, 3) bounding boxes
    high: np.ndarray

    @property
    def middles(self) -> np.ndarray:
        return (self.low + self.high) / 2


def flat_faces(mesh: Mesh, normals: np.ndarray, owners: np.ndarray) -> Faces:
    corners = mesh.corners
    offsets = dot(normals, corners[:, 0])
    keys = np.rint(np.column_stack([normals, offsets]) * DIGITS + OFF_TIES) @ HASH
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-np.inf))
    first, areas = order[starts], np.add.reduceat(norms(area_vectors(corners))[order] / 2, starts)
    low = np.minimum.reduceat(corners.min(axis=1)[order], starts)
    high = np.maximum.reduceat(corners.max(axis=1)[order], starts)
    normals, owners = normals[first], owners[first]
    # A facet of a round face has a neighbour that leans only a little.
    cosines = normals @ normals.T
    facet = ((cosines > SMOOTH) & (cosines < COPLANAR) & (owners[:, None] == owners)).any(axis=1)
    flat = (areas > CELL**2 / 2) & (~facet | (abs(normals).max(axis=1) > COPLANAR))
    return Faces(*(column[flat] for column in (normals, offsets[first], areas, owners, low, high)))
