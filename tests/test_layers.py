"""Imports point one way."""

import ast
import graphlib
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


def imported_by(path, root):
    """The add-on's modules that one imports when it runs, at once or later."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for_types = [
        node for node in tree.body if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)
    ]
    for node in (each for top in tree.body if top not in for_types for each in ast.walk(top)):
        if isinstance(node, ast.ImportFrom) and node.level:
            home = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for target in (home.with_suffix(".py"), *(home / f"{alias.name}.py" for alias in node.names)):
                if target.is_file() and target != path:
                    yield target.relative_to(root)


def test_no_modules_import_one_another_in_a_circle():
    root = Path(free2cad_addon.__file__).parent
    graph = {path.relative_to(root): set(imported_by(path, root)) for path in root.rglob("*.py")}
    assert Path("cad/holds.py") in graph[Path("cad/intent.py")]
    graphlib.TopologicalSorter(graph).prepare()
