"""A draft's rows as a camera and candidates. What is nearly flush, square or concentric is made so."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...cad.geometry import axes_for
from ...sketch.camera import Camera
from ..ink.inputs import to_draft, view_at
from ..kinds.blended import Blended
from ..kinds.reframing import reframed
from ..kinds.tapered import Tapered
from ..kinds.turned import Turned
from ..prism import UP, Prism
from ..shape import Shape, cross, rectangle_between, rounded_rectangle, valid_shape
from ..tolerances import CELL, IN_LINE, PARALLEL, SMOOTH, THINNEST, TOUCHING
from ..view.adjust import LEAST_PERSPECTIVE
from .words import BULGE_UNIT, SIDES, SLANT_UNIT, Row, Word, direction

# Lengths: how far a base or a rib's corner is moved onto a face; a cut's floor; and any other side.
ON_A_FACE, AT_A_FACE, BESIDE = 1.5 * CELL, CELL, 0.75 * CELL
LEAST_BEND = 1e-3  # radians: lines that turn less have no tangent arc between them
USUAL_TURN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])  # puts the viewer toward +X and -Y
STARTS = range(Word.ADD_X, Word.AGAIN_ALONG + 1)  # of an operation
SQUARE = 0.05  # steps between a polygon's corners: it is turned so little only by mistake


def built(rows: Sequence[Row], known: Camera | None) -> tuple[Camera, list[Prism]] | None:
    """On the ground, in the known camera's frame if there is one. None if it has no view or no body."""
    if [row.word for row in rows[1:3]] != [Word.LENS, Word.CENTRE] or rows[0].word not in (
        Word.ORBIT,
        Word.OBLIQUE,
    ):
        return None
    prisms: list[Prism] = []
    starts = [k for k, row in enumerate(rows) if row.word in STARTS]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        prism = _Builder(prisms, rows[start + 1 : end]).prism(rows[start], rows[start - 1])
        if prism and prism.has_depth and prism.is_valid and (prisms or prism.adds):
            is_askew_box = prism.shape.bulges == (0,) * 4  # as any is, by eye: it pays in full for its form
            prisms.append(replace(prism, is_drafted=not is_askew_box))
        elif not prisms:
            return None
    if not prisms:
        return None
    turn = to_draft(known).T if known else USUAL_TURN
    toward, lowest = turn @ direction(np.array(rows[0][1:])), min(p.lowest for p in prisms if p.adds)
    prisms, centre = [reframed(prism, turn, toward) for prism in prisms], np.array(rows[2][1:])
    if known:
        origin = np.append(known.unproject(centre, np.eye(3), 0.0), 0.0)
        scale = 1 / view_at(known, origin)[1]
        again, shift = known.slide(UP, scale * lowest, 0.0)
        return known, [prism.moved(again * scale, again * origin + shift) for prism in prisms]
    (strength, roll), target = rows[1][1:], -lowest * UP
    azimuth, elevation = math.atan2(toward[1], toward[0]), math.asin(max(toward[2], CELL))
    distance = 1 / strength if strength > LEAST_PERSPECTIVE else math.inf
    camera = (
        Camera.oblique(toward, target, 1.0, np.zeros(2))
        if rows[0].word == Word.OBLIQUE
        else Camera.orbit(azimuth, elevation, target, 1.0, np.zeros(2), distance)
    )
    cos, sin = math.cos(roll), math.sin(roll)
    on_page = np.array([[cos, -sin, centre[0]], [sin, cos, centre[1]], [0, 0, 1]])
    return Camera(on_page @ camera.matrix), [prism.moved(1.0, target) for prism in prisms]


class _Builder:
    """One operation, after the `earlier` ones. `rows` follow the row that starts it."""

    def __init__(self, earlier: list[Prism], rows: Sequence[Row]) -> None:
        self.earlier, self.rows, self.named = earlier, rows, {row.word: row for row in rows}
        self.normals = np.concatenate([np.zeros((0, 3)), *(prism.planes[0] for prism in earlier)])
        self.offsets = np.concatenate([[], *(prism.planes[1] for prism in earlier)])

    def prism(self, start: Row, before: Row) -> Prism | None:
        if start.word in (Word.AGAIN, Word.AGAIN_ALONG):
            return self._copy(start) if self.earlier else None
        mode, axis = divmod(start.word - Word.ADD_X, 4)
        normal = np.eye(3)[axis] if axis < 3 else direction(np.array(before[1:]) * SLANT_UNIT)
        if axis == 3:
            cosines = self.normals @ normal
            if before.word != Word.SLANT or abs(cosines).max(initial=0) < SMOOTH:
                return None
            face = (abs(cosines) - abs(self.offsets * np.sign(cosines) - start.first) / 4).argmax()
            normal = self.normals[face] * np.sign(cosines[face]) + 0.0
        self.axes, adds = axes_for(normal), mode == 0
        levels, way = self._levels(normal), math.copysign(1, start.second - start.first)
        base = _snapped(start.first, levels, ON_A_FACE)
        beyond = [level for level in levels if (level - base) * way > THINNEST]
        far = _snapped(start.second, beyond, (TOUCHING, AT_A_FACE, ON_A_FACE)[mode])
        if not adds and self.earlier:  # where it has no flat face to end on, it runs out into the open
            reach = np.concatenate([p.vertices for p in self.earlier if p.adds]) @ normal * way
            far = float(reach.max()) * way if mode == 2 and far not in levels else far
            base = base if base in levels else base - way * CELL
        low, high = sorted((base, far))
        shape = (
            self._shape(adds)
            if Word.TURNED not in self.named
            else Shape.circle(self._centre(self.rows[0].spot), 1)
        )
        if shape is None:
            return None
        prism = Prism(self.axes, shape, low, high, adds, (way > 0) == adds)
        return self._turned(prism) if Word.TURNED in self.named else self._finished(prism)

    def _levels(self, normal: np.ndarray) -> list[float]:
        cosines = self.normals @ normal
        return (self.offsets * np.sign(cosines))[abs(cosines) > PARALLEL].tolist()

    def _centre(self, spot: complex) -> complex:
        alike = (p for p in self.earlier if p.axes[2] @ self.axes[2] > PARALLEL and p.shape.is_regular)
        nearest = min((0j, *(p.shape.centre for p in alike)), key=lambda each: abs(each - spot))
        return nearest if abs(nearest - spot) < CELL else spot

    def _copy(self, row: Row) -> Prism:
        """Moved so that a flat face is flush, if one nearly is."""
        last = self.earlier[-1]
        self.axes = last.axes
        if row.word == Word.AGAIN:
            step = self._centre(row.spot) - last.shape.centre
            shift = np.array([step.real, step.imag, 0])
        else:
            shift = np.array([0, 0, (row.first + row.second - last.low - last.high) / 2])
        for axis in np.flatnonzero(shift):
            cosines = last.planes[0] @ last.axes[axis]
            own = (last.planes[1] * np.sign(cosines))[abs(cosines) > PARALLEL]
            flush = np.subtract.outer(self._levels(last.axes[axis]), own).ravel().tolist()
            shift[axis] = _snapped(shift[axis], [0.0, *flush], BESIDE)
        return last.moved(1.0, shift @ last.axes)

    def _shape(self, adds: bool) -> Shape | None:
        first, named = self.rows[0] if self.rows else Row(Word.END), self.named
        if first.word in SIDES and Word.RADIUS in named:
            centre, (radius, steps), count = (
                self._centre(first.spot),
                named[Word.RADIUS][1:],
                SIDES[first.word],
            )
            steps = _snapped(steps, [-0.25, 0, 0.25, 0.5] if count % 2 else [0, 0.5], SQUARE) * (count > 2)
            corners = [centre + cmath.rect(radius, (k + steps) * math.tau / count) for k in range(count)]
            return valid_shape(corners, [float(count == 2)] * count) if radius > 0 else None
        across, upward = self._levels(self.axes[0]), self._levels(self.axes[1])
        if first.word == Word.RECTANGLE and Word.OPPOSITE in named:
            high, low = (
                complex(
                    _snapped(row.first, across, BESIDE),
                    _snapped(row.second, upward, BESIDE),
                )
                for row in (first, named[Word.OPPOSITE])
            )
            if min((high - low).real, (high - low).imag) < THINNEST:
                return None
            radius = named.get(Word.ROUNDING, Row(Word.END)).first
            rounded = radius > THINNEST and rounded_rectangle((low + high) / 2, (high - low) / 2, radius)
            return rounded or rectangle_between(low, high)
        corners, bulges = self._path(Word.CORNER, across, upward, ON_A_FACE if adds else BESIDE)
        return valid_shape(*_with_tangent_arcs(corners, bulges)) if len(corners) > 1 else None

    def _path(
        self, word: Word, across: list[float], upward: list[float], reach: float
    ) -> tuple[list[complex], list[float]]:
        """Each spot lines up with a face within `reach`, or else with one before it."""
        spots: list[complex] = []
        bulges: list[float] = []
        for row in self.rows:
            if row.word == word:
                u = _snapped(_snapped(row.first, [z.real for z in spots], BESIDE), across, reach)
                spot = complex(
                    u, _snapped(_snapped(row.second, [z.imag for z in spots], BESIDE), upward, reach)
                )
                if not spots or spot != spots[-1]:
                    spots.append(spot)
                    bulges.append(0.0)
            elif row.word == Word.ARC and spots:
                bulges[-1] = row.first * BULGE_UNIT
        return spots, bulges

    def _turned(self, prism: Prism) -> Prism | None:
        rims, bulges = self._path(Word.RIM, [0.0], [prism.low, prism.high], BESIDE)
        if len(rims) < 2:
            return None
        heights = np.minimum.accumulate([prism.high, *(rim.imag for rim in rims[1:-1]), prism.low]).clip(
            prism.low
        )
        rims = [complex(max(rim.real, 0), height) for rim, height in zip(rims, heights.tolist(), strict=True)]
        if any(a == b for a, b in pairwise(rims)) or not any(rim.real for rim in rims):
            return None
        turned = Turned.about(
            self.axes, prism.shape.centre, rims[::-1], np.clip(bulges[-2::-1], -1, 1).tolist()
        )
        return replace(turned, adds=prism.adds, on_front=prism.on_front)

    def _finished(self, prism: Prism) -> Prism:
        """A finish that does not fit is left out."""
        named, finished = self.named, prism
        if Word.TAPER in named:
            finished = Tapered.of(prism, named[Word.TAPER].first)
        elif blend := named.get(Word.FILLET) or named.get(Word.CHAMFER):
            corners = np.array(prism.shape.corners)
            flags, middles = np.zeros((3, len(corners)), int), corners + np.array(prism.shape.sides) / 2
            flags[:2] = np.rint(2 * np.array(named.get(Word.BORDERS, Row(Word.END))[1:])).clip(-1, 1)[:, None]
            flags[2] = Word.CORNERS in named
            for row in self.rows:
                if row.word >= Word.LOW_EDGE:
                    spots = corners if row.word == Word.CORNER_EDGE else middles
                    flags[row.word - Word.LOW_EDGE, abs(spots - row.spot).argmin()] = 1
            flags[2] *= np.cos(prism.shape.turns) < SMOOTH
            flags[:] = flags[:, :1] if prism.shape.is_circle else flags
            low, high, upright = map(tuple, flags.tolist())
            if flags.any():
                finished = Blended(
                    **prism.plain_fields,
                    edges=(low, high, upright),
                    size=blend.first,
                    is_round=blend.word == Word.FILLET,
                )
        return finished if prism.has_depth and finished.is_valid else prism


def _snapped(value: float, levels: Sequence[float], reach: float) -> float:
    nearest = min(levels, key=lambda level: abs(level - value), default=value)
    return nearest if abs(nearest - value) < reach else value


def _with_tangent_arcs(corners: list[complex], bulges: list[float]) -> tuple[list[complex], list[float]]:
    """An arc that nearly runs on from the lines at both its ends does so exactly."""
    count = len(corners)
    for k in range(count) if count > 2 else ():
        after = (k + 1) % count
        into, onward = corners[k] - corners[k - 1], corners[(k + 2) % count] - corners[after]
        if not bulges[k] or bulges[k - 1] or bulges[after] or not into * onward:
            continue
        into, onward, chord = into / abs(into), onward / abs(onward), corners[after] - corners[k]
        turn = 4 * math.atan(bulges[k])
        miss = math.remainder(cmath.phase(onward / into) - turn, math.tau)
        lean = cmath.phase(chord / into * cmath.rect(1, -(turn + miss) / 2))
        if max(abs(miss) / 2, abs(lean)) < 1.5 * IN_LINE and abs(turn + miss) > LEAST_BEND:
            # Both ends slide along their lines, until the chord halves the turn.
            heading = into * cmath.rect(1, (turn + miss) / 2)
            slide = cross(heading, chord) / (2 * cross(heading, into))
            corners[k], corners[after] = corners[k] + slide * into, corners[after] + slide * onward
            bulges[k] = math.tan((turn + miss) / 4)
    return corners, bulges
