"""System B's features of size, shape and intensity, defined as scikit-image defines them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.errors import ModelError
from weedscout.regions.finder import Region
from weedscout.regions.vegetation import check_range

FEATURES = (
    "area",
    "mean_intensity",
    "perimeter",
    "convex_area",
    "compactness",
    "solidity",
    "equivalent_diameter",
    "eccentricity",
    "minor_axis",
    "major_axis",
    "intensity_std",
    "max_intensity",
    "min_intensity",
)

# Benkrid and Crookes: the length that a border pixel adds, by the border pixels around it.
_NEIGHBOURHOOD = np.array([[10, 2, 10], [2, 1, 2], [10, 2, 10]], np.float32)
_BORDER_LENGTH = np.zeros(50)
_BORDER_LENGTH[[5, 7, 15, 17, 25, 27]] = 1
_BORDER_LENGTH[[21, 33]] = np.sqrt(2)
_BORDER_LENGTH[[13, 23]] = (1 + np.sqrt(2)) / 2


def shape_features(region: Region, count: int = len(FEATURES)) -> NDArray[np.float64]:
    """The first `count` of `FEATURES`: lengths in working pixels, intensity in grey levels."""
    check_range("the number of features", count, 2, len(FEATURES))
    grey = np.asarray(cv2.cvtColor(region.rgb, cv2.COLOR_RGB2GRAY))[region.mask]
    area, zoom = len(grey), region.zoom
    if area == 0:
        raise ModelError("a region without pixels has no shape")
    values = [area / zoom**2, grey.mean()]
    if count > len(values):
        outline, hull = perimeter(region.mask), convex_area(region.mask)
        minor, major = axis_lengths(region.mask)
        values += [
            outline / zoom,
            hull / zoom**2,
            4 * np.pi * area / outline**2 if outline else 1.0,
            area / hull,
            np.sqrt(4 * area / np.pi) / zoom,
            np.sqrt(1 - (minor / major) ** 2) if major else 0.0,
            minor / zoom,
            major / zoom,
            grey.std(),
            grey.max(),
            grey.min(),
        ]
    return np.array(values[:count], np.float64)


def perimeter(mask: NDArray[np.bool_]) -> float:
    """The length of the line through the centres of the border pixels, holes included."""
    inside = np.pad(mask, 1).view(np.uint8)
    border = inside - cv2.erode(inside, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    kinds = cv2.filter2D(border, -1, _NEIGHBOURHOOD, borderType=cv2.BORDER_CONSTANT)
    return float(_BORDER_LENGTH[np.asarray(kinds, np.uint8)[border > 0]].sum())


def convex_area(mask: NDArray[np.bool_]) -> int:
    """The number of pixel centres in the convex hull of the midpoints of the pixels' sides."""
    rows = np.flatnonzero(mask.any(axis=1))
    first = mask.argmax(axis=1)[rows]
    last = mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)[rows]
    # Doubled coordinates keep the half pixels whole, and so the count exact.
    centres = 2 * np.column_stack([np.concatenate([first, last]), np.tile(rows, 2)])
    sides = centres[:, None] + np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    start = np.asarray(cv2.convexHull(sides.reshape(-1, 2).astype(np.int32)), np.int64)[:, 0]
    step = np.roll(start, -1, axis=0) - start
    heights = 2 * np.arange(rows[0], rows[-1] + 1)[:, None]
    crossing = start[:, 0] * step[:, 1] + (heights - start[:, 1]) * step[:, 0]
    right, left = step[:, 1] > 0, step[:, 1] < 0
    highest = (crossing[:, right] // (2 * step[right, 1])).min(axis=1)
    lowest = (-(crossing[:, left] // (-2 * step[left, 1]))).max(axis=1)
    return int((highest - lowest + 1).sum())


def axis_lengths(mask: NDArray[np.bool_]) -> tuple[float, float]:
    """The minor and major axis of the ellipse with the mask's second moments."""
    moments = cv2.moments(mask.astype(np.uint8), binaryImage=True)
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    minor, major = 4 * np.sqrt(np.linalg.eigvalsh(spread / moments["m00"]).clip(0))
    return float(minor), float(major)
