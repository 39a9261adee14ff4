"""Where an SVG's shapes lie on its page. Styles are not read: the renderer says which shapes show."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from svgelements import Arc, Ellipse, Length, Linear, Matrix, Move, Path, Rect, Viewbox

from ...errors import Free2CADError
from ...sketch.sketch import MAX_COORDINATE, MAX_POINTS

STEP = 1 / 400  # between the points along a curve, as a share of the page's diagonal
MOST_STEPS = 64  # along one curve
DPI, EM = 96, 16
UNSIZED = (1000.0, 1000.0)  # what percentages are taken of, on a page that gives no size

Shape = list[np.ndarray]  # its subpaths, each (n, 2)
Size = tuple[float, float]

_GROUPS = {"svg", "g", "a", "switch"}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_INLINE = re.compile(r"(?:^|;)\s*(transform|transform-origin)\s*:([^;]*)")
_SIDES = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}


def page_and_shapes(root: Element) -> tuple[Size, list[Shape]]:
    """The page's size in pixels, which is also written into `root`, and the shapes in painting order."""
    view_box = _view_box(root)
    width, height = (_page_side(root.get(key, "")) for key in ("width", "height"))
    if view_box:
        aspect = view_box.width / view_box.height
        width = (view_box.width if height is None else height * aspect) if width is None else width
        height = width / aspect if height is None else height
    size = (UNSIZED[0] if width is None else width, UNSIZED[1] if height is None else height)
    if not all(0 < side <= MAX_COORDINATE for side in size):
        raise Free2CADError("The SVG's page has no width or no height.")
    shapes, total = [], 0
    for lines in _Walk(root, STEP * float(np.hypot(*size))).viewport(root, Matrix(), size):
        shapes.append(shape := list[np.ndarray]())
        for line in lines:
            shape.append(line)
            if (total := total + len(line)) > MAX_POINTS:
                raise Free2CADError(f"The SVG's curves have too many points; the limit is {MAX_POINTS:,}.")
    points = np.concatenate([np.ones((1, 2)), *(line for shape in shapes for line in shape)])
    if not (abs(points) <= MAX_COORDINATE).all():
        raise Free2CADError("The SVG has a coordinate that is NaN, infinite or too large.")
    reach = 1.05 * points.max(axis=0)  # a browser shows a page of no size as far as its window goes
    size = float(width or reach[0]), float(height or reach[1])
    root.attrib |= {"width": str(size[0]), "height": str(size[1])}
    return size, [shape for shape in shapes if shape]


class _Walk:
    def __init__(self, root: Element, step: float) -> None:
        self.by_id = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}
        self.step = step

    def viewport(self, element: Element, to_page: Matrix, size: Size) -> Iterator[Iterator[np.ndarray]]:
        """The shapes in an <svg> or a <symbol> that is shown at this size."""
        if box := _view_box(element):
            aspect = element.get("preserveAspectRatio")
            fit = Viewbox.viewbox_transform(0, 0, *size, box.x, box.y, box.width, box.height, aspect)
            to_page, size = Matrix(fit) * to_page, (box.width, box.height)
        for child in element:
            yield from self.shapes(child, to_page, size)

    def shapes(self, element: Element, to_page: Matrix, size: Size) -> Iterator[Iterator[np.ndarray]]:
        if transform := _transform(element, size):
            to_page = transform * to_page
        if element.tag in ("svg", "use"):
            to_page = Matrix.translate(*_pair(element, "x", "y", size)) * to_page
            shown = element if element.tag == "svg" else self.by_id.get(element.get("href", ""))
            if shown is not None and shown.tag in ("svg", "symbol"):
                if shown is not element:
                    to_page = Matrix.translate(*_pair(shown, "x", "y", size)) * to_page
                sized = Element("svg", {"width": "100%", "height": "100%"} | shown.attrib | element.attrib)
                yield from self.viewport(shown, to_page, _pair(sized, "width", "height", size))
            elif shown is not None:
                yield from self.shapes(shown, to_page, size)
        elif element.tag in _GROUPS:
            for child in element:
                yield from self.shapes(child, to_page, size)
        else:
            # Points are transformed last, which is right even for skewed arcs.
            linear = np.array([[to_page.a, to_page.b], [to_page.c, to_page.d]], float)
            step = self.step / (max(np.hypot(*linear.T)) or 1.0)
            shift = float(to_page.e), float(to_page.f)
            yield (line @ linear + shift for line in _subpaths(element, size, step) if len(line) > 1)


def _view_box(element: Element) -> Viewbox | None:
    numbers = [float(number) for number in _NUMBER.findall(element.get("viewBox", ""))]
    return Viewbox(*numbers) if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def _page_side(text: str) -> float | None:
    return _length(text, 0) if _NUMBER.match(text.strip()) and "%" not in text else None


def _length(text: str, whole: float) -> float:
    if text == "auto":
        return whole
    return float(Length(text).value(ppi=DPI, relative_length=whole, font_size=EM, font_height=EM / 2))


def _pair(element: Element, x: str, y: str, size: Size) -> Size:
    return _length(element.get(x, "0"), size[0]), _length(element.get(y, "0"), size[1])


def _transform(element: Element, size: Size) -> Matrix | None:
    given = element.attrib | dict(_INLINE.findall(element.get("style", "")))
    if "transform" not in given:
        return None
    words = [*(given.get("transform-origin", "").split() or ["0", "0"]), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    x, y = (_length(_SIDES.get(word, word), side) for word, side in zip(words, size, strict=True))
    matrix = Matrix(given["transform"], ppi=DPI, width=size[0], height=size[1])
    return Matrix.translate(-x, -y) * matrix * Matrix.translate(x, y)


def _subpaths(element: Element, size: Size, step: float) -> Iterator[np.ndarray]:
    if element.tag == "line":
        yield np.array([_pair(element, "x1", "y1", size), _pair(element, "x2", "y2", size)])
    elif element.tag in ("polyline", "polygon"):
        numbers = np.array(_NUMBER.findall(element.get("points", "")), float)
        corners = numbers[: len(numbers) // 2 * 2].reshape(-1, 2)
        yield corners if element.tag == "polyline" else np.vstack([corners, corners[:1]])
    else:
        points: list[Any] = []
        for segment in (*_segments(element, size), None):
            if segment is None or isinstance(segment, Move):
                yield np.array(points, float)
                points = [] if segment is None else [(segment.end.x, segment.end.y)]
            elif isinstance(segment, Linear):
                points.append((segment.end.x, segment.end.y))
            else:
                points += segment.npoint(_places(segment, step)).tolist()


def _segments(element: Element, size: Size) -> Any:
    if element.tag == "path":
        return Path(element.get("d", ""))
    rx, ry = _pair(element, "rx", "ry", size)
    rx, ry = rx or ry, ry or rx
    if element.tag == "rect":
        box = *_pair(element, "x", "y", size), *_pair(element, "width", "height", size)
        return Rect(*box, rx, ry).segments(transformed=False)
    if element.tag == "circle":
        rx = ry = _length(element.get("r", "0"), float(np.hypot(*size) / np.sqrt(2)))
    elif element.tag != "ellipse":
        return ()
    return Ellipse(*_pair(element, "cx", "cy", size), rx, ry).segments(transformed=False)


def _places(curve: Any, step: float) -> np.ndarray:
    if isinstance(curve, Arc):
        reach = abs(curve.sweep) * max(curve.rx, curve.ry)
    else:
        reach = sum(abs(curve[index + 1] - curve[index]) for index in range(len(curve) - 1))
    count = int(min(reach / step, MOST_STEPS - 2)) + 2
    return np.arange(1, count + 1) / count
