"""Pixels for looking at: zoom tiles, close-ups of plants and thumbnails."""

import math
import threading
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from weedscout.classes import Rgb
from weedscout.core.grid import resize_codes, resize_rgb, scaled_size
from weedscout.core.photo import colour_in_gaps
from weedscout.core.tiling import Window
from weedscout.errors import unnamed
from weedscout.images.close_up import OUTSIDE, Box
from weedscout.images.overlay import encode_overlay, paint
from weedscout.images.read import read_photo
from weedscout.project.activity import Activity
from weedscout.project.grids import Size
from weedscout.project.mosaics import open_mosaic
from weedscout.project.photos import PhotoRecord, Photos
from weedscout.project.prediction import PhotoPrediction
from weedscout.project.previews import keep_previews
from weedscout.project.result import Result
from weedscout.project.store import NotFoundError
from weedscout.storage.cache import Arrays

TILE_SIZE = 512
CLOSE_UP_SIZE = 320

_THUMBNAIL_SIZE = 560
_FIRST_KEPT_LEVEL = 2
"""From this many halvings on, a tile of an orthomosaic is too much work to make twice."""


class Pictures:
    """Keeps the last few decoded photos, since a viewer asks for many tiles of each."""

    def __init__(self, photos: Photos, activity: Activity) -> None:
        self._photos = photos
        self._activity = activity
        self._shrunk = lru_cache(maxsize=6)(self._shrink)
        self._decoding = threading.Lock()

    def tile(self, record: PhotoRecord, halvings: int, column: int, row: int) -> bytes:
        """A JPEG tile of the picture after it has been halved some number of times."""
        width, height = _halved(record.size, halvings)
        if column * TILE_SIZE >= width or row * TILE_SIZE >= height:
            raise NotFoundError("That tile lies outside the photo.")
        return encode_overlay(self._tile(record, halvings, column, row))

    def close_up(self, record: PhotoRecord, box: Box) -> bytes:
        """A square JPEG of part of a picture."""
        return encode_overlay(self.square(record, box))

    def square(self, record: PhotoRecord, box: Box) -> Rgb:
        """The pixels of a close-up."""
        left, top, side = box
        halvings = max(0, int(math.log2(side / CLOSE_UP_SIZE)))
        reach = (side >> halvings) + 3
        window = Window((left >> halvings) - 1, (top >> halvings) - 1, reach, reach)
        zoom = CLOSE_UP_SIZE / side
        step = zoom * 2**halvings
        x, y = window.left * step - left * zoom, window.top * step - top * zoom
        move = np.array([[step, 0, x], [0, step, y]])
        move[:, 2] += (step - 1) / 2  # OpenCV counts from pixel centres, boxes from corners
        pixels = self.window(record, halvings, window)
        return np.asarray(cv2.warpAffine(pixels, move, (CLOSE_UP_SIZE,) * 2), np.uint8)

    def thumbnail(self, result: Result) -> bytes:
        """A small JPEG of the picture with its plants coloured, as dots if they are too small."""
        record, seen = result.record, result.prediction
        size = scaled_size(seen.size, min(1, _THUMBNAIL_SIZE / max(seen.size)))
        if isinstance(seen, PhotoPrediction):
            pixels = seen.pixels(size)
            if seen.locate:
                keep_previews(self._photos, record, seen.pixels)
        else:
            self._prepare(record)
            halvings = max(0, int(math.log2(max(seen.size) / _THUMBNAIL_SIZE)))
            pixels = self.window(record, halvings, Window(0, 0, *_halved(seen.size, halvings)))
        if result.is_too_wide(Window(0, 0, *seen.size)):
            dots, table = np.zeros(size[::-1], np.uint8), result.table
            x, y = (np.column_stack([table.x, table.y]) * size / seen.size).astype(int).T
            np.maximum.at(dots, (y, x), table.code)
            codes = np.asarray(cv2.dilate(dots, np.ones((3, 3), np.uint8)), np.uint8)
        else:
            codes = resize_codes(result.codes(Window(0, 0, *seen.grid)), size)
        return encode_overlay(paint(resize_rgb(pixels, size), codes))

    def _prepare(self, record: PhotoRecord) -> None:
        """Make an orthomosaic's wider views ahead, as the widest reads all of the file."""
        top = max(_FIRST_KEPT_LEVEL, math.ceil(math.log2(max(record.size) / TILE_SIZE)))
        if self._photos.cache(record).load(f"zoom-{top}-0-0") is None:
            tiles = _tiles_in(Window(0, 0, *_halved(record.size, _FIRST_KEPT_LEVEL)))
            with self._activity.of(record.id, "preparing the picture") as progress:
                for done, place in enumerate(tiles):
                    progress("", done, len(tiles))
                    self._tile(record, _FIRST_KEPT_LEVEL, *place)
                self._tile(record, top, 0, 0)

    def window(self, record: PhotoRecord, halvings: int, window: Window) -> Rgb:
        """Part of the picture after it has been halved some number of times, from its tiles."""
        pixels = np.full((window.height, window.width, 3), OUTSIDE, np.uint8)
        level = Window(0, 0, *_halved(record.size, halvings))
        for column, row in _tiles_in(window.shared_with(level)):
            x, y = column * TILE_SIZE - window.left, row * TILE_SIZE - window.top
            slot = pixels[max(0, y) :, max(0, x) :]
            tile = self._tile(record, halvings, column, row)[max(0, -y) :, max(0, -x) :]
            tile = tile[: slot.shape[0], : slot.shape[1]]
            slot[: tile.shape[0], : tile.shape[1]] = tile
        return pixels

    def _tile(self, record: PhotoRecord, halvings: int, column: int, row: int) -> Rgb:
        if not record.mosaic:
            # Tiles are asked for all at once: without the lock, each would decode the photo.
            with self._decoding:
                level = self._shrunk(record.id, halvings)
            return level[row * TILE_SIZE :, column * TILE_SIZE :][:TILE_SIZE, :TILE_SIZE]
        if halvings < _FIRST_KEPT_LEVEL:
            return self._mosaic_tile(record, halvings, column, row)

        def make() -> Arrays:
            jpeg = encode_overlay(self._mosaic_tile(record, halvings, column, row))
            return {"jpeg": np.frombuffer(jpeg, np.uint8)}

        kept = self._photos.cache(record).get(f"zoom-{halvings}-{column}-{row}", make)
        return np.asarray(cv2.imdecode(kept["jpeg"], cv2.IMREAD_COLOR_RGB), np.uint8)

    def _mosaic_tile(self, record: PhotoRecord, halvings: int, column: int, row: int) -> Rgb:
        """Shrunk from the file's own pixels or, further out, from the level below."""
        source = halvings - 1 if halvings > _FIRST_KEPT_LEVEL else 0
        side = TILE_SIZE << (halvings - source)
        level = Window(0, 0, *_halved(record.size, source))
        window = level.shared_with(Window(column * side, row * side, side, side))
        pixels = self.window(record, source, window) if source else self._read(record, window)
        return resize_rgb(pixels, _halved(window[2:], halvings - source))

    def _read(self, record: PhotoRecord, window: Window) -> Rgb:
        path = self._photos.path(record)
        with unnamed(path):
            mosaic = open_mosaic(path, 0, self._photos.cache(record).folder)
            photo = mosaic.at_size(mosaic.source_size).read(window)
        return photo.rgb if photo.valid is None else colour_in_gaps(photo.rgb, photo.valid, OUTSIDE)

    def _shrink(self, photo_id: int, halvings: int) -> Rgb:
        record = self._photos.get(photo_id)
        at_least = max(1, max(record.size) >> halvings)
        with unnamed(path := self._photos.path(record)):
            photo = read_photo(path, at_least=at_least)
        return resize_rgb(photo.rgb, _halved(record.size, halvings))


def _halved(size: Size, halvings: int) -> Size:
    return math.ceil(size[0] / 2**halvings), math.ceil(size[1] / 2**halvings)


def _tiles_in(window: Window) -> list[tuple[int, int]]:
    """The columns and rows of the tiles that a window touches."""
    left, top, width, height = window
    columns = range(left // TILE_SIZE, math.ceil((left + width) / TILE_SIZE) if width else 0)
    rows = range(top // TILE_SIZE, math.ceil((top + height) / TILE_SIZE) if height else 0)
    return list(product(columns, rows))
