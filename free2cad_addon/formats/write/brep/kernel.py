"""OpenCascade's booleans and measures, in plain terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
from OCP.BOPAlgo import BOPAlgo_COMMON, BOPAlgo_CUT, BOPAlgo_FUSE
from OCP.BRepAlgoAPI import BRepAlgoAPI_BooleanOperation, BRepAlgoAPI_Splitter
from OCP.BRepBuilderAPI import BRepBuilderAPI_Copy, BRepBuilderAPI_MakeEdge, BRepBuilderAPI_Transform
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepClass3d import BRepClass3d_SolidClassifier
from OCP.BRepGProp import BRepGProp
from OCP.collections import List_TopoDS_Shape
from OCP.GC import GC_MakeArcOfCircle
from OCP.gp import gp_Dir, gp_Pnt, gp_Trsf
from OCP.GProp import GProp_GProps
from OCP.ShapeFix import ShapeFix_Shape
from OCP.ShapeUpgrade import ShapeUpgrade_ShapeDivideClosed, ShapeUpgrade_UnifySameDomain
from OCP.TopAbs import TopAbs_OUT, TopAbs_SOLID
from OCP.TopoDS import TopoDS_Edge, TopoDS_Shape

from ....cad.bodies import PRECISION
from ...files import MILLIMETRES
from ...read.step_mesher import parts_of

_BOOLEANS = {"add": BOPAlgo_FUSE, "subtract": BOPAlgo_CUT, "common": BOPAlgo_COMMON}


class KernelError(Exception):
    """OpenCascade did not make what was asked for."""


@contextmanager
def attempt() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # OpenCascade's errors share no narrower base
        raise KernelError from error


def point(metres: np.ndarray | Sequence[float]) -> gp_Pnt:
    return gp_Pnt(*np.multiply(metres, MILLIMETRES))


def direction(vector: np.ndarray | Sequence[float]) -> gp_Dir:
    return gp_Dir(*map(float, vector))


def edge(*points: np.ndarray) -> TopoDS_Edge:
    """A line through two points, or an arc through three."""
    own = [point(each) for each in points]
    return BRepBuilderAPI_MakeEdge(*(own if len(own) == 2 else [GC_MakeArcOfCircle(*own).Value()])).Edge()


def placed(solid: TopoDS_Shape, matrix: np.ndarray) -> TopoDS_Shape:
    motion = gp_Trsf()
    motion.SetValues(*(matrix[:3] * (1, 1, 1, MILLIMETRES)).ravel())
    return BRepBuilderAPI_Transform(solid, motion, True).Shape()


def boolean(mode: str, solid: TopoDS_Shape, tools: Iterable[TopoDS_Shape], flush: float) -> TopoDS_Shape:
    """Faces closer than `flush`, in millimetres, count as one."""
    operation = BRepAlgoAPI_BooleanOperation()
    operation.SetOperation(_BOOLEANS[mode])
    operation.SetArguments(_listed([solid]))
    operation.SetTools(_listed(tools))
    operation.SetFuzzyValue(flush)
    operation.SetNonDestructive(True)  # a failed try must leave its arguments fit for the next
    operation.SetToFillHistory(False)
    operation.Build()
    return valid(operation.Shape())


def piece_at(
    solid: TopoDS_Shape, knives: Iterable[TopoDS_Shape], inside: np.ndarray, flush: float
) -> TopoDS_Shape:
    """The piece that holds a point, when some faces have split the solid."""
    splitter = BRepAlgoAPI_Splitter()
    splitter.SetArguments(_listed([solid]))
    splitter.SetTools(_listed(knives))
    splitter.SetFuzzyValue(flush)
    splitter.Build()
    for piece in parts_of(splitter.Shape(), TopAbs_SOLID):
        if BRepClass3d_SolidClassifier(piece, point(inside), flush).State() != TopAbs_OUT:
            return piece
    raise KernelError


def merged(solid: TopoDS_Shape, flush: float) -> TopoDS_Shape:
    """With neighbouring faces on one surface joined, where that leaves it valid."""
    merger = ShapeUpgrade_UnifySameDomain(BRepBuilderAPI_Copy(solid).Shape())
    merger.SetLinearTolerance(flush)
    merger.SetAngularTolerance(PRECISION)
    with suppress(KernelError), attempt():
        merger.Build()
        joined = valid(merger.Shape())
        if np.isclose(volume(joined), volume(solid), rtol=1e-4, atol=0):
            return joined
    return solid


def halved(solid: TopoDS_Shape) -> TopoDS_Shape:
    """With each face that goes right round split in two."""
    divider = ShapeUpgrade_ShapeDivideClosed(BRepBuilderAPI_Copy(solid).Shape())
    divider.Perform()
    return valid(divider.Result())


def valid(solid: TopoDS_Shape) -> TopoDS_Shape:
    if solid.IsNull():
        raise KernelError
    if BRepCheck_Analyzer(solid).IsValid():
        return solid
    mender = ShapeFix_Shape(
        BRepBuilderAPI_Copy(solid).Shape()
    )  # often only the edges' tolerances are too tight
    mender.Perform()
    if not BRepCheck_Analyzer(mender.Shape()).IsValid():
        raise KernelError
    return mender.Shape()


def volume(solid: TopoDS_Shape) -> float:
    """In cubic metres."""
    properties = GProp_GProps()
    BRepGProp.VolumeProperties_s(solid, properties)
    return float(properties.Mass()) / MILLIMETRES**3


def _listed(shapes: Iterable[TopoDS_Shape]) -> List_TopoDS_Shape:
    listed = List_TopoDS_Shape()
    for shape in shapes:
        listed.Append(shape)
    return listed
