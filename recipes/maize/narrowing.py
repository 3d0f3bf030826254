"""Making a trained network narrower, and so quicker, while it keeps what it knows.

One by one, each hidden layer drops the channel that its others can best stand in for. The next
layer's weights are changed to read those instead (optimal brain surgeon, Hassibi and Stork 1993).
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from weedscout.training.pixel.feed import Batch
from weedscout.training.pixel.loss import plant_loss
from weedscout.training.pixel.network import PlantNet


class Moments(NamedTuple):
    """Of a convolution: the products of its inputs, and of the loss's slopes at its outputs."""

    inputs: Tensor
    slopes: Tensor


def narrow(network: PlantNet, widths: Mapping[str, int], batches: Iterable[Batch]) -> None:
    """Cut hidden layers down to some widths, first to last, as suits such batches."""
    moments, layers = measure(network, batches), network.hidden_layers()
    for name, width in widths.items():
        readers = layers[name].readers
        for kept, _ in eliminate(readers, moments):
            if len(kept) == width:
                layers[name].keep(kept)
                break
    narrowed = network.architecture.narrowed | dict(widths)
    network.architecture = network.architecture.model_copy(update={"narrowed": narrowed})


def measure(network: PlantNet, batches: Iterable[Batch]) -> dict[nn.Conv2d, Moments]:
    """The moments of each reader of a hidden layer. Places count as they matter to the loss."""
    readers = [each for layer in network.hidden_layers().values() for each in layer.readers]
    seen, sums = {}, defaultdict(list)
    hooks = [
        each.register_forward_hook(lambda layer, given, made: seen.update({layer: (*given, made)}))
        for each in readers
    ]
    for batch in batches:
        loss = plant_loss(network(batch.rgb), batch)
        outputs = [made for _, made in seen.values()]
        for layer, slope in zip(seen, torch.autograd.grad(loss, outputs), strict=True):
            values = seen[layer][0].detach()
            weight = slope.norm(dim=1, keepdim=True)
            values = values * functional.interpolate(weight, values.shape[2:]).sqrt()
            sums[layer].append((_products(values) / weight.sum(), _products(slope)))
    for hook in hooks:
        hook.remove()
    return {
        layer: Moments(*(torch.stack(each).mean(0) for each in zip(*parts, strict=True)))
        for layer, parts in sums.items()
    }


def _products(planes: Tensor) -> Tensor:
    cells = planes.permute(0, 2, 3, 1).flatten(0, 2)
    return (cells.T @ cells).double()


@torch.no_grad()
def eliminate(
    readers: Iterable[nn.Conv2d], moments: Mapping[nn.Conv2d, Moments]
) -> Iterator[tuple[Tensor, float]]:
    """Drop channel after channel from the readers' weights. Yields those left, and the harm."""
    inputs = torch.stack([moments[each].inputs for each in readers]).mean(0)
    inverse = torch.linalg.inv(inputs + 1e-4 * inputs.diag().mean() * torch.eye(len(inputs)))
    kept = torch.ones(len(inputs), dtype=torch.bool)
    while kept.sum() > 1:
        harm = torch.zeros(len(kept))
        for layer in readers:
            weight = layer.weight.flatten(1)
            squares = weight * (moments[layer].slopes.float() @ weight)
            harm += squares.view_as(layer.weight).sum((0, 2, 3))
        least, channel = torch.where(kept, harm / inverse.diag(), torch.inf).min(0)
        stand_ins = inverse[channel] / inverse[channel, channel]
        for layer in readers:
            layer.weight -= layer.weight[:, channel, None] * stand_ins.float()[:, None, None]
        inverse -= inverse[:, channel, None] * stand_ins
        kept[channel] = False
        yield kept.nonzero()[:, 0], float(least)
