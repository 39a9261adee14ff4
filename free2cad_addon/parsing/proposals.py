"""The pool of proposed prisms, each with the ink that it would cover. It grows as the search asks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import norms, subdivide, unit
from .guide import Guide
from .ink import CELL, Ink
from .prism import Prism
from .spans import Spans
from .sweep import EDGE_ON, Sweep
from .wireframes import Wireframes

STRIDE, BATCH = 8, 120  # prisms proposed, and prisms measured, in one step of the search
MOST_DIRECTIONS = 16


class Proposals:
    """Columns run over the proposals. None of them depends on the solid built so far."""

    def __init__(
        self,
        ink: Ink,
        spans: Spans,
        camera: Camera,
        guide: Guide | None,
        regularise: bool,
        together: tuple[np.ndarray, ...],
    ) -> None:
        self.ink, self.camera, self.guide, self.regularise = ink, camera, guide, regularise
        self.spans, self.together = spans, together
        self.sweeps: list[Sweep] = []
        self.prisms: list[Prism] = []
        self._unmeasured: list[Prism] = []
        self.cover = np.zeros((0, len(ink.curve)), np.float32)  # agreement with each cell
        self.curves = np.zeros((0, len(ink.curves)), np.float32)  # the share of each curve covered
        self.length = np.zeros((0, 3))  # of its NEAR, FAR and RUNG edges on the page
        self.bare = np.zeros((0, 3))  # how much of that has no ink
        self._families: dict[object, dict[int, complex]] = {}  # by kind and curves covered, where each lies
        self.family: list[int] = []  # shared by proposals that are the same but for noise
        # Groups of curves, each with its chances of running along X, Y, Z or aslant.
        self._groups = [(set(g), guide.axes[g].mean(axis=0)) for g in guide.groups()] if guide else []
        self._groups += [(set(np.flatnonzero(curves).tolist()), np.ones(4)) for curves in together]
        self._asked: set[tuple[int, frozenset[int] | None]] = set()

    def add_along(self, direction: np.ndarray, waiting: set[int], thorough: bool) -> Iterator[None]:
        """Propose along a direction from the guide's groups that hold `waiting` curves.

        If `thorough`, or with no guide, propose from all the strokes too.
        """
        axis = int(abs(direction).argmax()) if abs(direction).max() > 0.999 else 3
        groups = [g for g, axes in self._groups if axes[axis] > (0.02 if thorough else 0.2) and g & waiting]
        thorough = thorough or self.guide is None
        index = self._sweep_along(direction) if groups or thorough else None
        if index is None:
            return
        sweep = self.sweeps[index]
        for group in groups:
            yield from self._collect(self._from_curves(index, group))
        if thorough and (index, None) not in self._asked:
            self._asked.add((index, None))
            spans, curves = list(range(len(self.spans.curves))), set(range(len(self.ink.curves)))
            yield from self._collect(
                chain(sweep.cylinders(curves), sweep.boxes(spans), sweep.loops(spans, 25, False))
            )

    def _collect(self, prisms: Iterable[Prism]) -> Iterator[None]:
        for prism in prisms:
            self._unmeasured.append(prism)
            if len(self._unmeasured) % STRIDE == 0:
                yield

    def _sweep_along(self, direction: np.ndarray) -> int | None:
        facing = float(unit(self.camera.toward_viewer(np.zeros(3))) @ direction)
        if abs(facing) < EDGE_ON:
            return None
        normal = direction * np.sign(facing) + 0.0
        for index, sweep in enumerate(self.sweeps):
            if sweep.axes[2] @ normal > 0.9994:
                return index
        if len(self.sweeps) == MOST_DIRECTIONS:
            return None
        self.sweeps.append(Sweep(normal, self.spans, self.ink, self.camera, self.regularise))
        return len(self.sweeps) - 1

    def add_from(self, curves: set[int], direction: np.ndarray) -> Iterator[None]:
        """Look among these curves alone, where open runs and broken loops stand out."""
        index = self._sweep_along(direction)
        if index is not None and curves:
            yield from self._collect(self._from_curves(index, curves))

    def groups_by_rule(self, waiting: set[int]) -> list[set[int]]:
        """Waiting curves that hang together; and at the start, the longest few, which are the main body's."""
        groups = [group for group in self.spans.joined(waiting) if 2 < len(group) < len(waiting)]
        if len(waiting) == len(self.ink.curves):
            longest = np.argsort(-self.ink.lengths, kind="stable").tolist()
            groups += [set(longest[:count]) for count in (7, 12, 18) if count < len(longest)]
        return groups

    def _from_curves(self, index: int, curves: set[int]) -> Iterable[Prism]:
        if (index, frozenset(curves)) in self._asked:
            return []
        self._asked.add((index, frozenset(curves)))
        sweep, drawn = self.sweeps[index], self.spans.drawn
        among = [
            span
            for span, own in enumerate(self.spans.curves)
            if (not own.isdisjoint(curves) if span < drawn else own <= curves)
        ]
        return chain(
            sweep.group(among), sweep.loops(among, 30, True), sweep.boxes(among), sweep.cylinders(curves)
        )

    def measure_new(self) -> Iterator[None]:
        """Lay what has been proposed over the ink, which makes it available."""
        while self._unmeasured:
            self._keep_inked(self._unmeasured[:BATCH])
            del self._unmeasured[:BATCH]
            yield

    def _keep_inked(self, prisms: list[Prism]) -> None:
        cover, length, bare = measure(prisms, self.ink, self.camera)
        curves = self.ink.by_curve(cover)
        keep = np.flatnonzero((curves.max(axis=1) > 0.4) & (bare.sum(axis=1) < 0.85 * length.sum(axis=1)))
        local = np.array([(p.shape.centre.real, p.shape.centre.imag, (p.low + p.high) / 2) for p in prisms])
        middles = (self.camera.project((local[:, None] @ [p.axes for p in prisms])[:, 0]) @ (1, 1j)).tolist()
        for index in keep:
            prism = prisms[index]
            box = prism.shape.is_rectangle and prism.has_depth
            kind = (
                "box" if box else (prism.axes[2].tobytes(), len(prism.shape.corners), prism.shape.is_regular)
            )
            alike = self._families.setdefault((kind, (curves[index] > 0.5).tobytes()), {})
            family = next(
                (f for f, other in alike.items() if abs(other - middles[index]) < 0.04), len(self.prisms)
            )
            alike.setdefault(family, middles[index])
            self.family.append(family)
            self.prisms.append(prism)
        self.cover = np.concatenate([self.cover, cover[keep]])
        self.curves = np.concatenate([self.curves, curves[keep].astype(np.float32)])
        self.length = np.concatenate([self.length, length[keep]])
        self.bare = np.concatenate([self.bare, bare[keep]])


def measure(prisms: list[Prism], ink: Ink, camera: Camera) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each prism's agreement with each cell; and by kind of edge, its length and how much has no ink."""
    wires, count = Wireframes.of(prisms, camera), len(prisms)
    segments = camera.project(wires.ends)
    owner, at, counts = subdivide(segments, 0.8 * CELL)
    chords = segments[:, 1] - segments[:, 0]
    points = segments[:, 0].take(owner, 0) + at[:, None] * chords.take(owner, 0)
    inked, cells = ink.under(points, unit(chords).take(owner, 0))
    sizes = norms(chords)
    bare = sizes * (1 - np.bincount(owner, inked) / counts)
    length, bare = (
        np.bincount(3 * wires.prism + wires.kind, v, 3 * count).reshape(-1, 3) for v in (sizes, bare)
    )
    cover, hit = np.zeros((count, len(ink.curve)), np.float32), np.flatnonzero(inked > 0.05)
    cover[wires.prism[owner[hit]], cells[hit]] = inked[hit]
    # Samples can step over a cell between two that they hit.
    np.maximum(cover[:, 1:-1], np.minimum(cover[:, :-2], cover[:, 2:]), out=cover[:, 1:-1])
    return cover, length, bare
