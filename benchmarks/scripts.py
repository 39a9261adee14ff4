"""Run the scripts of random programs, change each parameter, and compare with the same edit made here.

    .venv-blender5/bin/python -m benchmarks.scripts [--count 40] [--formats .py .scad] [--edits 2]

The error is the farthest that either surface is from the other, as a share of the part's diagonal.
"""

from __future__ import annotations

import argparse
import re
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh

from free2cad_addon import read_program
from free2cad_addon.cad import edits
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.evaluation import Result, attach, work_out
from free2cad_addon.cad.formulas import Name
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.variables import set_variable
from free2cad_addon.errors import Free2CADError
from free2cad_addon.formats.files import MILLIMETRES
from free2cad_addon.formats.write.scripts import build123d_script, openscad
from free2cad_addon.formats.write.scripts.script import APPROXIMATE, DOUBTFUL, script_of
from free2cad_addon.sketch.polyline import diagonal, norms

from .random_programs import random_program

WRITERS = {
    ".py": (build123d_script.BUILD123D, build123d_script.text_of),
    ".scad": (openscad.OPENSCAD, openscad.text_of),
}
SEGMENTS = {".py": 96, ".scad": 32}  # OpenSCAD 2021 is slow
LIMITS = {".py": 0.002, ".scad": 0.005}  # the facets of both meshes lie off their round faces
REFUSED = "refused"  # by the export, with a message


class Trial(NamedTuple):
    parameter: str  # empty for the script as it is written
    error: float
    change: float = 0.0  # that the edit makes here, measured as the error is
    approximate: bool = False  # as the script says of this parameter, or of a fillet
    failure: str = ""  # why the script gave no solid


def run(path: Path, segments: int) -> np.ndarray:
    """The triangles of a script's solid, (n, 3, 3)."""
    if path.suffix == ".scad":
        made = path.with_suffix(".stl")
        command = ["openscad", "--hardwarnings", "-D", f"$fn={segments}", "-o", str(made), str(path)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if done.returncode or "ERROR" in done.stderr:
            raise ValueError(done.stderr.strip()[:200])
        return np.asarray(trimesh.load_mesh(made, process=False).triangles)
    part = runpy.run_path(str(path))["part"]
    if not part.is_valid:
        raise ValueError("the solid is not valid")
    vertices, triangles = part.tessellate(1e-3, 0.15)
    return np.array([tuple(each) for each in vertices])[np.array(triangles)]


def triangles_of(result: Result) -> np.ndarray:
    return to_mesh(result.solid).corners * MILLIMETRES


def distance(one: np.ndarray, other: np.ndarray, far: float) -> float:
    """From corners and centres of each one's triangles, thinned evenly. It is measured only up to `far`."""
    size, farthest = diagonal(one.reshape(-1, 3)), 0.0
    for own, target in ((one, other), (other, one)):
        points = np.vstack([np.unique(own.reshape(-1, 3), axis=0), own.mean(axis=1)])
        target = target[trimesh.triangles.nondegenerate(target, height=1e-8 * size)]
        low, high = target.min(axis=1) - far * size, target.max(axis=1) + far * size
        for chunk in np.array_split(
            points[np.unique((points * 40 / size).round(), axis=0, return_index=True)[1]], 20
        ):
            within = [(chunk[:, [k]] > low[:, k]) & (chunk[:, [k]] < high[:, k]) for k in range(3)]
            rows, near = np.nonzero(within[0] & within[1] & within[2])
            gaps = np.full(len(chunk), far * size)
            if len(rows):
                closest = trimesh.triangles.closest_point(target[near], chunk[rows])
                np.fmin.at(gaps, rows, norms(closest - chunk[rows]))
            farthest = max(farthest, gaps.max(initial=0))
    return farthest / size


def edited(result: Result, name: Name, ratio: float) -> Result:
    """With a variable or a size multiplied. Raises Free2CADError if the part can then not be made."""
    program = result.program
    if name.operation:
        index = [each.id for each in program.operations].index(name.operation)
        program = edits.set_size(result, index, name.name, result.outcomes[index].sizes[name.name] * ratio)
    else:
        (own,) = (each for each in result.resolved.variables if each.name == name.name)
        program = set_variable(program, replace(own, value=own.value * ratio, formula=""))
    new = work_out(program, result.segments)
    if any(each.problem for each in new.outcomes) or new.solid.is_empty():
        raise Free2CADError("The part cannot be made.")
    return new


def trials(
    program: Program, path: Path, most: int | None = None, only: tuple[str, ...] | None = None
) -> Iterator[Trial]:
    """The script as it is, and with each parameter, or `most` of them, a fifth larger or else smaller.

    Last, with all those changes at once, but for any that the script warns of.
    """
    (language, text_of), segments = WRITERS[path.suffix], SEGMENTS[path.suffix]
    try:
        script, result = script_of(program, language), attach(program, segments)
    except Free2CADError as error:
        yield Trial("", np.inf, failure=f"{REFUSED} with {error}")
        return
    text, far = text_of(script), 2.5 * LIMITS[path.suffix]

    def tried(code: str, here: Result, parameter: str = "", approximate: bool = False) -> Trial:
        approximate |= DOUBTFUL in code
        path.write_text(code, encoding="utf-8")
        change = distance(triangles_of(result), triangles_of(here), far) if parameter else 0.0
        try:
            return Trial(
                parameter, distance(triangles_of(here), run(path, segments), far), change, approximate
            )
        except Exception as error:
            return Trial(parameter, far, change, approximate, repr(error)[:200])

    yield tried(text, result)
    lines = {name: re.search(rf"^{name} = (-?[\d.]+)\b(;?(  .*)?)$", text, re.M) for name in script.sizes}
    numbers = {name: line for name, line in lines.items() if line and float(line[1])}
    together, all_changed, names = result, text, list[str]()
    for name in np.random.default_rng(0).permutation(list(numbers))[:most].tolist() if only is None else only:
        line, value = numbers[name], float(numbers[name][1])
        is_count = re.search(r"(count|count_2|sides)$", name)
        for new in (value + 1, value - 1) if is_count else (value * 1.2, value * 0.8):
            change = f"\n{line[0]}\n", f"\n{name} = {new:.12g}{line[2]}\n"
            with suppress(Free2CADError):
                here = edited(result, script.sizes[name], new / value)
                yield tried(text.replace(*change), here, name, APPROXIMATE in line[2])
                with suppress(Free2CADError):
                    if APPROXIMATE not in line[2]:
                        together = edited(together, script.sizes[name], new / value)
                        all_changed, names = all_changed.replace(*change), [*names, name]
                break
    if len(names) > 1:
        yield tried(all_changed, together, " and ".join(names))


def verdict(trial: Trial, limit: float) -> str:
    if trial.failure:
        return REFUSED if trial.failure.startswith(REFUSED) else "fails" + ", as it warns" * trial.approximate
    if trial.error <= limit:
        return "agrees"
    return "differs, as it warns" if trial.approximate else "differs"


def compare(programs: dict[str, Program], ending: str, most: int | None) -> None:
    """Edits are tried only where the script agrees as it is written."""
    written, changed, limit, seen = Counter[str](), Counter[str](), LIMITS[ending], 0
    with tempfile.TemporaryDirectory() as folder:
        for name, program in programs.items():
            for trial in trials(program, Path(folder, f"part{ending}"), most):
                found = verdict(trial, limit)
                (changed if trial.parameter else written)[found] += 1
                seen += found == "agrees" and trial.change > 2 * limit
                if found != "agrees":
                    details = trial.failure or f"{trial.error:.2%}"
                    print(
                        f"{name}{ending} {trial.parameter}: {found}: {details}", file=sys.stderr, flush=True
                    )
                    if not trial.parameter:
                        break
    print(f"{ending}, within {limit:.1%}. As written: {dict(written)}. Edited: {dict(changed)}.")
    print(f"Of the edits that agree, {seen} move the surface by more than twice that.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--edits", type=int, help="the most parameters to change in each script")
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="programs, in place of random ones")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    programs = {path.stem: read_program(path) for path in options.files}
    programs = programs or {str(seed): random_program(seed) for seed in seeds}
    for ending in options.formats:
        compare(programs, ending, options.edits)


if __name__ == "__main__":
    main()
