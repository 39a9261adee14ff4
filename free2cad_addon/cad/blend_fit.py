"""Whether a fillet or a chamfer has room."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..sketch.polyline import distances_along, length, norms
from .blend_bands import Band
from .blend_plans import Plan
from .blend_sections import ASKEW, MisfitError, Sections
from .bodies import Body
from .edges import Edges, is_rim
from .tools import solid_of

FLUSH_SHARE = 0.005  # of its size: a step that a band may end on
_SHARES = np.array([0.5, 0.27, 0.73])  # of the way along a band, where it is tried


def check_fit(plan: Plan, solid: Edges, tubes: Sequence[Body]) -> None:
    """Each band must end on its two faces, and keep clear of those that it does not meet at a corner.

    It is tried at the same places whatever the facets, so that what fits on the screen fits in an export.
    A band that is a mere scrap of its tube is not tried: facets make and unmake those.
    """
    probes, owners = [], []
    for index, tube in enumerate(plan.tubes):
        lengths = [length(band.sections.points) for band in tube.bands]
        if not any(lengths):
            raise MisfitError
        for band in compress(tube.bands, np.greater_equal(lengths, min(plan.size / 2, max(lengths)))):
            for side, (points, normals) in enumerate(zip(*_borders(band.sections), strict=True)):
                places = zip(points, normals, strict=True)
                if not any(_lies_on(solid, band, side, *each, plan) for each in places):
                    raise MisfitError
                probes.append(points[0] + plan.gap / 2 * normals[0])
                owners.append(index)
    vertices = [{end.vertex for end in tube.ends} for tube in plan.tubes]
    for index, body in enumerate(tubes):
        apart = np.array([other == index or not vertices[index] & own for other, own in enumerate(vertices)])
        covered = np.array(body.solid.winding_number(np.array(probes))) - np.equal(owners, index)
        if (covered[apart[owners]] > 0).any():
            raise MisfitError


def _borders(own: Sections) -> tuple[np.ndarray, np.ndarray]:
    """Points just within each of a band's two borders, and the faces' normals there."""
    inside, along = own.contacts + 1e-3 * (own.points - own.contacts), distances_along(own.points)
    is_loop = norms(own.points[0] - own.points[-1]) < 1e-6 * along[-1]
    start = along[(own.points @ ASKEW).argmax()] if is_loop else 0.0
    places = np.interp((start + _SHARES * along[-1]) % along[-1], along, range(len(along)))
    before = places.astype(np.intp).clip(0, len(along) - 2)
    steps = inside[:, before + 1] - inside[:, before]
    return inside[:, before] + (places - before)[:, None] * steps, own.normals[:, before]


def _lies_on(solid: Edges, band: Band, side: int, point: np.ndarray, normal: np.ndarray, plan: Plan) -> bool:
    """On the band's own face, or one that is flush with it there. The facets only say which face is met."""
    for hit in solid_of(solid.tools).ray_cast(point + plan.margin * normal, point - plan.margin * normal):
        if normal @ hit.normal > 0.9:
            face = next(tool.body for tool in solid.tools if tool.body.id == hit.original_id).faces[
                hit.face_id
            ]
            if face == band.run.faces[side]:
                return True
            own, other = (each.gap(point[None])[0][0] for each in (band.surfaces[side], solid.surface(face)))
            if not is_rim(face) and abs(own - other) < FLUSH_SHARE * plan.size:
                return True
    return False
