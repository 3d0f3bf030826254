"""Running an ONNX graph on a chosen device."""

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from weedscout.errors import ModelError


class Network:
    """The contents of a model file, ready to run. Several threads may run it at once."""

    def __init__(self, data: bytes, name: str, device: str, threads: int | None) -> None:
        self.data = data
        self.name = name
        self.device = device
        self.threads = threads
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(
                data, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"{name}: not a readable ONNX model") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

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
        return list(self._session.run(outputs, inputs))
