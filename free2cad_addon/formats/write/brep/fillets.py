"""OpenCascade's own fillet and chamfer, on the edges that a blend's bands name."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve
from OCP.BRepBuilderAPI import BRepBuilderAPI_Copy
from OCP.BRepFilletAPI import BRepFilletAPI_MakeChamfer, BRepFilletAPI_MakeFillet
from OCP.TopAbs import TopAbs_EDGE
from OCP.TopoDS import TopoDS, TopoDS_Edge, TopoDS_Shape

from ....cad.blends import Blend
from ....cad.geometry import moved
from ....sketch.polyline import length
from ...files import MILLIMETRES
from ...read.step_mesher import parts_of
from .agreement import near
from .kernel import KernelError, valid


def filleted(solid: TopoDS_Shape, blend: Blend, places: Sequence[np.ndarray], reach: float) -> TopoDS_Shape:
    """With a copy of the blend at each place. Its polylines lie within `reach` of the true edges."""
    solid = BRepBuilderAPI_Copy(solid).Shape()  # filleting alters its argument
    lines = [moved(band.run.points, place) for place in places for band in blend.bands]
    segments = np.concatenate([np.stack([line[:-1], line[1:], line[1:]], axis=1) for line in lines])
    every = {hash(edge): TopoDS.Edge(edge) for edge in parts_of(solid, TopAbs_EDGE)}.values()
    edges = [edge for edge in every if not BRep_Tool.Degenerated_s(edge)]
    samples = np.array([_samples(edge) for edge in edges])
    chosen = np.flatnonzero(near(samples.reshape(-1, 3), segments, reach).reshape(len(edges), -1).all(axis=1))
    if not np.isclose(sum(map(length, samples[chosen])), sum(map(length, lines)), rtol=0.1, atol=0):
        raise KernelError
    maker = (BRepFilletAPI_MakeFillet if blend.is_round else BRepFilletAPI_MakeChamfer)(solid)
    for index in chosen:
        if not maker.Contour(edges[index]):
            maker.Add(blend.size * MILLIMETRES, edges[index])
    return valid(maker.Shape())


def _samples(edge: TopoDS_Edge) -> np.ndarray:
    curve = BRepAdaptor_Curve(edge)
    first, last = curve.FirstParameter(), curve.LastParameter()
    shares = np.linspace(0.005, 0.995, 10).tolist()
    return np.array([curve.Value(first + share * (last - first)).Coord() for share in shares]) / MILLIMETRES
