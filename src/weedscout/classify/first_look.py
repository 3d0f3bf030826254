"""Whether a picture's rows hold maize, or were plainly sown with another crop.

Weeds that fill old rows look just like a sown crop. They too are taken for one, since a missed weed
costs less than a sprayed field.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.classify.evidence import Evidence
from weedscout.classify.head import Features
from weedscout.classify.settings import Calibration
from weedscout.rows.find import CLEAR, MANY_ROWS

Flags = NDArray[np.bool_]

_MAIZE_ROWS = 0.4
"""The share of the area in rows of maize that looks like it, at the least."""
_HARDLY_MAIZE = 0.15
_IN_ROWS = 0.6
"""Sown rows hold this share of what grows among them."""
_FEWEST_STRETCHES = 2


@dataclass(frozen=True, eq=False)
class FirstLook:
    """What both learning a field and classing its pictures start from."""

    evidence: Evidence
    calibration: Calibration

    @cached_property
    def features(self) -> Features:
        """Those of each plant."""
        return Features.of(self.evidence, self.calibration)

    @cached_property
    def shows_maize(self) -> bool:
        """Whether much of what grows in the picture, or in its rows, looks like maize."""
        position, is_maize = self.evidence.position, self._is_maize
        if position.in_canopy.any():
            # Real weeds first fill the ground between the rows. Miscalled crop is on them too.
            on, between = (position.in_canopy & each for each in (position.is_on, ~position.is_on))
            usual = np.clip(self.share(~is_maize, between) / 1.5, 0.03, 1 - _IN_ROWS)
            return bool(self.share(~is_maize, on if on.any() else between) <= usual)
        counted = (position.row > 0) | (self.evidence.lines.evidence < CLEAR)
        return self.share(is_maize, counted) >= _MAIZE_ROWS

    @cached_property
    def in_other_crop(self) -> Flags:
        """The plants on ground that was plainly sown with something other than maize."""
        lines, position = self.evidence.lines, self.evidence.position
        among = position.among_rows | position.in_canopy
        if lines.spacing is None or lines.evidence < 2 * CLEAR or not lines.are_even:
            return np.zeros_like(among)
        if lines.length * lines.spacing < 0.1 * self.evidence.plants.area_px.sum():
            return np.zeros_like(among)  # a streak in a wide mat
        if self.shows_maize:
            return self._in_strip(among)
        return among & (self.share(position.row > 0, among) > _IN_ROWS)

    def share(self, chosen: Flags, of: Flags | np.bool_ = np.True_) -> float:
        """By area."""
        area = self.evidence.plants.area_px * of
        return float(area[chosen].sum() / max(1, area.sum()))

    @property
    def _is_maize(self) -> Flags:
        return self.features.logits[:, 0] > 0

    def _in_strip(self, among: Flags) -> Flags:
        """In maize each stretch of row is judged by itself, so a strip of another crop shows."""
        lines, plants, position = self.evidence.lines, self.evidence.plants, self.evidence.position
        if len(lines) < MANY_ROWS or not (among & self._is_maize).any():
            return np.zeros_like(among)
        area, stretch = plants.area_px, position.stretch
        held, grown, maize = (
            np.bincount(stretch, area * each)
            for each in (position.row > 0, among, among & self._is_maize)
        )
        # Against the field's usual maize, which may be small beside the weeds between its rows.
        usual = np.quantile(maize, 0.5, weights=maize, method="inverted_cdf")
        is_other = (maize < _HARDLY_MAIZE * usual) & (held > _IN_ROWS * grown) & (held > usual / 4)
        # One stretch alone may be a patch of weeds where the maize failed.
        sums = np.column_stack([np.bincount(stretch, area * at) for at in plants.centroids.T])
        middles = (sums / np.maximum(1, np.bincount(stretch, area))[:, None])[is_other]
        beside = scipy.spatial.KDTree(middles).query_ball_point(
            middles, 1.2 * lines.stretch_length, return_length=True
        )
        is_other[is_other] = beside >= _FEWEST_STRETCHES
        return np.asarray(is_other[stretch] & among)
