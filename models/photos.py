"""Drawings as a phone would photograph them, and as tracing gives them back: for training and benchmarks."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.spatial.transform import Rotation

from free2cad_addon.sketch.polyline import length, on_circle, resample
from free2cad_addon.sketch.sketch import Sketch
from free2cad_addon.sketch.tracing.ink import find_ink
from free2cad_addon.sketch.tracing.slant import warped
from free2cad_addon.sketch.tracing.strokes import strokes_in

Colour = tuple[int, int, int]
MARGIN = 45  # pixels round a scan


@dataclass(frozen=True)
class Pen:
    width: float  # of the sheet's longer side
    colour: Colour
    opacity: float
    grain: float  # how much the paper's tooth breaks the line up


PENS = {
    "ballpoint": Pen(0.0018, (30, 40, 130), 0.9, 0.15),
    "fineliner": Pen(0.0025, (20, 20, 25), 0.95, 0.0),
    "hard pencil": Pen(0.0018, (70, 70, 75), 0.55, 0.35),
    "soft pencil": Pen(0.0045, (50, 50, 55), 0.7, 0.6),
    "marker": Pen(0.008, (150, 25, 30), 0.9, 0.05),
}
RULINGS = {"plain": (), "ruled": (90,), "squared": (0, 90), "isometric": (0, 60, 120)}  # degrees across
DESKS: tuple[Colour, ...] = ((96, 62, 38), (170, 125, 80), (45, 45, 50), (140, 142, 146))


@dataclass(frozen=True)
class Look:
    pen: str = "fineliner"
    paper: str = "plain"
    slant: float = 0.0  # degrees, between the phone and the sheet
    turn: float = 0.0  # degrees, about the line of sight
    sheet: float = 1.3  # its size in the picture: under 1, the desk shows all round
    shadow: float = 0.0  # the share of the light that it takes
    pixels: int = 1100  # across the picture


def random_look(rng: np.random.Generator) -> Look:
    paper = str(rng.choice(list(RULINGS), p=[0.45, 0.2, 0.28, 0.07]))
    whole = rng.random() < 0.3
    slant = rng.uniform(0, 30 if whole else 8 if paper == "plain" else 20)
    sheet = rng.uniform(0.7, 0.8) if whole else rng.uniform(1.0, 1.3)
    shadow = rng.uniform(0.2, 0.5) * (rng.random() < 0.5)
    return Look(
        str(rng.choice(list(PENS))), paper, slant, rng.normal(0, 3), sheet, shadow, 1500 if whole else 1100
    )


def photograph(
    strokes: Sequence[np.ndarray], look: Look, rng: np.random.Generator
) -> tuple[bytes, np.ndarray]:
    """A JPEG, and the homography from the strokes' page to its pixels."""
    size = np.array([look.pixels, look.pixels * 3 // 4])
    points = np.concatenate(strokes)
    scale = rng.uniform(0.55, 0.7) / (np.ptp(points, axis=0) / size + 1e-9).max()
    to_sheet = np.diag([scale, scale, 1.0])
    to_sheet[:2, 2] = size / 2 - scale * (points.min(axis=0) + points.max(axis=0)) / 2
    sheet = _printed(size, look.paper, rng)
    pen = PENS[look.pen]
    sheet.paste(pen.colour, mask=_inked([warped(s, to_sheet) for s in strokes if len(s)], size, pen, rng))

    to_picture = _view(size, look, rng)
    back = np.linalg.inv(to_picture)
    numbers = (back / back[2, 2]).ravel()[:8].tolist()
    seen = sheet.convert("RGBA").transform(
        sheet.size, Image.Transform.PERSPECTIVE, numbers, Image.Resampling.BILINEAR
    )
    wood = 1 + 0.12 * _noise(size, (size[0] // 6, 4), rng)
    picture = Image.fromarray(
        (wood[..., None] * DESKS[rng.integers(len(DESKS))]).clip(0, 255).astype(np.uint8)
    )
    picture.paste(seen, mask=seen)
    sharp = np.asarray(picture.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.8))), np.float32)
    lit = (
        sharp * _light(size, look.shadow, rng)[..., None]
        + rng.uniform(1, 4) * _noise(size, (1, 1), rng)[..., None]
    )
    file = io.BytesIO()
    Image.fromarray(lit.clip(0, 255).astype(np.uint8)).save(file, "jpeg", quality=int(rng.integers(60, 92)))
    return file.getvalue(), to_picture @ to_sheet


def scanned(sketch: Sketch, rng: np.random.Generator) -> Sketch:
    """Inked on plain paper and traced, back on its own page. Raises Free2CADError if nothing is found."""
    points = np.concatenate(sketch.strokes)
    corner, scale = points.min(axis=0), rng.uniform(330, 560) / np.ptp(points, axis=0).max()
    size = (np.ptp(points, axis=0) * scale + 2 * MARGIN).astype(int)
    pen = list(PENS.values())[rng.integers(len(PENS))]
    pen = replace(pen, width=pen.width * 1000 / size[0], grain=pen.grain / 2)
    ink = _inked([(stroke - corner) * scale + MARGIN for stroke in sketch.strokes], size, pen, rng)
    found = strokes_in(find_ink(np.asarray(ink, np.float32) / 255, np.ones(size[::-1], bool), 0.0))
    return replace(sketch, strokes=tuple((stroke - MARGIN) / scale + corner for stroke in found))


def _noise(size: np.ndarray, cell: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    coarse = rng.standard_normal((size[1] // cell[1] + 1, size[0] // cell[0] + 1), np.float32)
    return np.asarray(Image.fromarray(coarse).resize(tuple(size), Image.Resampling.BILINEAR))


def _printed(size: np.ndarray, paper: str, rng: np.random.Generator) -> Image.Image:
    sheet = Image.new("RGB", tuple(size), tuple(rng.integers([238, 236, 220], [250, 246, 245]).tolist()))
    spacing = size[0] * rng.uniform(0.017, 0.032)
    colour = ((110, 150, 200), (140, 140, 145), (120, 175, 150))[rng.integers(3)]
    x, y = np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32)[:, None]
    strength, half_width = rng.uniform(90, 190), 0.5 + 0.0004 * size[0]
    for cos, sin in on_circle(np.radians(RULINGS[paper])).tolist():
        distance = abs((x * cos + y * sin) % spacing - spacing / 2)
        sheet.paste(
            colour, mask=Image.fromarray((strength * (half_width - distance).clip(0, 1)).astype(np.uint8))
        )
    if paper == "ruled":
        ImageDraw.Draw(sheet).line([0.1 * size[0], 0, 0.1 * size[0], size[1]], (220, 130, 140))
    return sheet


def _inked(strokes: list[np.ndarray], size: np.ndarray, pen: Pen, rng: np.random.Generator) -> Image.Image:
    """How much of each pixel the pen covers. It presses now harder and now more lightly."""
    fine = Image.new("L", tuple(2 * size))
    draw = ImageDraw.Draw(fine)
    for stroke in strokes:
        points = 2 * resample(stroke, int(length(stroke) / 3) + 2)
        waves = np.sin(np.arange(len(points)) * rng.uniform(0.03, 0.15) + rng.uniform(0, 7))
        for start, end, pressure in zip(
            points, points[1:], rng.uniform(0.75, 0.9) + 0.1 * waves, strict=False
        ):
            radius, shade = pen.width * size[0] * (0.3 + 0.8 * pressure), int(255 * pressure)
            draw.line([*start, *end], shade, max(1, round(2 * radius)))
            draw.ellipse([*(end - radius + 0.5), *(end + radius - 0.5)], shade)
    tooth = (1 - pen.grain * (0.4 + _noise(size, (2, 2), rng))).clip(0, 1.1)
    return Image.fromarray((np.asarray(fine.reduce(2)) * tooth * pen.opacity).clip(0, 255).astype(np.uint8))


def _view(size: np.ndarray, look: Look, rng: np.random.Generator) -> np.ndarray:
    """From the sheet's pixels to the picture's."""
    focal = size[0] * rng.uniform(0.7, 1.0)
    tilt = np.append(on_circle(np.array(rng.uniform(0, 2 * np.pi))), 0) * look.slant
    pose = (Rotation.from_euler("z", look.turn, True) * Rotation.from_rotvec(tilt, True)).as_matrix()
    pose[:, 2] = (0, 0, focal / look.sheet) - pose[:, :2] @ size / 2
    return np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]) @ pose


def _light(size: np.ndarray, shadow: float, rng: np.random.Generator) -> np.ndarray:
    """Uneven, with the edge of a shadow across it, which may be hard or soft."""
    x, y = (
        np.linspace(-0.5, 0.5, size[0], dtype=np.float32),
        np.linspace(-0.4, 0.4, size[1], dtype=np.float32),
    )
    (cos, sin), (left, top) = (
        on_circle(np.array(rng.uniform(0, 7))).tolist(),
        rng.uniform(-0.3, 0.3, 2).tolist(),
    )
    across = (x - left) * cos + (y[:, None] - top) * sin
    shade = 1 - shadow * (0.5 + 0.5 * np.tanh(across / 10 ** rng.uniform(-2.5, -1.1)))
    return (
        rng.uniform(0.75, 1)
        * shade
        * (1 - rng.uniform(0.1, 0.5) * ((x + left) ** 2 + (y[:, None] + top) ** 2))
    )
