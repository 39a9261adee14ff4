"""The drawing as seen along one direction of extrusion, and the prisms that it may show.

Everything is unprojected onto one plane across that direction. Where a prism really stands along the line
of sight is left to its placing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from ..cad.program import axes_for
from ..sketch.camera import Camera
from ..sketch.polyline import cross2, norms, resample, unit
from .arcs import POINTS, lines_and_arcs
from .circles import find_circles
from .ink import Ink
from .prism import UNKNOWN_DEPTH, Prism, Shape, as_points
from .shapes import LARGEST, Side, Tidier, circle_through, finished
from .spans import SAMPLES, Spans

EDGE_ON = 0.1  # the cosine below which a plane shows too little of its profile
LARGEST_GROUP = 40  # spans; more are not one operation's
LONGEST_PATH = 40
HORIZON = 50.0  # on the plane; what lies beyond is no profile, and would swamp a fit

Path = tuple[int, ...]  # the end by which each span is entered


class Sweep:
    """A *rung* is a line along the direction. A point p of the plane, sunk by a *drop* t, shows at
    p + t * drift(p)."""

    def __init__(self, normal: np.ndarray, spans: Spans, ink: Ink, camera: Camera, regularise: bool) -> None:
        self.spans, self.ink, self.camera = spans, ink, camera
        self.axes = axes_for(normal)
        u, v, height = (self.axes @ camera.toward_viewer(np.zeros(3))).tolist()
        self.shear, self.shrink = complex(u, v) / height, 0.0 if camera.eye is None else 1 / height
        self.tidier = Tidier.on(self.axes, camera, spans.tolerance, regularise)
        flat = self.unproject(spans.samples)
        self.ends: list[complex] = flat[:, :: SAMPLES - 1].ravel().tolist()
        self.middles: list[complex] = flat[:, SAMPLES // 2].tolist()
        self.straight: list[bool] = spans.straight.tolist()

        aside = abs(cross2(spans.chords, unit(camera.flow(spans.samples[:, SAMPLES // 2], normal))))
        self.shows_depth = abs(self.shear) > EDGE_ON
        rung = self.shows_depth & spans.straight & (aside < spans.tolerance * (0.65 + 4 * spans.lengths))
        surely = rung & (aside < 0.2 * spans.lengths)
        # A side face seen edge-on puts profile edges along the rungs, but then other rungs meet them.
        for span in np.flatnonzero(surely[: spans.drawn]):
            ends = spans.meets[2 * span] + spans.meets[2 * span + 1]
            surely[span] = not any(rung[end // 2] and end // 2 < spans.drawn for end in ends)
        open_enough = norms(spans.chords) > 0.15 * spans.lengths
        self.across: list[bool] = (~surely & open_enough & (abs(flat).max(axis=1) < 8)).tolist()
        self.rungs: list[bool] = rung.tolist()
        self.drops = [
            self.drop(self.ends[end], self.ends[end ^ 1]) if self.rungs[end // 2] else 0.0
            for end in range(len(self.ends))
        ]
        self.drop_error = 1.6 * spans.tolerance / max(abs(self.tidier.on_page(self.shear)), 0.1)
        self._split: dict[int, list[Side]] = {}
        self._seen: set[object] = set()

    def unproject(self, page: np.ndarray) -> np.ndarray:
        return self.camera.unproject(page, self.axes, 0.0).clip(-HORIZON, HORIZON) @ (1, 1j)

    def drift(self, spot: complex) -> complex:
        return self.shear - self.shrink * spot

    def drop(self, start: complex, end: complex) -> float:
        return ((end - start) / (self.drift(start) or 1)).real

    def prisms(self, shape: Shape | None, drops: Sequence[float]) -> Iterator[Prism]:
        """The shape swept by each drop, and so too a regular one that it may have been meant for."""
        if shape is None or not drops:
            return
        for each in {id(s): s for s in (shape, self.tidier.regular(shape, 2.2))}.values():
            spots = frozenset((round(c.real * 70), round(c.imag * 70)) for c in each.corners)
            for drop in drops:
                possible = UNKNOWN_DEPTH / 2 < abs(drop) < LARGEST and self.shrink * drop < 0.6
                if possible and self._is_new((spots, each.bulges, each is shape, round(drop * 70))):
                    depth = drop / (1 - self.shrink * drop)
                    yield Prism(self.axes, each, min(0.0, -depth), max(0.0, -depth))

    def _is_new(self, key: object) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def side(self, entry: int) -> Side:
        middle = None if self.straight[entry // 2] else self.middles[entry // 2]
        return Side(self.ends[entry], self.ends[entry ^ 1], middle)

    def sides(self, path: Path) -> list[Side]:
        """The path's sides, with each curve that is no single arc split into lines and arcs."""
        sides: list[Side] = []
        for entry in path:
            span = entry // 2
            if span not in self._split:
                whole = self.straight[span] or self.spans.lengths[span] < 0.12
                spots = None if whole else self.unproject(resample(self.spans.points[span], POINTS))
                self._split[span] = (
                    [self.side(2 * span)] if spots is None else lines_and_arcs(spots, self.tidier)
                )
            sides += [side.reversed() for side in self._split[span][::-1]] if entry % 2 else self._split[span]
        return sides

    def likely_drops(self, corners: Iterable[int]) -> list[float]:
        """The drops that most of the rungs at these ends agree on."""
        met = {end for corner in corners for end in self.spans.meets[corner] if self.rungs[end // 2]}
        return self._consensus([self.drops[end] for end in sorted(met)])

    def _consensus(self, drops: list[float]) -> list[float]:
        clusters: list[list[float]] = []
        for drop in sorted(drops):
            if clusters and drop - clusters[-1][0] < 1.5 * self.drop_error and drop * clusters[-1][0] > 0:
                clusters[-1].append(drop)
            else:
                clusters.append([drop])
        votes = [(len(cluster), sum(cluster) / len(cluster)) for cluster in clusters]
        votes.sort(key=lambda vote: (-vote[0], -abs(vote[1])))
        longest = max(votes, key=lambda vote: abs(vote[1]), default=None)  # rungs get cut short, never long
        return [vote[1] for rank, vote in enumerate(votes) if rank < 2 or vote is longest]

    def boxes(self, among: list[int]) -> Iterator[Prism]:
        """From each two lines that meet squarely, with a rung at any of their ends."""
        lines = {span: self.tidier.squared(self.side(2 * span)) for span in among if self._is_line(span)}
        for span, line in lines.items():
            for end in (2 * span, 2 * span + 1):
                for other in self.spans.meets[end]:
                    if other // 2 in lines and other > end and self._is_new((end, other)):
                        first, second = line if end % 2 else line.reversed(), lines[other // 2]
                        shape = self.tidier.rectangle(first, second.reversed() if other % 2 else second)
                        if shape:
                            yield from self.prisms(shape, self.likely_drops((end, end ^ 1, other ^ 1)))

    def _is_line(self, span: int) -> bool:
        return self.across[span] and self.straight[span]

    def loops(self, among: list[int], budget: int, open_too: bool) -> Iterator[Prism]:
        """From cycles of spans, and from runs that lead nowhere if `open_too`."""
        paths = self._paths([span for span in among if self.across[span]], budget, open_too)
        for path, closed in chain(paths, self._rings(among)):
            if not self._is_new((closed, frozenset(entry // 2 for entry in path))):
                continue
            sides = self.sides(path)
            drops = self.likely_drops(path if closed else (*path, path[-1] ^ 1))
            for arc in [side for side in sides if side.middle is not None] * (len(sides) < 6):
                yield from self.prisms(circle_through(arc), drops)
            if closed:
                if rounded := self._rounded(path):
                    yield from self.prisms(rounded, self.scan(rounded, self._curves_on(path))[:3])
                shape = self.tidier.closed(sides)
                # Rungs can be missing, or cut short where the prism leaves the solid.
                unsure = not drops or (len(drops) != 1 if shape and any(shape.bulges) else not open_too)
                if shape and unsure and self._is_lone(path):
                    drops += self.scan(shape, self._curves_on(path))
                yield from self.prisms(shape, drops)
                if not shape or shape.is_convex or not open_too:
                    continue
            elif drops and len(sides) == 1:
                yield from self._beside(sides[0], drops)
            elif drops:
                yield from self.prisms(
                    self.tidier.closed([*sides, Side(sides[-1].end, sides[0].start)]), drops
                )
            for completed in self.tidier.completions(sides) if drops else ():
                yield from self.prisms(completed, drops)

    def _curves_on(self, path: Path) -> set[int]:
        return set().union(*(self.spans.curves[entry // 2] for entry in path))

    def _rounded(self, path: Path) -> Shape | None:
        spans = [entry // 2 for entry in path]
        if (
            (len(path) > 1 and sum(not self.straight[span] for span in spans) < 2)
            or len(path) > 4
            or not self.tidier.regularise
        ):
            return None
        samples = [resample(self.spans.points[spans[0]], 48)] if len(path) == 1 else self.spans.samples[spans]
        return self.tidier.rounded(self.unproject(np.concatenate(samples)))

    def _is_lone(self, path: Path) -> bool:
        """Whether a cycle has few enough branches to be a profile rather than a side face or an accident."""
        own = {entry // 2 for entry in path}
        branches = sum(
            any(
                end // 2 not in own and end // 2 < self.spans.drawn and not self.rungs[end // 2]
                for end in self.spans.meets[entry]
            )
            for entry in path
        )
        return branches < 0.7 * len(path)

    def _beside(self, side: Side, drops: list[float]) -> Iterator[Prism]:
        """A lone line or arc can be all that shows of a cut across a corner, from either side."""
        if side.middle is not None:
            yield from self.prisms(self.tidier.closed([side, Side(side.end, side.start)]), drops)
            return
        for line in (side, side.reversed()):
            out = 0.55j * (line.end - line.start)
            yield from self.prisms(finished([line.start, line.end, line.end + out, line.start + out]), drops)

    def _paths(self, among: list[int], budget: int, open_too: bool) -> Iterator[tuple[Path, bool]]:
        """Depth first, for `budget` steps from each span. Gives each path and whether it closes."""
        allowed, meets, curves = set(among), self.spans.meets, self.spans.curves
        onward = {
            end: [other for other in meets[end] if other // 2 in allowed]
            for span in among
            for end in (2 * span, 2 * span + 1)
        }
        loose = [end for end, others in onward.items() if not others] if open_too else []
        for start in [2 * span for span in among] + [end for end in loose if end % 2]:
            dangling = start in loose
            stack: list[tuple[Path, frozenset[int]]] = (
                [((start,), curves[start // 2])] if dangling or onward[start] else []
            )
            for _ in range(budget):
                if not stack:
                    break
                path, used = stack.pop()
                last, steps = path[-1], onward[path[-1] ^ 1]
                if len(path) > 1 and start in steps:
                    yield path, True
                    continue
                fresh = [
                    end
                    for end in steps
                    if (dangling or end > start + 1)
                    and end not in path
                    and end ^ 1 not in path
                    and self._follows(last, end, used)
                ]
                if len(path) < LONGEST_PATH:
                    stack += [((*path, end), used | curves[end // 2]) for end in reversed(fresh)]
                if dangling and not fresh:
                    yield path, False

    def _rings(self, among: list[int]) -> Iterator[tuple[Path, bool]]:
        """Closed curves with a straight stretch on the way, as a slot drawn in one go has."""
        for span in among:
            closed = (
                not self.straight[span] and norms(self.spans.chords[span]) < 0.15 * self.spans.lengths[span]
            )
            if closed and any(side.middle is None for side in self.sides((2 * span,))):
                yield (2 * span,), True

    def _follows(self, last: int, entry: int, used: frozenset[int]) -> bool:
        """A path does not run over ink twice, nor double back; but one curve can hold several spans."""
        curves = self.spans.curves
        if not used.isdisjoint(curves[entry // 2]) and (
            max(last, entry) // 2 >= self.spans.drawn or len(curves[entry // 2]) > 2
        ):
            return False
        arriving, leaving = self.ends[last ^ 1] - self.ends[last], self.ends[entry ^ 1] - self.ends[entry]
        turn = leaving * arriving.conjugate()
        return turn.real > -0.97 * abs(turn) or self.straight[last // 2] != self.straight[entry // 2]

    def group(self, among: list[int]) -> Iterator[Prism]:
        """From the spans of one operation: its far end is laid over its near end, and the two completed."""
        rungs = [span for span in among if self.rungs[span] and len(among) <= LARGEST_GROUP]
        near_ends = {2 * span + (self.drops[2 * span] < 0) for span in rungs}
        for drop in self._consensus([self.drops[end] for end in sorted(near_ends)])[:2]:
            sides = []
            for span in filter(self._is_line, among):
                met = [end for own in (0, 1) for end in self.spans.meets[2 * span + own] if end // 2 in rungs]
                lean = sum(1 if end in near_ends else -1 for end in met)
                side = self.side(2 * span)
                if lean < 0 and self.shrink * drop < 1:
                    side = Side(*((p - drop * self.shear) / (1 - self.shrink * drop) for p in side[:2]))  # type: ignore[operator]
                if lean:
                    sides.append(side)
            for shape in self.tidier.completions(sides):
                yield from self.prisms(shape, [drop])

    def cylinders(self, among: set[int]) -> Iterator[Prism]:
        for shape, curves in find_circles(self.ink, among, self.unproject, self.tidier):
            if self._is_new(
                (round(shape.centre.real * 150), round(shape.centre.imag * 150), round(shape.radius * 150))
            ):
                yield from self.prisms(shape, self.scan(shape, curves))

    def outlines(self) -> Iterator[Prism]:
        """Every closed loop, whatever may lie along the direction."""
        spans = list(range(len(self.straight)))
        shapes: list[Shape | None] = [
            shape
            for shape, _ in find_circles(self.ink, range(len(self.ink.curves)), self.unproject, self.tidier)
        ]
        shapes += [
            self._rounded(path) or self.tidier.closed(self.sides(path))
            for path, _ in chain(self._paths(spans, 100, False), self._rings(spans))
        ]
        for shape in shapes:
            yield from self.prisms(shape, [UNKNOWN_DEPTH])

    def scan(self, shape: Shape, own: set[int]) -> list[float]:
        """The drops at which ink shows the shape again and its sides between, with the unknown drop last."""
        if not self.shows_depth:
            return [UNKNOWN_DEPTH]
        ring = shape.ring
        if len(ring) < 12:
            ring = (ring[:, None] + np.outer(np.roll(ring, -1) - ring, np.arange(4) / 4)).ravel()
        steps = np.roll(ring, -1) - ring
        drift = self.shear - self.shrink * ring
        facing = (steps.conj() * drift).imag > 0
        outermost = np.flatnonzero(facing != np.roll(facing, 1))
        reach = min(2.5, 1.05 / max(abs(self.tidier.on_page(self.shear)), 0.1), 0.5 / (self.shrink + 1e-9))
        drops = np.linspace(-reach, reach, 2 * int(reach / self.drop_error * 2) + 3)
        page = self.camera.project(as_points(ring + np.outer(drops, drift)) @ self.axes[:2])
        chords, sides = np.roll(page, -1, axis=1) - page, np.diff(page[:, outermost], axis=0)
        inked, cells = self.ink.under((page + chords / 2).reshape(-1, 2), unit(chords).reshape(-1, 2))
        others = np.ones(len(self.ink.curves), bool)
        others[list(own)] = False
        score = ((inked * others[self.ink.curve[cells]]).reshape(len(drops), -1) * norms(chords)).sum(axis=1)
        inked = self.ink.under((page[1:, outermost] - sides / 2).reshape(-1, 2), unit(sides).reshape(-1, 2))[
            0
        ]
        gains = np.append(0, ((inked.reshape(len(sides), -1) - 0.3) * norms(sides)).sum(axis=1).cumsum())
        # Sides alone prove little: any long edge can lie along one.
        score += np.minimum(np.sign(drops) * (gains - gains[len(drops) // 2]), 1.5 * score + 0.02)
        peaks = 1 + np.flatnonzero((score[1:-1] > score[:-2]) & (score[1:-1] >= score[2:]))
        peaks = peaks[score[peaks] > max(0.03, 0.45 * score.max())]
        return [*drops[peaks[np.argsort(-score[peaks])[:3]]].tolist(), UNKNOWN_DEPTH]
