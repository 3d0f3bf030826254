"""Giving any plant of a project the species of the sampled plants that look most like it.

A species speaks for its class, as one that a model was taught does.
"""

import base64
import io
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, GRASS
from weedscout.classify.identify import SMALLEST_PX
from weedscout.classify.look_alikes import Embeddings, most_alike
from weedscout.classify.species import LEAST_CONFIDENCE, spoken
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.project.prediction import Prediction
from weedscout.storage.cache import arrays_of

_VOTERS = 2
_ITSELF = 0.9995
"""A likeness that only the same plant has."""
_SUREST_VOTE = 0.9
"""Even a plant that the user named vouches no more than this for its look-alikes."""
_SURE_CROP = 0.9
_AT_ONCE = 100_000


def shows_species(plants: Plants) -> NDArray[np.bool_]:
    """Which plants are long enough in their picture."""
    return np.asarray(np.maximum(plants.width, plants.height) >= SMALLEST_PX)


def may_be_weeds(plants: Plants, *, by_rows: bool = True) -> NDArray[np.bool_]:
    """The weeds, and the crop that is doubtful or stands in no row."""
    is_stray = by_rows & (plants.row == 0)
    return np.asarray(plants.is_weed | is_stray | (plants.confidence < _SURE_CROP))


class Votes(NamedTuple):
    """For each of some plants, an index into a namer's names, and a chance that is 0 for none."""

    kind: NDArray[np.uint8]
    chance: NDArray[np.float32]

    def of(self, which: np.ndarray | slice) -> "Votes":
        """Those for some of the plants."""
        return Votes(self.kind[which], self.chance[which])


@dataclass(frozen=True, eq=False)
class Namer:
    """A plant gets a name only if the two sampled plants that are most like it agree on that."""

    names: NDArray[np.str_]
    """An empty one stands for the crop."""
    codes: NDArray[np.uint8]
    looks: Embeddings
    """For each sampled plant, the embedding that the model gives every plant."""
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

    def votes(self, plants: Plants, ids: Ints | NDArray[np.int32], seen: Prediction) -> Votes:
        """For some plants of a picture, which look like those with these `ids` in its prediction.

        Sure crop in its row gets none.
        """
        votes = Votes(np.zeros(len(plants), np.uint8), np.zeros(len(plants), np.float32))
        if not len(self.names):
            return votes
        asked = np.flatnonzero(shows_species(plants) & may_be_weeds(plants))
        for rows in (asked[at : at + _AT_ONCE] for at in range(0, len(asked), _AT_ONCE)):
            looks = seen.looks(ids[rows])
            if looks.shape[1] != self.looks.shape[1] or not looks.any():
                continue
            nearest, likeness = most_alike(looks, self.looks, _VOTERS)
            agreed = self.chances[nearest].min(axis=1, initial=_SUREST_VOTE)
            chances = np.where(likeness[:, :1] > _ITSELF, self.chances[nearest[:, 0]], agreed)
            is_named = looks.any(axis=1) & (chances.max(axis=1) >= LEAST_CONFIDENCE)
            votes.kind[rows] = chances.argmax(axis=1)
            votes.chance[rows] = chances.max(axis=1) * is_named
        return votes

    def classed(self, plants: Plants, votes: Votes, sensitivity: float) -> Plants:
        """The plants once their species have spoken, unless the model's own has said the same."""
        rows = np.flatnonzero(votes.chance)
        rows = rows[self.codes[votes.kind[rows]] != plants.species_code[rows]]
        if not len(rows):
            return plants
        before, (kind, chance) = plants.probabilities[rows].astype(float), votes.of(rows)
        types = before[:, 1:] / before[:, 1:].sum(axis=1, keepdims=True).clip(1e-30)
        crop, grass = scipy.special.logit(before[:, 0].clip(0, 1)), types @ (1, 0, 0.5)
        crop, grass = spoken(self.codes, kind, chance, crop, grass)
        is_typed = np.isin(self.codes[kind], (GRASS, BROADLEAF))
        types[is_typed] = np.column_stack([grass, 1 - grass, 0 * grass])[is_typed]
        crop, chances = scipy.special.expit(crop), plants.probabilities.copy()
        chances[rows] = np.column_stack([crop, (1 - crop)[:, None] * types])
        return plants.classed(sensitivity, chances)

    def named(self, plants: Plants, votes: Votes) -> Plants:
        """The plants with those species."""
        kind, chance = votes.of(rows := np.flatnonzero(votes.chance))
        return with_species(plants, rows, self.names[kind], self.codes[kind], chance)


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
