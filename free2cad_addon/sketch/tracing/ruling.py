"""Printed lines on the paper: found as families of straight lines that cross the sheet, and subtracted."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..polyline import cross2, left_of, on_circle

ANGLES = 720  # in half a turn
BIN = 2.0  # pixels, across a line
MOST_VOTERS, MOST_LINES = 30_000, 300
SHORTEST = 40  # pixels
FEWEST_LINES = 7  # in a family
COVERED = 0.6  # the least share of its way across the sheet along which a printed line shows
RIGHT_ACROSS = 0.85
BLOCK, REACH = 48, 5  # pixels: a line's profile is measured in blocks this long, so far to each side
DARKEST = 0.6  # printed lines are paler


@dataclass(frozen=True)
class Ruling:
    families: list[np.ndarray]  # each (n, 3): lines ax + by + c = 0, in order
    darkness: float


def remove_ruling(darkness: np.ndarray, sheet: np.ndarray) -> tuple[np.ndarray, Ruling]:
    """The darkness without the ruling, and the ruling."""
    ridges = _Ridges(ndimage.gaussian_filter(darkness, 1.0, truncate=2), sheet)
    ridges.confirm(_by_hough(ridges), COVERED, DARKEST)
    families = _families(np.reshape(ridges.lines, (-1, 3)), sheet)
    if not families:
        return darkness, Ruling([], 0.0)
    level = float(np.median(ridges.darkness[~ridges.free]))
    for family in families:
        ridges.confirm(_rest_of(family, ridges), COVERED / 2, 1.4 * level)  # the pen may hide half of one
    printed = np.zeros_like(darkness)
    strips = [_Strip.along(line, darkness, sheet) for line in ridges.lines]
    usual = float(np.median([strip.weight for strip in strips]))
    for strip, share in zip(strips, ridges.shares, strict=True):
        # Bold rules and the margin run right across. A dark line that stops short is the pen's.
        strip.add_to(printed, usual * (3 if share > RIGHT_ACROSS else 1.3))
    curled = _curled(families, ridges, level)
    printed[curled] = np.maximum(printed[curled], np.minimum(darkness[curled], 2 * level))
    return darkness - printed, Ruling(families, level)


class _Ridges:
    """The points along all lines in a picture, and the straight lines across the sheet found among them."""

    def __init__(self, smooth: np.ndarray, sheet: np.ndarray) -> None:
        self.sheet = sheet
        self.points, self.normals, self.darkness = _ridges(smooth)
        self.free = np.ones(len(self.points), bool)
        self.lines: list[np.ndarray] = []
        self.shares: list[float] = []  # of each line's way across the sheet, along which it shows

    def confirm(self, candidates: Iterable[np.ndarray], covered: float, darkest: float) -> None:
        x, y = np.ascontiguousarray(self.points.T, np.float32)
        for line in candidates:
            a, b, c = line.tolist()
            near = np.flatnonzero(abs(a * x + b * y + c) < 3)
            near = near[self.free[near] & (abs(np.sin(self.normals[near] - math.atan2(b, a))) < 0.3)]
            if len(near) < SHORTEST / 2:
                continue
            points, chord = self.points[near], len(_chord(line, self.sheet))
            share = 6 * len(np.unique(points @ (-b, a) // 6)) / max(chord, 1)
            if chord > SHORTEST and share > covered and np.median(self.darkness[near]) < darkest:
                normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
                self.free[near] = False
                self.lines.append(np.append(normal, -normal @ points.mean(axis=0)))
                self.shares.append(share)


def _by_hough(ridges: _Ridges) -> list[np.ndarray]:
    """The longest straight lines first. Each point votes only near its own direction."""
    shape, count = ridges.sheet.shape, len(ridges.points)
    if count < FEWEST_LINES * min(shape) / 4:
        return []
    every = -(-count // MOST_VOTERS)
    voters = np.random.default_rng(0).permutation(count)[: count // every]
    centre, half = np.array(shape[::-1]) / 2, int(math.hypot(*shape) / 2 / BIN) + 2
    x, y = (ridges.points[voters] - centre).T.astype(np.float32) / BIN
    across = on_circle(np.arange(ANGLES) * np.pi / ANGLES)
    cos, sin = across.T.astype(np.float32)
    angles = np.rint(ridges.normals[voters] * ANGLES / np.pi).astype(np.intp)
    angles = (angles + np.arange(-24, 25)[:, None]) % ANGLES
    cells = angles * 2 * half + (x * cos[angles] + y * sin[angles] + half).astype(np.intp)
    votes = np.bincount(cells.ravel(), minlength=ANGLES * 2 * half).reshape(ANGLES, -1) * every
    votes = votes[:, :-1] + votes[:, 1:]
    peaks = np.argwhere((votes > 0.15 * min(shape)) & (votes == ndimage.maximum_filter(votes, (9, 5))))
    return [
        np.append(across[angle], -(offset + 1 - half) * BIN - across[angle] @ centre)
        for angle, offset in peaks[np.argsort(-votes[tuple(peaks.T)], kind="stable")][:MOST_LINES]
    ]


def _rest_of(family: np.ndarray, ridges: _Ridges) -> Iterator[np.ndarray]:
    """Lines through the family's vanishing point: those at the sheet's corners are too short for Hough."""
    first, last = family[len(family) // 4], family[-1 - len(family) // 4]
    points, normals = ridges.points[ridges.free], ridges.normals[ridges.free]
    before, after = (points @ line[:2] + line[2] for line in (first, last))
    spread = abs(first[2] - last[2] + (first[:2] - last[:2]) @ ridges.points.mean(axis=0))  # in pixels
    mixes = (before / (before - after + 1e-9)).clip(-9, 9)  # of the two lines, to pass through each point
    through = first[:2] + mixes[:, None] * (last[:2] - first[:2])
    aligned = abs(cross2(through, on_circle(normals))) < 0.3
    places, votes = np.unique(np.rint(mixes[aligned] * spread / BIN), return_counts=True)
    for index in np.argsort(-votes, kind="stable")[: min(MOST_LINES, (votes > SHORTEST / 4).sum())]:
        line = first + places[index] * BIN / spread * (last - first)
        yield line / math.hypot(line[0], line[1])


def _curled(families: list[np.ndarray], ridges: _Ridges, level: float) -> np.ndarray:
    """A mask of rules that bend too much to be confirmed: pale lines, side by side, that run their way."""
    mask = np.zeros_like(ridges.sheet)
    for family in families:
        aligned = abs(cross2(family[len(family) // 2, :2], on_circle(ridges.normals))) < 0.3
        x, y = ridges.points[aligned & ridges.free & (ridges.darkness < 1.4 * level)].astype(np.intp).T
        counts = np.zeros(np.array(mask.shape) // BLOCK + 1)
        np.add.at(counts, (y // BLOCK, x // BLOCK), 1)
        crowded = ndimage.uniform_filter(counts, 3)[y // BLOCK, x // BLOCK] > 0.45 * BLOCK
        for dy, dx in np.ndindex(5, 5):
            mask[y[crowded] + dy - 2, x[crowded] + dx - 2] = True
    return mask


def _ridges(smooth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixels along the middles of lines, however faint; the angle across the line; and the darkness."""
    middle = smooth[2:-2, 2:-2]
    noise = -np.percentile(middle[::5, ::5], 10)
    down, right = (
        2 * middle - smooth[:-4, 2:-2] - smooth[4:, 2:-2],
        2 * middle - smooth[2:-2, :-4] - smooth[2:-2, 4:],
    )
    crest = np.where(
        down > right,
        (middle > smooth[1:-3, 2:-2]) & (middle >= smooth[3:-1, 2:-2]),
        (middle > smooth[2:-2, 1:-3]) & (middle >= smooth[2:-2, 3:-1]),
    )
    rows, columns = np.nonzero(crest & (middle > max(0.012, 1.5 * noise)) & (np.maximum(down, right) > 0.012))
    # The direction is the main axis of the crest's pixels nearby.
    found = np.zeros(np.add(smooth.shape, 8), np.float32)
    found[rows + 6, columns + 6] = middle[rows, columns]
    places, moment = (rows + 6) * found.shape[1] + columns + 6, np.zeros(len(rows), np.complex64)
    for dy, dx in (np.argwhere(np.ones((7, 13))) - (0, 6)).tolist():
        if 4.4 < math.hypot(dx, dy) < 6.5 and (dy or dx > 0):
            step = dy * found.shape[1] + dx
            moment += (found.take(places + step) + found.take(places - step)) * np.complex64(
                (dx + 1j * dy) ** 2
            )
    return np.column_stack([columns, rows]) + 2.0, np.angle(-moment) / 2, middle[rows, columns]


def _chord(line: np.ndarray, sheet: np.ndarray) -> np.ndarray:
    """The line's points on the sheet, a pixel apart."""
    reach = math.hypot(*sheet.shape)
    points = -line[2] * line[:2] + np.arange(-reach, reach)[:, None] * left_of(line[:2])
    (x, y), (height, width) = points.T, sheet.shape
    points = points[(x >= 0) & (y >= 0) & (x <= width - 1) & (y <= height - 1)]
    return points[sheet[tuple(points.astype(np.intp).T[::-1])]]


def _families(lines: np.ndarray, sheet: np.ndarray) -> list[np.ndarray]:
    """Groups of lines that run about the same way, evenly spaced over most of the sheet."""
    cells = np.argwhere(sheet[::16, ::16])[:, ::-1] * 16
    families = []
    while len(lines) >= FEWEST_LINES:
        alike = abs(lines[:, :2] @ lines[:, :2].T) > np.cos(np.radians(20))
        typical = int(alike.sum(axis=1).argmax())
        family, across = lines[alike[typical]], lines[typical, :2]
        lines = lines[~alike[typical]]
        family = family * np.sign(family[:, :2] @ across)[:, None]
        offsets = -(family @ np.append(cells.mean(axis=0), 1))
        gaps = np.diff(np.sort(offsets))
        even = len(family) >= FEWEST_LINES and np.median(abs(np.diff(gaps)) / (gaps[1:] + 1)) < 0.15
        if even and np.ptp(offsets) > 0.5 * np.ptp(cells @ across):
            families.append(family[offsets.argsort()])
    return families


@dataclass(frozen=True)
class _Strip:
    """The pixels along a line. Its profile is measured block by block, which follows a page that curls."""

    pixels: tuple[np.ndarray, ...]  # rows and columns, (across, along)
    beyond: np.ndarray  # how far past the middle pixel the line passes
    profiles: np.ndarray  # (across, blocks)

    @classmethod
    def along(cls, line: np.ndarray, darkness: np.ndarray, sheet: np.ndarray) -> _Strip:
        axis = int(abs(line[0]) > abs(line[1]))  # the one that it runs along
        chord = _chord(line, sheet)[:, axis]
        steps = np.arange(int(chord.min()), int(chord.max()) + 1) if len(chord) else np.arange(1)
        places = -(line[axis] * steps + line[2]) / line[1 - axis]
        across = np.floor(places).astype(np.intp) + np.arange(-REACH, REACH + 2)[:, None]
        pixels = (across.clip(0, sheet.shape[axis] - 1), steps)[:: -1 if axis else 1]
        values, beyond = darkness[pixels], (places % 1).astype(np.float32)
        strip = values[:-1] * (1 - beyond) + values[1:] * beyond
        block = min(BLOCK, len(steps))
        blocks = strip[:, : len(steps) // block * block].reshape(len(strip), -1, block)
        return cls(pixels, beyond, np.sort(blocks)[..., block // 2].clip(0))

    @cached_property
    def weight(self) -> float:
        return float(np.percentile(self.profiles.sum(axis=0), 35))

    def add_to(self, printed: np.ndarray, heaviest: float) -> None:
        drawn_over = self.profiles.sum(axis=0) > 1.5 * self.weight + 0.03
        usual = np.median(self.profiles[:, ~drawn_over], axis=1, keepdims=True)
        profiles = np.where(drawn_over, usual, self.profiles) * min(1, heaviest / (self.weight + 1e-6))
        blocks = np.minimum(np.arange(len(self.beyond)) // BLOCK, profiles.shape[1] - 1)
        strip = np.pad(profiles[:, blocks], ((1, 1), (0, 0)))
        model = strip[1:] * (1 - self.beyond) + strip[:-1] * self.beyond
        printed[self.pixels] += model
