"""A worked-out program's shapes as a tree of numbers, in millimetres and degrees, for either language."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ....cad.blends import Blend
from ....cad.compounds import Common, Copies, Grid, Group, Ring
from ....cad.evaluation import Result
from ....cad.profile import Circle, Loop, Outline, Rectangle, RegularPolygon, Slot, chords, placed, sides_of
from ....cad.shapes import Prism, Shape, Step, Turned
from ....cad.tools import Tools, tool_of
from ....sketch.polyline import norms
from ...files import MILLIMETRES

# The numbers that are not lengths.
COUNTS = {"sides", "counts"}
RATIOS = {"x_dir", "z_dir", "normals", "stops", "headings", "angle", "taper", "bulges", *COUNTS}


class Key(NamedTuple):
    """Names a number, or an array of them, so that it can be found again after an edit."""

    operation: int
    owner: str  # the id of the operation that first made the shape: a shell repeats those of others
    kind: str
    number: int
    name: str


@dataclass
class Node:
    kind: str
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    owner: str = ""
    detail: Any = None  # what no edit changes
    rough: bool = False  # its numbers need only be near
    mode: str = "add"
    texts: dict[str, Any] = field(default_factory=dict)  # its numbers as code, nested as they are

    def __getitem__(self, name: str) -> Any:
        return self.texts[name]

    def walk(self, owner: str = "") -> Iterator[tuple[Node, str]]:
        yield self, self.owner or owner
        for child in self.children:
            yield from child.walk(self.owner or owner)


def node(kind: str, *children: Node, owner: str = "", detail: Any = None, **numbers: Any) -> Node:
    """From lengths in metres."""
    arrays = {n: np.array(v, float) * (1 if n in RATIOS else MILLIMETRES) for n, v in numbers.items()}
    return Node(kind, arrays, list(children), owner, detail)


def keyed(index: int, nodes: Sequence[Node]) -> dict[Key, Node]:
    found: dict[Key, Node] = {}
    seen = Counter[tuple[str, str]]()
    for each, owner in (pair for root in nodes for pair in root.walk()):
        seen[owner, each.kind] += 1
        found |= {Key(index, owner, each.kind, seen[owner, each.kind], name): each for name in each.numbers}
    return found


BlendNodes = Callable[[Blend, Tools], list[Node]]  # from the tools before it


class Describer:
    def __init__(self, result: Result, size: float, blend_nodes: BlendNodes) -> None:
        self.result, self.size, self.blend_nodes = result, size, blend_nodes

    @cached_property
    def _places(self) -> dict[Shape, tuple[int, int]]:
        """The operation and step that first have each shape."""
        pairs = reversed(list(enumerate(self.result.outcomes)))
        return {tool.shape: (i, k) for i, each in pairs for k, tool in enumerate(each.active_tools)}

    def steps_of(self, index: int) -> list[Node]:
        outcomes = self.result.outcomes
        count = sum(len(each.active_tools) for each in outcomes[:index])
        return self._steps([tool.step for tool in outcomes[index].active_tools], self.result.tools[:count])

    def _steps(self, steps: Sequence[Step], before: Tools) -> list[Node]:
        nodes = []
        for step in steps:
            if len(
                (tool := tool_of(step, self.result.segments)).body.labels
            ):  # as a lip of no height has not
                nodes.append(self._shape(step.shape, before))
                nodes[-1].mode = step.mode
            before = (*before, tool)
        return nodes

    def _shape(self, shape: Shape, before: Tools) -> Node:
        match shape:
            case Prism():
                return self._prism(shape)
            case Turned():
                return node(
                    "turned",
                    *map(_loop, shape.profile.loops),
                    owner=shape.owner,
                    detail=shape.angle > 0,
                    origin=shape.plane.origin,
                    x_dir=shape.plane.u,
                    z_dir=shape.plane.normal,
                    angle=abs(math.degrees(shape.angle)),
                )
            case Group():
                return node("group", *self._steps(shape.steps, ()))
            case Common():
                return node("common", self._shape(shape.one, ()), self._shape(shape.other, ()))
            case Copies():
                return _copies(shape, self._original(shape.shape, before))
            case Blend():
                parts = self.blend_nodes(shape, before)
                return node("blend", *parts, owner=shape.owner, detail=shape.is_round, size=shape.size)
        raise TypeError(f"no script is written for a {type(shape).__name__}")

    def _original(self, shape: Shape, before: Tools) -> Node:
        """What is copied goes by the name that it has in the script already."""
        if isinstance(shape, Group) and shape.steps == tuple(tool.step for tool in before):
            return node("part")
        if shape in self._places:
            return node("same", detail=self._places[shape])
        first = next((k for k, tool in enumerate(before) if tool.shape == shape), len(before))
        return self._shape(shape, before[:first])

    def _prism(self, prism: Prism) -> Node:
        way = -1 if prism.caps[1] == "start" else 1
        (start, end), (lead, _) = prism.span[::way], prism.overshoot[::way]
        *shift, level = prism.plane.axes @ prism.plane.origin
        outer = prism.profile.outer
        if isinstance(outer, Rectangle) and min(outer.width, outer.height) > 3 * self.size:
            return self._slab(prism, level)
        if not prism.slope:
            start += way * lead
        loops = (placed(loop, shift=np.array(shift)) for loop in prism.profile_at(start).loops)
        found = node(
            "prism",
            *map(_loop, loops),
            owner=prism.owner,
            detail=way,
            x_dir=prism.plane.u,
            z_dir=prism.plane.normal,
            level=level + start,
            depth=abs(end - start),
            taper=math.degrees(math.atan(way * prism.slope)),
        )
        if lead and not prism.slope:
            found.children.append(node("lead", length=lead))
            found.children[-1].rough = True
        return found

    def _slab(self, prism: Prism, level: float) -> Node:
        """Far wider than the part, so that only its ends matter; `detail` says which of them are far too."""
        assert isinstance(prism.profile.outer, Rectangle)
        heights = self.result.tools[0].body.box @ prism.plane.normal - level
        near = [abs(end - heights.mean()) < 2 * self.size for end in prism.span]
        ends = [level + end for end, is_near in zip(prism.span, near, strict=True) if is_near]
        centre = prism.plane.to_world(np.array(prism.profile.outer.centre)) @ prism.plane.axes[:2].T
        detail = near, (centre * MILLIMETRES).round().tolist()
        return node("slab", detail=detail, x_dir=prism.plane.u, z_dir=prism.plane.normal, ends=ends)


def _copies(copies: Copies, original: Node) -> Node:
    layout, left_out = copies.layout, copies.left_out
    if isinstance(layout, Grid):
        found = node("grid", original, counts=layout.counts, steps=layout.steps)
        found.detail = [[c, r] for c, r in _numbered(left_out, 2)]
    elif isinstance(layout, Ring):
        axis = layout.axis
        origin = axis.origin - axis.normal * (axis.normal @ axis.origin)
        angle = math.degrees(layout.angle)
        found = node("ring", original, origin=origin, z_dir=axis.normal, counts=layout.count, angle=angle)
        found.detail = [number for (number,) in _numbered(left_out, 1)]
    else:
        names, normals = zip(*layout.normals, strict=True)
        found = node("mirror", original, normals=normals, levels=np.array(normals) @ layout.point)
        found.detail = [[k for k, name in enumerate(names) if name in copy] for copy in copies.places]
    found.owner = copies.owner
    return found


def _numbered(names: Sequence[str], count: int) -> list[list[int]]:
    """The names of copies, such as "2,1", as numbers. A name that no copy can have is dropped."""
    parts = (name.split(",") for name in names)
    return [[*map(int, each)] for each in parts if len(each) == count and all(map(_is_number, each))]


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 6 and text[0] != "0"


def _loop(loop: Loop) -> Node:
    if isinstance(loop, Circle):
        return node("circle", centre=loop.centre, radius=loop.radius)
    if isinstance(loop, Outline):
        sides = sides_of(loop)
        if loop.names and (plain := _as_rectangle(sides)):
            return _loop(plain)
        return node("outline", points=sides.points, bulges=sides.bulges)
    common = {"centre": loop.centre, "angle": math.degrees(loop.angle), "rounding": loop.rounding}
    if isinstance(loop, RegularPolygon):
        return node("polygon", radius=loop.radius, sides=loop.sides, **common)  # type: ignore[arg-type]
    kind = "slot" if isinstance(loop, Slot) else "rectangle"
    return node(kind, width=loop.width, height=loop.height, **common)  # type: ignore[arg-type]


def _as_rectangle(loop: Outline) -> Rectangle | None:
    """A shell makes an outline of a rectangle."""
    corners = loop.corners()
    sides = chords(corners)
    if len(sides) != 4 or any(loop.bulges) or (abs(sides).min(axis=1) > 1e-9 * norms(sides)).any():
        return None
    (x, y), (width, height) = corners.mean(axis=0).tolist(), np.ptp(corners, axis=0).tolist()
    return Rectangle((x, y), width, height)
