"""A round hole: plain, counterbored, countersunk, or with a pocket for a nut."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Free2CADError
from ...sketch.polyline import on_circle
from ..compounds import Group
from ..earlier import Earlier
from ..geometry import Plane, vector
from ..operation import Values
from ..parameters import INCH_SCREWS, Mode
from ..profile import Outline, Profile, RegularPolygon, centre_of
from ..shapes import Prism, Step, Turned
from .extrusion import Extrusion

_HEAD_SIZES = {"plain": (), "countersink": ("head_diameter",)}


@dataclass(frozen=True, kw_only=True)
class Hole(Extrusion):
    """Its profile is its bore's circle."""

    KIND = "hole"
    SIZES = ("depth", "offset", "head_diameter", "head_depth")  # type: ignore[assignment]
    OPTIONS = ("style", "screw", "fit", "extent")

    mode: Mode = "subtract"
    style: str = "plain"
    screw: str = "none"  # that its sizes were taken for
    fit: str = "medium"
    head_diameter: float = 0.0
    head_depth: float = 0.0

    def default_name(self, first: bool) -> str:
        return "Hole" if self.screw == "none" else f"{self.screw} Hole"

    def summary(self) -> str:
        return {"plain": "hole", "nut": "nut pocket"}.get(self.style, self.style)

    def options(self) -> tuple[str, ...]:
        return tuple(name for name in self.OPTIONS if name != "fit" or self.screw != "none")

    def measured(self) -> Values:
        found = super().measured()
        names = ("diameter", *_HEAD_SIZES.get(self.style, ("head_diameter", "head_depth")), "depth", "offset")
        return {name: found[name] for name in names}

    def widest(self) -> np.ndarray:
        radius = (
            max(
                self.measured().get("head_diameter", 0.0) * (1.16 if self.style == "nut" else 1),
                self.measured()["diameter"],
            )
            / 2
        )
        return centre_of(self.profile.outer) + radius * on_circle(np.arange(16) * math.tau / 16)

    def steps(self, earlier: Earlier) -> tuple[Step, ...]:
        (bore,) = super().steps(earlier)
        prism, radius, wide = bore.shape, self.measured()["diameter"] / 2, self.head_diameter / 2
        assert isinstance(prism, Prism)
        if self.style == "plain":
            return (bore,)
        cone = math.radians(82 if self.screw in INCH_SCREWS else 90)
        deep = (wide - radius) / math.tan(cone / 2) if self.style == "countersink" else self.head_depth
        if wide <= radius or not 0 < deep < self.depth:
            raise Free2CADError("Its head must be wider than its bore, and less deep than the whole hole.")
        lead, past = prism.overshoot[:: self.way]
        if self.style == "nut":
            x, y = centre_of(self.profile.outer).tolist()
            hexagon = Profile(RegularPolygon((x, y), wide / math.cos(math.pi / 6), 6))
            low, high = sorted((0, self.way * deep))
            caps, overshoot = self.by_height("start", "shoulder"), self.by_height(lead, 0.0)
            pocket = replace(
                prism, profile=hexagon, low=low, high=high, caps=caps, prefix="nut ", overshoot=overshoot
            )
            return (Step("subtract", Group((Step("add", prism), Step("add", pocket)))),)
        sides = [
            ((0, -self.depth - past), "end"),
            ((radius, -self.depth - past), "side 0"),
            ((radius, -deep), "shoulder"),
        ]
        sides += [
            ((wide, -deep if self.style == "counterbore" else 0), "head"),
            ((wide, lead), "start"),
            ((0, lead), "axis"),
        ]
        points, names = zip(*sides, strict=True)
        section = replace(Outline.through(np.array(points)), names=names)
        origin = prism.plane.to_world(centre_of(self.profile.outer))
        plane = Plane(vector(origin), self.plane.u, vector(-self.way * self.plane.normal + 0.0))
        return (Step("subtract", Turned(self.id, plane, Profile(section))),)
