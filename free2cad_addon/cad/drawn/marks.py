"""Closed marks drawn straight on a part, as cuts in the wall under them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from manifold3d import CrossSection

from ...sketch.chains import Chain
from ...sketch.polyline import diagonal, norms, resample, unit
from .. import picking
from ..evaluation import Result
from ..features import round_size
from ..geometry import FLUSH, PARALLEL, Plane, box_of
from ..kinds import Extrusion
from ..profile import Loop, Profile, flatten
from ..surfaces import Flat, Round
from .arranging import arranged
from .figures import Figure, aligned
from .loops import loop_of
from .placing import SLACK, SQUARE_ON, Drawing, round_faces, scales_on

FACING = 0.95  # the cosine within which a curved face under a mark looks at the viewer


@dataclass(frozen=True, eq=False)
class Wall:
    plane: Plane
    box: np.ndarray  # (2, 2) round its face, on the plane
    thickness: float
    is_hollow: bool  # there is more material beyond it


def wall_under(points: np.ndarray, page: Plane, part: Result) -> Wall | None:
    """Under a mark's ink on a plane that faces the viewer. None unless it is seen straight on."""
    solid, back = part.edges, page.normal
    heights = solid.body.mesh.vertices @ back
    top, reach = float(heights.max()), diagonal(solid.body.box)
    spots = page.to_world(resample(points, 25)[:-1])
    starts = spots + np.outer(top + 0.1 * reach - spots @ back, back)
    rays = [hits for start in starts if (hits := part.solid.ray_cast(start, start - 2 * reach * back))]
    if not rays:
        return None
    faces = [picking.face_at(solid, np.array(hits[0].position)) for hits in rays[:: len(rays) // 8 or 1]]
    face = max(faces, key=faces.count)
    hits, surface = rays[:: len(rays) // 8 or 1][faces.index(face)], solid.surface(face)
    normal, highest = back, max(float(back @ each[0].position) for each in rays)
    if isinstance(surface, Flat):
        normal = unit(surface.plane.normal.round(12)) + 0.0
        if normal @ back < SQUARE_ON:
            return None
        height = float(normal @ surface.plane.origin)
        is_stepped = highest > back @ hits[0].position + 0.02 * reach and len(set(faces)) > 1
        height += (highest - float(back @ hits[0].position)) * is_stepped
    elif isinstance(surface, Round) and surface.is_cylinder and abs(surface.plane.normal @ back) < PARALLEL:
        height = max(float(back @ surface.plane.origin) + surface.start[0], highest)
    elif unit(np.sum([each[0].normal for each in rays], axis=0)) @ back > FACING:
        height = top
    else:
        return None
    plane, body = Plane.facing(normal, height), solid.body
    own = np.isin(body.labels, [body.faces.index(each) for each in picking.whole_face(solid, face)])
    made = surface.points if isinstance(surface, Flat) else np.empty((0, 3))  # before a fillet trimmed it
    box = box_of(plane.to_local(np.vstack([body.mesh.corners[own].reshape(-1, 3), made]))[:, :2])
    thickness = float(
        np.median([back @ np.subtract(each[0].position, each[1 % len(each)].position) for each in rays])
    )
    return Wall(plane, box, thickness, 2 * sum(len(each) > 2 for each in rays) > len(rays))


def cuts(chains: list[Chain], page: Plane, drawing: Drawing, part: Result) -> list[list[Extrusion]] | None:
    """For each chain on the page, its readings, the likeliest first. None if one of them is on no wall."""
    walls = [wall_under(chain.points, page, part) for chain in chains]
    by_plane: dict[Plane, list[tuple[Chain, Wall]]] = {}
    for chain, wall in zip(chains, walls, strict=True):
        if wall is None:
            return None
        by_plane.setdefault(wall.plane, []).append((drawing.carried(chain, page, wall.plane), wall))
    found = []
    for plane, marks in by_plane.items():
        box = box_of(np.concatenate([wall.box for _, wall in marks]))
        loops = _loops([chain for chain, _ in marks], plane, box, drawing, part)
        sections = [CrossSection([flatten(loop)]) for loop in loops]
        for (chain, wall), loop, section in zip(marks, loops, sections, strict=True):
            within = [
                each for each in sections if each.area() < section.area() and (each - section).is_empty()
            ]
            is_recess = bool(within) or _surrounds_an_opening(section, plane, part)
            found.append([replace(each, strokes=chain.strokes) for each in _readings(loop, wall, is_recess)])
    return found


def _loops(chains: list[Chain], plane: Plane, box: np.ndarray, drawing: Drawing, part: Result) -> list[Loop]:
    across, up = (
        replace(each, step=drawing.step(diagonal(box))) for each in scales_on(plane, drawing, box, part)
    )
    axes = [
        plane.to_local(np.array(face.plane.origin))[:2]
        for face in round_faces(part)
        if norms(plane.axes[:2] @ face.plane.normal) < PARALLEL
    ]
    drawn = [loop_of(chain) for chain in chains]
    plain = iter(arranged([each for each in drawn if not isinstance(each, Figure)], box, axes, (across, up)))

    def outline(figure: Figure) -> Loop:
        slack = 2 * SLACK * diagonal(figure.corners)
        first, second = (replace(each, slack=min(each.slack, slack)) for each in (across, up))
        return aligned(figure, (first, second)).outline()

    return [outline(each) if isinstance(each, Figure) else next(plain) for each in drawn]


def _surrounds_an_opening(section: CrossSection, plane: Plane, part: Result) -> bool:
    under = plane.shifted(-10 * FLUSH * diagonal(part.edges.body.box) * plane.normal)
    material = part.solid.transform(np.column_stack([under.axes, -under.axes @ under.origin])).slice(0)
    shared = material ^ section
    return bool(shared.num_contour() > len(shared.decompose()))


def _readings(loop: Loop, wall: Wall, is_recess: bool) -> list[Extrusion]:
    """A mark goes through its wall. One round an opening, or round another mark, is a recess for it."""
    width = float(np.ptp(flatten(loop), axis=0).min())
    through = Extrusion(
        "subtract", wall.plane, Profile(loop), 0.0, "to_next" if wall.is_hollow else "through_all"
    )
    recess = replace(through, extent="blind", depth=round_size(min(wall.thickness / 3, width / 2)))
    boss = replace(recess, mode="add", depth=round_size(width / 2))
    return [recess, boss, through] if is_recess else [through, boss, recess]
