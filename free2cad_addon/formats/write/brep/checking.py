"""Whether a solid is the one that the mesh shows. `size` is the part's diagonal."""

from __future__ import annotations

import numpy as np
from OCP.BRepBuilderAPI import BRepBuilderAPI_Copy
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.TopoDS import TopoDS_Shape

from ....cad.bodies import to_mesh
from ....cad.geometry import Mesh
from ....cad.profile import Sag
from ....cad.tools import Tools, solid_of
from ...files import MILLIMETRES
from ...read.step_mesher import tessellated
from . import kernel
from .agreement import near, samples_of
from .step_file import read_back

# Shares of the part's diagonal.
SAG = 7e-5  # how far the program's mesh may lie from the true surface
FACETS = 1e-4  # and OpenCascade's
REACH = 4.5e-4  # and how far they may lie from each other


def facets_for(size: float) -> Sag:
    return Sag(SAG * size, most=1024)


def matches_in_volume(solid: TopoDS_Shape, tools: Tools, size: float) -> bool:
    return _is_volume_of(tools, kernel.volume(solid), size)


def matches_as_written(solid: TopoDS_Shape, tools: Tools, size: float) -> bool:
    """All over, once it is read back: a file can lose which side of a border a round face lies on."""
    solid = read_back(solid)
    if solid.IsNull() or not BRepCheck_Analyzer(solid).IsValid():
        return False
    own, mesh, reach = mesh_of(solid, FACETS * size), to_mesh(solid_of(tools)), REACH * size
    if not _is_volume_of(tools, np.linalg.det(own.corners - mesh.vertices[0]).sum() / 6, size):
        return False
    # OpenCascade's corners lie on the solid, but its facets can miss their tolerance, as on a thin torus.
    corners, middles = samples_of(own, reach)
    if not (near(corners, mesh.corners, reach).all() and near(middles, mesh.corners, 2 * reach).all()):
        return False
    points = np.vstack(samples_of(mesh, reach))
    if not len(points := points[~near(points, own.corners, reach)]):
        return True
    return bool(
        near(points, own.corners, 3 * reach).all()
        and near(points, mesh_of(solid, FACETS * size / 3, 0.3).corners, reach).all()
    )


def _is_volume_of(tools: Tools, volume: float, size: float) -> bool:
    truth = solid_of(tools)
    return bool(abs(volume - truth.volume()) < 2 * FACETS * size * truth.surface_area())


def mesh_of(solid: TopoDS_Shape, sag: float, angle: float = 0.8) -> Mesh:
    copy = BRepBuilderAPI_Copy(solid).Shape()  # the facets are stored in the shape
    vertices, triangles = tessellated(copy, sag * MILLIMETRES, angle)
    return Mesh(vertices / MILLIMETRES, triangles)
