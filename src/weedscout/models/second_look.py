"""Looking at a photo again, from further away.

At the working size the network sees a plant's detail but few of its neighbours, and of a plant
that fills the frame only part of a leaf. The mean of two looks ranks plants better than either.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.models.maps import CELL, STRIDE, Maps, pad_to, run_network
from weedscout.models.runtime import Network
from weedscout.models.steps import SecondLook
from weedscout.runs import Runs


def look_from_afar(
    network: Network, rgb: Rgb, near: Maps, step: SecondLook
) -> tuple[Maps, NDArray[np.float32]]:
    """The near maps, mended where leaves are too broad for them, and the far look's logits."""
    halved = _halve(pad_to(rgb, 2 * STRIDE))
    far = _kind_from(network, halved, 2, near)
    broad = _around_broad_leaves(near, step.broad_leaf_px // CELL)
    if broad.any():
        far += broad / 2 * (_kind_from(network, _halve(halved), 4, near) - far)
        near = replace(near, kind=near.kind + 0.6 * broad * (far - near.kind))
    return near, far


def far_share(pieces: Runs, lengths: NDArray[np.float64], step: SecondLook) -> NDArray[np.float64]:
    """How much the far look counts for each piece."""
    piece, area = pieces.label - 1, pieces.pixel_counts()
    share = np.clip(0.5 * lengths / step.clear_from_px, 0, 0.5)
    # From afar, a plant melts into a larger one that it touches.
    first, second = piece[pieces.touching()].T
    share[np.where(area[first] < area[second], first, second)[first != second]] = 0
    return share


def _around_broad_leaves(near: Maps, side: int) -> NDArray[np.float32]:
    """Per cell, 1 around plants that are too large for the near look, fading to 0."""
    plant = near.plant[::CELL, ::CELL]
    solid = cv2.erode(plant, np.ones((side, side), np.uint8), borderValue=(0,))
    around = np.zeros(near.kind.shape[1:], np.float32)
    if solid.any():
        reach = cv2.dilate(solid, np.ones((5 * side, 5 * side), np.uint8)).astype(np.float32)
        around[: len(plant), : plant.shape[1]] = cv2.blur(reach, (2 * side, 2 * side))
    return around


def _halve(rgb: Rgb) -> Rgb:
    return np.asarray(cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _kind_from(network: Network, shrunk: Rgb, factor: int, near: Maps) -> NDArray[np.float32]:
    """The class logits of a shrunken photo, on the cells of the near look."""
    _, rows, columns = near.kind.shape
    planes = run_network(network, shrunk).kind
    return np.stack([cv2.resize(p, None, fx=factor, fy=factor)[:rows, :columns] for p in planes])
