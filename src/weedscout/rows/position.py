"""What a plant's position says about it: which row it stands in, and how surely."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from weedscout.core.array_table import ArrayTable
from weedscout.core.plants import Plants
from weedscout.core.runs import Runs
from weedscout.rows.canopy import FEW_ROWS, in_canopy
from weedscout.rows.lines import RowLines, Size
from weedscout.rows.peaks import Floats, weighted_median

STRAYS = 0.03
"""The share of the crop's pieces that lie anywhere, such as loose leaves."""
_AWAY_FROM_ROWS = 0.5
"""The odds of the crop on ground where no rows were found."""
_HALF_BELIEVED = 4.0
"""Lines with this evidence are as likely luck as rows."""
_BAND_SHARE = 0.3
"""A closed row is denser than an even mat within this share of the spacing from its line."""


@dataclass(frozen=True, eq=False)
class Position(ArrayTable):
    """Arrays that follow a table of plants."""

    row: NDArray[np.int32]
    """The number of its row, or 0 between rows. All of a closed canopy has one."""
    is_on: NDArray[np.bool_]
    """Whether it stands on the line of its row."""
    log_odds: NDArray[np.float32]
    """How much likelier the crop is than a weed to stand just there."""
    among_rows: NDArray[np.bool_]
    """False on ground where no rows were found, such as a verge."""
    in_canopy: NDArray[np.bool_]
    stretch: NDArray[np.int32]
    """Plants in and beside one short part of a row share this number."""

    @classmethod
    def nowhere(cls, count: int) -> Self:
        """For so many plants in a picture without rows."""
        zeros, no = np.zeros(count, np.int32), np.zeros(count, bool)
        return cls(zeros, no, np.zeros(count, np.float32), no, no, zeros)


def position_of(
    lines: RowLines,
    plants: Plants,
    runs: Callable[[], Iterable[Runs]],
    grid: Size,
    size: Size,
    mm_per_px: float | None = None,
) -> Position:
    """`runs` gives the plants' runs, labelled from 1, on a `grid` over a picture of some `size`."""
    if not len(lines):
        return Position.nowhere(len(plants))
    nearest, along, off = lines.bearing(np.column_stack([plants.stem_x, plants.stem_y]))
    off = np.minimum(off, lines.bearing(plants.centroids).off + 0.2 * lines.blur)
    spacing = lines.spacing or 12 * lines.blur
    length = np.maximum(plants.width, plants.height)
    is_band = lines.is_band(plants)
    sown = (off < min(2 * lines.blur, spacing / 2)) & ~is_band
    usual = 1.5 * weighted_median(off[sown], plants.area_px[sown]) if sown.any() else lines.blur
    scatter = np.clip(np.maximum(usual, 0.15 * length), 0.3 * lines.blur, spacing / 6)
    if is_band.any():
        # The middle of a band says nothing: it may bend, or have grown into the next.
        px = np.divide(size, grid)
        on, between, elsewhere = _cover_by_place(lines, is_band, runs(), px, spacing)
        follows = (on > 2.1 * _BAND_SHARE * (on + between)) & (on + between > elsewhere)
        off = np.where(is_band, np.where(follows, 0, 3.5 * scatter), off)
    among_rows = off < 0.6 * spacing
    is_on = off < 2.5 * scatter
    # A leaf may stand further out than a stem, and a cut plant's stem may be out of sight.
    is_cut = plants.touches_edge(size)
    scatter = np.maximum(scatter, np.where(is_cut, lines.blur, min(lines.blur / 2, spacing / 6)))
    if lines.spacing and len(lines) <= FEW_ROWS:
        # The next row is often cut by the picture's edge, and too short to be found.
        beyond = ~among_rows & (off < 1.4 * spacing)
        off = np.where(beyond, np.abs(off - spacing), off)
        scatter = np.where(beyond, np.maximum(scatter, spacing / 6), scatter)
        among_rows |= beyond
    odds = STRAYS + spacing / (2.507 * scatter) * np.exp(-0.5 * (off / scatter) ** 2)
    odds = np.where(among_rows, odds, _AWAY_FROM_ROWS)
    belief = lines.evidence**2 / (lines.evidence**2 + _HALF_BELIEVED**2)
    odds = belief * odds + 1 - belief
    canopy = in_canopy(lines, plants, runs(), grid, size, mm_per_px)
    parts = nearest.astype(np.int64) << 32 | (along.clip(0) // lines.stretch_length).astype(int)
    return Position(
        np.where(is_on | canopy, nearest, 0).astype(np.int32),
        is_on,
        np.log(odds, dtype=np.float32),
        among_rows,
        canopy,
        np.unique(parts, return_inverse=True)[1].astype(np.int32),
    )


def _cover_by_place(
    lines: RowLines, chosen: NDArray[np.bool_], parts: Iterable[Runs], px: Floats, spacing: float
) -> Floats:
    """How many of a sample of each chosen plant's pixels lie on, between and beyond the rows."""
    step = max(1, int(lines.blur / px[0]))
    counts = np.zeros((3, len(chosen)))
    for runs in parts:
        runs = runs.relabel(runs.label * (chosen[runs.label - 1] & (runs.row % step == 0)))
        row, column, label = runs.pixels()
        on = column % step == 0
        off = lines.bearing((np.column_stack([column[on], row[on]]) + 0.5) * px).off
        np.add.at(counts, (np.digitize(off / spacing, (_BAND_SHARE, 0.5)), label[on] - 1), 1)
    return counts
