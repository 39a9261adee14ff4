"""STEP, STL and OBJ in, not yet welded: STEP in millimetres, and the others as their numbers stand.

STL and OBJ are not read by trimesh: it fans concave faces into overlapping triangles, which would be drawn
as edges, and it misplaces relative indices in an OBJ of several objects.
"""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

import numpy as np
from manifold3d import ManifoldError, triangulate

from ...cad.geometry import Mesh, axes_for
from ...errors import Free2CADError
from ...sketch.polyline import unit
from ..opencascade import run_opencascade
from ..write.mesh_writers import STL_FACET

MAX_FACE_CORNERS = 10_000
STEP_SECONDS = 30  # and as many again for each megabyte, before the reading counts as hung


def read_step(data: bytes, path: Path) -> Mesh:
    """In a child process, because OpenCascade crashes or hangs on some damaged files."""
    if b"ISO-10303-21" not in data[:4096]:
        raise Free2CADError("This is not a STEP file: it does not begin with ISO-10303-21.")
    if b"END-ISO-10303-21" not in data:
        raise Free2CADError("The STEP file is cut short: it does not end with END-ISO-10303-21.")
    size = len(data)
    if b"DOCUMENT_FILE" in data:  # it may be an assembly of the files beside it
        size = sum(each.stat().st_size for each in path.parent.glob("*.[sS][tT]*[pP]") if each.is_file())
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "mesh.npz")
        mesher, seconds = Path(__file__).with_name("step_mesher.py"), STEP_SECONDS * (1 + size / 1e6)
        worked, said = run_opencascade([mesher, path, output], seconds)
        if refusal := re.search(r"Refused: (.*)", said):
            raise Free2CADError(refusal[1].strip())
        if not worked:
            raise Free2CADError("The STEP file is damaged, or cannot be meshed. Export it again.")
        with np.load(output) as arrays:
            return Mesh(**arrays)


def read_stl(data: bytes) -> Mesh:
    stated = int.from_bytes(data[80:84], "little")
    held = (len(data) - 84) // STL_FACET.itemsize  # some writers pad the end
    if stated != held and b"endsolid" in (text := data.lower()) and b"endloop" in text:
        vertices = _vertices(re.findall(rb"\n\s*vertex\s+(\S+)\s+(\S+)\s+(\S+)", text.replace(b"\r", b"\n")))
        if len(vertices) != 3 * text.count(b"endloop"):
            raise Free2CADError("The STL file has a facet without three corners.")
    else:
        vertices = _binary_corners(data, stated, held).reshape(-1, 3).astype(float)
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _binary_corners(data: bytes, stated: int, held: int) -> np.ndarray:
    """Some writers miscount the facets. A closed surface tells that from a file that is cut short."""
    if held >= 0:
        corners = np.frombuffer(data, STL_FACET, held, 84)["corners"]
        if stated == held or _is_closed(corners):
            return corners
        if stated < held and _is_closed(corners[:stated]):  # something else follows the facets
            return corners[:stated]
        if stated < held and len(data) == 84 + held * STL_FACET.itemsize:
            return corners
    raise Free2CADError("The STL file is cut short, or is neither binary nor ASCII STL.")


def _is_closed(corners: np.ndarray) -> bool:
    """Whether every edge of these triangles, (n, 3, 3), is shared by an even number of them."""
    points = np.ascontiguousarray(corners + np.float32(0)).view("V12")  # adding 0 makes -0 into 0
    ids = np.unique(points, return_inverse=True)[1].reshape(-1, 3).astype(np.int64)
    low, high = np.sort([ids, np.roll(ids, 1, axis=1)], axis=0)
    counts = np.unique((low * ids.size + high)[low != high], return_counts=True)[1]
    return bool(len(counts)) and not (counts % 2).any()


def read_obj(data: bytes) -> Mesh:
    text = data.decode("utf-8-sig", errors="replace")  # only names and comments can be other than ASCII
    rows, faces = [], []
    for number, line in enumerate(re.sub(r"\\\r?\n", " ", text).splitlines(), 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        if keyword == "v":
            rows.append(words[:3])
        elif keyword == "f" and len(words) > 2:  # with fewer corners, it is a loose edge or point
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
