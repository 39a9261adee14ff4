"""The faces that operations make, and which of them another operation touches, found without a boolean."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..sketch.polyline import diagonal, left_of, norms, unit
from .profile import Circle, Loop, RegularPolygon, arc_of, flatten, rotation
from .program import Operation, Program

FLUSH = 1e-5  # of the part's size: faces this close are meant to coincide
PARALLEL = 1e-5  # the sine of the widest angle that still counts as none
START, END, SIDES = 0, 1, 2  # an operation's faces: its two caps, then one for each edge of its loops


@dataclass(frozen=True, eq=False)
class Faces:
    """The faces and axes of one operation, or of several one after another."""

    corners: np.ndarray  # (f, 4, 3); a cap is given by the rectangle around it
    normals: np.ndarray  # (f, 3)
    outward: np.ndarray  # (f,) 1 if the normal leaves the solid, -1 if it enters, 0 for no flat face
    numbers: np.ndarray  # (f,) within the operation
    owners: np.ndarray  # (f,)
    points: np.ndarray  # (n, 3) round both caps
    rounds: np.ndarray  # (c, 4) the centre and radius of each circle, arc and regular polygon


@lru_cache(maxsize=1024)
def own_faces(operation: Operation) -> Faces:
    plane, loops, adds = operation.plane, operation.profile.loops, operation.mode == "add"
    normal = plane.normal
    rise = normal * (operation.depth if adds else -operation.depth)
    outline, turn = flatten(loops[0]), rotation(getattr(loops[0], "angle", 0.0))
    (left, low), (right, high) = (outline @ turn).min(axis=0), (outline @ turn).max(axis=0)
    cap = plane.to_world(np.array([[left, low], [right, low], [right, high], [left, high]]) @ turn.T)
    corners, normals, outward = [[cap, cap + rise]], [[-normal, normal]], [float(adds), 1.0]
    rounds: list[list[float]] = []
    for number, loop in enumerate(loops):
        starts, ends = edges_of(loop)
        a, b = plane.to_world(starts), plane.to_world(ends)
        corners.append(np.stack([a, b, b + rise, a + rise], axis=1))
        normals.append(-left_of(unit(ends - starts)) @ plane.axes[:2])
        outward += [0.0 if bulge else 1.0 if adds == (number == 0) else -1.0 for bulge in loop.bulges]
        if isinstance(loop, Circle | RegularPolygon):
            arcs = [(np.array(loop.centre), loop.radius)]
        else:
            arcs = [arc_of(*edge)[:2] for edge in zip(starts, ends, loop.bulges, strict=True) if edge[2]]
        rounds += [[*plane.to_world(centre), radius] for centre, radius in arcs]
    rim, numbers = plane.to_world(outline), np.arange(len(outward))
    flat = np.concatenate(corners), np.concatenate(normals), np.array(outward), numbers, 0 * numbers
    return Faces(*flat, np.vstack([rim, rim + rise]), np.reshape(rounds, (-1, 4)))


def faces_of(operations: tuple[Operation, ...]) -> Faces:
    each = [own_faces(operation) for operation in operations]
    joined = {name: np.concatenate([vars(faces)[name] for faces in each]) for name in vars(each[0])}
    owners = np.repeat(np.arange(len(each)), [len(faces.numbers) for faces in each])
    return Faces(**joined | {"owners": owners})


def edges_of(loop: Loop) -> tuple[np.ndarray, np.ndarray]:
    corners = loop.corners()
    return corners, np.concatenate([corners[1:], corners[:1]])


class Seen:
    """The earlier faces in one operation's own coordinates, and which of them it touches."""

    def __init__(self, operation: Operation, faces: Faces, tolerance: float) -> None:
        self.operation, self.faces, self.tolerance = operation, faces, tolerance
        self.corners = operation.plane.to_local(faces.corners)
        self.normals = faces.normals @ operation.plane.axes.T
        self.outline = operation.plane.to_local(own_faces(operation).points)
        low = np.maximum(self.corners.min(axis=1), self.outline.min(axis=0))
        self.overlap = np.minimum(self.corners.max(axis=1), self.outline.max(axis=0)) - low
        self.touching = (self.overlap >= -tolerance).all(axis=1) & (faces.outward != 0)

    def level(self, height: float) -> int | None:
        """The face at that height: one that looks the plane's way if there is one, then the most covered."""
        found = np.flatnonzero(self.touching & (abs(self.corners[..., 2] - height) < self.tolerance).all(1))
        facing, area = self.normals[:, 2] * self.faces.outward > 0, self.overlap[:, :2].prod(axis=1)
        found = found[norms(self.normals[found, :2]) < PARALLEL]
        return max(found.tolist(), key=lambda face: (facing[face], area[face]), default=None)

    def ties(self, host: int | None) -> list[tuple[int | None, int, float]]:
        """(edge, face, gap): the outer loop's edges that keep their distance from a face beside them.

        An edge is tied to a face that it is flush with, or that it overhangs on its host. A loop that
        crosses its host's face with no such edge is tied by its first corner, and the edge is None.
        """
        loop = self.operation.profile.outer
        starts, ends = edges_of(loop)
        found: dict[int | tuple[int], tuple[int | None, int, float]] = {}
        for face in np.flatnonzero(self.touching & (abs(self.normals[:, 2]) < PARALLEL)).tolist():
            normal = self.normals[face, :2]
            offset, out = normal @ self.corners[face, 0, :2], self.faces.outward[face]
            gaps, across = starts @ normal - offset, self.outline[:, :2] @ normal - offset
            along = (abs(ends @ normal - offset - gaps) < self.tolerance) & np.equal(loop.bulges, 0)
            tied = along & (abs(gaps) < self.tolerance)
            if self.faces.owners[face] == host and min(across.max(), -across.min()) > self.tolerance:
                tied |= along & (gaps * out > 0)
                if not tied.any():
                    found[face,] = None, face, gaps[0]
            for edge in np.flatnonzero(tied).tolist():
                if edge not in found or abs(gaps[edge]) < abs(found[edge][2]) - self.tolerance:
                    found[edge] = edge, face, gaps[edge]
        return list(found.values())


def support(program: Program, index: int) -> tuple[int, int] | None:
    """The earlier operation that this one is drawn on, and which of its faces (START, END, SIDES + edge)."""
    if not index:
        return None
    faces = faces_of(program.operations[:index])
    face = Seen(program.operations[index], faces, FLUSH * size_of(program)).level(0.0)
    return None if face is None else (int(faces.owners[face]), int(faces.numbers[face]))


def face_bounds(program: Program, index: int) -> np.ndarray | None:
    """The lowest and highest corner, (2, 2), of the face under an operation, in that operation's plane."""
    plane, found = program.operations[index].plane, support(program, index)
    if found is not None:
        corners = plane.to_local(own_faces(program.operations[found[0]]).corners[found[1]])
    elif program.base is not None:
        corners = plane.to_local(program.base.vertices)[program.base.triangles]
        corners = corners[(abs(corners[..., 2]) < FLUSH * size_of(program)).all(axis=1)].reshape(-1, 3)
    else:
        return None
    return np.array([corners.min(axis=0), corners.max(axis=0)])[:, :2] if len(corners) else None


def size_of(program: Program) -> float:
    """The diagonal of what the program adds, found without running it."""
    adding = [each for each in program.operations if each.mode == "add"]
    points = [] if program.base is None else [program.base.vertices]
    points += [own_faces(each).points for each in adding or (() if points else program.operations)]
    return diagonal(np.concatenate(points)) if points else 0.0
