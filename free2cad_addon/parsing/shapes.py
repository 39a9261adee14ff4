"""Runs of lines and arcs on a plane, closed and tidied into shapes."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import dot, unit
from .prism import QUARTER, Shape, as_points, cross, inner

IN_LINE = 0.2  # the sine below which two lines in a row are one
SLIGHT_KINK = 0.6  # radians
CUSP = 0.99  # the cosine above which a corner is a slit or a spike
LARGEST = 4.0  # no shape that fits the page is wider


class Side(NamedTuple):
    start: complex
    end: complex
    middle: complex | None = None  # an arc's; None for a line

    @property
    def heading(self) -> complex:
        return (self.end - self.start) / (abs(self.end - self.start) or 1)

    def reversed(self) -> Side:
        return Side(self.end, self.start, self.middle)


class Tidier:
    """Judges sides as they look on the page, where the hand erred. `u` and `v` are the plane's axes there."""

    def __init__(self, u: complex, v: complex, tolerance: float, regularise: bool) -> None:
        self.u, self.v, self.tolerance, self.regularise = u, v, tolerance, regularise

    @classmethod
    def on(cls, axes: np.ndarray, camera: Camera, tolerance: float, regularise: bool) -> Tidier:
        u, v = ((camera.project(0.01 * axes[:2]) - camera.project(np.zeros(3))) @ (100, 100j)).tolist()
        return cls(u, v, tolerance, regularise)

    def on_page(self, step: complex) -> complex:
        return step.real * self.u + step.imag * self.v

    def slant(self, step: complex, heading: complex) -> float:
        """How far a step strays from a heading; up to 1 is within the hand's error."""
        seen, wanted = self.on_page(step), self.on_page(heading)
        return abs(cross(seen, wanted) / abs(wanted)) / (self.tolerance * (0.65 + 3.2 * abs(seen)))

    def squared(self, side: Side) -> Side:
        """A line turned onto the plane's nearest axis, if it is about there."""
        step = side.end - side.start
        axis = 1 if abs(step.real) > abs(step.imag) else 1j
        if side.middle is not None or not self.regularise or self.slant(step, axis) > 1:
            return side
        return along(side, axis)

    def rectangle(self, first: Side, second: Side) -> Shape | None:
        """The rectangle of which these are two sides in a row, if they are square to one another."""
        a, b = first.end - first.start, second.end - second.start
        if abs(inner(a, b)) > 1e-9:
            axis = cmath.rect(1, cmath.phase(a**4 / abs(a) ** 2 + b**4 / abs(b) ** 2) / 4)
            axis *= 1 if abs((a / axis).real) > abs((a / axis).imag) else 1j
            if max(self.slant(a, axis), self.slant(b, axis * 1j)) > 0.7:
                return None
            first, second = along(first, axis), along(second, axis * 1j)
        corner = meeting(first, second)
        if corner is None:
            return None
        return finished([first.start, corner, second.end, first.start + second.end - corner])

    def regular(self, shape: Shape, slack: float = 1.0) -> Shape:
        """The nearest rectangle or regular polygon, if the shape is about that."""
        count, centre = len(shape.corners), shape.centre
        if not self.regularise or any(shape.bulges) or shape.is_rectangle or count > 8:
            return shape
        if count == 4:
            a, b, c, d = shape.sides
            axis = cmath.rect(1, cmath.phase(sum(s**4 / abs(s) ** 2 for s in shape.sides)) / 4)
            axis = 1 if abs(axis.imag) < 0.12 * slack else axis
            axis *= 1 if abs((a / axis).real) > abs((a / axis).imag) else 1j
            width, height = axis * inner(a - c, axis) / 4, axis * 1j * inner(b - d, axis * 1j) / 4
            ideal = [centre - width - height, centre + width - height, centre + width + height]
            ideal.append(centre - width + height)
        else:
            turns = [cmath.rect(1, math.tau * k / count) for k in range(count)]
            spoke = sum((c - centre) / turn for c, turn in zip(shape.corners, turns, strict=True)) / count
            lean = cmath.phase(spoke ** (4 * count)) / (4 * count)
            if abs(lean * spoke) < 0.7 * self.tolerance and abs(lean) < 0.06:
                spoke *= cmath.rect(1, -lean)
            ideal = [centre + spoke * turn for turn in turns]
        error = max(abs(self.on_page(a - b)) for a, b in zip(ideal, shape.corners, strict=True))
        close = error < slack * self.tolerance * (0.7 + 1.2 * shape.radius)
        return (finished(ideal) if close else None) or shape

    def closed(self, sides: Sequence[Side]) -> Shape | None:
        """The shape of a cycle of sides. One too short to be meant is a blunt corner."""
        telling = [side for side in sides if abs(self.on_page(side.end - side.start)) > 1.4 * self.tolerance]
        if 2 < len(telling) < len(sides) and all(map(self._meet, telling, telling[1:] + telling[:1])):
            sides = telling
        shape = join([self.squared(side) for side in straightened(sides)])
        return shape and self.regular(shape)

    def _meet(self, before: Side, after: Side) -> bool:
        """Whether two sides in a row cross about where they end."""
        corner = meeting(before, after)
        return corner is not None and all(
            abs(self.on_page(corner - end)) < 4 * self.tolerance for end in (before.end, after.start)
        )

    def rounded(self, ring: np.ndarray) -> Shape | None:
        """The slot, or rectangle with round corners, that runs along these points, if one does."""
        (left, right), (bottom, top) = (np.percentile(part, [6, 94]) for part in (ring.real, ring.imag))
        centre, half = complex(left + right, bottom + top) / 2, complex(right - left, top - bottom) / 2
        radius = 0.6 * min(half.real, half.imag)
        for _ in range(5):  # Gauss-Newton on the centre, the half sizes and the radius
            folded = as_points(ring - centre)
            beyond = abs(folded) - (half.real, half.imag) + radius
            normals = np.where(
                (beyond > 0).all(axis=1, keepdims=True), unit(beyond), beyond > beyond[:, ::-1]
            )
            misses = dot(normals, beyond) - radius
            slopes = np.column_stack([normals * np.sign(folded), normals, 1 - normals.sum(axis=1)])
            x, y, wider, taller, rounder = np.linalg.solve(
                slopes.T @ slopes + 1e-3 * np.eye(5), slopes.T @ misses
            )
            centre, half = centre + complex(x, y), half + complex(wider, taller)
            radius = min(max(radius + rounder, 1e-3), half.real, half.imag)
        seen = abs(self.on_page(1 + 0j) * self.on_page(1j)) ** 0.5
        if radius < 0.015 or misses.std() * seen > self.tolerance * (0.3 + 1.2 * abs(half)):
            return None
        return rounded_rectangle(complex(centre), complex(half), float(radius))

    def completions(self, sides: Sequence[Side]) -> Iterator[Shape | None]:
        """Convex shapes that have these lines on their border, in any order and with any missing."""
        outer = [self.squared(side) for side in supporting(sides, 1.2 * self.tolerance)]
        if len(outer) < 2:
            return
        for extend in (True, False):
            cycle: list[Side] = []
            for side, following in zip(outer, outer[1:] + outer[:1], strict=True):
                cycle.append(side)
                gap, corner = abs(following.start - side.end), meeting(side, following)
                turning = corner is not None and cross(side.heading, following.heading) > 0
                detour = (
                    abs(corner - side.end) + abs(corner - following.start) if corner and turning else math.inf
                )
                if detour > (2.2 * gap if extend else 0) + 5 * self.tolerance:
                    cycle.append(self.squared(Side(side.end, following.start)))
            shape = join(straightened(cycle))
            yield shape and self.regular(shape)
        yield from self._regular_completions(outer)

    def _regular_completions(self, outer: list[Side]) -> Iterator[Shape | None]:
        longest = max(range(len(outer)), key=lambda k: abs(outer[k].end - outer[k].start))
        start, step = outer[longest].start, outer[longest].end - outer[longest].start
        turns = [cmath.phase(side.heading / step) for side in outer]
        for count in (3, 4, 5, 6):
            if all(abs(math.remainder(turn, math.tau / count)) < 0.13 for turn in turns):
                if count == 4:
                    axis = step / abs(step)
                    spots = [point / axis for side in outer for point in side[:2] if point is not None]
                    xs, ys = sorted(p.real for p in spots), sorted(p.imag for p in spots)
                    box = [(0, 0), (-1, 0), (-1, -1), (0, -1)]
                    yield finished([complex(xs[i], ys[j]) * axis for i, j in box])
                elif len(outer) < count:
                    steps = [step * cmath.rect(1, math.tau * k / count) for k in range(count)]
                    yield finished([start + sum(steps[:k]) for k in range(count)])
                return


def rectangle_between(low: complex, high: complex) -> Shape:
    return Shape.polygon([low, complex(high.real, low.imag), high, complex(low.real, high.imag)])


def rounded_rectangle(centre: complex, half: complex, radius: float) -> Shape | None:
    """A radius of nearly half the width makes a slot."""
    if radius > 0.8 * min(half.real, half.imag):
        turn, half = (1, half) if half.real > half.imag else (1j, complex(half.imag, half.real))
        end = half - half.imag
        spots = [end.conjugate(), end, -end.conjugate(), -end]
        return finished([centre + turn * spot for spot in spots], [1.0, 0.0] * 2) if end.real > 0.03 else None
    spots = [half.conjugate() - radius, half.conjugate() + 1j * radius, half - 1j * radius, half - radius]
    return finished([centre + s * spot for s in (1, -1) for spot in spots], [QUARTER, 0.0] * 4)


def sides_of(shape: Shape) -> list[Side]:
    edges = zip(shape.corners, shape.sides, shape.bulges, strict=True)
    return [
        Side(a, a + step, a + step * complex(1, -bulge) / 2 if bulge else None) for a, step, bulge in edges
    ]


def circle_through(arc: Side) -> Shape | None:
    assert arc.middle is not None
    a, b = arc.start - arc.middle, arc.end - arc.middle
    if abs(cross(a, b)) < 0.1 * abs(a * b):
        return None
    spoke = (abs(a) ** 2 * b - abs(b) ** 2 * a) / (2j * cross(a, b))
    return Shape.circle(arc.middle + spoke, abs(spoke)) if abs(spoke) < LARGEST / 4 else None


def along(side: Side, axis: complex) -> Side:
    """The line turned about its middle to run along a unit axis."""
    middle, half = (side.start + side.end) / 2, axis * inner(side.end - side.start, axis) / 2
    return Side(middle - half, middle + half)


def meeting(a: Side, b: Side) -> complex | None:
    """Where two lines cross, unless they are about parallel."""
    first, second = a.heading, b.heading
    sine = cross(first, second)
    return a.start + first * cross(b.start - a.start, second) / sine if abs(sine) > IN_LINE else None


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
        if side.middle is None and abs(side.end - side.start) > 1e-6:
            heading, size = side.heading, abs(side.end - side.start) + 1e-9
            local = [(point - (side.start + side.end) / 2) / heading for point in points]
            margins = [(spot.imag, slack * (1 + 0.5 * abs(spot.real) / size)) for spot in local]
            inward = sum(spot.imag for spot in local)
            if all(math.copysign(1, inward) * height > -margin for height, margin in margins):
                outer.append(side if inward > 0 else side.reversed())
    outer.sort(key=lambda side: cmath.phase(side.heading))
    merged: list[Side] = []
    for side in outer:
        merged.append(_overlaid(merged.pop(), side) if merged and _alike(merged[-1], side) else side)
    if len(merged) > 1 and _alike(merged[0], merged[-1]):
        merged[0] = _overlaid(merged[0], merged.pop())
    return merged


def _alike(a: Side, b: Side) -> bool:
    return inner(a.heading, b.heading) > 0.965


def _overlaid(a: Side, b: Side) -> Side:
    """One line through two that lie along each other."""
    first, second = abs(a.end - a.start), abs(b.end - b.start)
    middle = ((a.start + a.end) * first + (b.start + b.end) * second) / (2 * (first + second))
    heading = a.heading * first**2 + b.heading * second**2
    heading /= abs(heading)
    reach = [inner(point - middle, heading) for point in (a.start, a.end, b.start, b.end)]
    return Side(middle + min(reach) * heading, middle + max(reach) * heading)


def join(sides: list[Side]) -> Shape | None:
    """Make each side meet the next."""
    count = len(sides)
    if count < 2 or any(abs(side.end - side.start) < 1e-4 for side in sides):
        return None
    corners, bulges = [], [0.0] * count
    for before, side in zip(sides[-1:] + sides[:-1], sides, strict=True):
        corner, lines = (before.end + side.start) / 2, [s for s in (before, side) if s.middle is None]
        if len(lines) == 2:
            crossing = meeting(before, side)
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
    return finished(corners, _smoothed(corners, bulges))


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
    if abs(turn) > math.pi - 1e-6 and abs(sweep) > 0.6 * math.pi:
        heading = before.heading
        width = cross(heading, after.start - before.end)
        start = before.end + heading * (inner(arc.middle - before.end, heading) - abs(width) / 2)
        return start, start + 1j * heading * width, math.copysign(1, width)
    corner = meeting(before, after)
    if corner is None or not 0.45 < sweep / turn < 1.3:
        return None
    back = abs(corner - arc.middle) * math.tan(abs(turn) / 2) / (1 / math.cos(turn / 2) - 1)
    back = (2 * back + abs(corner - arc.start) + abs(corner - arc.end)) / 4
    back = min(back, abs(corner - before.start) * 0.95, abs(corner - after.end) * 0.95)
    return corner - back * before.heading, corner + back * after.heading, math.tan(turn / 4)


def finished(corners: Sequence[complex], bulges: Sequence[float] | None = None) -> Shape | None:
    """An anticlockwise shape, or None if it is tiny or huge, has a cusp or crosses itself."""
    shape = Shape(tuple(corners), tuple(bulges or [0.0] * len(corners)))
    sizes = [abs(side) for side in shape.sides]
    if min(sizes) < 0.003 or max(sizes) > LARGEST or max(map(abs, shape.bulges)) > 12:
        return None
    for index, side in enumerate(shape.sides):
        straight = not shape.bulges[index] and not shape.bulges[index - 1]
        if straight and inner(side, shape.sides[index - 1]) < -CUSP * sizes[index] * sizes[index - 1]:
            return None
    area = sum(map(cross, corners, shape.sides)) / 2
    area += sum(bulge * size**2 / 3 for bulge, size in zip(shape.bulges, sizes, strict=True))
    if abs(area) < 0.003 * sum(sizes):
        return None
    shape = shape if area > 0 else shape.reversed()
    return shape if shape.is_simple else None
