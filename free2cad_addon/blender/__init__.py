"""Free2CAD inside Blender: the only package that uses bpy.

The modules imported here need neither NumPy nor the parser, so enabling the add-on is instant; they import
the others when a user does something.
"""

from __future__ import annotations

import bpy

from . import handlers, operators
from .pen.settings import SketchSettings
from .preferences import Preferences
from .stack import properties
from .ui import panels, viewport

CLASSES = (
    *properties.CLASSES,
    SketchSettings,
    Preferences,
    *operators.CLASSES,
    *panels.CLASSES,
    *viewport.CLASSES,
)
HOOKED = (panels, viewport, handlers)


def is_registered() -> bool:
    return bool(properties.Part.is_registered)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Object.free2cad = bpy.props.PointerProperty(type=properties.Part)
    bpy.types.Object.free2cad_sketch = bpy.props.PointerProperty(type=SketchSettings)
    bpy.types.Scene.free2cad_round = bpy.props.BoolProperty(
        name="Round Numbers",
        description="Give what is drawn round sizes in the scene's units. Off keeps them as drawn",
        default=True,
        options=set(),
    )
    for module in HOOKED:
        module.register()


def unregister() -> None:
    for module in reversed(HOOKED):
        module.unregister()
    del bpy.types.Object.free2cad, bpy.types.Object.free2cad_sketch, bpy.types.Scene.free2cad_round
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
