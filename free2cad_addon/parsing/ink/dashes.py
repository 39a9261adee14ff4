"""Dashed lines, joined into one stroke each."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...cad.contours import chains
from ...sketch.page import Page
from ...sketch.polyline import cross2, dot, length, norms, unit
from ...sketch.sketch import Sketch

LONGEST_DASH = 0.09  # of the drawing's diagonal
STRAIGHT = 0.85  # a dash's chord, over its length
GAPS = (0.12, 1.6)  # the least and greatest gap in a dashed line, over its dashes' length
SWERVE = 0.55  # the sine of the sharpest turn across a gap, as round a small hole
FEWEST = 3  # dashes in a line; two will do in a drawing that has other dashed lines
MOST_DASHES = 1500


def join_dashes(sketch: Sketch) -> tuple[Sketch, np.ndarray]:
    """The sketch with each dashed line in the place of its first dash, and that place for every stroke."""
    strokes, places = list(sketch.strokes), np.arange(len(sketch.strokes))
    lengths = np.array([length(stroke) for stroke in strokes])
    short = np.flatnonzero((lengths > 0) & (lengths < LONGEST_DASH * Page.of(sketch).size))[:MOST_DASHES]
    ends = np.reshape([strokes[index][[0, -1]] for index in short], (-1, 2, 2))
    straight = norms(ends[:, 1] - ends[:, 0]) > STRAIGHT * lengths[short]
    dashes, ends = short[straight], ends[straight].reshape(-1, 2)
    if len(dashes) < FEWEST:
        return sketch, places
    lines = []
    for entries, _ in chains(len(dashes), _links(ends, dashes)):
        entered = np.array(entries)
        gaps = norms(ends[entered[1:]] - ends[entered[:-1] ^ 1]).sum()
        if gaps > GAPS[0] * lengths[dashes[entered[1:] // 2]].sum():
            lines.append(entered)
    if max(map(len, lines), default=0) <= FEWEST:
        return sketch, places
    for entered in lines:
        members = dashes[entered // 2]
        pieces = [strokes[dash][:: 1 - 2 * (end % 2)] for dash, end in zip(members, entered, strict=True)]
        for dash in members:
            strokes[dash], places[dash] = np.empty((0, 2)), members.min()
        strokes[members.min()] = np.concatenate(pieces)
    return replace(sketch, strokes=tuple(strokes)), places


def _links(ends: np.ndarray, numbers: np.ndarray) -> dict[int, int]:
    """Pairs of ends, numbered 2d and 2d + 1, that face each other across a gap."""
    index = np.arange(len(ends))
    outward, sizes = unit(ends - ends[index ^ 1]), norms(ends - ends[index ^ 1])
    apart = abs((ends @ (1, 1j))[:, None] - ends @ (1, 1j)) + np.diag(np.full(len(ends), np.inf))
    a, b = np.nonzero(np.triu(apart < GAPS[1] * np.maximum(sizes[:, None], sizes)))
    gap, heading = ends[b] - ends[a], unit(outward[a] - outward[b])
    across = (ends[b] + ends[b ^ 1] - ends[a] - ends[a ^ 1]) / 2
    swerve = np.maximum(abs(cross2(unit(across), heading)) * 2, norms(outward[a] + outward[b]) * 0.75)
    in_turn = abs(numbers[a // 2] - numbers[b // 2]) == 1
    # Out of turn, ends that meet a third stroke's are corners of small features that line up.
    free = np.minimum(apart[a].min(axis=1), apart[b].min(axis=1)) > apart[a, b] / 2
    fits = (dot(gap, heading) > 0) & (a // 2 != b // 2) & (swerve < SWERVE * np.where(in_turn, 1, free / 2))
    links: dict[int, int] = {}
    for pair in np.flatnonzero(fits)[np.lexsort((apart[a, b][fits], ~in_turn[fits]))]:
        one, other = int(a[pair]), int(b[pair])
        if one not in links and other not in links:
            links[one], links[other] = other, one
    return links
