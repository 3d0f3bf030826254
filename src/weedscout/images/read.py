"""Reading photos as people have them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from weedscout.photo import Photo


def read_photo(path: str | Path, *, at_least: int | None = None) -> Photo:
    """Decode a photo, upright. With `at_least`, it may be decoded smaller, down to that length."""
    with Image.open(path) as image:
        return Photo.from_array(np.asarray(ImageOps.exif_transpose(image).convert("RGB")))
