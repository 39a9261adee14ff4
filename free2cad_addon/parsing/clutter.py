"""A designer's drawing, in which the part lies among construction lines, shading and overdrawing."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from ..sketch.polyline import cross2, unit
from .blocking import blocks, carved
from .posing import ANY_VIEW, posed
from .reading import Reading, Scene

UNEXPLAINED = 0.07  # the share of the ink that the best first reading leaves, at the least
SURCHARGE = 0.12  # on each operation, as a share of the ink


def is_cluttered(reading: Reading, view_known: bool) -> bool:
    ink = reading.scene.ink
    overdrawn = ink.overdrawn > (0.25 if view_known else 0.1)
    return (
        overdrawn
        and bool(reading.prisms)
        and reading.unexplained > max(0.6, UNEXPLAINED * float(ink.weight.sum()))
    )


def through_clutter(readings: Sequence[Reading]) -> Generator[None, None, Reading]:
    """The main body, in a scene where only an operation that explains much is believed."""
    bodies = [Reading(_cluttered(each.scene), each.prisms[:1]) for each in readings if each.prisms]
    yield
    bodies.sort(key=lambda body: body.cost)
    guesses = [body for body in bodies if len(body.prisms[0].shape.corners) < 7]
    for body in bodies[:3]:
        scene, (first,) = body.scene, body.prisms
        # Designers block a part in with a box, and draw the part inside it.
        inside = carved(first, scene.camera) if first.shape.is_rectangle else blocks(scene.ink, scene.camera)
        guesses += [body.with_prisms([prism]) for prism in inside]
        yield
    return (yield from posed(guesses, ANY_VIEW))[0].reading.grounded()


def _cluttered(scene: Scene) -> Scene:
    """Ink counts for more where it is overdrawn, and where it leaves the axes, as no scaffold does."""
    ink = scene.ink
    aslant = np.min(
        [abs(cross2(ink.headings, unit(scene.camera.flow(ink.points, axis)))) for axis in np.eye(3)], axis=0
    )
    emphasis = ink.by_curve((ink.size / ink.weight) ** 0.5 * np.interp(aslant, [0.1, 0.25], [0.7, 1.8]))
    total = float(ink.weight.sum())
    ink = ink.trusting(emphasis * total / (ink.weight @ emphasis[ink.curve])).loosened(1.2)
    return replace(scene, ink=ink, hidden_lines="some", surcharge=SURCHARGE * total)
