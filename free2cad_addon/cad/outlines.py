"""Reshape a free outline by a wall, an angle or a corner. Square, parallel and equal sides stay so.

Each wish is a linear equation in the moves of the corners. They are met in order, as far as those before
leave room, and the corners then move as little as they can.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import cross2, diagonal, dot, left_of, norms, unit
from .geometry import PARALLEL
from .profile import Outline, chords, corner_turns, rotation, signed_area

MOST_CORNERS = 32  # an outline with more is a traced curve, which nobody sizes corner by corner
SAME_WALL = 1.3  # walls within this ratio of the thinnest were meant to be alike
NO_ROOM = "That leaves no room for one of the outline's sides."
_SAME = 1e-7  # in radians, and in shares of the longest side
Wish = tuple[np.ndarray, float]  # weights on the corners, (n, 2), and what they should sum to


def at(loop: Outline, corner: int, direction: np.ndarray) -> np.ndarray:
    weights = np.zeros((len(loop.points), 2))
    weights[corner % len(weights)] = direction
    return weights


def along(loop: Outline, side: int, direction: np.ndarray) -> np.ndarray:
    return at(loop, side + 1, direction) - at(loop, side, direction)


def solved(loop: Outline, *ranks: list[Wish]) -> Outline:
    corners, free = loop.corners().ravel(), np.eye(2 * len(loop.points))
    for wishes in filter(None, ranks):
        if not free.size:
            break
        rows = np.array([weights.ravel() for weights, _ in wishes])
        left, sizes, right = np.linalg.svd(rows @ free)
        rank, misses = int((sizes > 1e-7).sum()), np.array([value for _, value in wishes]) - rows @ corners
        corners = corners + free @ right[:rank].T @ (misses @ left[:, :rank] / sizes[:rank])
        free = free @ right[rank:].T
    new = corners.reshape(-1, 2)
    new = np.where(abs(new - loop.corners()) < 1e-12 * diagonal(new), loop.corners(), new)
    if dot(chords(new), unit(chords(loop.corners()))).min() < 1e-6 * diagonal(new):
        raise Free2CADError(NO_ROOM)
    return loop.with_corners(new)


def are_met(loop: Outline, ranks: list[list[Wish]]) -> bool:
    corners = loop.corners()
    misses = (abs((weights * corners).sum() - value) for wishes in ranks for weights, value in wishes)
    return bool(max(misses, default=0.0) < 1e-9 * diagonal(corners))


def directions(loop: Outline, headings: np.ndarray, sides: list[int] | range) -> list[Wish]:
    return [(along(loop, k, left_of(headings[k])), 0.0) for k in sides]


def _staying(loop: Outline, sides: np.ndarray) -> list[Wish]:
    corners, normals = loop.corners(), left_of(unit(chords(loop.corners())))
    return [(at(loop, k, normals[k]), float(corners[k] @ normals[k])) for k in np.flatnonzero(sides).tolist()]


@lru_cache(maxsize=256)
def equal_sides(loop: Outline) -> list[tuple[int, int]]:
    """The pairs that were meant to be equal, the shortest first: their corners are alike too."""
    sides = chords(loop.corners())
    if len(sides) > MOST_CORNERS:
        return []
    before, lengths = np.roll(sides, 1, axis=0), norms(sides)
    turns = np.arctan2(cross2(before, sides), dot(before, sides))
    marks = np.column_stack(
        [np.sort([turns, np.roll(turns, -1)], axis=0).T, loop.bulges, lengths / lengths.max()]
    )
    alike = np.triu(abs(marks[:, None] - marks).max(axis=2) < _SAME, 1)
    return sorted(
        ((a, b) for a, b in np.argwhere(alike).tolist()), key=lambda pair: round(marks[pair[0], 3], 6)
    )


def relations(loop: Outline, headings: np.ndarray) -> list[list[Wish]]:
    """For each pair of sides that are in line, or equal, as they now head. Mirrored slants stay mirrored."""
    axes, square, found = rotation(loop.angle).T, is_square(loop), []
    corners, normals = loop.corners(), left_of(headings)
    level = abs(dot(corners[:, None] - corners, normals)) < _SAME * diagonal(corners)
    for a, b in np.argwhere(np.triu(level & square & (headings @ headings.T > 1 - PARALLEL**2), 1)).tolist():
        found.append([(at(loop, a, normals[a]) - at(loop, b, normals[a]), 0.0)])
    for a, b in equal_sides(loop):
        ways, (one, other) = [(headings[a], headings[b])], unit(chords(corners)[[a, b]]) @ axes.T
        if not square[a] and abs(abs(one) - abs(other)).max() < PARALLEL:
            ways = list(zip(axes * np.sign(one)[:, None], axes * np.sign(other)[:, None], strict=True))
        found.append([(along(loop, a, own) - along(loop, b, theirs), 0.0) for own, theirs in ways])
    return found


@lru_cache(maxsize=64)
def is_square(loop: Outline) -> np.ndarray:
    """Which sides run along the outline's own axes."""
    return abs(unit(chords(loop.corners())) @ rotation(loop.angle)).min(axis=1) < PARALLEL


def is_firm(loop: Outline) -> np.ndarray:
    """Which sides are square, or parallel to another."""
    headings = unit(chords(loop.corners()))
    return is_square(loop) | ((abs(cross2(headings[:, None], headings)) < PARALLEL).sum(axis=1) > 1)


def _outermost(loop: Outline) -> np.ndarray:
    """Which sides have the whole outline behind them."""
    corners = loop.corners()
    heights = cross2(unit(chords(corners))[:, None], corners - corners[:, None])
    return np.minimum(heights.max(axis=1), -heights.min(axis=1)) < PARALLEL * diagonal(corners)


@lru_cache(maxsize=64)
def walls(loop: Outline) -> list[tuple[int, int, np.ndarray]]:
    """The thinnest strips between parallel sides, in order: the sides, and a line across, (2, 2)."""
    corners = loop.corners()
    if not 4 < len(corners) <= MOST_CORNERS:
        return []
    headings, lengths = unit(chords(corners)), norms(chords(corners))
    inward, found = left_of(headings) * np.sign(signed_area(corners)), []
    for a, b in np.argwhere(np.triu(headings @ headings.T < PARALLEL**2 - 1)).tolist():
        gap, far = (corners[b] - corners[a]) @ inward[a], (corners[b] - corners[a]) @ headings[a]
        low, high = max(far - lengths[b], 0.0), min(far, lengths[a])
        if 0 < 1.5 * gap < high - low and not loop.bulges[a] and not loop.bulges[b]:
            start = corners[a] + headings[a] * (low + 2 * high) / 3
            found.append((float(gap), a, b, np.array([start, start + gap * inward[a]])))
    found.sort(key=lambda wall: wall[:3])
    return [wall[1:] for wall in found if wall[0] < SAME_WALL * found[0][0]]


def with_thickness(loop: Outline, thickness: float) -> Outline:
    """Walls grow inward, so that the outline's overall size stays."""
    headings = unit(chords(loop.corners()))
    across = [(a, b, unit(line[1] - line[0])) for a, b, line in walls(loop)]
    return solved(
        loop,
        directions(loop, headings, range(len(headings))),
        [(at(loop, b, way) - at(loop, a, way), thickness) for a, b, way in across],
        _staying(loop, _outermost(loop)),
    )


@lru_cache(maxsize=64)
def angles(loop: Outline) -> dict[int, float]:
    """Between the two straight sides, at each corner that is not square."""
    turns = abs(corner_turns(loop)).tolist()
    return {k: math.pi - turn for k, turn in enumerate(turns) if turn and abs(math.cos(turn)) > PARALLEL}


def with_angle(loop: Outline, corner: int, angle: float) -> Outline:
    """The corner's slanted side turns, with those that are parallel to it or mirror it."""
    headings, square, turn = unit(chords(loop.corners())), is_square(loop), corner_turns(loop)[corner]
    side = corner - 1 if square[corner] else corner
    change = (math.copysign(math.pi - angle, turn) - turn) * (1 if side == corner else -1)
    own = headings @ rotation(loop.angle)
    parallel, mirrored = (abs(cross2(own, own[side] * (1, way))) < PARALLEL for way in (1, -1))
    ways = parallel.astype(int) - mirrored
    if mirrored[corner] or mirrored[corner - 1]:  # the tip of a V opens to both sides
        change /= 2
    new = np.array([rotation(way * change) @ each for way, each in zip(ways, headings, strict=True)])
    return solved(
        loop,
        directions(loop, new, range(len(new))),
        _staying(loop, _outermost(loop) & square),
        *relations(loop, new),
        _staying(loop, ways == 0),
    )


def dragged(loop: Outline, corners: list[int], step: np.ndarray) -> Outline:
    """With one corner, or a side's two, moved. A slanted side that is parallel to no other may turn."""
    before, headings = loop.corners(), unit(chords(loop.corners()))
    moved = headings[[corners[0], corners[0] - (len(corners) == 1)]]
    outermost, facing_alike = _outermost(loop) & is_square(loop), (headings @ moved.T > 0.99).any(axis=1)
    axes = np.eye(2) if len(corners) == 1 else left_of(headings[corners[:1]])
    return solved(
        loop,
        [(at(loop, k, axis), float((before[k] + step) @ axis)) for k in corners for axis in axes],
        directions(loop, headings, np.flatnonzero(is_firm(loop)).tolist()),
        *([each] for each in _staying(loop, outermost & ~facing_alike)),
        *(relations(loop, headings) if len(before) <= MOST_CORNERS else ()),
        *([each] for each in _staying(loop, outermost & facing_alike)),
    )
