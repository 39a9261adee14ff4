"""How an operation names what came before it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from .geometry import Vector

Side = Literal["low", "middle", "high", "centre"]
MESH = "@mesh"  # stands for the operation that made the user's own mesh


class Face(NamedTuple):
    """By the id of the operation that made it, and its place there: "start", "end", "side 2"."""

    operation: str
    name: str

    def __str__(self) -> str:
        return f"{self.operation}/{self.name}"


@dataclass(frozen=True)
class Edge:
    """Where two faces meet. If they meet more than once, `toward` points from their middle to the one
    meant."""

    faces: tuple[Face, Face]
    toward: Vector | None = None


@dataclass(frozen=True)
class Support:
    """The face that an operation stands on, and how its plane lies there."""

    face: Face
    turn: float | None = None  # from the face's own u to the plane's; None reads the rest off the plane too
    back: bool = False  # the plane looks into the face
    around: float = 0.0  # on a round face: the angle about its axis
    along: float = 0.5  # and the share of the way along it


@dataclass(frozen=True)
class Hold:
    """Along one direction of its plane, a place on a profile keeps its distance from a place on a face.

    Places are the "low", "middle" and "high" of a shape's extent, and its "centre", which for a round face is
    its axis. On an outline, "corner k" is one too.
    """

    angle: float | None  # of the direction, from the plane's u; None is the plane's normal
    own: str
    face: Face | None  # None is the part's origin; for an opening of the profile, see OUTLINE
    side: Side = "middle"
    distance: float = 0.0
    size: str = ""  # the size that types this distance, if one does
    loop: int = 0


OUTLINE = Face("", "outline")  # holds an opening to the outer loop of its own profile
