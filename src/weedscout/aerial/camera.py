"""A pinhole camera above flat ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from weedscout.geo.tangent_plane import Floats, Plane


@dataclass(frozen=True)
class Camera:
    """Where a photo was taken from, and in which direction. Angles are in degrees.

    `heading` runs clockwise from true north, `pitch` is -90 for straight down, and a positive
    `roll` lowers the camera's right side. `size` and `focal_px` are in the upright photo's pixels.
    """

    longitude: float
    latitude: float
    height: float
    heading: float
    pitch: float
    roll: float
    focal_px: float
    size: tuple[int, int]

    @cached_property
    def homography(self) -> Floats:
        """From a pixel (x, y, 1) to metres east and north of the camera, times the third value."""
        heading, pitch, roll = np.radians([self.heading, self.pitch, self.roll])
        level = np.array([np.sin(heading), np.cos(heading), 0])
        forward = level * np.cos(pitch) + [0, 0, np.sin(pitch)]
        right = np.array([np.cos(heading), -np.sin(heading), 0])
        down = np.cross(forward, right)
        right, down = (
            right * np.cos(roll) + down * np.sin(roll),
            down * np.cos(roll) - right * np.sin(roll),
        )
        corner = forward * self.focal_px - right * self.size[0] / 2 - down * self.size[1] / 2
        rays = np.stack([right, down, corner], axis=1)
        return rays * np.array([[self.height], [self.height], [-1]])

    def to_metres(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """The ground that pixels show, east and north of the camera; NaN above the horizon."""
        east, north, descent = self._rays(x, y)
        return east / descent, north / descent

    def locate(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """The (longitude, latitude) that pixels show."""
        return Plane(self.longitude, self.latitude).to_degrees(*self.to_metres(x, y))

    def mm_per_px(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The side of a square with the ground area of a pixel; NaN above the horizon."""
        descent = self._rays(x, y)[2]
        return 1000 * self.height * np.sqrt(self.focal_px / descent**3)

    @property
    def middle_mm_per_px(self) -> float:
        """The resolution in the middle of the photo."""
        return float(self.mm_per_px(self.size[0] / 2, self.size[1] / 2))

    def fine_part(self, coarsest_mm_per_px: float) -> Floats:
        """Like `outline`, but the middle of the photo always belongs to it."""
        return self.outline(max(coarsest_mm_per_px, self.middle_mm_per_px * 1.0001))

    def outline(self, coarsest_mm_per_px: float) -> Floats:
        """The corners, in pixels, of the part of the photo that is at least this fine."""
        least = (self.focal_px * (1000 * self.height / coarsest_mm_per_px) ** 2) ** (1 / 3)
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * self.size
        # A ray's descent is linear in the pixel, so the limit is a straight line across the photo.
        spare = corners @ self.homography[2, :2] + self.homography[2, 2] - least
        kept = []
        for this, following in zip(range(4), (1, 2, 3, 0), strict=True):
            if spare[this] >= 0:
                kept.append(corners[this])
            if spare[this] * spare[following] < 0:
                share = spare[this] / (spare[this] - spare[following])
                kept.append(corners[this] + share * (corners[following] - corners[this]))
        return np.array(kept).reshape(-1, 2)

    def _rays(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Floats]:
        x, y = np.asarray(x, float), np.asarray(y, float)
        east, north, descent = (a * x + b * y + c for a, b, c in self.homography)
        return east, north, np.where(descent > 0, descent, np.nan)
