"""`python -m free2cad_addon` is the `free2cad` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
