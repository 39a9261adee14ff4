"""What a pointer on the solid means: a face, its operation, an edge close by, and a place snapped to the
middle, an axis or another feature. `reach` is the few pixels within which things attract it, as a length."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..sketch.polyline import dot, norms, unit
from .edges import Edges, Run
from .evaluation import Result
from .geometry import PARALLEL, Plane, box_of
from .kinds import Extrusion
from .profile import centre_of
from .references import Face
from .surfaces import Faceted, Flat, Round, Surface

NO_LINES = np.empty((0, 2, 3))


class Snap(NamedTuple):
    point: np.ndarray
    guides: np.ndarray = NO_LINES  # to what it is in line with
    words: str = ""


class Spot(NamedTuple):
    point: np.ndarray
    face: Face
    owner: int | None  # the index of the operation that made the face
    run: Run | None  # the edge within reach
    snap: Snap


def round_step(reach: float, halving: bool) -> float:
    """To which a place is rounded: a power of ten or five times one, or for inches a power of two."""
    if halving:
        return 2.0 ** math.ceil(math.log2(reach / 2))
    power = 10.0 ** math.floor(math.log10(reach / 2))
    return power * next(each for each in (1, 5, 10) if each * power >= 0.4 * reach)


class _Index(NamedTuple):
    corners: np.ndarray
    low: np.ndarray
    high: np.ndarray
    segments: np.ndarray  # (n, 2, 3) of all the runs
    runs: list[Run]  # of each segment


def segments_of(runs: list[Run]) -> np.ndarray:
    return np.concatenate([NO_LINES, *(np.stack([run.points[:-1], run.points[1:]], 1) for run in runs)])


@lru_cache(maxsize=2)
def _index(solid: Edges) -> _Index:
    corners, runs = solid.body.mesh.corners, [run for run in solid.runs for _ in run.points[1:]]
    return _Index(corners, corners.min(axis=1), corners.max(axis=1), segments_of(solid.runs), runs)


def spot_at(result: Result, point: np.ndarray, reach: float, step: float) -> Spot | None:
    """None if the solid is not there."""
    solid, index = result.edges, _index(result.edges)
    near = np.flatnonzero(((index.low < point + reach) & (index.high > point - reach)).all(axis=1))
    if not len(near):
        return None
    face = solid.body.faces[solid.body.labels[near[Faceted(index.corners[near]).nearest(point[None])[0]]]]
    starts, along = index.segments[:, 0], index.segments[:, 1] - index.segments[:, 0]
    gaps = norms(
        starts + (dot(point - starts, along) / dot(along, along)).clip(0, 1)[:, None] * along - point
    )
    run = index.runs[gaps.argmin()] if gaps.min(initial=np.inf) < reach else None
    owner = next((k for k, each in enumerate(result.program.operations) if each.id == face.operation), None)
    return Spot(point, face, owner, run, snapped(result, solid.surface(face), point, reach, step))


def snapped(
    result: Result, surface: Surface | Faceted, point: np.ndarray, reach: float, step: float, before: int = -1
) -> Snap:
    """On a face. With `before`, only to the operations above that one."""
    if isinstance(surface, Round) and surface.is_cylinder:
        return _on_cylinder(surface, point, reach, step)
    if not isinstance(surface, Flat):
        return Snap(point)
    plane = Plane.facing(surface.plane.normal, float(surface.plane.normal @ surface.plane.origin))
    box, place = box_of(plane.to_local(surface.points)[:, :2]), plane.to_local(point)[:2]
    centres = plane.to_local(_centres(result, tuple(plane.normal.round(9)), before))[:, :2]
    targets = np.vstack([box.mean(axis=0), centres])
    if norms(targets - place).min() < reach:
        best = int(norms(targets - place).round(12).argmin())
        on_axis = best or surface.is_disc
        return Snap(plane.to_world(targets[best]), words="On the axis" if on_axis else "Middle")
    guides, words = [], ""
    for axis in (0, 1):
        best = int(abs(targets[:, axis] - place[axis]).round(12).argmin())
        if abs(targets[best, axis] - place[axis]) < reach:
            place[axis], words = targets[best, axis], "In line" if best else words or "Centered"
            guides.append(targets[best])
        else:
            edge = (
                targets[0, axis] if surface.is_disc else box[abs(box[:, axis] - place[axis]).argmin(), axis]
            )
            place[axis] = edge + round((place[axis] - edge) / step) * step
    lines = plane.to_world(np.array([[each, place] for each in guides])) if guides else NO_LINES
    return Snap(plane.to_world(place), lines, words)


@lru_cache(maxsize=16)
def _centres(result: Result, normal: tuple[float, ...], before: int) -> np.ndarray:
    """Of the features and the round faces whose axes run along a normal."""
    found = [np.empty((0, 3))]
    for outcome in result.outcomes if before < 0 else result.outcomes[:before]:
        own = outcome.operation
        rounds = [
            each for tool in outcome.active_tools for each in tool.surfaces.values() if type(each) is Round
        ]
        axes = [(np.array(each.plane.origin), each.plane.normal) for each in rounds]
        if isinstance(own, Extrusion) and own.on and own.enabled:
            axes.append((own.plane.to_world(centre_of(own.profile.outer)), own.plane.normal))
        found += [np.array([origin]) for origin, way in axes if abs(way @ normal) > 1 - PARALLEL]
    return np.concatenate(found)


def _on_cylinder(surface: Round, point: np.ndarray, reach: float, step: float) -> Snap:
    """To half way along, and to the four quarters."""
    plane = Plane.facing(surface.plane.normal, 0.0)
    axis, place = plane.to_local(np.array(surface.plane.origin))[:2], plane.to_local(point)
    (low, high), radius = box_of(plane.to_local(surface.points))[:, 2], surface.start[0]
    way, height = unit(place[:2] - axis), place[2]
    on_quarter, in_middle = abs(way).min() * radius < reach, abs(height - (low + high) / 2) < reach
    way = np.sign(way) * np.eye(2)[abs(way).argmax()] if on_quarter else way
    height = (low + high) / 2 if in_middle else low + round((height - low) / step) * step
    line = plane.to_world(np.array([[*(axis + radius * way), each] for each in (low, high, height)]))
    return Snap(line[2], line[None, :2] if on_quarter else NO_LINES, "Middle" if in_middle else "")


def triangles_of(solid: Edges, face: Face) -> np.ndarray:
    return _index(solid).corners[solid.body.labels == solid.body.faces.index(face)]
