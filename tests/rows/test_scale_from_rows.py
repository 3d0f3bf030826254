import numpy as np
import pytest
from PIL import Image

import weedscout
from tests.painted import paint
from tests.sown_field import BROADLEAF
from weedscout.classes import CROP
from weedscout.rows.scale import NO_ROWS, SLANTED, UNEVEN_ROWS, spacing_px

XS, YS = range(90, 850, 90), range(10, 700, 22)


def spacing_of(drawn, crop="maize"):
    scene = drawn.scene(crop)
    return spacing_px(scene.lines, scene.plants, scene.size)


@pytest.mark.parametrize(
    ("xs", "apart"),
    [
        (XS, 90),
        ([300, 530], 230),
        ([90, 180, 270, 450, 540, 630], 90),
        ([100, 150, 280, 330, 460, 510, 640, 690], 50),
    ],
    ids=["a field", "a plot", "a missing row", "twin rows"],
)
def test_rows_from_straight_above_give_their_spacing(field, xs, apart):
    assert spacing_of(field().sow_rows(xs, YS).scatter(30)) == pytest.approx(apart, rel=0.02)


def test_the_rows_of_a_headland_are_no_slant(field):
    drawn = field((1400, 1400)).sow_rows(range(70, 1400, 90), range(580, 1400, 22), jitter=0)
    drawn.sow_rows(range(50, 520, 90), range(10, 1400, 22), lambda x, y: (y, x), jitter=0)
    assert spacing_of(drawn) == pytest.approx(90, rel=0.02)


@pytest.mark.parametrize(
    "slant",
    [
        pytest.param(lambda x, y: (450 + (x - 450) * (0.6 + y / 1600), y), id="along the rows"),
        pytest.param(lambda x, y: (x * (0.65 + x / 2400), y), id="across them"),
    ],
)
def test_a_slanted_photo_gets_no_scale(field, slant):
    drawn = field().sow_rows(XS, YS, slant)
    assert spacing_of(drawn) == SLANTED
    assert drawn.scene().stand(row_spacing=0.75).overall().plants_per_ha is None


@pytest.mark.parametrize(
    ("xs", "cause"), [([300, 450, 820], UNEVEN_ROWS), ([300, 450], NO_ROWS)], ids=["three", "two"]
)
def test_a_line_of_weeds_beside_a_few_plants_gives_no_scale(field, xs, cause):
    drawn = field().sow_rows(xs, range(60, 700, 120), radius=22, looks=BROADLEAF, jitter=9)
    drawn.scatter(18, radius=16)
    assert len(drawn.scene("rows").rows) == len(xs)
    assert spacing_of(drawn, "rows") == cause


def test_a_known_tilt_gives_no_scale_though_the_rows_are_parallel(tmp_path, stand_in):
    mask = np.zeros((460, 800), np.uint8)
    for x in range(40, 780, 50):
        mask[105:125, x : x + 20] = mask[335:355, x : x + 20] = CROP
    Image.fromarray(paint(mask)).save(photo := tmp_path / "a.png")
    [level], [tilted] = (
        weedscout.detect(photo, stand_in, row_spacing=0.46, pitch=each) for each in (-90, -60)
    )
    assert level.outcome.density.area_m2 == pytest.approx(1.6 * 0.92, rel=0.01)
    assert tilted.outcome.density is None and SLANTED in tilted.outcome.notices
