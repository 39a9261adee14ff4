"""What a viewer shows of an SVG, as resvg renders it, and which parts of a line that leaves visible."""

from __future__ import annotations

import io
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import resvg_py
from PIL import Image

from ...errors import Free2CADError
from ...sketch.polyline import distances_along, norms
from .svg_shapes import DPI, EM, Size

PIXELS = 1400  # along the page's longer side
FAINTEST = 6  # of 255: the least difference in colour that shows
WIDEST = 48  # pixels: how far a stroke's ink may lie from its line
MOST_SAMPLES = 2_000_000
SHORTEST = 6  # samples: less of a line than this is only the edge of an eraser's track

# A dashed line is read whole.
_SOLID = "* { stroke-dasharray: none !important }"
_UNSTROKED = "* { stroke: none !important }"


def render(root: Element, size: Size, style: str = _SOLID, pixels: int = PIXELS) -> Image.Image:
    """The page in RGBA. `root` must have passed the guard, which takes out every link to another file."""
    width, height = (max(1, round(side * pixels / max(size))) for side in size)
    page = Element(
        "svg", root.attrib, xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height)
    )
    if "viewBox" not in root.attrib:
        page.set("viewBox", f"0 0 {size[0]} {size[1]}")
    page.extend(root)
    text = ElementTree.tostring(page, "unicode")
    try:
        png = resvg_py.svg_to_bytes(text, style_sheet=style, skip_system_fonts=True, dpi=DPI, font_size=EM)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise Free2CADError("The SVG cannot be rendered. Save it again as a plain SVG.") from error
    return Image.open(io.BytesIO(png)).convert("RGBA")


@dataclass(frozen=True)
class Visible:
    """Masks of the page. Each is a pixel wider than what it marks, so that a line's own points are on it."""

    ink: np.ndarray  # what differs from the paper
    stroked: np.ndarray  # the ink that strokes, not fills, have left
    scale: float  # pixels to a unit of the page

    @classmethod
    def of(cls, root: Element, size: Size) -> Visible:
        root = deepcopy(root)
        _drop_backdrops(root)
        whole, fills = render(root, size), render(root, size, _UNSTROKED)
        for backdrop in ("white", "black"):  # white lines on a clear page are meant for a dark one
            shown, unstroked = (_over(backdrop, picture) for picture in (whole, fills))
            paper = np.median(shown[:, ::8, ::8], axis=(1, 2), keepdims=True).astype(np.uint8)
            if (ink := _differ(shown, paper)).any():
                break
        return cls(_widened(ink), _widened(ink & _differ(shown, unstroked)), PIXELS / max(size))

    def shares(self, lines: Sequence[np.ndarray], mask: np.ndarray) -> np.ndarray:
        """How much of each line lies on the mask."""
        return np.array([self._on(mask, points).mean() for _, points in self._samples(lines)])

    def parts(self, lines: Sequence[np.ndarray], beside: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The stretches of the lines that show, in order.

        A hidden line also lies on ink where it crosses or follows one that shows, among these or `beside`.
        """
        samples = self._samples([*lines, *beside])
        seen = [self._on(self.ink, points) for _, points in samples]
        whole = [on.mean() > 0.5 if index >= len(lines) else on.all() for index, on in enumerate(seen)]
        if all(whole[: len(lines)]):
            return list(lines)
        claimed = self._ink_along(
            [points for (_, points), shows in zip(samples, whole, strict=True) if shows]
        )
        parts = []
        for line, (along, points), on, shows in zip(lines, samples, seen, whole, strict=False):
            if shows:
                parts.append(line)
                continue
            own, corners = on & ~self._on(claimed, points), distances_along(line)
            for start, stop in np.flatnonzero(np.diff(on, prepend=False, append=False)).reshape(-1, 2):
                if own[start:stop].sum() >= max(SHORTEST, 0.3 * (stop - start)):
                    between = line[(corners > along[start]) & (corners < along[stop - 1])]
                    parts.append(np.vstack([points[start], between, points[stop - 1]]))
        return parts

    def is_accounted_for(self, lines: Sequence[np.ndarray]) -> bool:
        """Whether most stroked ink is near these lines. It is not if a style sheet has moved the shapes."""
        near = np.zeros(np.array(self.ink.shape) // WIDEST + 1, bool)
        rows, columns, _ = self._pixels(np.concatenate([points for _, points in self._samples(lines)]))
        near[rows // WIDEST, columns // WIDEST] = True
        rows, columns = np.nonzero(self.stroked)
        return bool(_widened(near)[rows // WIDEST, columns // WIDEST].sum() >= 0.9 * len(rows))

    def _ink_along(self, lines: Sequence[np.ndarray]) -> np.ndarray:
        """The ink that these lines account for: as far to each side as a usual pen's reaches."""
        claimed = np.zeros_like(self.ink)
        for points in lines:
            rows, columns, inside = self._pixels(points)
            claimed[rows[inside], columns[inside]] = True
        width = self.ink.sum() / max(claimed.sum(), 1)
        for _ in range(int(np.clip(width / 2 + 1, 2, 12))):
            claimed = _widened(claimed) & self.ink
        return claimed

    def _samples(self, lines: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each line's points a pixel apart, with how far along it they are."""
        corners = [distances_along(line) for line in lines]
        counts = np.minimum([along[-1] * self.scale for along in corners], 50 * PIXELS)
        counts = counts * min(1, MOST_SAMPLES / (counts.sum() + 1)) + 2
        samples = []
        for line, known, count in zip(lines, corners, counts, strict=True):
            along = np.linspace(0, known[-1], int(count))
            samples.append((along, np.column_stack([np.interp(along, known, column) for column in line.T])))
        return samples

    def _pixels(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, columns, and whether each is on the page, whose very edge counts."""
        exact = points * self.scale
        pixels = np.clip(exact, 0, np.array(self.ink.shape[::-1]) - 1)
        columns, rows = pixels.astype(np.intp).T
        return rows, columns, norms(exact - pixels) < 2.5

    def _on(self, mask: np.ndarray, points: np.ndarray) -> np.ndarray:
        rows, columns, inside = self._pixels(points)
        return mask[rows, columns] & inside


def _drop_backdrops(element: Element) -> None:
    """Lines that are drawn over a photo or over a pattern of squares are read without it."""
    element[:] = [child for child in element if child.tag not in ("image", "pattern")]
    for child in element:
        if child.tag != "mask":
            _drop_backdrops(child)


def _over(colour: str, picture: Image.Image) -> np.ndarray:
    """(3, height, width)"""
    backdrop = Image.new("RGB", picture.size, colour)
    backdrop.paste(picture, mask=picture)
    return np.array([np.asarray(band) for band in backdrop.split()])


def _differ(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (np.maximum(a, b) - np.minimum(a, b)).max(axis=0) >= FAINTEST


def _widened(mask: np.ndarray) -> np.ndarray:
    """By a pixel. SciPy would take longer to import than an SVG takes to read."""
    padded = np.pad(mask, 1)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]
