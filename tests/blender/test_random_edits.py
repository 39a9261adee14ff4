"""Seeded edit sequences through the panel's properties and operators."""

import math

import bpy
import numpy as np
import pytest
from scenes import on, part_of, solid_of, use_solver

from free2cad_addon.blender import parts
from free2cad_addon.blender.stack import store
from free2cad_addon.cad.profile import Circle, Outline, Rectangle, RegularPolygon
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build

SEQUENCES, BATCHES, EDITS = 200, 4, 4  # Blender 4 runs half of the batches, and Blender 5 the others


def random_program(rng):
    width, height, depth = rng.uniform(2, 5, 3)
    wedge = Outline.through(np.array([[-width, -height], [width, -height], [width, 0], [-width, height]]) / 2)
    outer = wedge if rng.random() < 0.3 else Rectangle((0, 0), width, height)
    operations = [on((0, 0, 1), 0, "add", outer, depth)]
    faces = [((0, 0, 1), depth, 0), ((1, 0, 0), width / 2, depth / 2), ((0, -1, 0), height / 2, depth / 2)]
    for _ in range(rng.integers(1, 4)):
        normal, offset, middle = faces[rng.integers(3)]
        x, y, size = rng.uniform(-0.8, 0.8), middle + rng.uniform(-0.8, 0.8), rng.uniform(0.2, 0.8)
        flush = Rectangle((((height if normal[0] else width) - size) / 2, y), size, 1)
        loop = [Circle((x, y), size), Rectangle((x, y), size, 1), RegularPolygon((x, y), size, 5), flush]
        mode, extent = [("add", "blind"), ("subtract", "blind"), ("subtract", "through_all")][rng.integers(3)]
        operations.append(on(normal, offset, mode, loop[rng.integers(4)], rng.uniform(0.3, 5), extent))
    return Program(tuple(operations))


def random_edit(part, rng):
    ops, entries = bpy.ops.free2cad, part.free2cad.operations
    part.free2cad.active_index = rng.integers(len(entries))
    entry = parts.active_entry(part)
    choice = rng.choice(["size"] * 5 + ["place"] * 2 + ["option"] * 2 + ["stack"] * 2)
    if choice == "size":
        owner, name = entry, rng.choice(["depth", "width", "height", "diameter", "length"])
        if name == "length":
            owner, name = (
                (entry.edges[rng.integers(len(entry.edges))], name) if entry.edges else (entry, "depth")
            )
        setattr(owner, name, getattr(owner, name) * rng.uniform(0.5, 2) or 1)
    elif choice == "place":
        name = rng.choice(["x", "y", "rotation", "left", "top"])
        setattr(entry, name, rng.choice([0, rng.uniform(-1, 1)]))
    elif choice == "option":
        options = [("mode", "ADD"), ("mode", "SUBTRACT"), ("enabled", not entry.enabled), ("sides", 6)]
        options += [("extent", "THROUGH_ALL"), ("extent", "TO_NEXT")]
        setattr(entry, *options[rng.integers(len(options))])
    elif (action := rng.integers(5)) == 0:
        ops.duplicate_operation()
    elif action == 1 and len(entries) > 1:
        ops.delete_operation()
    elif action == 2 and not build(store.read(part)).is_empty():
        ops.add_operation(shape="CYLINDER", mode=rng.choice(["ADD", "SUBTRACT"]), side="RIGHT")
    else:
        ops.move_operation(direction=rng.choice(["UP", "DOWN"]))


@pytest.mark.parametrize("batch", range(bpy.app.version[0] % 2, BATCHES, 2))
def test_the_mesh_is_closed_and_has_the_volume_of_the_program(batch):
    for seed in range(batch, SEQUENCES, BATCHES):
        rng = np.random.default_rng(seed)
        part = part_of(random_program(rng))
        part.location, part.rotation_euler = (
            rng.uniform(-5, 5, 3),
            rng.uniform(0, math.pi, 3) * (seed % 3 > 0),
        )
        for _ in range(EDITS):
            random_edit(part, rng)
        if seed % 7 == 0:  # as on builds with no Manifold solver
            use_solver(part, "EXACT")
        solid = solid_of(part)
        assert "no " in part.free2cad.error or not part.free2cad.error, seed  # a circle has no width
        assert solid.volume() == pytest.approx(store.result_of(part).solid.volume(), rel=1e-3, abs=0.02), seed
        bpy.ops.object.delete()
