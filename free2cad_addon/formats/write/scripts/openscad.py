"""The program as an OpenSCAD file, with its sizes as parameters at the top."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from ....cad.program import Program
from ...finished import SEGMENTS
from .blend_nodes import sweeps
from .expressions import number
from .nodes import Node
from .openscad_helpers import HELPERS
from .parameters import THROUGH
from .script import WIDTH, Language, Script, call, helpers_for, indented, is_zero, listed, negated, script_of

OPENSCAD = Language("An OpenSCAD file", ("hair", "margin", "blend_facets"), "//", ";", "{}({})", sweeps)
LEAST_HAIR = 0.0002  # millimetres: OpenSCAD rounds profiles to a grid of about 0.00002

_GROWTH = """// Bodies grow by a few hairs on every side, each more than those before it, so that flush faces
// leave no skin or crack.
$grow = 0;"""


def openscad(program: Program) -> bytes:
    return text_of(script_of(program, OPENSCAD)).encode()


def text_of(script: Script) -> str:
    body = _Body(script).blocks
    head = ["// A part from Free2CAD, in millimetres and degrees.", *script.parameters, "", "/* [Hidden] */"]
    head += [f"$fn = {SEGMENTS};", f"{THROUGH} = {script.through};  // longer than the part"]
    if any(each.kind == "blend" for own in script.sections for step in own.steps for each, _ in step.walk()):
        head.append("blend_facets = 4 * ceil($fn / 8);  // to a full turn of a fillet")
        head.append(
            f"margin = {script.size:.3g} * (1 - cos(180 / $fn));  // more than a facet lies off a round face"
        )
    head += [f"hair = {number(max(script.tolerance, LEAST_HAIR), 9)};", _GROWTH]
    return "\n\n".join(["\n".join(head), *body, *helpers_for(body, HELPERS, "//")]) + "\n"


def _block(head: str, statements: list[str]) -> str:
    if len(statements) != 1:
        return "\n".join([f"{head} {{", *map(indented, statements), "}"])
    line = f"{head} {statements[0]}"
    return line if len(line) < WIDTH - 8 and "\n" not in line else f"{head}\n{indented(statements[0])}"


def _tree(steps: list[tuple[str, str]], grow: str) -> str:
    """Each run of steps of one mode wraps all that came before it."""
    tree: list[str] = []
    for count, (mode, run) in enumerate(groupby(steps, lambda step: step[0]), 1):
        grown = _block(f"let($grow = {grow}{f'{count} * ' * (count > 1)}hair)", [code for _, code in run])
        if tree:
            tree = [_block("union()" if mode == "add" else "difference()", [*tree, grown])]
        elif mode == "add":
            tree = [grown]
    return tree[0] if tree else "union();"


class _Body:
    def __init__(self, script: Script) -> None:
        self.calls: dict[tuple[int, int], str] = {}
        self.whole = ""  # the call for the part so far, where that is copied
        modules, steps = [], list[tuple[str, str]]()
        for index, section in enumerate(script.sections):
            lines = []
            for count, step in enumerate(section.steps):
                if any(each.kind == "part" for each, _ in step.walk()):
                    self.whole = f"{script.names.new(f'before_{section.prefix}')}();"
                    lines.append(_block(f"module {self.whole[:-1]}", [_tree(steps, "")]))
                    steps = [("add", self.whole)]
                name = script.names.new(f"{section.prefix}_body")
                lines.append(_block(f"module {name}()", [self._shape(step)]))
                self.calls[index, count] = f"{name}();"
                steps.append((step.mode, f"{name}();"))
            modules += ["\n".join([f"// {section.title}", *lines])] * bool(lines)
        self.blocks = [_tree(steps, ""), *modules]

    def _shape(self, node: Node) -> str:
        """One statement."""
        match node.kind:
            case "part":
                return self.whole
            case "same":
                return self.calls[node.detail]
            case "group":
                return _tree([(each.mode, self._shape(each)) for each in node.children], "$grow + ")
            case "common":
                return _block("intersection()", [self._shape(each) for each in node.children])
            case "blend":
                return _union([_edge(each, node) for each in node.children])
            case "grid" | "ring" | "mirror":
                return _copies(node, self._shape(node.children[0]))
            case "slab":
                return _slab(node)
            case "turned":
                turn = f"revolve({node['angle'] if node.detail else negated(node['angle'])})"
                return _block(_plane(node, node["origin"]), [_block(turn, [_profile(node.children)])])
        return _prism(node)


def _union(statements: list[str]) -> str:
    return statements[0] if len(statements) == 1 else _block("union()", statements)


def _plane(node: Node, at: str | list[str]) -> str:
    return call("plane", listed(node["x_dir"]), listed(node["z_dir"]), "" if is_zero(at) else listed(at))


def _prism(node: Node) -> str:
    loops, level, depth = (
        [each for each in node.children if each.kind != "lead"],
        node["level"],
        node["depth"],
    )
    lead = node.children[-1].texts.get("length")
    if lead:
        level, depth = f"{level} {'-' if node.detail > 0 else '+'} $lead", f"{depth} + $lead"
    depth = depth if node.detail > 0 else negated(depth)
    if is_zero(node["taper"]):
        solid = _block(f"extrude({depth})", [_profile(loops)])
    else:
        outer, *holes = map(_corners, loops)
        parts = [call("tapered", outer, depth, node["taper"]) + ";"]
        parts += [
            call("tapered", hole, depth, negated(node["taper"]), "$grow = $grow + hair") + ";"
            for hole in holes
        ]
        solid = _block("difference()", parts) if holes else parts[0]
    placed = _block(_plane(node, level), [solid])
    return _block(f"let($lead = {lead})", [placed]) if lead else placed


def _slab(node: Node) -> str:
    (near, (x, y)), ends = node.detail, node["ends"]
    depth = f"{ends[1]} - ({ends[0]})" if all(near) else THROUGH if near[0] else f"-{THROUGH}"
    square = f"translate([{x:.0f}, {y:.0f}]) square({THROUGH}, center = true);"
    return _block(_plane(node, ends[0]), [_block(f"extrude({depth})", [square])])


def _profile(loops: list[Node]) -> str:
    return _block("difference()", [*map(_figure, loops)]) if len(loops) > 1 else _figure(loops[0])


def _figure(node: Node) -> str:
    if node.kind == "outline":
        return f"outline({_corners(node)});"
    if node.kind == "slot" or not is_zero(node.texts.get("rounding", "0")):
        figure = f"outline({_centred_corners(node)});"
    elif node.kind == "rectangle":
        figure = f"square({listed([node['width'], node['height']])}, center = true);"
    else:
        figure = (
            call("circle", node["radius"], f"$fn = {node['sides']}" if node.kind == "polygon" else "") + ";"
        )
    if not is_zero(angle := node.texts.get("angle", "0")):
        figure = _block(f"rotate({angle})", [figure])
    return figure if is_zero(node["centre"]) else _block(f"translate({listed(node['centre'])})", [figure])


def _centred_corners(node: Node) -> str:
    if node.kind == "slot":
        return call("slot", node["width"], node["height"])
    if node.kind == "rectangle":
        corners = call("box", node["width"], node["height"])
    else:
        corners = call("regular", node["radius"], node.texts.get("sides", "$fn"))
    rounding = node.texts.get("rounding", "0")
    return corners if is_zero(rounding) else call("rounded", corners, rounding)


def _corners(node: Node) -> str:
    if node.kind == "outline":
        rows = zip(node["points"], node["bulges"], strict=True)
        return listed([point + [bulge] * (bulge != "0") for point, bulge in rows])
    corners, angle = _centred_corners(node), node.texts.get("angle", "0")
    if is_zero([*node["centre"], angle]):
        return corners
    return call("placed", corners, listed(node["centre"]), "" if is_zero(angle) else angle)


def _edge(node: Node, blend: Node) -> str:
    if node.kind == "corner":
        ball = f"ball = {str(blend.detail).lower()}"
        return call("corner", listed(node["point"]), listed(node["headings"]), blend["size"], ball) + ";"
    if node.kind == "mitre":
        return _block("intersection()", [_edge(each, blend) for each in node.children])
    if node.kind == "curved":
        stations = np.vectorize(lambda value: f"{value:.6g}")(node.detail.round(9) + 0.0).tolist()
        return _block(f"translate({listed(node['origin'])})", [f"curved_edge({listed(stations)});"])
    section = call("section", listed(node["contacts"]), node["bulges"])
    if node.kind == "straight":
        return (
            call("straight_edge", *(listed(node[name]) for name in ("points", "x_dir", "stops")), section)
            + ";"
        )
    return _block(
        _plane(node, node["origin"]), [call("circular_edge", node["radius"], node["angle"], section) + ";"]
    )


def _copies(node: Node, shape: str) -> str:
    if node.kind == "mirror":
        rows = zip(node["normals"], node["levels"], strict=True)
        planes = [call("reflect", listed(normal), "" if is_zero(level) else level) for normal, level in rows]
        return _union([_block(" ".join(planes[k] for k in chosen), [shape]) for chosen in node.detail])
    names = ("counts", "steps") if node.kind == "grid" else ("origin", "z_dir", "counts", "angle")
    left_out = f"left_out = {listed(node.detail)}" if node.detail else ""
    return _block(call(node.kind, *(listed(node[name]) for name in names), left_out), [shape])
