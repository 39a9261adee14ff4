"""Simpler programs that may fit the ink as well."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
from manifold3d import CrossSection, JoinType

from .placing import Placer
from .prism import PARALLEL, TOUCHING, Prism, Shape, as_points
from .reading import Reading
from .shapes import finished, rectangle_between

BARELY_WORSE = 0.012  # what a program that is to be preferred may cost more


def simplifications(reading: Reading, regularise: bool) -> Iterator[tuple[list[Prism], float]]:
    """Programs with fewer operations, like cuts or through ones, each with how much more it may cost."""
    if reading.is_empty:
        return
    prisms, ink = list(reading.prisms), reading.scene.ink
    owned = np.bincount(reading.cell_owners + 1, ink.weight * reading.explained, len(prisms) + 1)[1:]
    for index, prism in enumerate(prisms):
        if reading.solids[index].is_empty():
            continue
        if owned[index] < 0.25 + reading.blame[index] + 6 * prism.doubt:
            yield prisms[:index] + prisms[index + 1 :], 0.0
        for cut in () if prism.adds else (prism, replace(prism, on_front=not prism.on_front)):
            # A floor that is not drawn is not there, and nor is a floor or a lid too thin to draw.
            if (cut is prism and reading.scene.hidden_lines != "all") or _nearly_through(cut, reading):
                deeper = Placer(reading.with_prisms(prisms[:index]), regularise).deepened(cut)
                if deeper:
                    floor = deeper.high - deeper.low - (prism.high - prism.low)
                    opened = [*prisms[:index], replace(deeper, on_front=prism.on_front), *prisms[index + 1 :]]
                    yield opened, max(BARELY_WORSE, 0.15 - 5 * floor)
    for kept, dropped in permutations(range(len(prisms)), 2):
        if not reading.solids[dropped].is_empty() and _are_twins(
            prisms[kept], prisms[dropped], ink.tolerance
        ):
            hole, boss = prisms[kept], prisms[dropped]
            sunk = boss.moved(*reading.scene.camera.slide(boss.axes[2], boss.high, hole.high))
            yield (
                [*prisms[:dropped], *prisms[dropped + 1 :], replace(hole, shape=sunk.shape)],
                3 * BARELY_WORSE,
            )
        if kept < dropped and (joined := _one_profile(prisms[kept], prisms[dropped])):
            yield [joined if k == kept else p for k, p in enumerate(prisms) if k != dropped], 0.0
        if prisms[kept].adds == prisms[dropped].adds and prisms[kept].touches(prisms[dropped]):
            for merged in _merges(prisms[kept], prisms[dropped]):
                place = min(kept, dropped) if merged.adds else max(kept, dropped)
                changed = [
                    merged if k == place else p
                    for k, p in enumerate(prisms)
                    if k == place or k not in (kept, dropped)
                ]
                yield changed, BARELY_WORSE


def _are_twins(cut: Prism, boss: Prism, tolerance: float) -> bool:
    """A boss on the face of a cut, and as large in every way, is far likelier to be a second cut."""
    if cut.adds or not boss.adds or cut.axes[2] @ boss.axes[2] < PARALLEL or abs(cut.high - boss.low) > 1e-6:
        return False
    sizes = np.ptp(cut.vertices, axis=0) - np.ptp(boss.vertices, axis=0)
    return cut.shape.bulges == boss.shape.bulges and bool(abs(sizes).max() < 1.2 * tolerance)


def _nearly_through(cut: Prism, reading: Reading) -> bool:
    """Whether its floor has solid behind it, but not everywhere a little further on."""
    inside = cut.shape.centre + 0.97 * (cut.shape.ring - cut.shape.centre)
    heights = cut.low - np.array([[1e-4], [0.04]]) if cut.on_front else cut.high + np.array([[1e-4], [0.04]])
    near, far = np.reshape(reading.solid.winding_number(cut.at(inside, heights).reshape(-1, 3)), (2, -1))
    return bool(near.any() and not far.all())


def _merges(kept: Prism, dropped: Prism) -> Iterator[Prism]:
    """One prism grown to hold another: along its axis, and if it is a box, across it too."""
    shape = kept.shape
    turn = shape.sides[0] / abs(shape.sides[0])
    own, other = (prism.vertices @ kept.axes.T for prism in (kept, dropped))
    own, other = (
        np.column_stack([(z := v[:, :2] @ (1, 1j) / turn).real, z.imag, v[:, 2]]) for v in (own, other)
    )
    both = np.vstack([own, other])
    (left, bottom, low), (right, top, high) = both.min(axis=0).tolist(), both.max(axis=0).tolist()
    grown, first, second = (np.ptp(each, axis=0) for each in (both, own, other))
    if kept.adds and grown.prod() > 1.1 * (first.prod() + second.prod()):
        return
    if (grown - first)[:2].max() < 0.05:
        yield replace(kept, low=low, high=high)
    if shape.is_rectangle and (grown - first)[:2].max() > 1e-6 and first.prod() > second.prod():
        corners = rectangle_between(complex(left, bottom), complex(right, top)).corners
        yield replace(kept, shape=Shape.polygon([corner * turn for corner in corners]), low=low, high=high)


def _one_profile(first: Prism, second: Prism) -> Prism | None:
    """Two polygons between the same two planes as one: side by side, or the second refilling the first."""
    if (
        (first.adds and not second.adds)
        or any(first.shape.bulges + second.shape.bulges)
        or not first.touches(second)
    ):
        return None
    axis = (second if first.shape.is_rectangle else first).axes[2]
    first, second = (
        p.box_along(axis) if p.shape.is_rectangle and abs(p.planes[0] @ axis).max() > PARALLEL else p
        for p in (first, second)
    )
    apart = max(abs(first.low - second.low), abs(first.high - second.high))
    if first.axes[2] @ second.axes[2] < PARALLEL or apart > TOUCHING:
        return None
    one, other = (CrossSection([as_points(p.shape.ring)]) for p in (first, second))
    other = other.offset(1e-6, JoinType.Miter)
    loops = (one + other if first.adds == second.adds else one - other).simplify(TOUCHING / 4).to_polygons()
    shape = (
        finished((loops[0] @ (1, 1j)).tolist())
        if len(loops) == 1 and len(loops[0]) < (6 if first.adds else 9)
        else None
    )
    return replace(first, shape=shape) if shape else None
