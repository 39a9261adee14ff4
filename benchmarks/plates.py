"""Plates with many features: the large inputs of the benchmarks."""

from __future__ import annotations

import math

import numpy as np

from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Circle, Profile, Rectangle
from free2cad_addon.cad.program import Program
from free2cad_addon.sketch.sketch import Sketch
from models.drawings import Manner, draw_program
from models.profiles import simple_loop

PITCH, THICKNESS = 0.03, 0.008
TOP = Plane(origin=(0.0, 0.0, THICKNESS))


def perforated_plate(count: int) -> Program:
    """Like bosses and like holes in turn: about eight strokes to an operation."""
    plate, spots = _grid(count)
    features = [
        _hole(Profile(Circle(spot, 0.007)))
        if index % 2
        else Extrusion("add", TOP, Profile(Rectangle(spot, 0.014, 0.011)), 0.013)
        for index, spot in enumerate(spots)
    ]
    return Program((plate, *features))


def perforated_sketch(count: int) -> Sketch:
    return draw_program(
        np.random.default_rng(0), perforated_plate(count), np.array([0.48, -0.64, 0.6]), Manner()
    ).sketch


def crowded_plate(rng: np.random.Generator, count: int) -> Program:
    """Holes and bosses of random shapes and sizes. No boss is so low that it could be a pocket."""
    plate, spots = _grid(count)
    operations = [plate]
    for spot in spots:
        profile = Profile(
            simple_loop(rng, spot + rng.uniform(-0.002, 0.002, 2), rng.uniform(0.011, 0.019, 2))
        )
        boss = Extrusion("add", TOP, profile, rng.uniform(0.012, 0.016))
        operations.append(boss if rng.random() < 0.4 else _hole(profile))
    return Program(tuple(operations))


def _grid(count: int) -> tuple[Extrusion, list[tuple[float, float]]]:
    across = math.ceil(math.sqrt(count - 1))
    plate = Extrusion("add", Plane(), Profile(Rectangle((0, 0), PITCH * across, PITCH * across)), THICKNESS)
    places = [PITCH * (place - (across - 1) / 2) for place in range(across)]
    return plate, [(x, y) for x in places for y in places][: count - 1]


def _hole(profile: Profile) -> Extrusion:
    return Extrusion("subtract", TOP, profile, THICKNESS, "through_all")
