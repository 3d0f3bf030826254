"""How close-ups of one plant are called: unseen weeds, and maize. `-m` scores another model."""

import argparse
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from benchmarks.inputs import DATA
from benchmarks.model import header, row
from weedscout import load_model
from weedscout.classes import CROP, NAMES
from weedscout.core.photo import Photo
from weedscout.core.plants import DEFAULT_SENSITIVITY
from weedscout.evaluation.pictures import PictureGuess
from weedscout.images.read import read_photo
from weedscout.labels import read_dataset
from weedscout.models import Model

GRASSES = ("Digitaria sanguinalis", "Eleusine indica")
LEAST_MAIZE_PX = 100


def maize_close_ups(name: str) -> Iterator[Photo]:
    """Each large, whole region of maize in a test folder, cut out with a tenth more around it."""
    for sample in read_dataset(DATA / "maize" / name).samples:
        rgb, maize = read_photo(sample.photo).rgb, sample.mask() == CROP
        for *corner, width, height, _ in cv2.connectedComponentsWithStats(maize.view(np.uint8))[2][
            1:
        ]:
            rim = max(width, height) // 10
            (left, top), (right, bottom) = (
                np.subtract(corner, rim),
                np.add(corner, (width, height)) + rim,
            )
            is_whole = min(left, top, rgb.shape[1] - right, len(rgb) - bottom) >= 0
            if is_whole and max(width, height) >= LEAST_MAIZE_PX:
                yield Photo.from_array(rgb[top:bottom, left:right].copy())


def shares(model: Model, name: str, photos: Iterable[Photo]) -> None:
    calls = [PictureGuess.of(model, photo).call(DEFAULT_SENSITIVITY) for photo in photos]
    row(name, [len(calls), *np.bincount(calls, minlength=len(NAMES)) / len(calls)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    model = load_model(parser.parse_args().model)
    weeds = sorted(DATA.glob("plants-cotton-weeds/*/*"))
    groups = {
        **{name: [each for each in weeds if each.parent.name == name] for name in GRASSES},
        "both grasses": [each for each in weeds if each.parent.name in GRASSES],
        "five broadleaf weeds": [each for each in weeds if each.parent.name not in GRASSES],
        "maize seedlings, trained on": sorted(DATA.glob("plants-seedlings/Maize/*")),
    }
    header("Plants", "Pictures", *map(str.capitalize, NAMES.values()))
    for name, paths in groups.items():
        shares(model, name, map(model.read, paths))
    for name in ("at-oblique", "fr-robot-b"):
        shares(model, f"maize of {name}", maize_close_ups(name))


if __name__ == "__main__":
    main()
