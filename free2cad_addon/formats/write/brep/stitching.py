"""A solid without booleans: the mesh says which faces meet where, and each face gets its true surface."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
from OCP.BRep import BRep_Builder, BRep_Tool
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeEdge, BRepBuilderAPI_MakeVertex
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.ShapeFix import ShapeFix_Edge
from OCP.TopAbs import TopAbs_FACE
from OCP.TopoDS import (
    TopoDS_Compound,
    TopoDS_Edge,
    TopoDS_Face,
    TopoDS_Shape,
    TopoDS_Shell,
    TopoDS_Solid,
    TopoDS_Vertex,
    TopoDS_Wire,
)

from ....cad.edges import Edges
from ....cad.geometry import area_vectors, box_of
from ....cad.surfaces import Flat
from ....sketch.polyline import cross2, norms
from ...files import MILLIMETRES
from ...read.step_mesher import parts_of
from .borders import Border, Loop, loops_of
from .checking import mesh_of
from .geometry import Carrier, Curve, polyline, smooth_curve
from .kernel import KernelError, point
from .regions import Region, Skin
from .step_file import read_back

ROUNDS = 12
_EXACT = 1e-7  # millimetres: OpenCascade's least tolerance


def stitched(solid: Edges, tolerance: float) -> TopoDS_Shape:
    """Its faces and edges lie within about `tolerance` of the mesh, and of each other.

    A face that is faulty first gets borders that keep to the mesh's, and is then split.
    """
    skin = Skin(solid, tolerance)
    regions, maker = skin.regions(), _FaceMaker(skin)
    for _ in range(ROUNDS):
        faces, faulty = maker.faces(loops_of(skin, regions))
        faulty = faulty or _spoilt_in_a_file(_solids(skin, faces), faces)
        split = {old: skin.halves(old) for old in faulty & maker.literal if len(old.triangles) > 1}
        if not split and faulty <= maker.literal:
            break
        maker.literal.update(faulty, *split.values())
        regions = [new for old in regions for new in split.get(old, [old])]
    return _solids(skin, faces)


def _spoilt_in_a_file(solid: TopoDS_Shape, faces: dict[Region, TopoDS_Face]) -> set[Region]:
    """A reader mends what it reads, and can spoil a small face in doing so. It keeps the faces' order."""
    before, after = (list(parts_of(each, TopAbs_FACE)) for each in (solid, read_back(solid)))
    spoilt = [old for old, new in zip(before, after, strict=False) if not BRepCheck_Analyzer(new).IsValid()]
    return {region for region, face in faces.items() if any(map(face.IsSame, spoilt))}


class _FaceMaker:
    def __init__(self, skin: Skin) -> None:
        self.skin = skin
        self.literal: set[Region] = set()  # whose borders are the mesh's polylines
        self._sound: set[tuple[Region, tuple[Curve, ...]]] = set()  # those that need no second check
        self._carrier = cache(lambda region: Carrier(region.surface, skin.corners(region.triangles)))
        self._curve = cache(self._new_curve)
        self._image = cache(lambda region, curve: self._carrier(region).image(curve))

    def _new_curve(self, border: Border, is_literal: bool) -> Curve:
        points, tolerance = self.skin.vertices[[*border.vertices]], self.skin.tolerance
        kept = [points[0]]
        for each in points[1:-1]:
            if min(norms(each - kept[-1]), norms(each - points[-1])) > tolerance / 2:
                kept.append(each)
        points = np.array([*kept, points[-1]])
        if is_literal:
            return polyline(points)
        return smooth_curve(points, [region.surface for region in border.regions], tolerance)

    def faces(self, loops: dict[Region, list[Loop]]) -> tuple[dict[Region, TopoDS_Face], set[Region]]:
        """And the regions whose faces are faulty."""
        builder, faulty, loosest = BRep_Builder(), set(), 2 * self.skin.tolerance * MILLIMETRES

        @cache
        def vertex(number: int) -> TopoDS_Vertex:
            return BRepBuilderAPI_MakeVertex(point(self.skin.vertices[number])).Vertex()

        @cache
        def edge(border: Border) -> tuple[TopoDS_Edge, Curve]:
            own = self._curve(border, not self.literal.isdisjoint(border.regions))
            ends = vertex(border.vertices[0]), vertex(border.vertices[-1])
            return BRepBuilderAPI_MakeEdge(own.curve, *ends, *own.places[[0, -1]].tolist()).Edge(), own

        def wire(loop: Loop, region: Region, face: TopoDS_Face) -> TopoDS_Shape:
            builder.MakeWire(made := TopoDS_Wire())
            for border, is_forward in loop:
                own, curve = edge(border)
                if not isinstance(region.surface, Flat):
                    builder.UpdateEdge(own, self._image(region, curve), face, _EXACT)
                before = BRep_Tool.Tolerance_s(own)
                ShapeFix_Edge().FixSameParameter(own, face)  # which widens its tolerance to reach the face
                if BRep_Tool.Tolerance_s(own) > max(before, loosest):
                    faulty.add(region)
                builder.Add(made, own if is_forward else own.Reversed())
            return made

        faces = {}
        for region, own in loops.items():
            builder.MakeFace(face := TopoDS_Face(), self._carrier(region).surface, _EXACT)
            is_reversed = self._is_reversed(region, own)
            for made in (wire(loop, region, face) for loop in own):
                builder.Add(face, made.Reversed() if is_reversed else made)
            faces[region] = face.Reversed() if is_reversed else face
            key = region, tuple(edge(border)[1] for loop in own for border, _ in loop)
            if key not in self._sound and not self._is_sound(faces[region], region):
                faulty.add(region)
            else:
                self._sound.add(key)
        return faces, faulty

    def _is_reversed(self, region: Region, loops: list[Loop]) -> bool:
        """A tiny flat face may have turned over when its corners were merged with others."""
        if not isinstance(region.surface, Flat):
            return self._carrier(region).is_reversed
        area = 0.0
        for border, is_forward in (use for loop in loops for use in loop):
            points = region.surface.plane.to_local(self.skin.vertices[[*border.vertices]])[:, :2]
            area += cross2(points[:-1], points[1:]).sum() * (1 if is_forward else -1)
        return bool(area < 0)

    def _is_sound(self, face: TopoDS_Face, region: Region) -> bool:
        """A face whose borders cross by a hair passes as valid, and yet no viewer would show it."""
        if not BRepCheck_Analyzer(face).IsValid():
            return False
        area, tolerance = norms(self.skin.areas[region.triangles]).sum(), self.skin.tolerance
        shown = norms(area_vectors(mesh_of(face, tolerance).corners)).sum()
        return bool(abs(shown - area) < area / 2 + 50 * tolerance**2)


def _solids(skin: Skin, faces: dict[Region, TopoDS_Face]) -> TopoDS_Shape:
    """A shell that faces inward is a hollow in the smallest solid round it."""
    builder, shells = BRep_Builder(), []
    for triangles in skin.connected(np.arange(len(skin.triangles))):
        corners, members = skin.corners(triangles), set(triangles.tolist())
        volume = float(np.linalg.det(corners - corners[0, 0]).sum()) / 6
        if abs(volume) > skin.tolerance * norms(skin.areas[triangles]).sum() / 10:  # more than a flake
            builder.MakeShell(shell := TopoDS_Shell())
            _add(shell, (face for region, face in faces.items() if region.triangles[0] in members))
            shell.Closed(True)
            shells.append((volume, box_of(corners.reshape(-1, 3)), shell))
    solids: list[tuple[np.ndarray, TopoDS_Solid]] = []
    for volume, box, shell in sorted(shells, key=lambda each: -abs(each[0])):
        if volume > 0:
            builder.MakeSolid(solid := TopoDS_Solid())
            solids.append((box, solid))
        homes = [each for outer, each in solids if (outer[0] <= box[0]).all() and (outer[1] >= box[1]).all()]
        if not homes:
            raise KernelError
        builder.Add(homes[-1], shell)
    if len(solids) == 1:
        return solids[0][1]
    builder.MakeCompound(compound := TopoDS_Compound())
    _add(compound, (solid for _, solid in solids))
    return compound


def _add(whole: TopoDS_Shape, parts: Iterable[TopoDS_Shape]) -> None:
    for part in parts:
        BRep_Builder().Add(whole, part)
