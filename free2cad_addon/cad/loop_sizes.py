"""A profile's sizes as people measure them: read them, or make the profile that has others."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import cross2, diagonal, norms, unit
from . import outlines
from .outline_fitting import PRECEDENCE, Key, fitted, outward
from .parameters import NUMBERED, size_name, split_name
from .profile import (
    Circle,
    Loop,
    Outline,
    Profile,
    Rectangle,
    RegularPolygon,
    Slot,
    centre_of,
    chords,
    corner_turns,
    flatten,
    placed,
    radii_of,
    rotation,
)

Values = dict[str, float]


def sizes_of(profile: Profile) -> Values:
    return {
        size_name(name, number): value
        for number, loop in enumerate(profile.loops)
        for name, value in _own(loop).items()
    }


@lru_cache(maxsize=1024)
def _own(loop: Loop) -> Values:
    if isinstance(loop, Circle):
        return {"diameter": 2 * loop.radius}
    found = {"rounding": loop.rounding, "rotation": _rotation(loop)}
    if isinstance(loop, RegularPolygon):
        return {"diameter": 2 * loop.radius, "sides": loop.sides} | found
    if isinstance(loop, Slot) or not corner_turns(loop).any():
        del found["rounding"]
    if isinstance(loop, Rectangle):
        return {"width": loop.width, "height": loop.height} | found
    width, height = np.ptp(flatten(loop) @ rotation(loop.angle), axis=0).tolist()
    edges = {
        size_name("edge", 0, k): length for k, length in enumerate(norms(chords(loop.corners())).tolist())
    }
    return {"width": width, "height": height} | edges | found


def derived_sizes(profile: Profile) -> Values:
    """Other ways to size a free outline: its walls' thickness, its corners' angles and radii, and how far
    its slanted sides run and rise."""
    loop = profile.outer
    if not isinstance(loop, Outline) or len(loop.points) > outlines.MOST_CORNERS:
        return {}
    walls = [float(norms(line[1] - line[0])) for _, _, line in outlines.walls(loop)]
    found = {"thickness": walls[0]} if walls else {}
    found |= {size_name("corner_angle", 0, k): angle for k, angle in outlines.angles(loop).items()}
    spans = abs(chords(loop.corners()) @ rotation(loop.angle)).tolist()
    for k in np.flatnonzero(~outlines.is_square(loop)).tolist():
        found |= {size_name("run", 0, k): spans[k][0], size_name("rise", 0, k): spans[k][1]}
    corners, radii = np.flatnonzero(corner_turns(loop)).tolist(), radii_of(loop).tolist()
    return found | {size_name("corner_radius", 0, k): radii[k] for k in corners}


def replaced_by(profile: Profile, name: str) -> list[str]:
    """The sizes that give way when this one is typed: to a thickness, the ends of the walls."""
    if name != "thickness" or not isinstance(loop := profile.outer, Outline):
        return []
    count, sides = len(loop.points), [pair for a, b, _ in outlines.walls(loop) for pair in ((a, b), (b, a))]
    return [size_name("edge", 0, (a + 1) % count) for a, b in sides if (b - a) % count == 2]


def _rotation(loop: Loop) -> float:
    if isinstance(loop, Outline):
        return math.atan2(*chords(loop.corners())[0, ::-1])
    return getattr(loop, "angle", 0.0)


def resized(profile: Profile, values: Values) -> Profile:
    """Each loop keeps its centre, or an outline the most of its corners. Rotations are left to `turned`."""
    wanted: dict[int, dict[Any, float]] = defaultdict(dict)
    for full, value in values.items():
        name, number, edge = split_name(full)
        wanted[number][(name, edge) if name in NUMBERED else name] = value
    return Profile.of(
        _resized(loop, wanted[n]) if wanted[n] else loop for n, loop in enumerate(profile.loops)
    )


def _resized(loop: Loop, wanted: dict[Any, float]) -> Loop:
    if isinstance(loop, Outline):
        loop = _outline_resized(loop, wanted)
    changes: dict[str, Any] = {
        n: wanted[n] for n in ("width", "height", "rounding", "sides") if n in wanted and n in vars(loop)
    }
    if "diameter" in wanted and isinstance(loop, Circle | RegularPolygon):
        changes["radius"] = wanted["diameter"] / 2
    return replace(loop, **changes) if changes else loop


def _outline_resized(drawn: Outline, wanted: dict[Any, float]) -> Outline:
    """Each size in turn changes as little as it can; then those that have undone one another are met
    together."""
    loop, count, inner = drawn, len(drawn.points), wanted.get("inner_radius", 0.0)
    typed: dict[Key, float] = {(key, 0) if isinstance(key, str) else key: v for key, v in wanted.items()}
    edges, angles, radii, diameters = (
        {number: value for (own, number), value in typed.items() if own == name and number < count}
        for name in ("edge", "corner_angle", "corner_radius", "corner_diameter")
    )
    if "thickness" in wanted:
        loop = outlines.with_thickness(loop, wanted["thickness"])
    if radii:
        own = dict(enumerate(loop.radii)) | radii
        loop = replace(loop, radii=tuple(own.get(k, 0.0) for k in range(count)))
    pairs = [pair for a, b in outlines.equal_sides(drawn) for pair in ((a, b), (b, a))] if edges else []
    edges = {other: edges[edge] for edge, other in pairs if edge in edges} | edges
    for edge, length in sorted(edges.items()):
        loop = _with_edge(loop, edge, length, set(edges))
    for corner, diameter in diameters.items():
        places = drawn.corners() @ outward(drawn)
        if places[corner] > places.max() - 1e-9 * np.ptp(places) and diameter / 2 > inner:
            loop = _with_extent(loop, outward(drawn), diameter / 2 - inner, set(edges))
    for axis, name in enumerate(("width", "height")):
        if name in wanted:
            loop = _with_extent(loop, rotation(loop.angle)[:, axis], wanted[name], set(edges))
    for corner in sorted(angles.keys() & outlines.angles(loop).keys()):
        loop = outlines.with_angle(loop, corner, angles[corner])
    typed = {key: value for key, value in typed.items() if key[0] in PRECEDENCE and key[1] < count}
    if not typed or count > outlines.MOST_CORNERS:
        return loop
    try:
        return fitted(drawn, loop, typed, inner)
    except Free2CADError:
        if any(name in ("run", "rise", "corner_diameter") for name, _ in typed):
            raise  # nothing above has met those
        return loop


def turned(profile: Profile, values: Values) -> Profile:
    """Each loop turned about its centre. Openings turn with the outline."""
    loops = list(profile.loops)
    for number, loop in enumerate(loops):
        if (name := size_name("rotation", number)) in values and (turn := values[name] - _rotation(loop)):
            shift = centre_of(loop) - rotation(turn) @ centre_of(loop)
            for each in [number] if number else range(len(loops)):
                loops[each] = placed(loops[each], angle=turn, shift=shift)
    return Profile.of(loops)


def _with_edge(loop: Outline, edge: int, length: float, fixed: set[int]) -> Outline:
    """Every edge keeps its direction; one parallel edge, or else two others, change to close the loop."""
    lengths, headings = norms(chords(loop.corners())), unit(chords(loop.corners()))
    if math.isclose(lengths[edge], length, rel_tol=1e-12):
        return loop
    gap, count = (lengths[edge] - length) * headings[edge], len(lengths)
    apart = {other: min((other - edge) % count, (edge - other) % count) for other in range(count)}
    others = sorted(set(apart) - {edge}, key=lambda other: (apart[other], -lengths[other]))
    choices: list[tuple[int, ...]] = [(o,) for o in others if abs(cross2(headings[o], headings[edge])) < 1e-6]
    choices += [
        (a, b) for a, b in combinations(others[:12], 2) if abs(cross2(headings[a], headings[b])) > 0.05
    ]
    for giving in map(list, sorted(choices, key=lambda choice: len(fixed.intersection(choice)))):
        new = lengths.copy()
        new[edge] = length
        new[giving] += np.linalg.lstsq(headings[giving].T, gap, rcond=None)[0]
        if new.min() > 1e-6 * new.max():
            sides = headings * new[:, None]
            corners = np.cumsum(sides, axis=0) - sides
            shifts = loop.corners() - corners
            staying = (norms(shifts[:, None] - shifts) < 1e-9 * new.max()).sum(axis=1).argmax()
            return loop.with_corners(corners + shifts[staying])
    raise Free2CADError(f"The outline cannot close with edge {edge + 1} at that length.")


def _with_extent(loop: Outline, direction: np.ndarray, extent: float, fixed: set[int]) -> Outline:
    """Stretched across one line: one that crosses no typed, slanted or round edge, so that walls keep their
    thickness. An outline with no room for that is scaled."""
    corners = loop.corners()
    places, sides = corners @ direction, chords(corners)
    growth = extent - float(np.ptp(flatten(loop) @ direction))
    if abs(growth) < 1e-12 * extent:
        return loop
    levels = np.sort(places)
    gaps, middles = np.diff(levels), (levels[1:] + levels[:-1]) / 2
    costs = 4 * np.isin(np.arange(len(sides)), list(fixed)) + (abs(cross2(unit(sides), direction)) > 1e-6)
    costs += 2 * np.not_equal(loop.bulges, 0)
    crossed = (places > middles[:, None]) != (np.roll(places, -1) > middles[:, None])
    roomy = np.flatnonzero(np.minimum(gaps, gaps + growth) > 1e-6 * diagonal(corners)).tolist()
    if roomy:
        best = min(roomy, key=lambda k: (crossed[k] @ costs, -gaps[k]))
        is_even = np.allclose(gaps, gaps[::-1], rtol=0, atol=1e-9 * extent)  # then equal sides stay equal
        lines = middles[[best, -1 - best] if is_even else [best]]
        shares = (places > lines[:, None]).mean(axis=0) - 0.5
    else:
        shares = (places - levels[[0, -1]].mean()) / (np.ptp(levels) or 1.0)
    for _ in range(20):  # an arc that is stretched bulges more
        loop = loop.with_corners(loop.corners() + np.outer(shares * growth, direction))
        if abs(growth := extent - float(np.ptp(flatten(loop) @ direction))) < 1e-10 * extent:
            break
    return loop


def stretched(profile: Profile, direction: np.ndarray, places: np.ndarray, moves: np.ndarray) -> Profile:
    """Each corner and opening moved along a direction as the nearest of some places on it is."""

    def move(points: np.ndarray) -> np.ndarray:
        return np.outer(moves[abs((points @ direction)[:, None] - places).argmin(axis=1)], direction)

    loop = profile.outer
    if isinstance(loop, Outline):
        loop = loop.with_corners(loop.corners() + move(loop.corners()))
    elif isinstance(loop, Rectangle) and abs(along := direction @ rotation(loop.angle)).min() < 1e-6:
        low, high = moves[[places.argmin(), places.argmax()]].tolist()
        width, height = (loop.width, loop.height) + (abs(along) > 0.5) * (high - low)
        loop = placed(
            replace(loop, width=float(width), height=float(height)), shift=direction * (low + high) / 2
        )
    else:
        return profile
    if (np.diff((places + moves)[places.argsort()]) <= 0).any():
        raise Free2CADError("The faces that it stretches between leave it no room.")
    return Profile(loop, tuple(placed(hole, shift=move(centre_of(hole)[None])[0]) for hole in profile.holes))
