"""Giving any weed of a project the species of the sampled weeds that look most like it."""

import base64
import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from weedscout.classify.identify import SMALLEST_PX
from weedscout.classify.look_alikes import Embeddings, most_alike
from weedscout.classify.species import LEAST_CONFIDENCE
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.project.prediction import Prediction
from weedscout.storage.cache import arrays_of

_VOTERS = 2
_ITSELF = 0.9995
"""A likeness that only the same plant has."""
_SUREST_VOTE = 0.9
"""Even a plant that the user named vouches no more than this for its look-alikes."""


def can_be_named(plants: Plants) -> NDArray[np.bool_]:
    """Which plants are weeds, and long enough in their picture to show a species."""
    return np.asarray(plants.is_weed & (np.maximum(plants.width, plants.height) >= SMALLEST_PX))


@dataclass(frozen=True, eq=False)
class Namer:
    """A weed gets a name only if the two sampled weeds that are most like it agree on that."""

    names: NDArray[np.str_]
    codes: NDArray[np.uint8]
    looks: Embeddings
    """For each sampled weed, the embedding that the model gives every plant."""
    chances: NDArray[np.float32]
    """And its probability of each of the `names`."""

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The reverse of `to_text`."""
        return cls(**np.load(io.BytesIO(base64.b64decode(text))))

    def to_text(self) -> str:
        """As a setting can hold it."""
        np.savez(file := io.BytesIO(), **arrays_of(self))  # type: ignore[arg-type]
        return base64.b64encode(file.getvalue()).decode()

    def named(self, plants: Plants, ids: Ints | NDArray[np.int32], seen: Prediction) -> Plants:
        """Some plants of a picture, which look like those with these `ids` in its prediction."""
        if not len(self.names) or not len(rows := np.flatnonzero(can_be_named(plants))):
            return plants
        looks = seen.looks(ids[rows])
        if looks.shape[1] != self.looks.shape[1] or not looks.any():
            return plants
        nearest, likeness = most_alike(looks, self.looks, _VOTERS)
        agreed = self.chances[nearest].min(axis=1, initial=_SUREST_VOTE)
        chances = np.where(likeness[:, :1] > _ITSELF, self.chances[nearest[:, 0]], agreed)
        is_named = looks.any(axis=1) & (chances.max(axis=1) >= LEAST_CONFIDENCE)
        kind, chance = chances[is_named].argmax(axis=1), chances[is_named].max(axis=1)
        return with_species(plants, rows[is_named], self.names[kind], self.codes[kind], chance)


NO_NAMER = Namer(np.zeros(0, str), np.zeros(0, np.uint8), *np.zeros((2, 0, 0), np.float32))


def with_species(
    plants: Plants,
    rows: Ints,
    names: NDArray[np.str_],
    codes: np.ndarray,
    chances: np.ndarray | int,
) -> Plants:
    """The same plants, with other species in some rows."""
    if not len(rows):
        return plants
    species = plants.likely_species.astype(np.result_type(plants.likely_species, names))
    code, chance = plants.species_code.copy(), plants.species_probability.copy()
    species[rows], code[rows], chance[rows] = names, codes, chances
    return plants.with_columns(
        likely_species=species, species_code=code, species_probability=chance
    )
