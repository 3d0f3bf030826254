"""Real weeds with outlines, in photos that the bundled model was not trained on."""

from collections.abc import Iterator

import cv2
import numpy as np
import rasterio
from PIL import Image

from benchmarks.inputs import DATA
from recipes.maize.cleaning import clean_phone
from recipes.maize.held_out import held_out_photos
from weedscout.classes import CROP, Mask, Rgb, is_weed
from weedscout.images.read import read_photo
from weedscout.labels import read_dataset

SETS = ("beet", "de-drone", "es-sand")
SHORTEST_PX = 16
"""Shorter labels are often specks of soil or straw."""


def labelled_photos(name: str) -> Iterator[tuple[Rgb, Mask]]:
    """The photos of one of SETS, with their cleaned masks."""
    beet = name == "beet"
    samples = read_dataset(DATA / "beet/train").samples if beet else held_out_photos(DATA, name)
    for sample in samples:
        rgb, mask = read_photo(sample.photo).rgb, sample.mask().copy()
        if beet:
            clean_phone(rgb, mask)
        yield rgb, mask


def potato_half(*, reported: bool) -> Iterator[tuple[Rgb, Mask]]:
    """Parts of the real orthomosaic. Its western half steers, and its eastern is reported."""
    with rasterio.open(DATA / "potato/mosaic.tif") as mosaic:
        rgb = np.moveaxis(mosaic.read((1, 2, 3)), 0, -1)
    with Image.open(DATA / "potato/mosaic-mask.png") as file:
        mask = np.asarray(file)
    halves = (np.array_split(each, 2, axis=1)[reported] for each in (rgb, mask))
    for pixels, codes in zip(*(np.array_split(each, 2, axis=1) for each in halves), strict=True):
        yield np.ascontiguousarray(pixels), np.ascontiguousarray(codes)


def lone_weeds(
    mask: Mask, shortest_px: float = SHORTEST_PX
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """The rows, columns and length of each weed that touches neither the crop nor the edge."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(is_weed(mask).view(np.uint8))
    taken = cv2.dilate((mask == CROP).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    taken[[0, -1]] = taken[:, [0, -1]] = True
    for label in np.setdiff1d(np.arange(1, len(boxes)), labels[taken]):
        left, top, width, height, _ = boxes[label]
        rows, columns = np.nonzero(labels[top : top + height, left : left + width] == label)
        length = 2 * cv2.minEnclosingCircle(np.column_stack([columns, rows]))[1] + 1
        if length >= shortest_px:
            yield rows + top, columns + left, length
