"""All that an operation can know of those before it.

Each question and its answer are noted. While the answers stay the same, so does the operation's outcome,
which is what makes the cache right for any kind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import diagonal
from .bodies import meeting
from .compounds import OwnMesh
from .formulas import Name
from .geometry import Vector
from .operation import Operation, Values
from .profile import Segments
from .references import MESH, Face
from .surfaces import Surface
from .tools import Tool, Tools

Question = tuple[Callable[..., Any], tuple[Any, ...], Any]
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False)
class Outcome:
    operation: Operation  # resolved
    tools: Tools = ()  # also when it is switched off
    sizes: Values = field(default_factory=dict)
    problem: str = ""
    failed: bool = False  # it could not be made, and is left out

    @property
    def active_tools(self) -> Tools:
        return self.tools if self.operation.enabled else ()


def _noted(method: Method) -> Method:
    @wraps(method)
    def ask(self: Earlier, *arguments: Any) -> Any:
        answer = method(self, *arguments)
        self.questions.append((method, arguments, answer))
        return answer

    return cast(Method, ask)


class Earlier:
    def __init__(self, variables: Values, segments: Segments, base: Tool | None) -> None:
        self.segments, self.base = segments, base
        self.questions: list[Question] = []
        self.notes: list[str] = []  # on the operation in hand
        self._variables = variables
        self._outcomes: list[Outcome] = []
        self._by_id: dict[str, Outcome] = {}
        self._tools: list[Tool] = []
        self._boxes = np.empty((8, 2, 3))
        self._reaches: dict[Vector, tuple[int, float]] = {}
        self._add_tools((base,) if base else ())

    def add(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        self._by_id[outcome.operation.id] = outcome
        self._add_tools(outcome.active_tools)

    def _add_tools(self, tools: Tools) -> None:
        for tool in tools:
            if len(self._tools) == len(self._boxes):
                self._boxes = np.concatenate([self._boxes, self._boxes])
            self._boxes[len(self._tools)] = tool.body.box
            self._tools.append(tool)

    def answers_alike(self, questions: list[Question]) -> bool:
        return all(method(self, *arguments) == answer for method, arguments, answer in questions)

    @_noted
    def tools(self) -> Tools:
        return tuple(self._tools)

    @_noted
    def outcomes(self) -> tuple[Outcome, ...]:
        return tuple(self._outcomes)

    @_noted
    def near(self, low: Vector, high: Vector) -> Tools:
        """The tools that decide what the solid is within a box."""
        box = np.array([low, high])
        found = (self._tools[k] for k in meeting(self._boxes[: len(self._tools)], box).nonzero()[0].tolist())
        return tuple(tool for tool in found if len(tool.boxes) == 1 or meeting(tool.boxes, box).any())

    @_noted
    def reach(self, direction: Vector) -> float:
        """How far the material goes in a direction, from the origin."""
        known, farthest = self._reaches.get(direction, (0, -np.inf))
        for tool in self._tools[known:]:
            if tool.mode == "add":
                farthest = max(farthest, tool.reach(direction))
        self._reaches[direction] = len(self._tools), farthest
        return farthest

    @_noted
    def has(self, operation: str) -> bool:
        return operation in self._by_id or (operation == MESH and self.base is not None)

    @_noted
    def value(self, name: Name) -> float | None:
        if not name.operation:
            return self._variables.get(name.name)
        return self._by_id[name.operation].sizes.get(name.name) if name.operation in self._by_id else None

    @_noted
    def find(self, face: Face) -> Surface | None:
        """A face as its operation made it, even if that is switched off or the face has been cut away."""
        if face.operation == MESH and self.base and isinstance(own := self.base.shape, OwnMesh):
            return None if (number := own.number_of(face)) is None else own.flat(number)
        tools = self._by_id[face.operation].tools if face.operation in self._by_id else ()
        return next((tool.surfaces[face] for tool in tools if face in tool.surfaces), None)

    def surface(self, face: Face, role: str) -> Surface | None:
        """None, with a note, if its operation was deleted or moved down; whatever needs it then stays put."""
        if (found := self.find(face)) is None:
            if face.operation != MESH and self.has(face.operation):
                raise Free2CADError(f"The face that {role} is gone.")
            self.notes.append(f"The face that {role} is gone, or comes later. It stays where it was.")
        return found

    def size(self) -> float:
        """The diagonal of the material so far."""
        boxes = [tool.body.box for tool in self.tools() if tool.mode == "add" and len(tool.body.labels)]
        return diagonal(np.concatenate(boxes)) if boxes else 0.0

    def owners_of(self, face: Face) -> Iterator[Outcome]:
        return (each for each in self.outcomes() if each.operation.id == face.operation)
