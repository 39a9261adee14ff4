"""SVG in: every line that a viewer shows becomes a stroke, in the file's order. SVG holds no camera."""

from __future__ import annotations

import numpy as np

from ...errors import Free2CADError
from ...sketch.polyline import diagonal
from ...sketch.sketch import MAX_STROKES, Sketch
from .centre_line import centre_lines
from .svg_guard import guarded
from .svg_notebooks import join_pressure_steps, split_off_ruling
from .svg_picture import Visible
from .svg_shapes import Shape, page_and_shapes

MOST_LINES = 4 * MAX_STROKES  # with those that are hidden or erased


def read_svg(data: bytes) -> Sketch:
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
    if strokes := visible.parts(_pen_paths(shapes, visible), beside=ruling):
        return Sketch(tuple(strokes), size)
    if root.find(".//image") is not None:
        raise Free2CADError("The SVG holds only a bitmap image. Draw over it with a pen tool, and save that.")
    if visible.ink.any() and not visible.stroked.any():
        raise Free2CADError("The SVG holds only filled shapes. Give them a stroke, or draw with a pen tool.")
    raise Free2CADError("The SVG has no visible lines on its page.")


def _pen_paths(shapes: list[Shape], visible: Visible) -> list[np.ndarray]:
    """A stroked shape's own lines, and the centre lines of one that is only filled."""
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
            paths += shape if on_strokes > on_ink / 2 else centre_lines(shape, extent)
    return paths
