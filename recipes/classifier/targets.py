"""What the student should say of each plant: an embedding, and the answers to two questions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from recipes.classifier.network import EMBEDDING
from recipes.classifier.specimens import ANY_GRASS, Specimens
from weedscout.classes import BROADLEAF, CROP, GRASS, WEED, is_weed

Floats = NDArray[np.float32]

CLASS_TOKEN = 0.5
"""Its weight beside the tokens under the mask. It tells more of the soil."""
LEGIBLE_PX = 30


@dataclass(frozen=True, eq=False)
class Targets:
    """With a row for each specimen."""

    embedding: Floats
    answers: Floats
    """The probabilities of maize against weed, and of grass against broadleaf."""
    weights: Floats
    """Of the two answers and of the embedding."""

    def with_shoots(self, plants: Specimens, shoots: Specimens) -> "Targets":
        """For `plants`, which these are of, and then `shoots`, which the teacher has not seen.

        Sorghum now stands in for maize seen from the side, of which the photos hold little.
        """
        answers, weights, code = self.answers.copy(), self.weights.copy(), shoots.code
        answers[plants.code == ANY_GRASS, 0], weights[plants.code == ANY_GRASS, 0] = 1, 0.3
        added = (
            np.ones((len(code), EMBEDDING)),
            np.column_stack([code == CROP, code != BROADLEAF]),
            np.where((code == CROP)[:, None], (1, 0.15, 0), (1, 1, 0)),
        )
        pairs = zip((self.embedding, answers, weights), added, strict=True)
        return Targets(*(np.concatenate(each, dtype=np.float32) for each in pairs))


def targets_of(specimens: Specimens, features: Floats, seen: NDArray[np.bool_]) -> Targets:
    """From the teacher's `features`. Nothing is fitted to the rows that are not `seen`."""
    code, legible = specimens.code, specimens.frame_px >= LEGIBLE_PX
    embedding = _principal_parts(features, seen & legible)

    typed = seen & legible & np.isin(code, (GRASS, BROADLEAF))
    head = LogisticRegression(C=10, class_weight="balanced").fit(
        embedding[typed], code[typed] == GRASS
    )
    # Maize and sorghum are the widest-leaved grasses at hand.
    grass = np.where(code == WEED, head.predict_proba(embedding)[:, 1], code != BROADLEAF)
    kinds = [code == GRASS, code == BROADLEAF, code == ANY_GRASS, code == CROP, code == WEED]
    weights = [
        (code == CROP) | is_weed(code),
        np.select(kinds, [1, 1, 0.5, 0.15, 0.4 * legible]),
        # Of a speck, the teacher mostly tells that it is blurred.
        np.clip(specimens.frame_px / 50, 0, 1),
    ]
    columns = (embedding, np.column_stack([code == CROP, grass]), np.column_stack(weights))
    return Targets(*(each.astype(np.float32) for each in columns))


def _principal_parts(features: Floats, fitted: NDArray[np.bool_]) -> Floats:
    """Of unit length. Whitening them made heads from ten examples worse."""
    scaled = features * np.repeat([CLASS_TOKEN, 1], features.shape[1] // 2)
    axes = np.linalg.eigh(np.cov(scaled[fitted], rowvar=False))[1][:, -EMBEDDING:]
    parts = (scaled - scaled[fitted].mean(axis=0)) @ axes
    return np.asarray(parts / np.linalg.norm(parts, axis=1, keepdims=True), np.float32)
