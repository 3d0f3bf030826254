"""The GeoTIFF of class codes, which a GIS shows in place and in the overlays' colours."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import Affine
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter

from weedscout.aerial.mosaic import GDAL_CACHE_BYTES
from weedscout.aerial.mosaic_scene import MosaicScene
from weedscout.aerial.tiles import overview_scale
from weedscout.classes import COLOURS, NAMES, NO_DATA, Mask
from weedscout.core.grid import resize_codes
from weedscout.core.progress import Progress
from weedscout.storage.files import cannot_write, confirm_room

BLOCK_PX = 256


def class_profile(size: tuple[int, int], crs: str, transform: Affine) -> dict[str, Any]:
    """The keywords that create a class raster. Blocks that are never written are no data."""
    return {
        "driver": "GTiff",
        "width": size[0],
        "height": size[1],
        "count": 1,
        "dtype": "uint8",
        "crs": crs,
        "transform": transform,
        "nodata": NO_DATA,
        "tiled": True,
        "blockxsize": BLOCK_PX,
        "blockysize": BLOCK_PX,
        # Every reader of TIFF knows it. Deflate gives 60% of the size, in five times as long.
        "compress": "packbits",
        "bigtiff": "if_safer",
    }


def describe_classes(raster: DatasetWriter) -> None:
    """Give a class raster its palette and the names of its codes."""
    raster.write_colormap(1, COLOURS)
    raster.set_band_description(1, "class")
    raster.update_tags(1, **{f"CLASS_{code}": name for code, name in NAMES.items()})


def write_mosaic_raster(
    path: Path, scene: MosaicScene, progress: Progress, threads: int = 1
) -> Mask:
    """Write a mosaic's class raster. Returns its codes at the size of the mosaic's overview."""
    seen = scene.observed
    mosaic, windows = seen.mosaic, seen.windows
    overview = np.full(seen.overview.shape[:2], NO_DATA, np.uint8)
    transform = mosaic.georeference.transform(mosaic.source_px)
    profile = class_profile(mosaic.size, mosaic.georeference.crs, transform)
    with _created(path, profile | {"num_threads": threads}) as file:
        describe_classes(file)
        for done, window in enumerate(windows, 1):
            codes = scene.mask(window)
            file.write(codes[None], window=rasterio.windows.Window(*window))
            if (slot := overview[window.slices(overview_scale(mosaic.size))]).size:
                slot[:] = resize_codes(codes, slot.shape[::-1])
            progress("class raster", done, len(windows))
        levels = [4**power for power in range(1, 12) if max(mosaic.size) / 4**power >= BLOCK_PX]
        if levels:
            file.build_overviews(levels, Resampling.nearest)
    return overview


@contextmanager
def _created(path: Path, profile: dict[str, Any]) -> Iterator[DatasetWriter]:
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
            rasterio.open(path, "w", **profile) as file,
        ):
            yield file
    except (RasterioError, CPLE_BaseError) as error:
        raise cannot_write(path.parent) from error
    confirm_room(path)
