"""Design intent: what else must move when one operation is edited.

Operations hold no references to one another. The relations are read off the geometry as it was before
the edit (a plane on a face, a flush side, a shared axis, a cut that goes through) and made true again.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from manifold3d import CrossSection, Manifold

from ..sketch.polyline import cross2, diagonal, dot, left_of, norms, unit
from .faces import FLUSH, PARALLEL, SIDES, Seen, edges_of, faces_of, own_faces, size_of
from .profile import Circle, Loop, Outline, Rectangle, RegularPolygon, flatten, rotation
from .program import Mesh, Operation, Plane, Program
from .solid import apply, bounds, build
from .transforms import placed, transformed, with_loops


def edit(program: Program, index: int, operation: Operation) -> Program:
    """The program with one operation replaced, and the later ones following it."""
    old, tolerance = program.operations, FLUSH * size_of(program)
    new = [*old[:index], _anchored(old[index], operation, old[:index], tolerance)]
    extents = _Extents(program.base)
    new = [extents.settle(each) for each in new]
    for later in old[index + 1 :]:
        new.append(extents.settle(_follow(later, old[: len(new)], tuple(new), tolerance)))
    return replace(program, operations=tuple(new))


def carry(operation: Operation, old: Program, new: Program) -> Operation:
    """An operation that was made for `old`, moved to suit `new`, an edit of it."""
    return _follow(operation, old.operations, new.operations, FLUSH * size_of(old))


def settle(program: Program) -> Program:
    """The program with the depths of its "through all" and "to next" operations found afresh."""
    extents = _Extents(program.base)
    return replace(program, operations=tuple(extents.settle(each) for each in program.operations))


def _follow(
    operation: Operation, old: tuple[Operation, ...], new: tuple[Operation, ...], tolerance: float
) -> Operation:
    if old == new:
        return operation
    faces = faces_of(old)
    seen = Seen(operation, faces, tolerance)

    def now(face: int) -> tuple[np.ndarray, np.ndarray]:
        """The middle and the normal of a face after the edit. A loop with other edges keeps its old sides."""
        owner, number = faces.owners[face], faces.numbers[face]
        before, after = own_faces(old[owner]), own_faces(new[owner])
        same = after if number < SIDES or len(after.numbers) == len(before.numbers) else before
        return same.corners[number].mean(axis=0), same.normals[number]

    moved, under = operation, seen.level(0.0)
    host = None if under is None else int(faces.owners[under])
    if under is not None and host is not None and old[host] != new[host]:
        was = faces.corners[under].mean(axis=0), faces.normals[under]
        moved = transformed(operation, _onto(_motion(old[host], new[host], tolerance), was, now(under)))
    moved = _concentric(operation, moved, old, new, tolerance)
    lines = []
    for edge, face, gap in seen.ties(host):
        middle, normal = now(face)
        local = moved.plane.axes @ normal
        if abs(local[2]) < PARALLEL:
            lines.append((edge, local[:2], local[:2] @ moved.plane.to_local(middle)[:2] + gap))
    moved = stretched(_shifted(moved, lines, tolerance), lines, tolerance)

    if operation.extent == "blind":
        sign, depth = (1 if operation.mode == "add" else -1), operation.depth
        if (end := seen.level(sign * depth)) is not None:
            depth = sign * moved.plane.to_local(now(end)[0])[2]
        elif operation.mode == "subtract" and 0 < (reach := _reach(operation, _solid_points(old))) < depth:
            depth += _reach(moved, _solid_points(new)) - reach
        if depth > tolerance and abs(depth - operation.depth) > 1e-6 * tolerance:
            moved = replace(moved, depth=float(depth))
    before, after = own_faces(operation).points, own_faces(moved).points
    still = before.shape == after.shape and abs(after - before).max() < 1e-6 * tolerance
    return operation if still else moved


def _frame(plane: Plane) -> np.ndarray:
    return np.vstack([np.column_stack([plane.axes.T, plane.origin]), [0, 0, 0, 1]])


def _motion(old: Operation, new: Operation, tolerance: float) -> np.ndarray:
    """How an operation carries what stands on it: with its plane, and with its loop unless resized."""
    before, after, within = old.profile.outer.corners(), new.profile.outer.corners(), np.eye(4)
    if before.shape == after.shape:
        a, b = before - before.mean(axis=0), after - after.mean(axis=0)
        turn = rotation(math.atan2(cross2(a, b).sum(), dot(a, b).sum()))
        if abs(a @ turn.T - b).max() < 1e-3 * tolerance:
            within[:2, :2], within[:2, 3] = turn, after.mean(axis=0) - turn @ before.mean(axis=0)
    return _frame(new.plane) @ within @ np.linalg.inv(_frame(old.plane))


def _onto(motion: np.ndarray, old: tuple[np.ndarray, ...], new: tuple[np.ndarray, ...]) -> np.ndarray:
    """`motion`, then the least turn and shift that lay a face (its middle and normal) on its new self."""
    middle, normal = motion[:3, :3] @ old[0] + motion[:3, 3], motion[:3, :3] @ old[1]
    target = new[1] * math.copysign(1, new[1] @ normal)
    spin = np.outer(target, normal) - np.outer(normal, target)
    extra = np.eye(4)
    extra[:3, :3] += spin + spin @ spin / (1 + normal @ target)
    extra[:3, 3] = middle - extra[:3, :3] @ middle + target * (target @ (new[0] - middle))
    return extra @ motion


def _concentric(
    operation: Operation,
    moved: Operation,
    old: tuple[Operation, ...],
    new: tuple[Operation, ...],
    tolerance: float,
) -> Operation:
    """`moved`, with each round loop back on the axis that it shared, and at the radius that it shared."""
    loops = list(moved.profile.loops)
    for number, loop in enumerate(operation.profile.loops):
        if not isinstance(loop, Circle | RegularPolygon):
            continue
        for was, now in zip(reversed(old), reversed(new), strict=True):
            before, after = own_faces(was).rounds, own_faces(now).rounds
            if not len(before) or before.shape != after.shape or was is now:
                continue
            off = norms(operation.plane.to_local(before[:, :3])[:, :2] - loop.centre)
            best = (off + 1e-9 * abs(before[:, 3] - loop.radius)).argmin()
            if off[best] < tolerance and abs(was.plane.normal @ operation.plane.normal) > 1 - PARALLEL:
                x, y, _ = map(float, moved.plane.to_local(after[best, :3]))
                radius = after[best, 3] if abs(before[best, 3] - loop.radius) < tolerance else loop.radius
                loops[number] = replace(loop, centre=(x, y), radius=float(radius))
                break
    return with_loops(moved, loops)


Line = tuple[int | None, np.ndarray, float]  # an edge, and where it belongs: normal . x = offset


def _shifted(operation: Operation, lines: list[Line], tolerance: float) -> Operation:
    """The profile moved whole, as near to its lines as it can get."""
    if not lines:
        return operation
    middles, first = np.mean(edges_of(operation.profile.outer), axis=0), operation.profile.outer.corners()[0]
    misses = [offset - normal @ (first if edge is None else middles[edge]) for edge, normal, offset in lines]
    shift = np.linalg.lstsq(np.array([line[1] for line in lines]), np.array(misses), rcond=1e-3)[0]
    if norms(shift) < 1e-6 * tolerance:
        return operation
    return with_loops(operation, [placed(loop, shift=shift) for loop in operation.profile.loops])


def stretched(operation: Operation, lines: list[Line], tolerance: float) -> Operation:
    """The outer loop with its tied edges on their lines. If that would turn it inside out, it stays."""
    loop = operation.profile.outer
    starts, ends = edges_of(loop)
    normals = left_of(unit(ends - starts))
    offsets = dot(normals, starts)
    tied = [(edge, normal, offset) for edge, normal, offset in lines if edge is not None]
    if all(
        abs(np.array([starts[e], ends[e]]) @ n - offset).max() < 1e-3 * tolerance for e, n, offset in tied
    ):
        return operation
    for edge, normal, offset in tied:
        normals[edge], offsets[edge] = normal, offset
    corners = starts.copy()
    for index, corner in enumerate(starts):
        pair = [edge for edge in (index - 1, index) if not loop.bulges[edge]]
        if pair:
            corners[index] += np.linalg.lstsq(normals[pair], offsets[pair] - normals[pair] @ corner, 1e-3)[0]
    sides = np.roll(corners, -1, axis=0) - corners
    if (dot(sides, unit(ends - starts)) <= tolerance).any():
        return operation
    result: Loop = Outline.through(corners, np.array(loop.bulges))
    if isinstance(loop, Rectangle) and (abs(cross2(sides, unit(ends - starts))) < tolerance).all():
        (x, y), (width, height) = corners.mean(axis=0).tolist(), norms(sides[:2]).tolist()
        result = Rectangle((x, y), width, height, loop.angle)
    return with_loops(operation, [result, *operation.profile.holes])


def _anchored(old: Operation, new: Operation, earlier: tuple[Operation, ...], tolerance: float) -> Operation:
    """A resized profile grows away from the faces that it was flush with, and from the ground."""
    before, after = old.profile.outer, new.profile.outer
    if old.plane != new.plane or before == after or len(before.bulges) != len(after.bulges):
        return new
    starts, ends = edges_of(before)
    if np.allclose(norms(ends - starts), norms(np.subtract(*edges_of(after))), rtol=0, atol=1e-3 * tolerance):
        return new  # moved or turned on purpose
    if earlier:
        ties = Seen(old, faces_of(earlier), tolerance).ties(None)
        edges = [edge for edge, _, _ in ties if edge is not None]
    else:
        heights = abs(old.plane.to_world(starts)[:, 2]) + abs(old.plane.to_world(ends)[:, 2])
        edges = np.flatnonzero((heights < tolerance) & (abs(old.plane.normal[2]) < PARALLEL)).tolist()
    normals = left_of(unit(ends - starts))
    lines: list[Line] = [(e, normals[e], normals[e] @ starts[e]) for e in edges if not before.bulges[e]]
    return _shifted(new, lines, tolerance)


def _solid_points(operations: tuple[Operation, ...]) -> list[np.ndarray]:
    return [own_faces(each).points for each in operations if each.enabled and each.mode == "add"]


def _heading(operation: Operation) -> np.ndarray:
    return operation.plane.normal * (1 if operation.mode == "add" else -1)


def _reach(operation: Operation, points: list[np.ndarray]) -> float:
    """How far the farthest of the points lies from the plane, the way that the operation goes."""
    if not points:
        return 0.0
    return float(((np.concatenate(points) - operation.plane.origin) @ _heading(operation)).max())


class _Extents:
    """Finds each operation's depth in turn. Booleans run only if some operation goes to the next face."""

    def __init__(self, base: Mesh | None) -> None:
        self.base = base
        self.earlier: list[Operation] = []
        self.solid: Manifold | None = None
        self.applied = 0

    def settle(self, operation: Operation) -> Operation:
        depth = operation.depth
        if operation.extent == "through_all":
            base = [] if self.base is None else [self.base.vertices]
            depth = _reach(operation, base + _solid_points(tuple(self.earlier)))
        elif operation.extent == "to_next":
            depth = self._next_face(operation)
        if depth > FLUSH * operation.depth and not math.isclose(depth, operation.depth, rel_tol=1e-9):
            operation = replace(operation, depth=depth)
        self.earlier.append(operation)
        return operation

    def _next_face(self, operation: Operation) -> float:
        """Where a cut comes out of the material, or where a boss runs into it; 0 if it never does."""
        solid = build(Program(base=self.base)) if self.solid is None else self.solid
        for index, each in enumerate(self.earlier[self.applied :], self.applied):
            solid = apply(solid, each, index) if each.enabled else solid
        self.solid, self.applied = solid, len(self.earlier)
        if solid.is_empty():
            return 0.0
        section = CrossSection.even_odd([flatten(loop, 12) for loop in operation.profile.loops])
        inset = section.offset(-1e-3 * math.sqrt(section.area())).to_polygons()  # keep off flush faces
        heading, cuts = _heading(operation), operation.mode == "subtract"
        box = bounds(solid)
        size = diagonal(box)
        far = size + float(norms(box[0] - operation.plane.to_world(operation.profile.outer.corners()[0])))
        depths = []
        for start in (point for polygon in inset for point in operation.plane.to_world(polygon)):
            hits = solid.ray_cast(start + heading * FLUSH * size, start + heading * 2 * far)
            depths += [(h.position - start) @ heading for h in hits if (heading @ h.normal > 0) == cuts][:1]
        # The deepest, to clear a curved wall; but not a ray that ran down the inside of another wall.
        return float(max(d for d in depths if d <= 2 * np.median(depths))) if depths else 0.0
