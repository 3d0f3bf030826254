"""Training with the errors of 8-bit integers, so that the network learns to shrug them off."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from weedscout.training.pixel.network import PlantNet

WEIGHT_STEPS, VALUE_STEPS = 64, 255
"""From 0 to a filter's largest weight, and from a layer's least value to its greatest."""


def add_rounding(network: PlantNet) -> None:
    """From now on its layers err as they will in the model file."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.forward = partial(_rounded, layer, exact_values=layer in network.stem)  # type: ignore[method-assign]


def _rounded(layer: nn.Conv2d, values: Tensor, *, exact_values: bool) -> Tensor:
    if not exact_values:
        with torch.no_grad():
            least, greatest = values[:16].aminmax()
            step = (greatest - least) / VALUE_STEPS + 1e-6
            error = (values / step).round_().mul_(step).sub_(values)
        values = values + error
    # Which way a weight will be rounded is not known until the weights are averaged.
    step = layer.weight.abs().amax((1, 2, 3), keepdim=True) / WEIGHT_STEPS
    weight = layer.weight + step * (torch.rand_like(layer.weight) - 0.5)
    return functional.conv2d(
        values, weight, layer.bias, layer.stride, layer.padding, 1, layer.groups
    )
