"""Put a plane on its face, and a profile where its holds say."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..sketch.polyline import unit
from . import loop_sizes
from .earlier import Earlier
from .geometry import PARALLEL, Plane, box_of, cross, vector
from .operation import Values
from .parameters import POSITIONS, size_name, split_name
from .profile import Circle, Loop, Profile, RegularPolygon, angle_of, centre_of, flatten, placed, rotation
from .references import OUTLINE, Face, Hold, Side, Support
from .surfaces import Flat, Surface

ACROSS, UP = 0.0, math.pi / 2
_SHARES = {"right": -1.0, "top": -1.0, "circle": 0.5}  # of the size, that a hold's distance is
_MARGINS: dict[str, Side] = {"left": "low", "right": "high", "bottom": "low", "top": "high"}


def frame_of(surface: Surface, support: Support) -> Plane:
    return surface.plane if isinstance(surface, Flat) else surface.tangent(support.around, support.along)


def support_for(face: Face, surface: Surface, plane: Plane, point: np.ndarray) -> Support:
    """How a plane lies on a face, near a point."""
    support = (
        Support(face)
        if isinstance(surface, Flat)
        else Support(face, None, False, *surface.facing(plane.normal, point))
    )
    frame = frame_of(surface, support)
    x, y, _ = frame.axes @ plane.u
    return replace(support, turn=math.atan2(y, x), back=bool(frame.normal @ plane.normal < 0))


@lru_cache(maxsize=256)
def seated(plane: Plane, support: Support, surface: Surface) -> Plane:
    """The plane on its face, as that is now."""
    frame = frame_of(surface, support)
    axes, turn = frame.axes, support.turn or 0.0
    u, normal = np.array([math.cos(turn), math.sin(turn)]) @ axes[:2], axes[2] * (-1 if support.back else 1)
    if math.dist(u, plane.u) + math.dist(normal, plane.normal) > 1e-12:
        u, v = unit(np.array([u, cross(normal, u)]).round(15)) + 0.0
        plane = Plane(plane.origin, vector(u), vector(v))
    return plane.shifted(plane.normal * plane.to_local(np.array(frame.origin))[2])


def place_on(coordinates: np.ndarray, centre: float, place: str) -> float:
    if place == "centre":
        return centre
    if place == "middle":
        return float(coordinates.min() + coordinates.max()) / 2
    return float(coordinates.min() if place == "low" else coordinates.max())


def own_place(loop: Loop, place: str, direction: np.ndarray) -> float:
    if place.startswith("corner"):
        return float(loop.corners()[int(place.split()[1]) % len(loop.bulges)] @ direction)
    if place == "centre":
        return float(centre_of(loop) @ direction)
    return place_on(flatten(loop) @ direction, 0.0, place)


def face_place(surface: Surface, side: Side, direction: np.ndarray) -> float:
    return _face_place(surface, side, direction.tobytes())


@lru_cache(maxsize=1024)  # many features are held to one face
def _face_place(surface: Surface, side: Side, way: bytes) -> float:
    direction = np.frombuffer(way)
    return place_on(surface.points @ direction, float(direction @ surface.plane.origin), side)


def direction_of(hold: Hold, profile: Profile) -> np.ndarray:
    angle = (hold.angle or 0.0) + angle_of(profile.outer) * (hold.face == OUTLINE)
    return _direction(angle)


@lru_cache(maxsize=64)
def _direction(angle: float) -> np.ndarray:
    return np.array([round(math.cos(angle), 15), round(math.sin(angle), 15)])


def datum_of(hold: Hold, plane: Plane, profile: Profile, earlier: Earlier) -> float | None:
    """Where the place that it is held to lies along its direction, in the plane's coordinates."""
    direction = direction_of(hold, profile)
    if hold.face == OUTLINE:
        return own_place(profile.outer, hold.side, direction)
    world = direction @ plane.axes[:2]
    if hold.face is None:
        return -float(world @ plane.origin)
    surface = earlier.surface(hold.face, "holds it")
    return None if surface is None else face_place(surface, hold.side, world) - float(world @ plane.origin)


def distance_of(hold: Hold, plane: Plane, profile: Profile, earlier: Earlier) -> float | None:
    """What the hold's distance measures now."""
    datum = datum_of(hold, plane, profile, earlier)
    return (
        None
        if datum is None
        else own_place(profile.loops[hold.loop], hold.own, direction_of(hold, profile)) - datum
    )


def share_of(hold: Hold) -> float:
    return _SHARES.get(split_name(hold.size)[0], 1.0)


def is_round(loop: Loop) -> bool:
    return isinstance(loop, Circle | RegularPolygon)


def hold_for(name: str, loop: Loop, number: int, host: Face | None) -> Hold | None:
    """The hold that a position such as "left" stands for, at no distance; None if there is no face."""
    angle, size = ACROSS if name in POSITIONS[0] else UP, size_name(name, number)
    if name not in _MARGINS:
        return Hold(angle, "centre", None, size=size, loop=number)
    face, side = OUTLINE if number else host, _MARGINS[name]
    return face and Hold(angle, "centre" if is_round(loop) else side, face, side, size=size, loop=number)


def positions_of(plane: Plane, profile: Profile, host: Surface | None) -> Values:
    """What each of `hold_for`'s holds would measure."""
    found, origin = {}, (plane.axes[:2] @ plane.origin).tolist()
    frame = None if host is None else _extent_on(plane, host)
    for number, loop in enumerate(profile.loops):
        centre = centre_of(loop).tolist()
        own = _extent(loop, angle_of(profile.outer) if number else 0.0)
        if number == 1:
            frame = box_of(flatten(profile.outer) @ rotation(angle_of(profile.outer))).tolist()
        for axis, (low, high, absolute) in enumerate(POSITIONS):
            if frame is not None:
                found[size_name(low, number)] = own[0][axis] - frame[0][axis]
                found[size_name(high, number)] = frame[1][axis] - own[1][axis]
            found[size_name(absolute, number)] = centre[axis] + origin[axis]
    return found


@lru_cache(maxsize=1024)
def _extent(loop: Loop, turn: float) -> list[list[float]]:
    return box_of((centre_of(loop)[None] if is_round(loop) else flatten(loop)) @ rotation(turn)).tolist()


@lru_cache(maxsize=256)
def _extent_on(plane: Plane, surface: Surface) -> list[list[float]]:
    return box_of(plane.to_local(surface.points)).tolist()


def is_across(one: Hold, other: Hold) -> bool:
    return abs(math.sin((one.angle or 0.0) - (other.angle or 0.0))) > PARALLEL


def with_holds(holds: Iterable[Hold], new: tuple[Hold, ...]) -> tuple[Hold, ...]:
    """New holds of one loop in place of those on their direction. Two directions place it, so a third
    goes."""
    others = [hold for hold in holds if hold.loop != new[0].loop]
    own = [hold for hold in holds if hold.loop == new[0].loop and all(is_across(hold, each) for each in new)]
    squarest = max(
        own, key=lambda hold: abs(math.sin((hold.angle or 0.0) - (new[0].angle or 0.0))), default=new[0]
    )
    kept = [] if is_across(new[0], new[-1]) else [hold for hold in own if not is_across(hold, squarest)]
    return tuple(sorted([*others, *kept, *new], key=lambda hold: (hold.loop, hold.angle)))


def held(
    plane: Plane, profile: Profile, holds: tuple[Hold, ...], values: Values, earlier: Earlier
) -> tuple[Profile, tuple[Hold, ...]]:
    """The profile at its typed sizes and in its place, and the holds with their distances now.

    Two holds on one direction stretch it, but a typed size wins, and is then centred between them.
    """
    holds = tuple(
        replace(hold, distance=values[hold.size] * share_of(hold)) if hold.size in values else hold
        for hold in holds
        if hold.loop < len(profile.loops)
    )

    def misses(figure: Profile, own: Iterable[Hold]) -> dict[Hold, float]:
        found = {hold: distance_of(hold, plane, figure, earlier) for hold in own}
        return {hold: hold.distance - now for hold, now in found.items() if now is not None}

    groups: dict[tuple[int, float | None], list[Hold]] = defaultdict(list)
    for hold in holds:
        groups[hold.loop, hold.angle].append(hold)
    for (number, _), own in groups.items():
        if not number and len(own) > 1 and len(moves := misses(profile, own)) > 1:
            direction = direction_of(own[0], profile)
            places = np.array([own_place(profile.outer, hold.own, direction) for hold in moves])
            profile = loop_sizes.stretched(profile, direction, places, np.array(list(moves.values())))
    # A turn is about the centre, so a distance that was not typed is kept as it would be without the turn.
    unturned = loop_sizes.resized(profile, values)
    profile = loop_sizes.turned(unturned, values)
    is_turned, loops = profile != unturned, list(profile.loops)
    for number in sorted({number for number, _ in groups}):
        rows, wanted = [], []
        for own in (each for (loop, _), each in groups.items() if loop == number):
            figure = Profile.of(loops) if own[0].size in values or not is_turned else unturned
            if moves := misses(figure, own):
                rows.append(direction_of(own[0], profile))
                wanted.append(sum(moves.values()) / len(moves))
        shift = _solved(np.array(rows), np.array(wanted))
        for each in [number] if number else range(len(loops)):
            loops[each] = placed(loops[each], shift=shift)
    profile = Profile.of(loops)
    if is_turned:
        moves = misses(profile, holds)
        holds = tuple(replace(hold, distance=hold.distance - moves.get(hold, 0.0)) for hold in holds)
    return profile, holds


def _solved(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    if len(rows) < 2 or (len(rows) == 2 and abs(rows[0] @ rows[1]) < 1e-12):
        return wanted @ rows.reshape(-1, 2)
    return np.linalg.lstsq(rows, wanted, rcond=1e-3)[0]
