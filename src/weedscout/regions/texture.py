"""System A's texture features: rotation-invariant uniform local binary patterns."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.errors import ModelError
from weedscout.regions.cutout import square

OPERATORS = {8: 1, 16: 2, 24: 3}
"""The radius that goes with each number of points."""
SIZES = (256, 128, 64)
CELLS = (8, 16, 32, 64, 128)

# An interpolated neighbour that equals the centre must not fall below it by rounding.
_TIE = 1e-4


def lbp_codes(grey: NDArray[np.uint8], points: int, radius: float) -> NDArray[np.uint8]:
    """The riu2 code of each pixel, from 0 to `points` + 1.

    It is the number of neighbours on the circle that are at least as bright as the pixel, or
    `points` + 1 where they do not form one arc. Outside the picture is black.
    """
    pixels = grey.astype(np.float32)
    brighter = np.zeros(grey.shape, np.uint8)
    changes = np.zeros(grey.shape, np.uint8)
    previous = None
    for kernel in _neighbour_kernels(points, radius):
        rise = cv2.filter2D(pixels, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        bit = (rise >= -_TIE).view(np.uint8)
        brighter += bit
        if previous is not None:
            changes += bit ^ previous
        previous = bit
    # Round a closed circle the changes are even, so the last pair need not be compared.
    return np.maximum(brighter, (changes > 2).view(np.uint8) * np.uint8(points + 1))


@cache
def _neighbour_kernels(points: int, radius: float) -> list[NDArray[np.float32]]:
    """For each point of the circle, the filter for its bilinear value less the centre's."""
    reach = int(np.ceil(radius))
    offsets = np.arange(-reach, reach + 1)
    kernels = []
    for angle in 2 * np.pi * np.arange(points) / points:
        down, across = np.round([-radius * np.sin(angle), radius * np.cos(angle)], 12)
        kernel = np.outer((1 - abs(offsets - down)).clip(0), (1 - abs(offsets - across)).clip(0))
        kernel[reach, reach] -= 1
        kernels.append(kernel.astype(np.float32))
    return kernels


def cell_histograms(codes: NDArray[np.uint8], bins: int, cell: int) -> NDArray[np.float32]:
    """The histogram of each square cell, row by row, each summing to 1, in one vector."""
    first_bins = _first_bins(codes.shape, bins, cell)
    counts = np.bincount((first_bins + codes).ravel(), minlength=first_bins[-1, -1] + bins)
    return counts.astype(np.float32) / np.float32(cell**2)


@cache
def _first_bins(shape: tuple[int, int], bins: int, cell: int) -> NDArray[np.intp]:
    if shape[0] % cell or shape[1] % cell:
        raise ModelError(f"cells of {cell} do not tile a picture of {shape[1]}×{shape[0]}")
    rows, columns = np.indices(shape) // cell
    return np.asarray((rows * (shape[1] // cell) + columns) * bins)


@dataclass(frozen=True)
class Lbp:
    """A point of the paper's grid: the operator, the side of the picture and that of a cell."""

    points: int = 8
    size: int = 256
    cell: int = 32

    def __post_init__(self) -> None:
        cells = [cell for cell in CELLS if self.size in SIZES and cell < self.size]
        for name, value, allowed in (
            ("the number of LBP points", self.points, OPERATORS),
            ("the LBP size", self.size, SIZES),
            (f"at size {self.size}, the LBP cell", self.cell, cells),
        ):
            if value not in allowed:
                choices = ", ".join(map(str, allowed))
                raise ModelError(f"{name} must be one of {choices}, not {value}")

    def __str__(self) -> str:
        return f"LBP {self.operator}/{self.size}/{self.cell}"

    @property
    def operator(self) -> str:
        """(P, R), as the paper writes it."""
        return f"({self.points}, {OPERATORS[self.points]})"

    @property
    def length(self) -> int:
        """The number of features."""
        return (self.size // self.cell) ** 2 * (self.points + 2)

    def codes(self, rgb: Rgb) -> NDArray[np.uint8]:
        """The codes of a cut-out, greyed and resized. They do not depend on the cell."""
        grey = square(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), self.size)
        return lbp_codes(grey, self.points, OPERATORS[self.points])

    def histograms(self, codes: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The feature vector of what `codes` gave."""
        return cell_histograms(codes, self.points + 2, self.cell)

    def features(self, rgb: Rgb) -> NDArray[np.float32]:
        """The feature vector of a cut-out."""
        return self.histograms(self.codes(rgb))


GRID = tuple(
    Lbp(points, size, cell)
    for points in OPERATORS
    for size in SIZES
    for cell in CELLS
    if cell < size
)
