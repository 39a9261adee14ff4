"""A free curve on a plane, told as the fewest lines and arcs."""

from __future__ import annotations

import numpy as np

from .shapes import Side, Tidier

POINTS = 25
_FIRST, _LAST = np.triu_indices(POINTS, 2)
_WITHIN = np.rint(_FIRST[:, None] + (_LAST - _FIRST)[:, None] * np.linspace(0, 1, 9)[1:-1]).astype(int)


def lines_and_arcs(spots: np.ndarray, tidier: Tidier) -> list[Side]:
    """`spots` are POINTS complex numbers, evenly spaced on the page."""
    start, end, within = spots[_FIRST, None], spots[_LAST, None], spots[_WITHIN]
    chord = end - start + 1e-12
    frame = (within - start) / chord  # the chord runs from 0 to 1
    bulge = np.tan(np.angle((1 - frame[:, 3:4]) / (frame[:, 3:4] + 1e-12)) / 2)
    off_arc = (frame.imag * (1 - bulge**2) - 2 * bulge * (abs(frame - 0.5) ** 2 - 0.25)) / (1 + bulge**2)
    across = abs(tidier.u) * abs(tidier.v) / (abs(tidier.u) + abs(tidier.v)) * 2
    size = abs(chord[:, 0])
    allowed = tidier.tolerance * (0.22 + 0.9 * size) / across
    as_line, as_arc = (abs(off).max(axis=1) * size / allowed for off in (frame.imag, off_arc))
    costs = np.minimum(0.8 + (as_line / 1.2) ** 2 + 9 * (abs(bulge[:, 0]) > 0.12), 1.0 + as_arc**2)
    is_line = costs < 1.0 + as_arc**2
    table, numbers = np.full((POINTS, POINTS), np.inf), np.zeros((POINTS, POINTS), int)
    table[_FIRST, _LAST], numbers[_FIRST, _LAST] = costs, np.arange(len(costs))
    best, before = np.append(0.0, np.full(POINTS - 1, np.inf)), [0] * POINTS
    for last in range(2, POINTS):
        totals = best + table[:, last]
        before[last], best[last] = int(totals.argmin()), totals.min()
    sides, last = [], POINTS - 1
    while last:
        first, number = before[last], numbers[before[last], last]
        middle = None if is_line[number] else complex(within[number, 3])
        sides.append(Side(complex(spots[first]), complex(spots[last]), middle))
        last = first
    return sides[::-1]
