"""The ground that placed images show together, on which each plant counts once."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress, starmap

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.geo.coverage import Coverage
from weedscout.geo.polygons import polygons_of
from weedscout.geo.tangent_plane import Floats, Plane
from weedscout.scouting.amounts import Amounts
from weedscout.scouting.findings import Lines, ScoutedImage

Owners = Callable[[Floats], NDArray[np.intp]]
"""From rows of longitude and latitude to the index of the piece of ground there, or -1."""


Batch = tuple[Plants, NDArray[np.bool_]]
"""Plants and patches with the index of their image, and which of them count."""


class SurveyArea:
    """Shapes and places are in the metres of `plane`, but for those that are passed in."""

    def __init__(
        self, images: Sequence[ScoutedImage], plane: Plane, boundary: shapely.Geometry | None = None
    ) -> None:
        """Of the `images`, those that are placed count, and only within a WGS84 `boundary`."""
        self.plane = plane
        placed = {n: each.footprint for n, each in enumerate(images) if each.footprint}
        coverage = Coverage(list(placed.values()))

        def counted(index: int, places: Floats) -> NDArray[np.bool_]:
            owned = coverage.owns(index, places[:, 0], places[:, 1])
            return owned if boundary is None else owned & shapely.intersects_xy(boundary, places)

        self.batches, boxes, gaps, rows = list[Batch](), [], [], []
        for index, number in enumerate(placed):
            image = images[number]
            for plants in image.batches:
                if (own := counted(index, places := places_of(plants))).any():
                    boxes.append([places[own].min(axis=0), places[own].max(axis=0)])
                    self.batches.append((plants.with_columns(image=number), own))
            gaps.append(image.gaps[counted(index, image.gaps.middle)])
            share = coverage.shares(index, image.rows.shape)
            if boundary is not None:
                inside = shapely.intersection(image.rows.shape, boundary)
                share *= shapely.length(inside) / shapely.length(image.rows.shape)
            rows.append(replace(image.rows, share=share)[share > 0])
        self.gaps, self.rows = Lines.join(gaps), Lines.join(rows)
        self._gap_places, self._boxes = self.gaps.middle, np.reshape(boxes, (-1, 2, 2))
        surveyed = coverage.ground() if boundary is None else coverage.ground() & boundary
        self.surveyed = shapely.MultiPolygon(list(polygons_of(self.shape(surveyed))))
        shapely.prepare(self.surveyed)

    def metres(self, degrees: Floats) -> Floats:
        """Rows of longitude and latitude, in the plane."""
        return np.column_stack(self.plane.to_metres(*degrees.T))

    def shape(self, degrees: shapely.Geometry) -> shapely.Geometry:
        """WGS84 geometries in the plane."""
        return shapely.make_valid(shapely.transform(degrees, self.metres))

    def total(self) -> Amounts:
        """One entry for all of it."""
        area = np.array([self.surveyed.area])
        return self._amounts(area, lambda places: np.zeros(len(places), np.intp), self.batches)

    def within(self, outline: shapely.Geometry) -> Amounts:
        """One entry for the surveyed part of a WGS84 outline."""
        shape, (low, high) = self.shape(outline), np.reshape(outline.bounds, (2, 2))
        shapely.prepare(shape)

        def owners(places: Floats) -> NDArray[np.intp]:
            x, y = places.T
            inside = (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1])
            inside[inside] = shapely.contains_xy(shape, self.metres(places[inside]))
            return np.where(inside, 0, -1)

        meets = (self._boxes[:, 0] <= high) & (low <= self._boxes[:, 1])
        near = compress(self.batches, meets.all(axis=1))
        return self._amounts(np.array([(shape & self.surveyed).area]), owners, near)

    def squares(self, side: float) -> tuple[Amounts, Floats, Owners]:
        """The squares of a grid that hold surveyed ground, their middles, and each place's."""
        west, south, east, north = self.surveyed.bounds
        # A hair of ground beyond a whole number of squares makes no new one.
        shape = [max(1, math.ceil(each / side - 0.01)) for each in (east - west, north - south)]
        corners = np.indices(shape).reshape(2, -1).T * side + (west, south)
        boxes = shapely.box(*corners.T, *(corners + side).T)
        areas = np.where(shapely.contains(self.surveyed, boxes), side**2, 0.0)
        parts, at_edge = polygons_of(self.surveyed), np.flatnonzero(areas == 0)
        box, part = shapely.STRtree(parts).query(boxes[at_edge], "intersects")
        shared = shapely.area(shapely.intersection(boxes[at_edge[box]], parts[part]))
        np.add.at(areas, at_edge[box], shared)
        numbers = np.where(areas > 0, np.cumsum(areas > 0) - 1, -1)

        def owners(places: Floats) -> NDArray[np.intp]:
            cells = ((self.metres(places) - (west, south)) // side).astype(int)
            return np.asarray(numbers[np.ravel_multi_index(tuple(cells.T), shape, mode="clip")])

        amounts = self._amounts(areas[areas > 0], owners, self.batches)
        return amounts, corners[areas > 0] + side / 2, owners

    def _amounts(self, areas: Floats, owners: Owners, batches: Iterable[Batch]) -> Amounts:
        def owned(plants: Plants, counted: NDArray[np.bool_]) -> tuple[Plants, NDArray[np.intp]]:
            own = owners(places_of(plants)[counted])
            return plants[np.flatnonzero(counted)[own >= 0]], own[own >= 0]

        own = owners(self._gap_places)
        return Amounts.of(areas, starmap(owned, batches), self.gaps[own >= 0], own[own >= 0])


def places_of(plants: Plants) -> Floats:
    """Rows of longitude and latitude."""
    return np.column_stack([plants.longitude, plants.latitude])


def amounts_of(images: Sequence[ScoutedImage]) -> Amounts:
    """An entry for each photo without a place, and one for the placed images together."""
    parts = [Amounts.of_photo(each) for each in images if each.footprint is None]
    if centres := [each.footprint.centre for each in images if each.footprint]:
        parts.append(SurveyArea(images, Plane(*centres[0])).total())
    return Amounts.join(parts)
