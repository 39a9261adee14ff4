"""Build the parts in examples/parts through Blender's operators, and draw them: python -m
examples.make_parts"""

from __future__ import annotations

from io import BytesIO
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

import free2cad_addon as f2c
from free2cad_addon.blender import parts
from free2cad_addon.blender.stack import editing, store
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Revolution, Sweep
from free2cad_addon.cad.operation import Operation
from free2cad_addon.cad.profile import Outline, Profile, Slot
from free2cad_addon.formats.write import DEFAULT_VIEW
from free2cad_addon.formats.write.report import OVERSAMPLING, PANEL, report

FOLDER = Path(__file__).parent
MM, UPRIGHT = 0.001, Plane(u=(1, 0, 0), v=(0, 0, 1))
ops = bpy.ops.free2cad


def at(*millimetres: float) -> list[float]:
    return [each * MM for each in millimetres]


def name_it(name: str, **sizes: float | str) -> None:
    """Name the active entry, and type millimetres or formulas into it."""
    entry = parts.active_entry(bpy.context.object)
    entry.name = name
    for size, value in sizes.items():
        ops.set_formula(dimension=size, formula=value if isinstance(value, str) else f"{value} mm")


def begin_with(operation: Operation) -> None:
    parts.activate(bpy.context, store.create(bpy.context.collection, f2c.Program((operation,)), np.eye(4)))


def housing() -> None:
    ops.add_operation(shape="BOX", new_part=True)
    ops.set_variable(name="bearing", formula="22 mm")
    name_it("Plate", width="bearing + 34 mm", height="Plate.width", depth=6, rounding=8)
    ops.add_operation(shape="CYLINDER", side="TOP")
    name_it("Boss", diameter="bearing + 12 mm", depth=12, taper="5 deg")
    ops.fillet(at=at(17, 0, 6), radius=3 * MM)
    ops.add_hole(at=at(0, 0, 18), style="COUNTERBORE")
    name_it("Seat", diameter=14, head_diameter="bearing", head_depth=7)
    ops.chamfer(at=at(11, 0, 18), distance=MM)
    ops.add_hole(at=at(20, 20, 6), style="COUNTERSINK", screw="M4")
    ops.mirror(axes={"X", "Y"})


def knob() -> None:
    half = np.array([(0, 0), (8, 0), (8, 9), (18, 12), (18, 22), (0, 24)]) * MM
    begin_with(Revolution("add", UPRIGHT, Profile(Outline.through(half, np.array([0, 0, 0, 0, 0.05, 0])))))
    ops.fillet(at=at(18, 0, 22), radius=2 * MM)
    ops.add_hole(at=at(0, 0, 0))
    name_it("Shaft", diameter=6, depth=16)
    ops.add_hole(at=at(0, -8, 4.5), screw="M3", fit="TAPPING")
    parts.active_entry(bpy.context.object).extent = "TO_NEXT"
    ops.add_hole(at=at(0, 7, 0))
    name_it("Flute", diameter=6, x=0, y=-19.5)
    ops.pattern(style="CIRCLE", count=(12, 1), at=at(18, 0, 15))


def box() -> None:
    ops.add_operation(shape="BOX", new_part=True)
    ops.set_variable(name="wall", formula="2.4 mm")
    name_it("Case", width=72, height=48, depth=30)
    ops.fillet(at=at(36, 24, 15), radius=7 * MM, pick="PARALLEL")
    ops.chamfer(at=at(0, 0, 0), distance=1.5 * MM, pick="FACE")
    ops.shell(closed=True)
    name_it("Walls", thickness="wall")
    ops.split_lid(at=at(36, 0, 22))
    ops.add_operation(shape="SLOT", mode="SUBTRACT", at=at(-20, -24, 11))
    name_it("Vent", width=3, height=12, left=14.5, bottom=6)
    parts.active_entry(bpy.context.object).extent = "TO_NEXT"
    ops.pattern(style="GRID", count=(6, 1), spacing=at(8, 0))
    ops.add_operation(shape="CYLINDER", at=at(24, 12, 2.4))
    name_it("Post", diameter=7, depth=14)
    ops.add_hole(at=at(24, 12, 16.4), screw="M3", fit="TAPPING")
    name_it("Pilot", depth=10)
    bpy.context.object.free2cad.active_index -= 1
    ops.mirror(axes={"X", "Y"})


def handle() -> None:
    path = tuple((x * MM, y * MM) for x, y in ((-40, 4), (-40, 30), (40, 30), (40, 4)))
    ops.add_operation(shape="SLOT", new_part=True)
    name_it("Foot", width=124, height=24, depth=4)
    part = bpy.context.object
    bar = Sweep("add", UPRIGHT, Profile(Slot((0, 0), 8 * MM, 14 * MM)), path, bend=16 * MM, name="Bar")
    editing.add(part, editing.begin(part), bar)
    ops.fillet(at=at(44, 0, 4), radius=2 * MM)
    ops.fillet(at=at(-44, 0, 4), radius=2 * MM)
    ops.add_hole(at=at(54, 0, 4), style="COUNTERSINK", screw="M4")
    ops.mirror(axes={"X"})


def main() -> None:
    side, builders = PANEL // OVERSAMPLING, (housing, knob, box, handle)
    page = Image.new("RGB", (side * len(builders), side))
    for number, build in enumerate(builders):
        bpy.ops.wm.read_homefile(use_empty=True)
        build()
        ops.export_part(filepath=str(path := FOLDER / "parts" / f"{build.__name__}.json"))
        page.paste(
            Image.open(BytesIO(report(f2c.read_program(path), DEFAULT_VIEW, None))), (number * side, 0)
        )
    page.reduce(2).save(FOLDER.parent / "docs" / "images" / "parts.png")


if __name__ == "__main__":
    f2c.register()
    try:
        main()
    finally:
        f2c.unregister()
