"""The sharp edges of a solid, each known by the two faces that meet there."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..sketch.polyline import diagonal, dot, length, norms, resample, unit
from .compounds import OwnMesh
from .geometry import area_vectors, cross, vector
from .references import MESH, Edge, Face
from .surfaces import Faceted, Round, Surface
from .tools import Tools, labelled_solid

SMOOTH = math.cos(math.radians(12.5))  # the facets of a round face bend less than this
SLIGHT = math.cos(math.radians(40))


def rim(owner: str, tool: int, number: int) -> Face:
    """Any other side of a blend's tool. It shows as a sliver beside facets, so its edges don't count."""
    return Face(owner, f"rim {tool} #{number}")


def is_rim(face: Face) -> bool:
    return bool(re.search(r"(^|/)rim \d+ #\d+$", face.name))


@dataclass(frozen=True, eq=False)
class Run:
    """One unbroken edge between two faces. Seen from outside, the first face is on its left."""

    faces: tuple[Face, Face]
    ends: tuple[int, int]  # vertices of the solid's mesh; the same one twice for a loop
    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (2, 2, 3) of each face, at its start and at its end
    convex: bool

    @property
    def is_straight(self) -> bool:
        return len(self.points) == 2

    @property
    def middle(self) -> np.ndarray:
        """Half way along it."""
        return resample(self.points, 3)[1]

    def backward(self) -> Run:
        return Run(
            self.faces[::-1], self.ends[::-1], self.points[::-1], self.normals[::-1, ::-1], self.convex
        )

    def distance_to(self, point: np.ndarray) -> float:
        starts, along = self.points[:-1], np.diff(self.points, axis=0)
        shares = (dot(point - starts, along) / dot(along, along)).clip(0, 1)
        return float(norms(starts + shares[:, None] * along - point).min())


Chain = tuple[Run, ...]  # each runs on smoothly into the next


class _Sides(NamedTuple):
    """The sides of triangles at which two faces meet sharply."""

    start: np.ndarray
    end: np.ndarray
    left: np.ndarray  # the triangle on that hand
    right: np.ndarray
    headings: np.ndarray
    convex: np.ndarray
    pairs: np.ndarray  # the two faces' labels, as one number


class Edges:
    """Of the solid that some tools make."""

    def __init__(self, tools: Tools) -> None:
        self.tools, self.body = tools, labelled_solid(tools)
        self.normals = unit(area_vectors(self.body.mesh.corners))
        self._known: dict[int, list[tuple[tuple[bool, int], Run]]] = {}

    def surface(self, face: Face) -> Surface | Faceted:
        if face.operation == MESH and isinstance(shape := self.tools[0].shape, OwnMesh):
            return shape.flat(shape.faces.index(face))
        return self._as_made(face) or Faceted(
            self.body.mesh.corners[self.body.labels == self.body.faces.index(face)]
        )

    def _as_made(self, face: Face) -> Surface | None:
        makers = (tool for tool in self.tools if face.operation in tool.owners and face in tool.surfaces)
        return next((tool.surfaces[face] for tool in makers), None)

    def true_normals(self, triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
        """At a corner of each triangle. What is decided by a facet's own normal changes with the facets."""
        mesh, labels, normals = self.body.mesh, self.body.labels[triangles], self.normals[triangles]
        for label in set(labels.tolist()):
            if isinstance(surface := self._as_made(self.body.faces[label]), Round):
                inside = points + 1e-3 * (mesh.vertices[mesh.triangles[triangles]].mean(axis=1) - points)
                normals[labels == label] = surface.gap(inside[labels == label])[1]  # a pole has none
        return normals

    def triangles_at(self, vertex: int) -> np.ndarray:
        return np.flatnonzero(self.body.mesh.triangles.ravel() == vertex) // 3

    @cached_property
    def twins(self) -> np.ndarray:
        """For each side of each triangle, the same side as the triangle beyond it has it."""
        mesh = self.body.mesh
        start, end = mesh.triangles.ravel(), mesh.triangles[:, (1, 2, 0)].ravel()
        twins = np.empty(len(start), np.intp)
        twins[(start * len(mesh.vertices) + end).argsort()] = (end * len(mesh.vertices) + start).argsort()
        return twins

    @cached_property
    def _sides(self) -> _Sides:
        mesh, labels, normals = self.body.mesh, self.body.labels, self.normals
        start, end = mesh.triangles.ravel(), mesh.triangles[:, (1, 2, 0)].ravel()
        left, right = np.arange(len(start)) // 3, self.twins // 3
        real = np.array([not is_rim(face) for face in self.body.faces], bool)[labels]
        kept = np.flatnonzero((labels[left] < labels[right]) & real[left] & real[right])
        kept = kept[abs(dot(normals[left[kept]], normals[right[kept]])) < SMOOTH]
        start, end, left, right = start[kept], end[kept], left[kept], right[kept]
        headings = unit(mesh.vertices[end] - mesh.vertices[start])
        convex = dot(cross(normals[left], normals[right]), headings) > 0
        pairs = labels[left] * len(self.body.faces) + labels[right]
        return _Sides(start, end, left, right, headings, convex, pairs)

    def _traced(self, pair: int) -> list[tuple[tuple[bool, int], Run]]:
        """The runs between two faces, each after its place among all the runs."""
        if pair in self._known:
            return self._known[pair]
        kept = np.flatnonzero(self._sides.pairs == pair)
        start, end, left, right, headings, convex, _ = (column[kept] for column in self._sides)
        leaving = {key: index for index, key in enumerate((2 * start + convex).tolist())}
        following = [leaving.get(key, -1) for key in (2 * end + convex).tolist()]
        straight = (dot(headings, headings[following]) > 1 - 1e-9).tolist()
        firsts = [(False, index, index) for index in sorted(set(range(len(kept))).difference(following))]
        corners = [(True, k, index) for k, index in enumerate(following) if not straight[k]]  # of loops
        one, other = (self.body.faces[label] for label in divmod(pair, len(self.body.faces)))
        found, seen = self._known.setdefault(pair, []), {-1}
        for is_loop, place, index in firsts + corners:
            path = []
            while index not in seen:
                seen.add(index)
                path.append(index)
                index = following[index]
            if path:
                bends = [each for each in path[:-1] if not straight[each]] + path[-1:]
                points, tips = self.body.mesh.vertices[[start[path[0]], *end[bends]]], [path[0], path[-1]]
                ends = int(start[tips[0]]), int(end[tips[1]])
                normals = self.true_normals(np.append(left[tips], right[tips]), points[[0, -1, 0, -1]])
                run = Run((one, other), ends, points, normals.reshape(2, 2, 3), bool(convex[path[0]]))
                if length(points) > self._shortest and not self._is_tangent(run):
                    found.append(((is_loop, int(kept[place])), run))
        return found

    def _is_tangent(self, run: Run) -> bool:
        """A small fillet can meet the large facets of its own face at a slight angle."""
        return dot(*run.normals).min() > SLIGHT and self._made_tangent(run.faces)

    def _made_tangent(self, faces: tuple[Face, Face]) -> bool:
        names = [f"/{face}" for face in faces]
        return any(
            names[side].endswith(f"/{one}") and names[1 - side].endswith(f"/{other}")
            for tool in self.tools
            for one, other in tool.shape.tangent_faces()
            for side in (0, 1)
        )

    @cached_property
    def _shortest(self) -> float:
        return 1e-4 * diagonal(self.body.box)

    def _runs_of(self, pairs: Iterable[int]) -> list[Run]:
        """Traced only when asked for, since a fillet needs few of a part's edges."""
        found = [each for pair in set(pairs) for each in self._traced(pair)]
        return [run for _, run in sorted(found, key=lambda each: each[0])]

    @cached_property
    def runs(self) -> list[Run]:
        return self._runs_of(self._sides.pairs.tolist())

    @cached_property
    def _labels(self) -> dict[Face, int]:
        return {face: label for label, face in enumerate(self.body.faces)}

    def between(self, faces: Iterable[Face]) -> list[Run]:
        low, high = sorted(self._labels.get(face, -1) for face in faces)
        return [] if low < 0 else self._runs_of([low * len(self.body.faces) + high])

    def at_vertex(self, vertex: int) -> list[Run]:
        pairs = self._sides.pairs[(self._sides.start == vertex) | (self._sides.end == vertex)]
        return [run for run in self._runs_of(pairs.tolist()) if vertex in run.ends]

    def name_of(self, run: Run) -> Edge:
        alike = self.between(run.faces)
        toward = vector(_spread(alike)[alike.index(run)].round(6) + 0.0) if len(alike) > 1 else None
        one, other = sorted(run.faces)
        return Edge((one, other), toward)

    def named(self, edge: Edge) -> list[Run]:
        """All of its pieces, if a cut has split it since it was named."""
        alike = self.between(map(self._now, edge.faces))
        if edge.toward is None or len(alike) < 2:
            return alike
        return [alike[norms(_spread(alike) - edge.toward).argmin()]]

    def _now(self, face: Face) -> Face:
        shape = self.tools[0].shape if self.tools else None
        if (
            face.operation == MESH
            and isinstance(shape, OwnMesh)
            and (number := shape.number_of(face)) is not None
        ):
            return shape.faces[number]
        return face

    def nearest(self, point: np.ndarray) -> Run | None:
        return min(self.runs, key=lambda run: run.distance_to(point), default=None)

    def chains(self, runs: Iterable[Run]) -> list[Chain]:
        """Each run with its smooth continuations."""
        found, used = [], set()
        for run in runs:
            if run not in used:
                used.add(run)
                ahead = self._onward(run, used)
                behind = self._onward(run.backward(), used)
                found.append((*(each.backward() for each in reversed(behind)), run, *ahead))
        return found

    def _onward(self, run: Run, used: set[Run]) -> list[Run]:
        found = []
        while True:
            for other in self.at_vertex(run.ends[1]):
                turned = other if other.ends[0] == run.ends[1] else other.backward()
                if other not in used and self.runs_on(run, turned):
                    used.add(other)
                    found.append(run := turned)
                    break
            else:
                return found

    def runs_on(self, run: Run, other: Run) -> bool:
        """Whether one run continues another with no corner. The tip of a dome is none."""
        sides = zip(dot(run.normals[:, 1], other.normals[:, 0]), run.faces, other.faces, strict=True)
        return (run.ends[1], run.convex) == (other.ends[0], other.convex) and all(
            cosine > SMOOTH or own == next_one or (cosine > SLIGHT and self._made_tangent((own, next_one)))
            for cosine, own, next_one in sides
        )


def _spread(runs: list[Run]) -> np.ndarray:
    """Where each lies among them, in a ball of radius 1."""
    middles = np.array([(run.points.min(axis=0) + run.points.max(axis=0)) / 2 for run in runs])
    middles -= middles.mean(axis=0)
    return middles / (norms(middles).max() or 1.0)


@lru_cache(maxsize=16)
def edges_of(tools: Tools) -> Edges:
    return Edges(tools)
