"""Describing each piece by a few numbers, so that plants can be compared with each other."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.models.maps import CELL, Maps
from weedscout.models.pieces import Pieces

PLAIN_TRAITS = 5
"""The first columns are size, leaf width and colour; the network's features follow."""


def describe_pieces(rgb: Rgb, maps: Maps, pieces: Pieces) -> NDArray[np.float64]:
    """A row of traits per piece.

    The network has learnt to ignore size and colour, since they differ between fields. Within one
    field they tell a lot, so they are added here.
    """
    depth = cv2.distanceTransform(maps.plant, cv2.DIST_L2, 3).ravel()[pieces.where]
    red, green, blue = np.log(pieces.mean(rgb.reshape(-1, 3)[pieces.where].T) + 8).T
    size, leaf_width = np.log(pieces.area), np.log(pieces.mean(np.minimum(depth, 200)[None])[:, 0])
    return np.column_stack(
        [size, leaf_width, red - green, blue - green, green, _pooled_features(maps, pieces)]
    )


def _pooled_features(maps: Maps, pieces: Pieces) -> NDArray[np.float64]:
    channels, rows, columns = maps.features.shape
    row, column = pieces.position
    cell = row // (2 * CELL) * columns + column // (2 * CELL)
    pairs, pixels = np.unique(pieces.piece * (rows * columns) + cell, return_counts=True)
    piece, cell = np.divmod(pairs, rows * columns)
    values = maps.features.reshape(channels, -1)[:, cell] * pixels
    return np.sqrt(np.stack([np.bincount(piece, each) / pieces.area for each in values], axis=1))
