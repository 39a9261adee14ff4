"""Fetch a zip's wheels with pip, which checks each against its pinned hash.

To change a version, edit it in `pins/` and run `python -m bundle.wheels`, which renews the hashes.
"""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from .targets import PLATFORMS, ROOT, Target, all_targets

PINS = Path(__file__).parent / "pins"
CACHE = ROOT / "wheels"


def pin_files(target: Target) -> list[Path]:
    edition = ("cuda" if target.cuda else "standard") + "-old-cpp-runtime" * target.old_cpp_runtime
    return [PINS / "common.txt", PINS / f"{edition}.txt"]


def fetch(target: Target) -> list[Path]:
    """Wheels fetched before are used again, if their hashes are still the pinned ones."""
    folder, pins = CACHE / target.name, "".join(path.read_text() for path in pin_files(target))
    wheels = sorted(folder.glob("*.whl"))
    if len(wheels) != len(_versions(pins)) or not all(digest(wheel) in pins for wheel in wheels):
        shutil.rmtree(folder, ignore_errors=True)
        _download(
            target, folder, ["--require-hashes", *(f"--requirement={path}" for path in pin_files(target))]
        )
    return sorted(folder.glob("*.whl"))


def digest(wheel: Path) -> str:
    return hashlib.sha256(wheel.read_bytes()).hexdigest()


def _versions(pins: str) -> list[str]:
    return re.findall(r"^[\w-]+==\S+", pins, re.MULTILINE)


def _download(target: Target, folder: Path, what: list[str]) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += [f"--python-version={target.python}", f"--dest={folder}"]
    command += [f"--platform={tag}" for tag in PLATFORMS[target.platform]]
    if subprocess.run([*command, *what]).returncode:
        sys.exit(f"pip could not fetch the wheels for {target.name}.")


def renew_hashes() -> None:
    for path in sorted(PINS.glob("*.txt")):
        text, hashes = path.read_text(), defaultdict(set)
        targets = all_targets(cuda=path.stem.startswith("cuda"))
        for target in (target for target in targets if path in pin_files(target)):
            with tempfile.TemporaryDirectory() as folder:
                _download(target, Path(folder), _versions(text))
                for wheel in Path(folder).iterdir():
                    hashes["==".join(wheel.name.lower().split("-")[:2]).replace("_", "-")].add(digest(wheel))
        lines = re.findall(r"^#.*", text, re.MULTILINE)
        lines += [" \\\n    --hash=sha256:".join([pin, *sorted(hashes[pin])]) for pin in sorted(hashes)]
        path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    renew_hashes()
