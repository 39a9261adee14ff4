"""Seeded programs of every kind of operation, made and then edited as an engineer would.

`random_program` clicks on faces and edges, types round sizes and ties some to variables. `edited` changes it.
Like an engineer, both undo a step that fails; `random_edit` alone does not.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from free2cad_addon.cad import edits, features, picking
from free2cad_addon.cad.evaluation import Result, work_out
from free2cad_addon.cad.geometry import Plane, area_vectors, vector
from free2cad_addon.cad.kinds import Extrusion, Mirror, Pattern, Revolution, Sweep
from free2cad_addon.cad.operation import Operation
from free2cad_addon.cad.parameters import OPTIONS, size_of_name
from free2cad_addon.cad.profile import Circle, Loop, Outline, Profile, Rectangle, RegularPolygon, Slot
from free2cad_addon.cad.program import Program, Variable
from free2cad_addon.cad.surfaces import Flat, Round
from free2cad_addon.cad.variables import set_variable
from free2cad_addon.errors import Free2CADError
from free2cad_addon.sketch.polyline import diagonal, norms

Rng = np.random.Generator
Wanted = Callable[[object], bool]  # of a face's surface
MM = 0.001
UPRIGHT = Plane(u=(1.0, 0.0, 0.0), v=(0.0, 0.0, 1.0))


def random_program(seed: int) -> Program:
    """A base about 20 to 150 mm across, and up to six features."""
    rng = np.random.default_rng([seed, 0])
    base = _pick(rng, [_extruded] * 7 + [_revolved] * 2 + [_swept])(rng, rng.uniform(25, 120) * MM)
    result = work_out(edits.inserted(work_out(Program()), [base]))
    result = _repeated(result, rng, _with_feature, int(rng.integers(2, 7)))
    return _repeated(result, rng, _with_variable, int(rng.integers(0, 4))).program


def edited(program: Program, seed: int, count: int = 3) -> Program:
    return _repeated(work_out(program), np.random.default_rng([seed, 1]), random_edit, count).program


def random_edit(result: Result, rng: Rng) -> Program:
    """Of a size, a variable, an option or a switch. It may make an operation fail, or raise Free2CADError."""
    program, luck = result.program, rng.random()
    index = int(rng.integers(len(program.operations)))
    now, sizes = result.outcomes[index].operation, result.outcomes[index].sizes
    if luck < 0.2 and program.variables:
        variable = _pick(rng, program.variables)
        value = _typed(result.variables[variable.name] * rng.uniform(0.7, 1.4))
        return set_variable(program, replace(variable, value=value, formula=""))
    if luck < 0.3 and index:
        return edits.set_option(result, index, "enabled", not now.enabled)
    if (luck < 0.4 or not sizes) and (options := [name for name in now.options() if name != "axes"]):
        name = _pick(rng, options)
        value = _pick(rng, [choice[0] for choice in OPTIONS[name].choices] or [not getattr(now, name)])
        return edits.set_option(result, index, name, value)
    names = [name for name, value in sizes.items() if abs(value) > 1e-9 or name in ("taper", "rounding")]
    if not names:
        raise Free2CADError("It has no size to change.")
    name = _pick(rng, names)
    value, size = sizes[name] * rng.uniform(0.6, 1.5), size_of_name(name)
    if size and size.unit == "count":
        return edits.set_size(result, index, name, max(round(value) + int(rng.integers(2)), size.least))
    if size and size.unit == "angle":
        degrees = math.degrees(value) or rng.uniform(2, 10)
        return edits.set_size(result, index, name, math.radians(min(round(degrees), 360)))
    return edits.set_size(result, index, name, _typed(value or _size(result) * rng.uniform(0.01, 0.04)))


def _repeated(result: Result, rng: Rng, change: Callable[[Result, Rng], Program], count: int) -> Result:
    for _ in range(4 * count):
        with suppress(Free2CADError):
            if count and _is_sound(new := work_out(change(result, rng))):
                result, count = new, count - 1
    return result


def _is_sound(result: Result) -> bool:
    """One piece, in which every operation does something."""
    if any(map(result.problem_of, range(len(result.outcomes)))):
        return False
    return sum(piece.volume() > 1e-9 * result.solid.volume() for piece in result.solid.decompose()) == 1


def _pick(rng: Rng, choices: Any) -> Any:
    return choices[int(rng.integers(len(choices)))]


def _typed(length: float) -> float:
    """To two figures, as a person types it."""
    return float(f"{length:.2g}")


def _size(result: Result) -> float:
    return diagonal(result.edges.body.box)


def _outline(points: list[tuple[float, float]], bulges: list[float] | None = None) -> Outline:
    return Outline(tuple((_typed(x), _typed(y)) for x, y in points), tuple(bulges or [0.0] * len(points)))


def _extruded(rng: Rng, size: float) -> Operation:
    w, h, depth, leg = (
        _typed(size * share) for share in rng.uniform((1, 0.5, 0.15, 0.15), (1, 0.9, 0.6, 0.3))
    )
    loops: list[Loop] = [
        *[Rectangle((0, 0), w, h)] * 5,
        *[Circle((0, 0), w / 2)] * 2,
        Rectangle((0, 0), w, h, rounding=_typed(h * rng.uniform(0.1, 0.3))),
        Slot((0, 0), w, h),
        RegularPolygon((0, 0), w / 2, _pick(rng, [3, 5, 6, 6, 8])),
        _outline([(0, 0), (w, 0), (w, leg), (leg, leg), (leg, h), (0, h)]),
        _outline([(0, 0), (w, 0), (w, h), (w - leg, h), (w - leg, leg), (leg, leg), (leg, h), (0, h)]),
        _outline([(0, 0), (w, 0), (w, leg), (leg, h), (0, h)]),
        _outline([(0, 0), (w, 0), (w, h), (0, h)], [0, _pick(rng, [1.0, 0.4]), 0, 0]),
    ]
    taper = math.radians(_pick(rng, [0] * 8 + [3, 8]))
    return Extrusion("add", Plane(), Profile(_pick(rng, loops)), depth, taper=taper)


def _revolved(rng: Rng, size: float) -> Operation:
    rim, hub, low, high = size * rng.uniform((0.4, 0.18, 0.15, 0.4), (0.5, 0.3, 0.3, 0.8))
    bore = hub * _pick(rng, [0, 0, 0.4])
    sections = [
        _outline([(bore, 0), (rim, 0), (rim, low), (hub, low), (hub, high), (bore, high)]),
        _outline([(bore, 0), (rim, 0), (rim, low), (hub, high), (bore, high)]),
        _outline([(bore, 0), (rim, 0), (rim, low), (hub, high), (bore, high)], [0, 0, -0.2, 0, 0]),
        _outline([(0, 0), (rim, 0), (rim, low), (0, low + rim)], [0, 0, 0.35, 0]),
    ]
    return Revolution(
        "add", UPRIGHT, Profile(_pick(rng, sections)), _pick(rng, [4, 4, 4, 4, 3, 2]) * math.pi / 2
    )


def _section(rng: Rng, width: float) -> Profile:
    width = _typed(width)
    return Profile(
        _pick(rng, [Circle((0, 0), width / 2)] * 2 + [Rectangle((0, 0), width, _typed(0.7 * width))])
    )


def _swept(rng: Rng, size: float) -> Operation:
    w, h = _typed(size), _typed(size * rng.uniform(0.6, 0.9))
    path = _pick(rng, [((0, h), (w, h)), ((0, h), (w, h), (w, 0)), ((0, h), (w, 1.5 * h))])
    return Sweep("add", UPRIGHT, _section(rng, size * rng.uniform(0.12, 0.22)), ((0, 0), *path))


def _is_flat(surface: object) -> bool:
    return isinstance(surface, Flat)


def _is_cylinder(surface: object) -> bool:
    return isinstance(surface, Round) and surface.is_cylinder


def _click(result: Result, rng: Rng, wanted: Wanted = bool) -> np.ndarray:
    """A point well inside a face, more often a large one."""
    solid = result.edges
    corners = solid.body.mesh.corners
    areas = norms(area_vectors(corners)) * (solid.normals[:, 2] + 1.5)
    points = [
        rng.dirichlet((2, 2, 2)) @ corners[triangle]
        for triangle in rng.choice(len(areas), 4, p=areas / areas.sum())
        if wanted(solid.surface(solid.body.faces[solid.body.labels[triangle]]))
    ]
    if not points:
        raise Free2CADError("There is no such face.")
    return max(points, key=lambda point: ((run := solid.nearest(point)) and run.distance_to(point)) or 0.0)


def _spot(result: Result, rng: Rng, wanted: Wanted = bool) -> tuple[Plane, np.ndarray, float]:
    """A plane, a centre on it, and a size that suits it."""
    if rng.random() < 0.2:
        plane, centre, width = features.middle_toward(result, np.array([0.0, 0.0, 1.0]))
    else:
        plane, centre, width = features.plane_at(result, _click(result, rng, wanted))
    size = features.fitting_size(result, plane, centre, width)
    if size < _size(result) / 40:
        raise Free2CADError("There is no room there.")
    return plane, centre, _typed(size * rng.uniform(0.8, 1.4))


def _boss_or_pocket(result: Result, rng: Rng) -> Operation:
    plane, centre, size = _spot(result, rng, lambda surface: _is_flat(surface) or _is_cylinder(surface))
    shape, mode = _pick(rng, ["box", "cylinder"] * 2 + ["slot", "polygon"]), _pick(rng, ["add", "subtract"])
    new = features.primitive(shape, mode, plane, centre, size)
    if mode == "subtract" and rng.random() < 0.4:
        return new
    taper = math.radians(_pick(rng, [0] * 5 + [5, 10]))
    return replace(new, depth=_typed(size * rng.uniform(0.25, 0.9)), extent="blind", taper=taper)


def _hole(result: Result, rng: Rng) -> Operation:
    plane, centre, size = _spot(result, rng)
    style = _pick(rng, ["plain", "plain", "counterbore", "countersink", "nut"])
    screw = next((f"M{each}" for each in (8, 6, 5, 4, 3, 2) if 2 * each * MM < size), "none")
    new = features.hole(plane, centre, size, style, _pick(rng, [screw, "none"]), "medium", 1.0)
    extent = _pick(rng, ["through_all", "through_all", "to_next", "blind"])
    return replace(new, extent=extent, depth=_typed(size * rng.uniform(0.8, 1.5)) * (extent == "blind"))


def _blend(result: Result, rng: Rng) -> Operation:
    pick, runs = _pick(rng, ["edge"] * 4 + ["face", "parallel"] * 2 + ["all"]), result.edges.runs
    if not runs:
        raise Free2CADError("There is no sharp edge.")
    point = _click(result, rng) if pick == "face" else _pick(rng, runs).middle
    size = _typed(_size(result) * rng.uniform(0.006, 0.04)) * (rng.random() < 0.7)
    return features.blend(result, rng.random() < 0.7, features.edges_at(result, [point], pick), size)


def _shell(result: Result, rng: Rng) -> Operation:
    points = [_click(result, rng, _is_flat) for _ in range(_pick(rng, [0, 1, 1, 1, 1, 2]))]
    return features.shell(result, points, _typed(_size(result) * rng.uniform(0.01, 0.03)))


def _repetition(result: Result, rng: Rng) -> Operation:
    own = [each for each in result.outcomes[1:] if isinstance(each.operation, Extrusion) and each.tools]
    if not own:
        return Mirror(at=(vector(_click(result, rng, _is_flat)),))
    member = _pick(rng, own)
    members, luck = (member.operation.id,), rng.random()
    if luck < 0.35:
        return Mirror(members=members, axes=_pick(rng, [("x",), ("y",), ("x", "y")]))
    if luck < 0.65:
        return Pattern(members=members, arrangement="circle", count=int(rng.integers(3, 7)))
    step = _typed(float(np.ptp(member.operation.widest(), axis=0).max()) * rng.uniform(1.3, 2))
    across, up = (-math.copysign(step, each) for each in member.operation.widest().mean(axis=0))
    counts = rng.integers((2, 1), (5, 3)).tolist()
    return Pattern(members=members, count=counts[0], count_2=counts[1], spacing=across, spacing_2=up)


def _groove(result: Result, rng: Rng) -> Operation:
    surface = result.edges.surface(picking.face_at(result.edges, _click(result, rng, _is_cylinder)))
    if not isinstance(surface, Round):
        raise Free2CADError("A groove goes round a cylinder.")
    ((radius, height),) = surface.section(rng.uniform(0.3, 0.7, 1)).tolist()
    width = _typed(min(abs(surface.end[1] - surface.start[1]), radius) * rng.uniform(0.15, 0.3))
    loop = _pick(rng, [Circle((radius, height), width / 2), Rectangle((radius, height), width, width)])
    return Revolution("subtract", replace(surface.plane, v=vector(surface.plane.normal)), Profile(loop))


def _handle(result: Result, rng: Rng) -> Operation:
    plane, centre, size = _spot(result, rng, _is_flat)
    upright = Plane(vector(plane.to_world(centre)), plane.u, vector(plane.normal))
    path = (-size / 2, 0.0), (-size / 2, size), (size / 2, size), (size / 2, 0.0)
    return Sweep("add", upright, _section(rng, size * rng.uniform(0.2, 0.35)), path)


def _with_feature(result: Result, rng: Rng) -> Program:
    kinds = {each.KIND for each in result.program.operations}
    makers = [_boss_or_pocket, _hole] * 4 + [_blend] * 7 + [_repetition] * 3 + [_groove, _handle]
    if "shell" not in kinds:
        makers += [_shell] * 2
    elif "lid" not in kinds and rng.random() < 0.2:
        return edits.inserted(
            result, [replace(features.lid(result, None, 0.2 * MM), is_lid=rng.random() < 0.5)]
        )
    return edits.inserted(result, [_pick(rng, makers)(result, rng)])


def _with_variable(result: Result, rng: Rng) -> Program:
    """One length becomes a new variable, or a multiple of an old one or of the base's depth."""
    index, program = int(rng.integers(len(result.outcomes))), result.program
    outcome = result.outcomes[index]
    wanted = ("width", "height", "depth", "diameter", "radius", "distance", "thickness", "spacing")
    names = [name for name in wanted if outcome.sizes.get(name) and name not in outcome.operation.given()]
    if not names:
        raise Free2CADError("It has no such length.")
    name = _pick(rng, names)
    known = dict(result.variables)
    if index and isinstance(base := result.outcomes[0].operation, Extrusion):
        known[f"{base.id}.depth"] = base.depth
    if known and rng.random() < 0.5:
        other = _pick(rng, list(known))
        return edits.set_size(
            result, index, name, f"{other} * {_typed(outcome.sizes[name] / known[other]):f}"
        )
    variable = Variable(f"{name}_{len(program.variables) + 1}", outcome.sizes[name])
    return edits.set_size(work_out(set_variable(program, variable)), index, name, variable.name)
