"""Small parts that between them have every kind of operation, for the tests of both scripts."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.scripts import LIMITS, trials
from free2cad_addon.cad import edits, features
from free2cad_addon.cad.evaluation import work_out
from free2cad_addon.cad.geometry import Plane
from free2cad_addon.cad.kinds import Extrusion, Mirror, Pattern, Revolution, Sweep
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon, Slot
from free2cad_addon.cad.program import Program, Variable

MM = 0.001
UPRIGHT = Plane(u=(1.0, 0.0, 0.0), v=(0.0, 0.0, 1.0))


def built(*makers, variables=()):
    """Each is an operation, or makes one from the part so far."""
    result = work_out(Program(variables=variables))
    for each in makers:
        result = work_out(edits.inserted(result, [each(result) if callable(each) else each]))
    assert not any(map(result.problem_of, range(len(makers))))
    return result.program


def box(name, width, height, depth, at=(0, 0, 0), mode="add", angle=0.0, **more):
    x, y, z = (each * MM for each in at)
    loop = Rectangle((x, y), width * MM, height * MM, angle)
    return Extrusion(mode, Plane((0.0, 0.0, z)), Profile(loop), depth * MM, name=name, **more)


def hole(name, at, diameter, style="plain"):
    def make(result):
        plane, centre, _ = features.plane_at(result, np.array(at) * MM)
        made = features.hole(plane, centre, 2 * diameter * MM, style, "none", "medium", 1.0)
        return replace(made, name=name)

    return make


def blend(at, size, pick="edge", is_round=True):
    return lambda result: features.blend(
        result, is_round, features.edges_at(result, np.reshape(at, (-1, 3)) * MM, pick), size * MM
    )


def tray():
    return built(
        box("Tray", 40, 30, 16),
        blend((20, 15, 8), 6, "parallel"),
        lambda result: features.shell(result, [], 3 * MM),
        lambda result: features.lid(result, 9 * MM, 0.4 * MM),
    )


def pad():
    """Its cap stands on the top of a taper, by that face's edges."""
    peg = box("Peg", 20, 14, 12, (0, 0, 8), taper=math.radians(15))
    corner = blend([(0, 13, 0), (18, 0, 0), (18, 13, 4)], 3)
    return built(box("Pad", 36, 26, 8), corner, peg, box("Cap", 4, 4, 5, (3, 0, 20)))


def lever():
    """Its lug stands on the side of a turned arm."""

    def lug(result):
        point = np.array([12 * math.cos(0.5), 12 * math.sin(0.5), 9]) * MM
        plane, centre, _ = features.plane_at(result, point)
        return replace(features.primitive("box", "add", plane, centre, 6 * MM), name="Lug")

    return built(box("Foot", 30, 30, 4), box("Arm", 24, 10, 10, (0, 0, 4), angle=0.5), lug)


def wheel():
    section = Outline.through(np.array([(0, 0), (24, 0), (24, 6), (8, 6), (8, 14), (0, 14)]) * MM)
    return built(
        Revolution("add", UPRIGHT, Profile(section), name="Wheel"),
        blend((8, 0, 14), 2, is_round=False),
        hole("Bolt", (16, 0, 6), 4, "countersink"),
        Pattern(members=("bolt",), arrangement="circle", count=4, left_out=("3",), name="Bolts"),
    )


def rack():
    slot = Profile(Slot((-14 * MM, -8 * MM), 3 * MM, 7 * MM))
    stud = Profile(RegularPolygon((15 * MM, 9 * MM), 3 * MM, 5, rounding=MM))
    return built(
        box("Plate", 44, 32, 3),
        Extrusion("subtract", Plane((0.0, 0.0, 3 * MM)), slot, 3 * MM, "through_all", name="Slot"),
        Pattern(members=("slot",), count=3, spacing=6 * MM, name="Slots"),
        Extrusion("add", Plane((0.0, 0.0, 3 * MM)), stud, 4 * MM, name="Stud"),
        Mirror(members=("stud",), axes=("x", "y"), left_out=("xy",)),
    )


def pipe():
    path = (0.0, 0.0), (0.0, 20 * MM), (25 * MM, 20 * MM)
    return built(
        Sweep("add", UPRIGHT, Profile(Circle((0.0, 0.0), 3 * MM)), path, name="Pipe"), Mirror(at=((0, 0, 0),))
    )


def with_formulas(span="span", gauge="gauge"):
    variables = Variable(gauge, 0.0, formula=f"max({span} / 10, 1/8 in)"), Variable(span, 50 * MM)
    return built(
        box("Plate", 50, 30, 5, typed=(("depth", gauge), ("width", span))),
        hole("Hole", (15, 0, 5), 6),
        box("Rib", 4, 10, 7, (-15, 0, 5), typed=(("depth", "hole.left / 4 - hole.diameter / 2"),)),
        variables=variables,
    )


# Each part, and the parameters to change in it.
def corner():
    """Its second fillet mitres with the first."""
    ell = Outline.through(np.array([(0, 0), (30, 0), (30, 10), (10, 10), (10, 24), (0, 24)]) * MM)
    return built(
        Extrusion("add", Plane(), Profile(ell), 10 * MM, name="Corner"),
        blend((20, 10, 10), 7),
        blend((10, 20, 10), 5),
    )


EDITS = {
    corner: ("fillet_radius",),
    tray: ("fillet_radius", "shell_thickness"),
    pad: ("peg_taper", "peg_depth"),
    lever: ("arm_rotation", "arm_width"),
    wheel: ("bolts_count", "wheel_height"),
    rack: ("slots_count", "plate_width"),
    pipe: ("pipe_edge_2", "pipe_radius"),
    with_formulas: ("span", "hole_radius"),
}


def check_edits(program, names, path):
    written, *changed = trials(program, path, only=names)
    limit = LIMITS[path.suffix]
    assert len(changed) == len(names) + (len(names) > 1)
    assert all(each.error <= limit for each in (written, *changed)), (written, changed)
    assert all(each.change > 1.5 * limit for each in changed), changed
