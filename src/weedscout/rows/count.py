"""The stand: the plants of each row, their spacing, the doubles and the gaps.

A row whose plants have grown into a hedge gets no count, but its length, cover and gaps.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.rows.gaps import are_alleys, sown_beyond
from weedscout.rows.lines import RowLines
from weedscout.rows.peaks import Floats
from weedscout.rows.sequence import Flags, Sequence, Usual
from weedscout.rows.tables import GAP_COLUMNS, ROW_COLUMNS, Rows, Table, filled

ToMetres = Callable[[Floats], Floats]
"""Takes rows of (x, y) in a picture to metres on level ground."""
IsSurveyed = Callable[[Floats], Flags]

DOUBLE = 0.5
GAP = 1.75
"""Neighbours are a double under, and have a gap over, so many times the usual spacing."""
CLOSED = 0.4
"""Where the crop covers this share of the ground, its plants cannot be told apart."""
_ALLEY = 2.5
_HEDGE_GAP_WIDTHS, _HEDGE_GAP_SPACINGS = 1.5, 0.4
"""A gap in a hedge is longer than both."""


class _Stretches(NamedTuple):
    """Parts of rows, which do not overlap."""

    row: NDArray[np.int32]
    along: Floats
    ends: Floats
    pixels: Floats
    metres: Floats

    def only(self, kept: Flags) -> "_Stretches":
        return _Stretches._make(column[kept] for column in self)

    def probes(self, *shares: float) -> list[Floats]:
        """The places so far from each one's start to its end."""
        return [self.ends[:, 0] + each * (self.ends[:, 1] - self.ends[:, 0]) for each in shares]


def count_stand(
    lines: RowLines,
    plants: Plants,
    to_metres: ToMetres | None = None,
    is_surveyed: IsSurveyed | None = None,
    usual: Usual | None = None,
) -> Rows:
    """Measure each row as far as it was sown, but for alleys and unseen ground.

    For some rows of a field, give the `usual` figures that the count of all found.
    """
    count = len(lines)
    courses = np.reshape([each[[0, -1]] for each in lines.polylines()], (-1, 2, 2))
    if not (count and (~plants.is_weed & (plants.row > 0)).any()):
        empty = filled(ROW_COLUMNS, courses, {"row": np.arange(1, count + 1), "plants": 0})
        return Rows(empty, Table(filled(GAP_COLUMNS, courses[:0], {})), lines)
    crop = Sequence.of(lines, plants, usual)
    measure = _Measure(lines, crop, to_metres, is_surveyed)
    steps, is_gap, bare, is_last = measure.between_plants()
    ends, hedges = measure.bare_ends(is_last), measure.hedges()
    sown, gaps = _joined(steps, ends, hedges), _joined(steps.only(is_gap), ends)

    row, first = np.unique(sown.row - 1, return_index=True)
    courses[row, 0], courses[row, 1] = sown.ends[first, 0], sown.ends[np.roll(first, -1) - 1, 1]
    measured = np.where(np.bincount(row, minlength=count), 1, np.nan)
    counted = np.where(crop.is_hedge, np.nan, measured)

    def total(parts: _Stretches, values: Any = None) -> Floats:
        return np.asarray(np.bincount(parts.row - 1, values, count) * measured, float)

    def ratio(some: Floats, whole: Floats) -> Floats:
        return some / np.where(whole > 0, whole, np.nan)

    number, relative = total(steps) * counted, measure.relative(steps)
    pixels, metres = total(sown, sown.pixels), total(sown, sown.metres)
    spread = ratio(total(steps, relative**2) * number, total(steps, relative) ** 2)
    variation = np.sqrt(np.maximum(0, spread - 1))
    spacing_cm = 100 * ratio(total(steps, steps.metres), number)
    lacking = total(steps, (relative - 1) * is_gap) + total(ends, measure.relative(ends))
    row_spacing = _row_spacing(lines.with_crop(plants)[0], to_metres)
    rows = {
        "row": np.arange(1, count + 1),
        "plants": np.where(crop.is_hedge, np.nan, np.bincount(crop.row - 1, minlength=count)),
        "doubles": total(steps, relative < DOUBLE) * counted,
        "gaps": total(gaps),
        "length_px": pixels,
        "spacing_px": ratio(total(steps, steps.pixels), number),
        "spacing_cv": variation,
        "gap_share": np.where(
            crop.is_hedge,
            ratio(total(gaps, gaps.pixels), pixels),
            ratio(lacking, total(sown, measure.relative(sown))),
        ),
        "length_m": metres,
        "spacing_cm": spacing_cm,
        "spacing_sd_cm": variation * spacing_cm,
        "plants_per_m": ratio(number, metres),
        "row_spacing_m": row_spacing,
        "plants_per_ha": 1e4 * ratio(number, metres) / row_spacing,
        "covered_share": (1 - ratio(total(steps, bare) + total(ends, ends.pixels), pixels)).clip(0),
    }
    # A gap at the end of a row has a plant at one side only.
    parts = (steps.only(is_gap), ends)
    missing = [np.rint(measure.relative(each)) - n for each, n in zip(parts, (1, 0), strict=True)]
    in_gaps = {
        "row": gaps.row,
        "missing": np.concatenate(missing)[_order(*parts)] * counted[gaps.row - 1],
        "length_px": gaps.pixels,
        "length_m": gaps.metres,
    }
    tables = filled(ROW_COLUMNS, courses, rows), Table(filled(GAP_COLUMNS, gaps.ends, in_gaps))
    return Rows(*tables, lines, measure.usual)


class _Measure:
    """Cuts the rows into stretches."""

    def __init__(
        self,
        lines: RowLines,
        crop: Sequence,
        to_metres: ToMetres | None,
        is_surveyed: IsSurveyed | None,
    ) -> None:
        self._lines, self._crop, self._to_metres = lines, crop, to_metres
        self._is_surveyed, self.usual = is_surveyed, crop.usual
        self._hedge_gap = max(
            _HEDGE_GAP_WIDTHS * crop.usual.hedge_width, _HEDGE_GAP_SPACINGS * (lines.spacing or 0)
        )

    def between_plants(self) -> tuple[_Stretches, Flags, Floats, Flags]:
        """The sown steps from one entry to the next, which are gaps, and their bare ground.

        The last array tells after which entries no such step follows.
        """
        crop = self._crop
        steps = self._stretches(crop.row, crop.last, np.maximum(crop.last, np.roll(crop.first, -1)))
        is_sown = np.isfinite(crop.bare) & np.isfinite(self._length(steps))
        if np.isnan(self.usual.step):
            known = self._length(steps)[is_sown & ~crop.is_hedge[crop.row - 1] & (steps.pixels > 0)]
            self.usual = self.usual._replace(step=float(np.median(known)) if len(known) else np.nan)
        relative = np.where(is_sown, self.relative(steps), 0)
        # Where the leaves meet, a plant is likelier hidden than missing.
        is_gap = (relative > GAP) & (crop.bare > 0)
        long = steps.only(is_gap)
        is_covered = np.zeros(len(is_gap), bool)
        is_covered[is_gap] = crop.is_under_crop(long.probes(0.5)[0])
        is_sown[is_gap] = self._are_seen(long.probes(0.25, 0.5, 0.75))
        is_gap &= ~is_covered
        is_sown &= ~are_alleys(self._lines, crop, is_gap & (relative > _ALLEY))
        bare = np.where(is_covered, 0, crop.bare)
        return steps.only(is_sown), is_gap[is_sown], bare[is_sown], ~is_sown

    def bare_ends(self, is_last: Flags) -> _Stretches:
        """The gaps before and after each run of plants, where the rows beside it go on."""
        crop, lines = self._crop, self._lines
        before, after = sown_beyond(lines, crop, is_last)
        row, start, end = crop.row[is_last], crop.first[np.roll(is_last, 1)], crop.last[is_last]
        ends = _joined(
            self._stretches(row, start - before, start), self._stretches(row, end, end + after)
        )
        ends = ends.only(self.relative(ends) > GAP)
        probes = ends.probes(0.1, 0.3, 0.5, 0.7, 0.9)
        is_bare = self._are_seen(probes)
        for places in probes:
            # The rows of a headland, or the rest of this row, may stand there.
            other = lines.bearing(places)
            is_bare &= (other.row == ends.row) | (other.off > 0.55 * (lines.spacing or 0))
            is_bare &= ~crop.is_under_crop(places)
        return ends.only(is_bare)

    def hedges(self) -> _Stretches:
        """What each piece of a hedge adds to the one before."""
        crop = self._crop
        start = np.where(np.roll(crop.bare, 1) > 0, crop.first, np.roll(crop.last, 1))
        own = crop.is_hedge[crop.row - 1]
        hedges = self._stretches(crop.row[own], start[own], crop.last[own])
        return hedges.only(np.isfinite(self._length(hedges)))

    def relative(self, parts: _Stretches) -> Floats:
        """In usual steps. In a hedge, `GAP` stands for its shortest gap."""
        in_hedge = self._crop.is_hedge[parts.row - 1]
        by_hedge = GAP * parts.pixels / self._hedge_gap
        return np.where(in_hedge, by_hedge, self._length(parts) / self.usual.step)

    def _length(self, parts: _Stretches) -> Floats:
        return parts.pixels if self._to_metres is None else parts.metres

    def _are_seen(self, probes: list[Floats]) -> Flags:
        seen = np.ones(len(probes[0]), bool)
        if self._is_surveyed:
            for places in probes:
                seen &= self._is_surveyed(places)
        return seen

    def _stretches(self, row: NDArray[np.int32], start: Floats, end: Floats) -> _Stretches:
        ends = [self._lines.place_of(row, each) for each in (start, end)]
        metres = np.full(len(row), np.nan)
        if self._to_metres and len(row):
            metres = np.hypot(*(self._to_metres(ends[1]) - self._to_metres(ends[0])).T)
        return _Stretches(row, (start + end) / 2, np.stack(ends, axis=1), end - start, metres)


def _order(*parts: _Stretches) -> NDArray[np.intp]:
    row, along = (np.concatenate([each[column] for each in parts]) for column in (0, 1))
    return np.lexsort((along, row))


def _joined(*parts: _Stretches) -> _Stretches:
    """Sorted by row, and then along it."""
    order = _order(*parts)
    return _Stretches._make(np.concatenate(each)[order] for each in zip(*parts, strict=True))


def _row_spacing(lines: RowLines, to_metres: ToMetres | None) -> float:
    """In metres. It is measured on the ground, where the rows of a slanted photo are parallel."""
    if to_metres is None:
        return np.nan
    corners = to_metres(lines.corners)
    known = np.isfinite(corners[:, 0])
    if not known.any():
        return np.nan
    corners, middle = corners[known], np.median(lines.corners[known], axis=0)
    blur = float(
        np.hypot(*np.diff(to_metres(middle + np.array([(0, 0), (lines.blur, 0)])), axis=0)[0])
    )
    on_ground = replace(lines, corners=corners, number=lines.number[known], blur=blur)
    return on_ground.mean_spacing or np.nan
