"""The folders that the model learns from, and how each is read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from recipes.maize import cleaning
from recipes.maize.drone_plants import label_plants
from recipes.maize.drone_rows import ROWS, label_frame
from weedscout.classes import BROADLEAF, CROP, Mask, Rgb
from weedscout.images.read import read_photo
from weedscout.labels import Sample, read_dataset


@dataclass(frozen=True)
class Folder:
    """A training folder, how its names read in a maize field, and how to clean its labels."""

    path: str
    clean: Callable[[Rgb, Mask], None] | None
    classes: dict[str, str] = field(default_factory=dict)
    held_out: tuple[str, ...] = ()
    """Photos whose names start so are never trained on: they steer and calibrate."""
    typed_from_px: int = 30
    """Shorter weeds are left without a type."""
    mats: bool = False
    lone_weed_px: int | None = 170
    """A patch of weeds up to this length is taken for one plant; None for close-ups of one."""
    seedling_lead: float | None = None
    """For `doubt_seedlings`, in the folders where that finds mostly real ones."""

    def samples(self, data: Path) -> Iterator[Sample]:
        """All its photos, with the labels that they came with."""
        if own_reader := _UNLABELLED.get(self.path):
            return own_reader(data / self.path)
        samples = read_dataset(data / self.path, self.classes).samples
        # Sorghum looks like maize and is a grass, so either name for it would teach a mistake.
        return (sample for sample in samples if sample.label != "sorghum")

    def holds_out(self, sample: Sample) -> bool:
        """Whether a photo is one of the `held_out`."""
        return sample.photo.name.startswith(self.held_out)

    def read(self, sample: Sample) -> tuple[Rgb, Mask]:
        """A photo and its cleaned mask."""
        rgb, mask = read_photo(sample.photo).rgb, sample.mask().copy()
        if self.clean:
            self.clean(rgb, mask)
        return rgb, mask


def _cauliflowers(folder: Path) -> Iterator[Sample]:
    def outline(photo: Path) -> Mask:
        with Image.open(folder / "crop-masks" / f"{photo.stem}.png") as mask:
            return (np.asarray(mask) == CROP) * np.uint8(BROADLEAF)

    # The photos are much alike, and each must be looked at to type its weeds.
    for photo in sorted(folder.glob("images/*"))[::3]:
        yield Sample(photo, partial(outline, photo), photo.stem)


def _drone_frames(folder: Path) -> Iterator[Sample]:
    for frame in ROWS:
        photo = folder / f"frame-{frame:02}.jpg"
        yield Sample(photo, partial(label_frame, read_photo(photo).rgb, frame), photo.stem)


def _drone_photos(folder: Path) -> Iterator[Sample]:
    def outline(photo: Path) -> Mask:
        return label_plants(read_photo(photo).rgb, photo.name)

    for photo in sorted(folder.iterdir()):
        yield Sample(photo, partial(outline, photo), photo.stem)


_UNLABELLED = {
    "cauliflower": _cauliflowers,
    "drone/maize-frames": _drone_frames,
    "drone/maize-oblique": _drone_photos,
}
_BEAN = {"bean": "broadleaf", "unknown": "weed"}

# beet stays out, so that it is a truly new crop when fine-tuning is measured.
FOLDERS = {
    "at-loam": Folder("maize/at-loam", cleaning.clean_phone, seedling_lead=5),
    "at-tracks": Folder("maize/at-tracks", cleaning.clean_phone, seedling_lead=5),
    "at-ridges": Folder("maize/at-ridges", cleaning.clean_phone, seedling_lead=5),
    "at-grassy": Folder("maize/at-grassy", cleaning.clean_grassy, lone_weed_px=0, seedling_lead=5),
    "fr-robot-a": Folder("maize/fr-robot-a", cleaning.clean_robot, seedling_lead=5),
    "de-drone": Folder(
        "maize/de-drone",
        None,
        held_out=("2023-05-25_0183", "2023-05-30_0044", "2023-06-06_0176"),
        typed_from_px=18,
        lone_weed_px=48,
        seedling_lead=8,
    ),
    "es-sand": Folder(
        "maize/es-sand", cleaning.clean_maize_boxes, held_out=("IMG_25",), typed_from_px=20
    ),
    "maize-frames": Folder("drone/maize-frames", None, lone_weed_px=0),
    "dead-tufts": Folder("drone/maize-oblique", None, lone_weed_px=260),
    "soy": Folder(
        "soy/train",
        cleaning.clean_outlines,
        {"soy_plant": "broadleaf", "caruru_weed": "broadleaf"},
        lone_weed_px=70,
    ),
    "bean": Folder("bean/train", cleaning.clean_outlines, _BEAN, seedling_lead=5.5),
    "bean-b": Folder("bean/train-b", cleaning.clean_outlines, _BEAN, seedling_lead=5.5),
    "cauliflower": Folder(
        "cauliflower", cleaning.clean_weedy, typed_from_px=90, mats=True, lone_weed_px=0
    ),
    "sesame": Folder(
        "sesame",
        cleaning.clean_plant_boxes,
        {"crop": "broadleaf", "weed": "weed"},
        typed_from_px=120,
        lone_weed_px=None,
    ),
    "sorghum-weeds": Folder("plants-sorghum/train", cleaning.clean_close_up, lone_weed_px=None),
    "seedlings": Folder("plants-seedlings", cleaning.clean_close_up, lone_weed_px=None),
}
