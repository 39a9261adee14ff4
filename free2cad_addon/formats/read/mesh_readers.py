"""STEP, STL and OBJ in, in millimetres and not yet welded.

STL and OBJ are not read by trimesh: it fans concave faces into overlapping triangles, which would be drawn
as edges, and it misplaces relative indices in an OBJ of several objects.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from manifold3d import ManifoldError, triangulate

from ...cad.program import Mesh, axes_for
from ...errors import Free2CADError
from ...sketch.polyline import unit
from ..files import need_opencascade
from ..write.mesh_writers import STL_FACET

MAX_FACE_CORNERS = 10_000
STEP_SECONDS = 30  # and as many again for each megabyte, before the reading counts as hung


def read_step(data: bytes) -> Mesh:
    """In a child process, because OpenCascade crashes or hangs on some damaged files."""
    if b"ISO-10303-21" not in data[:4096]:
        raise Free2CADError("This is not a STEP file: it does not begin with ISO-10303-21.")
    if b"END-ISO-10303-21" not in data:
        raise Free2CADError("The STEP file is cut short: it does not end with END-ISO-10303-21.")
    need_opencascade()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "mesh.npz")
        try:
            subprocess.run(
                [sys.executable, "-P", Path(__file__).with_name("step_mesher.py"), output],
                input=data,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # where Blender put the wheels
                timeout=STEP_SECONDS * (1 + len(data) / 1e6),
                capture_output=True,
                check=True,
            )
        except subprocess.SubprocessError as error:
            if loading := re.search(rb"ImportError: (.*)", getattr(error, "stderr", None) or b""):
                raise Free2CADError(
                    f"OpenCascade cannot load: {loading[1].decode(errors='replace')}"
                ) from error
            raise Free2CADError("The STEP file is damaged, or cannot be meshed. Export it again.") from error
        with np.load(output) as arrays:
            return Mesh(**arrays)


def read_stl(data: bytes) -> Mesh:
    count = int.from_bytes(data[80:84], "little")
    if 0 <= len(data) - (84 + count * STL_FACET.itemsize) < STL_FACET.itemsize:  # some writers pad the end
        vertices = np.frombuffer(data, STL_FACET, count, 84)["corners"].reshape(-1, 3).astype(float)
    elif b"endsolid" in (text := data.lower()):
        vertices = _vertices(re.findall(rb"\n\s*vertex\s+(\S+)\s+(\S+)\s+(\S+)", text.replace(b"\r", b"\n")))
        if len(vertices) != 3 * text.count(b"endloop"):
            raise Free2CADError("The STL file has a facet without three corners.")
    else:
        raise Free2CADError("The STL file is cut short, or is neither binary nor ASCII STL.")
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def read_obj(data: bytes) -> Mesh:
    text = data.decode("utf-8-sig", errors="replace")  # only names and comments can be other than ASCII
    rows, faces = [], []
    for number, line in enumerate(re.sub(r"\\\r?\n", " ", text).splitlines(), 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        if keyword == "v":
            rows.append(words[:3])
        elif keyword == "f":
            faces.append(_face(words, len(rows), number))
    vertices = _vertices(rows)
    if faces and max(map(max, faces)) >= len(vertices):
        raise Free2CADError("The OBJ file has a face whose vertices are missing. Is it cut short?")
    triangles = [triangle for face in faces if len(face) > 4 for triangle in _triangulated(face, vertices)]
    triangles += [face for face in faces if len(face) == 3]
    quads = np.array([face for face in faces if len(face) == 4], np.intp).reshape(-1, 4)
    return Mesh(vertices, np.vstack([np.array(triangles, np.intp).reshape(-1, 3), _halved(quads, vertices)]))


def _vertices(rows: list) -> np.ndarray:
    try:
        return np.array(rows, float).reshape(len(rows), 3)
    except ValueError as error:
        raise Free2CADError("A vertex is not three numbers, written with decimal points.") from error


def _face(words: list[str], vertices_so_far: int, line_number: int) -> list[int]:
    try:
        indices = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        indices = []
    face = [index - 1 if index >= 0 else vertices_so_far + index for index in indices]
    if not 3 <= len(face) <= MAX_FACE_CORNERS or min(face) < 0:
        raise Free2CADError(
            f"The face on line {line_number} must be 3 to {MAX_FACE_CORNERS:,} vertex numbers."
        )
    return face


def _halved(quads: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """Each quad as two triangles, split along a diagonal that lies inside it."""
    a, b, c, d = vertices[quads.T]
    folded = (np.cross(b - a, c - a) * np.cross(c - a, d - a)).sum(axis=1) < 0
    quads = np.where(folded[:, None], np.roll(quads, 1, axis=1), quads)
    return quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)


def _triangulated(face: list[int], vertices: np.ndarray) -> list[list[int]]:
    corners = vertices[face] - vertices[face[0]]
    normal = unit(np.cross(corners[:-1], corners[1:]).sum(axis=0))
    try:
        return np.array(face)[triangulate([corners @ axes_for(normal)[:2].T])].tolist()
    except ManifoldError as error:
        raise Free2CADError("The OBJ file has a face that is not a polygon.") from error
