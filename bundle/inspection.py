"""Check zips for any platform without running them: python -m bundle.inspection dist/*.zip"""

from __future__ import annotations

import ast
import io
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from packaging.metadata import Metadata
from packaging.tags import compatible_tags, cpython_tags, mac_platforms
from packaging.utils import canonicalize_name, parse_wheel_filename

from free2cad_addon import OLDEST_MACOS

from .libraries import crashing_on_old_cpp_runtime, unlicensed
from .targets import NUMPY, PLATFORMS, Target, all_targets

LIMIT = 200_000_000  # bytes: the most that Blender's extensions platform takes
FROM_BLENDER = {"numpy", "bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf"}
# ONNX Runtime declares these for its converters. Following the imports shows that nothing here loads them.
NEVER_LOADED = {"coloredlogs", "flatbuffers", "packaging", "protobuf", "sympy"}
SYSTEMS = {
    "linux-x64": ("linux", "Linux", "x86_64"),
    "windows-x64": ("win32", "Windows", "AMD64"),
    "macos-arm64": ("darwin", "Darwin", "arm64"),
}


def faults(path: Path) -> list[str]:
    target = next(t for cuda in (False, True) for t in all_targets(cuda) if path.stem.endswith(t.name))
    with ZipFile(path) as archive:
        listed = tomllib.loads(archive.read("blender_manifest.toml").decode())["wheels"]
        wheels = {
            Path(name).name: ZipFile(io.BytesIO(archive.read(name.removeprefix("./")))) for name in listed
        }
        found = [*_unfit(wheels, target), *_unmet(wheels, target), *_unresolved(archive, wheels)]
        found += _unlicensed(archive, wheels)
    if target.old_cpp_runtime:
        crashing = (name for wheel in wheels.values() for name in crashing_on_old_cpp_runtime(wheel))
        found += [f"{name} crashes on this Blender's C++ runtime" for name in crashing]
    if path.stat().st_size >= LIMIT and not target.cuda:
        found.append(f"it is not under {LIMIT / 1e6:.0f} MB")
    return found


def _unlicensed(archive: ZipFile, wheels: dict[str, ZipFile]) -> Iterator[str]:
    for name, wheel in wheels.items():
        folder = f"licences/{name.split('-')[0]}/"
        texts = b"\n".join(archive.read(each) for each in archive.namelist() if each.startswith(folder))
        if not texts:
            yield f"{name} has no licence"
        elif libraries := unlicensed(wheel, texts.decode(errors="replace")):
            yield f"{name} has no licence for {', '.join(libraries)}"


def _unfit(wheels: dict[str, ZipFile], target: Target) -> Iterator[str]:
    python = tuple(map(int, target.python.split(".")))
    on_mac = "macos" in target.platform
    systems = [*mac_platforms((OLDEST_MACOS, 0), "arm64")] if on_mac else PLATFORMS[target.platform]
    tags = {*cpython_tags(python, platforms=systems), *compatible_tags(python, platforms=systems)}
    for name in wheels:
        if not tags & parse_wheel_filename(name)[3]:
            yield f"{name} does not run on {target.name}"


def _unmet(wheels: dict[str, ZipFile], target: Target) -> Iterator[str]:
    """Declared requirements that neither another wheel nor Blender's NumPy meets."""
    environment = dict(
        zip(("sys_platform", "platform_system", "platform_machine"), SYSTEMS[target.platform], strict=True)
    )
    environment |= {"python_version": target.python, "python_full_version": f"{target.python}.0", "extra": ""}
    versions = {name: str(version) for name, version, _, _ in map(parse_wheel_filename, wheels)}
    versions[canonicalize_name("numpy")] = NUMPY[target.python]
    for name, wheel in wheels.items():
        text = wheel.read(next(each for each in wheel.namelist() if each.endswith(".dist-info/METADATA")))
        for needed in Metadata.from_email(text, validate=False).requires_dist or ():
            key = canonicalize_name(needed.name)
            if key in NEVER_LOADED or (needed.marker and not needed.marker.evaluate(environment)):
                continue
            if key not in versions or versions[key] not in needed.specifier:
                yield f"{name} needs {needed}"


def _unresolved(archive: ZipFile, wheels: dict[str, ZipFile]) -> Iterator[str]:
    """Follow every import of the add-on, and from there each import that runs as a module loads."""
    homes = {name: wheel for wheel in wheels.values() for name in wheel.namelist()}
    provided = {name.split("/")[0].split(".")[0] for name in homes} | FROM_BLENDER | sys.stdlib_module_names
    by_name = ("onnxruntime", "onnxruntime_ep_webgpu", "ezdxf", "ezdxf.zoom")  # through `import_module`
    pending = [("the add-on", name) for name in by_name if name.split(".")[0] in provided]
    for name in archive.namelist():
        if name.endswith(".py"):
            nodes = [
                node for node in ast.walk(ast.parse(archive.read(name))) if not getattr(node, "level", 0)
            ]
            pending += [(name, module) for module in _imported(nodes, name)]
    seen = set()
    while pending:
        importer, module = pending.pop()
        if module in seen or not module:
            continue
        seen.add(module)
        if "." not in module and module not in provided:
            yield f"{importer} imports {module}, which no wheel has"
        pending.append((importer, module.rpartition(".")[0]))
        for name in {
            f"{module.replace('.', '/')}{ending}" for ending in (".py", "/__init__.py")
        } & homes.keys():
            pending += [(name, each) for each in _imported(ast.parse(homes[name].read(name)).body, name)]


def _imported(nodes: list, file_name: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = file_name.split("/")[: -node.level] if node.level else []
            yield from (
                ".".join([*package, *filter(None, [node.module]), alias.name]) for alias in node.names
            )


def main() -> int:
    found = {path: faults(path) for path in map(Path, sys.argv[1:])}
    for path, messages in found.items():
        print(f"{path}: {'; '.join(messages) or 'sound'}")
    return int(any(found.values()))


if __name__ == "__main__":
    sys.exit(main())
