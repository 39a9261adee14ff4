"""Lines and arcs on a plane, joined into a shape."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from ..shape import Shape, cross, inner, valid_shape
from ..tolerances import FLUSH, IN_LINE, LARGEST

SLIGHT_KINK = 0.6  # radians: an arc is meant to run on smoothly
FILLET = (0.45, 1.3)  # an arc's sweep over the turn between its lines, if it is tangent to both
ROUND_END = 0.6 * math.pi  # the least sweep of an arc between opposite lines, if it is
MOST_ROUNDED = 0.95  # the share of a line that a fillet may take
OVERLAID = 0.965  # cosine: two lines on a border are one


class Side(NamedTuple):
    start: complex
    end: complex
    middle: complex | None = None  # an arc's; None for a line

    @property
    def step(self) -> complex:
        return self.end - self.start

    @property
    def heading(self) -> complex:
        return (self.end - self.start) / (abs(self.end - self.start) or 1)

    def reversed(self) -> Side:
        return Side(self.end, self.start, self.middle)

    def along(self, axis: complex) -> Side:
        """The line turned about its middle to run along a unit axis."""
        middle, half = (self.start + self.end) / 2, axis * inner(self.step, axis) / 2
        return Side(middle - half, middle + half)

    def meeting(self, other: Side) -> complex | None:
        """Where two lines cross, unless they are about parallel."""
        first, second = self.heading, other.heading
        sine = cross(first, second)
        return (
            self.start + first * cross(other.start - self.start, second) / sine
            if abs(sine) > IN_LINE
            else None
        )

    def circle(self) -> Shape | None:
        """The whole circle of an arc."""
        if self.middle is None:
            return None
        a, b = self.start - self.middle, self.end - self.middle
        if abs(cross(a, b)) <= IN_LINE / 2 * abs(a * b):
            return None
        spoke = (abs(a) ** 2 * b - abs(b) ** 2 * a) / (2j * cross(a, b))
        return Shape.circle(self.middle + spoke, abs(spoke)) if abs(spoke) < LARGEST / 4 else None


def sides_of(shape: Shape) -> list[Side]:
    edges = zip(shape.corners, shape.sides, shape.bulges, strict=True)
    return [
        Side(a, a + step, a + step * complex(1, -bulge) / 2 if bulge else None) for a, step, bulge in edges
    ]


def straightened(sides: Sequence[Side]) -> list[Side]:
    """The cycle, with lines that run on from one another made one."""

    def run_on(a: Side, b: Side) -> bool:
        return a.middle is None and b.middle is None and inner(a.heading, b.heading) > (1 - IN_LINE**2) ** 0.5

    merged: list[Side] = []
    for side in sides:
        merged.append(Side(merged.pop().start, side.end) if merged and run_on(merged[-1], side) else side)
    if len(merged) > 2 and run_on(merged[-1], merged[0]):
        merged[0] = Side(merged.pop().start, merged[0].end)
    return merged


def supporting(sides: Sequence[Side], slack: float) -> list[Side]:
    """The lines that have all the others on one side, turned and ordered anticlockwise."""
    points = [point for side in sides for point in (side.start, side.end)]
    outer = []
    for side in sides:
        if side.middle is None and (size := abs(side.step)) > FLUSH:
            middle, heading = (side.start + side.end) / 2, side.heading
            local = [(point - middle) / heading for point in points]
            inward = math.copysign(1, sum(spot.imag for spot in local))
            if all(inward * spot.imag > -slack * (1 + abs(spot.real) / size / 2) for spot in local):
                outer.append(side if inward > 0 else side.reversed())
    merged: list[Side] = []
    for side in sorted(outer, key=lambda side: cmath.phase(side.heading)):
        alike = merged and inner(merged[-1].heading, side.heading) > OVERLAID
        merged.append(_overlaid(merged.pop(), side) if alike else side)
    if len(merged) > 1 and inner(merged[0].heading, merged[-1].heading) > OVERLAID:
        merged[0] = _overlaid(merged[0], merged.pop())
    return merged


def _overlaid(a: Side, b: Side) -> Side:
    """One line through two that lie along each other."""
    first, second = abs(a.step), abs(b.step)
    middle = ((a.start + a.end) * first + (b.start + b.end) * second) / (2 * (first + second))
    heading = a.heading * first**2 + b.heading * second**2
    heading /= abs(heading)
    reach = [inner(point - middle, heading) for point in (a.start, a.end, b.start, b.end)]
    return Side(middle + min(reach) * heading, middle + max(reach) * heading)


def join(sides: list[Side]) -> Shape | None:
    """Make each side meet the next."""
    count = len(sides)
    if count < 2 or any(abs(side.step) < 100 * FLUSH for side in sides):
        return None
    corners, bulges = [], [0.0] * count
    for before, side in zip(sides[-1:] + sides[:-1], sides, strict=True):
        corner, lines = (before.end + side.start) / 2, [s for s in (before, side) if s.middle is None]
        if len(lines) == 2:
            crossing = before.meeting(side)
            corner = corner if crossing is None else crossing
        elif lines:
            corner = lines[0].start + lines[0].heading * inner(corner - lines[0].start, lines[0].heading)
        corners.append(corner)
    for index, side in enumerate(sides):
        if side.middle is not None:
            after = (index + 1) % count
            fillet = _fillet(sides[index - 1], side, sides[after])
            if fillet:
                corners[index], corners[after], bulges[index] = fillet
            else:
                start, end = corners[index], corners[after]
                bulges[index] = math.tan(cmath.phase((end - side.middle) / (side.middle - start + 1e-12)) / 2)
    return valid_shape(corners, _smoothed(corners, bulges))


def _smoothed(corners: list[complex], bulges: list[float]) -> list[float]:
    """Bulges changed so that an arc which nearly runs on from its neighbours does so more nearly."""
    count = len(corners)
    chords = [corners[(index + 1) % count] - corner for index, corner in enumerate(corners)]
    halves = [2 * math.atan(bulge) for bulge in bulges]  # the angle between an arc and its chord
    for index in [index for index in range(count) if bulges[index] and count > 2 and all(chords)] * 2:
        turns = (
            (other, cmath.phase(chords[k % count] / chords[k - 1]))
            for other, k in ((index - 1, index), (index + 1, index + 1))
        )
        kinks = [
            math.remainder(turn - halves[index] - halves[other % count], math.tau) for other, turn in turns
        ]
        slight = [kink for kink in kinks if abs(kink) < SLIGHT_KINK]
        halves[index] += sum(slight) / max(len(slight), 1)
    return [math.tan(half / 2) for half in halves]


def _fillet(before: Side, arc: Side, after: Side) -> tuple[complex, complex, float] | None:
    """The ends and bulge of an arc made tangent to the lines on either side, if it about is."""
    if before.middle is not None or after.middle is not None or arc.middle is None:
        return None
    sweep = 2 * cmath.phase((arc.end - arc.middle) / (arc.middle - arc.start + 1e-12))
    turn = cmath.phase(after.heading / before.heading)
    if abs(turn) > math.pi - 1e-6 and abs(sweep) > ROUND_END:
        heading = before.heading
        width = cross(heading, after.start - before.end)
        start = before.end + heading * (inner(arc.middle - before.end, heading) - abs(width) / 2)
        return start, start + 1j * heading * width, math.copysign(1, width)
    corner = before.meeting(after)
    if corner is None or not FILLET[0] < sweep / turn < FILLET[1]:
        return None
    back = abs(corner - arc.middle) * math.tan(abs(turn) / 2) / (1 / math.cos(turn / 2) - 1)
    back = (2 * back + abs(corner - arc.start) + abs(corner - arc.end)) / 4
    back = min(back, MOST_ROUNDED * min(abs(corner - before.start), abs(corner - after.end)))
    return corner - back * before.heading, corner + back * after.heading, math.tan(turn / 4)
