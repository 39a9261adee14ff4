"""JPEG, PNG and WebP in."""

from __future__ import annotations

import warnings
from typing import BinaryIO

from PIL import Image

from ...errors import Free2CADError

MAX_PIXELS = 100_000_000
_TOO_LARGE = f"The picture has over {MAX_PIXELS // 10**6} megapixels. Scale it down."


def opened(file: BinaryIO) -> Image.Image:
    """The picture with only its header read, if it is of a size that may be decoded."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of large pictures, and of damaged tags
            picture = Image.open(file, formats=("JPEG", "PNG", "WEBP", "GIF"))
    except Image.DecompressionBombError as error:
        raise Free2CADError(_TOO_LARGE) from error
    except (OSError, ValueError) as error:
        raise Free2CADError("The picture is damaged, or is not a JPEG, PNG or WebP.") from error
    if picture.width * picture.height > MAX_PIXELS:
        raise Free2CADError(_TOO_LARGE)
    return picture
