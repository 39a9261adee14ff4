"""A parse as a picture: the strokes coloured by operation, beside the solid in the same colours."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...cad.contours import contours, split_by_visibility
from ...cad.geometry import Mesh, area_vectors
from ...cad.program import Program
from ...sketch.camera import Camera
from ...sketch.polyline import cross2, unit
from ...sketch.sketch import Sketch
from ..finished import finished
from ..table import summary
from .pictures import INK, Colour, draw_line, encoded

OVERSAMPLING = 2
PANEL = 640 * OVERSAMPLING
LINE = 2 * OVERSAMPLING
ROW = 22 * OVERSAMPLING  # of the legend
COLUMN = PANEL // 2
GREY: Colour = (165, 165, 165)  # strokes that no operation explains, and the user's own mesh


def report(program: Program, camera: Camera, sketch: Sketch | None) -> bytes:
    result = finished(program)
    body, numbers = (
        result.edges.body,
        {each.id: index for index, each in enumerate(result.program.operations)},
    )
    mesh, owners = body.mesh, np.array([numbers.get(face.operation, -1) for face in body.faces])[body.labels]
    strokes = () if sketch is None else sketch.strokes
    colours = [_colour(index) for index in range(len(program.operations))]
    legend = [(f"{i + 1}  {summary(each.operation)}", colours[i]) for i, each in enumerate(result.outcomes)]
    painted = {stroke: colours[i] for i, each in enumerate(program.operations) for stroke in each.strokes}
    if len(painted) < len(strokes):
        legend.append(("unexplained", GREY))

    left = PANEL if strokes else 0
    columns = (left + PANEL) // COLUMN
    page = Image.new("RGB", (left + PANEL, PANEL + ROW * (math.ceil(len(legend) / columns) + 1)), "white")
    fit = _fitting(np.concatenate([camera.project(mesh.vertices), *strokes]))
    for index, stroke in enumerate(strokes):
        draw_line(page, fit(stroke), LINE, painted.get(index, GREY))
    page.paste(_shaded(mesh, np.array([*colours, GREY])[owners], camera, fit), (left, 0))
    for curve in split_by_visibility(contours(mesh, camera), mesh, camera):
        if not curve.hidden:
            draw_line(page, fit(camera.project(curve.points)) + np.array([left, 0]), LINE * 0.75, INK)
    font = ImageFont.load_default(ROW * 0.62)
    for index, (text, colour) in enumerate(legend):
        row, column = divmod(index, columns)
        ImageDraw.Draw(page).text((ROW + column * COLUMN, PANEL + row * ROW), text, colour, font)
    return encoded(page.reduce(OVERSAMPLING))


def _colour(index: int) -> Colour:
    """Steps of the golden angle keep any number of neighbours apart."""
    red, green, blue = colorsys.hsv_to_rgb(0.6 + index * 0.382, 0.8, 0.8)
    return round(255 * red), round(255 * green), round(255 * blue)


def _fitting(points: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    low, high = points.min(axis=0), points.max(axis=0)
    return lambda page: (page - (low + high) / 2) * 0.88 * PANEL / (high - low).max() + PANEL / 2


def _shaded(
    mesh: Mesh, colours: np.ndarray, camera: Camera, fit: Callable[[np.ndarray], np.ndarray]
) -> Image.Image:
    """Flat-shaded through a depth buffer, since sorting long triangles by depth gets them wrong."""
    corners = mesh.corners
    normals = unit(area_vectors(corners))
    light = unit(camera.back + np.array([0.3, 0.2, 0.9]))
    shades = (0.5 * colours + 127) * (0.8 + 0.2 * normals @ light)[:, None]
    pixels, nearest = np.full((PANEL, PANEL, 3), 255, np.uint8), np.full((PANEL, PANEL), -np.inf)
    flat, nearness = fit(camera.project(corners)), camera.nearness(corners)
    areas = cross2(flat[:, 1] - flat[:, 0], flat[:, 2] - flat[:, 0])
    for index in np.flatnonzero(areas < -1e-6):  # with y down, those that face the viewer
        points = flat[index]
        (left, top), (right, bottom) = points.min(axis=0).astype(int), points.max(axis=0).astype(int) + 1
        y, x = np.ogrid[top:bottom, left:right]
        a, b, c = (
            ((end[0] - start[0]) * (y - start[1]) - (end[1] - start[1]) * (x - start[0])) / areas[index]
            for start, end in points[[(1, 2), (2, 0), (0, 1)], :]
        )
        near = a * nearness[index, 0] + b * nearness[index, 1] + c * nearness[index, 2]
        window = np.s_[top:bottom, left:right]
        shown = (a >= -1e-9) & (b >= -1e-9) & (c >= -1e-9) & (near > nearest[window])
        nearest[window][shown], pixels[window][shown] = near[shown], shades[index]
    return Image.fromarray(pixels)
