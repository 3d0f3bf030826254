"""Small copies of a placed photo, so that a map of hundreds need not decode each one."""

from collections.abc import Callable

import cv2
import numpy as np

from weedscout.classes import Rgb
from weedscout.core.grid import resize_rgb, scaled_size
from weedscout.errors import unnamed
from weedscout.images.overlay import encode_overlay
from weedscout.images.read import read_photo
from weedscout.project.grids import Size
from weedscout.project.photos import PhotoRecord, Photos
from weedscout.storage.cache import Arrays

SIDES = (200, 700, 1400)
"""The longer side of each, at the most."""


def keep_previews(photos: Photos, record: PhotoRecord, pixels: Callable[[Size], Rgb]) -> None:
    """Make them from pixels that are at hand at any size, unless they are there already."""
    if photos.cache(record).load(f"preview-{SIDES[0]}") is None:
        rgb = pixels(_within(record.size, SIDES[-1]))
        for side in reversed(SIDES):
            rgb = _shrunk(rgb, side)
            photos.cache(record).save(f"preview-{side}", _encoded(rgb))


def preview(photos: Photos, record: PhotoRecord, at_least: int) -> Rgb:
    """The photo, with a longer side of at least so many pixels or as large as the largest copy."""
    side = next((each for each in SIDES if each >= at_least), SIDES[-1])

    def make() -> Arrays:
        with unnamed(path := photos.path(record)):
            return _encoded(_shrunk(read_photo(path, at_least=side).rgb, side))

    jpeg = photos.cache(record).get(f"preview-{side}", make)["jpeg"]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)


def _shrunk(rgb: Rgb, side: int) -> Rgb:
    return resize_rgb(rgb, _within(rgb.shape[1::-1], side))


def _within(size: Size, side: int) -> Size:
    return scaled_size(size, min(1, side / max(size)))


def _encoded(rgb: Rgb) -> Arrays:
    return {"jpeg": np.frombuffer(encode_overlay(rgb), np.uint8)}
