"""The outline of the ground that an image shows."""

import cv2
import numpy as np
import rasterio.features
import shapely
from numpy.typing import NDArray
from rasterio import Affine

CELL_PX = 16
PINHOLE_PX = 5
"""No-data narrower than this hides no plant: it is a deep shadow or a glint."""


def data_cells(valid: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each square of CELL_PX pixels, whether it is free of gaps in the data."""
    if valid.all():
        return np.ones([-(-side // CELL_PX) for side in valid.shape], bool)
    kernel = np.ones((PINHOLE_PX, PINHOLE_PX), np.uint8)
    gaps = cv2.morphologyEx((~valid).view(np.uint8), cv2.MORPH_OPEN, kernel)
    for axis in (0, 1):
        gaps = np.maximum.reduceat(gaps, np.arange(0, gaps.shape[axis], CELL_PX), axis=axis)
    return np.asarray(gaps == 0)


def outline_of(cells: NDArray[np.bool_], pixel: tuple[float, float]) -> shapely.Geometry:
    """The polygons around `data_cells`, in units in which a pixel has the size `pixel`."""
    to_pixels = Affine.scale(CELL_PX * pixel[0], CELL_PX * pixel[1])
    shapes = rasterio.features.shapes(cells.view(np.uint8), cells, transform=to_pixels)
    return shapely.MultiPolygon([shapely.geometry.shape(shape) for shape, _ in shapes])
