"""Split a hollow part at a height into a body with a lip and a lid that fits over it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Self

import numpy as np

from ...errors import Free2CADError
from ..blends import Blend
from ..bodies import to_mesh
from ..compounds import Common, Group
from ..earlier import Earlier
from ..geometry import Plane, box_of, vector
from ..insets import inset_steps
from ..operation import Operation
from ..profile import Profile, Rectangle
from ..shapes import Prism, Step
from ..tools import Tools, solid_of
from .shell import Shell


@dataclass(frozen=True, kw_only=True)
class Lid(Operation):
    """Keeps one of the two. The lip is the inner half of the wall, less half of the clearance."""

    KIND = "lid"
    SIZES = ("lid_height", "lip", "clearance", "thickness")

    lid_height: float
    lip: float
    clearance: float
    thickness: float  # of the wall
    is_lid: bool = False
    plane: Plane = field(default_factory=Plane)  # its normal is up

    def default_name(self, first: bool) -> str:
        return "Split"

    def _outside(self, earlier: Earlier) -> Tools:
        """The tools that make the part as it was before it was hollowed."""
        outcomes = earlier.outcomes()
        before = list(
            takewhile(lambda each: not (isinstance(each.operation, Shell) and each.active_tools), outcomes)
        )
        tools = [*filter(None, [earlier.base]), *(tool for each in before for tool in each.active_tools)]
        shelled = len(before) < len(outcomes)
        return tuple(tool for tool in tools if shelled or tool.mode == "add" or isinstance(tool.shape, Blend))

    def steps(self, earlier: Earlier) -> tuple[Step, ...]:
        outside = self._outside(earlier)
        low, high = box_of(self.plane.to_local(to_mesh(solid_of(outside)).vertices))
        level, size = float(high[2]) - self.lid_height, 4 * earlier.size()
        if not low[2] < level < high[2] - self.lip - self.clearance or self.clearance >= self.thickness:
            raise Free2CADError(
                "The split must be within the part and leave room for the lip,"
                " and the clearance must be less than the wall."
            )
        x, y, _ = ((low + high) / 2).tolist()

        def slab(name: str, bottom: float, top: float) -> Prism:
            everywhere = Profile(Rectangle((x, y), size, size))
            return Prism(name, self.plane, everywhere, level + bottom, level + top)

        inward = (self.thickness + (-self.clearance if self.is_lid else self.clearance)) / 2
        inside = Group(inset_steps(outside, inward, (), earlier.segments))
        if self.is_lid:
            parts = (
                slab("below", -size, 0),
                Common(inside, slab("groove", -self.lip, self.lip + self.clearance)),
            )
            return (Step("subtract", Group(tuple(Step("add", part) for part in parts), self.id)),)
        lip = Common(inside, slab("lip", -self.lip, self.lip))
        return (
            Step("subtract", Group((Step("add", slab("above", 0, size)), Step("subtract", lip)), self.id)),
        )

    def transformed(self, matrix: np.ndarray) -> Self:
        new = super().transformed(matrix)
        return replace(
            new, plane=replace(new.plane, v=vector(new.plane.axes[1] * np.sign(np.linalg.det(matrix))))
        )
