"""Shapes made of other shapes, and the user's own mesh as a shape."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from ..sketch.polyline import diagonal, dot, norms, unit
from .bodies import PRECISION, Body, labelled, united
from .geometry import FLUSH, Mesh, Plane, Vector, about, area_vectors, moved, transformed_mesh, vector
from .profile import Segments, rotation
from .references import MESH, Face
from .shapes import Distances, Shape, Step, body_of
from .surfaces import Flat, Surface
from .tools import labelled_solid, tool_of


@dataclass(frozen=True)
class Group(Shape):
    """The solid that some steps make. With an owner, its faces are that operation's."""

    steps: tuple[Step, ...]
    owner: str = ""

    def _own(self, face: Face) -> Face:
        return Face(self.owner, str(face)) if self.owner else face

    def body(self, segments: Segments) -> Body:
        body = labelled_solid(tuple(tool_of(step, segments) for step in self.steps))
        return Body(body.mesh, body.labels, tuple(map(self._own, body.faces)))

    def find_surfaces(self) -> dict[Face, Surface]:
        return {
            self._own(face): surface if mode == "add" else surface.flipped()
            for mode, shape in reversed(self.steps)
            for face, surface in shape.surfaces.items()
        }

    def tangent_faces(self) -> set[tuple[Face, Face]]:
        return {pair for step in self.steps for pair in step.shape.tangent_faces()}

    def grown(self, distances: Distances) -> tuple[Step, ...]:
        if self.owner:
            return super().grown(distances)
        steps = [(mode, grown_as(mode, shape, distances)) for mode, shape in self.steps]
        return tuple(Step(mode, shape) for mode, shape in steps if shape)


def grown_as(mode: str, shape: Shape, distances: Distances) -> Shape | None:
    """A step's shape, for the solid's faces to move outward by these distances."""
    steps = shape.grown(distances if mode == "add" else lambda face: -distances(face))
    return Group(steps) if len(steps) > 1 else steps[0].shape if steps else None


@dataclass(frozen=True)
class Common(Shape):
    """What lies in both."""

    one: Shape
    other: Shape

    def body(self, segments: Segments) -> Body:
        one, other = body_of(self.one, segments), body_of(self.other, segments)
        return labelled(one.solid ^ other.solid, (one, other))

    def find_surfaces(self) -> dict[Face, Surface]:
        return self.other.surfaces | self.one.surfaces


@dataclass(frozen=True)
class Grid:
    counts: tuple[int, int]
    steps: tuple[Vector, Vector]

    def places(self) -> dict[str, np.ndarray]:
        """Each copy's matrix, by a name that lasts when the counts change. The original is not among them."""
        cells = [(column, row) for row, column in np.ndindex(self.counts[::-1])][1:]
        matrices = np.tile(np.eye(4), (len(cells), 1, 1))
        matrices[:, :3, 3] = np.reshape(cells, (-1, 2)) @ self.steps
        return {f"{column + 1},{row + 1}": each for (column, row), each in zip(cells, matrices, strict=True)}


@dataclass(frozen=True)
class Ring:
    axis: Plane  # the copies go anticlockwise about its normal
    count: int
    angle: float  # from the first to the last; a whole turn spaces them evenly

    @property
    def pitch(self) -> float:
        return self.angle / (self.count if self.angle > math.tau - 1e-6 else max(self.count - 1, 1))

    def places(self) -> dict[str, np.ndarray]:
        found, turn, axes = {}, np.eye(3), self.axis.axes
        for index in range(1, self.count):
            turn[:2, :2] = rotation(index * self.pitch)
            found[str(index + 1)] = about(np.array(self.axis.origin), axes.T @ turn @ axes)
        return found


@dataclass(frozen=True)
class Reflections:
    """In one plane, or in several through a point and in each combination of them."""

    point: Vector
    normals: tuple[tuple[str, Vector], ...]  # with their names

    def places(self) -> dict[str, np.ndarray]:
        found = {}
        for count in range(len(self.normals)):
            for chosen in combinations(self.normals, count + 1):
                linear = np.eye(3) - sum(2 * np.outer(normal, normal) for _, normal in chosen)
                found["".join(name for name, _ in chosen)] = about(np.array(self.point), linear)
        return found


Layout = Grid | Ring | Reflections


@dataclass(frozen=True)
class Copies(Shape):
    """Of a shape, without the original."""

    owner: str
    shape: Shape
    layout: Layout
    left_out: tuple[str, ...] = ()

    @cached_property
    def places(self) -> dict[str, np.ndarray]:
        return {name: matrix for name, matrix in self.layout.places().items() if name not in self.left_out}

    def face_of(self, copy: str, face: Face) -> Face:
        return Face(self.owner, f"{copy}/{face}")

    def body(self, segments: Segments) -> Body:
        one = body_of(self.shape, segments)
        return united(
            [
                Body(_copy_of(one, matrix), one.labels, [self.face_of(name, f) for f in one.faces])
                for name, matrix in self.places.items()
            ]
        )

    def boxes(self, segments: Segments) -> np.ndarray:
        if not len(body_of(self, segments).labels):
            return super().boxes(segments)
        low, high = body_of(self.shape, segments).box
        matrices = np.array(list(self.places.values()))
        middles = matrices[:, :3, :3] @ (low + high) / 2 + matrices[:, :3, 3]
        halves = abs(matrices[:, :3, :3]) @ (high - low) / 2
        return np.stack([middles - halves, middles + halves], axis=1)

    def find_surfaces(self) -> dict[Face, Surface]:
        return {
            self.face_of(name, face): surface.transformed(matrix)
            for name, matrix in self.places.items()
            for face, surface in self.shape.surfaces.items()
        }

    def grown(self, distances: Distances) -> tuple[Step, ...]:
        shape = grown_as("add", self.shape, distances)
        return (Step("add", replace(self, shape=shape)),) if shape else ()


def _copy_of(body: Body, matrix: np.ndarray) -> Mesh:
    """A point very near a mirror stays put: booleans dent flat faces, and two dents would make a void."""
    mesh, own = transformed_mesh(body.mesh, matrix), body.mesh.vertices
    stays = norms(mesh.vertices - own) < 2 * PRECISION * diagonal(body.box)
    return Mesh(np.where(stays[:, None], own, mesh.vertices), mesh.triangles)


@dataclass(frozen=True)
class OwnMesh(Shape):
    """The user's closed mesh. A face is all the triangles on one plane, named by its normal and middle."""

    mesh: Mesh
    like: Shape | None = None  # what it was before a hand edit; the faces that remain keep their names

    @cached_property
    def planes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each triangle's face, and each face's normal and middle."""
        corners = self.mesh.corners
        areas, middles = area_vectors(corners), corners.mean(axis=1)
        keys = np.column_stack([unit(areas), dot(unit(areas), middles) / diagonal(self.mesh.vertices)])
        labels = np.unique((keys / (10 * FLUSH) + 0.37).round(), axis=0, return_inverse=True)[1].ravel()
        weighted = np.column_stack([areas, middles * norms(areas)[:, None], norms(areas) + 1e-300])
        sums = np.array([np.bincount(labels, column) for column in weighted.T]).T
        return labels, unit(sums[:, :3]), sums[:, 3:6] / sums[:, 6:]

    @cached_property
    def faces(self) -> tuple[Face, ...]:
        return tuple(map(mesh_face, *(each.tolist() for each in self.planes[1:])))

    def body(self, segments: Segments) -> Body:
        labels, corners = self.planes[0].copy(), self.mesh.corners
        normals, tolerance = unit(area_vectors(corners)), FLUSH * diagonal(self.mesh.vertices)
        for number, surface in enumerate(self.surfaces.values(), len(self.faces)):
            on_it = (abs(surface.gap(self.mesh.vertices)[0]) < tolerance)[self.mesh.triangles].all(axis=1)
            labels[on_it & (dot(surface.gap(corners.mean(axis=1))[1], normals) > 0.9)] = number
        return Body(self.mesh, labels, (*self.faces, *self.surfaces))

    def number_of(self, face: Face) -> int | None:
        """Of the nearest face that looks the same way, since the user may have moved it."""
        if (place := _place_of(face)) is None:
            return None
        (normal, middle), (_, normals, middles) = place, self.planes
        alike = np.flatnonzero(norms(normals - normal) < 1e-3)
        away = middles[alike] - middle
        return int(alike[(norms(away) + 4 * abs(away @ normal)).argmin()]) if len(alike) else None

    @lru_cache(maxsize=1024)  # noqa: B019
    def flat(self, number: int) -> Flat:
        labels, normals, middles = self.planes
        plane = replace(Plane.facing(normals[number].round(9) + 0.0, 0.0), origin=vector(middles[number]))
        return Flat(plane, self.mesh.vertices[np.unique(self.mesh.triangles[labels == number])])

    def find_surfaces(self) -> dict[Face, Surface]:
        return self.like.surfaces if self.like else {}  # its own may be very many: `flat` makes one


def mesh_face(normal: list[float], middle: list[float]) -> Face:
    return Face(MESH, "{:.6f} {:.6f} {:.6f} {:.7g} {:.7g} {:.7g}".format(*normal, *middle))


def transformed_face(face: Face, matrix: np.ndarray) -> Face:
    """Only the name of a face of the user's mesh says where it is."""
    if face.operation != MESH or (place := _place_of(face)) is None:
        return face
    return mesh_face(unit(matrix[:3, :3] @ place[0]).tolist(), moved(place[1], matrix).tolist())


def _place_of(face: Face) -> np.ndarray | None:
    try:
        return np.array(face.name.split(), float).reshape(2, 3)
    except ValueError:
        return None
