"""Sharing out the ground where images overlap, so that each plant and row counts once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.geo.polygons import polygons_of
from weedscout.geo.surveyed_image import Footprint
from weedscout.geo.tangent_plane import Floats, Plane

RIM_DEGREES = 5e-7
"""The centre of a plant at the edge of the data can lie this far outside the outline."""
EDGE_M = 0.5
"""About how far from its edge an orthomosaic may show a plant cut."""
POINTS_ON_A_LINE = 200
DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Coverage:
    """Each spot belongs to the photo with the nearest centre, unless an orthomosaic shows it.

    Among orthomosaics it belongs to the one whose edges are furthest, since they cut plants.
    Before all that, a later day's flight wins over an earlier one.
    """

    def __init__(self, images: Sequence[Footprint]) -> None:
        wholes = defaultdict(list)
        for index, each in enumerate(images):
            wholes[each.joined or index].append(index)
        self._firsts = [wholes[each.joined or index][0] for index, each in enumerate(images)]
        self._grounds: list[Any] = [None] * len(images)
        """Files that were read as one are one image, in the place of the first."""
        for parts in wholes.values():
            grounds = [images[index].ground for index in parts]
            self._grounds[parts[0]] = shapely.union_all(grounds) if parts[1:] else grounds[0]
        self._tree = shapely.STRtree(self._grounds)
        self._planes = [Plane(*each.centre) for each in images]
        self._frames = {
            index: _frame(ground, self._planes[index])
            for index, ground in enumerate(self._grounds)
            if ground and images[index].is_mosaic
        }
        self._days = [each.flight if DAY.fullmatch(each.flight) else None for each in images]
        self._wholes = [each.part_of for each in images]
        self._near = lru_cache(maxsize=1)(self._with_rim)

    def ground(self) -> shapely.Geometry:
        """All the surveyed ground."""
        return shapely.MultiPolygon(list(polygons_of(shapely.union_all(self._grounds))))

    def owns(self, index: int, longitude: Floats, latitude: Floats) -> NDArray[np.bool_]:
        """Which places belong to image number `index`."""
        index = self._firsts[index]
        owned = shapely.intersects_xy(self._near(index), longitude, latitude)
        others = [other for other in self._tree.query(self._grounds[index]) if other != index]
        own_cost = self._cost(index, longitude, latitude) if others else np.zeros(0)
        for other in others:
            rival = self._grounds[other]
            west, south, east, north = rival.bounds
            is_near = (west <= longitude) & (longitude <= east)
            shared = np.flatnonzero(owned & is_near & (south <= latitude) & (latitude <= north))
            lead = own_cost[shared] - self._cost(other, longitude[shared], latitude[shared])
            day, other_day = self._days[index], self._days[other]
            if day and other_day and day != other_day:
                lead[:] = 1 if other_day > day else -1
            lost = shared[lead >= 0 if other < index else lead > 0]
            shapely.prepare(rival)
            owned[lost] = ~shapely.intersects_xy(rival, longitude[lost], latitude[lost])
        return np.asarray(owned)

    def owned(self, plants: Plants) -> NDArray[np.bool_]:
        """Which plants stand on ground of their own `image`. One without an image always does."""
        owned = np.ones(len(plants), bool)
        for index, own in enumerate(by_image(plants.image, len(self._grounds))):
            if len(own):
                owned[own] = self.owns(index, plants.longitude[own], plants.latitude[own])
        return owned

    def shares(self, index: int, lines: NDArray[Any]) -> Floats:
        """How much of each WGS84 line belongs to image number `index`, from 0 to 1."""
        along = (np.arange(POINTS_ON_A_LINE) + 0.5) / POINTS_ON_A_LINE
        points = shapely.line_interpolate_point(lines[:, None], along, normalized=True).ravel()
        owned = self.owns(index, shapely.get_x(points), shapely.get_y(points))
        return np.asarray(owned.reshape(-1, POINTS_ON_A_LINE).mean(axis=1))

    @property
    def unrepeated(self) -> float:
        """The area of the surveyed ground, over that of all the images added up."""
        total = np.nansum(shapely.area(self._grounds))
        return float(self.ground().area / total) if total else 1.0

    def is_within_its_parts(self, index: int) -> bool:
        """Whether other files of its own orthomosaic show all of an image's ground."""
        index = self._firsts[index]
        ground, whole = self._grounds[index], self._wholes[index]
        others = [n for n in self._tree.query(ground) if n != index and self._wholes[n] == whole]
        return bool(whole) and shapely.union_all(list(map(self._with_rim, others))).covers(ground)

    def _with_rim(self, index: int) -> shapely.Geometry:
        near = shapely.buffer(self._grounds[index], RIM_DEGREES, quad_segs=1)
        shapely.prepare(near)
        return near

    def _cost(self, index: int, longitude: Floats, latitude: Floats) -> Floats:
        """Of the images that show a place, the one with the least owns it."""
        x, y = self._planes[index].to_metres(longitude, latitude)
        if (corners := self._frames.get(index)) is None:
            return np.hypot(x, y)
        # Summed over the edges, so that one which two files share favours neither.
        cost = np.full(len(x), -4 / EDGE_M)
        for start, end in pairwise(corners):
            along = (end - start) / abs(end - start)
            cost += 1 / (EDGE_M + abs(((x + 1j * y - start) / along).imag))
        return cost


def _frame(ground: shapely.Geometry, plane: Plane) -> NDArray[np.complex128]:
    """The ring of the least rectangle around some ground, as x + iy in a plane."""
    hull = shapely.transform(ground.convex_hull, plane.to_metres, interleaved=False)
    return np.asarray(shapely.get_coordinates(hull.oriented_envelope) @ (1, 1j))


def by_image(image: NDArray[np.integer], count: int) -> Iterator[NDArray[np.intp]]:
    """For each of so many images, the positions of its index in a column."""
    order = np.argsort(image, kind="stable")
    return iter(np.split(order, np.searchsorted(image[order], np.arange(count)))[1:])
