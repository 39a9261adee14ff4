"""A reading: candidates run as a program, and the solid checked against the ink both ways."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from manifold3d import Manifold

from ...cad.bodies import mesh_in
from ...cad.contours import drawn_edges, hidden
from ...cad.geometry import Mesh
from ...sketch.camera import Camera
from ...sketch.polyline import dot, norms, subdivide, unit
from ..ink.cells import Ink
from ..model import HiddenLines
from ..prism import UP, Prism
from ..tolerances import AGREES, CELL, FLUSH, MOSTLY, PROBE, SETTLED
from .faces import Faces, flat_faces

OPERATION_COST, COST_GROWTH = 0.06, 0.7  # of each operation; it grows with this power of the looseness
BARE_EDGE_COST = 0.7  # for each length of edge that should have been drawn and was not
DOUBLED_COST = 0.35  # for each length of edge on ink that has no room for it: mostly a sliver
LOOSE_PIECE_COST = 0.25
VERY_LOOSE = 2.0  # such a hand's straight lines are within tolerance of many a round edge
SILHOUETTES = 0.6  # the share of a round face's outlines that people draw
BORDERS_BELOW = 1.7  # a looseness
UNDRAWN_BORDER = 0.3  # of the borders where faces run smoothly into one another
UNSEEN_DEPTHS = 0.3  # and of the edges inside a hole whose rim they have drawn
HIDDEN_CREDIT = {"none": 0.3, "some": 0.9}  # for ink on a hidden edge
HIDDEN_HANDICAP = 1.5  # ink goes to a visible edge, unless a hidden one is this many tolerances nearer
FAINT = 0.15  # agreement under which a short edge is bare; and the crowding from which edges are doubled
PAGE = 1.2  # the width of all that is drawn, with a margin
CONTEXT = -1  # the owner of edges that were there before the drawing


@dataclass(frozen=True)
class Scene:
    """What every reading of one drawing is judged against."""

    ink: Ink
    camera: Camera
    hidden_lines: HiddenLines
    context: Manifold
    regularise: bool = True
    together: tuple[np.ndarray, ...] = ()  # masks of curves that the user says are one operation
    surcharge: float = 0.0  # on each operation, where any would find some ink by chance

    @cached_property
    def ground(self) -> float:
        """The height under which nothing is expected. A part that is drawn on may be added to anywhere."""
        return 0.0 if self.context.is_empty() else -np.inf

    @cached_property
    def fixed_planes(self) -> tuple[np.ndarray, np.ndarray]:
        """The normals and offsets of planes that never move: the context's faces, or else the ground."""
        if self.context.is_empty():
            return UP[None], np.zeros(1)
        faces = Reading(self, ()).faces
        return faces.normals, faces.offsets

    def price(self, prism: Prism) -> float:
        """The looser the hand, the more a detail must explain to be believed."""
        if prism.is_copy:
            return 0.0
        looseness, detail = self.ink.looseness, prism.intricacy
        usual = OPERATION_COST * looseness**COST_GROWTH + detail * looseness ** (2 - prism.is_drafted)
        return prism.doubt + usual + self.surcharge * (1 + 3 * detail)


def labelled_mesh(
    solid: Manifold, prisms: Sequence[Prism], all_borders: bool
) -> tuple[Mesh, np.ndarray, np.ndarray, np.ndarray | None]:
    """With each triangle's prism and facet; and its face, if some faces run smoothly into one another.

    Those of straight prisms count only with `all_borders`.
    """
    raw, numbers = solid.to_mesh64(), {prism.loft.id: k for k, prism in enumerate(prisms)}
    runs = [numbers.get(each, CONTEXT) for each in raw.run_original_id]
    owners, faces = np.repeat(runs, np.diff(np.array(raw.run_index, np.intp)) // 3), None
    facets = np.resize(raw.face_id.astype(np.intp), len(owners))  # a context has none
    for index, prism in enumerate(prisms):
        if (all_borders or not prism.is_straight) and prism.is_valid and prism.patches is not None:
            faces, own = np.full(len(facets), -1) if faces is None else faces, owners == index
            faces[own] = np.append(prism.patches + 2, (0, 1))[facets[own]] * len(prisms) + index
    return mesh_in(raw), owners, facets, faces


class Reading:
    """The solid's edges are cut into *pieces* as long as the ink's cells. Lower `cost` is better."""

    def __init__(self, scene: Scene, prisms: Sequence[Prism], like: Reading | None = None) -> None:
        """`like` lends its solids, as far as it begins with the same prisms."""
        self.scene, self.prisms, ink = scene, tuple(prisms), scene.ink
        shared = 0
        while like and shared < min(len(prisms), len(like.prisms)) and prisms[shared] is like.prisms[shared]:
            shared += 1
        self.solids: list[Manifold] = like.solids[: shared + 1] if like else [scene.context]
        is_valid = all(prism.is_valid for prism in prisms)  # fitting can push a corner through a side
        for prism in prisms[shared:]:
            before, tool = self.solids[-1], prism.loft.solid if prism.is_valid else Manifold()
            self.solids.append(before + tool if prism.adds else before - tool)
        self.solid = self.solids[-1]
        self.is_empty = self.solid.is_empty()
        self.explained, self.bare, self.doubled = np.zeros(len(ink.curve)), np.zeros(0), 0.0
        least_genus = 0 if scene.context.is_empty() else scene.context.genus()
        self.has_loose_piece = not self.is_empty and self.solid.genus() < least_genus
        if not self.is_empty:
            self._compare()
        self.misfit = float(ink.weight @ (1 - self.explained) + BARE_EDGE_COST * self.bare.sum())
        self.cost = self.misfit + sum(map(scene.price, prisms)) + (0.0 if self.is_empty else self._flaws())
        if not is_valid:
            self.cost = np.inf

    def _compare(self) -> None:
        ink, camera = self.scene.ink, self.scene.camera
        # In a loose drawing, borders that cost nothing would explain any stray line.
        labelled = labelled_mesh(self.solid, self.prisms, ink.looseness < BORDERS_BELOW)
        self.mesh, self.triangle_owners, self.facets, self.triangle_faces = labelled
        self.edges = edges = drawn_edges(self.mesh, camera, self.triangle_faces)
        self.edge_owners = self.triangle_owners[edges.triangles].max(axis=1)
        segments, new = camera.project(edges.ends), self.edge_owners != CONTEXT
        starts, chords = edges.ends[:, 0], segments[:, 1] - segments[:, 0]
        # Of a part that was there before, what is off the page is of no account, and nobody redraws the rest.
        counted = new | (abs(segments.sum(axis=1)) - abs(chords) < PAGE).all(axis=1)
        self.edge, at, counts = subdivide(segments * counted[:, None, None], CELL)
        self.places = starts.take(self.edge, 0) + at[:, None] * (edges.ends[:, 1] - starts).take(self.edge, 0)
        if not all(prism.is_straight for prism in self.prisms):
            chords[edges.smooth] = self._along_outlines(chords[edges.smooth])
        self.points, self.headings = camera.project(self.places), unit(chords).take(self.edge, 0)
        self.due = (norms(chords) / counts * np.where(edges.smooth, SILHOUETTES, 1.0) * new)[self.edge]
        self.inked, cells = ink.under(self.points, self.headings)
        if self.scene.hidden_lines == "all":
            self.explained, self.piece = ink.explained_by(self.points, self.headings)
        else:
            behind = ~edges.front[edges.triangles].any(axis=1)[self.edge]
            occluders = self.mesh.vertices[self.mesh.triangles[edges.front]]
            behind[~behind] = hidden(self.places[~behind], occluders, camera)
            self.explained, self.piece = ink.explained_by(
                self.points, self.headings, behind * HIDDEN_HANDICAP
            )
            self.explained[behind[self.piece]] *= HIDDEN_CREDIT[self.scene.hidden_lines]
            self.due[behind] = 0
            for index, prism in enumerate(self.prisms):
                if prism.rim_only:
                    inside = abs(self.places @ prism.axes[2] - prism.base) > 100 * FLUSH
                    self.due[inside & (self.edge_owners[self.edge] == index)] *= UNSEEN_DEPTHS
        if ink.rings:  # a small rim is no part of a long edge, however near it lies
            on_long_edge = CELL * counts[self.edge[self.piece]] > ink.longest_edge
            self.explained[on_long_edge & (ink.by_curve(on_long_edge * 1.0) > 0.5)[ink.curve]] = 0
        if edges.tangent.any():  # a border that is left out costs little, and a straight prism's nothing
            costs = np.array([0, *(UNDRAWN_BORDER * (not prism.is_straight) for prism in self.prisms)])
            border = edges.tangent[self.edge]
            most = costs[self.edge_owners[self.edge[border]] + 1]
            self.due[border] *= np.minimum(1, most / (1 - self.inked[border] + FLUSH))
        self.bare = self.due * (1 - self.inked)
        self.curve_under = ink.curve[cells]
        self._laid = np.bincount(self.curve_under, self.due - self.bare, len(ink.curves))
        self.doubled = float(np.maximum(self._laid - ink.room, 0).sum())

    def _along_outlines(self, chords: np.ndarray) -> np.ndarray:
        """A silhouette zigzags along the edges of facets, but the true one runs square to its normal."""
        edges, camera = self.edges, self.scene.camera
        starts, normals = edges.ends[edges.smooth, 0], edges.normals[edges.triangles[edges.smooth]]
        sight = camera.toward_viewer(starts) + 0 * starts
        normal = (normals * abs(dot(normals, sight[:, None]))[:, ::-1, None]).sum(axis=1)
        ways = unit(camera.project(starts + PROBE * unit(np.cross(normal, sight))) - camera.project(starts))
        return ways * dot(ways, chords)[:, None]

    def _flaws(self) -> float:
        ink = self.scene.ink
        cost = DOUBLED_COST * self.doubled + LOOSE_PIECE_COST * self.has_loose_piece
        if ink.looseness > VERY_LOOSE:  # straight strokes, each as far as the edges that explain it turn
            headings = self.headings[self.piece] @ (1, 1j)
            turning = self.curves_explained - abs(ink.by_curve(self.explained * headings**2))
            cost += float(turning @ [curve.length * curve.straightness for curve in ink.curves])
        for curves in self.scene.together:
            cells = curves[ink.curve]
            shares = np.bincount(self.cell_owners[cells] + 1, (ink.weight * self.explained)[cells], 1)
            cost += float(ink.weight[cells].sum() - shares.max())
        return cost

    def then(self, prism: Prism) -> Reading:
        return self.with_prisms((*self.prisms, prism))

    def with_prisms(self, prisms: Sequence[Prism]) -> Reading:
        return Reading(self.scene, prisms, self)

    def with_scene(self, **changes: Any) -> Reading:
        return Reading(replace(self.scene, **changes), self.prisms, self)

    def without(self, *indices: int) -> list[Prism]:
        return [prism for index, prism in enumerate(self.prisms) if index not in indices]

    def replacing(self, index: int, prism: Prism) -> list[Prism]:
        return [*self.prisms[:index], prism, *self.prisms[index + 1 :]]

    def grounded(self) -> Reading:
        """The same picture, slid until the solid's lowest point is on the ground."""
        lowest = 0.0 if self.is_empty else float(self.mesh.vertices[:, 2].min())
        slide = self.scene.camera.slide(UP, lowest, 0.0)
        return self.with_prisms([p.moved(*slide) for p in self.prisms]) if abs(lowest) > FLUSH else self

    def contains(self, points: np.ndarray) -> np.ndarray:
        return np.reshape(self.solid.winding_number(points.reshape(-1, 3)), points.shape[:-1]) != 0

    def by_owner(self, values: np.ndarray) -> np.ndarray:
        """For each prism, the sum of values over the cells that it comes nearest to explaining."""
        return np.bincount(self.cell_owners + 1, values, len(self.prisms) + 1)[1:]

    @cached_property
    def key(self) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted(prism.key for prism in self.prisms))

    @cached_property
    def faces(self) -> Faces:
        return flat_faces(self.mesh, self.edges.normals, self.triangle_owners)

    @cached_property
    def cell_owners(self) -> np.ndarray:
        return self.edge_owners[self.edge[self.piece]]

    @cached_property
    def curves_explained(self) -> np.ndarray:
        return self.scene.ink.by_curve(self.explained)

    @cached_property
    def waiting(self) -> set[int]:
        """The curves that are not explained."""
        return set(np.flatnonzero(self.curves_explained < MOSTLY).tolist())

    @cached_property
    def lost(self) -> np.ndarray:
        """Whether each cell plainly has no edge."""
        return (self.explained < AGREES) & (self.curves_explained < MOSTLY)[self.scene.ink.curve]

    @cached_property
    def lost_curves(self) -> np.ndarray:
        """The weight of each curve that plainly has no edge, and 0 for the others."""
        ink = self.scene.ink
        return np.add.reduceat(ink.weight, ink.starts) * (self.curves_explained < AGREES)

    @property
    def unexplained(self) -> float:
        return float(self.scene.ink.weight @ self.lost)

    @property
    def is_unfinished(self) -> bool:
        """Whether more is left over than this hand would leave of a plain part."""
        allowed = SETTLED * max(1.0, self.scene.ink.looseness - 0.5) ** 3
        return self.left_over > allowed or self.missed > 2 * allowed

    @property
    def is_settled(self) -> bool:
        """Whether so little is left over that no other reading need be looked for."""
        return not self.is_unfinished and self.left_over < SETTLED * max(1.0, self.scene.ink.looseness)

    @property
    def missed(self) -> float:
        """Likewise, but with the stretches of curves that are mostly explained."""
        return float(self.scene.ink.weight @ (self.explained < FAINT))

    @cached_property
    def left_over(self) -> float:
        """The length of ink and of edges that plainly disagree, where `misfit` counts every wobble too."""
        return self.unexplained + float(self.blame.sum()) + LOOSE_PIECE_COST * self.has_loose_piece

    @cached_property
    def blame(self) -> np.ndarray:
        """For each prism, the length of its edges that plainly have no ink."""
        if self.is_empty:
            return np.zeros(len(self.prisms))
        return np.bincount(self.edge_owners + 1, self.bare_edges, len(self.prisms) + 1)[1:]

    @cached_property
    def bare_edges(self) -> np.ndarray:
        """For each edge that plainly has no ink, how much of it has none."""
        least = np.where(np.bincount(self.edge)[self.edge] > 2, AGREES, FAINT)
        bare = np.bincount(self.edge, self.due * (self.inked < least)) * ~self.edges.tangent
        return bare * (bare > np.bincount(self.edge, self.due) / 3)

    @cached_property
    def doubled_edges(self) -> np.ndarray:
        """For each edge, how much of it lies on strokes that have more edges than room."""
        crowding = (1 - self.scene.ink.room / (self._laid + 1e-9))[self.curve_under]
        return np.bincount(self.edge, (self.due - self.bare) * crowding * (crowding > FAINT))
