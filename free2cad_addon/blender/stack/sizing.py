"""Set Size on a part, with its readings, its strokes and the view."""

from __future__ import annotations

import math

import bpy
import numpy as np
from mathutils import Matrix

from ...cad import edits, sizing
from ...cad.geometry import moved, scaling
from ...errors import Free2CADError
from ...sketch.polyline import norms
from .. import parts
from ..pen import strokes, views
from . import editing, own_mesh, records, store

AXES = ("X", "Y", "Z")


def current(part: bpy.types.Object, name: str) -> float:
    """The overall size along "X", "Y" or "Z", or a size of the active operation; 0 if it has none."""
    if name in AXES:
        axis = AXES.index(name)
        return sizing.overall(store.result_of(part), axis) * float(
            f"{norms(own_mesh.to_world(part)[:3, axis]):.6g}"
        )
    return editing.value_of(parts.active_entry(part), name.lower()) or 0.0


def set_size(part: bpy.types.Object, name: str, size: float, step: float) -> float:
    """Returns the factor by which the part grew, about the origin of its program."""
    result, now, index = editing.begin(part, 0), current(part, name), parts.index_of(parts.active_entry(part))
    if not now:
        raise Free2CADError("The active operation has no such dimension. Choose another.")
    factor = 1.0 if math.isclose(size, now, rel_tol=1e-7) else editing.as_typed(size) / now
    if part.free2cad.on_mesh and factor != 1:
        raise Free2CADError("This part is built on your own mesh. Scale the object instead.")
    if name in AXES:
        program, wanted = result.program, sizing.overall(result, AXES.index(name)) * factor
        factor = factor if factor == 1 else sizing.factor_for(result, AXES.index(name), wanted)
    else:
        program = edits.set_size(
            result, index, name.lower(), factor * result.outcomes[index].sizes[name.lower()]
        )
    program = program if factor == 1 else sizing.scaled(program, factor)
    if step:
        program = sizing.rounded(program, editing.as_typed(step) / editing.scale_of(part))
        if name in AXES:
            program = sizing.restored(program, AXES.index(name), wanted, result.segments)
    store.write(part, program)
    for entry in part.free2cad.operations:
        records.store_readings(
            entry, [each.transformed(scaling(factor)) for each in records.readings_of(entry)]
        )
    part.free2cad.drawn_at = (np.reshape(part.free2cad.drawn_at[:], (4, 4)) @ scaling(1 / factor)).ravel()
    return factor


def scale_surroundings(context: bpy.types.Context, part: bpy.types.Object, factor: float) -> None:
    """Scale the part's strokes and the view as the part was, so that nothing seems to move."""
    if factor == 1:
        return
    pivot, matrix = own_mesh.to_world(part)[:3, 3], scaling(factor)
    matrix[:3, 3] = (1 - factor) * pivot
    for pencil in parts.sketches_of(context.scene, part):
        pencil.matrix_world = Matrix(matrix.tolist()) @ pencil.matrix_world
    strokes.Annotations(context.scene).transform(parts.uid_of(part), matrix)
    for viewport in views.viewports(context)[:1]:
        viewport.data.view_location = moved(np.array(viewport.data.view_location), matrix)
        viewport.data.view_distance *= factor
    context.view_layer.update()
    views.fit_clipping(context, part.dimensions.length or 1.0)
