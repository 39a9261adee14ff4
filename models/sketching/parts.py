"""Generated parts to learn from: extruded programs, and turned parts for their doubly curved faces."""

from __future__ import annotations

import numpy as np
from manifold3d import CrossSection, Manifold

from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.geometry import Mesh
from free2cad_addon.cad.solid import build

from ..programs import random_program


def random_part(rng: np.random.Generator, fewest_operations: int = 1) -> Mesh:
    segments = int(rng.choice([24, 36, 48, 72]))
    if rng.random() < 0.4:
        return to_mesh(turned_part(rng, segments))
    program = random_program(rng, fewest_operations + int(rng.integers(4)), style="machined")
    return to_mesh(build(program, segments))


def turned_part(rng: np.random.Generator, segments: int = 48) -> Manifold:
    """Steps and tapers about the Z axis, perhaps with a bore, rounded edges and a cross hole."""
    steps = int(rng.integers(1, 5))
    heights = np.append(0, rng.uniform(0.1, 0.45, steps).cumsum())
    radii = np.repeat(rng.uniform(0.25, 0.6, steps), 2) + rng.uniform(-0.08, 0.08, 2 * steps).round(1)
    bore = rng.uniform(0.03, 0.07) * (rng.random() < 0.6)
    outside = np.column_stack([radii, np.repeat(heights, 2)[1:-1]])
    section = CrossSection([np.vstack([[bore, 0], outside, [bore, heights[-1]]])])
    if rng.random() < 0.5:
        section = section.offset(rng.uniform(0.01, 0.03), quality=24)
    solid = section.revolve(segments)
    if rng.random() < 0.5:
        drill = Manifold.cylinder(2, rng.uniform(0.05, 0.13), quality=segments, center=True)
        solid -= drill.rotate((90, 0, rng.uniform(0, 180))).translate((0, 0, heights[-1] * rng.random()))
    return solid
