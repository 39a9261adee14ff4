"""New operations as a click makes them: on the face under a point, at sizes that suit it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import Free2CADError
from ..sketch.polyline import diagonal, unit
from . import picking
from .blend_sections import MisfitError
from .blends import blend_steps, largest_size
from .bodies import meeting
from .edits import for_its_screw
from .evaluation import Result
from .geometry import PARALLEL, Plane, box_of, vector
from .kinds import Chamfer, Extrusion, Fillet, Hole, Lid, Shell
from .kinds.blend import EdgeBlend
from .operation import Operation
from .parameters import Mode
from .profile import Circle, Loop, Profile, Rectangle, RegularPolygon, Slot, centre_of, flatten, placed
from .references import Edge
from .surfaces import Faceted, Flat, Round
from .tools import boxes_of


def round_size(size: float) -> float:
    return float(f"{size:.1g}")


def plane_at(result: Result, point: np.ndarray) -> tuple[Plane, np.ndarray, float]:
    """The plane of the face at a point, as one would sketch on it; the point there; and the face's lesser
    width."""
    solid = result.edges
    surface = solid.surface(picking.face_at(solid, point))
    (gap,), (normal,) = surface.gap(point[None])
    normal = unit(normal.round(12 if isinstance(surface, Flat) else 6)) + 0.0
    plane = Plane.facing(normal, float(normal @ point - gap))
    if isinstance(surface, Round) and abs(plane.axes[:2] @ surface.plane.normal).min() > PARALLEL:
        plane = surface.tangent(*surface.facing(normal, point))
    points = surface.corners.reshape(-1, 3) if isinstance(surface, Faceted) else surface.points
    return plane, plane.to_local(point)[:2], float(np.ptp(plane.to_local(points)[:, :2], axis=0).min())


def middle_toward(result: Result, direction: np.ndarray) -> tuple[Plane, np.ndarray, float]:
    """The same, for the middle of the largest face that looks that way."""
    solid = result.edges
    face, shown = picking.face_toward(solid, direction)
    surface, own = solid.surface(face), solid.body.labels == solid.body.faces.index(face)
    if not isinstance(surface, Flat):
        return plane_at(result, shown + unit(direction) * abs(surface.gap(shown[None])[0][0]))
    plane, _, width = plane_at(result, solid.body.mesh.corners[own][0].mean(axis=0))
    return plane, box_of(plane.to_local(surface.points)[:, :2]).mean(axis=0), width


def primitive(shape: str, mode: Mode, plane: Plane, centre: np.ndarray, size: float) -> Extrusion:
    """`shape` is "box", "cylinder", "slot" or "polygon"."""
    x, y = map(float, centre)
    loops: dict[str, Loop] = {
        "box": Rectangle((x, y), size, size),
        "cylinder": Circle((x, y), size / 2),
        "slot": Slot((x, y), size, size / 2),
        "polygon": RegularPolygon((x, y), size / 2, 6),
    }
    return Extrusion(
        mode,
        plane,
        Profile(loops[shape]),
        size / 2 * (mode == "add"),
        "blind" if mode == "add" else "through_all",
    )


def fitting_size(result: Result, plane: Plane, centre: np.ndarray, width: float) -> float:
    """A third of the face's width, or less where that would reach its border."""
    point = plane.to_world(centre)
    room = min(
        (
            run.distance_to(point)
            for run in result.edges.runs
            if abs(plane.to_local(run.points)[:, 2]).max() < 1e-3 * width
        ),
        default=width,
    )
    return round_size(min(width / 3, room) if room > width / 50 else width / 3)


def hole(
    plane: Plane, centre: np.ndarray, size: float, style: str, screw: str, fit: str, metre: float
) -> Hole:
    x, y = map(float, centre)
    diameter = round_size(size / 2)
    new = Hole(
        plane, Profile(Circle((x, y), diameter / 2)), extent="through_all", style=style, screw=screw, fit=fit
    )
    return for_its_screw(new, diameter, "screw", metre)


def edges_at(result: Result, points: Sequence[np.ndarray], pick: str) -> tuple[Edge, ...]:
    solid = result.edges
    edges = dict.fromkeys(
        solid.name_of(run) for point in points for run in picking.runs_at(solid, point, pick)
    )
    if not edges:
        raise Free2CADError("There is no sharp edge there.")
    return tuple(edges)


def blend(result: Result, is_round: bool, edges: tuple[Edge, ...], size: float) -> EdgeBlend:
    """With a size of 0, one that fits."""
    new = Fillet(edges=edges, radius=size) if is_round else Chamfer(edges=edges, distance=size)
    if size:
        return new.with_typed({new.SIZES[0]: size})
    size = round_size(diagonal(result.edges.body.box) / 60)
    try:
        blend_steps("", result.tools, edges, size, is_round, result.segments)
    except MisfitError:
        size = round_size(largest_size(result.tools, edges, size, is_round, result.segments) / 2) or size
    return new.sized({new.SIZES[0]: size})


def shell(result: Result, points: Sequence[np.ndarray], thickness: float) -> Shell:
    picking.need_solid(result.edges)
    box = result.edges.body.box
    new = Shell(
        thickness=thickness or round_size(min(diagonal(box) / 50, np.ptp(box, axis=0).min() / 5)),
        at=tuple(map(vector, points)),
    )
    return new.with_typed({"thickness": thickness or None})


def lid(result: Result, height: float | None, clearance: float) -> Lid:
    """Split at a height in the part's axes, or by default a quarter of the way down."""
    picking.need_solid(result.edges)
    low, high = result.edges.body.box[:, 2].tolist()
    down = round_size((high - low) / 4) if height is None else high - height
    section = result.solid.slice(high - down).to_polygons()
    if len(section) < 2:
        raise Free2CADError(
            "The part is not hollow at that height. Shell it first, or choose another height."
        )
    outer, inner = sorted(section, key=diagonal)[:-3:-1]
    wall = float(abs(box_of(outer) - box_of(inner)).min())
    new = Lid(lid_height=down, lip=round_size(min(1.5 * wall, down / 3)), clearance=clearance, thickness=wall)
    shells = [each.id for each in result.program.operations if isinstance(each, Shell) and each.enabled]
    return new.with_typed({"clearance": clearance, "thickness": f"{shells[0]}.thickness" if shells else None})


def copy_beside(result: Result, index: int) -> Operation:
    """A loose copy, on the nearest place of its face that no like feature takes."""
    outcome, name = result.outcomes[index], result.program.operations[index].name.rstrip("0123456789 ")
    own = outcome.operation
    if not isinstance(own, Extrusion):
        return replace(result.program.operations[index], id="", name=name, strokes=())
    loose = replace(own.loosened(outcome), id="", name=name)
    box, face = box_of(flatten(own.profile.outer)), own.on and result.before(index).find(own.on.face)
    size = np.ptp(box_of(own.widest()), axis=0)
    room = box_of(own.plane.to_local(face.points)[:, :2]) if face else np.array([[-np.inf], [np.inf]])
    alike = (
        each
        for each in result.outcomes
        if isinstance(each.operation, Extrusion) and each.operation.host == own.host
    )
    taken = boxes_of([tool for each in (outcome, *alike) for tool in each.tools])
    shifts = [1.5 * size * (x, y) for x in range(-3, 4) for y in range(-3, 4) if x or y]

    def cost(shift: np.ndarray) -> tuple[bool, int, float]:
        points = own.plane.to_world(box + shift)
        corners = np.vstack([points + height * own.plane.normal for height in own.span])
        outside = ((box + shift - room) * [[1], [-1]] < 0).any()
        return (
            bool(outside),
            int(meeting(taken, box_of(corners)).sum()),
            float((abs(shift) / size) @ (1, 1.1) - 1e-3 * shift[0] / size[0]),
        )

    shift = min(shifts, key=cost) if size.all() else np.zeros(2)
    return replace(loose, profile=Profile.of(placed(loop, shift=shift) for loop in own.profile.loops))


def moved_to(result: Result, index: int, plane: Plane, centre: np.ndarray) -> Extrusion:
    """A loose copy of an operation with its centre at a point of another face."""
    outcome = result.outcomes[index]
    if not isinstance(own := outcome.operation, Extrusion):
        raise Free2CADError("Only an extrusion or a hole stands on a face.")
    shift = centre - centre_of(own.profile.outer)
    profile = Profile.of(placed(loop, shift=shift) for loop in own.profile.loops)
    depth = own.depth * (own.extent == "blind")
    return replace(
        own.loosened(outcome),
        plane=plane,
        profile=profile,
        depth=depth,
        name=result.program.operations[index].name,
    )
