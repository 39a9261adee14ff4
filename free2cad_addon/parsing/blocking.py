"""The box and the upright cylinder that fill a drawing's outline: first guesses that need no junctions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import left_of, unit
from .ink import Ink
from .placing import grounded
from .prism import Prism, Shape

THINNEST = 0.03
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
    corners = [centre + complex(x * width, y * depth) / 2 for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    yield grounded(Prism(np.eye(3), Shape.polygon(corners), -height / 2, height / 2), camera)

    round_shadows = np.column_stack([2 * np.hypot(shadows[:, 0], shadows[:, 1]), abs(shadows[:, 2])])
    radius, height = np.linalg.lstsq(round_shadows, high - low, rcond=None)[0].clip(THINNEST, 3)
    yield grounded(Prism(np.eye(3), Shape.circle(centre, radius), -height / 2, height / 2), camera)
