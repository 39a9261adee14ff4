"""From the strokes in a scene to its parts. A job changes nothing until it is committed."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import bpy
import numpy as np
from mathutils import Matrix

from ...cad import intent
from ...cad.parts import separate
from ...cad.profile import rotation
from ...cad.program import Operation, Program
from ...cad.solid import bounds, build
from ...cad.transforms import moved, scaling, transformed, transformed_program
from ...errors import Free2CADError
from ...parsing.model import Model
from ...parsing.parse import search
from ...sketch.polyline import diagonal
from ...sketch.sketch import Sketch
from .. import parts
from ..properties import preference
from ..stack import editing
from ..stack import store as stack
from . import sittings, views
from .sittings import Sitting
from .strokes import IGNORED, Source, Stroke

RUNNERS_UP = 4  # kept for each operation
ASTRAY = 0.15  # of the drawing's size: a part that shows further than this from its strokes is moved to them
UPRIGHT = math.cos(math.radians(25))  # a part that would lean less than this stands upright instead


@dataclass(eq=False)
class Found:
    """What the parser says of one new operation."""

    strokes: list[Stroke]
    doubtful: bool
    others: list[Operation] = field(default_factory=list)


@dataclass(eq=False)
class Draft:
    """A part as it will be. Its program ends with one operation for each of `found`."""

    program: Program
    matrix: np.ndarray  # from the program to the world
    uid: int = 0  # of the part, if it exists already
    found: list[Found] = field(default_factory=list)


class Job:
    """Step through `steps()`, then show its `drafts` or `commit` them."""

    def __init__(
        self,
        context: bpy.types.Context,
        source: Source,
        view: str = "AUTO",
        regularise: bool = True,
        again: bool = False,
    ) -> None:
        self.regularise, self.device = regularise, preference("device").lower()
        self.drafts: list[Draft] = []
        self.progress, self.provider, self.sure = 0.0, "", True
        self.warnings: list[str] = []
        self.unexplained: list[Stroke] = []

        strokes, alive = source.read(), parts.by_uid(context.scene)
        if not strokes:
            raise Free2CADError("The drawing has no visible strokes on this frame. Draw a part, then parse.")
        known = {*source.targets(), *(stroke.part for stroke in strokes)} & alive.keys()
        usable = (
            uid for uid in known if not parts.is_part(alive[uid]) or not parts.why_not_editable(alive[uid])
        )
        self.stale = {uid: _stale_entries(alive[uid], strokes, again) for uid in usable}
        self.boxes = {uid: _corners(alive[uid]) for uid in self.stale if not self._redrawn(alive[uid])}
        self.released = [s for s in strokes if abs(s.operation) in self.stale.get(s.part, ())]
        fresh = {s for s in strokes if s.part not in alive or s.operation < 0 or again}.union(self.released)
        pending = [s for s in strokes if s.group != IGNORED and (s in fresh or not s.operation)]
        choice = "ESTIMATE" if view == "AUTO" and source.is_imported() else view
        found = sittings.sort(context, pending, choice, bool(self.boxes)) if pending else []
        self.sittings = [sitting for sitting in found if not fresh.isdisjoint(sitting.strokes)]
        if not self.sittings and not any(self.stale[uid] for uid in self.boxes):
            raise Free2CADError("Every stroke is parsed or ignored. Draw some more, or use Parse Again.")

    def _redrawn(self, part: bpy.types.Object) -> bool:
        entries = part.free2cad.operations
        return (
            bool(entries) and not part.free2cad.on_mesh and entries[0].uid in self.stale[parts.uid_of(part)]
        )

    def steps(self, runners_up: bool = True) -> Iterator[None]:
        failures = []
        for sitting in self.sittings:
            try:
                yield from self._read(sitting, runners_up)
            except Free2CADError as error:
                failures.append(error)
                self.unexplained += sitting.strokes
        if failures and len(failures) == len(self.sittings):
            raise failures[0]
        self.warnings += [f"The strokes from one view were left out. {error}" for error in failures[:1]]

    def _read(self, sitting: Sitting, runners_up: bool) -> Iterator[None]:
        draft = self._under(sitting)
        yield
        model = yield from self._search(sitting, draft, sitting.estimate and draft is None)
        if draft is None and not (sitting.trusted or sitting.estimate or model.sure):
            try:
                other = yield from self._search(sitting, None, True)
                model = min(model, other, key=lambda each: (not each.sure, len(each.unexplained)))
            except Free2CADError:
                pass  # the first reading stands
        known = 0 if draft is None else len(draft.program.operations)
        if len(model.operations) == known:
            raise Free2CADError("The new strokes make no shape on the part. Draw a closed outline on a face.")
        found = []
        for index, operation in enumerate(model.operations[known:], known):
            found.append(Found([sitting.strokes[i] for i in operation.strokes], index in model.doubtful))
            if runners_up:
                found[-1].others = model.other_readings(index)[:RUNNERS_UP]
                yield
        if draft is None:
            matrix = _placement(model, sitting)
            for program in separate(model.program):
                own = [found[model.operations.index(operation)] for operation in program.operations]
                self.drafts.append(_centred(Draft(program, matrix, found=own)))
        else:
            draft.program, draft.found = model.program, draft.found + found
        self.unexplained += [sitting.strokes[index] for index in model.unexplained]
        self.provider, self.sure = model.provider or self.provider, self.sure and model.sure
        self.warnings += model.warnings

    def _search(self, sitting: Sitting, draft: Draft | None, estimate: bool) -> Generator[None, None, Model]:
        view, matrix = sitting.view, np.eye(4) if draft is None else draft.matrix
        if np.linalg.det(matrix) < 0:  # a mirrored part is an ordinary one in a mirrored picture
            view = view.flipped()
        page = tuple(view.camera.project(stroke.points) for stroke in sitting.strokes)
        groups = [stroke.group for stroke in sitting.strokes]
        model = None
        for reading in search(
            Sketch(page, view.size, None if estimate else view.of(matrix).camera),
            device=self.device,
            regularise=self.regularise,
            context=None if draft is None else draft.program,
            together=[
                [i for i, own in enumerate(groups) if own == group] for group in sorted({*groups} - {0})
            ],
        ):
            if reading is not None and reading is not model:
                model = reading
                share = 1 - len(model.unexplained) / len(page)
                self.progress = (self.sittings.index(sitting) + share) / len(self.sittings)
            yield
        if model is None:
            raise Free2CADError("No shape was found in the strokes. Draw the edges of a box or a cylinder.")
        return model

    def _under(self, sitting: Sitting) -> Draft | None:
        """The part that the strokes are drawn over. Strokes beside every part begin a new one."""
        camera = sitting.view.camera
        page = camera.project(sitting.points)

        def covered(corners: np.ndarray) -> float:
            shown = camera.project(corners)
            return float(((page >= shown.min(axis=0)) & (page <= shown.max(axis=0))).all(axis=1).mean())

        boxes: dict[Draft | int, np.ndarray] = dict(self.boxes.items())
        for draft in self.drafts:
            boxes.pop(draft.uid, None)
            boxes[draft] = moved(_box(draft.program), draft.matrix)
        best = max(boxes, key=lambda key: covered(boxes[key]), default=None)
        if best is None or not covered(boxes[best]):
            return None
        if not isinstance(best, Draft):
            part = parts.by_uid(bpy.context.scene)[best]
            program, entries = stack.read(part), part.free2cad.operations
            kept = (
                op
                for op, entry in zip(program.operations, entries, strict=True)
                if entry.uid not in self.stale[best]
            )
            best = Draft(replace(program, operations=tuple(kept)), stack.to_world(part), best)
            self.drafts.append(best)
        return best

    def commit(self, context: bpy.types.Context, source: Source) -> list[bpy.types.Object]:
        """Make and change the parts, note on the strokes what they became, and return the parts."""
        alive, changed = parts.by_uid(context.scene), []
        parts.leave_mode(context)
        vacant = [alive[uid] for uid in self.stale if uid not in self.boxes]
        for uid in self.boxes:
            entries = alive[uid].free2cad.operations
            if doomed := [index for index, entry in enumerate(entries) if entry.uid in self.stale[uid]]:
                editing.remove(alive[uid], doomed)
                changed.append(alive[uid])
        for stroke in self.released:
            stroke.operation = 0
        for draft in (each for each in self.drafts if each.found):
            part = alive[draft.uid] if draft.uid else vacant.pop(0) if vacant else None
            part = _store(context, draft, part)
            source.add_target(part)
            changed.append(part)
        for part in vacant:  # its strokes went into another part
            editing.empty(part)
        strokes = [stroke for sitting in self.sittings for stroke in sitting.strokes]
        explained = {stroke for draft in self.drafts for found in draft.found for stroke in found.strokes}
        self.unexplained = [stroke for stroke in strokes if stroke not in explained]
        for stroke in self.unexplained:
            stroke.part, stroke.operation = parts.uid_of(changed[-1]), 0
        source.store_tags(strokes + self.released)
        for part in changed:
            part.free2cad.provider, part.free2cad.warnings = self.provider, "\n".join(self.notices())
        return list(dict.fromkeys(changed))

    def notices(self) -> list[str]:
        found = list(dict.fromkeys(self.warnings))
        if count := len(self.unexplained):
            found.append(f"{count} stroke{'s are' if count > 1 else ' is'} not explained, and shown in red.")
        elif not self.sure:
            found.append("The drawing can be read in more than one way. Check the result.")
        return found


def _stale_entries(part: bpy.types.Object, strokes: list[Stroke], again: bool) -> set[int]:
    """The operations to read afresh, which strokes ask for by a negative number. All need the first."""
    own = [stroke.operation for stroke in strokes if stroke.part == parts.uid_of(part)]
    uids = [entry.uid for entry in part.free2cad.operations]
    stale = {abs(uid) for uid in own if again or uid < 0}.intersection(uids)
    return set(uids) if stale and uids[0] in stale and not part.free2cad.on_mesh else stale


def _store(context: bpy.types.Context, draft: Draft, part: bpy.types.Object | None) -> bpy.types.Object:
    if part is None:
        part = stack.create(parts.home(context), Program(), draft.matrix)
    elif not draft.uid:  # parsed again: the object stays, with its name, materials and modifiers
        editing.empty(part)
        part.matrix_world = Matrix(draft.matrix.tolist())
    stack.rebase_readings(part)
    for entry, found in zip(stack.extend(part, intent.settle(draft.program)), draft.found, strict=True):
        entry.basis, entry.doubtful = entry.data, found.doubtful
        stack.store_readings(entry, [stack.decode(entry.data), *found.others] if found.others else [])
        for stroke in found.strokes:
            stroke.part, stroke.operation = parts.uid_of(part), entry.uid
    return part


def _corners(obj: bpy.types.Object) -> np.ndarray:
    return moved(np.array(obj.bound_box), np.array(obj.matrix_world))


def _box(program: Program) -> np.ndarray:
    """The eight corners round a program's solid."""
    solid = build(program)
    return np.zeros((8, 3)) if solid.is_empty() else np.array(list(product(*bounds(solid).T)))


def _placement(model: Model, sitting: Sitting) -> np.ndarray:
    """Where a new part goes so that it shows under its strokes, even if the parser saw it from elsewhere."""
    corners, real, seen, matrix = _box(model.program), sitting.view.camera, model.camera, np.eye(4)
    page = seen.project(corners)
    if abs(page - real.project(corners)).max() <= ASTRAY * diagonal(page):
        return matrix
    middle = corners.mean(axis=0)
    anchor = views.lift(real, seen.project(middle), sitting.points.mean(axis=0))
    turn = views.axes_of(real, real.toward_viewer(anchor)).T @ views.axes_of(seen, seen.toward_viewer(middle))
    if turn[2, 2] > UPRIGHT:
        yaw, turn = math.atan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1]), np.eye(3)
        turn[:2, :2] = rotation(yaw)
    matrix[:3, :3] = turn * views.zoom_at(seen, middle) / views.zoom_at(real, anchor)
    matrix[:3, 3] = anchor - matrix[:3, :3] @ middle
    return matrix


def _centred(draft: Draft) -> Draft:
    """The same part with a scale of 1, and its origin in the middle of its underside."""
    corners, scale = _box(draft.program), np.cbrt(np.linalg.det(draft.matrix))
    change = scaling(scale)
    change[:3, 3] = -scale * np.append(corners.mean(axis=0)[:2], corners[0, 2])
    for found in draft.found:
        found.others = [transformed(operation, change) for operation in found.others]
    program = transformed_program(draft.program, change)
    return replace(draft, program=program, matrix=draft.matrix @ np.linalg.inv(change))
