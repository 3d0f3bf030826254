"""A layer whose width can be changed without touching the rest of a network."""

from collections.abc import Iterable, Sequence

from torch import Tensor, nn


class HiddenLayer:
    """The modules that make some channels, and those whose convolution reads them."""

    def __init__(self, makers: Iterable[nn.Module], readers: Iterable[nn.Module]) -> None:
        self._makers = [layer for each in makers for layer in each.modules()]
        self.readers: Sequence[nn.Conv2d] = [
            layer for each in readers for layer in each.modules() if isinstance(layer, nn.Conv2d)
        ]

    def keep(self, channels: Tensor) -> None:
        """Leave out all other channels."""
        for layer in self._makers:
            if isinstance(layer, nn.Conv2d):
                layer.weight = nn.Parameter(layer.weight[channels])
                layer.out_channels = len(channels)
                if layer.groups > 1:
                    layer.groups = layer.in_channels = len(channels)
            elif isinstance(layer, nn.BatchNorm2d):
                for name in ("weight", "bias", "running_mean", "running_var"):
                    getattr(layer, name).data = getattr(layer, name)[channels].detach()
                layer.num_features = len(channels)
        for layer in self.readers:
            layer.weight = nn.Parameter(layer.weight[:, channels])
            layer.in_channels = len(channels)
