"""Loop cuts in the part's own mesh, between its features, when it has very many.

A boolean's time grows with the square of the number of holes in one face. The cuts change no shape.
"""

from __future__ import annotations

import bpy
import numpy as np

from ...cad.geometry import FLUSH, moved
from ...cad.tools import Tool, Tools

MANY = 100  # features: with fewer, the cuts would only clutter the mesh
MOST = 32  # cuts across one axis
SMALL = 0.2  # of the mesh's length: a cut may run through a longer feature
CLEAR = 7e-4  # of that length: how far a cut keeps from features, and from round numbers
Cut = tuple[int, float]  # an axis of the program's, and a place along it


def between(own: Tool, tools: Tools) -> list[Cut]:
    boxes = np.concatenate([tool.boxes for tool in tools])
    found: list[Cut] = []
    for axis, (low, high) in enumerate(own.body.box.T.tolist() if len(boxes) > MANY else ()):
        spans, clear = boxes[:, :, axis], CLEAR * (high - low)
        spans = spans[spans[:, 1] - spans[:, 0] < SMALL * (high - low)]
        starts, ends = np.sort(spans[:, 0])[1:], np.sort(spans[:, 1])[:-1]
        places = (starts + ends)[starts - ends > 4 * clear] / 2 + clear
        places = places[(places > low + clear) & (places < high - clear)]
        found += [(axis, float(f"{place:.7g}")) for place in places[:: 1 + len(places) // (MOST + 1)]]
    return found


def make(data: bpy.types.Mesh, cuts: list[Cut], placement: np.ndarray, size: float) -> None:
    """In its flat faces."""
    import bmesh  # exists only once bpy is loaded

    editable = bmesh.new()
    editable.from_mesh(data)
    faces = [face for face in editable.faces if not face.smooth]
    flat = [*dict.fromkeys(each for face in faces for each in (face, *face.edges, *face.verts))]
    normals, reach = np.linalg.inv(placement)[:3, :3], FLUSH * size * abs(placement[:3, :3]).max()
    for axis, place in cuts:
        flat = bmesh.ops.bisect_plane(
            editable,
            geom=flat,
            dist=reach,
            plane_co=moved(np.eye(3)[axis] * place, placement),
            plane_no=normals[axis],
        )["geom"]
    editable.to_mesh(data)
    editable.free()
