"""New operations from an operator's options, whose points and lengths are the scene's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...cad import edits, features, picking
from ...cad.evaluation import Result, attached, work_out
from ...cad.geometry import Plane, box_of, moved, vector
from ...cad.kinds import Extrusion, Lid, Mirror, Pattern, Shell
from ...cad.kinds.blend import EdgeBlend
from ...cad.kinds.pattern import Repetition
from ...cad.operation import Operation
from ...cad.parameters import Mode
from ...cad.program import Program
from ...errors import Free2CADError
from .. import parts
from . import editing, own_mesh, store

Point = Sequence[float]
LID_CLEARANCE = 2e-4  # metres: a printed lid then slides on


class Adding:
    """To one part, or to a closed mesh of the user's."""

    def __init__(self, part: bpy.types.Object) -> None:
        self.part, self.result = part, editing.begin(part)
        self.from_world, self.scale = np.linalg.inv(own_mesh.to_world(part)), editing.scale_of(part)
        editing.check_closed(part)

    def point(self, at: Point) -> np.ndarray:
        return moved(np.array([editing.as_typed(each) for each in at]), self.from_world)

    def length(self, value: float) -> float:
        return editing.as_typed(value) / self.scale

    def add(self, operation: Operation) -> None:
        editing.add(self.part, self.result, operation)

    def place(self, at: Point | None, side: np.ndarray) -> tuple[Plane, np.ndarray, float]:
        """A plane, a centre on it and a size that suits; without a point, on the face that looks toward
        `side`."""
        if at is None:
            plane, centre, width = features.middle_toward(self.result, self.from_world[:3, :3] @ side)
            return plane, centre, features.round_size(width / 3)
        plane, centre, width = features.plane_at(self.result, self.point(at))
        return plane, centre, features.fitting_size(self.result, plane, centre, width)

    def primitive(self, shape: str, mode: Mode, at: Point | None, side: np.ndarray) -> None:
        self.add(features.primitive(shape, mode, *self.place(at, side)))

    def holes(self, points: list[Point | None], side: np.ndarray, style: str, screw: str, fit: str) -> None:
        """Several are of one size, and are chosen together."""
        places, metre = [self.place(at, side) for at in points], 1 / editing.metres_of(self.part)
        size = min(size for _, _, size in places)
        for plane, centre, _ in places:
            self.add(features.hole(plane, centre, size, style, screw, fit, metre))
            self.result = editing.begin(self.part)
        for entry in self.part.free2cad.operations[-len(places) :]:
            entry.chosen = len(places) > 1

    def blend(self, is_round: bool, points: list[Point], pick: str, size: float) -> None:
        edges = features.edges_at(self.result, [self.point(each) for each in points], pick)
        self.add(features.blend(self.result, is_round, edges, self.length(size)))

    def shell(self, points: list[Point], thickness: float) -> None:
        self.add(features.shell(self.result, [self.point(each) for each in points], self.length(thickness)))

    def _members(self, whole: bool) -> tuple[str, ...]:
        return (
            ()
            if whole
            else tuple(self.result.program.operations[k].id for k in parts.chosen_indices(self.part))
        )

    def pattern(
        self, style: str, count: Sequence[int], spacing: Sequence[float], at: Point | None, whole: bool
    ) -> None:
        """A spacing of 0 leaves half of the original's width free."""
        new = Pattern(members=self._members(whole), arrangement=style, count=count[0], count_2=count[1])  # type: ignore[arg-type]
        earlier = self.result.before(len(self.result.outcomes))
        if style == "circle":
            return self.add(
                replace(new, at=() if at is None else (vector(self.point(at)),)).attached(earlier)
            )
        made = [tool for each in new.repeated(earlier) for tool in each.tools] or self.result.tools
        points = np.concatenate([np.empty((0, 3)), *(tool.body.mesh.vertices for tool in made)])
        widths = (
            np.ptp(box_of((new.original(earlier) or new).plane.to_local(points)), axis=0)
            if len(points)
            else np.ones(2)
        )
        for name, given, width in zip(("spacing", "spacing_2"), spacing, widths.tolist(), strict=False):
            new = new.sized({name: self.length(given) or float(f"{1.5 * width:.2g}")})
            new = new.with_typed({name: self.length(given) or None})
        return self.add(new)

    def mirror(self, axes: set[str], at: Point | None, whole: bool) -> None:
        """About its own middle, the whole part is all that follows its first operation."""
        later = tuple(each.id for each in self.result.program.operations[self.result.base is None :])
        members = later if whole and at is None else self._members(whole)
        if whole and at is None and not members:
            raise Free2CADError("The part has only its body. Click the face to mirror it in.")
        points = () if at is None else (vector(self.point(at)),)
        self.add(Mirror(members=members, axes=tuple(sorted(axis.lower() for axis in axes)), at=points))

    def split_lid(self, context: bpy.types.Context, at: Point | None, clearance: float) -> bpy.types.Object:
        """The lid is a part of its own, where it sits on the body."""
        if self.result.base is not None or any(
            isinstance(each, Lid) for each in self.result.program.operations
        ):
            raise Free2CADError("Only a part of operations alone, with no lid yet, can be split.")
        gap = self.length(clearance) or LID_CLEARANCE / editing.metres_of(self.part)
        split = features.lid(self.result, None if at is None else float(self.point(at)[2]), gap)
        if (
            outcome := work_out(edits.inserted(self.result, [split]), self.result.segments).outcomes[-1]
        ).failed:
            raise Free2CADError(outcome.problem)
        self.add(split)
        program = store.read(self.part)
        made = program.operations[-1]
        assert isinstance(made, Lid)
        program = program.with_operation(len(program.operations) - 1, replace(made, is_lid=True))
        lid = store.create(parts.home(context), program, own_mesh.to_world(self.part))
        lid.name, lid.free2cad.active_index = f"{self.part.name} Lid", len(program.operations) - 1
        lid.free2cad.twin, self.part.free2cad.twin = parts.uid_of(self.part), parts.uid_of(lid)
        for material in self.part.data.materials:
            lid.data.materials.append(material)
        return lid

    def _before_active(self) -> tuple[int, Result]:
        index = parts.index_of(parts.active_entry(self.part))
        program = self.result.program
        return index, work_out(replace(program, operations=program.operations[:index]), self.result.segments)

    def retarget(self, at: Point) -> None:
        """Move the active operation to the face at a point; or add or drop the edge, face or copy there."""
        (index, before), point = self._before_active(), self.point(at)
        own = editing.begin(self.part, index).program.operations[index]
        if isinstance(own, Extrusion):
            new = attached(
                features.moved_to(self.result, index, *features.plane_at(before, point)[:2]),
                before.before(index),
            )
        elif isinstance(own, EdgeBlend):
            (edge,) = features.edges_at(before, [point], "edge")
            (chain,) = before.edges.chains(before.edges.named(edge)[:1])
            others = tuple(
                each
                for each in own.edges
                if {frozenset(run.faces) for run in chain}.isdisjoint([frozenset(each.faces)])
                or each.toward != edge.toward
            )
            new = replace(own, edges=(*own.edges, edge) if others == own.edges or not others else others)
        elif isinstance(own, Shell):
            faces = picking.whole_face(before.edges, picking.face_at(before.edges, point))
            kept = tuple(face for face in own.open if face not in faces)
            new = replace(own, open=(*own.open, *faces) if kept == own.open else kept)
        elif isinstance(own, Repetition):
            copy = own.copy_nearest(point, before.before(index))
            new = replace(own, left_out=tuple(sorted(set(own.left_out) ^ {copy})))
        else:
            raise Free2CADError("This operation stands on no face.")
        store.write(self.part, self.result.program.with_operation(index, new))


def restore(part: bpy.types.Object, program: Program) -> None:
    """As it was before a feature was tried on it, which may be a plain mesh."""
    if program.operations:
        store.write(part, program)
    elif parts.is_part(part):
        store.forget(part)


def new_part(context: bpy.types.Context, shape: str, size: float) -> bpy.types.Object:
    program = Program((features.primitive(shape, "add", Plane(), np.zeros(2), features.round_size(size)),))
    return store.create(parts.home(context), program, np.array(context.scene.cursor.matrix))
