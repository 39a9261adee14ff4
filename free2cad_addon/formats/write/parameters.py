"""A program as named parameters and formulas, in the syntax that Python and OpenSCAD share.

A plane that lies on an earlier face is a formula in that face's parameters, and a cut that goes through
has no depth of its own, so that the script can be edited as the stack can.
"""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace

import numpy as np

from ...cad.faces import END, SIDES, START, size_of, support
from ...cad.profile import Loop, Outline, Rectangle, RegularPolygon
from ...cad.program import Operation, Program, vector
from ...cad.solid import PRECISION, build_near, tool
from ...cad.transforms import placed
from ...sketch.polyline import on_circle
from ..files import MILLIMETRES
from ..finished import cad_operations, finished_solid
from ..table import one_line

THROUGH = "through"  # the parameter that is longer than the part


@dataclass(frozen=True)
class Shape:
    """A loop, and the prefix of its parameters: `_x`, `_y`, `_width` and so on, or `_points`."""

    loop: Loop
    prefix: str


@dataclass
class Step:
    operation: Operation
    title: str  # safe inside a one-line comment
    prefix: str  # an identifier; `<prefix>_level` is the plane's distance from the origin, along its normal
    shapes: list[Shape] = field(default_factory=list)  # the outer one first
    parameters: dict[str, str] = field(default_factory=dict)
    level: str = ""  # a formula; empty if the level is a parameter
    depth: str = ""


@dataclass(frozen=True)
class Script:
    steps: list[Step]
    through: str  # a length well beyond the part's
    tolerance: str  # well above the rounding of the numbers, and well below any dimension


def script_of(program: Program, format_name: str) -> Script:
    operations = cad_operations(program, format_name)
    finished_solid(program)
    size = size_of(Program(tuple(operations.values())))
    magnitude = math.floor(math.log10(size * MILLIMETRES))
    writer = _Writer(6 - magnitude)
    for index, operation in operations.items():
        writer.add(index, operation, _goes_through(Program(program.operations[: index + 1]), size))
    return Script(writer.steps, number(10.0 ** (magnitude + 2), 9), number(10.0 ** (magnitude - 5), 15))


def number(value: float, decimals: int) -> str:
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


def directions(vectors: np.ndarray) -> list[str]:
    """Each unit vector as "x, y, z"."""
    return [", ".join(number(part, 9) for part in each) for each in vectors]


def parameter_lines(script: Script, comment: str, ending: str) -> list[str]:
    lines = []
    for step in script.steps:
        lines += ["", f"{comment} {step.title}"]
        lines += [f"{name} = {value}{ending}" for name, value in step.parameters.items()]
    return lines


def _goes_through(program: Program, size: float) -> bool:
    """Whether a deeper cut would remove no more than the last operation does."""
    cut = program.operations[-1]
    if cut.mode != "subtract" or cut.extent == "to_next":
        return False
    deeper = tool(replace(cut, depth=cut.depth + 2 * size))
    return bool((build_near(program, deeper) ^ deeper).volume() < PRECISION * deeper.volume())


class _Writer:
    def __init__(self, decimals: int) -> None:
        self.decimals = decimals
        self.steps: list[Step] = []
        self.prefixes: set[str] = set()

    def add(self, index: int, operation: Operation, through: bool) -> None:
        name = operation.name or f"{'boss' if operation.mode == 'add' else 'cut'} {index + 1}"
        name = name if self.steps or operation.name else "base"
        step = Step(operation, f"{index + 1}. {one_line(name)}", self._prefix(name, index))
        origin = operation.plane.axes @ operation.plane.origin
        for count, loop in enumerate(operation.profile.loops):
            prefix = self._prefix(f"{step.prefix} hole {count}", index) if count else step.prefix
            step.shapes.append(Shape(placed(loop, shift=origin[:2]), prefix))
            step.parameters |= {f"{prefix}_{k}": v for k, v in self._dimensions(step.shapes[-1].loop).items()}

        sign = 1 if operation.mode == "add" else -1
        end = self._face_at(operation, sign * operation.depth) if operation.extent == "to_next" else None
        if through:
            step.depth = THROUGH
        elif end:
            step.depth = f"abs({end} - {step.prefix}_level)"
        else:
            step.depth = f"{step.prefix}_depth"
            step.parameters[step.depth] = self._length(operation.depth)
        step.level = self._face_at(operation, 0.0) or ""
        if not step.level:
            step.parameters[f"{step.prefix}_level"] = self._length(origin[2])
        self.steps.append(step)

    def _prefix(self, name: str, index: int) -> str:
        """Only letters, digits and underscores of a name reach the code, and always with a suffix."""
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        prefix = "_".join(re.findall("[a-z0-9]+", plain[:40]))
        if not prefix[:1].isalpha():
            prefix = f"step_{prefix or index + 1}"
        while prefix in self.prefixes:
            prefix += f"_{index + 1}"
        self.prefixes.add(prefix)
        return prefix

    def _length(self, metres: float) -> str:
        return number(metres * MILLIMETRES, self.decimals)

    def _dimensions(self, loop: Loop) -> dict[str, str]:
        if isinstance(loop, Outline):
            corners = zip(loop.points, (*loop.points[1:], loop.points[0]), loop.bulges, strict=True)
            rows = [
                f"    [{self._length(start[0])}, {self._length(start[1])}, {number(bulge, 9)}]"
                for start, end, bulge in corners
                if [*map(self._length, start)] != [*map(self._length, end)]
            ]
            return {"points": "[\n" + ",\n".join(rows) + "\n]"}
        sizes = {name: vars(loop)[name] for name in ("width", "height", "radius") if name in vars(loop)}
        texts = {k: self._length(v) for k, v in (sizes | dict(zip("xy", loop.centre, strict=True))).items()}
        if isinstance(loop, RegularPolygon):
            texts["sides"] = str(loop.sides)
        if (
            isinstance(loop, Rectangle | RegularPolygon)
            and (angle := number(math.degrees(loop.angle), 5)) != "0"
        ):
            texts["angle"] = angle
        return texts

    def _face_at(self, operation: Operation, height: float) -> str | None:
        """A formula for the level of the earlier face that lies at that height above the plane."""
        normal = operation.plane.normal
        plane = replace(operation.plane, origin=vector(normal * height + operation.plane.origin))
        stack = (*(step.operation for step in self.steps), replace(operation, plane=plane))
        found = support(Program(stack), len(self.steps))
        if found is None:
            return None
        host, face = self.steps[found[0]], found[1]
        along_u, along_v, along_normal = host.operation.plane.axes @ normal
        loop = host.shapes[0].loop
        if face in (START, END):
            rise = (face == END) * (1 if host.operation.mode == "add" else -1)
            return _sum({f"{host.prefix}_level": along_normal, host.depth: along_normal * rise})
        if isinstance(loop, Rectangle) and face < SIDES + 4:
            side = face - SIDES  # they face -y, +x, +y and -x, before the rectangle is turned
            outward = on_circle(np.array(loop.angle + (side - 1) * math.pi / 2)) @ (along_u, along_v)
            half = f"{host.prefix}_{'width' if side % 2 else 'height'} / 2"
            return _sum({f"{host.prefix}_x": along_u, f"{host.prefix}_y": along_v, half: outward})
        return None


def _sum(terms: dict[str, float]) -> str:
    text = ""
    for name, factor in terms.items():
        size = number(abs(factor), 9)
        if size != "0":
            text += f" {'-' if factor < 0 else '+'} {name if size == '1' else f'{size} * {name}'}"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"
