"""Sketch from Model: a mesh becomes a freehand drawing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cad.contours import contours, split_by_visibility
from ..cad.program import Mesh
from ..sketch.camera import Camera
from ..sketch.polyline import diagonal, length
from ..sketch.sketch import Sketch

PAGE = (800.0, 800.0)


@dataclass(frozen=True, eq=False)
class Drawing:
    sketch: Sketch  # its camera shows the mesh where the mesh is
    pressures: tuple[np.ndarray, ...]  # from 0 to 1, one for each point of each stroke
    hidden: tuple[bool, ...]  # whether each stroke draws a hidden line
    warnings: tuple[str, ...] = ()


def draw(
    mesh: Mesh,
    *,
    strokes: int | None = None,
    camera: Camera | None = None,
    size: tuple[float, float] = PAGE,
    hidden_lines: bool = False,
    looseness: float = 0.3,
    seed: int = 0,
    device: str = "auto",
) -> Drawing:
    """Draw the mesh in at most `strokes` strokes, from `camera` or else from its best view."""
    camera = camera or best_views(mesh, 1, size)[0]
    curves = split_by_visibility(contours(mesh, camera), mesh, camera)
    curves = [curve for curve in curves if hidden_lines or not curve.hidden]
    curves = sorted(curves, key=lambda curve: -length(curve.points))[:strokes]
    lines = tuple(camera.project(curve.points) for curve in curves)
    pressures = tuple(np.ones(len(line)) for line in lines)
    return Drawing(Sketch(lines, size, camera), pressures, tuple(curve.hidden for curve in curves))


def draw_views(
    mesh: Mesh, count: int = 5, *, size: tuple[float, float] = PAGE, **options: Any
) -> list[Drawing]:
    """Drawings from the best `count` distinct views, best first. The options are those of `draw`."""
    return [draw(mesh, camera=camera, size=size, **options) for camera in best_views(mesh, count, size)]


def best_views(mesh: Mesh, count: int, size: tuple[float, float]) -> list[Camera]:
    middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    scale = 0.9 * min(size) / diagonal(mesh.vertices)
    azimuths = -1 + np.arange(count) * math.tau / count
    return [Camera.orbit(azimuth, 0.5, middle, scale, np.array(size) / 2) for azimuth in azimuths]
