"""Holds in words: "5 mm from left", "centered", "on the axis of Hub"."""

from __future__ import annotations

import math
from collections.abc import Callable

from .holds import share_of
from .kinds import Extrusion
from .parameters import POSITIONS, split_name
from .references import OUTLINE, Hold


def holds_in_words(
    operation: Extrusion, loop: int, names: dict[str, str], length: Callable[[float], str]
) -> list[str]:
    """For the two axes of its face. `names` are the operations', by id."""
    own = [hold for hold in operation.holds if hold.loop == loop]
    if (
        own
        and own[0].face
        and all(hold.side == "centre" and hold.face == own[0].face for hold in own)
        and len(own) == 2
    ):
        owner, circle = _owner(own[0], names), next((hold for hold in own if hold.size == "circle"), None)
        if circle or not any(hold.distance for hold in own):
            return [
                f"on a {length(2 * circle.distance)} circle about {owner}"
                if circle
                else f"on the axis of {owner}"
            ] * 2
    directions = sorted({hold.angle or 0.0 for hold in own}, key=lambda angle: abs(math.sin(angle)))
    if len(directions) == 1 and abs(math.sin(directions[0])) > 0.7:
        directions.insert(0, math.nan)
    found = [
        [_words(operation, hold, names, length) for hold in own if hold.angle == angle]
        for angle in directions
    ]
    return [", ".join(words) or "not held" for words in [*found, [], []][:2]]


def _owner(hold: Hold, names: dict[str, str]) -> str:
    return (
        "its outline"
        if hold.face == OUTLINE
        else names.get(hold.face.operation if hold.face else "", "the mesh")
    )


def _words(operation: Extrusion, hold: Hold, names: dict[str, str], length: Callable[[float], str]) -> str:
    name, distance = split_name(hold.size)[0], hold.distance / share_of(hold)
    if name in POSITIONS[0][:2] + POSITIONS[1][:2]:
        return f"{length(distance)} from {name}" if distance else f"flush with {name}"
    if hold.face is None:
        return f"{length(distance)} from the origin"
    on_its_face = hold.face == OUTLINE or (operation.on and hold.face == operation.on.face)
    if on_its_face and not distance:
        return "centered"
    if hold.side == "centre":
        return f"{length(distance)} from the axis of {_owner(hold, names)}"
    return f"flush with {_owner(hold, names)}"
