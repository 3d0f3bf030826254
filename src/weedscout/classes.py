"""The class codes of every mask, and the array types that the package passes around.

Arrays are indexed [row, column]; sizes are (width, height); colour is always RGB.
"""

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]
"""A picture of shape (height, width, 3)."""
Mask = NDArray[np.uint8]
"""Class codes of shape (height, width)."""

SOIL = 0
CROP = 1
GRASS = 2
BROADLEAF = 3
WEED = 4
NO_DATA = 255

NAMES = {SOIL: "soil", CROP: "crop", GRASS: "grass", BROADLEAF: "broadleaf", WEED: "weed"}
CODES = {name: code for code, name in NAMES.items()}
PLANT_CODES = (CROP, GRASS, BROADLEAF, WEED)
WEED_CODES = (GRASS, BROADLEAF, WEED)

# From the Okabe-Ito palette, which colour-blind readers can tell apart; no green, as leaves are.
COLOURS = {
    SOIL: (0, 0, 0),
    CROP: (0, 114, 178),
    GRASS: (240, 228, 66),
    BROADLEAF: (213, 94, 0),
    WEED: (204, 121, 167),
    NO_DATA: (128, 128, 128),
}


def is_weed(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Where the codes are grass, broadleaf or a weed of unknown type."""
    return (codes >= GRASS) & (codes <= WEED)
