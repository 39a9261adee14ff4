"""Build the Windows zips, and install and use each in Windows's own Python and bpy.

    python -m bundle.windows [--blender 4.5] [--cuda]

It needs micromamba, which fetches that Python and the C++ runtime, and on Linux Wine and binutils.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .archive import build
from .targets import ROOT, Target

WINE = [] if sys.platform == "win32" else ["wine"]
SECONDS = 900  # before a run counts as hung


@dataclass(frozen=True)
class Blender:
    python: str
    numpy: str
    cpp_runtime: str  # the one that its installer brings; the bpy wheel leaves it out


BLENDERS = {
    "4.5": Blender("3.11", "1.26", "vs2015_runtime=14.29.30139=h890b9b1_7"),
    "5.2": Blender("3.13", "2.3", "vc14_runtime=14.44"),
}


def set_up(version: str, folder: Path) -> None:
    blender, finished = BLENDERS[version], folder / "finished"
    if finished.exists() and finished.read_text() == repr(blender):
        return
    print(f"Setting up Blender {version} in {folder} ...", flush=True)
    create = ["micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", "--platform=win-64"]
    subprocess.run([*create, f"--prefix={folder / 'python'}", f"python={blender.python}"], check=True)
    subprocess.run([*create, f"--prefix={folder / 'cpp'}", "--no-deps", blender.cpp_runtime], check=True)
    for pattern in ("msvcp140*.dll", "vcruntime140*.dll"):
        for library in (folder / "cpp").glob(pattern):
            (folder / "python" / library.name).unlink(missing_ok=True)  # a hard link into micromamba's cache
            shutil.copy(library, folder / "python")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
    install += ["--platform=win_amd64", f"--python-version={blender.python}", "--ignore-requires-python"]
    install += [f"--target={folder / 'python/Lib/site-packages'}"]
    subprocess.run([*install, f"bpy=={version}.*", f"numpy=={blender.numpy}.*"], check=True)
    if WINE:
        _set_up_wine(folder)
    finished.write_text(repr(blender))


def _set_up_wine(folder: Path) -> None:
    """Makes up for two parts of Windows 10 that Wine 8 lacks."""
    subprocess.run([*WINE, "winecfg", "-v", "win10"], env=_environment(folder), check=True)
    (folder / "python/DLLs/_wmi.pyd").unlink(missing_ok=True)  # it aborts; Python's `platform` does without
    library = folder / "wine/drive_c/windows/system32/bcryptprimitives.dll"  # Rust's random numbers, in resvg
    if not library.exists():
        exports = folder / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        subprocess.run(["ld", "-m", "i386pep", "--shared", "--entry=0", "-o", library, exports], check=True)


def works(zip_path: Path, folder: Path) -> bool:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        paths = [ROOT / "tests/use_installed_zip.py", zip_path, scratch]
        run = subprocess.run(
            [*WINE, folder / "python/python.exe", "-I", *(f"{'Z:' * bool(WINE)}{path}" for path in paths)],
            env=_environment(folder),
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=SECONDS,
        )
    for line in run.stdout.replace("\0", "").splitlines():  # ONNX Runtime logs in UTF-16
        if not line.startswith("Failed to remove: "):  # Blender, of each loaded library, on disabling
            print(line)
    print(f"{zip_path.name}: {f'FAILED with status {run.returncode}' if run.returncode else 'works'}\n")
    return run.returncode == 0


def _environment(folder: Path) -> dict[str, str]:
    # Wine's stand-ins for the C++ runtime would hide the very crashes that this looks for.
    native = ",".join(["ucrtbase", *(library.stem for library in (folder / "cpp").glob("*140*.dll"))])
    return os.environ | {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": f"{native}=n,b;winedbg.exe,mscoree,mshtml=d",  # and no dialogs
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--blender", choices=BLENDERS, action="append", help="default: both")
    add("--cuda", action="store_true", help="the NVIDIA edition")
    add("--folder", type=Path, default=ROOT / "build/windows", help="keeps the set-up, 2 GB for each Blender")
    options = parser.parse_args()
    if missing := [program for program in ("micromamba", *WINE) if not shutil.which(program)]:
        parser.error(f"install {' and '.join(missing)} first")
    results = []
    for version in options.blender or BLENDERS:
        folder = options.folder.resolve() / version
        set_up(version, folder)
        results.append(
            works(build(Target("windows-x64", BLENDERS[version].python, options.cuda), folder), folder)
        )
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
