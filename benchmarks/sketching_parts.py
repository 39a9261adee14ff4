"""What the benchmarks of Sketch from Model share: their parts, their clock and their pictures."""

from __future__ import annotations

import argparse
import io
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from free2cad_addon.cad.contours import join_edges, split_by_visibility
from free2cad_addon.cad.geometry import Mesh
from free2cad_addon.drawing.surface import Surface
from free2cad_addon.formats.read import MESH_ENDINGS, read_mesh
from free2cad_addon.formats.write.pictures import Pressures, png
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.sketch import Sketch
from models.sketching.parts import random_part

T = TypeVar("T")
GENERATED = 24
SEED = 52  # no training data starts with it


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--parts", type=Path, help="a folder of STEP, STL or OBJ; else parts are generated")
    return parser


def load_parts(folder: Path | None) -> dict[str, Mesh]:
    if folder is None:
        return {f"generated {n}": random_part(np.random.default_rng([SEED, n]), 3) for n in range(GENERATED)}
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in MESH_ENDINGS)
    if not paths:
        raise SystemExit(f"{folder} holds no parts.")
    return {path.stem: read_mesh(path) for path in paths}


def visible_contours(surface: Surface, camera: Camera) -> list[np.ndarray]:
    """On the page, as they come from the solid, before any tidying."""
    pieces = split_by_visibility(join_edges(surface.wireframe.edges(camera)), surface.mesh, camera)
    return [camera.project(piece.points) for piece in pieces if not piece.hidden]


def timed(work: Callable[[], T]) -> tuple[T, np.ndarray]:
    """The result, and the wall and CPU seconds that it took."""
    start = np.array([time.perf_counter(), time.process_time()])
    result = work()
    return result, np.array([time.perf_counter(), time.process_time()]) - start


def picture(sketch: Sketch, pressures: Pressures = None) -> Image.Image:
    return Image.open(io.BytesIO(png(sketch, pressures)))
