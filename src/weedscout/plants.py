"""The table of plants in a photo."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import NAMES, is_weed


@dataclass(frozen=True, eq=False)
class Plants:
    """Parallel arrays with one entry per plant, in pixels of the upright photo.

    It filters like an array: `plants[plants.is_weed & (plants.area_px > 100)]`.
    (x, y) is the centroid, where the top-left pixel's centre is (0.5, 0.5).
    `confidence` is the probability that the call of crop or weed is right, and
    `probabilities` has a column each for crop, grass, broadleaf and untyped weed.
    """

    id: NDArray[np.int32]
    code: NDArray[np.uint8]
    confidence: NDArray[np.float32]
    probabilities: NDArray[np.float32]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    left: NDArray[np.int64]
    top: NDArray[np.int64]
    width: NDArray[np.int64]
    height: NDArray[np.int64]
    area_px: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, which: Any) -> "Plants":
        if isinstance(which, int | np.integer):
            which = [which]
        return Plants(**{field.name: getattr(self, field.name)[which] for field in fields(self)})

    @property
    def names(self) -> NDArray[np.str_]:
        """The class name of each plant."""
        return np.array(list(NAMES.values()))[self.code]

    @property
    def is_weed(self) -> NDArray[np.bool_]:
        """True for grass, broadleaf and untyped weeds."""
        return is_weed(self.code)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each plant in plain Python values, under the column names of plants.csv."""
        columns = {
            "plant": self.id,
            "class": self.names,
            "confidence": self.confidence.astype(float).round(3),
            "x": self.x.round(1),
            "y": self.y.round(1),
            "left": self.left,
            "top": self.top,
            "width": self.width,
            "height": self.height,
            "area_px": self.area_px,
        }
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield dict(zip(columns, values, strict=True))
