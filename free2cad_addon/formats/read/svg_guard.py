"""Check an SVG's XML before it is drawn: refuse what would blow up, and drop what is never shown."""

from __future__ import annotations

import re
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from ...errors import Free2CADError
from ...sketch.sketch import MAX_POINTS, MAX_STROKES

MAX_DEPTH = 100
MAX_ELEMENTS = 10 * MAX_STROKES
MAX_ENTITY = 500  # characters

_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
_NEVER_SHOWN = {"marker", "mask", "metadata", "foreignObject", "text", "pattern", "clipPath"}
_DEFINITIONS = {"defs", "symbol"}
_SHAPES = {"line", "polyline", "polygon", "rect", "circle", "ellipse"}
_NUMBER_LISTS = {"d": b"MmZzLlHhVvCcSsQqTtAa", "points": b""}  # with the letters that each may hold
_NUMERALS = b"0123456789eE+-., \t\r\n"
_PLACING = ("x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry", "width", "height", "transform")
_NOT_A_NUMBER = re.compile(r"nan|inf|undefined", re.IGNORECASE)


def guarded(data: bytes) -> ElementTree.Element:
    """The document, small and shallow enough to draw even once every <use> is expanded."""
    try:
        _scan(data)
        root = ElementTree.fromstring(data)
    except Free2CADError:
        raise
    except (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise Free2CADError(f"The SVG is not valid XML, or is cut short: {error}.") from error
    if name_of(root) != "svg":
        raise Free2CADError(f"This is not an SVG: it begins with <{name_of(root)[:40]}>.")
    for element in list(root.iter()):
        element[:] = [child for child in element if name_of(child) not in _NEVER_SHOWN]
    _Tally(root).count(root, 0)
    # The drawing library would show a symbol where it is defined, as well as where it is used.
    for element in list(root.iter()):
        for index, child in enumerate(element):
            if name_of(child) == "symbol":
                element[index] = ElementTree.Element("defs")
                element[index].append(child)
    return root


def name_of(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _scan(data: bytes) -> None:
    """Illustrator declares short entities for its namespaces, so only the others are refused."""
    elements = 0

    def on_entity(_name: str, _is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None or len(value) > MAX_ENTITY or "&" in value or "<" in value:
            raise Free2CADError("The SVG declares nested, long or external XML entities. Save a plain SVG.")

    def on_element(*_: Any) -> None:
        nonlocal elements
        elements += 1
        if elements > MAX_ELEMENTS:
            raise Free2CADError(f"The SVG has too many elements; the limit is {MAX_ELEMENTS:,}.")

    scanner = expat.ParserCreate()
    scanner.EntityDeclHandler, scanner.StartElementHandler = on_entity, on_element
    scanner.Parse(data, True)


class _Tally:
    """Walks the document as it will be drawn, and stops at the first limit that is passed."""

    def __init__(self, root: ElementTree.Element) -> None:
        self.by_id = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}
        self.elements = self.strokes = self.numbers = 0

    def count(self, element: ElementTree.Element, depth: int, shown: bool = True) -> None:
        name = name_of(element)
        self.elements += 1
        self.numbers += sum(_count_numbers(element, key) for key in _NUMBER_LISTS)
        if shown:
            self.strokes += (name in _SHAPES) + element.get("d", "").upper().count("M")
        for key in _PLACING:
            if _NOT_A_NUMBER.search(element.get(key, "")):
                raise Free2CADError(f"The SVG has a <{name}> whose {key} is not a number.")
        if depth > MAX_DEPTH:
            raise Free2CADError(f"The SVG is nested more than {MAX_DEPTH} deep, or a <use> refers to itself.")
        for what, count, limit in (
            ("elements", self.elements, MAX_ELEMENTS),
            ("strokes", self.strokes, MAX_STROKES),
            ("points", self.numbers / 2, MAX_POINTS),
        ):
            if count > limit:
                raise Free2CADError(f"The SVG has too many {what}; the limit is {limit:,}.")
        for child in element:
            self.count(child, depth + 1, shown and name_of(child) not in _DEFINITIONS)
        for href in _HREFS if name == "use" else ():
            target = self.by_id.get("#" + element.get(href, "")[1:])
            if target is not None:
                if name_of(target) == "symbol" and target.get("viewBox"):
                    raise Free2CADError(
                        "The SVG places scaled symbols. Expand or unlink them, and save again."
                    )
                self.count(target, depth + 1, shown)


def _count_numbers(element: ElementTree.Element, key: str) -> int:
    text = element.get(key, "").encode()
    if not text:
        return 0
    if text.translate(None, _NUMERALS + _NUMBER_LISTS[key]):  # the library would stop there, silently
        raise Free2CADError(f"The SVG has a <{name_of(element)}> whose {key} holds NaN or other words.")
    codes = np.frombuffer(text, np.uint8)
    numeral = (codes >= ord(".")) & (codes <= ord("9"))
    runs = np.count_nonzero(numeral[1:] > numeral[:-1]) + numeral[0]
    return max(int(runs), text.count(b"."))  # ".5.5" is two numbers
