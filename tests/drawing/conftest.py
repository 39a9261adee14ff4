from itertools import product

import pytest
from manifold3d import Manifold

from free2cad_addon.cad.bodies import to_mesh


@pytest.fixture(scope="session")
def block():
    return to_mesh(Manifold.cube((3, 2, 1)))


@pytest.fixture(scope="session")
def hole_centres():
    return [(x, y, 0.1) for x, y in product((0.4, 1.2, 2.0, 2.8), (0.4, 1.0, 1.6))]


@pytest.fixture(scope="session")
def plate(hole_centres):
    """A thin plate with twelve holes of radius 0.16."""
    solid = Manifold.cube((3.2, 2, 0.1))
    for centre in hole_centres:
        solid -= Manifold.cylinder(1, 0.16, quality=48, center=True).translate(centre)
    return to_mesh(solid)


@pytest.fixture(scope="session")
def bracket():
    """Lines, ellipses, a line that runs into an arc, and no symmetry."""
    base = Manifold.cube((2, 1, 0.3)) + Manifold.cylinder(0.3, 0.5, quality=48).translate((2, 0.5, 0))
    wall = Manifold.cube((0.3, 0.7, 1.2))
    return to_mesh(base + wall - Manifold.cylinder(1, 0.25, quality=48).translate((2, 0.5, 0)))
