"""A flat drawing: closed outlines, one inside another, that become one extrusion with holes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from manifold3d import CrossSection

from ...cad.profile import flatten
from ...sketch.camera import Camera
from ...sketch.polyline import unit
from ..check.wireframes import coverage
from ..ink.cells import Ink
from ..ink.junctions import Graph
from ..prism import PER_CORNER, UP, Prism
from ..shape import FINE_SEGMENTS, Shape, as_points
from ..tidy.relations import evened
from ..tolerances import SETTLED
from .extrusion import Extruder

THICKNESS = 0.1  # of the root of the outline's area, for the user to edit
FORKS = 0.3  # the share of lines' ends at which three may meet
TAKEN = 0.3  # agreement from which an outline takes a cell for itself
LONGEST_STRAY, STRAYS = 0.09, 0.12  # a length, and a share of the ink
WALL = 0.35  # tolerances, round each hole


@dataclass(frozen=True)
class Plate:
    outer: Prism
    holes: list[Prism]
    curves: np.ndarray  # whether each is explained


def read_plate(ink: Ink, graph: Graph, camera: Camera, regularise: bool) -> Plate | None:
    """None unless all but stray marks are outlines, on the principal plane that most faces the viewer."""
    lines = [end for end in range(2 * graph.drawn) if graph.straight[end // 2]]
    forks = sum(sum(other in lines for other in graph.meets[end]) > 1 for end in lines)
    if forks > FORKS * len(lines):
        return None
    back = unit(camera.toward_viewer(np.zeros(3)))
    axis = int((abs(back) * (1 + UP)).argmax())
    extruder = Extruder(camera.facing_axes[axis], graph, ink, camera, regularise)
    outlines = list(extruder.outlines())
    if not outlines:
        return None
    cover, _, bare = coverage(outlines, ink, camera)
    corners = np.array([len(outline.shape.corners) for outline in outlines])
    waiting, chosen = ink.weight.copy(), []
    while (gains := cover @ waiting * (1 - PER_CORNER * corners) - 2 * bare[:, 0]).max() > SETTLED:
        best = int(gains.argmax())
        chosen.append(best)
        waiting *= cover[best] < TAKEN
    if not chosen:
        return None
    explained = ink.by_curve(cover[chosen].max(axis=0)) > 0.5
    if (ink.lengths[~explained] > LONGEST_STRAY).any() or ink.lengths[
        ~explained
    ].sum() > STRAYS * ink.lengths.sum():
        return None
    sections = {index: CrossSection([as_points(outlines[index].shape.ring)]) for index in chosen}
    outer, *holes = sorted(chosen, key=lambda index: -sections[index].area())
    body = Prism(extruder.axes, outlines[outer].shape, 0.0, THICKNESS * sections[outer].area() ** 0.5)
    drawn = [outlines[hole] for hole in holes]
    for rims in ([_with_equal_radii(drawn)] if regularise else []) + [drawn]:
        if _lie_apart(body, rims, WALL * ink.tolerance):
            return Plate(body, rims, explained)
    return None


def _with_equal_radii(holes: list[Prism]) -> list[Prism]:
    circles = [hole for hole in holes if hole.shape.is_circle]
    radii = dict(zip(circles, evened([hole.shape.radius for hole in circles]), strict=True))
    return [replace(h, shape=Shape.circle(h.shape.centre, radii[h])) if h in radii else h for h in holes]


def _lie_apart(body: Prism, holes: list[Prism], wall: float) -> bool:
    """Whether each hole has a wall all round it."""
    material, *sections = (CrossSection([flatten(p.shape.outline, FINE_SEGMENTS)]) for p in (body, *holes))
    for section in sections:
        if not (section.offset(wall) - material).is_empty():
            return False
        material -= section
    return True
