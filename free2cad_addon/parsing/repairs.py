"""Changes to a finished reading's operations and their order, for the search to try."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..sketch.polyline import diagonal
from .placing import Placer
from .prism import TOUCHING, Prism, Shape
from .proposals import measure
from .reading import Reading
from .shapes import Tidier, rectangle_between, sides_of

WALL = 0.007  # half of a tube's, when it is too thin for its two sides to have been told apart


def suspects(reading: Reading) -> list[int]:
    """Operations by their bare edges, their doubt, and the ink near them that fits badly."""
    if reading.is_empty:
        return []
    weight, owners, count = reading.scene.ink.weight, reading.cell_owners + 1, len(reading.prisms) + 1
    owned = np.bincount(owners, weight, count)[1:] + 0.2
    poorly = np.bincount(owners, weight * (1 - reading.explained) ** 2, count)[1:]
    doubts = np.array([prism.doubt for prism in reading.prisms])
    return np.argsort(-(reading.blame + poorly + 2 * doubts) / np.sqrt(owned), kind="stable").tolist()


def removals(reading: Reading, most: int) -> list[list[int]]:
    """Operations to take out and read again: suspects alone, then with those that they are tangled with."""
    ranked = [index for index in suspects(reading) if not reading.solids[index].is_empty()]
    pages = [reading.scene.camera.project(prism.vertices) for prism in reading.prisms]
    low, high = np.array([page.min(axis=0) for page in pages]), np.array([page.max(axis=0) for page in pages])
    found = [[index] for index in ranked[:most]]
    for turn, index in enumerate(ranked[: most // 2]):
        shared = (np.minimum(high, high[index]) - np.maximum(low, low[index])).clip(0).prod(axis=1)
        tangled = [
            other for other in ranked if other != index and shared[other] > 0.2 * (high - low)[other].prod()
        ]
        for count in (1, 3):
            if len(tangled) > count // 2:
                found.insert(2 + 3 * turn + count // 2, [index, *tangled[:count]])
    return found


def supports(reading: Reading, index: int) -> list[int]:
    """Earlier bosses that touch this operation: they may stand on it, and have been placed too soon."""
    prisms = reading.prisms
    earlier = range(index - 1, int(reading.solids[0].is_empty()) - 1, -1)
    return [other for other in earlier if prisms[other].adds and prisms[other].touches(prisms[index])]


def lids(reading: Reading) -> list[int]:
    """Bosses in front of much of the unexplained ink, which may be of a cut that they cover."""
    ink, left = reading.scene.ink, reading.explained < 0.45
    shares = {}
    for index, prism in enumerate(reading.prisms):
        if prism.adds and not reading.solids[index].is_empty():
            page = reading.scene.camera.project(prism.vertices)
            within = ((ink.points > page.min(axis=0)) & (ink.points < page.max(axis=0))).all(axis=1)
            shares[index] = float(ink.weight @ (left & within))
    return [index for index in sorted(shares, key=lambda index: -shares[index]) if shares[index] > 0.2]


def other_bases(reading: Reading, regularise: bool) -> Iterator[list[Prism]]:
    """The first body as the plain stock that it may be cut from, or as a tube; or another in its place."""
    if not reading.solids[0].is_empty() or not reading.prisms:
        return
    first, *rest = reading.prisms
    if not first.shape.is_plain:
        for stock in _stocks(first, reading, regularise)[:2]:
            yield [stock, *rest]
    if first.shape.is_circle and reading.scene.ink.overdrawn + reading.unexplained > 0.1:
        outer, inner = (Shape.circle(first.shape.centre, first.shape.radius + wall) for wall in (WALL, -WALL))
        yield [replace(first, shape=outer), replace(first, shape=inner, adds=False), *rest]
    base = max((prism for prism in rest if prism.adds), key=lambda p: diagonal(p.vertices), default=None)
    if base and diagonal(base.vertices) > 0.6 * diagonal(first.vertices):
        yield [replace(base, doubt=0.0), *(prism for prism in rest if prism is not base)]


def _stocks(body: Prism, reading: Reading, regularise: bool) -> list[Prism]:
    """Boxes and plain convex prisms along the body's longer sides, those that lie best on the ink first."""
    scene, shape = reading.scene, body.shape
    tidier = Tidier.on(body.axes, scene.camera, scene.ink.tolerance, regularise)
    lines = sorted((s for s in sides_of(shape) if s.middle is None), key=lambda s: -abs(s.end - s.start))[:5]
    shapes = [
        tidier.regular(each, 2.2)
        for count in range(3, len(lines) + 1)
        for some in combinations(lines, count)
        for each in tidier.completions(some)
        if each and len(each.corners) < 7
    ]
    shapes.append(rectangle_between(*shape.extremes))
    stocks = [replace(body, shape=each) for each in shapes]
    cover, _, bare = measure(stocks, scene.ink, scene.camera)
    plain = np.array([each.is_plain for each in shapes])
    corners = np.array([len(each.corners) for each in shapes])
    merits = cover @ scene.ink.weight - 0.2 * bare.sum(axis=1) + 0.3 * plain - 0.05 * corners
    found = [body]
    for index in np.argsort(-merits, kind="stable"):
        if not any(map(stocks[index].is_like, found)):
            found.append(stocks[index])
    return found[1:]


def changes(reading: Reading, index: int, regularise: bool) -> Iterator[list[Prism]]:
    """A cut pushed through, or an end of it moved; the operation moved in the order."""
    prism, before, after = reading.prisms[index], reading.prisms[:index], reading.prisms[index + 1 :]
    if not prism.adds and not (rest := reading.with_prisms([*before, *after])).is_empty:
        placer = Placer(rest, regularise)
        for opened in filter(None, (placer.deepened(prism), placer.pushed(prism))):
            yield [*before, *after, opened]
        across = abs(rest.faces.normals @ prism.axes[2]) > 0.999
        levels = np.unique(rest.faces.offsets[across] * (rest.faces.normals[across] @ prism.axes[2]))
        for level in levels[levels > prism.high + TOUCHING][:1].tolist():
            yield [*before, *after, replace(prism, high=level)]
        for level in levels[levels < prism.low - TOUCHING][-1:].tolist():
            yield [*before, *after, replace(prism, low=level)]
    if reading.solids[index].is_empty():
        return
    if any(later.adds != prism.adds and later.touches(prism) for later in after):
        yield [*before, *after, prism]
    for place in [
        k for k, other in enumerate(before) if k and other.adds != prism.adds and other.touches(prism)
    ][-2:]:
        yield [*before[:place], prism, *before[place:], *after]
