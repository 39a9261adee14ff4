"""Fillets and chamfers as tools: the corner's section, swept along each edge."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import triangulate

from ..sketch.polyline import diagonal, dot, norms, unit
from .blend_sections import HasGap, MisfitError, Sections, arcs, gaps_short_of, point_with_gaps, sections_of
from .bodies import Body, capped, labelled, tube, united
from .edges import SMOOTH, Chain, Edges, Run, edges_of, runs_on
from .geometry import Mesh, Plane, axes_for, cross, vector
from .profile import Segments, segments_for
from .references import Edge, Face
from .shapes import Shape, Step
from .surfaces import Flat, Round, Surface
from .tools import Tools, solid_of, tool_of

RAMP = 8  # the run for each rise with which a tool leaves a round face, whose facets lie off its surface


@dataclass(frozen=True, eq=False)
class Band:
    """The face that a blend makes along one run."""

    face: Face
    run: Run
    surfaces: list[HasGap]
    sections: Sections


@dataclass(frozen=True, eq=False)
class Blend(Shape):
    """Along chains of edges that are all convex, and cut, or all concave, and filled."""

    owner: str
    edges: tuple[Edge, ...]
    size: float
    is_round: bool
    bands: tuple[Band, ...]
    made: Body

    def body(self, segments: Segments) -> Body:
        return self.made

    def find_surfaces(self) -> dict[Face, Surface]:
        found = {band.face: (_surface_of(band), band.run.convex) for band in self.bands}
        return {face: each.flipped() if convex else each for face, (each, convex) in found.items() if each}


def blend_steps(
    owner: str, tools: Tools, edges: tuple[Edge, ...], size: float, is_round: bool, segments: Segments
) -> tuple[Step, ...]:
    """Raises MisfitError. Where convex and concave edges meet, the odd one goes first, and the others run round it."""
    found, steps = edges_of(tools), []
    chosen = {edge: found.named(edge) for edge in edges}
    meeting = defaultdict(list)
    for chain in found.chains(run for runs in chosen.values() for run in runs):
        for vertex in (chain[0].ends[0], chain[-1].ends[1]):
            meeting[vertex].append(chain)
    odd = {
        frozenset(run.faces)
        for chains in meeting.values()
        for chain in chains
        if len(chains) > 2 and sum(other[0].convex == chain[0].convex for other in chains) == 1
        for run in chain
    }
    passes = defaultdict(list)
    for edge, runs in chosen.items():
        for key in {(frozenset(run.faces) not in odd, run.convex) for run in runs}:
            passes[key].append(edge)
    for number, ((_, convex), named) in enumerate(sorted(passes.items())):
        found = edges_of(tools)
        if chains := found.chains(run for edge in named for run in found.named(edge) if run.convex == convex):
            builder = _Builder(owner, number, found, chains, size, is_round, segments)
            blend = Blend(owner, tuple(named), size, is_round, builder.all_bands, builder.body())
            steps.append(Step("subtract" if convex else "add", blend))
            tools = (*tools, tool_of(steps[-1], segments))
    return tuple(steps)


def largest_size(
    tools: Tools, edges: tuple[Edge, ...], size: float, is_round: bool, segments: Segments
) -> float:
    """The largest that fits, below one that does not, to two figures; 0 if none does."""
    low, high = 0.0, size
    while high > 1e-3 * size and high - low > 0.005 * high:
        try:
            blend_steps("", tools, edges, middle := (low + high) / 2, is_round, segments)
            low = middle
        except MisfitError:
            high = middle
    if not low:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(high)) - 1)
    rounded = math.floor(high / step) * step
    try:
        blend_steps("", tools, edges, rounded, is_round, segments)
    except MisfitError:
        rounded -= step
    return rounded


class _Builder:
    def __init__(
        self,
        owner: str,
        number: int,
        edges: Edges,
        chains: list[Chain],
        size: float,
        is_round: bool,
        segments: Segments,
    ) -> None:
        self.owner, self.number, self.edges, self.size, self.is_round = owner, number, edges, size, is_round
        self.outward = 1 if chains[0][0].convex else -1  # along a normal, to where the tool does no harm
        self.names: Counter[str] = Counter()
        self.chains = [[self._band(run) for run in chain] for chain in chains]
        self.all_bands = tuple(band for chain in self.chains for band in chain)
        bend = max(np.arccos(dot(*band.sections.normals).clip(-1, 1)).max() for band in self.all_bands)
        self.facets = math.ceil(bend / math.tau * segments_for(size, segments) - 1e-6) if is_round else 1
        radii = [
            max(s.start[0], s.end[0])
            for band in self.all_bands
            for s in band.surfaces
            if isinstance(s, Round)
        ]
        sags = [radius * (1 - math.cos(math.pi / segments_for(radius, segments))) for radius in radii]
        self.margin = max(0.005 * size, 2e-4 * diagonal(edges.body.box), 2.5 * max(sags, default=0.0))
        self.ends = defaultdict(list)  # at each vertex, the chains that end there, and by which end
        for index, chain in enumerate(chains):
            for end in () if runs_on(chain[-1], chain[0]) else (0, -1):
                self.ends[chain[end].ends[end]].append((index, end))

    def _face(self, name: str) -> Face:
        self.names[name] += 1
        return Face(self.owner, name if self.names[name] == 1 else f"{name} #{self.names[name]}")

    def _rim(self) -> Face:
        """For the parts of a tool that show only where it ends against a wall."""
        return self._face(f"rim {self.number}")

    def _band(self, run: Run) -> Band:
        steps = norms(np.diff(run.points, axis=0))
        crowded = np.flatnonzero(steps[:-1] < 0.15 * steps.max()) + 1
        crowded = np.append(crowded, len(steps) - 1) if steps[-1] < 0.15 * steps.max() else crowded
        surfaces: list[HasGap] = [self.edges.surface(face) for face in run.faces]
        sections = sections_of(
            np.delete(run.points, crowded, axis=0), surfaces, run.convex, self.size, self.is_round
        )
        progress = dot(np.diff(sections.contacts, axis=1), unit(np.diff(sections.points, axis=0)))
        if progress.min() < -1e-4 * self.size:  # it is wider than the bend that it runs round
            raise MisfitError
        return Band(self._face("|".join(map(str, sorted(run.faces)))), run, surfaces, sections)

    def _rings(self, chain: list[Band]) -> list[np.ndarray]:
        """Each band's sections as polygons, (n, k, 3): the blend itself, then back round the corner, just clear."""
        gap, rings = self.outward * self.margin, []
        curved = any(not isinstance(surface, Flat) for band in chain for surface in band.surfaces)
        for band in chain:
            own = band.sections
            corner = point_with_gaps(band.surfaces, own.points, gap, own.headings)
            clear = own.contacts + gap * own.normals
            sides = [[clear[0]], [clear[1]]]
            for side, surface in enumerate(band.surfaces if curved else ()):
                away = cross(own.normals[side], own.headings) * (1, -1)[side]
                if not isinstance(surface, Flat):
                    sides[side] = [clear[side] + min(RAMP * self.margin, self.size / 4) * away]
                for share in (0.1, 0.4, 0.7):
                    between = clear[side] + share * (corner - clear[side])
                    gaps, normals = surface.gap(between)
                    sides[side].append(between + (gap - gaps)[:, None] * normals)
            around = np.stack([*sides[1], corner, *sides[0][::-1]], axis=1)
            rings.append(np.concatenate([arcs(own.centres, *own.contacts, self.facets), around], axis=1))
        return rings

    @cached_property
    def rings(self) -> list[list[np.ndarray]]:
        return [self._rings(chain) for chain in self.chains]

    def body(self) -> Body:
        tubes = [self._tube(index) for index in range(len(self.chains))]
        self._check_fit(tubes)
        corners = []
        for vertex, ends in self.ends.items():
            if len(ends) == 3:
                corners.append(self._patch(vertex, ends))
            elif len(ends) == 2 and self._is_mitred(*ends[0]):
                one, other = (self._stub(*end) for end in ends)
                corners.append(labelled(one.solid ^ other.solid, (one, other)))
        return united(tubes + corners)

    def _tube(self, index: int) -> Body:
        chain, pieces = self.chains[index], [each.copy() for each in self.rings[index]]
        closed = runs_on(chain[-1].run, chain[0].run)
        for number in range(int(not closed), len(pieces)):
            pieces[number][0] = (pieces[number][0] + pieces[number - 1][-1]) / 2
        labels = np.repeat(np.arange(len(pieces)), [len(piece) - 1 for piece in pieces])
        rings = np.concatenate([piece[:-1] for piece in pieces] + [pieces[-1][-1:]] * (not closed))
        if not closed:
            rings, labels = self._ended(rings[::-1], labels[::-1], index, 0)
            rings, labels = self._ended(rings[::-1], labels[::-1], index, -1)
        return self._skinned(rings, labels, [band.face for band in chain], closed)

    def _skinned(self, rings: np.ndarray, labels: np.ndarray, faces: list[Face], closed: bool) -> Body:
        count = rings.shape[1]
        sides = tube(np.roll(np.arange(count), -1), len(rings), closed)
        side_labels = np.where(np.arange(count) < self.facets, labels[:, None], len(faces)).repeat(2)
        cap = np.empty((0, 3), np.intp)
        if not closed:
            ring = rings[0] - rings[0, 0]
            cap = np.asarray(
                triangulate([ring @ axes_for(unit(cross(ring[:-1], ring[1:]).sum(axis=0)))[:2].T]), np.intp
            )
        mesh = _facing_out(Mesh(rings.reshape(-1, 3), capped(sides, cap, (len(rings) - 1) * count)))
        every = np.concatenate([side_labels, np.repeat([len(faces) + 1, len(faces) + 2], len(cap))])
        return Body(mesh, every, (*faces, self._rim(), self._rim(), self._rim()))

    def _stop(self, index: int, end: int) -> tuple[np.ndarray, np.ndarray, Face | None]:
        """The way out of a chain's end, and the normal and name of the face that stops it there."""
        band = self.chains[index][end]
        heading = band.sections.headings[end] * (1 if end else -1)
        triangles = self.edges.triangles_at(band.run.ends[end])
        normals = self.edges.normals[triangles]
        across = abs(normals @ heading) * (abs(normals @ band.run.normals[:, end].T).max(axis=1) < SMOOTH)
        face = self.edges.body.faces[self.edges.body.labels[triangles[across.argmax()]]]
        return heading, normals[across.argmax()], face if across.max() > 0.15 else None

    def _is_mitred(self, index: int, end: int) -> bool:
        """Whether it must not overshoot, and another chain carries on round the corner."""
        heading, normal, _ = self._stop(index, end)
        return (
            len(self.ends[self.chains[index][end].run.ends[end]]) == 2 and heading @ normal * self.outward < 0
        )

    def _ended(
        self, rings: np.ndarray, labels: np.ndarray, index: int, end: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """With the last ring slid along the edge to the face that ends it, or past that if no harm is done."""
        (heading, normal, face), band = self._stop(index, end), self.chains[index][end]
        if face is None or self._is_mitred(index, end):
            return rings, labels
        last, surface = rings[-1], self.edges.surface(face)
        slides = flat = (band.sections.points[end] - last) @ normal / (heading @ normal)
        for _ in range(0 if isinstance(surface, Flat) else 4):
            gaps, normals = surface.gap(last + np.outer(slides, heading))
            rates = normals @ heading
            slides = (slides - gaps / np.copysign(abs(rates).clip(0.2), rates)).clip(
                flat - self.size, flat + self.size
            )
        if heading @ normal * self.outward > 0:
            slides = np.maximum(slides, flat).clip(0) + self.margin / abs(heading @ normal)
            if not band.run.is_straight:
                return np.concatenate([rings, [last + np.outer(slides, heading)]]), np.append(
                    labels, labels[-1]
                )
        last = last + np.outer(slides, heading)
        while len(rings) > 2 and ((last - rings[-2]) @ heading).min() <= 0:
            rings, labels = rings[:-1], labels[:-1]
        if ((last - rings[-2]) @ heading).max() <= 0:
            raise MisfitError
        return np.concatenate([rings[:-1], [last]]), labels

    def _stub(self, index: int, end: int) -> Body:
        """A chain's end carried straight on. What two of them share is their mitre."""
        ring, heading = self.rings[index][end][end], self._stop(index, end)[0]
        rings = ring + np.outer([-self.margin, 8 * self.size], heading)[:, None]
        return self._skinned(rings, np.zeros(1, np.intp), [self.chains[index][end].face], False)

    def _patch(self, vertex: int, ends: list[tuple[int, int]]) -> Body:
        """Between three blends: a piece of the ball, or a chamfer's triangle, and all beyond it to the corner."""
        sides: list[tuple[HasGap, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]] = []
        for index, end in ends:
            band = self.chains[index][end]
            for side, surface in enumerate(band.surfaces):
                normal, line = (
                    band.run.normals[side, end],
                    (band.sections.contacts[side, end], band.sections.headings[end]),
                )
                home = next((each for each in sides if each[1] @ normal > SMOOTH), None)
                sides += [] if home else [home := (surface, normal, [])]
                home[2].append(line)
        if len(sides) != 3:
            raise MisfitError
        surfaces, corner, centre = [side[0] for side in sides], self.edges.body.mesh.vertices[[vertex]], None
        if self.is_round:
            centre = point_with_gaps(surfaces, corner, -self.outward * self.size, None)
            a, b, c = centre + self.outward * self.size * gaps_short_of(surfaces, centre, corner)[1]
        else:
            a, b, c = (_crossing(*lines[0], *lines[1])[None] for _, _, lines in sides)
        count = self.facets
        lefts, rights = arcs(centre, a, b, count)[0], arcs(centre, a, c, count)[0]
        rows = [a, *(arcs(centre, lefts[[row]], rights[[row]], row)[0] for row in range(1, count + 1))]
        first = np.cumsum(range(count + 2)).tolist()
        triangles = [
            (first[r] + k, first[r + 1] + k, first[r + 1] + k + 1) for r in range(count) for k in range(r + 1)
        ]
        triangles += [
            (first[r] + k, first[r + 1] + k + 1, first[r] + k + 1) for r in range(count) for k in range(r)
        ]
        border = [
            *first[:count],
            *range(first[count], first[-1]),
            *(first[r] - 1 for r in range(count, 1, -1)),
        ]
        triangles += [(border[k], border[k - 1], first[-1]) for k in range(len(border))]
        apex = point_with_gaps(surfaces, corner, self.outward * self.margin, None)
        mesh = _facing_out(Mesh(np.vstack([*rows, apex]), np.array(triangles)))
        names = sorted({str(face) for index, end in ends for face in self.chains[index][end].run.faces})
        return Body(
            mesh, np.repeat([0, 1], [count**2, len(border)]), (self._face("|".join(names)), self._rim())
        )

    def _check_fit(self, tubes: list[Body]) -> None:
        """Each band must end on its two faces, and keep clear of those that it does not meet at a corner."""
        solid, probes = solid_of(self.edges.tools), []
        for chain in self.chains:
            probes.append([])
            for band in chain:
                own, last = band.sections, len(band.sections.points) - 1
                inside = own.contacts + 1e-3 * (own.points - own.contacts)
                spots = [(math.floor(share * last), share * last % 1) for share in (0.5, 0.27, 0.77)]
                for side in (0, 1):
                    points = [
                        inside[side, k] + rest * (inside[side, k + 1] - inside[side, k]) for k, rest in spots
                    ]
                    probes[-1].append(
                        points[0] + self.outward * self.margin / 2 * own.normals[side, spots[0][0]]
                    )
                    if not any(
                        normal @ hit.normal > 0.9
                        for point, normal in zip(
                            points, own.normals[side, [k for k, _ in spots]], strict=True
                        )
                        for hit in solid.ray_cast(point + self.margin * normal, point - self.margin * normal)
                    ):
                        raise MisfitError
        owners = np.repeat(np.arange(len(probes)), [len(each) for each in probes])
        for index, body in enumerate(tubes):
            met = {other for ends in self.ends.values() if index in dict(ends) for other, _ in ends} - {index}
            covered = np.array(body.solid.winding_number(np.concatenate(probes))) - (owners == index)
            if (covered[~np.isin(owners, list(met))] > 0).any():
                raise MisfitError


def _crossing(
    one: np.ndarray, heading: np.ndarray, other: np.ndarray, other_heading: np.ndarray
) -> np.ndarray:
    return (
        one
        + heading * np.linalg.lstsq(np.column_stack([heading, -other_heading]), other - one, rcond=None)[0][0]
    )


def _facing_out(mesh: Mesh) -> Mesh:
    volume = np.linalg.det(mesh.corners - mesh.vertices[0]).sum()
    return mesh if volume > 0 else Mesh(mesh.vertices, mesh.triangles[:, ::-1])


def _surface_of(band: Band) -> Surface | None:
    """Facing out of the part; None unless the edge is straight or circular."""
    own = band.sections
    points = arcs(own.centres, *own.contacts, 1 if own.centres is None else 8)
    tolerance, facing = 1e-6 * diagonal(points.reshape(-1, 3)), unit(own.normals[:, 0].sum(axis=0))
    axes = [surface.plane for surface in band.surfaces if isinstance(surface, Round)]
    if band.run.is_straight and own.centres is None:
        u = own.headings[0]
        v = unit(own.contacts[0, 0] - own.contacts[1, 0])
        plane = Plane(vector(own.contacts.mean(axis=(0, 1))), vector(u), vector(unit(v - u * (u @ v))))
        flat = Flat(plane, own.contacts.reshape(-1, 3))
        return flat if plane.normal @ facing > 0 else flat.flipped()
    if band.run.is_straight and own.centres is not None:
        u = unit(own.contacts[0, 0] - own.centres[0])
        radius, height = (
            float(norms(own.contacts[0, 0] - own.centres[0])),
            float(norms(own.centres[1] - own.centres[0])),
        )
        axis = Plane(vector(own.centres[0]), vector(u), vector(cross(own.headings[0], u)))
        found = [Round(axis, (radius, 0.0), (radius, height), 0.0, points.reshape(-1, 3))]
    else:
        found = []
        for axis in axes:
            local = axis.to_local(points)
            section = np.stack([norms(local[..., :2]), local[..., 2]], axis=2)
            if np.ptp(section, axis=0).max() < tolerance:
                (r, z), (end_r, end_z), (mid_r, mid_z) = section[0, [0, -1, section.shape[1] // 2]].tolist()
                chord = (end_r - r) ** 2 + (end_z - z) ** 2
                bulge = 2 * ((mid_r - r) * (end_z - z) - (mid_z - z) * (end_r - r)) / chord
                found.append(
                    Round(
                        axis, (r, z), (end_r, end_z), bulge * (own.centres is not None), points.reshape(-1, 3)
                    )
                )
    middle = points[:1, points.shape[1] // 2] if own.centres is not None else points[:1].mean(axis=1)
    return next((each if each.gap(middle)[1][0] @ facing > 0 else each.flipped() for each in found), None)
