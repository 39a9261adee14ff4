"""A Grease Pencil drawing as arrays, and the lines of it that can be seen."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import bpy
import numpy as np

from .. import meshes

CATMULL_ROM, BEZIER = 0, 2
SAMPLES = 12  # to a Bézier segment
RADIUS = 0.01  # of a point that has none
FAINTEST = 0.01  # ink of less opacity cannot be seen


def offsets_of(drawing: bpy.types.bpy_struct) -> np.ndarray:
    """Where each stroke's points start, and where the last one's end."""
    if not len(drawing.strokes):
        return np.zeros(1, np.int32)
    offsets = np.empty(len(drawing.curve_offsets), np.int32)
    drawing.curve_offsets.foreach_get("value", offsets)
    return offsets


def column(drawing: bpy.types.bpy_struct, name: str, default: int = 0) -> np.ndarray:
    """An attribute with one value for each stroke."""
    values = meshes.attribute(drawing, name, "value")
    return np.full(len(drawing.strokes), float(default)) if values is None else values


def selection(drawing: bpy.types.bpy_struct) -> list[bool]:
    chosen = column(drawing, ".selection", 1)  # absent means that everything is selected
    if len(chosen) != len(drawing.strokes):
        chosen = np.maximum.reduceat(chosen, offsets_of(drawing)[:-1])
    return [bool(each) for each in chosen]


def inks(pencil: bpy.types.Object, drawing: bpy.types.bpy_struct) -> tuple[np.ndarray, np.ndarray]:
    """The opacity of each stroke's line, before that of its points, and of its fill."""
    palette = np.array([_alphas(slot.material) for slot in pencil.material_slots] or [_alphas(None)])
    line, fill = palette[column(drawing, "material_index").astype(int).clip(0, len(palette) - 1)].T
    if _strokes_have_switches():
        line, fill = line * (column(drawing, "hide_stroke") == 0), fill * (column(drawing, "fill_id") != 0)
    return line, fill * column(drawing, "fill_opacity", 1) * (np.diff(offsets_of(drawing)) > 2)


def opacities(pencil: bpy.types.Object, drawing: bpy.types.bpy_struct) -> np.ndarray:
    """How strongly each point shows on an opaque layer: as a line, or as the edge of a fill."""
    (line, fill), counts = inks(pencil, drawing), np.diff(offsets_of(drawing))
    own = meshes.attribute(drawing, "opacity", "value")
    return np.maximum(line.repeat(counts) * (1 if own is None else own), fill.repeat(counts))


def _strokes_have_switches() -> bool:
    """In 5.1, and in its files, the switches for line and fill moved from the material to the stroke."""
    return bool(max(bpy.app.version, tuple(bpy.data.version)) >= (5, 1))


def _alphas(material: bpy.types.Material | None) -> tuple[float, float]:
    """Of a material's line and of its fill. A holdout rubs out, so it is no ink."""
    style = material and material.grease_pencil
    if style is None:
        return 1.0, 0.0
    if style.hide:
        return 0.0, 0.0
    line = style.color[3] if style.stroke_style == "SOLID" else 1.0
    fill = style.fill_color[3] if style.fill_style == "SOLID" else 1.0
    if not _strokes_have_switches():
        line, fill = line * style.show_stroke, fill * style.show_fill
    return line * (not style.use_stroke_holdout), fill * (not style.use_fill_holdout)


def lines(drawing: bpy.types.bpy_struct, seen: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each run of points that are `seen`, as a polyline, after the index of its stroke."""
    points, cyclic = meshes.positions(drawing), column(drawing, "cyclic")
    kinds = column(drawing, "curve_type")
    left, right = (meshes.attribute(drawing, f"handle_{side}", "vector", 3) for side in ("left", "right"))
    for index, (start, end) in enumerate(pairwise(offsets_of(drawing))):
        order = np.arange(start, end + int(cyclic[index]))
        order[end - start :] = start
        for run in runs(order, seen[order]):
            knots = points[run]
            if len(knots) > 1 and kinds[index] == BEZIER and left is not None and right is not None:
                knots = _bezier(knots, left[run], right[run])
            elif len(knots) > 2 and kinds[index] == CATMULL_ROM:
                tangents = np.gradient(knots, axis=0) / 3
                knots = _bezier(knots, knots - tangents, knots + tangents)
            yield index, knots


def runs(points: np.ndarray, seen: np.ndarray) -> list[np.ndarray]:
    """Opacity fades along a segment, so a segment shows if either of its ends does."""
    if seen.all():
        return [points]
    edges = np.flatnonzero(np.diff(seen[:-1] | seen[1:], prepend=False, append=False))
    return [points[first : last + 1] for first, last in edges.reshape(-1, 2)]


def _bezier(knots: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    t = np.arange(SAMPLES) / SAMPLES
    weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]).T
    segments = weights @ np.stack([knots[:-1], right[:-1], left[1:], knots[1:]], axis=1)
    return np.vstack([segments.reshape(-1, 3), knots[-1]])
