"""Running an ONNX graph on a chosen device.

A CPU is quickest in 8-bit integers, which ONNX Runtime can only simulate on a GPU. So a file in
integers may hold its graph in floating point too, as ONNX's `training_info`, and a GPU runs that.
"""

import os
import sys
import threading
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from weedscout.errors import ModelError

# ONNX Runtime's official builds report their use over the network unless this is set first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# In the order in which "auto" prefers them.
PROVIDERS = {
    "cuda": "CUDAExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
_NEEDS = {
    "cuda": "an NVIDIA GPU, and onnxruntime-gpu in place of onnxruntime",
    "coreml": "ONNX Runtime on macOS",
}
_OPTIONS = {
    # By default cuDNN times every algorithm anew for each size of picture and of batch.
    "cuda": {"cudnn_conv_algo_search": "HEURISTIC"},
    "coreml": {"ModelFormat": "MLProgram"},
}
_FATAL_ONLY = 4
_QUANTISED_OPERATORS = (b"QuantizeLinear", b"DequantizeLinear", b"QLinear", b"MatMulNBits")
_redirecting = threading.Lock()

# For a program that imported ONNX Runtime before weedscout.
onnxruntime.disable_telemetry_events()


def usable_cores() -> int:
    """The cores that this process may run on, which can be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Network:
    """The contents of a model file, ready to run. Several threads may run it at once.

    `device` is the one really in use: never "auto". `cores` is `threads`, or all there are.
    """

    def __init__(self, data: bytes, name: str, device: str, threads: int | None) -> None:
        if threads is not None and threads < 1:
            raise ModelError(f"the number of threads must be at least 1, not {threads}")
        self.data = data
        self.name = name
        self.threads = threads
        self.cores = threads or usable_cores()
        self.asked_device = device
        self.device, self._session = self._start(device.lower())
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        ends = (*self._session.get_inputs(), *self._session.get_outputs())
        self.shapes: dict[str, list[Any]] = {each.name: each.shape for each in ends}

    @classmethod
    def from_file(cls, path: Path, device: str, threads: int | None) -> "Network":
        """Read a model file."""
        try:
            data = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}") from error
        return cls(data, str(path), device, threads)

    def run(self, outputs: list[str] | None, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The named outputs of the graph, or all of them."""
        try:
            return list(self._session.run(outputs, inputs))
        except Exception as error:
            raise ModelError(f"{self.name}: failed on {self.device}: {_brief(error)}") from error

    def _start(self, asked: str) -> tuple[str, onnxruntime.InferenceSession]:
        if asked != "auto" and asked not in PROVIDERS:
            raise ModelError(f"unknown device '{asked}'; choose auto, cpu, cuda or coreml")
        installed = onnxruntime.get_available_providers()
        cause = ""
        for device, provider in PROVIDERS.items():
            if asked not in ("auto", device) or provider not in installed:
                continue
            # On pictures of changing size, CoreML may be slower than the CPU's integers.
            if (asked, device) == ("auto", "coreml") and self._is_quantised():
                continue
            try:
                session = self._open(device)
            except Exception as error:  # ONNX Runtime's errors share no base class
                if device == "cpu":
                    raise ModelError(f"{self.name}: not a readable ONNX model") from error
                cause = f" ({_brief(error)})"
                continue
            # A provider whose libraries are missing is dropped without an exception.
            if provider in session.get_providers():
                return device, session
        raise ModelError(f"the device {asked} is not available; it needs {_NEEDS[asked]}{cause}")

    def _is_quantised(self) -> bool:
        return any(operator in self.data for operator in _QUANTISED_OPERATORS)

    def _open(self, device: str) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = self.cores
        # Spinning gains nothing on idle cores, and on busy ones it takes half as long again.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Its plan for each size of picture takes a third more memory, and saves no time.
        options.enable_mem_pattern = False
        providers = [(PROVIDERS[device], _OPTIONS.get(device, {}))]
        start = partial(
            onnxruntime.InferenceSession,
            sess_options=options,
            providers=providers,
            enable_fallback=False,
        )
        if device == "cpu":
            return start(self.data)
        # ONNX Runtime prints what a device lacks, and standard output may carry JSON lines.
        with _redirecting, redirect_stdout(sys.stderr):
            if device == "cuda":
                onnxruntime.preload_dlls()
            return start(in_floating_point(self.data))


def in_floating_point(data: bytes) -> bytes:
    """A file whose graph is the exact one that it holds beside its own, if it holds one."""
    import onnx

    model = onnx.load_from_string(data)
    if model.training_info and (exact := model.training_info.pop().initialization).node:
        model.graph.CopyFrom(exact)
    return bytes(model.SerializeToString())


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
