"""The order and direction in which a person would draw the strokes."""

from __future__ import annotations

import numpy as np

from ..sketch.polyline import diagonal, norms
from .budget import Route
from .ink import Ink

READING = np.array([1.0, 1.2])  # the pen prefers to move right and down
BIG_FIRST = 0.25  # the travel, in diagonals, that one accepts to draw something e times larger first
HIDDEN_LATER = 0.3


def natural_order(ink: Ink, routes: list[Route]) -> list[Route]:
    """Large shapes before details and visible lines before hidden ones, moving the pen little."""
    routes = [_forwards(ink, route) for route in routes]
    paths = [_path(ink.curves, route) for route in routes]
    tips = np.array([path[[0, -1]] for path in paths])
    waits = np.array([HIDDEN_LATER * ink.hidden_shares[route[0] // 2] for route in routes])
    waits -= BIG_FIRST * np.log([diagonal(path) for path in paths])
    ordered, pen = [], np.zeros((1, 2))
    for _ in routes:
        index = int((waits + norms(tips[:, :, None] - pen).min(axis=(1, 2))).argmin())
        ordered.append(routes[index])
        waits[index], pen = np.inf, tips[index]
    return ordered


def _path(curves: list[np.ndarray], route: Route) -> np.ndarray:
    return np.concatenate([curves[end // 2][:: -1 if end % 2 else 1] for end in route])


def _forwards(ink: Ink, route: Route) -> Route:
    path = _path(ink.curves, route)
    return route if (path[-1] - path[0]) @ READING >= 0 else [end ^ 1 for end in reversed(route)]
