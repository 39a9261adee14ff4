"""Snap a placed prism to the solid under it: flush sides, flush ends and shared circles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..check.reading import Reading
from ..prism import Prism
from ..shape import Shape, inner, valid_shape
from ..tolerances import FLUSH, IN_LINE, PARALLEL
from .sides import Side

Wall = tuple[complex, float, complex, float]  # normal, offset, centre and half its length
REACH = 1.7  # tolerances
ALWAYS = 0.35  # of the reach: with regularising off, still snap this close, or slivers would be left
FAR, NEAR = 1.9, 0.45  # reaches, for the first try and the last
SHRINKS = 0.42  # the most of its own thickness that a snap may take from a prism


class Snap(NamedTuple):
    prism: Prism
    flush_sides: int
    flush_end: bool
    moved: float  # the furthest, in reaches


class Snapper:
    def __init__(self, reading: Reading) -> None:
        self.faces, self.prisms = reading.faces, reading.prisms
        self.reach = REACH * reading.scene.ink.tolerance * (1.0 if reading.scene.regularise else ALWAYS)
        self._by_axis: dict[bytes, tuple[list[Wall], list[float]]] = {}

    def _along(self, axes: np.ndarray) -> tuple[list[Wall], list[float]]:
        """The walls parallel to the axis, and the heights of the faces across it."""
        key = axes.tobytes()
        if key not in self._by_axis:
            faces, local = self.faces, self.faces.normals @ axes.T
            beside, across = abs(local[:, 2]) < FLUSH, abs(local[:, 2]) > PARALLEL
            sizes = np.linalg.norm((faces.high - faces.low) * np.sqrt(abs(1 - axes[2] ** 2)), axis=1) / 2
            columns = local[:, :2] @ (1, 1j), faces.offsets, faces.middles @ axes[:2].T @ (1, 1j), sizes
            walls = list(zip(*(column[beside].tolist() for column in columns), strict=True))
            self._by_axis[key] = walls, (faces.offsets * local[:, 2])[across].tolist()
        return self._by_axis[key]

    def snaps(self, prism: Prism) -> Iterator[Snap]:
        """The prism snapped, and while that moved it far, snapped again within a shorter reach."""
        reach = FAR
        for nearer in (1.0, NEAR, 0.0):
            if snap := self._snap(prism, reach * self.reach):
                yield snap
                if snap.moved < 0.5:
                    return
            reach = nearer if snap is None or snap.moved > 1 else min(nearer, NEAR)

    def _snap(self, prism: Prism, reach: float) -> Snap | None:
        walls, levels = self._along(prism.axes)
        free = prism.low + prism.high - prism.base
        level = min(levels, key=lambda height: abs(height - free), default=np.inf)
        flush_end = abs(level - free) < min(reach, SHRINKS * prism.depth)
        if flush_end:
            prism = replace(prism, low=min(level, prism.base), high=max(level, prism.base))
        shape, flush, moved = (
            self._circle(prism, reach) if prism.shape.is_circle else self._sides(prism.shape, walls, reach)
        )
        moved = max(moved, abs(level - free) if flush_end else 0.0) / self.reach
        return Snap(replace(prism, shape=shape), flush, flush_end, moved) if shape else None

    def _circle(self, prism: Prism, reach: float) -> tuple[Shape | None, int, float]:
        own = prism.shape
        others = [p.shape for p in self.prisms if p.shape.is_circle and p.axes[2] @ prism.axes[2] > PARALLEL]
        nearest = min(others, key=lambda other: abs(other.centre - own.centre), default=None)
        if nearest is None or abs(nearest.centre - own.centre) > reach:
            return own, 0, 0.0
        off_centre, wall = abs(nearest.centre - own.centre), abs(nearest.radius - own.radius)
        if wall < reach / (2 if prism.adds else 4):
            return nearest, 1, max(off_centre, 2 * wall)
        return Shape.circle(nearest.centre, own.radius), 1, off_centre

    def _sides(self, shape: Shape, walls: list[Wall], reach: float) -> tuple[Shape | None, int, float]:
        lines, moves = [], []
        reach = min(reach, SHRINKS * min(map(abs, shape.sides))) if shape.is_rectangle else reach
        for corner, step, bulge in zip(shape.corners, shape.sides, shape.bulges, strict=True):
            line, best, middle = Side(corner, corner + step), reach, corner + step / 2
            for normal, offset, centre, size in () if bulge else walls:
                gap = middle.real * normal.real + middle.imag * normal.imag - offset
                if not -best < gap < best:
                    continue
                lean = abs(inner(step, normal))
                close = abs(gap) + lean / 4 < best and lean < IN_LINE * abs(step)
                if close and abs(middle - centre) < size + abs(step) / 2 + self.reach:
                    best = abs(gap) + lean / 4
                    line = Side(corner - gap * normal, corner + step - gap * normal).along(1j * normal)
            moves += [best] * bool(best < reach)
            lines.append(line)
        if not moves:
            return shape, 0, 0.0
        corners = []
        for index, line in enumerate(lines):
            before = lines[index - 1]
            crossing = None if shape.bulges[index] or shape.bulges[index - 1] else before.meeting(line)
            corners.append(
                crossing if crossing is not None else before.end if shape.bulges[index] else line.start
            )
        return valid_shape(corners, shape.bulges), len(moves), max(moves)
