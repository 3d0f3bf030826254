"""The same ground is read the same way, however its orthomosaic was cut."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine

from tests.painted import scattered
from weedscout.aerial.mosaic import Mosaic
from weedscout.classes import CROP
from weedscout.core.tiling import Window


def place(mm, turn=0):
    return (
        Affine.translation(612_345.678, 5_334_567.891)
        @ Affine.rotation(turn)
        @ Affine.scale(mm / 1000, -mm / 1000)
    )


@settings(max_examples=20)
@given(
    mm=st.sampled_from([0.3, 0.5, 0.77, 1.0, 1.3, 2.75]),
    turn=st.sampled_from([0, 33]),
    trim=st.tuples(*[st.integers(0, 60)] * 4),
)
def test_a_trimmed_mosaic_has_the_same_working_pixels(tmp_path_factory, geotiff, mm, turn, trim):
    noise = np.random.default_rng(0).integers(0, 256, (301, 403, 3), np.uint8)
    folder, (left, top, right, bottom) = tmp_path_factory.mktemp("trim"), trim
    moved = place(mm, turn) @ Affine.translation(left, top)
    whole = Mosaic.open(geotiff(folder / "a.tif", noise, transform=place(mm, turn)), 2)
    kept = noise[top : 301 - bottom, left : 403 - right]
    part = Mosaic.open(geotiff(folder / "b.tif", kept, transform=moved), 2)

    inner = Window(2, 2, part.size[0] - 4, part.size[1] - 4)
    x, y = np.subtract(part.origin, whole.origin).tolist()
    assert (x, y) == pytest.approx(np.multiply((left, top), min(1, mm / 2)), abs=1.2)
    same = inner._replace(left=2 + x, top=2 + y)
    assert np.array_equal(part.read(inner).rgb, whole.read(same).rgb)


@pytest.mark.parametrize(("mm", "trim"), [(2, 10), (2, 139), (1, 11), (1.3, 10)])
def test_trimming_moves_no_plant_within_the_networks_cells(
    tmp_path, paint_model, painted, geotiff, detect_tiles, mm, trim
):
    class Fickle(type(paint_model)):
        """How sure it is of a plant depends on where that lies in a cell of 128 px."""

        def observe(self, photo, *, scale=None):
            seen = super().observe(photo)
            for label, runs in seen.runs.by_label().items():
                crop = (runs.box.left % 128 * 128 + runs.box.top % 128) / 128**2
                seen.probabilities[label - 1] = [crop, 1 - crop, 0, 0]
            return seen

    mask = np.pad(scattered(*[CROP] * 30, size=(600, 400)), ((150, 0), (150, 0)))
    found = []
    for cut in (0, trim):
        moved = place(mm) @ Affine.translation(cut, cut)
        path = geotiff(tmp_path / f"{cut}.tif", painted(mask)[cut:, cut:], transform=moved)
        found.append(detect_tiles(path, Fickle(), tile_px=256).placed.plants)
    whole, trimmed = found
    assert len(set(whole.probabilities[:, 0])) >= 30
    assert np.array_equal(np.sort(whole.probabilities[:, 0]), np.sort(trimmed.probabilities[:, 0]))
    for axis in ("x", "y"):
        ours, theirs = (np.sort(getattr(each, axis)) for each in found)
        assert theirs + trim == pytest.approx(ours, abs=2 / mm + 0.5)
