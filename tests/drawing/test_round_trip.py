from manifold3d import Manifold

from benchmarks.sameness import same_solid
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.draw import draw
from free2cad_addon.parsing.parse import parse


def test_a_drawn_part_parses_back():
    base = Manifold.cube((1, 0.7, 0.3))
    part = base + Manifold.cube((0.4, 0.3, 0.55)).translate((0.2, 0.2, 0))
    answer = build(parse(draw(to_mesh(part), hidden_lines=True).sketch).program)
    assert same_solid(part, answer)
    assert not same_solid(base, answer)
