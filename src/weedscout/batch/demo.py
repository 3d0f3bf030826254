"""A first run that needs no photo: the bundled model on a drawn field."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from weedscout.batch import RunReport, detect_files
from weedscout.core.ground import corners_of
from weedscout.geo import require_geo
from weedscout.storage import OutputFolder
from weedscout.storage.files import atomic
from weedscout.synthetic import draw_field
from weedscout.synthetic.field import draw_patchy_field

PHOTO_NAME = "synthetic-field.jpg"
MOSAIC_NAME, BOUNDARY_NAME = "field.tif", "field.geojson"
_METRES_PER_PX = 0.0015
_CRS, _CORNER = "EPSG:32633", (500_000, 5_300_000)


def run_demo(output: Path) -> RunReport:
    """Save a synthetic field in `output`, and write what `detect` finds in it there too."""
    rgb, _ = draw_field()
    encoded = io.BytesIO()
    Image.fromarray(rgb).save(encoded, "JPEG", quality=92)
    photo = output / PHOTO_NAME
    # Left as it is, the photo is known as the input of the earlier results, which it replaces.
    if not (photo.is_file() and photo.read_bytes() == encoded.getvalue()):
        with atomic(photo) as draft:
            draft.write_bytes(encoded.getvalue())
    return detect_files(photo, output)


def draw_mosaic(folder: str | Path) -> tuple[Path, Path]:
    """Write the orthomosaic of a small drawn field and its boundary, and return their paths."""
    require_geo()
    from weedscout.geo.crs import to_wgs84

    folder = Path(folder)
    with OutputFolder(folder, "demo-mosaic", planned=[MOSAIC_NAME, BOUNDARY_NAME]) as out:
        east, south = (corners_of(write_mosaic(out.drafts / MOSAIC_NAME)) * _METRES_PER_PX).T
        corners = np.column_stack(to_wgs84(_CRS)(_CORNER[0] + east, _CORNER[1] - south))
        outline = {"type": "Polygon", "coordinates": [corners[[0, 3, 2, 1, 0]].tolist()]}
        field = {"type": "Feature", "properties": {"name": "Demo field"}, "geometry": outline}
        (out.drafts / BOUNDARY_NAME).write_text(json.dumps(field), "utf-8")
    return folder / MOSAIC_NAME, folder / BOUNDARY_NAME


def write_mosaic(path: Path) -> tuple[int, int]:
    """Write just the orthomosaic, and return its (width, height)."""
    require_geo()
    import rasterio

    rgb, _ = draw_patchy_field()
    place = rasterio.Affine(_METRES_PER_PX, 0, _CORNER[0], 0, -_METRES_PER_PX, _CORNER[1])
    layout = {"tiled": True, "compress": "jpeg", "jpeg_quality": 92, "photometric": "ycbcr"}
    size = rgb.shape[1], rgb.shape[0]
    with rasterio.open(path, "w", "GTiff", *size, 3, _CRS, place, "uint8", **layout) as file:
        file.write(np.moveaxis(rgb, -1, 0))
    return size
