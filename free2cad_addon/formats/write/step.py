"""STEP out, through OpenCascade: one solid of true planes and cylinders."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable

import numpy as np
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeEdge, BRepBuilderAPI_MakeFace, BRepBuilderAPI_MakeWire
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepGProp import BRepGProp
from OCP.BRepPrimAPI import BRepPrimAPI_MakePrism
from OCP.collections import List_TopoDS_Shape
from OCP.GC import GC_MakeArcOfCircle
from OCP.gp import gp_Ax2, gp_Circ, gp_Dir, gp_Pln, gp_Pnt, gp_Vec
from OCP.GProp import GProp_GProps
from OCP.Message import Message
from OCP.ShapeFix import ShapeFix_Shape
from OCP.ShapeUpgrade import ShapeUpgrade_UnifySameDomain
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
from OCP.TopoDS import TopoDS, TopoDS_Shape, TopoDS_Wire

from ...cad.profile import Circle, Loop, flatten, signed_area
from ...cad.program import Operation, Plane, Program
from ...cad.solid import PRECISION, batches, bounds
from ...errors import Free2CADError
from ...sketch.polyline import diagonal
from ..files import MILLIMETRES
from ..finished import cad_operations, edges_of, finished_solid

SAME_VOLUME = 0.01

Message.DefaultMessenger_s().ChangePrinters().Clear()  # OpenCascade would print statistics on stdout


def step(program: Program) -> bytes:
    operations, solid = list(cad_operations(program, "STEP").values()), finished_solid(program)
    size = diagonal(bounds(solid)) * MILLIMETRES
    # Faces that are flush to within the mesh's precision must merge here too. Should OpenCascade
    # stumble at one tolerance, it usually succeeds at another; the mesh says whether it did.
    for tolerance in (PRECISION * size, 20 * PRECISION * size):
        if min(map(_finest, operations)) < 4 * tolerance:  # a body that thin would collapse, and crash it
            break
        try:
            shape = _shape(operations, tolerance)
        except Exception:  # OpenCascade's errors share no narrower base
            continue
        if BRepCheck_Analyzer(shape).IsValid() and math.isclose(
            _volume(shape), solid.volume() * MILLIMETRES**3, rel_tol=SAME_VOLUME
        ):
            writer, stream = STEPControl_Writer(), io.BytesIO()
            writer.Transfer(shape, STEPControl_AsIs)
            writer.WriteStream(stream)
            return stream.getvalue()
    raise Free2CADError("No valid STEP solid could be made: look for hair-thin features, or use STL.")


def _finest(operation: Operation) -> float:
    """The body's depth, or the mean width of its narrowest loop, in millimetres."""
    polygons = [flatten(loop) for loop in operation.profile.loops]
    widths = [abs(signed_area(polygon)) / (diagonal(polygon) or 1.0) for polygon in polygons]
    return min(operation.depth, *widths) * MILLIMETRES


def _shape(operations: list[Operation], tolerance: float) -> TopoDS_Shape:
    shape = _prism(operations[0])
    for batch in batches(operations[1:]):
        alike = [operations[1 + index] for index in batch]
        boolean = BRepAlgoAPI_Fuse() if alike[0].mode == "add" else BRepAlgoAPI_Cut()
        boolean.SetArguments(_listed([shape]))
        boolean.SetTools(_listed(map(_prism, alike)))
        boolean.SetFuzzyValue(tolerance)
        boolean.SetToFillHistory(False)
        boolean.Build()
        shape = boolean.Shape()
    if not BRepCheck_Analyzer(shape).IsValid():
        return shape  # merging the faces of a broken shape can crash
    merger = ShapeUpgrade_UnifySameDomain(shape)
    merger.SetLinearTolerance(tolerance)
    merger.SetAngularTolerance(PRECISION)
    merger.Build()
    mender = ShapeFix_Shape(merger.Shape())  # merging leaves the edges' tolerances too tight
    mender.Perform()
    return mender.Shape()


def _listed(shapes: Iterable[TopoDS_Shape]) -> List_TopoDS_Shape:
    listed = List_TopoDS_Shape()
    for shape in shapes:
        listed.Append(shape)
    return listed


def _prism(operation: Operation) -> TopoDS_Shape:
    plane = operation.plane
    face = BRepBuilderAPI_MakeFace(
        gp_Pln(_point(plane, np.zeros(2)), gp_Dir(*plane.normal)), _wire(operation.profile.outer, plane)
    )
    for hole in operation.profile.holes:
        face.Add(TopoDS.Wire(_wire(hole, plane).Reversed()))
    return BRepPrimAPI_MakePrism(
        face.Face(), gp_Vec(*plane.normal * sum(operation.span) * MILLIMETRES)
    ).Shape()


def _wire(loop: Loop, plane: Plane) -> TopoDS_Wire:
    """Anticlockwise, seen from outside the plane."""
    wire = BRepBuilderAPI_MakeWire()
    if isinstance(loop, Circle):
        axes = gp_Ax2(_point(plane, np.array(loop.centre)), gp_Dir(*plane.normal), gp_Dir(*plane.u))
        wire.Add(BRepBuilderAPI_MakeEdge(gp_Circ(axes, loop.radius * MILLIMETRES)).Edge())
        return wire.Wire()
    for edge in edges_of(loop):
        points = [_point(plane, point) for point in edge]
        ends = points if len(points) == 2 else [GC_MakeArcOfCircle(*points).Value()]
        wire.Add(BRepBuilderAPI_MakeEdge(*ends).Edge())
    return wire.Wire() if signed_area(flatten(loop)) > 0 else TopoDS.Wire(wire.Wire().Reversed())


def _point(plane: Plane, point: np.ndarray) -> gp_Pnt:
    return gp_Pnt(*plane.to_world(point) * MILLIMETRES)


def _volume(shape: TopoDS_Shape) -> float:
    properties = GProp_GProps()
    BRepGProp.VolumeProperties_s(shape, properties)
    return float(properties.Mass())
