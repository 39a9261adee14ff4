"""Check an SVG's XML before it is drawn: refuse what would blow up, and drop links to other files."""

from __future__ import annotations

import base64
import re
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from ...errors import Free2CADError
from ...sketch.sketch import MAX_POINTS
from .pictures import opened

MAX_DEPTH = 100
MAX_ELEMENTS = 200_000  # some programs write one for each step of the pen
MAX_ENTITY = 500  # characters

_SVG = "{http://www.w3.org/2000/svg}"
_XLINK = "{http://www.w3.org/1999/xlink}href"
_NOT_INK = {"marker", "metadata", "foreignObject", "text", "script"}
_COLOUR_FILTERS = {"feColorMatrix", "feComponentTransfer", "feFuncR", "feFuncG", "feFuncB", "feFuncA"}
_BITMAP = re.compile(r"\s*data:image/(png|jpe?g|gif|webp);base64,")
_REFERENCE = re.compile(r"url\([\s'\"]*(#[^)'\"\s]+)")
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
    if (name := root.tag.rpartition("}")[2]) != "svg":
        raise Free2CADError(f"This is not an SVG: it begins with <{name[:40]}>.")
    for element in root.iter():
        _make_plain(element)
    _Tally(root).count(root, 0)
    return root


def _make_plain(element: ElementTree.Element) -> None:
    """Without namespaces, text, effects, or a link that leads out of the document."""
    element.tag = element.tag.removeprefix(_SVG)
    link = element.attrib.pop("href", None) or element.get(_XLINK, "")
    element.attrib = {key: value for key, value in element.items() if "}" not in key}
    element[:] = [
        child
        for child in element
        if (name := child.tag.removeprefix(_SVG)) not in _NOT_INK and "}" not in name
    ]
    if element.tag.startswith("fe") and element.tag not in _COLOUR_FILTERS:
        element.clear()  # blurs and shadows are slow, and move no line
        element.tag = "feOffset"
    elif element.tag == "image":
        if embedded := _BITMAP.match(link):
            _check_bitmap(link[embedded.end() :])
            element.set("href", link)
    elif link.startswith("#"):
        element.set("href", link)


def _check_bitmap(encoded: str) -> None:
    """The renderer would decode one of any size."""
    try:
        data = base64.b64decode(encoded + "==")
    except ValueError as error:
        raise Free2CADError("The SVG holds a damaged bitmap.") from error
    opened(data)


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
        self.elements = self.numbers = 0

    def count(self, element: ElementTree.Element, depth: int) -> None:
        name = element.tag
        self.elements += 1
        self.numbers += sum(_count_numbers(element, key) for key in _NUMBER_LISTS)
        for key in _PLACING:
            if _NOT_A_NUMBER.search(element.get(key, "")):
                raise Free2CADError(f"The SVG has a <{name}> whose {key} is not a number.")
        if depth > MAX_DEPTH:
            raise Free2CADError(f"The SVG is nested more than {MAX_DEPTH} deep, or a part refers to itself.")
        for what, count, limit in (
            ("elements", self.elements, MAX_ELEMENTS),
            ("points", self.numbers / 2, MAX_POINTS),
        ):
            if count > limit:
                raise Free2CADError(f"The SVG has too many {what}; the limit is {limit:,}.")
        links = [element.get("href", "")] if name == "use" else []
        links += _REFERENCE.findall("".join(element.get(key, "") for key in ("mask", "clip-path", "style")))
        for drawn in (*element, *(self.by_id[link] for link in links if link in self.by_id)):
            self.count(drawn, depth + 1)


def _count_numbers(element: ElementTree.Element, key: str) -> int:
    text = element.get(key, "").encode()
    if not text:
        return 0
    if text.translate(None, _NUMERALS + _NUMBER_LISTS[key]):  # the library would stop there, silently
        raise Free2CADError(f"The SVG has a <{element.tag}> whose {key} holds NaN or other words.")
    codes = np.frombuffer(text, np.uint8)
    numeral = (codes >= ord(".")) & (codes <= ord("9"))
    runs = np.count_nonzero(numeral[1:] > numeral[:-1]) + numeral[0]
    return max(int(runs), text.count(b"."))  # ".5.5" is two numbers
