"""How much of each plant is green.

The pixels of a small plant, and the rim of any, are a blend of leaf and soil. Each is therefore
moved away from the soil's colour until it stands out as a whole leaf would, and is then judged by
its hue. Pixels that are hard to tell from the soil, or from its shadows, count for little. A few
hundred pixels stand for a large plant.
"""

import numpy as np
from numpy.typing import NDArray

from weedscout.core.photo import Photo
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window

_AXES = np.array([[-0.34, 0.5, -0.16], [0.14, 0.38, -0.52], [0.1, 0.24, 0.05]], np.float32)
"""From RGB to greenness, yellowness and lightness, roughly the -a*, b* and L* of CIELAB."""
_USUAL_SOIL = (130, 115, 100)
_CONTRAST = np.array([1, 0.5, 0.25], np.float32)
"""Weights of the squares along the axes. Soil varies most in lightness."""
_CLEAR, _WHOLE_LEAF = 15.0, 35.0
"""The contrast with the soil from which a pixel counts in full, and that of a whole leaf."""
_PALE = 0.5
"""A pixel that gains less greenness than this for its lightness is not moved, or white on red soil
would turn green."""
_PER_YELLOW, _PER_LIGHT = 0.35, 0.12
"""A green leaf has at least so much greenness for each unit of yellowness and of lightness."""
_SAMPLES, _PER_PLANT = 6000, (32, 500)
_SOIL_SIDE = 24


def green_shares(
    photo: Photo, runs: Runs, grid: tuple[int, int], count: int, within: Window | None = None
) -> NDArray[np.float32]:
    """From 0 to 1 for the labels 1 to `count` of runs on a working `grid`; NaN without pixels.

    Only their pixels `within` a window of the grid count, if one is given.
    """
    shares = np.full(count, np.nan, np.float32)
    if not (counted := runs.within(within) if within else runs):
        return shares
    row, column, plant = _spread_over(counted, count)
    colour = _AXES @ photo.rgb.reshape(-1, 3).take(_at(photo, grid, row, column), 0).T
    soil = _soil_of(photo, runs, grid)[:, None]
    soil = soil * np.minimum(colour[2] / max(1, soil[2, 0]), 1)  # in the pixel's own shade
    away = colour - soil
    contrast = np.sqrt(_CONTRAST @ away**2) + 0.1
    stretch = _WHOLE_LEAF / contrast * (away[0] > _PALE * away[2])
    green, yellow, light = soil + away * np.maximum(stretch, 1)
    is_green = (green > _PER_YELLOW * yellow) & (green > -yellow) & (green > _PER_LIGHT * light)
    weight = np.minimum(contrast / _CLEAR, 1) ** 2
    total, green = np.bincount(plant, weight, count), np.bincount(plant, weight * is_green, count)
    return np.divide(green, total, out=shares, where=total > 0)


def _spread_over(runs: Runs, count: int) -> NDArray[np.intp]:
    """Rows of the row, column and plant from 0 of some pixels, evenly spread over each plant."""
    order = runs.label.astype(np.min_scalar_type(count)).argsort(kind="stable")
    plant, length = runs.label.take(order) - 1, runs.length.take(order)
    area = np.bincount(plant, length, count)
    rate = np.minimum(np.clip(_SAMPLES // count, *_PER_PLANT) / np.maximum(area, 1), 1).take(plant)
    ends = np.append(0, (rate * length).cumsum())
    run = np.arange(len(order)).repeat(np.diff(np.rint(ends).astype(np.intp)))
    into = ((np.arange(len(run)) + 0.4999 - ends.take(run)) / rate.take(run)).astype(np.intp)
    own = order.take(run)
    return np.array([runs.row.take(own), runs.column.take(own) + into, plant.take(run)])


def _soil_of(photo: Photo, runs: Runs, grid: tuple[int, int]) -> NDArray[np.float32]:
    """The median of a grid of places without a plant, along the `_AXES`."""
    column, row = ((np.arange(_SOIL_SIDE) * 2 + 1) * side // (2 * _SOIL_SIDE) for side in grid)
    row, column = row.repeat(_SOIL_SIDE), np.tile(column, _SOIL_SIDE)
    starts, places = runs.row * np.int64(grid[0]) + runs.column, row * grid[0] + column
    before = starts.searchsorted(places, "right") - 1
    is_bare = (before < 0) | (places >= starts[before] + runs.length[before])
    at = _at(photo, grid, row, column)[is_bare]
    if photo.valid is not None:
        at = at[photo.valid.take(at)]
    if len(at) < _SOIL_SIDE:
        return np.asarray(_AXES @ np.array(_USUAL_SOIL, np.float32))
    return np.sort(_AXES @ photo.rgb.reshape(-1, 3).take(at, 0).T)[:, len(at) // 2]


def _at(
    photo: Photo, grid: tuple[int, int], row: NDArray[np.intp], column: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The flat index in the decoded photo of the middle of each cell of the grid."""
    width, height = photo.decoded
    if (width, height) != grid:
        row = ((row + 0.5) * (height / grid[1])).astype(np.intp)
        column = ((column + 0.5) * (width / grid[0])).astype(np.intp)
    return row * width + column
