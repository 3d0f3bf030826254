"""From the network's maps to pieces of vegetation: no specks, and no speckled plants."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.models.maps import CELL, Maps
from weedscout.runs import Runs, areas_of

SPECK_PX = 20
"""Vegetation smaller than this on the working grid is dropped."""
LEAST_SURENESS = 0.6
"""So is a piece that the network barely takes for a plant: most are straw, stones or shade."""
CROP_EVIDENCE = 0.8
TYPE_EVIDENCE = 2.6
"""How sure two touching parts must be to stay apart: a mean logit, for a part of 100 px."""


def find_pieces(maps: Maps) -> tuple[Runs, NDArray[np.float64]]:
    """The pieces, numbered from 1, and for each its mean logits of crop and of grass."""
    height, width = maps.plant.shape
    crop, grass = maps.kind > 0
    cells = np.where(crop, np.uint8(CROP), np.where(grass, np.uint8(GRASS), np.uint8(BROADLEAF)))
    codes = cv2.resize(cells, None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)
    runs = Runs.of(codes[:height, :width] * maps.plant)
    touching = runs.touching()
    part = areas_of(runs.label, touching)

    sums = (runs.length, *sum_along(runs, maps.kind), *sum_along(runs, maps.sureness[None]))
    totals = np.column_stack([np.bincount(part, each) for each in sums]).astype(float)
    owner = _merge_unsure(totals, _neighbours(part[touching], totals[:, 0]))
    area, sureness = totals[:, 0], totals[:, 3] / totals[:, 0]
    kept = (owner == np.arange(len(owner))) & (area >= SPECK_PX) & (sureness >= LEAST_SURENESS)
    pieces = keep_pieces(runs.relabel(owner[part] + 1), kept)
    return pieces, totals[kept, 1:3] / totals[kept, :1]


def keep_pieces(pieces: Runs, kept: NDArray[np.bool_]) -> Runs:
    """The pieces that are marked as kept, numbered anew."""
    return pieces.relabel(np.where(kept, np.cumsum(kept), 0)[pieces.label - 1])


def measure_pieces(pieces: Runs) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The (x, y) of each piece, and its length: that of a thin bar with the same spread."""
    x, y, run = pieces.column + pieces.length / 2, pieces.row + 0.5, pieces.length
    means = pieces.means(run * np.array([x, y, x**2 + y**2 + (run * 1.0) ** 2 / 12]))
    places = means[:, :2]
    return places, np.sqrt(12 * (means[:, 2] - (places**2).sum(axis=1)))


def sum_along(runs: Runs, cells: NDArray[np.float32]) -> NDArray[np.float64]:
    """The sums of (channels, rows, columns) cell values over the pixels of each run."""
    channels, _, columns = cells.shape
    first, last = runs.column // CELL, (runs.end - 1) // CELL
    row_start = runs.row // CELL * columns
    running = cells.cumsum(axis=2).reshape(channels, -1)
    values = cells.reshape(channels, -1)
    head, tail = row_start + first, row_start + last
    return (
        CELL * (running.take(tail, axis=1) - running.take(head, axis=1))
        + values.take(head, axis=1) * (CELL * (first + 1) - runs.column)
        - values.take(tail, axis=1) * (CELL * (last + 1) - runs.end)
    )


def _neighbours(contacts: NDArray[np.intp], area: NDArray[np.float64]) -> NDArray[np.intp]:
    """The pairs of parts that touch, from the smallest part on and along its longest border."""
    first, second = contacts.T
    keys = (np.minimum(first, second) * len(area) + np.maximum(first, second))[first != second]
    keys, border = np.unique(keys, return_counts=True)
    pairs = np.column_stack(np.divmod(keys, max(1, len(area))))
    return pairs[np.lexsort([-border, area[pairs].min(axis=1)])]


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
