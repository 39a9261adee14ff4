"""What a parse found, and how it enters a part without losing what the user has done to that part."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from mathutils import Matrix

from ...cad import edits, rereading, sizing
from ...cad.bodies import bounds
from ...cad.drawn.redrawing import with_redrawn
from ...cad.evaluation import Result, attached, work_out
from ...cad.operation import Operation
from ...cad.program import Program
from ...sketch.polyline import diagonal
from .. import parts
from ..stack import editing, own_mesh, records, store
from . import flat
from .strokes import Pencil, Source, Stroke

TOLD = "told"  # as an entry's `drawn_on`: the user said what its strokes are, so no parse reads them again


@dataclass(eq=False)
class Found:
    """What the parser says of one new operation."""

    operation: Operation
    strokes: list[Stroke]
    doubtful: bool
    others: list[Operation] = field(default_factory=list)
    told: bool = False
    redraws: bool = False  # it has the id of the operation whose place it takes
    slack: float = 0.0  # of the part's size: how coarsely its ink lets its sizes be rounded


@dataclass(eq=False)
class Draft:
    """A part as it will be: what the parser was told is there, and what it found."""

    context: Program
    matrix: np.ndarray  # from the program to the world
    uid: int = 0  # of the part that it adds to
    found: list[Found] = field(default_factory=list)
    part: Result | None = None  # that it adds to

    @property
    def program(self) -> Program:
        return replace(self.context, operations=(*self.context.operations, *self.added))

    @property
    def added(self) -> list[Operation]:
        return [each.operation for each in self.found if not each.redraws]

    def worked_out(self) -> Result:
        """With operations of every kind, which the parser's context may lack."""
        result = self.part or work_out(self.context)
        for each in self.found:
            result = with_redrawn(result, each.operation) if each.redraws else result
        return work_out(edits.inserted(result, self.added), result.segments)

    def in_coordinates(self, change: np.ndarray) -> Draft:
        """The same new part in the world, after a 4x4 matrix has been applied to its program."""
        found = [
            replace(
                each,
                operation=each.operation.transformed(change),
                others=[o.transformed(change) for o in each.others],
            )
            for each in self.found
        ]
        return replace(self, matrix=self.matrix @ np.linalg.inv(change), found=found)


def _sketch_matrix(source: Source) -> np.ndarray:
    return np.array(source.object.matrix_world) if isinstance(source, Pencil) else np.eye(4)


def _sheet_of(source: Source, stroke: Stroke) -> str:
    return f"{source.object.name}/{stroke.address[0]}" if isinstance(source, Pencil) else "annotations"


def where_drawn(part: bpy.types.Object, source: Source) -> np.ndarray:
    """From the program to the world, if the part were still on its strokes."""
    stored = np.reshape(part.free2cad.drawn_at[:], (4, 4))
    return _sketch_matrix(source) @ stored if stored.any() else own_mesh.to_world(part)


def stale_entries(part: bpy.types.Object, source: Source, strokes: list[Stroke], again: bool) -> set[int]:
    """The operations to read afresh, which strokes ask for by a negative number. All need the first.

    One whose strokes were erased is among them; one that was added by hand, or drawn on a hidden layer,
    is not.
    """
    own, entries = [s for s in strokes if s.part == parts.uid_of(part)], part.free2cad.operations
    locked = {entries[0].uid} if own_mesh.edited_by_hand(part) else set()
    locked |= {entry.uid for entry in entries if entry.drawn_on == TOLD}
    marked = {-stroke.operation for stroke in own} & {entry.uid for entry in entries} - locked
    if not own or not (again or (entries and entries[0].uid in marked and not part.free2cad.on_mesh)):
        return marked
    shown, sheets = (
        {abs(stroke.operation) for stroke in own},
        {_sheet_of(source, stroke) for stroke in strokes},
    )
    return {entry.uid for entry in entries if entry.uid in shown or entry.drawn_on in sheets} - locked


def drop(part: bpy.types.Object, stale: set[int]) -> None:
    indices = [index for index, entry in enumerate(part.free2cad.operations) if entry.uid in stale]
    if len(indices) < len(part.free2cad.operations) or part.free2cad.on_mesh:
        return editing.remove(part, indices)
    store.forget(part)
    part.data = part.data.copy() if part.data.users > 1 else part.data
    part.data.clear_geometry()
    return own_mesh.forget(part.data)


def commit(
    context: bpy.types.Context, source: Source, draft: Draft, part: bpy.types.Object | None, stale: set[int]
) -> bpy.types.Object:
    if part is None:
        part, old = store.create(parts.home(context), Program(), draft.matrix), store.begun_for(draft.program)
    else:
        old = editing.begin(part)
        draft = draft if draft.uid else _placed_again(part, source, draft)
    entries = part.free2cad.operations if parts.is_part(part) else []
    replaced = {
        entry.uid: own
        for entry, own in zip(entries, old.program.operations, strict=True)
        if entry.uid in stale
    }
    before, redrawn = old.program, [each for each in draft.found if each.redraws]
    for each in redrawn:
        old = with_redrawn(old, each.operation)
    draft = replace(draft, found=[each for each in draft.found if not each.redraws])
    program, ids = rereading.merged(
        old, draft.added, _heirs(draft, replaced), [each.id for each in replaced.values()]
    )
    if (ruler := flat.ruler_for(draft.matrix)) is not None and any(each.slack for each in draft.found):
        result = work_out(program, old.segments)
        size = diagonal(bounds(result.solid))
        slacks = {name: each.slack * size for name, each in zip(ids, draft.found, strict=True)}
        program = sizing.rounded_as_drawn(result, slacks, ruler, before)
    ids += [each.operation.id for each in redrawn]
    result = store.write(part, program)
    places = {each.id: index for index, each in enumerate(result.program.operations)}
    # Runners-up were found beside the operations as drawn, so that is where their references are found.
    drawn = (
        work_out(
            replace(program, operations=tuple(replace(each, typed=()) for each in program.operations)),
            result.segments,
        )
        if replaced
        else result
    )
    for name, found in zip(ids, draft.found + redrawn, strict=True):
        entry, earlier = part.free2cad.operations[places[name]], drawn.before(places[name])
        others = [attached(replace(each, id=name), earlier) for each in found.others]
        records.store_readings(entry, [program.operations[places[name]], *others] if others else [])
        entry.reading, entry.doubtful = 0, found.doubtful and bool(others or not draft.uid)
        # A parse's fillet or pattern has no strokes of its own, and is read again along with the rest.
        inked = found.strokes or [stroke for each in draft.found for stroke in each.strokes]
        entry.drawn_on = TOLD if found.told else _sheet_of(source, inked[0]) if inked else ""
        for stroke in found.strokes:
            stroke.part, stroke.operation = parts.uid_of(part), entry.uid
    part.free2cad.active_index = places[ids[-1]] if draft.uid else 0
    part.free2cad.drawn_at = (np.linalg.inv(_sketch_matrix(source)) @ draft.matrix).ravel()
    source.add_target(part)
    return part


def _placed_again(part: bpy.types.Object, source: Source, draft: Draft) -> Draft:
    """A part that is read again stays where the user put it, and turns only if its new reading does."""
    if not any(part.free2cad.drawn_at):
        return draft
    change = np.linalg.inv(where_drawn(part, source)) @ draft.matrix
    if abs(change[:3, :3] - np.eye(3)).max() < 1e-4:
        change[:3, :3] = np.eye(3)
        return draft.in_coordinates(change)
    part.matrix_world = Matrix(
        (own_mesh.to_world(part) @ change @ np.linalg.inv(own_mesh.frame(part))).tolist()
    )
    return draft


def _heirs(draft: Draft, replaced: dict[int, Operation]) -> dict[int, str]:
    """For each new operation, the id of the old one that had the most of its strokes."""
    votes = Counter(
        (index, abs(s.operation)) for index, found in enumerate(draft.found) for s in found.strokes
    )
    heirs: dict[int, str] = {}
    for (index, uid), _ in votes.most_common():
        if uid in replaced and index not in heirs and replaced[uid].id not in heirs.values():
            heirs[index] = replaced[uid].id
    return heirs
