"""A plant is a stem and its leaves: tying each bit of vegetation to the stem that it points to."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.models.maps import CELL, unpack_ways
from weedscout.models.steps import StemTying
from weedscout.nearest import Nearest
from weedscout.runs import Runs, connected

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_APART = 4096.0
"""As a third coordinate, a part's number times this keeps a search within the part."""


class _Cells(NamedTuple):
    """Parallel arrays, with an entry for each part in each cell."""

    row: NDArray[np.int32]
    column: NDArray[np.int32]
    part: NDArray[np.int32]
    area: Floats


def tie_to_stems(parts: Runs, maps: NDArray[np.float32], step: StemTying) -> tuple[Runs, Floats]:
    """The plants, numbered from 1, and the (x, y) of their stems.

    `parts` are connected areas, and `maps` is `Maps.stems`. A part in which no stem is found, and
    that points to none, stays one plant, whose stem is NaN.
    """
    bits = parts.cut(CELL)
    cells, cell_of_bit = _cells(bits, maps.shape[1:])
    row, column, part, area = cells
    places = np.column_stack([column + 0.5, row + 0.5]) * CELL
    aims = places + unpack_ways(maps[1:, row, column]).T
    peaks = _peaks(maps[0], row, column, step.least_nearness)
    count = int(part.max(initial=-1)) + 1
    if not len(peaks):
        return parts, np.full((count, 2), np.nan)

    owner = _owners(peaks, aims, part)
    peaks = peaks[_distinct(aims[peaks], owner, places, area, step.least_gap)]
    stems, owner = aims[peaks], _owners(peaks, aims, part)

    middles, targets = (_means(each, part, area) for each in (places, aims))
    host = Nearest(stems).several(targets, 1)[:, 0]
    miss, way = (np.hypot(*(each - stems[host]).T) for each in (targets, middles))
    tied = np.where(miss <= step.most_miss * way, host, len(stems) + np.arange(count))
    kept, plant = np.unique(np.where(owner < 0, tied[part], owner), return_inverse=True)
    stems = np.vstack([stems, np.full((count, 2), np.nan)])[kept]
    return bits.relabel(plant[cell_of_bit] + 1).joined(), stems


def _cells(bits: Runs, shape: tuple[int, ...]) -> tuple[_Cells, Ints]:
    """The cells of runs that were cut at their edges, and for each run the index of its cell."""
    row, column, index = bits.row // CELL, bits.column // CELL, np.arange(len(bits.row))
    last = np.empty(shape, np.int64)
    last[row, column] = index
    speaker = last[row, column]
    speaker = np.where(bits.label[speaker] == bits.label, speaker, index)
    speaks = speaker == index
    cell = (np.cumsum(speaks) - 1)[speaker]
    area = np.bincount(cell, bits.length)
    return _Cells(row[speaks], column[speaks], bits.label[speaks] - 1, area), cell


def _peaks(logits: NDArray[np.float32], row: NDArray, column: NDArray, least: float) -> Ints:
    """The cells of vegetation that are likelier a stem than those around; best first."""
    # Logits come in steps, and the neighbours break a tie.
    own = logits[row, column]
    rank = own + cv2.blur(logits, (3, 3))[row, column]
    on_plants = np.full_like(logits, -np.inf)
    on_plants[row, column] = rank
    highest = cv2.dilate(on_plants, np.ones((3, 3), np.uint8))[row, column]
    found = np.flatnonzero((rank >= highest) & (own > np.log(least / (1 - least))))
    found = found[np.unique(row[found] * logits.shape[1] + column[found], return_index=True)[1]]
    return found[np.argsort(-own[found], kind="stable")]


def _owners(peaks: Ints, aims: Floats, part: NDArray[np.int32]) -> Ints:
    """For each cell, the peak of its own part that it aims nearest to; -1 without one."""
    only = np.full(part.max() + 1, -1)
    only[part[peaks]] = np.arange(len(peaks))
    owner = only[part]
    shared = np.bincount(part[peaks], minlength=len(only))[part] > 1
    search = Nearest(_within(aims[peaks], part[peaks]))
    owner[shared] = search.several(_within(aims[shared], part[shared]), 1)[:, 0]
    return owner


def _means(points: Floats, part: NDArray[np.int32], area: Floats) -> Floats:
    sums = np.column_stack([np.bincount(part, each * area) for each in points.T])
    return sums / np.bincount(part, area)[:, None]


def _distinct(stems: Floats, owner: Ints, places: Floats, area: NDArray, least_gap: float) -> Ints:
    """The indices of the stems that are left when each huddle is reduced to its first."""
    if len(stems) < 2:
        return np.arange(len(stems))
    owned = owner >= 0
    owner, places, area = owner[owned], places[owned], area[owned]
    sums = np.bincount(owner, area * np.hypot(*(places - stems[owner]).T), len(stems))
    reach = sums / np.maximum(1, np.bincount(owner, area, len(stems)))
    pairs = Nearest(stems).several(stems, 2)
    gaps = np.hypot(*(stems[pairs[:, 0]] - stems[pairs[:, 1]]).T)
    close = gaps < np.maximum(least_gap * reach[pairs].max(axis=1), CELL)
    return np.unique(connected(len(stems), pairs[close]), return_index=True)[1]


def _within(places: Floats, part: NDArray[np.int32]) -> Floats:
    return np.column_stack([places, part * _APART])
