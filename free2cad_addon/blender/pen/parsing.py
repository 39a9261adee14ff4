"""From the strokes in a scene to its parts. A job changes nothing until it is committed."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from itertools import product

import bpy
import numpy as np

from ...cad import edits
from ...cad.bodies import bounds, to_mesh
from ...cad.contours import drawn_edges
from ...cad.drawn import straight_on
from ...cad.drawn.placing import SLACK, SQUARE_ON, Drawing
from ...cad.evaluation import Result, work_out
from ...cad.geometry import moved, scaling
from ...cad.kinds import Extrusion
from ...cad.operation import Operation, scale_of
from ...cad.parts import separate
from ...cad.profile import rotation
from ...cad.program import Program
from ...cad.solid import build, is_plain
from ...errors import Free2CADError
from ...parsing.model import Model
from ...sketch.polyline import diagonal, dot, norms, resample
from ...sketch.sketch import Sketch
from .. import parts
from ..preferences import preference
from ..stack import own_mesh, store
from . import drafts, flat, searches, sittings, views
from .drafts import Draft, Found
from .sittings import Sitting
from .strokes import IGNORED, SET_ASIDE, Source, Stroke

RUNNERS_UP = 4  # kept for each operation
ASTRAY = 0.15  # of the drawing's size: a part that shows further than this from its strokes is moved to them
SLACKS = (0.002, 0.015)  # of a part's size: the finest and the coarsest step that its sizes are rounded to
UPRIGHT = math.cos(math.radians(25))  # a part that would lean less than this stands upright instead


class Job:
    """Step through `steps()`, then show its `drafts` or `commit` them."""

    def __init__(
        self,
        context: bpy.types.Context,
        source: Source,
        view: str = "AUTO",
        regularise: bool = True,
        again: bool = False,
        other: bool = False,
    ) -> None:
        self.regularise, self.device = regularise, preference("device").lower()
        self.drafts: list[Draft] = []
        self.progress, self.provider = 0.0, ""
        self.warnings: list[str] = []
        self.unexplained: list[Stroke] = []
        self.set_aside: set[Stroke] = set()  # those of them that were not taken for edges

        strokes, alive = source.read(), parts.by_uid(context.scene)
        if not strokes:
            raise Free2CADError("The drawing has no visible strokes on this frame. Draw a part, then parse.")
        known = {*source.targets(), *(stroke.part for stroke in strokes)} & alive.keys()
        active = parts.uid_of(context.view_layer.objects.active)
        afresh = {active} & known or known if again or other else set()  # the parts to read again
        self.afresh, self.runner_up = (
            afresh,
            max((alive[uid].free2cad.runner_up + 1 for uid in afresh), default=0) * other,
        )
        self.stale = {
            uid: drafts.stale_entries(alive[uid], source, strokes, uid in afresh)
            for uid in known
            if not parts.is_part(alive[uid]) or not parts.why_not_editable(alive[uid])
        }
        # Strokes that are read again lie where the part was when they were drawn.
        self.matrices = {
            uid: drafts.where_drawn(alive[uid], source) if self.stale[uid] else own_mesh.to_world(alive[uid])
            for uid in self.stale
            if not self._redrawn(alive[uid])
        }
        self.released = [s for s in strokes if abs(s.operation) in self.stale.get(s.part, ())]
        entries = {entry.uid for uid in afresh for entry in alive[uid].free2cad.operations}
        unread = (s for s in strokes if s.part in afresh and s.operation not in entries)
        fresh = {s for s in strokes if s.part not in alive or s.operation < 0}.union(self.released, unread)
        pending = [s for s in strokes if s.group != IGNORED and (s in fresh or not s.operation)]
        choice = "ESTIMATE" if view == "AUTO" and source.is_imported() else view
        found = sittings.sort(context, pending, choice, bool(self.matrices)) if pending else []
        self.sittings = [sitting for sitting in found if not fresh.isdisjoint(sitting.strokes)]
        if not self.sittings and not any(self.stale[uid] for uid in self.matrices):
            raise Free2CADError("Every stroke is parsed or ignored. Draw some more, or use Parse Again.")

    def _redrawn(self, part: bpy.types.Object) -> bool:
        entries = part.free2cad.operations
        return (
            bool(entries) and not part.free2cad.on_mesh and entries[0].uid in self.stale[parts.uid_of(part)]
        )

    def steps(self, to_commit: bool = True) -> Iterator[None]:
        """A preview needs neither runners-up nor round numbers."""
        failures = []
        for sitting in self.sittings:
            try:
                yield from self._read(sitting, to_commit)
            except Free2CADError as error:
                failures.append(error)
                self.unexplained += sitting.strokes
        if failures and len(failures) == len(self.sittings):
            raise failures[0]
        self.warnings += [f"The strokes from one view were left out. {error}" for error in failures[:1]]

    def _read(self, sitting: Sitting, to_commit: bool) -> Iterator[None]:
        draft = self._under(sitting)
        yield
        if draft is not None and self.regularise and (marks := _straight_on(sitting, draft)):
            draft.found += marks
            return
        model = yield from self._search(sitting, draft, sitting.estimate and draft is None)
        if draft is None and not (sitting.trusted or sitting.estimate or model.sure or self.runner_up):
            try:
                other = yield from self._search(sitting, None, True)
                model = min(model, other, key=lambda each: (not each.sure, len(each.unexplained)))
            except Free2CADError:
                pass  # the first reading stands
        known = 0 if draft is None else len(draft.program.operations)
        if len(model.operations) == known:
            raise Free2CADError("The new strokes make no shape on the part. Draw a closed outline on a face.")
        found, slack = [], _slack(model, sitting) if to_commit and self.regularise else 0.0
        for index, operation in enumerate(model.operations[known:], known):
            found.append(
                Found(
                    operation,
                    [sitting.strokes[i] for i in operation.strokes],
                    index in model.doubtful,
                    slack=slack,
                )
            )
            if to_commit:
                found[-1].others = model.other_readings(index)[:RUNNERS_UP]
                yield
        if draft is None:
            yield  # each of these builds the solid
            matrix = _placement(model, sitting)
            yield
            for program in separate(model.program):
                yield
                own = [found[model.operations.index(operation)] for operation in program.operations]
                self.drafts.append(_centred(Draft(Program(), matrix, found=[replace(each) for each in own])))
        else:
            draft.found += found
        self.unexplained += [sitting.strokes[index] for index in model.unexplained]
        self.set_aside.update(sitting.strokes[index] for index in model.set_aside)
        self.provider = model.provider or self.provider
        self.warnings += model.warnings

    def read_as(self, reader: Callable[[Drawing, Result | None, float], Operation], anew: bool) -> None:
        """In place of `steps`: the last view's strokes are a flat drawing, of a kind that the user names.

        The reader is given the part under them, and the scene's length of one of the program's.
        """
        if not self.sittings:
            raise Free2CADError("There are no new strokes. Draw some more.")
        self.sittings, self.released = self.sittings[-1:], []
        self.stale = {uid: set() for uid in self.matrices}
        (sitting,) = self.sittings
        draft = None if anew else self._under(sitting)
        drawing, matrix = (
            (flat.on_part(sitting, draft.matrix), draft.matrix) if draft else flat.alone(sitting)
        )
        operation = reader(drawing, draft.part if draft else None, scale_of(matrix))
        found = Found(operation, [sitting.strokes[index] for index in operation.strokes], False, told=True)
        if draft is None:
            self.drafts.append(
                Draft(Program(), matrix, found=[found]).in_coordinates(flat.to_foot(operation))
            )
        else:
            draft.found.append(found)

    def _search(self, sitting: Sitting, draft: Draft | None, estimate: bool) -> Generator[None, None, Model]:
        view, matrix = sitting.view, np.eye(4) if draft is None else draft.matrix
        if np.linalg.det(matrix) < 0:  # a mirrored part is an ordinary one in a mirrored picture
            view = view.flipped()
        page = tuple(view.camera.project(stroke.points) for stroke in sitting.strokes)
        groups = [max(stroke.group, 0) for stroke in sitting.strokes]
        model = None
        for reading in searches.resumed(
            Sketch(page, view.size, None if estimate else view.of(matrix).camera),
            device=self.device,
            regularise=self.regularise,
            context=None if draft is None else draft.program,
            together=[
                [i for i, own in enumerate(groups) if own == group] for group in sorted({*groups} - {0})
            ],
            runner_up=self.runner_up if draft is None else 0,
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
        if not self.matrices and not self.drafts:
            return None
        camera = sitting.view.camera
        page = camera.project(np.concatenate([resample(each.points, 24) for each in sitting.strokes]))

        def covered(corners: np.ndarray) -> float:
            shown = camera.project(corners)
            return float(((page >= shown.min(axis=0)) & (page <= shown.max(axis=0))).all(axis=1).mean())

        alive = parts.by_uid(bpy.context.scene)
        boxes: dict[Draft | int, np.ndarray] = {
            uid: moved(np.array(alive[uid].bound_box), matrix @ np.linalg.inv(own_mesh.frame(alive[uid])))
            for uid, matrix in self.matrices.items()
        }
        for draft in self.drafts:
            boxes.pop(draft.uid, None)
            boxes[draft] = moved(_box(draft.program), draft.matrix)
        best = max(boxes, key=lambda key: covered(boxes[key]), default=None)
        if best is None or not covered(boxes[best]):
            return None
        if not isinstance(best, Draft):
            result, entries = store.result_of(alive[best]), alive[best].free2cad.operations
            stale = [index for index, entry in enumerate(entries) if entry.uid in self.stale[best]]
            result = work_out(edits.removed(result, stale), result.segments)
            best = Draft(_as_context(result), self.matrices[best], best, part=result)
            self.drafts.append(best)
        return best

    def commit(self, context: bpy.types.Context, source: Source) -> list[bpy.types.Object]:
        """Make and change the parts, note on the strokes what they became, and return the parts."""
        alive, changed = parts.by_uid(context.scene), []
        parts.leave_mode(context)
        redrawn = {uid for uid in self.stale if uid not in self.matrices}
        for draft in (each for each in self.drafts if each.found):
            owners = [s.part for found in draft.found for s in found.strokes if s.part in redrawn]
            uid = draft.uid or max(owners, key=owners.count, default=0)
            redrawn.discard(uid)
            changed.append(drafts.commit(context, source, draft, alive.get(uid), self.stale.get(uid, set())))
        for part in (alive[uid] for uid in self.stale if self.stale[uid] and alive[uid] not in changed):
            drafts.drop(
                part, self.stale[parts.uid_of(part)]
            )  # its strokes are ignored, or went into another part
            changed += [part] * parts.is_part(part)
        explained = {stroke for draft in self.drafts for found in draft.found for stroke in found.strokes}
        for stroke in set(self.released) - explained:
            stroke.operation = 0
        strokes = [stroke for sitting in self.sittings for stroke in sitting.strokes]
        self.unexplained = [stroke for stroke in strokes if stroke not in explained]
        for stroke in self.unexplained:
            stroke.part, stroke.operation = (
                stroke.part if stroke.part in alive else parts.uid_of(changed[-1]),
                0,
            )
        for stroke in (each for each in strokes if each.group <= 0):
            stroke.group = SET_ASIDE if stroke in self.set_aside else 0
        source.store_tags(strokes + self.released)
        for part in changed:
            if parts.uid_of(part) in self.afresh:
                part.free2cad.runner_up = self.runner_up
            part.free2cad.provider, part.free2cad.warnings = self.provider, "\n".join(self.notices())
        return list(dict.fromkeys(changed))

    def notices(self) -> list[str]:
        found = list(dict.fromkeys(self.warnings))
        if count := sum(stroke not in self.set_aside for stroke in self.unexplained):
            found.append(f"{_strokes_are(count)} not explained, and shown in red.")
        if self.set_aside:
            found.append(
                f"{_strokes_are(len(self.set_aside))} set aside as notes or guides, and shown in tan."
            )
        return found


def _strokes_are(count: int) -> str:
    return f"{count} stroke{'s are' if count > 1 else ' is'}"


def _straight_on(sitting: Sitting, draft: Draft) -> list[Found]:
    if any(stroke.group > 0 for stroke in sitting.strokes):
        return []
    try:
        figures = straight_on.readings(flat.on_part(sitting, draft.matrix), draft.worked_out())
    except Free2CADError:  # too busy to be a flat drawing
        return []
    known = set() if draft.part is None else draft.part.program.ids()
    if any(first.id and first.id not in known for first, *_ in figures):
        return []
    return [
        Found(
            first,
            [sitting.strokes[k] for k in first.strokes],
            False,
            list(others),
            bool(first.id),
            bool(first.id),
        )
        for first, *others in figures
    ]


def _slack(model: Model, sitting: Sitting) -> float:
    """From how far the ink strays from the solid's edges, over the solid's size."""
    mesh = to_mesh(build(model.program))
    if not len(mesh.triangles):
        return 0.0
    starts, ends = model.camera.project(drawn_edges(mesh, model.camera).ends).transpose(1, 0, 2)
    drawn = sitting.strokes[:: len(sitting.strokes) // 40 or 1]
    ink = sitting.view.camera.project(np.concatenate([resample(each.points, 7)[1:-1] for each in drawn]))
    arms, along = ink[:, None] - starts, ends - starts
    shares = (dot(arms, along) / (dot(along, along) + 1e-12)).clip(0, 1)
    strays = norms(arms - shares[..., None] * along).min(axis=1)
    share = 8 * np.median(strays) / diagonal(starts)
    facing = (each for each in model.operations if isinstance(each, Extrusion))
    if sum(abs(each.plane.normal @ model.camera.back) > SQUARE_ON for each in facing) == len(
        model.operations
    ):
        # A flat outline is laid on its ink, which then says less of how far the hand has missed.
        return float(np.clip(3 * share, SLACKS[0], SLACK))
    return float(np.clip(share, *SLACKS))


def _as_context(result: Result) -> Program:
    """The parser reads new strokes against plain extrusions, or else against the solid that the part is."""
    pairs = zip(result.resolved.operations, result.outcomes, strict=True)
    loose = [
        replace(each.loosened(outcome), typed=(), id="") for each, outcome in pairs if outcome.active_tools
    ]
    if all(map(is_plain, loose)):
        return Program(tuple(loose), result.program.base)
    return Program(base=to_mesh(result.solid))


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
    return draft.in_coordinates(change)
