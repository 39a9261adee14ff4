"""What a parse returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..cad.operation import Operation
from ..cad.program import Program
from ..sketch.camera import Camera

HiddenLines = Literal["all", "some", "none"]
Rivals = Callable[[], list[Operation]]  # finds an operation's runners-up, only if they are asked for


@dataclass(frozen=True)
class Model:
    """One reading of a sketch. With a context, the program starts with the context's own operations."""

    program: Program
    camera: Camera  # as corrected or estimated from the strokes
    unexplained: tuple[int, ...] = ()  # strokes that no operation explains
    set_aside: tuple[int, ...] = ()  # those of them taken for guide lines, hatching, dimensions or writing
    doubtful: tuple[int, ...] = ()  # operations that the user should check
    sure: bool = True
    fits: bool = True  # the solid's edges and the strokes agree, though other solids may too
    hidden_lines: HiddenLines = "none"  # how many of them the drawing was taken to show
    provider: str = ""  # the ONNX Runtime provider that really ran; empty without networks
    warnings: tuple[str, ...] = ()
    rivals: dict[int, Rivals] = field(default_factory=dict, repr=False, compare=False)  # by operation

    @property
    def operations(self) -> tuple[Operation, ...]:
        return self.program.operations

    def other_readings(self, index: int) -> list[Operation]:
        """Runners-up for an operation, best first. Each can take its place in the program."""
        return self.rivals[index]() if index in self.rivals else []

    def with_operations(self, operations: Iterable[Operation]) -> Model:
        return replace(self, program=replace(self.program, operations=tuple(operations)))

    def joined(self, later: Model, known: int = 0) -> Model:
        """With the operations read from other strokes. The first `known` of those were their context."""
        shift = len(self.operations) - known
        return replace(
            self.with_operations(self.operations + later.operations[known:]),
            unexplained=tuple(sorted(set(self.unexplained) & set(later.unexplained))),
            doubtful=self.doubtful + tuple(shift + index for index in later.doubtful),
            sure=self.sure and later.sure,
            fits=self.fits and later.fits,
            rivals=self.rivals | {shift + index: each for index, each in later.rivals.items()},
        )

    def mesh(self) -> tuple[np.ndarray, np.ndarray]:
        """Vertices, (n, 3) in metres, and triangles, (m, 3)."""
        from ..cad.bodies import to_mesh
        from ..cad.solid import build

        mesh = to_mesh(build(self.program))
        return mesh.vertices, mesh.triangles
