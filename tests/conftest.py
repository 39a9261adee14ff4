"""What tests in several folders share."""

import os
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.contours import contours
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Circle, Profile, Rectangle
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.sketch import Sketch

# The same few examples on every run. FUZZ=2000 tries that many fresh ones instead.
settings.register_profile(
    "free2cad",
    max_examples=int(os.environ.get("FUZZ", 40)),
    derandomize="FUZZ" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("free2cad")


@pytest.fixture(scope="session")
def plate():
    """60 x 40 x 10 mm, with a boss of 16 x 12 x 14 mm and a hole of radius 6 mm."""
    top = Plane(origin=(0.0, 0.0, 0.01))
    return Program(
        (
            Extrusion("add", Plane(), Profile(Rectangle((0.0, 0.0), 0.06, 0.04)), 0.01, name="Plate"),
            Extrusion("add", top, Profile(Rectangle((-0.015, 0.005), 0.016, 0.012)), 0.014, name="Boss"),
            Extrusion(
                "subtract", top, Profile(Circle((0.014, -0.002), 0.006)), 0.01, "through_all", name="Hole"
            ),
        )
    )


@pytest.fixture(scope="session")
def plate_volume():
    """In cubic millimetres."""
    return 60 * 40 * 10 + 16 * 12 * 14 - np.pi * 6**2 * 10


@pytest.fixture(scope="session")
def plate_sketch(plate):
    """The plate drawn with a ruler, hidden lines too, with its camera."""
    camera = Camera.orbit(-1.0, 0.55, np.array([0.0, 0.0, 0.01]), 9000.0, np.array([400.0, 300.0]))
    curves = contours(to_mesh(build(plate)), camera)
    return Sketch(tuple(camera.project(curve.points) for curve in curves), (800.0, 600.0), camera)


@pytest.fixture
def full_disk(monkeypatch):
    """`with full_disk(n)`: no file can grow past n bytes."""
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # or Python would keep half a .pyc
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # and so would a child

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
