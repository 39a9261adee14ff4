"""The program: variables and a list of operations, from which every mesh and modifier is derived."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

from . import formulas
from .geometry import Mesh
from .operation import Operation
from .parameters import Unit

MAX_OPERATIONS = 1_000
MAX_VARIABLES = 200


@dataclass(frozen=True)
class Variable:
    name: str
    value: float  # with a formula, the last good value
    unit: Unit = "length"
    formula: str = ""  # over other variables
    typed: bool = True  # False while it is as the parser found it, so that Set Size scales it


@dataclass(frozen=True)
class Program:
    operations: tuple[Operation, ...] = ()
    base: Mesh | None = None  # the user's own closed mesh, which the operations then work on
    variables: tuple[Variable, ...] = ()

    def with_operation(self, index: int, operation: Operation) -> Program:
        return replace(self, operations=(*self.operations[:index], operation, *self.operations[index + 1 :]))

    def ids(self) -> set[str]:
        """Those in use, and those of deleted operations that are still referred to."""
        return {name for each in self.operations for name in (each.id, *each.refers_to())}


def new_id(operation: Operation, taken: Collection[str]) -> str:
    """A name for formulas and references to know it by, whatever it is called later."""
    plain = unicodedata.normalize("NFKD", operation.name).encode("ascii", "ignore").decode().lower()
    stem = "_".join(re.findall("[a-z0-9]+", plain))[:30]
    stem = stem if formulas.is_name(stem) else operation.KIND
    return next(name for n in range(1, len(taken) + 2) if (name := stem + f"_{n}" * (n > 1)) not in taken)
