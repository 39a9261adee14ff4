"""Time and memory of each command from a cold start, on a usual input and on one ten times larger.

    .venv/bin/python -m benchmarks.commands [--repeats 3] [--only step]

Needs Linux or macOS, for the accounting of child processes.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np

import free2cad_addon as f2c

from .plates import perforated_plate, perforated_sketch

ENDINGS = ("stl", "obj", "3mf", "step", "py", "scad", "dxf", "json", "png", "blend")
# What to run, and on which of the sizes.
COMMANDS = [
    ("parse sketch{}.json -o out.stl", (3, 5, 50)),
    ("parse sketch{}.svg -o out.stl", (5, 50)),
    *((f"export program{{}}.json -o out.{ending}", (5, 50)) for ending in ENDINGS),
    *((f"draw part{{}}.{ending} -o out.svg", (5, 50)) for ending in ("stl", "obj", "step")),
    ("draw part{}.stl -o out.png", (5, 50)),
]
READ = "import sys, free2cad_addon as f2c; f2c.read_sketch(sys.argv[1])"
# A child's peak memory starts at its parent's, so a bare interpreter starts and measures each command.
METER = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))"""


def write_inputs() -> dict[int, str]:
    """Into the working folder. Returns each size in words."""
    words = {}
    for count in (3, 5, 50):
        program, sketch = perforated_plate(count), perforated_sketch(count)
        for ending in ("json", "svg"):
            f2c.write_sketch(sketch, f"sketch{count}.{ending}")
        for name in ("program{}.json", "part{}.stl", "part{}.obj", "part{}.step"):
            f2c.export(program, name.format(count))
        words[count] = f"{count} operations, {len(sketch.strokes)} strokes"
    strokes = np.random.default_rng(0).uniform(0, 800, (2000, 500, 2)).round(2)
    for ending in ("json", "svg"):
        f2c.write_sketch(f2c.Sketch(tuple(strokes), (800, 800)), f"million.{ending}")
    Path("beyond.json").write_text(json.dumps({"size": [800, 800], "strokes": strokes.tolist() * 3}))
    head, _, *lines, tail = Path("million.svg").read_text().replace("</g>\n", "").splitlines()
    Path("beyond.svg").write_text("\n".join([head, *lines * 3, tail]))
    return words


def measured(arguments: list[str], repeats: int) -> str:
    """The quickest run's wall time, CPU time, peak memory and exit status, as table cells."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        meter = [sys.executable, "-S", "-c", METER, sys.executable, *arguments]
        cpu, peak, status = subprocess.run(meter, capture_output=True, text=True, check=True).stdout.split()
        megabytes = int(peak) / (1e6 if sys.platform == "darwin" else 1e3)
        runs.append((time.perf_counter() - start, float(cpu), megabytes, status))
    return "{:.2f} | {:.2f} | {:.0f} | {}".format(*min(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="run the rows that hold this text")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(Path(f2c.__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        words = write_inputs()
        rows = [
            (f"`{command.format('')}`", words[size], ["-m", "free2cad_addon", *command.format(size).split()])
            for command, sizes in COMMANDS
            for size in sizes
        ]
        for ending in ("json", "svg"):
            rows.append((f"read `.{ending}`", "2,000 strokes, 1M points", ["-c", READ, f"million.{ending}"]))
            refuse = ["-m", "free2cad_addon", "parse", f"beyond.{ending}"]
            rows.append((f"refuse `.{ending}`", "6,000 strokes, 3M points", refuse))
        print("| Command | Input | Seconds | CPU seconds | Peak MB | Exit |\n|---|---|---|---|---|---|")
        for name, size, arguments in rows:
            if options.only in f"{name} {size}":
                print(f"| {name} | {size} | {measured(arguments, options.repeats)} |", flush=True)


if __name__ == "__main__":
    main()
