"""Three real jobs: a bracket to given dimensions, an enclosure with openings, and a prop with a bevel."""

import math

import bpy
import driver as do
import numpy as np
from driver import MM


def mm(*values):
    return np.array(values, float) * MM


def begin():
    yield from do.press("New Sketch")
    yield from do.wait(6)


def bracket():
    """60 x 40 x 3 mm and 30 wide, with a 4.2 mm hole in each leg, exported to STEP."""
    yield from begin()
    outline = [(-30, 0), (32, 0), (32, 7), (-23, 7), (-23, 38), (-30, 38)]
    yield from do.draw(*do.prism([mm(x, -17, z) for x, z in outline], mm(0, 35, 0)))
    yield from do.draw(*do.cylinder(mm(17, 0, 7), mm(0, 0, -7), 5 * MM))
    yield from do.draw(*do.cylinder(mm(-23, 2, 25), mm(-7, 0, 0), 5 * MM))
    yield from do.parse()
    part = do.active()
    yield from do.key("ESC")
    do.send("MOUSEMOVE", "NOTHING", (500, 500))
    yield
    with do.here():
        bpy.ops.free2cad.set_size("INVOKE_DEFAULT")
    yield from do.click((430, 465))  # the Size field
    yield from do.shot("bracket-set-size", park=False)
    yield from do.type_in("60", (430, 465))
    do.near(part.dimensions.x, 60 * MM, 1e-4)

    *bodies, one, other = part.free2cad.operations
    for hole, margin in zip(sorted((one, other), key=lambda each: each.y), ("right", "top"), strict=True):
        hole.diameter = 4.2 * MM
        setattr(hole, margin, 10 * MM)
    if len(bodies) == 1:  # read as one L
        edges = sorted(bodies[0].edges, key=lambda edge: edge.length)
        edges[5].length, edges[3].length, edges[0].length, edges[1].length = mm(60, 40, 3, 3)
        bodies[0].depth = 30 * MM
    else:
        bodies[0].depth, bodies[0].height, bodies[1].width, bodies[1].depth = mm(3, 30, 3, 37)
    yield from do.shot("bracket")
    wanted = (97 * 3 * 30 - 2 * math.pi * 2.1**2 * 3) * MM**3
    assert np.allclose(part.dimensions, mm(60, 30, 40), atol=0.01 * MM), part.dimensions
    assert do.measure(part)[1] == 2
    part.name, path = "bracket", do.OUT / "bracket.step"
    path.unlink(missing_ok=True)
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with do.here():
        bpy.ops.free2cad.export_part("INVOKE_DEFAULT", format="STEP", filepath=str(path))
    yield from do.shot("bracket-export", park=False)
    for value in ("PRESS", "RELEASE"):
        do.window().event_simulate(type="RET", value=value, x=700, y=400)
    yield from do.wait(3)
    mesh = do.module("formats.read").read_mesh(path)
    do.near(do.module("cad.solid").from_mesh(mesh).volume(), wanted, 1e-3)


def enclosure():
    """A tray with openings in its front, right and back walls; the last is drawn from a second view."""
    yield from begin()
    yield from do.draw(*do.box(mm(-32, -22, 0), mm(32, 22, 24)), *do.box(mm(-28, -18, 4), mm(28, 18, 24)))
    yield from do.parse()
    part = do.active()
    yield from do.press("Keep Drawing")
    yield from do.draw(
        *do.box(mm(-18, -22, 9), mm(2, -18, 18)), *do.cylinder(mm(32, 4, 13), mm(-4, 0, 0), 5 * MM)
    )
    yield from do.parse()
    yield from do.shot("enclosure-first-view")
    assert do.measure(part)[1] == 2

    yield from do.orbit(-400, 0)
    yield from do.press("Draw on Face")
    yield from do.click(do.on_screen(mm(12, 22, 6)))
    yield from do.wait(3)
    assert np.allclose(do.region().data.view_rotation.to_matrix().col[2], (0, 1, 0), atol=1e-3)
    yield from do.draw([mm(x, 22, z) for x, z in ((6, 10), (22, 10), (22, 17), (6, 17), (6, 10))])
    yield from do.preview()
    yield from do.shot("enclosure-face")
    yield from do.parse()
    yield from do.orbit(-110, -70)
    yield from do.shot("enclosure")
    volume, holes = do.measure(part)
    assert holes == 3
    do.near(volume / MM**3, 64 * 44 * 24 - 56 * 36 * 20 - 4 * (20 * 9 + math.pi * 25 + 16 * 7), 0.1)


def prop():
    """An anvil, built up from its foot, then bevelled, applied, and drawn again by Sketch from Model."""
    yield from begin()
    yield from do.draw(*do.box(mm(-22, -15, 0), mm(22, 15, 7)), *do.box(mm(-10, -8, 7), mm(12, 8, 23)))
    yield from do.parse()
    yield from do.press("Keep Drawing")
    yield from do.draw(*do.box(mm(-29, -11, 23), mm(24, 11, 33)))
    yield from do.parse()
    part = do.active()
    yield from do.shot("prop-parsed")
    assert np.allclose(part.dimensions, mm(53, 30, 33), atol=MM), part.dimensions
    do.near(do.measure(part)[0] / MM**3, 44 * 30 * 7 + 22 * 16 * 16 + 53 * 22 * 10, 0.05)
    part.free2cad.operations[1].depth *= 1.3
    sharp = do.measure(part)[0]
    with do.here():
        bpy.ops.free2cad.bevel(width=1.5 * MM)
    assert 0.9 < do.measure(part)[0] / sharp < 0.995
    with do.here():
        bpy.ops.free2cad.apply()
    assert 0.9 < do.measure(part)[0] / sharp < 0.995
    bpy.data.objects["Sketch"].free2cad_sketch.show_strokes = False
    yield from do.orbit(30, 20)
    yield from do.shot("prop")
    with do.here():
        bpy.ops.free2cad.sketch_from_model()
    yield from do.shot("prop-sketch")
    assert len(do.strokes(do.active())) > 8


STEPS = [bracket, enclosure, prop]
