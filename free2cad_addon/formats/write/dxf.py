"""Loops as DXF, in millimetres."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from ...cad.profile import Circle, Loop, sides_of
from ..files import MILLIMETRES


def dxf(loops: Sequence[Loop]) -> bytes:
    document = _ezdxf().new("R2010", units=_ezdxf().units.MM)
    page = document.modelspace()
    for loop in loops:
        if isinstance(loop, Circle):
            page.add_circle(np.multiply(loop.centre, MILLIMETRES).tolist(), loop.radius * MILLIMETRES)
        else:
            sides = sides_of(loop)
            corners = np.column_stack([sides.corners() * MILLIMETRES, sides.bulges])
            page.add_lwpolyline(corners.tolist(), format="xyb", close=True)
    import_module("ezdxf.zoom").extents(page, factor=1.2)
    text = io.StringIO()
    document.write(text)
    return document.encode(text.getvalue())


@cache
def _ezdxf() -> ModuleType:
    """On import, ezdxf lists the system's fonts into the user's home. It is shown an empty list instead."""
    before = os.environ.get("XDG_CACHE_HOME")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ezdxf").mkdir()
        Path(folder, "ezdxf", "font_manager_cache.json").write_text('{"version": 2, "font-faces": []}')
        os.environ["XDG_CACHE_HOME"] = folder
        try:
            return import_module("ezdxf")
        finally:
            del os.environ["XDG_CACHE_HOME"]
            os.environ.update({} if before is None else {"XDG_CACHE_HOME": before})
