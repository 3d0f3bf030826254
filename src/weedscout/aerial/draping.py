"""Placed pictures laid on the ground as one, north up, for maps to lie over.

Each spot is taken from the latest flight. Within that, an orthomosaic comes before a photo, and of
several photos the one that was taken nearest, which is the one that counts the plants there.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.core.ground import Floats, GroundTransform, corners_of
from weedscout.core.tiling import Window
from weedscout.geo.coverage import DAY
from weedscout.geo.polygons import polygons_of
from weedscout.geo.surveyed_image import Footprint
from weedscout.geo.tangent_plane import Plane

Reader = Callable[[int, Window], Rgb | None]
"""Gives a window of a picture that was halved so many times, or None if the picture is gone."""
_DAY_COST = 1e12
"""More than any squared distance in pixels."""
_STEP = 8
"""Places are worked out at every so many pixels of the map, and interpolated between."""


class Drape(NamedTuple):
    """A picture, and how it lies on the ground."""

    footprint: Footprint
    transform: GroundTransform
    """From its pixels to metres east and north of the footprint's centre."""
    read: Reader

    @classmethod
    def by_corners(
        cls, footprint: Footprint, size: tuple[int, int], corners: Floats, read: Reader
    ) -> Self:
        """From the longitudes and latitudes of its corners, clockwise from the top left."""
        metres = np.column_stack(Plane(*footprint.centre).to_metres(*corners.T))
        return cls(footprint, GroundTransform.between(corners_of(size), metres), read)


def draped(
    pictures: Sequence[Drape], bounds: tuple[float, float, float, float], size: tuple[int, int]
) -> NDArray[np.uint8]:
    """RGBA pixels between west, south, east and north, which are clear where no picture shows."""
    west, south, east, north = bounds
    corner, pixel = np.array([west, north]), np.array([east - west, south - north]) / size
    canvas = np.zeros((*size[::-1], 4), np.uint8)
    owners, boxes = _owners([each.footprint for each in pictures], corner, pixel, size)
    for index, box in boxes.items():
        left, top, width, height = box
        part = np.s_[top : top + height, left : left + width]
        if (owned := owners[part] == index).any():
            picture = pictures[index]
            shown = _sampled(picture.read, _pixels_at(picture, box, corner, pixel), owned)
            if shown is not None:
                cv2.copyTo(cv2.cvtColor(shown, cv2.COLOR_RGB2RGBA), owned.view("u1"), canvas[part])
    return canvas


def _owners(
    footprints: Sequence[Footprint], corner: Floats, pixel: Floats, size: tuple[int, int]
) -> tuple[NDArray[np.int32], dict[int, Window]]:
    """Which picture shows each pixel of the map, and the box around each one's ground."""
    owners, costs = np.full(size[::-1], -1, np.int32), np.full(size[::-1], np.inf)
    days = sorted(set(map(_day, footprints)))
    grounds = np.array([each.ground for each in footprints], object)
    in_view = shapely.intersects(
        shapely.envelope(grounds), shapely.box(*corner, *corner + pixel * size)
    )
    boxes = {}
    for index in np.flatnonzero(in_view).tolist():
        footprint = footprints[index]
        ground = shapely.transform(footprint.ground, lambda each: (each - corner) / pixel)
        if (ground := shapely.clip_by_rect(ground, 0, 0, *size)).is_empty:
            continue
        left, top, right, bottom = np.add(ground.bounds, (0, 0, 0.999, 0.999))
        rows, columns = np.ogrid[int(top) : int(bottom), int(left) : int(right)]
        boxes[index] = box = Window(int(left), int(top), columns.size, rows.size)
        shown = np.zeros((box.height, box.width), np.uint8)
        if not shown.size:
            continue
        rings = map(shapely.get_coordinates, shapely.get_rings(polygons_of(ground)))
        cv2.fillPoly(shown, [(each - box[:2] - 0.5).round().astype("i4") for each in rings], [1])

        x, y = (footprint.centre - corner) / pixel
        distance = 0.0 if footprint.is_mosaic else (columns - x) ** 2 + (rows - y) ** 2
        cost = distance - _DAY_COST * days.index(_day(footprint))
        part = np.s_[box.top : box.top + box.height, box.left : box.left + box.width]
        wins = (shown > 0) & (cost < costs[part])
        np.copyto(costs[part], cost, where=wins)
        owners[part][wins] = index
    return owners, boxes


def _day(footprint: Footprint) -> str:
    """For sorting. Without a date, an orthomosaic counts as the latest and a photo as the first."""
    return footprint.flight if DAY.fullmatch(footprint.flight) else "~" * footprint.is_mosaic


def _pixels_at(picture: Drape, box: Window, corner: Floats, pixel: Floats) -> Floats:
    """The picture's (x, y) at the middle of each of the map's pixels in a box."""
    across, down = (np.arange(-0.5, side / _STEP + 1.5) * _STEP for side in box[2:])
    degrees = corner + pixel * np.dstack(np.meshgrid(box.left + across, box.top + down))
    metres = np.dstack(Plane(*picture.footprint.centre).to_metres(*np.moveaxis(degrees, -1, 0)))
    pixels = cv2.resize(picture.transform.to_pixels(metres), None, fx=_STEP, fy=_STEP)
    return np.asarray(pixels[_STEP:, _STEP:][: box.height + 1, : box.width + 1], np.float64)


def _sampled(read: Reader, pixels: Floats, owned: NDArray[np.bool_]) -> Rgb | None:
    """Only what is `owned` is read, and no finer than the map shows it."""
    here = pixels[:-1, :-1]
    rows, columns = np.nonzero(owned & np.isfinite(here[..., 0]))
    if not len(rows):
        return None
    row, column = rows[len(rows) // 2], columns[len(rows) // 2]
    steps = np.hypot(*(pixels[[row + 1, row], [column, column + 1]] - here[row, column]).T)
    halvings = round(math.log2(np.nanmin([*steps.clip(1), 2**20])))
    here = here / 2**halvings - 0.5
    x, y = (here[..., axis][rows, columns] for axis in (0, 1))
    left, top = (max(0, math.floor(each.min())) for each in (x, y))
    width, height = (max(1, math.ceil(each)) + 1 for each in (x.max() - left, y.max() - top))
    rgb = read(halvings, Window(left, top, width, height))
    if rgb is None or not rgb.size:
        return None
    places = np.nan_to_num((here - (left, top)).astype(np.float32))
    shown = cv2.remap(rgb, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(shown, np.uint8)
