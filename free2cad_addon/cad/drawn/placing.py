"""Where a flat drawing lies on a part, and what it lines up with there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ...errors import Free2CADError
from ...sketch.camera import Camera
from ...sketch.chains import Chain
from ...sketch.polyline import diagonal, norms
from ..evaluation import Result, work_out
from ..geometry import PARALLEL, Plane, box_of
from ..kinds.profiled import Profiled
from ..program import Program
from ..sizing import Ruler
from ..surfaces import Flat, Round
from .aligning import Scale

Made = TypeVar("Made", bound=Profiled)
SLACK = 0.025  # of a figure's diagonal: how far the hand misses what it aims at
SQUARE_ON = 0.9975  # the cosine of 4 degrees
CUTS = 0.35  # a body with more than this share inside the part is meant to cut it


@dataclass(frozen=True)
class Drawing:
    strokes: tuple[np.ndarray, ...]  # on the page
    camera: Camera  # of the program's coordinates
    ruler: Ruler | None = None  # None keeps the numbers as drawn

    def on(self, plane: Plane) -> list[np.ndarray]:
        origin = plane.axes @ plane.origin
        return [self.camera.unproject(each, plane.axes, origin[2]) - origin[:2] for each in self.strokes]

    def carried(self, chain: Chain, old: Plane, new: Plane) -> Chain:
        """From one plane to another, so that it looks the same."""
        (points,) = replace(self, strokes=(self.camera.project(old.to_world(chain.points)),)).on(new)
        return replace(chain, points=points)

    def step(self, size: float) -> float:
        """Of round numbers, in a figure of that size."""
        return self.ruler.step(SLACK * size) if self.ruler else 0.0


def middle_plane(drawing: Drawing, part: Result | None) -> Plane:
    """Of the part's three, the one that most faces the viewer; with no part, through the origin."""
    back = drawing.camera.back
    normal = np.eye(3)[abs(back).argmax()] * np.sign(back[abs(back).argmax()]) + 0.0
    return Plane.facing(normal, 0.0 if part is None else float(part.edges.body.box.mean(axis=0) @ normal))


def round_faces(part: Result) -> list[Round]:
    """Those that are left of it."""
    body = part.edges.body
    shown = {body.faces[label] for label in np.unique(body.labels).tolist()}
    found = (each for tool in part.tools for face, each in tool.surfaces.items() if face in shown)
    return [each for each in found if isinstance(each, Round)]


def scales_on(plane: Plane, drawing: Drawing, points: np.ndarray, part: Result | None) -> tuple[Scale, Scale]:
    """For a figure with those points. The guides are the part's edge-on faces, or else its own foot."""
    guides: list[list[float]] = [[], []]
    if part is None:
        guides = [[each] for each in box_of(points)[0].tolist()]
    else:
        body = part.edges.body
        surfaces = [part.edges.surface(body.faces[label]) for label in np.unique(body.labels).tolist()]
        for axis, box in enumerate(box_of(plane.to_local(body.mesh.vertices)).T[:2].tolist()):
            guides[axis] += box
            for surface in (each for each in surfaces if isinstance(each, Flat | Round)):
                normal, origin = (
                    plane.axes @ surface.plane.normal,
                    plane.to_local(np.array(surface.plane.origin)),
                )
                if isinstance(surface, Flat) and norms(np.delete(normal, axis)) < PARALLEL:
                    guides[axis].append(float(origin[axis]))
                elif isinstance(surface, Round) and surface.is_cylinder and abs(normal[axis]) < PARALLEL:
                    guides[axis] += [float(origin[axis]) + way * surface.start[0] for way in (-1, 1)]
    size, step = diagonal(points), drawing.step(diagonal(np.concatenate(drawing.on(plane))))
    across, up = (Scale(SLACK * size, step, tuple(each)) for each in guides)
    return across, up


def with_mode(operation: Made, part: Result | None, mode: str) -> Made:
    """Unless told to "add" or "subtract", it cuts if much of it is in the part. Raises if it is no solid."""
    (outcome,) = work_out(Program((operation,))).outcomes
    if outcome.problem or not outcome.tools:
        cause = outcome.problem or "It has no volume."
        raise Free2CADError(f"The drawing makes no {operation.KIND}. {cause}")
    if part is None:
        if mode == "subtract":
            raise Free2CADError(
                "There is no part under the strokes to cut. Select one, and use Keep Drawing."
            )
        return operation
    body = outcome.tools[0].body.solid
    cuts = mode == "subtract" or (mode != "add" and (body ^ part.solid).volume() > CUTS * body.volume())
    return replace(operation, mode="subtract" if cuts else "add")
