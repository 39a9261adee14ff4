"""FID, precision and recall of Sketch from Model against any folders of real drawings.

With a small sample, or drawings of other objects, the figures compare methods with each other only.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from scipy.spatial.distance import cdist

from free2cad_addon.drawing.draw import PAGE, draw
from free2cad_addon.drawing.surface import Surface
from free2cad_addon.drawing.views import best_cameras
from free2cad_addon.errors import Free2CADError
from free2cad_addon.formats.read import SKETCH_ENDINGS, read_sketch
from free2cad_addon.sketch.sketch import Sketch
from models.sketching.eye import REPOSITORY, Eye

from .sketching_parts import SEED, arguments, load_parts, picture, visible_contours

SIDE, CANVAS = 224, 448
NEIGHBOURS = 3
VIEWS, HANDS, STROKES = 3, (0.3, 0.5, 1.0), 32
RESAMPLINGS = 100


def ink_of(strokes: Sequence[np.ndarray]) -> np.ndarray:
    """Every drawing is centred, scaled and inked alike, without pressure, so that only its lines differ."""
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    fitted = tuple(
        ((stroke - (low + high) / 2) * 0.9 / (high - low).max() + 0.5) * CANVAS for stroke in strokes
    )
    page = picture(Sketch(fitted, (CANVAS, CANVAS))).resize((SIDE, SIDE), Image.Resampling.BOX)
    return np.asarray(ImageOps.invert(page.convert("L")), np.float32) / 255


def embedded(eye: Eye, drawings: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    with torch.no_grad():
        maps = (eye(torch.from_numpy(ink_of(strokes))[None])[-1] for strokes in drawings)
        return np.array([deepest.mean(dim=(0, 2, 3)).numpy() for deepest in maps], float)


def frechet(real: np.ndarray, made: np.ndarray) -> float:
    """The trace of the root of the covariances' product is a nuclear norm, exact even with few samples."""
    a, b = ((rows - rows.mean(axis=0)) / np.sqrt(len(rows) - 1) for rows in (real, made))
    shift = real.mean(axis=0) - made.mean(axis=0)
    return float(shift @ shift + (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc"))


def share_inside(points: np.ndarray, manifold: np.ndarray) -> float:
    """The share of points that are as near to some point of the manifold as its third neighbour is."""
    radii = np.sort(cdist(manifold, manifold), axis=1)[:, NEIGHBOURS]
    return float((cdist(points, manifold) <= radii).any(axis=1).mean())


def real_drawings(folder: Path) -> list[Sequence[np.ndarray]]:
    drawings: list[Sequence[np.ndarray]] = []
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in SKETCH_ENDINGS):
        try:
            drawings.append(read_sketch(path).strokes)
        except Free2CADError as error:
            print(f"Skipped {path.name}: {error}")
    if len(drawings) <= NEIGHBOURS:
        raise SystemExit(f"{folder} needs more than {NEIGHBOURS} drawings, as .json or .svg.")
    return drawings


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("drawings", type=Path, nargs="+", help="folders of sketches, as .json or .svg")
    options = parser.parse_args()
    eye, surfaces = Eye(), map(Surface, load_parts(options.parts).values())
    real = {folder.name: embedded(eye, real_drawings(folder)) for folder in options.drawings}
    views = [(s, camera) for s in surfaces for camera in best_cameras(s, VIEWS, PAGE)]
    made = {"plain contours": embedded(eye, [visible_contours(s, camera) for s, camera in views])}
    for loose in HANDS:
        drawings = [
            draw(surface, camera=camera, strokes=STROKES, looseness=loose, seed=seed).sketch.strokes
            for seed, (surface, camera) in enumerate(views)
        ]
        made[f"looseness {loose}"] = embedded(eye, drawings)

    print(f"{len(views)} drawings by each method, seen by {REPOSITORY}. Not comparable with published FIDs.")
    for name, theirs in real.items():
        print(f"\n{name}, {len(theirs)} drawings\n{'':16}    FID  less contours'  precision  recall")
        rng = np.random.default_rng(SEED)
        picks = [
            (rng.choice(theirs, len(theirs)), rng.choice(len(views), len(views))) for _ in range(RESAMPLINGS)
        ]
        plain = np.array([frechet(some, made["plain contours"][rows]) for some, rows in picks])
        for method, ours in made.items():
            gains = np.array([frechet(some, ours[rows]) for some, rows in picks]) - plain
            print(
                f"{method:16} {frechet(theirs, ours):6.1f} {gains.mean():+8.1f} ± {gains.std():3.1f}"
                f" {share_inside(ours, theirs):11.2f} {share_inside(theirs, ours):7.2f}"
            )


if __name__ == "__main__":
    main()
