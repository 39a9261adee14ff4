"""Plain bodies that fill a drawing's outline: first guesses that need no junctions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import left_of, unit
from .ink import Ink
from .placing import grounded
from .prism import Prism, Shape
from .shapes import finished, rectangle_between
from .view import facing_axes

THINNEST = 0.03
ROOFS = (  # a steep gable, a low one and a tent, in a square from -1 to 1
    (-1 - 1j, 1 - 1j, 1 + 0.4j, 1.3j, -1 + 0.4j),
    (-1 - 1j, 1 - 1j, 1 + 0.55j, 1j, -1 + 0.55j),
    (-1.1 - 1j, 1.1 - 1j, 1.2j),
)
OUTLIERS = 3  # percent of the ink, on each side


def blocks(ink: Ink, camera: Camera) -> Iterator[Prism]:
    """Each is as wide as the ink across the pictures of the three axes."""
    flows = (camera.project(0.01 * np.eye(3)) - camera.project(np.zeros(3))) * 100
    across = left_of(unit(flows))
    low, high = np.percentile(ink.points @ across.T, [OUTLIERS, 100 - OUTLIERS], axis=0)
    middle = np.linalg.lstsq(across, (low + high) / 2, rcond=None)[0]
    centre = complex(*camera.unproject(middle, np.eye(3), 0.0))
    shadows = across @ flows.T  # of a unit step along each axis

    width, depth, height = np.linalg.lstsq(abs(shadows), high - low, rcond=None)[0].clip(THINNEST, 3)
    half = complex(width, depth) / 2
    box = grounded(
        Prism(np.eye(3), rectangle_between(centre - half, centre + half), -height / 2, height / 2), camera
    )
    yield box
    yield from carved(box, camera)

    round_shadows = np.column_stack([2 * np.hypot(shadows[:, 0], shadows[:, 1]), abs(shadows[:, 2])])
    radius, height = np.linalg.lstsq(round_shadows, high - low, rcond=None)[0].clip(THINNEST, 3)
    yield grounded(Prism(np.eye(3), Shape.circle(centre, radius), -height / 2, height / 2), camera)


def carved(box: Prism, camera: Camera) -> Iterator[Prism]:
    """Bodies that lie along a level axis inside a box."""
    for axis in facing_axes(camera)[:2]:
        yield from _lying(box.box_along(axis))


def _lying(box: Prism) -> Iterator[Prism]:
    up = complex(*box.axes[:2, 2])
    half = max(
        ((corner - box.shape.centre) / up * 1j for corner in box.shape.corners), key=lambda c: c.real + c.imag
    )
    for roof in ROOFS:
        spots = [complex(spot.real * half.real, spot.imag * half.imag) * up / 1j for spot in roof]
        if shape := finished([box.shape.centre + spot for spot in spots]):
            yield replace(box, shape=shape)
    yield replace(box, shape=Shape.circle(box.shape.centre, (half.real + half.imag) / 2))
