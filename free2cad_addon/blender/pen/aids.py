"""Help while drawing: note each stroke's view, and straighten it or snap it to the grid."""

from __future__ import annotations

import math
from itertools import pairwise

import bpy
import numpy as np

from ...sketch.camera import Camera
from ...sketch.polyline import cross2, diagonal, distances_along, dot, norms, unit
from .. import meshes, parts
from . import drawings, strokes, views

WOBBLE = 0.045  # of its length: how far a line may stray and still be meant as straight
CORNER = math.cos(math.radians(32))  # a gentler turn between straight pieces makes the stroke a curve
SHORTEST = 12.0  # pixels; shorter pieces are a small curve, not corners
ALONG_AXIS = math.cos(math.radians(7))
GRID_REACH = 14  # steps from the origin


def record_view(context: bpy.types.Context, pencil: bpy.types.Object) -> None:
    """Note the view on the stroke being drawn. Only a note made before it ends is in its undo step."""
    layer, tool = pencil.data.layers.active, context.scene.tool_settings
    frame = None if layer is None else layer.get_frame_at(context.scene.frame_current)
    found = [each.view for each in views.viewports(context)]
    if frame is None or not found or not len(frame.drawing.strokes):
        return
    records, index = strokes.records_of(frame.drawing), 0 if tool.use_gpencil_draw_onback else -1
    if strokes.view_in(records[index]) is not None:
        return
    matrix = strokes.layer_matrix(pencil, layer)
    if tool.gpencil_sculpt.lock_axis == "VIEW" and tool.gpencil_stroke_placement_view3d == "ORIGIN":
        # The stroke faces its view, which tells viewports apart, and an erased stroke from a new one.
        points = (
            np.array([point.position for point in frame.drawing.strokes[index].points]) @ matrix[:3, :3].T
        )
        found = [view for view in found if abs(points @ view.camera.back).max() <= 1e-3 * norms(points).max()]
    if found:
        records[index] = strokes.record_of(found[0].of(matrix), raw=True)
        strokes.store_records(frame.drawing, records)


def record_annotation(context: bpy.types.Context) -> None:
    if context.area and context.area.type == "VIEW_3D":
        strokes.Annotations(context.scene).note_view(views.of_viewport(context))


def finish_strokes(scene: bpy.types.Scene, pencil: bpy.types.Object) -> None:
    """Straighten and snap the strokes just drawn. Undo brings a stroke back raw, to be done again."""
    settings = parts.settings_of(pencil)
    for _, drawing in strokes.Pencil(pencil, scene).drawings():
        records = strokes.records_of(drawing)
        raw = np.flatnonzero(records[:, *strokes.RAW])
        if not len(raw):
            continue
        if settings is not None and (settings.straighten or settings.snap):
            points, offsets = meshes.positions(drawing), drawings.offsets_of(drawing)
            for index in raw:
                own, camera = slice(*offsets[index : index + 2]), Camera(records[index, :3])
                page = straightened(camera.project(points[own]), camera, settings.step * settings.snap)
                if page is not None and drawing.strokes[int(index)].curve_type != drawings.BEZIER:
                    points[own] = views.lift(camera, page, points[own][0])
            meshes.set_attribute(drawing, "position", "FLOAT_VECTOR", "POINT", points)
            drawing.tag_positions_changed()
            pencil.data.update_tag()
        records[:, *strokes.RAW] = 0
        strokes.store_records(drawing, records)


def straightened(page: np.ndarray, camera: Camera, step: float) -> np.ndarray | None:
    """The same points, (n, 2), laid along straight lines, with corners on a grid of `step` unless that is 0.

    None for a curve, which stays as it was drawn.
    """
    if len(page) < 2 or diagonal(page) < SHORTEST:
        return None
    kept = [0, *_corners(page, 0, len(page) - 1)]
    corners = page[kept]
    sides = np.diff(corners, axis=0)
    if norms(sides).min() < SHORTEST or (dot(unit(sides[1:]), unit(sides[:-1])) > CORNER).any():
        return None
    if step:
        axes = grid_axes(camera.back)
        nodes = np.round(camera.unproject(corners, axes, 0.0) / step) * step
        if np.diff(nodes, axis=0).any(axis=1).all():  # or a short stroke would shrink to a dot
            corners = camera.project(nodes @ axes[:2])
    elif len(sides) == 1:
        middle = corners.mean(axis=0)
        headings = unit(np.array([camera.flow(middle, axis) for axis in np.eye(3)]))
        heading = headings[abs(headings @ sides[0]).argmax()]
        if abs(heading @ unit(sides[0])) > ALONG_AXIS:
            corners = middle + np.outer((corners - middle) @ heading, heading)
    along = distances_along(page)
    return np.column_stack([np.interp(along, along[kept], column) for column in corners.T])


def _corners(page: np.ndarray, first: int, last: int) -> list[int]:
    """The ends of the straight pieces between two points, by Douglas and Peucker's splitting."""
    piece, chord = page[first : last + 1] - page[first], page[last] - page[first]
    closed = norms(chord) < 0.2 * diagonal(piece)
    strays = norms(piece) if closed else abs(cross2(piece, unit(chord)))
    split = first + int(strays.argmax())
    if strays.max() <= WOBBLE * norms(chord) or split in (first, last):
        return [last]
    return _corners(page, first, split) + _corners(page, split, last)


def grid_axes(back: np.ndarray) -> np.ndarray:
    """The grid lies on the ground; in a level view, on the wall that faces the viewer. Its normal is last."""
    normal = 2 if abs(back[2]) > 0.2 else int(abs(back).argmax())
    return np.roll(np.eye(3), 2 - normal, axis=0)


def grid_lines(back: np.ndarray, step: float) -> np.ndarray:
    """The grid's segments, (n, 2, 3). In an isometric view a third family of lines shows as vertical."""
    reach, lines = GRID_REACH, []
    isometric = np.ptp(abs(back)) < 0.01
    for offset in range(-reach, reach + 1):
        low, high = (
            (max(-reach, offset - reach), min(reach, offset + reach)) if isometric else (-reach, reach)
        )
        lines += [[(offset, low), (offset, high)], [(low, offset), (high, offset)]]
        if isometric:
            lines.append([(low, low - offset), (high, high - offset)])
    mirror = (1, math.copysign(1, back[0] * back[1]))
    return (np.array(lines) * mirror * step) @ grid_axes(back)[:2]


def grid_ground(step: float) -> np.ndarray:
    """The corners of the patch of ground that a part of the working size stands on."""
    corners = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (-1, -1, 0)]
    return np.array(list(pairwise(corners))) * step * GRID_REACH / 2
