"""The contours of one view as tidy curves on the page: no doubles, no crumbs, no needless breaks."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..cad.contours import chains, join_edges, split_by_visibility
from ..errors import Free2CADError
from ..sketch.camera import Camera
from ..sketch.polyline import diagonal, dot, length, norms, resample, unit
from .surface import Surface

# Lengths here, and in the modules that read an Ink, are shares of the picture's diagonal.
STEP = 0.003  # between samples
SAME_LINE = 0.003  # parallel curves this close are one line
GAP = 0.012  # ends this close meet
CRUMB = 0.008  # a shorter curve is not worth a stroke
FLATNESS = 0.0004  # how far a curve may move when its points are thinned
MOST_CURVES = 3_000  # of a noisy mesh, the longest are kept
REVERSAL = math.radians(100)  # a sharper turn ends a curve
ONWARD, IN_LINE = math.radians(25), math.radians(3)  # the most that a join turns, of curves and of lines


@dataclass(frozen=True, eq=False)
class Ink:
    curves: list[np.ndarray]  # each (n, 2), from corner to corner; a closed one repeats its first point
    origin: np.ndarray  # a point p is at origin + p * scale on the page
    scale: float
    seen: np.ndarray  # (m, 2) samples of the contours that are not hidden
    has_hidden_lines: bool

    @cached_property
    def samples(self) -> list[np.ndarray]:
        return [sampled(curve) for curve in self.curves]

    @cached_property
    def owners(self) -> np.ndarray:
        """The curve of each sample."""
        return np.repeat(np.arange(len(self.curves)), [len(samples) for samples in self.samples])

    @cached_property
    def hidden_shares(self) -> np.ndarray:
        return np.bincount(self.owners, self.is_hidden(np.concatenate(self.samples))) / np.bincount(
            self.owners
        )

    @cached_property
    def _seen_tree(self) -> Any:
        return tree(self.seen)

    def to_page(self, points: np.ndarray) -> np.ndarray:
        return self.origin + points * self.scale

    def is_hidden(self, points: np.ndarray) -> np.ndarray:
        """Which points of the curves, (n, 2), lie on no visible contour."""
        return self._seen_tree.query(points, distance_upper_bound=2 * STEP)[0] > 1


def trace(surface: Surface, camera: Camera, hidden_lines: bool = False) -> Ink:
    mesh = surface.mesh
    if camera.eye is not None and ((camera.eye - mesh.vertices) @ camera.back <= 0).any():
        raise Free2CADError("Some of the part is behind the camera. Move the view back.")
    whole = sorted(join_edges(surface.wireframe.edges(camera)), key=lambda curve: -length(curve.points))
    whole = whole[:MOST_CURVES]
    pieces = [piece for piece in split_by_visibility(whole, mesh, camera) if not piece.hidden]
    if not pieces:
        raise Free2CADError("The mesh shows no contour from this view. Choose another.")
    flat = camera.project(mesh.vertices)
    origin, scale = flat.min(axis=0), diagonal(flat)

    def on_page(points: np.ndarray) -> np.ndarray:
        return (camera.project(points) - origin) / scale

    curves = []
    for smooth in (False, True):
        drawn = [on_page(c.points) for c in (whole if hidden_lines else pieces) if c.smooth == smooth]
        drawn = [part for curve in drawn for part in _cut_at_reversals(curve)]
        curves += _joined(_without_doubles(drawn, trim=smooth), smooth)
    curves = [simplified(c, FLATNESS) for c in _without_doubles(curves, trim=False) if length(c) > CRUMB]
    if not curves:
        raise Free2CADError("The mesh shows only specks from this view. Draw its pieces one at a time.")
    seen = np.concatenate([sampled(on_page(piece.points)) for piece in pieces])
    return Ink(curves, origin, scale, seen, hidden_lines)


def tree(points: np.ndarray) -> Any:
    from scipy.spatial import cKDTree

    return cKDTree(points)


def sampled(curve: np.ndarray) -> np.ndarray:
    return resample(curve, int(length(curve) / STEP) + 2)


def is_closed(curve: np.ndarray) -> bool:
    return len(curve) > 2 and bool(norms(curve[0] - curve[-1]) < 1e-9)


def turns(curve: np.ndarray) -> np.ndarray:
    """The unsigned angle at each inner point, (n - 2,)."""
    headings = unit(curve[1:] - curve[:-1])
    return np.arccos(dot(headings[1:], headings[:-1]).clip(-1, 1))


def simplified(curve: np.ndarray, tolerance: float) -> np.ndarray:
    """Douglas and Peucker's thinning."""
    keep, stack = [0, len(curve) - 1], [(0, len(curve) - 1)]
    while stack:
        first, last = stack.pop()
        if last - first > 1:
            offsets, chord = curve[first:last] - curve[first], curve[last] - curve[first]
            errors = norms(offsets - np.outer((offsets @ chord / (chord @ chord or 1)).clip(0, 1), chord))
            if errors.max() > tolerance:
                keep.append(first + int(errors.argmax()))
                stack += [(first, keep[-1]), (keep[-1], last)]
    return curve[sorted(keep)]


def ends_of(curves: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Where curves end and which way they leave, (2n, 2) each. Curve c has ends 2c and 2c + 1."""
    tips, behind = [], []
    for curve in curves:
        for points in (curve, curve[::-1]):
            clear = norms(points - points[0]) > STEP
            tips.append(points[0])
            behind.append(points[clear.argmax() if clear.any() else -1])
    return np.array(tips), unit(np.array(tips) - behind)


def _cut_at_reversals(curve: np.ndarray) -> list[np.ndarray]:
    """A circle seen edge-on runs back over itself, and a faceted silhouette zigzags."""
    curve = curve[np.append(True, norms(curve[1:] - curve[:-1]) > 1e-7)]
    if len(curve) < 3:
        return [curve] if len(curve) == 2 else []
    cuts = [0, *(np.flatnonzero(turns(curve) > REVERSAL) + 1), len(curve) - 1]
    return [curve[first : last + 1] for first, last in pairwise(cuts)]


def _without_doubles(curves: list[np.ndarray], trim: bool) -> list[np.ndarray]:
    """Drop each curve that runs along longer ones; with `trim`, also the ends of it that do."""
    if not curves:
        return []
    curves = sorted(curves, key=lambda curve: -length(curve))
    samples = [sampled(curve) for curve in curves]
    points = np.concatenate(samples)
    headings = unit(np.concatenate([np.gradient(some, axis=0) for some in samples]))
    starts = np.cumsum([0, *map(len, samples)])
    _, near = tree(points).query(points, 12, distance_upper_bound=SAME_LINE)
    beside = (near < len(points)) & (abs(dot(headings[:, None], headings[near % len(points)])) > 0.94)
    inked, kept = np.zeros(len(points) + 1, bool), []
    for curve, first, last in zip(curves, starts, starts[1:], strict=False):
        fresh = np.flatnonzero(~(inked[near[first:last]] & beside[first:last]).any(axis=1))
        if len(fresh) > 0.1 * (last - first):
            inked[first:last] = True
            low, high = first + max(fresh[0] - 1, 0), min(first + fresh[-1] + 2, last)
            kept.append(points[low:high] if trim and high - low < last - first else curve)
    return kept


def _joined(curves: list[np.ndarray], smooth: bool) -> list[np.ndarray]:
    """Curves that carry straight on from one another, across a junction or a small gap, made one."""
    if not curves:
        return []
    tips, leaving = ends_of(curves)
    a, b = tree(tips).query_pairs(GAP, output_type="ndarray").T
    gaps, straightness = tips[b] - tips[a], -dot(leaving[a], leaving[b])
    forward = unit(leaving[a] - leaving[b])
    sideways = norms(gaps - forward * dot(gaps, forward)[:, None])
    # Two straight creases that meet at any angle are two edges.
    lines = np.repeat([not smooth and length(c) < 1.0001 * norms(c[-1] - c[0]) for c in curves], 2)
    fits = (straightness > np.cos(np.where(lines[a] | lines[b], IN_LINE, ONWARD))) & (sideways < SAME_LINE)
    onward: dict[int, int] = {}
    for pair in np.lexsort((b, a, norms(gaps) / GAP - 10 * straightness)):
        if fits[pair] and a[pair] not in onward and b[pair] not in onward:
            onward[a[pair]], onward[b[pair]] = b[pair], a[pair]
    points = []
    for chain, closed in chains(len(curves), onward):
        parts = [curves[end // 2][:: -1 if end % 2 else 1] for end in chain]
        for index in range(1 - closed, len(parts)):  # meet half way, since the ends may overlap
            meeting = (parts[index - 1][-1] + parts[index][0]) / 2
            parts[index - 1] = _ended_at(parts[index - 1], meeting)
            parts[index] = _ended_at(parts[index][::-1], meeting)[::-1]
        points.append(np.concatenate([parts[0], *(part[1:] for part in parts[1:])]))
    return points


def _ended_at(curve: np.ndarray, point: np.ndarray) -> np.ndarray:
    clear = np.flatnonzero(norms(curve - point) > norms(curve[-1] - point) + 1e-7)
    return np.vstack([curve[: clear[-1] + 1 if len(clear) else 1], point])
