"""A reading told as a model: its operations in the world, whose strokes are whose, and what is in doubt."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from manifold3d import Manifold

from ..cad.evaluation import attach
from ..cad.kinds import Extrusion
from ..cad.operation import Operation
from ..cad.parameters import Extent
from ..cad.profile import Profile
from ..cad.program import Program
from ..cad.solid import is_plain
from ..errors import Free2CADError
from ..sketch.camera import Camera
from ..sketch.sketch import Sketch
from .blend_entries import blend_entries
from .check.reading import CONTEXT, HIDDEN_HANDICAP, Reading
from .ink.cells import STEADY, Ink
from .ink.groups import Grouping
from .ink.tracing import Tracing
from .model import Model
from .prism import UP, Prism
from .propose.plate import Plate
from .search import confidence
from .search.hypothesis import Hypothesis
from .search.rework import suspects_in
from .tolerances import CELL, FLUSH, LARGEST, PARALLEL, THINNEST
from .view.frame import Frame

UNEXPLAINED = -2
PLATE = "Plate"  # what a flat drawing becomes
DOUBTFUL = 0.04  # cost: a placing with more doubt, or a steady hand's with more bare edge, is reported
STRAY = 3 * CELL  # length: a shorter unexplained stroke leaves the parser sure
BELIEVED = 0.3  # and so does one with less of its weight left, since it is hardly taken for an edge
OWNED = 0.25  # the share of a stroke that an operation must explain
MOST_MISSED, MOST_BARE = (
    0.7,
    0.45,
)  # the shares of the ink and of the edges, if the strokes show a solid at all
SCRIBBLE, MOST_WRONG = (
    16,
    0.3,
)  # curves in one stroke; and those two shares together, as any block lies on one
NO_SOLID = (
    "These strokes do not show a solid. Draw a part's edges in a three-quarter view, or closed outlines "
    "seen straight on."
)


def shows_a_solid(reading: Reading) -> bool:
    if not reading.prisms or reading.is_empty or not reading.due.any():
        return False
    ink = reading.scene.ink
    missed, bare = (
        1 - ink.weight @ reading.explained / ink.weight.sum(),
        reading.bare.sum() / reading.due.sum(),
    )
    scribbled = ink.lengths @ (np.bincount(ink.strokes)[ink.strokes] > SCRIBBLE) > ink.lengths.sum() / 2
    return bool(missed + bare < MOST_WRONG if scribbled else missed < MOST_MISSED and bare < MOST_BARE)


def finished(reading: Reading) -> Reading:
    """Standing on the ground, and without the needless profiles that fitting has shrunk to nothing."""
    whole = [prism for prism in reading.prisms if prism.loft.solid.volume() > THINNEST**3]
    reading = reading.with_prisms(whole) if len(whole) < len(reading.prisms) else reading
    if reading.is_empty or not reading.prisms:
        raise Free2CADError(NO_SOLID)
    return reading.grounded() if reading.scene.context.is_empty() else reading


def checked(model: Model, known: int) -> Model:
    """A candidate's loft only stands for its operation, so other kinds are made in earnest once."""
    if all(map(is_plain, model.operations[known:])):
        return model
    result = attach(model.program)
    if result.solid.is_empty():
        raise Free2CADError(NO_SOLID)
    failed = [index for index, outcome in enumerate(result.outcomes[known:], known) if outcome.problem]
    return replace(model, doubtful=tuple(sorted({*model.doubtful, *failed})), sure=model.sure and not failed)


def with_all_strokes(model: Model, sketch: Sketch, places: np.ndarray, aside: list[int]) -> Model:
    """Each dash goes where its line went. `places` are those of `join_dashes`."""
    drawn = np.array([len(stroke) > 0 for stroke in sketch.strokes])

    def every(lines: Iterable[int]) -> tuple[int, ...]:
        return tuple(np.flatnonzero(np.isin(places, list(lines)) & drawn).tolist())

    model = replace(model, unexplained=every(model.unexplained), set_aside=every(aside))
    if len(set(places)) == len(places):
        return model
    operations = enumerate(model.operations)
    return model.with_operations(
        replace(op, strokes=every(op.strokes)) if k in model.rivals else op for k, op in operations
    )


@dataclass(frozen=True)
class Reporter:
    tracing: Tracing
    frame: Frame
    context: Program
    has_guides: bool  # some strokes were set aside, so an unexplained line may be one more

    def solid(self, reading: Reading, found: Hypothesis | None = None) -> Model:
        """With how it was `found`, if the search is over."""
        ink, known, search = reading.scene.ink, len(self.context.operations), found and found.search
        by_curve = _curve_owners(reading, search.pool.grouping if search else None)
        owners = self._stroke_owners(ink, by_curve[ink.curve], reading.explained)
        operations: list[Operation] = []
        places, blends = [], blend_entries(reading)
        for index, prism in enumerate(reading.prisms):
            places.append(known + len(operations))
            operations.append(self._operation(reading, index, owners, prism))
            operations += [each.transformed(self.frame.to_world) for each in blends.get(index, ())]
        bare = reading.blame > DOUBTFUL + 3 * (ink.tolerance - STEADY)
        counts = (ink.lengths > STRAY) & ~(ink.straight & self.has_guides)
        missed = (reading.lost_curves > BELIEVED * ink.lengths)[counts].any()
        likely = not found or confidence.is_sure(reading, found)
        doubtful = [k for k, prism in enumerate(reading.prisms) if bare[k] or prism.doubt > DOUBTFUL]
        doubtful = [] if likely else doubtful or suspects_in(reading)[:1]

        def others(index: int) -> list[Operation]:
            return [
                self._operation(reading, index, owners, p)
                for p in (search.rivals(reading, index) if search else ())
            ]

        return replace(
            self._model(operations, owners, reading.scene.camera),
            doubtful=tuple(places[k] for k in doubtful),
            sure=likely and not missed,
            hidden_lines=reading.scene.hidden_lines,
            fits=not bare.any() and not missed,
            rivals=dict.fromkeys(range(known, known + len(operations)), list)
            | {place: partial(others, k) for k, place in enumerate(places) if reading.prisms[k].is_straight},
        )

    def plate(self, plate: Plate, ink: Ink) -> Model:
        owners = self._stroke_owners(ink, np.zeros(len(ink.curve), int), plate.curves[ink.curve])
        placed = [prism.moved(self.frame.scale, self.frame.origin) for prism in (plate.outer, *plate.holes)]
        body, *holes = (
            prism.operation("blind", PLATE, tuple(np.flatnonzero(owners == 0).tolist())) for prism in placed
        )
        assert isinstance(body, Extrusion)
        profile = Profile(
            body.profile.outer, tuple(h.profile.outer for h in holes if isinstance(h, Extrusion))
        )
        model = self._model([replace(body, profile=profile)], owners, self.frame.camera)
        return replace(model, rivals={len(self.context.operations): list})

    def _model(self, operations: list[Operation], owners: np.ndarray, camera: Camera) -> Model:
        program = replace(self.context, operations=(*self.context.operations, *operations))
        unexplained = tuple(np.flatnonzero(owners == UNEXPLAINED).tolist())
        return Model(program, self.frame.world_camera(camera, self.tracing.page.to_pixels), unexplained)

    def _operation(self, reading: Reading, index: int, owners: np.ndarray, prism: Prism) -> Operation:
        first = reading.solids[index].is_empty()
        if (
            first
            and prism.is_straight
            and prism.shape.is_rectangle
            and abs(prism.planes[0][:, 2]).max() > PARALLEL
        ):
            prism = prism.box_along(UP)  # a first box rises from the ground
        extent = "blind" if prism.adds else _extent(prism, reading.solids[index])
        cut = "Pocket" if extent == "blind" else "Hole" if prism.shape.is_circle else "Cut"
        name, strokes = (
            cut if not prism.adds else "Base" if first else "Boss",
            np.flatnonzero(owners == index),
        )
        return prism.moved(self.frame.scale, self.frame.origin).operation(
            extent, name, tuple(strokes.tolist())
        )

    def _stroke_owners(self, ink: Ink, cell_owners: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """The operation that explains most of each stroke, CONTEXT or UNEXPLAINED."""
        strokes, count = ink.strokes[ink.curve], len(self.tracing.sketch.strokes)
        votes = np.zeros((count, cell_owners.max() + 1 - CONTEXT))
        np.add.at(votes, (strokes, cell_owners - CONTEXT), explained * ink.size)
        enough = votes.sum(axis=1) > OWNED * np.bincount(strokes, ink.size, count)
        return np.where(enough, votes.argmax(axis=1) + CONTEXT, UNEXPLAINED)


def _extent(cut: Prism, before: Manifold) -> Extent:
    """Whether a cut comes out of the solid, and if so whether any solid lies beyond it."""
    end, sign = (cut.low, -1.0) if cut.on_front else (cut.high, 1.0)

    def solid_within(reach: float) -> bool:
        low, high = sorted((end, end + sign * reach))
        body = Prism(cut.axes, cut.shape, low, high).loft.solid
        return bool((body ^ before).volume() > 2 * FLUSH * min(1, 10 * THINNEST / reach) * body.volume())

    return "blind" if solid_within(THINNEST) else "to_next" if solid_within(LARGEST) else "through_all"


def _curve_owners(reading: Reading, grouping: Grouping | None) -> np.ndarray:
    """The operation whose edges best explain each whole curve. The reader decides where edges coincide."""
    ink, piece_owners = reading.scene.ink, reading.edge_owners[reading.edge]
    owners, handicap = np.unique(piece_owners), HIDDEN_HANDICAP * (reading.due == 0)
    masks = [piece_owners == owner for owner in owners]
    fits = np.array([ink.explained_by(reading.points[m], reading.headings[m], handicap[m])[0] for m in masks])
    nearest = ink.by_curve((reading.cell_owners == owners[:, None]) * reading.explained)
    scores = ink.by_curve(fits) + 0.2 * nearest
    if grouping:
        scores += nearest @ grouping.together / (nearest.sum(axis=1, keepdims=True) + 0.1) / 2
    return owners[scores.argmax(axis=0)]
