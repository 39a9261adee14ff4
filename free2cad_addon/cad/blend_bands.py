"""The face that a fillet or a chamfer makes along one edge."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..sketch.polyline import diagonal, dot, norms, resample, unit
from .blend_sections import HasGap, MisfitError, Sections, arcs, point_with_gaps, sections_of
from .edges import Run
from .geometry import Plane, cross, vector
from .profile import Segments, segments_for
from .references import Face
from .surfaces import Flat, Pipe, Round, Ruled, Surface


@dataclass(frozen=True, eq=False)
class Band:
    face: Face
    run: Run
    surfaces: list[HasGap]
    sections: Sections

    @property
    def is_curved(self) -> bool:
        """Whether either of its two faces is."""
        return not all(isinstance(surface, Flat) for surface in self.surfaces)

    @cached_property
    def is_straight(self) -> bool:
        """With one section all along. An arc of a single facet is not."""
        return len(self.sections.points) == 2

    @cached_property
    def surface(self) -> Surface | None:
        """Facing out of the part; None unless the edge is straight or circular."""
        own = self.sections
        points = arcs(own.centres, own.contacts, 1 if own.centres is None else 8)
        found = self._extruded(points) if self.is_straight else self._turned(points)
        middle = points[:1, points.shape[1] // 2] if own.centres is not None else points[:1].mean(axis=1)
        return found and (
            found if found.gap(middle)[1][0] @ own.normals[:, 0].sum(axis=0) > 0 else found.flipped()
        )

    @cached_property
    def swept(self) -> Pipe | Ruled:
        """Its surface, whatever the edge."""
        if (centres := self.sections.centres) is None:
            return Ruled(self.sections.contacts)
        radius = float(norms(self.sections.contacts[0, 0] - centres[0]))
        return Pipe(centres, radius if self.run.convex else -radius)

    def _extruded(self, points: np.ndarray) -> Surface:
        own, heading = self.sections, self.sections.headings[0]
        if own.centres is None:
            across = own.contacts[0, 0] - own.contacts[1, 0]
            v = unit(across - heading * (heading @ across))
            return Flat(
                Plane(vector(points.mean(axis=(0, 1))), vector(heading), vector(v)),
                own.contacts.reshape(-1, 3),
            )
        arm, height = own.contacts[0, 0] - own.centres[0], float(norms(own.centres[1] - own.centres[0]))
        axis = Plane(vector(own.centres[0]), vector(unit(arm)), vector(cross(heading, unit(arm))))
        return Round(axis, (float(norms(arm)), 0.0), (float(norms(arm)), height), 0.0, points.reshape(-1, 3))

    def _turned(self, points: np.ndarray) -> Round | None:
        for axis in (surface.plane for surface in self.surfaces if isinstance(surface, Round)):
            local = axis.to_local(points)
            section = np.stack([norms(local[..., :2]), local[..., 2]], axis=2)
            if np.ptp(section, axis=0).max() < 1e-6 * diagonal(points.reshape(-1, 3)):
                (r, z), (end_r, end_z), (mid_r, mid_z) = section[0, [0, -1, section.shape[1] // 2]].tolist()
                chord = (end_r - r) ** 2 + (end_z - z) ** 2
                bulge = 2 * ((mid_r - r) * (end_z - z) - (mid_z - z) * (end_r - r)) / chord
                is_round = self.sections.centres is not None
                return Round(axis, (r, z), (end_r, end_z), bulge * is_round, points.reshape(-1, 3))
        return None

    def beyond(self, tip: int, reach: float, size: float) -> Sections:
        """Sections where its edge would go on past one end, outward from there, for about this far."""
        own, way = self.sections, 1 if tip else -1
        heading, inner = way * own.headings[tip], -2 if tip else 1
        turn, step = heading - way * own.headings[inner], float(norms(own.points[tip] - own.points[inner]))
        if not self.is_straight and (curvature := float(norms(turn)) / step) > 0.01 / reach:
            sweep = min(reach * curvature, 0.4 * math.pi)
            count = math.ceil(sweep / curvature / norms(np.diff(own.points, axis=0)).max())
            angles = np.linspace(0, sweep, count + 1)[1:, None]
            inward = unit(turn - heading * (heading @ turn))
            guesses = own.points[tip] + (np.sin(angles) * heading + (1 - np.cos(angles)) * inward) / curvature
            try:
                found = sections_of(guesses, self.surfaces, self.run.convex, size, own.centres is not None)
                if (way * found.headings @ heading).min() > 0.1:
                    return found
            except MisfitError:
                pass  # its two faces part company there
        return own.at(tip).shifted(reach * heading)

    def corner(self, sections: Sections, gap: float, ramp: float, closely: bool) -> np.ndarray:
        """Back round the corner from the second contact to the first, `gap` outside the faces: (n, k, 3).

        `closely` takes more points, to follow a curved face. A fillet leaves that by a slope `ramp` long, and
        a chamfer goes straight on, so that it meets the facets at a clean edge.
        """
        corner = point_with_gaps(self.surfaces, sections.points, gap, sections.headings)
        clear = sections.contacts + gap * sections.normals
        sides = [[clear[0]], [clear[1]]]
        for side, surface in enumerate(self.surfaces if closely else ()):
            if sections.centres is None:
                away = unit(sections.contacts[side] - sections.contacts[1 - side])
                rises = abs(dot(away, sections.normals[side])).clip(0.1)[:, None]
                sides[side] = [sections.contacts[side] + abs(gap) / rises * away]
            elif not isinstance(surface, Flat):
                away = cross(sections.normals[side], sections.headings) * (1, -1)[side]
                sides[side] = [clear[side] + ramp * away]
            for share in (0.1, 0.4, 0.7):
                between = clear[side] + share * (corner - clear[side])
                gaps, normals = surface.gap(between)
                sides[side].append(between + (gap - gaps)[:, None] * normals)
        return np.stack([*sides[1], corner, *sides[0][::-1]], axis=1)


def band_along(
    face: Face, run: Run, surfaces: list[HasGap], size: float, is_round: bool, segments: Segments
) -> Band:
    """Raises MisfitError."""

    def through(points: np.ndarray) -> Band:
        return Band(face, run, surfaces, sections_of(points, surfaces, run.convex, size, is_round))

    points = _off_poles(_uncrowded(run.points), surfaces)
    band = through(points)
    if band.is_straight and abs(np.diff(band.sections.normals, axis=1)).max() > 1e-6:  # as up a cone
        band = through(resample(points, 9))
    if not band.is_straight and band.surface is None:
        radii = [size, *(r for each in surfaces if isinstance(each, Round) for r in each.radii)]
        points = _subdivided(band.sections, max(sag_of(radius, segments) for radius in radii))
        band = through(points) if len(points) > len(band.sections.points) else band
    own = band.sections
    if dot(np.diff(own.contacts, axis=1), unit(np.diff(own.points, axis=0))).min() < -1e-4 * size:
        raise MisfitError  # it is wider than the bend that it runs round
    return band


def sag_of(radius: float, segments: Segments) -> float:
    """How far a circle's facets lie from it."""
    return radius * (1 - math.cos(math.pi / segments_for(radius, segments)))


def _subdivided(own: Sections, sag: float) -> np.ndarray:
    """The edge's points, with more where a border of the band bends faster than the edge's facets follow."""
    steps = np.diff(own.contacts, axis=1)
    lengths = norms(steps)
    bends = 2 * norms(np.diff(unit(steps), axis=1)) / (lengths[:, 1:] + lengths[:, :-1] + 1e-300)
    bends = np.pad(bends, ((0, 0), (1, 1)))
    sags = (np.maximum(bends[:, 1:], bends[:, :-1]) * lengths**2 / 8).max(axis=0)
    counts = np.ceil(np.sqrt(sags / sag)).clip(1, 8).astype(np.intp).tolist()
    pairs = zip(own.points[:-1], own.points[1:], counts, strict=True)
    return np.vstack([*(np.linspace(*each, endpoint=False) for each in pairs), own.points[-1]])


def _off_poles(points: np.ndarray, surfaces: list[HasGap]) -> np.ndarray:
    """An end on a round face's own axis, where that has no normal, steps back along the edge."""
    points, steps = points.copy(), points[[1, -2]] - points[[0, -1]]
    for surface in surfaces:
        if isinstance(surface, Round):
            on_axis = norms(surface.plane.to_local(points[[0, -1]])[:, :2]) < 1e-4 * norms(steps)
            points[[0, -1]] += 1e-3 * steps * on_axis[:, None]
    return points


def _uncrowded(points: np.ndarray) -> np.ndarray:
    """Without the points that are very near the last one kept."""
    if len(points) < 3:
        return points
    along = np.cumsum(steps := norms(np.diff(points, axis=0))).tolist()
    least, kept, last = 0.15 * steps.max(), [0], 0.0
    for index, place in enumerate(along[:-1], 1):
        if min(place - last, along[-1] - place) >= least:
            kept.append(index)
            last = place
    return points[[*kept, -1]]
