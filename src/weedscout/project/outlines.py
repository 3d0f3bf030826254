"""Plants as polygons and dots, and rows as lines, for drawing and for picking."""

import math
from typing import Any

import cv2
import numpy as np

from weedscout.core.grid import first_pixels
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window
from weedscout.project.grids import Size
from weedscout.rows.tables import Rows

_TOLERANCE_CELLS = 0.6
_MOST_TRACED_CELLS = 16_000_000
_MOST_DOTS = 30_000


def outline_of(cells: Runs, grid: Size, size: Size) -> dict[str, Any]:
    """A `point` that lies on a plant, and its `outline`, in the picture's pixels.

    An outline is a list of rings, each a flat list x0, y0, x1, y1, ..., to fill by the even-odd
    rule: a plant may have holes, and several parts.
    """
    left, top, width, height = cells.box
    row, start, end = cells.row, cells.column, cells.end
    # A mat of weeds may reach around a whole field, and is then traced from every few rows.
    step = math.ceil(math.sqrt(width * height / _MOST_TRACED_CELLS))
    bitmap = np.zeros((-(-height // step), -(-width // step) + 1), np.int8)
    for column, change in (((start - left) // step, 1), (-((left - end) // step), -1)):
        traced = (row - top) % step == 0
        np.add.at(bitmap, ((row - top)[traced] // step, column[traced]), change)
    inside = bitmap.cumsum(axis=1, dtype=np.int8).view(np.uint8)
    outline = []
    for contour in cv2.findContours(inside, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)[0]:
        ring = cv2.approxPolyDP(contour, _TOLERANCE_CELLS, True)[:, 0] * step + (left, top)
        centres = (_corners(ring, grid, size) + _corners(ring + 1, grid, size)) / 2
        outline.append(centres.ravel().tolist())
    return {"point": _corners(np.array([cells.middle]), grid, size)[0].tolist(), "outline": outline}


def _corners(cells: np.ndarray, grid: Size, size: Size) -> np.ndarray:
    return np.column_stack(
        [first_pixels(cells[:, axis], grid[axis], size[axis]) for axis in (0, 1)]
    )


def strokes_in(rows: Rows, window: Window | None) -> dict[str, list[list[float]]]:
    """The `lines` and `gaps` that reach into a window, or all, as flat lists of x and y."""

    def shown(ends: np.ndarray) -> np.ndarray:
        if window is None:
            return np.arange(len(ends))
        corner, sides = ends.min(axis=1), np.ptp(ends, axis=1) + 1
        return np.flatnonzero(window.meets(*corner.T, *sides.T))

    corners, number, gaps = rows.lines.corners.round(1), rows.lines.number, rows.gaps.ends
    sides = shown(np.stack([corners[:-1], corners[1:]], axis=1))
    sides = sides[number[sides] == number[sides + 1]]
    stretches = np.split(sides, np.flatnonzero(np.diff(sides) > 1) + 1) if len(sides) else []
    lines = [corners[each[0] : each[-1] + 2].ravel().tolist() for each in stretches]
    return {"lines": lines, "gaps": gaps[shown(gaps)].reshape(-1, 4).tolist()}


def thinned(places: np.ndarray, decimals: int) -> list[list[float]]:
    """Places few enough to draw: one per cell of a grid, so that a lone one is never dropped."""
    cells = 4096
    while len(places) > _MOST_DOTS:
        share = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-12)
        cell = (share * cells).astype(int) @ (cells + 1, 1)
        places = places[np.unique(cell, return_index=True)[1]]
        cells //= 2
    return places.round(decimals).tolist()
