"""A drawing: strokes on a page, and the view that they were drawn in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import Free2CADError
from .camera import Camera

MAX_STROKES = 5_000
MAX_POINTS = 2_000_000
MAX_COORDINATE = 1e9


@dataclass(frozen=True, eq=False)
class Sketch:
    strokes: tuple[np.ndarray, ...]  # each (n, 2), in pixels with y down, in drawing order
    size: tuple[float, float]
    camera: Camera | None = None

    def __post_init__(self) -> None:
        _check_limits(self.strokes)
        for index, stroke in enumerate(self.strokes):
            if len(stroke) and not (abs(stroke) <= MAX_COORDINATE).all():
                raise Free2CADError(f"Stroke {index} has a coordinate that is NaN, infinite or too large.")

    def only(self, kept: Iterable[int]) -> Sketch:
        """The other strokes are left empty, so that these keep their numbers."""
        strokes = [np.empty((0, 2))] * len(self.strokes)
        for index in kept:
            strokes[index] = self.strokes[index]
        return replace(self, strokes=tuple(strokes))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Sketch:
        """From {"size": [w, h], "strokes": [[[x, y], ...], ...], "projection": 3x4 or absent}."""
        if not isinstance(data, dict) or not isinstance(data.get("strokes"), list | tuple):
            raise Free2CADError('A sketch needs "strokes": a list of lists of [x, y] points.')
        _check_limits(data["strokes"])
        strokes = tuple(_points(stroke, index) for index, stroke in enumerate(data["strokes"]))
        size = _numbers(data.get("size"), '"size"')
        if size.shape != (2,) or not (np.isfinite(size) & (size > 0)).all():
            raise Free2CADError('A sketch needs "size": its width and height in pixels.')
        projection = data.get("projection")
        camera = None if projection is None else Camera(_numbers(projection, '"projection"'))
        return cls(strokes, (float(size[0]), float(size[1])), camera)

    def to_dict(self) -> dict[str, Any]:
        data = {"size": list(self.size), "strokes": [stroke.tolist() for stroke in self.strokes]}
        return data if self.camera is None else data | {"projection": self.camera.matrix.tolist()}


def _check_limits(strokes: Any) -> None:
    if len(strokes) > MAX_STROKES:
        raise Free2CADError(f"The sketch has {len(strokes):,} strokes; the limit is {MAX_STROKES:,}.")
    points = sum(len(stroke) for stroke in strokes if isinstance(stroke, list | tuple | np.ndarray))
    if points > MAX_POINTS:
        raise Free2CADError(f"The sketch has {points:,} points; the limit is {MAX_POINTS:,}.")


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        return np.array(values, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise Free2CADError(f"{what} must hold only numbers, in rows of one length.") from error


def _points(stroke: Any, index: int) -> np.ndarray:
    points = _numbers(stroke, f"Stroke {index}")
    if points.size and (points.ndim != 2 or points.shape[1] != 2):
        raise Free2CADError(f"Stroke {index} must be a list of [x, y] points.")
    return points.reshape(-1, 2)
