"""Patterns and mirrors: copies of earlier operations, or of the whole part."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from ...errors import Free2CADError
from ...sketch.polyline import norms
from ..compounds import Copies, Grid, Group, Layout, Reflections, Ring, transformed_face
from ..earlier import Earlier, Outcome
from ..edges import edges_of
from ..geometry import PARALLEL, Plane, Vector, box_of, moved, vector
from ..operation import Operation, Values
from ..parameters import MAX_COPIES
from ..picking import face_at
from ..profile import centre_of
from ..references import Face
from ..shapes import Step
from ..surfaces import Flat, Round
from .extrusion import Extrusion
from .lid import Lid
from .shell import Shell


@dataclass(frozen=True, kw_only=True)
class Repetition(Operation):
    members: tuple[str, ...] = ()  # ids; none for the whole part
    left_out: tuple[str, ...] = ()  # copies, by name
    about: Face | None = None
    at: tuple[Vector, ...] = ()  # until it is attached: a point on that face
    plane: Plane = field(default_factory=Plane)  # the part's own axes

    def layout(self, repeated: list[Outcome], earlier: Earlier) -> Layout:
        raise NotImplementedError

    def repeated(self, earlier: Earlier) -> list[Outcome]:
        """Its members, with theirs and with whatever stands on them."""
        outcomes, names = earlier.outcomes(), set(self.members)
        for each in reversed(outcomes):
            if each.operation.id in names and isinstance(each.operation, Repetition):
                names.update(each.operation.members)
        for each in outcomes:
            if each.operation.goes_with(names):
                names.add(each.operation.id)
        return [each for each in outcomes if each.operation.id in names]

    def steps(self, earlier: Earlier) -> tuple[Step, ...]:
        repeated = self.repeated(earlier)
        if lost := sum(not earlier.has(name) for name in self.members):
            if lost == len(self.members):
                raise Free2CADError("What it repeats is gone, or comes later.")
            earlier.notes.append("Some of what it repeats is gone, or comes later.")
        if any(isinstance(each.operation, Shell | Lid) for each in repeated):
            raise Free2CADError("A shell or a split cannot be repeated by itself. Repeat the whole part.")
        layout = self.layout(repeated, earlier)
        steps = [
            step for each in repeated if each.active_tools for step in _still_through(each, layout, earlier)
        ]
        if not self.members:
            steps = [Step("add", Group(tuple(tool.step for tool in earlier.tools())))]
        return tuple(Step(mode, Copies(self.id, shape, layout, self.left_out)) for mode, shape in steps)

    def copy_nearest(self, point: np.ndarray, earlier: Earlier) -> str:
        """The name of the copy that is, or would be, nearest to a point."""
        repeated = self.repeated(earlier)
        tools = [tool for each in repeated for tool in each.tools] or earlier.tools()
        places = self.layout(repeated, earlier).places()
        if not tools or not places:
            raise Free2CADError("It has no copies.")
        return min(
            places, key=lambda name: norms(moved(tools[0].body.box.mean(axis=0), places[name]) - point)
        )

    def face_about(self, kind: type, earlier: Earlier) -> Flat | Round:
        surface = self.about and earlier.find(self.about)
        if surface is None or not isinstance(surface, kind):
            wanted = "round face that it goes round" if kind is Round else "flat face that it mirrors in"
            raise Free2CADError(f"The {wanted} is gone, or comes later.")
        return surface

    @property
    def is_loose(self) -> bool:
        return bool(self.at)

    def attached(self, earlier: Earlier) -> Self:
        return replace(self, about=face_at(edges_of(earlier.tools()), np.array(self.at[0])), at=())

    def refers_to(self) -> set[str]:
        return super().refers_to() | {*self.members, *([self.about.operation] if self.about else [])}

    def goes_with(self, members: set[str]) -> bool:
        return bool(self.members) and members.issuperset(self.members) and not members.issubset(self.members)

    def transformed(self, matrix: np.ndarray) -> Self:
        return replace(super().transformed(matrix), about=self.about and transformed_face(self.about, matrix))


def _still_through(outcome: Outcome, layout: Layout, earlier: Earlier) -> tuple[Step, ...]:
    """A cut through all is made deep enough for each of its copies."""
    cut = outcome.operation
    if isinstance(cut, Extrusion) and (cut.mode, cut.extent, cut.both_sides) == (
        "subtract",
        "through_all",
        False,
    ):
        start, heading = cut.plane.origin + cut.offset * cut.plane.normal, cut.way * cut.plane.normal
        matrices = np.array([np.eye(4), *layout.places().values()])
        headings, starts = (
            (matrices[:, :3, :3] @ heading).round(12) + 0.0,
            matrices[:, :3, :3] @ start + matrices[:, :3, 3],
        )
        reaches = {way: earlier.reach(way) for way in set(map(vector, headings))}
        depth = max(
            reaches[vector(way)] - float(way @ point) for way, point in zip(headings, starts, strict=True)
        )
        if depth > cut.depth * (1 + 1e-9):
            return replace(cut, depth=depth).steps(earlier)
    return tuple(tool.step for tool in outcome.tools)


@dataclass(frozen=True, kw_only=True)
class Pattern(Repetition):
    KIND = "pattern"
    SIZES = ("count", "count_2", "spacing", "spacing_2", "angle")

    arrangement: Literal["grid", "circle"] = "grid"
    count: int = 2
    count_2: int = 1
    spacing: float = 0.0
    spacing_2: float = 0.0
    angle: float = math.tau

    def summary(self) -> str:
        return f"{self.arrangement} pattern"

    def measured(self) -> Values:
        found = super().measured()
        return {
            name: found[name]
            for name in (self.SIZES[:4] if self.arrangement == "grid" else ("count", "angle"))
        }

    def original(self, earlier: Earlier) -> Extrusion | None:
        """The member whose place the others' copies are measured by."""
        own = (each.operation for each in earlier.outcomes() if each.operation.id in self.members)
        return next((each for each in own if isinstance(each, Extrusion)), None)

    def arm(self, earlier: Earlier) -> np.ndarray | None:
        """From the axis to the original's centre, in the original's plane; None unless it lies along the
        axis."""
        original, axis = self.original(earlier), self.about and earlier.find(self.about)
        if self.arrangement == "grid" or original is None or not isinstance(axis, Round):
            return None
        if norms(original.plane.axes[:2] @ axis.plane.normal) > PARALLEL:
            return None
        return centre_of(original.profile.outer) - original.plane.to_local(np.array(axis.plane.origin))[:2]

    def positions(self, earlier: Earlier) -> Values:
        return {} if (arm := self.arm(earlier)) is None else {"diameter": 2 * float(norms(arm))}

    def layout(self, repeated: list[Outcome], earlier: Earlier) -> Layout:
        if self.arrangement == "circle":
            return Ring(self.face_about(Round, earlier).plane, self.count, self.angle)
        if self.count * self.count_2 > MAX_COPIES:
            raise Free2CADError(f"It has too many copies; the limit is {MAX_COPIES:,}.")
        u, v, _ = (self.original(earlier) or self).plane.axes
        return Grid((self.count, self.count_2), (vector(u * self.spacing), vector(v * self.spacing_2)))

    @property
    def is_loose(self) -> bool:
        return self.arrangement == "circle" and self.about is None

    def attached(self, earlier: Earlier) -> Self:
        """Without a point, about the round face that the original is on, or that borders its face."""
        if self.at:
            new = super().attached(earlier)
            if isinstance(earlier.find(new.about or Face("", "")), Round):
                return new
            raise Free2CADError("A circular pattern goes round a round face. Choose one.")
        original = self.original(earlier)
        host = original.on.face if original and original.on else None
        if host and isinstance(earlier.find(host), Round):
            return replace(self, about=host)
        own = {each.operation.id for each in self.repeated(earlier)}
        beside = [face for run in edges_of(earlier.tools()).runs if host in run.faces for face in run.faces]
        rounds = {
            face: each
            for face in beside
            if face.operation not in own and isinstance(each := earlier.find(face), Round)
        }
        if not rounds:
            raise Free2CADError("No round face borders its face. Click the one to go round.")
        whole = [face for face in rounds if "corner" not in face.name and "|" not in face.name] or list(
            rounds
        )
        return replace(
            self, about=max(whole, key=lambda face: max(rounds[face].start[0], rounds[face].end[0]))
        )


@dataclass(frozen=True, kw_only=True)
class Mirror(Repetition):
    """In a flat face if it has one, or else in the middle planes of what it does not repeat."""

    KIND = "mirror"
    OPTIONS = ("axes",)

    axes: tuple[str, ...] = ("x",)

    def options(self) -> tuple[str, ...]:
        return () if self.about else self.OPTIONS

    def layout(self, repeated: list[Outcome], earlier: Earlier) -> Layout:
        if self.about:
            plane = self.face_about(Flat, earlier).plane
            return Reflections(plane.origin, (("face", vector(plane.normal)),))
        own = {tool for each in repeated for tool in each.tools}
        adding = [tool for tool in earlier.tools() if tool.mode == "add"]
        body = [tool.body.mesh.vertices for tool in [tool for tool in adding if tool not in own] or adding]
        if not sum(map(len, body)):
            raise Free2CADError("There is no part to mirror in.")
        middle = self.plane.to_world(box_of(self.plane.to_local(np.concatenate(body))).mean(axis=0))
        normals = tuple((axis, vector(self.plane.axes["xyz".index(axis)])) for axis in sorted(set(self.axes)))
        return Reflections(vector(middle), normals)
