"""The language of drafts says every kind of part, and whatever the drafter writes is safe to build."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from manifold3d import Manifold

import free2cad_addon as f2c
from benchmarks.sameness import same_shape
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from free2cad_addon.drawing.hand import Hand
from free2cad_addon.parsing.check.reading import labelled_mesh
from free2cad_addon.parsing.draft.building import built
from free2cad_addon.parsing.draft.words import Row, Word
from free2cad_addon.parsing.ink.inputs import view_at
from free2cad_addon.parsing.kinds.reframing import reframed
from free2cad_addon.parsing.kinds.turned import Turned
from free2cad_addon.parsing.shape import QUARTER
from free2cad_addon.sketch.page import Page
from free2cad_addon.sketch.polyline import unit
from models.drawings import Manner, draw_solid
from models.lessons import MIRROR, draft_of
from models.parts.sections import around, filling
from models.world import scenes

VIEW = [Row(Word.ORBIT), Row(Word.LENS), Row(Word.CENTRE)]
BLOCK = [Row(Word.ADD_Z, -0.1, 0.1), Row(Word.RECTANGLE, 0.3, 0.2), Row(Word.OPPOSITE, -0.3, -0.2)]


def solid_of(prisms):
    solid = Manifold()
    for prism in prisms:
        solid = solid + prism.loft.solid if prism.adds else solid - prism.loft.solid
    return solid


@pytest.fixture(scope="module")
def seen_whole():
    """With hidden lines, and with no side so short that snapping would close it."""
    return [
        scene
        for scene in islice(scenes(np.random.default_rng(5)), 130)
        if scene.drawing.manner.hidden_lines == 1
        and scene.drawing.sketch.camera.back[2] < 0.99
        and min(abs(side) for prism in scene.prisms for side in prism.shape.sides) > 0.04
    ]


def test_a_part_turned_or_mirrored_is_the_same_part(seen_whole):
    turn = np.array([[0, 0, -1.0], [0, 1, 0], [-1, 0, 0]])
    for scene in seen_whole:
        moved = solid_of([reframed(prism, turn, np.ones(3)) for prism in scene.prisms])
        wanted = solid_of(scene.prisms).transform(np.column_stack([turn, np.zeros(3)]))
        assert (moved - wanted).volume() + (wanted - moved).volume() < 0.02 * wanted.volume()


@pytest.mark.parametrize(("mirrored", "known"), [(False, False), (False, True), (True, False)])
def test_a_true_draft_builds_its_part_where_it_was_drawn(seen_whole, mirrored, known):
    wrong = 0
    for scene in seen_whole:
        camera = Page.of(scene.drawing.sketch).camera(scene.drawing.sketch.camera)
        origin, truth = scene.prisms[0].box.reshape(2, 3).mean(axis=0), solid_of(scene.prisms)
        rows = draft_of(scene, camera, origin, MIRROR if mirrored else np.eye(3))
        view, prisms = built(rows[:-1], camera if known else None)
        got = view.project(to_mesh(solid_of(prisms)).vertices) * (-1 if mirrored else 1, 1)
        wanted = camera.project(to_mesh(truth).vertices)
        off = max(abs(end(got, axis=0) - end(wanted, axis=0)).max() for end in (np.min, np.max))
        volume = solid_of(prisms).volume() / truth.volume() / view_at(camera, origin)[1] ** 3
        wrong += off > 0.025 or (not known and abs(volume - 1) > 0.05)
    assert len(seen_whole) > 30
    assert wrong <= 1  # snapping can move a face onto one that is just beside it


def test_what_is_nearly_flush_is_built_flush():
    wall = [Row(Word.ADD_Z, 0.11, 0.4), Row(Word.RECTANGLE, 0.291, -0.1), Row(Word.OPPOSITE, -0.31, -0.207)]
    _, (block, standing) = built([*VIEW, *BLOCK, *wall], None)
    assert standing.low == block.high
    assert np.isclose(block.box, standing.box).sum() == 3


def test_an_arc_that_nearly_runs_on_from_its_lines_does_so():
    corners = [
        Row(Word.CORNER, *each) for each in ((-0.3, -0.2), (0.3, -0.2), (0.3, 0.08), (0.2, 0.2), (-0.3, 0.2))
    ]
    _, (plate,) = built([*VIEW, BLOCK[0], *corners[:3], Row(Word.ARC, 0.25), *corners[3:]], None)
    assert max(plate.shape.bulges) == pytest.approx(QUARTER)
    assert sorted(np.round(plate.shape.turns, 9))[:2] == [0, 0]


def test_nonsense_builds_valid_candidates_or_nothing():
    rng, made = np.random.default_rng(0), 0
    for _ in range(1500):
        numbers = rng.choice([0, 0.1, -0.1, 0.3, 1, *rng.uniform(-0.5, 0.5, 4)], (12, 2)).tolist()
        words = [rng.integers(Word.SLANT, Word.AGAIN_ALONG + 1), rng.choice([21, 24, 27, 30, 32])]
        words += rng.choice([*range(Word.AGAIN, len(Word)), *[26, 28, 30, 30, 31, 33, 33] * 3], 7).tolist()
        view = [
            Row(rng.choice([Word.ORBIT, Word.OBLIQUE]), *numbers[0]),
            Row(Word.LENS, *numbers[1]),
            VIEW[2],
        ]
        rows = [Row(Word(word), *pair) for word, pair in zip(words, numbers[2:], strict=False)]
        if found := built([*view, *BLOCK * int(rng.integers(2)), *rows], None):
            made += 1
            assert all(prism.is_valid and prism.has_depth for prism in found[1])
            assert np.isfinite(solid_of(found[1]).volume())
    assert made > 500


def test_a_revolution_that_has_shrunk_onto_its_axis_is_no_body():
    assert Turned.about(np.eye(3), 0j, [0j, 0.3j], [0.0]).loft.solid.is_empty()


def by_eye(prisms, seed, manner):
    """Parsed with no camera, from a loose drawing without hidden lines."""
    mesh, owners, _, _ = labelled_mesh(solid_of(prisms), prisms, False)
    program, back = (
        Program(tuple(p.operation("blind", "", ()) for p in prisms)),
        unit(np.array([0.6, 1, 0.5])),
    )
    drawing = draw_solid(np.random.default_rng(seed), program, (mesh, owners, None), back, manner)
    return f2c.parse(replace(drawing.sketch, camera=None))


def everyday_parts():
    rng = np.random.default_rng(0)
    plate, wall = ((-0.5, -0.4, 0), (0.5, 0.4, 0.12)), ((-0.5, -0.4, 0.12), (0.5, -0.28, 0.9))
    return {
        "nut": [around(1, (0, 0, 0), 0.5, (0, 0.4), True, 6), around(1, (0, 0, 0), 0.25, (0, 0.4))],
        "wedge": [filling(rng, "wedge", 0, (0, 0, 0), (0.6, 1, 0.6))],
        "rib": [
            *(filling(rng, "rectangle", 2, *box) for box in (plate, wall)),
            filling(rng, "wedge", 0, (-0.06, -0.28, 0.12), (0.06, 0.25, 0.7)),
        ],
    }


@pytest.mark.parametrize("name", ["nut", "wedge", "rib"])
def test_everyday_parts_drawn_by_eye(name):
    prisms, manner = (
        everyday_parts()[name],
        Manner(Hand(1.5), 0.0, False, by_eye=0.02, liberties=("no_facets",)),
    )
    right = [same_shape(solid_of(prisms), build(by_eye(prisms, seed, manner).program)) for seed in range(4)]
    assert sum(right) >= 3


def test_a_box_whose_edges_are_gone_over_gets_no_fillet():
    box = [filling(np.random.default_rng(0), "rectangle", 2, (0, 0, 0), (1, 0.7, 0.5))]
    for seed in range(6):
        model = by_eye(box, seed, Manner(Hand(2.0, overdraws=0.4), 0.0, False, by_eye=0.02))
        assert [operation.KIND for operation in model.operations] == ["extrusion"]


def test_a_cup_with_a_straight_foot_is_turned():
    cup = [Turned.about(np.eye(3), 0j, [0.25, 0.45 + 0.9j], [0.0])]
    manner = Manner(Hand(2.0, 0.7), 0.0, False, liberties=("no_facets", "flat_base"))
    assert sum(by_eye(cup, seed, manner).operations[0].KIND == "revolution" for seed in range(4)) >= 3


def test_a_shallow_arc_in_a_straight_side_is_built():
    corners = [Row(Word.CORNER, x, y) for x, y in ((-0.3, 0), (-0.1, 0), (0.1, 0), (0.3, 0), (0, 0.4))]
    view = [Row(Word.ORBIT), Row(Word.LENS), Row(Word.CENTRE)]
    _, (prism,) = built(
        [*view, Row(Word.ADD_Z, 0, 0.2), *corners[:2], Row(Word.ARC, 0.04), *corners[2:]], None
    )
    assert max(prism.shape.bulges) == pytest.approx(0.06)
