import csv
from collections import Counter

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from PIL import Image
from rich.console import Console

from tests.painted import paint, scattered
from weedscout import load_model
from weedscout.batch import Outcome, RunReport
from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.cli.results import print_report
from weedscout.images.find import Input
from weedscout.rows.tables import Stand

pytestmark = pytest.mark.usefixtures("stand_in_as_default")


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def sown(crop, seed=0):
    """The mask of two rows 230 px apart, with a plant every 50 px, and of 9 small grasses.

    The first row lacks 4 of its 24 plants, side by side. One of the grasses stands in the second.
    """
    mask = np.zeros((460, 1250), np.uint8)
    for x in range(40, 1200, 50):
        mask[105:125, x : x + 20] = crop * (not 500 < x < 700)
        mask[335:355, x + 10 : x + 30] = crop
    mask[150:310] = scattered(*[GRASS] * 8, size=(1250, 160), side=8, seed=seed)
    mask[341:349, 281:289] = GRASS
    return mask


@pytest.fixture
def plot(tmp_path):
    Image.fromarray(paint(sown(CROP))).save(tmp_path / "plot.jpg", quality=95)
    return tmp_path / "plot.jpg"


@pytest.mark.parametrize("crop", ["maize", "rows"])
def test_a_photo_without_gps_gets_its_stand_from_the_row_spacing(run, plot, tmp_path, crop):
    out = tmp_path / "out"
    result = run("detect", plot, "--row-spacing", 0.76, "--crop", crop, "-o", out)
    assert result.status == 0 and "Stand: 2 rows" in result.out
    assert "a hectare" in result.out and "crop plants" not in result.out
    rows, plants = table(out / "rows.csv"), table(out / "plants.csv")
    assert table(out / "summary.csv")[0]["rows"] == "2"
    counts = [(row["row"], row["plants"], row["gaps"]) for row in rows]
    assert counts == [("1", "20", "1"), ("2", "24", "0")]
    assert [(gap["row"], gap["missing"]) for gap in table(out / "gaps.csv")] == [("1", "4")]
    places = Counter((each["row"], each["class"]) for each in plants)
    assert places == {("1", "crop"): 20, ("2", "crop"): 24, ("2", "grass"): 1, ("", "grass"): 8}
    assert [row["row_spacing_m"] for row in rows] == ["0.76"] * 2
    row_ha = 23 * 50 * (0.76 / 230) * 0.76 / 10_000
    densities = [int(row["plants_per_ha"]) for row in rows]
    assert densities == pytest.approx([19 / row_ha, 23 / row_ha], rel=0.002)


@pytest.mark.parametrize(
    ("stands", "line"),
    [
        ([(2, 90, 1, 5.0, 70_000.0), (2, 4, 0, 2.0, 30_000.0)], "4.7 plants a metre, 66,000 a"),
        ([(1, 90, 1, 5.0, None), (2, 4, 0, 2.0, 200_000.0)], "1 gap, 4.7 plants a metre. See"),
        ([(7, 0, 0, None, None)], "7 rows, with no separate crop plants"),
        ([(7, 3, 2, None, None, 0.93, 0.9)], "7 rows, 93% covered by plants too close to count, 2"),
    ],
)
def test_the_stand_of_a_run_goes_by_the_length_of_its_rows(capsys, tmp_path, stands, line):
    photo = Input(tmp_path / "a.jpg", "a.jpg", "a")
    zeros = dict.fromkeys(("crop", "grass", "broadleaf"), 0)
    outcomes = tuple(Outcome(photo, (9, 9), zeros, zeros, stand=Stand(*each)) for each in stands)
    print_report(RunReport(outcomes, 0, None), tmp_path, Console())
    assert line in capsys.readouterr().out


def test_the_command_and_the_library_agree(run, stand_in, tmp_path):
    Image.fromarray(paint(sown(BROADLEAF))).save(photo := tmp_path / "beet.png")
    run("detect", photo, "--crop", "rows", "-o", tmp_path / "out")
    scene = stand_in.detect(photo, crop="rows")
    assert len(scene.rows) == 2 and np.array_equal(scene.mask, sown(CROP))
    assert np.array_equal(np.asarray(Image.open(tmp_path / "out/masks/beet.png")), scene.mask)


def test_a_fallow_has_only_weeds(run, plot, tmp_path):
    run("detect", plot, "--crop", "none", "-o", tmp_path / "out")
    assert [plant["class"] for plant in table(tmp_path / "out/plants.csv")] == ["grass"] * 53


def test_another_crop_is_not_mapped_for_spraying_in_silence(run, tmp_path):
    write_mosaic(tmp_path / "soy.tif", paint(sown(BROADLEAF)), 0.002)
    detected = run("detect", tmp_path / "soy.tif", "-o", tmp_path / "out")
    [summary] = table(tmp_path / "out/summary.csv")
    assert (summary["crop_count"], summary["grass_count"]) == ("44", "9")
    assert "--crop" in summary["note"] and summary["note"] in detected.out
    prescribed = run("prescribe", tmp_path / "out", "--rate", 200, "-o", tmp_path / "maps")
    assert summary["note"] in " ".join((prescribed.out + prescribed.err).split())


@pytest.mark.parametrize(
    "options",
    [("--row-spacing", 76), ("--row-spacing", 0), ("--row-spacing", 0.76, "--crop", "none")],
)
def test_a_row_spacing_that_cannot_be_right_is_refused(run, plot, tmp_path, options):
    result = run("detect", plot, *options, "-o", tmp_path / "out")
    assert result.status == 1 and "--row-spacing" in result.err
    assert not (tmp_path / "out").exists()


def write_mosaic(path, rgb, metres):
    profile = {"driver": "GTiff", "count": 3, "dtype": "uint8", "crs": "EPSG:32616"}
    profile["transform"] = rasterio.Affine(metres, 0, 500_000, 0, -metres, 4_800_000)
    with rasterio.open(path, "w", width=rgb.shape[1], height=len(rgb), **profile) as file:
        file.write(rgb.transpose(2, 0, 1))


def test_the_rows_and_gaps_of_a_mosaic_are_in_the_survey(run, tmp_path):
    write_mosaic(tmp_path / "a.tif", paint(sown(CROP)), 0.003)
    assert run("detect", tmp_path / "a.tif", "--crop", "rows", "-o", tmp_path / "out").status == 0

    def layer(name):
        meta, _, shapes, values = pyogrio.raw.read(tmp_path / "out/survey.gpkg", layer=name)
        return dict(zip(meta["fields"], values, strict=True)), shapely.from_wkb(shapes)

    (rows, lines), (gaps, stretches) = layer("rows"), layer("gaps")
    assert rows["row"].tolist() == [1, 2]
    assert rows["row_spacing_m"] == pytest.approx(0.69, abs=0.002)
    written = [int(row["plants"]) for row in table(tmp_path / "out/rows.csv")]
    assert rows["plants"].tolist() == written == [20, 24]
    assert gaps["row"].tolist() == [1] and gaps["length_m"] == pytest.approx(0.75, abs=0.002)
    assert shapely.distance(stretches[0], lines[0]) < 1e-7
    assert Counter(np.nan_to_num(layer("plants")[0]["row"])) == {0: 8, 1: 20, 2: 25}


def test_a_mosaic_of_hedges_gets_no_stand_in_any_table(run, tmp_path):
    mask = np.zeros((600, 800), np.uint8)
    for top in range(20, 590, 90):
        mask[top : top + 30, 20:780] = BROADLEAF
    mask[290:320, 300:400] = 0
    write_mosaic(tmp_path / "soy.tif", paint(mask), 0.004)
    result = run("detect", tmp_path / "soy.tif", "--crop", "soy", "-o", tmp_path / "out")
    assert "98% covered" in result.out and "1 gap" in result.out
    assert "a hectare" not in result.out and "crop plants" not in result.out
    [summary], rows = (table(tmp_path / "out" / name) for name in ("summary.csv", "rows.csv"))
    assert summary["crop_per_m2"] == "" and "grown together" in summary["note"]
    assert [(row["plants"], row["plants_per_ha"]) for row in rows] == [("", "")] * 7
    meta, _, _, values = pyogrio.raw.read(tmp_path / "out/survey.gpkg", layer="rows")
    covered = values[list(meta["fields"]).index("covered_share")]
    assert covered == pytest.approx([1, 1, 1, 660 / 760, 1, 1, 1], abs=0.005)


def test_rows_teach_a_model_that_then_needs_none(run, tmp_path):
    for seed in range(3):
        Image.fromarray(paint(sown(BROADLEAF, seed))).save(tmp_path / f"{seed}.bmp")
    result = run("train", *tmp_path.glob("*.bmp"), "--from-rows", "-o", tmp_path / "beet.onnx")
    assert result.status == 0 and "3 of 3 photos" in result.out

    beets, weeds = scattered(*[CROP] * 4, side=20), scattered(*[GRASS] * 6, side=8)
    seen = load_model(tmp_path / "beet.onnx").detect(paint(np.hstack([beets * BROADLEAF, weeds])))
    assert len(seen.rows) == 0 and np.array_equal(seen.mask, np.hstack([beets, weeds]))


def test_photos_without_rows_teach_nothing(run, tmp_path):
    Image.fromarray(paint(scattered())).save(tmp_path / "soil.png")
    result = run("train", tmp_path / "soil.png", "--from-rows", "-o", tmp_path / "mine.onnx")
    assert result.status == 1 and "usable rows" in result.err
    assert not (tmp_path / "mine.onnx").exists()
