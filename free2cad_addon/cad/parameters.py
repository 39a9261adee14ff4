"""Every size and option that a kind of operation can have. A name means the same in every kind.

Blender's properties are made from these tables when the add-on is enabled, so this imports nothing heavy.
"""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Literal, NamedTuple

Mode = Literal["add", "subtract"]
Extent = Literal["blind", "through_all", "to_next"]
Unit = Literal["length", "angle", "count"]
LONGEST = 5e5  # metres
MAX_COPIES = 2_000


class Size(NamedTuple):
    label: str
    description: str
    unit: Unit = "length"
    least: float = 0.0
    most: float = LONGEST


def _signed(label: str, description: str) -> Size:
    return Size(label, description, least=-LONGEST)


SIZES = {
    "depth": Size("Depth", "How far it goes from its start"),
    "width": Size("Width", "The profile's overall width"),
    "height": Size("Height", "The profile's overall height"),
    "diameter": Size(
        "Diameter", "Across the circle, the polygon's corners, or the circle that copies lie on"
    ),
    "sides": Size("Sides", "How many sides", "count", 3, 10_000),
    "edge": Size("Length", "From corner to corner. The edges are numbered in the viewport"),
    "run": Size("Run", "How far this slanted side goes across"),
    "rise": Size("Rise", "How far this slanted side goes up"),
    "corner_diameter": Size("Diameter", "Across the circle that this corner is turned in"),
    "rounding": Size("Corner Radius", "Rounds the profile's corners"),
    "corner_radius": Size("Radius", "Rounds this corner alone"),
    "corner_angle": Size("Angle", "Between this corner's two sides", "angle", 0.01, math.pi - 0.01),
    "rotation": Size("Rotation", "The profile's turn on its face", "angle", -1e3, 1e3),
    "offset": _signed("Start Offset", "How far above its face it starts"),
    "taper": Size("Taper", "The slope of its sides: positive narrows", "angle", -1.4, 1.4),
    "angle": Size("Angle", "How far round it goes", "angle", 0, math.tau),
    "inner_radius": Size("From Axis", "From the axis to the nearest point of the profile"),
    "bend": Size("Bend Radius", "Rounds the path's corners"),
    "head_diameter": Size("Head Diameter", "Across the counterbore or countersink, or the nut's flats"),
    "head_depth": Size("Head Depth", "How deep the counterbore or the nut's pocket is"),
    "radius": Size("Radius", "The fillet's radius"),
    "distance": Size("Distance", "From the edge to the chamfer's border, along each face"),
    "thickness": Size("Thickness", "Of the walls"),
    "lid_height": Size("Lid Height", "From the top of the part down to the split"),
    "lip": Size("Lip", "How far the lip stands up into the lid"),
    "clearance": Size("Clearance", "The gap between the lip and the lid"),
    "count": Size("Count", "How many there are, with the original", "count", 1, MAX_COPIES),
    "count_2": Size("Rows", "How many there are up the face, with the original", "count", 1, MAX_COPIES),
    "spacing": _signed("Spacing", "From one to the next, across the face"),
    "spacing_2": _signed("Row Spacing", "From one to the next, up the face"),
    "x": _signed("Center X", "The profile's centre, across its face, from the origin"),
    "y": _signed("Center Y", "The profile's centre, up its face, from the origin"),
    "left": _signed("From Left", "From the face's left edge; to the centre, if round"),
    "right": _signed("From Right", "From the face's right edge; to the centre, if round"),
    "bottom": _signed("From Bottom", "From the face's bottom edge; to the centre, if round"),
    "top": _signed("From Top", "From the face's top edge; to the centre, if round"),
    "circle": Size("On Circle", "The diameter of the circle, about an axis, that its centre lies on"),
}
SIDES = {
    "top": (0, 0, 1),
    "front": (0, -1, 0),
    "right": (1, 0, 0),
    "back": (0, 1, 0),
    "left": (-1, 0, 0),
    "bottom": (0, 0, -1),
}
POSITIONS = (("left", "right", "x"), ("bottom", "top", "y"))  # on each axis, three ways to say the same
# An outline has one of these for each side or corner.
NUMBERED = ("edge", "corner_angle", "corner_radius", "run", "rise", "corner_diameter")
_NAME = re.compile(rf"(?:opening_(\d{{1,5}})_)?(?:({'|'.join(NUMBERED)})_([1-9]\d{{0,4}})|(.*))", re.DOTALL)


def size_name(name: str, loop: int = 0, edge: int = 0) -> str:
    """Of a size of one loop of a profile: "width", "edge_3", "opening_2_diameter". Edges count from 0."""
    return f"opening_{loop}_" * bool(loop) + (f"{name}_{edge + 1}" if name in NUMBERED else name)


@lru_cache(maxsize=4096)
def split_name(name: str) -> tuple[str, int, int]:
    """The reverse of `size_name`."""
    found = _NAME.fullmatch(name)
    assert found is not None
    return found[2] or found[4], int(found[1] or 0), int(found[3] or 1) - 1


def size_of_name(name: str) -> Size | None:
    return SIZES.get(name) or SIZES.get(split_name(name)[0])


class Option(NamedTuple):
    label: str
    description: str
    choices: tuple[
        tuple[str, str, str], ...
    ] = ()  # each one's value, label and description; none for a switch
    several: bool = False


METRIC_SCREWS = ("M2", "M2.5", "M3", "M4", "M5", "M6", "M8", "M10", "M12")
INCH_SCREWS = ("#2", "#4", "#6", "#8", "#10", "1/4", "5/16", "3/8", "1/2")

OPTIONS = {
    "mode": Option(
        "Mode",
        "Add or cut away",
        (
            ("add", "Add", "Add material, out from the face"),
            ("subtract", "Subtract", "Cut material away, into the face"),
        ),
    ),
    "extent": Option(
        "Extent",
        "How far it goes",
        (
            ("blind", "Depth", "Go a set distance"),
            ("through_all", "Through All", "Go right through everything before this operation"),
            ("to_next", "To Next Face", "Stop at the next face, such as the inside of a wall"),
        ),
    ),
    "both_sides": Option("Both Sides", "Go half of the depth each way"),
    "flip": Option("Flip", "Go the other way"),
    "style": Option(
        "Style",
        "The shape of the hole's mouth",
        (
            ("plain", "Plain", "One diameter all the way"),
            ("counterbore", "Counterbore", "With a recess for a socket head"),
            ("countersink", "Countersink", "With a 90° cone for a flat head"),
            ("nut", "Nut Pocket", "With a hexagonal recess for a nut"),
        ),
    ),
    "screw": Option(
        "Screw",
        "Sets the hole's sizes from the standard's table",
        (
            ("none", "Custom", "Sizes as typed"),
            *((name, name, "ISO metric") for name in METRIC_SCREWS),
            *((name, name, "Unified inch, coarse") for name in INCH_SCREWS),
        ),
    ),
    "fit": Option(
        "Fit",
        "How the screw sits in the hole",
        (
            ("medium", "Clearance", "The screw passes freely"),
            ("close", "Close Clearance", "The screw passes with little play"),
            ("loose", "Loose Clearance", "The screw passes with much play"),
            ("tapping", "Tapping", "The drill for cutting a coarse thread"),
        ),
    ),
    "axes": Option(
        "Axes",
        "The directions to mirror in",
        tuple((axis, axis.upper(), f"Across the part's middle along {axis.upper()}") for axis in "xyz"),
        several=True,
    ),
}
