"""A contact sheet of Sketch from Model, to look at."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from PIL import Image

from free2cad_addon.drawing.draw import Drawing, draw

from .sketching_parts import arguments, load_parts, picture

TILE, COLUMNS = 320, 6
VARIANTS: tuple[dict[str, Any], ...] = (
    {"looseness": 0.0},
    {"looseness": 0.3},
    {"looseness": 0.5, "strokes": 40},
    {"looseness": 1.0},
    {"strokes": 8},
    {"hidden_lines": True},
)


def sheet(drawings: list[Drawing]) -> Image.Image:
    page = Image.new("L", (COLUMNS * TILE, -(-len(drawings) // COLUMNS) * TILE), "white")
    for index, drawing in enumerate(drawings):
        tile = picture(drawing.sketch, drawing.pressures).resize((TILE, TILE), Image.Resampling.LANCZOS)
        page.paste(tile, (index % COLUMNS * TILE, index // COLUMNS * TILE))
    return page


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("output", type=Path, help="a .png")
    parser.add_argument("--strokes", type=int)
    parser.add_argument(
        "--settings", type=int, nargs="+", metavar="PART", help="these parts, at six settings"
    )
    options = parser.parse_args()
    parts = list(load_parts(options.parts).values())
    if options.settings:
        drawings = [draw(parts[index], **variant) for index in options.settings for variant in VARIANTS]
    else:
        drawings = [draw(mesh, strokes=options.strokes, seed=seed) for seed, mesh in enumerate(parts)]
    sheet(drawings).quantize(16).save(options.output, optimize=True)


if __name__ == "__main__":
    main()
