"""The benchmarks' inputs, made from real photos."""

import math
import os
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import rasterio
from PIL import Image
from rasterio.windows import Window

from weedscout.classes import WEED, Rgb
from weedscout.core.grid import resize_rgb
from weedscout.images.read import read_photo
from weedscout.images.video_write import video_writer

DATA = Path(__file__).parents[2] / "shared" / "data"
CACHE = Path(__file__).parents[1] / "build" / "benchmarks"
FRAME = (1280, 960)
SIXTEEN_MP = (4608, 3456)

YOUNG_MAIZE = ("at-loam", "at-tracks", "at-ridges")
_FIELDS = ("at-loam", "at-grassy", "at-tracks", "at-ridges", "fr-robot-a")


def real_photos(size: tuple[int, int], fields: tuple[str, ...] = _FIELDS) -> list[Rgb]:
    """The first two photos of some maize fields, turned and cut to 4:3, at this size."""
    photos = []
    for field in fields:
        for path in sorted((DATA / "maize" / field / "images").iterdir())[:2]:
            rgb = read_photo(path).rgb
            rgb = np.rot90(rgb) if rgb.shape[0] > rgb.shape[1] else rgb
            photos.append(resize_rgb(np.ascontiguousarray(rgb[:, : len(rgb) * 4 // 3]), size))
    return photos


def tiled_photos(size: tuple[int, int]) -> list[Rgb]:
    """Nine photos in each: fine detail throughout, as a phone gives, and nine times the plants."""
    tiles = real_photos((size[0] // 3, size[1] // 3))
    return [_grid(tiles[first:] + tiles[:first], 3, 3) for first in range(len(tiles))]


def crowded_frame() -> Rgb:
    """A frame of real soil with 3,072 real weeds, cut out by their labels and shrunk."""
    cuttings = []
    for path in sorted((DATA / "maize/fr-robot-a/images").iterdir())[::7]:
        with Image.open(path.parents[1] / "masks" / f"{path.stem}.png") as mask:
            weeds = (np.asarray(mask) == WEED).astype(np.uint8)
        rgba = np.dstack([read_photo(path).rgb, 255 * weeds])
        for left, top, width, height, area in cv2.connectedComponentsWithStats(weeds)[2][1:]:
            if area > max(300, 0.4 * max(width, height) ** 2):
                cutting = resize_rgb(rgba[top : top + height, left : left + width], (15, 15))
                cuttings.append(np.pad(cutting, ((0, 5), (0, 5), (0, 0))))
    seedlings = _grid(cuttings, FRAME[0] // 20, FRAME[1] // 20)
    return np.where(seedlings[..., 3:] > 127, seedlings[..., :3], real_photos(FRAME)[0])


def write_drive(path: Path) -> None:
    """A video of 25 frames a second along the photos, laid end to end, in steps of 64 px."""
    ground, height = np.vstack(real_photos(FRAME)), FRAME[1]
    with video_writer(path, FRAME) as write:
        for number, top in enumerate(range(len(ground) - height, -1, -64)):
            write(ground[top : top + height], number / 25)


def save_jpegs(photos: list[Rgb], folder: Path, count: int) -> list[Path]:
    """Fill a new folder with JPEGs. Once the photos run out, the rest are hard links to them."""
    folder.mkdir()
    paths = [folder / f"{number:03}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        if number < len(photos):
            Image.fromarray(photos[number]).save(path, quality=92)
        else:
            os.link(paths[number % len(photos)], path)
    return paths


def write_mosaic(path: Path, photos: list[Rgb], megapixels: float, mm_per_px: float) -> int:
    """Lay photos edge to edge in a nearly square, JPEG-compressed GeoTIFF. Returns its pixels."""
    height, width = photos[0].shape[:2]
    columns = max(1, round(math.sqrt(megapixels * 1e6) / width))
    rows = max(1, round(megapixels * 1e6 / (columns * width * height)))
    planes = [np.ascontiguousarray(np.moveaxis(photo, -1, 0)) for photo in photos]
    metre = mm_per_px / 1000
    profile = {
        "crs": "EPSG:32633",
        "transform": rasterio.Affine(metre, 0, 500_000, 0, -metre, 5_300_000),
        "dtype": "uint8",
        "tiled": True,
        "compress": "jpeg",
        "photometric": "ycbcr",
        "jpeg_quality": 92,
        "bigtiff": "if_safer",
    }
    size = (columns * width, rows * height)
    with rasterio.open(path, "w", "GTiff", *size, 3, **profile) as mosaic:
        for number in range(rows * columns):
            row, column = divmod(number, columns)
            window = Window(column * width, row * height, width, height)
            mosaic.write(planes[number % len(planes)], window=window)
    return math.prod(size)


def _grid(tiles: list[Rgb], columns: int, rows: int) -> Rgb:
    supply = cycle(tiles)
    return np.vstack([np.hstack(list(islice(supply, columns))) for _ in range(rows)])
