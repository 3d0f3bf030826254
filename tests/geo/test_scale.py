"""Plants per square metre from photos without a place, and the dates of orthomosaics."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PdfParser

from weedscout import WeedscoutError
from weedscout.aerial.dates import flight_date
from weedscout.aerial.observed_photo import observe_photo
from weedscout.aerial.placing import Placing
from weedscout.aerial.quadrat import Quadrat, quadrat_scale
from weedscout.aerial.scale import GroundScale
from weedscout.aerial.viewpoint import find_viewpoint
from weedscout.batch import detect_files
from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA
from weedscout.classify.scene import Scene
from weedscout.core.ground import corners_of
from weedscout.core.photo import Photo
from weedscout.geo.flights import flight_names, only_flights, repeated_flights
from weedscout.geo.geopackage import read_survey
from weedscout.scouting.example import with_quadrat


def saved(path, rgb):
    Image.fromarray(rgb).save(path)
    return path


def slanted(rgb, corners):
    warp = cv2.getPerspectiveTransform(np.float32(corners_of(len(rgb))), np.float32(corners))
    return cv2.warpPerspective(rgb, warp, rgb.shape[:2], borderMode=cv2.BORDER_REFLECT), warp


@pytest.fixture(scope="module")
def framed(painted):
    """A quadrat of 40 by 50 cm, from 200 to 600 and from 150 to 650, with 3 weeds rooted in it."""
    mask = np.zeros((800, 800), int)
    mask[200:240, 240:280] = mask[560:600, 500:540] = GRASS
    mask[380:420, 570:610] = BROADLEAF  # a quarter of it lies under the frame
    mask[300:340, 300:340] = CROP
    mask[380:420, 60:100] = mask[700:740, 380:420] = BROADLEAF
    rgb = painted(mask)
    drawn = with_quadrat(rgb, Quadrat(40, 50))
    for part in (np.s_[:150, 200:600], np.s_[650:, 200:600], np.s_[150:650]):
        drawn[part] = rgb[part]  # to the paint model, the wood would be a weed
    return drawn


def test_a_photo_width_gives_the_area_the_densities_and_the_sizes(
    tmp_path, dotted, paint_model, table
):
    photo = saved(tmp_path / "a.png", dotted(CROP, GRASS, GRASS, BROADLEAF, size=(400, 250)))
    (outcome,) = detect_files(photo, tmp_path / "out", paint_model, photo_width=0.8).outcomes
    assert (outcome.density.weeds_per_m2, outcome.note) == (7.5, None)
    (row,) = table(tmp_path / "out/summary.csv")
    names = ("area_m2", "crop_per_m2", "weeds_per_m2", "smallest_weed_cm", "scale")
    assert [row[name] for name in names] == ["0.4", "2.5", "7.5", "4.0", "photo width"]
    sizes = {(each["area_cm2"], each["length_cm"]) for each in table(tmp_path / "out/plants.csv")}
    assert sizes == {("4.0", "2.0")}


@pytest.mark.parametrize("width", [0.8, 1.2, 2.4])
def test_a_photo_is_read_at_one_ground_resolution_from_any_height(
    tmp_path, dotted, paint_model, width
):
    path = saved(tmp_path / "a.png", dotted(size=(1200, 900)))
    view = find_viewpoint(path, paint_model, Placing(photo_width=width))
    assert observe_photo(path, view, paint_model).evidence.grid[0] == width * 500


def test_a_phone_photo_gets_its_scale_from_the_height(tmp_path, dotted, geotagged, paint_model):
    rgb = dotted(GRASS, size=(360, 240))  # as film: 24 mm then shows 1.5 times the height
    geotagged(tmp_path / "gps.jpg", rgb, drone=False, day="2026-05-20")
    geotagged(tmp_path / "no-gps.jpg", rgb, (), drone=False)
    geotagged(tmp_path / "no-lens.jpg", rgb, (), drone=False, lens=None)
    report = detect_files(tmp_path, tmp_path / "out", paint_model, placing=Placing(height=0.5))
    gps, no_gps, no_lens = report.outcomes
    assert gps.density.area_m2 == no_gps.density.area_m2 == 0.75 * 0.5
    assert (gps.date, no_gps.note) == ("2026-05-20", None) and gps.position[0] == pytest.approx(
        15.14
    )
    assert no_lens.density is None and "--focal-length" in no_lens.note


def test_the_long_side_fits_photos_either_way_round_and_a_width_does_not(
    tmp_path, dotted, paint_model
):
    for name, size in zip("abc", [(400, 250), (250, 400), (250, 400)], strict=True):
        saved(tmp_path / f"{name}.png", dotted(size=size))
    with pytest.raises(WeedscoutError, match=r"b\.png, are upright.*long_side"):
        detect_files(tmp_path, tmp_path / "out", paint_model, photo_width=0.8)
    outcomes = detect_files(tmp_path, tmp_path / "out", paint_model, long_side=0.8).outcomes
    assert [(each.density.area_m2, each.note) for each in outcomes] == [(0.4, None)] * 3


def test_the_width_of_upright_photos_runs_from_left_to_right(tmp_path, dotted, paint_model):
    photo = saved(tmp_path / "a.png", dotted(size=(250, 400)))
    (outcome,) = detect_files(photo, tmp_path / "out", paint_model, photo_width=0.8).outcomes
    assert outcome.density.area_m2 == 1.024 and "--long-side" in outcome.note


def test_leaves_that_reach_in_over_the_edge_are_no_plants_of_the_photo():
    mask = np.zeros((200, 300), np.uint8)
    mask[:20, 10:30] = mask[:20, 50:70] = mask[:20, 90:110] = mask[:20, 130:150] = GRASS
    mask[50:70, 50:70] = mask[100:, 200:] = BROADLEAF
    plants = Scene.from_mask(Photo(np.zeros((200, 300, 3), np.uint8), (300, 200)), mask).plants
    plants = plants[np.lexsort((plants.left, plants.top))]
    none = (np.nan, np.nan)
    stemmed = replace(plants, stem=np.array([(20, 9), (60, 0.7), (100, -8), none, none, none]))
    photo, placed = (GroundScale.from_above(each, (300, 200), 2) for each in ("height", "geotag"))
    assert photo.holds_stems(stemmed, (300, 200)).tolist() == [1, 0, 0, 0, 1, 1]
    assert photo.holds_stems(plants, (300, 200)).all()
    assert placed.holds_stems(stemmed, (300, 200)).all()


def test_ground_without_data_is_not_part_of_the_area(tmp_path, dotted, paint_model):
    alpha = np.full((250, 400, 1), 255, np.uint8)
    alpha[:, 300:] = 0
    photo = saved(tmp_path / "a.png", np.dstack([dotted(size=(400, 250)), alpha]))
    (outcome,) = detect_files(photo, tmp_path / "out", paint_model, photo_width=0.8).outcomes
    assert outcome.density.area_m2 == pytest.approx(0.3, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--photo-width", 0], "--photo-width must lie between"),
        (["--photo-width", 1, "--row-spacing", 0.75], "not both"),
        (["--long-side", 1, "--photo-width", 1], "--long-side, not both"),
        (["--long-side", 1, "--row-spacing", 0.75], "--long-side or --row-spacing"),
        (["--photo-width", 2], "--smallest-weed 8"),
    ],
)
@pytest.mark.usefixtures("stand_in_as_default")
def test_a_scale_that_cannot_serve_is_refused(run, tmp_path, dotted, options, message):
    result = run("detect", saved(tmp_path / "a.png", dotted()), *options, "-o", tmp_path / "out")
    assert result.status == 1 and message in result.err


def test_placed_photos_and_mosaics_have_densities_too(
    tmp_path, dotted, geotagged, geotiff, paint_model
):
    geotagged(tmp_path / "a.jpg", dotted(GRASS, GRASS, CROP, size=(360, 240)))
    geotiff(tmp_path / "b.tif", dotted(GRASS, size=(500, 250)))
    report = detect_files(tmp_path, tmp_path / "out", paint_model, placing=Placing(height=0.5))
    photo, mosaic = (each.density for each in report.outcomes)
    assert (photo.area_m2, photo.weeds_per_m2) == pytest.approx((0.375, 2 / 0.375), rel=0.001)
    assert (mosaic.area_m2, mosaic.weeds_per_m2) == pytest.approx((0.5, 2), rel=0.001)


def test_a_quadrat_gives_the_scale_undoes_the_slant_and_limits_the_count(
    tmp_path, framed, stand_in, table
):
    rgb, _ = slanted(framed, [(100, 30), (690, 0), (860, 800), (-50, 830)])
    photo, out = saved(tmp_path / "a.png", rgb), tmp_path / "out"
    (outcome,) = detect_files(photo, out, stand_in, photo_width=1.5).outcomes
    assert (outcome.density.scale, outcome.density.area_m2) == ("quadrat", 0.2)
    assert outcome.counts == {"crop": 1, "grass": 2, "broadleaf": 1, "weed": 0}
    assert outcome.cover["broadleaf"] == pytest.approx(12 / 2000, rel=0.15)
    far, near = (
        float(row["area_cm2"]) for row in table(out / "plants.csv") if row["class"] == "grass"
    )
    assert far == pytest.approx(near, rel=0.1) and near == pytest.approx(16, rel=0.15)
    with Image.open(out / "masks/a.png") as mask:
        assert (mask.getpixel((20, 400)), mask.getpixel((400, 450))) == (NO_DATA, 0)


def test_leaves_that_reach_into_a_quadrat_add_cover_but_no_count(
    tmp_path, framed, painted, paint_model
):
    rgb = framed.copy()
    rgb[450:550, 130:230] = painted(np.full((100, 100), BROADLEAF))
    (outcome,) = detect_files(saved(tmp_path / "a.png", rgb), tmp_path / "o", paint_model).outcomes
    assert outcome.counts["broadleaf"] == 1
    assert outcome.cover["broadleaf"] == pytest.approx((12 + 30) / 2000, rel=0.1)


@settings(max_examples=12)
@given(seed=st.integers(0, 999), turns=st.integers(0, 3), hidden=st.booleans())
def test_three_markers_find_the_corners_at_any_slant(framed, seed, turns, hidden):
    rgb = framed.copy()
    if hidden:
        rgb[50:150, 100:200] = rgb[250:350, 400:500]
    corners = np.roll(corners_of(800), turns, 0) + np.random.default_rng(seed).uniform(
        -50, 50, (4, 2)
    )
    rgb, warp = slanted(rgb, corners)
    scale, doubt = quadrat_scale(Photo.from_array(rgb))
    true = cv2.perspectiveTransform((corners_of((400, 500)) + np.array([200, 150]))[None], warp)[0]
    assert np.linalg.norm(true[:, None] - scale.outline, axis=2).min(axis=1).max() < 10
    assert bool(doubt) == hidden


def test_markers_that_cannot_be_trusted_are_named(framed, dotted):
    half = framed.copy()
    half[:400] = framed[250:650, :, :].mean(axis=(0, 1))
    wider = np.insert(framed, [400] * 700, framed[:, 450:451], axis=1)
    for rgb, kind, values in (
        (half, "too_few_markers", {"read": 2}),
        (np.hstack([framed, framed]), "several_quadrats", {}),
        (wider, "markers_not_flat", {"size": "0.4 × 0.5 m"}),
    ):
        scale, (doubt,) = quadrat_scale(Photo.from_array(rgb))
        assert (scale, doubt.kind, doubt.values) == (None, kind, values)
    assert quadrat_scale(Photo.from_array(dotted(GRASS))) == (None, ())


def test_the_sheet_is_one_page_that_fits_a4_and_replaces_nothing(run, tmp_path):
    sheet = tmp_path / "sheet.pdf"
    assert run("quadrat", 0.5, 1, "-o", sheet).status == 0
    with PdfParser.PdfParser(str(sheet)) as pdf:
        (page,) = map(pdf.read_indirect, pdf.pages)
        assert np.multiply(page[b"MediaBox"][2:], 25.4 / 72) == pytest.approx([210, 279])
    assert run("quadrat", "-o", sheet).status == 1
    assert "between 0.2 and 2 m" in run("quadrat", 50, "-o", tmp_path / "b.pdf").err


@pytest.mark.parametrize(
    ("name", "tags", "day"),
    [
        ("north_20260520.tif", {"TIFFTAG_DATETIME": "2026:05:23 18:00:00"}, "2026-05-20"),
        ("2026-05-20/ortho.tif", {}, "2026-05-20"),
        ("ortho.tif", {"TIFFTAG_DATETIME": "2026:05:23 18:00:00"}, "2026-05-23"),
        ("2026_06_01.tif", {"ACQUISITIONDATETIME": "2026-05-20 09:00:00"}, "2026-05-20"),
        ("tile_20261399_5300000.tif", {}, None),
    ],
)
def test_the_date_of_a_mosaic(name, tags, day):
    assert flight_date(name, tags) == day


def test_mosaics_are_told_apart_by_their_dates(tmp_path, dotted, geotiff, paint_model, site):
    beside = np.ravel(site.lonlat(0.5, 0))
    stitched = {"west": 20, "east": 20, "later": 27, "one": 30, "two": 30}
    for name, day in stitched.items():
        path = geotiff(
            tmp_path / f"{name}.tif", dotted(GRASS), corner=beside if name == "east" else site.home
        )
        with rasterio.open(path, "r+") as file:
            file.update_tags(TIFFTAG_DATETIME=f"2026:05:{day} 10:00:00")
    detect_files(tmp_path, tmp_path / "out", paint_model)
    survey = read_survey(tmp_path / "out")
    flights = ["2026-05-20", "2026-05-27", "one.tif", "two.tif"]
    assert sorted(set(flight_names(survey.footprints))) == flights
    assert repeated_flights(survey.footprints) == flights
    assert only_flights(survey, ["2026-05-20"]).weeds.counted.sum() == 2
    assert only_flights(survey, ["later.tif"]).weeds.counted.sum() == 1
    with pytest.raises(WeedscoutError, match="choose from 2026-05-20"):
        only_flights(survey, ["2026-05-21"])
