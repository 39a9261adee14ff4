"""Generated drawings with their truth: the parser's training data and its benchmark's cases."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from free2cad_addon.cad.contours import Contour, contours, split_by_visibility
from free2cad_addon.cad.program import Operation, Program
from free2cad_addon.cad.solid import bounds, build, triangles_of
from free2cad_addon.drawing.hand import Hand, PenStroke, draw
from free2cad_addon.parsing.features import BASE, CAP, SIDE
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import diagonal, length, norms, unit
from free2cad_addon.sketch.sketch import Sketch

from .programs import Style, random_program, random_view

PAGE = 1000.0
CAREFUL = Hand(0.7)


@dataclass(frozen=True)
class Manner:
    """How a drawing is made. The defaults are the paper's setting."""

    hand: Hand = CAREFUL
    hidden_lines: float = 1.0  # the share of them that is drawn
    in_order: bool = True  # each operation is begun after those before it
    perspective: bool = False
    strays: int = 0
    construction_lines: int = 0


@dataclass(frozen=True)
class Drawing:
    program: Program
    sketch: Sketch
    manner: Manner
    pen: list[PenStroke]  # a stray mark's source is -1
    curves: list[Contour]
    operations: np.ndarray  # the operation that made each curve
    roles: np.ndarray  # BASE, CAP or SIDE, for each curve

    def stroke_groups(self) -> list[int]:
        """Each stroke's operation; -1 for a stray mark, or a stroke that runs over several."""
        owners = [set(self.operations[s.source].tolist()) if s.source[0] >= 0 else {-1} for s in self.pen]
        return [owner.pop() if len(owner) == 1 else -1 for owner in owners]


def rough_hand(rng: np.random.Generator, looseness: float) -> Hand:
    joins, breaks, overdraws, hooks = rng.uniform([0.1, 0, 0, 0], [0.6, 0.2, 0.3, 0.15])
    return Hand(
        looseness,
        joins,
        breaks,
        overdraws,
        hooks,
        rng.choice([1.0, 1.3, 2.3]),
        lopsidedness=rng.uniform(1, 1.6),
    )


def random_manner(rng: np.random.Generator) -> Manner:
    hidden_lines = float(rng.choice([1.0, 0.0, 0.5], p=[0.6, 0.36, 0.04]))
    perspective = bool(rng.random() < 0.35)
    if rng.random() < 0.55:
        return Manner(
            Hand(rng.uniform(0.3, 1.1), lopsidedness=rng.uniform(1, 2)),
            hidden_lines,
            bool(rng.random() < 0.8),
            perspective,
        )
    hand = rough_hand(rng, rng.uniform(0.7, 1.5) if rng.random() < 0.85 else rng.uniform(1.5, 2.8))
    lines = int(rng.integers(1, 5)) if rng.random() < 0.1 else 0
    return Manner(hand, hidden_lines, bool(rng.random() < 0.2), perspective, int(rng.integers(4)), lines)


def random_drawing(rng: np.random.Generator, count: int, manner: Manner, style: Style = "paper") -> Drawing:
    """A drawing of `count` operations, in which each of them shows."""
    while True:
        back = random_view(rng)
        drawing = draw_program(rng, random_program(rng, count, back, style), back, manner)
        ink = np.bincount(drawing.operations, [length(curve.points) for curve in drawing.curves], count)
        if ink.min() > 0.35:
            return drawing


def draw_program(rng: np.random.Generator, program: Program, back: np.ndarray, manner: Manner) -> Drawing:
    solid = build(program)
    mesh, owners = triangles_of(solid)
    box = bounds(solid)
    size = diagonal(box)
    distance = size * rng.uniform(1.6, 4.0) if manner.perspective else math.inf
    azimuth, elevation = math.atan2(back[1], back[0]), math.asin(back[2])
    camera = Camera.orbit(azimuth, elevation, box.mean(0), 0.8 * PAGE / size, np.full(2, PAGE / 2), distance)

    curves = contours(mesh, camera)
    if manner.hidden_lines < 1:
        pieces = split_by_visibility(curves, mesh, camera)
        curves = [curve for curve in pieces if not curve.hidden or rng.random() < manner.hidden_lines]
    curves = [curve for curve in curves if length(camera.project(curve.points)) > 0.008 * PAGE]
    operations = np.array([owners[curve.triangles].max() for curve in curves])
    order = _drawing_order(rng, operations, manner.in_order)
    curves, operations = [curves[i] for i in order], operations[order]
    roles = np.array([_role(c, program.operations[i]) for c, i in zip(curves, operations, strict=True)])

    flat = [camera.project(curve.points) for curve in curves]
    pen = draw(flat, manner.hand, rng)
    for mark in _stray_marks(rng, flat, manner):
        stray = PenStroke(mark, np.ones(len(mark)), np.full(len(mark), -1), np.zeros(len(mark)))
        pen.insert(rng.integers(len(pen) + 1), stray)
    sketch = Sketch(tuple(stroke.points for stroke in pen), (PAGE, PAGE), camera)
    return Drawing(program, sketch, manner, pen, curves, operations, roles)


def _drawing_order(rng: np.random.Generator, operations: np.ndarray, in_order: bool) -> np.ndarray:
    times = rng.random(len(operations))
    if not in_order:
        return times.argsort()
    times = operations + times * rng.choice([1.0, 3.0, 10.0, 100.0])
    for operation in np.unique(operations):  # begun in order, whenever finished
        members = np.flatnonzero(operations == operation)
        begun = times[operations > operation].min(initial=np.inf)
        first = members[times[members].argmin()]
        times[first] = min(times[first], begun - 1e-3 * (operations.max() - operation))
    return times.argsort()


def _role(curve: Contour, operation: Operation) -> int:
    heights = operation.plane.to_local(curve.points)[:, 2]
    if abs(heights[-1] - heights[0]) > 0.999 * length(curve.points):
        return SIDE
    return BASE if abs(heights).max() < 1e-4 else CAP


def _stray_marks(rng: np.random.Generator, curves: list[np.ndarray], manner: Manner) -> list[np.ndarray]:
    """Dots, ticks and patches of hatching; and construction lines, which run on past an edge."""
    points = np.concatenate(curves)
    size, marks = diagonal(points), []
    for _ in range(manner.strays):
        place = rng.uniform(points.min(axis=0), points.max(axis=0))
        tick = np.outer(np.linspace(0, 1, 5), unit(rng.normal(size=2))) * size * rng.uniform(0.002, 0.035)
        marks.append(place + tick + rng.normal(0, 0.0007 * size, (5, 2)))
        if rng.random() < 0.06:
            step = unit(rng.normal(size=2)) * 0.015 * size
            marks += [place + 3 * tick + k * step + rng.normal(0, 0.002 * size, 2) for k in range(1, 6)]
    lines = [curve for curve in curves if norms(curve[-1] - curve[0]) > 0.999 * length(curve)]
    for index in rng.permutation(len(lines))[: manner.construction_lines]:
        start, end = lines[index][0], lines[index][-1]
        beyond = np.linspace(-rng.uniform(0.1, 0.5), 1 + rng.uniform(0.1, 0.5), 20)
        marks.append(start + np.outer(beyond, end - start) + rng.normal(0, 0.004 * size, 2))
    return marks
