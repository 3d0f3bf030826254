"""Species in every result."""

import csv
import json
from collections import Counter

import numpy as np
import pyogrio
import pytest
from fastapi.testclient import TestClient
from PIL import Image

import weedscout
from tests.species.painted_species import (
    CLASSES,
    FORMULA,
    GOOSEFOOT,
    MAIZE,
    MILLET,
    UNTAUGHT,
    at,
    field,
)
from tests.web.fields import save_mosaic
from weedscout.classes import BROADLEAF, CROP, GRASS, WEED
from weedscout.classify.identify import MOST_LOOKS
from weedscout.core.plants import Plants
from weedscout.geo.geopackage import read_images
from weedscout.labels import read_dataset
from weedscout.project import Pick, Project, exports
from weedscout.video import Tracker
from weedscout.web.app import create_app

GROWN = [MAIZE, MILLET, GOOSEFOOT, FORMULA, UNTAUGHT, GOOSEFOOT]
NAMED = [MAIZE, MILLET, GOOSEFOOT, FORMULA, "", GOOSEFOOT]


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(field(GROWN)[0]).save(tmp_path / "plot.png")
    return tmp_path / "plot.png"


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_taught_species_are_named_and_another_is_not(taught):
    rgb, boxes = field(GROWN)
    plants = at(taught.detect(rgb).plants, boxes)
    assert plants.species.tolist() == NAMED
    assert plants.names.tolist() == [CLASSES[each] for each in GROWN]
    assert np.array_equal(plants.species_confidence > 0.6, plants.species != "")
    assert np.isnan(plants.species_confidence[4])


@pytest.mark.parametrize(("side", "expected"), [(24, ""), (44, GOOSEFOOT)])
def test_a_small_plant_has_no_species(taught, side, expected):
    rgb, _ = field([GOOSEFOOT], side=side)
    assert taught.detect(rgb).plants.species.tolist() == [expected]


def test_a_species_speaks_for_its_class(stand_in, taught):
    """The same paint, which the network takes for the crop, was taught as a grass."""
    rgb, _ = field([MAIZE])
    species = taught.classifier.species.model_dump()
    assert stand_in.detect(rgb).plants.code.tolist() == [CROP]

    def called(crop_is_taught, network_weight):
        taught_as = {MAIZE: "grass", MILLET: "crop" if crop_is_taught else "grass"}
        for each in species["taught"]:
            each["plant_class"] = taught_as.get(each["name"], "broadleaf")
        calibration = {"network": (network_weight, 1)}
        plants = (
            stand_in.with_classifier(species=species, calibration=calibration).detect(rgb).plants
        )
        return plants.code.item(), plants.species.item()

    assert called(crop_is_taught=True, network_weight=0.6) == (GRASS, MAIZE)
    # Without an example of the crop, it may only settle a doubt.
    assert called(crop_is_taught=False, network_weight=0.6) == (CROP, "")
    assert called(crop_is_taught=False, network_weight=0.2) == (GRASS, MAIZE)


def test_a_species_goes_when_the_class_contradicts_it():
    codes = [CROP, GRASS, BROADLEAF, WEED]

    def kept(species_code):
        return Plants.of(codes, likely_species="x", species_code=species_code).has_species.tolist()

    assert kept(CROP) == [True, False, False, False]
    assert kept(GRASS) == [False, True, False, True]
    assert kept(WEED) == [False, True, True, True]


def test_tables_with_and_without_species_join(taught):
    named = taught.detect(field([GOOSEFOOT])[0]).plants
    joined = Plants.concatenate([Plants.of([GRASS]), named, Plants.of([CROP])])
    assert [row["species"] for row in Plants(**joined.arrays()).rows()] == [None, GOOSEFOOT, None]


def test_the_large_encoder_sees_few_plants_of_a_weedy_photo(taught, looks):
    grown = [GOOSEFOOT] * 100 + [MAIZE] * 40 + [MILLET] * 10
    rgb, boxes = field(grown, side=44, across=13)
    species = at(taught.detect(rgb, scale=1).plants, boxes).species
    assert sum(looks) <= MOST_LOOKS
    assert ((species == grown) | (species == "")).all()
    assert (species == grown).mean() > 0.9


def test_the_table_and_the_exports_have_them(run, taught_file, photo, tmp_path):
    flags = ("--export", "coco", "--export", "yolo", "-m", taught_file)
    assert run("detect", photo, *flags, "-o", tmp_path / "out").status == 0
    rows = table(tmp_path / "out" / "plants.csv")
    assert list(rows[0])[-4:] == ["length_cm", "species", "species_confidence", "green_share"]
    in_a_sheet = [f"'{each}" if each == FORMULA else each for each in NAMED]
    assert Counter(row["species"] for row in rows) == Counter(in_a_sheet)
    assert all(bool(row["species"]) == bool(row["species_confidence"]) for row in rows)
    for kind in ("coco", "yolo"):
        [sample] = read_dataset(tmp_path / "out" / kind).samples
        assert Counter(sample.plants.species) == Counter(NAMED)
        assert np.array_equal(sample.mask(), Image.open(tmp_path / "out" / "masks" / "plot.png"))


def test_pandas_has_them(taught, photo):
    frame = weedscout.detect(photo, model=taught).to_pandas()
    assert Counter(frame["species"].fillna("")) == Counter(NAMED)


def test_the_survey_of_a_mosaic_has_them(run, taught_file, tmp_path):
    mosaic = save_mosaic(tmp_path / "field.tif", field(GROWN, side=90)[0])
    assert run("detect", mosaic, "-m", taught_file, "-o", tmp_path / "out").status == 0
    meta, _, _, values = pyogrio.raw.read(tmp_path / "out" / "survey.gpkg", "plants")
    assert meta["fields"][-3:].tolist() == ["species", "species_confidence", "green_share"]
    assert Counter(values[-3]) == Counter(each or None for each in NAMED)
    [(_, [plants])] = read_images(tmp_path / "out")
    assert Counter(plants.species.tolist()) == Counter(NAMED)


def test_a_track_keeps_its_species_and_is_not_looked_at_in_every_frame(taught, looks):
    wide, _ = field([], across=4)
    wide[:, 96:320], _ = field([MAIZE, GOOSEFOOT, MAIZE, MILLET], across=2)
    counted = []
    tracker = Tracker(taught, on_plant=counted.append)
    frames = [np.ascontiguousarray(wide[:, x : x + 320]) for x in range(0, 96, 12)]
    lines = [json.loads(frame.json_line()) for frame in tracker.follow(frames)]
    tracker.finish()
    for plants in (*(line["plants"] for line in lines), counted):
        assert Counter(each["species"] for each in plants) == {MAIZE: 2, GOOSEFOOT: 1, MILLET: 1}
    assert sum(looks) == 4


def test_the_page_keeps_a_species_until_a_correction_contradicts_it(taught_file, photo, tmp_path):
    project = Project(tmp_path / "project", model=taught_file, threads=1)
    [record] = project.photos.add(photo)
    left, top, side = field(GROWN)[1][GROWN.index(MILLET)]

    def named():
        with TestClient(create_app(project), base_url="http://127.0.0.1:8765") as client:
            plants = client.get(f"/api/photos/{record.id}/plants").json()["plants"]
        return Counter(each["species"] or "" for each in plants)

    assert named() == Counter(NAMED)
    project.edit.mark(record.id, [Pick(left + side // 2, top + side // 2)], GRASS)
    assert named() == Counter(NAMED)
    project.edit.mark(record.id, [Pick(left + side // 2, top + side // 2)], CROP)
    assert named() == Counter("" if each == MILLET else each for each in NAMED)
    exports.write_plants(project, tmp_path / "plants.csv")
    assert [row["species"] for row in table(tmp_path / "plants.csv")].count(GOOSEFOOT) == 2


def test_evaluate_scores_them(run, taught_file, write_coco, tmp_path):
    # One plant is mislabelled, and a name is spelt otherwise than it was taught.
    names = {MAIZE: "zea_mays", FORMULA: MILLET}
    folder = write_coco(tmp_path / "test", GROWN, names=names, seed=7)
    flags = ("--class", f"{GOOSEFOOT}=broadleaf", "-m", taught_file, "-o", tmp_path / "out")
    outcome = run("evaluate", folder, *flags)
    assert "species right" in outcome.out
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert (metrics["species_right"], metrics["species_wrong"]) == (0.8, 0.2)
    assert metrics["untaught_unnamed"] == 1
    assert metrics["species_counts"][MILLET] == {MILLET: 1, FORMULA: 1}
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;b&gt;" in report
    assert '"<b>"' not in report
