"""SVG in: every line that the file shows becomes a stroke, in the file's order. SVG holds no camera."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
from svgelements import SVG, Arc, Length, Linear, Move, Polyline, Shape

from ...errors import Free2CADError
from ...sketch.polyline import diagonal
from ...sketch.sketch import MAX_COORDINATE, MAX_POINTS, Sketch
from .centre_line import centre_lines
from .svg_guard import guarded, name_of

STEP = 1 / 400  # between the points along a curve, as a share of the page's diagonal
MOST_STEPS = 64  # along one curve


def read_svg(data: bytes) -> Sketch:
    root = guarded(data)
    try:
        with np.errstate(all="ignore"):
            size, shapes = _shapes(root)
    except Free2CADError:
        raise
    except Exception as error:  # the library raises whatever its arithmetic on a bad value does
        raise Free2CADError("The SVG has a malformed path, shape, length or transform.") from error

    points = np.concatenate([np.zeros((0, 2)), *(line for lines, _ in shapes for line in lines)])
    if not (abs(points) <= MAX_COORDINATE).all():
        raise Free2CADError("The SVG has a coordinate that is NaN, infinite or too large.")
    extent = diagonal(points) if len(points) else 0.0
    strokes = [
        line for lines, stroked in shapes for line in (lines if stroked else centre_lines(lines, extent))
    ]
    if strokes:
        return Sketch(tuple(strokes), size)
    if any(name_of(element) == "image" for element in root.iter()):
        raise Free2CADError("The SVG holds only a bitmap image. Draw over it with a pen tool, and save that.")
    if shapes:
        raise Free2CADError("The SVG holds only filled shapes. Give them a stroke, or draw with a pen tool.")
    raise Free2CADError("The SVG has no visible lines.")


def _shapes(root: ElementTree.Element) -> tuple[tuple[float, float], list[tuple[list[np.ndarray], bool]]]:
    """The page's size, and each visible shape's lines with whether it is stroked, or only filled."""
    if "viewBox" not in root.attrib:  # without one, the library measures percentages along the wrong side
        width, height = (Length(root.get(key, "100%")).value(96, 1000) for key in ("width", "height"))
        root.set("viewBox", f"0 0 {width} {height}")
    document = SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, on_error="raise")
    size = float(document.width), float(document.height)
    if not all(0 < side <= MAX_COORDINATE for side in size):
        raise Free2CADError("The SVG's page has no width or no height.")
    shapes, total = [], 0
    for shape in document.elements():
        if not isinstance(shape, Shape) or _is_hidden(shape.values):
            continue
        stroked = _shows(shape.stroke) and shape.stroke_width != 0
        if stroked or _shows(shape.fill):
            lines = []
            for line in _lines(shape, STEP * float(np.hypot(*size))):
                total += len(line)
                if total > MAX_POINTS:
                    raise Free2CADError(
                        f"The SVG's curves have too many points; the limit is {MAX_POINTS:,}."
                    )
                lines.append(line)
            shapes.append((lines, stroked))
    return size, shapes


def _is_hidden(values: dict[str, Any]) -> bool:
    return values.get("visibility") in ("hidden", "collapse") or values.get("opacity") in ("0", "0.0")


def _shows(colour: Any) -> bool:
    return colour is not None and colour.value is not None and colour.alpha > 0


def _lines(shape: Any, step: float) -> Iterator[np.ndarray]:
    """Each subpath as points on the page. They are transformed last, which is right even for skewed arcs."""
    m = shape.transform
    linear, shift = np.array([[m.a, m.b], [m.c, m.d]], float), np.array([m.e, m.f], float)
    if isinstance(shape, Polyline):  # a pen's usual form; making its segments would double the time
        if len(shape.points) > 1:
            yield np.array([(point.x, point.y) for point in shape.points], float) @ linear + shift
        return
    step /= float(np.linalg.norm(linear, 2)) or 1.0
    points: list[Any] = []
    for segment in (*shape.segments(transformed=False), None):
        if segment is None or isinstance(segment, Move):
            if len(points) > 1:
                yield np.array(points, float) @ linear + shift
            points = [] if segment is None else [(segment.end.x, segment.end.y)]
        elif isinstance(segment, Linear):
            points.append((segment.end.x, segment.end.y))
        else:
            points += segment.npoint(_places(segment, step)).tolist()


def _places(curve: Any, step: float) -> np.ndarray:
    if isinstance(curve, Arc):
        reach = abs(curve.sweep) * max(curve.rx, curve.ry)
    else:
        reach = sum(abs(curve[index + 1] - curve[index]) for index in range(len(curve) - 1))
    count = int(min(reach / step, MOST_STEPS - 2)) + 2
    return np.arange(1, count + 1) / count
