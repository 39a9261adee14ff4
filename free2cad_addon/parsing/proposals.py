"""The pool of proposed prisms, each with the ink that it would cover. It grows as the search asks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import norms, subdivide, unit
from .guide import Guide
from .ink import CELL, Ink
from .prism import Prism
from .spans import Spans
from .sweep import EDGE_ON, UNKNOWN_DEPTH, Sweep

NEAR, FAR, RUNG = range(3)
BATCH = 120  # prisms measured in one step
MOST_DIRECTIONS = 12


class Proposals:
    """Columns run over the proposals. None of them depends on the solid built so far."""

    def __init__(self, ink: Ink, camera: Camera, guide: Guide | None, regularise: bool) -> None:
        self.ink, self.camera, self.guide, self.regularise = ink, camera, guide, regularise
        self.spans = Spans(ink.curves, ink.tolerance)
        self.sweeps: list[Sweep] = []
        self.prisms: list[Prism] = []
        self.cover = np.zeros((0, len(ink.curve)), np.float32)  # agreement with each cell
        self.curves = np.zeros((0, len(ink.curves)), np.float32)  # the share of each curve covered
        self.parts = np.zeros((0, 3, len(ink.curves)), np.float32)  # likewise, by NEAR, FAR and RUNG edges
        self.length = np.zeros((0, 3))  # of its NEAR, FAR and RUNG edges on the page
        self.bare = np.zeros((0, 3))  # how much of that has no ink
        self.family: list[object] = []  # shared by proposals that are the same but for noise
        self._groups = [set(group) for group in guide.groups() if len(group) > 1] if guide else []
        self._asked: set[tuple[int, frozenset[int]]] = set()

    def toward_viewer(self, normal: np.ndarray) -> np.ndarray | None:
        """The normal turned to the viewer, or None if its planes are seen edge-on."""
        facing = float(unit(self.camera.toward_viewer(np.zeros(3))) @ normal)
        return None if abs(facing) < EDGE_ON else normal * np.sign(facing) + 0.0

    def add_direction(self, direction: np.ndarray) -> Iterator[None]:
        """Propose along a direction, unless it has been tried."""
        normal = self.toward_viewer(direction)
        if normal is None or len(self.sweeps) >= MOST_DIRECTIONS:
            return
        if any(sweep.axes[2] @ normal > 0.9994 for sweep in self.sweeps):
            return
        sweep = Sweep(normal, self.spans, self.ink, self.camera, self.regularise)
        self.sweeps.append(sweep)
        everything = list(range(len(self.spans.curves)))
        found = [*sweep.cylinders(), *sweep.boxes(everything)]
        yield
        for group in self._groups:
            found += self._from_curves(sweep, group)
        found += sweep.loops(everything, 25, open_too=False)
        yield from self._add(found)

    def add_from(self, curves: set[int], directions: np.ndarray) -> Iterator[None]:
        """Look harder among these curves alone, where open runs and broken loops stand out."""
        found: list[Prism] = []
        for index, sweep in enumerate(self.sweeps):
            if (index, frozenset(curves)) not in self._asked and abs(
                directions @ sweep.axes[2]
            ).max() > 0.999:
                self._asked.add((index, frozenset(curves)))
                found += self._from_curves(sweep, curves)
                yield
        yield from self._add(found)

    def _from_curves(self, sweep: Sweep, curves: set[int]) -> list[Prism]:
        drawn = self.spans.drawn
        among = [
            span
            for span, own in enumerate(self.spans.curves)
            if (not own.isdisjoint(curves) if span < drawn else own <= curves)
        ]
        return [*sweep.group(among), *sweep.loops(among, 30, open_too=True)]

    def _add(self, prisms: list[Prism]) -> Iterator[None]:
        for start in range(0, len(prisms), BATCH):
            self._measure(prisms[start : start + BATCH])
            yield

    def _measure(self, prisms: list[Prism]) -> None:
        ink, count = self.ink, len(prisms)
        segments, labels = _wireframes(prisms, self.camera)
        owner, at, counts = subdivide(segments, 0.8 * CELL)
        chords = segments[:, 1] - segments[:, 0]
        points = segments[:, 0].take(owner, 0) + at[:, None] * chords.take(owner, 0)
        inked, cells = ink.under(points, unit(chords).take(owner, 0))
        sizes, labels = (norms(chords) / counts)[owner], labels[owner]
        length = np.bincount(labels, sizes, 3 * count).reshape(-1, 3)
        bare = np.bincount(labels, sizes * (1 - inked), 3 * count).reshape(-1, 3)
        parts, hit = np.zeros((3 * count, len(ink.curve)), np.float32), inked > 0.05
        parts[labels[hit], cells[hit]] = inked[hit]
        # Samples can step over a cell between two that they hit.
        np.maximum(parts[:, 1:-1], np.minimum(parts[:, :-2], parts[:, 2:]), out=parts[:, 1:-1])
        parts = parts.reshape(count, 3, -1)
        cover = parts.max(axis=1)
        curves = ink.by_curve(cover)
        keep = np.flatnonzero((curves.max(axis=1) > 0.4) & (bare.sum(axis=1) < 0.85 * length.sum(axis=1)))
        for index in keep:
            prism = prisms[index]
            box = prism.shape.is_rectangle and prism.high - prism.low > 2 * UNKNOWN_DEPTH
            kind = "box" if box else (prism.axes[2].tobytes(), len(prism.shape.corners))
            self.family.append((kind, (curves[index] > 0.5).tobytes()))
            self.prisms.append(prism)
        self.cover = np.concatenate([self.cover, cover[keep]])
        self.curves = np.concatenate([self.curves, curves[keep].astype(np.float32)])
        self.parts = np.concatenate([self.parts, ink.by_curve(parts[keep]).astype(np.float32)])
        self.length = np.concatenate([self.length, length[keep]])
        self.bare = np.concatenate([self.bare, bare[keep]])


def _wireframes(prisms: Iterable[Prism], camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Every prism's edges on the page, (n, 2, 2), each labelled 3 * its prism + NEAR, FAR or RUNG."""
    prisms = list(prisms)
    rings = [prism.shape.ring for prism in prisms]
    sizes = np.array([len(ring) for ring in rings])
    owner, ring = np.repeat(np.arange(len(prisms)), sizes), np.concatenate(rings)
    first, index = (np.cumsum(sizes) - sizes)[owner], np.arange(len(ring))
    after, before = (first + (index - first + step) % sizes[owner] for step in (1, -1))
    axes = np.array([prism.axes for prism in prisms])[owner]
    heights = np.array([(prism.high, prism.low) for prism in prisms])[owner]
    flat = ring.real[:, None] * axes[:, 0] + ring.imag[:, None] * axes[:, 1]
    near, far = (camera.project(flat + heights[:, end, None] * axes[:, 2]) for end in (0, 1))
    leaving = ring[after] - ring
    turn = leaving * leaving[before].conj()
    facing = ((near[after] - near) @ (1, -1j) * ((far - near) @ (1, 1j))).imag > 0
    deep = heights[:, 0] - heights[:, 1] > 2 * UNKNOWN_DEPTH
    rung = deep & ((turn.real < 0.93 * abs(turn)) | (facing != facing[before]))
    starts = np.concatenate([near, far[deep], near[rung]])
    ends = np.concatenate([near[after], far[after[deep]], far[rung]])
    labels = np.concatenate([3 * owner + NEAR, 3 * owner[deep] + FAR, 3 * owner[rung] + RUNG])
    return np.stack([starts, ends], axis=1), labels
