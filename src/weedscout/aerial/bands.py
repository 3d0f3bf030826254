"""Which bands of a GeoTIFF hold its colours and its no-data, and at what depth."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from weedscout.aerial.jpeg_blocks import has_jpeg_blocks, read_jpeg_blocks
from weedscout.core import tiling
from weedscout.errors import PhotoError
from weedscout.images import true_colour
from weedscout.images.bands import BandNames, band_order, filled_bits, to_8_bits

_SAMPLE_WINDOWS = 12
_SAMPLE_WINDOW_PX = 96
_LEAST_BLOCK_PX = 128
_SAMPLE_CACHE_BYTES = 64 * 2**20
_SAMPLE_PX = _SAMPLE_WINDOWS * _SAMPLE_WINDOW_PX


@dataclass(frozen=True)
class Bands:
    """Band numbers, from 1. `bits` is the depth that the colours fill, the same for all windows."""

    colours: tuple[int, ...]
    alpha: int | None
    nodata: float | None
    has_mask: bool
    bits: int = 8

    @classmethod
    def of(cls, source: DatasetReader, path: Path, names: BandNames | None = None) -> "Bands":
        """Work out a file's layout, and refuse one that is not true colour."""
        marks = [each.name for each in source.colorinterp]
        order = band_order(path, marks, [each or "" for each in source.descriptions], names)
        if source.dtypes[0] not in ("uint8", "uint16"):
            raise PhotoError(f"{path}: its pixels are {source.dtypes[0]}; export 8 or 16-bit RGB")
        alpha = order.alpha
        if source.count == 4 and 3 not in order.colours and alpha is None:
            alpha = 3  # or it is near infrared, which also is 0 only off the field
        has_mask = source.mask_flag_enums[0] == [MaskFlags.per_dataset]
        colours = tuple(index + 1 for index in order.colours)
        bands = cls(colours, None if alpha is None else alpha + 1, source.nodata, has_mask)

        may_be_shifted = source.count == 4 and order.may_be_shifted
        sample, valid = bands._sample(source, (*colours, 4) if may_be_shifted else colours)
        bits = filled_bits(sample[valid][:, :3])
        sample = to_8_bits(sample, bits)
        if may_be_shifted:
            true_colour.require_colour_first(path, sample, valid)
        usual = true_colour.TIFF if order.alpha is None else true_colour.STITCHED
        tolerance = None if order.is_named else usual
        true_colour.require_true_colour(path, sample[..., :3], valid, tolerance)
        return replace(bands, bits=bits)

    @property
    def marks_no_data(self) -> bool:
        """Whether the file has a way of its own to say where the flight ends."""
        return self.alpha is not None or self.nodata is not None or self.has_mask

    def read(self, source: DatasetReader, window: tiling.Window) -> list[NDArray[np.uint8]]:
        """The 8-bit colours of a window, and a plane that is 255 where there is data, else 0."""
        planes = _planes(source, self.colours, window)
        valid = self._valid(source, planes, Window(*window)).view(np.uint8) * np.uint8(255)
        rgb = np.moveaxis(to_8_bits(planes, self.bits), 0, -1)
        return [
            rgb if rgb.flags.c_contiguous else np.asarray(cv2.merge(list(rgb.transpose(2, 0, 1)))),
            valid,
        ]

    def _valid(self, source: DatasetReader, planes: NDArray, window: Window | None) -> NDArray:
        shape = planes.shape[1:]
        valid = np.ones(shape, bool)
        if self.alpha is not None:
            valid &= source.read(self.alpha, window=window, out_shape=shape) > 0
        if self.has_mask:
            valid &= source.read_masks(1, window=window, out_shape=shape) > 0
        if self.nodata is not None and 0 <= self.nodata < 2**16:
            first, second, third = (plane != int(self.nodata) for plane in planes)
            valid &= first | second | third
        return valid

    def _sample(self, source: DatasetReader, numbers: tuple[int, ...]) -> tuple[NDArray, NDArray]:
        """A patchwork of windows as (row, column, band), colours first, and where it has data."""

        def with_valid(planes: NDArray, window: Window | None) -> NDArray:
            return np.concatenate([planes, self._valid(source, planes[:3], window)[None]])

        def look(left: int, width: int, top: int, height: int) -> NDArray:
            window = tiling.Window(left, top, width, height)
            return with_valid(_planes(source, numbers, window), Window(*window))

        with rasterio.Env(GDAL_CACHEMAX=_SAMPLE_CACHE_BYTES):
            planes = np.block(
                [
                    [look(*columns, *rows) for columns in _spans(source.width)]
                    for rows in _spans(source.height)
                ]
            )
            # A narrow strip of data may lie between the windows: only then read the whole file.
            if (planes[-1] & planes[:-1].any(axis=0)).mean() < 0.01:
                planes = with_valid(source.read(numbers, out_shape=planes[:-1].shape), None)
        return np.moveaxis(planes[:-1], 0, -1), planes[-1] > 0


def _planes(source: DatasetReader, numbers: tuple[int, ...], window: tiling.Window) -> NDArray:
    if numbers == (1, 2, 3) and has_jpeg_blocks(source):
        return np.moveaxis(read_jpeg_blocks(source, window), -1, 0)
    return np.asarray(source.read(numbers, window=Window(*window)))


def _spans(length: int) -> list[tuple[int, int]]:
    """The start and the length of each."""
    if length <= _SAMPLE_PX:
        return [(0, length)]
    starts = np.linspace(0, length - _SAMPLE_WINDOW_PX, _SAMPLE_WINDOWS).astype(int)
    if length > _SAMPLE_WINDOWS * _LEAST_BLOCK_PX:  # so that a window decodes one block, not four
        starts -= starts % _LEAST_BLOCK_PX
    return [(start, _SAMPLE_WINDOW_PX) for start in starts.tolist()]
