"""Models: one ONNX file each, behind one interface."""

from pathlib import Path

from weedscout.models.base import Model
from weedscout.models.file import ModelInfo
from weedscout.models.runtime import Network

__all__ = ["BUNDLED", "FAST", "Model", "ModelInfo", "load_model", "model_from_bytes"]

BUNDLED = Path(__file__).with_name("maize.onnx")
FAST = BUNDLED.with_name("fast.onnx")


def load_model(
    path: str | Path | None = None, *, device: str = "auto", threads: int | None = None
) -> Model:
    """Load a model file, or by name a maize model: "bundled", the default, or "fast"."""
    file = Path(path or BUNDLED)
    if not file.is_file():
        file = {"bundled": BUNDLED, "fast": FAST}.get(str(file), file)
    return _model_of(Network.from_file(file, device, threads))


def model_from_bytes(data: bytes, *, device: str = "auto", threads: int | None = None) -> Model:
    """Load a model from the contents of its file, as `Model.data` gives them."""
    return _model_of(Network(data, "the model", device, threads))


def _model_of(network: Network) -> Model:
    info = ModelInfo.from_metadata(network.metadata, network.name)
    if info.method == "pixel":
        from weedscout.models.pixel import PixelModel

        return PixelModel(network, info)
    from weedscout.models.region import RegionModel

    return RegionModel(network, info)
