import numpy as np

import free2cad_addon as f2c
from free2cad_addon.cli import main


def test_a_part_in_inches_with_y_up_is_drawn_as_its_twin_is(plate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    f2c.export(plate, "upright.obj")
    mesh = f2c.read_mesh("upright.obj")
    lines = [f"v {x} {z} {-y}" for x, y, z in mesh.vertices / 0.0254]
    lines += [f"f {a} {b} {c}" for a, b, c in mesh.triangles + 1]
    (tmp_path / "lying.obj").write_text("\n".join(lines))
    assert main(["draw", "lying.obj", "--unit", "in", "--up", "Y", "--looseness", "0", "-o", "a.json"]) == 0
    sketch = f2c.read_sketch("a.json")
    seen, drawn = sketch.camera.project(mesh.vertices), np.concatenate(sketch.strokes)
    np.testing.assert_allclose([seen.min(0), seen.max(0)], [drawn.min(0), drawn.max(0)], atol=15)
