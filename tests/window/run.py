"""Run one of this folder's scripts in a real Blender window, with the extension's zip installed.

    python tests/window/run.py walkthrough dist/free2cad-*-py313.zip OUT -- blender

Screenshots and saved files go to OUT. This needs ImageMagick, and `xvfb-run` if there is no display.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("script", choices=["everyday", "editing", "walkthrough", "jobs"])
    parser.add_argument("zip", type=Path, help="built for that Blender's Python")
    parser.add_argument("out", type=Path)
    parser.add_argument("blender", nargs="+", help="the command that starts Blender")
    parser.add_argument("--seen-as", help="the path of OUT inside Blender's container, if it runs in one")
    parser.add_argument(
        "--only", default="", help="run just these functions of the script, such as bracket,prop"
    )
    options = parser.parse_args()
    if not os.environ.get("DISPLAY"):
        os.execvp("xvfb-run", ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", sys.executable, *sys.argv])

    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    for path in HERE.glob("*.py"):
        shutil.copy(path, out)
    shutil.copy(options.zip, out / "extension.zip")
    for leftover in (out / "passed", *out.glob("*.request")):
        leftover.unlink(missing_ok=True)
    start = f"import sys; sys.path.append({options.seen_as or str(out)!r}); import driver; "
    start += f"driver.start({options.script!r}, {options.only!r})"
    command = [
        *options.blender,
        "--factory-startup",
        "--enable-event-simulate",
        "-p",
        "0",
        "0",
        "1400",
        "900",
    ]
    command, log = [*command, "--python-expr", start], out / "blender.log"
    with log.open("w") as file, subprocess.Popen(command, cwd=out, stdout=file, stderr=file) as blender:
        while blender.poll() is None:
            for request in out.glob("*.request"):  # Blender's own screenshots are black under Xvfb
                subprocess.run(["import", "-window", "root", request.with_suffix(".png")], check=True)
                request.unlink()
            time.sleep(0.2)
    print(text := log.read_text())
    # Blender only prints an error in a panel, a handler or an overlay, and carries on.
    return 0 if blender.returncode == 0 and (out / "passed").exists() and "Traceback" not in text else 1


if __name__ == "__main__":
    sys.exit(main())
