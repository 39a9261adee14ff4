"""A reading told as a model: its operations in the world, whose strokes are whose, and what is in doubt."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cad.profile import Profile
from ..cad.program import Operation, Program
from ..sketch.camera import Camera
from ..sketch.page import Page
from .flat import Plate
from .guide import Guide
from .ink import Ink
from .model import Model
from .naming import extent_of, name_of, operation_of
from .prism import PARALLEL, Prism
from .reading import CONTEXT, Reading
from .stage import Stage

UNEXPLAINED = -2
PLATE = "Plate"  # what a flat drawing becomes
DOUBTFUL = 0.04  # a placing whose doubt is greater is reported
STRAY = 0.06  # an unexplained stroke shorter than this leaves the parser sure


@dataclass(frozen=True)
class Reporter:
    page: Page
    stage: Stage
    stroke_count: int
    context: Program

    def solid(self, reading: Reading, guide: Guide | None, rivals: Callable[[int], list[Prism]]) -> Model:
        ink, known = reading.scene.ink, len(self.context.operations)
        owners = self._stroke_owners(ink, _curve_owners(reading, guide)[ink.curve], reading.explained)
        operations = [
            self._operation(prism, reading, index, tuple(np.flatnonzero(owners == index).tolist()))
            for index, prism in enumerate(reading.prisms)
        ]
        bare = reading.blame > 0.04 + 3 * (ink.tolerance - 0.01)
        doubtful = [known + i for i, prism in enumerate(reading.prisms) if bare[i] or prism.doubt > DOUBTFUL]
        missed = (reading.curves_explained < 0.4) & (ink.lengths > STRAY)

        def others(index: int) -> list[Operation]:
            return [
                self._operation(prism, reading, index, operations[index].strokes) for prism in rivals(index)
            ]

        model = self._model(operations, owners, reading.scene.camera)
        sure = not doubtful and not missed.any()
        return replace(
            model,
            doubtful=tuple(doubtful),
            sure=sure,
            hidden_lines=reading.scene.hidden_lines,
            fits=not bare.any() and not missed.any(),
            rivals={known + index: partial(others, index) for index in range(len(operations))},
        )

    def plate(self, plate: Plate, ink: Ink) -> Model:
        owners = self._stroke_owners(ink, np.zeros(len(ink.curve), int), plate.curves[ink.curve])
        strokes = tuple(np.flatnonzero(owners == 0).tolist())
        placed = [prism.moved(self.stage.scale, self.stage.origin) for prism in (plate.outer, *plate.holes)]
        body, *holes = (operation_of(prism, "blind", PLATE, strokes) for prism in placed)
        profile = Profile(body.profile.outer, tuple(hole.profile.outer for hole in holes))
        return self._model([replace(body, profile=profile)], owners, self.stage.camera)

    def _model(self, operations: list[Operation], owners: np.ndarray, camera: Camera) -> Model:
        program = Program((*self.context.operations, *operations), self.context.base)
        unexplained = tuple(np.flatnonzero(owners == UNEXPLAINED).tolist())
        return Model(program, self.stage.world_camera(camera, self.page.to_pixels), unexplained)

    def _operation(self, prism: Prism, reading: Reading, index: int, strokes: tuple[int, ...]) -> Operation:
        if (
            reading.solids[index].is_empty()
            and prism.shape.is_rectangle
            and abs(prism.planes[0][:, 2]).max() > PARALLEL
        ):
            prism = prism.box_along(np.array([0.0, 0.0, 1.0]))  # a first box rises from the ground
        extent = extent_of(prism, reading.solids[index])
        name = name_of(prism, extent, reading.solids[index].is_empty())
        return operation_of(prism.moved(self.stage.scale, self.stage.origin), extent, name, strokes)

    def _stroke_owners(self, ink: Ink, cell_owners: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """The operation that explains most of each stroke, CONTEXT or UNEXPLAINED."""
        strokes = np.array([curve.stroke for curve in ink.curves])[ink.curve]
        votes = np.zeros((self.stroke_count, cell_owners.max() + 1 - CONTEXT))
        np.add.at(votes, (strokes, cell_owners - CONTEXT), explained * ink.size)
        enough = votes.sum(axis=1) > 0.25 * np.bincount(strokes, ink.size, self.stroke_count)
        return np.where(enough, votes.argmax(axis=1) + CONTEXT, UNEXPLAINED)


def _curve_owners(reading: Reading, guide: Guide | None) -> np.ndarray:
    """The operation whose edges best explain each whole curve. The guide decides where edges coincide."""
    ink, piece_owners = reading.scene.ink, reading.edge_owners[reading.edge]
    owners = np.unique(piece_owners)
    handicap = 1.5 * (reading.due == 0)
    masks = [piece_owners == owner for owner in owners]
    fits = np.array(
        [
            ink.by_curve(ink.explained_by(reading.points[m], reading.headings[m], handicap[m])[0])
            for m in masks
        ]
    )
    nearest = ink.by_curve((reading.cell_owners == owners[:, None]) * reading.explained)
    scores = fits + 0.2 * nearest
    if guide:
        scores += 0.5 * nearest @ guide.together / (nearest.sum(axis=1, keepdims=True) + 0.1)
    return owners[scores.argmax(axis=0)]
