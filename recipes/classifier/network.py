"""The student: a MobileNetV4 that reads a cut-out with its mask."""

from typing import Any

import timm
import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
SIDE = 96
EMBEDDING = 124
"""The learnt part. The file adds four plain measures."""
IMAGENET_MEAN = torch.tensor([123.7, 116.3, 103.5])
IMAGENET_SPREAD = torch.tensor([58.4, 57.1, 57.4])


class Encoder(nn.Module):
    """From cut-outs to an embedding, not yet of unit length, and the logits of crop and grass."""

    def __init__(self, *, pretrained: bool = True) -> None:
        super().__init__()
        net: Any = timm.create_model(BACKBONE, pretrained=pretrained).eval()
        stages = net.blocks
        first = [*stages[0], *stages[1]]
        # These layers see only edges and colours, and would take much of the time to train.
        self.edges = nn.Sequential(
            _on_raw_cutouts(fuse_conv_bn_eval(net.conv_stem, net.bn1)),
            nn.ReLU(inplace=True),
            *(layer for block in first[:2] for layer in _folded(block.conv, block.bn1)),
        ).requires_grad_(False)
        self.colours, self.norm = first[2].conv, first[2].bn1
        self.outline = nn.Conv2d(1, self.colours.out_channels, 8, 8, bias=False)
        nn.init.normal_(self.outline.weight, std=0.01)
        self.parts = nn.Sequential(first[3], stages[2])
        self.whole = nn.Sequential(*stages[3:])
        self.detail = nn.Sequential(
            nn.Conv2d(96, 256, 1, bias=False), nn.BatchNorm2d(256), nn.ReLU()
        )
        self.neck = nn.Sequential(
            nn.Linear(960 + 256, 512, bias=False), nn.BatchNorm1d(512), nn.ReLU()
        )
        self.embedding, self.logits = nn.Linear(512, EMBEDDING), nn.Linear(512, 2)
        for layer in self.modules():
            # On a CPU, the gradients of these few filters would take a third of the time.
            if isinstance(layer, nn.Conv2d) and layer.kernel_size == (5, 5):
                layer.requires_grad_(False)
        self.train()

    def forward(self, cutouts: Tensor) -> tuple[Tensor, Tensor]:
        """`cutouts` are uint8 of shape (plants, side, side, 4)."""
        planes = cutouts.permute(0, 3, 1, 2).float()
        # Flat for a moment, or ONNX Runtime would pick the mask out pixel by pixel.
        mask = planes.flatten(2)[:, 3:].reshape(-1, 1, SIDE, SIDE) * (1 / 255)
        edges = self.edges(planes)
        parts = self.parts(self.norm(self.colours(edges) + self.outline(mask)))
        # The texture of the plant's own leaves, however little of the cut-out they fill.
        share = nn.functional.avg_pool2d(mask, 16)
        leaves = (self.detail(parts) * share).sum((2, 3)) / (share.sum((2, 3)) + 0.1)
        features = self.neck(torch.cat([self.whole(parts).mean((2, 3)), leaves], 1))
        return self.embedding(features), self.logits(features)


def _folded(conv: nn.Conv2d, norm: BatchNormAct2d) -> tuple[nn.Module, nn.Module]:
    return fuse_conv_bn_eval(conv, norm), nn.ReLU(inplace=True)


def _on_raw_cutouts(stem: nn.Conv2d) -> nn.Conv2d:
    """The first layer with the normalisation inside, which apart would take a third of the time."""
    assert stem.bias is not None
    weight = stem.weight.detach() / IMAGENET_SPREAD[:, None, None]
    raw = nn.Conv2d(4, stem.out_channels, 3, 2, 1)
    raw.weight.data = nn.functional.pad(weight, (0, 0, 0, 0, 0, 1))
    raw.bias = nn.Parameter(stem.bias.detach() - weight.sum((2, 3)) @ IMAGENET_MEAN)
    return raw
