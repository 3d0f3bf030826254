"""The network to start from, which the repository's history holds together with its own recipe."""

import subprocess
from pathlib import Path

from weedscout.models.pixel import PixelModel
from weedscout.segment.runtime import Network
from weedscout.training.pixel.export import to_network
from weedscout.training.pixel.network import PlantNet

EARLIER_MODEL = "0c0d3eb:src/weedscout/models/maize.onnx"
ITS_LEAN = 0.2


def earlier_model() -> PixelModel:
    """The model that the run starts from, and that teaches it."""
    command = ["git", "-C", str(Path(__file__).parent), "show", EARLIER_MODEL]
    file = subprocess.run(command, capture_output=True, check=True).stdout
    return PixelModel.of(Network(file, EARLIER_MODEL, "cpu", None))


def starting_network() -> PlantNet:
    """Its network as training left it, before it was leant toward plant and rounded."""
    network = to_network(earlier_model())
    network.get_parameter("plant.bias").detach().sub_(ITS_LEAN)
    return network
