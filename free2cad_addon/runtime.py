"""Run the bundled ONNX networks on the CPU or a GPU, and say honestly where they ran."""

from __future__ import annotations

import time
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .errors import Free2CADError

Device = Literal["auto", "gpu", "cpu"]
WEIGHTS = Path(__file__).parent / "weights"
CPU, CUDA, DIRECTML, WEBGPU = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Dml", "WebGpu"))
WORTH_A_TRIAL = 0.5  # seconds of CPU work before Auto starts a GPU, which itself takes about that long


class RuntimeMissingError(Free2CADError):
    """ONNX Runtime itself could not be loaded."""


class Network:
    """One network. Under "auto" it starts on the CPU, and moves once a GPU measures faster on real input."""

    def __init__(self, name: str, device: Device) -> None:
        if device not in ("auto", "gpu", "cpu"):
            raise Free2CADError(f'The device must be "auto", "gpu" or "cpu", not {device!r}.')
        self.path, self.device = WEIGHTS / f"{name}.onnx", device
        self.session = gpu_session(self.path) if device == "gpu" else cpu_session(self.path)
        self.warning = ""
        self._seconds_until_trial = WORTH_A_TRIAL if device == "auto" else np.inf

    @property
    def provider(self) -> str:
        return str(self.session.get_providers()[0])

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        start = time.perf_counter()
        try:
            outputs = self.session.run(None, inputs)
        except Exception as error:  # the runtime's errors share no narrower base
            if self.provider == CPU:
                raise
            if self.device == "gpu":
                raise Free2CADError(f"The GPU failed: {_first_line(error)}. Choose the CPU.") from error
            self.session = cpu_session(self.path)
            self.warning = f"The GPU failed ({_first_line(error)}), so the CPU took over."
            outputs = self.session.run(None, inputs)
        self._seconds_until_trial -= time.perf_counter() - start
        if self._seconds_until_trial < 0:
            self._seconds_until_trial = np.inf
            self._try_gpu(inputs)
        return list(outputs)

    def _try_gpu(self, inputs: dict[str, np.ndarray]) -> None:
        try:
            rivals = self.session, gpu_session(self.path)
            self.session = min(rivals, key=lambda session: _best_time(session, inputs))
        except Free2CADError:
            pass  # no GPU is nothing to report under Auto
        except Exception as error:
            self.warning = f"The GPU failed ({_first_line(error)}), so the CPU is used."


@cache
def load(name: str, device: Device = "auto") -> Network:
    """The network in weights/<name>.onnx. Call it with its inputs by name."""
    return Network(name, device)


def cpu_session(path: Path) -> Any:
    return _runtime().InferenceSession(path, session_options(), providers=[CPU])


def gpu_session(path: Path, options: Any = None) -> Any:
    runtime, options = _runtime(), options or session_options()
    try:
        if CUDA in runtime.get_available_providers():
            if hasattr(runtime, "preload_dlls"):  # before 1.21, CUDA is found on the PATH alone
                runtime.preload_dlls()
            session = runtime.InferenceSession(path, options, providers=[CUDA], enable_fallback=False)
        elif DIRECTML in runtime.get_available_providers():
            options.enable_mem_pattern = False  # DirectML requires it
            session = runtime.InferenceSession(path, options, providers=[DIRECTML], enable_fallback=False)
        elif devices := _webgpu_devices():
            options.add_provider_for_devices(devices[:1], {})
            session = runtime.InferenceSession(path, options, enable_fallback=False)
        else:
            session = None
    except Exception as error:
        raise Free2CADError(f"No GPU could be started ({_first_line(error)}). Choose Auto or CPU.") from error
    if session is None or session.get_providers()[0] == CPU:  # CUDA is listed even where it cannot run
        raise Free2CADError("No GPU was found that can run the networks. Choose Auto or CPU.")
    session.disable_fallback()  # old runtimes ignore the argument, and would move to the CPU without a word
    return session


def session_options() -> Any:
    options = _runtime().SessionOptions()
    options.intra_op_num_threads = 1  # the networks are too small to share out, and sums keep one order
    options.log_severity_level = 3
    return options


def _runtime() -> Any:
    try:
        runtime = import_module("onnxruntime")
    except (ImportError, OSError) as error:
        raise RuntimeMissingError(f"ONNX Runtime could not be loaded ({_first_line(error)}).") from error
    runtime.disable_telemetry_events()  # Windows takes no notice of ORT_DISABLE_TELEMETRY
    return runtime


def _webgpu_devices() -> list[Any]:
    runtime = _runtime()

    def listed() -> list[Any]:
        return [device for device in runtime.get_ep_devices() if device.ep_name == WEBGPU]

    if find_spec("onnxruntime_ep_webgpu") is None:
        return []
    if not listed():  # a second registration fails, and tears the plug-in down: its next session would crash
        try:
            library = import_module("onnxruntime_ep_webgpu").get_library_path()
            runtime.register_execution_provider_library("free2cad_webgpu", library)
        except Exception as error:
            if "already registered" not in str(error):  # as it is where there is no GPU
                raise
    return listed()


def _best_time(session: Any, inputs: dict[str, np.ndarray]) -> float:
    seconds = []
    for _ in range(3):  # the first call on a GPU compiles its shaders
        start = time.perf_counter()
        session.run(None, inputs)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:160]
