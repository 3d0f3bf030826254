"""The ground that a frame shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from weedscout.core.ground import GroundTransform
from weedscout.video.align import GRID_LENGTH, Points, within

Size = tuple[int, int]
Unit = Literal["mm", "px"]

FARTHEST_M = 30
"""Toward the horizon, a pixel says nothing of a place."""

_SPREAD = np.mgrid[:9, :9].reshape(2, -1).T / 8
_COARSEST = 3
"""Ground is near if its pixels are at most this many times as large as those in the middle."""


@dataclass(frozen=True, eq=False)
class View:
    """Between the (x, y) of a frame's pixels and (ahead, left) on the ground, in `unit`."""

    size: Size
    transform: GroundTransform
    unit: Unit

    @classmethod
    def in_pixels(cls, size: Size) -> "View":
        """For a camera of which nothing is known: ahead is up, from the middle of the picture."""
        upward = np.array([[0, -1, size[1] / 2], [-1, 0, size[0] / 2], [0, 0, 1]])
        return cls(size, GroundTransform.of(upward), "px")

    def to_ground(self, pixels: Points) -> Points:
        """NaN near the horizon and above it."""
        places = self.transform.to_ground(pixels)
        is_sky = (self.unit == "mm") & (np.hypot(*places.T) > 1000 * FARTHEST_M)
        return np.where(is_sky[:, None], np.nan, places)

    def to_pixels(self, places: Points) -> Points:
        """NaN behind the camera."""
        return self.transform.to_pixels(places)

    def shows(self, places: Points) -> NDArray[np.bool_]:
        """Which places are in the frame."""
        return within(self.to_pixels(places) - 0.5, self.size)

    def is_within(self, places: Points, reach: float) -> NDArray[np.bool_]:
        """Which places are less than `reach` from the middle of the frame."""
        (ahead, left), middle = places.T, self.middle
        return np.asarray((ahead - middle[0]) ** 2 + (left - middle[1]) ** 2 < reach**2)

    @cached_property
    def middle(self) -> Points:
        """The place in the middle of the frame."""
        return np.asarray(self.to_ground(np.array([self.size]) / 2)[0])

    @cached_property
    def length(self) -> float:
        """The longer side of the frame, at the resolution of its middle."""
        return max(self.size) * float(self.transform.pixel_size(np.divide(self.size, 2)))

    @property
    def cell(self) -> float:
        """The side of a cell of the tracking grid there."""
        return self.length / GRID_LENGTH

    @cached_property
    def near_ground(self) -> Points:
        """Places spread over the frame up to its edges, but for those that it shows coarsely."""
        pixels = _SPREAD * self.size
        coarsest = _COARSEST * self.length / max(self.size)
        return self.transform.to_ground(pixels[self.transform.pixel_size(pixels) <= coarsest])
