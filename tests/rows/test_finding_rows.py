import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sown_field import BROADLEAF
from weedscout.core.tiling import cut_tiles
from weedscout.rows.find import rows_in_mosaic

XS, YS = range(90, 850, 90), range(10, 700, 22)


def assert_found(drawn, count, share=0.95):
    scene = drawn.scene()
    assert len(scene.rows) == count
    assert (scene.plants.row[drawn.sown] > 0).mean() >= share
    return scene


@settings(max_examples=5)
@given(degrees=st.integers(0, 179), seed=st.integers(0, 99))
def test_rows_are_found_in_any_direction(field, degrees, seed):
    turn = np.exp(1j * np.radians(degrees))

    def turned(x, y):
        place = (x + 1j * y) * turn + 450 + 450j
        return place.real, place.imag

    drawn = field((900, 900), seed).sow_rows(range(-225, 226, 90), range(-330, 330, 22), turned)
    scene = assert_found(drawn.scatter(40), 6)
    assert scene.lines.spacing == pytest.approx(90, rel=0.03)


@pytest.mark.parametrize(
    "bend",
    [
        pytest.param(lambda x, y: (x + (y - 350) ** 2 / 4000, y), id="curved"),
        pytest.param(lambda x, y: (450 + (x - 450) * (0.6 + y / 1600), y), id="converging"),
    ],
)
def test_rows_need_not_be_straight_or_parallel(field, bend):
    assert_found(field().sow_rows(XS, YS, bend).scatter(40), len(XS))


def test_rows_are_numbered_from_the_left(field):
    plants = assert_found(field().sow_rows(XS, YS), len(XS), 1).plants
    assert (plants.row == np.rint(plants.x / 90)).all()


def test_weeds_may_outnumber_the_crop(field):
    drawn = field().sow_rows(XS, YS).scatter(3 * len(XS) * len(YS))
    scene = assert_found(drawn, len(XS))
    assert (scene.plants.row[~drawn.sown] > 0).mean() < 0.2


def test_a_single_row_is_found(field):
    scene = assert_found(field().sow_rows([400], range(20, 700, 55), radius=18).scatter(20), 1)
    assert scene.lines.spacing is None


def test_rows_turn_at_a_headland(field):
    drawn = field((1400, 1400)).sow_rows(range(70, 1400, 90), range(580, 1400, 22))
    drawn.sow_rows(range(50, 520, 90), range(10, 1400, 22), lambda x, y: (y, x))
    start, end = assert_found(drawn, 15 + 6).rows.ends.transpose(1, 0, 2)
    runs_down = abs(end - start).argmax(axis=1) == 1
    assert runs_down.sum() == 15 and start[runs_down, 1].min() > 480


def test_thin_rows_are_found_between_full_ones(field):
    drawn = field((1400, 700))
    for number, x in enumerate(range(70, 1400, 90)):
        ys = range(20, 700, 160 if number % 3 == 1 else 24)
        drawn.sow([(x, y) for y in ys], radius=9, looks=BROADLEAF)
    assert len(drawn.scatter(40).scene("rows").rows) == 15


def test_a_few_grasses_in_line_do_not_displace_the_rows_of_another_crop(field):
    drawn = field((2400, 1400))
    drawn.sow_rows(range(70, 2400, 90), range(20, 1400, 40), radius=12, looks=BROADLEAF)
    drawn.sow([(115, y) for y in range(100, 420, 32)], jitter=0.3, sown=False)
    assert len(drawn.scene("potato").rows) == 26


@pytest.mark.parametrize("scale", [0.3, 0.5, 1, 2])
def test_a_few_plants_of_maize_among_weeds_give_the_same_rows_at_any_scale(field, scale):
    drawn = field((round(600 * scale),) * 2)
    places = [(x, 520) for x in (70, 150, 270, 370, 560)] + [(30, 230), (110, 232), (570, 228)]
    drawn.sow(scale * np.array(places), radius=26 * scale, jitter=3 * scale)
    assert drawn.scatter(60, radius=8 * scale).scene().rows["plants"].tolist() == [3, 5]


def test_a_row_goes_on_beyond_a_long_gap(field):
    drawn = field((500, 2400)).sow_rows([70, 160, 340, 430], range(10, 2400, 22))
    assert_found(drawn.sow_rows([250], [*range(10, 900, 22), *range(1500, 2400, 22)]), 5)


@pytest.mark.parametrize("count", [0, 1, 2, 12, 80, 600])
def test_scattered_plants_have_no_rows(field, count):
    for seed in range(3):
        drawn = field(seed=seed).scatter(count, radius=7).scatter(1)
        scene = drawn.scene()
        assert len(scene.rows) == 0 and not scene.plants.row.any()


def test_the_rows_of_a_mosaic_do_not_depend_on_its_tiles(field):
    size = (1500, 1300)
    drawn = field(size).sow_rows(
        range(60, 1500, 76), range(5, 1300, 18), lambda x, y: (x + y / 40, y)
    )
    runs = drawn.scatter(300).observation().runs
    whole = rows_in_mosaic([runs], size, size, 10)
    tiled = rows_in_mosaic(
        (runs.within(each.core) for each in cut_tiles(size, 256, 0)), size, size, 10
    )
    assert len(whole) == 19
    assert np.array_equal(whole.corners, tiled.corners)
