"""Any mesh made fit to draw: checked, welded, and coarsened where it is too rough or too large."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..cad.contours import Wireframe
from ..cad.geometry import Mesh
from ..errors import Free2CADError
from ..sketch.polyline import diagonal, dot, norms
from .fillets import creases_with_fillets

MAX_TRIANGLES = 3_000_000
MAX_CREASES = 30_000  # more edges than this are the noise of a scan, or finer than any pen
STAND_IN_TRIANGLES = 15_000
WELD = 1e-6  # of the diagonal; a cell's three indices then fit in one integer
COARSER = (1 / 600, 1 / 300, 1 / 150, 1 / 75, 1 / 40, 1 / 20, 1 / 10)  # cells to try, likewise


class Surface:
    def __init__(self, mesh: Mesh) -> None:
        mesh = _checked(mesh)
        self.size = diagonal(mesh.vertices)
        self.middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
        self.wireframe = Wireframe(welded(mesh, WELD * self.size))
        if dot(self.wireframe.areas, self.wireframe.anchors - self.middle).sum() < 0:  # inside out
            self.wireframe = Wireframe(Mesh(self.mesh.vertices, self.mesh.triangles[:, ::-1]))
        if not (norms(self.wireframe.areas) > (WELD * self.size) ** 2).any():
            raise Free2CADError("The mesh has no area: all its faces are lines or points.")
        self.warnings: tuple[str, ...] = ()
        for cell in COARSER:
            if self.wireframe.crease.sum() <= MAX_CREASES:
                break
            self.wireframe = Wireframe(welded(self.mesh, cell * self.size))
            self.warnings = (
                f"The mesh is very rough or intricate, so detail under {cell:.1%} of its size is left out.",
            )
        if not len(self.mesh.triangles):
            raise Free2CADError("The mesh is a cloud of tiny loose faces. Join them into a surface.")
        creases = creases_with_fillets(self.wireframe, self.size)
        if creases.sum() <= MAX_CREASES:
            self.wireframe.crease = creases

    @property
    def mesh(self) -> Mesh:
        return self.wireframe.mesh

    @cached_property
    def is_closed(self) -> bool:
        return bool(self.wireframe.paired.all() and not self.wireframe.flipped.any())

    @cached_property
    def stand_in(self) -> tuple[np.ndarray, float]:
        """Few enough triangles, (m, 3, 3), to test many views against, and how far they may be off."""
        mesh, error = self.mesh, 0.0
        for cell in COARSER[1:]:
            if len(mesh.triangles) <= STAND_IN_TRIANGLES:
                break
            mesh, error = welded(mesh, cell * self.size), cell * self.size
        return mesh.corners, error


def welded(mesh: Mesh, cell: float) -> Mesh:
    """The vertices in each cell of a grid merged, less the triangles that then collapse or repeat."""
    cells = np.rint((mesh.vertices - mesh.vertices.min(axis=0)) / cell).astype(np.int64)
    _, merged, counts = np.unique(_packed(cells), return_inverse=True, return_counts=True)
    vertices = np.array([np.bincount(merged, column) / counts for column in mesh.vertices.T]).T
    triangles = merged[mesh.triangles]
    rising = np.sort(triangles, axis=1)
    whole = np.flatnonzero((rising[:, 0] != rising[:, 1]) & (rising[:, 1] != rising[:, 2]))
    _, first = np.unique(_packed(rising[whole]), return_index=True)
    return Mesh(np.ascontiguousarray(vertices), triangles[whole[first]])


def _packed(rows: np.ndarray) -> np.ndarray:
    """One key for three integers: exact below 2**21, and a good hash above."""
    return (rows[:, 0] * (2**21 + 17) + rows[:, 1]) * (2**21 + 17) + rows[:, 2]


def _checked(mesh: Mesh) -> Mesh:
    """The mesh as clean arrays, without the vertices that no triangle uses."""
    try:
        vertices, triangles = np.asarray(mesh.vertices, float), np.asarray(mesh.triangles)
    except (AttributeError, TypeError, ValueError) as error:
        raise Free2CADError("Give a Mesh of vertices, (n, 3), and triangles, (m, 3).") from error
    if not triangles.size:
        raise Free2CADError("The mesh has no faces to draw.")
    if vertices.shape[1:] != (3,) or triangles.shape[1:] != (3,) or triangles.dtype.kind not in "iu":
        raise Free2CADError("The mesh needs vertices, (n, 3), and triangles, (m, 3) of whole numbers.")
    if len(triangles) > MAX_TRIANGLES:
        raise Free2CADError(
            f"The mesh has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}. Decimate it."
        )
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise Free2CADError("A face of the mesh refers to a vertex that does not exist.")
    used = np.zeros(len(vertices), bool)
    used[triangles] = True
    vertices = vertices[used]
    if not (abs(vertices) < 1e12).all():
        raise Free2CADError("The mesh has a coordinate that is NaN, infinite or too large.")
    if diagonal(vertices) < 1e-9:
        raise Free2CADError("The mesh has no size: all its vertices are at one point.")
    return Mesh(vertices, (np.cumsum(used) - 1)[triangles])
