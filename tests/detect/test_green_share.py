"""How green each plant is, from every kind of picture."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pyogrio
import pytest
from PIL import Image

import weedscout
from tests.painted import paint
from tests.web.fields import save_mosaic
from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.scale import GroundScale
from weedscout.aerial.tiles import observe_tile, tiles_of
from weedscout.classes import BROADLEAF, CROP
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo
from weedscout.segment.stitch import Stitcher
from weedscout.video import Tracker

SOILS = {"brown": (130, 100, 80), "red": (160, 105, 75), "grey": (110, 108, 105)}
HEALTHY = {"sun": (110, 170, 60), "shade": (25, 50, 28), "washed out": (175, 215, 180)}
INJURED = {
    "purple": (105, 55, 110),
    "red-brown": (135, 55, 40),
    "yellow": (205, 190, 60),
    "bleached": (225, 223, 205),
}
YELLOW, PAINTS = 9, {9: (235, 215, 20)}


def shares_in(rgb, labels):
    chances = np.full((labels.max(), 4), 0.25, np.float32)
    return Observation.of_labels(Photo.from_array(rgb), labels, chances).measured()[0].green_share


@pytest.mark.parametrize("soil", SOILS.values(), ids=SOILS)
@pytest.mark.parametrize("radius", [4, 30])
def test_only_healthy_leaves_are_green_even_with_a_blurred_rim(soil, radius):
    rgb, labels = np.full((120, 720, 3), soil, np.uint8), np.zeros((120, 720), np.uint8)
    for number, colour in enumerate((HEALTHY | INJURED).values(), 1):
        cv2.circle(rgb, (90 * number, 60), radius, colour, -1)
        cv2.circle(labels, (90 * number, 60), radius + 1, number, -1)
    shares = shares_in(cv2.GaussianBlur(rgb, (0, 0), 1.2), labels)
    assert shares[: len(HEALTHY)].min() > 0.9
    assert shares[len(HEALTHY) :].max() < 0.1


@pytest.mark.parametrize("folder", ["maize/at-loam", "maize/de-drone", "maize/fr-robot-a"])
def test_real_maize_is_green_until_it_is_recoloured(data, folder):
    photo = min((data / folder / "images").iterdir())
    rgb = np.array(Image.open(photo).convert("RGB"))
    is_maize = np.array(Image.open(data / folder / "masks" / f"{photo.stem}.png")) == CROP
    assert shares_in(rgb, is_maize.view(np.uint8))[0] > 0.9
    for colour in INJURED.values():
        rgb[is_maize] = colour
        assert shares_in(rgb, is_maize.view(np.uint8))[0] < 0.1


def field(size=(400, 240)):
    """A green plant, one whose right quarter is yellow, and a yellow one."""
    mask = np.zeros(size[::-1], np.uint8)
    mask[40:80, 100:140], mask[100:130, 100:260], mask[160:200, 100:140] = CROP, CROP, YELLOW
    rgb = paint(mask, PAINTS)
    # The stand-in takes the colour of a cell from its greenest paint, so this stays one plant.
    rgb[100:130, 220:260] = (235, 170, 20)
    return rgb


def test_the_tables_of_a_photo_and_a_mosaic_have_it(stand_in, tmp_path):
    Image.fromarray(field()).save(photo := tmp_path / "plot.png")
    plants = weedscout.detect(photo, model=stand_in).to_pandas()
    green = plants["green_share"] * plants["area_px"]
    assert green.sum() == pytest.approx(40 * 40 + 120 * 30, rel=0.02)
    assert plants.sort_values("y")["green_share"].iloc[[0, -1]].tolist() == [1, 0]

    mosaic = save_mosaic(tmp_path / "field.tif", field(), mm=1.5)
    weedscout.detect(mosaic, model=stand_in).write(tmp_path / "found")
    stored = pyogrio.read_dataframe(tmp_path / "found" / "survey.gpkg", "plants")
    share = np.average(stored["green_share"], weights=stored["area_px"])
    assert share == pytest.approx(5200 / 8000, rel=0.02)


def test_a_plant_that_an_outline_cuts_keeps_it_and_its_species(stand_in):
    scene = stand_in.detect(field())
    named = scene.plants.with_columns(likely_species="A", species_code=scene.plants.code)
    outline = ((120.0, 10.0), (390.0, 10.0), (390.0, 230.0), (120.0, 230.0))
    scale = replace(GroundScale.from_above("photo width", scene.size, 2), outline=outline)
    cut = scale.confine(replace(scene, plants=named)).plants
    assert cut.area_px.sum() < named.area_px.sum() and set(cut.species) == {"A"}
    assert cut.green_share.tolist() == named.green_share.tolist()


def test_a_plant_across_tiles_has_that_of_all_its_parts(stand_in, tmp_path):
    mosaic = Mosaic.open(save_mosaic(tmp_path / "field.tif", field(), mm=1.5), 1.5)
    stitcher = Stitcher(mosaic.size, mosaic.size)
    for tile in tiles_of(mosaic, 128):
        stitcher.add(tile, observe_tile(mosaic, tile, stand_in))
    plants = stitcher.finish()[0]
    assert np.average(plants.green_share, weights=plants.area_px) == pytest.approx(0.65, abs=0.01)


def test_a_large_yellow_patch_is_no_green_cover_in_its_plot(stand_in, tmp_path):
    mask = np.zeros((300, 800), np.uint8)
    mask[50:80, 50:750], mask[200:230, 100:170] = YELLOW, BROADLEAF
    mosaic = save_mosaic(tmp_path / "field.tif", paint(mask, PAINTS), mm=2)
    (found := weedscout.detect(mosaic, model=stand_in, crop="none")).write(tmp_path / "found")
    plot = {"properties": {"plot": 1, "treatment": "A"}}
    plot["geometry"] = found.survey().ground.__geo_interface__
    (plots := tmp_path / "plots.geojson").write_text(json.dumps({"features": [plot]}))
    for results in (found, tmp_path / "found"):
        [row] = weedscout.report(results, plots=plots).plots
        assert row["weeds_green_cover"] / row["weeds_cover"] == pytest.approx(1 / 11, abs=0.01)


def test_the_lines_and_the_counted_plants_of_a_video_have_it(stand_in):
    counted = []
    tracker = Tracker(stand_in, on_plant=counted.append)
    frames = [np.ascontiguousarray(field()[:, x : x + 320]) for x in (0, 12, 24)]
    lines = [json.loads(frame.json_line())["plants"] for frame in tracker.follow(frames)]
    tracker.finish()
    for plants in (*lines, counted):
        shares = [each["green_share"] for each in sorted(plants, key=lambda each: each["y"])]
        assert (shares[0], shares[-1]) == (1, 0)
