"""Variables, and formulas between the user's words and the program's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import dot, norms, unit
from . import formulas
from .evaluation import Result, typed_values, variable_values
from .formulas import Leaf, Name
from .kinds import Extrusion
from .parameters import Unit, size_name, size_of_name
from .profile import Outline, chords
from .program import MAX_VARIABLES, Program, Variable


def spelling(name: str) -> str:
    """How a formula names an operation: "Set screw" is Set_screw."""
    text = re.sub(r"\W+", "_", name).strip("_")
    return text if text[:1].isalpha() else f"Op_{text}"


def stored_formula(
    program: Program, text: str, wanted: Unit, bare: tuple[str, str], scale: float = 1.0
) -> str:
    """With ids for operations' names, a unit on every number that needs one, and lengths times `scale`."""
    ids = {each.id: each.id for each in program.operations}
    ids |= {spelling(each.name).casefold(): each.id for each in reversed(program.operations)}
    units = {each.name: each.unit for each in program.variables}

    def with_id(leaf: Leaf) -> Leaf:
        if isinstance(leaf, Name) and leaf.operation:
            if leaf.operation.casefold() not in ids:
                raise Free2CADError(f"The formula names {leaf.operation}, but no operation is called that.")
            return Name(ids[leaf.operation.casefold()], leaf.name)
        return leaf

    def unit_of(name: Name) -> Unit:
        if name.operation and (size := size_of_name(name.name)):
            return size.unit
        if name.operation or name.name not in units:
            raise Free2CADError(f"The formula names {name}, which is not a variable or an earlier size.")
        return units[name.name]

    node = formulas.with_units(formulas.rewritten(formulas.parse(text), with_id), wanted, unit_of, bare)
    formulas.parse(stored := formulas.text_of(formulas.scaled(node, scale)))  # it may have grown too long
    return stored


def shown_formula(text: str, names: dict[str, str], scale: float = 1.0) -> str:
    """The reverse. `names` are the operations', by id."""

    def with_name(leaf: Leaf) -> Leaf:
        known = isinstance(leaf, Name) and leaf.operation in names
        return Name(spelling(names[leaf[0]]), leaf[1]) if known else leaf

    return formulas.text_of(formulas.scaled(formulas.rewritten(formulas.parse(text), with_name), scale, 6))


def check_formulas(result: Result, program: Program, index: int) -> None:
    """Refuse an edit that gives an operation a formula that cannot be worked out."""
    earlier, known = result.before(index), result.before(index)
    typed_values(program.operations[index], earlier)
    typed_values(result.program.operations[index], known)
    for note in set(earlier.notes) - set(known.notes):
        raise Free2CADError(note)


def set_variable(program: Program, variable: Variable) -> Program:
    """Make it, or change the one of that name."""
    _check_name(variable.name)
    own = {each.name: each for each in program.variables} | {variable.name: variable}
    if len(own) > MAX_VARIABLES:
        raise Free2CADError(f"A part may have at most {MAX_VARIABLES} variables.")
    new = replace(program, variables=tuple(own.values()))
    _, problems = variable_values(new)
    if variable.name in problems:
        raise Free2CADError(problems[variable.name])
    return new


def _check_name(name: str) -> None:
    if not formulas.is_name(name):
        raise Free2CADError(
            "A variable's name is a letter, then letters, digits and _; and no unit, min or max."
        )


def _with_formulas(program: Program, change: Callable[[Leaf], formulas.Node]) -> Program:
    def changed(text: str) -> str:
        return text and formulas.text_of(formulas.rewritten(formulas.parse(text), change))

    operations = (
        e.with_typed({n: changed(v) for n, v in e.typed if isinstance(v, str)}) for e in program.operations
    )
    variables = (replace(each, formula=changed(each.formula)) for each in program.variables)
    return Program(tuple(operations), program.base, tuple(variables))


def renamed(program: Program, old: str, new: str) -> Program:
    _check_name(new)
    if new != old and any(each.name == new for each in program.variables):
        raise Free2CADError(f"There is a variable called {new} already.")
    program = _with_formulas(
        program, lambda leaf: Name("", new) if isinstance(leaf, Name) and leaf == ("", old) else leaf
    )
    return replace(
        program, variables=tuple(replace(e, name=new) if e.name == old else e for e in program.variables)
    )


def without_variable(result: Result, name: str) -> Program:
    """Its value takes its place in every formula."""
    (variable,) = (each for each in result.resolved.variables if each.name == name)
    symbol = {"length": "mm", "angle": "deg", "count": ""}[variable.unit]
    number = formulas.Number(f"{abs(variable.value) / formulas.Number('1', symbol).value:.12g}", symbol)
    value = formulas.Call("-", (number,)) if variable.value < 0 else number
    program = _with_formulas(
        result.program, lambda leaf: value if isinstance(leaf, Name) and leaf == ("", name) else leaf
    )
    return replace(program, variables=tuple(each for each in program.variables if each.name != name))


def with_equal_sizes_shared(result: Result, ids: Collection[str]) -> Program:
    """Sizes that a parse made equal, such as two holes' diameters or a bracket's two walls, get one
    variable."""
    groups: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for index, outcome in enumerate(result.outcomes):
        if isinstance(own := outcome.operation, Extrusion) and own.id in ids:
            for name, stem in _telling_sizes(own).items():
                if name not in own.given() and name not in dict(own.typed):
                    groups[stem, f"{outcome.sizes[name]:.5g}"].append((index, name))
    program = result.program
    for (stem, _), members in groups.items():
        taken = {each.name for each in program.variables}
        if len(members) > 1 and len(taken) < MAX_VARIABLES:
            name = next(
                each for n in range(1, len(taken) + 2) if (each := stem + f"_{n}" * (n > 1)) not in taken
            )
            value = result.outcomes[members[0][0]].sizes[members[0][1]]
            program = replace(program, variables=(*program.variables, Variable(name, value, typed=False)))
            for index, size in members:
                program = program.with_operation(index, program.operations[index].with_typed({size: name}))
    return program


def _telling_sizes(operation: Extrusion) -> dict[str, str]:
    """The sizes whose being equal is no accident, each with the word for it."""
    sizes, found = operation.measured(), {}
    for number, loop in enumerate(operation.profile.loops):
        is_hole = (operation.mode == "subtract") != bool(number)
        if size_name("diameter", number) in sizes:
            found[size_name("diameter", number)] = "hole" if is_hole else "boss"
        elif isinstance(loop, Outline) and not is_hole:  # the tip of an arm is a wall's thickness
            sides = chords(loop.corners())
            lengths, before, after = norms(sides), np.roll(sides, 1, axis=0), np.roll(sides, -1, axis=0)
            tips = (dot(unit(before), unit(after)) < -0.9999) & (
                2 * lengths < np.minimum(norms(before), norms(after))
            )
            found |= {
                size_name("edge", number, k): "wall" for k in np.flatnonzero(tips).tolist() if len(sides) > 4
            }
    if operation.mode == "add" and not isinstance(operation.profile.outer, Outline):
        thinnest, *others = sorted(
            (n for n in ("depth", "width", "height", "diameter") if n in sizes), key=sizes.__getitem__
        )
        found |= (
            {thinnest: "wall"} if thinnest != "diameter" and 2 * sizes[thinnest] < sizes[others[0]] else {}
        )
    return found
