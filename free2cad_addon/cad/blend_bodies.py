"""A fillet or a chamfer as a mesh: the corner's section, swept along each edge."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count

import numpy as np
from manifold3d import triangulate

from ..sketch.polyline import distances_along, norms, unit
from .blend_bands import Band
from .blend_plans import End, Patch, Plan, Tube
from .blend_sections import MisfitError, Sections, arcs
from .bodies import Body, capped, labelled, tube
from .edges import rim
from .geometry import Mesh, axes_for, cross
from .references import Face
from .surfaces import Flat


def bodies_of(plan: Plan, owner: str, number: int) -> list[Body]:
    """The tubes first. `number` tells the tools of one operation apart."""
    rims = (rim(owner, number, index) for index in count(1))
    bodies = [_tube(plan, each, rims) for each in plan.tubes]
    for one, other in plan.mitres:
        stubs = _stub(plan, one, other, rims), _stub(plan, other, one, rims)
        bodies.append(labelled(stubs[0].solid ^ stubs[1].solid, stubs))
    return bodies + [_patch(each, plan.facets, next(rims)) for each in plan.patches]


def _rings(plan: Plan, sections: Sections, corner: np.ndarray) -> np.ndarray:
    """Sections as polygons, (n, k, 3): the blend itself, then back round the corner."""
    return np.concatenate([arcs(sections.centres, sections.contacts, plan.facets), corner], axis=1)


def _tube(plan: Plan, own: Tube, rims: Iterator[Face]) -> Body:
    closely, closed = own.is_curved, not own.ends

    def rings_of(band: Band, sections: Sections) -> np.ndarray:
        return _rings(plan, sections, band.corner(sections, plan.gap, plan.ramp, closely))

    pieces = [rings_of(band, band.sections) for band in own.bands]
    for number in range(int(not closed), len(pieces)):
        before, after = own.bands[number - 1], own.bands[number]
        _widen(plan, pieces[number - 1], before, -1, after, closely)
        _widen(plan, pieces[number], after, 0, before, closely)
        share = (1 + before.is_straight - after.is_straight) / 2  # a straight band must not twist
        pieces[number][0] += share * (pieces[number - 1][-1] - pieces[number][0])
    labels = np.repeat(np.arange(len(pieces)), [len(piece) - 1 for piece in pieces])
    rings = np.concatenate([piece[:-1] for piece in pieces] + [pieces[-1][-1:]] * (not closed))
    for end in own.ends:
        rings, labels = rings[::-1], labels[::-1]
        if end.way in ("against", "past"):
            rings = _ended(plan, rings, end, rings_of)
            labels = labels[np.arange(len(rings) - 1).clip(0, len(labels) - 1)]
    side = next(rims)
    caps = [end.face if end.way == "against" else next(rims) for end in own.ends]
    goes_on = int(closely and own.bands[0].sections.centres is None)  # a chamfer, past each of its borders
    faces = [*(band.face for band in own.bands), side]
    return _skinned(np.roll(rings, goes_on, axis=1), labels, faces, caps, plan.facets + 2 * goes_on)


def _widen(plan: Plan, rings: np.ndarray, band: Band, tip: int, other: Band, closely: bool) -> None:
    """Where a band runs on past its edge's end, its rings must clear the next edge's corner too."""
    own, way = band.sections, -1 if tip else 1
    overrun = float(norms(own.points[tip] - band.run.points[tip]))
    if own.centres is None or overrun < plan.margin:
        return
    for index in np.arange(len(rings))[::way][distances_along(own.points[::way]) < 1.5 * overrun].tolist():
        with suppress(MisfitError):
            mine, (next_one,) = (
                rings[index, plan.facets + 1 :],
                other.corner(own.at(index), plan.gap, plan.ramp, closely),
            )
            reaches = [norms(each[len(each) // 2] - own.centres[index]) for each in (mine, next_one)]
            mine[:] = next_one if reaches[1] > reaches[0] else mine


def _ended(
    plan: Plan, rings: np.ndarray, end: End, rings_of: Callable[[Band, Sections], np.ndarray]
) -> np.ndarray:
    """With each point of the last ring slid along the edge to the face that stops it, or just past that."""
    last, straight, rate = rings[-1], end.band.is_straight, end.heading @ end.normal
    slides = flat = end.slides(last)
    places = distances_along(rings.mean(axis=1))
    places -= places[-1]
    if not straight:
        reach = 1.5 * max(flat.max(), 0) + plan.size / 2 + plan.margin / abs(rate)
        rings = np.concatenate([rings, rings_of(end.band, end.band.beyond(end.tip, reach, plan.size))])
        places = distances_along(rings.mean(axis=1)) + places[0]

    def at(slides: np.ndarray) -> np.ndarray:
        if straight:
            return last + np.outer(slides, end.heading)
        before, lines = (np.searchsorted(places, slides) - 1).clip(0, len(places) - 2), np.arange(len(last))
        shares = (slides - places[before]) / (places[before + 1] - places[before] + 1e-300)
        return rings[before, lines] + shares[:, None] * (rings[before + 1, lines] - rings[before, lines])

    for _ in range(0 if straight and isinstance(end.stop, Flat) else 5):
        gaps, normals = end.stop.gap(points := at(slides))
        rates = ((at(slides + plan.margin) - points) * normals).sum(axis=1) / plan.margin
        slides = slides - gaps / np.copysign(abs(rates).clip(0.2), rate)
        slides = slides.clip(flat - plan.size, flat + plan.size)
    if end.way == "past":
        slides = np.maximum(slides, flat).clip(0) + plan.margin / abs(rate)
    step = np.diff(places).max()
    kept = max(int(np.searchsorted(places, slides.min() - 0.01 * min(step, plan.size))), 1)
    kept = min(kept, len(rings) - 1)
    start = places[kept - 1]
    if ((at(slides) - rings[kept - 1]) @ end.heading).max() <= 0:
        raise MisfitError
    if straight:
        return np.concatenate([rings[:kept], [at(slides)]])
    shares = np.linspace(0, 1, max(math.ceil((slides.max() - start) / step), 1) + 1)[1:]
    return np.concatenate([rings[:kept], [at(start + share * (slides - start)) for share in shares]])


def _stub(plan: Plan, end: End, other: End, rims: Iterator[Face]) -> Body:
    """A tube's end carried on."""
    back = end.band.sections.at(end.tip).shifted(-plan.margin * end.heading)
    both = back, end.band.beyond(end.tip, plan.stub, plan.size)
    plan = replace(plan, facets=plan.earlier.get(end, plan).facets)
    rings = np.concatenate([_rings(plan, each, plan.mitre_corner(end, other, each)) for each in both])
    return _skinned(
        rings,
        np.zeros(len(rings) - 1, np.intp),
        [end.band.face, next(rims)],
        [next(rims), next(rims)],
        plan.facets,
    )


def _skinned(rings: np.ndarray, labels: np.ndarray, faces: list[Face], caps: list[Face], facets: int) -> Body:
    """The last face is that of all but the first `facets` sides. With no caps, it is a loop."""
    around = np.arange(rings.shape[1])
    sides = tube((around + 1) % len(around), len(rings), not caps)
    side_labels = np.where(around < facets, labels[:, None], len(faces) - 1).repeat(2)
    cap = np.empty((0, 3), np.intp)
    if caps:
        ring = rings[0] - rings[0, 0]
        flat = ring @ axes_for(unit(cross(ring[:-1], ring[1:]).sum(axis=0)))[:2].T
        cap = np.asarray(triangulate([flat]), np.intp)
    mesh = _facing_out(Mesh(rings.reshape(-1, 3), capped(sides, cap, (len(rings) - 1) * len(around))))
    every = np.concatenate([side_labels, np.repeat([len(faces), len(faces) + 1], len(cap))])
    names = list(dict.fromkeys(faces + caps))
    return Body(mesh, np.array([names.index(face) for face in faces + caps])[every], tuple(names))


def _patch(patch: Patch, facets: int, rim: Face) -> Body:
    rows, shares, triangles = _patch_layout(facets)
    centre = None if patch.centre is None else patch.centre[None]
    borders = arcs(centre, patch.contacts[[(0, 0), (1, 2)], :], facets)
    points = arcs(centre, borders[:, rows], shares)[:, 0]
    labels = (np.arange(len(triangles)) >= facets**2).astype(np.intp)
    return Body(_facing_out(Mesh(np.vstack([points, patch.apex]), triangles)), labels, (patch.face, rim))


@lru_cache
def _patch_layout(facets: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points in rows of 1, 2, 3..., and an apex: each one's row, its share of that, and the triangles."""
    rows, places = np.tril_indices(facets + 1)
    first = np.cumsum(range(facets + 2)).tolist()
    triangles = [
        (first[r] + k, first[r + 1] + k, first[r + 1] + k + 1) for r in range(facets) for k in range(r + 1)
    ]
    triangles += [
        (first[r] + k, first[r + 1] + k + 1, first[r] + k + 1) for r in range(facets) for k in range(r)
    ]
    border = [
        *first[:facets],
        *range(first[facets], first[-1]),
        *(first[r] - 1 for r in range(facets, 1, -1)),
    ]
    triangles += [(border[k], border[k - 1], first[-1]) for k in range(len(border))]
    return rows, (places / rows.clip(1))[:, None, None], np.array(triangles)


def _facing_out(mesh: Mesh) -> Mesh:
    volume = np.linalg.det(mesh.corners - mesh.vertices[0]).sum()
    return mesh if volume > 0 else Mesh(mesh.vertices, mesh.triangles[:, ::-1])
