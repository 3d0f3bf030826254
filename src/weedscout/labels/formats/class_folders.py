"""A folder per class, in which each picture is one plant."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from weedscout.classes import NO_DATA, SOIL, Mask
from weedscout.errors import LabelError
from weedscout.labels.entry import Entry, Reading, size_of
from weedscout.labels.listing import PHOTO_FOLDERS, Listing, fold, split_named
from weedscout.labels.vegetation import PLANT, vegetation_of

NAME = "folder-per-class"


def find(listing: Listing) -> list[Path]:
    return [photo for photo in listing.photos if _class_folders(listing, photo)]


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    root = reading.listing.root
    files = [photo for photo in files if "unsorted" not in reading.listing.folders_of(photo)]
    if not files:
        raise LabelError(f"{root}: all pictures are still unsorted; move them into class folders")
    folders = [_class_folders(reading.listing, photo) for photo in files]
    depth = 0
    # Unpacking an archive often leaves one more folder around the classes.
    while len({names[depth] for names in folders}) == 1 and min(map(len, folders)) > depth + 1:
        depth += 1
    for photo, names in zip(files, folders, strict=True):
        size_of(photo)
        name = names[depth]
        source = next(parent for parent in photo.parents if parent.name == name)
        split = reading.listing.split_of(photo)
        yield Entry(photo, source, [name], partial(_draw, photo, name), split, label=name)


def _class_folders(listing: Listing, photo: Path) -> list[str]:
    names = listing.folders_of(photo)
    return [name for name in names if not split_named([name]) and fold(name) not in PHOTO_FOLDERS]


def _draw(photo: Path, name: str, codes: Mapping[str, int]) -> Mask:
    if codes[name] == SOIL:
        return np.zeros(size_of(photo)[::-1], np.uint8)
    mask = vegetation_of(photo)
    plant = mask == PLANT
    if not plant.any():  # the plant is there, though not green: nothing is known to be soil
        mask[:] = NO_DATA
    mask[plant] = codes[name]
    return mask
