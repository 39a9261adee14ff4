"""A photo, scan or screenshot of a line drawing becomes strokes. `trace` lists the stages."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..sketch import Sketch
from .ink import find_ink
from .paper import find_paper
from .ruling import remove_ruling
from .slant import Flattening, flattening
from .strokes import strokes_in

MOST_PIXELS, FEWEST_PIXELS = 1600, 800  # along the longer side of the picture that is traced


@dataclass(frozen=True)
class Tracing:
    sketch: Sketch
    picture: Image.Image  # at the size at which it was traced
    flattening: Flattening  # from that picture to the sketch's page

    def backdrop(self) -> Image.Image:
        """The picture, straightened so that it lies under the strokes."""
        back = np.linalg.inv(self.flattening.matrix)
        numbers = (back / back[2, 2]).ravel()[:8].tolist()
        size = round(self.sketch.size[0]), round(self.sketch.size[1])
        return self.picture.transform(size, Image.Transform.PERSPECTIVE, numbers, Image.Resampling.BILINEAR)


def trace(picture: Image.Image) -> Tracing:
    """Raises Free2CADError if the picture shows no line drawing."""
    picture = _working_copy(picture)
    paper = find_paper(picture)
    darkness, ruling = remove_ruling(paper.darkness, paper.sheet)
    strokes = strokes_in(find_ink(darkness, paper.sheet, ruling.darkness))
    flat = flattening(picture.size, paper.corners, ruling.families)
    return Tracing(Sketch(tuple(map(flat, strokes)), flat.size), picture, flat)


def _working_copy(picture: Image.Image) -> Image.Image:
    """In RGB. What is transparent becomes white, or black behind pale lines."""
    if picture.mode.startswith("I"):  # 16 bits, which Pillow would clip
        picture = picture.point(lambda value: value / 256).convert("L")
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    scale = np.clip(max(picture.size), FEWEST_PIXELS, MOST_PIXELS) / max(picture.size)
    width, height = (max(16, round(side * scale)) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
    if mode == "RGBA":
        grey, cover = np.asarray(picture.convert("LA"), np.float32).reshape(-1, 2).T
        pale_lines = cover.mean() < 80 and grey @ cover > 170 * cover.sum()
        backdrop = Image.new("RGBA", picture.size, "black" if pale_lines else "white")
        picture = Image.alpha_composite(backdrop, picture)
    return picture.convert("RGB")
