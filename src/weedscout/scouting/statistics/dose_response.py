"""The log-logistic curve of weeds against dose, and the doses that give so much control."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit, fdtrc, kl_div, logit

from weedscout.geo.tangent_plane import Floats
from weedscout.scouting.statistics.anova import LEAST_DF, Indices, UntestableError
from weedscout.scouting.statistics.means import ALPHA, Estimate, student

STEEPEST = 20.0
HIGHEST_FLOOR = 0.2
"""If more of the weeds outlive every dose, none gives anything like 90% control."""
TAIL = 0.1
WIDEST = 100
"""An interval whose ends are further apart than this factor tells nothing."""


@dataclass(frozen=True, eq=False)
class Curve:
    """It falls from `upper` at dose 0 to the share `floor` of that."""

    upper: float
    slope: float
    ed50: float
    floor: float
    covariance: Floats
    """Of the logarithms of `ed50` and `slope`."""
    df: int
    tested: Floats
    """The doses but 0, in order."""

    def at(self, dose: Floats) -> Floats:
        """The weeds that are expected in an average block."""
        return self.upper * _left(dose, np.log(self.ed50), np.log(self.slope), self.floor)

    def effective_dose(self, percent: float) -> Estimate:
        """The dose at which the curve has made so much of its fall. It never extrapolates."""
        if self.floor > HIGHEST_FLOOR and percent > 100 * (1 - self.floor):
            raise UntestableError(f"control levels off at {1 - self.floor:.0%}")
        shift = logit(percent / 100) / self.slope
        middle, (lowest, highest) = np.log(self.ed50) + shift, self.tested[[0, -1]]
        if middle > np.log(highest):
            raise UntestableError(f"it lies above the highest dose, {highest:g}")
        if middle < np.log(lowest):
            raise UntestableError(f"it lies below the lowest dose, {lowest:g}")
        gradient = np.array([1, -shift])
        reach = student(self.df) * np.sqrt(max(0, gradient @ self.covariance @ gradient))
        if 2 * reach > np.log(WIDEST) or self.slope > 0.99 * STEEPEST:
            raise UntestableError("too few doses give partial control to fix it")
        return Estimate(*np.exp(middle + np.array([0, -reach, reach])).tolist())


def fit_curve(dose: Floats, values: Floats, block: Indices, size: Floats) -> Curve:
    """By quasi-likelihood, with a variance that grows as the mean does, and a level for each block.

    A plot's value is in proportion to its `size`. The curve falls to a floor, as a few weeds
    are false, or out of the spray's reach. That is zero if the doses end too soon to show it.
    """
    tested = np.unique(dose[dose > 0])
    if not values[dose == 0].any():
        raise UntestableError("there are no weeds at dose 0" if 0 in dose else "it takes a dose 0")
    if len(tested) < 3:
        raise UntestableError("it takes three doses besides 0")
    has_weeds = np.bincount(block, values)[block] > 0
    dose, values, size = (each[has_weeds] for each in (dose, values, size))
    block = np.unique(block[has_weeds], return_inverse=True)[1]
    if any(len(set(dose[block == each])) < 3 for each in set(block)):
        block = 0 * block
    blocks = int(block.max()) + 1
    if (df := len(values) - blocks - 2) < LEAST_DF:
        raise UntestableError("there are too few replicates")
    # The fit is then the same in any unit.
    unit = values.mean()
    values = values / unit

    def levels(left: Floats) -> Floats:
        return np.bincount(block, values) / np.bincount(block, size * left)

    def expected(terms: Floats) -> Floats:
        left = _left(dose, *terms)
        return levels(left)[block] * size * left

    def residuals(terms: Floats) -> Floats:
        mean = expected(terms)
        return np.sign(values - mean) * np.sqrt(2 * kl_div(values, mean).clip(0))

    def best(*floor: float) -> tuple[Floats, float, float]:
        """The terms, their deviance, and the dispersion."""
        logs, count = np.log(tested), 2 + len(floor)
        lows, highs = [logs[0] - 7, np.log(0.1), 0], [logs[-1] + 7, np.log(STEEPEST), 0.99]
        starts = ([each, np.log(2), *floor] for each in np.quantile(logs, [0.2, 0.5, 0.8]))
        fits = (least_squares(residuals, s, bounds=(lows[:count], highs[:count])) for s in starts)
        found = min(fits, key=lambda each: each.cost)
        mean = expected(found.x)
        pearson = ((values - mean) ** 2 / mean).sum() / (df - len(floor))
        return found.x, 2 * found.cost, max(pearson, 1e-12)

    terms, deviance, dispersion = best()
    if len(tested) > 3 and df > LEAST_DF:
        floored = best(0.05)
        # Left to a test alone, a low floor is often missed, and then stretches the ED90.
        shows_tail = _left(tested[-1:], *terms)[0] < TAIL
        if shows_tail or fdtrc(1, df - 1, max(0, deviance - floored[1]) / floored[2]) < ALPHA:
            (terms, deviance, dispersion), df = floored, df - 1
    flat = 2 * kl_div(values, levels(np.ones(len(dose)))[block] * size).sum()
    if fdtrc(len(terms), df, max(0, flat - deviance) / len(terms) / dispersion) >= ALPHA:
        raise UntestableError("the plants do not clearly fall with the dose")

    # The derivatives of the logarithm of each expected value, by each term and each block's level.
    steps = 1e-6 * np.eye(len(terms))
    slopes = [np.log(_left(dose, *terms + each) / _left(dose, *terms)) / 1e-6 for each in steps]
    design = np.column_stack([*slopes, np.eye(blocks)[block]])
    information = design.T @ (design * expected(terms)[:, None])
    covariance = dispersion * np.linalg.inv(information + 1e-12 * np.eye(len(information)))
    upper, (ed50, slope) = unit * levels(_left(dose, *terms)).mean(), np.exp(terms[:2])
    return Curve(upper, slope, ed50, round(terms[2:].sum(), 6), covariance[:2, :2], df, tested)


def _left(dose: Floats, log_ed50: float, log_slope: float, floor: float = 0) -> Floats:
    """The share of the weeds that is left."""
    fall = expit(np.exp(log_slope) * (log_ed50 - np.log(np.where(dose > 0, dose, 1))))
    return np.maximum(floor + (1 - floor) * np.where(dose > 0, fall, 1), 1e-12)
