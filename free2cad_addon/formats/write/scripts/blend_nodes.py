"""A fillet's or a chamfer's edges as nodes: points to pick them by, or sections to sweep along them."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ....cad.blend_plans import End
from ....cad.blend_sections import ASKEW
from ....cad.blends import Band, Blend
from ....cad.edges import SMOOTH, Run, edges_of
from ....cad.geometry import Plane, axes_for, box_of, cross, vector
from ....cad.surfaces import Flat, Round
from ....cad.tools import Tools
from ....sketch.polyline import norms, on_circle, unit
from ...files import MILLIMETRES
from .nodes import Node, node


class _Arc(NamedTuple):
    plane: Plane  # at its centre, with u toward its start
    radius: float
    sweep: float


def _ordered(blend: Blend) -> list[Band]:
    def place(band: Band) -> tuple[list[str], float]:
        return sorted(map(str, band.run.faces)), float(box_of(band.run.points).mean(axis=0) @ ASKEW)

    return sorted(blend.bands, key=place)


def _arc_of(blend: Blend, band: Band) -> _Arc | None:
    if band.run.is_straight or not isinstance(surface := blend.surfaces.get(band.face), Round):
        return None
    axes = axes_for(surface.plane.normal.round(12) * math.copysign(1, surface.plane.normal @ ASKEW) + 0.0)
    local = (band.run.points - surface.plane.origin) @ axes.T
    turns = np.unwrap(np.arctan2(local[:, 1], local[:, 0]))
    start, sweep = (0.0, math.tau) if len(set(band.run.ends)) == 1 else (turns.min(), np.ptp(turns))
    u, centre = on_circle(np.array(start)) @ axes[:2], surface.plane.origin + local[:, 2].mean() * axes[2]
    plane = Plane(vector(centre), vector(u), vector(cross(axes[2], u)))
    return _Arc(plane, float(np.median(norms(local[:, :2]))), float(sweep))


def picks(blend: Blend, _: Tools) -> list[Node]:
    """A point on each edge, away from its ends and from a circle's seam."""
    found = []
    for band in _ordered(blend):
        points = band.run.points
        if band.run.is_straight:
            point = points.mean(axis=0)
        elif arc := _arc_of(blend, band):
            turn = (
                math.atan2(3, 4) if arc.sweep == math.tau else arc.sweep / 2
            )  # its cosine and sine are round
            point = arc.plane.to_world(arc.radius * on_circle(np.array(turn)))
        elif len(set(band.run.ends)) == 1:
            point = points[(points @ ASKEW).argmax()]
        else:
            point = band.run.middle
        found.append(node("pick", point=point))
        found[-1].rough = True
    return found


def sweeps(blend: Blend, before: Tools) -> list[Node]:
    """The section along each edge, and the patch where three meet."""
    bands, meeting = _ordered(blend), defaultdict(list)
    for band in bands:
        for run in (band.run, band.run.backward()):
            meeting[run.ends[0]].append(run)
    found = []
    for band in bands:
        if band.run.is_straight:
            found.append(_straight(band, meeting, before))
        elif arc := _arc_of(blend, band):
            found.append(_circular(band, arc))
        else:
            found.append(_curved(band))
    for runs in meeting.values():
        if len(runs) == 3:
            headings = sorted(map(_heading, runs), key=lambda each: each @ ASKEW)
            found.append(node("corner", point=runs[0].points[0], headings=headings))
    corners = [each for each in found if each.kind == "corner"]
    mitres = [ends for ends in blend.plan.mitres if ends[1] in blend.plan.earlier]
    return [
        *found[: len(bands)],
        *sorted(corners, key=lambda each: each.numbers["point"] @ ASKEW),
        *(
            node("mitre", *(_stub(end, blend.plan.stub) for end in ends))
            for ends in sorted(mitres, key=lambda ends: ends[0].point @ ASKEW)
        ),
    ]


def may_differ(blend: Blend) -> bool:
    """Whether it has an end that neither script is known to make as it is made here."""
    return not all(_is_plain(end) for tube in blend.plan.tubes for end in tube.ends)


def _is_plain(end: End) -> bool:
    if not end.band.is_straight:  # OpenSCAD ends it square
        return end.way == "past" and bool(abs(end.heading @ end.normal) > SMOOTH)
    return end.way == "past" or (end.way != "square" and isinstance(end.stop, Flat))


def _heading(run: Run) -> np.ndarray:
    return unit(run.points[1] - run.points[0])


def _section(band: Band, contacts: np.ndarray) -> dict[str, np.ndarray | float]:
    """Where it meets the faces, (2, 2) from the edge, put anticlockwise; and the bulge between."""
    (x, y), (other_x, other_y) = contacts
    bend = math.acos(np.clip(np.prod(band.sections.normals[:, 0], axis=0).sum(), -1, 1))
    bulge = 0.0 if band.sections.centres is None else -math.tan(bend / 4)
    return {"contacts": contacts[:: 1 if x * other_y > y * other_x else -1], "bulges": bulge}


def _straight(band: Band, meeting: dict[int, list[Run]], before: Tools) -> Node:
    run = band.run if _heading(band.run) @ ASKEW > 0 else band.run.backward()
    stops = [_stop(each, meeting[each.ends[0]], before) for each in (run, run.backward())]
    return _prism(
        band, run.normals[0, 0], band.sections.points[[0, -1] if run is band.run else [-1, 0]], stops
    )


def _stub(end: End, length: float) -> Node:
    points = np.array([end.point, end.point + length * end.heading])
    normal = max(end.band.run.normals[:, 0], key=lambda each: each @ ASKEW)
    return _prism(end.band, normal, points, [end.heading, -end.heading])


def _prism(band: Band, normal: np.ndarray, points: np.ndarray, stops: list[np.ndarray]) -> Node:
    """`normal` is that of one of its faces."""
    heading = unit(points[1] - points[0])
    across = unit(cross(normal, heading))
    axes = np.array([across, cross(heading, across)])
    section = _section(band, (band.sections.contacts[:, 0] - band.sections.points[0]) @ axes.T)
    return node("straight", points=points, x_dir=across, stops=stops, **section)  # type: ignore[arg-type]


def _stop(run: Run, meeting: list[Run], before: Tools) -> np.ndarray:
    """The normal of the plane that ends it at its start: a mitre, the face there, or one square to it."""
    heading = _heading(run)
    if len(meeting) == 2 and all(each.is_straight for each in meeting):
        (other,) = (each for each in meeting if each.faces != run.faces or each.ends != run.ends)
        return unit(heading - _heading(other))
    if len(meeting) == 1:
        for other in edges_of(before).at_vertex(run.ends[0]):
            for normal in other.normals[:, other.ends.index(run.ends[0])]:
                if abs(run.normals[:, 0] @ normal).max() < SMOOTH and abs(normal @ heading) > 0.15:
                    return normal * np.sign(normal @ heading)
    return heading


def _circular(band: Band, arc: _Arc) -> Node:
    local = arc.plane.to_local(band.sections.contacts[:, len(band.sections.points) // 2])
    contacts = np.column_stack([norms(local[:, :2]) - arc.radius, local[:, 2]])
    place = {"origin": arc.plane.origin, "x_dir": arc.plane.u, "z_dir": arc.plane.normal}
    numbers = place | _section(band, contacts)
    return node("circular", radius=arc.radius, angle=math.degrees(arc.sweep), **numbers)  # type: ignore[arg-type]


def _curved(band: Band) -> Node:
    """Neither straight nor circular. It follows an edit only by moving as a whole."""
    own = band.sections
    middle = box_of(own.points).mean(axis=0)
    rows = [own.points, *own.contacts, *([] if own.centres is None else [own.centres])]
    detail = (np.stack(rows, axis=1) - middle) * MILLIMETRES
    return node("curved", detail=detail, origin=middle, span=np.ptp(own.contacts, axis=(0, 1)))
