import re

import numpy as np
import pytest

from weedscout import WeedscoutError
from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.resolution import ResolutionLimit
from weedscout.batch import detect_files
from weedscout.classes import GRASS
from weedscout.geo.geopackage import read_survey
from weedscout.geo.prescription import SprayOptions, prescribe


@pytest.fixture
def picture(painted):
    mask = np.zeros((600, 800), int)
    mask[100:114, 100:114] = mask[400:404, 500:504] = GRASS
    return painted(mask)


@pytest.mark.parametrize("kind", ["mosaic", "photo"])
def test_the_refusal_names_the_size_that_is_accepted(
    tmp_path, picture, geotiff, geotagged, paint_model, kind
):
    if kind == "mosaic":
        source = geotiff(tmp_path / "a.tif", picture, mm=10)
    else:
        source = geotagged(tmp_path / "a.jpg", picture, RelativeAltitude=5.5)
    (refused,) = detect_files(source, tmp_path / "fine", paint_model).failures
    assert re.fullmatch(r"too coarse for weeds of 4 cm.* --smallest-weed 10", refused.error)
    assert detect_files(source, tmp_path / "nine", paint_model, smallest_weed_cm=9).failures

    assert not detect_files(source, tmp_path / "out", paint_model, smallest_weed_cm=10).failures
    result = prescribe(read_survey(tmp_path / "out"), SprayOptions(rate=100))
    assert result.maps["all"].weeds == 2  # the one of 4 cm too
    assert result.surveyed_ha * 10_000 == pytest.approx(48, rel=0.03)
    assert result.summary()["smallest_weed_cm"] == 10
    assert any("weeds of 10 cm and more" in note for note in result.notes())


def test_a_fine_mosaic_is_read_coarsely_for_large_weeds(tmp_path, picture, geotiff):
    path = geotiff(tmp_path / "a.tif", picture, mm=1, aligned=True)
    sizes = [Mosaic.open(path, 1.5, limit=ResolutionLimit(cm)).size[0] for cm in (1, 2, 4, 10)]
    assert sizes == [800, 533, 400, 160]


@pytest.mark.parametrize("size", [0, -4, 400, float("nan")])
def test_a_size_that_cannot_be_meant_is_refused(tmp_path, paint_model, size):
    with pytest.raises(WeedscoutError, match="smallest_weed= must lie between"):
        detect_files(tmp_path, tmp_path / "out", paint_model, smallest_weed_cm=size)
