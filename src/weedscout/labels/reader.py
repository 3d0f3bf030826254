"""The one reader in front of every label format."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import get_args

from weedscout.classes import CROP, NO_DATA, PLANT_CODES, WEED, WEED_CODES
from weedscout.core.progress import Progress, silent
from weedscout.errors import LabelError
from weedscout.labels.dataset import DataSet, Sample, Split
from weedscout.labels.entry import Entry, FolderReading
from weedscout.labels.formats import class_folders, coco, labelme, masks, points, voc, yolo
from weedscout.labels.listing import Listing, split_named
from weedscout.labels.names import CLASS_NAMES, map_names
from weedscout.labels.pairing import Pairing
from weedscout.labels.shapes import Kind

# Where a folder holds the same labels twice, the more exact format comes first.
_FORMATS = (masks, coco, labelme, voc, yolo, points)
# Roboflow's augmented copies of one photo, and the cut-outs of one, differ only in these endings.
_COPY_ENDING = re.compile(r"(\.rf\.[0-9A-Za-z]+)?(__r\d+)?$")


def read_dataset(
    folder: str | Path, classes: Mapping[str, str] | None = None, *, progress: Progress = silent
) -> DataSet:
    """Read a folder of labelled photos in any known format, and check all its labels.

    `classes` maps label names to crop, grass, broadleaf, weed, soil or ignore. Each of the result's
    `samples` has a `photo`, and a `mask()` of class codes that is decoded or drawn at each call.
    """
    listing = Listing(Path(folder))
    reading = FolderReading(listing, Pairing(listing), classes or {})
    reader, files = _recognise(reading)
    entries: dict[Path, Entry] = {}
    for entry in reader.read(files, reading):
        if earlier := entries.get(entry.photo):
            raise LabelError(f"{entry.source}: {entry.photo} is also labelled in {earlier.source}")
        entries[entry.photo] = entry
        progress("Checking labels", len(entries), max(len(entries), len(reading.listing.photos)))

    found = {name: entry.source for entry in reversed(entries.values()) for name in entry.names}
    codes = map_names(found, reading.classes, reading.obvious, reader.NAME)
    kept = [e for e in entries.values() if e.label is None or codes[e.label] != NO_DATA]
    if not kept:
        raise LabelError(f"{folder}: holds no labelled photos")
    if unlabelled := [photo for photo in reading.listing.photos if photo not in entries]:
        reading.notes.append(
            f"Photos without labels are left out: {len(unlabelled)}, such as {unlabelled[0]}"
        )
    splits = [entry.split or reading.listing.split_of(entry.photo) for entry in kept]
    if set(splits) == {"train"}:  # exports call a set "train" even when it was never split
        splits = [None] * len(kept)
    return DataSet(
        name=_name_of(reading.listing.root),
        format=reader.NAME,
        samples=tuple(sorted(_samples(kept, codes, splits), key=lambda sample: sample.photo)),
        codes=frozenset(codes.values()).intersection(PLANT_CODES),
        names={name: CLASS_NAMES[codes[name]] for name in sorted(codes)},
        notes=tuple(reading.notes),
    )


def _recognise(reading: FolderReading) -> tuple[ModuleType, list[Path]]:
    listing = reading.listing
    if found := [(reader, files) for reader in _FORMATS if (files := reader.find(reading))]:
        for other, files in found[1:]:
            reading.notes.append(f"{other.NAME} labels, such as {files[0]}, are not read as well")
        return found[0]
    for path in listing.with_suffix(".json", ".xml"):
        if path.stat().st_size == 0:
            raise LabelError(f"{path}: the file is empty")
    if files := class_folders.find(reading):
        return class_folders, files
    raise LabelError(
        f"{listing.root}: no labels found. Expected images/ with masks/, COCO, YOLO, "
        "Pascal VOC, LabelMe, a plants.csv of points, or a folder of pictures per class"
    )


def _samples(
    entries: list[Entry], codes: Mapping[str, int], splits: list[Split | None]
) -> Iterator[Sample]:
    kinds = {kind for entry in entries for kind in entry.kinds}
    drawn_as: Kind = next((kind for kind in get_args(Kind) if kind in kinds), "outlines")
    marked = {WEED if code in WEED_CODES else code for code in codes.values()}
    labelled = tuple(code for code in (CROP, WEED) if drawn_as == "outlines" or code in marked)
    for entry, split in zip(entries, splits, strict=True):
        yield Sample(
            photo=entry.photo,
            mask=partial(entry.draw, codes),
            group=_group_of(entry),
            code=None if entry.label is None else codes[entry.label],
            label=entry.label,
            split=split,
            plants=entry.plants(codes) if entry.plants else None,
            drawn_as=drawn_as,
            labelled=labelled,
        )


def _group_of(entry: Entry) -> str:
    original = _COPY_ENDING.sub("", entry.photo.stem, count=1)
    return str(entry.photo) if original == entry.photo.stem else original


def _name_of(root: Path) -> str:
    """The folder's name, with its parent's where "train" alone would say nothing."""
    path = Path(os.path.abspath(root))  # noqa: PTH100 - a link keeps the name it was given
    return f"{path.parent.name}/{path.name}" if split_named([path.name]) else path.name
