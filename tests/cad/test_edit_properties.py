"""What must hold for any edit of any part: seeded, on generated programs of every kind and on parsed ones."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import free2cad_addon as f2c
from benchmarks.random_programs import random_program
from free2cad_addon.cad import edits
from free2cad_addon.cad.evaluation import _known, attach, work_out
from free2cad_addon.cad.parameters import POSITIONS, size_of_name, split_name
from free2cad_addon.formats.program_json import program_json
from free2cad_addon.formats.program_reading import program_from_dict

EXAMPLES = Path(__file__).parents[2] / "examples"
PARTS = [*range(8), "anvil", "block", "bracket", "hammer"]


@cache
def part(key):
    if isinstance(key, int):
        return work_out(random_program(key))
    return attach(f2c.parse(f2c.read_sketch(EXAMPLES / f"{key}.json")).program)


def free_sizes(result):
    """Those that hold a number of their own, so that typing one changes nothing else about what is meant."""
    found = []
    for index, (own, outcome) in enumerate(zip(result.program.operations, result.outcomes, strict=True)):
        held, taken = {hold.size for hold in getattr(own, "holds", ())}, outcome.operation.given()
        stretches = bool(taken - {"depth"})
        for name, value in outcome.sizes.items():
            placing = split_name(name)[0] in POSITIONS[0] + POSITIONS[1]
            outline = "edge_1" in outcome.sizes and name != "depth"
            is_formula = isinstance(dict(own.typed).get(name), str) or edits.home_of(result, index, name) != (
                index,
                name,
            )
            free = (name in held and not stretches) if placing else name not in taken and not outline
            if value and free and not is_formula and size_of_name(name).unit == "length":
                found.append((index, name))
    return found


def typed(result, index, name, value):
    return work_out(edits.set_size(result, index, name, value))


def geometry(result):
    return [
        (each.sizes, [tool.body.mesh.vertices.tolist() for tool in each.tools]) for each in result.outcomes
    ]


@pytest.mark.parametrize("key", PARTS)
def test_edits_reversed_give_the_first_part_back_exactly(key):
    first, rng = part(key), np.random.default_rng(PARTS.index(key))
    sizes = free_sizes(first)
    chosen, result, undoing = [sizes[k] for k in rng.integers(len(sizes), size=5)], first, []
    for index, name in chosen:
        undoing.append((index, name, first.outcomes[index].sizes[name]))
        result = typed(result, index, name, undoing[-1][2] * rng.choice([0.02, 0.3, 0.8, 1.3, 6]))
    for place in rng.permutation(len(undoing)):
        result = typed(result, *undoing[place])
    _known.cache_clear()
    result = work_out(result.program)
    for (sizes, meshes), (wanted_sizes, wanted_meshes) in zip(geometry(result), geometry(first), strict=True):
        assert sizes == pytest.approx(wanted_sizes, abs=1e-14)
        assert len(meshes) == len(wanted_meshes)
    assert result.solid.volume() == pytest.approx(first.solid.volume(), rel=1e-9)


@pytest.mark.parametrize("key", PARTS)
def test_the_order_of_two_edits_does_not_matter(key):
    first, rng = part(key), np.random.default_rng(PARTS.index(key))
    sizes = free_sizes(first)
    for _ in range(2):
        pair = [sizes[k] for k in rng.choice(len(sizes), 2, replace=False)]
        one, other = ((k, name, first.outcomes[k].sizes[name] * rng.uniform(0.6, 1.5)) for k, name in pair)
        assert typed(typed(first, *one), *other).program == typed(typed(first, *other), *one).program


@pytest.mark.parametrize("key", PARTS)
def test_switching_off_and_on_or_moving_down_and_up_changes_nothing(key):
    first = part(key)
    for index in range(len(first.outcomes)):
        off = work_out(edits.set_option(first, index, "enabled", False))
        assert edits.set_option(off, index, "enabled", True) == first.program
    if (index := len(first.outcomes) - 1) > 0:
        back = work_out(edits.reordered(work_out(edits.reordered(first, 0, index)), index, 0))
        assert back.solid.volume() == pytest.approx(first.solid.volume(), rel=1e-9)


@pytest.mark.parametrize("key", PARTS)
def test_a_program_from_its_json_edits_as_the_original_does(key):
    first, rng = part(key), np.random.default_rng(PARTS.index(key))
    index, name = (sizes := free_sizes(first))[rng.integers(len(sizes))]
    read = attach(program_from_dict(json.loads(program_json(first.resolved))))
    value = 1.1 * first.outcomes[index].sizes[name]
    assert read.solid.volume() == pytest.approx(first.solid.volume(), rel=1e-9)
    assert typed(read, index, name, value).solid.volume() == pytest.approx(
        typed(first, index, name, value).solid.volume(), rel=1e-9
    )


@pytest.mark.parametrize("name", ["anvil", "block", "bracket", "hammer"])
def test_finding_references_leaves_a_parsed_solid_as_it_was(name):
    model = f2c.parse(f2c.read_sketch(EXAMPLES / f"{name}.json"))
    vertices, triangles = model.mesh()
    assert attach(model.program).solid.volume() == pytest.approx(
        np.linalg.det(vertices[triangles]).sum() / 6, rel=1e-4
    )
