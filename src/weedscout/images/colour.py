"""Bringing any photo's colours to the 8-bit sRGB that models are trained on."""

import io
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from weedscout.classes import Rgb

_SENSOR_BITS = (8, 10, 12, 14, 16)
# Rounding and JPEG move a value by about this much.
_NOISE_LEVELS = 3
# A picture with less contrast than this is blank: a lens cap, or a white card.
_BLANK_LEVELS = 16


def to_8_bits(deep: NDArray[Any]) -> Rgb:
    """Scale 16-bit colours by the depth that they fill: cameras store 10 to 14 bits unscaled."""
    used = int(deep.max()).bit_length()
    bits = next(bits for bits in _SENSOR_BITS if bits >= used)
    return (deep >> (bits - 8)).astype(np.uint8)


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB or CMYK picture in sRGB. Unconverted, Display P3 or ProPhoto greens look dull."""
    transform = _transform(profile, image.mode) if profile else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile is sRGB already, or unusable, which viewers take as sRGB too."""
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = np.array([list(product((40, 128, 216), repeat=3))], np.uint8)
        moved = np.asarray(transform.apply(Image.fromarray(probe))).astype(int) - probe
        if np.abs(moved).max() < _NOISE_LEVELS:
            return None
    return transform


def is_greyscale(rgb: Rgb, valid: NDArray[np.bool_] | None = None) -> bool:
    """Whether a picture shows something, but without any colour."""
    # A sparse look settles it for nearly every colour photo.
    for step in (32, 1):
        pixels = (
            rgb[::step, ::step] if valid is None else rgb[::step, ::step][valid[::step, ::step]]
        )
        red, green, blue = np.moveaxis(pixels, -1, 0)
        spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        if (spread > _NOISE_LEVELS).any():
            return False
    return pixels.size > 0 and int(np.ptp(green)) > _BLANK_LEVELS
