"""The work on one input file."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..cad.bodies import bounds
from ..cad.evaluation import Result, attach
from ..cad.geometry import scaling
from ..cad.program import Program
from ..cad.transforms import transformed_program
from ..errors import Free2CADError
from ..formats.finished import SEGMENTS, finished, title_of
from ..formats.read import read, read_mesh
from ..formats.table import millimetres, table
from ..formats.write import DEFAULT_VIEW, export, write_sketch
from ..parsing.model import Model
from ..sketch.camera import Camera


@dataclass(frozen=True)
class Job:
    source: Path
    targets: tuple[Path, ...]
    options: Namespace

    def files_for(self, target: Path) -> list[Path]:
        """The target itself, or a numbered file for each view."""
        views = vars(self.options).get("views", 1)
        numbered = [target.with_stem(f"{target.stem}-{rank}") for rank in range(1, views + 1)]
        return numbered if views > 1 else [target]


@dataclass
class Outcome:
    summary: str = ""  # one line
    details: str = ""
    written: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def write(self, target: Path, writer: Callable[[Path], None]) -> None:
        """A format that refuses the part does not cost the user the others."""
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            writer(target)
            self.written.append(target)
        except Free2CADError as error:
            self.errors.append(str(error))
        except OSError as error:
            self.errors.append(f"Cannot write {target}: {error.strerror}.")


def parse_job(job: Job) -> Outcome:
    options, content = job.options, read(job.source)
    if isinstance(content, Program):
        model, sketch, how = Model(content, DEFAULT_VIEW), None, ""
    else:
        from ..parsing.parse import parse

        model = parse(content, **{name: vars(options)[name] for name in ("device", "networks", "regularise")})
        sketch, how = content, f"; networks on {model.provider}" if model.provider else "; no networks"

    result = attach(model.program, SEGMENTS)
    if result.solid.is_empty():
        finished(model.program)  # which says why
    sides = np.ptp(bounds(result.solid), axis=0)
    if options.size:
        scale = options.size / sides.max()
        model, sides = _scaled(model, scale), sides * scale
        result = attach(model.program, SEGMENTS)
    count = len(model.operations)
    summary = f"{count} operation{'s' * (count != 1)}, {' x '.join(map(millimetres, sides))} mm{how}"
    outcome = Outcome(summary, table(result, model.doubtful), warnings=_doubts(model) + _problems(result))
    index = options.operation - 1 if options.operation else None
    chosen = {"face": options.face, "operation": index, "sketch": sketch}
    for target in job.targets:
        if target.suffix.lower() == ".blend":
            outcome.write(target, partial(_save_blend, model.program))
        else:
            outcome.write(target, partial(export, model, **chosen))
    return outcome


def draw_job(job: Job) -> Outcome:
    from ..drawing.draw import draw_views

    names = ("strokes", "hidden_lines", "looseness", "seed", "device")
    views = job.options.views
    mesh = read_mesh(job.source, job.options.unit, job.options.up)
    drawings = draw_views(mesh, views, **{name: vars(job.options)[name] for name in names})
    outcome = Outcome(f"{', '.join(str(len(drawing.sketch.strokes)) for drawing in drawings)} strokes")
    outcome.warnings = list(dict.fromkeys(warning for drawing in drawings for warning in drawing.warnings))
    if len(drawings) < views:
        outcome.warnings.append(f"Only {len(drawings)} of the part's views differ.")
    for rank, drawing in enumerate(drawings):
        for target in job.targets:
            outcome.write(job.files_for(target)[rank], partial(write_sketch, drawing))
    return outcome


def _doubts(model: Model) -> list[str]:
    doubts = list(model.warnings)
    if model.unexplained:
        listed = ", ".join(map(str, model.unexplained[:10])) + ", ..." * (len(model.unexplained) > 10)
        doubts.append(f"No operation explains these strokes, counted from 0: {listed}.")
    if not model.sure:
        doubts.append("Check the result, as the drawing may mean something else: -o check.png shows it.")
    return doubts


def _problems(result: Result) -> list[str]:
    problems = {f"the variable {name}": problem for name, problem in result.variable_problems.items()}
    problems |= {title_of(result, index): result.problem_of(index) for index in range(len(result.outcomes))}
    return [f"In {where}: {problem}" for where, problem in problems.items() if problem]


def _scaled(model: Model, scale: float) -> Model:
    """About the origin, so that the part stays on the ground; and the camera with it."""
    camera = Camera(model.camera.matrix @ scaling(1 / scale))
    return replace(model, program=transformed_program(model.program, scaling(scale)), camera=camera)


def _save_blend(program: Program, target: Path) -> None:
    if find_spec("bpy") is None:
        raise Free2CADError("A .blend needs Blender's bpy. Install the [blend] extra, or import the .json.")
    from ..blender.blendfile import save_blend

    save_blend(program, target)
