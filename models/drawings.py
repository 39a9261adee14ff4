"""Generated drawings with their truth: the parser's training data and its benchmark's cases."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from free2cad_addon.cad.contours import Contour, contours, split_by_visibility
from free2cad_addon.cad.evaluation import attach
from free2cad_addon.cad.geometry import Mesh, box_of
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.operation import Operation
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build, is_plain, triangles_of
from free2cad_addon.drawing.hand import Hand, PenStroke, draw
from free2cad_addon.parsing.ink.inputs import BASE, CAP, SAMPLES, SIDE
from free2cad_addon.parsing.shape import as_points
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import diagonal, distances_along, length, norms, unit
from free2cad_addon.sketch.sketch import Sketch

from .habits import HABITS, Subject, dashes
from .liberties import LIBERTIES
from .programs import Style, random_program, random_view

PAGE = 1000.0
CAREFUL = Hand(0.7)
# A mesh, with each triangle's operation; and its face, unless all faces meet at creases.
Solid = tuple[Mesh, np.ndarray, np.ndarray | None]


@dataclass(frozen=True)
class Manner:
    """How a drawing is made. The defaults are the paper's setting."""

    hand: Hand = CAREFUL
    hidden_lines: float = 1.0  # the share of them that is drawn
    in_order: bool = True  # each operation is begun after those before it
    perspective: bool = False
    strays: int = 0
    construction_lines: int = 0
    closeness: float = 1.0  # of the eye in perspective, against the usual
    oblique: bool = False  # the front is drawn square to the page
    by_eye: float = 0.0  # how far the page is warped, over its diagonal
    dashed: bool = False  # hidden lines are
    habits: tuple[str, ...] = ()  # of HABITS
    ruled: bool = False  # the hand's errors are left for later, which is much quicker
    liberties: tuple[str, ...] = ()  # of LIBERTIES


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


def everyday_manner(rng: np.random.Generator, back: np.ndarray, kind: str) -> Manner:
    """As people draw: "by-eye", "novice", an engineer's "drafted", a designer's "scaffold", or "plain"."""
    manner = replace(random_manner(rng), construction_lines=0, closeness=rng.choice([1.0, 1.0, 1.5]))
    recedes = np.sqrt(1 / abs(back[:2]).max() ** 2 - 1)
    oblique = 0.4 < recedes < 1 and rng.random() < (0.5 if kind == "by-eye" else 0.15)
    manner = replace(manner, oblique=oblique, by_eye=rng.choice([0, 0.01]))
    if kind == "by-eye":
        hand = rough_hand(rng, rng.uniform(0.8, 2.4))
        hand = replace(hand, lopsidedness=rng.uniform(1, 2.2), lean=0.03)
        return replace(
            manner, hand=hand, hidden_lines=float(rng.random() < 0.1), by_eye=rng.uniform(0.01, 0.035)
        )
    if kind == "novice":
        joins, bowing = rng.uniform([0.3, 0.6], [0.95, 1.5])
        hand = Hand(
            rng.uniform(1.6, 3.4), joins, 0.05, 0.02, 0.1, 1.15, bowing, rng.uniform(0.6, 1.4), lean=0.06
        )
        return replace(
            manner,
            hand=replace(hand, rounding=rng.choice([1, 4, 12])),
            hidden_lines=float(rng.random() < 0.06),
            oblique=bool(0.25 < recedes < 1 and rng.random() < 0.7),
            by_eye=rng.uniform(0.01, 0.05),
            habits=tuple(np.array(["handle", "doodles"])[rng.random(2) < [0.22, 0.4]]),
            liberties=("misplaced_corners", "misjudged_arcs", "flat_base")[: 2 + (rng.random() < 0.7)],
        )
    if kind == "drafted":
        chosen = np.array(list(HABITS)[:5])[rng.random(5) < [0.05, 0.7, 0.6, 0.7, 0.15]]
        hand, dashed = Hand(rng.uniform(0.3, 1.3), lopsidedness=1.5), bool(rng.random() < 0.7)
        return replace(manner, hand=hand, dashed=dashed, hidden_lines=float(dashed), habits=tuple(chosen))
    if kind == "scaffold":
        hand = Hand(
            rng.uniform(0.7, 1.5), overdraws=rng.uniform(0, 0.8), turns=2.3, overrunning=rng.uniform(1, 2)
        )
        habits = ("construction", "hatching")[: 1 + (rng.random() < 0.1)]
        return replace(manner, hand=hand, hidden_lines=float(rng.random() < 0.7), habits=habits)
    return manner


def random_drawing(rng: np.random.Generator, count: int, manner: Manner, style: Style = "paper") -> Drawing:
    """A drawing of `count` operations, in which each of them shows."""
    while True:
        back = random_view(rng)
        drawing = draw_program(rng, random_program(rng, count, back, style), back, manner)
        ink = np.bincount(drawing.operations, [length(curve.points) for curve in drawing.curves], count)
        if ink.min() > 0.35:
            return drawing


def draw_program(rng: np.random.Generator, program: Program, back: np.ndarray, manner: Manner) -> Drawing:
    return draw_solid(rng, program, _solid_of(program), back, manner)


def draw_solid(
    rng: np.random.Generator, program: Program, solid: Solid, back: np.ndarray, manner: Manner
) -> Drawing:
    mesh, owners, faces = solid
    box = box_of(mesh.vertices)
    size = diagonal(box)
    distance = size * rng.uniform(1.6, 4.0) / manner.closeness if manner.perspective else math.inf
    azimuth, elevation = math.atan2(back[1], back[0]), math.asin(back[2])
    camera = Camera.orbit(azimuth, elevation, box.mean(0), 0.8 * PAGE / size, np.full(2, PAGE / 2), distance)
    if manner.oblique:
        camera = Camera.oblique(back, box.mean(0), 0.65 * PAGE / size, np.full(2, PAGE / 2))

    curves = contours(mesh, camera, faces)
    if manner.hidden_lines < 1 or manner.dashed:
        pieces = split_by_visibility(curves, mesh, camera)
        curves = [curve for curve in pieces if not curve.hidden or rng.random() < manner.hidden_lines]
    curves = [curve for curve in curves if length(camera.project(curve.points)) > 0.008 * PAGE]
    operations = np.array([owners[curve.triangles].max() for curve in curves])
    order = _drawing_order(rng, operations, manner.in_order)
    curves, operations = [curves[i] for i in order], operations[order]
    roles = np.array([_role(c, program.operations[i]) for c, i in zip(curves, operations, strict=True)])

    flat = [camera.project(curve.points) for curve in curves]
    for liberty in manner.liberties:
        flat = LIBERTIES[liberty](rng, curves, flat)
    pen = _ruled(rng, flat, manner.hand) if manner.ruled else draw(flat, manner.hand, rng)
    if manner.dashed:
        pen = _dashed(rng, pen, [curve.hidden for curve in curves], diagonal(np.concatenate(flat)))
    lines = [each[[0, -1]] for each in flat if _is_line(each)]
    extrusions = tuple(each for each in program.operations if isinstance(each, Extrusion))
    for habit in manner.habits:
        marks = _marks(rng, list(HABITS[habit](rng, Subject(extrusions, mesh, camera, lines))), manner)
        early = 0.7 if habit == "construction" else 0.05
        place = rng.choice([0, len(pen), rng.integers(len(pen))], p=[early, 0.85 - early, 0.15])
        pen[place:place] = marks
    for mark in _stray_marks(rng, flat, manner):
        stray = PenStroke(mark, np.ones(len(mark)), np.full(len(mark), -1), np.zeros(len(mark)))
        pen.insert(rng.integers(len(pen) + 1), stray)
    if manner.by_eye:
        pen = _warped(rng, pen, manner.by_eye)
    sketch = Sketch(tuple(stroke.points for stroke in pen), (PAGE, PAGE), camera)
    return Drawing(program, sketch, manner, pen, curves, operations, roles)


def thinned(sketch: Sketch, pixels: float) -> Sketch:
    """With few points to a stroke, as programs keep those of a mouse or a finger."""
    lines = (shapely.simplify(shapely.LineString(stroke), pixels) for stroke in sketch.strokes)
    return replace(sketch, strokes=tuple(shapely.get_coordinates(line) for line in lines))


def _solid_of(program: Program) -> Solid:
    if all(map(is_plain, program.operations)):
        return *triangles_of(build(program)), None
    result = attach(program)
    body, ids = result.edges.body, [each.id for each in result.program.operations]
    return body.mesh, np.array([ids.index(face.operation) for face in body.faces])[body.labels], body.labels


def _ruled(rng: np.random.Generator, flat: list[np.ndarray], hand: Hand) -> list[PenStroke]:
    pen, even = [], np.linspace(0, 1, 2 * SAMPLES - 1)
    for index in np.repeat(np.arange(len(flat)), 1 + (rng.random(len(flat)) < hand.overdraws)):
        points = flat[index]
        distances, along = distances_along(points), even
        if abs(points[0] - points[-1]).max() < 1e-6:
            along = (rng.random() + even * rng.uniform(0.98, 1.15)) % 1
        spots = np.interp(along * distances[-1], distances, points @ (1, 1j))
        pen.append(PenStroke(as_points(spots), 1 + 0 * even, np.full(len(even), index), along))
    return pen


def _is_line(curve: np.ndarray) -> bool:
    return bool(norms(curve[-1] - curve[0]) > 0.999 * length(curve))


def _marks(rng: np.random.Generator, curves: list[np.ndarray], manner: Manner) -> list[PenStroke]:
    pen = draw(curves, Hand(manner.hand.looseness * rng.uniform(0.5, 1.1)), rng)
    return [replace(stroke, source=np.full(len(stroke.points), -1)) for stroke in pen]


def _dashed(
    rng: np.random.Generator, pen: list[PenStroke], hidden: list[bool], size: float
) -> list[PenStroke]:
    period, share = size * rng.uniform(0.025, 0.07), rng.uniform(0.5, 0.75)
    return [
        PenStroke(stroke.points[dash], stroke.pressure[dash], stroke.source[dash], stroke.along[dash])
        for stroke in pen
        for dash in (dashes(rng, stroke.points, period, share) if hidden[stroke.source[0]] else [slice(None)])
    ]


def _warped(rng: np.random.Generator, pen: list[PenStroke], amount: float) -> list[PenStroke]:
    """Junctions stay, while parallels drift and the page leans."""
    waves, phases = rng.normal(0, 2.5 / PAGE, (2, 4)), rng.uniform(0, math.tau, 4)
    shifts = rng.normal(0, amount * PAGE / 2, (4, 2))
    return [replace(each, points=each.points + np.sin(each.points @ waves + phases) @ shifts) for each in pen]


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
    if not isinstance(operation, Extrusion):
        return SIDE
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
    lines = [curve for curve in curves if _is_line(curve)]
    for index in rng.permutation(len(lines))[: manner.construction_lines]:
        start, end = lines[index][0], lines[index][-1]
        beyond = np.linspace(-rng.uniform(0.1, 0.5), 1 + rng.uniform(0.1, 0.5), 20)
        marks.append(start + np.outer(beyond, end - start) + rng.normal(0, 0.004 * size, 2))
    return marks
