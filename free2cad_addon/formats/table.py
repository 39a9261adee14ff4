"""A program in words, in millimetres."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..cad.profile import Circle, Profile, Rectangle, RegularPolygon
from ..cad.program import Operation, Program
from .files import MILLIMETRES

_EXTENTS = {"blind": "", "through_all": " (through)", "to_next": " (to next)"}


def table(program: Program, doubtful: Collection[int] = ()) -> str:
    rows = [("#", "name", "mode", "profile, mm", "depth, mm", "strokes", "")]
    for index, operation in enumerate(program.operations):
        depth = millimetres(operation.depth) + _EXTENTS[operation.extent]
        note = "off" if not operation.enabled else "check this" if index in doubtful else ""
        name, profile = one_line(operation.name), _profile(operation.profile)
        rows.append((str(index + 1), name, operation.mode, profile, depth, str(len(operation.strokes)), note))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def summary(operation: Operation) -> str:
    return f"{operation.mode} {_profile(operation.profile)}"


def one_line(text: str) -> str:
    """A user's text without the characters that would end a comment or steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def millimetres(metres: float) -> str:
    return np.format_float_positional(metres * MILLIMETRES, 4, fractional=False, trim="-")


def _profile(profile: Profile) -> str:
    loop, holes = profile.outer, len(profile.holes)
    if isinstance(loop, Rectangle):
        words = f"rectangle {millimetres(loop.width)} x {millimetres(loop.height)}"
    elif isinstance(loop, Circle):
        words = f"circle, radius {millimetres(loop.radius)}"
    elif isinstance(loop, RegularPolygon):
        words = f"{loop.sides}-gon, radius {millimetres(loop.radius)}"
    else:
        words = f"outline of {len(loop.points)} edges"
    return words + (f", {holes} hole{'s' * (holes > 1)}" if holes else "")
