"""What the user has put on a part's mesh (UVs, vertex groups, materials, seams, colours) carried to new
faces."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ...cad.geometry import area_vectors, box_of, cross
from ...sketch.polyline import dot, unit
from .. import meshes

_OURS = ("position", "sharp_face", "sharp_edge", "custom_normal")  # made afresh with the faces
_FIELDS = {
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT2": ("vector", 2),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}
_FIELDS |= dict.fromkeys(("FLOAT", "INT", "INT8", "BOOLEAN"), ("value", 1))


def _painted(data: bpy.types.Mesh) -> list[bpy.types.Attribute]:
    return [
        each
        for each in data.attributes
        if each.name[0] != "." and each.name not in _OURS and each.data_type in _FIELDS
    ]


def is_painted(part: bpy.types.Object) -> bool:
    return bool(part.vertex_groups or _painted(part.data))


def _places(data: bpy.types.Mesh) -> dict[str, np.ndarray]:
    """Of each vertex, edge, face and corner, as shares of the mesh's box: it may have been resized."""
    points = meshes.positions(data)
    low, high = box_of(points)
    points = (points - low) / (high - low + 1e-30)
    corners, totals = (
        points[meshes.column(data.loops, "vertex_index", np.int32)],
        meshes.column(data.polygons, "loop_total", np.int32),
    )
    faces = np.add.reduceat(corners, np.cumsum(totals) - totals) / totals[:, None]
    edges = points[meshes.column(data.edges, "vertices", np.int32, 2)].mean(axis=1)
    return {"POINT": points, "EDGE": edges, "FACE": faces, "CORNER": corners}


def _nearest(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    tree = KDTree(len(old))
    for index, point in enumerate(old.tolist()):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(point)[1] for point in new.tolist()])


def transfer(old: bpy.types.Mesh, part: bpy.types.Object) -> None:
    data, before = part.data, _places(old)
    after = _places(data)
    sources = {domain: _nearest(before[domain], after[domain]) for domain in ("POINT", "EDGE")}
    # A face takes after the old one under it, and its corners' values are interpolated within that one.
    loops, owners = (
        meshes.column(old.loop_triangles, "loops", np.int32, 3),
        meshes.column(old.loop_triangles, "polygon_index", np.int32),
    )
    tree = BVHTree.FromPolygons(before["CORNER"].tolist(), loops.tolist())
    own = meshes.column(data.loop_triangles, "polygon_index", np.int32)
    inside = np.empty((len(data.polygons), 3))
    inside[own] = after["CORNER"][meshes.column(data.loop_triangles, "loops", np.int32, 3)].mean(axis=1)
    under = np.array([tree.find_nearest(point)[2] for point in inside.tolist()])
    sources["FACE"] = owners[under]
    triangles = loops[np.repeat(under, meshes.column(data.polygons, "loop_total", np.int32))]
    arms = before["CORNER"][triangles] - after["CORNER"][:, None]
    weights = (
        dot(cross(np.roll(arms, -1, axis=1), np.roll(arms, -2, axis=1)), unit(area_vectors(arms))[:, None])
        + 1e-30
    )
    weights /= weights.sum(axis=1, keepdims=True)
    sources["CORNER"] = triangles[np.arange(len(triangles)), weights.argmax(axis=1)]

    for each in _painted(old):
        field, width = _FIELDS[each.data_type]
        kind = {"BOOLEAN": np.bool_, "INT": np.int32, "INT8": np.int32}.get(each.data_type, np.float32)
        values = meshes.column(each.data, field, kind, width)
        blended = each.domain == "CORNER" and each.data_type == "FLOAT2"
        values = (
            np.einsum("nc,ncx->nx", weights, values[triangles]) if blended else values[sources[each.domain]]
        )
        new = data.attributes.get(each.name) or data.attributes.new(each.name, each.data_type, each.domain)
        new.data.foreach_set(field, values.astype(kind).ravel())
    for layer in old.uv_layers:
        data.uv_layers[layer.name].active, data.uv_layers[layer.name].active_render = (
            layer.active,
            layer.active_render,
        )
    for vertex, source in enumerate(sources["POINT"].tolist() if part.vertex_groups else ()):
        for member in (each for each in old.vertices[source].groups if each.group < len(part.vertex_groups)):
            part.vertex_groups[member.group].add([vertex], member.weight, "REPLACE")
    data.update()
