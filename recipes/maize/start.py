"""The network to start from: the middle of release 0.1.0's, between new first and last layers."""

import subprocess
from pathlib import Path

import torch

from weedscout.models import model_from_bytes
from weedscout.models.architecture import Architecture
from weedscout.training.pixel.export import to_network
from weedscout.training.pixel.network import PlantNet

RELEASED_MODEL = "96d07bb:src/weedscout/models/maize.onnx"
INHERITED = ("stages.1", "stages.2", "stages.3", "up16", "up8")


@torch.no_grad()
def starting_network() -> PlantNet:
    """It needs the repository's history."""
    command = ["git", "-C", str(Path(__file__).parent), "show", RELEASED_MODEL]
    released = model_from_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    weights = to_network(released).state_dict()
    network = PlantNet(Architecture())
    kept = {name: each for name, each in weights.items() if name.startswith(INHERITED)}
    network.load_state_dict(kept, strict=False)
    network.get_parameter("plant.bias").fill_(-3)
    network.get_parameter("stems.bias").copy_(torch.tensor([-3.0, 0, 0]))
    return network
