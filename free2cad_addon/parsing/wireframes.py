"""The edges of many prisms at once, without any boolean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..sketch.camera import Camera
from .prism import Prism

NEAR, FAR, RUNG = range(3)


@dataclass(frozen=True)
class Wireframes:
    ends: np.ndarray  # (n, 2, 3)
    prism: np.ndarray  # (n,)
    kind: np.ndarray  # (n,) NEAR, FAR or RUNG
    _outward: np.ndarray  # (n,) complex: across a side, or halfway between two for a rung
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
        rung = deep & (((outward * outward[before].conj()).real < 0.93) | (facing != facing[before]))
        starts = np.concatenate([near, far[deep], near[rung]])
        ends = np.concatenate([near[after], far[after[deep]], far[rung]])
        return cls(
            np.stack([starts, ends], axis=1),
            np.concatenate([owner, owner[deep], owner[rung]]),
            np.repeat([NEAR, FAR, RUNG], [len(owner), deep.sum(), rung.sum()]),
            np.concatenate([outward, outward[deep], (outward + outward[before])[rung]]),
            all_axes,
        )

    @cached_property
    def normals(self) -> tuple[np.ndarray, np.ndarray]:
        """Out of the two faces at each edge, (n, 3) each, taking every corner for a square one."""
        u, v, normal = self._axes[self.prism].transpose(1, 0, 2)
        rung = self.kind == RUNG
        outward = self._outward / (abs(self._outward) + 1e-12)
        turned = outward * np.where(rung, (1 + 1j) / 2**0.5, 1), outward * (1 - 1j) / 2**0.5
        first, second = (each.real[:, None] * u + each.imag[:, None] * v for each in turned)
        return first, np.where(rung[:, None], second, normal * (1 - 2 * self.kind[:, None]))
