"""Telling, from the pixels alone, where finding no weeds would mean nothing.

Every square of 128 px, at steps of 16 px, is tested for the fine detail and the colour that any
real soil has. A flat fill is found from 64 px. benchmarks/legibility.py measures the
rules on real photos, whole and spoilt.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.core.tiling import map_tiles

CELL_PX = 16
SQUARE_CELLS = 8
LEAST_CELLS = 48
"""A square with fewer cells of data is not tested."""
RIM_CELLS = 2
"""A fault reaches this far beyond the squares that lie wholly in it."""
REACH_PX = (SQUARE_CELLS + RIM_CELLS) * CELL_PX
"""No pixel further away than this bears on the verdict."""
HOPELESS_SHARE = 0.98
"""An input with more than this that cannot be judged is refused: the rest is slivers."""

DARK, WHITE, GREY, TINTED, BLANK, STREAKED, COARSE = FAULTS = (
    "too dark",
    "burnt out",
    "greyscale",
    "tinted greyscale",
    "fog, blur or a flat colour",
    "blurred by motion",
    "too coarse to show seedlings: blurred, or enlarged from larger pixels",
)

_PART_PX = 1280
"""A larger picture is measured in parts, as fresh memory costs more than the arithmetic."""
_SPECKS = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6
"""It answers to specks, but not to slopes."""

Cells = NDArray[Any]


class _Measures(NamedTuple):
    """Means per cell or per square, in grey levels but for the grain."""

    light: Cells
    colour: Cells
    spots: Cells
    """The depth of spots under 6 px wide. Pixels enlarged by repeating have steps, but no spots."""
    steps: Cells
    detail_2_px: Cells
    detail_4_px: Cells
    detail_8_px: Cells
    detail_16_px: Cells
    grain_straight: Cells
    grain_diagonal: Cells
    """Together, a vector of length 1 if all edges run one way."""


class _Hues(NamedTuple):
    """Means per cell or per square. Red and blue are counted from green."""

    light: Cells
    red: Cells
    blue: Cells
    light_squared: Cells
    red_by_light: Cells
    blue_by_light: Cells
    colour_squared: Cells


@dataclass(frozen=True, eq=False)
class Legibility:
    """Where a picture shows the ground well enough to find seedlings."""

    legible: NDArray[np.bool_] | None
    """False where there is no data or it cannot be judged; None if all of it can."""
    share: float = 0.0
    """The share of the data that cannot be judged, from 0 to 1."""
    fault: str | None = None
    """The commonest reason: one of FAULTS."""


def judge(rgb: Rgb, valid: NDArray[np.bool_] | None = None) -> Legibility:
    """Judge a picture at the size at which the model sees it.

    A tile that starts on a multiple of CELL_PX gets the verdict of the whole picture, except
    within REACH_PX of where it was cut.
    """
    planes = map_tiles(_measure_cells, _whole_cells(rgb), _PART_PX, CELL_PX)
    measures, hues = _Measures(*planes[0]), _Hues(*planes[1])
    counted = np.ones(measures.light.shape, np.uint8) if valid is None else _cells_of_data(valid)
    faults, fills = _faults(measures, hues, counted), _fills(measures, hues, counted)
    if not (faults.any() or fills.any()):
        return Legibility(valid)
    # Each fault is filed under the last cell of its square.
    spread = _kernel(SQUARE_CELLS + 2 * RIM_CELLS)
    spoilt = cv2.dilate(faults, spread, anchor=(RIM_CELLS, RIM_CELLS))
    spoilt = spoilt[: fills.shape[0], : fills.shape[1]] | fills
    legible = (spoilt == 0).repeat(CELL_PX, 1).repeat(CELL_PX, 0)[: rgb.shape[0], : rgb.shape[1]]
    legible = np.ascontiguousarray(legible) if valid is None else legible & valid
    data = legible.size if valid is None else np.count_nonzero(valid)
    commonest = FAULTS[np.bincount(faults.ravel())[1:].argmax()] if faults.any() else BLANK
    return Legibility(legible, float(1 - np.count_nonzero(legible) / data), commonest)


def _cells_of_data(valid: NDArray[np.bool_]) -> Cells:
    mostly_data = _shrunk(_whole_cells(valid * np.uint8(255)), CELL_PX) > 245
    # The edge of the data would pass for detail in the cells beside it.
    return cv2.erode(mostly_data.view(np.uint8), _kernel(3))


def _fills(cell: _Measures, hue: _Hues, counted: Cells) -> Cells:
    """The cells in and beside flat areas of 2 by 2 cells."""
    # Leaves, glints and deep shade can be flat too.
    natural = (np.maximum(hue.red, hue.blue) < -10) | (cell.light < 40) | (cell.light > 245)
    flat = counted * ((cell.steps + cell.spots < 0.1) & ~natural)
    ends = cv2.boxFilter(flat, -1, (2, 2), None, (1, 1), False, cv2.BORDER_CONSTANT) == 4
    return cv2.dilate(ends.view(np.uint8), _kernel(2 + 2 * RIM_CELLS), anchor=(RIM_CELLS,) * 2)


def _faults(measures: _Measures, hues: _Hues, counted: Cells) -> NDArray[np.uint8]:
    """For the square that ends in each cell, 0 or its fault's number in FAULTS, from 1."""
    sums = _square_sums(np.array([counted, *measures, *hues]) * counted)
    count, means = sums[0], sums[1:] / sums[0].clip(1)
    tinted = _is_tinted(_Hues(*means[len(measures) :]))
    tests = _tests(_Measures(*means[: len(measures)]), tinted)
    faults = np.select(list(tests.values()), [FAULTS.index(name) + 1 for name in tests])
    least = min(LEAST_CELLS, np.minimum(counted.shape, SQUARE_CELLS).prod())
    return (faults * (count >= least)).astype(np.uint8)


def _tests(square: _Measures, tinted: NDArray[np.bool_]) -> dict[str, NDArray[np.bool_]]:
    """Which squares have each fault. The first that applies names it."""
    light, colour, spots, steps, at_2, at_4, at_8, at_16, *grain = square
    # Sensor noise halves with each doubling of the scale; the ground's own detail does not.
    noise = at_8 < 0.33 * at_2
    soft = at_4 < np.maximum(np.where(noise, 0.0055, 0.003) * light + 0.05 * at_8, 0.25)
    faint = at_4 + at_8 < np.where(colour < 0.09 * light, 0.015, 0.008) * light
    blocky = spots < 0.55 * steps
    return {
        DARK: (light < 10) | ((light < 40) & (noise | soft)),
        WHITE: (light > 245) & (soft | faint),
        COARSE: (soft | blocky | (at_4 < 0.17 * at_8)) & (at_16 > 2 * at_4) & (at_2 > 0.02),
        BLANK: soft | faint,
        STREAKED: np.hypot(*grain) > 0.52,
        GREY: colour < 0.4,
        TINTED: tinted,
    }


def _measure_cells(rgb: Rgb) -> list[Cells]:
    return [np.array(_measure(rgb)), np.array(_hues(rgb))]


def _measure(rgb: Rgb) -> _Measures:
    half = _shrunk(rgb, 2)
    grey, small = cv2.cvtColor(half, cv2.COLOR_RGB2GRAY), _kernel(3)
    red, green, blue = cv2.split(_shrunk(half, 2))
    colour = cv2.max(cv2.absdiff(red, green), cv2.absdiff(blue, green))
    closed, opened = (cv2.morphologyEx(grey, op, small) for op in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN))
    steps = cv2.absdiff(grey, cv2.blur(grey, (3, 3)))
    scaled = [grey.astype(np.float32)]
    for _ in range(3):
        scaled.append(_shrunk(scaled[-1], 2))
    detail = [np.abs(cv2.filter2D(each, -1, _SPECKS)) for each in scaled]
    planes = (scaled[-1], colour, closed - opened, steps, *detail, *_grain(scaled[0]))
    rows = len(scaled[-1])
    return _Measures(*(_shrunk(np.asarray(each, np.float32), len(each) // rows) for each in planes))


def _grain(grey: Cells) -> tuple[Cells, Cells]:
    """Every pixel has the same vote, so that one long leaf cannot pass for streaks."""
    x, y = (np.asarray(cv2.Scharr(grey, -1, *order), np.float32) for order in ((1, 0), (0, 1)))
    # In place, to need less memory.
    diagonal = x * y
    x *= x
    y *= y
    strength = x + y
    strength += 1
    x -= y
    x /= strength
    diagonal /= strength
    diagonal *= 2
    return x, diagonal


def _hues(rgb: Rgb) -> _Hues:
    """From blocks of 4 px, as the rounding of single pixels would pass for colour."""
    strips = rgb.reshape(len(rgb) // CELL_PX, CELL_PX, -1, 3)[:, :4].sum(axis=1, dtype=np.uint16)
    red, green, blue = (_fours(each) / 4 for each in cv2.split(strips.astype(np.float32)))
    light, red, blue = (red + green + blue) / 3, red - green, blue - green
    planes = (light, red, blue, light * light, red * light, blue * light, red**2 + blue**2)
    return _Hues(*map(_fours, planes))


def _fours(plane: Cells) -> Cells:
    """The mean of each four values along the rows."""
    return (plane[:, ::4] + plane[:, 1::4] + plane[:, 2::4] + plane[:, 3::4]) / 4


def _is_tinted(square: _Hues) -> NDArray[np.bool_]:
    """Whether colour varies, but only with brightness. Compression can leave real soil one hue."""
    light, red, blue, light_squared, red_by_light, blue_by_light, colour_squared = square
    together = (red_by_light - red * light) ** 2 + (blue_by_light - blue * light) ** 2
    explained = together / (light_squared - light**2).clip(0.1)
    left = colour_squared - red**2 - blue**2 - explained
    return np.asarray((explained > 0.25) & (left < np.minimum(0.25, light / 300) ** 2))


def _kernel(side: int) -> NDArray[np.uint8]:
    return np.ones((side, side), np.uint8)


def _square_sums(planes: Cells) -> Cells:
    """The sums over the square that ends in each cell, also for squares that overhang the end."""
    last, (count, rows, columns) = SQUARE_CELLS - 1, planes.shape
    padded = np.zeros((count, rows + last, columns + last))
    padded[:, :rows, :columns] = planes
    # The padding keeps the planes apart, so they are filtered as one.
    column, size = padded.reshape(-1, columns + last), (SQUARE_CELLS, SQUARE_CELLS)
    sums = cv2.boxFilter(column, -1, size, None, (last, last), False, cv2.BORDER_CONSTANT)
    return sums.reshape(padded.shape)


def _whole_cells(pixels: NDArray[np.uint8]) -> NDArray[Any]:
    below, right = (-side % CELL_PX for side in pixels.shape[:2])
    if not below and not right:
        return pixels
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REFLECT)


def _shrunk(pixels: NDArray[Any], by: int) -> NDArray[Any]:
    # OpenCV halves several times faster than it shrinks by any other factor.
    while by > 1:
        pixels, by = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), by // 2
    return pixels
