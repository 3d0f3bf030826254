import cv2
import numpy as np
import pytest
from PIL import Image

from weedscout.aerial.resolution import PROMISED_PX
from weedscout.batch import detect_files
from weedscout.geo.geopackage import read_survey
from weedscout.segment.blur import coarseness

MM = 3
LIMIT_CM = MM * PROMISED_PX / 10


@pytest.fixture(scope="module")
def soil():
    """With as much detail at each scale as at any other."""
    rng = np.random.default_rng(0)
    layers = (rng.normal(0, 12, (512 // side,) * 2) for side in (1, 2, 4, 8, 16, 32))
    light = sum(cv2.resize(each, (512, 512), interpolation=cv2.INTER_CUBIC) for each in layers)
    tint = cv2.resize(rng.normal(0, 3, (64, 64, 3)), (512, 512))
    return (light[..., None] + tint + (140, 115, 90)).clip(0, 255).astype(np.uint8)


SPOILT = {
    "blurred": lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 2),
    "smeared": lambda rgb: cv2.blur(rgb, (1, 10)),
    "smeared at a slant": lambda rgb: cv2.filter2D(rgb, -1, np.eye(7) / 7),
    "enlarged": lambda rgb: cv2.resize(rgb[:128, :128], None, fx=4, fy=4),
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_a_soft_picture_is_coarser_than_its_pixels(soil, spoil):
    assert 1.3 < coarseness(spoil(soil)) < 2.6


def test_rows_of_leaves_and_ground_without_data_are_no_blur(soil):
    rgb, valid = soil.copy(), np.ones((512, 512), bool)
    rgb[:, np.arange(512) % 48 < 14] = (60, 140, 50)
    rgb[:200], valid[:200] = 0, False
    assert coarseness(soil) == coarseness(rgb, valid) == 1


@pytest.mark.parametrize("kind", ["mosaic", "placed", "photo"])
def test_the_smallest_weed_follows_the_blur(tmp_path, soil, geotiff, geotagged, paint_model, kind):
    def stated(name, rgb):
        options = {"smallest_weed_cm": LIMIT_CM}
        if kind == "mosaic":
            source = geotiff(tmp_path / f"{name}.tif", rgb, mm=MM)
        elif kind == "placed":
            source = geotagged(tmp_path / f"{name}.jpg", rgb, RelativeAltitude=1.1)
        else:
            Image.fromarray(rgb).save(source := tmp_path / f"{name}.png")
            options["long_side"] = 512 * MM / 1000
        [outcome] = detect_files(source, tmp_path / name, paint_model, **options).outcomes
        cm = outcome.density.smallest_weed_cm
        assert kind == "photo" or read_survey(tmp_path / name).smallest_weed_cm == cm
        return cm, "blurred" in [each.kind for each in outcome.notices]

    assert stated("sharp", soil) == (LIMIT_CM, False)
    cm, is_told = stated("soft", soft := SPOILT["blurred"](soil))
    assert cm == pytest.approx(LIMIT_CM * coarseness(soft), rel=0.3) and is_told
