"""Telling species apart by a few examples of each, and saying when a plant is none of them.

A plant is compared with each species' mean embedding, after the ways in which plants of one species
differ have been played down. How far is too far is learnt from examples that were held out.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from weedscout.classes import BROADLEAF, CODES, CROP, GRASS, NAMES, SOIL
from weedscout.classify.look_alikes import Embeddings, Indices, unit
from weedscout.core.observation import Appearance
from weedscout.core.plants import Plants

Floats = NDArray[np.float64]

MOST_SPECIES = 200
LONGEST_NAME = 80
FEWEST_EXAMPLES = 3
LEAST_CONFIDENCE = 0.6

_FOLDS = 5
_DIRECTIONS = 32
_SLIGHT = 0.025
"""A direction that holds less than this share of the variation within species is left as it is."""
_NEAREST = 1e-3
# These were fitted to the likelihood of plants of which a quarter were of an untaught species.
# Their unit is the spread of the logarithm of an example's distance from its own species.
_AMONG_TAUGHT = 3.26
_IS_TAUGHT = (1.19, -1.06, 1.14, -0.51)
"""Weights of 1, the nearest species' distance, its lead on the next, and the usual such lead."""
_USUAL_LEAD, _MOST_LEAD = 1.5, 3.0
_LEAST_SPREAD = 0.25
_OWN_SHARE = 0.17
_SAY, _SAY_WITHOUT_CROP = 6.0, 2.0
"""What a certain species adds to the logit of crop, or takes from it."""


class Taught(BaseModel):
    """One species. Without a name it stands for a whole class, which is then no other species."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: Annotated[str, Field(max_length=LONGEST_NAME, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
    plant_class: Literal["crop", "grass", "broadleaf", "weed"]
    examples: int
    mean: tuple[float, ...] = Field(repr=False)
    usual_distance: PositiveFloat
    """Of its plants from the mean."""


class Species(BaseModel):
    """What a model file holds of the species that it was taught."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    encoder: str
    taught: tuple[Taught, ...] = Field(min_length=1, max_length=MOST_SPECIES)
    variation: tuple[tuple[float, ...], ...] = Field(repr=False)
    """The directions in which plants of one species differ. The longer, the less they count."""
    spread: PositiveFloat
    usual_lead: float
    trust: PositiveFloat
    """Scales every logit."""

    @model_validator(mode="after")
    def _has_one_width(self) -> Self:
        if len({len(row) for row in (*self.variation, *(each.mean for each in self.taught))}) > 1:
            raise ValueError("its embeddings differ in length")
        return self

    @classmethod
    def fit(
        cls,
        encoder: str,
        kinds: Sequence[tuple[str, int]],
        embedding: Embeddings,
        kind: Indices,
        trust: float = 1,
    ) -> Self:
        """From names with their class codes, and examples with the index of their `kind`.

        Each kind needs `FEWEST_EXAMPLES`. Those of one photo should follow each other.
        """
        embedding = embedding.astype(float)
        means, variation = _shape_of(embedding, kind)
        is_own = kind[:, None] == np.arange(len(kinds))
        held_out = np.log(_held_out_distances(embedding, kind, is_own))
        own, usual = held_out[is_own], np.median(held_out[is_own])
        spread = max(_LEAST_SPREAD, float(own.std()))
        nearest_other = np.median(np.where(is_own, np.inf, held_out).min(axis=1))
        lead = np.clip((nearest_other - usual) / spread, 0, _MOST_LEAD)
        taught = []
        for (name, code), mean, its in zip(kinds, means, is_own.T, strict=True):
            distance = np.exp(usual + _OWN_SHARE * (np.median(own[its]) - usual))
            about = {"name": name, "plant_class": NAMES[code], "examples": int(its.sum())}
            taught.append(about | {"mean": mean.round(5).tolist(), "usual_distance": distance})
        return cls(
            encoder=encoder,
            taught=tuple(map(Taught.model_validate, taught)),
            variation=variation.round(4).tolist(),
            spread=spread,
            usual_lead=lead if len(kinds) > 1 else _USUAL_LEAD,
            trust=trust,
        )

    @property
    def names(self) -> tuple[str, ...]:
        """Those that a plant can get."""
        return tuple(each.name for each in self.taught if each.name)

    def probabilities(self, embedding: Embeddings) -> Floats:
        """A column for each of `taught`. What a row lacks to 1 is for any other species."""
        means = np.array([each.mean for each in self.taught])
        variation = np.reshape(self.variation, (-1, means.shape[1]))
        usual = np.array([each.usual_distance for each in self.taught])
        away = np.log(_distances(embedding, means, variation) / usual) / self.spread
        nearest, *others = np.sort(away, axis=1).T
        lead = np.minimum(others[0] - nearest, _MOST_LEAD) if others else self.usual_lead
        logit = np.dot(_IS_TAUGHT, np.broadcast_arrays(1, nearest, lead, self.usual_lead))
        which = scipy.special.softmax(-self.trust * _AMONG_TAUGHT * away, axis=1)
        return np.asarray(scipy.special.expit(self.trust * logit)[:, None] * which)

    def speak(self, seen: Appearance, crop: Floats, grass: Floats) -> tuple[Floats, Floats]:
        """The logit of crop and the probability of grass, once each plant's species has spoken."""
        return spoken(self._codes(), seen.species, seen.species_confidence, crop, grass)

    def named(self, plants: Plants, seen: Appearance) -> Plants:
        """The plants with the species that their appearance gives."""
        return plants.with_columns(
            likely_species=np.array(["", *(each.name for each in self.taught)])[seen.species],
            species_code=self._codes()[seen.species],
            species_probability=seen.species_confidence,
        )

    def _codes(self) -> NDArray[np.uint8]:
        return np.array([SOIL, *(CODES[each.plant_class] for each in self.taught)], np.uint8)


def spoken(
    codes: NDArray[np.uint8], kind: np.ndarray, confidence: np.ndarray, crop: Floats, grass: Floats
) -> tuple[Floats, Floats]:
    """As `Species.speak`, for plants whose `kind` is an index into the class codes of all kinds.

    Where no example showed the crop, a weed's name may be the crop's look-alike. It then
    settles a doubtful plant, and overturns no sure one.
    """
    code, confidence = codes[kind], confidence.astype(float)
    say = _SAY if CROP in codes else _SAY_WITHOUT_CROP
    crop = crop + say * confidence * np.where(code == CROP, 1, -1)
    # Where the species is wrong, the type is still right about half of the time.
    of_type = np.isin(code, (GRASS, BROADLEAF)) * (1 + confidence) / 2
    return crop, grass + of_type * ((code == GRASS) - grass)


def _shape_of(embedding: Embeddings, kind: Indices) -> tuple[Floats, Floats]:
    """Each kind's mean, and the variation around the means."""
    means = np.stack([embedding[kind == each].mean(axis=0) for each in range(kind.max() + 1)])
    _, lengths, directions = np.linalg.svd(embedding - means[kind], full_matrices=False)
    shares = lengths**2 / max(1e-12, (lengths**2).sum())
    removed = 1 - np.sqrt(_SLIGHT / (_SLIGHT + shares))
    return means, (directions * np.sqrt(removed)[:, None])[:_DIRECTIONS]


def _distances(embedding: Embeddings, means: Floats, variation: Floats) -> Floats:
    plants, centres = (unit(each - each @ variation.T @ variation) for each in (embedding, means))
    return np.maximum(_NEAREST, 1 - plants @ centres.T)


def _held_out_distances(embedding: Embeddings, kind: Indices, is_own: NDArray[np.bool_]) -> Floats:
    """Each example's distance from every kind, as learnt without it and those next to it."""
    fold = ((is_own.cumsum(axis=0) - 1) * _FOLDS // is_own.sum(axis=0))[is_own]
    distances = np.empty(is_own.shape)
    for held in (fold == each for each in np.unique(fold)):
        distances[held] = _distances(embedding[held], *_shape_of(embedding[~held], kind[~held]))
    return distances
