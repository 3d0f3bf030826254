"""The scale that a known row spacing gives a photo, or why it gives none."""

import numpy as np
from numpy.typing import NDArray

from weedscout.core.plants import Plants
from weedscout.notices import Notice
from weedscout.rows.find import CLEAR, SURE
from weedscout.rows.lines import RowLines, Size

_MOST_TAPER = 1.3
"""The spacing at one end of the rows over that at the other. A tilt of 12° gives about this."""
_UNEVEN = 0.2
_HELD = 0.4
"""Two lines are believed if they hold this share of the vegetation."""
_SPANNED = 0.6
"""Rows that are not beyond doubt must account for this share of the photo."""


def _no_scale(cause: str, remedy: str = "give {option.long_side} or {option.height}") -> Notice:
    return Notice("no_scale", "{option.row_spacing} gave no scale, as " + cause, remedy)


NO_ROWS = _no_scale("it shows no two clear rows side by side")
UNEVEN_ROWS = _no_scale("the rows that were found are not evenly spaced")
SLANTED = _no_scale("it was taken at a slant", "give {option.height} and {option.pitch}")


def spacing_px(lines: RowLines, plants: Plants, size: Size) -> float | Notice:
    """The distance between the rows, if they are surely neighbours seen from straight above."""
    if lines.evidence < CLEAR or (spacing := lines.spacing) is None:
        return NO_ROWS
    ends = np.array([each[[0, -1]] for each in lines.polylines()]) @ (1, 1j)
    # Squared, a row's direction is the same from either end.
    course = np.exp(0.5j * np.angle((np.diff(ends) ** 2).sum()))
    if _taper(ends / course, spacing) > _MOST_TAPER:
        return SLANTED
    apart = lines.distances / spacing
    if lines.evidence >= 2 * SURE:  # twin rows and missing ones are allowed
        is_even = abs(apart - 1) < _UNEVEN
        is_plain = is_even.all() or (len(lines) > 3 and is_even.mean() > 0.4)
        return spacing if is_plain else UNEVEN_ROWS
    # Among few plants, one line may be of weeds, or a row between two may have been missed.
    if np.mean(abs(apart - 1) < _UNEVEN) < 0.9:
        return UNEVEN_ROWS
    across = np.abs([course.imag, course.real]) @ size
    held = np.average(lines.bearing(plants.centroids).off < 2 * lines.blur, weights=plants.area_px)
    is_likely = len(lines) * spacing > _SPANNED * across and (len(lines) > 2 or held > _HELD)
    return spacing if is_likely else NO_ROWS


def _taper(ends: NDArray[np.complex128], spacing: float) -> float:
    """How much the spacing changes over a photo, from its rows' ends as along + i across.

    Rows that run away from a tilted camera converge, and those that run across it draw together.
    """
    ends = ends[abs(np.diff(ends.imag)[:, 0]) < abs(np.diff(ends.real)[:, 0])]  # no headland
    if len(ends) < 2:
        return np.inf
    steps, offset = np.diff(ends)[:, 0], np.sort(ends.imag.mean(axis=1))
    order = np.argsort(ends.imag.mean(axis=1))
    growth = np.polyfit(offset, (steps.imag / steps.real)[order], 1, w=abs(steps)[order])[0]
    change = abs(growth) * np.ptp(ends.real)
    apart = np.diff(offset)
    if (is_next := (apart > spacing / 2) & (apart < 1.6 * spacing)).sum() > 3:
        growth = np.polyfit(offset[1:][is_next], apart[is_next] / spacing, 1)[0]
        change = max(change, abs(growth) * np.ptp(offset))
    return float(np.exp(change))
