"""Where a band ends, when that is not where its edge does."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..sketch.polyline import distances_along, dot, norms
from .blend_bands import Band
from .blend_sections import MisfitError, Sections, sections_of

FADED = math.cos(math.radians(20))  # facets show an edge as sharp at least until its faces turn this little


def faded(band: Band, tip: int, size: float) -> Band:
    """A chamfer on an edge that smooths out stops at a set angle, and not where the facets lose the edge."""
    way = -1 if tip else 1
    points = band.sections.points[::way]
    cosines = dot(*(surface.gap(points)[1] for surface in band.surfaces))
    if band.sections.centres is not None or not (sharp := int((cosines < FADED).argmax())):
        return band
    share = (FADED - cosines[sharp]) / (cosines[sharp - 1] - cosines[sharp])
    points = np.vstack(
        [points[sharp] + max(share, 0.01) * (points[sharp - 1] - points[sharp]), points[sharp:]]
    )
    if len(points) < 3:
        return band
    return replace(band, sections=sections_of(points[::way], band.surfaces, band.run.convex, size, False))


def joined(bands: list[Band], is_loop: bool, size: float) -> list[Band]:
    """A fillet's bands hand over where the ball rolls from one face onto its smooth neighbour.

    If their border crosses the edge at a slant, the ball gets there before or after the edge does.
    """
    bands = list(bands)
    for index in range(int(not is_loop), len(bands)):
        apart = norms(bands[index - 1].sections.contacts[:, -1] - bands[index].sections.contacts[:, 0])
        if len(bands) > 1 and bands[index].sections.centres is not None and apart.max() > 1e-3 * size:
            with suppress(MisfitError):  # they then meet half way
                bands[index - 1], bands[index] = _at_handover(bands[index - 1], bands[index], size)
    return bands


def _section(band: Band, point: np.ndarray, size: float) -> Sections:
    return sections_of(point[None], band.surfaces, band.run.convex, size, True)


def _at_handover(before: Band, after: Band, size: float) -> tuple[Band, Band]:
    """Raises MisfitError."""
    vertex, heading = before.sections.points[-1], before.sections.headings[-1]

    def kink(slide: float) -> float:
        """Between the faces of the two bands, under the ball. It changes sign at their border."""
        own = _section(before, vertex + slide * heading, size)
        normals = [each.gap(own.contacts[side])[1] for side, each in enumerate(after.surfaces)]
        return float((own.normals - normals).sum(axis=(0, 1)) @ heading)

    slide, step = 0.0, 0.01 * size
    for _ in range(5):
        here = kink(slide)
        slide -= float(np.clip(here * step / (kink(slide + step) - here or 1.0), -size / 2, size / 2))
    last, first = _section(before, vertex + slide * heading, size), after.sections.at(0)
    for _ in range(5):
        behind = (last.contacts - first.contacts).mean(axis=(0, 1)) @ first.headings[0]
        first = _section(after, first.points[0] + behind * first.headings[0], size)
    if norms(last.contacts - first.contacts).max() > 0.01 * size:
        raise MisfitError
    return ending_at(before, -1, last.points[0], size), ending_at(after, 0, first.points[0], size)


def ending_at(band: Band, tip: int, point: np.ndarray, size: float) -> Band:
    way = -1 if tip else 1
    points = band.sections.points[::way]  # from that tip
    along, slide = distances_along(points), way * (point - points[0]) @ band.sections.headings[tip]
    if slide > 0.9 * along[-1]:
        raise MisfitError
    kept = points[(along > slide + 0.2 * along[1]) | (along == along[-1])]
    kept = kept[-1:] if band.is_straight else kept
    count = (
        1 if band.is_straight else max(round(float(norms(kept[0] - point)) / along[1]), 1 + (len(kept) < 2))
    )
    points = np.vstack([np.linspace(point, kept[0], min(count, 16), endpoint=False), kept])[::way]
    is_round = band.sections.centres is not None
    return replace(band, sections=sections_of(points, band.surfaces, band.run.convex, size, is_round))
