"""What tracing costs in accuracy, time and memory: python -m benchmarks.tracing [DRAWINGS]"""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from free2cad_addon.errors import Free2CADError
from free2cad_addon.formats.read.pictures import read_picture
from models.photos import Look, photograph, random_look

from .accuracy import case

SUITE = "no-camera"
# In a process of its own, whose peak memory is then the reader's. Loading the libraries is timed apart.
_READING = """
import sys, time
import free2cad_addon as f2c, free2cad_addon.sketch.tracing
start = time.process_time()
strokes = f2c.read_sketch(sys.argv[1]).strokes
seconds = time.process_time() - start
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{len(strokes)} | {seconds:.2f} | {peak / 1024:.0f}")
"""


def accuracy(count: int) -> str:
    """The same drawings as strokes, and photographed with random pens, papers, slants and shadows."""
    drawn = traced = 0
    for index in range(count):
        each, rng = case(SUITE, index), np.random.default_rng(index)
        drawn += each.is_right(each.parse())
        try:
            sketch = read_picture(photograph(each.sketch.strokes, random_look(rng), rng)[0]).sketch
        except Free2CADError:
            continue
        traced += each.is_right(replace(each, sketch=sketch).parse())
    return f"Of {count} drawings, {drawn} parse right as strokes and {traced} as photos."


def speed(paper: str, parts: int) -> str:
    """A row for a 12-megapixel photo of so many parts, each of the same size."""
    strokes = case(SUITE, 1).sketch.strokes
    copies = [stroke + 900 * np.array(divmod(k, 4))[::-1] for k in range(parts) for stroke in strokes]
    corners = [np.zeros((1, 2)), np.array([[3700.0, 2800.0]])]  # dots that hold the scale
    look = Look("fineliner", paper, slant=10, sheet=0.95, shadow=0.3, pixels=2000)
    jpeg, _ = photograph(copies + corners, look, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        Image.open(io.BytesIO(jpeg)).resize((4000, 3000)).save(path := Path(folder, "photo.jpg"), quality=92)
        figures = subprocess.check_output([sys.executable, "-c", _READING, path], text=True)
    return f"| {paper} | {parts} | {figures.strip()} |"


def main() -> None:
    print("| Paper | Parts | Strokes | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for paper in ("plain", "squared"):
        for parts in (1, 10):
            print(speed(paper, parts), flush=True)
    print(accuracy(int(sys.argv[1]) if sys.argv[1:] else 60))


if __name__ == "__main__":
    main()
