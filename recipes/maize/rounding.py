"""Training the network as the model file runs it: with its norms folded in, and in integers."""

from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from weedscout.training.pixel.network import PlantNet

WEIGHT_STEPS, VALUE_STEPS = 64, 255
"""From 0 to a filter's largest weight, and from a layer's least value to its greatest."""


def fold_norms(network: PlantNet, *, rounding: bool) -> None:
    """Let each convolution do its batch norm's work, which is a third quicker.

    With `rounding` it also errs as 8-bit integers will, so that it learns to shrug that off.
    """
    for layer, norm in pairwise(network.modules()):
        if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            rounds = (rounding, rounding and layer not in network.stem)
            layer.forward = partial(_convolve, layer, norm, *rounds)  # type: ignore[method-assign]
            # timm's batch norms carry their activation.
            norm.forward = getattr(norm, "act", nn.Identity()).forward  # type: ignore[method-assign]


def _convolve(
    layer: nn.Conv2d, norm: nn.BatchNorm2d, round_weights: bool, round_values: bool, values: Tensor
) -> Tensor:
    assert norm.running_mean is not None
    assert norm.running_var is not None
    gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
    weight, bias = layer.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean
    if round_values:
        with torch.no_grad():
            least, greatest = values[:16].aminmax()
            step = (greatest - least) / VALUE_STEPS + 1e-6
            error = (values / step).round_().mul_(step).sub_(values)
        values = values + error
    if round_weights:
        # Which way a weight will be rounded is not known until the weights are averaged.
        step = weight.abs().amax((1, 2, 3), keepdim=True) / WEIGHT_STEPS
        weight = weight + step * (torch.rand_like(weight) - 0.5)
    return functional.conv2d(values, weight, bias, layer.stride, layer.padding, 1, layer.groups)
