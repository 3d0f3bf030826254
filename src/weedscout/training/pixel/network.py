"""The pixel network: a MobileNetV4 encoder and a light decoder.

It has only convolutions and ReLUs, which ONNX Runtime runs fastest on a CPU, and no global
pooling, so that a tile is read like a whole photo.
"""

from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from weedscout.models.architecture import Architecture
from weedscout.segment.maps import CELL
from weedscout.training.pixel.hidden_layer import HiddenLayer

# One mean and spread for all channels: close to ImageNet's, and a single step in the model file.
PIXEL_MEAN = 115
PIXEL_SPREAD = 58


class Logits(NamedTuple):
    """The network's answers. Splitting them so lets a weed of unknown type teach all but `kind`."""

    plant: Tensor
    """Plant against soil, per pixel: (batch, 1, height, width)."""
    kind: Tensor
    """Per cell: crop against weed, and grass against broadleaf: (batch, 2, rows, columns)."""
    features: Tensor
    """What the decoder knows of each 8 px, for quick adaptation."""
    stems: Tensor | None = None
    """Per cell: the logit of being at a stem, and the packed way from there to the plant's stem."""


def _convolution(
    inputs: int, outputs: int, kernel: int = 1, groups: int = 1, stride: int = 1
) -> nn.Sequential:
    padding = kernel // 2 if kernel > stride else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


def _convolutions(layers: nn.Module) -> list[tuple[str, nn.Conv2d]]:
    return [(name, each) for name, each in layers.named_modules() if isinstance(each, nn.Conv2d)]


class _Block(nn.Module):
    """An inverted residual block, which at first changes nothing."""

    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _convolution(width, width, kernel, groups=width),
            _convolution(width, 2 * width),
            nn.ReLU(inplace=True),
            _convolution(2 * width, width),
        )
        nn.init.zeros_(self.layers.get_parameter("3.1.weight"))

    def forward(self, level: Tensor) -> Tensor:
        return functional.relu(level + self.layers(level))


class _Up(nn.Module):
    """Double the resolution, add the encoder's detail, and mix."""

    def __init__(self, coarse: int, detail: int, width: int, kernel: int, blocks: int) -> None:
        super().__init__()
        self.coarse = _convolution(coarse, width)
        self.detail = _convolution(detail, width)
        self.mix = nn.Sequential(
            nn.ReLU(inplace=True),
            _convolution(width, width, kernel, groups=width),
            _convolution(width, width),
            nn.ReLU(inplace=True),
            *(_Block(width, kernel) for _ in range(blocks)),
        )

    def forward(self, coarse: Tensor, detail: Tensor) -> Tensor:
        doubled = functional.interpolate(self.coarse(coarse), scale_factor=2.0, mode="nearest")
        return self.mix(self.detail(detail) + doubled)


class PlantNet(nn.Module):
    """Takes RGB from 0 to 255, as (batch, 3, height, width) with sides that 32 divides."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        first, (wide, middle, narrow) = architecture.first_width, architecture.decoder_widths
        encoder: Any = timm.create_model(architecture.backbone)
        at4, at8, at16, at32 = (
            _convolutions(stage)[-1][1].out_channels for stage in encoder.blocks[:4]
        )
        stride = architecture.first_stride
        self.stem = nn.Sequential(
            *_convolution(3, first, max(3, stride), stride=stride), nn.ReLU(inplace=True)
        )
        self.stages = nn.ModuleList(list(encoder.blocks)[:4])
        name, entry = _convolutions(self.stages)[0]
        to_cells, _ = _convolution(first, entry.out_channels, 3, stride=CELL // stride)
        self.stages.set_submodule(name, to_cells)
        self.up16 = _Up(at32, at16, wide, 5, architecture.decoder_blocks)
        self.up8 = _Up(wide, at8, middle, 5, architecture.decoder_blocks)
        self.up4 = _Up(middle, at4, narrow, 3, 0)
        self.plant = nn.Conv2d(narrow, CELL * CELL, 1)
        self.kind = nn.Conv2d(narrow, 2, 1)
        if architecture.stems:
            self.stems = nn.Conv2d(narrow, 3, 1)
        hidden = self.hidden_layers()
        for name, width in architecture.narrowed.items():
            hidden[name].keep(torch.arange(width))

    def hidden_layers(self) -> dict[str, HiddenLayer]:
        """The layers whose channels no shortcut carries on, so that any can be left out."""
        first, second, *deep = (list(stage.children()) for stage in self.stages)
        layers = {
            "stem": HiddenLayer([self.stem], first[:1]),
            "stages.0.0": HiddenLayer(first[:1], first[1:]),
            "stages.0.1": HiddenLayer(first[1:], [second[0], self.up4.detail]),
            "stages.1.0": HiddenLayer(second[:1], second[1:]),
        }
        for stage, blocks in enumerate(deep, 2):
            for number, block in enumerate(blocks):
                expand, mix, project = map(block.get_submodule, ("pw_exp", "dw_mid", "pw_proj"))
                layers[f"stages.{stage}.{number}"] = HiddenLayer([expand, mix], [project])
        for name, block in self.named_modules():
            if isinstance(block, _Block):
                layers[name] = HiddenLayer([block.layers[1]], [block.layers[3]])
        up, heads = self.up4, [each for each in self.children() if isinstance(each, nn.Conv2d)]
        layers["up4"] = HiddenLayer([up.coarse, up.detail, up.mix[1]], [up.mix[2]])
        layers["up4.mix"] = HiddenLayer([up.mix[2]], heads)
        return layers

    def forward(self, rgb: Tensor) -> Logits:
        plant, *others = self.heads((rgb - PIXEL_MEAN) / PIXEL_SPREAD)
        return Logits(functional.pixel_shuffle(plant, CELL), *others)

    def heads(self, normalised: Tensor) -> list[Tensor]:
        """The raw outputs, with the pixels of each cell's plant logits as channels."""
        level = self.stem(normalised)
        levels = []
        for stage in self.stages:
            level = stage(level)
            levels.append(level)
        features = self.up8(self.up16(levels[3], levels[2]), levels[1])
        cells = self.up4(features, levels[0])
        outputs = [self.plant(cells), self.kind(cells), features]
        if self.architecture.stems:
            outputs.append(self.stems(cells))
        return outputs


def best_device() -> torch.device:
    """CUDA where there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
