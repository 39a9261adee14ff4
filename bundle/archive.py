"""Pack the add-on, its wheels and their licences into an extension zip."""

from __future__ import annotations

import json
import re
import tomllib
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from .targets import ROOT, Target
from .wheels import fetch

PACKAGE = ROOT / "free2cad_addon"
KEPT = Path(__file__).parent / "licences"
SHIPPED = {".py", ".onnx", ".json"}
SHELL_ONLY = {"cli", "__main__.py"}
LICENCE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)


def build(target: Target, folder: Path) -> Path:
    wheels = fetch(target)
    manifest = (ROOT / "blender_manifest.toml").read_text()
    listed = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels], indent=4)
    manifest = f'platforms = ["{target.platform}"]\nwheels = {listed}\n\n{manifest}'
    contents = {"blender_manifest.toml": manifest.encode(), "LICENSE": (ROOT / "LICENSE").read_bytes()}
    for path in sorted(PACKAGE.rglob("*")):
        inside = path.relative_to(PACKAGE)
        if path.suffix in SHIPPED and inside.parts[0] not in SHELL_ONLY:
            contents[inside.as_posix()] = path.read_bytes()
    for wheel in wheels:
        contents |= {f"wheels/{wheel.name}": wheel.read_bytes(), **_licences(wheel)}

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"free2cad-{tomllib.loads(manifest)['version']}-{target.name}.zip"
    with ZipFile(path, "w") as archive:
        for name, data in contents.items():
            entry = ZipInfo(name)  # undated, so that the same sources give the same zip
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, ZIP_STORED if name.endswith(".whl") else ZIP_DEFLATED)
    return path


def _licences(wheel: Path) -> dict[str, bytes]:
    """The wheel's own licence files, and those kept here for what it leaves out."""
    package = wheel.name.split("-")[0]
    texts = {
        path.name: path.read_bytes() for path in KEPT.glob("*/*") if package.startswith(path.parent.name)
    }
    with ZipFile(wheel) as archive:
        for name in archive.namelist():
            path = PurePosixPath(name)
            if LICENCE.search(path.name) and path.suffix not in SHIPPED and not name.endswith("/"):
                texts["-".join(path.parts[1:]).removeprefix("licenses-")] = archive.read(name)
    return {f"licences/{package}/{name}": texts[name] for name in sorted(texts)}
