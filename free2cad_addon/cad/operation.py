"""What every kind of operation answers for. `docs/architecture.md` lists what to write to add one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from . import formulas
from .geometry import Plane, moved, vector
from .parameters import SIZES, size_of_name
from .profile import Profile, placed
from .shapes import Step

if TYPE_CHECKING:
    from .earlier import Earlier, Outcome

Values = dict[str, float]
Typed = float | str  # a number, or a formula


@dataclass(frozen=True, kw_only=True)
class Operation:
    """Its fields are its numbers as it was made, and its references. Editing a size leaves them alone,
    and sets `typed`. Working it out gives a copy whose fields are its numbers now."""

    KIND: ClassVar[str]
    SIZES: ClassVar[tuple[str, ...]] = ()  # those that are plain fields
    OPTIONS: ClassVar[tuple[str, ...]] = ()

    name: str = ""
    enabled: bool = True
    strokes: tuple[int, ...] = ()
    id: str = ""
    typed: tuple[tuple[str, Typed], ...] = ()  # by the size's name, in order

    def default_name(self, first: bool) -> str:
        return self.KIND.title()

    def summary(self) -> str:
        """Its shape in a word or two, without sizes."""
        return self.KIND

    def options(self) -> tuple[str, ...]:
        """Those that apply to it now."""
        return self.OPTIONS

    def measured(self) -> Values:
        """The sizes that apply to it now, in the panel's order."""
        return {name: getattr(self, name) for name in self.SIZES}

    def positions(self, earlier: Earlier) -> Values:
        """The sizes that are measured from something else."""
        return {}

    def given(self) -> set[str]:
        """The sizes that follow from its references, unless they are typed."""
        return set()

    def sized(self, values: Values) -> Self:
        own: dict[str, Any] = {name: values[name] for name in self.SIZES if name in values}
        return replace(self, **own) if own else self

    def resolved(self, values: Values, earlier: Earlier) -> Self:
        """With these typed sizes, and wherever its references now put it."""
        return self.sized(values)

    def steps(self, earlier: Earlier) -> tuple[Step, ...]:
        """The shapes that it adds and cuts, once it is resolved. Raises Free2CADError if it cannot be
        made."""
        raise NotImplementedError

    @property
    def is_loose(self) -> bool:
        """Whether it has plain numbers only."""
        return False

    def attached(self, earlier: Earlier) -> Self:
        """With references inferred from where it is. This runs once, and never during an edit."""
        return self

    def loosened(self, outcome: Outcome) -> Self:
        """A resolved operation without its references, to be attached somewhere else."""
        return self

    def upright(self) -> Self:
        """A loose operation described as one would make it, where a mirror has left it flipped."""
        return self

    def goes_with(self, members: set[str]) -> bool:
        """Whether it stands on these operations, and so is repeated along with them."""
        return False

    def refers_to(self) -> set[str]:
        """The ids of all that it needs."""
        nodes = (formulas.parse(text) for _, text in self.typed if isinstance(text, str))
        return {name.operation for node in nodes for name in formulas.names_in(node)} - {""}

    def with_typed(self, changes: dict[str, Typed | None]) -> Self:
        """None makes a size untyped."""
        typed = dict(self.typed) | changes
        return replace(
            self, typed=tuple((name, value) for name, value in sorted(typed.items()) if value is not None)
        )

    def with_size(self, name: str, value: Typed, now: Self, earlier: Earlier) -> Self:
        """After the user types a size. `now` is this operation, resolved."""
        return self.with_typed({name: value})

    def with_option(self, name: str, value: Any, now: Self, earlier: Earlier) -> Self:
        return replace(self, **{name: value})

    def transformed(self, matrix: np.ndarray) -> Self:
        """Under a 4x4 matrix that moves, turns, mirrors or scales evenly."""
        scale = scale_of(matrix)
        changes: dict[str, Any] = {
            name: getattr(self, name) * scale for name in self.SIZES if SIZES[name].unit == "length"
        }
        for name, value in vars(self).items():
            if isinstance(value, Plane):
                changes[name] = value.transformed(matrix)
            elif isinstance(value, Profile) and scale != 1:
                changes[name] = Profile.of(placed(loop, scale) for loop in value.loops)
            elif name == "at":
                changes[name] = tuple(vector(moved(np.array(point), matrix)) for point in value)
        typed = tuple((name, scaled(value, scale, _is_length(name))) for name, value in self.typed)
        return replace(self, **changes, typed=typed)


def scale_of(matrix: np.ndarray) -> float:
    scale = abs(float(np.cbrt(np.linalg.det(matrix[:3, :3]))))
    return 1.0 if abs(scale - 1) < 1e-12 else scale


def _is_length(name: str) -> bool:
    size = size_of_name(name)
    return size is not None and size.unit == "length"


def scaled(value: Typed, factor: float, is_length: bool) -> Typed:
    if not isinstance(value, str):
        return value * factor if is_length else value
    return (
        formulas.text_of(formulas.scaled(formulas.parse(value), factor)) if factor != 1 and value else value
    )
