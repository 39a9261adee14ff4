"""The sharp edges of a solid, each known by the two faces that meet there."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..sketch.polyline import dot, length, norms, resample, unit
from .compounds import OwnMesh
from .geometry import area_vectors, cross, vector
from .references import MESH, Edge, Face
from .surfaces import Faceted, Surface
from .tools import Tools, labelled_solid

SMOOTH = math.cos(math.radians(12.5))  # the facets of a round face bend less than this


def rim(owner: str, tool: int, number: int) -> Face:
    """Any other side of a blend's tool. It shows as a sliver beside facets, so its edges don't count."""
    return Face(owner, f"rim {tool} #{number}")


_RIM = re.compile(r"(^|/)rim \d+ #\d+$")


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


class Edges:
    """Of the solid that some tools make."""

    def __init__(self, tools: Tools) -> None:
        self.tools, self.body = tools, labelled_solid(tools)
        self.normals = unit(area_vectors(self.body.mesh.corners))

    def surface(self, face: Face) -> Surface | Faceted:
        for tool in self.tools:
            if isinstance(tool.shape, OwnMesh) and face.operation == MESH:
                return tool.shape.flat(tool.shape.faces.index(face))
            if face.operation in tool.owners and face in tool.surfaces:
                return tool.surfaces[face]
        return Faceted(self.body.mesh.corners[self.body.labels == self.body.faces.index(face)])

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
    def runs(self) -> list[Run]:
        mesh, labels, normals = self.body.mesh, self.body.labels, self.normals
        start, end = mesh.triangles.ravel(), mesh.triangles[:, (1, 2, 0)].ravel()
        left, right = np.arange(len(start)) // 3, self.twins // 3
        real = np.array([not _RIM.search(face.name) for face in self.body.faces], bool)[labels]
        kept = np.flatnonzero((labels[left] < labels[right]) & real[left] & real[right])
        kept = kept[abs(dot(normals[left[kept]], normals[right[kept]])) < SMOOTH]
        start, end, left, right = start[kept], end[kept], left[kept], right[kept]
        headings = unit(mesh.vertices[end] - mesh.vertices[start])
        convex = dot(cross(normals[left], normals[right]), headings) > 0

        kinds = list(zip(labels[left].tolist(), labels[right].tolist(), convex.tolist(), strict=True))
        leaving = {pair: index for index, pair in enumerate(zip(kinds, start.tolist(), strict=True))}
        onward = np.array([leaving.get(pair, -1) for pair in zip(kinds, end.tolist(), strict=True)], np.intp)
        straight = dot(headings, headings[onward]) > 1 - 1e-9
        firsts = np.setdiff1d(np.arange(len(kept)), onward).tolist()
        corners = onward[~straight & (onward >= 0)].tolist()  # where a loop may start
        runs, following, seen = [], onward.tolist(), {-1}
        for index in firsts + corners:
            path = []
            while index not in seen:
                seen.add(index)
                path.append(index)
                index = following[index]
            if path:
                bends = [each for each in path[:-1] if not straight[each]] + path[-1:]
                points = mesh.vertices[[start[path[0]], *end[bends]]]
                (one, other, is_convex), tips = kinds[path[0]], [path[0], path[-1]]
                faces, ends = (
                    (self.body.faces[one], self.body.faces[other]),
                    (int(start[tips[0]]), int(end[tips[1]])),
                )
                runs.append(Run(faces, ends, points, normals[[left[tips], right[tips]]], is_convex))
        least = 1e-4 * float(norms(np.ptp(self.body.box, axis=0))) if runs else 0.0
        return [run for run in runs if length(run.points) > least]

    @cached_property
    def between(self) -> dict[frozenset[Face], list[Run]]:
        found = defaultdict(list)
        for run in self.runs:
            found[frozenset(run.faces)].append(run)
        return found

    @cached_property
    def at_vertex(self) -> dict[int, list[Run]]:
        found = defaultdict(list)
        for run in self.runs:
            for vertex in set(run.ends):
                found[vertex].append(run)
        return found

    def name_of(self, run: Run) -> Edge:
        alike = self.between[frozenset(run.faces)]
        toward = vector(_spread(alike)[alike.index(run)].round(6) + 0.0) if len(alike) > 1 else None
        one, other = sorted(run.faces)
        return Edge((one, other), toward)

    def named(self, edge: Edge) -> list[Run]:
        """All of its pieces, if a cut has split it since it was named."""
        alike = self.between.get(frozenset(map(self._now, edge.faces)), [])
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
            for other in self.at_vertex[run.ends[1]]:
                turned = other if other.ends[0] == run.ends[1] else other.backward()
                if other not in used and runs_on(run, turned):
                    used.add(other)
                    found.append(run := turned)
                    break
            else:
                return found


def runs_on(run: Run, other: Run) -> bool:
    """Whether one run continues another with no corner."""
    alike = (dot(run.normals[:, 1], other.normals[:, 0]) > SMOOTH).all()
    return bool(run.ends[1] == other.ends[0] and run.convex == other.convex and alike)


def _spread(runs: list[Run]) -> np.ndarray:
    """Where each lies among them, in a ball of radius 1."""
    middles = np.array([(run.points.min(axis=0) + run.points.max(axis=0)) / 2 for run in runs])
    middles -= middles.mean(axis=0)
    return middles / (norms(middles).max() or 1.0)


@lru_cache(maxsize=16)
def edges_of(tools: Tools) -> Edges:
    return Edges(tools)
