"""The program as it is stored on a part: JSON in each entry, so that nothing is rounded to 32-bit floats."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, NamedTuple

import bpy

from ...cad.earlier import Outcome
from ...cad.evaluation import Result
from ...cad.operation import Operation, Values
from ...cad.parameters import size_name
from ...cad.program import Variable
from ...errors import Free2CADError
from ...formats.program_json import operation_to_dict
from ...formats.program_reading import operation_from_dict, variable_from_dict
from .. import parts
from . import tools

Entry = Any  # a properties.Entry; bpy's classes have no types


class State(NamedTuple):
    """What the panel shows. It cannot work anything out while it is being drawn."""

    operation: Operation
    sizes: Values


@lru_cache(maxsize=4096)
def decode(text: str, name: str = "") -> Operation:
    return replace(operation_from_dict(json.loads(text)), name=name)


def encode(operation: Operation) -> str:
    return json.dumps(operation_to_dict(replace(operation, name="", strokes=())))


@lru_cache(maxsize=1024)
def _state(text: str, stored: str) -> State:
    data, sizes = json.loads(text)
    try:
        return State(operation_from_dict(data), sizes)
    except Free2CADError:  # formulas have taken its numbers past what a file may hold
        return State(decode(stored), sizes)


def state_of(entry: Entry) -> State:
    if not entry.state:  # linked from a file of an older format
        return State(operation := decode(entry.data), operation.measured())
    return _state(entry.state, entry.data)


@lru_cache(maxsize=4096)
def _state_text(outcome: Outcome) -> str:
    return json.dumps([operation_to_dict(outcome.operation), outcome.sizes])


def operations(part: bpy.types.Object) -> tuple[Operation, ...]:
    return (
        tuple(decode(entry.data, entry.name) for entry in part.free2cad.operations)
        if parts.is_part(part)
        else ()
    )


def variable_of(record: Any) -> Variable:
    return variable_from_dict(json.loads(record.data))


def variables(part: bpy.types.Object) -> tuple[Variable, ...]:
    return tuple(map(variable_of, part.free2cad.variables)) if parts.is_part(part) else ()


def readings_of(entry: Entry) -> list[Operation]:
    return [decode(line) for line in entry.readings.splitlines()]


def store_readings(entry: Entry, readings: list[Operation]) -> None:
    entry.readings = "\n".join(map(encode, readings))


def _set(record: Any, **values: Any) -> None:
    for name, value in values.items():
        if getattr(record, name) != value:
            setattr(record, name, value)


def store(part: bpy.types.Object, result: Result, problems: list[str], first: int) -> None:
    """One entry to each operation, matched by id. Those before `first` keep what they store."""
    stack, wanted = part.free2cad, result.program.operations
    stored = set(map(id, operations(part)))
    for each in (each for each in wanted if id(each) not in stored):
        decode(encode(each), each.name)  # what could not be read back is refused before anything changes
    entries = stack.operations
    ids = [decode(entry.data, entry.name).id for entry in entries]
    if ids != [each.id for each in wanted]:
        active, kept = (
            ids[min(stack.active_index, len(ids) - 1)] if ids else None,
            {each.id for each in wanted},
        )
        gone = [index for index, name in enumerate(ids) if name not in kept]
        tools.release(part, [entries[index] for index in gone])
        for index in reversed(gone):
            entries.remove(index)
            del ids[index]
        for index, operation in enumerate(wanted):
            if operation.id not in ids:
                entry = entries.add()
                entry.uid, entry.data = parts.new_uid(), encode(operation)
                ids.append(operation.id)
            if (place := ids.index(operation.id)) != index:
                entries.move(place, index)
                ids.insert(index, ids.pop(place))
        stack.active_index = (
            ids.index(active) if active in ids else max(0, min(stack.active_index, len(ids) - 1))
        )
    for index, (entry, operation, outcome) in enumerate(zip(entries, wanted, result.outcomes, strict=True)):
        if index >= first:
            known = decode(entry.data, entry.name)
            if known is not operation and known != operation:
                _set(entry, data=encode(operation), name=operation.name)
            if entry.state != (text := _state_text(outcome)):
                entry.state = text
                list_edges(entry, outcome.sizes)
        if entry.problem != problems[index]:
            entry.problem = problems[index]
    _store_variables(stack.variables, result)


def _store_variables(records: Any, result: Result) -> None:
    wanted = [replace(each, value=result.variables[each.name]) for each in result.program.variables]
    while len(records) != len(wanted):
        records.add() if len(records) < len(wanted) else records.remove(len(records) - 1)
    for record, variable in zip(records, wanted, strict=True):
        # The data first: a name that differs from it is taken for a renaming.
        _set(
            record,
            data=json.dumps(asdict(variable)),
            name=variable.name,
            problem=result.variable_problems.get(variable.name, ""),
        )


def list_edges(entry: Entry, sizes: Values) -> None:
    """One row in the panel for each edge of a free outline."""
    count = next(k for k in range(len(sizes) + 1) if size_name("edge", entry.loop, k) not in sizes)
    if len(entry.edges) != count:
        entry.edges.clear()
        for index in range(count):
            entry.edges.add().index = index
