"""One pass of the pixel network over a picture."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.models.runtime import Network

CELL = 4
"""The side, in pixels, of the cells for which the network gives a class."""
STRIDE = 32
"""The network takes pictures whose sides this divides."""

# The network needs about 100 bytes a pixel, so larger pictures are read by window.
_MOST_PIXELS = 6_000_000
_WINDOW = 1792
_HALO = 256


@dataclass(frozen=True, eq=False)
class Maps:
    """`plant` is 1 or 0 per pixel; the others are coarser, and may reach past the picture."""

    plant: NDArray[np.uint8]
    kind: NDArray[np.float32]
    """Per cell, the logits of crop against weed and of grass against broadleaf."""
    sureness: NDArray[np.float32]
    """Per cell, the highest logit of plant against soil among its pixels."""
    features: NDArray[np.float32]
    """The decoder's features per 2×2 cells."""


def run_network(network: Network, rgb: Rgb) -> Maps:
    """The network's maps for a picture of any size."""
    height, width = rgb.shape[:2]
    run = _run_whole if height * width <= _MOST_PIXELS else _run_by_window
    plant, logits, features = run(network, pad_to(rgb, STRIDE))
    return Maps(np.ascontiguousarray(plant[0, :height, :width]), logits[:2], logits[2], features)


def pad_to(rgb: Rgb, multiple: int) -> Rgb:
    """The picture, mirrored at the right and the bottom until `multiple` divides its sides."""
    below, beside = (-side % multiple for side in rgb.shape[:2])
    if not (below or beside):
        return rgb
    return np.asarray(cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REFLECT))


def _run_whole(network: Network, rgb: Rgb) -> list[NDArray]:
    return [output[0] for output in network.run(None, rgb=rgb[None])]


def _run_by_window(network: Network, rgb: Rgb) -> list[NDArray]:
    height, width = rgb.shape[:2]
    wholes: list[NDArray] = []
    for top, left in product(range(0, height, _WINDOW), range(0, width, _WINDOW)):
        above, before = min(top, _HALO), min(left, _HALO)
        reach = _WINDOW + _HALO
        window = np.ascontiguousarray(rgb[top - above : top + reach, left - before : left + reach])
        for index, part in enumerate(_run_whole(network, window)):
            cell = len(window) // part.shape[1]
            if index == len(wholes):
                wholes.append(np.empty((len(part), height // cell, width // cell), part.dtype))
            side = _WINDOW // cell
            core = part[:, above // cell :, before // cell :][:, :side, :side]
            wholes[index][:, top // cell :, left // cell :][:, :side, :side] = core
    return wholes
