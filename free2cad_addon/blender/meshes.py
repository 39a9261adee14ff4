"""Triangle meshes into and out of Blender's."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import bpy
import numpy as np

from ..cad.program import Mesh, area_vectors
from ..sketch.polyline import unit

FLAT = math.radians(0.05)  # triangles that bend less are one face
SOFT = math.radians(14)  # facets of a round face bend less, and a polygon of up to 24 sides more
LAYOUT = "free2cad_layout"


def attribute(owner: bpy.types.bpy_struct, name: str, field: str, *shape: int) -> np.ndarray | None:
    """A mesh's or a drawing's attribute as floats, (n, *shape); None if it is absent."""
    found = owner.attributes.get(name)
    if found is None:
        return None
    kinds = {"BOOLEAN": np.bool_, "INT": np.int32, "INT8": np.int32}
    values = np.empty(len(found.data) * math.prod(shape), kinds.get(found.data_type, np.float32))
    found.data.foreach_get(field, values)
    return values.astype(float).reshape(-1, *shape)


def set_attribute(owner: bpy.types.bpy_struct, name: str, kind: str, domain: str, values: np.ndarray) -> None:
    found = owner.attributes.get(name) or owner.attributes.new(name, kind, domain)
    field = "vector" if kind == "FLOAT_VECTOR" else "value"
    found.data.foreach_set(field, np.ravel(values).astype(np.int32 if kind == "INT" else np.float32))


def positions(owner: bpy.types.bpy_struct) -> np.ndarray:
    points = attribute(owner, "position", "vector", 3)
    return np.empty((0, 3)) if points is None else points


def read(data: bpy.types.Mesh) -> Mesh:
    triangles = np.empty(3 * len(data.loop_triangles), np.int32)
    data.loop_triangles.foreach_get("vertices", triangles)
    return Mesh(positions(data), triangles.reshape(-1, 3).astype(np.intp))


def evaluated(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Mesh:
    """What the user sees, modifiers and all, in the object's own coordinates."""
    result = obj.evaluated_get(depsgraph)
    try:
        return read(result.to_mesh())
    finally:
        result.to_mesh_clear()


def write(data: bpy.types.Mesh, mesh: Mesh) -> None:
    """Put a mesh in, with whole faces. If only its vertices moved, materials and UVs stay on their faces."""
    corners = mesh.corners
    normals = unit(area_vectors(corners))
    bends = np.diff(np.sort(normals @ (0.31, 0.57, 0.76))) > 1e-7  # changes if a flat face gets a fold
    layout = f"{zlib.crc32(mesh.triangles.tobytes())} {bends.sum()}"
    if data.get(LAYOUT) == layout and len(data.vertices) == len(mesh.vertices) > 0:
        set_attribute(data, "position", "FLOAT_VECTOR", "POINT", mesh.vertices)
    else:
        data.clear_geometry()
        data.from_pydata(mesh.vertices.tolist(), [], mesh.triangles.tolist())
        clean(data)
        data[LAYOUT] = layout
    data.update()


def clean(data: bpy.types.Mesh, drop_vertices: bool = False) -> None:
    """Join flat neighbours into one face, shade round faces smooth, and mark the other edges sharp."""
    import bmesh  # exists only once bpy is loaded

    editable = bmesh.new()
    editable.from_mesh(data)
    flat = [edge for edge in editable.edges if edge.calc_face_angle(math.pi) < FLAT]
    vertices = editable.verts[:] if drop_vertices else []
    apart = {"MATERIAL", "SEAM", "UV"}
    bmesh.ops.dissolve_limit(editable, angle_limit=FLAT, verts=vertices, edges=flat, delimit=apart)
    for edge in editable.edges:
        edge.smooth = edge.calc_face_angle(math.pi) < SOFT
    for face in editable.faces:
        # A wide flat face that runs tangentially into an arc must stay flat.
        soft = [edge for edge in face.edges if FLAT < edge.calc_face_angle(math.pi) < SOFT]
        widest = max((other.calc_area() for e in soft for other in e.link_faces if other != face), default=0)
        face.smooth = face.calc_area() < 6 * widest
    editable.to_mesh(data)
    editable.free()


@contextmanager
def _scratch(*objects: bpy.types.Object) -> Iterator[bpy.types.Depsgraph]:
    """Evaluate throwaway objects in a scene of their own, then remove both."""
    scene = bpy.data.scenes.new("Free2CAD scratch")
    try:
        scene.frame_current = bpy.context.scene.frame_current
        for obj in objects:
            scene.collection.objects.link(obj)
        scene.view_layers[0].update()
        yield scene.view_layers[0].depsgraph
    finally:
        bpy.data.batch_remove([scene, *objects])


@contextmanager
def up_to(obj: bpy.types.Object, count: int) -> Iterator[tuple[bpy.types.Object, bpy.types.Depsgraph]]:
    """A stand-in for the object with only its first `count` modifiers, evaluated."""
    double = obj.copy()
    double.property_unset("free2cad")  # or it would be taken for a duplicated part
    double.hide_viewport = False
    for modifier in double.modifiers[count:]:
        double.modifiers.remove(modifier)
    with _scratch(double) as depsgraph:
        yield double.evaluated_get(depsgraph), depsgraph


@cache
def solver() -> str:
    """The fastest solver that works: some builds list Manifold but silently cut nothing with it."""
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    data = bpy.data.meshes.new("Free2CAD trial")
    data.from_pydata(corners, [], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
    body, cutter = (bpy.data.objects.new("Free2CAD trial", data) for _ in range(2))
    cutter.location = (0.1, 0.1, 0.1)
    cut = body.modifiers.new("Trial", "BOOLEAN")
    cut.object, cut.solver = cutter, "MANIFOLD"
    with _scratch(body, cutter) as depsgraph:
        works = len(evaluated(body, depsgraph).vertices) > len(corners)
    bpy.data.meshes.remove(data)
    return "MANIFOLD" if works else "EXACT"
