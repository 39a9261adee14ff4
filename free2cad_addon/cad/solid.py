"""A program's solid, and the quick, unlabelled prisms that the parser tries by the thousand."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from manifold3d import CrossSection, Manifold

from .bodies import PRECISION, mesh_in, solid_from
from .evaluation import attach
from .geometry import Mesh
from .kinds.extrusion import Extrusion
from .operation import Operation
from .profile import SEGMENTS, flatten
from .program import Program
from .tools import batches

# The label of what was there before the first operation. Unreserved ones clash with manifold3d's own.
BASE = Manifold.reserve_ids(100_000)


@lru_cache(maxsize=1024)  # a search runs the same operations again and again
def tool(operation: Operation, segments: int = SEGMENTS) -> Manifold:
    """The body of an extrusion with straight sides, from its numbers alone."""
    assert isinstance(operation, Extrusion)
    section = CrossSection.even_odd([flatten(loop, segments) for loop in operation.profile.loops])
    low, high = operation.span
    if section.is_empty() or high <= low:
        return Manifold()
    axes = operation.plane.axes
    placement = np.column_stack([axes.T, operation.plane.origin + low * axes[2]])
    return section.extrude(high - low).transform(placement).with_precision(PRECISION)


def apply(solid: Manifold, operation: Operation, index: int, segments: int = SEGMENTS) -> Manifold:
    """One more such extrusion. Its triangles are labelled, for `triangles_of` to tell whose they are."""
    body = tool(operation, segments).as_original(BASE + 1 + index)
    assert isinstance(operation, Extrusion)
    return solid + body if operation.mode == "add" else solid - body


def is_plain(operation: Operation) -> bool:
    """Whether `tool` can make it."""
    if type(operation) is not Extrusion or not operation.is_loose or operation.typed or operation.taper:
        return False
    return bool(operation.depth or operation.extent == "blind")


def extrusions_of(program: Program) -> list[Extrusion]:
    """The operations of a program that has no other kind, as a parsed one has not."""
    found = [each for each in program.operations if isinstance(each, Extrusion)]
    assert len(found) == len(program.operations)
    return found


def build(program: Program, segments: int = SEGMENTS) -> Manifold:
    if not all(map(is_plain, program.operations)):
        return attach(program, segments).solid.as_original(BASE)
    solid = Manifold() if program.base is None else from_mesh(program.base)
    live = [(index, each) for index, each in enumerate(extrusions_of(program)) if each.enabled]
    boxes = np.reshape([_box(each, segments) for _, each in live], (-1, 2, 3))
    for batch in batches([each.mode for _, each in live], boxes):
        for index, operation in (live[each] for each in batch):  # manifold3d runs these as one boolean
            solid = apply(solid, operation, index, segments)
    return solid


@lru_cache(maxsize=2048)
def _box(operation: Operation, segments: int) -> tuple[float, ...]:
    return tuple(tool(operation, segments).bounding_box())


def from_mesh(mesh: Mesh) -> Manifold:
    return solid_from(mesh).as_original(BASE)


def triangles_of(solid: Manifold) -> tuple[Mesh, np.ndarray]:
    """The solid's mesh, and the index of the plain operation that made each triangle (-1: anything else)."""
    raw = solid.to_mesh64()
    starts = np.array(raw.run_index, np.intp) // 3
    return mesh_in(raw), np.repeat(np.array(raw.run_original_id, np.intp) - (BASE + 1), np.diff(starts))
