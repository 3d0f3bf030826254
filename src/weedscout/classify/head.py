"""Learning a crop from examples, whether those come from marks, label files or rows.

A head is a logistic regression that is added to the model's own logits. An example need not be
sure of its class: a mark is, but a place in a row only makes the crop likelier, as weeds grow there
too. So each example brings odds, and the fit finds the weights under which those are likeliest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.classify.evidence import Evidence
from weedscout.classify.settings import Calibration, Floats, Head
from weedscout.core.array_table import ArrayTable

TRAITS = 5
CROP_LOGIT, SIZE, CONSTANT = 0, 2, 4
"""Some of their columns."""

_LOGIT_RANGE = 8
_SPREADS = (1.2, 0.4, 0.8, 0.7, 2.0)
_EMBEDDING_SPREAD = 2.0
"""How large a weight is expected to be, before any example: one for each trait, and the rest."""
_STEPS = 150
_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Features(ArrayTable):
    """What a head reads of each plant, and the three `logits` that it adds to."""

    logits: Floats
    traits: Floats
    """The first two logits, its size beside the picture's large plants, its solidity, and 1."""
    embedding: NDArray[np.float16]

    @classmethod
    def of(cls, evidence: Evidence, calibration: Calibration) -> Self:
        """None of them depends on the scale at which the picture was taken or read."""
        plants = evidence.plants
        logits = calibration.logits(plants, evidence.appearance, evidence.cells)
        area = plants.area_px
        large = np.quantile(area, 0.5, weights=area, method="inverted_cdf") if len(area) else 1
        size = np.log(area / large).clip(-6, 0)
        # A plant that the edge cuts is larger than it looks.
        size *= np.where(plants.touches_edge(evidence.size), 0.5, 1)
        solidity = np.log(area / (plants.width * plants.height)) + 1
        own = logits[:, :2].clip(-_LOGIT_RANGE, _LOGIT_RANGE)
        traits = np.column_stack([own, size, solidity, np.ones(len(area))])
        return cls(logits, traits, evidence.appearance.embedding)

    @property
    def matrix(self) -> Floats:
        """A row for each plant, and a column for each of a head's weights."""
        return np.column_stack([self.traits, self.embedding])

    def judged_by(self, head: Head | None) -> Floats:
        """The logits, with what a head adds."""
        if head is None or not len(self):
            return self.logits
        parts = (self[start : start + _AT_ONCE] for start in range(0, len(self), _AT_ONCE))
        added = np.concatenate([each.matrix @ head.matrix for each in parts])
        return self.logits.clip(-_LOGIT_RANGE, _LOGIT_RANGE) + added


@dataclass(frozen=True, eq=False)
class Examples(ArrayTable):
    """Plants to learn from. Both arrays have a column for each of the three logits."""

    features: Features
    log_odds: Floats
    """What is known of the answer apart from the plant's appearance. A mark's are infinite."""
    weight: Floats


def fit_head(examples: Examples, start: Head | None = None) -> Head:
    """The head that explains the examples best, and strays least from the one to `start` from."""
    features = examples.features
    matrix = features.matrix
    # Centred, a feature's weight cannot stand in for the constant.
    centre = matrix.mean(axis=0) * (np.arange(matrix.shape[1]) != CONSTANT)
    matrix = matrix - centre
    spreads = np.append(_SPREADS, np.full(features.embedding.shape[1], _EMBEDDING_SPREAD))
    firmness = spreads**-2.0
    columns = zip(features.judged_by(start).T, examples.log_odds.T, examples.weight.T, strict=True)
    weights = np.column_stack([_fit(matrix, firmness, *each) for each in columns])
    weights[CONSTANT] -= centre @ weights
    return Head.of(weights if start is None else weights + start.matrix)


def _fit(
    matrix: Floats, firmness: Floats, prior: Floats, log_odds: Floats, weight: Floats
) -> Floats:
    weights, sigmoid = np.zeros(len(firmness)), scipy.special.expit
    if not weight.any():
        return weights
    # The logistic curve is never steeper than 1/4. Steps made for that bound always improve the
    # fit, and share one inverse.
    step = np.linalg.inv(matrix.T * weight @ matrix / 4 + np.diag(firmness))
    prior = prior.clip(-2 * _LOGIT_RANGE, 2 * _LOGIT_RANGE)
    for _ in range(_STEPS):
        logits = prior + matrix @ weights
        surprise = weight * (sigmoid(logits + log_odds) - sigmoid(logits))
        weights += step @ (surprise @ matrix - firmness * weights)
    return weights
