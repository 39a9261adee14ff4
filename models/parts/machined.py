"""Parts as engineers make them: a plate, a beam or a shaft, with symmetric features."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from free2cad_addon.parsing.prism import Prism

from .sections import AXES, BEAMS, UPRIGHTS, around, filling, flipped, regular

X, Y, Z = range(3)
Random = np.random.Generator


def on_a_plate(rng: Random) -> list[Prism]:
    """1 long in X, with its top at z = 0."""
    kind = rng.choice(list(STANDING), p=[0.22, 0.22, 0.13, 0.12, 0.15, 0.1, 0.06])
    depth = rng.uniform(0.22, 1.25) if rng.random() < 0.85 else 1.0
    depth *= rng.uniform(0.6, 1) if kind in ("_bare", "_lug") and depth < 0.8 else 1  # a link, or a foot
    thickness = (
        rng.uniform(0.25, 0.8) if kind == "_hollow" or rng.random() < 0.12 else rng.uniform(0.05, 0.22)
    )
    forms = ["rectangle"] * 5 + ["rounded"] + ["slot"] * 5 * (kind in ("_bare", "_boss") and depth < 0.7)
    form = str(rng.choice(forms))
    plate = filling(rng, form, Z, (-0.5, -depth / 2, -thickness), (0.5, depth / 2, 0))
    features = list(STANDING[kind](rng, depth, thickness))
    for _ in range(
        4 * (rng.random() < (0.95 if kind == "_bare" else 0.25 if kind in ("_hollow", "_legs") else 0.65))
    ):
        clear = max((each.box[4] for each in features[:1] if kind == "_wall"), default=-depth / 2)
        holes = _holes(rng, Z, (-0.5, clear, -thickness), (0.5, depth / 2, 0), form == "slot")
        if not any(
            _overlaps(hole, each) for hole in holes for each in features if each.box[5] > -thickness / 2
        ):
            return [plate, *features, *holes]
    return [plate, *features]


def _overlaps(one: Prism, other: Prism) -> bool:
    return bool(
        (np.minimum(one.box[3:5], other.box[3:5]) - np.maximum(one.box[:2], other.box[:2])).min() > -0.01
    )


def _holes(rng: Random, axis: int, low: tuple[float, ...], high: tuple[float, ...], row: bool) -> list[Prism]:
    """Through a box: one, a pair, a row or a grid. They may be slots, or have counterbores."""
    local = np.sort(np.array([low, high]) @ AXES[axis].T, axis=0)
    size, middle = (local[1] - local[0])[:2], local.mean(axis=0)
    layouts = (
        [(2, 1)] * 5
        + [(3, 1), (3, 1), (4, 1), (1, 1), (1, 1)]
        + [(2, 2)] * 5 * (not row)
        + [(3, 2)] * (not row)
    )
    counts = np.array(layouts[rng.integers(len(layouts))][:: 1 if size[0] > 0.8 * size[1] else -1])
    radius = min(0.3 / counts.max() ** 1.5, (size / counts).min() * rng.uniform(0.1, 0.33))
    margin = radius * rng.uniform(1.5, 3.0) if rng.random() < 0.8 else size.min() / 2
    reach = np.maximum(size / 2 - margin, 1.4 * radius * (counts - 1)) * (counts > 1)
    style, head, sunk = rng.random(), radius * rng.uniform(1.3, 1.7), rng.uniform(0.25, 0.5)
    stretch = np.eye(3)[rng.integers(2)] * radius * rng.uniform(0.5, 1.2) + [radius, radius, 0]
    holes, heads = [], []
    for u in np.linspace(-reach[0], reach[0], counts[0]):
        for v in np.linspace(-reach[1], reach[1], counts[1]):
            centre = middle + np.array([u, v, 0])
            holes.append(around(axis, centre @ AXES[axis], radius, local[:, 2]))
            if style < 0.1:
                corners = centre + np.outer([-1, 1], [*stretch[:2], np.ptp(local[:, 2]) / 2])
                holes[-1] = filling(
                    rng, "slot", axis, corners[0] @ AXES[axis], corners[1] @ AXES[axis], False
                )
            elif style < 0.18:
                span = local[1, 2] - sunk * np.ptp(local[:, 2]), local[1, 2]
                heads.append(around(axis, centre @ AXES[axis], head, span))
    return holes + heads


def _bare(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    if rng.random() < 0.35:
        yield around(Z, (0, 0, 0), min(depth, 1) * rng.uniform(0.12, 0.33), (-thickness, 0))
    elif rng.random() < 0.25:  # a fork
        half = depth * rng.uniform(0.12, 0.3)
        yield filling(rng, "rectangle", Z, (rng.uniform(-0.1, 0.3), -half, -thickness), (0.5, half, 0), False)


def _upright(rng: Random, half: float, start: float, end: float, height: float) -> tuple[Prism, float]:
    """With the height at which it would be bored."""
    form = str(rng.choice(UPRIGHTS))
    height = max(height, 1.3 * half) if form == "dome" else height
    prism = filling(rng, form, Y, (-half, start, 0), (half, end, height))
    if form == "rectangle":
        return prism.box_along(AXES[Z][2]), height * rng.choice([0.5, 0.6])
    return prism, height - half if form == "dome" else height * (0.35 if form == "triangle" else 0.55)


def _wall(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    """Along the back, with holes or ribs."""
    wall = min(depth / 3, thickness if rng.random() < 0.6 else rng.uniform(0.05, 0.25))
    half, height, face = (
        0.5 if rng.random() < 0.8 else rng.uniform(0.2, 0.4),
        rng.uniform(0.3, 1.2),
        wall - depth / 2,
    )
    upright, level = _upright(rng, half, -depth / 2, face, height)
    if rng.random() < 0.5:
        upright = filling(rng, "rectangle", Z, (-half, -depth / 2, 0), (half, face, height))
        level = height * rng.uniform(0.5, 0.65)
    yield upright
    luck = rng.random()
    if luck < 0.42:
        reach, rise = np.minimum(1, rng.uniform(0.55, 1.15, 2)) * (depth - wall, upright.box[5])
        rise *= 1 if upright.shape.is_rectangle else 0.7
        width, outer = rng.uniform(0.05, 0.2) * 2 * half, half * rng.choice([1, 0.7])
        form = str(rng.choice(["wedge"] * 5 + ["ramp"]))
        rib = filling(rng, form, X, (0, face, 0), (width, face + reach, rise))
        for start in [-width / 2] if rng.random() < 0.65 else [-outer, outer - width]:
            yield replace(rib, low=start, high=start + width)
    elif luck < 0.75:
        radius = min(half, level, upright.box[5] - level) * rng.uniform(0.25, 0.65)
        rise = rng.uniform(0.05, 0.2) * (rng.random() < 0.15)
        yield from [around(Y, (0, 0, level), 1.4 * radius, (face, face + rise), True)] * bool(rise)
        yield around(Y, (0, 0, level), radius, (-depth / 2, face + rise))
    elif luck < 0.9 and upright.shape.is_rectangle:
        yield from _holes(rng, Y, (-half, -depth / 2, 0), (half, face, upright.box[5]), False)


def _lug(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    reach = depth / 2 if rng.random() < 0.5 else depth * rng.uniform(0.08, 0.3)
    half = 0.5 if reach < depth / 2 and rng.random() < 0.4 else rng.uniform(0.13, 0.33)
    upright, level = _upright(rng, half, -reach, reach, rng.uniform(0.25, 0.8))
    yield upright
    if rng.random() < 0.85:
        yield around(Y, (0, 0, level), min(half, level) * rng.uniform(0.3, 0.7), (-reach, reach))


def _lugs(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    outer = depth / 2 if rng.random() < 0.65 else depth * rng.uniform(0.28, 0.42)
    half, wall = 0.5 if rng.random() < 0.5 else rng.uniform(0.13, 0.33), outer * rng.uniform(0.2, 0.6)
    upright, level = _upright(rng, half, outer - wall, outer, 2 * half * rng.uniform(0.6, 1.7))
    yield from (upright, upright.moved(1.0, np.array([0, wall - 2 * outer, 0])))
    if rng.random() < 0.8:
        yield around(Y, (0, 0, level), min(half, level) * rng.uniform(0.3, 0.62), (-outer, outer))
    if half == 0.5 and rng.random() < 0.25:  # a clevis's shank
        span = -thickness - rng.uniform(0.4, 1.2), -thickness
        yield replace(around(Z, (0, 0, 0), min(depth, 1) * rng.uniform(0.2, 0.4), span, True), on_front=False)


def _boss(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    radius, sides = min(depth, 0.75) * rng.uniform(0.2, 0.45), int(rng.choice([0] * 8 + [6, 4]))
    rise, bore = 10 ** rng.uniform(-1.15, -0.1), radius * rng.uniform(0.4, 0.75) * (rng.random() < 0.7)
    apart = max(radius, 0.5 - min(depth / 2, radius * rng.uniform(1.3, 2)))
    for x in ((0,), (0,), (0,), (-apart, apart), (-apart,))[rng.integers(5)]:
        square = filling(rng, "rectangle", Z, (x - radius, -radius, 0), (x + radius, radius, rise))
        yield square if sides == 4 else around(Z, (x, 0, 0), radius, (0, rise), True, sides)
        yield from [around(Z, (x, 0, 0), bore, (-thickness, rise))] * bool(bore)


def _hollow(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    """A pocket with even walls, a tube, a channel or a groove; and perhaps a hole in a side."""
    wall, luck = min(depth, 1) * rng.uniform(0.06, 0.22), rng.random()
    floor = -thickness if luck < 0.15 else min(wall, thickness / 2) - thickness
    if luck < 0.55:
        yield filling(
            rng,
            "rectangle",
            Z,
            (wall - 0.5, wall - depth / 2, floor),
            (0.5 - wall, depth / 2 - wall, 0),
            False,
        )
    elif luck < 0.85:
        half, floor = rng.uniform(0.08, 0.35), -thickness * rng.uniform(0.25, 0.75)
        yield filling(rng, "rectangle", Z, (-half, -depth / 2, floor), (half, depth / 2, 0), False)
    if luck > 0.85 or rng.random() < 0.35:
        axis = int(rng.integers(2))
        half, radius = (0.5, depth / 2)[axis], min(thickness, depth) * rng.uniform(0.12, 0.3)
        yield around(axis, (0, 0, -thickness / 2), radius, (half - wall if luck < 0.55 else -half, half))


def _legs(rng: Random, depth: float, thickness: float) -> Iterator[Prism]:
    """Four posts or two slabs underneath, and perhaps a back."""
    side, inset = min(depth, 1) * rng.uniform(0.1, 0.22), rng.choice([0, 0, 0.05])
    foot, slabs = -thickness - rng.uniform(0.2, 0.9), rng.random() < 0.4
    x, y = 0.5 - inset, depth / 2 - inset
    for left in (x - side, -x):
        for near, far in [(-y, y)] if slabs else [(y - side, y), (-y, side - y)]:
            leg = filling(rng, "rectangle", Z, (left, near, foot), (left + side, far, -thickness))
            yield replace(leg, on_front=False)
    if rng.random() < 0.4:
        axis, high = int(rng.integers(2)), np.array([0.5, depth / 2, rng.uniform(0.3, 1.0)])
        high[axis] = side - high[axis]
        yield filling(rng, "rectangle", Z, (-0.5, -depth / 2, 0), high)


STANDING = {each.__name__: each for each in (_bare, _wall, _lug, _lugs, _boss, _hollow, _legs)}


def beam(rng: Random) -> list[Prism]:
    """A section along Y, perhaps drilled through its flanges or along its length."""
    height, length, form = rng.uniform(0.35, 1.3), 10 ** rng.uniform(-0.75, 0.3), str(rng.choice(BEAMS))
    body = filling(rng, form, Y, (-0.5, 0, 0), (0.5, length, height))
    body = replace(body, shape=flipped(body.shape)) if rng.random() < 0.8 else body
    prisms, shape, drilled = [body], body.shape, rng.choice([0, 0, 0.5, 1])
    if shape.is_convex and rng.random() < 0.3:
        radius = min(height, 1) * rng.uniform(0.08, 0.2)
        return [body, Prism(AXES[Y], regular(shape.centre, radius, 0), 0, length, False)]
    for corner, side, bulge in zip(shape.corners, shape.sides, shape.bulges, strict=True):
        axis = Z if side.real < -0.25 else X if side.imag < -0.25 else None  # the faces in view
        if axis is not None and not bulge and abs(side.real * side.imag) < 1e-9 and rng.random() < drilled:
            low, high = np.sort(body.at([corner, corner + side], np.array([0, length])), axis=0)
            behind = (body.at(shape.corners, 0.0)[:, axis]).round(6)
            low[axis] = behind[behind < high[axis] - 1e-4].max()
            prisms += _holes(rng, axis, tuple(low), tuple(high), rng.random() < 0.6)
    return prisms


def shaft(rng: Random) -> list[Prism]:
    """Round, hexagonal and square steps along Z."""
    prisms: list[Prism] = []
    radius, end, radii = 0.5, 0.0, list[float]()
    shrinking = rng.random() < 0.62
    for _ in range(rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4])):
        length, sides = (
            10 ** rng.uniform(-0.9, 0.35),
            int(rng.choice([0] * 13 + [6] * 6 + [4, 8][: 1 + len(radii) % 2])),
        )
        angle = (
            math.pi / 4
            if sides == 4
            else rng.choice([0, math.pi / 6, rng.uniform(0, 1)], p=[0.45, 0.45, 0.1])
        )
        prisms.append(Prism(AXES[Z], regular(0j, radius, sides, float(angle)), end, end + length))
        radii.append(radius * (0.7 if sides == 4 else 0.87 if sides else 1))
        factor = rng.uniform(0.45, 0.82)
        radius, end = (
            radii[-1] * factor if shrinking or rng.random() < 0.45 else radius / factor,
            end + length,
        )
    return prisms + list(shaft_features(rng, prisms, min(radii), radii[-1]))


def shaft_features(rng: Random, steps: list[Prism], neck: float, top: float) -> Iterator[Prism]:
    """A bore, a socket or a slot; a bolt circle in the first step; and a cross hole in the last."""
    first, last, luck = steps[0], steps[-1], rng.random()
    end, sunk = last.high, last.depth * rng.uniform(0.25, 0.7)
    if luck < 0.52:
        bore = neck * rng.uniform(0.3, 0.8)
        yield around(Z, (0, 0, 0), bore, (first.low, end))
        if luck < 0.05:
            yield filling(rng, "rectangle", Z, (-bore * 1.3, -bore / 3, first.low), (0, bore / 3, end), False)
        elif luck < 0.1 and top > 1.6 * bore:
            yield around(Z, (0, 0, 0), (top + bore) / 2, (end - sunk, end))
    elif luck < 0.6:
        yield around(Z, (0, 0, 0), top * rng.uniform(0.45, 0.85), (end - sunk, end), sides=rng.choice([0, 6]))
    elif luck < 0.68:
        half, reach = top * rng.uniform(0.1, 0.25), 1.3 * last.shape.radius
        across = (-half, half) if luck < 0.65 else (top * rng.uniform(0.4, 0.75), reach)
        yield filling(rng, "rectangle", Z, (across[0], -reach, end - sunk), (across[1], reach, end), False)
    inner = max([neck / 2, *(each.shape.radius for each in steps[1:])])
    outer = first.shape.radius * (1 if first.shape.is_circle else 0.8)
    if first.depth < 0.35 and outer > 1.6 * inner and (len(steps) > 1 or luck > 0.7) and rng.random() < 0.65:
        count, start = int(rng.choice([3, 4, 4, 4, 5, 6, 6, 8])), rng.choice([0, 0.5, rng.random()])
        radius, circle = (
            (outer - inner) * rng.uniform(0.14, 0.28),
            inner + (outer - inner) * rng.uniform(0.5, 0.62),
        )
        for angle in (start + np.arange(count)) * math.tau / count:
            yield around(
                Z, (circle * math.cos(angle), circle * math.sin(angle), 0), radius, (first.low, first.high)
            )
    if last.depth > top and rng.random() < 0.15:
        reach, level = last.shape.radius, end - last.depth * rng.uniform(0.3, 0.5)
        yield around(int(rng.integers(2)), (0, 0, level), top * rng.uniform(0.18, 0.3), (-reach, reach))


def plain_body(rng: Random) -> list[Prism]:
    """What a beginner draws: a box, a cylinder, a roof or steps."""
    size, luck = 10 ** rng.uniform(-0.45, 0.25, 3) * (1.3, 1, 1), rng.random()
    if luck < 0.42:
        radius, height = 0.5, 10 ** rng.uniform(-0.75, 0.55)
        body = around(Z, (0, 0, 0), radius, (0, height), True)
        return [body, around(Z, (0, 0, 0), rng.uniform(0.25, 0.4), (0, height))][: 1 + (luck < 0.03)]
    if luck > 0.8:
        form = str(rng.choice(["gable", "gable", "triangle", "wedge", "steps", "dome"]))
        return [filling(rng, form, Y, (0, 0, 0), np.maximum(size, 0.6))]
    prisms = [filling(rng, "rectangle", Z, (0, 0, 0), size)]
    for axis in rng.permutation(3)[: rng.choice([0, 0, 0, 1, 1, 2])]:
        low, high = size * rng.uniform(0.1, 0.3, 3), size * rng.uniform(0.6, 0.9, 3)
        low[axis], high[axis] = size[axis] * rng.uniform(0.5, 0.92), size[axis]
        radius = np.delete(high - low, axis).min() / 2
        window = filling(rng, "rectangle", axis, low, high, False)
        prisms.append(
            window if rng.random() < 0.6 else around(axis, (low + high) / 2, radius, (low[axis], high[axis]))
        )
    return prisms
