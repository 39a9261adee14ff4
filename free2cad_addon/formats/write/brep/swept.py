"""Prisms and turned shapes."""

from __future__ import annotations

import math

import numpy as np
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeEdge, BRepBuilderAPI_MakeFace, BRepBuilderAPI_MakeWire
from OCP.BRepOffsetAPI import BRepOffsetAPI_DraftAngle
from OCP.BRepPrimAPI import BRepPrimAPI_MakePrism, BRepPrimAPI_MakeRevol
from OCP.gp import gp_Ax1, gp_Ax2, gp_Circ, gp_Pln, gp_Vec
from OCP.TopAbs import TopAbs_FACE
from OCP.TopoDS import TopoDS, TopoDS_Face, TopoDS_Shape, TopoDS_Wire

from ....cad.geometry import Plane
from ....cad.profile import Circle, Loop, Profile, chords, sides_of
from ....cad.shapes import Prism, Turned
from ....sketch.polyline import left_of
from ...files import MILLIMETRES
from ...read.step_mesher import parts_of
from .kernel import direction, edge, point, valid


def prism(shape: Prism) -> TopoDS_Shape:
    (low, high), up = shape.span, shape.plane.normal
    foot = shape.plane.shifted(low * up)
    maker = BRepPrimAPI_MakePrism(face(shape.profile_at(low), foot), gp_Vec(*up * (high - low) * MILLIMETRES))
    if not shape.slope:
        return maker.Shape()
    draft, caps = BRepOffsetAPI_DraftAngle(maker.Shape()), (maker.FirstShape(), maker.LastShape())
    for side in parts_of(maker.Shape(), TopAbs_FACE):
        if not any(map(side.IsSame, caps)):
            neutral = gp_Pln(point(foot.origin), direction(up))
            draft.Add(TopoDS.Face(side), direction(up), math.atan(shape.slope), neutral)
    return valid(draft.Shape())


def turned(shape: Turned) -> TopoDS_Shape:
    axis = gp_Ax1(point(shape.plane.origin), direction(shape.axis.normal))
    angle = math.tau if shape.is_whole else abs(shape.angle)
    return valid(BRepPrimAPI_MakeRevol(face(shape.profile, shape.plane), axis, angle).Shape())


def face(profile: Profile, plane: Plane) -> TopoDS_Face:
    maker = BRepBuilderAPI_MakeFace(
        gp_Pln(point(plane.origin), direction(plane.normal)), _wire(profile.outer, plane)
    )
    for hole in profile.holes:
        maker.Add(TopoDS.Wire(_wire(hole, plane).Reversed()))
    return maker.Face()


def _wire(loop: Loop, plane: Plane) -> TopoDS_Wire:
    """Anticlockwise, seen from outside the plane."""
    wire = BRepBuilderAPI_MakeWire()
    if isinstance(loop, Circle):
        centre = point(plane.to_world(np.array(loop.centre)))
        axes = gp_Ax2(centre, direction(plane.normal), direction(plane.u))
        wire.Add(BRepBuilderAPI_MakeEdge(gp_Circ(axes, loop.radius * MILLIMETRES)).Edge())
        return wire.Wire()
    sides = sides_of(loop)
    for start, chord, bulge in zip(sides.corners(), chords(sides.corners()), sides.bulges, strict=True):
        places = np.array([start, start + (chord - bulge * left_of(chord)) / 2, start + chord])
        wire.Add(edge(*plane.to_world(places if bulge else places[::2])))
    return wire.Wire()
