"""Where a proposal can stand: slid along the line of sight until it lies on a face, then snapped."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ...cad.geometry import axes_for
from ...sketch.polyline import unit
from ..check.reading import Reading
from ..prism import HIGH, LOW, Prism
from ..shape import Shape
from ..tolerances import ALIGNED, CELL, EDGE_ON, PARALLEL, PROBE, SMOOTH, TOUCHING
from .cuts import behind_floor, probes, pushed_out, through
from .snapping import Snapper

LEAST_SUPPORT = 0.1  # the share of a cut's base that lies on its face
BEHIND_SUPPORT = 0.55  # and of any feature's, on a hidden face
BURIED = 0.7  # the share of a boss that may be inside the solid
NEAREST = 0.3  # of its distance from the eye: a slide in perspective stops there
BROAD = CELL  # area: of a face that a wall may stand along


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

    @property
    def is_drawn_through(self) -> bool:
        as_drawn = self.support == 1 and not self.deepened and not self.pushed
        return (
            as_drawn
            and self.flush_end
            and self.snapped_by < 0.8
            and self.prism.on_front
            and not self.prism.adds
        )


class Placer:
    """Places proposals on the faces of one reading's solid."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.faces, self.camera = reading, reading.faces, reading.scene.camera
        self.snapper, self.view = Snapper(reading), unit(self.camera.toward_viewer(np.zeros(3)))

    def on_end(self, proposal: Prism) -> Iterator[Placing]:
        """With an end on a face, as a boss and as a cut. A box has three pairs of ends."""
        sides = proposal.planes[0][2:4] if proposal.shape.is_rectangle and proposal.has_depth else ()
        turned = [
            side * np.sign(side @ self.view) + 0.0 for side in sides if abs(side @ self.view) > EDGE_ON / 2
        ]
        for prism in (proposal, *map(proposal.box_along, turned)):
            cosines = self.faces.normals @ prism.axes[2]
            if len(faces := np.flatnonzero(abs(cosines) > ALIGNED**2)):
                yield from self._on_faces(prism, faces, np.sign(cosines[faces]))

    def on_side(self, prism: Prism) -> Iterator[Prism]:
        """As a boss that rests on its side: a rib or a lug, or a wall with an end flush with a face."""
        if prism.shape.is_rectangle or not prism.has_depth:
            return
        normals, offsets, numbers = prism.planes
        cosines = normals @ self.faces.normals.T * np.where(np.equal(numbers, LOW), -1, 1)[:, None]
        is_end = np.isin(numbers, (LOW, HIGH))[:, None]
        resting = (cosines < -PARALLEL) & (self.faces.normals @ self.view > 0) & ~is_end
        flush = (cosines > PARALLEL) & is_end & (self.reading.scene.hidden_lines == "all")
        for own, face in np.argwhere((resting | flush) & (self.faces.areas > BROAD)):
            offset = self.faces.offsets[face] * (normals[own] @ self.faces.normals[face])
            scale, shift = self.camera.slide(normals[own], offsets[own], offset)
            placed = replace(prism.moved(max(scale, NEAREST), shift), on_front=numbers[own] != HIGH)
            ring, middle = placed.shape.ring, (placed.low + placed.high) / 2
            steps = np.roll(ring, -1) - ring
            outside = ring + steps / 2 - 1j * self.snapper.reach * steps / (abs(steps) + 1e-12)
            inside = self.reading.contains(placed.at(probes(placed.shape), middle)).mean()
            if (
                scale > NEAREST
                and inside < BURIED
                and (inside or self.reading.contains(placed.at(outside, middle)).any())
            ):
                yield from (snap.prism for snap in islice(self.snapper.snaps(placed), 1))

    def _on_faces(self, prism: Prism, faces: np.ndarray, signs: np.ndarray) -> Iterator[Placing]:
        ends = prism.at(probes(prism.shape), np.array([[prism.low], [prism.high]]))
        normals, offsets = self.faces.normals[faces], self.faces.offsets[faces]
        rays = np.broadcast_to(self.camera.toward_viewer(ends), ends.shape)
        travel = (offsets - ends @ normals.T) / (rays @ normals.T)  # in perspective, 1 reaches the eye
        hits = ends[:, :, None] + travel[..., None] * rays[:, :, None]
        under, over = self.reading.contains(np.array([hits - PROBE * normals, hits + PROBE * normals]))
        support = (under & ~over).mean(axis=1) * (self.camera.eye is None or travel[:, 0] < 1 - NEAREST)
        for end, index in zip(*np.nonzero(support > np.where(signs > 0, 0, BEHIND_SUPPORT)), strict=True):
            front, face, share = bool(signs[index] > 0), int(faces[index]), float(support[end, index])
            adds = front != bool(end)
            if (not prism.has_depth and (adds or not front)) or (not adds and share < LEAST_SUPPORT):
                continue
            placed = self._slid(
                prism, bool(end), normals[index] * signs[index], offsets[index] * signs[index]
            )
            off = complex(*placed.axes[:2] @ self.faces.middles[face]) - placed.shape.centre
            lesser, greater = sorted((abs(off.real), abs(off.imag)))
            for snap in self.snapper.snaps(replace(placed, adds=adds, on_front=front)):
                placing = Placing(snap.prism, share, face, *snap[1:], (lesser, greater))
                yield from [placing] if adds else self._cuts(placing)

    def _slid(self, prism: Prism, high_end: bool, normal: np.ndarray, offset: float) -> Prism:
        if prism.axes[2] @ normal < PARALLEL:  # the face has turned a little since the proposal was made
            axes = axes_for(normal)
            local = prism.at(prism.shape.corners, prism.high if high_end else prism.low) @ axes.T
            corners, low = local[:, :2] @ (1, 1j), float(local[:, 2].mean()) - prism.depth * high_end
            shape = prism.shape.moved(1.0, complex(corners.mean()) - prism.shape.centre)
            if abs(axes[0] @ prism.axes[0]) < SMOOTH:
                shape = Shape(tuple(corners.tolist()), prism.shape.bulges)
            prism = replace(prism, axes=axes, shape=shape, low=low, high=low + prism.depth)
        moved = prism.moved(*self.camera.slide(normal, prism.high if high_end else prism.low, offset))
        return replace(moved, high=float(offset)) if high_end else replace(moved, low=float(offset))

    def _cuts(self, placing: Placing) -> Iterator[Placing]:
        """The cut as drawn, and opened where the ink suggests that it leaves the solid."""
        cut, hidden_floor = placing.prism, self.reading.scene.hidden_lines != "all"
        variants = [placing] if cut.has_depth else []
        opens = (
            hidden_floor
            or not variants
            or (cut.on_front and behind_floor(self.reading, cut, np.array([2 * TOUCHING]))[0] < 1)
        )
        if opens and (deeper := through(self.reading, replace(cut, rim_only=not variants))):
            variants.append(replace(placing, prism=deeper, deepened=True, flush_end=True))
        for variant in variants:
            yield variant
            if (variant is variants[0] or hidden_floor) and (
                pushed := pushed_out(self.reading, variant.prism)
            ):
                yield replace(variant, prism=pushed, pushed=True)
