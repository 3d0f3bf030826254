"""Looking up the nearest of many points."""

import cv2
import numpy as np
from numpy.typing import NDArray

_EXACT_TREE = {"algorithm": 4, "leaf_max_size": 4}


class Nearest:
    """A search tree over one or more rows of coordinates."""

    def __init__(self, points: NDArray[np.floating]) -> None:
        self._points = points.astype(np.float32)  # the tree keeps no copy
        self._tree = cv2.flann.Index(self._points, _EXACT_TREE)  # type: ignore[arg-type]

    def several(self, places: NDArray[np.floating], count: int) -> NDArray[np.intp]:
        """For each place, the indices of up to `count` points, the nearest first."""
        count = min(count, len(self._points))
        if not len(places):
            return np.zeros((0, count), np.intp)
        return np.asarray(self._tree.knnSearch(places.astype(np.float32), count)[0], np.intp)
