"""Whether a parsed solid is the one that was drawn."""

from __future__ import annotations

import math

import numpy as np
from manifold3d import Manifold
from scipy.spatial import cKDTree

from free2cad_addon.cad.bodies import bounds, to_mesh
from free2cad_addon.cad.contours import CREASE, Wireframe
from free2cad_addon.sketch.polyline import diagonal, norms, subdivide

EDGES, SHIFT = 0.04, 0.08  # shares of the true diagonal; one view fixes a place less well than a shape
LOOSE_EDGES, MOST_STRETCH = 0.07, 1.8  # with no camera; the stretch is of one axis against another
LEAST_OVERLAP = 0.7  # intersection over union
SHARP = math.radians(35)  # such an edge needs a crease in the other solid


def same_solid(truth: Manifold, answer: Manifold, edges: float = EDGES) -> bool:
    """The same holes and pieces, nearly the same volume, and each one's sharp edges near the other's."""
    if answer.is_empty() or (answer.genus(), len(answer.decompose())) != (
        truth.genus(),
        len(truth.decompose()),
    ):
        return False
    size, shift = diagonal(bounds(truth)), (bounds(truth) - bounds(answer)).mean(axis=0)
    answer = answer.translate(shift)
    if norms(shift) > SHIFT * size or (truth ^ answer).volume() < LEAST_OVERLAP * (truth + answer).volume():
        return False
    return all(
        cKDTree(_edge_points(other, CREASE, size)).query(_edge_points(one, SHARP, size))[0].max()
        <= edges * size
        for one, other in ((truth, answer), (answer, truth))
    )


def same_shape(truth: Manifold, answer: Manifold) -> bool:
    """The same solid, once turned about Z and stretched to the true box: a bare page gives no more."""
    if answer.is_empty():
        return False
    for degrees in (0, 90, 180, 270):
        turned = answer.rotate((0, 0, degrees))
        stretch = np.ptp(bounds(truth), axis=0) / np.ptp(bounds(turned), axis=0)
        fitted = turned.scale(stretch)
        fitted = fitted.translate(bounds(truth)[0] - bounds(fitted)[0])
        if stretch.max() < MOST_STRETCH * stretch.min() and same_solid(truth, fitted, LOOSE_EDGES):
            return True
    return False


def _edge_points(solid: Manifold, bend: float, size: float) -> np.ndarray:
    wireframe = Wireframe(to_mesh(solid.as_original().simplify(1e-4 * size)))  # less slivers left by booleans
    bent = wireframe.cosines < math.cos(bend)
    segments = wireframe.mesh.vertices[np.column_stack([wireframe.start[bent], wireframe.end[bent]])]
    owner, along, _ = subdivide(segments, size / 200)
    return segments[owner, 0] + along[:, None] * (segments[owner, 1] - segments[owner, 0])
