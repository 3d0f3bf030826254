"""Ground that `detect` could not judge reaches the survey and the spray map as unsurveyed."""

import csv
import json

import numpy as np
import pytest
import rasterio

from weedscout.batch import detect_files
from weedscout.classes import GRASS, NO_DATA
from weedscout.geo.geopackage import read_survey
from weedscout.geo.prescription import SprayOptions, prescribe

FOG = (200, 202, 205)


@pytest.fixture
def weedy(painted):
    """A weed of 400 px in each of the thirds of 1200 x 400 px."""
    mask = np.zeros((400, 1200), np.uint8)
    for left in (100, 600, 1100):
        mask[200:220, left : left + 20] = GRASS
    return painted(mask)


def summary(folder):
    with (folder / "summary.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_fog_in_a_mosaic_is_unsurveyed_in_any_tiling(tmp_path, weedy, geotiff, detect_tiles, site):
    weedy[:, 400:800] = FOG
    path = geotiff(tmp_path / "a.tif", weedy, aligned=True)
    tiled, whole = detect_tiles(path, tile_px=256), detect_tiles(path)
    with rasterio.open(path.with_suffix(".classes.tif")) as raster:
        codes = raster.read(1)
    assert (codes[:, 400:800] == NO_DATA).all() and (codes[:, :300] != NO_DATA).all()
    assert whole.census.counts["grass"] == 2
    assert whole.census.cover["grass"] == pytest.approx(800 / (codes != NO_DATA).sum())
    assert site.metres(whole.placed.ground).area == pytest.approx(
        (codes != NO_DATA).sum() * 4e-6, rel=0.001
    )
    assert tiled.placed.ground.equals(whole.placed.ground)
    assert tiled.missed.reason == whole.missed.reason


def test_fog_at_the_edge_of_a_mosaic_is_sprayed_without_a_boundary(
    run, tmp_path, weedy, geotiff, paint_model
):
    weedy[:, 800:] = FOG
    detect_files(geotiff(tmp_path / "a.tif", weedy), tmp_path / "out", paint_model)
    assert "% of it cannot be judged: fog" in summary(tmp_path / "out")[0]["note"]
    assert "a.tif" in run("prescribe", tmp_path / "out", "--rate", 1, "-o", tmp_path / "maps").out
    figures = json.loads((tmp_path / "maps/summary.json").read_text())
    assert figures["unsurveyed_ha"] == pytest.approx(0.7e-4, abs=0.1e-4)
    assert figures["model"] == paint_model.label == summary(tmp_path / "out")[0]["model"]


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), FOG])
def test_a_blank_photo_takes_no_ground_from_a_good_one(
    tmp_path, weedy, geotagged, paint_model, site, colour
):
    beside = np.ravel(site.lonlat(0.3, 0))
    photos = [
        geotagged(tmp_path / "a.jpg", weedy),
        geotagged(tmp_path / "b.jpg", np.full_like(weedy, colour), position=beside),
    ]
    detect_files(photos, tmp_path / "out", paint_model)
    good, blank = summary(tmp_path / "out")
    assert (good["grass_count"], blank["grass_count"]) == ("3", "")
    assert blank["error"].startswith("none of it can be judged")
    survey = read_survey(tmp_path / "out")
    assert survey.weeds.counted.sum() == 3
    assert prescribe(survey, SprayOptions(rate=1)).unsurveyed_ha > 0


def test_failed_and_unplaced_inputs_are_in_the_survey(
    tmp_path, weedy, geotiff, geotagged, paint_model, site
):
    for index in range(3):
        corner = np.ravel(site.lonlat(2.4 * index, 0))
        geotiff(tmp_path / f"{index}.tif", weedy, corner=corner)
    (tmp_path / "1.tif").write_bytes((tmp_path / "1.tif").read_bytes()[:500_000])
    geotagged(tmp_path / "3.jpg", weedy, RelativeAltitude=None)
    detect_files(tmp_path, tmp_path / "out", paint_model)
    survey = read_survey(tmp_path / "out")
    truncated, unplaced = survey.missed
    assert "truncated" in truncated.reason and "not placed" in unplaced.reason
    assert site.metres(truncated.ground).bounds == pytest.approx((2.4, -0.8, 4.8, 0), abs=0.01)
