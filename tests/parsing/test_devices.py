"""Where the networks run, and what happens when they cannot."""

import runpy
import sys
from unittest import mock

import pytest

import free2cad_addon as f2c
from examples.make import sketch_of
from free2cad_addon import runtime


class BrokenGpu:
    def get_providers(self):
        return [runtime.WEBGPU]

    def run(self, *_):
        raise RuntimeError("device lost")


@pytest.fixture(autouse=True)
def fresh_networks():
    runtime.load.cache_clear()
    yield
    runtime.load.cache_clear()


def test_asking_for_a_gpu_that_is_not_there(monkeypatch):
    monkeypatch.setattr(runtime, "_webgpu_devices", list)
    monkeypatch.setattr(runtime, "CUDA", "absent")
    monkeypatch.setattr(runtime, "DIRECTML", "absent")
    with pytest.raises(f2c.Free2CADError, match="GPU"):
        f2c.parse(sketch_of("block"), device="gpu")


def test_auto_survives_a_gpu_fault_and_says_so():
    runtime.load("reader", "auto").session = BrokenGpu()
    model = f2c.parse(sketch_of("block"))
    assert len(model.operations) == 3
    assert model.provider == runtime.CPU
    assert "device lost" in model.warnings[0]


@pytest.mark.parametrize("gpu_is_faster", [True, False])
def test_auto_takes_whichever_measures_faster(monkeypatch, gpu_is_faster):
    monkeypatch.setattr(runtime, "WORTH_A_TRIAL", 0.0)
    network = runtime.load("strokes", "auto")
    rival = runtime.cpu_session(network.path)
    monkeypatch.setattr(
        runtime, "gpu_session", lambda path: rival if path == network.path else runtime.cpu_session(path)
    )
    monkeypatch.setattr(runtime, "_best_time", lambda session, _: float((session is rival) != gpu_is_faster))
    f2c.parse(sketch_of("block"))
    assert (network.session is rival) == gpu_is_faster


def test_without_onnx_runtime_the_search_is_unguided(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    model = f2c.parse(sketch_of("block"))
    assert len(model.operations) == 3
    assert model.provider == ""
    assert "ONNX Runtime could not be loaded" in model.warnings[0]


def test_the_plug_in_is_registered_once_for_all_networks_and_after_a_reload(monkeypatch):
    pytest.importorskip("onnxruntime_ep_webgpu")
    gpu, register = mock.Mock(ep_name=runtime.WEBGPU), mock.Mock()
    monkeypatch.setattr(runtime._runtime(), "register_execution_provider_library", register)
    monkeypatch.setattr(runtime._runtime(), "get_ep_devices", lambda: [gpu] * register.called)
    reloaded = runpy.run_path(runtime.__file__, run_name=runtime.__name__)
    assert runtime._webgpu_devices() == runtime._webgpu_devices() == reloaded["_webgpu_devices"]() == [gpu]
    register.assert_called_once()


@pytest.mark.parametrize("provider", [runtime.DIRECTML, runtime.CUDA])
def test_the_old_runtimes_in_the_windows_zips_get_their_gpu_and_no_telemetry(monkeypatch, provider):
    old = mock.Mock(
        ["InferenceSession", "SessionOptions", "disable_telemetry_events", "get_available_providers"]
    )
    old.get_available_providers.return_value = [provider, runtime.CPU]
    old.InferenceSession.return_value.get_providers.return_value = [provider, runtime.CPU]
    monkeypatch.setitem(sys.modules, "onnxruntime", old)
    assert runtime.Network("strokes", "gpu").provider == provider
    assert old.InferenceSession.call_args.kwargs["providers"] == [provider]
    assert old.mock_calls[0] == mock.call.disable_telemetry_events()
    old.InferenceSession.return_value.disable_fallback.assert_called_once()


@pytest.mark.parametrize("path", sorted(runtime.WEIGHTS.glob("*.onnx")), ids=lambda path: path.stem)
def test_every_network_is_in_a_format_that_the_oldest_bundled_runtime_reads(path):
    network = pytest.importorskip("onnx").load(path)
    assert network.ir_version <= 9  # ONNX Runtime 1.16, for Blender 4.5 and 5.0 on Windows
    assert max(opset.version for opset in network.opset_import) <= 19
