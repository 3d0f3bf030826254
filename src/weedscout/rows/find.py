"""Finding rows among some points: the stems of plants, or the peaks of their cover.

1. Straight rows are fitted in overlapping windows; in a photo they may converge. Their evidence is
   how much likelier the points are as rows than as scattered plants.
2. Cover is blurred at several scales, and the one with the clearest rows is kept.
3. The rows' parts are joined from window to window, and a curve is fitted through each row.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress, product

import numpy as np
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.core.runs import Runs
from weedscout.rows.comb import combed
from weedscout.rows.curves import WINDOW, curves_through
from weedscout.rows.hypotheses import Indices, RowHypothesis, fit_rows
from weedscout.rows.lines import NO_LINES, RowLines, Size
from weedscout.rows.peaks import (
    BLUR_CELLS,
    DensityPeaks,
    Floats,
    cover_of,
    usual_strength,
    weighted_median,
)

_SCALE_STEP = 1.5
_SAMPLED_WINDOWS = 3
_PHOTO_CELLS = 400
_MOSAIC_CELL_MM = 30
_COARSEST_BLUR_MM = 160
_HINT, USABLE, FAINT, CLEAR, SURE, _BEYOND_DOUBT = 0.5, 3.0, 5.0, 7.0, 21.0, 40.0
"""Levels of evidence. Close-ups without rows seldom reach `CLEAR`."""
MANY_ROWS = 4
_DENSE = 0.55
_BLURS_PER_PLANT = 4

_Fit = tuple[Indices, RowHypothesis]
"""The indices of the peaks in a window, and their rows."""


def rows_through_stems(plants: Plants, size: Size, mm_per_px: float | None = None) -> RowLines:
    """The rows of plants that stand apart, in a photo or, given its resolution, an orthomosaic.

    A handful of plants is enough to place them: their `evidence` says how far to believe them.
    """
    # A few stretches that have closed must not set the scale for all.
    weights = plants.area_px.clip(max=np.sort(plants.area_px)[len(plants) * 9 // 10])
    usual = weighted_median(np.maximum(plants.width, plants.height), weights)
    finest, coarsest = max(size) * BLUR_CELLS / _PHOTO_CELLS, max(size) / 20
    if mm_per_px:
        finest, coarsest = BLUR_CELLS * _MOSAIC_CELL_MM / mm_per_px, _COARSEST_BLUR_MM / mm_per_px
    blur = min(max(usual / _BLURS_PER_PLANT, finest), coarsest)
    stems = np.column_stack([plants.stem_x, plants.stem_y]).clip(0, size)
    search = _Search(CLEAR if mm_per_px else _HINT, is_photo=not mm_per_px, fewest=4)

    def at(unit: float) -> _Windows:
        peaks = DensityPeaks(stems / unit, np.cbrt(plants.area_px), np.divide(size, unit), unit)
        return _Windows(peaks, search)

    # Stems lie closer to their row than the peaks of the cover, by which `blur` is defined.
    lines = replace((windows := at(blur)).lines(np.ones(2)), blur=min(_SCALE_STEP * blur, coarsest))
    if lines.evidence < CLEAR and windows.is_single and len(plants) > 4:
        # The stems of a few plants may line up far more exactly than their leaves.
        finer = at(blur / _SCALE_STEP)
        if finer.clarity() and finer.runs_like(windows):
            return replace(lines, evidence=max(lines.evidence, finer.evidence))
    return lines


def rows_in_photo(runs: Runs, grid: Size, plants: Plants, size: Size) -> RowLines:
    """The rows in the cover of the runs on a working grid, in the pixels of a photo."""
    side = max(1, round(max(grid) / _PHOTO_CELLS))
    cell = side * np.divide(size, grid)
    lengths = np.maximum(plants.width, plants.height)
    # A longer piece is a stretch of a closed row, or the one plant of a close-up.
    usual, longest = weighted_median(lengths, plants.area_px) / cell[0], max(grid) / side / 4.5
    # Where leaves could pass for rows, it takes several, and so much vegetation to fill them.
    in_large = lengths[lengths >= usual * cell[0] / 2].sum()
    is_much = in_large > MANY_ROWS * min(size) or plants.area_px.sum() > math.prod(size) / 4
    leaf_blur = min(usual, longest) / 7
    # One large patch may outweigh all the seedlings in the rows.
    finest = min(leaf_blur, weighted_median(lengths, lengths) / cell[0] / _BLURS_PER_PLANT)
    cover = cover_of([runs], grid, side)
    if plants.area_px.sum() > _DENSE * math.prod(size):
        cover = combed(cover, side**2)
    blurs = (0 if is_much else finest, max(grid) / side / 12)
    lines = _clearest(cover, blurs, _Search(_HINT, is_photo=True, leaf_blur=leaf_blur), cell)
    lines = without_slight(lines, plants, size)
    if usual <= longest or not len(lines):
        return lines
    # Large pieces that line up may be leaves, unless they cross the picture as hedges do.
    if max(math.dist(each[0], each[-1]) for each in lines.polylines()) < 0.6 * min(size):
        return replace(lines, evidence=min(lines.evidence, FAINT) / 2)
    return replace(lines, evidence=min(lines.evidence, FAINT)) if len(lines) < 2 else lines


def rows_in_mosaic(parts: Iterable[Runs], grid: Size, size: Size, mm_per_px: float) -> RowLines:
    """Likewise for a grid of known resolution, whose runs may come in any parts."""
    side = int(np.clip(round(_MOSAIC_CELL_MM / mm_per_px), 1, 255))
    cover = combed(cover_of(parts, grid, side), side**2)
    blurs = (0, _COARSEST_BLUR_MM / (side * mm_per_px))
    return _clearest(cover, blurs, _Search(CLEAR, is_photo=False), side * np.divide(size, grid))


def without_slight(lines: RowLines, plants: Plants, size: Size) -> RowLines:
    """Drop the lines that hold little beside the fullest: among few plants, small weeds line up."""
    if len(lines) < 2 or lines.evidence >= SURE:
        return lines
    row, _, off = lines.bearing(np.column_stack([plants.x, plants.y]))
    held = np.bincount(row - 1, plants.area_px * (off < 2 * lines.blur), len(lines))
    middles = np.array([each.mean(axis=0) for each in lines.polylines()])
    at_edge = np.minimum(middles, size - middles).min(axis=1) < 2 * lines.blur
    kept = held >= held.max() * np.where(at_edge, 0.08, 0.25)
    if kept.all():
        return lines
    return RowLines.of(list(compress(lines.polylines(), kept)), lines.blur, lines.evidence)


@dataclass(frozen=True)
class _Search:
    least_evidence: float
    is_photo: bool
    fewest: int = 5
    """Fewer points in a line may be luck, however exact the line."""
    leaf_blur: float = 0
    """At a finer blur than so many cells, the leaves of a plant look like rows."""


def _clearest(
    cover: NDArray[np.uint16], blurs: tuple[float, float], search: _Search, cell: Floats
) -> RowLines:
    """From the coarsest of the `blurs`, which is the cheapest, until the rows get less clear."""
    finest, coarsest = (max(1, each / BLUR_CELLS) for each in blurs)
    first = int(math.log(min(coarsest, *cover.shape), _SCALE_STEP))
    best, most = None, 0.0
    for step in range(first, math.ceil(math.log(finest, _SCALE_STEP)) - 1, -1):
        windows = _Windows(DensityPeaks.of(cover, _SCALE_STEP**step), search)
        if (clarity := windows.clarity()) > most:
            best, most = windows, clarity
        elif search.is_photo and best and best.evidence >= SURE and best.is_single:
            break
    return best.lines(cell) if best else NO_LINES


class _Windows:
    """Windows over the peaks of one scale. Each overlaps its neighbours by half or more."""

    def __init__(self, peaks: DensityPeaks, search: _Search) -> None:
        self.peaks, self._search = peaks, search
        halves = np.maximum(2, np.ceil(2 * peaks.size / WINDOW - 0.5)).astype(int)
        self._half = peaks.size / halves
        column, row = np.minimum(peaks.places // self._half, halves - 1).astype(int).T
        self._columns, rows = halves.tolist()
        block = row * self._columns + column
        self._order = np.argsort(block, kind="stable")
        self._starts = np.searchsorted(block[self._order], np.arange(rows * self._columns + 1))
        filled = np.sqrt(self._starts[1:] - self._starts[:-1]).reshape(rows, -1)
        self._filled = filled[:-1, :-1] + filled[:-1, 1:] + filled[1:, :-1] + filled[1:, 1:]
        self._least_usual = 0.5 * usual_strength(peaks.strength)
        self._fits: dict[tuple[int, int], _Fit | None] = {}
        could_be_leaves = peaks.unit < search.leaf_blur
        self._least_rows = MANY_ROWS if could_be_leaves else 1
        self._least = _BEYOND_DOUBT if could_be_leaves else search.least_evidence
        if not self.is_single:  # of many windows, some are lucky
            self._least = max(self._least, CLEAR + math.log(self._filled.size))

    @property
    def is_single(self) -> bool:
        """Whether one window holds the whole picture."""
        return self._filled.size == 1

    def runs_like(self, other: "_Windows") -> bool:
        """Whether the first window of each shows rows, and those run the same way."""
        return _run_alike(self._fitted(0, 0), other._fitted(0, 0))

    @property
    def evidence(self) -> float:
        """The most of the windows that were fitted so far."""
        return max((fit.evidence for _, fit in filter(None, self._fits.values())), default=0.0)

    def clarity(self) -> float:
        """How clearly this scale shows rows, in a sample of the windows that have plants."""
        places = np.argwhere(self._filled >= 0.5 * self._filled.max()).tolist()
        count = min(len(places), max(_SAMPLED_WINDOWS, len(places) // 20))
        total, failures = 0.0, 0
        for index in range(count):
            if found := self._fitted(*places[int((index + 0.5) * len(places) / count)]):
                total += found[1].evidence / found[1].votes.sum() ** 0.5
            elif self._search.is_photo and 2 * (failures := failures + 1) > count:
                return 0.0
        return total / count

    def lines(self, cell: Floats) -> RowLines:
        """The rows of all windows, given the size of a cell in pixels."""
        windows = product(*map(range, self._filled.shape))
        needed = (each for each in windows if not self._is_spanned(*each))
        fits = list(filter(None, (self._fitted(*each) for each in needed)))
        if not fits:
            return NO_LINES
        spacing = _spacing([fit for _, fit in fits]) if self.evidence >= SURE else None
        parts = [(own, fit.segments(spacing)) for own, fit in fits]
        curves = curves_through(self.peaks, [s._replace(point=own[s.point]) for own, s in parts])
        unit = self.peaks.unit * cell
        return RowLines.of([each * unit for each in curves], float(unit[0]), self.evidence)

    def _is_spanned(self, row: int, column: int) -> bool:
        """Every second window adds nothing where the four that overlap it show the same rows."""
        rows, columns = self._filled.shape
        if (row + column) % 2 == 0 or not (0 < row < rows - 1 and 0 < column < columns - 1):
            return False
        around = ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1))
        return _run_alike(*(self._fitted(*each) for each in around))

    def _fitted(self, row: int, column: int) -> _Fit | None:
        if (row, column) not in self._fits:
            self._fits[row, column] = self._fit(row, column)
        return self._fits[row, column]

    def _fit(self, row: int, column: int) -> _Fit | None:
        """The peaks of a window and their rows, if those are to be believed."""
        firsts = ((row + down) * self._columns + column for down in (0, 1))
        own = np.concatenate(
            [self._order[self._starts[first] : self._starts[first + 2]] for first in firsts]
        )
        places = self.peaks.places[own] - self._half * (column + 1, row + 1)
        strength = self.peaks.strength[own]
        votes = np.minimum(1, strength / max(usual_strength(strength), self._least_usual))
        fit = fit_rows(places, votes, 2 * self._half, slanted=self._search.is_photo)
        if fit is None or fit.evidence < self._least + 0.04 * votes.sum():
            return None
        fullest = fit.fullest
        if len(fit.strong) < self._least_rows or fullest < (3 if self._least == _HINT else 5):
            return None
        most = math.inf if fullest >= self._search.fewest else FAINT
        return own, replace(fit, evidence=min(fit.evidence, most))


def _run_alike(*fits: _Fit | None) -> bool:
    headings = [each[1].heading if each else math.nan for each in fits]
    return all(abs(math.sin(each - headings[0])) < 0.15 for each in headings)


def _spacing(fits: list[RowHypothesis]) -> float | None:
    """The distance between neighbouring rows, if most full rows lie a multiple of it apart."""
    apart = np.concatenate([np.diff(fit.strong) for fit in fits])
    apart = apart[:: 1 + len(apart) // 200]
    if len(apart) < MANY_ROWS - 1:
        return None
    steps = np.rint(apart / apart[:, None]).clip(1)
    agree = abs(apart / apart[:, None] - steps) < 0.2
    is_common = (agree & (steps == 1)).sum(axis=1) >= max(2, len(apart) / 5)
    support = is_common * agree.mean(axis=1)
    best = int(support.argmax())
    fitting = agree[best]
    return float(apart @ fitting / (steps[best] @ fitting)) if support[best] > 0.7 else None
