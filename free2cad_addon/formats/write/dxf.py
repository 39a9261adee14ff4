"""One operation's profile as DXF, in millimetres, in its plane's own coordinates."""

from __future__ import annotations

import io

import numpy as np
from ezdxf import units, zoom
from ezdxf.filemanagement import new

from ...cad.profile import Circle, Profile
from ..files import MILLIMETRES


def dxf(profile: Profile) -> bytes:
    document = new("R2010", units=units.MM)
    page = document.modelspace()
    for loop in profile.loops:
        if isinstance(loop, Circle):
            page.add_circle(np.multiply(loop.centre, MILLIMETRES).tolist(), loop.radius * MILLIMETRES)
        else:
            corners = np.column_stack([loop.corners() * MILLIMETRES, loop.bulges])
            page.add_lwpolyline(corners.tolist(), format="xyb", close=True)
    zoom.extents(page, factor=1.2)
    text = io.StringIO()
    document.write(text)
    return document.encode(text.getvalue())
