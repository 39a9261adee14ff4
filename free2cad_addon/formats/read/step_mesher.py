"""A program of its own, run by `read_step`: STEP on stdin becomes a mesh in millimetres, in the named .npz.

It imports nothing of the add-on's, because a child of Blender cannot import an extension.
"""

from __future__ import annotations

import io
import math
import sys
from collections.abc import Iterator

import numpy as np
from OCP.Bnd import Bnd_Box
from OCP.BRep import BRep_Tool
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.IFSelect import IFSelect_RetDone
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_FACE, TopAbs_REVERSED, TopAbs_ShapeEnum
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Shape

FACET_ANGLE = math.radians(18)  # OpenCascade's facets turn by half of this, too little to draw as creases
FACET_GAP = 1e-3  # of the diagonal


def main(output: str) -> int:
    reader, stream = STEPControl_Reader(), io.BytesIO(sys.stdin.buffer.read())
    if reader.ReadStream("part", stream) != IFSelect_RetDone or _is_damaged(reader):
        return 1
    nothing = np.zeros((0, 3))
    vertices, triangles = _tessellated(reader.OneShape()) if reader.TransferRoots() else (nothing, nothing)
    np.savez(output, vertices=vertices, triangles=triangles)
    return 0


def _is_damaged(reader: STEPControl_Reader) -> bool:
    """OpenCascade would go on, and drop faces silently. Faults in colours and notes do no harm."""
    model = reader.StepModel()
    faulty = (model.Value(n) for n in range(1, model.NbEntities() + 1) if model.Check(n, True).HasFailed())
    return model.GlobalCheck(True).HasFailed() or any(
        not type(entity).__name__.startswith(("StepVisual", "StepDimTol")) for entity in faulty
    )


def _tessellated(shape: TopoDS_Shape) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and triangles. Each face has its own vertices."""
    box = Bnd_Box()
    BRepBndLib.Add_s(shape, box)
    BRepMesh_IncrementalMesh(shape, FACET_GAP * math.sqrt(box.SquareExtent()) or 1.0, False, FACET_ANGLE)
    vertices: list[tuple[float, float, float]] = []
    triangles = [np.zeros((0, 3), np.intp)]
    for face in parts_of(shape, TopAbs_FACE):
        location = TopLoc_Location()
        facets = BRep_Tool.Triangulation_s(TopoDS.Face(face), location)
        if facets is None:
            continue
        corners = np.array([facets.Triangle(i + 1).Get() for i in range(facets.NbTriangles())], np.intp)
        corners = corners.reshape(-1, 3) + len(vertices) - 1
        triangles.append(corners[:, ::-1] if face.Orientation() == TopAbs_REVERSED else corners)
        placed = location.Transformation()
        vertices += [facets.Node(i + 1).Transformed(placed).Coord() for i in range(facets.NbNodes())]
    return np.reshape(vertices, (-1, 3)), np.concatenate(triangles)


def parts_of(shape: TopoDS_Shape, kind: TopAbs_ShapeEnum) -> Iterator[TopoDS_Shape]:
    explorer = TopExp_Explorer(shape, kind)
    while explorer.More():
        yield explorer.Current()
        explorer.Next()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
