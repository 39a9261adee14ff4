"""A program of its own, run by `read_step`: a STEP file becomes a mesh in millimetres, in an .npz.

It imports nothing of the add-on's, because a child of Blender cannot import an extension.
"""

from __future__ import annotations

import io
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NoReturn

import numpy as np
from OCP.Bnd import Bnd_Box
from OCP.BRep import BRep_Builder, BRep_Tool
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.IFSelect import IFSelect_RetDone
from OCP.STEPConstruct import STEPConstruct_ExternRefs
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_COMPOUND, TopAbs_FACE, TopAbs_REVERSED, TopAbs_ShapeEnum
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Iterator, TopoDS_Shape

FACET_ANGLE = math.radians(18)  # OpenCascade's facets turn by half of this, too little to draw as creases
FACET_GAP = 1e-3  # of the diagonal

_GEOMETRY = re.compile(r"Step(Geom|Shape)_(?!.*Representation)")  # a representation also lists notes


def main(source: str, output: str) -> None:
    vertices, triangles = _meshed(_shape(Path(source), {}))
    np.savez(output, vertices=vertices, triangles=triangles)


def _refuse(message: str) -> NoReturn:
    sys.stderr.buffer.write(f"Refused: {message}\n".encode(errors="replace"))
    sys.exit(1)


def _shape(path: Path, known: dict[Path, TopoDS_Shape | None]) -> TopoDS_Shape:
    """All that the file holds, with the parts that it keeps in other files."""
    known[path.resolve()] = None
    reader = STEPControl_Reader()
    if reader.ReadStream("part", io.BytesIO(path.read_bytes())) != IFSelect_RetDone or _is_damaged(reader):
        _refuse(f"The STEP file {path.name!r} is damaged. Export it again.")
    reader.TransferRoots()
    whole = reader.OneShape()
    for empty, name in _links(reader, whole):
        target = _beside(path, name)
        part = known[target] if target in known else _shape(target, known)
        if part is None:
            _refuse(f"The STEP file {target.name!r} is linked as a part of itself.")
        if not part.IsNull():
            empty.Free(True)
            BRep_Builder().Add(empty, part)  # every placed copy of the product shares this shape
    known[path.resolve()] = whole
    return whole


def _links(reader: STEPControl_Reader, whole: TopoDS_Shape) -> Iterator[tuple[TopoDS_Shape, str]]:
    """The shapes of the products that are empty here and name another STEP file, with that name."""
    references, results = STEPConstruct_ExternRefs(reader.WS()), reader.WS().TransferReader()
    references.LoadExternRefs()
    names = {references.ProdDef(n + 1): references.FileName(n + 1) for n in range(references.NbExternRefs())}
    waiting = [whole] if names and not whole.IsNull() else []
    while waiting:
        shape = waiting.pop().Located(TopLoc_Location())
        if shape.ShapeType() == TopAbs_COMPOUND:
            children = TopoDS_Iterator(shape)
            while children.More():
                waiting.append(children.Value())
                children.Next()
            name = "" if shape.NbChildren() else names.get(results.EntityFromShapeResult(shape, 1), "")
            if name.lower().endswith((".stp", ".step")):
                yield shape, name


def _beside(path: Path, name: str) -> Path:
    """A link is followed only into the assembly's own folder, or one within it."""
    link = PureWindowsPath(name)  # which takes either kind of slash
    within = [] if link.anchor or ".." in link.parts else [path.parent.joinpath(*link.parts)]
    alike = (each for each in path.parent.iterdir() if each.name.lower() == link.name.lower())
    for target in (*within, *alike):
        if target.is_file():
            return target.resolve()
    _refuse(f"The STEP assembly needs {link.name!r}. Put that file beside it, or export it all as one file.")


def _is_damaged(reader: STEPControl_Reader) -> bool:
    """OpenCascade would go on, and drop faces silently. Faults in names, colours and notes do no harm."""
    model = reader.StepModel()
    for number in range(1, model.NbEntities() + 1):
        check = model.Check(number, True)
        faults = [check.CFail(index + 1) for index in range(check.NbFails())]
        in_numbers = any("quoted String" not in fault for fault in faults)
        if in_numbers and _GEOMETRY.match(type(model.Value(number)).__name__):
            return True
    return bool(model.GlobalCheck(True).HasFailed())


def _meshed(shape: TopoDS_Shape) -> tuple[np.ndarray, np.ndarray]:
    if shape.IsNull():
        return np.zeros((0, 3)), np.zeros((0, 3), np.intp)
    box = Bnd_Box()
    BRepBndLib.Add_s(shape, box)
    return tessellated(shape, FACET_GAP * math.sqrt(box.SquareExtent()) or 1.0, FACET_ANGLE)


def tessellated(shape: TopoDS_Shape, gap: float, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and triangles. Each face has its own vertices."""
    BRepMesh_IncrementalMesh(shape, gap, False, angle)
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
    main(*sys.argv[1:])
