"""Floors for the bundled model on leaves that are not green, and on what resembles them."""

import numpy as np
import pytest
from PIL import Image

import weedscout
from benchmarks.hard_weeds import found_in, recoloured
from benchmarks.unseen_weeds import labelled_photos, lone_weeds
from recipes.maize.held_out import MM_PER_PX, half_of
from weedscout.classes import is_weed
from weedscout.evaluation.evaluate import score_model


@pytest.fixture(scope="module")
def tiles(data):
    return [(rgb, mask) for rgb, mask in labelled_photos("de-drone") if any(lone_weeds(mask))]


@pytest.mark.parametrize("colour", ["purple", "red-brown", "yellow", "bleached"])
def test_most_recoloured_weeds_are_found(model, tiles, colour):
    found = [
        found_in(model, recoloured(colour, True, rgb, mask), mask, list(lone_weeds(mask)))
        for rgb, mask in tiles
    ]
    assert np.concatenate(found).mean() >= 0.6


@pytest.mark.parametrize("colour", ["purple", "bleached"])
def test_such_a_photo_is_accepted_and_its_weeds_are_not_green(model, tiles, colour, tmp_path):
    rgb, mask = tiles[-1]
    Image.fromarray(recoloured(colour, True, rgb, mask)).save(tmp_path / "injured.png")
    healthy, injured = (
        weedscout.detect(each, model).to_pandas().query("`class` != 'crop'")
        for each in (rgb, tmp_path / "injured.png")
    )
    assert len(injured) > 0.6 * len(healthy)
    # Weeds without a label were not recoloured.
    injured = injured[is_weed(mask)[injured.y.astype(int), injured.x.astype(int)]]
    assert injured.green_share.median() < 0.3 < 0.7 < healthy.green_share.median()


def test_straw_and_stakes_stay_soil(model, data):
    plots = half_of(data, "us-plots", reported=False)
    assert score_model(model, plots, mm_per_px=MM_PER_PX["us-plots"])["weeds_per_m2"] <= 0.15
