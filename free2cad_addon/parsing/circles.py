"""Curves that unproject to arcs of one circle."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np

from ..sketch.polyline import norms, resample
from .ink import Ink
from .prism import Shape, as_points
from .shapes import Tidier

SAMPLES = 16
MOST_ARCS = 40
LOPSIDED = 1.6  # times further off: a closed curve that is drawn on its own is little else than a circle


def find_circles(
    ink: Ink, among: Iterable[int], unproject: Callable[[np.ndarray], np.ndarray], tidier: Tidier
) -> list[tuple[Shape, set[int]]]:
    """Circles fitted to each arc and each two arcs, with the curves that they were fitted to."""
    arcs = _arcs(ink, among)
    if not arcs:
        return []
    page = np.array([resample(np.concatenate([ink.curves[i].points for i in arc]), SAMPLES) for arc in arcs])
    spots, lengths = unproject(page), np.array([ink.lengths[arc].sum() for arc in arcs])
    terms = np.stack([spots.real, spots.imag, np.ones(spots.shape), abs(spots) ** 2], axis=-1)
    moments = terms.transpose(0, 2, 1) @ terms * lengths[:, None, None]
    a, b = np.triu_indices(len(arcs))
    summed = moments[a] + moments[b]
    x, y, rest = np.linalg.solve(summed[:, :3, :3] + 1e-10 * np.eye(3), summed[:, :3, 3:])[..., 0].T
    centres = (x + 1j * y) / 2
    radii = np.sqrt(np.maximum(rest + abs(centres) ** 2, 1e-12))

    to_page = as_points([tidier.u, tidier.v])
    misfit = np.zeros(len(a))
    for member in (a, b):
        spokes = spots[member] - centres[:, None]
        outward = spokes / (abs(spokes) + 1e-12)
        # A miss counts as it looks on the page, where a foreshortened plane hides most of it.
        seen = abs(np.linalg.det(to_page)) / (norms(as_points(1j * outward) @ to_page) + 1e-12)
        errors = (((abs(spokes) - radii[:, None]) * seen) ** 2).mean(axis=1) ** 0.5
        allowed = tidier.tolerance * (0.2 + 1.3 * np.minimum(lengths[member], 2 * radii) ** 0.75)
        misfit = np.maximum(misfit, errors / allowed)
    drawn = np.where(a == b, lengths[a], lengths[a] + lengths[b])
    if len(ink.curves) < 4:
        misfit[a == b] /= np.where(norms(page[:, 0] - page[:, -1]) < 0.12 * lengths, LOPSIDED, 1)
    good = np.flatnonzero((misfit < 1) & (radii < 1.0) & (radii > 0.004) & (drawn > 0.45 * radii))
    found: list[tuple[Shape, set[int]]] = []
    for pair in good[np.argsort(-drawn[good] * (1 - 0.7 * misfit[good]), kind="stable")]:
        centre, radius, members = complex(centres[pair]), float(radii[pair]), {*arcs[a[pair]], *arcs[b[pair]]}
        uses = [sum(member in curves for _, curves in found) for member in members]
        twin = next((f for f in found if abs(f[0].centre - centre) + abs(f[0].radius - radius) < 0.015), None)
        if twin:
            twin[1].update(members)
        elif max(uses) < 2 or a[pair] == b[pair]:
            found.append((Shape.circle(centre, radius), members))
    return found[:MOST_ARCS]


def _arcs(ink: Ink, among: Iterable[int]) -> list[list[int]]:
    """Arcs; and strokes that come round on themselves, since a thin ellipse seems to have corners."""
    arcs = []
    for _, members in groupby(sorted(among), key=lambda index: ink.curves[index].stroke):
        stroke = list(members)
        curved = [[i] for i in stroke if ink.curves[i].straightness < 0.75 and ink.lengths[i] > 0.02]
        gap = norms(ink.curves[stroke[0]].points[0] - ink.curves[stroke[-1]].points[-1])
        arcs += curved + [stroke] * bool(len(stroke) > 1 and curved and gap < 0.4 * ink.lengths[stroke].sum())
    return sorted(arcs, key=lambda arc: -ink.lengths[arc].sum())[:MOST_ARCS]
