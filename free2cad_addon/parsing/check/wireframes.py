"""The edges of many prisms at once, without any boolean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...sketch.camera import Camera
from ..ink.cells import Ink
from ..prism import Prism
from ..tolerances import CELL, SMOOTH

NEAR, FAR, LATERAL = range(3)  # kinds of edge: round the two ends, and from one end to the other


@dataclass(frozen=True)
class Wireframes:
    ends: np.ndarray  # (n, 2, 3)
    prism: np.ndarray  # (n,)
    kind: np.ndarray  # (n,) NEAR, FAR or LATERAL
    _outward: np.ndarray  # (n,) complex: across a side, or halfway between two for a lateral edge
    _axes: np.ndarray  # (prisms, 3, 3)

    @classmethod
    def of(cls, prisms: Sequence[Prism], camera: Camera) -> Wireframes:
        rings = [prism.shape.ring for prism in prisms]
        sizes = np.array([len(ring) for ring in rings])
        owner, ring = np.repeat(np.arange(len(prisms)), sizes), np.concatenate(rings)
        first, index = (np.cumsum(sizes) - sizes)[owner], np.arange(len(ring))
        after, before = (first + (index - first + step) % sizes[owner] for step in (1, -1))
        all_axes = np.array([prism.axes for prism in prisms])
        u, v, normal = all_axes[owner].transpose(1, 0, 2)
        high, low, deep = np.array([(p.high, p.low, p.has_depth) for p in prisms])[owner].T
        flat = ring.real[:, None] * u + ring.imag[:, None] * v
        near, far, deep = flat + high[:, None] * normal, flat + low[:, None] * normal, deep > 0
        outward = -1j * (ring[after] - ring)
        outward /= abs(outward) + 1e-12
        sight = camera.toward_viewer(near)
        facing = outward.real * (u * sight).sum(axis=1) + outward.imag * (v * sight).sum(axis=1) > 0
        lateral = deep & (((outward * outward[before].conj()).real < SMOOTH) | (facing != facing[before]))
        starts = np.concatenate([near, far[deep], near[lateral]])
        ends = np.concatenate([near[after], far[after[deep]], far[lateral]])
        return cls(
            np.stack([starts, ends], axis=1),
            np.concatenate([owner, owner[deep], owner[lateral]]),
            np.repeat([NEAR, FAR, LATERAL], [len(owner), deep.sum(), lateral.sum()]),
            np.concatenate([outward, outward[deep], (outward + outward[before])[lateral]]),
            all_axes,
        )

    @cached_property
    def normals(self) -> tuple[np.ndarray, np.ndarray]:
        """Out of the two faces at each edge, (n, 3) each, taking every corner for a square one."""
        u, v, normal = self._axes[self.prism].transpose(1, 0, 2)
        lateral = self.kind == LATERAL
        outward = self._outward / (abs(self._outward) + 1e-12)
        turned = outward * np.where(lateral, (1 + 1j) / 2**0.5, 1), outward * (1 - 1j) / 2**0.5
        first, second = (each.real[:, None] * u + each.imag[:, None] * v for each in turned)
        return first, np.where(lateral[:, None], second, normal * (1 - 2 * self.kind[:, None]))


def coverage(prisms: Sequence[Prism], ink: Ink, camera: Camera) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each prism's agreement with each cell; and by kind of edge, its length and how much has no ink."""
    wires, count = Wireframes.of(prisms, camera), len(prisms)
    wire, sizes, inked, cells = ink.along(camera.project(wires.ends), 0.8 * CELL)
    slots = (3 * wires.prism + wires.kind)[wire]
    length, bare = (
        np.bincount(slots, each, 3 * count).reshape(-1, 3) for each in (sizes, sizes * (1 - inked))
    )
    cover, hit = np.zeros((count, len(ink.curve)), np.float32), np.flatnonzero(inked > 0.05)
    cover[wires.prism[wire[hit]], cells[hit]] = inked[hit]
    # Samples can step over a cell between two that they hit.
    np.maximum(cover[:, 1:-1], np.minimum(cover[:, :-2], cover[:, 2:]), out=cover[:, 1:-1])
    return cover, length, bare
