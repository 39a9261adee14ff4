"""Strokes out as SVG or PNG."""

from __future__ import annotations

import io
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from ...sketch.sketch import Sketch

Pressures = Sequence[np.ndarray] | None
Colour = tuple[int, int, int]

INK: Colour = (32, 32, 36)
PEN = 1 / 330  # the width at full pressure, as a share of the page's longer side
OVERSAMPLING = 3  # Pillow does not smooth lines, so they are drawn large and shrunk
LARGEST = 2400  # pixels


def svg(sketch: Sketch, pressures: Pressures = None) -> bytes:
    """Each stroke is one editable centre line, so it has one width: that of its mean pressure."""
    width, height = sketch.size
    lines = [
        '<polyline stroke-width="{:.3g}" points="{}"/>'.format(
            widths.mean(), " ".join(f"{x:.6g},{y:.6g}" for x, y in stroke.tolist())
        )
        for stroke, widths in _pen_widths(sketch, pressures)
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}"'
            f' viewBox="0 0 {width:g} {height:g}">',
            f'<g fill="none" stroke="#{bytes(INK).hex()}" stroke-linecap="round" stroke-linejoin="round">',
            *lines,
            "</g>\n</svg>\n",
        ]
    ).encode()


def png(sketch: Sketch, pressures: Pressures = None) -> bytes:
    scale = min(1.0, LARGEST / max(sketch.size))
    width, height = (max(1, round(side * scale)) * OVERSAMPLING for side in sketch.size)
    page = Image.new("RGB", (width, height), "white")
    scale *= OVERSAMPLING
    for stroke, widths in _pen_widths(sketch, pressures):
        draw_line(page, stroke * scale, widths * scale, INK)
    return encoded(page.reduce(OVERSAMPLING))


def draw_line(page: Image.Image, points: np.ndarray, widths: np.ndarray | float, colour: Colour) -> None:
    pen = ImageDraw.Draw(page)
    spots = np.column_stack([points, np.broadcast_to(widths, len(points))]).tolist()
    for (x, y, width), (next_x, next_y, next_width) in pairwise(spots):
        pen.line((x, y, next_x, next_y), colour, max(1, round((width + next_width) / 2)))
    for x, y, width in spots:
        pen.circle((x, y), max(0, width - 1) / 2, colour)


def encoded(page: Image.Image) -> bytes:
    stream = io.BytesIO()
    page.save(stream, "PNG")
    return stream.getvalue()


def _pen_widths(sketch: Sketch, pressures: Pressures) -> list[tuple[np.ndarray, np.ndarray]]:
    pressures = pressures or [np.ones(len(stroke)) for stroke in sketch.strokes]
    return [
        (stroke, PEN * max(sketch.size) * (0.2 + 0.8 * pressure))
        for stroke, pressure in zip(sketch.strokes, pressures, strict=True)
        if len(stroke)
    ]
