"""The program as an OpenSCAD file, with its dimensions as parameters at the top."""

from __future__ import annotations

from itertools import groupby

from ...cad.profile import Circle, Outline, Rectangle
from ...cad.program import Program
from ..finished import SEGMENTS
from .parameters import THROUGH, Shape, Step, directions, parameter_lines, script_of

LEAST_HAIR = 0.0002  # millimetres: OpenSCAD rounds profiles to a grid of about 0.00002

_MODULES = """// A plane, by two of its axes and its distance from the origin.
module plane(x, z, level) {
    y = cross(z, x);
    multmatrix([for (i = [0 : 2]) [x[i], y[i], z[i], z[i] * level]]) children();
}

// Bodies grow a hair on every side, more than those they meet, so that flush faces leave no skin or crack.
module add(depth, grow)
    translate([0, 0, -grow]) linear_extrude(depth + 2 * grow) offset(delta = grow) children();

module subtract(depth, grow) translate([0, 0, -depth]) add(depth, grow) children();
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
    hair = max(float(script.tolerance), LEAST_HAIR)
    lines += [f"hair = {hair:g};", f"$fn = {SEGMENTS};"]
    lines += [f"{step.prefix}_level = {step.level};" for step in script.steps if step.level]
    runs = [list(run) for _, run in groupby(script.steps, lambda step: step.operation.mode)]
    lines += ["", *_tree(runs), ""]
    for count, run in enumerate(runs, 1):
        for step in run:
            lines += _module(step, "0" if step is script.steps[0] else f"{count} * hair")
    lines.append(_MODULES)
    if any(isinstance(shape.loop, Outline) for step in script.steps for shape in step.shapes):
        lines.append(_OUTLINE)
    return "\n".join(lines).encode()


def _tree(runs: list[list[Step]]) -> list[str]:
    """Each run of steps of one mode wraps all that came before it."""
    lines: list[str] = []
    for run in runs:
        verb = "union" if run[0].operation.mode == "add" else "difference"
        inside = [*lines, *(f"{step.prefix}_body();" for step in run)]
        lines = [f"{verb}() {{", *(f"    {line}" for line in inside), "}"]
    return lines


def _module(step: Step, grow: str) -> list[str]:
    u, _, normal = directions(step.operation.plane.axes)
    outer, *holes = (_shape(shape, step) for shape in step.shapes)
    profile = ["difference() {", *(f"    {line}" for line in (outer, *holes)), "}"] if holes else [outer]
    return [
        f"// {step.title}",
        f"module {step.prefix}_body()",
        f"    plane([{u}], [{normal}], {step.prefix}_level) {step.operation.mode}({step.depth}, {grow})",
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
