"""Scouting reports of photos and of placed imagery."""

import html
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image

from tests.painted import scattered
from weedscout import WeedscoutError
from weedscout.batch import detect_files
from weedscout.batch.record import read_record
from weedscout.batch.result import PictureResult
from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.geo.geopackage import read_survey
from weedscout.notices import REPORT
from weedscout.reports import report as make
from weedscout.scouting import Findings, read_findings, write_report
from weedscout.scouting.imagery import imagery_of
from weedscout.scouting.overview import Overview


def words_of(folder):
    page = (folder / "report.html").read_text()
    assert not re.search(r'<script|(src|href)="(?!data:)', page)
    return " ".join(
        html.unescape(re.sub(r"<style.*</style>|<[^>]*>", " ", page, flags=re.S)).split()
    )


def boundary_file(path, shape):
    path.write_text(json.dumps(shape.__geo_interface__))
    return path


@pytest.fixture(scope="module")
def flown(tmp_path_factory, painted, geotiff, paint_model):
    """3 by 2 m: four rows with a gap, a patch of 9 grasses of 4 cm, and a broadleaf weed of 8."""
    mask, folder = np.zeros((1000, 1500), int), tmp_path_factory.mktemp("flown")
    for left in range(180, 1500, 375):
        for top in range(30, 1000, 80):
            mask[top : top + 30, left : left + 30] = 0 if (left, top // 160) == (555, 3) else CROP
    for top, left in np.ndindex(3, 3):
        mask[300 + 50 * top :][:20, 1050 + 50 * left :][:, :20] = GRASS
    mask[800:840, 350:390] = BROADLEAF
    geotiff(folder / "north-2026-05-20.tif", painted(mask))
    detect_files(folder, folder / "found", paint_model)
    return folder / "found"


def test_a_mosaic_gives_densities_sizes_the_stand_and_the_worst_spot(run, flown, tmp_path, site):
    field = boundary_file(tmp_path / "field.geojson", site.degrees(shapely.box(0, -2, 4, 0)))
    result = run("report", flown, "--boundary", field, "-o", tmp_path)
    assert result.status == 0 and "Weeds per m²: 1.7" in result.out
    page = words_of(tmp_path)
    for said in (
        "Date 2026-05-20 Made from 1 orthomosaic",
        "Median weed size 4.0 cm",
        "Broadleaf 8.0 8.0",
        "25% of the field was not surveyed",
        "Gaps 1 Plants missing in gaps 3.8% Longest gap, m 0.48",
        "10 of the 10 weeds",
        "It is <exact>.",
    ):
        assert said in page
    latitude, longitude = map(float, re.search(r"1 north\S+ (\S+), (\S+) 36 ", page).groups())
    assert np.ravel(site.xy(longitude, latitude)) == pytest.approx((2.22, -0.72), abs=0.1)
    assert (tmp_path / "report.html").read_text().count("data:image/jpeg") == 11


def test_the_report_opens_with_the_answer_for_its_grower(run, flown, tmp_path):
    names = ("--grower", "A & B <Ltd>", "--field", "Long Acre", "--adviser", "Farm Advice")
    options = ("--threshold", 4, "--sown", 100_000, "--comments", "Spray this week.", *names)
    assert run("report", flown, *options, "-o", tmp_path).status == 0
    page = words_of(tmp_path)
    assert (
        "Grower A & B <Ltd> Field Long Acre Adviser Farm Advice Date 2026-05-20 Made from 1 "
        "orthomosaic Of the weeds, 90% are grasses, typically 4.0 cm across; 10% are broadleaf "
        "weeds, typically 8.0 cm across."
    ) in page
    assert "4 weeds per m² on 17% of the surveyed ground, judged in squares of 1.0 m" in page
    assert re.search(
        r"The stand is 8\d,\d00 crop plants per hectare, 8\d% of the 100,000 sown", page
    )
    per_ha = re.findall(r"(?:stand is|in the rows) (\d+,\d+)", page)
    per_m2 = make(flown).figures["Crop plants per m²"]
    assert len(set(per_ha)) == 1 and per_m2 == f"{int(per_ha[0].replace(',', '')) / 1e4:.1f}"
    assert page.count("Crop plants per m²") == 1
    assert "Spray this week." in page and "--" not in page and flown.parent.name not in page


def test_the_report_calls_the_crop_by_its_name(walked, tmp_path, paint_model, table):
    detect_files(walked, tmp_path, paint_model, photo_width=0.5, crop="Sugar beet")
    assert {row["crop_name"] for row in table(tmp_path / "summary.csv")} == {"beet"}
    assert "beet" in make(tmp_path, sown=100_000).summary[-1]


def test_units_are_american_throughout(flown, tmp_path):
    made = make(flown, units="gal/ac", threshold="0.5%", sown=34_000)
    assert made.figures["Weeds per ft²"] == "0.15" and made.figures["Median weed size"] == "1.6 in"
    assert (
        made.figures["Surveyed"] == "65 ft²"
        and "32,700 crop plants per acre, 96%" in made.summary[-1]
    )
    assert "0.5% cover on 33% of" in made.summary[1]
    made.write(tmp_path)
    assert not re.search(r"m²|\bc?m\b|hectare|metre", words_of(tmp_path))


def test_a_report_in_python_writes_nothing_and_shows_in_a_notebook(flown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = make(str(flown))
    assert made._repr_html_().startswith('<iframe sandbox srcdoc="&lt;!doctype html&gt;')
    assert list(made.files()) == ["report.html"] and not list(tmp_path.iterdir())
    with pytest.raises(WeedscoutError, match=r"found takes what detect returned.*not list"):
        make([flown])
    with pytest.raises(WeedscoutError, match=r"sown= must lie between 1000 and .* per hectare"):
        make(flown, sown=8.5)


def test_a_class_that_was_changed_in_a_gis_reaches_the_report(flown, tmp_path):
    edited = shutil.copytree(flown, tmp_path / "found")
    with closing(sqlite3.connect(edited / "survey.gpkg")) as database, database:
        for (name,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            database.execute(f'DROP TRIGGER "{name}"')
        database.execute("UPDATE plants SET class = 'Crop' WHERE class = 'grass'")
    assert write_report(read_findings(edited), tmp_path).figures["Weeds per m²"] == "0.17"
    assert "no close-ups of files that were moved" in words_of(tmp_path)


def test_overlapping_photos_count_once_and_a_second_flight_is_not_added(
    tmp_path, dotted, geotagged, paint_model
):
    for name, day, count in (("a", 20, 3), ("b", 20, 3), ("c", 27, 1)):
        geotagged(
            tmp_path / f"{name}.jpg",
            dotted(*[GRASS] * count, size=(720, 480)),
            day=f"2026-05-{day}",
        )
    detect_files(tmp_path, tmp_path / "found", paint_model)
    findings = read_findings(tmp_path / "found")
    assert sum(map(len, Overview(findings.images[:2]).weeds())) == 3
    last = write_report(findings, tmp_path / "last")
    assert last.notices[0].values == {"last": "2026-05-27", "earlier": "2026-05-20"}
    assert last.figures["Weeds per m²"] == "0.54"
    first = write_report(findings, tmp_path / "first", flights=["2026-05-20"])
    assert first.figures["Weeds per m²"] == "1.6"
    assert "flown_again" not in [each.kind for each in first.notices]


@pytest.fixture(scope="module")
def walked(tmp_path_factory, dotted, geotagged, site):
    """Phone photos with 2, 4, 12 and 30 weeds, 20 m apart, and one that cannot be read."""
    folder = tmp_path_factory.mktemp("walked")
    for number, count in enumerate((2, 4, 12, 30)):
        position = np.ravel(site.lonlat(20 * number, 0))
        geotagged(folder / f"={number}.jpg", dotted(CROP, *[GRASS] * count), position, drone=False)
    (folder / "torn.jpg").write_bytes(b"")
    return folder


def test_phone_photos_are_sample_points_with_an_interval(run, walked, tmp_path, paint_model, site):
    detect_files(walked, tmp_path / "found", paint_model, photo_width=0.5)
    field = boundary_file(tmp_path / "field.geojson", site.degrees(shapely.box(-5, -5, 45, 5)))
    assert run("report", tmp_path / "found", "--boundary", field, "-o", tmp_path).status == 0
    page = words_of(tmp_path)
    # 8, 16 and 48 a m²: the mean is 24, its standard error 12.2, and Student's t 4.3.
    assert "All weeds 24 0 to 77 0.96%" in page
    assert "1 =2.jpg 48.140000, 15.140537 48 " in page
    assert "in 2 of the 4 photos (50%)" in make(tmp_path / "found", threshold=48).summary[1]
    assert "lie outside the boundary: =3.jpg" in page and "torn.jpg the file is empty" in page
    far = boundary_file(tmp_path / "far.geojson", shapely.box(3, 3, 3.01, 3.01))
    assert "misses" in run("report", tmp_path / "found", "--boundary", far, "-o", tmp_path).err


def test_a_second_walk_over_the_same_ground_is_not_pooled(
    tmp_path, dotted, geotagged, site, paint_model
):
    for day, east, count in ((20, 0, 6), (20, 30, 6), (27, 5, 1), (27, 40, 1), (13, 900, 4)):
        where, rgb = np.ravel(site.lonlat(east, 0)), dotted(*[GRASS] * count)
        geotagged(tmp_path / f"{east}.jpg", rgb, where, drone=False, day=f"2026-05-{day}")
    detect_files(tmp_path, tmp_path / "found", paint_model, photo_width=0.5, crop="none")
    made = make(tmp_path / "found")
    assert (made.figures["Weeds per m²"], made.notices[0].values) == (
        "8.0",
        {"names": "2026-05-20"},
    )
    assert make(tmp_path / "found", flight="2026-05-20").figures["Weeds per m²"] == "24"


def test_photos_without_a_scale_are_mapped_by_cover(walked, tmp_path, paint_model):
    detect_files(walked, tmp_path / "found", paint_model)
    report = write_report(read_findings(tmp_path / "found"), tmp_path)
    assert report.figures["Weeds per photo"] == "12" and report.notices[1].kind == "no_scale"
    assert "photo_width" in report.notes[1] and not re.search("--|photo.width", words_of(tmp_path))
    assert "1 =3.jpg 48.140000" in words_of(tmp_path)


def test_no_weeds_in_a_small_sample_is_no_proof_of_a_clean_field(tmp_path, dotted, paint_model):
    for name in "ab":
        Image.fromarray(dotted()).save(tmp_path / f"{name}.png")
    detect_files(tmp_path, tmp_path / "found", paint_model, photo_width=0.5)
    write_report(read_findings(tmp_path / "found"), tmp_path)
    assert "All weeds 0 0 to 7.4" in words_of(tmp_path)


def test_a_mat_is_a_lower_bound_and_cover_leads(tmp_path, painted, paint_model):
    mask = np.zeros((500, 750), int)
    mask[20:220, 20:220] = GRASS
    Image.fromarray(painted(mask)).save(tmp_path / "a.png")
    (outcome,) = detect_files(tmp_path, tmp_path / "found", paint_model, photo_width=1.5).outcomes
    assert "lower bound" in outcome.note
    report = write_report(read_findings(tmp_path / "found"), tmp_path)
    assert list(report.figures.items())[:2] == [("Weed cover", "11%"), ("Weeds per m²", "≥ 0.67")]
    assert "in 1 of the 1 photos" in make(tmp_path / "found", threshold=500).summary[1]


def test_a_closed_crop_gets_its_cover_and_no_count(tmp_path, painted, paint_model):
    mask = np.zeros((500, 750), int)
    mask[:, np.arange(750) % 150 < 80] = CROP
    Image.fromarray(painted(mask)).save(tmp_path / "a.png")
    detect_files(tmp_path, tmp_path / "found", paint_model, photo_width=1.5)
    report = write_report(read_findings(tmp_path / "found"), tmp_path)
    assert report.figures["Crop cover"] == "53%"
    assert "covers 100% of the length of its rows" in report.summary[-1]
    page = words_of(tmp_path)
    assert "Length of row in gaps 0%" in page and "plants per" not in page


@pytest.mark.parametrize("scale", [{"photo_width": 0.5}, None])
def test_a_folder_of_an_earlier_release_has_only_tables(
    walked, flown, tmp_path, paint_model, scale
):
    folder = tmp_path / "found"
    detect_files(walked, folder, paint_model, **scale) if scale else shutil.copytree(flown, folder)
    now = make(folder)
    (folder / "results.weedscout").unlink()
    then = make(folder)
    assert (then.figures, then.summary) == (now.figures, now.summary)
    assert "--" not in " ".join(then.notes_for(REPORT))


def test_a_report_reads_no_table_and_names_a_damaged_record(walked, tmp_path, paint_model):
    detect_files(walked, tmp_path, paint_model, photo_width=0.5)
    figures = make(tmp_path).figures
    for table in tmp_path.glob("*.csv"):
        table.write_text("saved;by;a;spreadsheet")
    assert make(tmp_path).figures == figures
    record = tmp_path / "results.weedscout"
    record.write_bytes(record.read_bytes()[:-99])
    with pytest.raises(WeedscoutError, match=r"results\.weedscout: it is damaged"):
        make(tmp_path)


def test_the_stored_results_give_the_figures_of_the_survey(flown):
    stored, surveyed = make(Findings.of(read_record(flown))), make(flown)
    assert stored.html == surveyed.html
    [result] = read_record(flown).inputs
    again = PictureResult.from_arrays(result.arrays()).arrays()
    np.testing.assert_equal(again, result.arrays())
    assert [len(each.shapes) for each in result.placed_rows] == [4, 1]


def test_plants_that_come_in_many_batches_give_the_same_report(
    tmp_path, painted, geotiff, paint_model, monkeypatch
):
    mask = np.hstack([scattered(*[CROP, GRASS, BROADLEAF] * 9), np.zeros((352, 900), np.uint8)])
    mask[100:300, 600:1300] = GRASS  # a mat, which patches cover
    detect_files(geotiff(tmp_path / "a.tif", painted(mask)), tmp_path / "found", paint_model)
    whole = make(tmp_path / "found")
    for module in ("batches", "geopackage"):
        monkeypatch.setattr(f"weedscout.geo.{module}.BATCH_PLANTS", 5)
    for findings in (
        read_findings(tmp_path / "found"),
        Findings.of(read_record(tmp_path / "found")),
    ):
        *batches, patches = findings.images[0].batches
        assert len(batches) == 6 and patches.patch.all() and patches.matted.all()
        held = [each for each in batches[0].arrays().values() if each.ndim and each.size > 4]
        assert sum(each.itemsize for each in held) <= 80
    assert make(findings).html == whole.html


def test_a_survey_is_read_in_place(flown, monkeypatch):
    monkeypatch.setattr("weedscout.geo.plain_paths.temporary_folder", None)
    assert len(read_survey(flown).weeds) == 10


def test_a_result_that_was_stored_in_format_1_still_opens(flown):
    """An array that is added later must have a default."""
    stored = (
        r"about|corners|matted|thumbnail|(rows|gaps)\.(figures|line|points)"
        r"|placed\.(centre|flight|ground|is_mosaic|joined|notices|part_of|places|smallest_weed_cm)"
        r"|plants\.(code|id|probabilities|x|y|left|top|width|height|area_px|stem|row)"
        r"|sizes\.(area_cm2|length_cm)|stand\.(gaps|rows|lines\.(blur|corners|evidence|number))"
    )
    [result] = read_record(flown).inputs
    arrays = {name: each for name, each in result.arrays().items() if re.fullmatch(stored, name)}
    assert PictureResult.from_arrays(arrays).placed.plants.counts()["grass"] == 9


def test_maps_lie_over_the_imagery(flown, site):
    findings = read_findings(flown)
    ground = Overview(findings.images).ground
    rgba, (west, east, south, north) = imagery_of(findings.images, findings.originals, ground)

    def colour(x, y):
        x, y = ground.metres(np.column_stack(site.lonlat(x, y)))[0]
        height, width = rgba.shape[:2]
        return rgba[
            int((north - y) / (north - south) * height), int((x - west) / (east - west) * width)
        ]

    assert colour(0.74, -1.64)[2] > 200, "the broadleaf weed is painted cyan"
    assert colour(0.74, -1.5)[2] < 150 and rgba[..., 3].mean() > 250


def test_a_survey_of_release_0_1_gives_a_report(tmp_path):
    shutil.copy(Path(__file__).with_name("format-1") / "survey.gpkg", tmp_path)
    (tmp_path / "summary.csv").write_text("image,width,height,crop_cover,error\n")
    findings, survey = read_findings(tmp_path), read_survey(tmp_path)
    assert sum(map(len, Overview(findings.images).weeds())) == survey.weeds.counted.sum() > 0
    write_report(findings, tmp_path / "out")
    assert "images of release 0.1.0" in words_of(tmp_path / "out")


def test_what_is_no_result_is_refused(run, tmp_path, paint_model):
    assert "neither a folder that" in run("report", tmp_path, "-o", tmp_path / "out").err
    (tmp_path / "torn.jpg").write_bytes(b"")
    detect_files(tmp_path / "torn.jpg", tmp_path / "found", paint_model)
    assert "has a result" in run("report", tmp_path / "found", "-o", tmp_path / "out").err
    assert not (tmp_path / "out").exists()
