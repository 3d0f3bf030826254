import json

import numpy as np
import pytest
import rasterio.warp
import shapely

import weedscout
from tests.painted import paint
from tests.rows.test_command import table, write_mosaic
from tests.web.fields import rows_mask
from weedscout.classes import BROADLEAF, CROP

pytestmark = pytest.mark.usefixtures("stand_in_as_default")
METRES = 0.004


def plots_of(run, folder, mask, boxes):
    """The table of the plots that some boxes outline, in the pixels of a mosaic."""
    write_mosaic(folder / "trial.tif", paint(mask), METRES)
    features = []
    for number, (left, top, right, bottom) in enumerate(boxes, 1):
        west, east = 500_000 + METRES * np.array([left, right])
        north, south = 4_800_000 - METRES * np.array([top, bottom])
        shape = rasterio.warp.transform_geom(32616, 4326, shapely.box(west, south, east, north))
        features.append({"geometry": shape, "properties": {"Plot": number, "Treatment": "A"}})
    (folder / "plots.geojson").write_text(json.dumps({"features": features}))
    assert run("detect", folder / "trial.tif", "-o", folder / "found").status == 0
    options = ("--plots", folder / "plots.geojson", "-o", folder / "report")
    assert run("report", folder / "found", *options).status == 0
    return table(folder / "report/plots.csv")


def test_a_plots_outline_shows_a_gap_at_its_end_and_a_hedge_gets_no_count(run, tmp_path):
    """Four plots of two rows side by side. The first lacks 5 plants in both rows at one end."""
    mask = np.zeros((800, 900), np.uint8)
    for top in range(44, 600, 100):
        for left in range(260 if top < 200 else 60, 840, 40):
            mask[top : top + 12, left : left + 12] = CROP
    mask[638:662, 60:840] = mask[738:762, 60:840] = CROP
    boxes = [(10, top, 890, top + 200) for top in range(0, 800, 200)]
    short, *full, hedge = plots_of(run, tmp_path, mask, boxes)
    assert (short["gaps"], float(short["gap_share"])) == ("2", 0.25)
    assert [(each["gaps"], float(each["gap_share"])) for each in full] == [("0", 0)] * 2
    assert hedge["crop_per_m2"] == hedge["gap_share"] == "" != hedge["crop_cover"]


@pytest.mark.parametrize(("code", "name"), [(CROP, "maize"), (BROADLEAF, "crop")])
def test_a_report_calls_only_maize_maize(tmp_path, code, name):
    write_mosaic(tmp_path / "field.tif", paint(rows_mask(code)), 0.002)
    summary = weedscout.report(weedscout.detect(tmp_path / "field.tif")).summary
    assert any(f" {name} plants per hectare" in each for each in summary)


@pytest.mark.parametrize(("code", "name"), [(CROP, "maize"), (BROADLEAF, None)])
def test_so_do_the_summary_and_the_spray_maps(tmp_path, code, name):
    write_mosaic(tmp_path / "field.tif", paint(rows_mask(code)), 0.002)
    found = weedscout.detect(tmp_path / "field.tif")
    found.write(tmp_path / "out")
    assert table(tmp_path / "out/summary.csv")[0]["crop_name"] == (name or "")
    for each in (found, tmp_path / "out"):
        assert weedscout.prescribe(each, rate=200).survey.crop_name == name
