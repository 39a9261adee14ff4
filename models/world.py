"""Everything that the reader and the drafter learn from: parts of all kinds, drawn in every manner."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from manifold3d import Manifold

from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import extrusions_of
from free2cad_addon.parsing.check.reading import labelled_mesh
from free2cad_addon.parsing.kinds.reframing import reframed
from free2cad_addon.parsing.prism import Prism
from free2cad_addon.parsing.shape import Shape
from free2cad_addon.sketch.polyline import unit

from .drawings import Drawing, Solid, draw_solid, everyday_manner
from .engineered import perforated_program
from .parts.finishes import with_finish
from .parts.machined import beam, on_a_plate, plain_body, shaft
from .parts.turned import lathe_work, vessel
from .programs import any_view, random_program, random_view

# Each family's share, and its shares of the manners.
MANNERS = ("plain", "by-eye", "drafted", "scaffold", "novice")
FAMILIES = {
    "paper": (0.223, (0.58, 0.3, 0.05, 0.07, 0)),
    "machined": (0.05, (0.66, 0.28, 0.03, 0.03, 0)),
    "plate": (0.185, (0.32, 0.63, 0.02, 0.02, 0.01)),
    "beam": (0.08, (0.35, 0.58, 0.02, 0.02, 0.03)),
    "shaft": (0.09, (0.32, 0.62, 0.02, 0.02, 0.02)),
    "lathe": (0.11, (0.78, 0.18, 0.01, 0.01, 0.02)),
    "finished": (0.13, (0.88, 0.1, 0.01, 0.01, 0)),
    "vessel": (0.05, (0.2, 0.12, 0, 0, 0.68)),
    "plain": (0.08, (0, 0.1, 0, 0, 0.9)),
    "perforated": (0.002, (1, 0, 0, 0, 0)),
}
MAKERS = {
    "plate": on_a_plate,
    "beam": beam,
    "shaft": shaft,
    "lathe": lathe_work,
    "vessel": vessel,
    "plain": plain_body,
}
LYING = {"plate": 0.12, "beam": 0.12, "shaft": 0.55, "lathe": 0.25, "vessel": 0.1, "plain": 0.06}  # chances
RULED = 0.66  # of the drawings that are only edges
FROM_ABOVE = np.array([1e-4, 1e-2, 1.0])


@dataclass(frozen=True)
class Scene:
    prisms: list[Prism]
    drawing: Drawing


def prism_of(operation: Extrusion, toward: np.ndarray) -> Prism:
    plane, loop = operation.plane, operation.profile.outer
    u, v, height = plane.axes @ plane.origin
    shape = Shape(tuple((loop.corners() @ (1, 1j) + complex(u, v)).tolist()), tuple(loop.bulges))
    low, high = operation.span
    return reframed(
        Prism(plane.axes, shape, low + height, high + height, operation.mode == "add"), np.eye(3), toward
    )


def _prisms(rng: np.random.Generator, family: str, back: np.ndarray) -> list[Prism]:
    if family in MAKERS:
        prisms = MAKERS[family](rng)
        turn = (
            np.eye(3)[[[0, 2, 1], [2, 0, 1]][rng.integers(2)]] if rng.random() < LYING[family] else np.eye(3)
        )
        if family == "plate" and rng.random() < 0.1:  # its back is toward the viewer
            turn = turn * [1, -1, 1]
        return [reframed(prism, turn, back) for prism in prisms]
    if family == "finished":
        count = int(rng.choice([1, 1, 2, 2, 3]))
        if rng.random() < 0.2:
            return with_finish(rng, _prisms(rng, str(rng.choice(["plate", "shaft"])), back))
        return with_finish(
            rng, [prism_of(op, back) for op in extrusions_of(random_program(rng, count, back))]
        )
    if family == "perforated":
        program = perforated_program(rng)
    else:
        count = (
            rng.integers(6, 11) if rng.random() < 0.04 else rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5])
        )
        program = random_program(rng, int(count), back, "paper" if family == "paper" else "machined")
    return [prism_of(operation, back) for operation in extrusions_of(program)]


def _solid(prisms: list[Prism]) -> Solid | None:
    """None unless it is one piece, of which every prism has a face."""
    if not all(prism.is_valid and prism.has_depth for prism in prisms):
        return None
    solid = Manifold()
    for prism in prisms:
        solid = solid + prism.loft.solid if prism.adds else solid - prism.loft.solid
    if solid.is_empty() or len(solid.decompose()) > 1:
        return None
    mesh, owners, _, faces = labelled_mesh(solid, prisms, True)
    return (mesh, owners, faces) if len(set(owners.tolist())) == len(prisms) else None


def scenes(rng: np.random.Generator, ruled: float = RULED) -> Iterator[Scene]:
    """Without end. A part that is slow to make is drawn twice."""
    while True:
        family = str(rng.choice(list(FAMILIES), p=[share for share, _ in FAMILIES.values()]))
        solid, seen_from = None, abs(random_view(rng))
        while solid is None:
            solid = _solid(prisms := _prisms(rng, family, seen_from))
        program = Program(tuple(prism.operation("blind", "", ()) for prism in prisms))
        for take in range(1 + (family not in MAKERS and len(prisms) > 2)):
            kind, back = str(rng.choice(MANNERS, p=FAMILIES[family][1])), seen_from
            if rng.random() < {"by-eye": 0.6, "novice": 0.9}.get(kind, 0.15) / (1 if family in MAKERS else 2):
                back = any_view(rng, back)
            elif take or rng.random() < 0.04:  # in the isometric view, unrelated corners line up
                back = unit(abs(back + rng.normal(0, 0.07, 3)) if take else np.ones(3))
            if kind == "novice" and prisms[0].shape.is_circle:
                back = unit(back * [1, 1, rng.uniform(0.45, 1)])
            manner = everyday_manner(rng, back, kind)
            misjudged = ("misjudged_arcs",) * (kind == "by-eye" and rng.random() < 0.7)
            manner = replace(manner, liberties=("no_facets", *misjudged, *manner.liberties))
            manner = replace(manner, ruled=kind in MANNERS[:2] and rng.random() < ruled)
            if family in ("lathe", "vessel") or prisms[0].shape.is_circle:
                manner = replace(manner, oblique=manner.oblique and rng.random() < 0.25)
            if rng.random() < 0.01:
                back, manner = (
                    unit(FROM_ABOVE),
                    replace(manner, oblique=False, perspective=False, hidden_lines=0),
                )
            borders = rng.random() < {"finished": 0.85, "lathe": 0.8, "vessel": 0.15}.get(family, 0.3)
            yield Scene(
                prisms, draw_solid(rng, program, (*solid[:2], solid[2] if borders else None), back, manner)
            )
