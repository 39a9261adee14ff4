"""A plate, with the mouse: new sketch, draw, orbit, parse, drag a depth, draw a hole, undo, save."""

import math

import bpy
import driver as do
import numpy as np
from driver import MM

PLATE, BOSS, HOLE = 60 * 40 * 12, math.pi * 9**2 * 14, math.pi * 6**2 * 12  # in cubic millimetres


def plate():
    yield from do.press("New Sketch")
    yield from do.wait(6)
    pencil = do.active()
    assert pencil.mode == "PAINT_GREASE_PENCIL"
    assert bpy.context.scene.tool_settings.gpencil_paint.brush.name == "Free2CAD Pen"
    yield from do.shot("new-sketch")

    yield from do.draw(*do.box(np.array([-30, -20, 0]) * MM, np.array([30, 20, 12]) * MM))
    yield from do.draw(*do.cylinder(np.array([-16, 2, 12]) * MM, (0, 0, 14 * MM), 9 * MM))
    yield from do.draw(*do.cylinder(np.array([15, -3, 12]) * MM, (0, 0, -12 * MM), 6 * MM))
    yield from do.key("Z", ctrl=True)
    yield from do.key("Z", ctrl=True, shift=True)
    assert [stroke.view is not None for stroke in do.strokes(pencil)] == [True] * 20
    yield from do.preview()
    assert do.module("blender.pen.preview").current.ghosts
    assert len(bpy.data.objects) == 4
    yield from do.shot("plate-draw")

    drawn_from = do.region().data.perspective_matrix.copy()
    yield from do.orbit(70, 30)
    yield from do.parse()
    part = do.active()
    volume, holes = do.measure(part)
    do.near(volume / MM**3, PLATE + BOSS - HOLE, 0.05)
    assert (len(part.free2cad.operations), holes, pencil.mode) == (3, 1, "OBJECT")
    yield from do.press("Return to View")
    assert np.allclose(do.region().data.perspective_matrix, drawn_from, atol=1e-3)
    yield from do.shot("plate-parse")

    base, up = part.free2cad.operations[0], np.array([0, 20])
    depth, height = base.depth, part.dimensions.z
    tip = do.grip("depth")
    yield from do.drag([tip + i * up for i in range(4)], hover=2)
    yield from do.wait()
    do.near(do.active().dimensions.z - height, base.depth - depth, 1e-3)
    assert base.depth > depth + 5 * MM
    assert do.measure(part)[1] == 1
    thickened = base.depth
    yield from do.key("Z", ctrl=True)
    assert do.active().free2cad.operations[0].depth == depth
    yield from do.key("Z", ctrl=True, shift=True)
    part = do.active()
    base = part.free2cad.operations[0]
    yield from do.shot("plate-depth")

    yield from do.orbit(35, 20)
    yield from do.press("Keep Drawing")
    centre = np.array([-14 * MM, part.location.y - base.height / 2, thickened / 2])
    yield from do.draw(*do.cylinder(centre, (0, base.height, 0), 5 * MM))
    yield from do.preview()
    yield from do.shot("plate-keep-drawing")
    yield from do.parse()
    assert (do.active(), do.measure(part)[1], part.free2cad.operations[0].depth) == (part, 2, thickened)
    yield from do.shot("plate-second-hole")

    yield from do.key("Z", ctrl=True)
    assert do.measure(bpy.data.objects["Part"])[1] == 1
    yield from do.key("Z", ctrl=True, shift=True)
    assert do.measure(bpy.data.objects["Part"])[1] == 2
    with do.here():
        bpy.ops.wm.save_as_mainfile(filepath=str(do.OUT / "walkthrough.blend"), compress=True)


def drawing_aids():
    """Snapping, the eraser, the circle tool, cancelling and annotations, with the interface in Japanese."""
    view = bpy.context.preferences.view
    view.language, view.use_translate_new_dataname = "ja_JP", True
    yield from do.press("New Sketch")
    yield from do.wait(6)
    pencil = do.active()
    assert bpy.app.translations.pgettext_iface("Depth") != "Depth"
    pencil.free2cad_sketch.snap = True
    yield from do.draw(*do.box(np.array([-29, -21, 0]) * MM, np.array([31, 19, 10.5]) * MM))
    yield from do.draw(np.array([(-20, -45, 0), (20, -45, 0)]) * MM)
    with do.here():
        bpy.ops.wm.tool_set_by_id(name="builtin_brush.Erase")
    yield from do.wait(3)
    rub = [do.on_screen(np.array([0, y, 0]) * MM) for y in (-52, -48, -45, -42, -38, -45)]
    yield from do.drag(rub, hover=2)
    yield from do.preview()
    assert [stroke.view is not None for stroke in do.strokes(pencil)] == [True] * 14, len(do.strokes(pencil))
    with do.here():
        bpy.ops.wm.tool_set_by_id(name="builtin.circle")
    yield
    assert bpy.context.scene.tool_settings.gpencil_paint.brush.name == "Free2CAD Pen"
    corner = do.on_screen(np.array([0, 0, 10]) * MM) + np.array([-52, -30])
    yield from do.drag([corner + np.array([26, 15]) * step for step in range(5)])
    yield from do.key("RET")
    assert [stroke.view is not None for stroke in do.strokes(pencil)] == [True] * 15

    parser = do.module("blender.operators.parse")
    usual, parser.SLICE = parser.SLICE, 0  # one step to each redraw, to leave time for Esc
    yield from do.press("Parse")
    assert do.window().modal_operators
    yield from do.shot("progress")
    yield from do.key("ESC")
    parser.SLICE = usual
    assert (len(do.window().modal_operators), pencil.mode, len(bpy.data.objects)) == (
        0,
        "PAINT_GREASE_PENCIL",
        4,
    )
    yield from do.parse()
    part = do.active()
    yield from do.shot("snapped")
    assert np.allclose(part.dimensions, np.array([60, 40, 10]) * MM, atol=0.05 * MM), part.dimensions
    assert do.measure(part)[1] == 1

    with do.here():
        bpy.ops.wm.tool_set_by_id(name="builtin.annotate")
    yield from do.draw(*do.cylinder(np.array([-20, 0, 10]) * MM, (0, 0, 16 * MM), 6 * MM))
    yield from do.orbit(40, 10)
    with do.here():
        bpy.ops.wm.save_as_mainfile(filepath=str(do.OUT / "annotations.blend"), compress=True)
    yield from do.parse()
    do.near(part.dimensions.z, 26 * MM, 0.05)
    yield from do.shot("annotations")


def every_screen():
    """The redo panel, Shift+D and Delete from the keyboard, and each menu and closed panel."""
    yield from do.press("New Sketch")
    yield from do.wait(6)
    with do.here():
        bpy.context.window_manager.operators[-1].size = 6
        bpy.ops.ed.undo_redo()
    yield from do.wait(6)
    assert (do.active().free2cad_sketch.step, len(bpy.data.objects)) == (0.5, 4)
    yield from do.draw(*do.box((-3, -2, 0), (3, 2, 1.2)), *do.cylinder((1.5, 0, 1.2), (0, 0, -1.2), 0.7))
    yield from do.parse()
    with do.here():
        bpy.context.window_manager.operators[-1].regularise = False
        bpy.ops.ed.undo_redo()
    yield from do.wait()
    volume, holes = do.measure(do.active())
    assert (holes, len(bpy.data.objects), bpy.context.mode) == (1, 6, "OBJECT")

    yield from do.key("D", shift=True)
    yield from do.click((300, 160))
    do.near(do.measure(do.active())[0], volume, 1e-4)
    assert len(bpy.data.objects) == 8
    yield from do.key("DEL")
    assert len(bpy.data.objects) == 6
    do.window().view_layer.objects.active = bpy.data.objects["Part"]
    for kind in do.module("blender.ui.panels").CLASSES:
        if issubclass(kind, bpy.types.Menu) or "DEFAULT_CLOSED" in getattr(kind, "bl_options", ()):
            with do.here():
                (bpy.ops.wm.call_menu if issubclass(kind, bpy.types.Menu) else bpy.ops.wm.call_panel)(
                    name=kind.__name__
                )
            yield from do.shot(kind.__name__, park=False)
            yield from do.key("ESC")


STEPS = [plate, drawing_aids, every_screen]
