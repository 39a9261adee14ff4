"""Time of each Python call once its libraries are loaded, on a usual input and on one ten times larger.

.venv/bin/python -m benchmarks.api
"""

from __future__ import annotations

import tempfile
import timeit
from collections.abc import Callable
from contextlib import chdir
from functools import partial

import free2cad_addon as f2c
from free2cad_addon.cad.solid import tool

from .commands import ENDINGS, write_inputs


def calls(size: int) -> dict[str, Callable[[], object]]:
    sketch, program = f2c.read_sketch(f"sketch{size}.json"), f2c.read_program(f"program{size}.json")
    return {
        **{
            f"`read_sketch` of `.{e}`": partial(f2c.read_sketch, f"sketch{size}.{e}") for e in ("json", "svg")
        },
        "`parse`": partial(f2c.parse, sketch),
        "`parse`, with no camera": partial(f2c.parse, f2c.read_sketch(f"sketch{size}.svg")),
        **{f"`export` to `.{e}`": partial(f2c.export, program, f"out.{e}") for e in ENDINGS if e != "blend"},
        **{
            f"`read_mesh` of `.{e}`": partial(f2c.read_mesh, f"part{size}.{e}")
            for e in ("stl", "obj", "step")
        },
        "`draw`": partial(f2c.draw, f2c.read_mesh(f"part{size}.stl")),
        **{
            f"`write_sketch` to `.{e}`": partial(f2c.write_sketch, sketch, f"out.{e}") for e in ("svg", "png")
        },
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        words, small, large = write_inputs(), calls(5), calls(50)
        print(f"| Call | {words[5]}: ms | {words[50]}: ms |\n|---|---|---|")
        for name in small:
            times = (
                min(timeit.repeat(each[name], tool.cache_clear, number=1, repeat=3))
                for each in (small, large)
            )
            print(f"| {name} | {' | '.join(f'{1e3 * seconds:.0f}' for seconds in times)} |", flush=True)


if __name__ == "__main__":
    main()
