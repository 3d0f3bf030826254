"""Vegetation as points, whatever a model calls it and however it splits it into plants.

A peak is a peak of the blurred cover: a seedling, the heart of a large plant, or a spot on the
crest of a row that has closed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.core.runs import Runs
from weedscout.core.tiling import Window, cut_tiles

Floats = NDArray[np.float64]

BLUR_CELLS = 1.5
_BLOCK, _HALO = 1024, 16
_LEAST_BEND = 0.01
_MOST_SLOPE = 0.12
_NEIGHBOURS = np.array([-1, 0, 1])


def cover_of(parts: Iterable[Runs], grid: tuple[int, int], side: int) -> NDArray[np.uint16]:
    """The pixels of vegetation in each square cell, given the runs of all parts of a grid."""
    cover = np.zeros((-(-grid[1] // side), -(-grid[0] // side)), np.uint16)
    for runs in parts:
        bits = runs.cut(side)
        cell = (bits.row // side).astype(np.intp) * cover.shape[1] + bits.column // side
        np.add.at(cover.ravel(), cell, bits.length.astype(np.uint16))
    return cover


def weighted_median(values: NDArray[Any], weights: NDArray[Any], share: float = 0.5) -> float:
    """The value below which half of the weight lies, or some other `share`."""
    order = values.argsort()
    total = weights[order].cumsum()
    return float(values[order[total.searchsorted(share * total[-1])]])


def usual_strength(strength: Floats) -> float:
    """That of the peaks which hold most of the vegetation. A weaker one has less than a vote."""
    return weighted_median(strength, strength, 0.4) if len(strength) else 1.0


@dataclass(frozen=True, eq=False)
class DensityPeaks:
    """Rows of (x, y) and their strengths, on ground of some `size`.

    Lengths are in units of the blur, which is `unit` cells of the cover.
    """

    places: Floats
    strength: Floats
    size: Floats
    unit: float

    @classmethod
    def of(cls, cover: NDArray[np.uint16], coarser: float) -> "DensityPeaks":
        """The peaks of a cover whose cells are first made so many times `coarser`."""
        size = np.array(cover.shape[::-1]) / (coarser * BLUR_CELLS)
        if coarser > 1:
            shrink = 1 / coarser
            # Scaled up, or a lone seedling in a large cell would be rounded away.
            fine = cover * np.uint16(65535 // max(1, int(cover.max())))
            cover = np.asarray(cv2.resize(fine, None, None, shrink, shrink, cv2.INTER_AREA))
        found = [np.zeros((0, 3))]
        for tile in cut_tiles((cover.shape[1], cover.shape[0]), _BLOCK, _HALO):
            if (block := cover[tile.seen.slices()]).any():
                found.append(_peaks(block, tile.inner) + np.array([*tile.core[:2], 0]))
        peaks = np.concatenate(found)
        return cls(peaks[:, :2] / BLUR_CELLS, peaks[:, 2], size, coarser * BLUR_CELLS)


def _peaks(cover: NDArray[np.uint16], core: Window) -> Floats:
    """Rows of (x, y, height) within the core: the peaks, and spots on level crests between them."""
    padded = cv2.copyMakeBorder(cover.astype(np.float32), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    blurred = cv2.GaussianBlur(padded, (0, 0), BLUR_CELLS, borderType=cv2.BORDER_CONSTANT)
    inner, stride = blurred[1:-1, 1:-1], blurred.shape[1]
    lower_sides = cv2.min(
        cv2.max(blurred[1:-1, :-2], blurred[1:-1, 2:]),
        cv2.max(blurred[:-2, 1:-1], blurred[2:, 1:-1]),
    )
    # Few cells top their neighbours on an axis, and only those are looked at.
    row, column = np.divmod(np.flatnonzero((inner >= lower_sides) & (inner > 0)), stride - 2)
    at = (row + 1) * stride + column + 1
    around = blurred.ravel()[at + (stride * _NEIGHBOURS[:, None] + _NEIGHBOURS).reshape(9, 1)]
    height, before, after = around[4], around[[3, 1]], around[[5, 7]]
    slope, bend = (after - before) / 2, 2 * height - before - after
    # The inside of a mat of weeds is level too, but does not bend.
    is_crest = (2 * abs(slope) <= bend) & (bend > _LEAST_BEND * height)
    is_level = abs(slope) < _MOST_SLOPE * height
    is_peak = (height >= around.max(axis=0)) & is_crest.any(axis=0)
    is_spot = (is_crest & is_level[::-1]).any(axis=0)

    # A fixed lattice of ranks thins them, so that ties on an even crest go the same way each time.
    rank = is_peak * 64 + (is_peak | is_spot) * (1 + row % 4 * 4 + column % 4)
    ranks = np.zeros(cover.shape, np.uint8)
    ranks[row, column] = rank
    kept = (rank > 0) & (rank == cv2.dilate(ranks, np.ones((5, 5), np.uint8))[row, column])
    kept &= core.holds(column, row)
    shift = np.clip(slope[:, kept] / np.maximum(bend[:, kept], 1e-6), -0.5, 0.5)
    x, y = shift + 0.5 + np.array([column[kept] - core.left, row[kept] - core.top])
    return np.column_stack([x, y, height[kept]])
