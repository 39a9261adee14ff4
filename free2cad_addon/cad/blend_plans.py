"""What a fillet or a chamfer is made of: a tube along each chain of edges, and the corners between tubes.

The mesh and the exact solid are both built from this.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..sketch.polyline import diagonal, dot, length, norms
from .blend_bands import Band, band_along, sag_of
from .blend_joints import ending_at, faded, joined
from .blend_sections import HasGap, MisfitError, Sections, gaps_short_of, point_with_gaps
from .edges import SMOOTH, Chain, Edges
from .geometry import cross
from .profile import Segments, segments_for
from .references import Face
from .surfaces import Round

STUB = 8  # how many times its size a tube goes on, for a mitre
RAMP = 8  # the run for each rise with which a tool leaves a round face, whose facets lie off its surface


@dataclass(frozen=True, eq=False)
class End:
    """A tube stops "square"; "against" a wall; "past" a face, where that does no harm; or at a "mitre"."""

    band: Band
    tip: int  # 0 or -1
    way: Literal["square", "against", "past", "mitre"]
    heading: np.ndarray  # out of the tube
    face: Face  # across it
    stop: HasGap  # that face's surface
    normal: np.ndarray  # of that face, at the vertex

    @property
    def vertex(self) -> int:
        return self.band.run.ends[self.tip]

    @property
    def point(self) -> np.ndarray:
        return self.band.sections.points[self.tip]

    def slides(self, points: np.ndarray) -> np.ndarray:
        """How far along the heading each point is from the plane that touches the stop."""
        return (self.point - points) @ self.normal / (self.heading @ self.normal)


@dataclass(frozen=True, eq=False)
class Tube:
    bands: tuple[Band, ...]
    ends: tuple[End, ...]  # the first and the last; none if it is a loop

    @property
    def is_curved(self) -> bool:
        return any(band.is_curved for band in self.bands)


@dataclass(frozen=True, eq=False)
class Patch:
    """Between three tubes: a piece of the ball, or a chamfer's triangle, and all beyond it to the corner."""

    face: Face
    ends: tuple[End, ...]
    contacts: np.ndarray  # (3, 3) on the three faces
    centre: np.ndarray | None
    apex: np.ndarray


@dataclass(frozen=True, eq=False)
class Plan:
    size: float
    gap: float  # along the faces' normals, to where the tool does no harm and is clear of their facets
    facets: int  # across a band
    tubes: tuple[Tube, ...]
    mitres: tuple[tuple[End, End], ...]  # each is what the two tubes would share if they went on
    patches: tuple[Patch, ...]
    earlier: dict[End, Plan]  # the ends in its mitres that are those of earlier fillets

    @property
    def stub(self) -> float:
        return STUB * max(each.size for each in (self, *self.earlier.values()))

    @property
    def margin(self) -> float:
        return abs(self.gap)

    @property
    def ramp(self) -> float:
        return min(RAMP * self.margin, self.size / 4)

    def mitre_corner(self, end: End, other: End, sections: Sections) -> np.ndarray:
        """Round a turn of more than a right angle, a mitre reaches out beyond each tube's own wall."""
        around = end.band.corner(sections, self.gap, self.ramp, end.band.is_curved)
        if end.heading @ other.heading > 0.01:
            own, others = (each.band.sections.normals[:, each.tip] for each in (end, other))
            wall, middle = int((own @ others.T).max(axis=1).argmin()), around.shape[1] // 2
            width = math.copysign(2 * norms(sections.contacts - sections.points).max(), self.gap)
            around[:, np.s_[: middle + 1] if wall else np.s_[middle:]] += (
                width * sections.normals[wall, :, None]
            )
        return around


def plan_of(
    owner: str,
    edges: Edges,
    surface_of: Callable[[Face], HasGap],
    chains: list[Chain],
    size: float,
    is_round: bool,
    segments: Segments,
    before: Sequence[Plan],
) -> Plan:
    """Of chains that are all convex or all concave. Raises MisfitError."""
    names: Counter[str] = Counter()

    def face_between(faces: list[Face]) -> Face:
        names[name := "|".join(map(str, sorted(set(faces))))] += 1
        return Face(owner, name if names[name] == 1 else f"{name} #{names[name]}")

    strips = [
        [
            band_along(
                face_between([*run.faces]), run, [*map(surface_of, run.faces)], size, is_round, segments
            )
            for run in chain
        ]
        for chain in chains
    ]
    tips = [() if edges.runs_on(chain[-1], chain[0]) else (0, -1) for chain in chains]
    strips = [joined(strip, not own, size) for strip, own in zip(strips, tips, strict=True)]
    bands = [band for strip in strips for band in strip]
    bend = math.acos(max(min(dot(*band.sections.normals).min() for band in bands), -1))
    facets = math.ceil(bend / math.tau * segments_for(size, segments) - 1e-6) if is_round else 1
    margin = max(
        0.005 * size, 2e-4 * diagonal(edges.body.box), *(_clearance(band, segments) for band in bands)
    )
    margin += max(_step_between(strip, not own) for strip, own in zip(strips, tips, strict=True))
    gap = margin if chains[0][0].convex else -margin

    counts = Counter(chain[tip].ends[tip] for chain, own in zip(chains, tips, strict=True) for tip in own)
    met: dict[int, tuple[End, Plan]] = {}  # by vertex
    for strip, own in zip(strips, tips, strict=True):
        for tip in own:
            if (end := _end(edges, surface_of, strip[tip], tip, counts)).way != "square":
                continue
            if counts[end.vertex] == 1 and (found := _earlier_end(end, before)):
                strip[tip], met[end.vertex] = ending_at(end.band, tip, found[0].point, size), found
            elif not is_round:
                strip[tip] = faded(strip[tip], tip, size)

    def end_of(band: Band, tip: int) -> End:
        end = _end(edges, surface_of, band, tip, counts)
        return _against_wall_of(end, met[end.vertex][0]) if end.vertex in met else end

    tubes = tuple(
        Tube(tuple(strip), tuple(end_of(strip[tip], tip) for tip in own))
        for strip, own in zip(strips, tips, strict=True)
    )
    meeting = defaultdict(list)
    for end in (end for tube in tubes for end in tube.ends):
        meeting[end.vertex].append(end)
    mitres = tuple((ends[0], ends[1]) for ends in meeting.values() if ends[0].way == "mitre")
    mitres += tuple((meeting[vertex][0], end) for vertex, (end, _) in met.items())
    patches = tuple(
        _patch(face_between([face for end in ends for face in end.band.run.faces]), ends, size, gap)
        for ends in meeting.values()
        if len(ends) == 3
    )
    return Plan(size, gap, facets, tubes, mitres, patches, dict(met.values()))


def _clearance(band: Band, segments: Segments) -> float:
    """How far outside a round face a tool must stay, since both the face and the tool cut corners."""
    found, own = 0.0, band.sections
    for side, surface in enumerate(band.surfaces):
        if isinstance(surface, Round):
            sag = sum(sag_of(radius, segments) for radius in surface.radii)
            across = np.linspace(own.contacts[side], own.points, 7)  # a tip bends all in one step
            normals = surface.gap(across.reshape(-1, 3))[1].reshape(across.shape)
            bends = norms(np.diff(normals, axis=0)) * norms(across[-1] - across[0])
            found = max(found, 2.5 * sag + 0.12 * bends.max())
    return found


def _step_between(bands: list[Band], is_loop: bool) -> float:
    """Where one band hands over to the next, each may end this far under the other's face."""
    steps = [0.0]
    for index in range(int(not is_loop), len(bands)):
        before, after = bands[index - 1].sections, bands[index].sections
        steps += abs(dot(before.contacts[:, -1] - after.contacts[:, 0], after.normals[:, 0])).tolist()
    return max(steps)


def _end(
    edges: Edges, surface_of: Callable[[Face], HasGap], band: Band, tip: int, counts: Counter[int]
) -> End:
    heading, vertex = band.sections.headings[tip] * (1 if tip else -1), band.run.ends[tip]
    triangles = edges.triangles_at(vertex)
    normals = edges.true_normals(triangles, band.run.points[tip])
    across = abs(normals @ heading) * (abs(normals @ band.run.normals[:, tip].T).max(axis=1) < SMOOTH)
    normal = normals[best := across.argmax()]
    stop = surface_of(face := edges.body.faces[edges.body.labels[triangles[best]]])
    if across[best] <= 0.15:
        return End(band, tip, "square", heading, face, stop, heading)
    if (heading @ normal > 0) == band.run.convex:
        return End(band, tip, "past", heading, face, stop, normal)
    return End(band, tip, "mitre" if counts[vertex] == 2 else "against", heading, face, stop, normal)


def _earlier_end(end: End, before: Sequence[Plan]) -> tuple[End, Plan] | None:
    """A fillet that ends at an inside corner lengthens the next edge, whose blend must mitre with it."""
    for plan, other in ((old, each) for old in before for tube in old.tubes for each in tube.ends):
        own, theirs = end.band, other.band
        if (
            other.way == "against"
            and theirs.sections.centres is not None
            and not (own.is_curved or theirs.is_curved)
            and own.run.convex == theirs.run.convex
            and other.face in own.run.faces
        ):
            borders = theirs.sections.contacts[:, other.tip]
            borders = borders + np.outer(other.slides(borders), other.heading)
            back, aside = (end.point - other.point) @ end.heading, cross(end.point - other.point, end.heading)
            is_there = max(norms(borders - end.point).min(), norms(aside)) < 0.05 * plan.size
            if is_there and back < 0.9 * length(own.sections.points):
                return other, plan
    return None


def _against_wall_of(end: End, other: End) -> End:
    """Against the face of the other's edge that its own edge lacks."""
    normals = other.band.sections.normals[:, other.tip]
    side = int(abs(normals @ end.heading).argmax())
    face, stop = other.band.run.faces[side], other.band.surfaces[side]
    return End(end.band, end.tip, "against", end.heading, face, stop, normals[side])


def _patch(face: Face, ends: list[End], size: float, gap: float) -> Patch:
    sides: list[tuple[HasGap, np.ndarray, list[np.ndarray]]] = []  # with each one's two borders
    for end in ends:
        for side, surface in enumerate(end.band.surfaces):
            normal = end.band.run.normals[side, end.tip]
            home = next((each for each in sides if each[1] @ normal > SMOOTH), None)
            if home is None:
                sides.append(home := (surface, normal, []))
            home[2].extend([end.band.sections.contacts[side, end.tip], end.heading])
    if [len(side[2]) for side in sides] != [4, 4, 4]:
        raise MisfitError
    surfaces, corner, centre = [side[0] for side in sides], ends[0].point[None], None
    if ends[0].band.sections.centres is None:
        contacts = np.array([_crossing(*borders) for _, _, borders in sides])
    else:
        radius = math.copysign(size, gap)
        centre = point_with_gaps(surfaces, corner, -radius, None)[0]
        contacts = centre + radius * gaps_short_of(surfaces, centre[None], corner)[1][:, 0]
    return Patch(face, tuple(ends), contacts, centre, point_with_gaps(surfaces, corner, gap, None)[0])


def _crossing(one: np.ndarray, way: np.ndarray, other: np.ndarray, other_way: np.ndarray) -> np.ndarray:
    return one + way * np.linalg.lstsq(np.column_stack([way, -other_way]), other - one, rcond=None)[0][0]
