"""Where a proposal can stand: slid along the line of sight until an end lies on a face, then snapped."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..cad.program import axes_for
from ..sketch.camera import Camera
from ..sketch.polyline import unit
from .prism import PARALLEL, Prism, Shape, cross, inner
from .reading import Reading
from .snapping import Snapper
from .sweep import EDGE_ON

PROBE = 0.004  # how far off a face the solid is asked whether it is there
PROBES = 12
LEAST_SUPPORT = 0.1  # the share of a cut's base that lies on its face
BEHIND_SUPPORT = 0.55  # and of any feature's, on a hidden face


@dataclass(frozen=True)
class Placing:
    prism: Prism
    support: float = 1.0  # the share of its base that lies on the face
    face: int = -1  # in the reading's faces
    flush_sides: int = 0
    flush_end: bool = False
    snapped_by: float = 0.0
    off_centre: tuple[float, float] = (1.0, 1.0)  # as drawn, along the face's axes, the lesser first
    pushed: bool = False  # sides without ink were moved out through the face's border
    deepened: bool = False  # the cut was run on through the solid


def grounded(prism: Prism, camera: Camera) -> Prism:
    """The prism slid until it stands on z = 0."""
    return prism.moved(*camera.slide(np.array([0.0, 0.0, 1.0]), prism.lowest, 0.0))


class Placer:
    """Places proposals on the faces of one reading's solid."""

    def __init__(self, reading: Reading, regularise: bool) -> None:
        self.reading, self.faces, self.camera = reading, reading.faces, reading.scene.camera
        self.snapper = Snapper(reading, regularise)
        self.view = unit(self.camera.toward_viewer(np.zeros(3)))

    def placings(self, proposal: Prism) -> Iterator[Placing]:
        for prism in self._turnings(proposal):
            cosines = self.faces.normals @ prism.axes[2]
            faces = np.flatnonzero(abs(cosines) > 0.998)
            if len(faces):
                yield from self._on_faces(prism, faces, np.sign(cosines[faces]))

    def alongside(self, prism: Prism) -> Iterator[Prism]:
        """As a boss that rests on its side, with one end flush with a face: a wall along an edge."""
        if prism.shape.is_rectangle or not prism.has_depth:  # a box stands on any of its faces
            return
        cosines = self.faces.normals @ prism.axes[2]
        ring = prism.shape.ring
        steps = np.roll(ring, -1) - ring
        outside = ring + steps / 2 - 1j * self.snapper.reach * steps / (abs(steps) + 1e-12)
        for face in np.flatnonzero((abs(cosines) > PARALLEL) & (self.faces.areas > 0.02)):
            front, offset = bool(cosines[face] > 0), self.faces.offsets[face] * cosines[face]
            scale, _ = self.camera.slide(prism.axes[2], prism.high if front else prism.low, offset)
            if scale < 0.3:
                continue
            placed = self._slid(prism, front, prism.axes[2], offset)
            middle = (placed.low + placed.high) / 2
            spots = placed.shape.centre + scale * (outside - prism.shape.centre)
            inside = self._inside(placed.at(_probes(placed.shape), middle)).mean()
            if inside < 0.7 and (inside > 0 or self._inside(placed.at(spots, middle)).any()):
                yield from (
                    snap[0] for snap in islice(self.snapper.snaps(replace(placed, on_front=not front)), 1)
                )

    def _turnings(self, prism: Prism) -> Iterator[Prism]:
        yield prism
        if prism.shape.is_rectangle and prism.has_depth:
            for side in prism.shape.sides[:2]:
                normal = prism.at([side / abs(side)], 0.0)[0]
                if abs(normal @ self.view) > EDGE_ON / 2:
                    yield prism.box_along(normal * np.sign(normal @ self.view) + 0.0)

    def _inside(self, points: np.ndarray) -> np.ndarray:
        return np.reshape(self.reading.solid.winding_number(points.reshape(-1, 3)), points.shape[:-1]) != 0

    def _on_faces(self, prism: Prism, faces: np.ndarray, signs: np.ndarray) -> Iterator[Placing]:
        ends = prism.at(_probes(prism.shape), np.array([[prism.low], [prism.high]]))
        normals, offsets = self.faces.normals[faces], self.faces.offsets[faces]
        rays = np.broadcast_to(self.camera.toward_viewer(ends), ends.shape)
        travel = (offsets - ends @ normals.T) / (rays @ normals.T)
        hits = ends[:, :, None] + travel[..., None] * rays[:, :, None]
        under, over = self._inside(np.array([hits - PROBE * normals, hits + PROBE * normals]))
        support = (under & ~over).mean(axis=1)
        for end, index in zip(*np.nonzero(support > np.where(signs > 0, 0, BEHIND_SUPPORT)), strict=True):
            front, face = bool(signs[index] > 0), int(faces[index])
            adds = front != bool(end)
            if not prism.has_depth and (adds or not front):
                continue
            if travel[end, 0, index] > 0.7 / self._nearness() or (
                not adds and support[end, index] < LEAST_SUPPORT
            ):
                continue
            placed = self._slid(
                prism, bool(end), normals[index] * signs[index], offsets[index] * signs[index]
            )
            off_centre = self._off_centre(placed, face)
            for snapped, sides, flush, by in self.snapper.snaps(replace(placed, adds=adds, on_front=front)):
                placing = Placing(snapped, float(support[end, index]), face, sides, flush, by, off_centre)
                yield from [placing] if adds else self._cuts(placing)

    def _off_centre(self, prism: Prism, face: int) -> tuple[float, float]:
        u, v, _ = (prism.axes @ (self.faces.low[face] + self.faces.high[face]) / 2).tolist()
        centre = prism.shape.centre
        lesser, greater = sorted((abs(centre.real - u), abs(centre.imag - v)))
        return lesser, greater

    def _nearness(self) -> float:
        """Keeps a perspective slide from passing the eye; rays reach it after a travel of 1."""
        return 1e-9 if self.camera.eye is None else 1.0

    def _slid(self, prism: Prism, high_end: bool, normal: np.ndarray, offset: float) -> Prism:
        if prism.axes[2] @ normal < PARALLEL:  # the face has turned a little since the proposal was made
            axes = axes_for(normal)
            local = prism.at(prism.shape.corners, prism.high if high_end else prism.low) @ axes.T
            level, depth = float(local[:, 2].mean()), prism.high - prism.low
            corners = (local[:, :2] @ (1, 1j)).tolist()
            centre = sum(corners) / len(corners)
            shape = prism.shape.moved(1.0, centre - prism.shape.centre)
            if abs(axes[0] @ prism.axes[0]) < 0.99:
                shape = Shape(tuple(corners), prism.shape.bulges)
            low = level - depth if high_end else level
            prism = replace(prism, axes=axes, shape=shape, low=low, high=low + depth)
        moved = prism.moved(*self.camera.slide(normal, prism.high if high_end else prism.low, offset))
        return replace(moved, high=float(offset)) if high_end else replace(moved, low=float(offset))

    def _cuts(self, placing: Placing) -> Iterator[Placing]:
        """The cut as drawn, and opened where the ink suggests that it leaves the solid."""
        variants = [placing] if placing.prism.has_depth else []
        hidden_floor = self.reading.scene.hidden_lines != "all"
        opens = hidden_floor or not variants or (placing.prism.on_front and self._breaks_out(placing.prism))
        if opens and (deeper := self.deepened(replace(placing.prism, rim_only=not variants))):
            variants.append(replace(placing, prism=deeper, deepened=True, flush_end=True))
        for variant in variants:
            yield variant
            pushed = self.pushed(variant.prism) if variant is variants[0] or hidden_floor else None
            if pushed:
                yield replace(variant, prism=pushed, pushed=True)

    def _breaks_out(self, cut: Prism) -> bool:
        floor = cut.low - 6 * PROBE if cut.on_front else cut.high + 6 * PROBE
        return not self._inside(cut.at(_probes(cut.shape), floor)).all()

    def deepened(self, cut: Prism) -> Prism | None:
        """The cut run on until it is out in the open, which on a hollow body is after the one wall."""
        sign = -1.0 if cut.on_front else 1.0
        levels = np.unique(np.round((self.reading.mesh.vertices @ cut.axes[2] - cut.base) * sign, 9))
        depth = cut.high - cut.low
        levels = levels[levels > depth - 1e-6]
        if not len(levels):
            return None
        beyond = cut.at(_probes(cut.shape, 0.97), (cut.base + sign * (levels + 1e-4))[:, None])
        level = float(levels[(~self._inside(beyond).any(axis=1)).argmax()])
        if level < depth + 1e-6:
            return None
        return replace(cut, low=cut.high - level) if cut.on_front else replace(cut, high=cut.low + level)

    def pushed(self, cut: Prism) -> Prism | None:
        """The cut with each side that has no ink on the face moved outward, until it clears the solid."""
        shape = cut.shape
        if shape.is_circle or len(shape.corners) > 8:
            return None
        spots = np.array(shape.corners)[:, None] + np.outer(shape.sides, [0.2, 0.4, 0.6, 0.8])
        page = self.camera.project(cut.at(spots, cut.base))
        headings = np.repeat(unit(page[:, -1] - page[:, 0]), 4, axis=0)
        inked = self.reading.scene.ink.under(page.reshape(-1, 2), headings)[0].reshape(-1, 4).mean(axis=1)
        distances = np.array([PROBE, 0.025, 0.05, 0.08, 0.12, 0.17, 0.23, 0.3])
        level = cut.base + (-3 if cut.on_front else 3) * PROBE
        for side in np.flatnonzero((inked < 0.45) & (np.array(shape.bulges) == 0)):
            outward = -1j * cut.shape.sides[side] / abs(cut.shape.sides[side])
            clear = ~self._inside(cut.at(spots[side] + outward * distances[:, None], level)).any(axis=1)
            if clear.any() and not clear[0]:
                shape = push_side(shape, cut.shape.sides[side], distances[clear.argmax()] + 0.02)
        return None if shape is cut.shape else replace(cut, shape=shape)


def push_side(shape: Shape, heading: complex, distance: float) -> Shape:
    """The side with this heading moved outward. Its neighbours grow along themselves where they can."""
    heading /= abs(heading)
    index = max(range(len(shape.sides)), key=lambda k: inner(shape.sides[k], heading) / abs(shape.sides[k]))
    corners, bulges = (
        list(shape.corners[index:] + shape.corners[:index]),
        shape.bulges[index:] + shape.bulges[:index],
    )
    outward, grown = -1j * heading, []
    for corner, neighbour, bulge in ((0, -1, bulges[-1]), (1, 2 % len(corners), bulges[1])):
        along = corners[corner] - corners[neighbour]
        rate = inner(along, outward) / abs(along)
        grown.append(None if bulge or rate < 0.3 else corners[corner] + along / abs(along) * distance / rate)
    first, second = grown
    if (
        first is not None
        and second is not None
        and inner(second - first, heading) < 0.1 * abs(corners[1] - corners[0])
    ):
        before, after = corners[0] - corners[-1], corners[1] - corners[2]
        apex = corners[0] + before * cross(corners[1] - corners[0], after) / cross(before, after)
        return Shape((apex, *corners[2:]), bulges[1:]) if len(corners) > 3 else shape
    head = [corners[0], corners[0] + outward * distance] if first is None else [first]
    tail = [corners[1] + outward * distance, corners[1]] if second is None else [second]
    return Shape((*head, *tail, *corners[2:]), (0.0,) * (len(head) + len(tail) - 1) + bulges[1:])


def _probes(shape: Shape, reach: float = 0.85) -> np.ndarray:
    """Points spread over the shape: just inside its border, and about its centre if it is convex."""
    ring = shape.ring
    if len(ring) > PROBES:
        ring = ring[np.arange(PROBES) * len(ring) // PROBES]
    following = np.concatenate([ring[1:], ring[:1]])
    if not shape.is_convex:
        steps = following - ring
        return np.concatenate(
            [ring + along * steps + 0.012j * steps / (abs(steps) + 1e-12) for along in (0.25, 0.75)]
        )
    centre = ring.mean()
    border = np.concatenate([ring, (ring + following) / 2]) if len(ring) < 8 else ring
    return centre + np.concatenate([reach * (border - centre), 0.45 * (ring[::2] - centre), [0]])
