"""The program as a build123d script, with its sizes as parameters at the top."""

from __future__ import annotations

import re
from functools import reduce
from typing import Any, NamedTuple

from ....cad.program import Program
from .blend_nodes import picks
from .build123d_helpers import HELPERS
from .expressions import number
from .nodes import Node
from .parameters import THROUGH
from .script import Language, Script, call, helpers_for, is_zero, listed, negated, script_of

_WORDS = ("bd", "math", "Path", "ShapeFix_ShapeTolerance", "part", "plane", "profile", "points", "tolerance")
BUILD123D = Language("A build123d script", (*_WORDS, *HELPERS), "#", "", "math.{}(math.radians({}))", picks)

_TITLE = '"""A part from Free2CAD, in millimetres and degrees. Run this file to write it as STEP."""\n'
_IMPORTS = """from pathlib import Path

import build123d as bd
from OCP.ShapeFix import ShapeFix_ShapeTolerance"""
_TAIL = """if __name__ == "__main__":
    if not part.is_valid:
        raise SystemExit("build123d made no valid solid of this part. Export STEP from Free2CAD instead.")
    bd.export_step(part, Path(__file__).with_suffix(".step"))
"""
_PLANES = {"(1, 0, 0)(0, 0, 1)": "XY", "(1, 0, 0)(0, -1, 0)": "XZ", "(0, 1, 0)(1, 0, 0)": "YZ"}
_MIRRORS = {"(0, 0, 1)": "XY", "(0, 1, 0)": "ZX", "(1, 0, 0)": "YZ"}


class _Value(NamedTuple):
    code: str
    is_list: bool = False
    blend: Node | None = None  # the code then gives points on its edges

    @property
    def as_list(self) -> str:
        return self.code if self.is_list else f"[{self.code}]"


def build123d_script(program: Program) -> bytes:
    return text_of(script_of(program, BUILD123D)).encode()


def text_of(script: Script) -> str:
    body = _Body(script).lines
    constants = [f"tolerance = {number(script.tolerance, 15)}"]
    if any(re.search(rf"\b{THROUGH}\b", line) for line in body if not line.startswith("#")):
        constants.append(f"{THROUGH} = {script.through}  # longer than the part")
    imports = "import math\n" * any("math.radians" in line for line in (*script.parameters, *body)) + _IMPORTS
    head = "\n".join([_TITLE, imports, *script.parameters, "", *constants])
    return "\n\n\n".join([head, *helpers_for(body, HELPERS, "#"), "\n".join([*body, _TAIL])])


class _Body:
    def __init__(self, script: Script) -> None:
        self.names, self.started = script.names, set[str]()
        self.lines: list[str] = []
        self.values: dict[tuple[int, int], _Value] = {}
        nodes = (each for section in script.sections for step in section.steps for each, _ in step.walk())
        copied = {each.detail for each in nodes if each.kind == "same"}
        for index, section in enumerate(script.sections):
            self.prefix = section.prefix
            self.lines += [f"# {section.title}"] * bool(section.steps)
            for count, step in enumerate(section.steps):
                value = self._value(step)
                if (index, count) in copied:
                    value = self.values[index, count] = self._named(value)
                self._apply("part", step.mode, value)
            self.lines += [""] * bool(section.steps)

    def _named(self, value: _Value) -> _Value:
        if value.code.isidentifier() and value.code != "points":
            return value
        name = self.names.new(f"{self.prefix}_{'picks' if value.blend else 'body'}")
        self.lines.append(f"{name} = {value.code}")
        return value._replace(code=name)

    def _apply(self, solid: str, mode: str, value: _Value) -> None:
        if solid not in self.started:
            if mode == "add":
                self.started.add(solid)
                self.lines.append(f"{solid} = {'bd.Part() + ' * value.is_list}{value.code}")
        elif value.blend:
            verb, code = "fillet" if value.blend.detail else "chamfer", value.code
            if not code.isidentifier():
                self.lines.append(f"points = {code}")
                code = "points"
            made = f"bd.{verb}(edges_at({solid}, {code}), {value.blend['size']})"
            self.lines.append(
                f"{solid} = {made}" + f" if {code} else {solid}" * value.code.startswith(("grid", "ring"))
            )
        else:
            self.lines.append(f"{solid} {'+=' if mode == 'add' else '-='} {value.code}")

    def _value(self, node: Node) -> _Value:
        """Code for a shape, after any lines that it needs."""
        match node.kind:
            case "part":
                return _Value("part")
            case "same":
                return self.values[node.detail]
            case "group" if [each.mode for each in node.children] == ["add"]:
                return self._value(node.children[0])
            case "group":
                name = self.names.new(f"{self.prefix}_body")
                for step in node.children:
                    self._apply(name, step.mode, self._value(step))
                return _Value(name if name in self.started else "bd.Part()")
            case "common":
                both = (self._named(self._value(each)) for each in node.children)
                return _Value(" & ".join(f"(bd.Part() + {v.code})" if v.is_list else v.code for v in both))
            case "blend":
                return _Value(
                    listed([call("bd.Vertex", *each["point"]) for each in node.children]), True, node
                )
            case "grid" | "ring" | "mirror":
                original = self._named(self._value(node.children[0]))
                return _Value(_copies(node, original.as_list), True, original.blend)
            case "slab":
                return _Value(self._slab(node))
        return _Value(self._swept(node))

    def _swept(self, node: Node) -> str:
        outer, *holes = (_loop(each) for each in node.children if each.kind != "lead")
        self.lines += [f"profile = {outer}", *(f"profile -= {hole}" for hole in holes)]
        if node.kind == "turned":
            self.lines.append(f"plane = {_plane(node, node['origin'])}")
            axis = f"bd.Axis(plane.origin, {'' if node.detail else '-'}plane.y_dir)"
            return call("bd.revolve", "plane * profile", axis, node["angle"])
        level, depth = node["level"], node["depth"]
        if (last := node.children[-1]).kind == "lead":
            lead = self.names.new(f"{self.prefix}_lead")
            self.lines.append(f"{lead} = {last['length']}  # back from a round face, to meet all of it")
            level, depth = f"{level} {'-' if node.detail > 0 else '+'} {lead}", f"{depth} + {lead}"
        self.lines.append(f"plane = {_offset(_plane(node), level)}")
        taper = "" if is_zero(node["taper"]) else f"taper={node['taper']}"
        return call("extruded", "profile", "plane", depth if node.detail > 0 else negated(depth), taper)

    def _slab(self, node: Node) -> str:
        (near, (x, y)), ends = node.detail, node["ends"]
        amount = f"{ends[1]} - ({ends[0]})" if all(near) else THROUGH if near[0] else f"-{THROUGH}"
        self.lines.append(f"profile = bd.Pos({x:.0f}, {y:.0f}) * bd.Rectangle({THROUGH}, {THROUGH})")
        self.lines.append(f"plane = {_offset(_plane(node), ends[0])}")
        return call("extruded", "profile", "plane", amount)


def _tuple(items: Any) -> str:
    return listed(items, "()")


def _offset(plane: str, level: str) -> str:
    return plane if is_zero(level) else call(f"{plane}.offset", level)


def _plane(node: Node, origin: Any = ("0", "0", "0")) -> str:
    x_dir, z_dir = _tuple(node["x_dir"]), _tuple(node["z_dir"])
    if is_zero(origin) and x_dir + z_dir in _PLANES:
        return f"bd.Plane.{_PLANES[x_dir + z_dir]}"
    return call("bd.Plane", _tuple(origin), f"x_dir={x_dir}", f"z_dir={z_dir}")


def _copies(node: Node, shapes: str) -> str:
    if node.kind == "mirror":
        planes = []
        for normal, level in zip(map(_tuple, node["normals"]), node["levels"], strict=True):
            named = f"bd.Plane.{_MIRRORS[normal]}" if normal in _MIRRORS else ""
            planes.append(_offset(named or f"bd.Plane((0, 0, 0), z_dir={normal})", level))
        if len(node.detail) == 2 ** len(planes) - 1:
            return call("mirrored", shapes, *planes)
        kept = (
            reduce(lambda code, k: call("mirrored", code, planes[k]), each, shapes) for each in node.detail
        )
        return listed([f"*{code}" for code in kept])
    left_out = f"left_out={listed(node.detail, '[]()')}" if node.detail else ""
    if node.kind == "grid":
        return call("grid", shapes, _tuple(node["counts"]), _tuple(node["steps"]), left_out)
    axis = call("bd.Axis", _tuple(node["origin"]), _tuple(node["z_dir"]))
    return call("ring", shapes, axis, node["counts"], node["angle"], left_out)


def _loop(node: Node) -> str:
    if node.kind == "outline":
        rows = zip(node["points"], node["bulges"], strict=True)
        return f"outline({listed([point + [bulge] * (bulge != '0') for point, bulge in rows], '[]()')})"
    rounding = node.texts.get("rounding", "0")
    if node.kind == "circle":
        figure = f"bd.Circle({node['radius']})"
    elif node.kind == "slot":
        figure = call("slot", node["width"], node["height"])
    elif node.kind == "polygon":
        figure = call("bd.RegularPolygon", node["radius"], node["sides"])
        figure = figure if is_zero(rounding) else f"bd.fillet({figure}.vertices(), {rounding})"
    elif is_zero(rounding):
        figure = call("bd.Rectangle", node["width"], node["height"])
    else:
        figure = call("rounded_rectangle", node["width"], node["height"], rounding)
    if not is_zero(angle := node.texts.get("angle", "0")):
        figure = f"bd.Rot(Z={angle}) * {figure}"
    return figure if is_zero(node["centre"]) else f"{call('bd.Pos', *node['centre'])} * {figure}"
