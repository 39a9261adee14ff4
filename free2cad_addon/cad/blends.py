"""Fillets and chamfers as tools."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

from .blend_bands import Band
from .blend_bodies import bodies_of
from .blend_fit import check_fit
from .blend_plans import Plan, plan_of
from .blend_sections import HasGap, MisfitError
from .bodies import Body, united
from .edges import Edges, edges_of
from .profile import Segments
from .references import Edge, Face
from .shapes import Shape, Step
from .surfaces import Faceted, Surface
from .tools import Tools, tool_of


@dataclass(frozen=True, eq=False)
class Blend(Shape):
    """Along chains of edges that are all convex, and cut, or all concave, and filled."""

    owner: str
    edges: tuple[Edge, ...]
    size: float
    is_round: bool
    plan: Plan
    made: Body

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        return tuple(band for tube in self.plan.tubes for band in tube.bands)

    def body(self, segments: Segments) -> Body:
        return self.made

    def find_surfaces(self) -> dict[Face, Surface]:
        return {
            band.face: band.surface.flipped() if band.run.convex else band.surface
            for band in self.bands
            if band.surface
        }

    def tangent_faces(self) -> set[tuple[Face, Face]]:
        return {(band.face, face) for band in self.bands if self.is_round for face in band.run.faces}


def blend_steps(
    owner: str, tools: Tools, edges: tuple[Edge, ...], size: float, is_round: bool, segments: Segments
) -> tuple[Step, ...]:
    """Raises MisfitError. Where convex and concave edges meet, the odd one goes first; the rest round it."""
    found, steps = edges_of(tools), []
    chosen = {edge: found.named(edge) for edge in edges}
    meeting = defaultdict(list)
    for chain in found.chains(run for runs in chosen.values() for run in runs):
        for vertex in (chain[0].ends[0], chain[-1].ends[1]):
            meeting[vertex].append(chain)
    odd = {
        frozenset(run.faces)
        for chains in meeting.values()
        for chain in chains
        if len(chains) > 2 and sum(other[0].convex == chain[0].convex for other in chains) == 1
        for run in chain
    }
    passes = defaultdict(list)
    for edge, runs in chosen.items():
        for key in {(frozenset(run.faces) not in odd, run.convex) for run in runs}:
            passes[key].append(edge)
    for number, ((_, convex), named) in enumerate(sorted(passes.items())):
        found = edges_of(tools)
        if chains := found.chains(run for edge in named for run in found.named(edge) if run.convex == convex):
            before = [tool.shape.plan for tool in tools if isinstance(tool.shape, Blend)]
            plan = plan_of(
                owner, found, partial(_surface_of, found), chains, size, is_round, segments, before
            )
            bodies = bodies_of(plan, owner, number)
            check_fit(plan, found, bodies[: len(plan.tubes)])
            blend = Blend(owner, tuple(named), size, is_round, plan, united(bodies))
            steps.append(Step("subtract" if convex else "add", blend))
            tools = (*tools, tool_of(steps[-1], segments))
    return tuple(steps)


def _surface_of(edges: Edges, face: Face) -> HasGap:
    """A ball cannot roll smoothly on facets, so an earlier blend with no simple form gives its sweep."""
    surface = edges.surface(face)
    blends = (tool.shape for tool in edges.tools if isinstance(tool.shape, Blend))
    sweeps = (band.swept for blend in blends for band in blend.bands if band.face == face)
    return next(sweeps, surface) if isinstance(surface, Faceted) else surface


def largest_size(
    tools: Tools, edges: tuple[Edge, ...], size: float, is_round: bool, segments: Segments
) -> float:
    """The largest that fits, below one that does not, to two figures; 0 if none does."""
    low, high = 0.0, size
    while high > 1e-3 * size and high - low > 0.005 * high:
        try:
            blend_steps("", tools, edges, middle := (low + high) / 2, is_round, segments)
            low = middle
        except MisfitError:
            high = middle
    if not low:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(high)) - 1)
    rounded = math.floor(high / step) * step
    try:
        blend_steps("", tools, edges, rounded, is_round, segments)
    except MisfitError:
        rounded -= step
    return rounded
