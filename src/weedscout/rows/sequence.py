"""The crop of each row, in its order along the row, and whether its plants stand apart.

A model cuts even a solid hedge into pieces, which are no plants. So a row is a hedge if most of
its leaves are in solid pieces that touch the next or are drawn out along the row. In other rows
each piece is a plant, or two if it is far larger than the rest of an even stand. All is told from
the pieces' boxes and areas, so that no pixels are read. Lengths are in pixels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.rows.lines import RowLines
from weedscout.rows.peaks import Floats, weighted_median

Flags = NDArray[np.bool_]

_SOLID_OF_BOX, _SOLID_OF_SPACING = 0.55, 0.15
"""A piece is solid if its mean width is either share of its own breadth or of the row spacing."""
_DRAWN_OUT = 3.5
"""Its length over its mean width."""
_HEDGE, _SURELY_HEDGE = 0.58, 0.9
"""Shares of the leaves in such pieces."""
_TWO_PLANTS = 1.75
"""In median areas, at the least."""
_RARE = 2.45
"""One plant in twenty is so many times further over the median than the lower quartile is under."""
_EVEN_STAND = 20
"""Fewer plants do not show how much their sizes vary."""


class Usual(NamedTuple):
    """What a row is compared with: figures of the whole picture."""

    merged: float
    """The share of the crop's leaves in pieces that have grown together."""
    hedge_width: float
    two_plants: float
    """The area from which a piece is taken for two plants."""
    step: float = np.nan
    """From one plant to the next, in metres or else in pixels."""


@dataclass(frozen=True, eq=False)
class Sequence:
    """An entry for each plant, or piece of a hedge, sorted by row and then along it."""

    row: NDArray[np.int32]
    first: Floats
    last: Floats
    """How far along the row it begins and ends. A plant is a point: its stem."""
    bare: Floats
    """The ground without leaves before the next entry."""
    is_hedge: Flags
    """For each row, whether or not it has entries."""
    usual: Usual
    beside: Plants
    """The crop that no one row accounts for: strays, and pieces that span several rows."""

    @classmethod
    def of(cls, lines: RowLines, plants: Plants, usual: Usual | None = None) -> "Sequence":
        """From all the plants of a picture that has rows."""
        crop = plants[~plants.is_weed]
        own = crop[crop.row > 0]
        row, stem, _ = lines.bearing(np.column_stack([own.stem_x, own.stem_y]))
        corner = np.column_stack([own.left + own.width / 2, own.top + own.height / 2])
        on_line, direction = lines.place_of(row, stem), lines.direction_at(row, stem)
        middle = stem + np.vecdot(corner - on_line, direction)
        length, breadth = _extents(own, abs(direction))
        area, width = own.area_px, own.area_px / length
        spacing = lines.spacing_at(on_line) if lines.spacing else np.full(len(row), np.inf)

        start, end = middle - length / 2, middle + length / 2
        order = np.lexsort((start, row))
        is_close = _bare(row[order], start[order], end[order])[0] < 0.1 * width[order]
        touches = np.empty(len(row), bool)
        touches[order] = is_close | np.roll(is_close, 1)
        is_solid = (width > _SOLID_OF_BOX * breadth) | (width > _SOLID_OF_SPACING * spacing)
        is_band = lines.is_band(own) & ((length > 2 * breadth) | np.isnan(own.stem[:, 0]))
        merged = area * (is_band | (is_solid & (touches | (length > _DRAWN_OUT * width))))
        usual = usual or Usual(
            merged.sum() / max(1, area.sum()),
            weighted_median(width, length) if len(row) else 0,
            _two_plants(area),
        )
        # A short row says little by itself, and so goes with its field.
        leaves, in_merged = (np.bincount(row - 1, each, len(lines)) for each in (area, merged))
        share = np.where(leaves > 0, in_merged / leaves.clip(1), usual.merged)
        is_hedge = (share > _SURELY_HEDGE) | ((share + usual.merged) / 2 > _HEDGE)
        in_hedge = is_hedge[row - 1]

        is_two = (area > usual.two_plants) & ~in_hedge
        entry = np.append(np.arange(len(row)), np.flatnonzero(is_two))
        at = np.append(np.where(is_two, middle - length / 5, stem), (middle + length / 5)[is_two])
        first = np.where(in_hedge[entry], start[entry], at)
        order = np.lexsort((first, row[entry]))
        entry, first = entry[order], first[order]
        bare, reached = _bare(row[entry], start[entry], end[entry])
        last = np.where(in_hedge[entry], reached, first)

        is_astride = abs(np.vecdot(own.centroids - on_line, direction[:, ::-1] * (-1, 1)))
        is_wide = (width > np.minimum(1.6 * usual.hedge_width, 0.7 * spacing)) | (
            is_astride > spacing / 4
        )
        is_beside = crop.row == 0
        is_beside[~is_beside] = in_hedge & is_wide & (breadth > spacing)
        return cls(row[entry], first, last, bare, is_hedge, usual, crop[is_beside])

    def is_under_crop(self, places: Floats) -> Flags:
        """Which places lie in the box of a piece that is `beside` the rows."""
        found, boxes = np.zeros(len(places), bool), self.beside
        if not (len(places) and len(boxes)):
            return found
        half = np.column_stack([boxes.width, boxes.height]) / 2
        middles = np.column_stack([boxes.left, boxes.top]) + half
        near = scipy.spatial.KDTree(places).query_ball_point(middles, half.max(axis=1), p=np.inf)
        box = np.repeat(np.arange(len(near)), [len(each) for each in near])
        place = np.concatenate(near).astype(int)
        found[place[(abs(places[place] - middles[box]) < half[box]).all(axis=1)]] = True
        return found


def _extents(pieces: Plants, direction: Floats) -> tuple[Floats, Floats]:
    """Each piece's length along its row and its breadth across, as if its ends were round."""
    box = np.column_stack([pieces.width, pieces.height])
    shadow = np.vecdot(box, direction)
    ends = np.minimum(box.min(axis=1), 1.4 * pieces.area_px / shadow)
    length = shadow - ends * (direction.sum(axis=1) - 1)
    return length, np.hypot(*(box * direction[:, ::-1]).T)


def _bare(row: NDArray[np.int32], start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """The bare ground after each of some sorted spans, and how far its row is covered up to it."""
    span = row * (2 * np.abs(end).max(initial=0) + 1)
    reached = np.maximum.accumulate(end + span) - span
    bare = np.full(len(row), np.inf)
    bare[:-1] = np.where(row[1:] == row[:-1], (start[1:] - reached[:-1]).clip(0), np.inf)
    return bare, reached


def _two_plants(area: NDArray[np.int64]) -> float:
    if len(area) < _EVEN_STAND:
        return np.inf
    quartile, median = np.quantile(area, (0.25, 0.5))
    return float(median * max(_TWO_PLANTS, (median / quartile) ** _RARE))
