"""Which weeds are worth spraying, and the cells that this takes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.core.mats import MAT_COVER, SQUARE_MM
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.geo.cells import HAIR_M, CellGrid, Cells, offset
from weedscout.geo.field import Field
from weedscout.geo.options import SprayOptions, Threshold
from weedscout.geo.sampling import Estimate
from weedscout.geo.tangent_plane import Floats, Plane

SLACK_M = 3 * HAIR_M
ROUNDING = 0.999
"""So that exactly the threshold reaches it."""
FEWEST_WEEDS = 4
"""A count is judged on an area that holds so many at the threshold. In less, one weed decides."""
QUADRAT_M2 = 1.0
"""The least area on which cover is judged."""


class Choice(NamedTuple):
    """What one map sprays: these weeds with their margins, in these cells."""

    weeds: NDArray[np.bool_]
    cells: Cells


@dataclass(frozen=True, eq=False)
class Targeting:
    """A survey's weeds on a field's grid. `estimates`, by map, are those of a sampled flight."""

    field: Field
    grid: CellGrid
    weeds: Plants
    covering: NDArray[np.bool_]
    """As `Survey.covering`."""
    estimates: dict[str, Estimate]

    def choose(self, name: str, options: SprayOptions) -> Choice:
        """Decide one map. At one threshold, weeds that are seen on the others are on 'all' too."""
        is_joined = name == "all" and (options.sampled or options.has_thresholds_by_type)
        return self.choices(options)[name] if is_joined else self._own_choice(name, options)

    def choices(self, options: SprayOptions) -> dict[str, Choice]:
        """Decide every map. That for all weeds holds the others."""
        typed = {name: self._own_choice(name, options) for name in options.map_names[1:]}
        parts = list(typed.values())
        if options.threshold_of("all") is not None:
            parts.append(self._own_choice("all", options))
        weeds, cells = (np.logical_or.reduce(each) for each in zip(*parts, strict=True))
        return {"all": Choice(weeds, cells)} | typed

    def _own_choice(self, name: str, options: SprayOptions) -> Choice:
        threshold = options.thresholds()[name]
        weeds, wanted = self.weeds, worth_spraying(self.weeds, name, options)
        if threshold.amount:
            passes = weeds.patch | weeds.has_patches if threshold.by_cover else weeds.matted
            wanted &= passes | self._reaches(threshold, wanted & self.covering)
        x, y = self._places
        reach = weeds.radius_m[wanted] + options.margin + SLACK_M
        cells = self._blind(options.margin) | self.grid.reached_by(x[wanted], y[wanted], reach)
        cells |= self._always
        if name in self.estimates:
            cells |= self.estimates[name].may_exceed(threshold, self.grid)
        return Choice(wanted, cells)

    def hit(self, choice: Choice) -> NDArray[np.bool_]:
        """The weeds that are sprayed, on purpose or by standing in a sprayed cell."""
        return np.asarray(choice.weeds | (choice.cells.ravel()[self._cell] & (self._cell >= 0)))

    @cached_property
    def areas(self) -> Floats:
        """The square metres of each cell that lie in the field."""
        return self.grid.areas_within(self.field.outline)

    @cached_property
    def _places(self) -> tuple[Floats, Floats]:
        return self.grid.plane.to_metres(self.weeds.longitude, self.weeds.latitude)

    @cached_property
    def _cell(self) -> Ints:
        return self.grid.index(*self._places)

    @cached_property
    def _seen_areas(self) -> Floats:
        return self.areas * self.grid.touched_by(self.field.surveyed)

    @cached_property
    def _always(self) -> Cells:
        return self.grid.touched_by(offset(self.field.always, -HAIR_M))

    @cached_property
    def _blind_by_margin(self) -> dict[float, Cells]:
        return {}

    def _blind(self, margin: float) -> Cells:
        if margin not in self._blind_by_margin:
            self._blind_by_margin[margin] = self.grid.touched_by(self.field.blind(margin))
        return self._blind_by_margin[margin]

    def _reaches(self, threshold: Threshold, counted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The weeds in cells around which the `counted` ones reach the threshold."""
        amounts, cell = threshold.amounts(self.weeds), self._cell
        counted = counted & (cell >= 0) & np.isfinite(amounts)
        totals = np.bincount(cell[counted], amounts[counted], math.prod(self.grid.shape))
        window_m2 = QUADRAT_M2 if threshold.by_cover else FEWEST_WEEDS / threshold.amount
        cells, which = np.unique(cell.clip(0), return_inverse=True)
        spare = totals.reshape(self.grid.shape) - threshold.amount * self._seen_areas * ROUNDING
        dense = self.grid.sums_around(spare, cells, window_m2) >= 0
        return np.asarray((dense[which] & (cell >= 0)) | np.isnan(amounts))


def with_mats(weeds: Plants, covering: NDArray[np.bool_], plane: Plane) -> Plants:
    """The weeds, with those `matted` that are large, or stand where weeds cover the ground."""
    side = SQUARE_MM / 1000
    x, y = plane.to_metres(weeds.longitude, weeds.latitude)
    areas, matted = np.nan_to_num(weeds.cover_cm2) * covering, weeds.patch | weeds.has_patches
    # Squares that overlap by half, so that a mat's edge is found wherever it runs.
    for across, along in np.ndindex(2, 2):
        keys = np.floor(x / side + across / 2) * 2**26 + np.floor(y / side + along / 2)
        square = np.unique(keys, return_inverse=True)[1]
        matted |= np.bincount(square, areas)[square] >= MAT_COVER * side**2 * 10_000
    return weeds.with_columns(matted=matted)


def worth_spraying(weeds: Plants, name: str, options: SprayOptions) -> NDArray[np.bool_]:
    """The weeds of a map that are large and sure enough. What is not known counts as enough."""
    small = (weeds.radius_m > 0) & (200 * weeds.radius_m < options.min_size)
    doubtful = weeds.confidence.round(3) < np.float32(options.min_confidence)
    return np.asarray(options.are_judged(name, weeds) & (weeds.patch | ~(small | doubtful)))
