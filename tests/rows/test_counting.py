import numpy as np
import pytest

XS = range(90, 850, 90)


def stand_of(drawn, **options):
    """With rows 90 px apart, a pixel is a centimetre."""
    return drawn.scene(**options).stand(row_spacing=0.9)


def test_an_even_stand_has_its_true_density(field):
    rows = stand_of(field().sow_rows(XS, range(10, 690, 20), jitter=0).scatter(30))
    assert rows.overall() == pytest.approx((9, 9 * 34, 0, 5, 5e4 / 0.9), rel=0.01)
    for row in rows:
        assert row["spacing_cm"] == pytest.approx(20, abs=0.2) and row["spacing_sd_cm"] < 1
        assert row["length_m"] == pytest.approx(6.6, abs=0.05)
        assert (row["plants"], row["doubles"], row["gaps"]) == (34, 0, 0)


def test_weeds_that_line_up_beside_a_row_give_no_row_spacing(field):
    drawn = field().sow_rows([300], range(10, 690, 20))
    scene = drawn.sow_rows([390], range(10, 690, 40), looks=(0.02, 0.08, 0.9, 0)).scene()
    rows = scene.stand(to_metres=lambda places: places / 100)
    assert rows["plants"].tolist() == [34]
    assert rows.overall()[-2:] == (pytest.approx(5, rel=0.02), None)
    assert scene.stand(row_spacing=0.9).overall().plants_per_m is None


@pytest.mark.parametrize(
    "xs",
    [[100, 150, 280, 330, 460, 510, 640, 690], [90, 180, 270, 450, 540, 630]],
    ids=["twin rows", "a missing row"],
)
def test_plants_per_hectare_go_by_the_ground_that_a_row_has(field, xs):
    rows = field().sow_rows(xs, range(10, 690, 20)).scene().stand(to_metres=lambda at: at / 100)
    assert rows.overall().plants_per_ha == pytest.approx(5e4 / 0.9, rel=0.03)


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


def test_the_large_near_plants_of_a_slanted_photo_are_counted_in_whole_rows(field):
    drawn = field((900, 1200))
    for size in 1 / np.arange(1, 3.2, 0.09):
        places = [(450 + 375 * size * row, 1745 * size - 545) for row in range(-3, 4)]
        drawn.sow(places, radius=70 * size)
    scene = drawn.scene()
    middle = scene.plants.row[abs(scene.plants.x - 450) < 20]
    assert len(set(middle)) == 1 and middle.all()
    assert np.isfinite(scene.rows["plants"]).all()
