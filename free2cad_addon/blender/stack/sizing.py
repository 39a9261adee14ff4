"""Set Size: scale a whole part to one real dimension, around the values that the user has typed."""

from __future__ import annotations

import json
import math

import bpy
import numpy as np
from mathutils import Matrix

from ...cad.program import Program
from ...cad.solid import bounds, build
from ...cad.transforms import moved, scaling, transformed, transformed_program
from ...errors import Free2CADError
from ...sketch.polyline import norms
from .. import parts
from ..pen import strokes, views
from . import dimensions, editing
from . import store as stack
from .dimensions import Dimension, Typed


def current(part: bpy.types.Object, name: str) -> float:
    """The overall size along "X", "Y" or "Z", or a dimension of the active operation; 0 if it has none."""
    if name in "XYZ":
        return _overall(stack.read(part), name) * float(norms(stack.to_world(part)[:3, "XYZ".index(name)]))
    return editing.value_of(parts.active_entry(part), Dimension(name.lower())) or 0.0


def set_size(part: bpy.types.Object, name: str, size: float, step: float) -> float:
    """Returns the factor by which the part grew, about the origin of its program."""
    now, program, entries = current(part, name), stack.read(part), part.free2cad.operations
    if not now:
        raise Free2CADError("The active operation has no such dimension. Choose another.")
    factor = 1.0 if math.isclose(size, now, rel_tol=1e-6) else editing.as_typed(size) / now
    if part.free2cad.on_mesh and factor != 1:
        raise Free2CADError("This part is built on your own mesh. Scale the object instead.")
    typed = editing.typed_values(part, program, dimensions.SIZES + dimensions.PLACES)
    if name in "XYZ":
        factor = _factor_for(program, typed, name, _overall(program, name) * factor)
    else:
        entry, dimension = parts.active_entry(part), Dimension(name.lower())
        index = parts.index_of(entry)
        typed[index, dimension] = factor * (dimensions.measure_in(program, index, dimension) or 0.0)
        entry.typed = json.dumps(list(dict.fromkeys([*editing.typed_in(entry), dimension])))
    program = _scaled(program, typed, factor)
    if step:
        program = _rounded(program, typed, editing.as_typed(step), stack.to_world(part))

    scale = scaling(factor)
    stack.rebase_readings(part)
    for entry in entries:
        entry.basis = stack.encode(transformed(stack.decode(entry.basis), scale))
        readings = map(stack.decode, entry.readings.splitlines())
        stack.store_readings(entry, [transformed(each, scale) for each in readings])
    stack.write(part, program)
    return factor


def _overall(program: Program, axis: str) -> float:
    solid = build(program)
    return 0.0 if solid.is_empty() else float(np.ptp(bounds(solid), axis=0)["XYZ".index(axis)])


def _scaled(program: Program, typed: Typed, factor: float) -> Program:
    if factor == 1:
        return program
    return dimensions.held(transformed_program(program, scaling(factor)), typed)


def _factor_for(program: Program, typed: Typed, axis: str, size: float) -> float:
    """By the secant method, since typed values take no part in the scaling."""
    last, last_size = 1.0, _overall(program, axis)
    factor = size / last_size
    for _ in range(8):
        reached = _overall(_scaled(program, typed, factor), axis)
        if math.isclose(reached, size, rel_tol=1e-9):
            return factor
        if math.isclose(reached, last_size, rel_tol=1e-9):
            break
        slope = (reached - last_size) / (factor - last)
        last, last_size, factor = factor, reached, factor + (size - reached) / slope
        if factor <= 0:
            break
    raise Free2CADError(
        f"The values that you typed already decide the size along {axis}. Change those instead."
    )


def _rounded(program: Program, typed: Typed, step: float, matrix: np.ndarray) -> Program:
    for index, operation in enumerate(program.operations):
        keep = [each for owner, each in typed if owner == index]
        margins = [
            (Dimension(near, loop), Dimension(far, loop), Dimension(place, loop))
            for loop in range(len(operation.profile.loops))
            for near, far, place in dimensions.RIVALS
        ]
        for dimension, *rivals in [(each,) for each in dimensions.sizes_of(operation)] + margins:
            value = dimensions.measure_in(program, index, dimension)
            if value is None or any(each in keep for each in (dimension, *rivals)):
                continue
            local_step = step / dimensions.stretch(operation, dimension, matrix)
            if rivals:  # what is centred on its face, or flush with its far side, stays so
                far = dimensions.measure_in(program, index, rivals[0]) or 0.0
                if min(abs(far), abs(far - value)) < 1e-3 * local_step:
                    continue
            steps = round(value / local_step)
            program = dimensions.set_in(
                program, index, dimension, (steps if rivals else max(steps, 1)) * local_step, keep
            )
            keep.append(dimension)
    return program


def scale_surroundings(context: bpy.types.Context, part: bpy.types.Object, factor: float) -> None:
    """Scale the part's strokes and the view as the part was, so that nothing seems to move."""
    if factor == 1:
        return
    pivot, matrix = stack.to_world(part)[:3, 3], scaling(factor)
    matrix[:3, 3] = (1 - factor) * pivot
    for pencil in parts.sketches_of(context.scene, part):
        pencil.matrix_world = Matrix(matrix.tolist()) @ pencil.matrix_world
    strokes.Annotations(context.scene).transform(parts.uid_of(part), matrix)
    for viewport in views.viewports(context)[:1]:
        viewport.data.view_location = moved(np.array(viewport.data.view_location), matrix)
        viewport.data.view_distance *= factor
    context.view_layer.update()
    views.fit_clipping(context, part.dimensions.length or 1.0)
