"""The picture of one region: as a file that remembers its scale, and as a classifier sees it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from weedscout.classes import Rgb
from weedscout.files import atomic
from weedscout.images.read import read_photo
from weedscout.photo import Photo

LARGEST_SIDE = 256
"""No classifier looks at more pixels a side, so training need keep no more."""
_LENGTH_KEY = "weedscout.v1.photo_length"


@dataclass(frozen=True, eq=False, kw_only=True)
class Cutout(Photo):
    """A picture cut from a photo whose longer side is `photo_length` of the picture's pixels."""

    photo_length: int


def write_cutout(path: Path, rgb: Rgb, photo_length: int) -> None:
    """Write a PNG that keeps its scale when it is moved or renamed."""
    text = PngImagePlugin.PngInfo()
    text.add_text(_LENGTH_KEY, str(photo_length))
    with atomic(path) as draft:
        Image.fromarray(rgb).save(draft, pnginfo=text, compress_level=3)


def read_picture(path: str | Path, *, at_least: int | None = None) -> Photo:
    """Read a photo; one that `write_cutout` wrote comes back as a `Cutout`."""
    photo = read_photo(path, at_least=at_least)
    if Path(path).suffix.lower() != ".png":
        return photo
    with Image.open(path) as image:
        length = str(image.info.get(_LENGTH_KEY, ""))
    if not length.isdecimal() or int(length) == 0:
        return photo
    return Cutout(photo.rgb, photo.size, photo.valid, photo_length=int(length))


def thumbnail(rgb: Rgb) -> Rgb:
    """A copy of a picture, with any side over `LARGEST_SIDE` squeezed to that."""
    size = (min(rgb.shape[1], LARGEST_SIDE), min(rgb.shape[0], LARGEST_SIDE))
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA))


def square(picture: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """A colour or grey picture stretched to a square."""
    how = cv2.INTER_AREA if min(picture.shape[:2]) >= side else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (side, side), interpolation=how))
