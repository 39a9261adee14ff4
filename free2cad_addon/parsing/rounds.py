"""Where a proposal can meet a cylinder's round face, which offers no plane to stand on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .mending import face_moved
from .prism import PARALLEL, Prism
from .reading import Reading

REACH = 0.02  # how far short of the round face a proposal may end


def on_round_faces(reading: Reading, proposal: Prism) -> Iterator[Prism]:
    """Beside a cylinder and flush with one of its ends, or aimed at its axis."""
    cylinders = [p for p in reading.prisms if p.adds and p.shape.is_circle and p.shape.radius > 0.06]
    for cylinder in cylinders[:2] if proposal.has_depth and proposal.shape.is_plain else ():
        axis = cylinder.axes[2]
        for prism in _slides(reading, proposal, cylinder):
            local = prism.vertices @ cylinder.axes.T
            spokes = abs(local[:, :2] @ (1, 1j) - cylinder.shape.centre) - cylinder.shape.radius
            within = local[:, 2].min() > cylinder.low - REACH and local[:, 2].max() < cylinder.high + REACH
            if not within or spokes.min() > REACH:
                continue
            if spokes.max() > 2 * REACH:
                if boss := _sunk(prism, cylinder):
                    yield boss
            elif abs(prism.axes[2] @ axis) < 1e-6 and spokes.max() > -REACH:
                middle = float(cylinder.at([cylinder.shape.centre], 0.0)[0] @ prism.axes[2])
                radius = cylinder.shape.radius + 1e-3
                yield replace(prism, adds=False, low=middle - radius, high=middle + radius)


def _slides(reading: Reading, prism: Prism, cylinder: Prism) -> Iterator[Prism]:
    axis, camera = cylinder.axes[2], reading.scene.camera
    heights = prism.vertices @ axis
    planes = []
    if abs(prism.planes[0] @ axis).max() > PARALLEL:
        planes += [(axis, heights.min(), cylinder.low), (axis, heights.max(), cylinder.high)]
    centre, middle = cylinder.at([cylinder.shape.centre], 0.0)[0], prism.vertices.mean(axis=0)
    if abs(prism.axes[2] @ axis) < 1e-6 or prism.shape.is_rectangle:
        across = [row for row in prism.axes if abs(row @ axis) < 1e-6]
        planes += [(normal, middle @ normal, centre @ normal) for normal in across]
    sight = camera.toward_viewer(middle)
    for normal, start, end in planes:
        if abs(sight @ normal) > 0.15 * np.linalg.norm(sight):
            scale, shift = camera.slide(normal, float(start), float(end))
            if scale > 0.3:
                yield prism.moved(scale, shift)


def _sunk(prism: Prism, cylinder: Prism) -> Prism | None:
    """The face that looks at the cylinder, moved to its axis."""
    normals, offsets, sides = prism.planes
    centre = cylinder.at([cylinder.shape.centre], 0.0)[0]
    gaps = (normals @ centre - offsets) * np.where(np.array(sides) == -2, -1, 1)
    gaps[abs(normals @ cylinder.axes[2]) > 1e-6] = 0
    face = int(gaps.argmax())
    return face_moved(prism, sides[face], float(gaps[face])) if gaps[face] > 0 else prism
