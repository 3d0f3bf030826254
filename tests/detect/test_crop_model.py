"""The model that a run learns from the rows of a crop, and saves beside its results."""

import cv2
import numpy as np
import pytest
from PIL import Image

import weedscout
from tests.painted import paint, scattered, write_stand_in
from weedscout.batch import detect_files
from weedscout.classes import BROADLEAF, GRASS


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Rows of a broadleaf crop with grass between them, a close-up of both, and the model."""
    folder = tmp_path_factory.mktemp("beet")
    mask = scattered(*[GRASS] * 40, size=(640, 480), side=8)
    for x, y in np.ndindex(5, 14):
        cv2.circle(mask, (64 + 128 * x, 20 + 34 * y), 17, 0, -1)
    for x, y in np.ndindex(5, 14):
        cv2.circle(mask, (64 + 128 * x, 20 + 34 * y), 9, BROADLEAF, -1)
    Image.fromarray(paint(mask)).save(folder / "rows.png")
    close_up = scattered(GRASS, GRASS, GRASS, size=(640, 480), side=8)
    cv2.circle(close_up, (320, 240), 9, BROADLEAF, -1)
    Image.fromarray(paint(close_up)).save(folder / "near.png")
    model = write_stand_in(folder / "painted.onnx", classifier={"uses_rows": True})
    return folder / "rows.png", folder / "near.png", model


def test_it_knows_the_crop_without_rows_and_stays_while_it_is_used(inputs, run, tmp_path):
    (rows, near, model), saved = inputs, tmp_path / "crop.onnx"
    outcome = run("detect", rows, "--crop", "soy", "-m", model, "-o", tmp_path)
    assert outcome.status == 0 and f"give -m {saved}" in outcome.out
    taught, before = weedscout.load_model(saved), saved.read_bytes()
    assert taught.info.crop == "soy"
    for _ in range(2):
        report = detect_files(near, tmp_path, taught)
        assert (report.outcomes[0].counts["crop"], report.outcomes[0].counts["grass"]) == (1, 3)
        assert report.taught is None and saved.read_bytes() == before

    report = detect_files(near, tmp_path, weedscout.load_model(model))
    assert report.outcomes[0].counts["crop"] == 0
    assert (report.earlier / "crop.onnx").read_bytes() == before and not saved.exists()


def test_none_is_saved_where_no_rows_of_the_crop_were_asked_for_or_found(inputs, tmp_path):
    rows, near, model = inputs
    for photo, crop in ((rows, "maize"), (near, "rows"), (rows, "sorghum")):
        report = detect_files(photo, tmp_path / crop, weedscout.load_model(model), crop=crop)
        assert report.taught is None and not (tmp_path / crop / "crop.onnx").exists()
