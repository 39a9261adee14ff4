"""The program as an OpenSCAD file, with its dimensions as parameters at the top."""

from __future__ import annotations

from itertools import groupby

from ..cad.profile import Circle, Outline, Rectangle
from ..cad.program import Program
from .finished import SEGMENTS
from .parameters import THROUGH, Shape, Step, directions, parameter_lines, script_of

_MODULES = """// A plane, by two of its axes and its distance from the origin.
module plane(x, z, level) {
    y = cross(z, x);
    multmatrix([for (i = [0 : 2]) [x[i], y[i], z[i], z[i] * level]]) children();
}

module add(depth) translate([0, 0, -overlap]) linear_extrude(depth + overlap) children();

module subtract(depth) translate([0, 0, -depth]) add(depth + overlap) offset(delta = overlap) children();
"""

_OUTLINE = """// Corners are [x, y, bulge]. As in DXF, a bulge of 0 leaves by a line and 1 by half a circle.
module outline(points)
    polygon([for (i = [0 : len(points) - 1]) each edge(points[i], points[(i + 1) % len(points)])]);

function edge(from, to) = from[2] == 0 ? [[from.x, from.y]] : let(
    bulge = from[2], sweep = 4 * atan(bulge), steps = ceil(abs(sweep) / 360 * $fn),
    centre = [from.x + to.x, from.y + to.y] / 2
        + [from.y - to.y, to.x - from.x] * (1 - bulge * bulge) / (4 * bulge),
    arm = [from.x, from.y] - centre
) [for (i = [0 : steps - 1]) let(turn = sweep * i / steps)
    centre + arm * cos(turn) + [-arm.y, arm.x] * sin(turn)];
"""


def openscad(program: Program) -> bytes:
    script = script_of(program, "An OpenSCAD file")
    lines = ["// A part from Free2CAD, in millimetres and degrees.", *parameter_lines(script, "//", ";")]
    lines += ["", "/* [Hidden] */", f"{THROUGH} = {script.through};  // longer than the part"]
    lines += [f"overlap = {script.tolerance};  // so that flush faces leave no skin", f"$fn = {SEGMENTS};"]
    lines += [f"{step.prefix}_level = {step.level};" for step in script.steps if step.level]
    lines += ["", *_tree(script.steps), ""]
    for step in script.steps:
        lines += _module(step)
    lines.append(_MODULES)
    if any(isinstance(shape.loop, Outline) for step in script.steps for shape in step.shapes):
        lines.append(_OUTLINE)
    return "\n".join(lines).encode()


def _tree(steps: list[Step]) -> list[str]:
    """Each run of steps of one mode wraps all that came before it."""
    lines: list[str] = []
    for mode, run in groupby(steps, lambda step: step.operation.mode):
        inside = [*lines, *(f"{step.prefix}_body();" for step in run)]
        lines = ["union() {" if mode == "add" else "difference() {", *(f"    {line}" for line in inside), "}"]
    return lines


def _module(step: Step) -> list[str]:
    u, _, normal = directions(step.operation.plane.axes)
    outer, *holes = (_shape(shape, step) for shape in step.shapes)
    profile = ["difference() {", *(f"    {line}" for line in (outer, *holes)), "}"] if holes else [outer]
    return [
        f"// {step.title}",
        f"module {step.prefix}_body()",
        f"    plane([{u}], [{normal}], {step.prefix}_level) {step.operation.mode}({step.depth})",
        *(f"        {line}" for line in profile),
        "",
    ]


def _shape(shape: Shape, step: Step) -> str:
    name = shape.prefix
    if isinstance(shape.loop, Outline):
        return f"outline({name}_points);"
    place = f"translate([{name}_x, {name}_y])" + f" rotate({name}_angle)" * (
        f"{name}_angle" in step.parameters
    )
    if isinstance(shape.loop, Rectangle):
        return f"{place} square([{name}_width, {name}_height], center = true);"
    if isinstance(shape.loop, Circle):
        return f"{place} circle({name}_radius);"
    return f"{place} circle({name}_radius, $fn = {name}_sides);"
