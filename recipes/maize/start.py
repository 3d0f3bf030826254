"""The network to start from, which the repository's history holds together with its own recipe."""

import subprocess
from pathlib import Path

import onnx
import torch

from weedscout.models.architecture import Architecture
from weedscout.training.pixel.network import PlantNet

EARLIER_MODEL = "b0ceb76:src/weedscout/models/maize.onnx"
ITS_LEAN = 0.8


def starting_network() -> PlantNet:
    """As training left it, before it was leant toward plant and rounded."""
    command = ["git", "-C", str(Path(__file__).parent), "show", EARLIER_MODEL]
    file = onnx.load_from_string(subprocess.run(command, capture_output=True, check=True).stdout)
    exact = file.training_info[0].initialization.initializer
    weights = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in exact}
    weights["plant.bias"] -= ITS_LEAN
    network = PlantNet(Architecture())
    network.load_state_dict(weights, strict=False)
    return network
