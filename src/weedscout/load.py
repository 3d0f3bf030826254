"""Opening a model file of either kind."""

from pathlib import Path

from weedscout.models import BUNDLED, FAST, Model, ModelInfo
from weedscout.models.pixel import PixelModel
from weedscout.regions.model import RegionModel
from weedscout.segment.runtime import Network


def load_model(
    path: str | Path | None = None, *, device: str = "auto", threads: int | None = None
) -> Model:
    """Load a model from its file. The names "bundled", the default, and "fast" need no file.

    `device` is "auto", "cpu", "cuda" or "coreml". `threads` is one for each core unless given.
    """
    file = Path(path or BUNDLED)
    if not file.is_file():
        file = {"bundled": BUNDLED, "fast": FAST}.get(str(file), file)
    return _model_of(Network.from_file(file, device, threads))


def model_from_bytes(data: bytes, *, device: str = "auto", threads: int | None = None) -> Model:
    """Load a model from the contents of its file, as `Model.data` gives them."""
    return _model_of(Network(data, "the model", device, threads))


def _model_of(network: Network) -> Model:
    info = ModelInfo.from_metadata(network.metadata, network.name)
    return (PixelModel if info.method == "pixel" else RegionModel)(network, info)
