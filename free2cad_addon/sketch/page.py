"""The parser's own page: the drawing centred on the origin, one unit across its diagonal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import Free2CADError
from .camera import Camera
from .polyline import diagonal, length
from .sketch import Sketch


@dataclass(frozen=True)
class Page:
    centre: np.ndarray
    size: float

    @classmethod
    def of(cls, sketch: Sketch) -> Page:
        lengths = np.array([length(stroke) for stroke in sketch.strokes])
        if not any(map(len, sketch.strokes)):
            raise Free2CADError("There are no strokes to parse. Draw the part's edges first.")
        if not lengths.any():
            raise Free2CADError("The drawing is only dots. Draw the part's edges as lines.")
        # A stray dot in a far corner must not set the scale.
        telling = lengths > 0.05 * np.sort(lengths)[-min(4, np.count_nonzero(lengths))]
        points = np.concatenate([sketch.strokes[index] for index in np.flatnonzero(telling)])
        return cls((points.min(axis=0) + points.max(axis=0)) / 2, diagonal(points))

    @property
    def to_pixels(self) -> np.ndarray:
        return np.array([[self.size, 0, self.centre[0]], [0, self.size, self.centre[1]], [0, 0, 1]])

    def strokes(self, sketch: Sketch) -> list[np.ndarray]:
        return [(stroke - self.centre) / self.size if len(stroke) else stroke for stroke in sketch.strokes]

    def camera(self, in_pixels: Camera) -> Camera:
        return Camera(np.linalg.solve(self.to_pixels, in_pixels.matrix))
