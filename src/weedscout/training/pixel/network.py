"""The pixel network: a MobileNetV4 encoder and a light decoder.

It has only convolutions and ReLUs, which ONNX Runtime runs fastest on a CPU, and no global
pooling, so that a tile is read like a whole photo.
"""

from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from weedscout.models.maps import CELL

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
# One mean and spread for all channels: close to ImageNet's, and a single step in the model file.
PIXEL_MEAN = 115
PIXEL_SPREAD = 58
STEM_WIDTH = 24
"""Fewer channels than the backbone's 32: over so many pixels, they cost a lot of time."""


class Logits(NamedTuple):
    """The network's answers. Splitting them so lets a weed of unknown type teach all but `kind`."""

    plant: Tensor
    """Plant against soil, per pixel: (batch, 1, height, width)."""
    kind: Tensor
    """Per cell: crop against weed, and grass against broadleaf: (batch, 2, rows, columns)."""
    features: Tensor
    """What the decoder knows of each 8 px, for quick adaptation."""


def _convolution(
    inputs: int, outputs: int, kernel: int = 1, groups: int = 1, stride: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


class _Up(nn.Module):
    """Double the resolution, add the encoder's detail, and mix."""

    def __init__(self, coarse: int, detail: int, width: int, kernel: int) -> None:
        super().__init__()
        self.coarse = _convolution(coarse, width)
        self.detail = _convolution(detail, width)
        self.mix = nn.Sequential(
            nn.ReLU(),
            _convolution(width, width, kernel, groups=width),
            _convolution(width, width),
            nn.ReLU(),
        )

    def forward(self, coarse: Tensor, detail: Tensor) -> Tensor:
        doubled = functional.interpolate(self.coarse(coarse), scale_factor=2.0, mode="nearest")
        return self.mix(self.detail(detail) + doubled)


class PlantNet(nn.Module):
    """Takes RGB from 0 to 255, as (batch, 3, height, width) with sides that 32 divides."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(*_convolution(3, STEM_WIDTH, 3, stride=2), nn.ReLU())
        blocks = timm.create_model(BACKBONE).get_submodule("blocks")
        self.stages = nn.ModuleList(list(blocks.children())[:4])
        self.stages.set_submodule("0.0.conv", _convolution(STEM_WIDTH, 32, 3, stride=2)[0])
        self.up16 = _Up(128, 96, 96, 5)
        self.up8 = _Up(96, 64, 64, 5)
        self.up4 = _Up(64, 32, 32, 3)
        self.plant = nn.Conv2d(32, CELL * CELL, 1)
        self.kind = nn.Conv2d(32, 2, 1)

    def forward(self, rgb: Tensor) -> Logits:
        plant, kind, features = self.heads((rgb - PIXEL_MEAN) / PIXEL_SPREAD)
        return Logits(functional.pixel_shuffle(plant, CELL), kind, features)

    def heads(self, normalised: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The raw outputs, with the pixels of each cell's plant logits as channels."""
        level = self.stem(normalised)
        levels = []
        for stage in self.stages:
            level = stage(level)
            levels.append(level)
        features = self.up8(self.up16(levels[3], levels[2]), levels[1])
        cells = self.up4(features, levels[0])
        return self.plant(cells), self.kind(cells), features


def best_device() -> torch.device:
    """CUDA where there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
