"""The outline of the ground that an image shows."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.core.runs import Runs
from weedscout.geo.polygons import polygons_of

CELL_PX = 16
PINHOLE_PX = 5
"""No-data narrower than this hides no plant: it is a deep shadow or a glint."""
WIDEST_GAP_M = 20
"""About the width of a photo. A wider bay in a flight's edge is the shape of the field."""
_RAGGED_PX = 2.5 * CELL_PX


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
    # Not by rasterio, whose handling of its own warnings fails when two threads call it.
    runs = Runs.of(cells)
    strips = shapely.box(runs.column, runs.row, runs.column + runs.length, runs.row + 1)
    outline = shapely.MultiPolygon(list(polygons_of(shapely.union_all(strips).simplify(0))))
    return shapely.transform(outline, lambda corners: corners * CELL_PX * np.array(pixel))


def gaps_in_flight(flown: shapely.Geometry, mm_per_px: float) -> shapely.Geometry:
    """The holes, notches and lost blocks within the outline of some ground, in pixels."""
    widest = 1000 * WIDEST_GAP_M / mm_per_px
    corners = shapely.segmentize(shapely.simplify(flown, CELL_PX), widest / 2)
    triangles = shapely.get_parts(shapely.delaunay_triangles(corners))
    sides = np.diff(shapely.get_coordinates(triangles).reshape(-1, 4, 2), axis=1)
    spanned = triangles[np.linalg.norm(sides, axis=2).max(axis=1) <= widest]
    # No flight ends exactly along the rows and columns of the file, but a lost block does.
    blocks = polygons_of(flown.envelope - flown)
    is_block = shapely.area(blocks) > 0.98 * shapely.area(shapely.envelope(blocks))
    blocks = blocks[is_block & (shapely.length(blocks) <= 4 * widest)]
    parts = polygons_of(shapely.union_all([flown, shapely.coverage_union_all(spanned), *blocks]))
    outline = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(parts)))
    # The steps of a slanting edge are no gaps.
    inner = shapely.simplify(outline, 1.5 * CELL_PX).buffer(-_RAGGED_PX, join_style="mitre") - flown
    return (inner.buffer(2 * _RAGGED_PX) & outline) - flown
