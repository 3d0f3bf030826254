"""A second look at a photo, from further away.

At the working size the network sees a plant's detail but few of its neighbours, and of a plant
that fills the frame only part of a leaf. The mean of the two looks ranks plants better than either.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.models.maps import CELL, STRIDE, Maps, pad_to, run_network
from weedscout.models.runtime import Network

BROAD_LEAF_PX = 96
"""Where plants are solid over this width, the photo is also seen at a quarter and an eighth."""


def look_twice(network: Network, rgb: Rgb) -> Maps:
    """The network's maps, with the classes averaged over a near look and a far one."""
    near = run_network(network, rgb)
    halved = _halve(pad_to(rgb, 2 * STRIDE))
    kind = (near.kind + _kind_from(network, halved, 2, near)) / 2

    plant = near.plant[::CELL, ::CELL]
    side = BROAD_LEAF_PX // CELL
    solid = cv2.erode(plant, np.ones((side, side), np.uint8), borderValue=(0,))
    if solid.any():
        quartered = _halve(halved)
        far = _kind_from(network, quartered, 4, near) + _kind_from(
            network, _halve(quartered), 8, near
        )
        share = np.zeros(kind.shape[1:], np.float32)
        reach = cv2.dilate(solid, np.ones((5 * side, 5 * side), np.uint8)).astype(np.float32)
        share[: len(plant), : plant.shape[1]] = 0.5 * cv2.blur(reach, (2 * side, 2 * side))
        kind += share * (far / 2 - kind)
    return replace(near, kind=kind)


def _halve(rgb: Rgb) -> Rgb:
    return np.asarray(cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _kind_from(network: Network, shrunk: Rgb, factor: int, near: Maps) -> NDArray[np.float32]:
    """The class logits of a shrunken photo, on the cells of the near look."""
    _, rows, columns = near.kind.shape
    planes = run_network(network, shrunk).kind
    return np.stack([cv2.resize(p, None, fx=factor, fy=factor)[:rows, :columns] for p in planes])
