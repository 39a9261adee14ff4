"""Running a program."""

import subprocess
import sys

import numpy as np
import pytest
from manifold3d import Manifold

from benchmarks.plates import perforated_plate
from free2cad_addon.cad.evaluation import attach
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Profile, Rectangle
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import apply, build
from free2cad_addon.cad.tools import batches, boxes_of

LABELS = """
from benchmarks.plates import perforated_plate
from free2cad_addon.cad.solid import build, triangles_of
print(sorted(set(triangles_of(build(perforated_plate(5)))[1].tolist())))
"""


def jumble(seed):
    """Boxes on a coarse grid, so that many overlap or touch and their order matters."""
    rng = np.random.default_rng(seed)
    boxes = (
        Extrusion(mode, Plane((0, 0, z)), Profile(Rectangle((x, y), 2, 4)), 2.0, enabled=rng.random() < 0.9)
        for mode, (x, y, z) in zip(
            rng.choice(["add", "subtract"], 30), rng.integers(0, (14, 14, 3), (30, 3)), strict=True
        )
    )
    return Program(tuple(boxes))


@pytest.mark.parametrize("seed", range(10))
def test_batches_give_the_solid_of_one_operation_after_another(seed):
    program, in_turn = jumble(seed), Manifold()
    for index, operation in enumerate(program.operations):
        in_turn = apply(in_turn, operation, index) if operation.enabled else in_turn
    for solid in (build(program), attach(program).solid):
        assert (solid ^ in_turn).volume() == pytest.approx(in_turn.volume()) == solid.volume()


def test_features_that_lie_apart_share_a_boolean():
    tools = attach(perforated_plate(41)).tools
    assert [len(batch) for batch in batches([tool.mode for tool in tools], boxes_of(tools))] == [21, 20]


def test_the_first_solid_of_a_process_knows_each_triangles_operation():
    printed = subprocess.run([sys.executable, "-c", LABELS], capture_output=True, text=True, check=True)
    assert printed.stdout.strip() == "[0, 1, 2, 3, 4]"
