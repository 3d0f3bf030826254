"""Weeds that have grown into a mat, where they cannot be counted one by one."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.notices import Notice

MAT_COVER = 0.25
"""Weeds that cover this share of a square of ground are a mat."""
MUCH = 0.25
"""With this share of the weeds' area in mats, their count is only a lower bound."""
SQUARE_MM = 500
_FEWEST = 4
_LEAST_SQUARES, _LEAST_SHARE = 4, 0.05
"""Fewer weeds are a mat only if they cover so many squares, or so much of the picture."""
SQUARES_WITHOUT_SCALE = 2
LOWER_BOUND = Notice(
    "mat", "its weeds have grown into a mat, so their count is a lower bound: go by cover"
)


class Mats:
    """The squares of a picture's ground, to which its weeds are added in any parts."""

    def __init__(self, size: tuple[int, int], ground_px: float, mm_per_px: float | None) -> None:
        side = SQUARE_MM / mm_per_px if mm_per_px else max(size) / SQUARES_WITHOUT_SCALE
        self._size, self._ground_px, self._weed_px = size, ground_px, 0.0
        self._covered = np.zeros(np.maximum(1, np.round(np.divide(size, side))).astype(np.int64))
        self._count = np.zeros(self._covered.shape, np.int32)

    def add(self, places: NDArray[np.floating], area_px: NDArray[np.number]) -> None:
        """Take some weeds, by their (x, y) and area."""
        square = self._square(places)
        np.add.at(self._covered.ravel(), square, area_px.astype(float))
        np.add.at(self._count.ravel(), square, np.int32(1))
        self._weed_px += float(area_px.sum())

    def hold(self, places: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Which places are in a mat, once all the weeds were added."""
        is_all_over = self._weed_px >= MAT_COVER * self._ground_px
        return np.asarray(self._is_mat.take(self._square(places)) | is_all_over)

    @cached_property
    def _is_mat(self) -> NDArray[np.bool_]:
        """By square. A large weed that stands alone fills one too, but is still one weed."""
        square_px = min(self._ground_px, math.prod(self._size) / self._covered.size)
        is_dense = self._covered >= MAT_COVER * square_px
        around = cv2.boxFilter(
            self._covered * is_dense, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT
        )
        least = min(_LEAST_SQUARES * square_px, _LEAST_SHARE * self._ground_px)
        return np.asarray(is_dense & ((self._count >= _FEWEST) | (around >= least)))

    def _square(self, places: NDArray[np.floating]) -> NDArray[np.intp]:
        column, row = (places * self._covered.shape / self._size).astype(np.intp).T
        return np.asarray(np.ravel_multi_index((column, row), self._covered.shape, "clip"))


def in_mats(
    places: NDArray[np.float64],
    area_px: NDArray[np.number],
    size: tuple[int, int],
    ground_px: float,
    mm_per_px: float | None,
) -> NDArray[np.bool_]:
    """Which of a picture's weeds, given by their (x, y) and area, are in a mat."""
    mats = Mats(size, ground_px, mm_per_px)
    mats.add(places, area_px)
    return mats.hold(places)


def is_lower_bound(matted_area: float, weed_area: float) -> bool:
    """Whether so much of the weeds is in mats that their count cannot be defended."""
    return bool(matted_area > 0 and matted_area >= MUCH * weed_area)
