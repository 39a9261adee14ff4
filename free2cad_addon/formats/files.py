"""Reading a file within a limit, and replacing one without ever leaving half of it."""

from __future__ import annotations

import json
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import Free2CADError
from ..sketch.sketch import MAX_POINTS, MAX_STROKES

MILLIMETRES = 1000.0  # to the metre: programs are in metres, and mesh and CAD files in millimetres
MAX_JSON_BYTES = 200_000_000


def ending_of(path: str | os.PathLike[str], endings: Sequence[str], verb: str) -> str:
    ending = Path(path).suffix.lower()
    if ending not in endings:
        raise Free2CADError(
            f"Cannot {verb} {Path(path).name!r}: use a name that ends in {', '.join(endings)}."
        )
    return ending


def need_opencascade() -> None:
    if find_spec("OCP") is None:
        raise Free2CADError("STEP needs OpenCascade. Install Free2CAD with its [step] extra.")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if size > limit:
            raise Free2CADError(f"The file has {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise Free2CADError(f"Cannot read the file: {error.strerror}.") from error
    if not data:
        raise Free2CADError("The file is empty.")
    return data


def read_json(path: Path) -> Any:
    data = read_bytes(path, MAX_JSON_BYTES)
    # Every point is a list, so counting brackets refuses a huge file long before decoding it would.
    if data.count(b"[") > MAX_POINTS + MAX_STROKES + 10:
        raise Free2CADError(f"The file has too many points; the limit is {MAX_POINTS:,}.")
    try:
        return json.loads(data)
    except RecursionError as error:
        raise Free2CADError("The JSON is nested too deeply.") from error
    except ValueError as error:
        raise Free2CADError(f"The file is not valid JSON, or is cut short: {error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which takes `path`'s place only if all goes well."""
    target = Path(os.path.realpath(path))  # write through a link
    # Not from tempfile: on Windows its files stay private, and it retries for ever in a locked folder.
    scratch = target.parent / f".free2cad-{secrets.token_hex(6)}{path.suffix}"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise Free2CADError(f"Cannot write {path}: it is read-only, or is not a file.")
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written)  # some disks say only now that they are full
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as error:
        raise Free2CADError(f"Cannot write {path}: {error.strerror or str(error).strip()}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
