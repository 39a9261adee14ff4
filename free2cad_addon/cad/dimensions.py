"""Where each kind's sizes lie on the model, in the order in which Tab visits them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, singledispatch
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..sketch.polyline import dot, left_of, norms, on_circle, unit
from . import outlines
from .blends import Blend
from .bodies import to_mesh
from .compounds import Copies
from .earlier import Earlier
from .evaluation import Result
from .geometry import Mesh, Plane, box_of, moved
from .holds import is_round
from .kinds import Extrusion, Hole, Lid, Pattern, Revolution, Shell, Sweep
from .kinds.blend import EdgeBlend
from .kinds.profiled import Profiled
from .operation import Operation
from .outline_fitting import OVERALL, PRECEDENCE, Key, independent, outward
from .parameters import NUMBERED, POSITIONS, size_name, split_name
from .profile import Loop, Outline, angle_of, centre_of, chords, flatten, rotation, signed_area
from .references import Face
from .tools import Tool, Tools, solid_of

MOST_EDGES = 12  # of an outline: more would bury it in labels, and they are in the panel


class Dimension(NamedTuple):
    """One place where a size can be shown. Where there are several, the view decides."""

    name: str
    start: np.ndarray
    end: np.ndarray  # the same as the start, for a count or an angle
    aside: np.ndarray | None = None  # the way to set its line off from the part
    gain: float = 0.0  # how much the size grows as its end is dragged along it; 0 if it has no handle


class Dragged(NamedTuple):
    """During a drag, only the sizes that it changes are shown, of those that were shown before it."""

    names: frozenset[str]
    before: Result


class _Wanted(NamedTuple):
    result: Result
    at_rest: Result  # which decides a free outline's sizes
    number: int  # of the operation
    loop: int
    sorts: set[str]  # of size, such as "edge". A drag shows few, and has no time to place the others

    def any_of(self, *sorts: str) -> bool:
        return not self.sorts.isdisjoint(sorts)


@lru_cache(maxsize=256)
def _taken_away(tool: Tool, near: Tools) -> Mesh:
    cut = tool.body.solid ^ solid_of(near)
    return tool.body.mesh if cut.is_empty() else to_mesh(cut)


def effects_of(result: Result, index: int) -> list[Mesh]:
    """What an operation adds, and of a cut only the material that it takes away."""
    return [
        tool.body.mesh if tool.mode == "add" else _taken_away(tool, result.near.get(tool, ()))
        for tool in result.outcomes[index].tools
    ]


def dimensions_of(
    result: Result, index: int, loop: int = 0, also: str = "", dragged: Dragged | None = None
) -> list[Dimension]:
    """The sizes that follow from something else come last. One that is `also` wanted is shown as if typed."""
    outcome = result.outcomes[index]
    operation = outcome.operation.with_typed({also: outcome.sizes.get(also)}) if also else outcome.operation
    names = {name for name in outcome.sizes if dragged is None or name in dragged.names}
    wanted = _Wanted(
        result, dragged.before if dragged else result, index, loop, {split_name(name)[0] for name in names}
    )
    found = [each for each in _places(operation, wanted) if each.name in names]
    following = given_sizes(result, index)
    return sorted(found, key=lambda each: each.name in following)


@lru_cache(maxsize=4)
def given_sizes(result: Result, index: int) -> set[str]:
    """Those that nothing holds: they only say how the operation has come out."""
    operation, sizes = result.outcomes[index].operation, result.outcomes[index].sizes
    positions = {name for name in sizes if split_name(name)[0] in POSITIONS[0] + POSITIONS[1]}
    held = {hold.size for hold in getattr(operation, "holds", ())}
    return (operation.given() | positions) - held - dict(operation.typed).keys()


def _point(name: str, place: np.ndarray) -> Dimension:
    return Dimension(name, place, place)


@singledispatch
def _places(operation: Operation, wanted: _Wanted) -> Iterator[Dimension]:
    yield from ()


def _on_planes(flat: list[Dimension], planes: list[Plane]) -> Iterator[Dimension]:
    """From a plane's own two coordinates."""
    rows = np.array([(e.start, e.end, e.start if e.aside is None else e.aside) for e in flat])
    for plane in planes if flat else ():
        points = rows @ plane.axes[:2]
        points[:, :2] += plane.origin
        for each, (start, end, aside) in zip(flat, points, strict=True):
            yield Dimension(each.name, start, end, None if each.aside is None else aside, each.gain)


def _of_profile(own: Profiled, planes: list[Plane], number: int, wanted: _Wanted) -> Iterator[Dimension]:
    """On any of these planes."""
    loop = own.profile.loops[number]
    if is_round(loop):
        name, centre = size_name("diameter", number), centre_of(loop)
        arms = own.measured()[name] / 2 * _DIAGONALS if wanted.any_of("diameter") else ()
        yield from _on_planes([Dimension(name, centre - a, centre + a, gain=2.0) for a in arms], planes)
    elif wanted.any_of("width", "height", "rounding", "thickness", *NUMBERED):
        rest, index = wanted.at_rest, wanted.number
        shown = own if rest is wanted.result else rest.outcomes[index].operation
        keys = _free_sizes(shown, rest.program.operations[index], number)
        yield from _on_planes(list(_overall(own, keys, number)), planes)
        if isinstance(loop, Outline):
            yield from _on_planes(list(_of_outline(own, loop, keys, number)), planes)


def _overall(own: Profiled, keys: list[Key], number: int) -> Iterator[Dimension]:
    loop, typed = own.profile.loops[number], dict(own.typed)
    rims = [k for name, k in keys if name == "corner_diameter"]
    for k, rim in zip(rims, loop.corners()[rims], strict=True):
        yield Dimension(size_name("corner_diameter", 0, k), rim * (-1, 1), rim)
    if isinstance(loop, Outline) and ("thickness", 0) in keys:
        yield from (Dimension("thickness", across[0], across[1]) for _, _, across in outlines.walls(loop)[:1])
    turn = rotation(angle_of(loop))
    box = box_of(points := flatten(loop) @ turn)
    on_box = (abs(points - box[:, None]) <= 1e-8 + 1e-5 * abs(box[:, None]))[..., ::-1]
    spans = np.where(on_box, points, -np.inf).max(axis=1) - np.where(on_box, points, np.inf).min(axis=1)
    for axis, (name, lengths) in enumerate(zip(("width", "height"), spans.T.tolist(), strict=True)):
        if name == "width" and rims and name not in typed:
            continue
        for side in (k for k in (0, 1) if lengths[k] >= 0.99 * max(lengths)):  # where it has a long side
            ends = box.copy()
            ends[:, 1 - axis] = box[side, 1 - axis]
            start, end = ends @ turn.T
            yield Dimension(size_name(name, number), start, end, turn[:, 1 - axis] * (2 * side - 1))
    if getattr(loop, "rounding", 0) or size_name("rounding", number) in typed:
        yield _point(size_name("rounding", number), loop.corners()[0])


_DIAGONALS = on_circle(np.radians([45.0, 135, 225, 315]))


@lru_cache(maxsize=4)
def _free_sizes(own: Operation, stored: Operation, number: int) -> list[Key]:
    """Of a free outline: those typed, and just enough others to decide its shape. Its overall size, or a
    turned one's largest diameter, is always shown."""
    assert isinstance(own, Profiled) and isinstance(stored, Profiled)
    loop, drawn = own.profile.loops[number], stored.profile.loops[number]
    if not isinstance(loop, Outline) or not isinstance(drawn, Outline):
        return []
    count, square = len(loop.points), outlines.is_square(loop)
    typed = [(name, k) for name, n, k in map(split_name, dict(own.typed)) if n == number and k < count]
    given = [key for key in typed if key[0] in PRECEDENCE]
    if count > 2 * MOST_EDGES:
        return [("thickness", 0)] * (not number) + given
    radii = loop.corners() @ outward(loop)
    rims = (
        np.argsort(-(radii / radii.max()).round(9), kind="stable").tolist()
        if isinstance(own, Revolution)
        else []
    )
    diameters = [("corner_diameter", k) for k in rims] * (not number)
    offered = [("thickness", 0)] * (not number) + diameters
    offered += [("edge", k) for k in range(count) if square[k] or number]
    offered += [(name, k) for name in ("rise", "run") for k in range(count) if not square[k] and not number]
    shown = {*given, *islice(independent(drawn, loop, [*OVERALL, *given], offered), MOST_EDGES)}
    if (
        diameters
        and ("width", 0) not in given
        and not any(n == "corner_diameter" and radii[k] > radii.max() * (1 - 1e-9) for n, k in given)
    ):
        shown.add(diameters[0])
    return [key for key in dict.fromkeys(offered + given) if key in shown]


def _of_outline(own: Profiled, loop: Outline, keys: list[Key], number: int) -> Iterator[Dimension]:
    corners, typed, axes = loop.corners(), dict(own.typed), rotation(loop.angle).T
    sides = chords(corners)
    if lines := [key for key in keys if key[0] in ("edge", "run", "rise")]:
        numbers, headings = [k for _, k in lines], unit(sides)
        ways = np.array([headings[k] if name == "edge" else axes[int(name == "rise")] for name, k in lines])
        asides = left_of(ways) * -np.sign(dot(ways, headings[numbers]) * signed_area(corners))[:, None]
        starts = corners[numbers] + asides * np.maximum(dot(sides[numbers], asides), 0)[:, None]
        ends = starts + ways * dot(sides[numbers], ways)[:, None]
        for (name, k), start, end, aside in zip(lines, starts, ends, asides, strict=True):
            yield Dimension(size_name(name, number, k), start, end, aside)
    seen: list[float] = []
    for k, angle in outlines.angles(loop).items() if len(sides) <= MOST_EDGES else ():
        if (name := size_name("corner_angle", number, k)) in typed or all(
            abs(e - angle) > 1e-5 * angle for e in seen
        ):
            seen += [angle, np.pi - angle, 1.5 * np.pi - angle]
            yield _point(name, corners[k])
    for k, radius in enumerate(loop.radii or (0.0,) * len(sides)):
        if (name := size_name("corner_radius", number, k)) in typed or radius:
            yield _point(name, corners[k])


def _of_position(own: Extrusion, sizes: dict[str, float], number: int) -> Iterator[Dimension]:
    """To the edge that holds it, or else to the low one."""
    loop, holds = own.profile.loops[number], [hold for hold in own.holds if hold.loop == number]
    if len(holds) == 2 and all(hold.side == "centre" for hold in holds):
        return  # an axis holds it, and no edge
    held, centre = {hold.size for hold in holds}, centre_of(loop)
    box = np.array([centre, centre]) if is_round(loop) else box_of(flatten(loop))
    for axis, names in enumerate(POSITIONS):
        margins = [size_name(name, number) for name in names[:2]]
        for side in [k for k in (0, 1) if margins[k] in held] or [0]:
            start, end = centre.copy(), centre.copy()
            start[axis] = box[side, axis]
            end[axis] = start[axis] + sizes.get(margins[side], 0.0) * (2 * side - 1)
            yield Dimension(margins[side], start, end)


def _of_depth(loop: Loop, start: Plane, end: Plane) -> list[Dimension]:
    rim = flatten(loop, 8)
    rim = rim[:: 1 + len(rim) // 16]
    rows = zip(
        start.to_world(rim), end.to_world(rim), unit(rim - centre_of(loop)) @ start.axes[:2], strict=True
    )
    return [Dimension("depth", *row) for row in rows]


def _of_head(own: Hole, start: Plane) -> Iterator[Dimension]:
    middle, ways = start.to_world(centre_of(own.profile.outer)), _DIAGONALS @ start.axes[:2]
    arms, down = ways * own.head_diameter / 2, own.way * own.head_depth * start.normal
    yield from (Dimension("head_diameter", middle - arm, middle + arm, gain=2.0) for arm in arms)
    for at, way in zip(middle + arms, ways, strict=True):
        yield Dimension("head_depth", at, at + down, way)


def shown_span(result: Result, index: int) -> tuple[float, float]:
    """The heights of an extrusion's start and end; of a cut through all, within the material."""
    own = result.outcomes[index].operation
    assert isinstance(own, Extrusion)
    first, last = own.by_height(*own.span)
    if own.extent != "through_all" or not (effects := effects_of(result, index)):
        return first, last
    heights = (effects[0].vertices - own.plane.origin) @ own.plane.normal
    low, high = float(heights.min()), float(heights.max())
    return min(max(first, low), high), min(max(last, low), high)


@_places.register
def _(own: Extrusion, wanted: _Wanted) -> Iterator[Dimension]:
    result, index, number = wanted.result, wanted.number, min(wanted.loop, len(own.profile.holes))
    outer, normal = own.profile.outer, own.plane.normal
    start, end = (own.plane.shifted(height * normal) for height in shown_span(result, index))
    depths = _of_depth(outer, start, end) if wanted.any_of("depth") else []
    is_free = isinstance(own.profile.loops[number], Outline)  # a drawing of it says least about its depth
    yield from depths * is_free
    yield from _of_profile(own, [start, end] if own.mode == "add" else [start], number, wanted)
    if isinstance(own, Hole) and wanted.any_of("head_diameter", "head_depth"):
        yield from _of_head(own, start)
    yield from depths * (not is_free)
    if wanted.any_of(*POSITIONS[0], *POSITIONS[1]):
        yield from _on_planes(list(_of_position(own, result.outcomes[index].sizes, number)), [start])
    if own.taper:
        yield _point("taper", end.to_world(flatten(outer, 8)[0]))
    if own.offset:
        centre = own.plane.to_world(centre_of(outer))
        yield Dimension("offset", centre, centre + own.offset * normal)


@_places.register
def _(own: Revolution, wanted: _Wanted) -> Iterator[Dimension]:
    yield from _of_profile(own, [own.plane], min(wanted.loop, len(own.profile.holes)), wanted)
    if not wanted.any_of("inner_radius", "angle"):
        return
    points = flatten(own.profile.outer)
    inner = points[abs(points[:, 0]).argmin()]
    if own.inner_radius > 1e-6 * np.ptp(points):
        yield Dimension("inner_radius", own.plane.to_world(inner * (0, 1)), own.plane.to_world(inner))
    yield _point("angle", own.plane.to_world(np.array([0.0, points[:, 1].max()])))


@_places.register
def _(own: Sweep, wanted: _Wanted) -> Iterator[Dimension]:
    points = own.plane.to_world(np.array(own.points))
    beside = left_of(unit(np.diff(own.points, axis=0))) @ own.plane.axes[:2]
    section = Plane(tuple(points[0]), tuple(beside[0]), tuple(own.plane.normal))
    found = _of_profile(own, [section], 0, wanted)
    yield from (each for each in found if split_name(each.name)[0] != "edge")
    for k in range(min(len(beside), MOST_EDGES)):
        yield Dimension(size_name("edge", 0, k), points[k], points[k + 1], beside[k])
    yield from (_point("bend", corner) for corner in points[1:-1])


@_places.register
def _(own: EdgeBlend, wanted: _Wanted) -> Iterator[Dimension]:
    """Along one of the edge's faces, from the edge."""
    tools = wanted.result.outcomes[wanted.number].tools
    for band in [band for tool in tools if isinstance(tool.shape, Blend) for band in tool.shape.bands][:24]:
        points, contacts = band.sections.points, band.sections.contacts[0]
        ends = np.array([points, contacts])
        starts, ends = ends.mean(axis=1, keepdims=True) if band.run.is_straight else ends[:, ::6]
        for start, end, length in zip(starts, ends, norms(ends - starts).tolist(), strict=True):
            yield Dimension(own.SIZES[0], start, end, gain=own.size / length)
    if not tools:
        yield _point(own.SIZES[0], _middle(wanted.result))


def _middle(result: Result) -> np.ndarray:
    return result.tools[0].body.box.mean(axis=0) if result.tools else np.zeros(3)


def _rims(open_faces: tuple[Face, ...], earlier: Earlier) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The middle of each side of the open faces, and the way into the face from there."""
    for surface in filter(None, map(earlier.find, open_faces)):
        ring = surface.plane.to_local(surface.points)
        inward = left_of(unit(chords(ring[:, :2]))) * np.sign(signed_area(ring[:, :2]))
        longest = np.argsort(-norms(sides := chords(ring)))[:8]
        middles = surface.plane.to_world((ring + sides / 2)[longest])
        yield from zip(middles, inward[longest] @ surface.plane.axes[:2], strict=True)


@_places.register
def _(own: Shell, wanted: _Wanted) -> Iterator[Dimension]:
    rims = [(at, way) for at, way in _rims(own.open, wanted.result.before(wanted.number)) if way.any()]
    yield from (Dimension("thickness", at, at + own.thickness * way, gain=1.0) for at, way in rims)
    if not rims:
        yield _point("thickness", _middle(wanted.result))


@_places.register
def _(own: Lid, wanted: _Wanted) -> Iterator[Dimension]:
    earlier = wanted.result.before(wanted.number)
    added = [tool.body.mesh.vertices for tool in earlier.tools() if tool.mode == "add"]
    box = box_of(
        own.plane.to_local(np.concatenate([np.zeros((0, 3)), *added] if added else [np.zeros((1, 3))]))
    )
    up = own.plane.normal
    for x, y in np.ndindex(2, 2):
        top = own.plane.to_world(np.array([box[x, 0], box[y, 1], box[1, 2]]))
        split, aside = top - own.lid_height * up, own.plane.axes[0] * (2 * x - 1)
        yield Dimension("lid_height", top, split, aside, 1.0)
        yield Dimension("lip", split, split + own.lip * up)
        yield _point("clearance", split)


@_places.register
def _(own: Pattern, wanted: _Wanted) -> Iterator[Dimension]:
    result, index = wanted.result, wanted.number
    earlier, tools = result.before(index), result.outcomes[index].tools
    original = own.original(earlier)
    first = original.plane.to_world(centre_of(original.profile.outer)) if original else _middle(result)
    places = tools[0].shape.layout.places() if tools and isinstance(tools[0].shape, Copies) else {}
    copies = [first, *(moved(first, matrix) for matrix in places.values())]
    if own.arrangement == "circle":
        if original and (arm := own.arm(earlier)) is not None:
            yield Dimension("diameter", first - 2 * arm @ original.plane.axes[:2], first, gain=2.0)
        yield _point("count", copies[:2][-1])
        yield _point("angle", copies[-1])
        return
    for way, ending in zip((original or own).plane.axes, ("", "_2"), strict=False):
        count, spacing = getattr(own, f"count{ending}"), getattr(own, f"spacing{ending}")
        yield _point(f"count{ending}", first + way * spacing * max(count - 1, 1))
        if count > 1:
            yield Dimension(f"spacing{ending}", first, first + way * spacing, gain=float(np.sign(spacing)))
