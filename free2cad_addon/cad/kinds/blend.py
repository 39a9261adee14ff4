"""Fillets and chamfers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ...errors import Free2CADError
from ...sketch.polyline import norms, unit
from ..blend_sections import MisfitError
from ..blends import Blend, blend_steps, largest_size
from ..compounds import transformed_face
from ..earlier import Earlier, Outcome
from ..edges import edges_of
from ..formulas import in_millimetres
from ..geometry import Vector, vector
from ..operation import Operation
from ..references import Edge
from ..shapes import Step


@dataclass(frozen=True, kw_only=True)
class EdgeBlend(Operation):
    IS_ROUND: ClassVar[bool]

    edges: tuple[Edge, ...] = ()  # each goes on along its smooth continuations
    at: tuple[Vector, ...] = ()  # until it is attached: a point by each edge

    @property
    def size(self) -> float:
        return float(getattr(self, self.SIZES[0]))

    def steps(self, earlier: Earlier) -> tuple[Step, ...]:
        tools = earlier.tools()
        lost = sum(not edges_of(tools).named(edge) for edge in self.edges)
        if lost == len(self.edges):
            if self.edges and not any(_is_switched_off(name, earlier) for name in self.refers_to()):
                raise Free2CADError("Its edges are gone.")
            return ()
        if lost:
            earlier.notes.append(
                f"{lost} of its {len(self.edges)} edges {'is' if lost == 1 else 'are'} gone."
            )
        arguments = tools, self.edges, self.size, self.IS_ROUND, earlier.segments
        try:
            return blend_steps(self.id, *arguments) if self.size else ()
        except MisfitError:
            most = largest_size(*arguments)
            advice = f"The largest that does is {in_millimetres(most)}." if most else "Choose other edges."
            raise Free2CADError(f"This {self.KIND} does not fit. {advice}") from None

    @property
    def is_loose(self) -> bool:
        return not self.edges

    def attached(self, earlier: Earlier) -> Self:
        found = edges_of(earlier.tools())
        runs = [found.nearest(np.array(point)) for point in self.at]
        return replace(self, edges=tuple(dict.fromkeys(found.name_of(run) for run in runs if run)), at=())

    def loosened(self, outcome: Outcome) -> Self:
        bands = [band for tool in outcome.tools if isinstance(tool.shape, Blend) for band in tool.shape.bands]
        return replace(self, edges=(), at=tuple(vector(band.run.middle) for band in bands))

    def refers_to(self) -> set[str]:
        return super().refers_to() | {face.operation for edge in self.edges for face in edge.faces}

    def goes_with(self, members: set[str]) -> bool:
        return bool(self.edges) and all(
            any(face.operation in members for face in edge.faces) for edge in self.edges
        )

    def transformed(self, matrix: np.ndarray) -> Self:
        edges = []
        for edge in self.edges:
            one, other = (transformed_face(face, matrix) for face in edge.faces)
            toward = edge.toward and vector(unit(matrix[:3, :3] @ edge.toward) * norms(np.array(edge.toward)))
            edges.append(Edge((one, other), toward))
        return replace(super().transformed(matrix), edges=tuple(edges))


def _is_switched_off(name: str, earlier: Earlier) -> bool:
    return any(each.operation.id == name and not each.operation.enabled for each in earlier.outcomes())


@dataclass(frozen=True, kw_only=True)
class Fillet(EdgeBlend):
    KIND = "fillet"
    SIZES = ("radius",)
    IS_ROUND = True

    radius: float


@dataclass(frozen=True, kw_only=True)
class Chamfer(EdgeBlend):
    KIND = "chamfer"
    SIZES = ("distance",)
    IS_ROUND = False

    distance: float
