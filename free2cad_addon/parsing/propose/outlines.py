"""Drawn sides on a plane, squared, closed and completed into the shapes that they were meant for."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...sketch.camera import Camera
from ...sketch.polyline import dot, norms, unit
from ..shape import Shape, as_points, cross, inner, off_arc, rounded_rectangle, valid_shape
from ..tolerances import PROBE, THINNEST, TOUCHING
from .sides import Side, join, straightened, supporting

# How far the hand errs, in tolerances: always, and more for each length of what it draws.
LINE_ERROR, CORNER_ERROR, CURVE_ERROR, ROUNDED_ERROR = (0.65, 3.2), (0.7, 1.2), (0.22, 0.9), (0.3, 1.2)
SQUARE = 0.7  # of a line's error: two lines that are both askew are still square to one another
SKEW = 0.12  # radians: a polygon is meant to lie along the axes, or a side to be a regular polygon's
BLUNT = 1.4  # tolerances: a shorter side is a blunt corner
ON_BORDER = 1.2  # tolerances outside a convex shape
DETOUR = 2.2  # times a gap: the furthest that two lines are extended to close it
LINE_PRICE, LINE_BOW = 0.8, 0.12  # of a line against an arc; and the greatest bulge that it stands for
POINTS = 25  # along a free curve
_FIRST, _LAST = np.triu_indices(POINTS, 2)
_WITHIN = np.rint(_FIRST[:, None] + (_LAST - _FIRST)[:, None] * np.linspace(0, 1, 9)[1:-1]).astype(int)


class Outliner:
    """Judges sides as they look on the page, where the hand erred. `u` and `v` are the plane's axes there."""

    def __init__(self, axes: np.ndarray, camera: Camera, tolerance: float, regularise: bool) -> None:
        seen = (camera.project(PROBE * axes[:2]) - camera.project(np.zeros(3))) @ (1, 1j) / PROBE
        (self.u, self.v), self.tolerance, self.regularise = seen.tolist(), tolerance, regularise

    def on_page(self, step: complex) -> complex:
        return step.real * self.u + step.imag * self.v

    def error(self, kind: tuple[float, float], size: float) -> float:
        return self.tolerance * (kind[0] + kind[1] * size)

    def slant(self, step: complex, heading: complex) -> float:
        """How far a step strays from a heading; up to 1 is within the hand's error."""
        seen, wanted = self.on_page(step), self.on_page(heading)
        return abs(cross(seen, wanted) / abs(wanted)) / self.error(LINE_ERROR, abs(seen))

    def squared(self, side: Side) -> Side:
        """A line turned onto the plane's nearest axis, if it is about there."""
        axis = _nearest_turn(side.step, 1)
        fits = side.middle is None and self.regularise and self.slant(side.step, axis) <= 1
        return side.along(axis) if fits else side

    def rectangle(self, first: Side, second: Side) -> Shape | None:
        """The rectangle of which these are two sides in a row, if they are square to one another."""
        a, b = first.step, second.step
        if abs(inner(a, b)) > 1e-9:
            axis = _nearest_turn(a, _grain([a, b]))
            if max(self.slant(a, axis), self.slant(b, axis * 1j)) > SQUARE:
                return None
            first, second = first.along(axis), second.along(axis * 1j)
        corner = first.meeting(second)
        return (
            None
            if corner is None
            else valid_shape([first.start, corner, second.end, first.start + second.end - corner])
        )

    def regular(self, shape: Shape, slack: float = 1.0) -> Shape:
        """The nearest rectangle or regular polygon, if the shape is about that."""
        count, centre = len(shape.corners), shape.centre
        if not self.regularise or any(shape.bulges) or shape.is_rectangle or count > 8:
            return shape
        if count == 4:
            (a, b, c, d), axis = shape.sides, _grain(shape.sides)
            axis = _nearest_turn(a, 1 if abs(axis.imag) < SKEW * slack else axis)
            width, height = axis * inner(a - c, axis) / 4, axis * 1j * inner(b - d, axis * 1j) / 4
            ideal = [centre + x * width + y * height for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        else:
            turns = [cmath.rect(1, math.tau * k / count) for k in range(count)]
            spoke = sum((c - centre) / turn for c, turn in zip(shape.corners, turns, strict=True)) / count
            lean = cmath.phase(spoke ** (4 * count)) / (4 * count)
            if abs(lean * spoke) < self.error(CORNER_ERROR, 0) and abs(lean) < SKEW / 2:
                spoke *= cmath.rect(1, -lean)
            ideal = [centre + spoke * turn for turn in turns]
        miss = max(abs(self.on_page(a - b)) for a, b in zip(ideal, shape.corners, strict=True))
        return (
            valid_shape(ideal) if miss < slack * self.error(CORNER_ERROR, shape.radius) else None
        ) or shape

    def closed(self, sides: Sequence[Side]) -> Shape | None:
        """The shape of a cycle of sides."""
        telling = [side for side in sides if abs(self.on_page(side.step)) > BLUNT * self.tolerance]
        if 2 < len(telling) < len(sides) and all(map(self._meet, telling, telling[1:] + telling[:1])):
            sides = telling
        shape = join([self.squared(side) for side in straightened(sides)])
        return shape and self.regular(shape)

    def _meet(self, before: Side, after: Side) -> bool:
        """Whether two sides in a row cross about where they end."""
        corner, ends = before.meeting(after), (before.end, after.start)
        return corner is not None and all(
            abs(self.on_page(corner - end)) < 4 * self.tolerance for end in ends
        )

    def rounded(self, ring: np.ndarray) -> Shape | None:
        """The slot, or rectangle with round corners, that runs along these points, if one does."""
        low, high = np.percentile(as_points(ring), [6, 94], axis=0)
        centre, half, radius = (low + high) / 2, (high - low) / 2, min(high - low) / 3
        for _ in range(5):  # Gauss-Newton on the centre, the half sizes and the radius
            folded = as_points(ring) - centre
            beyond = abs(folded) - half + radius
            normals = np.where(
                (beyond > 0).all(axis=1, keepdims=True), unit(beyond), beyond > beyond[:, ::-1]
            )
            misses = dot(normals, beyond) - radius
            slopes = np.column_stack([normals * np.sign(folded), normals, 1 - normals.sum(axis=1)])
            steps = np.linalg.solve(slopes.T @ slopes + THINNEST * np.eye(5), slopes.T @ misses)
            centre, half = centre + steps[:2], half + steps[2:4]
            radius = min(max(radius + steps[4], THINNEST), *half)
        fits = misses.std() * abs(self.u * self.v) ** 0.5 < self.error(ROUNDED_ERROR, float(norms(half)))
        return (
            rounded_rectangle(complex(*centre), complex(*half), float(radius))
            if fits and radius > TOUCHING
            else None
        )

    def completions(self, sides: Sequence[Side]) -> Iterator[Shape | None]:
        """Convex shapes that have these lines on their border, in any order and with any missing."""
        outer = [self.squared(side) for side in supporting(sides, ON_BORDER * self.tolerance)]
        if len(outer) < 2:
            return
        for reach in (DETOUR, 0):
            cycle: list[Side] = []
            for side, following in zip(outer, outer[1:] + outer[:1], strict=True):
                corner = side.meeting(following) if cross(side.heading, following.heading) > 0 else None
                detour = (
                    math.inf if corner is None else abs(corner - side.end) + abs(corner - following.start)
                )
                gap = Side(side.end, following.start)
                cycle += (
                    [side, self.squared(gap)]
                    if detour > reach * abs(gap.step) + 5 * self.tolerance
                    else [side]
                )
            shape = join(straightened(cycle))
            yield shape and self.regular(shape)
        start, end, _ = max(outer, key=lambda side: abs(side.step))
        step = end - start
        turns = [cmath.phase(side.heading / step) for side in outer]
        count = next(
            (n for n in range(3, 7) if all(abs(math.remainder(t, math.tau / n)) < SKEW for t in turns)), 0
        )
        if count == 4:
            spots = [point / step for side in outer for point in (side.start, side.end)]
            xs, ys = sorted(p.real for p in spots), sorted(p.imag for p in spots)
            yield valid_shape([complex(xs[i], ys[j]) * step for i, j in ((0, 0), (-1, 0), (-1, -1), (0, -1))])
        elif len(outer) < count:
            steps = [step * cmath.rect(1, math.tau * k / count) for k in range(count)]
            yield valid_shape([start + sum(steps[:k]) for k in range(count)])

    def lines_and_arcs(self, spots: np.ndarray) -> list[Side]:
        """The fewest sides that follow a free curve: POINTS complex numbers, evenly spaced on the page."""
        start, within = spots[_FIRST, None], spots[_WITHIN]
        chord = spots[_LAST, None] - start + 1e-12
        frame, size = (within - start) / chord, abs(chord[:, 0])  # the chord runs from 0 to 1
        bulge = np.tan(np.angle((1 - frame[:, 3:4]) / (frame[:, 3:4] + 1e-12)) / 2)
        allowed = (
            self.tolerance * np.polyval(CURVE_ERROR[::-1], size) * (1 / abs(self.u) + 1 / abs(self.v)) / 2
        )
        off_line, off_round = (
            off.max(axis=1) * size / allowed for off in (abs(frame.imag), off_arc(frame, bulge))
        )
        as_line = np.where(abs(bulge[:, 0]) > LINE_BOW, np.inf, LINE_PRICE + (LINE_PRICE * off_line) ** 2)
        costs, numbers = np.full((POINTS, POINTS), np.inf), np.zeros((POINTS, POINTS), int)
        costs[_FIRST, _LAST], numbers[_FIRST, _LAST] = (
            np.minimum(as_line, 1 + off_round**2),
            np.arange(len(size)),
        )
        best, before = np.append(0.0, np.full(POINTS - 1, np.inf)), [0] * POINTS
        for last in range(2, POINTS):
            totals = best + costs[:, last]
            before[last], best[last] = int(totals.argmin()), totals.min()
        sides, last = [], POINTS - 1
        while last:
            first, number = before[last], numbers[before[last], last]
            middle = None if as_line[number] == costs[first, last] else complex(within[number, 3])
            sides.append(Side(complex(spots[first]), complex(spots[last]), middle))
            last = first
        return sides[::-1]


def _grain(steps: Sequence[complex]) -> complex:
    """The unit axis that these steps most nearly run along or square to."""
    return cmath.rect(1, cmath.phase(sum(step**4 / abs(step) ** 2 for step in steps)) / 4)


def _nearest_turn(step: complex, axis: complex) -> complex:
    """The axis or its quarter turn, whichever the step runs along."""
    return axis if abs(inner(step, axis)) > abs(cross(step, axis)) else axis * 1j
