"""Write a program as a .blend file that holds an editable part."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import bpy
import numpy as np

from ..cad.program import Program
from ..errors import Free2CADError
from ..formats.files import replacing
from . import is_registered, register, unregister
from .stack import store


def save_blend(program: Program, path: str | PathLike[str]) -> None:
    """The part gets a scene of its own, so whatever Blender has open is left as it was."""
    ours = not is_registered()
    if ours:
        register()
    before = set(bpy.data.user_map())
    try:
        scene = bpy.data.scenes.new("Free2CAD")
        part = store.create(scene.collection, program, np.eye(4))
        scene.view_layers[0].update()
        if part.dimensions.length < 1:
            scene.unit_settings.length_unit = "MILLIMETERS"
        scene.view_layers[0].objects.active = part
        part.select_set(True, view_layer=scene.view_layers[0])
        with replacing(Path(path)) as scratch:
            bpy.data.libraries.write(str(scratch), {scene}, compress=True)
            _read_back(scratch)
    except RuntimeError as error:
        raise Free2CADError(f"Cannot write {path}: {str(error).strip()}") from error
    finally:
        bpy.data.batch_remove(set(bpy.data.user_map()) - before)
        if ours:
            unregister()  # or bpy 4.5 hangs at exit


def _read_back(path: Path) -> None:
    """Blender reports success for a file that a full disk has cut short."""
    try:
        with bpy.data.libraries.load(str(path)):
            pass
    except OSError as error:
        raise OSError("it was cut short, so the disk may be full") from error
