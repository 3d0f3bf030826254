import numpy as np
import pytest

from tests.sown_field import BROADLEAF, MAIZE_ONLY
from weedscout.classify.scene import Scene
from weedscout.classify.settings import Classifier
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo

XS = range(90, 850, 90)


def stand_of(drawn, **options):
    """With rows 90 px apart, a pixel is a centimetre."""
    return drawn.scene(**options).stand(row_spacing=0.9)


def test_an_even_stand_has_its_true_density(field):
    rows = stand_of(field().sow_rows(XS, range(10, 690, 20), jitter=0).scatter(30))
    assert rows.overall()[:5] == pytest.approx((9, 9 * 34, 0, 5, 5e4 / 0.9), rel=0.01)
    for row in rows:
        assert row["spacing_cm"] == pytest.approx(20, abs=0.2) and row["spacing_sd_cm"] < 1
        assert row["length_m"] == pytest.approx(6.6, abs=0.05)
        assert (row["plants"], row["doubles"], row["gaps"]) == (34, 0, 0)
        assert row["covered_share"] == pytest.approx(13 / 20, abs=0.04)


def test_weeds_that_line_up_beside_a_row_give_no_row_spacing(field):
    drawn = field().sow_rows([300], range(10, 690, 20))
    scene = drawn.sow_rows([390], range(10, 690, 40), looks=(0.02, 0.08, 0.9, 0)).scene()
    rows = scene.stand(to_metres=lambda places: places / 100)
    assert rows["plants"].tolist() == [34]
    assert rows.overall()[3:5] == (pytest.approx(5, rel=0.02), None)
    assert scene.stand(row_spacing=0.9).overall().plants_per_m is None


@pytest.mark.parametrize(
    "xs",
    [[100, 150, 280, 330, 460, 510, 640, 690], [90, 180, 270, 450, 540, 630]],
    ids=["twin rows", "a missing row"],
)
def test_plants_per_hectare_go_by_the_ground_that_a_row_has(field, xs):
    rows = field().sow_rows(xs, range(10, 690, 20)).scene().stand(to_metres=lambda at: at / 100)
    assert rows.overall().plants_per_ha == pytest.approx(5e4 / 0.9, rel=0.03)


def test_lines_without_a_crop_plant_are_no_rows(field):
    drawn = field().sow_rows(XS[:3], range(10, 690, 20), looks=BROADLEAF)
    scene = drawn.sow_rows(XS[5:], range(10, 690, 20)).scene(classifier=Classifier())
    assert scene.rows["plants"].tolist() == [34] * 4
    assert set(scene.plants.row[scene.plants.is_weed]) == {0}


def test_gaps_and_doubles_have_their_place(field):
    drawn = field().sow_rows(XS[1:], range(10, 690, 30), jitter=0)
    places = [(90, y) for y in (*range(10, 690, 30), 112) if not 300 < y < 390]
    rows = stand_of(drawn.sow(places, jitter=0))
    [gap] = rows.gaps
    assert (gap["row"], gap["missing"]) == (1, 3)
    assert gap["length_m"] == pytest.approx(1.2, abs=0.02)
    assert rows.gaps.ends[0] == pytest.approx(np.array([(90, 280), (90, 400)]), abs=2)
    assert rows["doubles"].tolist() == rows["gaps"].tolist() == [1] + [0] * 8
    assert rows["gap_share"][0] == pytest.approx(3 / 22, abs=0.01)


def test_an_alley_is_no_gap_and_does_not_thin_the_stand(field):
    rows = stand_of(field().sow_rows(XS, [y for y in range(10, 690, 20) if not 300 < y < 400]))
    assert len(rows) == 9 and len(rows.gaps) == 0
    assert rows.overall().plants_per_m == pytest.approx(5, rel=0.02)


def test_ground_without_data_is_no_gap(field):
    drawn = field().sow_rows(XS[1:], range(10, 690, 20))
    drawn.sow([(90, y) for y in range(10, 690, 20) if not 300 < y < 400])
    valid = np.ones((700, 900), bool)
    valid[305:395, 50:130] = False
    assert len(stand_of(drawn).gaps) == 1
    assert len(stand_of(drawn, valid=valid).gaps) == 0


def test_without_a_scale_only_pixels_are_given(field):
    first, *_ = field().sow_rows(XS, range(10, 690, 20)).scene().rows
    assert first["spacing_px"] == pytest.approx(20, abs=0.5)
    assert first["length_m"] is first["plants_per_ha"] is None


def test_closed_rows_are_found_but_not_counted(field):
    rows = stand_of(field().sow_rows(XS, range(0, 700, 12), radius=27, jitter=3))
    assert len(rows) == 9 and len(rows.gaps) == 0
    assert {row["plants"] for row in rows} == {None}
    assert rows.overall().plants_per_m is None


@pytest.mark.parametrize("degrees", [0, 20, 45])
@pytest.mark.parametrize("piece", [25, 55, 160])
def test_a_hedge_gets_its_cover_and_true_gaps_but_no_count(degrees, piece):
    """Rows 45 px apart and 15 px wide, which a model has cut into pieces. One lacks 60 px."""
    place = (np.indices((700, 700)).T @ (1, 1j) - 350 - 350j) * np.exp(1j * np.radians(degrees))
    (row, across), along = np.divmod(place.real + 7.5, 45), place.imag
    is_leaf = (across < 15) & (abs(row) < 5) & (abs(along) < 240) & ((row != 0) | (abs(along) > 30))
    cut = (along + 17 * row) // piece * 2 + (along > 0)
    labels = np.unique(np.where(is_leaf, 1000 * (row + 6) + cut, 0), return_inverse=True)[1]
    photo = Photo(np.zeros((700, 700, 3), np.uint8), (700, 700))
    seen = Observation.of_labels(photo, labels, np.tile(np.float32(BROADLEAF), (labels.max(), 1)))
    rows = Scene.of(seen, MAIZE_ONLY, "rows").stand(row_spacing=0.45)

    assert len(rows) == 9 and np.isnan([rows["plants"], rows["plants_per_ha"]]).all()
    [gap] = rows.gaps
    assert (gap["row"], gap["missing"]) == (5, None)
    assert gap["length_m"] == pytest.approx(0.6, abs=0.1)
    assert rows["length_m"] == pytest.approx(4.8, rel=0.03)
    assert rows["covered_share"] == pytest.approx([1] * 4 + [0.875] + [1] * 4, abs=0.03)
    assert [each.kind for each in rows.notices] == ["merged_rows"]


@pytest.mark.parametrize(("xs", "bare"), [([300, 390], 0), (XS, 0), (XS, 4)])
def test_a_row_that_ends_short_of_its_neighbours_has_a_gap(field, xs, bare):
    drawn = field()
    for number, x in enumerate(xs):
        drawn.sow([(x, y) for y in range(170 if number == bare else 30, 690, 20)], jitter=0)
    rows = stand_of(drawn)
    [gap] = rows.gaps
    assert (gap["row"], gap["missing"]) == (bare + 1, 7)
    assert rows.gaps.ends[0, :, 1] == pytest.approx([30, 170], abs=2)
    assert rows["plants_per_m"][bare] == pytest.approx(25 / 6.4, rel=0.02)


def test_a_gap_that_adjoins_an_alley_is_told_from_it(field):
    drawn = field()
    for x in XS:
        ys = [y for y in range(10, 690, 20) if not 300 < y < (540 if x == 450 else 400)]
        drawn.sow([(x, y) for y in ys], jitter=0)
    rows = stand_of(drawn)
    assert rows.gaps.ends == pytest.approx(np.array([[(450, 410), (450, 550)]]), abs=2)


def test_the_slanting_end_of_a_field_is_no_gap(field):
    drawn = field((900, 1100))
    for x in XS:
        drawn.sow([(x, y) for y in range(10, 300 + x * 8 // 9, 20)], jitter=0)
    assert len(stand_of(drawn).gaps) == 0


def test_a_piece_twice_the_size_of_an_even_stand_is_two_plants(field):
    drawn = field().sow_rows(XS[1:], range(10, 690, 30), jitter=0)
    drawn.sow([(90, y) for y in range(10, 690, 30) if y != 310], jitter=0)
    rows = stand_of(drawn.sow([(90, 310)], radius=11, jitter=0))
    assert rows["plants"].tolist() == [24] + [23] * 8
    assert rows["doubles"].tolist() == [1] + [0] * 8


def test_large_plants_in_an_uneven_stand_are_one_each(field):
    drawn = field()
    for first, radius in enumerate((4, 7, 12)):
        drawn.sow([(x, y) for x in XS for y in range(20 + 36 * first, 660, 108)], radius)
    assert stand_of(drawn)["plants"].tolist() == [18] * 9


def test_the_large_near_plants_of_a_slanted_photo_are_counted_in_whole_rows(field):
    drawn = field((900, 1200))
    for size in 1 / np.arange(1, 3.2, 0.18):
        places = [(450 + 375 * size * row, 1745 * size - 545) for row in range(-3, 4)]
        drawn.sow(places, radius=55 * size)
    scene = drawn.scene()
    middle = scene.plants.row[abs(scene.plants.x - 450) < 20]
    assert len(set(middle)) == 1 and middle.all()
    assert np.isfinite(scene.rows["plants"]).all()
