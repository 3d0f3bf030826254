"""An orthomosaic, read by window on a grid of square pixels at a model's resolution."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import rasterio
import rasterio.shutil
import shapely
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from weedscout.aerial.bands import Bands
from weedscout.aerial.georeference import Georeference
from weedscout.aerial.lattice import Axis, ground_axes
from weedscout.aerial.resolution import USUAL_LIMIT, ResolutionLimit
from weedscout.core.photo import Photo, soil_in_gaps
from weedscout.core.tiling import Window
from weedscout.errors import PhotoError
from weedscout.images.bands import BandNames
from weedscout.images.read import JPEG_2000_SUFFIXES
from weedscout.images.vrt import is_vrt, read_vrt
from weedscout.storage.files import atomic, cannot_write, confirm_room

GDAL_CACHE_BYTES = 128 * 2**20
SOURCE_PX_AT_ONCE = 9_000_000
WIDEST_STRIP_PX = 5000
DRIVERS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".webp": "WEBP"}
DRIVERS |= {".jpe": "JPEG", ".jfif": "JPEG"} | dict.fromkeys(JPEG_2000_SUFFIXES, "JP2OpenJPEG")
"""For the pictures that are slow to read by window."""
_KINDS = {"GTiff": "GeoTIFF", "JP2OpenJPEG": "JPEG 2000", "VRT": "VRT, or file that it names"}
BLANK_LEVELS = 2
BLANK_PX = 15
"""A pure black or white area this wide is no data, whatever the file says."""


@dataclass(frozen=True)
class Mosaic:
    """A raster with its working grid. It holds no open file."""

    path: Path
    axes: tuple[Axis, Axis]
    mm_per_px: float
    bands: Bands
    georeference: Georeference
    stripped: bool
    """Whether its pixels are stored in long strips."""
    limit: ResolutionLimit

    @classmethod
    def open(
        cls,
        path: str | Path,
        mm_per_px: float | None,
        bands: BandNames | None = None,
        limit: ResolutionLimit = USUAL_LIMIT,
    ) -> "Mosaic":
        """Lay the working grid for a model of `mm_per_px` over a file, or keep larger pixels."""
        path = Path(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with _opened(path) as source:
                source_size = (source.width, source.height)
                georeference = Georeference.of(source, path)
                across, down = georeference.pixel_mm(source_size, path)
                limit.require_fine_enough(path, max(across, down))
                layout = Bands.of(source, path, bands)
                strip = (
                    source.block_shapes[0][1] if source.block_shapes[0][1] >= source.width else 0
                )
        stripped = (read_vrt(path).widest_block if is_vrt(path) else strip) > WIDEST_STRIP_PX
        mm_per_px = max(limit.working_mm_per_px(mm_per_px), across, down)
        axes = ground_axes(georeference.terms, source_size, (across, down), mm_per_px)
        return cls(path.absolute(), axes, mm_per_px, layout, georeference, stripped, limit)

    @property
    def source_size(self) -> tuple[int, int]:
        """The (width, height) of the file."""
        return self.axes[0].pixels, self.axes[1].pixels

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of the working grid."""
        return self.axes[0].cells, self.axes[1].cells

    @property
    def origin(self) -> tuple[int, int]:
        """Where the working grid begins, among the working pixels that are fixed to the ground."""
        return self.axes[0].start, self.axes[1].start

    def at_size(self, size: tuple[int, int]) -> "Mosaic":
        """With a working grid of this size in place of its own, for looking at."""
        across, down = (
            Axis(0, n, n / cells) for n, cells in zip(self.source_size, size, strict=True)
        )
        return replace(self, axes=(across, down))

    @property
    def source_px(self) -> tuple[float, float]:
        """The size of a working pixel, in pixels of the file."""
        return self.source_size[0] / self.size[0], self.source_size[1] / self.size[1]

    @property
    def files(self) -> tuple[Path, ...]:
        """All that its pixels are read from, or would be if they were there."""
        pictures = (self.path, *(read_vrt(self.path).files if is_vrt(self.path) else ()))
        return (*pictures, *(Path(f"{each}.msk") for each in pictures))

    def tags(self) -> dict[str, str]:
        """The file's metadata; for a VRT, over that of the first file that it names."""
        tags: dict[str, str] = {}
        first = read_vrt(self.path).files[:1] if is_vrt(self.path) else ()
        for path in (*first, self.path):
            with suppress(PhotoError), _opened(path) as source:
                tags |= source.tags() | source.tags(ns="IMAGERY")
        return tags

    def tiled(self, scratch: Path) -> "Mosaic":
        """The same mosaic, from a tiled copy in `scratch` if the file has long strips.

        Every window decodes the whole of each strip that it touches, so that without the copy
        the time would grow with the square of the width.
        """
        if not self.stripped and self.path.suffix.lower() not in DRIVERS:
            return self
        copy = scratch.absolute() / "tiled.tif"
        if not copy.exists():
            for unfinished in scratch.glob(".draft-*.tif"):
                unfinished.unlink()
            options = {"tiled": True, "compress": "zstd", "zstd_level": 1, "bigtiff": "if_safer"}
            with (
                atomic(copy) as draft,
                rasterio.Env(GDAL_CACHEMAX=4 * GDAL_CACHE_BYTES, GDAL_PAM_ENABLED=False),
                _opened(self.path) as source,
            ):
                try:
                    rasterio.shutil.copy(source, draft, driver="GTiff", **options)
                except (RasterioError, CPLE_BaseError) as error:
                    # GDAL does not say which side failed. A damaged source fails here again.
                    for _, block in source.block_windows(1):
                        source.read(window=block)
                    raise cannot_write(scratch) from error
                confirm_room(draft)
        return replace(self, path=copy, stripped=False)

    def read(self, window: Window) -> Photo:
        """A window inside the working grid. A pixel is the same in whichever window it is read."""
        return self.read_with_blanks(window)[0]

    def read_with_blanks(self, window: Window) -> tuple[Photo, NDArray[np.bool_]]:
        """A window, and which of its gaps are pure black or white that the file calls data."""
        rows = max(1, int(SOURCE_PX_AT_ONCE / (window.width * math.prod(self.source_px))))
        parts = []
        for top in range(0, window.height, rows):
            part = window._replace(top=window.top + top, height=min(rows, window.height - top))
            parts.append(self._resampled(part))
        rgb, valid = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        is_data = valid == 255
        if not is_data.any():
            return Photo(soil_in_gaps(rgb, is_data), window[2:], is_data), is_data
        blank = _blank(rgb)
        if is_data.all() and not blank.any():
            return Photo(rgb, window[2:]), blank
        shown = is_data & ~blank
        # Compression leaves a thin blank fringe around a declared border.
        return Photo(soil_in_gaps(rgb, shown), window[2:], shown), _wide_parts(blank & is_data)

    def pixels(self, window: Window) -> list[NDArray[np.uint8]]:
        """A window of the file's own pixels: colours, and a plane that is 255 on data."""
        # Closing the file frees the blocks that GDAL has cached.
        with _opened(self.path) as source:
            return self.bands.read(source, window)

    def _resampled(self, window: Window) -> list[NDArray[np.uint8]]:
        """Colours and validity: averaged over whole boxes of pixels, then interpolated."""
        if self.size == self.source_size:
            return self.pixels(window)
        (columns, box_x, xs), (rows, box_y, ys) = (
            axis.samples(*window[number::2]) for number, axis in enumerate(self.axes)
        )
        needed = Window(
            columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        )
        boxes = (needed.width // box_x, needed.height // box_y)

        def resampled(plane: NDArray[np.uint8]) -> NDArray[np.uint8]:
            if (level := plane.min()) == plane.max():
                return np.full((len(ys), len(xs), *plane.shape[2:]), level, np.uint8)
            reduced = cv2.resize(plane, boxes, interpolation=cv2.INTER_AREA)
            if all(np.array_equal(at, np.arange(n)) for at, n in zip((xs, ys), boxes, strict=True)):
                return np.asarray(reduced)
            return np.asarray(cv2.remap(reduced, *np.meshgrid(xs, ys), cv2.INTER_LINEAR))

        return [resampled(plane) for plane in self.pixels(needed)]


def mosaic_ground(path: Path, limit: ResolutionLimit = USUAL_LIMIT) -> shapely.Geometry | None:
    """The WGS84 outline of a mosaic whose pixels may be unreadable, if it is placed.

    Of one that is too coarse, and so may show a whole farm, it is just the middle.
    """
    with suppress(PhotoError), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        with _opened(path) as source:
            size, georeference = (source.width, source.height), Georeference.of(source, path)
        if not georeference.is_placed:
            return None
        if limit.kept_at(max(georeference.pixel_mm(size, path))) != limit.smallest_weed_cm:
            return shapely.Point(georeference.centre(size))
        return shapely.transform(
            shapely.box(0, 0, *size), georeference.locator(), interleaved=False
        )
    return None


def _blank(rgb: NDArray[np.uint8]) -> NDArray[np.bool_]:
    blank, step = np.zeros(rgb.shape[:2], bool), BLANK_PX // 2
    sample, square = np.ascontiguousarray(rgb[::step, ::step]), np.ones((2, 2), np.uint8)
    for low, high in ((0, BLANK_LEVELS), (255 - BLANK_LEVELS, 255)):
        limits = (np.full(3, low, np.uint8), np.full(3, high, np.uint8))
        # Any such area holds four neighbours of the sample, and a glint does not.
        if cv2.erode(cv2.inRange(sample, *limits), square, anchor=(0, 0)).any():
            blank |= _wide_parts(cv2.inRange(rgb, *limits) > 0)
    return blank


def _wide_parts(area: NDArray[np.bool_]) -> NDArray[np.bool_]:
    kernel = np.ones((BLANK_PX, BLANK_PX), np.uint8)
    return cv2.morphologyEx(area.view(np.uint8), cv2.MORPH_OPEN, kernel) > 0


@contextmanager
def _opened(path: Path) -> Iterator[DatasetReader]:
    driver = "VRT" if is_vrt(path) else DRIVERS.get(path.suffix.lower(), "GTiff")
    try:
        # Other drivers would follow a file's references to further files and to addresses.
        with rasterio.open(read_vrt(path).xml if is_vrt(path) else path, driver=driver) as source:
            yield source
    except UnicodeEncodeError as error:
        raise PhotoError(f"{path}: its path is not valid UTF-8; rename it") from error
    except (RasterioError, CPLE_BaseError) as error:
        kind = _KINDS.get(driver, driver)
        cause = f"a truncated or damaged {kind}" if path.exists() else "no such file"
        raise PhotoError(f"{path}: {cause}") from error
