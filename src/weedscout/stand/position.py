"""What a plant's position says about it: which row it stands in, and how surely."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.plants import Plants
from weedscout.runs import Runs
from weedscout.stand.lines import RowLines, Size, weighted_median
from weedscout.stand.tufts import Floats

STRAYS = 0.03
"""The share of the crop's pieces that lie anywhere, such as loose leaves."""
FEW_ROWS = 5
_BAND_SHARE = 0.3
"""A closed row is denser than an even mat within this share of the spacing from its line."""


class Position(NamedTuple):
    """Arrays that follow a table of plants."""

    row: NDArray[np.int32]
    """The number of its row, or 0 between rows."""
    odds: Floats
    """How much likelier the crop is than a weed to stand just there."""
    among_rows: NDArray[np.bool_]
    """False on ground where no rows were found, such as a verge."""
    is_cut: NDArray[np.bool_]
    """Whether the picture's edge hides a part of it."""


def position_of(
    lines: RowLines, plants: Plants, parts: Iterable[Runs], grid: Size, size: Size
) -> Position:
    """`parts` hold the plants' runs, labelled from 1, on a `grid` over a picture of some `size`."""
    row, _, off = lines.bearing(np.column_stack([plants.stem_x, plants.stem_y]))
    off = np.minimum(
        off, lines.bearing(np.column_stack([plants.x, plants.y])).off + 0.2 * lines.blur
    )
    spacing = lines.spacing or 12 * lines.blur
    length = np.maximum(plants.width, plants.height)
    is_band = lines.is_band(plants)
    sown = (off < min(2 * lines.blur, spacing / 2)) & ~is_band
    usual = 1.5 * weighted_median(off[sown], plants.area_px[sown]) if sown.any() else lines.blur
    scatter = np.clip(np.maximum(usual, 0.15 * length), 0.3 * lines.blur, spacing / 6)
    if is_band.any():
        # The middle of a band says nothing: it may bend, or have grown into the next.
        share = _share_near(lines, is_band, parts, np.divide(size, grid), spacing)
        off = np.where(is_band, np.where(share > 2.1 * _BAND_SHARE, 0, 3.5 * scatter), off)
    among_rows = off < 0.6 * spacing
    row = np.where(off < 2.5 * scatter, row, 0)
    # A leaf may stand further out than a stem, and a cut plant's stem may be out of sight.
    is_cut = (plants.left == 0) | (plants.left + plants.width == size[0])
    is_cut |= (plants.top == 0) | (plants.top + plants.height == size[1])
    scatter = np.maximum(scatter, np.where(is_cut, lines.blur, min(lines.blur / 2, spacing / 6)))
    if lines.spacing and len(lines) <= FEW_ROWS:
        # The next row is often cut by the picture's edge, and too short to be found.
        beyond = ~among_rows & (off < 1.4 * spacing)
        off = np.where(beyond, np.abs(off - spacing), off)
        scatter = np.where(beyond, np.maximum(scatter, spacing / 6), scatter)
        among_rows |= beyond
    odds = STRAYS + spacing / (2.507 * scatter) * np.exp(-0.5 * (off / scatter) ** 2)
    return Position(row.astype(np.int32), odds, among_rows, is_cut)


def _share_near(
    lines: RowLines, chosen: NDArray[np.bool_], parts: Iterable[Runs], px: Floats, spacing: float
) -> Floats:
    """Of each chosen plant's pixels among rows, the share near one; 0 if most lie elsewhere."""
    step = max(1, int(lines.blur / px[0]))
    near, among, total = np.zeros((3, len(chosen)))
    for runs in parts:
        runs = runs.relabel(runs.label * (chosen[runs.label - 1] & (runs.row % step == 0)))
        row, column, label = runs.pixels()
        on = column % step == 0
        places = (np.column_stack([column[on], row[on]]) + 0.5) * px
        off = lines.bearing(places).off
        np.add.at(near, label[on] - 1, off < _BAND_SHARE * spacing)
        np.add.at(among, label[on] - 1, off < spacing / 2)
        np.add.at(total, label[on] - 1, 1)
    return np.where(among > total / 2, near / np.maximum(among, 1), 0)
