"""Edits as the panel and the operators make them: in the scene's lengths, on a part's entries."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...cad import edits, formulas, variables, words
from ...cad.evaluation import Result, work_out
from ...cad.kinds import Extrusion
from ...cad.kinds.pattern import Repetition
from ...cad.kinds.profiled import Profiled
from ...cad.operation import Operation, Typed
from ...cad.parameters import NUMBERED, POSITIONS, Unit, size_name, size_of_name, split_name
from ...cad.profile import angle_of, chords
from ...cad.program import Program, Variable
from ...errors import Free2CADError
from ...sketch.polyline import norms, on_circle, unit
from .. import parts
from . import migration, own_mesh, records, store
from .records import Entry

_OF_A_LOOP = {"width", "height", "diameter", "sides", "rounding", "rotation", *POSITIONS[0], *POSITIONS[1]}
_SYMBOLS = {"MILLIMETERS": "mm", "CENTIMETERS": "cm", "INCHES": "in", "FEET": "ft"}


def begin(part: bpy.types.Object, index: int | None = None) -> Result:
    """The part, worked out, if it may be edited. With an index, if that entry may."""
    if parts.is_part(part) and (reason := parts.why_not_editable(part)):
        raise Free2CADError(f"{reason}.")
    migration.upgrade(part)
    if index == 0 and own_mesh.edited_by_hand(part):
        raise Free2CADError(store.LOCKED)
    return store.result_of(part)


def state_of(entry: Entry) -> records.State:
    if (
        not entry.state and bpy.app.background
    ):  # a script may have opened the file before it enabled the add-on
        migration.upgrade(entry.id_data)
    return records.state_of(entry)


def _is_readable(entry: Entry) -> bool:
    return bool(entry.id_data.free2cad.version <= parts.FORMAT_VERSION)


def locate(owner: Any, name: str) -> tuple[Entry, str]:
    """The entry that a property belongs to, and the full name of the size that it stands for."""
    if name not in NUMBERED:
        return owner, size_name(name, owner.loop * (name in _OF_A_LOOP))
    entry = owner.id_data.path_resolve(owner.path_from_id().rpartition(".")[0])
    return entry, size_name(name, entry.loop, owner.index)


def scale_of(part: bpy.types.Object) -> float:
    """From the program's lengths to the scene's."""
    return scale_in(own_mesh.to_world(part))


def scale_in(matrix: np.ndarray) -> float:
    """A rotation in float32 is not a scale."""
    return float(f"{math.cbrt(math.prod(own_mesh.stretches_of(matrix))):.6g}") or 1.0


def metres_of(part: bpy.types.Object) -> float:
    """In one of the program's units."""
    return scale_of(part) * parts.metres_per_unit(bpy.context.scene)


def stretch(entry: Entry, name: str, to_world: np.ndarray | None = None) -> float:
    """How much longer a size is in the world than in the program, whatever the object's scale."""
    size, operation, (own, number, edge) = size_of_name(name), state_of(entry).operation, split_name(name)
    if size is None or size.unit != "length":
        return 1.0
    matrix = own_mesh.to_world(entry.id_data) if to_world is None else to_world
    if (
        not isinstance(operation, Profiled)
        or number >= len(operation.profile.loops)
        or own_mesh.is_even(matrix)
    ):
        return scale_in(matrix)
    loop, direction = (
        operation.profile.loops[number],
        np.eye(3)[2 if own in ("depth", "offset") else int(own in POSITIONS[1])],
    )
    if own in ("width", "height", "run", "rise"):
        direction[:2] = on_circle(np.array(angle_of(loop) + (own in ("height", "rise")) * math.pi / 2))
    elif own == "edge":
        direction[:2] = unit(chords(loop.corners())[edge % len(loop.bulges)])
    return float(f"{norms(matrix[:3, :3] @ (direction @ operation.plane.axes)):.6g}") or 1.0


def value_of(entry: Entry, name: str) -> float | None:
    """A size as it measures in the world; None if the operation has no such size."""
    value = state_of(entry).sizes.get(name) if _is_readable(entry) else None
    return None if value is None else value * stretch(entry, name)


def sizes_shown(entry: Entry) -> list[str]:
    """Those of the operation, and of the loop that is chosen."""
    names = {name: split_name(name) for name in state_of(entry).sizes}
    return [
        name
        for name, (own, loop, _) in names.items()
        if loop == entry.loop or own not in {*_OF_A_LOOP, *NUMBERED}
    ]


def holds_in_words(entry: Entry) -> list[str]:
    part, operation = entry.id_data, state_of(entry).operation
    names = {each.id: each.name for each in records.operations(part)}
    if not isinstance(operation, Extrusion):
        return []
    return words.holds_in_words(operation, entry.loop, names, lambda length: length_in_words(part, length))


def option_of(entry: Entry, name: str) -> Any:
    return getattr(records.decode(entry.data, entry.name), name, None) if _is_readable(entry) else None


def as_typed(value: float) -> float:
    """Blender passes 4.2 mm on as 0.00419999985."""
    return float(str(np.float32(value)))


def _together(entry: Entry) -> list[int]:
    """Editing one of the ticked entries edits them all."""
    return parts.chosen_indices(entry.id_data) if entry.chosen else [parts.index_of(entry)]


def _set_sizes(entry: Entry, name: str, value: Typed) -> None:
    part, indices = entry.id_data, _together(entry)
    result = begin(part, indices[0])
    able = [index for index in indices if name in result.outcomes[index].sizes] or indices[:1]
    for index in able:
        program = edits.set_size(result, index, name, value)
        if isinstance(value, str):
            variables.check_formulas(result, program, edits.home_of(result, index, name)[0])
        result = work_out(program, result.segments) if index != able[-1] else result
    store.write(part, program)


def type_size(entry: Entry, name: str, value: float) -> None:
    if not _is_readable(entry):
        begin(entry.id_data)
    _set_sizes(entry, name, as_typed(value) / stretch(entry, name))


def bare_units() -> tuple[str, str]:
    """What a number with no unit means in a formula: the scene's length, and degrees."""
    units = bpy.context.scene.unit_settings
    return _SYMBOLS.get(units.length_unit, "in" if units.system == "IMPERIAL" else "m"), "deg"


def _stored(part: bpy.types.Object, program: Program, text: str, unit: Unit) -> str:
    return variables.stored_formula(program, text, unit, bare_units(), 1 / metres_of(part))


def set_formula(entry: Entry, name: str, text: str) -> None:
    """An empty one leaves the size at the value that it has. One that is only a number is typed as such."""
    part, size, now = entry.id_data, size_of_name(name), state_of(entry).sizes.get(name)
    if size is None or now is None:
        raise Free2CADError(f"This operation has no {size.label if size else repr(name)}.")
    variable, is_named, value_text = (each.strip() for each in text.partition("="))
    if is_named and variable:  # "wall = 2" makes the variable too
        begin(part, parts.index_of(entry))
        set_variable(part, variable, value_text, size.unit)
        text = variable
    value: Typed = _stored(part, begin(part).program, text, size.unit) if text.strip() else now
    if isinstance(value, str) and not any(formulas.names_in(node := formulas.parse(value))):
        value = formulas.value_of(node, lambda _: 0.0)
    _set_sizes(entry, name, value)


def formula_of(entry: Entry, name: str) -> str:
    """As the user would type it; empty if the size has none."""
    part, operation = entry.id_data, records.decode(entry.data, entry.name)
    if isinstance(operation, Repetition) and name == "diameter":  # as in edits.home_of
        operation, name = (
            next((e for e in records.operations(part) if e.id in operation.members), operation),
            "circle",
        )
    text = dict(operation.typed).get(name)
    return shown(part, text) if isinstance(text, str) else ""


def shown(part: bpy.types.Object, formula: str) -> str:
    names = {each.id: each.name for each in records.operations(part)} if "." in formula else {}
    return formula and variables.shown_formula(formula, names, metres_of(part))


def length_in_words(part: bpy.types.Object, length: float) -> str:
    """Of a length of the program's."""
    return world_length_in_words(length * scale_of(part))


def world_length_in_words(length: float) -> str:
    """In the scene's unit if that is not metres, and otherwise in millimetres."""
    metres = length * parts.metres_per_unit(bpy.context.scene)
    symbol = "mm" if bare_units()[0] == "m" else bare_units()[0]
    return f"{round(metres / formulas.LENGTHS[symbol], 3) + 0.0:g} {symbol}"


def problem_of(entry: Entry) -> str:
    return formulas.rescaled(entry.problem, lambda length: length_in_words(entry.id_data, length))


def set_option(entry: Entry, name: str, value: Any) -> None:
    part, indices = entry.id_data, _together(entry)
    result = begin(part, indices[0])
    able = [
        index for index in indices if name in (*result.program.operations[index].OPTIONS, "enabled")
    ] or indices[:1]
    for index in able:
        program = edits.set_option(result, index, name, value, 1 / metres_of(part))
        result = work_out(program, result.segments) if index != able[-1] else result
    store.write(part, program)


def leave_out(entry: Entry, copies: list[str]) -> None:
    part, index = entry.id_data, parts.index_of(entry)
    program = begin(part).program
    if not isinstance(own := program.operations[index], Repetition):
        raise Free2CADError("Only a pattern or a mirror has copies to leave out.")
    store.write(
        part, program.with_operation(index, replace(own, left_out=tuple(sorted({e.lower() for e in copies}))))
    )


def choose_loop(entry: Entry) -> None:
    operation, sizes = state_of(entry)
    last = len(operation.profile.holes) if isinstance(operation, Profiled) else 0
    if entry.loop > last:
        entry.loop = last
    records.list_edges(entry, sizes)


def variable_value(record: Any) -> float:
    variable = records.variable_of(record)
    return variable.value * (scale_of(record.id_data) if variable.unit == "length" else 1)


def set_variable(
    part: bpy.types.Object, name: str, value: float | str | None, unit: Unit | None = None
) -> None:
    """To a number, or to a formula over other variables. None keeps its value, without a formula."""
    program = begin(part).program
    old = next((each for each in program.variables if each.name == name), Variable(name, 0.0))
    new = Variable(name, old.value, unit or old.unit)
    if isinstance(value, str):
        node = formulas.parse(text := _stored(part, variables.set_variable(program, new), value, new.unit))
        is_number = not any(formulas.names_in(node))
        new = (
            replace(new, value=formulas.value_of(node, lambda _: 0.0))
            if is_number
            else replace(new, formula=text)
        )
    elif value is not None:
        new = replace(new, value=as_typed(value) / (scale_of(part) if new.unit == "length" else 1))
    store.write(part, variables.set_variable(program, new))


def rename_variable(record: Any) -> None:
    old, new, part = records.variable_of(record).name, record.name, record.id_data
    if old != new:
        record.name = old
        with parts.reporting(part):
            store.write(part, variables.renamed(begin(part).program, old, new))


def add(part: bpy.types.Object, result: Result, operation: Operation, index: int | None = None) -> None:
    """The new entry becomes the active one."""
    twin = store.twin_of(part) if parts.is_part(part) else None
    program = edits.inserted(result, [operation], index, reserved=store.read(twin).ids() if twin else set())
    place = len(program.operations) - 1 if index is None else index
    store.write(part, edits.held_on_circle(work_out(program, result.segments), place))
    part.free2cad.active_index = place
    for entry in part.free2cad.operations:
        entry.chosen = False


def remove(part: bpy.types.Object, indices: list[int]) -> None:
    result = begin(part, min(indices))
    if len(indices) < len(result.outcomes):
        store.write(part, edits.removed(result, indices))
    elif part.free2cad.on_mesh:
        store.forget(part)
    else:
        raise Free2CADError("That would leave no operation. Delete the object instead.")


def next_reading(entry: Entry) -> None:
    """The other operations stay on their own strokes, so stepping right round changes nothing."""
    part, index = entry.id_data, parts.index_of(entry)
    old, readings = begin(part, index), records.readings_of(entry)
    chosen = (entry.reading + 1) % len(readings)
    new = store.write(part, edits.substituted(old, index, readings[chosen]))
    entry.reading, entry.doubtful, own = chosen, False, old.program.operations[index].id
    for place, later in list(enumerate(part.free2cad.operations))[index + 1 :]:
        if any(own in each.refers_to() for each in records.readings_of(later)):
            earlier = old.before(place), new.before(place)
            records.store_readings(
                later, [edits.carried(each, *earlier) for each in records.readings_of(later)]
            )


def rebuild(part: bpy.types.Object) -> None:
    program = begin(part).program
    base = program.base if part.free2cad.on_mesh else None
    store.write(part, Program(records.operations(part), base, program.variables), force=True)


def check_closed(obj: bpy.types.Object) -> None:
    base = store.result_of(obj).base
    if base is not None and base.body.solid.volume() <= 0:
        raise Free2CADError("The mesh is empty or inside out. Recalculate its normals, or pick another.")
