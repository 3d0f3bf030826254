"""Sampled flights: the density between photos, by Gaussian-process regression (kriging).

1. Each photo gives a density, by count or by cover. Photos that overlap are one sample.
2. A Gaussian process is fitted to the logarithm of the densities.
3. Ground is sprayed where a photo taken there would reach the threshold with a `CHANCE` of 20%.
4. Each photo is then left out, and predicted from the others. If that leaves too many of the
   weedy photos unsprayed, the chance is lowered until it does not. So photos that are too far
   apart cost saving, and not control.
5. The ground of failed photos is sprayed too, and so is ground far from any photo.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.linalg import cho_solve

from weedscout.core.plants import Plants
from weedscout.geo.cells import CellGrid, Cells, in_metres
from weedscout.geo.field import Field
from weedscout.geo.options import Threshold
from weedscout.geo.polygons import polygons_of
from weedscout.geo.survey import MapError, Missed
from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice

if TYPE_CHECKING:
    from sklearn.gaussian_process import GaussianProcessRegressor

CHANCE = 0.2
"""Ground is sprayed if a photo taken there is at least this likely to reach the threshold."""
WEEDS_MISSED, PHOTOS_MISSED = 0.15, 0.02
"""The chance is lowered until cross-validation misses no more than one of these shares."""
FEWEST_SAMPLES, MOST_SAMPLES = 12, 3000
MOST_FITTED = 300
LONGEST_SAMPLE_M = 40
NEAR_SPACINGS, NEAR_M = 0.75, 50
"""No point of a square grid is 0.71 spacings from a photo, so only a gap in it is not near."""
SEEDLING_CM2 = 5
STEPS_A_SPACING, MOST_STEPS = 6, 200
_PREDICTED_AT_ONCE = 2000
_TIE = 0.02
"""Spreads. A flat estimate must not be split by its ripples."""


@dataclass(frozen=True, eq=False)
class Samples:
    """The separate pieces of surveyed ground, in the metres of the field's plane."""

    field: Field
    polygons: NDArray[np.object_]
    places: Floats
    spacing_m: float

    @classmethod
    def of(cls, field: Field) -> "Samples":
        """Photos that overlap are one sample, and strips of them are cut up."""
        polygons = np.concatenate([[], *map(_cut_up, polygons_of(field.surveyed))])
        areas = shapely.area(polygons)
        # A sliver that the boundary leaves of a photo would give a wild density.
        polygons = polygons[areas >= np.median(areas) / 10]
        if not FEWEST_SAMPLES <= len(polygons) <= MOST_SAMPLES:
            text = (
                "{option.sampled} takes {fewest} to {most:,} separate photos in the field, "
                "and this flight has {count:,}"
            )
            counts = {"fewest": FEWEST_SAMPLES, "most": MOST_SAMPLES, "count": len(polygons)}
            raise MapError(Notice("sample_count", text, "", **counts))
        centres = shapely.centroid(polygons)
        gaps = shapely.STRtree(centres).query_nearest(
            centres, return_distance=True, exclusive=True, all_matches=False
        )[1]
        return cls(field, polygons, shapely.get_coordinates(centres), float(np.median(gaps)))

    @property
    def near_m(self) -> float:
        """How far from a photo the estimate is trusted."""
        return min(NEAR_SPACINGS * self.spacing_m, NEAR_M)

    def estimated_field(self, missed: Sequence[Missed]) -> Field:
        """The field in which only failed photos, and ground far from any other, are unsurveyed."""
        field = self.field
        near = shapely.union_all(shapely.buffer(self.polygons, self.near_m))
        lost = in_metres(polygons_of(np.array([each.ground for each in missed])), field.plane)
        trusted = near - shapely.union_all(shapely.make_valid(lost))
        unsurveyed = polygons_of(field.unsurveyed - trusted)
        return replace(field, unsurveyed=shapely.MultiPolygon(list(unsurveyed)))

    def estimate(self, weeds: Plants, threshold: Threshold) -> "Estimate":
        """From the weeds of one map, in the measure of its threshold."""
        points = shapely.points(*self.field.plane.to_metres(weeds.longitude, weeds.latitude))
        weed, sample = shapely.STRtree(self.polygons).query(points, "within")
        one_weed = SEEDLING_CM2 / 100 if threshold.by_cover else 1
        amounts = np.nan_to_num(threshold.amounts(weeds), nan=one_weed)
        areas = shapely.area(self.polygons)
        measured = np.bincount(sample, amounts[weed], len(areas)) / areas
        return Estimate(self, measured, one_weed / float(np.median(areas)))


@dataclass(frozen=True)
class Validation:
    """How well each photo is predicted from the others, in the measure of the threshold."""

    photos: int
    threshold: float
    chance: float
    """Of reaching the threshold, from which ground is sprayed."""
    mean: float
    mean_error: float
    flat_error: float
    """The mean error of taking the photos' median for the whole field."""
    photos_over: int
    photos_over_sprayed: int


class Estimate:
    """The logarithm of the density over a field, as a mean and a spread on a coarse `lattice`."""

    def __init__(self, samples: Samples, measured: Floats, least: float) -> None:
        """`least` is the density of one weed in a photo."""
        self.places, self.measured, self.least = samples.places, measured, least
        logs = np.log(measured + least)
        centre, process = logs.mean(), _fitted(samples, logs - logs.mean())
        left, bottom, right, top = bounds = samples.field.outline.bounds
        longest = max(right - left, top - bottom)
        step = max(samples.spacing_m / STEPS_A_SPACING, longest / MOST_STEPS)
        self.lattice = CellGrid.over(samples.field.plane, bounds, (step, step))
        rows, columns = np.indices(self.lattice.shape).reshape(2, -1) + 0.5
        places = np.column_stack(self.lattice.corners(columns, rows))
        batches = np.array_split(places, math.ceil(len(places) / _PREDICTED_AT_ONCE))
        predicted = np.hstack([process.predict(each, return_std=True) for each in batches])
        mean, self._spread = predicted.reshape(2, *self.lattice.shape)
        self._mean = mean + centre
        # Leaving one out has a closed form (Rasmussen and Williams, 2006, equation 5.12).
        precision = np.diag(cho_solve((process.L_, True), np.eye(len(logs))))
        self._left_out = logs - process.alpha_ / precision, precision**-0.5

    @property
    def density(self) -> Floats:
        """The median estimate on the lattice."""
        return self._density(self._mean)

    def upper_density(self, threshold: Threshold) -> Floats:
        """The bound on the lattice that decides what is sprayed."""
        return self._density(self._mean + self._caution(threshold) * self._spread)

    def level(self, threshold: Threshold) -> float:
        """The density to spray from. Photos cannot tell less than one weed each from none."""
        return max(threshold.amount, self.least)

    def may_exceed(self, threshold: Threshold, grid: CellGrid) -> Cells:
        """The cells of a finer grid in which the density may well reach the threshold."""
        over = self.upper_density(threshold) >= self.level(threshold)
        x, y = grid.corners(*(np.arange(count) + 0.5 for count in grid.shape[::-1]))
        rows, columns = (
            ((along - start) // self.lattice.cell[0]).astype(int).clip(0, count - 1)
            for along, start, count in zip(
                (y, x), self.lattice.origin[::-1], self.lattice.shape, strict=True
            )
        )
        return np.asarray(over[np.ix_(rows, columns)])

    def validation(self, threshold: Threshold) -> Validation:
        """Leave out each photo in turn."""
        measured, caution = self.measured, self._caution(threshold)
        needed, _ = self._surprises(threshold)
        return Validation(
            photos=len(measured),
            threshold=self.level(threshold),
            chance=1 - NormalDist().cdf(caution),
            mean=float(measured.mean()),
            mean_error=float(abs(self._density(self._left_out[0]) - measured).mean()),
            flat_error=float(abs(np.median(measured) - measured).mean()),
            photos_over=len(needed),
            photos_over_sprayed=int((needed <= caution).sum()),
        )

    def _density(self, logs: Floats) -> Floats:
        return np.asarray((np.exp(logs) - self.least).clip(0))

    def _surprises(self, threshold: Threshold) -> tuple[Floats, Floats]:
        """The photos at the threshold, the least expected first.

        For each: how many spreads short of it the others put it, and what it shows.
        """
        (mean, spread), level = self._left_out, self.level(threshold)
        over = self.measured >= level * 0.99
        short = ((np.log(level + self.least) - mean) / spread)[over]
        order = np.argsort(-short)
        return short[order], self.measured[over][order]

    def _caution(self, threshold: Threshold) -> float:
        """How many spreads are added to the estimate.

        Where patches are smaller than the spacing, no photo foretells its neighbours. A fixed
        chance would then leave nearly all the weeds; this sprays nearly all the field.
        """
        short, weeds = self._surprises(threshold)
        by_weeds = int((np.cumsum(weeds) <= WEEDS_MISSED * weeds.sum()).sum())
        missed = max(by_weeds, int(PHOTOS_MISSED * len(self.measured)))
        return float((short[missed:] + _TIE).max(initial=NormalDist().inv_cdf(1 - CHANCE)))


def _fitted(samples: Samples, values: Floats) -> "GaussianProcessRegressor":
    """An exponential covariance with a nugget, by maximum likelihood."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    places, spacing = samples.places, samples.spacing_m
    patches = ConstantKernel(1, (1e-3, 100)) * Matern(spacing, (spacing / 2, 30 * spacing), nu=0.5)
    kernel = patches + WhiteKernel(0.1, (1e-2, 100))
    # The fit takes cubic time. Around the weediest photo the spread errs on the safe side.
    around = np.argsort(np.hypot(*(places - places[values.argmax()]).T))[:MOST_FITTED]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a clean field ends on the bounds
        kernel = GaussianProcessRegressor(kernel).fit(places[around], values[around]).kernel_
    return GaussianProcessRegressor(kernel, optimizer=None).fit(places, values)


def _cut_up(polygon: shapely.Polygon) -> NDArray[np.object_]:
    left, bottom, right, top = polygon.bounds
    xs, ys = (
        np.linspace(low, high, math.ceil((high - low) / LONGEST_SAMPLE_M) + 1)
        for low, high in ((left, right), (bottom, top))
    )
    boxes = shapely.box(xs[:-1], ys[:-1, None], xs[1:], ys[1:, None])
    return polygons_of(shapely.intersection(polygon, boxes.ravel()))
