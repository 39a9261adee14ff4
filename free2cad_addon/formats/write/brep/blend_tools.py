"""A blend's tool as exact solids, for where OpenCascade's own fillet gives up or ends another way."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from OCP.BRepBuilderAPI import (
    BRepBuilderAPI_MakeFace,
    BRepBuilderAPI_MakePolygon,
    BRepBuilderAPI_MakeWire,
    BRepBuilderAPI_Sewing,
)
from OCP.BRepPrimAPI import BRepPrimAPI_MakePrism, BRepPrimAPI_MakeRevol, BRepPrimAPI_MakeSphere
from OCP.gp import gp_Ax1, gp_Ax2, gp_Pln, gp_Vec
from OCP.ShapeFix import ShapeFix_Solid
from OCP.TopoDS import TopoDS, TopoDS_Shape, TopoDS_Wire

from ....cad.blend_bands import Band
from ....cad.blend_plans import End, Patch, Plan
from ....cad.blend_sections import HasGap, Sections, arcs
from ....cad.geometry import about, cross
from ....cad.profile import arc_of, rotation
from ....cad.surfaces import Round
from ....sketch.polyline import diagonal, norms, unit
from ...files import MILLIMETRES
from . import kernel
from .kernel import direction, edge, point


def pieces_of(plan: Plan, flush: float) -> list[TopoDS_Shape]:
    if not all(band.surface for tube in plan.tubes for band in tube.bands):
        raise kernel.KernelError  # booleans with a tangent freeform surface take minutes, and then fail
    balls = {end: patch for patch in plan.patches if patch.centre is not None for end in patch.ends}
    pieces = [
        _tube(plan, band, [end for end in tube.ends if end.band is band], balls, flush)
        for tube in plan.tubes
        for band in tube.bands
    ]
    for one, other in plan.mitres:
        pieces.append(kernel.boolean("common", _stub(plan, one, other), [_stub(plan, other, one)], flush))
    return pieces + [_patch(patch, plan.margin, flush) for patch in plan.patches]


def _tube(plan: Plan, band: Band, ends: list[End], balls: dict[End, Patch], flush: float) -> TopoDS_Shape:
    reaches, knives, own = [0.0, 0.0], [], band.sections
    for end in (end for end in ends if end.way in ("against", "past")):
        section = own.at(end.tip)
        ring = np.vstack([*section.contacts, *band.corner(section, plan.gap, 0.0, False)])
        slides, span = end.slides(ring), 4 * diagonal(ring) / abs(end.heading @ end.normal)
        if (patch := balls.get(end)) and patch.centre is not None:
            ways = unit(patch.contacts - patch.centre)
            own_two = ways[abs(ways @ end.heading).argsort()[:2]]
            knives.append(_square(patch.centre, unit(cross(*own_two)), span))
            continue
        reaches[end.tip] = (
            1.5 * max(slides.max(), 0.0) + plan.margin + plan.size / 2 * isinstance(end.stop, Round)
        )
        if end.way == "against":
            knives.append(_knife(end.stop, end, span))
        elif reaches[end.tip] > 2 * plan.margin:
            reaches[end.tip] += plan.margin / abs(end.heading @ end.normal)
            clear = end.point + plan.gap * end.normal
            knives += [] if isinstance(end.stop, Round) else [_square(clear, end.normal, span)]
    first = own.at(0)
    wire = _wire(first, band.corner(first, plan.gap, plan.ramp, band.is_curved))
    solid = _swept(band, wire, 0, -reaches[0], _length(band) + reaches[1])
    inside = own.points.mean(axis=0) if band.is_straight else own.points[(len(own.points) - 1) // 2]
    return kernel.piece_at(solid, knives, inside, flush) if knives else solid


def _stub(plan: Plan, end: End, other: End) -> TopoDS_Shape:
    band, section, way = end.band, end.band.sections.at(end.tip), 1 if end.tip else -1
    wire = _wire(section, plan.mitre_corner(end, other, section))
    reach = min(plan.stub, math.inf if band.is_straight else 0.4 * math.pi * _radius(band))
    return _swept(band, wire, end.tip, *sorted((0.0, way * reach)))


def _wire(section: Sections, corner: np.ndarray) -> TopoDS_Wire:
    ((first, middle, last),) = arcs(section.centres, section.contacts, 2)
    wire = BRepBuilderAPI_MakeWire(
        edge(first, last) if section.centres is None else edge(first, middle, last)
    )
    for start, end in pairwise([last, *corner[0], first]):
        wire.Add(edge(start, end))
    return wire.Wire()


def _radius(band: Band) -> float:
    assert band.surface is not None
    return float(norms(band.surface.plane.to_local(band.sections.points[0])[:2]))


def _length(band: Band) -> float:
    """Of a straight or circular edge."""
    if band.is_straight or band.surface is None:
        return float(norms(np.diff(band.sections.points, axis=0)).sum())
    x, y, _ = band.surface.plane.to_local(band.sections.points).T
    return float(np.ptp(np.unwrap(np.arctan2(y, x)))) * _radius(band)


def _swept(band: Band, wire: TopoDS_Wire, tip: int, start: float, end: float) -> TopoDS_Shape:
    """The section at a tip, carried along a straight or circular edge, between two distances from there."""
    face, heading = BRepBuilderAPI_MakeFace(wire, True).Face(), band.sections.headings[tip]
    if band.is_straight or band.surface is None:
        matrix = np.eye(4)
        matrix[:3, 3] = start * heading
        run = gp_Vec(*heading * (end - start) * MILLIMETRES)
        return BRepPrimAPI_MakePrism(kernel.placed(face, matrix), run).Shape()
    axes, origin, turn = band.surface.plane.axes, np.array(band.surface.plane.origin), np.eye(3)
    way = math.copysign(1, cross(band.sections.points[tip] - origin, heading) @ axes[2])
    turn[:2, :2], sweep = rotation(way * start / _radius(band)), (end - start) / _radius(band)
    return BRepPrimAPI_MakeRevol(
        kernel.placed(face, about(origin, axes.T @ turn @ axes)),
        gp_Ax1(point(origin), direction(way * axes[2])),
        math.tau if sweep > math.tau - 1e-6 else sweep,
    ).Shape()


def _square(centre: np.ndarray, normal: np.ndarray, half: float) -> TopoDS_Shape:
    half *= MILLIMETRES
    return BRepBuilderAPI_MakeFace(gp_Pln(point(centre), direction(normal)), -half, half, -half, half).Face()


def _knife(surface: HasGap, end: End, span: float) -> TopoDS_Shape:
    """The surface near a tube's end, as a face."""
    if not isinstance(surface, Round):
        return _square(end.point, end.normal, span)
    local = surface.plane.to_local(end.point)
    outward, up = unit(local[:2] @ surface.plane.axes[:2]), surface.plane.normal
    spot, (start, last) = np.array([norms(local[:2]), local[2]]), np.array([surface.start, surface.end])
    if surface.bulge:
        centre, radius, _, _ = arc_of(start, last, surface.bulge)
        turn = min(span / radius, 1.5)
        section = np.array(
            [centre + rotation(angle) @ unit(spot - centre) * radius for angle in (-turn, 0, turn)]
        )
    else:
        along = unit(last - start)
        shares = (spot - start) @ along + np.array([-1, 1]) * min(
            span, 0.9 * spot[0] / (abs(along[0]) + 1e-9)
        )
        section = start + np.outer(shares, along)
    # From the far side, so that its seam is out of the way.
    curve = edge(*(section @ np.array([-outward, up]) + surface.plane.origin))
    return BRepPrimAPI_MakeRevol(curve, gp_Ax1(point(surface.plane.origin), direction(up))).Shape()


def _patch(patch: Patch, margin: float, flush: float) -> TopoDS_Shape:
    if patch.centre is None:
        return _polyhedron(
            np.vstack([patch.contacts, patch.apex])[[(0, 1, 2), (0, 1, 3), (1, 2, 3), (0, 2, 3)], :]
        )
    ways, radius = unit(patch.contacts - patch.centre), float(norms(patch.contacts[0] - patch.centre))

    def corner(*faces: int) -> np.ndarray:
        """The nearest point to the centre that lies clear of these faces."""
        return np.linalg.pinv(ways[[*faces]]).sum(axis=1) * (radius + margin)

    quads = []
    for a, b, c in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        quads += [
            [np.zeros(3), corner(a), corner(a, b), corner(b)],
            [corner(a), corner(a, b), corner(a, b, c), corner(a, c)],
        ]
    middle = unit(ways.sum(axis=0))  # the ball's poles and seam lie far from it
    axes = gp_Ax2(point(patch.centre), direction(cross(middle, ways[0])), direction(-middle))
    ball = BRepPrimAPI_MakeSphere(axes, radius * MILLIMETRES).Shape()
    return kernel.boolean("subtract", _polyhedron(np.array(quads) + patch.centre), [ball], flush)


def _polyhedron(faces: np.ndarray) -> TopoDS_Shape:
    sewing = BRepBuilderAPI_Sewing()
    for corners in faces:
        sewing.Add(
            BRepBuilderAPI_MakeFace(
                BRepBuilderAPI_MakePolygon(*map(point, corners), True).Wire(), True
            ).Face()
        )
    sewing.Perform()
    return ShapeFix_Solid().SolidFromShell(TopoDS.Shell(sewing.SewedShape()))
