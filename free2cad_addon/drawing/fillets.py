"""Tight fillets. They have no crease, yet without their lines a rounded block would be a bare outline."""

from __future__ import annotations

import math

import numpy as np

from ..cad.contours import Wireframe
from ..sketch.polyline import norms

FLAT, SHARP = math.radians(0.3), math.radians(40)  # bends within one facet, and across a sure crease
TIGHT = 0.035  # the largest radius, as a share of the part's diagonal
JUMP = 3.0  # a fillet curves this many times more than the face that it leaves
LEAST_TURN = math.radians(30)  # across a fillet; a sliver on a round face turns less


def creases_with_fillets(wireframe: Wireframe, size: float) -> np.ndarray:
    """The wireframe's creases, with the borders of tight fillets and without the kinks of their facets."""
    bends = np.arccos(wireframe.cosines.clip(-1, 1))
    soft = wireframe.paired & (bends < SHARP)
    lengths = norms(wireframe.mesh.vertices[wireframe.end] - wireframe.mesh.vertices[wireframe.start])
    turning = lengths * bends * ~wireframe.crease

    facets = _groups(len(wireframe.normals), wireframe.left, wireframe.right, soft & (bends < FLAT))
    areas = np.bincount(facets, norms(wireframe.areas) / 2)
    sides = facets[np.array([wireframe.left, wireframe.right])]
    curvatures = np.bincount(sides.ravel(), np.tile(turning / 2, 2), len(areas)) / (areas + 1e-300)
    sides = np.take_along_axis(sides, curvatures[sides].argsort(axis=0), axis=0)  # the flatter one first
    flatter, rounder = curvatures[sides] * TIGHT * size
    inside, rim = soft & (flatter > 1), soft & (flatter <= 1) & (rounder > 1)

    fillet = _groups(len(areas), sides[0], sides[1], inside)[sides[1]]
    turned, rim_length = np.bincount(fillet, turning * (inside | rim)), np.bincount(fillet, lengths * rim)
    border = rim & (rounder > JUMP * flatter) & (turned > LEAST_TURN * rim_length / 2)[fillet]
    return (wireframe.crease & ~inside) | border


def _groups(count: int, one: np.ndarray, other: np.ndarray, linked: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(linked.sum(), bool), (one[linked], other[linked])), (count, count))
    return connected_components(graph, directed=False)[1]
