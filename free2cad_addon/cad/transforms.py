"""Whole programs moved, turned, scaled and mirrored."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .geometry import transformed_mesh
from .operation import scale_of, scaled
from .program import Program


def transformed_program(program: Program, matrix: np.ndarray) -> Program:
    """Under a 4x4 matrix that scales evenly. One that mirrors needs the program resolved."""
    scale = scale_of(matrix)
    variables = tuple(
        replace(
            each,
            value=each.value * scale ** (each.unit == "length"),
            formula=str(scaled(each.formula, scale, True)),
        )
        for each in program.variables
    )
    base = program.base and transformed_mesh(program.base, matrix)
    return Program(tuple(operation.transformed(matrix) for operation in program.operations), base, variables)
