"""The survey: in memory, in its file, after edits, and as earlier releases wrote it."""

import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely

from weedscout.classes import BROADLEAF, CROP, GRASS, WEED
from weedscout.core.plants import Plants
from weedscout.geo.coverage import Coverage
from weedscout.geo.export import write_prescription
from weedscout.geo.flights import flight_names, repeated_flights
from weedscout.geo.geopackage import read_images, read_lines, read_survey
from weedscout.geo.prescription import SprayOptions, prescribe
from weedscout.geo.survey import Missed, Survey
from weedscout.geo.survey_writer import write_survey
from weedscout.geo.surveyed_image import SurveyedImage
from weedscout.notices import Notice

HERE = Path(__file__).parent
DOUBT = Notice("crop_unknown", "{share:.0%} is no maize", "give {option.crop:rows}", share=0.4)
FIELD = np.random.default_rng(0).uniform(0, 20, (2000, 2))


@pytest.fixture(scope="module")
def mosaic(site):
    """An orthomosaic of a box, which shows those of some places that lie in it."""

    def make(name, box, places=FIELD, flight=None):
        ground = shapely.box(*box)
        longitude, latitude = site.lonlat(*places[shapely.contains_xy(ground, *places.T)].T)
        count = len(longitude)
        plants = Plants.of(
            np.resize([CROP, GRASS, BROADLEAF], count),
            id=np.arange(count) + 1,
            probabilities=[0.12345, 0.87655, 0, 0],
            longitude=longitude,
            latitude=latitude,
            radius_m=0.05,
            area_cm2=3.14159,
        )
        centre = tuple(np.ravel(site.lonlat(*ground.centroid.xy)).tolist())
        where = site.degrees(ground), centre, flight or name, 4.0
        return SurveyedImage(name, plants, Plants.of(), *where, is_mosaic=True)

    return make


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        for function in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):
            database.create_function(f"ST_{function}", 1, lambda _: 0)  # for its triggers
        database.execute(statement)


@pytest.fixture(scope="module")
def with_a_mat(mosaic):
    """Its plant 2 is a large grass weed with three patches."""
    image = mosaic("a.tif", (0, 0, 5, 5))
    large = image.plants.id == 2
    plants = image.plants.with_columns(radius_m=np.where(large, 0.4, 0.05), area_cm2=900)
    patches = plants[[1, 1, 1]].with_columns(patch=True, counted=False, radius_m=0.2, area_cm2=300)
    return replace(image, plants=plants, patches=patches, notices=(DOUBT,))


def test_a_survey_in_memory_equals_its_file(tmp_path, mosaic, with_a_mat, site):
    images = [with_a_mat, mosaic("b.tif", (4, 0, 9, 5))]
    missed = [Missed("c.jpg", (DOUBT, Notice("fog", "fog")), site.degrees(shapely.Point(1, 1)))]
    write_survey(tmp_path / "survey.gpkg", images, missed, "model", "errors", crop_name="soy")
    stored = read_survey(str(tmp_path), with_crop=True)
    held = Survey.of(images, missed, "model", "errors", "soy")
    for table in ("weeds", "crop"):
        assert len(getattr(held, table)) > 50
        for name in getattr(held, table).arrays():
            np.testing.assert_array_equal(
                *(getattr(getattr(s, table), name) for s in (held, stored))
            )
    assert stored.ground.equals(held.ground) and stored.crop_name == held.crop_name == "soy"
    assert (stored.missed, stored.model, stored.model_errors) == (
        held.missed,
        "model",
        "errors",
    )
    for one, other in zip(stored.footprints, held.footprints, strict=True):
        assert one.ground.equals(other.ground) and replace(one, ground=other.ground) == other

    (texts,) = pyogrio.raw.read(tmp_path / "survey.gpkg", "images", columns=["crop_note"])[3]
    assert texts.tolist() == ["40% is no maize; give --crop rows", ""]


def test_a_doubt_about_the_crop_comes_first_in_each_reader_s_words(tmp_path, mosaic):
    other = Notice("blurred", "it is blurred")
    images = [
        replace(mosaic(f"{n}.tif", (n, 0, n + 1, 1)), notices=notices)
        for n, notices in enumerate([(other,), (DOUBT,), (DOUBT,), ()])
    ]
    made = prescribe(Survey.of(images), SprayOptions(rate=100))
    assert [each.kind for each in made.notices()[:2]] == ["crop_unknown", "blurred"]
    assert made.notes()[0].endswith('2 of 4 images: 40% is no maize; give crop="rows".')
    assert write_prescription(made, tmp_path)["notes"][0].endswith("give --crop rows.")
    assert "40% is no maize.</p>" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "patches"),
    [
        ("UPDATE plants SET class = 'grass'", [GRASS] * 3),
        ("UPDATE plants SET class = 'broadleaf'", [WEED] * 3),
        ("UPDATE plants SET class = 'crop'", []),
        ("DELETE FROM plants", []),
    ],
)
def test_patches_follow_the_edits_to_their_weed(tmp_path, with_a_mat, change, patches):
    write_survey(path := tmp_path / "survey.gpkg", [with_a_mat])
    edit(path, f"{change} WHERE plant = 2")
    weeds = read_survey(path).weeds
    assert weeds.code[weeds.patch].tolist() == patches


def test_a_survey_needs_no_temporary_folder(tmp_path, with_a_mat, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "not there"))
    write_survey(tmp_path / "survey.gpkg", [with_a_mat])
    write_prescription(prescribe(read_survey(tmp_path), SprayOptions(rate=1)), tmp_path / "maps")
    assert (tmp_path / "maps/shapefile/weeds.shp").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["maps", "survey.gpkg"]


def test_a_survey_that_records_its_images_but_no_notices_opens_whole():
    """The figures are those that the release which wrote the file read from it."""
    path = HERE / "format-1-with-images"
    survey = read_survey(path)
    weeds = survey.weeds
    assert (len(weeds), weeds.counted.sum(), weeds.patch.sum()) == (52, 34, 5)
    assert np.bincount(weeds.code).tolist() == [0, 0, 22, 30]
    assert weeds.radius_m.sum() == pytest.approx(7.139)
    assert weeds.cover_cm2.sum() == pytest.approx(3119.07)
    assert [(each.name, each.reason) for each in survey.missed] == [
        ("c.tif", "a truncated or damaged GeoTIFF")
    ]
    first = prescribe(survey, SprayOptions(rate=200)).notices()[0]
    assert first.kind.startswith("crop_") and "in its rows is called a weed" in str(first)
    images = read_images(path)
    assert [sum((~each.patch).sum() for each in batches) for _, batches in images] == [30, 30]
    assert repeated_flights([each for each, _ in images]) == []
    assert [(each.layer, each.image) for each in read_lines(path)] == [
        ("rows", "a.tif"),
        ("rows", "b.tif"),
    ]


def test_a_column_that_is_not_known_takes_no_memory():
    plants = Plants.of(np.full(1000, GRASS), longitude=np.arange(1000.0))
    joined = Plants.concatenate([plants[plants.longitude < 10], Plants.of(), plants[::-1]])
    assert joined.longitude[8:12].tolist() == [8, 9, 999, 998] and joined.stem.shape == (1010, 2)
    assert {name for name, each in joined.arrays().items() if each.size > 4} == {
        "code",
        "longitude",
    }
    mixed = Plants.concatenate([plants[:2], plants[:1].with_columns(patch=True)])
    assert mixed.patch.tolist() == [False, False, True]


LAYOUTS = {
    "halves": [(0, 0, 13, 20), (7, 0, 20, 20)],
    "a narrow last tile": [(0, 0, 19.5, 20), (18, 0, 20, 20)],
    "abutting": [(x, y, x + 10, y + 10) for x in (0, 10) for y in (0, 10)],
    "tiles and the whole": [(0, 0, 11, 20), (9, 0, 20, 20), (0, 0, 20, 20)],
    "a copy": [(0, 0, 20, 20)] * 2,
}


@pytest.mark.parametrize("boxes", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("day", [None, "2026-05-20"])
def test_the_files_of_one_flight_are_one_flight_and_those_of_two_are_two(mosaic, boxes, day):
    first = [mosaic(f"a/{n}.tif", box, flight=day) for n, box in enumerate(boxes)]
    footprints = Survey.of(first).footprints
    assert set(flight_names(footprints)) == {day or "a/0.tif"} and not repeated_flights(footprints)
    again = [mosaic(f"b/{n}.tif", box, FIELD + 0.03, day) for n, box in enumerate(boxes)]
    footprints = Survey.of(first + again).footprints
    assert flight_names(footprints) == ["a/0.tif"] * len(boxes) + ["b/0.tif"] * len(boxes)


@pytest.mark.parametrize("boxes", LAYOUTS.values(), ids=LAYOUTS)
def test_each_plant_and_row_belongs_to_one_file_and_not_at_its_edge(mosaic, site, boxes):
    images = [mosaic(f"{n}.tif", box) for n, box in enumerate(boxes)]
    survey = Survey.of(images)
    assert survey.weeds.counted.sum() + survey.crop.counted.sum() == len(FIELD)
    coverage = Coverage(survey.footprints)
    row = np.array([site.degrees(shapely.LineString([(0, 3), (20, 3)]))])
    shares = [coverage.shares(index, row)[0] for index in range(len(boxes))]
    assert sum(shares) == pytest.approx(1)
    if boxes is LAYOUTS["a narrow last tile"]:
        assert 18.25 < 20 * shares[0] < 19.25
    if boxes is LAYOUTS["tiles and the whole"]:
        assert shares == [0, 0, 1]
