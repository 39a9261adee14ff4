"""Clean figures of lines and arcs, with exactly level sides and exactly smooth joints."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Free2CADError
from ...sketch.chains import Chain
from ...sketch.polyline import diagonal, norms, resample
from ...sketch.sides import Side, crossing, half_sweep, sides_of
from ..profile import Outline, flatten, signed_area
from .aligning import Scale

MOST_SIDES = 60
SMOOTH = 0.55  # radians: an arc that meets its neighbour at less than this runs on from it
SAME_RADIUS = 0.35  # the share by which round corners may differ, and be meant alike
STAYS = 0.1  # how firmly a corner keeps its place, against the pull of the ink
Pins = dict[tuple[int, int], float]  # by corner and coordinate


@dataclass(frozen=True, eq=False)
class Figure:
    corners: np.ndarray  # (n, 2); an open figure has one more than it has sides
    halves: np.ndarray  # half of each side's sweep, anticlockwise; 0 for a line
    axes: tuple[int | None, ...]  # that each side runs along
    smooth: tuple[int, ...] = ()  # the corners where it does not turn
    ink: np.ndarray | None = None  # (sides, m, 2) points that were drawn along each

    @property
    def closed(self) -> bool:
        return len(self.corners) == len(self.halves)

    @property
    def chords(self) -> np.ndarray:
        return (np.roll(self.corners, -1, axis=0) - self.corners)[: len(self.halves)]

    @property
    def bulges(self) -> np.ndarray:
        return np.tan(self.halves / 2)

    @property
    def kinks(self) -> np.ndarray:
        """How far it turns left at the start of each side."""
        headings = np.arctan2(*self.chords.T[::-1])
        return (headings - self.halves - np.roll(headings + self.halves, 1) + math.pi) % math.tau - math.pi

    @property
    def fillets(self) -> list[int]:
        """The arcs that round a corner between two lines."""
        count = len(self.halves)
        return [
            k
            for k in self.smooth
            if 0 < abs(self.halves[k]) < 1.2
            and (k + 1) % len(self.corners) in self.smooth
            and not self.halves[[k - 1, (k + 1) % count]].any()
        ]

    def radii(self, arcs: list[int]) -> np.ndarray:
        return norms(self.chords[arcs]) / abs(2 * np.sin(self.halves[arcs]))

    def strays(self) -> np.ndarray:
        """How far its ink lies to the left of each side, (sides, m)."""
        assert self.ink is not None
        chords, bulges = (self.chords @ (1, 1j))[:, None], self.bulges[:, None]
        spots = (
            (self.ink - self.corners[: len(chords), None]) @ (1, 1j) / chords
        )  # the chord runs from 0 to 1
        off = spots.imag * (1 - bulges**2) - 2 * bulges * (abs(spots - 0.5) ** 2 - 0.25)
        return off / (1 + bulges**2) * abs(chords)

    def outline(self) -> Outline:
        """Anticlockwise. A straight side closes an open figure."""
        loop = Outline.through(self.corners, np.append(self.bulges, [0.0] * (not self.closed)))
        return loop if signed_area(flatten(loop)) > 0 else loop.backward()


def figure_of(chain: Chain, smooth: float = SMOOTH) -> Figure:
    size = diagonal(chain.points)
    sides = sides_of(chain.points / size, chain.closed)
    if len(sides) > MOST_SIDES:
        raise Free2CADError(f"The figure has {len(sides)} sides; the limit is {MOST_SIDES}. Draw it simpler.")
    neighbours = zip([sides[-1], *sides], [*sides, sides[0]], strict=True)
    corners = [_corner(before, after) for before, after in neighbours]
    if not chain.closed:
        corners[0], corners[-1] = sides[0].onto(sides[0].points[0]), sides[-1].onto(sides[-1].points[-1])
    halves = [half_sweep(side.points, *corners[k : k + 2]) * side.is_arc for k, side in enumerate(sides)]
    figure = Figure(
        np.array(corners[: len(corners) - chain.closed]) * size,
        np.array(halves),
        tuple(side.axis for side in sides),
        ink=np.array([resample(side.points, 11)[1:-1] for side in sides]) * size,
    )
    joints = [k for k in range(not chain.closed, len(sides)) if halves[k] or halves[k - 1]]
    smoothed = replace(figure, smooth=tuple(k for k in joints if abs(figure.kinks[k]) < smooth))
    return _settled(smoothed) or _settled(figure) or figure


def _corner(before: Side, after: Side) -> np.ndarray:
    drawn = (before.points[-1] + after.points[0]) / 2
    corner = None if before.is_arc or after.is_arc else crossing(before, after)
    return corner if corner is not None and norms(corner - drawn) < 0.15 else after.onto(before.onto(drawn))


def aligned(figure: Figure, scales: tuple[Scale, Scale]) -> Figure:
    """With its corners in line, on the guides or at round numbers, as far as they nearly are."""
    pins: Pins = {}
    count = len(figure.corners)
    for axis, scale in enumerate(scales):
        along = {(k + end) % count for k, own in enumerate(figure.axes) if own == 1 - axis for end in (0, 1)}
        placed = sorted(along | (set(range(count)) - set(figure.smooth)))
        # The two ends of a short side stay apart.
        spans = abs(figure.chords[:, axis])
        spans = np.append(np.where(spans > 1e-6 * scale.slack, spans, np.inf), [np.inf] * (not figure.closed))
        room = np.minimum(scale.slack, 0.7 * np.minimum(spans, np.roll(spans, 1)))
        values = scale.aligned(figure.corners[placed, axis], room[placed])
        pins |= {(corner, axis): value for corner, value in zip(placed, values.tolist(), strict=True)}
    radii = dict(zip(figure.fillets, scales[0].sizes(figure.radii(figure.fillets), SAME_RADIUS), strict=True))
    return _settled(figure, pins, radii) or _settled(figure, pins) or figure


def _settled(
    figure: Figure, pins: Pins | None = None, radii: dict[int, float] | None = None
) -> Figure | None:
    """The figure that meets its conditions and is nearest to the ink; None if there is none nearby."""
    size, arcs, pins, radii = diagonal(figure.corners), np.flatnonzero(figure.halves), pins or {}, radii or {}
    weights = norms(figure.chords[arcs]) / 4  # turns a change of sweep into a distance
    straight = [(k, 1 - axis) for k, axis in enumerate(figure.axes) if axis is not None]

    def unpacked(numbers: np.ndarray) -> Figure:
        halves = np.zeros(len(figure.halves))
        halves[arcs] = numbers[figure.corners.size :] / weights
        return replace(figure, corners=numbers[: figure.corners.size].reshape(-1, 2), halves=halves)

    def misses(numbers: np.ndarray) -> np.ndarray:
        now = unpacked(numbers)
        chords = now.chords
        lengths = [chords[each] for each in straight] + [now.corners[at] - to for at, to in pins.items()]
        rounds = now.radii(list(radii)) - list(radii.values())
        return np.concatenate([lengths, rounds, size * now.kinks[list(figure.smooth)]])

    def strays(numbers: np.ndarray) -> np.ndarray:
        return np.append(unpacked(numbers).strays(), STAYS * (numbers - start))

    def slopes(function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        nudged = [function(numbers + nudge) for nudge in 1e-7 * size * np.eye(len(numbers))]
        return (np.array(nudged) - function(numbers)).T / (1e-7 * size)

    numbers = start = np.append(figure.corners, figure.halves[arcs] * weights)
    for count in range(14):  # Gauss-Newton toward the ink, and then Newton on the conditions alone
        rows, wanted = slopes(misses), misses(numbers)
        if count < 4 * bool(len(arcs)):
            rows, wanted = np.vstack([30 * rows, slopes(strays)]), np.append(30 * wanted, strays(numbers))
        elif abs(wanted).max(initial=0) < 1e-13 * size:
            new = unpacked(numbers)
            for at, to in pins.items():
                new.corners[at] = to
            kept = (new.chords * figure.chords).sum(axis=1) > 0.02 * norms(figure.chords) ** 2
            return new if kept.all() and abs(numbers - start).max() < 0.3 * size else None
        numbers = numbers - np.linalg.lstsq(rows, wanted, rcond=1e-6)[0]
    return None
