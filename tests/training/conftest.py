import numpy as np
import pytest
from PIL import Image

from weedscout.synthetic import draw_field


@pytest.fixture(scope="session")
def fields():
    return [draw_field(seed, (320, 256)) for seed in range(4)]


@pytest.fixture
def labelled_folder(fields, tmp_path):
    """Write the drawn fields as a training set, with each class code replaced as given."""

    def write(name="field", recode=None, count=None):
        codes = np.arange(256, dtype=np.uint8)
        codes[list(recode or {})] = list((recode or {}).values())
        for part in ("images", "masks"):
            (tmp_path / name / part).mkdir(parents=True)
        for number, (rgb, mask) in enumerate(fields[:count]):
            Image.fromarray(rgb).save(tmp_path / name / "images" / f"{number}.png")
            Image.fromarray(codes[mask]).save(tmp_path / name / "masks" / f"{number}.png")
        return tmp_path / name

    return write
