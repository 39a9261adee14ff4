"""From the search's prisms to the operations that a user edits: named profiles on outward planes."""

from __future__ import annotations

import cmath
import math

import numpy as np
from manifold3d import Manifold

from ..cad.profile import Circle, Loop, Profile, Rectangle, RegularPolygon
from ..cad.program import Extent, Extrusion, Plane
from ..cad.solid import tool
from .prism import SEGMENTS, Prism, Shape


def loop_of(shape: Shape) -> Loop:
    centre = (shape.centre.real, shape.centre.imag)
    if shape.is_circle:
        return Circle(centre, shape.radius)
    if shape.is_rectangle:
        width, height = sorted(shape.sides[:2], key=lambda side: abs(side.imag / abs(side)))
        angle = math.remainder(cmath.phase(width), math.pi)
        return Rectangle(centre, abs(width), abs(height), angle if abs(angle) > 1e-9 else 0.0)
    if shape.is_regular:
        sides = len(shape.corners)
        angle = math.remainder(cmath.phase(shape.corners[0] - shape.centre), math.tau / sides)
        return RegularPolygon(centre, shape.radius, sides, angle)
    return shape.outline


def extent_of(prism: Prism, before: Manifold) -> Extent:
    """Whether a cut comes out of the solid, and if so whether any solid lies beyond it."""
    if prism.adds:
        return "blind"
    sign = -1.0 if prism.on_front else 1.0
    end = prism.low + prism.high - prism.base

    def solid_beyond(reach: float) -> float:
        low, high = sorted((end, end + sign * reach))
        body = tool(Prism(prism.axes, prism.shape, low, high).body, SEGMENTS)
        return float((body ^ before).volume() / (body.volume() + 1e-18) * reach)

    if solid_beyond(1e-3) > 2e-9:
        return "blind"
    return "to_next" if solid_beyond(5.0) > 1e-7 else "through_all"


def operation_of(prism: Prism, extent: Extent, name: str, strokes: tuple[int, ...]) -> Extrusion:
    sign = 1.0 if prism.on_front else -1.0
    plane = Plane.facing(sign * prism.axes[2] + 0.0, sign * prism.base)
    corners = prism.at(prism.shape.corners, 0.0) @ plane.axes[:2].T @ np.array([1, 1j])
    shape = Shape(tuple(corners.tolist()), prism.shape.bulges)
    if not prism.on_front:  # seen from the other side, it runs the other way
        shape = Shape(shape.corners, tuple(-bulge + 0.0 for bulge in shape.bulges)).reversed()
    profile, depth = Profile(loop_of(shape)), prism.high - prism.low
    return Extrusion(
        "add" if prism.adds else "subtract", plane, profile, depth, extent, name=name, strokes=strokes
    )


def name_of(prism: Prism, extent: Extent, first: bool) -> str:
    if prism.adds:
        return "Base" if first else "Boss"
    return "Pocket" if extent == "blind" else "Hole" if prism.shape.is_circle else "Cut"
