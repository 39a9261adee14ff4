"""Cutters are grown so that Blender's solvers leave no skin. This finds the sides that must stay put.

A side that lies on a face of the part, with the material beyond it, would scuff that face if it grew:
cutting a boss down to its base would leave a hair-thin step in the base. A boss is only sunk into its
base, so one that leans on the part with a side has that side pushed in; and a face that runs on
from an overhanging boss's underside sinks with it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from manifold3d import Manifold

from ...cad import intent
from ...cad.faces import END, FLUSH, SIDES, START, Faces, Seen, faces_of, size_of
from ...cad.program import Operation, Program, vector
from ...cad.solid import build_near, tool
from ...sketch.polyline import left_of, unit


def before_growing(program: Program, overlap: float) -> list[Operation]:
    """The operations, with such sides drawn in by as much as they are about to grow."""
    operations = list(program.operations)
    if len(operations) < 2:
        return operations
    faces, tolerance = faces_of(program.operations), FLUSH * size_of(program)
    for index, operation in enumerate(program.operations):
        if not operation.enabled or not index:
            continue
        seen = Seen(operation, faces, tolerance)
        seen.touching &= faces.owners < index
        corners = operation.profile.outer.corners()
        inward = left_of(unit(np.roll(corners, -1, axis=0) - corners))
        flush = {edge for edge, _, _ in seen.ties(None) if edge is not None}
        looks = seen.normals[seen.touching, :2] * faces.outward[seen.touching, None]
        edges = [edge for edge in flush if (looks @ inward[edge] > 0.999).any()]
        if operation.mode == "add":
            leaning = [
                (e, inward[e], inward[e] @ corners[e] - overlap)
                for e in edges
                if _is_against(seen, inward[e])
            ]
            operation = intent.stretched(operation, list[intent.Line](leaning), tolerance)
            under = seen.level(0.0)
            on_cut = under is not None and program.operations[faces.owners[under]].mode == "subtract"
            operations[index] = _sunk(operation, overlap / 2) if on_cut else operation
            continue
        floor = seen.level(-operation.depth)
        on_floor = floor is not None and seen.normals[floor, 2] * faces.outward[floor] > 0
        if not on_floor and not edges:
            continue
        body, earlier = tool(operation), replace(program, operations=program.operations[:index])
        solid = build_near(earlier, tool(operation, overlap=2 * overlap))
        if (
            on_floor
            and operation.depth > 2 * overlap
            and _backed(solid, body, -overlap * operation.plane.normal)
        ):
            operation = replace(operation, depth=operation.depth - overlap)
        lines: list[intent.Line] = [
            (edge, inward[edge], inward[edge] @ corners[edge] + overlap)
            for edge in edges
            if _backed(solid, body, -overlap * inward[edge] @ operation.plane.axes[:2])
        ]
        operations[index] = intent.stretched(operation, lines, tolerance)
    for face in _beside_undersides(program, faces, tolerance):
        owner = int(faces.owners[face])
        operations[owner] = _moved_out(operations[owner], faces, face, overlap, tolerance)
    return operations


def _beside_undersides(program: Program, faces: Faces, tolerance: float) -> list[int]:
    """The ends and sides of bosses that are flush with another boss's underside, and look the same way."""
    bosses = np.array([each.mode == "add" and each.enabled for each in program.operations])
    bosses[0] &= program.base is not None  # the part's own mesh is neither sunk nor moved
    found = np.zeros(len(faces.owners), bool)
    for index in np.flatnonzero(bosses):
        seen = Seen(program.operations[index], faces, tolerance)
        level = (abs(seen.corners[..., 2]) < tolerance).all(axis=1)
        found |= seen.touching & level & (seen.normals[:, 2] * faces.outward < -0.999)
    return np.flatnonzero(found & bosses[faces.owners] & (faces.numbers != START)).tolist()


def _sunk(boss: Operation, distance: float) -> Operation:
    """The face of a cut draws back by a whole overlap, so a boss on it has further to go."""
    origin = vector(boss.plane.origin - distance * boss.plane.normal)
    return replace(boss, plane=replace(boss.plane, origin=origin), depth=boss.depth + distance)


def _moved_out(boss: Operation, faces: Faces, face: int, overlap: float, tolerance: float) -> Operation:
    if faces.numbers[face] == END:
        return replace(boss, depth=boss.depth + overlap)
    edge, outward = int(faces.numbers[face]) - SIDES, boss.plane.axes[:2] @ faces.normals[face]
    offset = outward @ boss.plane.to_local(faces.corners[face, 0])[:2] + overlap
    outer = edge < len(boss.profile.outer.bulges)
    return intent.stretched(boss, [(edge, outward, offset)], tolerance) if outer else boss


def _is_against(seen: Seen, inward: np.ndarray) -> bool:
    """Whether a face that looks into the boss meets it over some of its height, not only at its foot."""
    looks = seen.normals[:, :2] @ inward * seen.faces.outward > 0.999
    return bool((seen.touching & looks & (seen.overlap[:, 2] > 10 * seen.tolerance)).any())


def _backed(solid: Manifold, cutter: Manifold, step: np.ndarray) -> bool:
    """Whether all that the cutter removes next to one side has more material a `step` beyond that side."""
    beyond = (solid ^ cutter).translate(tuple(step)) - cutter
    return bool((beyond - solid).volume() <= 1e-3 * beyond.volume())
