"""Imports point one way."""

import ast
from pathlib import Path

import free2cad_addon

LAYERS = {"sketch": 0, "cad": 1, "parsing": 2, "drawing": 2, "formats": 3, "blender": 4, "cli": 5}


def test_each_package_imports_only_those_below_it():
    root, imports = Path(free2cad_addon.__file__).parent, set()
    for path in root.glob("*/**/*.py"):
        package, *inside = path.relative_to(root).parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(inside) + 1:
                imports.add((package, (node.module or node.names[0].name).partition(".")[0]))
    assert ("parsing", "cad") in imports
    assert not {(own, other) for own, other in imports if LAYERS.get(other, -1) >= LAYERS[own]}
