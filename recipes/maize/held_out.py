"""Calibrate and score a model on the training fields that it was not trained on.

Each photo is also shown smaller, since small maize is what fails in a new field.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from weedscout.classes import CROP, NO_DATA, SOIL, Mask
from weedscout.evaluation.measures import Measures
from weedscout.evaluation.summary import MAIN_COLUMNS, shown
from weedscout.evaluation.truth import SMALLEST_REGION, count_votes, crop_or_weed
from weedscout.grid import resize_codes, resize_rgb, scaled_size
from weedscout.labels import read_dataset
from weedscout.models.pixel import PixelModel
from weedscout.photo import Photo
from weedscout.scene import DEFAULT_SENSITIVITY
from weedscout.training.pixel.material import measure_regions

CROP_LENGTHS = (None, 80, 40, 28, 20)
"""The median length of the maize in pixels; None leaves the photo as it is."""
CALIBRATED_LENGTHS = CROP_LENGTHS[:3]


def views(fields: list[Path], crop_length: int | None) -> Iterator[tuple[Photo, Mask]]:
    """The photos of some fields, as a camera further away would have saved them."""
    for sample in (sample for field in fields for sample in read_dataset(field).samples):
        rgb, truth = np.asarray(Image.open(sample.photo)), sample.mask()
        if crop_length:
            scale = crop_length / np.median(measure_regions(truth == CROP)[0])
            size = scaled_size(truth.shape[::-1], min(1, scale))
            Image.fromarray(resize_rgb(rgb, size)).save(saved := io.BytesIO(), "JPEG", quality=90)
            rgb, truth = np.asarray(Image.open(saved)), resize_codes(truth, size)
        yield Photo.from_array(rgb), truth


def calibrate(model: PixelModel, fields: list[Path]) -> dict[str, float]:
    """The slope and offset that make the probability of crop true on these fields."""
    logits, is_crop = [], []
    for length in CALIBRATED_LENGTHS:
        for photo, truth in views(fields, length):
            reading = model.look(photo)
            row, column, number = reading.pieces.pixels()
            labels = resize_codes(truth, reading.maps.plant.shape[::-1])
            codes = labels[row, column]
            known = codes != NO_DATA
            votes = count_votes(number[known] - 1, codes[known], len(reading.logits))
            true = crop_or_weed(votes)
            counted = (true != SOIL) & (votes.sum(axis=1) >= SMALLEST_REGION * labels.size)
            logits.append(reading.logits[counted, :1])
            is_crop.append(true[counted] == CROP)
    fitted = LogisticRegression()
    fitted.fit(np.concatenate(logits), np.concatenate(is_crop))
    slope, offset = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    return {"crop_slope": round(slope, 2), "crop_offset": round(offset, 2)}


def print_scores(model: PixelModel, fields: list[Path]) -> None:
    """A Markdown table of the scores by the size of the maize."""
    titles = ["Maize length", *(each.title for each in MAIN_COLUMNS), "calibration error"]
    print("|", " | ".join(titles), "|\n|---" + "|--:" * (len(titles) - 1) + "|")
    for length in CROP_LENGTHS:
        measures = Measures(DEFAULT_SENSITIVITY)
        for photo, truth in views(fields, length):
            seen = model.observe(photo)
            measures.add_photo(truth, seen, seen.scene())
        scores = measures.scores()
        cells = [shown(each.key, scores[each.key]) for each in MAIN_COLUMNS]
        cells.append(shown("ece", scores["calibration"]["ece"]))
        print(
            "|", f"{length} px" if length else "as taken", "|", " | ".join(cells), "|", flush=True
        )
