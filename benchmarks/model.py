"""Print a model's scores. Name `scores`, `types`, `drone`, `steps` or `turns` for one table."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.inputs import DATA
from recipes.maize.held_out import MM_PER_PX, half_of, held_out_photos
from recipes.maize.verdicts import Verdict, apply_verdicts, read_verdicts
from weedscout import load_model
from weedscout.classes import Mask
from weedscout.evaluation.evaluate import score_model
from weedscout.images.read import read_photo
from weedscout.labels import Sample, read_dataset
from weedscout.models.pixel import PixelModel

OUTLINES = ("crop_iou", "weed_iou", "weeds_found", "crop_hit", "types_right", "types_wrong")
COUNTS = ("crop_labelled", "crop_plants_found", "crop_count_error", "weeds_reported", "area_m2")
AS_WEEDS = {
    "bean/test": {"bean": "broadleaf", "unknown": "weed"},
    "soy/test": {"soy_plant": "broadleaf", "caruru_weed": "broadleaf"},
}
CORRECTIONS = Path(__file__).with_name("corrections.csv")
"""Model-labelled, from contact sheets of all the regions of `at-oblique`, with no calls shown.

`doubt` leaves out a region that is unclear, or in which maize and a weed each have a third or more.
"""


def corrected(name: str, samples: Sequence[Sample]) -> list[Sample]:
    """The photos of a folder, with its `CORRECTIONS` made in their labels."""

    def mask(sample: Sample, verdicts: list[Verdict]) -> Mask:
        codes = sample.mask().copy()
        apply_verdicts(codes, verdicts, mats=False)
        return codes

    table = read_verdicts(CORRECTIONS)
    return [
        replace(each, mask=partial(mask, each, table[name, each.photo.name])) for each in samples
    ]


def row(name: str, cells: Sequence[Any]) -> None:
    shown = ["" if v is None else f"{v:.3f}" if isinstance(v, float) else str(v) for v in cells]
    print("|", " | ".join([name, *shown]), "|", flush=True)


def header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def scored(model: PixelModel, name: str, samples: Sequence[Sample]) -> dict[str, Any]:
    return score_model(model, samples, mm_per_px=MM_PER_PX.get(name))


def scores(model: PixelModel) -> None:
    titles = ("Crop IoU", "Weed IoU", "Weeds found", "Crop hit", "Type right", "Type wrong")
    header("Photos", *titles, "Calibration error")
    sets = {name: held_out_photos(DATA, name) for name in ("de-drone", "es-sand")}
    for name in ("at-oblique", "fr-robot-b"):
        sets[name] = list(read_dataset(DATA / "maize" / name).samples)
    sets["at-oblique, labels corrected"] = corrected("at-oblique", sets["at-oblique"])
    for name, samples in sets.items():
        found = scored(model, name, samples)
        row(name, [*(found[key] for key in OUTLINES), found["calibration"]["ece"]])


def drone(model: PixelModel) -> None:
    header("Photos", "Maize plants", "Found as crop", "Count error", "Weeds reported", "m²")
    for name in MM_PER_PX:
        found = scored(model, name, half_of(DATA, name, reported=True))
        row(name, [found[key] for key in COUNTS])


def types(model: PixelModel) -> None:
    keys = ("types_right", "types_wrong", "grass_broadleaf_balanced_accuracy", "stems_hit_60px")
    header("Photos", "Type right", "Type wrong", "Grass against broadleaf", "Stems hit")
    for name, classes in AS_WEEDS.items():
        # Of no named crop, or the rows of bean and soy would be taken for one.
        found = scored(model.with_info(crop=None), name, read_dataset(DATA / name, classes).samples)
        row(name, [found[key] for key in keys])


def steps(model: PixelModel) -> None:
    """The steering photos' scores with all steps, and without each."""
    outlined = [each for name in ("de-drone", "es-sand") for each in held_out_photos(DATA, name)]
    halves = {name: half_of(DATA, name, reported=False) for name in MM_PER_PX}
    keys = ("crop_iou", "weeds_found", "weeds_reported_falsely", "types_right", "types_wrong")
    header("without", *keys, "calibration error", "count error", "weeds", "weeds when enlarged")
    photos = [read_photo(each.photo).rgb for half in halves.values() for each in half[::2]]
    soft = [cv2.resize(rgb, None, fx=1.4, fy=1.4, interpolation=cv2.INTER_CUBIC) for rgb in photos]
    calibration = model.classifier.calibration
    without = {"nothing": model} | {
        name: model.with_steps(**{name: None}) for name in model.steps.names
    }
    without |= {
        "the encoder": model.with_classifier(
            calibration=calibration.model_copy(update={"encoder": (0, 0)})
        ),
        "the rows": model.with_classifier(uses_rows=False),
        "doubt of types": model.with_classifier(least_type_confidence=0),
    }
    for step, less in without.items():
        found = score_model(less, outlined)
        drone = [scored(less, *each) for each in halves.items()]
        error = np.mean([each["crop_count_error"] for each in drone])
        weeds = sum(each["weeds_reported"] for each in drone)
        blurred = sum(less.detect(rgb, scale=1).plants.is_weed.sum() for rgb in soft)
        cells = [*(found[key] for key in keys), found["calibration"]["ece"]]
        row(step, [*cells, error, weeds, blurred])


def turns(model: PixelModel) -> None:
    """How much counts change when photos are turned or shifted: per photo, and over them all."""
    changes = {"turned by 90°": np.rot90, "trimmed by 10 px": lambda rgb: rgb[10:, 10:]}
    header("Photos", "Crop per photo", "Weeds per photo", "Crop in all", "Weeds in all")
    for name in ("at-oblique", "fr-robot-b"):
        counts = []
        for sample in read_dataset(DATA / "maize" / name).samples:
            rgb = read_photo(sample.photo).rgb
            views = (rgb, *(change(rgb) for change in changes.values()))
            weeds = [model.detect(each).plants.is_weed for each in views]
            counts.append([[(~each).sum(), each.sum()] for each in weeds])
        before, *changed = np.array(counts).transpose(1, 0, 2)
        for how, after in zip(changes, changed, strict=True):
            apart = (np.abs(after - before).sum(axis=0), np.abs((after - before).sum(axis=0)))
            row(f"{name}, {how}", np.ravel(apart / before.sum(axis=0)))


def main() -> None:
    tables = {each.__name__: each for each in (scores, types, drone, steps, turns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("-m", "--model")
    options = parser.parse_args()
    model = load_model(options.model)
    assert isinstance(model, PixelModel)
    for name in options.tables:
        tables[name](model)


if __name__ == "__main__":
    main()
