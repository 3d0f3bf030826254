"""One visit to a field: the pieces of ground that its means and its maps are made of."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from weedscout.core.plants import Plants
from weedscout.geo.polygons import polygons_of
from weedscout.geo.tangent_plane import Floats, Plane
from weedscout.rows.count import CLOSED
from weedscout.scouting.amounts import GROUPS, Amounts, species_of
from weedscout.scouting.findings import Lines, ScoutedImage
from weedscout.scouting.survey_area import SurveyArea, places_of

BLOCKS = 30
"""Placed imagery is cut into about so many squares, whose spread gives the intervals."""
CELLS_ACROSS = 40
SLIVER = 0.4
"""A cell with less than this share of the usual surveyed area is too noisy to show."""
MOST_SPOTS = 6
APART = 4.5
"""In cells: one large patch must not take all the places."""
SEAM_M = 0.005


class Spots(NamedTuple):
    """What the maps show: first the cells of placed imagery, then the photos with a position."""

    amounts: Amounts
    places: Floats
    cells: int
    side: float
    of: Callable[[Plants], np.ndarray]
    """For a batch of the overview's `weeds`, the index of each one's spot, or -1."""


@dataclass(frozen=True, eq=False)
class Overview:
    """`images` all have results. Places are in the metres of `plane`."""

    images: Sequence[ScoutedImage]
    boundary: shapely.Geometry | None = None

    @cached_property
    def plane(self) -> Plane | None:
        """Around the first image that has any place."""
        places = (
            each.footprint.centre if each.footprint else each.position for each in self.images
        )
        return next((Plane(*each) for each in places if each), None)

    @cached_property
    def ground(self) -> SurveyArea | None:
        """That of the placed imagery."""
        if self.plane is None or not any(each.footprint for each in self.images):
            return None
        ground = SurveyArea(self.images, self.plane, self.boundary)
        return None if ground.surveyed.is_empty else ground

    @cached_property
    def unsurveyed(self) -> shapely.Geometry:
        """The rest of the field or, without a boundary, the holes in the placed imagery."""
        if self.ground is None:
            return shapely.MultiPolygon()
        surveyed = self.ground.surveyed
        whole = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(surveyed.geoms)))
        whole = self.ground.shape(self.boundary) if self.boundary else whole
        return shapely.MultiPolygon(list(polygons_of(whole - surveyed.buffer(SEAM_M, quad_segs=1))))

    @property
    def unsurveyed_share(self) -> float:
        """Of that and the surveyed ground together."""
        missed = self.unsurveyed.area
        return float(missed / (missed + self.ground.surveyed.area)) if self.ground else 0.0

    @cached_property
    def photos(self) -> dict[int, Amounts]:
        """What each photo without a place shows, by its index among the images."""
        numbered = enumerate(self.images)
        return {n: Amounts.of_photo(each) for n, each in numbered if each.footprint is None}

    @cached_property
    def pieces(self) -> Amounts:
        """Each photo without a place, and large squares of the placed imagery."""
        parts = list(self.photos.values())
        if self.ground:
            side = math.sqrt(self.ground.surveyed.convex_hull.area / BLOCKS)
            parts.append(self.ground.squares(max(1.0, side))[0])
        return Amounts.join(parts)

    @property
    def has_scale(self) -> bool:
        """Whether there is any figure per square metre."""
        return bool(self.pieces.is_scaled.any())

    def weeds(self) -> Iterator[Plants]:
        """Each weed once, with the index of its image, in batches. Placed ones come first."""
        for plants, counted in self.ground.batches if self.ground else ():
            yield plants[counted & plants.is_weed & ~plants.patch]
        for number in self.photos:
            plants = self.images[number].plants
            yield plants[plants.is_weed].with_columns(image=number)

    def lengths(self, group: str) -> Floats:
        """Those that are known of the weeds in one of `GROUPS`, or of a species, in cm."""
        name, lengths = species_of(group), [np.zeros(0)]
        for weeds in self.weeds():
            own = (
                weeds.has_species & (weeds.likely_species == name)
                if name
                else np.isin(weeds.code, GROUPS[group])
            )
            lengths.append(weeds.length_cm[own & (weeds.length_cm > 0)])
        return np.concatenate(lengths)

    @cached_property
    def rows(self) -> Lines:
        """The crop rows of all the images."""
        placed = [self.ground.rows] if self.ground else []
        return Lines.join([*placed, *(self.images[n].rows for n in self.photos)])

    @property
    def crop_has_closed(self) -> bool:
        """Whether the crop's plants have grown together, so that their count is a lower bound."""
        closed, share = np.isnan(self.rows.column("plants")), self.rows.share
        is_dense = self.pieces.mean_cover("crop").mean >= CLOSED
        return bool(is_dense or 2 * share[closed].sum() > share.sum())

    def along_rows(self, figure: str) -> float:
        """The mean over their length of a column of rows.csv, if most of that length has it."""
        values, lengths = self.rows.column(figure), np.nan_to_num(self.rows.column("length_m"))
        lengths = lengths if lengths.any() else np.nan_to_num(self.rows.column("length_px"))
        lengths, known = lengths * self.rows.share, np.isfinite(values)
        if lengths[known].sum() <= lengths.sum() / 2:
            return np.nan
        return float(np.average(values[known], weights=lengths[known]))

    @property
    def gaps(self) -> Lines:
        """The gaps in those, each once."""
        placed = [self.ground.gaps] if self.ground else []
        return Lines.join([*placed, *(self.images[n].gaps for n in self.photos)])

    @cached_property
    def spots(self) -> Spots | None:
        """None if nothing has a place."""
        west, south, east, north = self.ground.surveyed.bounds if self.ground else (0, 0, 0, 0)
        return self.spots_of(round_up(max(0.5, max(east - west, north - south) / CELLS_ACROSS)))

    def spots_of(self, side: float) -> Spots | None:
        """With cells of some size."""
        parts, places, cells = [], [np.zeros((0, 2))], 0
        if ground := self.ground:
            amounts, middles, owners = ground.squares(side)
            shown = amounts.area_m2 >= SLIVER * np.quantile(amounts.area_m2, 0.9)
            parts, places, cells = [amounts[shown]], [middles[shown]], int(shown.sum())
            numbers = np.append(np.where(shown, np.cumsum(shown) - 1, -1), -1)
        points, spot_of = 0, np.full(len(self.images), -1)
        for number, amounts in self.photos.items():
            if self.plane and (position := self.images[number].position):
                spot_of[number], points = cells + points, points + 1
                parts.append(amounts)
                places.append(np.reshape(self.plane.to_metres(*position), (1, 2)))

        def of(weeds: Plants) -> np.ndarray:
            is_placed = len(weeds) and self.images[weeds.image[0]].footprint
            return numbers[owners(places_of(weeds))] if is_placed else spot_of[weeds.image]

        return (
            Spots(Amounts.join(parts), np.concatenate(places), cells, side, of) if parts else None
        )

    @cached_property
    def goes_by_cover(self) -> bool:
        """Whether cover must rank the spots, as the counts cannot."""
        return self.pieces.is_mat or not (self.spots and self.spots.amounts.is_scaled.all())

    @cached_property
    def worst(self) -> list[int]:
        """The indices of the weediest spots, of which no two cells are close together."""
        if self.spots is None:
            return []
        amounts, places, cells, side, _ = self.spots
        badness = amounts.cover("weeds") if self.goes_by_cover else amounts.density("weeds")
        chosen: list[int] = []
        least = badness.max() / 4
        while len(chosen) < MOST_SPOTS and badness.max() > least:
            chosen.append(worst := int(badness.argmax()))
            badness[worst] = 0
            if worst < cells:
                badness[:cells][
                    np.abs(places[:cells] - places[worst]).max(axis=1) < APART * side
                ] = 0
        return chosen


def round_up(length: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(length))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= length)
