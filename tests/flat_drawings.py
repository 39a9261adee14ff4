"""Flat figures in millimetres, and a seeded hand to draw them."""

import numpy as np

from free2cad_addon.cad.drawn.placing import Drawing
from free2cad_addon.cad.profile import Outline, arc_of
from free2cad_addon.cad.sizing import Ruler
from free2cad_addon.drawing import hand
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import on_circle, resample

QUARTER = np.tan(np.pi / 8)
# Corners, each with the bulge of the side that leaves it.
PULLEY = [(0, 0), (20, 0), (20, 2), (14, 5), (14, 7), (20, 10), (20, 12), (10, 12), (10, 22), (0, 22)]
SHAFT = [(0, 0), (8, 0), (8, 20), (14, 20), (14, 30), (5, 30), (5, 50), (0, 50)]
KNOB = [(0, 0), (6, 0), (6, 12), (16, 12), (16, 20, QUARTER), (6, 30), (0, 30)]
CUP = [(0, 0), (20, 0), (20, 40), (17, 40), (17, 4), (0, 4)]
BUSH = [(8, 0), (20, 0), (20, 5), (13, 5), (13, 25), (8, 25), (8, 0)]
BALL = [(0, 0, 1), (0, 30)]
HANDLE = [(0, 0), (0, 20, -QUARTER), (10, 30), (50, 30, -QUARTER), (60, 20), (60, 0)]
CRANK = [(0, 0), (30, 0), (30, 25), (60, 25)]
HOOK = [(0, 50), (0, 12, 1), (24, 12), (24, 25)]
ESS = [(0, 0, 0.7), (0, 25, -0.7), (0, 50)]


def slot(x, y, length, width):
    r, end = width / 2, (length - width) / 2
    corners = [(x - end, y - r), (x + end, y - r, 1), (x + end, y + r), (x - end, y + r, 1), (x - end, y - r)]
    return curves(corners)


def rectangle(x, y, width, height):
    return curves(
        [(x + a * width / 2, y + b * height / 2) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))]
    )


def outline(figure):
    return Outline.through(np.array([each[:2] for each in figure]), [(*each, 0)[2] for each in figure])


def curves(figure):
    corners, found = np.array([each[:2] for each in figure], float), []
    for start, end, bulge in zip(corners, corners[1:], outline(figure).bulges, strict=False):
        if bulge:
            centre, radius, first, sweep = arc_of(start, end, bulge)
        found.append(
            centre + radius * on_circle(first + np.linspace(0, sweep, 24))
            if bulge
            else np.array([start, end])
        )
    return found


def ring(x, y, radius):
    return (x, y) + radius * on_circle(np.linspace(0, 2 * np.pi, 49))


def sketched(lines, seed, looseness=1.0):
    """By turns in one stroke, a stroke to a side, and a mixture with the few points of a mouse."""
    rng = np.random.default_rng(seed)
    runs = [[(k, False) for k in range(len(lines))]] if seed % 3 == 0 else None
    habits = hand.Hand(looseness, joins=0.6 * (seed % 3 == 2), hooks=0.1, lean=0.01 * looseness)
    strokes = [each.points for each in hand.draw(lines, habits, rng, runs)]
    return [resample(each, 2 + len(each) // 6) for each in strokes] if seed % 3 == 2 else strokes


def centre_line(figure, seed, looseness=1.0):
    """Dashed for every other seed."""
    heights = [each[1] for each in figure]
    marks = np.linspace(min(heights) - 4, max(heights) + 4, 12 if seed % 2 else 2)
    dashes = [np.array([(0, low), (0, high)]) for low, high in marks.reshape(-1, 2)]
    return [each.points for each in hand.draw(dashes, hand.Hand(looseness), np.random.default_rng(seed))]


def from_the_front(strokes, rounded=True):
    camera = Camera(np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1.0]]))
    return Drawing(
        tuple(np.asarray(each) * (1.0, -1.0) for each in strokes), camera, Ruler(1000.0) if rounded else None
    )
