"""Pixels for looking at: zoom tiles, close-ups of plants and thumbnails."""

import math
import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from weedscout.classes import Rgb
from weedscout.grid import resize_codes, resize_rgb, scaled_size
from weedscout.images.overlay import encode_overlay, paint
from weedscout.images.read import read_photo
from weedscout.photo import Photo
from weedscout.project.photos import PhotoRecord, Photos
from weedscout.project.sheets import Rectangle
from weedscout.project.store import NotFoundError
from weedscout.scene import Scene

TILE_SIZE = 512
CLOSE_UP_SIZE = 320

Box = tuple[int, int, int]
"""The left, top and side of a square, in photo pixels."""

_THUMBNAIL_SIZE = 560
_SMALLEST_CLOSE_UP = 140
_OUTSIDE = (34, 38, 36)


class Pictures:
    """Keeps the last few decoded photos, since a viewer asks for many tiles of each."""

    def __init__(self, photos: Photos) -> None:
        self._photos = photos
        self._shrunk = lru_cache(maxsize=6)(self._shrink)
        self._decoding = threading.Lock()

    def read(self, record: PhotoRecord, at_least: int | None = None) -> Photo:
        """Decode a photo or sheet, perhaps smaller, down to the length `at_least`."""
        path = self._photos.path(record)
        if record.sheet is not None:
            return record.sheet.read(path)
        return read_photo(path, at_least=at_least)

    def file(self, record: PhotoRecord, scratch: Path) -> Path:
        """A photo file with these pixels. A sheet has none, so it is written into `scratch`."""
        if record.sheet is None:
            return self._photos.path(record)
        photo, path = self.read(record), scratch / f"{record.id}.png"
        image = Image.fromarray(photo.rgb)
        if photo.valid is not None:
            image.putalpha(Image.fromarray(photo.valid))
        image.save(path, compress_level=1)
        return path

    def tile(self, record: PhotoRecord, halvings: int, column: int, row: int) -> bytes:
        """A JPEG tile of the photo after it has been halved some number of times."""
        pixels = self._level(record, halvings)
        tile = pixels[row * TILE_SIZE :, column * TILE_SIZE :][:TILE_SIZE, :TILE_SIZE]
        if tile.size == 0:
            raise NotFoundError("That tile lies outside the photo.")
        return encode_overlay(tile)

    def close_up(self, record: PhotoRecord, box: Box) -> bytes:
        """A square JPEG of part of a photo."""
        left, top, side = box
        halvings = max(0, int(math.log2(side / CLOSE_UP_SIZE)))
        zoom = CLOSE_UP_SIZE / side
        step = zoom * 2**halvings
        move = np.array([[step, 0, -left * zoom], [0, step, -top * zoom]])
        move[:, 2] += (step - 1) / 2  # OpenCV counts from pixel centres, boxes from corners
        size = (CLOSE_UP_SIZE, CLOSE_UP_SIZE)
        pixels = self._level(record, halvings)
        return encode_overlay(np.asarray(cv2.warpAffine(pixels, move, size, borderValue=_OUTSIDE)))

    def _level(self, record: PhotoRecord, halvings: int) -> Rgb:
        # Tiles are asked for all at once: without the lock, each would decode the photo.
        with self._decoding:
            return self._shrunk(record.id, halvings)

    def _shrink(self, photo_id: int, halvings: int) -> Rgb:
        record = self._photos.get(photo_id)
        width, height = (math.ceil(length / 2**halvings) for length in record.size)
        photo = self.read(record, at_least=max(1, max(record.size) >> halvings))
        return resize_rgb(photo.rgb, (width, height))


def box_around(bounds: Rectangle, size: tuple[int, int]) -> Box:
    """A square that shows a plant with some ground around it, inside the photo where it fits."""
    left, top, width, height = bounds
    plant = max(width, height)
    side = max(plant, min(max(round(2.2 * plant), _SMALLEST_CLOSE_UP), min(size)))

    def start(first: int, length: int, room: int) -> int:
        return max(min(first + (length - side) // 2, room - side), min(0, (room - side) // 2))

    return start(left, width, size[0]), start(top, height, size[1]), side


def thumbnail(scene: Scene) -> bytes:
    """A small JPEG of the photo with its plants coloured."""
    size = scaled_size(scene.size, min(1, _THUMBNAIL_SIZE / max(scene.size)))
    small = resize_rgb(scene.photo.rgb, size)
    return encode_overlay(paint(small, resize_codes(scene.grid_mask, size)))
