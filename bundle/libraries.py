"""Faults in the compiled libraries inside a wheel, found by reading them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePosixPath
from zipfile import ZipFile

VENDORED = re.compile(r"(?:\.libs|\.dylibs|/platlib)/(?:lib)?([a-z+]+)[^/]*\.(?:so|dylib|dll)[\d.]*$", re.I)


def crashing_on_old_cpp_runtime(wheel: ZipFile) -> Iterator[str]:
    """Since Visual C++ 14.40 a mutex is set up without calling the runtime, and older runtimes crash on it.

    A library that brings its own runtime, named with a hash, never meets Blender's.
    """
    for name in wheel.namelist():
        if name.endswith((".pyd", ".dll")):
            data = wheel.read(name)
            unprepared = b"_Mtx_lock\0" in data and b"_Mtx_init_in_situ\0" not in data
            if unprepared and not re.search(rb"msvcp140-[0-9a-f]+\.dll", data):
                yield PurePosixPath(name).name


def unlicensed(wheel: ZipFile, texts: str) -> list[str]:
    """Other projects' libraries that were copied into the wheel, and that its licence texts do not name."""
    words = {word.removeprefix("lib") for word in re.findall(r"[a-z+]+\*?", texts.lower())}
    copied = {found[1] for name in wheel.namelist() if (found := VENDORED.search(name))}
    return sorted(name for name in copied if not any(fnmatch(name.lower(), word) for word in words))
