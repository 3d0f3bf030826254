"""The straight rows of one window: lines that are parallel, or meet in one vanishing point.

This is a Hough transform over directions and tapers. All are scored roughly, and the best few
exactly. A strip counts by how much likelier its points are as a row than as scattered plants, so
ground without rows earns no evidence. Lengths are in the units of `DensityPeaks`.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.rows.peaks import Floats

Indices = NDArray[np.intp]

_HALF_STRIP = 1.1
_CLOSEST_ROWS = 3.6

_BIN = 0.4
_STRIP = np.ones((1, 5), np.float32)
_FLANKS = np.array([[1] * 4 + [0] * 7 + [1] * 4], np.float32) * 5 / 8
_APART = np.ones((1, 2 * int(_CLOSEST_ROWS / _BIN) + 1), np.uint8)
_ROUGH_BIN = 1.2
_RIDGE = np.array([[-1, -1, 2, 2, -1, -1]], np.float32)
_ROUGH_POINTS = 120
_FEW_STRIPS = 50_000
"""In a window with fewer, all are scored exactly."""
_SHORTLIST = 3
"""So many directions are scored exactly, and twice as many that run another way."""
_TAPERS = (-0.45, -0.32, -0.2, -0.1, 0.0, 0.1, 0.2, 0.32, 0.45)
"""How much wider the rows lie at one end of the window than in its middle."""
_TAPER_COST = 4.0
_OTHER_WAY = np.sin(np.radians(30))
_STIFFNESS = 30.0
"""A row of a few points turns little from the direction of the others."""
_THINNEST_ROW = 1.0
"""The votes of a row that lies just where the planter put one."""


class Segments(NamedTuple):
    """The parts of rows in a window: pairs of a `segment` and a `point`, and their directions."""

    segment: Indices
    point: Indices
    direction: Floats


@dataclass(frozen=True, eq=False)
class RowHypothesis:
    """`evidence` is a log likelihood ratio against the points being scattered."""

    evidence: float
    votes: Floats
    along: Floats
    offset: Floats
    """Where each point lies, once the rows are made parallel."""
    heading: float
    widening: float
    reach: float
    """How far the window extends to either side."""
    ridges: Floats
    """Rows of the offset, the gain and the votes of each line that may be a row."""

    @property
    def strong(self) -> Floats:
        """The offsets of the ridges that are plainly rows."""
        offset, gain, _ = self.ridges.T
        return np.asarray(offset[gain >= 0.4 * gain.max()])

    @property
    def fullest(self) -> int:
        """How many points the fullest row has."""
        return int((abs(self.offset - self.strong[:, None]) < 1.3).sum(axis=1).max())

    def segments(self, spacing: float | None) -> Segments:
        """Each row refitted to its points, for as far as it is denser than the ground beside.

        With the `spacing` of the field, thin rows are found between and beside the full ones.
        """
        full = self._spaced(spacing)
        lines = np.append(full, _missing(full, spacing) if spacing else [])
        order = np.argsort(self.along)
        along, votes = self.along[order], self.votes[order]
        off, turn = self.offset[order] - lines[:, None], lines * self.widening
        for reach in (1.3, _HALF_STRIP):
            weight = votes * (abs(off) < reach)
            total = weight.sum(axis=1, keepdims=True) + 1e-9
            ahead = along - (weight @ along)[:, None] / total
            lever = weight * ahead
            slope = (lever * off).sum(axis=1) / ((lever * ahead).sum(axis=1) + _STIFFNESS)
            off -= (weight * off).sum(axis=1, keepdims=True) / total + slope[:, None] * ahead
            turn += slope
        off = abs(off)
        is_on = off < _HALF_STRIP
        # Among the rows of a headland, which cross it, a line has as much beside it as on it.
        lead = np.zeros((len(lines), len(along) + 1))
        flank = max(3.2, min(0.45 * np.diff(np.sort(lines)).min(initial=np.inf), 8))
        beside = ((off > 1.4) & (off < flank)) * (1.45 / (flank - 1.4))
        np.cumsum(votes * (is_on - beside), axis=1, out=lead[:, 1:])
        lowest = np.minimum.accumulate(lead, axis=1)
        end, line = (lead - lowest).argmax(axis=1), np.arange(len(lines))
        is_on &= (lowest[:, :-1] == lowest[line, end, None]) & (
            np.arange(len(along)) < end[:, None]
        )
        held = (lead - lowest)[line, end]
        # Beside the last row, the ends of other rows line up too, and so do the weeds of a verge.
        is_clear = held >= np.maximum(_THINNEST_ROW, 0.3 * ((off < _HALF_STRIP) @ votes))
        is_inside = abs(lines) < self.reach - 4
        is_row = (line < len(full)) | (is_clear & is_inside)
        segment, point = np.nonzero(is_on & (is_row & (is_on.sum(axis=1) > 1))[:, None])
        return Segments(segment, order[point], self.heading + np.arctan(turn))

    def _spaced(self, spacing: float | None) -> Floats:
        """The ridges without those that are only weeds between two better ones."""
        apart = np.sort(np.diff(self.strong))
        # Two strong rows may have a thin one between them; more give the spacing.
        if len(apart) > 1:
            least = max(_CLOSEST_ROWS, 0.6 * min(apart[int(0.4 * len(apart))], spacing or np.inf))
        else:
            least = max(1.8 * _CLOSEST_ROWS, 0.35 * apart.sum())
        offset, gain, votes = self.ridges[np.argsort(-self.ridges[:, 1], kind="stable")].T
        kept: list[float] = []
        for each in offset[(gain >= 0.4 * gain[0]) | (votes >= 0.35 * votes.max())].tolist():
            if all(abs(each - other) >= least for other in kept):
                kept.append(each)
        return np.sort(kept)


def fit_rows(places: Floats, votes: Floats, size: Floats, *, slanted: bool) -> RowHypothesis | None:
    """The likeliest rows among points in a window of some size, whose middle is (0, 0)."""
    if len(places) < 3:
        return None
    pencils = _pencils(*np.ceil(size).astype(int).tolist(), slanted)
    points, weights = places.T.astype(np.float32), votes.astype(np.float32)
    glanced = np.flatnonzero(votes > 0.2)
    glanced = glanced[:: 1 + len(glanced) // _ROUGH_POINTS]
    tried = pencils.shortlist(points[:, glanced], weights[glanced])

    total, offsets = weights.sum(), pencils.offsets(points, tried)
    profiles = pencils.profiles(offsets, weights, _BIN)
    found, beside = (cv2.filter2D(profiles, -1, each) for each in (_STRIP, _FLANKS))
    expected = np.maximum(beside, pencils.chance[tried % pencils.turns] * total) + np.float32(0.05)
    gain = _surprise(np.maximum(found, expected), expected)
    # Of equal neighbours, the one with most votes in its middle is the ridge.
    gain *= 1 + 0.02 * profiles / (found + 1)
    is_ridge = gain >= cv2.dilate(gain, _APART)
    is_row = (is_ridge & (gain > pencils.row_cost)).astype(np.float32)
    earned, inside, by_chance = (
        np.vecdot(each, is_row) for each in (gain - pencils.row_cost, found, expected)
    )
    # Bare ground between the strips speaks for them too.
    outside, usual = (np.maximum(total - each, 0.5) for each in (inside, by_chance))
    evidence = earned + _surprise(outside, usual) - _TAPER_COST * abs(pencils.taper[tried])
    best = int(evidence.argmax())
    # Clumps and long leaves earn evidence too, but in any direction.
    lead = evidence[best] - evidence[pencils.run_across(tried[best], tried)].max(initial=0)
    if lead <= 0:
        return None
    ridge = np.flatnonzero(is_ridge[best] & (gain[best] > 0.05))
    ridge = ridge[np.diff(ridge, prepend=-np.inf) > _CLOSEST_ROWS / _BIN]  # ties
    ridges = [(ridge + 0.5 - gain.shape[1] / 2) * _BIN, gain[best, ridge], found[best, ridge]]
    heading, widening = pencils.heading[tried[best]], pencils.widening[tried[best]]
    along = places @ (np.cos(heading), np.sin(heading))
    reach = float(np.abs([np.sin(heading), np.cos(heading)]) @ size / 2)
    return RowHypothesis(
        float(lead), votes, along, offsets[best], heading, widening, reach, np.array(ridges).T
    )


def _surprise(found: NDArray, expected: NDArray) -> NDArray:
    """The log likelihood ratio of a Poisson count."""
    return found * np.log(found / expected) - (found - expected)


def _missing(rows: Floats, spacing: float) -> list[float]:
    """Where a planter would have laid rows, between and beside those at some offsets."""
    places = [rows[0] - spacing, rows[-1] + spacing]
    for start, apart in zip(rows.tolist(), np.diff(rows).tolist(), strict=False):
        steps = max(1, round(apart / spacing))
        if abs(apart / spacing - steps) < 0.15 * steps:
            places += [start + apart * step / steps for step in range(1, steps)]
    return places


class _Pencils:
    """The families of lines that are tried in a window of one size: each direction and taper."""

    def __init__(self, width: int, height: int, slanted: bool) -> None:
        diagonal, tapers = float(np.hypot(width, height)), _TAPERS if slanted else (0.0,)
        self.turns, self._span = 4 * max(8, round(diagonal / 3)), 1.4 * diagonal
        self.row_cost = max(1.3, math.log(diagonal / 13))
        """The log likelihood that a line must earn: of many, some pass through a few points."""
        self.heading = np.tile(np.arange(self.turns) * np.pi / self.turns, len(tapers))
        self.taper = np.repeat(tapers, self.turns)
        along = np.column_stack([np.cos(self.heading), np.sin(self.heading)])
        self.widening = self.taper / (abs(along) @ (width / 2, height / 2))
        self._normal = (along[:, ::-1] * (-1, 1)).astype(np.float32)
        self._narrowing = (along * self.widening[:, None]).astype(np.float32)

        grid = np.arange(len(self.taper)).reshape(len(tapers), self.turns)
        self._rough = grid[::2, ::2].ravel()
        padded = np.pad(np.pad(grid, ((1, 1), (0, 0)), "edge"), ((0, 0), (1, 1)), "wrap")
        around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        self._neighbours = around[::2, ::2].reshape(-1, 9)

        # Seen from the side, an even rectangle is a trapezium.
        short, long = np.sort(abs(self._normal[: self.turns]) * (width, height)).T[..., None]
        bins = round(self._span / _BIN)
        inward = (short + long) / 2 - abs(np.arange(bins) + 0.5 - bins / 2) * _BIN
        shares = (inward / (short + 1)).clip(0.6, 1) * _STRIP.size * _BIN / long
        self.chance = shares.astype(np.float32)
        """By direction, the share of scattered plants that each strip would hold."""

    def shortlist(self, points: NDArray, votes: NDArray) -> Indices:
        """Those with the sharpest ridges of votes, and the sharpest that run another way."""
        if len(self.taper) * self._span / _BIN < _FEW_STRIPS:
            return np.arange(len(self.taper))
        profiles = self.profiles(self.offsets(points, self._rough), votes, _ROUGH_BIN)
        ridges = np.maximum(cv2.filter2D(profiles, -1, _RIDGE), 0)
        sharpness = np.vecdot(ridges, ridges).reshape(-1, self.turns // 2)
        turn = np.argsort(-sharpness.max(axis=0), kind="stable")
        ranked = sharpness.argmax(axis=0)[turn] * len(turn) + turn
        rivals = ranked[self.run_across(self._rough[ranked[0]], self._rough[ranked])]
        is_tried = np.zeros(len(self.taper), bool)
        is_tried[self._neighbours[np.append(ranked[:_SHORTLIST], rivals[: 2 * _SHORTLIST])]] = True
        return np.flatnonzero(is_tried)

    def run_across(self, one: int, others: Indices) -> NDArray[np.bool_]:
        """Which of some pencils run another way than one does."""
        return np.asarray(abs(np.sin(self.heading[others] - self.heading[one])) > _OTHER_WAY)

    def offsets(self, points: NDArray, which: Indices) -> NDArray:
        """For some pencils, how far from the middle the line through each point passes."""
        return np.asarray(self._normal[which] @ points / (1 + self._narrowing[which] @ points))

    def profiles(self, offsets: NDArray, votes: NDArray, width: float) -> NDArray[np.float32]:
        """The votes by offset, in bins of some width."""
        count = round(self._span / width)
        bins = (offsets * (1 / width) + count / 2).clip(0, count - 1).astype(np.intp)
        bins += count * np.arange(len(bins))[:, None]
        tally = np.zeros((len(bins), count), np.float32)
        np.add.at(tally.ravel(), bins.ravel(), np.tile(votes, len(bins)))
        return tally


_pencils = lru_cache(maxsize=64)(_Pencils)
