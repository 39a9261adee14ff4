"""Guess what was meant from where things are: the face under a profile, and what holds it there.

This runs once, when an operation is made or migrated. Edits use only the references that it stores.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..sketch.polyline import diagonal, norms, on_circle, unit
from .compounds import OwnMesh
from .earlier import Earlier
from .geometry import FLUSH, PARALLEL, Plane, box_of, vector
from .holds import ACROSS, UP, face_place, frame_of, hold_for, is_round, own_place, share_of, support_for
from .parameters import POSITIONS
from .profile import Loop, Outline, Profile, angle_of, centre_of, chords, flatten, outward_normals
from .references import OUTLINE, Face, Hold, Side, Support
from .surfaces import Flat, Round, Surface
from .tools import Tool


@lru_cache(maxsize=1024)
def _real_faces(tool: Tool) -> dict[Face, Surface]:
    """Without the mouth of a cut, which is no face."""
    return {face: each for face, each in tool.surfaces.items() if tool.mode == "add" or face.name != "start"}


class Surroundings:
    """The earlier faces near some points, in a plane's coordinates."""

    def __init__(self, plane: Plane, points: np.ndarray, earlier: Earlier) -> None:
        self.plane, self.earlier = plane, earlier
        self.tolerance = FLUSH * max(earlier.size(), diagonal(points))
        self.by_face: dict[Face, Surface] = {}
        for tool in earlier.near(*map(vector, box_of(points))):
            self.by_face |= _real_faces(tool)
            if isinstance(own := tool.shape, OwnMesh):
                level = np.flatnonzero(abs(own.planes[1] @ plane.normal) > 1 - PARALLEL**2).tolist()
                self.by_face |= {own.faces[number]: own.flat(number) for number in level}
        self.faces, self.surfaces = list(self.by_face), list(self.by_face.values())
        starts = np.cumsum([0, *(len(each.points) for each in self.surfaces)])[:-1]
        local = plane.to_local(np.concatenate([np.empty((0, 3)), *(each.points for each in self.surfaces)]))
        self.low, self.high = np.minimum.reduceat(local, starts), np.maximum.reduceat(local, starts)
        self.box = box_of(plane.to_local(points))
        self.overlap = np.minimum(self.high, self.box[1]) - np.maximum(self.low, self.box[0])
        self.touching = (self.overlap >= -self.tolerance).all(axis=1)
        self.normals = (
            np.reshape([each.plane.normal for each in self.surfaces], (-1, 3)) @ plane.axes.T
        )  # or axes
        self.is_flat = np.array([isinstance(each, Flat) for each in self.surfaces], bool)
        self.is_level = norms(self.normals[:, :2]) < PARALLEL

    def level_at(self, height: float) -> Face | None:
        """The flat face at that height: one that looks the plane's way if there is one, then the most
        covered."""
        found = self.touching & self.is_flat & self.is_level & (abs(self.low[:, 2] - height) < self.tolerance)
        return self._best(found, np.zeros(len(found)))

    def _best(self, among: np.ndarray, distances: np.ndarray) -> Face | None:
        areas = self.overlap[:, :2].clip(0).prod(axis=1) / (np.ptp(self.box[:, :2], axis=0).prod() or 1.0)
        ranks = zip(
            self.normals[:, 2] > 0,
            -(distances / self.tolerance).round(),
            areas.round(4),
            range(len(among)),
            strict=True,
        )
        best = max((rank for rank, able in zip(ranks, among, strict=True) if able), default=None)
        return None if best is None else self.faces[best[-1]]

    def support(self, centre: np.ndarray) -> tuple[Support, float] | None:
        """The face that the plane lies on, or else the nearest that it is parallel to; and its height."""
        point, heights = self.plane.to_world(centre), self.low[:, 2].copy()
        face = self.level_at(0.0)
        if face is None:
            under = (self.overlap[:, :2] > self.tolerance).all(axis=1)
            able = under & self.is_flat & self.is_level & (self.normals[:, 2] > 0)
            for index in np.flatnonzero(under & self.touching & ~self.is_flat & ~self.is_level).tolist():
                surface = self.surfaces[index]
                frame = frame_of(surface, support_for(self.faces[index], surface, self.plane, point))
                heights[index] = self.plane.to_local(np.array(frame.origin))[2]
                able[index] = norms(frame.normal - self.plane.normal) < PARALLEL
            if not able.any():
                return None
            face = self.faces[np.where(able, abs(heights), np.inf).argmin()]
        height = float(heights[self.faces.index(face)])
        return support_for(face, self.by_face[face], self.plane, point), height * (
            abs(height) > self.tolerance
        )

    def axis_through(self, centre: np.ndarray) -> Face | None:
        """The latest round face whose axis runs through a point of the plane, along its normal."""
        for index in np.flatnonzero(~self.is_flat & self.is_level)[::-1].tolist():
            if (
                norms(self.plane.to_local(np.array(self.surfaces[index].plane.origin))[:2] - centre)
                < self.tolerance
            ):
                return self.faces[index]
        return None

    def flush_holds(self, loop: Loop) -> list[Hold]:
        """One for each straight side that lies on a face beside it."""
        if is_round(loop):
            return []
        corners = loop.corners()
        found: dict[tuple[int, int], Hold] = {}
        normals, straight = (
            outward_normals(corners),
            np.equal(loop.bulges, 0) & (norms(chords(corners)) > self.tolerance),
        )
        for index in np.flatnonzero(
            self.touching & self.is_flat & (abs(self.normals[:, 2]) < PARALLEL)
        ).tolist():
            normal, point = (
                unit(self.normals[index, :2]),
                self.plane.to_local(self.surfaces[index].points[0])[:2],
            )
            on_it = (
                straight
                & (abs((corners - point) @ normal) < self.tolerance)
                & (abs(normals @ normal) > 1 - PARALLEL**2)
            )
            for corner in np.flatnonzero(on_it).tolist():
                angle = _tidy_angle(math.atan2(normal[1], normal[0]))
                own = self._own(loop, corner, on_circle(np.array(angle)))
                place = round(own_place(loop, own, on_circle(np.array(angle))) / self.tolerance / 10)
                found.setdefault((round(angle / PARALLEL), place), Hold(angle, own, self.faces[index]))
        return list(found.values())

    def _own(self, loop: Loop, corner: int, direction: np.ndarray) -> str:
        place = loop.corners()[corner] @ direction
        ends = (
            end for end in ("low", "high") if abs(own_place(loop, end, direction) - place) < self.tolerance
        )
        return next(ends, f"corner {corner}")


def _tidy_angle(angle: float) -> float:
    """From 0 up to a half turn, and exactly on an axis if it is nearly so."""
    quarters = round(angle / UP)
    return (ACROSS, UP)[quarters % 2] if abs(angle - quarters * UP) < PARALLEL else angle % math.pi


def holds_of(profile: Profile, around: Surroundings, host: Face | None) -> tuple[Hold, ...]:
    holds = _outer_holds(profile.outer, around, host)
    points, turn = around.plane.to_world(flatten(profile.outer)), angle_of(profile.outer)
    outline = Flat(
        around.plane.shifted(centre_of(profile.outer) @ around.plane.axes[:2]),
        points,
        is_round(profile.outer),
    )
    for number, loop in enumerate(profile.holes, 1):
        for axis in (0, 1):
            holds += _on_axis(loop, number, axis, turn, around, OUTLINE, outline)
    return tuple(sorted(holds, key=lambda hold: (hold.loop, hold.angle)))


def _outer_holds(loop: Loop, around: Surroundings, host: Face | None) -> list[Hold]:
    flush, axis = around.flush_holds(loop), around.axis_through(centre_of(loop))
    if axis is not None and not flush and not isinstance(loop, Outline):
        return [Hold(angle, "centre", axis, "centre") for angle in (ACROSS, UP)]
    groups: dict[float, list[Hold]] = defaultdict(list)
    for hold in flush:
        angle = next(
            (each for each in groups if abs(each - (hold.angle or 0.0)) < PARALLEL), hold.angle or 0.0
        )
        groups[angle].append(replace(hold, angle=angle))
    if host is None:
        return [hold for angle in list(groups)[:2] for hold in groups[angle]] or _on_ground(loop, around)
    angles = sorted(groups, key=lambda angle: (angle not in (ACROSS, UP), -len(groups[angle])))[:2]
    while len(angles) < 2:
        angles.append(UP if angles and abs(math.sin(angles[0])) < 0.7 else ACROSS)
    holds = []
    for angle in angles:
        flush = groups[angle]
        if angle in (ACROSS, UP):
            own = _on_axis(loop, 0, int(angle == UP), 0.0, around, host, around.by_face[host])
            firm = [
                hold
                for hold in own
                if hold.size and hold.own != "centre" and hold.distance * share_of(hold) <= 0
            ]
            flush = firm + [hold for hold in flush if all(hold.own != each.own for each in firm)] or own
        holds += flush
    return holds


def _on_axis(
    loop: Loop, number: int, axis: int, turn: float, around: Surroundings, host: Face, surface: Surface
) -> list[Hold]:
    """The edges that it is flush with or overhangs; else the middle, the axis of a round face, or the
    nearer edge."""
    angle, plane = (ACROSS, UP)[axis], around.plane
    direction = on_circle(np.array(angle + turn)).round(15)
    world = direction @ plane.axes[:2]

    def measured(hold: Hold) -> Hold:
        distance = (
            own_place(loop, hold.own, direction)
            + float(world @ plane.origin)
            - face_place(surface, hold.side, world)
        )
        return replace(hold, distance=distance if abs(distance) > around.tolerance else 0.0)

    def about(own: str, side: Side) -> Hold:
        return measured(Hold(angle, own, host, side, loop=number))

    margins = [measured(hold) for name in POSITIONS[axis][:2] if (hold := hold_for(name, loop, number, host))]
    has_axis = abs(world @ surface.plane.normal) < PARALLEL if isinstance(surface, Round) else surface.is_disc
    outside = [hold for hold in margins if hold.distance * share_of(hold) <= 0 and hold.own != "centre"]
    if outside and not (has_axis and len(outside) < 2) and not number:
        return outside
    own = "middle" if isinstance(loop, Outline) else "centre"
    if has_axis:
        return [about(own, "centre")]
    centred = [hold for hold in (about(own, "middle"), about(own, "centre")) if not hold.distance]
    return centred[:1] or [min(margins, key=lambda hold: hold.distance * share_of(hold))]


def _on_ground(loop: Loop, around: Surroundings) -> list[Hold]:
    """An upright profile that stands on the ground stays on it."""
    up = around.plane.axes[:2, 2]
    if norms(up) < 1 - PARALLEL or is_round(loop):
        return []
    angle = _tidy_angle(math.atan2(up[1], up[0]))
    own = "low" if on_circle(np.array(angle)) @ up > 0 else "high"
    lowest = around.plane.to_world(flatten(loop))[:, 2].min()
    return [Hold(angle, own, None)] if abs(lowest) < around.tolerance else []


def anchors_of(points: np.ndarray, around: Surroundings, axis: Face | None) -> tuple[Hold, ...]:
    """For a body that stands on no face: along each of its plane's axes, the nearest place on a face that it
    touches. `axis` is a round face whose axis is the plane's v."""
    plane, holds = around.plane, []
    touched = np.flatnonzero(around.touching).tolist()
    for index, angle in enumerate((ACROSS, UP, None)):
        direction, (low, high) = plane.axes[index], around.box[:, index]
        if axis is not None and index != 1:
            holds.append(Hold(angle, "centre", axis, "centre"))
            continue
        sides: tuple[Side, ...] = ("middle", "low", "high")
        options = [
            Hold(
                angle,
                own,
                around.faces[face],
                side,
                float(place + direction @ plane.origin - face_place(around.surfaces[face], side, direction)),
            )
            for own, place in (("centre", 0.0), ("low", low), ("high", high))[index == 1 :]
            for face in touched
            for side in sides
        ]
        best = min(options, key=lambda hold: round(abs(hold.distance) / around.tolerance), default=None)
        holds += (
            [replace(best, distance=best.distance * (abs(best.distance) > around.tolerance))] if best else []
        )
    return tuple(holds)
