"""A program in words, in millimetres."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from ..cad.evaluation import Result
from ..cad.kinds import Extrusion, Hole
from ..cad.kinds.profiled import Profiled
from ..cad.operation import Operation
from ..cad.parameters import SIZES
from ..cad.profile import Circle, Profile, Rectangle, RegularPolygon, Slot
from .files import MILLIMETRES

_EXTENTS = {"blind": "", "through_all": " (through)", "to_next": " (to next)"}


def table(result: Result, doubtful: Collection[int] = ()) -> str:
    rows = [("#", "name", "mode", "profile, mm", "depth, mm", "strokes", "")]
    for index, each in enumerate(result.resolved.operations):
        depth = millimetres(each.depth) + _EXTENTS[each.extent] if isinstance(each, Extrusion) else ""
        note = "off" if not each.enabled else "check this" if index in doubtful else ""
        rows.append((str(index + 1), one_line(each.name), *_words(each), depth, str(len(each.strokes)), note))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def summary(operation: Operation) -> str:
    return " ".join(_words(operation))


def _words(operation: Operation) -> tuple[str, str]:
    """What it does, and with what shape or sizes."""
    if isinstance(operation, Profiled):
        plain = isinstance(operation, Extrusion) and not isinstance(operation, Hole)
        return operation.mode, f"{operation.summary()}: " * (not plain) + _profile(operation.profile)
    spell = {"length": millimetres, "angle": lambda angle: f"{math.degrees(angle):.4g} deg", "count": str}
    sizes = ((SIZES[name], value) for name, value in operation.measured().items())
    return operation.KIND, ", ".join(
        f"{size.label.lower()} {spell[size.unit](value)}" for size, value in sizes
    )


def one_line(text: str) -> str:
    """A user's text without the characters that would end a comment or steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def millimetres(metres: float) -> str:
    return np.format_float_positional(metres * MILLIMETRES, 4, fractional=False, trim="-")


def _profile(profile: Profile) -> str:
    loop, holes = profile.outer, len(profile.holes)
    if isinstance(loop, Rectangle):
        shape = "slot" if isinstance(loop, Slot) else "rectangle"
        words = f"{shape} {millimetres(loop.width)} x {millimetres(loop.height)}"
    elif isinstance(loop, Circle):
        words = f"circle, radius {millimetres(loop.radius)}"
    elif isinstance(loop, RegularPolygon):
        words = f"{loop.sides}-gon, radius {millimetres(loop.radius)}"
    else:
        words = f"outline of {len(loop.points)} edges"
    return words + (f", {holes} hole{'s' * (holes > 1)}" if holes else "")
