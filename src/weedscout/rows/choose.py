"""Which points the rows are drawn through.

The stems of the plants that look like maize come first: they are few, and they line up exactly.
Where they do not explain the picture, as in another crop or in rows that have closed, the cover of
all the vegetation is searched. Weeds line up too, between band-sprayed rows or by chance, so where
the two searches disagree the maize wins. In a photo that still shows no clear rows, the plants that
are likeliest to be any crop get a search of their own.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.core.runs import Runs
from weedscout.rows.find import (
    CLEAR,
    USABLE,
    rows_in_mosaic,
    rows_in_photo,
    rows_through_stems,
    without_slight,
)
from weedscout.rows.lines import NO_LINES, RowLines, Size
from weedscout.rows.peaks import weighted_median

Flags = NDArray[np.bool_]

_FEWEST, _FEWEST_STEMS = 5, 3
_OPEN = 0.3
"""Under this cover, the stems can be seen."""
_STRAY = 0.03
"""So much of the vegetation may grow where no rows were found."""
_BY_CHANCE = 0.02
"""Beside the rows of another crop, grasses that pass for maize line up for this share of them."""
_MOST_ASTRAY = 0.4
"""Rows that leave more of the crop between them are rows of something else."""
_NO_CROP, _MUCH_CROP = 0.05, 0.4
"""Shares of a row's vegetation."""
_BESIDE = 0.7
"""Further from the crop's rows than this many spacings, another crop may have been sown."""
_SECOND_TRY = 0.7
"""A second search gives chance a second try, so its evidence counts for less."""
_STANDS_OUT = 0.8
"""In standard deviations of size and of the logit of crop, added."""


def find_rows(
    plants: Plants,
    crop_logit: NDArray[np.float64],
    runs: Callable[[], Iterable[Runs]],
    grid: Size,
    size: Size,
    mm_per_px: float | None = None,
) -> RowLines:
    """The rows of a photo or, given the resolution of its `grid`, of an orthomosaic.

    `runs` gives the pixels of the plants, in any parts.
    """

    def through(chosen: Flags) -> RowLines:
        if chosen.sum() < _FEWEST_STEMS:
            return NO_LINES
        return rows_through_stems(plants[chosen], size, mm_per_px and mm_per_px * grid[0] / size[0])

    if not len(plants):
        return NO_LINES
    is_crop, area = crop_logit > 0, plants.area_px
    is_open = area.sum() < _OPEN * math.prod(size)
    sown = through(is_crop)
    if is_open and area[is_crop].sum() > area.sum() / 2 and _tell_all(sown, plants, is_crop):
        return sown

    if mm_per_px:
        lines = rows_in_mosaic(runs(), grid, size, mm_per_px)
    else:
        lines = rows_in_photo(Runs.join(list(runs())), grid, plants, size)
    if USABLE <= sown.evidence < lines.evidence and _lie_on(sown, lines):
        sown = replace(sown, evidence=lines.evidence)
    if lines.evidence >= CLEAR and sown.length < _BY_CHANCE * lines.length:
        return lines
    if is_crop.sum() >= _FEWEST and sown.evidence >= max(USABLE, min(CLEAR, lines.evidence)):
        is_better = lines.evidence < CLEAR or not _follow(lines, plants, is_crop)
        return _with_rows_elsewhere(sown, lines) if is_better else lines
    if lines.evidence >= CLEAR or mm_per_px or len(plants) < _FEWEST:
        return lines
    traits = np.array([np.log(area), crop_logit.clip(-4, 4)])
    standing = (traits - traits.mean(axis=1)[:, None]) / (traits.std(axis=1)[:, None] + 0.1)
    is_large = area > weighted_median(area, area) / 2
    likeliest = through(is_large & (standing.sum(axis=0) > _STANDS_OUT))
    second = without_slight(likeliest, plants, size)
    second = replace(second, evidence=_SECOND_TRY * second.evidence)
    return max(lines, second, key=lambda each: each.evidence)


def _tell_all(sown: RowLines, plants: Plants, is_crop: Flags) -> bool:
    """Whether the rows through the crop's stems leave nothing for a search of the cover."""
    area = plants.area_px
    if sown.evidence < CLEAR:  # a few large plants show no more in their cover
        return len(sown) == 1 and area[is_crop].sum() < 2 * _FEWEST * area[is_crop].max()
    off = sown.bearing(plants.centroids).off
    if sown.spacing is None:  # the crop beside a lone row may be a second one
        return bool((off[is_crop] > 6 * sown.blur).sum() < _FEWEST_STEMS)
    return bool(area[off > _BESIDE * sown.spacing].sum() < _STRAY * area.sum())


def _follow(lines: RowLines, plants: Plants, is_crop: Flags) -> bool:
    """Whether the crop stands in the lines, and no lines of weeds lie among its rows."""
    if not len(lines):
        return False
    row, _, off = lines.bearing(plants.centroids)
    is_on = off < (lines.spacing / 4 if lines.spacing else 3 * lines.blur)
    if np.average(is_on[is_crop], weights=np.sqrt(plants.area_px[is_crop])) < 1 - _MOST_ASTRAY:
        return False
    held = plants.area_px * is_on
    crop = (np.bincount(row, held * is_crop) / np.maximum(1, np.bincount(row, held)))[1:]
    return bool((crop > _MUCH_CROP).sum() < 2 or crop.min() >= _NO_CROP)


def _lie_on(lines: RowLines, others: RowLines) -> bool:
    off = others.bearing(lines.spots).off
    return bool(np.median(off) < max(lines.blur, others.blur))


def _with_rows_elsewhere(sown: RowLines, lines: RowLines) -> RowLines:
    """The crop's rows, and those of some other lines that lie on ground of their own."""
    spacing = sown.spacing or lines.spacing
    if spacing is None or lines.evidence < CLEAR:
        return sown
    away = sown.bearing(lines.spots).off > _BESIDE * spacing
    row = lines.bearing(lines.spots).row - 1
    kept = np.bincount(row, away, len(lines)) > 0.8 * np.bincount(row, minlength=len(lines))
    added = list(compress(lines.polylines(), kept))
    return RowLines.of(sown.polylines() + added, sown.blur, sown.evidence)
