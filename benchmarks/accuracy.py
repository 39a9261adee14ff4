"""The parser's accuracy and speed on fresh generated drawings: python -m benchmarks.accuracy

Prints a Markdown table. No seed used here is used in training.
"""

from __future__ import annotations

import argparse
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
from manifold3d import Manifold
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from free2cad_addon.cad.bodies import bounds
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.hand import Hand
from free2cad_addon.errors import Free2CADError
from free2cad_addon.parsing import windows
from free2cad_addon.parsing.model import Model
from free2cad_addon.parsing.parse import parse
from free2cad_addon.parsing.search import greedy, rework
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.sketch import Sketch
from models.drawings import Drawing, Manner, draw_program, everyday_manner, random_drawing, rough_hand
from models.engineered import engineered_program
from models.finished import FINISHES, finished_program, turned_program
from models.programs import Style, any_view, random_program, random_view

from .plates import crowded_plate
from .sameness import same_shape, same_solid

SEED = 9002


@dataclass(frozen=True)
class Suite:
    counts: range
    style: Style = "paper"
    hidden_lines: bool = True
    rough: bool = False
    perspective: float = 0.0  # the share of drawings
    camera: bool = True  # the parser is told the view
    camera_error: float = 0.0  # degrees
    spare_operations: int = 2
    plate: bool = False  # a grid of bosses and holes, which is read in windows
    kind: str = ""  # of everyday_manner, which then takes the place of the manner above
    engineered: bool = False  # a symmetric part, from anywhere in front of it
    finishes: tuple[
        str, ...
    ] = ()  # of a block, in turn; or "turned". Two in five are tidy, and the rest natural
    on_part: bool = False  # only the last operation is drawn, on the part that the others make


MIXED = range(1, 6)
SUITES = {
    **{f"{count}-operation": Suite(range(count, count + 1), spare_operations=0) for count in MIXED},
    "long": Suite(range(6, 13), perspective=0.3),
    "visible": Suite(MIXED, hidden_lines=False, perspective=0.5),
    "rough": Suite(MIXED, rough=True, perspective=0.5),
    "natural": Suite(MIXED, hidden_lines=False, rough=True, perspective=0.5),
    "machined": Suite(range(1, 4), "machined"),
    "camera-right": Suite(range(1, 4)),
    "camera-off": Suite(range(1, 4), camera_error=10),
    "no-camera": Suite(range(1, 4), hidden_lines=False, rough=True, perspective=0.5, camera=False),
    "by-eye": Suite(range(1, 2), kind="by-eye", engineered=True, camera=False),
    "loose": Suite(range(1, 5), kind="by-eye"),
    "loose-no-camera": Suite(range(1, 5), kind="by-eye", camera=False),
    "drafted": Suite(range(1, 4), kind="drafted"),
    "scaffold": Suite(range(1, 4), kind="scaffold"),
    "on-a-part": Suite(range(2, 6), on_part=True),
    "turned": Suite(range(1, 2), finishes=("turned",)),
    "finished": Suite(range(1, 2), finishes=FINISHES),
    "crowded": Suite(range(15, 40), perspective=0.5, plate=True),
    "crowded-visible": Suite(range(15, 40), hidden_lines=False, perspective=0.5, plate=True),
}
ABLATIONS = ("none", "no-networks", "no-search", "no-correction", "no-window")


@dataclass(frozen=True)
class Case:
    drawing: Drawing
    sketch: Sketch  # as the parser is given it
    groups: np.ndarray  # each stroke's operation, or -1
    most_operations: int
    context: Program | None = None

    def parse(self, networks: bool = True) -> Model | None:
        try:
            return parse(self.sketch, device="cpu", context=self.context, networks=networks)
        except Free2CADError:
            return None

    def is_right(self, model: Model | None) -> bool:
        if model is None or len(model.operations) > self.most_operations:
            return False
        truth = build(self.drawing.program)
        if self.sketch.camera is None or self.drawing.manner.by_eye > 0.01:
            return same_shape(truth, build(model.program))
        return same_solid(truth, _turned_back(model, self.drawing))


def case(name: str, index: int) -> Case:
    suite = SUITES[name]
    # The two camera suites share their drawings.
    seed = zlib.crc32(name.removesuffix("right").removesuffix("off").encode())
    rng = np.random.default_rng([SEED, seed, index])
    hand = rough_hand(rng, 1.1) if suite.rough else Hand(0.7, lopsidedness=1.5)
    perspective = bool(rng.random() < suite.perspective)
    manner = Manner(hand, float(suite.hidden_lines), not suite.rough, perspective, 2 * suite.rough)
    count = suite.counts[index % len(suite.counts)]
    if suite.plate:
        drawing = draw_program(rng, crowded_plate(rng, count), random_view(rng), manner)
    elif suite.finishes:
        finish = suite.finishes[index % len(suite.finishes)]
        program = turned_program(rng) if finish == "turned" else finished_program(rng, finish)
        manner = manner if rng.random() < 0.4 else Manner(rough_hand(rng, 1.1), 0.0, False)
        drawing = draw_program(rng, program, abs(random_view(rng)) * [1, -1, 1], manner)
    elif suite.kind:
        back = any_view(rng, np.array([1, -1])) if suite.engineered else random_view(rng)
        program = engineered_program(rng) if suite.engineered else random_program(rng, count, back)
        drawing = draw_program(rng, program, back, everyday_manner(rng, back, suite.kind))
    else:
        drawing = random_drawing(rng, count, manner, suite.style)
    sketch, groups, context = drawing.sketch, np.array(drawing.stroke_groups()), None
    if suite.camera_error:
        sketch = _misaimed(drawing, suite.camera_error, rng)
    if not suite.camera:
        sketch = replace(sketch, camera=None)
    if suite.on_part:
        context = Program(drawing.program.operations[:-1])
        groups[groups < count - 1] = -1
        sketch = sketch.only(np.flatnonzero(groups >= 0))
    return Case(drawing, sketch, groups, len(drawing.program.operations) + suite.spare_operations, context)


def _misaimed(drawing: Drawing, degrees: float, rng: np.random.Generator) -> Sketch:
    """The sketch with its camera orbited about the part, in a random mix of sideways and up or down."""
    camera, lean = drawing.sketch.camera, rng.uniform(0, 2 * np.pi)
    assert camera is not None
    right = np.cross([0, 0, 1], camera.back)
    tilt = Rotation.from_rotvec(right / np.linalg.norm(right) * degrees * np.sin(lean), degrees=True)
    turn, centre = np.eye(4), bounds(build(drawing.program)).mean(axis=0)
    turn[:3, :3] = (tilt * Rotation.from_euler("z", degrees * np.cos(lean), degrees=True)).as_matrix()
    turn[:3, 3] = centre - turn[:3, :3] @ centre
    return replace(drawing.sketch, camera=Camera(camera.matrix @ turn))


@contextmanager
def _without_refining() -> Iterator[None]:
    with (
        patch.object(greedy, "refine", lambda reading, *_: reading),
        patch.object(rework, "refine", lambda reading, *_: reading),
    ):
        yield


def ablated(ablation: str) -> AbstractContextManager[object]:
    """The parser with one of its parts taken out."""
    changes: dict[str, AbstractContextManager[object]] = {
        "no-search": patch.object(rework.Search, "rework", lambda _: iter(())),
        "no-correction": _without_refining(),
        "no-window": patch.object(windows, "body_among_features", lambda _: None),
    }
    return changes.get(ablation, nullcontext())


def _turned_back(model: Model, drawing: Drawing) -> Manifold:
    """The answer, turned about Z to be seen from the true side: a lone prism does not show its heading."""
    assert drawing.sketch.camera is not None
    true, found = (complex(*camera.back[:2]) for camera in (drawing.sketch.camera, model.camera))
    return build(model.program).rotate((0, 0, np.angle(true / found, deg=True)))


def _strokes_right(truth: np.ndarray, model: Model) -> int:
    table = [
        [(truth[list(op.strokes)] == group).sum() for op in model.operations]
        for group in range(truth.max() + 1)
    ]
    return int(np.array(table)[linear_sum_assignment(table, maximize=True)].sum()) if table else 0


def score(name: str, count: int, ablation: str) -> str:
    right, sure, seconds, strokes, labelled = [], [], [], 0, 0
    for index in range(count):
        each = case(name, index)
        start = time.process_time()
        model = each.parse(networks=ablation != "no-networks")
        seconds.append(time.process_time() - start)
        right.append(each.is_right(model))
        sure.append(bool(model and model.sure))
        strokes += _strokes_right(each.groups, model) if model else 0
        labelled += int((each.groups >= 0).sum())
    shares = np.mean(right), strokes / labelled, np.mean(sure), np.mean(np.array(sure) & ~np.array(right))
    figures = [f"{100 * share:.0f}" for share in shares] + [
        f"{1000 * t:.0f}" for t in np.percentile(seconds, [50, 95])
    ]
    return f"| {name} | {ablation} | {' | '.join(figures)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES)[:-2], help=" ".join(SUITES))
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--ablations", nargs="+", default=["none"], choices=ABLATIONS)
    arguments = parser.parse_args()
    print("| Suite | Ablation | Success % | Strokes % | Sure % | Wrong but sure % | Median ms | 95th ms |")
    print("|---" * 8 + "|")
    for name in arguments.suites:
        for ablation in arguments.ablations:
            with ablated(ablation):
                print(score(name, arguments.cases, ablation), flush=True)


if __name__ == "__main__":
    main()
