"""Plain bodies that fill a drawing's outline: first guesses that need no junctions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...sketch.camera import Camera
from ...sketch.polyline import left_of, unit
from ..ink.cells import Ink
from ..prism import Prism
from ..shape import Shape, rectangle_between, valid_shape
from ..tolerances import CELL, LARGEST, PROBE

# Sections in a square from -1 to 1, as corners and bulges.
ROUND = ((1 + 0j, -1 + 0j), (1.0, 1.0))
LYING = (
    ROUND,
    ((-1 - 1j, 1 - 1j, 1 + 0.4j, 1.3j, -1 + 0.4j), None),
    ((-1 - 1j, 1 - 1j, 1 + 0.55j, 1j, -1 + 0.55j), None),
    ((-1.1 - 1j, 1.1 - 1j, 1.2j), None),
)
OUTLIERS = 3  # percent of the ink, on each side


def blocks(ink: Ink, camera: Camera) -> Iterator[Prism]:
    """Each is as wide as the ink across the pictures of the three axes."""
    flows = (camera.project(PROBE * np.eye(3)) - camera.project(np.zeros(3))) / PROBE
    across = left_of(unit(flows))
    low, high = np.percentile(ink.points @ across.T, [OUTLIERS, 100 - OUTLIERS], axis=0)
    middle = np.linalg.lstsq(across, (low + high) / 2, rcond=None)[0]
    centre, shadows = complex(*camera.unproject(middle, np.eye(3), 0.0)), abs(across @ flows.T)

    def sizes(of_units: np.ndarray) -> np.ndarray:
        return np.linalg.lstsq(of_units, high - low, rcond=None)[0].clip(1.5 * CELL, LARGEST)

    width, depth, height = sizes(shadows)
    half = complex(width, depth) / 2
    box = Prism(np.eye(3), rectangle_between(centre - half, centre + half), -height / 2, height / 2)
    yield from (box.grounded(camera), *inscribed(box.grounded(camera), camera))
    radius, height = sizes(np.column_stack([2 * np.hypot(shadows[:, 0], shadows[:, 1]), shadows[:, 2]]))
    yield Prism(np.eye(3), Shape.circle(centre, radius), -height / 2, height / 2).grounded(camera)


def inscribed(box: Prism, camera: Camera) -> Iterator[Prism]:
    """Bodies that lie along a level axis inside a box."""
    for lying in map(box.box_along, camera.facing_axes[:2]):
        low, high = lying.shape.extremes
        for corners, bulges in LYING:
            half = (
                (high - low) / 2
                if bulges is None
                else complex(1, 1) * ((high - low).real + (high - low).imag) / 4
            )
            spots = [(low + high) / 2 + complex(c.real * half.real, c.imag * half.imag) for c in corners]
            if shape := valid_shape(spots, bulges):
                yield replace(lying, shape=shape)
