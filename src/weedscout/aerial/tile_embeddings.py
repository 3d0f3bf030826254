"""The embeddings of an orthomosaic's plants, which stay with the tiles until a head needs them.

They are the largest part of what is known of a plant, and most runs never read them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True, eq=False)
class TileEmbeddings:
    """It stands for an array with a row per plant. Choosing rows reads nothing."""

    places: NDArray[np.int32]
    """For each plant, the index of a tile and its row in what `of_tile` gives for that."""
    width: int
    of_tile: Callable[[int], NDArray[Any]]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, int | np.integer):
            return np.asarray(self[[which]])[0]
        return replace(self, places=self.places[which])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        embedding, (tile, row) = np.zeros(self.shape, dtype or np.float16), self.places.T
        order = np.argsort(tile)
        indices, firsts = np.unique(tile[order], return_index=True)
        for index, own in zip(indices.tolist(), np.split(order, firsts)[1:], strict=True):
            embedding[own] = self.of_tile(index)[row[own]]
        return embedding

    def astype(self, dtype: DTypeLike) -> NDArray[Any]:
        """As an array."""
        return np.asarray(self, dtype)
