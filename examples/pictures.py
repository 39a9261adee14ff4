"""Parse drawings for the README and the drawing guide, and save the pictures: python -m examples.pictures"""

from __future__ import annotations

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import free2cad_addon as f2c
from free2cad_addon.cad.operation import Operation
from free2cad_addon.cad.program import Program
from free2cad_addon.drawing.hand import Hand, draw
from free2cad_addon.formats.write.report import report
from free2cad_addon.sketch.sketch import Sketch
from models.drawings import Manner, draw_program, everyday_manner
from models.finished import finished_program, turned_program

from .make import PROGRAMS, ROUGH, UP, VIEW, circle, extrusion, rectangle, sketch_of

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WIDTH, HEIGHT, CAPTION = 560, 280, 34


def of_part(*operations: Operation, manner: Manner | None = None) -> Sketch:
    program = Program(operations)
    return draw_program(np.random.default_rng(0), program, VIEW, manner or Manner()).sketch


def of_lines(*paths: np.ndarray | list[list[int]], looseness: float = 0.8) -> Sketch:
    """Drawn on a bare page, with no camera."""
    pen = draw([np.array(path, float) for path in paths], Hand(looseness), np.random.default_rng(0))
    return Sketch(tuple(stroke.points for stroke in pen), (800, 800))


def edges(*corners: list[int]) -> list[list[list[int]]]:
    return [[corners[index - 1], corners[index]] for index in range(1, len(corners))]


def ellipse(x: float, y: float, across: float, up: float, turns: float = 1.0) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi * turns, 60)
    return np.column_stack([x + across * np.cos(angles), y + up * np.sin(angles)])


def working() -> dict[str, Sketch]:
    front = edges([100, 300], [400, 300], [400, 520], [100, 520], [100, 300])
    behind = edges([100, 300], [230, 190], [530, 190], [530, 410], [400, 520]) + edges([400, 300], [530, 190])
    outline = edges([100, 200], [700, 200], [700, 500], [100, 500], [100, 200])
    apart = rectangle(-50, -30, 30, 30), circle(40, 30, 15)
    side = [[100, 340], [280, 340], [280, 280], [480, 280], [700, 360]]
    shaft = edges(*side, *([x, 800 - y] for x, y in side[::-1]), side[0])
    annotated = everyday_manner(np.random.default_rng(0), VIEW, "drafted")
    return {
        "Hidden lines drawn": sketch_of("hammer"),
        "No hidden lines, any order, overdrawn": of_part(*PROGRAMS["bracket"], manner=ROUGH),
        "Oblique, with no camera": of_lines(*front, *behind, ellipse(250, 410, 70, 70), looseness=1.5),
        "A flat outline": of_lines(*outline, ellipse(250, 350, 60, 60), ellipse(550, 350, 60, 60)),
        "Stray marks and construction lines": of_part(
            *PROGRAMS["block"], manner=Manner(hidden_lines=0.0, strays=3, construction_lines=3)
        ),
        "Turned, with a groove": of_part(*turned_program(np.random.default_rng(2)).operations),
        "Filleted, with the borders drawn": of_part(
            *finished_program(np.random.default_rng(1), "fillet").operations, manner=Manner(hidden_lines=0.0)
        ),
        "With dimensions": of_part(*PROGRAMS["block"], manner=annotated),
        "A side view about its centre line": of_lines(*shaft, [[60, 400], [745, 400]]),
        "Separate objects": of_part(*(extrusion("add", UP, 0, loop, 25) for loop in apart)),
    }


def failing() -> dict[str, Sketch]:
    plate = extrusion("add", UP, 0, rectangle(0, 0, 80, 50), 12)
    bend = ellipse(250, 550, 300, -300, 0.25), ellipse(250, 550, 220, -220, 0.25)
    return {
        "A bent pipe": of_lines(*bend, ellipse(250, 290, 18, 40), ellipse(510, 550, 40, 18, 0.5)),
        "A boss as tall as its plate is thick": of_part(
            plate, extrusion("add", UP, 12, circle(4, -8, 8), 12)
        ),
        "A tube with a very thin wall": of_part(
            extrusion("add", UP, 0, circle(0, 0, 30), 50),
            extrusion("subtract", UP, 50, circle(0, 0, 29.6), 50),
        ),
        "A ball": of_lines(ellipse(400, 400, 250, 250)),
    }


def picture(sketch: Sketch) -> Image.Image:
    model = f2c.parse(sketch)
    return Image.open(BytesIO(report(model.program, model.camera, sketch)))


def sheet(sketches: dict[str, Sketch]) -> Image.Image:
    page = Image.new("RGB", (2 * WIDTH, len(sketches) // 2 * (HEIGHT + CAPTION)), "white")
    for index, (caption, sketch) in enumerate(sketches.items()):
        left, top, whole = index % 2 * WIDTH, index // 2 * (HEIGHT + CAPTION), picture(sketch)
        small = whole.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS, (0, 0, whole.width, whole.width // 2))
        page.paste(small, (left, top + CAPTION))
        ImageDraw.Draw(page).text((left + 16, top + 10), caption, "black", ImageFont.load_default(18))
    return page


def main() -> None:
    picture(sketch_of("flange")).quantize(128).save(IMAGES / "flange.png")
    sheet(working()).quantize(128).save(IMAGES / "guide-works.png")
    sheet(failing()).quantize(128).save(IMAGES / "guide-fails.png")


if __name__ == "__main__":
    main()
