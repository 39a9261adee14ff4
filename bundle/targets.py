"""The platforms and Pythons that there are zips for."""

from __future__ import annotations

import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from free2cad_addon import OLDEST_MACOS

ROOT = Path(__file__).resolve().parent.parent

# Blender's name for each platform, and the wheel tags that run on the oldest system that the zip supports.
PLATFORMS = {
    "linux-x64": [*(f"manylinux_2_{minor}_x86_64" for minor in range(28, 16, -1)), "manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": [f"macosx_{OLDEST_MACOS}_0_arm64"],
}
# Each Python, and the oldest NumPy that a Blender ships with it: 4.5 and 5.0, 5.1 and later, and Debian's.
NUMPY = {"3.11": "1.26.4", "3.13": "2.2.0", "3.14": "2.4.6"}


@dataclass(frozen=True)
class Target:
    platform: str
    python: str
    cuda: bool = False

    @property
    def name(self) -> str:
        return f"{self.platform}-py{self.python.replace('.', '')}{'-cuda' * self.cuda}"

    @property
    def old_cpp_runtime(self) -> bool:
        """On Windows, Blender 4.5 and 5.0 bring Visual C++ 14.29, and every library they load gets that."""
        return (self.platform, self.python) == ("windows-x64", "3.11")

    @property
    def exists(self) -> bool:
        """There is no CUDA on a Mac."""
        return (
            self.platform in PLATFORMS
            and self.python in NUMPY
            and not (self.cuda and "macos" in self.platform)
        )


def all_targets(cuda: bool) -> list[Target]:
    targets = [Target(system, python, cuda) for system in PLATFORMS for python in NUMPY]
    return [target for target in targets if target.exists]


def running() -> Target:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    machine = {"x86_64": "x64", "AMD64": "x64"}.get(platform.machine(), platform.machine())
    return Target(f"{system}-{machine}", "{}.{}".format(*sys.version_info))
