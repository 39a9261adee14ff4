"""Loops as SVG at true size, in the hairlines that a laser cutter takes for cuts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...cad.geometry import box_of
from ...cad.profile import Circle, Loop, arc_of, flatten, sides_of
from ..files import MILLIMETRES

MARGIN = 1.0  # millimetres, so that no line lies on the page's edge


def svg(loops: Sequence[Loop]) -> bytes:
    """Holes come first: a part that is cut free can shift."""
    low, high = box_of(np.concatenate([flatten(loop, 720) for loop in loops])) * MILLIMETRES
    width, height = map(_number, high - low + 2 * MARGIN)

    def place(point: np.ndarray) -> list[str]:
        x, y = point * MILLIMETRES
        return [_number(x - low[0] + MARGIN), _number(high[1] - y + MARGIN)]

    def element(loop: Loop) -> str:
        if isinstance(loop, Circle):
            x, y = place(np.array(loop.centre))
            return f'<circle cx="{x}" cy="{y}" r="{_number(loop.radius * MILLIMETRES)}"/>'
        sides = sides_of(loop)
        corners = sides.corners()
        words = ["M", *place(corners[0])]
        for start, end, bulge in zip(corners, np.roll(corners, -1, axis=0), sides.bulges, strict=True):
            if bulge:
                # Rounded down, since a half circle's centre moves far if its radius is a hair too long.
                radius = _number(arc_of(start, end, bulge)[1] * MILLIMETRES - 1e-6)
                words += ["A", radius, radius, "0", f"{abs(bulge) > 1:d}", f"{bulge < 0:d}", *place(end)]
            else:
                words += ["L", *place(end)]
        return f'<path d="{" ".join(words)} Z"/>'

    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm"'
        f' viewBox="0 0 {width} {height}">',
        '<g fill="none" stroke="#ff0000" stroke-width="0.025">',
        *map(element, reversed(loops)),
        "</g>\n</svg>\n",
    ]
    return "\n".join(lines).encode()


def _number(value: float) -> str:
    return np.format_float_positional(value, 6, trim="-")
