"""Tools, the meshes that operations add and cut, and the solid that a list of them makes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from manifold3d import Manifold, OpType

from ..sketch.polyline import diagonal, unit
from .bodies import Body, labelled, meeting
from .geometry import FLUSH, Vector, area_vectors
from .parameters import Mode
from .profile import Segments
from .references import Face
from .shapes import Shape, Step, body_of
from .surfaces import Surface


@dataclass(frozen=True, eq=False)
class Tool:
    """Equal steps give the very same tool, so whatever is worked out from tools is cached by their
    identity."""

    mode: Mode
    shape: Shape
    body: Body
    boxes: np.ndarray  # round its pieces

    @property
    def step(self) -> Step:
        return Step(self.mode, self.shape)

    @lru_cache(maxsize=4096)  # noqa: B019
    def reach(self, direction: Vector) -> float:
        return float((self.body.mesh.vertices @ direction).max(initial=-np.inf))

    @cached_property
    def owners(self) -> set[str]:
        return {face.operation for face in self.body.faces}

    @cached_property
    def surfaces(self) -> dict[Face, Surface]:
        """Facing out of the part."""
        own = self.shape.surfaces
        return own if self.mode == "add" else {face: surface.flipped() for face, surface in own.items()}


Tools = tuple[Tool, ...]


@lru_cache(maxsize=4096)
def tool_of(step: Step, segments: Segments) -> Tool:
    return Tool(*step, body_of(step.shape, segments), step.shape.boxes(segments))


def boxes_of(tools: Sequence[Tool]) -> np.ndarray:
    return np.array([tool.body.box for tool in tools]).reshape(-1, 2, 3)


def _meeting_earlier(boxes: np.ndarray) -> list[list[int]]:
    """As `meeting`, for all pairs at once."""
    low, high = np.ascontiguousarray(boxes.transpose(1, 2, 0))
    margins = 1e-3 * (high - low).max(axis=0, initial=0.0)
    meets = (low[:, None] <= (high + margins)[..., None]) & (high[:, None] >= (low - margins)[..., None])
    found: list[list[int]] = [[] for _ in boxes]
    for later, earlier in zip(*(each.tolist() for each in meets.all(axis=0).nonzero()), strict=True):
        if earlier < later:
            found[later].append(earlier)
    return found


@lru_cache(maxsize=16)
def neighbours(tools: Tools) -> list[list[int]]:
    """For each tool, the earlier ones that it may touch. What lies between a pattern's copies does not."""

    def pieces_meet(one: Tool, other: Tool) -> bool:
        few, many = sorted((one.boxes, other.boxes), key=len)
        return len(many) == 1 or any(meeting(many, box).any() for box in few)

    found = zip(tools, _meeting_earlier(boxes_of(tools)), strict=True)
    return [[k for k in earlier if pieces_meet(tool, tools[k])] for tool, earlier in found]


def batches(modes: Sequence[Mode], boxes: np.ndarray) -> list[list[int]]:
    """Indices in sets of one mode, as few as give the same solid. Each set can be one boolean."""
    return batches_among(modes, _meeting_earlier(boxes))


def batches_among(modes: Sequence[Mode], earlier: list[list[int]]) -> list[list[int]]:
    """The same, given each one's `neighbours`."""
    places: list[int] = []  # even ones add, and odd ones cut
    for mode, others in zip(modes, earlier, strict=True):
        earliest = max((places[k] for k in others), default=0)
        places.append(earliest + (earliest + (mode != "add")) % 2)
    return [[k for k, own in enumerate(places) if own == place] for place in sorted(set(places))]


@lru_cache(maxsize=1024)
def solid_of(tools: Tools) -> Manifold:
    solid = _EMPTY
    for batch in batches_among([tool.mode for tool in tools], neighbours(tools)):
        solid = _after(solid, tuple(tools[index] for index in batch))
    return solid


_EMPTY = Manifold()


@lru_cache(maxsize=256)
def _after(solid: Manifold, batch: Tools) -> Manifold:
    operation = OpType.Add if batch[0].mode == "add" else OpType.Subtract
    return Manifold.batch_boolean([solid, *(tool.body.solid for tool in batch)], operation)


@lru_cache(maxsize=16)
def labelled_solid(tools: Tools) -> Body:
    return labelled(solid_of(tools), (tool.body for tool in tools))


@lru_cache(maxsize=4096)
def change_of_volume(tool: Tool, near: Tools) -> float:
    """What a tool does to the solid of the earlier tools near it."""
    shared = (tool.body.solid ^ solid_of(near)).volume() if near else 0.0
    return float(tool.body.solid.volume() - shared if tool.mode == "add" else -shared)


def is_inside(points: np.ndarray, tools: Tools) -> np.ndarray:
    """Whether each point, (n, 3), is in their solid. It takes no boolean."""
    inside = np.zeros(len(points), bool)
    for tool in tools:
        inside[np.array(tool.body.solid.winding_number(points)) != 0] = tool.mode == "add"
    return inside


_SAMPLES = np.arange(24) * 0.618034 % 1  # even steps could meet the same side of a tube in every ring


@lru_cache(maxsize=4096)
def has_effect(tool: Tool, near: Tools) -> bool:
    """A few points just inside the tool usually settle it."""
    mesh = tool.body.mesh
    corners = mesh.vertices[mesh.triangles[(_SAMPLES * len(mesh.triangles)).astype(np.intp)]]
    points = corners.sum(axis=1) / 3 - unit(area_vectors(corners)) * 10 * FLUSH * diagonal(tool.body.box)
    if (is_inside(points, near) != (tool.mode == "add")).any():
        return True
    return bool(abs(change_of_volume(tool, near)) > 1e-7 * tool.body.solid.volume())
