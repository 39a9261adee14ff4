"""JPEG, PNG and WebP in."""

from __future__ import annotations

import io
import warnings
from typing import TYPE_CHECKING

from PIL import Image, ImageOps

from ...errors import Free2CADError

if TYPE_CHECKING:
    from ...sketch.tracing import Tracing

MAX_PIXELS = 100_000_000
_TOO_LARGE = f"The picture has over {MAX_PIXELS // 10**6} megapixels. Scale it down."


def read_picture(data: bytes) -> Tracing:
    picture = opened(data)
    from ...sketch.tracing import MOST_PIXELS, trace  # SciPy is slow to load, and a refusal is quick

    scale = MOST_PIXELS / max(picture.size)
    picture.draft(
        None, (int(picture.width * scale) + 1, int(picture.height * scale) + 1)
    )  # JPEG decodes small
    try:
        with warnings.catch_warnings(action="ignore"):
            ImageOps.exif_transpose(picture, in_place=True)
    except (OSError, ValueError, SyntaxError) as error:
        raise Free2CADError("The picture is damaged, or is cut short.") from error
    return trace(picture)


def opened(data: bytes) -> Image.Image:
    """The picture with only its header read, if it is of a size that may be decoded."""
    if data[4:8] == b"ftyp":
        raise Free2CADError(
            "HEIC and AVIF pictures cannot be read. Export it as JPEG from Photos or Preview, or set the "
            "iPhone's Settings > Camera > Formats to Most Compatible."
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of large pictures, and of damaged tags
            picture = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP", "GIF"))
    except Image.DecompressionBombError as error:
        raise Free2CADError(_TOO_LARGE) from error
    except (OSError, ValueError) as error:
        raise Free2CADError("The picture is damaged, or is not a JPEG, PNG or WebP.") from error
    if picture.width * picture.height > MAX_PIXELS:
        raise Free2CADError(_TOO_LARGE)
    return picture
