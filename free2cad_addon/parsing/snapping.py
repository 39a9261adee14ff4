"""Snap a placed prism to the solid under it: flush sides, flush ends and shared circles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .prism import PARALLEL, Prism, Shape, inner
from .reading import Reading
from .shapes import Side, finished, meeting

Wall = tuple[complex, float, complex, float]  # normal, offset, centre and half its length
ALWAYS = 0.35  # of the reach: with regularising off, still snap this close, or slivers would be left


class Snapper:
    def __init__(self, reading: Reading, regularise: bool) -> None:
        self.faces, self.prisms = reading.faces, reading.prisms
        self.reach = 1.7 * reading.scene.ink.tolerance * (1.0 if regularise else ALWAYS)
        self._by_axis: dict[bytes, tuple[list[Wall], list[float]]] = {}

    def _along(self, axes: np.ndarray) -> tuple[list[Wall], list[float]]:
        """The walls parallel to the axis, and the heights of the faces across it."""
        key = axes.tobytes()
        if key not in self._by_axis:
            faces = self.faces
            local = faces.normals @ axes.T
            beside, across = abs(local[:, 2]) < 1e-6, abs(local[:, 2]) > PARALLEL
            centres = (faces.low + faces.high) / 2 @ axes[:2].T @ (1, 1j)
            sizes = np.linalg.norm((faces.high - faces.low) * np.sqrt(abs(1 - axes[2] ** 2)), axis=1) / 2
            columns = local[:, :2] @ (1, 1j), faces.offsets, centres, sizes
            walls = list(zip(*(column[beside].tolist() for column in columns), strict=True))
            self._by_axis[key] = walls, (faces.offsets * local[:, 2])[across].tolist()
        return self._by_axis[key]

    def snaps(self, prism: Prism) -> Iterator[tuple[Prism, int, bool, float]]:
        """The prism snapped, and while that moved it far, snapped again within a shorter reach.

        With each: how many sides are now flush, whether the free end is, and the furthest move made.
        """
        reach = 1.9 * self.reach
        for nearer in (1.0, 0.45, 0.0):
            snapped = self._snap(prism, reach)
            if snapped:
                yield snapped
            if snapped and snapped[3] < 0.5:
                return
            reach = self.reach * (nearer if snapped is None or snapped[3] > 1 else min(nearer, 0.45))

    def _snap(self, prism: Prism, reach: float) -> tuple[Prism, int, bool, float] | None:
        walls, levels = self._along(prism.axes)
        free = prism.low + prism.high - prism.base
        depth = prism.high - prism.low
        level = min(levels, key=lambda height: abs(height - free))
        flush_end = abs(level - free) < min(reach, 0.4 * depth)
        moved = abs(level - free) if flush_end else 0.0
        if flush_end:
            prism = replace(prism, low=min(level, prism.base), high=max(level, prism.base))
        shape, flush, shifted = (
            self._circle(prism, reach) if prism.shape.is_circle else self._sides(prism.shape, walls, reach)
        )
        if shape is None:
            return None
        return replace(prism, shape=shape), flush, flush_end, max(moved, shifted) / self.reach

    def _circle(self, prism: Prism, reach: float) -> tuple[Shape | None, int, float]:
        own = prism.shape
        others = [p.shape for p in self.prisms if p.shape.is_circle and p.axes[2] @ prism.axes[2] > PARALLEL]
        nearest = min(others, key=lambda other: abs(other.centre - own.centre), default=None)
        if nearest is None or abs(nearest.centre - own.centre) > reach:
            return own, 0, 0.0
        off_centre, wall = abs(nearest.centre - own.centre), abs(nearest.radius - own.radius)
        if wall < 0.5 * reach and (prism.adds or wall < 0.25 * reach):
            return nearest, 1, max(off_centre, 2 * wall)
        return Shape.circle(nearest.centre, own.radius), 1, off_centre

    def _sides(self, shape: Shape, walls: list[Wall], reach: float) -> tuple[Shape | None, int, float]:
        lines, flush, moved = [], 0, 0.0
        thinnest = min(map(abs, shape.sides)) if shape.is_rectangle else 1.0
        for corner, step, bulge in zip(shape.corners, shape.sides, shape.bulges, strict=True):
            line, best, middle = (
                Side(corner, corner + step),
                min(reach, 0.45 * thinnest),
                corner + step / 2,
            )
            for normal, offset, centre, size in () if bulge else walls:
                gap = middle.real * normal.real + middle.imag * normal.imag - offset
                if not -best < gap < best:
                    continue
                lean = abs(inner(step, normal))
                close = abs(gap) + lean / 4 < best and lean < 0.2 * abs(step)
                if close and abs(middle - centre) < size + abs(step) / 2 + self.reach:
                    best, half = abs(gap) + lean / 4, 1j * normal * inner(step, 1j * normal) / 2
                    line = Side(middle - gap * normal - half, middle - gap * normal + half)
            if line != (corner, corner + step, None):
                flush, moved = flush + 1, max(moved, best)
            lines.append(line)
        if not flush:
            return shape, 0, 0.0
        corners = []
        for index, line in enumerate(lines):
            before = lines[index - 1]
            crossing = None if shape.bulges[index] or shape.bulges[index - 1] else meeting(before, line)
            corners.append(
                crossing if crossing is not None else before.end if shape.bulges[index] else line.start
            )
        return finished(corners, shape.bulges), flush, moved
