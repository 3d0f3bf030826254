"""Copy the training folders with cleaner labels, as images/ + masks/ sets."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from recipes.maize.drone_rows import ROWS, label_frame
from weedscout.classes import CROP, GRASS, NO_DATA, SOIL, WEED, Mask, Rgb, is_weed
from weedscout.images.read import read_photo
from weedscout.labels import read_dataset
from weedscout.training.pixel.material import measure_regions
from weedscout.training.pixel.sprites import greenness


def _grow(chosen: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(chosen.astype(np.uint8), np.ones((2 * pixels + 1,) * 2)) > 0


def _leafiness(rgb: Rgb, mask: Mask) -> np.ndarray:
    """Greenness, scaled so that this photo's soil is 0 and its plants are 1."""
    green = greenness(rgb)
    plants = (mask != SOIL) & (mask != NO_DATA)
    soil = np.median(green[mask == SOIL])
    leaf = np.percentile(green[plants], 60) if plants.any() else soil + 0.06
    return (green - soil) / max(leaf - soil, 0.025)


def _doubt_green_soil(mask: Mask, leafiness: np.ndarray) -> None:
    """Plants that the labellers passed over must not be taught as soil."""
    passed_over = (leafiness > 0.6) & ~_grow(mask != SOIL, 2)
    passed_over = cv2.morphologyEx(passed_over.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    mask[_grow(passed_over, 2) & (mask == SOIL)] = NO_DATA


def clean_robot(rgb: Rgb, mask: Mask) -> None:
    """Only the smallest weeds are missing. The green along the bottom is the robot's bolts."""
    _doubt_green_soil(mask[:-30], _leafiness(rgb, mask)[:-30] * 0.75)


def clean_phone(rgb: Rgb, mask: Mask, *, weeds_are_small: bool = True) -> None:
    """Leave out weed labels that are straw, or probably maize."""
    leafiness = _leafiness(rgb, mask)
    maize_area = np.percentile(np.append(measure_regions(mask == CROP)[1], 500), 75)
    count, regions, boxes, _ = cv2.connectedComponentsWithStats((mask == WEED).astype(np.uint8))
    area = boxes[:, 4]
    doubted = np.bincount(regions.ravel(), (leafiness > 0.35).ravel(), count) < 0.2 * area
    at_edge = np.zeros(count, bool)
    at_edge[np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])] = True
    if weeds_are_small:
        doubted |= (at_edge & (area > 0.03 * maize_area)) | (area > 0.35 * maize_area)
    doubted[0] = False
    mask[doubted[regions]] = NO_DATA
    _doubt_green_soil(mask, leafiness)


def clean_grassy(rgb: Rgb, mask: Mask) -> None:
    """Nearly all weeds here are grass; the large tufts certainly are."""
    clean_phone(rgb, mask, weeds_are_small=False)
    _, regions, boxes, _ = cv2.connectedComponentsWithStats((mask == WEED).astype(np.uint8))
    mask[(boxes[:, 2:4].max(axis=1) > 90)[regions] & (mask == WEED)] = GRASS


def clean_outlines(rgb: Rgb, mask: Mask) -> None:
    """Coarse polygons take in soil between the leaves."""
    leafiness = _leafiness(rgb, mask)
    _doubt_green_soil(mask, leafiness)
    inside = is_weed(mask)
    mask[inside & (leafiness < 0.35)] = NO_DATA
    mask[inside & ~_grow(leafiness > 0.2, 2)] = SOIL


def clean_close_up(rgb: Rgb, mask: Mask) -> None:
    """The folder names the main plant; small ones beside it may be anything."""
    plants = (mask != SOIL) & (mask != NO_DATA)
    if not plants.any():
        mask[:] = NO_DATA
        return
    count, groups, boxes, _ = cv2.connectedComponentsWithStats(_grow(plants, 1).astype(np.uint8))
    area = np.bincount(groups[plants], minlength=count)
    # A crop seedling of one leaf is a blade of grass to look at.
    shortest = 44 if (mask == CROP).any() else 26
    minor = (area < 0.2 * area.max()) | (boxes[:, 2:4].max(axis=1) < shortest)
    faint = (_leafiness(rgb, mask) > 0.45) & ~_grow(plants, 1)
    mask[(plants & minor[groups]) | faint] = NO_DATA


@dataclass(frozen=True)
class Folder:
    """A training folder, how its names read in a maize field, and how to clean its labels."""

    path: str
    clean: Callable[[Rgb, Mask], None]
    classes: dict[str, str] = field(default_factory=dict)


# beet stays out, so that it is a truly new crop when fine-tuning is measured.
FOLDERS = {
    "at-loam": Folder("maize/at-loam", clean_phone),
    "at-tracks": Folder("maize/at-tracks", clean_phone),
    "at-ridges": Folder("maize/at-ridges", clean_phone),
    "at-grassy": Folder("maize/at-grassy", clean_grassy),
    "fr-robot-a": Folder("maize/fr-robot-a", clean_robot),
    "soy": Folder(
        "soy/train", clean_outlines, {"soy_plant": "broadleaf", "caruru_weed": "broadleaf"}
    ),
    "bean": Folder("bean/train", clean_outlines, {"bean": "broadleaf", "unknown": "weed"}),
    # Young sorghum looks like young maize, and no other set has so many small plants.
    "sorghum": Folder("plants-sorghum/train", clean_close_up, {"sorghum": "crop"}),
    "seedlings": Folder("plants-seedlings", clean_close_up),
}


def prepare(data: Path, prepared: Path) -> None:
    """Write the sets that are not yet under `prepared`."""
    for name in [*FOLDERS, "drone"]:
        if (prepared / name).exists():
            continue
        draft = prepared / f"{name}.draft"
        for part in ("images", "masks"):
            (draft / part).mkdir(parents=True, exist_ok=True)
        photos = _cleaned(data, FOLDERS[name]) if name in FOLDERS else _drone_frames(data)
        for number, (photo, mask) in enumerate(photos):
            shutil.copyfile(photo, draft / "images" / f"{number:04}.jpg")
            Image.fromarray(mask).save(draft / "masks" / f"{number:04}.png")
        draft.rename(prepared / name)
        print(f"prepared {name}", flush=True)


def _cleaned(data: Path, folder: Folder) -> Iterator[tuple[Path, Mask]]:
    for sample in read_dataset(data / folder.path, folder.classes).samples:
        mask = sample.mask().copy()
        folder.clean(read_photo(sample.photo).rgb, mask)
        yield sample.photo, mask


def _drone_frames(data: Path) -> Iterator[tuple[Path, Mask]]:
    for frame in ROWS:
        photo = data / f"drone/maize-frames/frame-{frame:02}.jpg"
        yield photo, label_frame(read_photo(photo).rgb, frame)
