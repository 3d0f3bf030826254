"""A crop that the model does not know, learnt from the rows of all of a run's pictures together.

Weeds grow anywhere, and the crop in rows. So plants that resemble most of those in the rows are the
crop, also in a picture that shows no rows, and the others are weeds, also inside a row.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.classes import GRASS
from weedscout.classify.evidence import Evidence
from weedscout.classify.first_look import FirstLook
from weedscout.classify.head import CONSTANT, CROP_LOGIT, SIZE, TRAITS, Examples, Features, fit_head
from weedscout.classify.settings import Classifier, Floats, Head
from weedscout.core.crops import TYPES, Crop, is_told_by_rows

_MOST_EXAMPLES = 20_000
_LEAST_SOWN = 0.1
"""Of the vegetation in pictures without maize, this share must stand in clearly sown rows."""
_MIXED = 0.25
"""Rows with this share of each type tell nothing of the crop's."""
_LIKE_MAIZE, _LARGE, _ALIKE, _TYPICAL = 0.2, 1.3, 6.0, 1.0
"""The first guess: three weights, and the logit of a plant that is typical of the rows."""


class Field(NamedTuple):
    """What the pictures of a run say together."""

    other_crop: Head | None = None
    """What tells the crop in its rows from weeds, unless that is the model's own crop."""
    has_other_rows: bool = False
    """Whether any picture showed such rows. If not, each comes out as it would alone."""
    is_grass: bool | None = None
    """Whether that crop is a grass or a broadleaf plant, if its name or its rows tell."""


def learn_field(pictures: Iterable[Evidence], classifier: Classifier, crop: Crop) -> Field:
    """Learn from the rows; under `maize`, only if some were clearly sown with another crop."""
    return field_of(
        (FirstLook(each, classifier.calibration) for each in pictures), classifier, crop
    )


def field_of(looks: Iterable[FirstLook], classifier: Classifier, crop: Crop) -> Field:
    """The same, for pictures that have had their first look."""
    if not depends_on_field(classifier, crop):
        return Field()
    parts: list[Examples] = []
    lots, rng = np.zeros(0), np.random.default_rng(0)
    sown_px = all_px = 0
    for look in looks:
        position, area = look.evidence.position, look.evidence.plants.area_px
        chosen = position.among_rows
        if crop == "maize":
            chosen = look.in_other_crop | (chosen & (not look.shows_maize))
            sown_px += area[look.in_other_crop].sum()
            all_px += area[look.in_other_crop | (not look.shows_maize)].sum()
        if chosen.any():
            # The lots come first, since a mosaic's embeddings are read only as they are needed.
            own = rng.random(chosen.sum())
            best = np.sort(np.argsort(own)[: 2 * _MOST_EXAMPLES + 1])
            rows = np.flatnonzero(chosen)[best]
            parts.append(_by_position(look.features[rows], position.log_odds[rows]))
            lots = np.append(lots, own[best])
        if len(lots) > 2 * _MOST_EXAMPLES:  # a fair sample, in bounded memory
            drawn = np.argsort(lots)[:_MOST_EXAMPLES]
            parts, lots = [Examples.join(parts)[drawn]], lots[drawn]
    if not parts or sown_px < _LEAST_SOWN * all_px:
        return Field(has_other_rows=bool(sown_px))
    examples = Examples.join(parts)
    head = fit_head(examples, classifier.head or _first_guess(examples))
    return Field(head, has_other_rows=True, is_grass=_is_grass(examples, classifier, crop))


def depends_on_field(classifier: Classifier, crop: Crop) -> bool:
    """Whether a picture's classes may depend on the others. A model that was taught is believed."""
    return is_told_by_rows(crop) or (crop == "maize" and classifier.knows_only_maize)


def as_grass(logits: Floats, classifier: Classifier) -> Floats:
    """Each plant's probability of being a grass, which maize is where it is not the crop."""
    maize, grass = scipy.special.expit(logits[:, :2]).T
    return np.asarray(grass + classifier.knows_only_maize * maize * (1 - grass))


def _by_position(features: Features, log_odds: NDArray[np.float32]) -> Examples:
    """Rows say which plants are the crop, and nothing of their types.

    A plant counts by its area, up to that which is usual in the rows, or the many specks would
    outweigh the plants that matter.
    """
    size, in_row = features.traits[:, SIZE], scipy.special.expit(log_odds)
    # Not the picture's large plants, which one wide patch of weeds may outweigh.
    usual = np.quantile(size, 0.5, weights=in_row * np.exp(size / 2), method="inverted_cdf")
    only_crop, weight = np.array([1.0, 0, 0]), np.exp(np.minimum(size - usual, 0))
    return Examples(features, np.outer(log_odds, only_crop), np.outer(weight, only_crop))


def _in_rows(examples: Examples) -> Floats:
    """Weights that favour the large plants in the rows."""
    return scipy.special.expit(examples.log_odds[:, 0]) * examples.weight[:, 0] ** 2


def _is_grass(examples: Examples, classifier: Classifier, crop: Crop) -> bool | None:
    if is_told_by_rows(crop) and crop in TYPES:
        return TYPES[crop] == GRASS
    grassy = as_grass(examples.features.logits, classifier) > 0.5
    share = np.average(grassy, weights=_in_rows(examples))
    return None if _MIXED < share < 1 - _MIXED else bool(share > 0.5)


def _first_guess(examples: Examples) -> Head:
    """Until the rows say more, the crop is large, and like the plants that fill them."""
    typical = np.average(examples.features.matrix, axis=0, weights=_in_rows(examples))
    weights = np.zeros((len(typical), 3))
    crop = weights[:, 0]
    crop[CROP_LOGIT], crop[SIZE], crop[TRAITS:] = _LIKE_MAIZE, _LARGE, _ALIKE * typical[TRAITS:]
    crop[CONSTANT] = _TYPICAL - typical @ crop
    crop[CROP_LOGIT] -= 1  # a head is added to that logit
    return Head.of(weights)
