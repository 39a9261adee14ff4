"""Free2CAD: freehand drawings to editable CAD solids, and back.

The public names load on first use, so that enabling the add-on is instant and the API works without bpy.
"""

from __future__ import annotations

import os
import platform
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this when it is imported

OLDEST_MACOS = 14  # what the ONNX Runtime and SciPy wheels are built for

_HOMES = {
    "Free2CADError": ".errors",
    "Camera": ".sketch.camera",
    "Sketch": ".sketch.sketch",
    "Program": ".cad.program",
    "Model": ".parsing.model",
    "parse": ".parsing.parse",
    "search": ".parsing.parse",
    "Mesh": ".cad.geometry",
    "Drawing": ".drawing.draw",
    "draw": ".drawing.draw",
    "draw_views": ".drawing.draw",
    "read_sketch": ".formats.read",
    "read_program": ".formats.read",
    "read_mesh": ".formats.read",
    "export": ".formats.write",
    "write_sketch": ".formats.write",
}
__all__ = ["register", "unregister", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def register() -> None:
    # Blender refuses a zip for another processor, but does not look at the system's version.
    if (macos := platform.mac_ver()[0]) and int(macos.split(".")[0]) < OLDEST_MACOS:
        raise RuntimeError(f"Free2CAD needs macOS {OLDEST_MACOS} or later, and this is macOS {macos}.")
    import_module(".blender", __name__).register()


def unregister() -> None:
    import_module(".blender", __name__).unregister()
