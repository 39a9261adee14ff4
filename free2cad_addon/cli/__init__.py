"""The `free2cad` command."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every result was written and 1 for bad input; exits with 2 for bad usage."""
    # Before NumPy loads: its threads cost start-up time, and a batch has a process for each core anyway.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from .arguments import parse_arguments
    from .batch import run_all

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show is no error
    try:
        return run_all(*parse_arguments(arguments))
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
