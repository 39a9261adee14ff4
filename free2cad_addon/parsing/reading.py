"""A reading: prisms run as a program, and the solid checked against the ink both ways."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from manifold3d import Manifold

from ..cad.contours import drawn_edges, hidden
from ..cad.program import area_vectors
from ..cad.solid import apply, triangles_of
from ..sketch.camera import Camera
from ..sketch.polyline import dot, norms, subdivide, unit
from .ink import CELL, Ink
from .prism import SEGMENTS, Prism

# Costs are in lengths of unexplained ink.
OPERATION_COST = 0.06
BARE_EDGE_COST = 0.7  # for each length of edge that should have been drawn and was not
DOUBLED_COST = 0.35
BENT_COST = 1.0
VERY_LOOSE = 2.0  # such a hand's straight lines are within tolerance of many a round edge
LOOSE_PIECE_COST = 0.25
HIDDEN_CREDIT = {"none": 0.3, "some": 0.9}  # for ink on a hidden edge
UNSEEN_DEPTHS = 0.3  # of that cost, inside a hole of which only the rim was drawn
IRREGULAR_COST = 0.03  # of a profile that is no rectangle, circle or regular polygon
HiddenLines = Literal["all", "some", "none"]
CONTEXT = -1  # the owner of edges that were there before the drawing


@dataclass(frozen=True)
class Scene:
    """What every reading of one drawing is judged against."""

    ink: Ink
    camera: Camera
    hidden_lines: HiddenLines
    context: Manifold
    together: tuple[np.ndarray, ...] = ()  # masks of curves that the user says are one operation
    surcharge: float = 0.0  # on each operation, where any prism would find some ink by chance

    @cached_property
    def ground(self) -> float:
        """The height under which nothing is expected. A part that is drawn on may be added to anywhere."""
        return 0.0 if self.context.is_empty() else -np.inf

    @cached_property
    def fixed_planes(self) -> tuple[np.ndarray, np.ndarray]:
        """The normals and offsets of planes that never move: the context's faces, or else the ground."""
        if self.context.is_empty():
            return np.array([[0.0, 0.0, 1.0]]), np.zeros(1)
        faces = Reading(self, ()).faces
        return faces.normals, faces.offsets


@dataclass(frozen=True)
class Faces:
    """The distinct planes of a solid's flat faces."""

    normals: np.ndarray  # (n, 3) outward
    offsets: np.ndarray
    areas: np.ndarray
    owners: np.ndarray
    low: np.ndarray  # (n, 3) bounding boxes
    high: np.ndarray


def _price(prism: Prism, looseness: float, surcharge: float) -> float:
    """The looser the hand, the more a detail must explain to be believed."""
    shape = prism.shape
    detail = (
        0
        if shape.is_plain
        else IRREGULAR_COST + 0.01 * max(0, len(shape.corners) - 4) + 0.01 * any(shape.bulges)
    )
    detail = min(detail, IRREGULAR_COST) if shape.is_rounded else detail
    return (
        prism.doubt + OPERATION_COST * looseness**0.7 + detail * looseness**2 + surcharge * (1 + 3 * detail)
    )


class Reading:
    """The solid's edges are cut into *pieces* as long as the ink's cells. Lower `cost` is better."""

    def __init__(self, scene: Scene, prisms: tuple[Prism, ...], like: Reading | None = None) -> None:
        """`like` lends its solids, as far as it begins with the same prisms."""
        self.scene, self.prisms = scene, prisms
        shared = 0
        while like and shared < min(len(prisms), len(like.prisms)) and prisms[shared] is like.prisms[shared]:
            shared += 1
        self.solids: list[Manifold] = like.solids[: shared + 1] if like else [scene.context]
        for index in range(shared, len(prisms)):
            self.solids.append(apply(self.solids[-1], prisms[index].body, index, SEGMENTS))
        self.solid = self.solids[-1]
        self.explained = np.zeros(len(scene.ink.curve))
        self.bare, self.doubled = np.zeros(0), 0.0
        self.is_empty = self.solid.is_empty()
        if not self.is_empty:
            self._compare()
        self.misfit = float(scene.ink.weight @ (1 - self.explained) + BARE_EDGE_COST * self.bare.sum())
        self.cost = (
            self.misfit
            + DOUBLED_COST * self.doubled
            + sum(_price(prism, scene.ink.looseness, scene.surcharge) for prism in prisms)
        )
        if scene.ink.looseness > VERY_LOOSE and not self.is_empty:
            self.cost += BENT_COST * self._bent()
        for curves in () if self.is_empty else scene.together:
            cells = curves[scene.ink.curve]
            shares = np.bincount(self.cell_owners[cells] + 1, (scene.ink.weight * self.explained)[cells], 1)
            self.cost += float(scene.ink.weight[cells].sum() - shares.max())
        least_genus = 0 if scene.context.is_empty() else scene.context.genus()
        self.has_loose_piece = not self.is_empty and self.solid.genus() < least_genus
        self.cost += LOOSE_PIECE_COST * self.has_loose_piece
        if not all(prism.shape.is_simple for prism in prisms):  # fitting can push a corner through a side
            self.cost = np.inf

    def _compare(self) -> None:
        ink, camera = self.scene.ink, self.scene.camera
        self.mesh, self.triangle_owners = triangles_of(self.solid)
        self.edges = edges = drawn_edges(self.mesh, camera)
        self.edge_owners = self.triangle_owners[edges.triangles].max(axis=1)
        segments = camera.project(edges.ends)
        # Of a part that was there before, what is off the page is of no account.
        far = (self.edge_owners == CONTEXT) & (
            abs(segments.sum(axis=1)) - abs(np.diff(segments, axis=1)[:, 0]) > 1.2
        ).any(axis=1)
        self.edge, at, counts = subdivide(segments * ~far[:, None, None], CELL)
        starts, chords = edges.ends[:, 0], segments[:, 1] - segments[:, 0]
        self.places = starts.take(self.edge, 0) + at[:, None] * (edges.ends[:, 1] - starts).take(self.edge, 0)
        self.points, self.headings = camera.project(self.places), unit(chords).take(self.edge, 0)
        # Nobody redraws the part that they are adding to, and many leave out a round face's outline.
        due = norms(chords) / counts * np.where(edges.smooth, 0.6, 1.0) * (self.edge_owners != CONTEXT)
        self.due = due[self.edge]
        self.inked, cells = ink.under(self.points, self.headings)
        if self.scene.hidden_lines == "all":
            self.explained, self.piece = ink.explained_by(self.points, self.headings)
        else:
            behind = ~edges.front[edges.triangles].any(axis=1)[self.edge]
            occluders = self.mesh.vertices[self.mesh.triangles[edges.front]]
            behind[~behind] = hidden(self.places[~behind], occluders, camera)
            self.explained, self.piece = ink.explained_by(self.points, self.headings, behind * 1.5)
            self.explained[behind[self.piece]] *= HIDDEN_CREDIT[self.scene.hidden_lines]
            self.due[behind] = 0
        for index, prism in enumerate(self.prisms):
            if prism.rim_only and self.scene.hidden_lines != "all":
                inside = abs(self.places @ prism.axes[2] - prism.base) > 1e-4
                self.due[inside & (self.edge_owners[self.edge] == index)] *= UNSEEN_DEPTHS
        self.bare = self.due * (1 - self.inked)
        # Two edges on one stroke are mostly a sliver.
        self._under = ink.curve[cells]
        self._laid = np.bincount(self._under, self.due - self.bare, len(ink.curves))
        self.doubled = float(np.maximum(self._laid - ink.room, 0).sum())

    def _bent(self) -> float:
        """The length of straight strokes, each as far as the edges that explain it turn."""
        ink, headings = self.scene.ink, self.headings[self.piece] @ (1, 1j)
        turning = ink.by_curve(self.explained) - abs(ink.by_curve(self.explained * headings**2))
        return float(turning @ [curve.length * curve.straightness for curve in ink.curves])

    def then(self, prism: Prism) -> Reading:
        return Reading(self.scene, (*self.prisms, prism), self)

    def with_prisms(self, prisms: list[Prism]) -> Reading:
        return Reading(self.scene, tuple(prisms), self)

    def grounded(self) -> Reading:
        """The same picture, slid until the solid's lowest point is on the ground."""
        lowest = 0.0 if self.is_empty else float(self.mesh.vertices[:, 2].min())
        slide = self.scene.camera.slide(np.array([0.0, 0.0, 1.0]), lowest, 0.0)
        return (
            self.with_prisms([prism.moved(*slide) for prism in self.prisms]) if abs(lowest) > 1e-6 else self
        )

    @cached_property
    def key(self) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted(prism.key for prism in self.prisms))

    @cached_property
    def curves_explained(self) -> np.ndarray:
        return self.scene.ink.by_curve(self.explained)

    @cached_property
    def left_over(self) -> float:
        """The length of ink and of edges that plainly disagree, where `misfit` counts every wobble too."""
        return self.unexplained + float(self.blame.sum()) + LOOSE_PIECE_COST * self.has_loose_piece

    @property
    def unexplained(self) -> float:
        ink = self.scene.ink
        by_curve = np.add.reduceat(ink.weight * (self.explained < 0.45), ink.starts)
        return float(by_curve[self.curves_explained < 0.6].sum())

    @cached_property
    def blame(self) -> np.ndarray:
        """For each prism, the length of its edges that plainly have no ink."""
        if self.is_empty:
            return np.zeros(len(self.prisms))
        return np.bincount(self.edge_owners + 1, self.bare_edges, len(self.prisms) + 1)[1:]

    @cached_property
    def bare_edges(self) -> np.ndarray:
        """For each edge that plainly has no ink, how much of it has none."""
        least = np.where(np.bincount(self.edge)[self.edge] > 2, 0.45, 0.15)
        bare = np.bincount(self.edge, self.due * (self.inked < least))
        return bare * (bare > 0.35 * np.bincount(self.edge, self.due))

    @cached_property
    def doubled_edges(self) -> np.ndarray:
        """For each edge, how much of it lies on strokes that have more edges than room."""
        crowding = (1 - self.scene.ink.room / (self._laid + 1e-9)).clip(0)
        return np.bincount(
            self.edge, (self.due - self.bare) * crowding[self._under] * (crowding[self._under] > 0.15)
        )

    @cached_property
    def cell_owners(self) -> np.ndarray:
        return self.edge_owners[self.edge[self.piece]]

    @cached_property
    def faces(self) -> Faces:
        corners, normals = self.mesh.corners, self.edges.normals
        offsets = dot(normals, corners[:, 0])
        areas = norms(area_vectors(corners)) / 2
        keys = np.rint(np.column_stack([normals, offsets]) * 1e4 + 0.123) @ (1.0, 3.1e4, 9.7e8, 0.37e-4)
        order = keys.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-np.inf))
        first, areas = order[starts], np.add.reduceat(areas[order], starts)
        low = np.minimum.reduceat(corners.min(axis=1)[order], starts)
        high = np.maximum.reduceat(corners.max(axis=1)[order], starts)
        # A facet of a round face has a neighbour that leans only a little.
        owners, cosines = self.triangle_owners[first], normals[first] @ normals[first].T
        facet = ((cosines > 0.94) & (cosines < 0.99999) & (owners[:, None] == owners)).any(axis=1)
        principal = abs(normals[first]).max(axis=1) > 0.99999
        flat = (areas > 2e-4) & (~facet | principal)
        return Faces(
            normals[first][flat], offsets[first][flat], areas[flat], owners[flat], low[flat], high[flat]
        )
