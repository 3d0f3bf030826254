"""Which bare ground in a row was sown, by the rows beside it.

A bare stretch that goes on through the rows on either side is an alley, and parts its row into
runs. A run reaches as far as the runs beside it do, so what is bare at its end is a gap as well.
"""

import numpy as np
from numpy.typing import NDArray

from weedscout.rows.hypotheses import Indices
from weedscout.rows.lines import RowLines
from weedscout.rows.peaks import Floats
from weedscout.rows.sequence import Flags, Sequence

_NARROWEST_ALLEY, _WIDEST_ALLEY = 0.6, 4
"""In row spacings. A longer bare stretch is a failed patch, in however many rows."""
_ROWS_AWAY = (-2, -1, 1, 2)


def are_alleys(lines: RowLines, crop: Sequence, is_long: Flags) -> Flags:
    """Which of the long stretches after some entries go on through most of the rows beside them."""
    alleys = np.zeros(len(is_long), bool)
    if lines.spacing is None or not is_long.any():
        return alleys
    length = np.append(crop.first[1:] - crop.last[:-1], 0) / lines.spacing
    is_long = is_long & (length > _NARROWEST_ALLEY)
    could_be, entry = is_long & (length < _WIDEST_ALLEY), np.flatnonzero(is_long)
    inward = np.minimum(1, length[entry]) / 2 * lines.spacing
    # Its edges run straight, though a gap may adjoin it at either end.
    for side, along in enumerate([crop.last[entry] + inward, crop.first[entry + 1] - inward]):
        beside, also_bare = np.zeros((2, len(entry)))
        for away in _ROWS_AWAY:
            there, at, is_row = _abreast(lines, crop, crop.row[entry], along, away)
            after = (there + 1).clip(max=len(crop.row) - 1)
            edge = crop.first[after] if side else crop.last[there]
            is_row &= crop.row[there] == crop.row[after]
            beside += is_row
            also_bare += is_row & could_be[there] & (abs(edge - at) < lines.spacing)
        alleys[entry] |= (also_bare > 0.6 * beside) & (also_bare >= min(2, len(lines) - 1))
    return alleys


def sown_beyond(lines: RowLines, crop: Sequence, is_last: Flags) -> tuple[Floats, Floats]:
    """For each run, given its last entry: how far it was sown before it and after it."""
    last = np.flatnonzero(is_last)
    first = np.append(0, last[:-1] + 1)
    run: Indices = np.cumsum(is_last) - is_last
    row, ends = crop.row[last], np.array([crop.first[first], crop.last[last]])
    if (spacing := lines.spacing) is None:
        return np.zeros(len(last)), np.zeros(len(last))
    tips = np.array([lines.place_of(row, each) for each in ends])

    def beyond(side: int) -> Floats:
        outward = lines.direction_at(row, ends[side]) * (2 * side - 1)
        inside = np.clip(ends[side] + (0.5 - side) * spacing, *ends)
        reach = []
        for away in _ROWS_AWAY:
            there, along, is_row = _abreast(lines, crop, row, inside, away)
            other = run[there]
            ahead = np.vecdot(tips[:, other] - tips[side], outward).max(axis=0)
            reach.append(np.where(is_row, ahead * (along < ends[1, other]), np.nan))
        far_left, left, right, far_right = reach
        sides = np.fmax(far_left, left), np.fmax(far_right, right)
        # At the field's side there are rows on one hand only, and its end may run at a slant.
        near, far = np.fmax(left, right), np.fmax(far_left, far_right)
        outermost = near - np.nan_to_num(far - near).clip(0)
        return np.nan_to_num(np.where(np.isnan(sides).any(axis=0), outermost, np.fmin(*sides)))

    before, after = beyond(0).clip(0), beyond(1).clip(0)
    # Two runs of a row share the ground between them.
    room = np.where(row[1:] == row[:-1], ends[0, 1:] - ends[1, :-1], np.inf)
    share = np.minimum(1, room / (after[:-1] + before[1:] + 1e-9))
    return before * np.append(1, share), after * np.append(share, 1)


def _abreast(
    lines: RowLines, crop: Sequence, row: NDArray[np.int32], along: Floats, away: int
) -> tuple[Indices, Floats, Flags]:
    """Some rows away from places: the entry before, the place along its row, and if that exists."""
    spacing = lines.spacing or 0
    aside = lines.direction_at(row, along)[:, ::-1] * (-1, 1) * away * spacing
    there = lines.bearing(lines.place_of(row, along) + aside)
    span = 4 * np.abs(crop.last).max() + 4 * spacing
    entry = np.searchsorted(crop.row * span + crop.first, there.row * span + there.along) - 1
    is_row = (there.off < 0.3 * spacing) & (entry >= 0) & (crop.row[entry] == there.row)
    return entry.clip(0), there.along, is_row & (there.row != row)
