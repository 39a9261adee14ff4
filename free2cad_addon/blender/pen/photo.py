"""The picture that a sketch was traced from, shown behind its strokes."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import bpy
import numpy as np
from mathutils import Matrix

from ...sketch.camera import Camera
from ...sketch.polyline import norms
from . import views

if TYPE_CHECKING:
    from ...sketch.tracing import Tracing

INK = (0.9, 0.12, 0.0)  # shows on paper, and is not taken for the pen's own line
OPACITY = 0.6


def show_behind(pencil: bpy.types.Object, tracing: Tracing, camera: Camera, name: str) -> None:
    """As a reference image on the strokes' plane. It is packed into the .blend, and moves with the sketch."""
    picture, file = tracing.backdrop(), io.BytesIO()
    picture.save(file, "jpeg", quality=88)
    image = bpy.data.images.new(name, *picture.size)
    image.pack(data=file.getvalue(), data_len=file.tell())
    image.source = "FILE"

    width, height = tracing.sketch.size
    middle, side = views.lift(camera, np.array([[width / 2, height / 2], [width, height / 2]]), np.zeros(3))
    placement = Matrix(views.axes_of(camera, camera.back).T.tolist()).to_4x4()
    placement.translation = middle
    photo = bpy.data.objects.new(f"{name} Photo", None)
    photo.empty_display_type, photo.data, photo.empty_image_depth = "IMAGE", image, "BACK"
    photo.empty_display_size = 2 * float(norms(side - middle)) * max(width, height) / width
    photo.use_empty_image_alpha, photo.color[3] = True, OPACITY
    photo.show_empty_image_only_axis_aligned = True  # from any other side it would only be in the way
    photo.parent, photo.matrix_basis, photo.hide_select = pencil, placement, True
    pencil.users_collection[0].objects.link(photo)
    pencil.data.materials[0].grease_pencil.color = (*INK, 1.0)
