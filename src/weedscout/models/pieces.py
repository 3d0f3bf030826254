"""From the network's maps to pieces of vegetation: no specks, and no speckled plants."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.grid import connect
from weedscout.models.maps import CELL, Maps

SPECK_PX = 20
"""Vegetation smaller than this on the working grid is dropped."""
CROP_EVIDENCE = 1.3
TYPE_EVIDENCE = 2.6
"""How sure two touching parts must be to stay apart: a mean logit, for a part of 100 px."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """Pieces as a list of pixels, since most of a photo is soil."""

    shape: tuple[int, int]
    where: NDArray[np.intp]
    """The flat position of each plant pixel, in rising order."""
    piece: NDArray[np.intp]
    """The piece of each of those pixels, counted from 0."""

    @cached_property
    def area(self) -> NDArray[np.intp]:
        """The pixels in each piece."""
        return np.bincount(self.piece)

    @cached_property
    def position(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row and column of each pixel."""
        row = self.where // self.shape[1]
        return row, self.where - row * self.shape[1]

    def labels(self) -> NDArray[np.int32]:
        """A picture with the pieces numbered from 1."""
        labels = np.zeros(self.shape, np.int32)
        labels.ravel()[self.where] = self.piece + 1
        return labels

    def only(self, kept: NDArray[np.bool_]) -> "Pieces":
        """The pieces that are marked as kept, numbered anew."""
        pixels = kept[self.piece]
        return Pieces(self.shape, self.where[pixels], (np.cumsum(kept) - 1)[self.piece[pixels]])

    def sample(self, planes: NDArray[np.float32], cell: float) -> NDArray[np.float32]:
        """Each pixel's values in (channels, rows, columns) maps with cells `cell` px wide."""
        row, column = self.position
        rows, columns = ((np.arange(side) / cell).astype(np.intp) for side in self.shape)
        cells = (rows * planes.shape[2])[row] + columns[column]
        return planes.reshape(len(planes), -1).take(cells, axis=1)

    def mean(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """From (channels, pixels) to the means of (pieces, channels)."""
        return np.stack([np.bincount(self.piece, each) / self.area for each in values], axis=1)


def find_pieces(maps: Maps) -> tuple[Pieces, NDArray[np.float64]]:
    """The pieces, and for each its mean logits of crop and of grass."""
    shape = (maps.plant.shape[0], maps.plant.shape[1])
    where = np.flatnonzero(maps.plant.view(bool))
    logits = Pieces(shape, where, where).sample(maps.kind, CELL)
    crop, grass = logits > 0
    codes = np.where(crop, CROP, np.where(grass, GRASS, BROADLEAF)).astype(np.uint8)
    parts = Pieces(shape, where, connect(shape, where, codes)[0].astype(np.intp))

    totals = np.column_stack([parts.area, parts.mean(logits) * parts.area[:, None]])
    owner = _merge_unsure(totals, _touching(parts))
    kept = (owner == np.arange(len(owner))) & (totals[:, 0] >= SPECK_PX)
    pieces = Pieces(shape, where, owner[parts.piece]).only(kept)
    return pieces, totals[kept, 1:] / totals[kept, :1]


def _touching(parts: Pieces) -> NDArray[np.intp]:
    """The pairs of parts that touch, from the smallest part on and along its longest border."""
    height, width = parts.shape
    row, _ = parts.position
    position = parts.where + 2 * row + 1
    framed = np.zeros((height + 1) * (width + 2), np.int32)
    framed[position] = own = (parts.piece + 1).astype(np.int32)
    found = []
    for step in (1, width + 1, width + 2, width + 3):
        other = framed[step:].take(position)
        differs = (other != own) & (other != 0)
        found.append(np.sort([own[differs], other[differs]], axis=0) - 1)
    pairs, border = np.unique(np.concatenate(found, axis=1).T, axis=0, return_counts=True)
    return pairs[np.lexsort([-border, parts.area[pairs].min(axis=1)])]


def _merge_unsure(totals: NDArray[np.float64], pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    """The part that each part ends up in. `totals` (area and summed logits) is updated."""
    owner = list(range(len(totals)))
    sums = totals.tolist()

    def root(part: int) -> int:
        while owner[part] != part:
            owner[part] = owner[owner[part]]
            part = owner[part]
        return part

    for pair in pairs.tolist():
        first, second = map(root, pair)
        if first != second and not _distinct(sums[first], sums[second]):
            owner[second] = first
            sums[first] = [a + b for a, b in zip(sums[first], sums[second], strict=True)]
    totals[:] = np.reshape(sums, totals.shape)
    return np.array([root(part) for part in range(len(owner))], np.intp)


def _distinct(first: list[float], second: list[float]) -> bool:
    """Whether two touching parts are surely different plants."""
    if min(first[0], second[0]) < 2 * SPECK_PX:
        return False
    if first[1] * second[1] < 0:
        column, needed = 1, CROP_EVIDENCE
    elif first[1] <= 0 and first[2] * second[2] < 0:
        column, needed = 2, TYPE_EVIDENCE
    else:
        return False
    return all(abs(p[column]) / p[0] * (p[0] / 100) ** 0.25 > needed for p in (first, second))
