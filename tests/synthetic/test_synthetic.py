import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from weedscout.classes import BROADLEAF, CROP, GRASS, SOIL, is_weed
from weedscout.synthetic import draw_broadleaf, draw_field, draw_grass, draw_maize


def test_a_seed_gives_one_field():
    first, again, other = (draw_field(seed, (300, 200))[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_mask_marks_what_is_green():
    rgb, mask = draw_field(0, (900, 700))
    assert set(np.unique(mask)) == {SOIL, CROP, GRASS, BROADLEAF}
    green = rgb[..., 1].astype(int) - rgb[..., 0] > 12
    assert (green & (mask > 0)).sum() / (green | (mask > 0)).sum() > 0.9


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(1, 150), st.integers(1, 150))
def test_a_field_has_the_size_asked_for(seed, width, height):
    rgb, mask = draw_field(seed, (width, height))
    assert (rgb.shape, mask.shape) == ((height, width, 3), (height, width))
    assert rgb.dtype == mask.dtype == np.uint8


@given(
    st.sampled_from([draw_maize, draw_grass, draw_broadleaf]),
    st.integers(0, 999),
    st.floats(15, 70),
    st.floats(0, 1),
)
def test_a_sprite_holds_one_whole_plant(draw, seed, length, tilt):
    alpha = draw(np.random.default_rng(seed), length, tilt=tilt)[..., 3]
    assert alpha.sum() == alpha[1:-1, 1:-1].sum() > 0
    assert cv2.connectedComponents((alpha > 0).astype(np.uint8))[0] == 2


def test_the_demo_finds_the_drawn_plants_and_can_be_run_again(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for result in (run("demo"), run("demo", "-o", "weedscout-demo")):
        assert result.status == 0
        assert "is synthetic" in result.out
    folder = tmp_path / "weedscout-demo"
    assert (folder / "overlays" / "synthetic-field.jpg").is_file()
    assert not (folder / "earlier").exists()

    with Image.open(folder / "masks" / "synthetic-field.png") as saved:
        found = np.asarray(saved)
    truth = draw_field()[1]
    assert (found[truth == CROP] == CROP).mean() > 0.7
    assert is_weed(found[is_weed(truth)]).mean() > 0.4
    assert (found[truth == SOIL] == SOIL).mean() == pytest.approx(1, abs=0.03)
