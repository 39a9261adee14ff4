"""Editing on the model: handles, formulas, and Shift for more."""

import math

import bpy
import driver as do
import numpy as np
from driver import MM
from everyday import at


def entries():
    return do.active().free2cad.operations


def block():
    """60 x 40 x 10 mm."""
    with do.here():
        bpy.ops.free2cad.new_sketch()
        bpy.ops.free2cad.add_operation(shape="BOX", new_part=True)
        bpy.ops.wm.tool_set_by_id(name="free2cad.edit_on_model")
    yield from do.wait()
    yield from do.fill(60, 40, 10)


def pull(kind, start, end):
    grip = do.grip(kind, at(*start))
    way = do.on_screen(at(*end)) - do.on_screen(at(*start))
    yield from do.drag([grip, grip + way / 2, grip + way], hover=1)


def start(operator):
    with do.here():
        getattr(bpy.ops.free2cad, operator)("INVOKE_DEFAULT", True)
    yield


def handles():
    yield from block()
    yield from pull("depth", (0, 0, 10), (0, 0, 16.1))
    do.near(entries()[0].depth, 16 * MM, 1e-5)
    yield from do.key("Z", ctrl=True)
    do.near(entries()[0].depth, 10 * MM, 1e-5)
    yield from pull("corner", (30, -20, 10), (25.1, -23.1, 10))
    assert np.allclose(do.active().dimensions, np.array([55, 43, 10]) * MM)

    yield from do.click(do.label("depth"))
    yield from do.type_text("nothing")
    yield from do.shot("wrong-formula")
    assert "nothing" in do.module("blender.ui.pointer").current.typing.error
    yield from do.key("ESC")
    yield from do.click(do.label("depth"))
    yield from do.type_text("gauge=8")
    do.near(do.active().free2cad.variables["gauge"].value, 8 * MM, 1e-5)

    yield from start("add_hole")
    yield from do.click(do.on_screen(at(-15, 10, 8)), shift=True)
    assert do.measure(do.active())[1] == 1
    do.send("MOUSEMOVE", "NOTHING", do.on_screen(at(15, 10.3, 8)))
    yield from do.shot("snapping", park=False)
    yield from do.click(do.on_screen(at(15, 10.3, 8)))
    yield from do.fill(6)
    assert [round(each.diameter / MM, 4) for each in entries()[1:]] == [6, 6]
    do.near(entries()[1].y, entries()[2].y, 1e-5)
    yield from pull("place", (15, 10, 8), (0.3, -0.3, 8))
    do.near(entries()[2].left, entries()[2].right, 1e-5)
    yield from do.click(do.on_screen(at(20, -12, 8)))
    yield from do.click(do.on_screen(at(-17, 12, 6.3)), shift=True)
    assert [each.chosen for each in entries()] == [True, True, False]

    sharp = do.measure(do.active())[0]
    yield from start("fillet")
    yield from do.click(do.on_screen(at(5, -21.2, 8)), shift=True)
    assert len(entries()) == 4
    yield from do.key("ESC")
    assert len(entries()) == 3
    yield from do.pick("Fillet", at(5, -21.2, 8))
    yield from do.fill(2)
    yield from do.click(do.on_screen(at(5, 21.2, 8)), shift=True)
    do.near((sharp - do.measure(do.active())[0]) / MM**3, 2 * 55 * 4 * (1 - math.pi / 4), 0.05)


STEPS = [handles]
