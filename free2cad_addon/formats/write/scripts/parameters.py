"""Which of a program's sizes are a script's parameters, and the names and formulas that they have there."""

from __future__ import annotations

import builtins
import keyword
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ....cad import formulas
from ....cad.earlier import Outcome
from ....cad.evaluation import Result, typed_values
from ....cad.formulas import Name
from ....cad.holds import ACROSS, UP
from ....cad.kinds import Extrusion
from ....cad.kinds.profiled import Profiled
from ....cad.operation import Operation
from ....cad.parameters import Unit, size_name, size_of_name, split_name
from ....cad.profile import Outline
from ....cad.program import Program
from ....cad.references import Hold
from ....errors import Free2CADError
from ...files import MILLIMETRES

THROUGH = "through"  # the parameter that is longer than the part
MAX_EDGES = 24  # an outline with more has no parameters for the edges that were not typed
FACTORS: dict[Unit, float] = {"length": MILLIMETRES, "angle": 180 / math.pi, "count": 1.0}
_EXTRAS = ("offset", "taper", "rounding", "rotation", "inner_radius")  # left out while they are zero
_OPENSCAD_WORDS = "module function let each echo true false undef include use PI intersection_for"


class Names:
    """Gives out names that neither language, nor the script itself, has a use for."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.taken = {*reserved, *keyword.kwlist, *dir(builtins), *_OPENSCAD_WORDS.split()}

    def new(self, wanted: str) -> str:
        candidates = (wanted + f"_{n}" * (n > 1) for n in range(1, len(self.taken) + 2))
        self.taken.add(name := next(each for each in candidates if each not in self.taken))
        return name


def prefixes_of(titles: Iterable[str]) -> list[str]:
    """Only the letters and digits of a name reach the code, and always with a suffix."""
    found: list[str] = []
    for number, title in enumerate(titles, 1):
        plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
        prefix = "_".join(re.findall("[a-z0-9]+", plain[:40]))
        prefix = prefix if prefix[:1].isalpha() else f"step_{prefix or number}"
        while prefix in found:
            prefix += f"_{number}"
        found.append(prefix)
    return found


@dataclass(frozen=True)
class Parameter:
    name: str  # in the script
    operations: tuple[int, ...]  # whose size it is
    size: str
    unit: Unit
    factor: float  # from the size to the parameter
    value: float  # of the parameter


def parameter_for(result: Result, index: int, size: str, prefix: str, names: Names) -> Parameter:
    """A profile's diameter is given as a radius, as both languages take it."""
    halved = isinstance(result.outcomes[index].operation, Profiled) and split_name(size)[0] == "diameter"
    name = names.new(f"{prefix}_{size.replace('diameter', 'radius') if halved else size}")
    factor = FACTORS[unit_of(size)] / (2 if halved else 1)
    return Parameter(name, (index,), size, unit_of(size), factor, result.outcomes[index].sizes[size] * factor)


def unit_of(size: str) -> Unit:
    return found.unit if (found := size_of_name(size)) else "length"


def free_sizes(outcome: Outcome, base: str) -> list[str]:
    """Those that are typed, those that holds keep, and as many others as can each change by itself."""
    operation = outcome.operation
    measured, typed = operation.measured(), [name for name, _ in operation.typed if name in outcome.sizes]
    left_out = {*typed, *operation.given()} | {name for name in measured if _is_idle(operation, name)}
    chosen = {name: _changed_with(operation, name) for name in typed if name in measured}
    for name in measured:
        if name not in left_out and not any(name in changed for changed in chosen.values()):
            changed = _changed_with(operation, name)
            if name in changed and changed.isdisjoint(chosen.keys() - set(typed)):
                chosen[name] = changed
    held = {hold.size or _position_of(hold, base) for hold in getattr(operation, "holds", ())}
    return [name for name in outcome.sizes if name in chosen or name in typed or name in held]


def _position_of(hold: Hold, base: str) -> str:
    """An offset from the origin, or from the axis of the first operation, which stays, is an x or a y."""
    stays = hold.face is None or (hold.face.operation, hold.side) == (base, "centre")
    name = {ACROSS: "x", UP: "y"}.get(hold.angle) if hold.angle is not None else None
    return size_name(name, hold.loop) if name and stays and hold.distance else ""


def _is_idle(operation: Operation, size: str) -> bool:
    name, number, _ = split_name(size)
    loop = operation.profile.loops[number] if isinstance(operation, Profiled) else None
    if isinstance(loop, Outline) and (
        name == "rotation" or (name == "edge" and len(loop.points) > MAX_EDGES)
    ):
        return True
    return name in _EXTRAS and abs(operation.measured()[size]) < 1e-9


def _changed_with(operation: Operation, name: str) -> set[str]:
    """An outline's sizes overlap: its width is the sum of some edges."""
    loops = operation.profile.loops if isinstance(operation, Profiled) else ()
    if unit_of(name) != "length" or not any(isinstance(loop, Outline) for loop in loops):
        return {name}
    before = operation.measured()
    try:
        after = operation.sized({name: before[name] * 1.001 or 1e-9}).measured()
    except Free2CADError:
        return set()
    return {each for each in before if abs(after.get(each, 0) - before[each]) > 1e-9 * abs(before[name])}


def formulas_of(result: Result) -> dict[Name, formulas.Node]:
    """Those that can be worked out, of variables and sizes, with a unit on each number that needs one."""
    program, earlier = result.program, result.before(0)
    texts = {
        Name("", each.name): each.formula
        for each in program.variables
        if each.formula and each.name not in result.variable_problems
    }
    for operation, outcome in zip(program.operations, result.outcomes, strict=True):
        good = typed_values(operation, earlier).keys() & outcome.sizes
        texts |= {Name(operation.id, n): v for n, v in operation.typed if isinstance(v, str) and n in good}
        earlier.add(outcome)
    units = {each.name: each.unit for each in program.variables}

    def unit(name: Name) -> Unit:
        return unit_of(name.name) if name.operation else units[name.name]

    found = {}
    for name, text in texts.items():
        try:
            found[name] = formulas.with_units(formulas.parse(text), unit(name), unit, ("m", "rad"))
        except Free2CADError:
            continue  # its units do not agree, so it means nothing in millimetres
    return found


def without_formulas(result: Result) -> Program:
    """With each one's value typed in its place, since the script works them out itself."""
    operations, earlier = [], result.before(0)
    for operation, outcome in zip(result.program.operations, result.outcomes, strict=True):
        values = typed_values(operation, earlier)
        operations.append(operation.with_typed({name: values.get(name) for name, _ in operation.typed}))
        earlier.add(outcome)
    return Program(tuple(operations))


def through_cuts(program: Program) -> list[int]:
    """The cuts through all that can be as deep as one likes, because nothing is measured from their depth."""
    measured = set()
    for each in program.operations:
        faces = [hold.face for hold in getattr(each, "holds", ()) if hold.side != "centre"]
        faces += [each.until, each.host] if isinstance(each, Extrusion) else []
        names = (formulas.names_in(formulas.parse(text)) for _, text in each.typed if isinstance(text, str))
        measured |= {face.operation for face in faces if face}
        measured |= {name.operation for found in names for name in found if name.name == "depth"}
    return [
        index
        for index, each in enumerate(program.operations)
        if isinstance(each, Extrusion)
        and (each.mode, each.extent) == ("subtract", "through_all")
        and not (each.taper or "taper" in dict(each.typed) or each.id in measured)
    ]


def with_depth(program: Program, indices: Iterable[int], depth: float) -> Program:
    operations = list(program.operations)
    for index in indices:
        operations[index] = replace(operations[index], extent="blind").with_typed({"depth": depth})  # type: ignore[call-arg]
    return replace(program, operations=tuple(operations))
