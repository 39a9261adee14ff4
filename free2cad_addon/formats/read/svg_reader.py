"""SVG in: every line that a viewer shows becomes a stroke, in the file's order. SVG holds no camera."""

from __future__ import annotations

from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import Free2CADError
from ...sketch.polyline import diagonal
from ...sketch.sketch import MAX_STROKES, Sketch
from .centre_line import centre_lines
from .svg_guard import guarded
from .svg_notebooks import join_pressure_steps, split_off_ruling
from .svg_picture import Visible, render
from .svg_shapes import Shape, Size, page_and_shapes

if TYPE_CHECKING:
    from ...sketch.tracing import Tracing

MOST_LINES = 4 * MAX_STROKES  # with those that are hidden or erased


def read_svg(data: bytes) -> Sketch | Tracing:
    """The file's own lines; or its picture, traced, where they don't account for the ink."""
    root = guarded(data)
    try:
        with np.errstate(all="ignore"):
            size, shapes = page_and_shapes(root)
    except Free2CADError:
        raise
    except Exception as error:  # the library raises whatever its arithmetic on a bad value does
        raise Free2CADError("The SVG has a malformed path, shape, length or transform.") from error
    shapes, ruling = split_off_ruling(join_pressure_steps(shapes, size), size)
    if sum(map(len, shapes)) > MOST_LINES:
        raise Free2CADError(f"The SVG has too many strokes; the limit is {MAX_STROKES:,}.")
    visible = Visible.of(root, size)
    paths = _pen_paths(shapes, visible)
    strokes = visible.parts(paths, beside=ruling) if paths else []
    if strokes and visible.is_accounted_for([*ruling, *(line for shape in shapes for line in shape)]):
        return Sketch(tuple(strokes), size)
    return _traced(root, size, visible)


def _traced(root: Element, size: Size, visible: Visible) -> Tracing:
    from ...sketch.tracing import MOST_PIXELS, trace

    bitmaps = root.findall(".//image")
    embedded = any(bitmap.get("href") for bitmap in bitmaps)
    if not embedded and not visible.ink.any():
        linked = "The SVG only links to a bitmap in another file. Read that picture instead."
        raise Free2CADError(linked if bitmaps else "The SVG has no visible lines on its page.")
    try:
        return trace(render(root, size, pixels=MOST_PIXELS))
    except Free2CADError as error:
        if embedded:
            raise
        raise Free2CADError(
            "The SVG holds only filled shapes. Give them a stroke, or draw with a pen tool."
        ) from error


def _pen_paths(shapes: list[Shape], visible: Visible) -> list[np.ndarray]:
    """A stroked shape's own lines, and the centre lines of one that is only filled.

    There are none if strokes have been merged into an outline, which only tracing can take apart.
    """
    lines = [line for shape in shapes for line in shape]
    if not lines:
        return []
    starts = np.cumsum([0, *map(len, shapes[:-1])])
    inked, stroked = (
        np.add.reduceat(visible.shares(lines, mask), starts) for mask in (visible.ink, visible.stroked)
    )
    extent = diagonal(np.concatenate(lines))
    paths = []
    for shape, on_ink, on_strokes in zip(shapes, inked, stroked, strict=True):
        if on_ink:
            found = shape if on_strokes > on_ink / 2 else centre_lines(shape, extent)
            if found is None and on_ink > len(shape) / 2:
                return []
            paths += found or []
    return paths
