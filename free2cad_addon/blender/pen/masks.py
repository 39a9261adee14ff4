"""What a Grease Pencil layer's masks leave of its lines."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
import numpy as np

from ...cad.geometry import moved
from ...sketch.camera import Camera
from ...sketch.polyline import diagonal, distances_along
from .. import meshes
from . import drawings, views

PIXELS = 600  # across the picture that a mask is painted on
STEPS = 200  # along a masked line


@dataclass(eq=False)
class Blot:
    points: np.ndarray  # (n, 3) in the world
    radius: float
    filled: bool


def blots_of(pencil: bpy.types.Object, drawing: bpy.types.bpy_struct, matrix: np.ndarray) -> list[Blot]:
    """The ink of a layer that serves as a mask, which it does whatever the layer's own opacity."""
    seen, filled = drawings.opacities(pencil, drawing) >= 0.5, drawings.inks(pencil, drawing)[1] >= 0.5
    radii, offsets = meshes.attribute(drawing, "radius", "value"), drawings.offsets_of(drawing)
    scale = np.cbrt(abs(np.linalg.det(matrix)))
    return [
        Blot(
            moved(points, matrix),
            scale * (drawings.RADIUS if radii is None else radii[offsets[index] : offsets[index + 1]].mean()),
            bool(filled[index]),
        )
        for index, points in drawings.lines(drawing, seen)
    ]


class Mask:
    """One layer's blots, painted once for each view that they are seen from."""

    def __init__(self, blots: list[Blot], inverted: bool) -> None:
        self.blots, self.inverted = blots, inverted
        self._pictures: dict[bytes, tuple[np.ndarray, np.ndarray, float]] = {}

    def covers(self, points: np.ndarray, camera: Camera) -> np.ndarray:
        if not self.blots:
            return np.zeros(len(points), bool)
        key = camera.matrix.tobytes()
        if key not in self._pictures:
            self._pictures[key] = self._painted(camera)
        picture, corner, scale = self._pictures[key]
        x, y = ((camera.project(points) - corner) * scale).clip(0, PIXELS - 1).round().astype(int).T
        return np.array(picture[y, x])

    def _painted(self, camera: Camera) -> tuple[np.ndarray, np.ndarray, float]:
        """The picture, whose border is blank; its corner on the page; and its pixels to one of the page."""
        from PIL import Image, ImageDraw

        pages = [camera.project(blot.points) for blot in self.blots]
        radii = [blot.radius * views.zoom_at(camera, blot.points[0]) for blot in self.blots]
        size = 1.02 * (diagonal(np.concatenate(pages)) + 2 * max(radii)) or 1.0
        corner, scale = np.concatenate(pages).min(axis=0) - max(radii) - size / 100, PIXELS / size
        pen = ImageDraw.Draw(picture := Image.new("1", (PIXELS, PIXELS)))
        for blot, page, radius in zip(self.blots, pages, radii, strict=True):
            path = (page - corner) * scale
            if blot.filled and len(path) > 2:
                pen.polygon(path.ravel().tolist(), fill=1)
            pen.line(path.ravel().tolist(), fill=1, width=round(2 * radius * scale))
            for point in path.tolist():
                pen.circle(point, radius * scale, fill=1)
        return np.array(picture), corner, scale


def pieces(local: np.ndarray, matrix: np.ndarray, masks: list[Mask], camera: Camera) -> list[np.ndarray]:
    """Of a line on a layer that `matrix` places. A mask adds to what shows, or if inverted takes away."""
    along = distances_along(local)
    steps = np.union1d(along, np.linspace(0, along[-1], STEPS))
    points = np.column_stack([np.interp(steps, along, column) for column in local.T])
    seen = np.full(len(points), masks[0].inverted)
    for mask in masks:
        covered = mask.covers(moved(points, matrix), camera)
        seen = seen & ~covered if mask.inverted else seen | covered
    return [local] if seen.all() else drawings.runs(points, seen)
