"""Build the Blender extension: a zip with every wheel inside, by default for this platform and Python."""

from __future__ import annotations

import argparse
from pathlib import Path

from bundle.archive import build
from bundle.targets import NUMPY, PLATFORMS, ROOT, Target, all_targets, running


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--platform", choices=PLATFORMS, default=running().platform)
    add("--python", choices=NUMPY, default=running().python, help="3.11: Blender 4.5 and 5.0; 3.13: from 5.1")
    add("--all", action="store_true", help="every platform and Python")
    add("--cuda", action="store_true", help="the NVIDIA edition, on onnxruntime-gpu")
    add("--out", type=Path, default=ROOT / "dist", metavar="FOLDER")
    options = parser.parse_args()
    targets = (
        all_targets(options.cuda) if options.all else [Target(options.platform, options.python, options.cuda)]
    )
    for target in targets:
        if not target.exists:
            parser.error(f"there is no zip for {target.name}; choose another --platform or --python")
        path = build(target, options.out)
        print(f"{path} ({path.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
