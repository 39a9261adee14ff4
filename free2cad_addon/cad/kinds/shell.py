"""Hollow the part, and leave some faces open."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...errors import Free2CADError
from ..compounds import Group
from ..earlier import Earlier
from ..edges import edges_of
from ..geometry import Vector
from ..insets import inset_steps
from ..operation import Operation
from ..picking import face_at, whole_face
from ..references import Face
from ..shapes import Step, body_of


@dataclass(frozen=True, kw_only=True)
class Shell(Operation):
    KIND = "shell"
    SIZES = ("thickness",)

    thickness: float
    open: tuple[Face, ...] = ()
    at: tuple[Vector, ...] = ()  # until it is attached: a point on each face to open

    def steps(self, earlier: Earlier) -> tuple[Step, ...]:
        if any(earlier.find(face) is None for face in self.open):
            earlier.notes.append("A face that it opens is gone.")
        inside = Group(inset_steps(earlier.tools(), self.thickness, self.open, earlier.segments), self.id)
        if not self.thickness or not len(body_of(inside, earlier.segments).labels):
            raise Free2CADError("Walls of this thickness leave no hollow.")
        return (Step("subtract", inside),)

    @property
    def is_loose(self) -> bool:
        return bool(self.at)

    def attached(self, earlier: Earlier) -> Self:
        solid = edges_of(earlier.tools())
        faces = (face for point in self.at for face in whole_face(solid, face_at(solid, np.array(point))))
        return replace(self, open=tuple(dict.fromkeys((*self.open, *faces))), at=())

    def refers_to(self) -> set[str]:
        return super().refers_to() | {face.operation for face in self.open}
