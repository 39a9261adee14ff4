"""Strokes from one view as a flat drawing, in a program's coordinates."""

from __future__ import annotations

import bpy
import numpy as np

from ...cad.bodies import bounds
from ...cad.drawn.placing import Drawing
from ...cad.evaluation import work_out
from ...cad.geometry import axes_for
from ...cad.kinds import Revolution
from ...cad.kinds.profiled import Profiled
from ...cad.operation import Operation, scale_of
from ...cad.program import Program
from ...cad.sizing import Ruler
from ...sketch.camera import Camera
from .. import parts
from . import views
from .sittings import Sitting

INCH = 0.0254


def ruler_for(matrix: np.ndarray) -> Ruler | None:
    """In the scene's units, for a program that a matrix places there; None if sizes are kept as drawn."""
    scene = bpy.context.scene
    inches = scene.unit_settings.system == "IMPERIAL"
    metres = parts.metres_per_unit(scene) * float(f"{scale_of(matrix):.6g}")
    return Ruler((INCH if inches else 1.0) / metres, inches) if scene.free2cad_round else None


def on_part(sitting: Sitting, matrix: np.ndarray) -> Drawing:
    view = sitting.view.flipped() if np.linalg.det(matrix) < 0 else sitting.view
    page = tuple(view.camera.project(stroke.points) for stroke in sitting.strokes)
    return Drawing(page, view.of(matrix).camera, ruler_for(matrix))


def alone(sitting: Sitting) -> tuple[Drawing, np.ndarray]:
    """As it looks on the page, laid in the nearest of the world's planes; and the matrix to the world."""
    camera, matrix = sitting.view.camera, np.eye(4)
    seen, matrix[:3, 3] = views.axes_of(camera, camera.back), sitting.points.mean(axis=0)
    nearest = abs(camera.back * (1, 1.01, 0.7)).argmax()  # a three-quarter view counts as the front
    axes = axes_for(np.eye(3)[nearest] * np.sign(camera.back[nearest]))
    if abs(axes[2] @ seen[2]) > views.SAME_DIRECTION:  # the page may be turned, but it is in that plane
        seen = axes
    page = (views.lift(camera, camera.project(each.points), matrix[:3, 3]) for each in sitting.strokes)
    strokes = tuple((each - matrix[:3, 3]) @ seen[:2].T * (1, -1) for each in page)
    square_on = np.vstack([np.column_stack([axes[:2] * [[1], [-1]], np.zeros(2)]), [0, 0, 0, 1]])
    return Drawing(strokes, Camera(square_on), ruler_for(matrix)), matrix


def to_foot(operation: Operation) -> np.ndarray:
    """The matrix that brings a revolution's axis, or a sweep's start, to the origin."""
    assert isinstance(operation, Profiled)
    plane, change = operation.plane, np.eye(4)
    change[:3, 3] = np.negative(plane.origin)
    if isinstance(operation, Revolution):
        box = bounds(work_out(Program((operation,))).solid)
        change[:3, 3] -= plane.axes[1] * plane.to_local(box)[:, 1].min()
    return change
