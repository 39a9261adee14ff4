"""Loops, operations, meshes and programs moved, turned, scaled and mirrored."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..sketch.polyline import unit
from .profile import Circle, Loop, Outline, Profile, Rectangle, RegularPolygon, rotation
from .program import Mesh, Operation, Plane, Program, vector


def placed(loop: Loop, scale: float = 1.0, angle: float = 0.0, shift: np.ndarray | float = 0.0) -> Loop:
    """The loop scaled and turned about its plane's origin, then shifted."""
    matrix = scale * rotation(angle).T
    if isinstance(loop, Outline):
        return Outline.through(loop.corners() @ matrix + shift, np.array(loop.bulges))
    x, y = map(float, loop.centre @ matrix + shift)
    if isinstance(loop, Rectangle):
        return Rectangle((x, y), loop.width * scale, loop.height * scale, loop.angle + angle)
    if isinstance(loop, Circle):
        return Circle((x, y), loop.radius * scale)
    return RegularPolygon((x, y), loop.radius * scale, loop.sides, loop.angle + angle)


def with_loops(operation: Operation, loops: list[Loop]) -> Operation:
    return replace(operation, profile=Profile(loops[0], tuple(loops[1:])))


def transformed(operation: Operation, matrix: np.ndarray) -> Operation:
    """The operation under a 4x4 matrix that moves, turns, mirrors or scales evenly."""
    linear, plane, loops = matrix[:3, :3], operation.plane, list(operation.profile.loops)
    scale = float(np.cbrt(np.linalg.det(linear)))
    u, v = unit(plane.axes[:2] @ linear.T)
    if scale < 0:
        v, loops = -v, [_mirrored(loop) for loop in loops]
    if abs(abs(scale) - 1) > 1e-12:
        loops = [placed(loop, abs(scale)) for loop in loops]
        operation = replace(operation, depth=operation.depth * abs(scale))
    origin = linear @ plane.origin + matrix[:3, 3]
    plane = Plane(vector(origin), vector(u), vector(unit(v - u * (u @ v))))
    return replace(with_loops(operation, loops), plane=plane)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def transformed_mesh(mesh: Mesh, matrix: np.ndarray) -> Mesh:
    """The mesh under a 4x4 matrix, still facing outward if that mirrors it."""
    triangles = mesh.triangles[:, ::-1] if np.linalg.det(matrix) < 0 else mesh.triangles
    return Mesh(moved(mesh.vertices, matrix), triangles)


def transformed_program(program: Program, matrix: np.ndarray) -> Program:
    base = program.base and transformed_mesh(program.base, matrix)
    return Program(tuple(transformed(operation, matrix) for operation in program.operations), base)


def scaling(factor: float) -> np.ndarray:
    return np.diag([factor, factor, factor, 1.0])


def _mirrored(loop: Loop) -> Loop:
    if isinstance(loop, Outline):
        return Outline.through(loop.corners()[::-1] * (1, -1), np.roll(loop.bulges[::-1], -1))
    loop = replace(loop, centre=(loop.centre[0], -loop.centre[1]))
    return loop if isinstance(loop, Circle) else replace(loop, angle=-loop.angle)
