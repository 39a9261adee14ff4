"""PyTorch and ONNX Runtime agree, on real inputs of another size than the export's."""

import numpy as np
import pytest

from examples.make import sketch_of
from free2cad_addon import runtime
from free2cad_addon.parsing.ink import features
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
    if name == "labeller":
        return {"curves": features.unviewed_features(found)[None]}
    curves = features.curve_features(found, page.camera(sketch.camera))
    if name == "grouper":
        return {"curves": curves[None]}
    return {
        "choices": np.random.default_rng(0).random((len(curves), PROPOSAL_FEATURES + PLACING_FEATURES), "f4")
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "kind"),
    [("strokes", "StrokeNet"), ("labeller", "Labeller"), ("grouper", "Grouper"), ("ranker", "Ranker")],
)
def test_onnx_agrees_with_pytorch(name, kind, tmp_path):
    from models import networks
    from models.fitting import export

    torch.manual_seed(0)
    network, path = getattr(networks, kind)(), tmp_path / "network.onnx"
    varying = {"points": 0, "neighbours": 1, "curves": 1, "choices": 0}
    export(network, {k: (torch.tensor(v), varying[k]) for k, v in inputs_for(name, "block").items()}, path)
    inputs = inputs_for(name, "hammer")
    expected = network(*map(torch.tensor, inputs.values()))
    expected = expected if isinstance(expected, tuple) else (expected,)
    for got, wanted in zip(runtime.cpu_session(path).run(None, inputs), expected, strict=True):
        np.testing.assert_allclose(got, wanted.detach().numpy(), atol=2e-4)
    # The shipped weights are of this same network.
    shipped, fresh = (
        [node.op_type for node in onnx.load(p).graph.node if node.op_type != "Identity"]
        for p in (runtime.WEIGHTS / f"{name}.onnx", path)
    )
    assert shipped == fresh
    assert "Shape" not in shipped  # it would run on the CPU whatever the device
