"""PyTorch and ONNX Runtime agree, on real inputs of another size than the export's."""

import numpy as np
import pytest

from examples.make import sketch_of
from free2cad_addon import runtime
from free2cad_addon.parsing.draft.words import Word
from free2cad_addon.parsing.ink import features
from free2cad_addon.parsing.ink.inputs import curve_inputs, hint
from free2cad_addon.parsing.search.features import PLACING_FEATURES, PROPOSAL_FEATURES
from free2cad_addon.sketch.curves import corners_by_rule, cut, trace
from free2cad_addon.sketch.page import Page

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")


def inputs_for(name, example):
    sketch = sketch_of(example)
    page = Page.of(sketch)
    traced = trace(page.strokes(sketch))
    if name == "strokes":
        return features.point_inputs(traced)
    found = cut(traced, corners_by_rule(traced))
    if name == "reader":
        return {"curves": curve_inputs(found)[None], "hint": hint(page.camera(sketch.camera))[None]}
    if name == "drafter":
        from models.reader import MEMORY

        count, rng = len(found) // 9, np.random.default_rng(0)
        return {
            "words": rng.integers(len(Word), size=(1, count)),
            "places": np.arange(count)[None],
            "numbers": rng.random((1, count, 2), "f4"),
            "memory": rng.random((1, len(found), MEMORY), "f4"),
            "bias": -rng.random((1, 1, count, len(found) + count), "f4"),
        }
    return {
        "choices": np.random.default_rng(0).random((len(found), PROPOSAL_FEATURES + PLACING_FEATURES), "f4")
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["strokes", "reader", "drafter", "ranker"])
def test_onnx_agrees_with_pytorch(name, tmp_path):
    from models.fitting import export
    from models.networks import Ranker, StrokeNet
    from models.reader import Drafter, Reader, example_inputs

    torch.manual_seed(0)
    network = {"strokes": StrokeNet, "reader": Reader, "drafter": Drafter, "ranker": Ranker}[name]()
    path, varying = tmp_path / "network.onnx", {"points": [0], "neighbours": [1], "choices": [0]}
    given = example_inputs().get(name)
    export(
        network,
        given or {k: (torch.tensor(v), varying[k]) for k, v in inputs_for(name, "block").items()},
        path,
    )
    inputs = inputs_for(name, "hammer")
    expected = network(*map(torch.tensor, inputs.values()))
    expected = expected if isinstance(expected, tuple) else (expected,)
    for got, wanted in zip(runtime.cpu_session(path).run(None, inputs), expected, strict=True):
        np.testing.assert_allclose(got, wanted.detach().numpy(), atol=2e-4)
    # The shipped weights are of this same network.
    shipped, fresh = (
        [node.op_type for node in onnx.load(p).graph.node if node.op_type not in ("Identity", "Cast")]
        for p in (runtime.WEIGHTS / f"{name}.onnx", path)
    )
    assert shipped == fresh
    assert "Shape" not in shipped  # it would run on the CPU whatever the device


def test_the_reader_and_the_drafter_learn_from_lessons(monkeypatch):
    from models import lessons, streaming

    torch.manual_seed(0)
    monkeypatch.setattr(lessons, "SHARD", 12)
    monkeypatch.setattr(streaming, "BATCHES", 0 * streaming.BATCHES + 3)
    pupils = streaming.Pupils()
    shelves, optimiser = streaming.Shelves([lessons.shard(0)]), streaming.Optimiser(pupils)
    batch = shelves.batch(shelves.any_size(np.random.default_rng(0)))
    optimiser.rate.fill_(2e-3)
    losses = [streaming.learn(pupils, optimiser, batch) for _ in range(8)]
    assert losses[-1] < 0.85 * losses[0]
