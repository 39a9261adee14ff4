"""Time the Blender half without a window: python -m benchmarks.blender_speed

Each row gives wall time and, beside it, this process's CPU time, which other load disturbs less.
"""

from __future__ import annotations

import math
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import bpy

import free2cad_addon

if TYPE_CHECKING:  # imported late, so that enabling is timed from cold
    from free2cad_addon.cad.program import Program

Times = list[tuple[float, float]]


def timed(action: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return 1e3 * (time.perf_counter() - wall), 1e3 * (time.process_time() - cpu)


def report(name: str, times: Times, goal: str = "", pick: Callable = statistics.median) -> None:
    wall, cpu = (pick(column) for column in zip(*times, strict=True))
    print(f"| {name} | {wall:.1f} | {cpu:.1f} | {goal} |", flush=True)


def plate(count: int) -> Program:
    """A plate with rows of round holes, square bosses and pockets on it."""
    from free2cad_addon.cad.profile import Circle, Profile, Rectangle
    from free2cad_addon.cad.program import Extrusion, Plane, Program

    side, pitch, top = math.ceil(math.sqrt(count - 1)), 0.025, Plane((0, 0, 0.01))
    operations = [Extrusion("add", Plane(), Profile(Rectangle((0, 0), side * pitch, side * pitch)), 0.01)]
    for index in range(count - 1):
        row, column = divmod(index, side)
        centre = ((column - (side - 1) / 2) * pitch, (row - (side - 1) / 2) * pitch)
        square = Profile(Rectangle(centre, 0.01, 0.012))
        kinds = (
            Extrusion("subtract", top, Profile(Circle(centre, 0.005)), 0.01, "through_all"),
            Extrusion("add", top, square, 0.007),
            Extrusion("subtract", top, square, 0.004),
        )
        operations.append(kinds[index % 3])
    return Program(tuple(operations))


def staged(count: int) -> bpy.types.Object:
    import numpy as np

    from free2cad_addon.blender import parts, stack

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    part = stack.create(bpy.context.collection, plate(count), np.eye(4))
    parts.activate(bpy.context, part)
    return part


def edits(count: int, goal: str) -> None:
    """From setting the property to Blender's having evaluated the part."""
    part = staged(count)

    def edit(index: int, depth: float) -> None:
        part.free2cad.operations[index].depth = depth
        bpy.context.view_layer.update()

    for name, index in (("the base, which moves every tool", 0), ("a boss", 2)):
        times = [timed(partial(edit, index, 0.011 + step / 2e3)) for step in range(11)]
        report(f"Edit {name}; {count} operations, {part.modifiers[0].solver}", times, goal)
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("stl", "step"):
            export = partial(bpy.ops.free2cad.export_part, filepath=str(Path(folder, f"part.{ending}")))
            report(f"Export {ending.upper()}; {count} operations", [timed(export) for _ in range(3)])
    report(f"Set Size; {count} operations", [timed(partial(bpy.ops.free2cad.set_size, size=0.3))])
    report(f"Apply; {count} operations", [timed(bpy.ops.free2cad.apply)])


def drawing(count: int) -> None:
    from free2cad_addon.blender import parts, preview

    part = staged(count)
    sketch = partial(bpy.ops.free2cad.sketch_from_model, hidden_lines=True, strokes=20 * count, looseness=0.1)
    report(f"Sketch from Model; {count} operations", [timed(sketch)])
    pencil = bpy.context.view_layer.objects.active
    bpy.data.objects.remove(part)
    parts.activate(bpy.context, pencil)
    preview.warm_up("auto")
    ticks = [timed(partial(preview.current.refresh, bpy.context, pencil))]
    while preview.current.is_working:
        ticks.append(timed(preview.current.step))
    report(f"Longest of the preview's {len(ticks)} pauses; {count} operations", ticks, "50", max)
    report(f"Parse; {count} operations", [timed(bpy.ops.free2cad.parse_sketch)])


def main() -> None:
    print(f"| Blender {bpy.app.version_string} | Wall, ms | CPU, ms | Goal, ms |\n|---|---|---|---|")
    report("Enable the add-on", [timed(free2cad_addon.register)], "100")
    try:
        edits(10, "30")
        edits(50, "300")
        drawing(3)
        drawing(10)
    finally:
        free2cad_addon.unregister()


if __name__ == "__main__":
    main()
