"""The program as a build123d script, with its dimensions as parameters at the top."""

from __future__ import annotations

from ...cad.profile import Circle, Outline, Rectangle
from ...cad.program import Program
from .parameters import THROUGH, Shape, Step, directions, parameter_lines, script_of

_HEAD = '''"""A part from Free2CAD, in millimetres and degrees. Run this file to write it as STEP."""

from pathlib import Path

import build123d as bd
from OCP.ShapeFix import ShapeFix_ShapeTolerance'''

_PRISM = '''def prism(profile, plane, amount):
    """Extrude a profile from a plane. The tolerance keeps flush faces flush, though numbers are rounded."""
    body = bd.extrude(plane * profile, amount, plane.z_dir)
    ShapeFix_ShapeTolerance().SetTolerance(body.wrapped, tolerance)
    return body'''

_OUTLINE = '''def outline(points):
    """A face from [x, y, bulge] corners. As in DXF, a bulge of 0 leaves by a line and 1 by half a circle."""
    edges = []
    for (x, y, bulge), (next_x, next_y, _) in zip(points, points[1:] + points[:1]):
        start, end = bd.Vector(x, y), bd.Vector(next_x, next_y)
        middle = (start + end + bd.Vector(next_y - y, x - next_x) * bulge) / 2
        edges += (bd.ThreePointArc(start, middle, end) if bulge else bd.Line(start, end)).edges()
    return bd.Face(bd.Wire(edges))'''

_TAIL = """if __name__ == "__main__":
    bd.export_step(part, Path(__file__).with_suffix(".step"))
"""

_NAMED_PLANES = {("1, 0, 0", "0, 0, 1"): "XY", ("1, 0, 0", "0, -1, 0"): "XZ", ("0, 1, 0", "1, 0, 0"): "YZ"}


def build123d_script(program: Program) -> bytes:
    script = script_of(program, "A build123d script")
    lines = [_HEAD, *parameter_lines(script, "#", "")]
    lines += ["", f"{THROUGH} = {script.through}  # longer than the part", f"tolerance = {script.tolerance}"]
    lines += ["", "", _PRISM, "", ""]
    if any(isinstance(shape.loop, Outline) for step in script.steps for shape in step.shapes):
        lines += [_OUTLINE, "", ""]
    for step in script.steps:
        lines += _step(step, step is script.steps[0])
    return "\n".join([*lines, _TAIL]).encode()


def _step(step: Step, first: bool) -> list[str]:
    u, _, normal = directions(step.operation.plane.axes)
    plane = f"Plane((0, 0, 0), x_dir=({u}), z_dir=({normal}))"
    if (u, normal) in _NAMED_PLANES:
        plane = f"Plane.{_NAMED_PLANES[u, normal]}"
    assign, sign = ("=" if first else "+=", "") if step.operation.mode == "add" else ("-=", "-")
    outer, *holes = (_shape(shape, step) for shape in step.shapes)
    return [
        f"# {step.title}",
        *([f"{step.prefix}_level = {step.level}"] if step.level else []),
        f"plane = bd.{plane}.offset({step.prefix}_level)",
        f"profile = {outer}",
        *(f"profile -= {hole}" for hole in holes),
        f"part {assign} prism(profile, plane, {sign}{step.depth})",
        "",
    ]


def _shape(shape: Shape, step: Step) -> str:
    name = shape.prefix
    turn = f", rotation={name}_angle" if f"{name}_angle" in step.parameters else ""
    if isinstance(shape.loop, Outline):
        return f"outline({name}_points)"
    if isinstance(shape.loop, Rectangle):
        figure = f"Rectangle({name}_width, {name}_height{turn})"
    elif isinstance(shape.loop, Circle):
        figure = f"Circle({name}_radius)"
    else:
        figure = f"RegularPolygon({name}_radius, {name}_sides{turn})"
    return f"bd.Pos({name}_x, {name}_y) * bd.{figure}"
