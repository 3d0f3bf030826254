"""Telling plants from soil by colour, for labels that give no outline."""

from pathlib import Path

import cv2
import numpy as np

from weedscout.classes import NO_DATA, SOIL, Mask, Rgb
from weedscout.grid import resize_codes, resize_rgb, scaled_size
from weedscout.images.read import read_photo

PLANT = 1
_LONGEST = 2048


def vegetation_of(path: Path) -> Mask:
    """`vegetation_mask` of a photo file, at the size of the upright photo."""
    photo = read_photo(path, at_least=_LONGEST)
    size = scaled_size(photo.size, min(1, _LONGEST / max(photo.size)))
    mask = vegetation_mask(resize_rgb(photo.rgb, size))
    if photo.valid is not None:
        mask[~resize_codes(photo.valid, size)] = NO_DATA
    return resize_codes(mask, photo.size)


def vegetation_mask(rgb: Rgb) -> Mask:
    """1 on plants, 0 on soil, and 255 where colour cannot tell."""
    green = 128 - cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)[..., 1].astype(np.int16)
    return np.select([green > 6, green > 3], [PLANT, NO_DATA], SOIL).astype(np.uint8)
