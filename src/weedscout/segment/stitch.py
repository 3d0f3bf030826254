"""Joining the pieces of all tiles into plants, so that one on a border is counted once.

Neighbouring tiles both see a band of ground along their border. Two pieces are one plant where
their shapes in that band say so: neither touching nor a class joins them.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from weedscout.core.observation import Appearance
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints, Runs, connected
from weedscout.core.tiling import Tile, Window
from weedscout.storage.cache import Arrays, unnest

HALO_PX = 96
"""The context around a tile that the model sees too. With less, plants near a border change."""


@dataclass(frozen=True, eq=False)
class _Pieces:
    """What one tile saw. A label plus `earlier` is the piece's number among those of all tiles."""

    tile: Tile
    runs: Runs
    has_stem: NDArray[np.bool_]
    earlier: int


class Stitcher:
    """Takes the results of `observe_tile` in reading order. It keeps no pixels or embeddings."""

    def __init__(self, grid: tuple[int, int], size: tuple[int, int]) -> None:
        """The tiles lie on a working `grid`, and the plants are measured in a picture of `size`."""
        self._grid, self._size = grid, size
        self._count = 0
        self._parts: list[Plants] = []
        self._appearances: list[Appearance] = []
        self._same = [np.zeros((0, 2), np.int64)]
        self._last: _Pieces | None = None
        self._lowest: dict[int, _Pieces] = {}
        """For each column of tiles, the lower edge of the last one."""

    def add(self, tile: Tile, result: Arrays) -> int:
        """Take a tile. Returns how many pieces the tiles before it had."""
        core, stems = tile.core, result["stems"]
        runs = Runs.unpacked(result["runs"]).moved(*tile.seen[:2])
        new = _Pieces(tile, runs, np.isfinite(stems[:, 0]), self._count)
        self._count += len(stems)
        chances = result["probabilities"]
        parts = Plants.of_runs(runs.within(core), self._grid, self._size, chances, stems)
        green = result["green_share"][parts.id - 1]
        self._parts.append(replace(parts, id=parts.id + new.earlier, green_share=green))
        appearance = Appearance(**unnest("appearance", result))
        self._appearances.append(
            replace(appearance, embedding=appearance.embedding[:, :0])[parts.id - 1]
        )

        whole, left, above = Window(0, 0, *self._grid), self._last, self._lowest.get(core.left)
        if left and (left.tile.core.right, left.tile.core.top) == (core.left, core.top):
            self._same.append(_same_plants(left, new, whole._replace(width=core.left)))
        if above and above.tile.core.bottom == core.top:
            self._same.append(_same_plants(above, new, whole._replace(height=core.top)))
        edge = runs.within(whole._replace(top=core.bottom - HALO_PX, height=2 * HALO_PX))
        self._last, self._lowest[core.left] = new, replace(new, runs=edge)
        return new.earlier

    def finish(self) -> tuple[Plants, Appearance, NDArray[np.int32]]:
        """The plants, their appearance, and by each piece's number its plant's, from 1.

        The plants are in the order of their boxes, so the tiles leave no trace in their numbers.
        Each has the appearance of its largest part, whose tile also saw the ground around it,
        and that piece's number for its `id`.
        """
        parts, self._parts = Plants.concatenate(self._parts), []
        group = connected(self._count + 1, np.concatenate(self._same))[parts.id]
        owner = np.unique(group, return_inverse=True)[1]
        plants = parts.merged(owner)
        order = np.lexsort((plants.y, plants.x, plants.left, plants.top))
        ids = np.zeros(self._count + 1, np.int32)
        ids[parts.id] = np.argsort(order)[owner] + 1
        appearance = Appearance.join(self._appearances or [Appearance.blank(0)])
        self._appearances = []
        plants = plants[order]
        return plants, appearance[np.searchsorted(parts.id, plants.id)], ids


def _same_plants(first: _Pieces, second: _Pieces, first_side: Window) -> Ints:
    """The pairs of numbers of pieces that are one plant, across the edge of `first_side`."""
    band = first.tile.seen.shared_with(second.tile.seen)
    pieces = [first.runs.within(band), second.runs.within(band)]

    pairs, covered, on_first_side = _compare(pieces, first_side)
    # A piece that is mostly on the neighbour's ground is whatever the neighbour takes it for.
    # Otherwise each scrap of a leaf that the tiles dispute would be a plant of its own.
    abroad = np.stack([on_first_side[:, 0] < 0.5, on_first_side[:, 1] > 0.5], axis=1)
    same = pairs[covered.all(axis=1) | (covered & abroad).any(axis=1)]

    # A mat of weeds can be one piece to one tile and several to the other, which does not see
    # where its arms meet. So arms that cross the border are compared too. Stems need no such help.
    arms = [runs.relabel(runs.areas()) for runs in pieces]
    pairs, covered, on_first_side = _compare(arms, first_side)
    pairs = pairs[(covered & (on_first_side > 0) & (on_first_side < 1)).all(axis=1)]
    for tile, (runs, arm) in enumerate(zip(pieces, arms, strict=True)):
        pairs[:, tile] = runs.label[np.unique(arm.label, return_index=True)[1]][pairs[:, tile] - 1]
    stems = first.has_stem[pairs[:, 0] - 1] & second.has_stem[pairs[:, 1] - 1]
    return np.concatenate([same, pairs[~stems]]) + np.array([first.earlier, second.earlier])


def _compare(
    labelled: list[Runs], side: Window
) -> tuple[Ints, NDArray[np.bool_], NDArray[np.float64]]:
    """The pairs of labels that overlap in two images.

    For each label of a pair: whether the other covers most of it, and its share within `side`.
    """
    pairs, common = labelled[0].overlaps(labelled[1])

    def pixels(images: list[Runs]) -> NDArray[np.float64]:
        most = pairs.max(initial=0) + 1
        counts = [np.bincount(runs.label, runs.length, most) for runs in images]
        return np.stack([counts[0][pairs[:, 0]], counts[1][pairs[:, 1]]], axis=1)

    area = pixels(labelled)
    return (
        pairs,
        2 * common[:, None] > area,
        pixels([runs.within(side) for runs in labelled]) / area,
    )
