"""The demo: drawn photos to correct and teach with, and a small placed field to spray."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from weedscout.errors import MissingExtraError
from weedscout.geo import require_geo
from weedscout.project.photos import PhotoRecord
from weedscout.project.project import Project
from weedscout.synthetic import draw_field
from weedscout.synthetic.field import draw_patchy_field

_PHOTOS = 6
_METRES_PER_PX = 0.0015


def add_demo(project: Project) -> list[PhotoRecord]:
    """Draw the demo and add it. Without the `geo` extra, it has only the photos."""
    photos, added = project.photos, []
    for seed in range(_PHOTOS):
        with photos.draft() as draft:
            Image.fromarray(draw_field(seed)[0]).save(draft, quality=92)
            added += photos.adopt(draft, f"demo-field-{seed + 1}.jpg", demo=True)
    with suppress(MissingExtraError), photos.draft("field.tif") as draft:
        _write_mosaic(draft)
        added += photos.adopt(draft, "demo-orthomosaic.tif", demo=True)
    return added


def _write_mosaic(path: Path) -> None:
    require_geo()
    import rasterio

    rgb, _ = draw_patchy_field()
    place = rasterio.Affine(_METRES_PER_PX, 0, 500_000, 0, -_METRES_PER_PX, 5_300_000)
    layout = {"tiled": True, "compress": "jpeg", "jpeg_quality": 92, "photometric": "ycbcr"}
    size = rgb.shape[1::-1]
    with rasterio.open(
        path, "w", "GTiff", *size, 3, "EPSG:32633", place, "uint8", **layout
    ) as file:
        file.write(np.moveaxis(rgb, -1, 0))
