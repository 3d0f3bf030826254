"""Joining the straight segments of many windows into whole rows, which may bend."""

import math
from itertools import pairwise

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.core.runs import connected
from weedscout.rows.hypotheses import Indices, Segments
from weedscout.rows.lines import RowLines
from weedscout.rows.peaks import DensityPeaks, Floats, usual_strength

WINDOW = 80
"""In units of the blur. Within it a row counts as straight."""
_MOST_TURN = math.cos(math.radians(12))


def curves_through(peaks: DensityPeaks, windows: list[Segments]) -> list[Floats]:
    """A polyline for each row, given the segments of each window among the `peaks`."""

    def curves(groups: list[Indices]) -> list[Floats]:
        return [_curve(peaks.places[each], peaks.strength[each]) for each in groups]

    if len(windows) == 1:
        return curves(_split(windows[0].segment, windows[0].point))
    groups = _joined(windows)
    found = curves(groups)
    if len(groups) > 1 and len(bridged := _bridged(groups, found)) < len(groups):
        return curves(bridged)
    return found


def _joined(windows: list[Segments]) -> list[Indices]:
    """The peaks of each row: segments are one row if they share peaks and run the same way."""
    firsts = np.cumsum([0, *(len(each.direction) for each in windows)])
    owner = np.concatenate([each.segment + n for each, n in zip(windows, firsts, strict=False)])
    _, peak, direction = map(np.concatenate, zip(*windows, strict=True))
    order, count = np.argsort(peak, kind="stable"), len(direction)
    peak, owner = peak[order], owner[order]
    # A peak lies in up to four windows.
    shared = [(owner[:-n] * count + owner[n:])[peak[:-n] == peak[n:]] for n in (1, 2, 3)]
    codes = np.unique(np.concatenate(shared))
    pairs = np.column_stack(np.divmod(codes, count))
    aligned = abs(np.cos(direction[pairs[:, 0]] - direction[pairs[:, 1]])) > _MOST_TURN
    return _grouped(peak, connected(count, pairs[aligned])[owner])


def _bridged(groups: list[Indices], curves: list[Floats]) -> list[Indices]:
    """Join rows whose ends face each other across a gap longer than the windows overlap."""
    ends = np.array([each[end] for each in curves for end in (0, -1)])
    outward = ends - [each[inner] for each in curves for inner in (1, -2)]
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9
    other = scipy.spatial.KDTree(ends).query(ends, min(32, len(ends)))[1]
    offset = ends[other] - ends[:, None]
    ahead = (offset * outward[:, None]).sum(axis=2)
    aside = np.abs(offset[..., 0] * outward[:, None, 1] - offset[..., 1] * outward[:, None, 0])
    facing = -(outward[other] * outward[:, None]).sum(axis=2) > _MOST_TURN
    if not (facing & (ahead > -WINDOW / 4)).any():
        return groups
    # The near plants of a slanted photo are many blurs wide, and so is the play of their row.
    lines = RowLines.of(curves)
    play = np.maximum(2, lines.spacing_at(ends)[:, None] / 5) if lines.spacing else 2
    # A stub points less exactly than a long row.
    lengths = np.linalg.norm(ends[::2] - ends[1::2], axis=1).repeat(2)[:, None]
    drift = 0.01 + 2 / (lengths + 1)
    fits = facing & (ahead > -3 * play) & (ahead < 2 * WINDOW) & (aside < play + drift * ahead)
    first = np.arange(len(ends))
    chosen = np.where(fits.any(axis=1), other[first, fits.argmax(axis=1)], first)
    pairs = np.stack([first, chosen], 1)[chosen[chosen] == first] // 2
    row = np.repeat(connected(len(groups), pairs), [len(each) for each in groups])
    return _grouped(np.concatenate(groups), row)


def _grouped(peak: Indices, row: NDArray[np.integer]) -> list[Indices]:
    """The peaks of each row, without scraps of longer rows, and without peaks where rows cross."""
    row, peak = np.divmod(np.unique(row.astype(np.int64) << 32 | peak), 1 << 32)
    claimed, longest = np.bincount(row), np.zeros(peak.max(initial=0) + 1)
    rank = claimed[row] + row / (len(claimed) + 1)
    np.maximum.at(longest, peak, rank)
    kept = (np.bincount(row, rank == longest[peak]) > 0.5 * claimed)[row]
    kept &= np.bincount(peak, kept)[peak] == 1
    return _split(row[kept], peak[kept])


def _split(row: Indices, peak: Indices) -> list[Indices]:
    edges = [0, *np.flatnonzero(row[1:] != row[:-1]) + 1, len(row)]
    return [peak[start:end] for start, end in pairwise(edges) if end - start > 1]


def _curve(places: Floats, strength: Floats) -> Floats:
    """A polyline from the first peak to the last, each of its corners fitted to those nearby."""
    votes = np.minimum(1, strength / usual_strength(strength))
    middle = votes @ places / votes.sum()
    (xx, xy), (_, yy) = ((places - middle).T * votes @ (places - middle)).tolist()
    heading = math.atan2(2 * xy, xx - yy) / 2
    direction = np.array([math.cos(heading), math.sin(heading)])
    if direction[np.abs(direction).argmax()] < 0:
        direction = -direction
    normal = np.array([-direction[1], direction[0]])
    order = np.argsort(places @ direction, kind="stable")
    along, off = np.array([direction, normal]) @ (places[order] - middle).T
    corners = np.linspace(along[0], along[-1], 2 + int(4 * (along[-1] - along[0]) / WINDOW))

    # Straight lines through the nearest peaks, all at once from running sums.
    terms = votes[order] * np.array([np.ones_like(along), along, off, along**2, along * off])
    sums = np.zeros((len(terms), len(along) + 1))
    np.cumsum(terms, axis=1, out=sums[:, 1:])
    at = np.searchsorted(along, corners)
    start = np.minimum(np.searchsorted(along, corners - WINDOW / 3), at - 6).clip(0)
    end = np.maximum(np.searchsorted(along, corners + WINDOW / 3), at + 6).clip(0, len(along))
    weight, *totals = sums[:, end] - sums[:, start]
    x, y, xx, xy = np.array(totals) / weight
    offsets = y + (corners - x) * (xy - x * y) / (xx - x * x + 1)
    return middle + np.outer(corners, direction) + np.outer(offsets, normal)
