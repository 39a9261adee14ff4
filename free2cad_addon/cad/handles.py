"""What can be dragged on an operation, and the program that a drag gives."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import left_of, unit
from . import edits, outlines, pointing
from .dimensions import MOST_EDGES, Dimension, shown_span
from .evaluation import Result, attached
from .geometry import PARALLEL, box_of
from .holds import is_round
from .kinds import Extrusion, Revolution, Sweep
from .kinds.profiled import Profiled
from .parameters import size_name
from .pointing import Snap
from .profile import (
    Loop,
    Outline,
    Profile,
    Rectangle,
    Slot,
    angle_of,
    centre_of,
    chords,
    flatten,
    placed,
    rotation,
)
from .program import Program
from .surfaces import Flat

_CORNERS = Rectangle((0, 0), 2, 2).corners()


class Handle(NamedTuple):
    kind: Literal["depth", "size", "place", "corner", "side"]
    point: np.ndarray
    axes: np.ndarray  # the one or two directions that it moves in
    size: str = ""  # that it drags, or that a click on it types
    number: int = 0  # of its corner or side
    gain: float = 1.0

    @property
    def is_of_a_size(self) -> bool:
        return self.kind in ("depth", "size")


def handle_on(dimension: Dimension) -> Handle | None:
    name, start, end, _, gain = dimension
    return (
        Handle("size", end, unit(end - start)[None], name, gain=gain)
        if gain and (end - start).any()
        else None
    )


def handles_of(result: Result, index: int, number: int, toward: np.ndarray) -> list[Handle]:
    """Besides those on its dimensions. A body has them on the end that looks `toward` the viewer."""
    own, found = result.outcomes[index].operation, []
    if not isinstance(own, Profiled) or isinstance(own, Sweep):
        return []
    loop, plane = own.profile.loops[min(number, len(own.profile.holes))], own.plane
    if isinstance(own, Extrusion):
        first, last = own.by_height(*own.span)[0], shown_span(result, index)[1]
        way, centre = own.way * plane.normal, centre_of(own.profile.outer)
        if isinstance(outer := own.profile.outer, Outline) and (walls := outlines.walls(outer)):
            centre = walls[-1][2].mean(axis=0)  # the centre of an L is in mid-air
        tip = plane.to_world(np.append(centre, last))
        found.append(Handle("depth", tip, way[None], "depth", gain=1.0 + own.both_sides))
        plane = plane.shifted(plane.normal * (last if own.mode == "add" and way @ toward > 0 else first))
        if own.on or number:
            found.insert(0, Handle("place", plane.to_world(centre_of(loop)), plane.axes[:2]))
    if not is_round(loop) and len(corners := loop.corners()) <= 2 * MOST_EDGES:
        for k, (corner, side) in enumerate(zip(corners, chords(corners), strict=True)):
            across = left_of(unit(side)) @ plane.axes[:2]
            radius = size_name("corner_radius", number, k) if isinstance(loop, Outline) else ""
            if not isinstance(loop, Slot):
                found.append(
                    Handle("corner", plane.to_world(corner), plane.axes[:2], radius or "rounding", k)
                )
            if not loop.bulges[k]:
                size = "edge" if isinstance(loop, Outline) else ("height", "width")[k % 2]
                middle = plane.to_world(corner + side / 2)
                found.append(Handle("side", middle, across[None], size_name(size, number, k), k))
    return found


def dragged(
    result: Result, index: int, number: int, handle: Handle, to: np.ndarray, reach: float, step: float
) -> tuple[Program, Snap]:
    """With a handle moved to a point, or to what is within `reach` of that, or else by whole steps."""
    if handle.is_of_a_size:
        return _resized(result, index, handle, to, reach, step)
    own = result.outcomes[index].operation
    assert isinstance(own, Profiled)
    loops, number = list(own.profile.loops), min(number, len(own.profile.holes))
    move = _moved if handle.kind == "place" else _reshaped
    shift, snap = move(result, index, loops[number], handle, to, reach, step)
    if handle.kind != "place":
        loops[number] = _with_corners_moved(loops[number], handle, shift)
    else:
        loops = [placed(each, shift=shift) if number in (0, k) else each for k, each in enumerate(loops)]
    return _with_profile(result, index, Profile.of(loops)), snap


def _resized(
    result: Result, index: int, handle: Handle, to: np.ndarray, reach: float, step: float
) -> tuple[Program, Snap]:
    outcome, way = result.outcomes[index], handle.axes[0]
    now, travel, words = outcome.sizes[handle.size], float((to - handle.point) @ way), ""
    value = round((now + handle.gain * travel) / step) * step
    if handle.kind == "depth":
        faces = (each for tool in result.before(index).tools() for each in tool.surfaces.values())
        flats = [f.plane for f in faces if isinstance(f, Flat) and abs(f.plane.normal @ way) > 1 - PARALLEL]
        levels = [float((plane.origin - handle.point) @ way) for plane in flats]
        level = min(levels, key=lambda each: abs(each - travel), default=np.inf)
        if abs(level - travel) < reach:
            value, words = now + handle.gain * level, "Level with a face"
    value = float(f"{value if handle.size.startswith('spacing') else max(value, step):.12g}")
    place = handle.point + way * (value - now) / handle.gain
    return edits.set_size(result, index, handle.size, value), Snap(place, words=words)


def _moved(
    result: Result, index: int, loop: Loop, handle: Handle, to: np.ndarray, reach: float, step: float
) -> tuple[np.ndarray, Snap]:
    own = result.outcomes[index].operation
    assert isinstance(own, Extrusion)
    host = own.host_surface(result.before(index))
    if not isinstance(host, Flat):
        host = Flat(own.plane, host.points if host else own.plane.to_world(flatten(own.profile.outer)))
    snap = pointing.snapped(result, host, to, reach, step, index)
    return own.plane.to_local(snap.point)[:2] - centre_of(loop), snap


def _reshaped(
    result: Result, index: int, loop: Loop, handle: Handle, to: np.ndarray, reach: float, step: float
) -> tuple[np.ndarray, Snap]:
    """In line with another corner or an edge of its face; or else whole steps from the profile's own."""
    own = result.outcomes[index].operation
    assert isinstance(own, Profiled)
    plane = own.plane
    start, corners, turn = plane.to_local(handle.point), loop.corners(), rotation(angle_of(loop))
    host = own.host_surface(result.before(index)) if isinstance(own, Extrusion) else None
    targets = np.vstack([corners, *([box_of(plane.to_local(host.points)[:, :2])] if host else [])])
    shift, guides = np.zeros(2), []
    for way in turn.T if handle.kind == "corner" else handle.axes @ plane.axes[:2].T:
        places, wanted, was = targets @ way, plane.to_local(to)[:2] @ way, start[:2] @ way
        others = np.where(abs(places - was) > 1e-6 * step, places, np.inf)
        ends = places[: len(corners)].min(), places[: len(corners)].max()
        datum = ends[int(abs(ends[0] - was) < 1e-6 * step)]
        datum = 0.0 if isinstance(own, Revolution) and abs(way[0]) > 0.7 else datum
        place, best = datum + round((wanted - datum) / step) * step, abs(others - wanted).argmin()
        if abs(others[best] - wanted) < reach / 2:
            place = others[best]
            guides.append(np.append(targets[best], start[2]))
        shift += way * (place - was)
    end = start + np.append(shift, 0.0)
    lines = plane.to_world(np.array([[each, end] for each in guides])) if guides else pointing.NO_LINES
    return shift, Snap(plane.to_world(end), lines, "In line" * bool(guides))


def _with_corners_moved(loop: Loop, handle: Handle, shift: np.ndarray) -> Loop:
    corners = [handle.number, (handle.number + 1) % len(loop.bulges)][: 1 + (handle.kind == "side")]
    if isinstance(loop, Outline):
        return outlines.dragged(loop, corners, shift)
    if not isinstance(loop, Rectangle):
        raise Free2CADError("A round profile has no corners to drag.")
    turn, ways = rotation(loop.angle), np.sum([_CORNERS[k] for k in corners], axis=0) / len(corners)
    moves = shift @ turn * abs(ways)
    width, height = ((loop.width, loop.height) + moves * ways).tolist()
    if min(width, height) < 1e-6 * math.hypot(width, height):
        raise Free2CADError(outlines.NO_ROOM)
    return placed(replace(loop, width=width, height=height), shift=turn @ moves / 2)


def _with_profile(result: Result, index: int, profile: Profile) -> Program:
    """Held afresh where it now is. The sizes that the drag has changed are no longer typed."""
    outcome, earlier = result.outcomes[index], result.before(index)
    own = outcome.operation
    assert isinstance(own, Profiled)
    new = replace(own.loosened(outcome), profile=profile, name=result.program.operations[index].name)
    sizes = new.measured() | new.positions(earlier)
    changed = [n for n in sizes if not math.isclose(sizes[n], outcome.sizes.get(n, 0), abs_tol=1e-12)]
    new = new.with_typed(dict.fromkeys(changed))
    depth = dict(new.typed).get("depth")
    if isinstance(new, Extrusion):  # with a typed depth, no time goes on finding how it ends
        new = replace(new.with_typed({"depth": new.depth}), extent="blind")
    held = attached(new, earlier)
    if isinstance(held, Extrusion) and isinstance(own, Extrusion):  # it ends as it did, even in mid-air
        held = replace(held.with_typed({"depth": depth}), extent=own.extent, until=own.until)
    return result.program.with_operation(
        index, replace(held, strokes=result.program.operations[index].strokes)
    )
