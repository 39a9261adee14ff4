"""What a parse returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..cad.program import Operation, Program
from ..cad.solid import build, to_mesh
from ..sketch.camera import Camera


@dataclass(frozen=True)
class Model:
    """One reading of a sketch. With a context, the program starts with the context's own operations."""

    program: Program
    camera: Camera  # as corrected or estimated from the strokes
    unexplained: tuple[int, ...] = ()  # strokes that no operation explains
    doubtful: tuple[int, ...] = ()  # operations that the user should check
    sure: bool = True
    provider: str = ""  # the ONNX Runtime provider that really ran; empty without networks
    warnings: tuple[str, ...] = ()
    # Runners-up for the operation at an index, best first. Each can take its place in the program.
    other_readings: Callable[[int], list[Operation]] = field(default=lambda _: [], repr=False, compare=False)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return self.program.operations

    def mesh(self) -> tuple[np.ndarray, np.ndarray]:
        """Vertices, (n, 3) in metres, and triangles, (m, 3)."""
        mesh = to_mesh(build(self.program))
        return mesh.vertices, mesh.triangles
