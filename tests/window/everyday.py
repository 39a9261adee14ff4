"""Four everyday parts, by mouse and keys alone: from the start-up file to a checked STEP file, and then a
change of mind. The actions are counted. The bracket is the tutorial."""

import time

import bpy
import driver as do
import numpy as np
from driver import MM
from mathutils.bvhtree import BVHTree


def mm(*values):
    return np.array(values, float) * MM


def at(*place):
    """A point of the part, in millimetres from the middle of its underside."""
    part = bpy.data.objects["Part"]
    corners = np.array(part.bound_box) @ np.array(part.matrix_world)[:3, :3].T + part.location
    low, high = corners.min(axis=0), corners.max(axis=0)
    return np.array([*(low + high)[:2] / 2, low[2]]) + mm(*place)


def begin():
    yield from do.key("A", shift=True)
    yield from do.type_text("Free2CAD Sketch")
    yield from do.wait(8)
    assert do.region("UI").active_panel_category == "Free2CAD"
    yield from do.drag(
        [(500, 300), (450, 285), (390, 260)], "MIDDLEMOUSE", shift=True
    )  # clear of the sidebar


def within(limit, what):
    print(f"{what}: {len(do.actions)} actions, of at most {limit}", flush=True)
    assert len(do.actions) <= limit, do.actions
    do.actions.clear()


def export(name, wanted):
    """The STEP file, read back, must hold the wanted solid to within its facets, 0.15 mm."""
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    yield from do.press("STEP")
    yield from do.wait(2)
    browser = next(each for each in do.window().screen.areas if each.type == "FILE_BROWSER")
    browser.spaces.active.params.directory = bytes(do.OUT)  # not the user's own folder
    yield
    do.actions.append("RET")
    for value in ("PRESS", "RELEASE"):
        do.window().event_simulate(type="RET", value=value, x=700, y=400)
    yield from do.wait(3)
    path = (do.OUT / "Part.step").replace(do.OUT / f"{name}.step")
    solid = do.module("cad.solid").from_mesh(do.module("formats.read").read_mesh(path)).scale((1 / MM,) * 3)
    boxes = [np.reshape(each.bounding_box(), (2, 3)) for each in (solid, wanted)]
    assert np.allclose(*np.ptp(boxes, axis=1), atol=0.15), boxes
    solid = solid.translate((boxes[1] - boxes[0]).mean(axis=0))
    assert solid.genus() == wanted.genus()
    meshes = [do.module("cad.bodies").to_mesh(each) for each in (solid, wanted)]
    for one, other in (meshes, meshes[::-1]):
        tree = BVHTree.FromPolygons(other.vertices.tolist(), other.triangles.tolist())
        worst = max(one.vertices.tolist(), key=lambda point, tree=tree: tree.find_nearest(point)[3])
        assert tree.find_nearest(worst)[3] < 0.15, f"{name} is off at {worst}"


def frame_costs(name):
    """CPU time of a frame, without the painting itself, with each operation active and each kind of handle
    dragged in turn. What is slow to rebuild waits until the pointer rests. Printed, not asserted."""
    viewport, overlay, pointer, dragging = (
        do.module(f"blender.ui.{name}") for name in ("viewport", "overlay", "pointer", "dragging")
    )
    costs, stack = {"hover": {}, "drag": {}}, do.active().free2cad

    def frame(change, *arguments):
        start = time.thread_time()
        change(*arguments)
        overlay.marks.lit_face(bpy.context)
        list(overlay.everything(bpy.context, view))
        return 1e3 * (time.thread_time() - start)

    with do.here():
        view, middle = do.module("blender.pen.views").of_viewport(bpy.context), do.on_screen(at(0, 0, 10))
        for index, entry in enumerate(stack.operations):
            stack.active_index = index
            places = (middle + np.linspace(-150, 150, 30)[:, None]).astype(int)
            costs["hover"][entry.name] = np.median([frame(viewport.hover, bpy.context, *at) for at in places])
            for kind, handle in {each.handle.kind: each.handle for each in do.sizes().grips}.items():
                drag = dragging.Drag(bpy.context, pointer.active_model(bpy.context), handle, (500, 400))
                times = [frame(drag.move, (500 + step, 400 + step), False) for step in range(1, 8)]
                costs["drag"][f"{entry.name}, {kind}"] = np.median(times)
                drag.take_back()
    for action, each in costs.items():
        median, slowest = np.median(list(each.values())), max(each, key=each.get)
        print(
            f"{name}, {action}: median {median:.1f} ms, slowest {each[slowest]:.1f} ({slowest})", flush=True
        )


def finish(name, limit, wanted):
    yield from do.shot(name)
    yield from export(name, wanted)
    within(limit, name)


def changed(name, limit, wanted):
    within(limit, f"{name}, changed")
    yield from do.shot(f"{name}-changed")
    yield from export(f"{name}-changed", wanted)
    frame_costs(name)


def bracket():
    """A motor bracket: an L with a bore, four screws round it, two slots and a fillet."""
    import solids

    yield from begin()
    side = [(-22, 0), (22, 0), (22, 46), (16, 46), (16, 6), (-22, 6)]
    near, far = ([mm(x, y, z) for y, z in side] for x in (24, -24))
    yield from do.draw([*near, near[0]], [near[0], far[0], far[5], far[4], far[3], far[2], near[2]])
    yield from do.draw(*([near[k], far[k]] for k in (5, 4, 3)))
    yield from do.preview()
    yield from do.shot("tutorial-draw")
    yield from do.parse()
    yield from do.shot("tutorial-parse")
    yield from do.fill(50, 4, 45, 50)
    yield from do.pick("Hole", at(0.3, 18.5, 31), "tutorial-menu")
    yield from do.fill(23, 21)
    yield from do.pick("Hole", at(17, 18.5, 43))
    yield from do.fill(3.4, 9.5, 5.5)
    yield from do.shot("tutorial-hole")
    yield from do.pick("Circle Pattern", at(14.3, 19.1, 43.3))
    yield from do.click(do.label("count"))
    yield from do.fill(4)
    yield from do.shot("tutorial-pattern")
    yield from do.pick("Slot", at(14, -9, 4))
    yield from do.fill(5.5, 18, 7, 6)
    yield from do.shot("tutorial-slot")
    yield from do.pick("Mirror X", at(12.5, -7, 2))
    yield from do.pick("Fillet", at(3, 18.3, 4))
    yield from do.fill(3)
    yield from finish("bracket", 40, solids.bracket(50, 4))
    yield from do.click(do.on_screen(at(0, -10, 4)))
    yield from do.fill(60, 5)
    yield from changed("bracket", 4, solids.bracket(60, 5))


def enclosure():
    """A rounded box with four posts and a port in one wall."""
    import solids

    yield from begin()
    a, b, c, d = [mm(x, y, 22) for x, y in ((-34, -22), (34, -22), (34, 22), (-34, 22))]
    down = mm(0, 0, -22)
    yield from do.draw([a, b, c, d, a], [a, a + down, b + down, c + down, c], [b, b + down])
    yield from do.parse()
    yield from do.fill(80, 50, 25)
    yield from do.pick("Fillet Parallel Edges", at(40, -24.7, 8), "menu-edge")
    yield from do.fill(6)
    yield from do.pick("Shell", at(10, 5, 25))
    yield from do.fill(2)
    yield from do.shot("enclosure-shell")
    yield from do.pick("Cylinder", at(-27, 13, 2))
    yield from do.fill(7, 5, 8, 8)
    yield from do.pick("Hole", at(-30, 15, 7))
    yield from do.fill(2.5, 4)
    yield from do.pick("Mirror to Four Corners", at(-27.5, 12.5, 4.5))
    yield from do.pick("Slot", at(40, 0.3, 8))
    yield from do.fill(10, 4, 7)
    yield from do.pick("To Next Face", at(39, 1, 7))
    yield from finish("enclosure", 45, solids.enclosure(80, 50, 25, 2))
    yield from do.click(do.on_screen(at(0, 23, 15)))
    yield from do.fill(3)
    yield from do.click(do.on_screen(at(10, -25, 12)))
    yield from do.fill(100, 60, 30)
    yield from changed("enclosure", 8, solids.enclosure(100, 60, 30, 3))


def flange():
    """A disc with a hub and six counterbored holes."""
    import solids

    yield from begin()
    yield from do.key("NUMPAD_7")
    yield from do.draw(do.cylinder(mm(0, 0, 0), mm(0, 0, 1), 30 * MM)[0])
    yield from do.parse()
    yield from do.orbit(-70, 125)
    yield from do.fill(90, 10)
    yield from do.pick("Cylinder", at(0.3, 0, 10))
    yield from do.fill(40, 15)
    yield from do.pick("Hole", at(0, 0.3, 25))
    yield from do.fill(20)
    yield from do.pick("Chamfer", at(0, -19.7, 25))
    yield from do.fill(1.5)
    yield from do.pick("Fillet", at(0, -20.3, 10))
    yield from do.fill(4)
    yield from do.pick("Counterbore", at(34, 0.3, 10))
    yield from do.fill(5.5, 10, 5)
    yield from do.shot("flange-bolt")
    yield from do.pick("Circle Pattern", at(31.5, 4.3, 8))
    yield from do.fill(70)
    yield from finish("flange", 30, solids.flange(90, 10, 40, 70, 6))
    yield from do.click(do.on_screen(at(0, -45, 5)))
    yield from do.fill(110, 12)
    yield from do.click(do.on_screen(at(0, -20, 21)))
    yield from do.fill(50)
    yield from do.click(do.on_screen(at(15, -26, 10)))
    yield from do.fill(88, 8)
    yield from changed("flange", 9, solids.flange(110, 12, 50, 88, 8))


def pulley():
    """A turned V-belt pulley with a chamfered bore and a set screw."""
    import solids

    yield from begin()
    yield from do.key("NUMPAD_1")
    for _ in range(4):
        yield from do.key("WHEELUPMOUSE")
    yield from do.drag([(500, 300), (450, 320), (380, 345)], "MIDDLEMOUSE", shift=True)
    by_eye = [(0, 0), (27, 0), (27, 4), (20, 7), (20, 10), (27, 15), (27, 17), (12, 17), (12, 25), (0, 25)]
    yield from do.draw([mm(x, 0, z) for x, z in by_eye], [mm(0, 0, -3), mm(0, 0, 28)])
    yield from do.press("Revolve")
    yield from do.shot("pulley-drawn")
    yield from do.fill(50, 38, 20, 22, 2, 2, 2, 10, 3)  # not even the groove came out symmetric
    yield from do.shot("pulley-profile")
    for _ in range(4):
        yield from do.key("WHEELDOWNMOUSE")
    yield from do.orbit(-50, -70)
    yield from do.pick("Hole", at(0.2, 0, 22))
    yield from do.fill(8)
    yield from do.pick("Chamfer", at(0, -4.2, 22))
    yield from do.fill(1)
    yield from do.pick("Hole", at(0.2, -10, 17.2))
    yield from do.fill(3.3)
    yield from do.pick("To Next Face", at(-0.8, -9.3, 15.6))
    yield from finish("pulley", 27, solids.pulley(8))
    yield from do.click(do.on_screen(at(-1.4, 3.7, 19.5)))
    yield from do.fill(10)
    yield from changed("pulley", 3, solids.pulley(10))


STEPS = [bracket, enclosure, flange, pulley]
