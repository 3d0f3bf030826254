"""The network to start from: ImageNet weights, with the first layer narrowed to fit."""

import numpy as np
import timm
import torch
from scipy.linalg import qr

from weedscout.training.pixel.network import (
    BACKBONE,
    PIXEL_MEAN,
    PIXEL_SPREAD,
    STEM_WIDTH,
    PlantNet,
)
from weedscout.training.pixel.scenes import SceneMixer


@torch.no_grad()
def starting_network(mixer: SceneMixer) -> PlantNet:
    """Keep the channels that best explain the others on some scenes, and refit the next layer."""
    encoder = timm.create_model(BACKBONE, pretrained=True).eval()
    scenes = torch.tensor(np.stack([mixer[number][0] for number in range(32)])).permute(0, 3, 1, 2)
    seen = encoder.bn1(encoder.conv_stem((scenes.float() - PIXEL_MEAN) / PIXEL_SPREAD))
    seen = seen.permute(0, 2, 3, 1).flatten(0, 2)[::11].double()
    seen -= seen.mean(dim=0)
    following = encoder.blocks[0][0].conv
    reliance = following.weight.square().sum(dim=(0, 2, 3)).sqrt()
    kept = qr(seen * reliance, mode="r", pivoting=True)[1][:STEM_WIDTH].tolist()
    stand_ins = torch.linalg.lstsq(seen[:, kept], seen).solution.float()

    network = PlantNet()
    stem = torch.nn.Sequential(encoder.conv_stem, encoder.bn1).state_dict()
    network.stem.load_state_dict({name: v[kept] if v.ndim else v for name, v in stem.items()})
    following.weight.data = torch.einsum("oihw,ki->okhw", following.weight, stand_ins)
    network.stages.load_state_dict(encoder.blocks[:4].state_dict())
    return network
