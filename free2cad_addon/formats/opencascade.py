"""OpenCascade in a child process, where a crash or a hang costs the user nothing."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import Free2CADError
from .files import need_opencascade


def run_opencascade(arguments: Sequence[str | Path], seconds: float, given: bytes = b"") -> tuple[bool, str]:
    """Run Python with these arguments. Returns whether it ended well and in time, and all that it printed."""
    need_opencascade()
    try:
        done = subprocess.run(
            [sys.executable, "-P", *arguments],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # where Blender put the wheels
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = (error.output or b"").decode(errors="replace")
        if loading := re.search(r"ImportError: (.*)", said):
            raise Free2CADError(f"OpenCascade cannot load: {loading[1].strip()}") from error
        return False, said
    return True, done.stdout.decode(errors="replace")
