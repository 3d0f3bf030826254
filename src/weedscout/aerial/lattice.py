"""The working grid of an orthomosaic, which is fixed to the ground and not to the file's corner.

A network reads in cells of 4 to 32 px, and what it finds depends a little on where they fall.
So the file's pixels are counted from a round coordinate nearby, and the working pixels and the
tiles from there. However an orthomosaic is trimmed or cut, the same ground is read the same way.

The grid ends at the working pixel's edge that is nearest to the file's. Plants are measured as if
the two were the same, which moves them by half a working pixel at most.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rasterio import Affine

_STEPS_PER_PX = 64
"""Steps are rounded so, as a projection's scale differs a little between two cuts of a field."""
_HAIR = 0.98
"""Resampling by less would cost time and sharpness for nothing."""
_FARTHEST_PX = 5e6
"""About how far off the round coordinate may be: further, and a pixel size's last digit counts."""
_ROUNDS_UP_FROM = 0.71
"""Corners often lie on whole or half pixels, where rounding must not hang on the last digit."""


class Axis(NamedTuple):
    """A file has so many `pixels` from its `first` on, and a working pixel is a `step` of them."""

    first: int
    pixels: int
    step: float

    @property
    def start(self) -> int:
        """The working pixel at which the file begins."""
        return math.floor(self.first / self.step + 0.5)

    @property
    def cells(self) -> int:
        """The number of working pixels."""
        return max(1, math.floor((self.first + self.pixels) / self.step + 0.5) - self.start)

    def samples(self, start: int, count: int) -> tuple[slice, int, NDArray[np.float32]]:
        """How to read some working pixels, counted from the file's first.

        It gives the file's pixels that are needed, the side of the boxes to average them in, and
        the places among those boxes to interpolate at.
        """
        box = min(int(self.step), (self.pixels + 1) // 2)
        whole = -(-self.first // box), (self.first + self.pixels) // box - 1
        place = (np.arange(count) + (self.start + start + 0.5)) * self.step / box - 0.5
        # Multiples of 1/32 are exact in float32, so the window cannot change the rounding.
        place = np.round(place.clip(*whole) * 32) / 32
        low, high = math.floor(place[0]), math.ceil(place[-1]) + 1
        needed = slice(low * box - self.first, high * box - self.first)
        return needed, box, (place - low).astype(np.float32)


def ground_axes(
    terms: tuple[float, ...], size: tuple[int, int], pixel_mm: tuple[float, float], mm_per_px: float
) -> tuple[Axis, Axis]:
    """Those of a grid of about `mm_per_px`, over a file with the geotransform `terms`."""
    a, b, x, d, e, y = terms
    unit = 10.0 ** round(math.log10(_FARTHEST_PX * math.hypot(a, d)))
    corner = ~Affine(a, b, 0, d, e, 0) @ (math.remainder(x, unit), math.remainder(y, unit))
    across, down = (
        Axis(
            math.ceil(at - _ROUNDS_UP_FROM),
            pixels,
            1 if mm > _HAIR * mm_per_px else round(_STEPS_PER_PX * mm_per_px / mm) / _STEPS_PER_PX,
        )
        for at, pixels, mm in zip(corner, size, pixel_mm, strict=True)
    )
    return across, down
