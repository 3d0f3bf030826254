"""A survey outlives failed reruns, a GIS, a kill and a full disk."""

import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio

from weedscout.aerial.placing import Placing
from weedscout.batch import detect_files
from weedscout.classes import GRASS
from weedscout.core.plants import COLUMNS
from weedscout.errors import OutputError
from weedscout.geo.export import prescription_folder
from weedscout.geo.geopackage import read_survey
from weedscout.geo.prescription import SprayOptions, prescribe


@pytest.fixture
def weedy(painted):
    mask = np.zeros((300, 400), np.uint8)
    mask[100:120, 100:120] = mask[200:220, 300:320] = GRASS
    return painted(mask)


def files(folder):
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.*")}
    return {name: path.read_bytes() for name, path in found.items() if not name.startswith(".")}


def test_a_rerun_in_which_every_input_fails_changes_nothing(
    tmp_path, weedy, geotagged, paint_model
):
    photo, out = geotagged(tmp_path / "a.jpg", weedy, RelativeAltitude=0.5), tmp_path / "out"
    detect_files(photo, out, paint_model, placing=Placing(height=0.5))
    before = files(out)
    report = detect_files(photo, out, paint_model, placing=Placing(height=20))
    assert report.failures and report.untouched
    assert files(out) == before
    assert len(read_survey(out).weeds) == 2


@pytest.mark.parametrize("failing", ["a.jpg", "c.jpg"])
def test_the_results_of_an_input_that_now_fails_are_moved_aside(
    tmp_path, weedy, geotagged, geotiff, paint_model, failing
):
    photo, out = geotagged(tmp_path / failing, weedy, RelativeAltitude=0.5), tmp_path / "out"
    inputs = sorted([photo, geotiff(tmp_path / "b.tif", weedy)])
    detect_files(inputs, out, paint_model, placing=Placing(height=0.5))
    before = files(out)
    report = detect_files(inputs, out, paint_model, placing=Placing(height=20))
    assert files(report.earlier) == before
    assert [each.name for each in read_survey(out).missed] == [failing]


def test_a_rerun_that_places_nothing_does_not_delete_the_survey(
    tmp_path, weedy, geotagged, paint_model
):
    photo, out = geotagged(tmp_path / "a.jpg", weedy, RelativeAltitude=None), tmp_path / "out"
    detect_files(photo, out, paint_model, placing=Placing(height=0.5))
    assert len(read_survey(detect_files(photo, out, paint_model).earlier).weeds) == 2


def test_edits_in_an_open_gis_move_with_their_survey(tmp_path, weedy, geotiff, paint_model):
    mosaic, out = geotiff(tmp_path / "a.tif", weedy), tmp_path / "out"
    detect_files(mosaic, out, paint_model)
    with closing(sqlite3.connect(out / "survey.gpkg")) as gis:
        gis.execute("PRAGMA journal_mode = WAL")
        with gis:
            gis.execute("DELETE FROM plants WHERE plant = 1")
        if sys.platform == "win32":
            with pytest.raises(OutputError, match=r"survey\.gpkg: it is open"):
                detect_files(mosaic, out, paint_model, progress=lambda *_: pytest.fail("began"))
            gis.close()
        report = detect_files(mosaic, out, paint_model)
        assert len(read_survey(out).weeds) == 2
    assert len(read_survey(report.earlier).weeds) == 1
    assert len(read_survey(out).weeds) == 2


def test_finished_tiles_outlive_a_read_error(
    tmp_path, blobs, painted, geotiff, paint_model, monkeypatch
):
    mosaic = geotiff(tmp_path / "a.tif", painted(blobs(1, (9000, 64), 9)), tiled=True)
    opened, tiles = rasterio.open, []

    def drop_out(stage, done, total):
        def failing(path, *arguments, **options):
            if Path(path) == mosaic:
                raise rasterio.RasterioIOError("Input/output error")
            return opened(path, *arguments, **options)

        if stage.startswith("tiles") and done == 1:
            tiles.append(total)
            monkeypatch.setattr(rasterio, "open", failing)

    assert detect_files(mosaic, tmp_path / "out", paint_model, progress=drop_out).failures
    assert detect_files(mosaic, tmp_path / "out", paint_model).failures
    monkeypatch.undo()
    report = detect_files(mosaic, tmp_path / "out", paint_model)
    assert not report.failures
    assert 0 < report.resumed < tiles[0]
    detect_files(mosaic, tmp_path / "fresh", paint_model)
    assert files(tmp_path / "out")["plants.csv"] == files(tmp_path / "fresh")["plants.csv"]


def test_other_settings_run_no_photo_or_tile_again(
    tmp_path, weedy, blobs, painted, geotagged, geotiff, paint_model
):
    inputs = [geotagged(tmp_path / "a.jpg", weedy, RelativeAltitude=0.5)]
    inputs.append(geotiff(tmp_path / "b.tif", painted(blobs(1, (5100, 64), 3)), aligned=True))
    kept = []
    for settings in ({}, {"crop": "none"}, {"crop": "rows", "sensitivity": 0.9}):
        assert not detect_files(inputs, tmp_path / "out", paint_model, **settings).failures
        cached = filter(Path.is_file, (tmp_path / "out/.weedscout/cache").rglob("*"))
        kept.append({path: path.stat().st_mtime_ns for path in cached})
    assert kept[0] == kept[1] == kept[2]
    assert [path.suffix for path in kept[0]] == [
        ".arrays"
    ] * 4  # a photo, two tiles and their whole


def test_a_folder_with_accents_goes_from_mosaic_to_maps(run, tmp_path, weedy, geotiff, paint_model):
    (farm := tmp_path / "Łąka 田").mkdir()
    detect_files(geotiff(farm / "żyto.tif", weedy), farm / "out", paint_model)
    for _ in range(2):
        assert run("prescribe", farm / "out", "--rate", 1, "-o", farm / "maps").status == 0
    assert run("report", farm / "out", "-o", farm / "report").status == 0
    assert "żyto.tif" in (farm / "report/report.html").read_text("utf-8")
    assert len(read_survey(farm / "out").weeds) == 2


def test_prescribe_refuses_an_unfinished_run(run, tmp_path, weedy, geotiff, paint_model):
    def stop(stage, done, total):
        raise KeyboardInterrupt

    mosaic, out = geotiff(tmp_path / "a.tif", weedy), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        detect_files(mosaic, out, paint_model, progress=stop)
    assert "unfinished" in run("prescribe", out, "--rate", 1, "-o", tmp_path / "maps").err
    assert not (tmp_path / "maps").exists()


def test_two_prescriptions_cannot_share_a_folder(run, tmp_path, weedy, geotiff, paint_model):
    detect_files(geotiff(tmp_path / "a.tif", weedy), tmp_path / "out", paint_model)
    with prescription_folder(tmp_path / "maps"):
        second = run("prescribe", tmp_path / "out", "--rate", 1, "-o", tmp_path / "maps")
    assert second.status == 1
    assert "another weedscout is writing" in second.err


@contextmanager
def files_limited_to(size):
    """Stands in for a full disk. Python ignores the signal, so the write fails."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("size", "limit"),
    [((64, 64), 1000), ((64, 64), 60_000), ((64, 64), 100_000), ((5100, 64), 100_000)],
    ids=["ledger", "raster", "survey", "tiled copy"],
)
def test_a_full_disk_is_named_and_the_run_resumes(
    tmp_path, blobs, painted, geotiff, paint_model, size, limit
):
    mosaic, out = geotiff(tmp_path / "a.tif", painted(blobs(1, size, 3))), tmp_path / "out"
    with pytest.raises(OutputError, match="cannot write there"), files_limited_to(limit):
        detect_files(mosaic, out, paint_model)
    assert not [*out.rglob(".draft*"), *out.glob("summary.csv")]
    assert not detect_files(mosaic, out, paint_model).failures


def test_a_survey_of_format_1_opens_whole():
    """The figures are those that the release which wrote the file read from it."""
    survey = read_survey(Path(__file__).with_name("format-1"))
    weeds = survey.weeds
    assert (len(weeds), weeds.counted.sum(), weeds.patch.sum()) == (20, 9, 5)
    assert np.bincount(weeds.code).tolist() == [0, 0, 13, 7]
    assert weeds.radius_m.sum() == pytest.approx(2.612)
    maps = prescribe(survey, SprayOptions(rate=200, cell=0.1, margin=0.02))
    assert maps.surveyed_ha == pytest.approx(0.000144, rel=0.01)
    assert maps.maps["broadleaf"].sprayed_ha == pytest.approx(0.000025, rel=0.03)
    assert (survey.missed, survey.model) == ((), None)


def test_the_survey_has_every_column_of_the_table_and_no_draft_stays(
    tmp_path, weedy, geotiff, paint_model
):
    detect_files(geotiff(tmp_path / "a.tif", weedy), tmp_path, paint_model)
    assert set(COLUMNS) <= set(pyogrio.read_info(tmp_path / "survey.gpkg", "plants")["fields"])
    assert not list(tmp_path.rglob("*draft*"))
