"""The one place where plants are called crop or weed, for photos, orthomosaics and video alike.

A plant's logit of crop is a sum: the calibrated logits of the network and the encoder, what a head
and a taught species add, and a bounded prior from its row. Where the rows hold a crop that the
model does not know, the head is the one that those rows taught, and position counts for more.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.classify import notices
from weedscout.classify.evidence import Evidence
from weedscout.classify.field import Field, as_grass, field_of
from weedscout.classify.first_look import FirstLook, Flags
from weedscout.classify.notices import Verdict
from weedscout.classify.row_prior import SURE_LOGIT, row_prior
from weedscout.classify.settings import Classifier, Floats
from weedscout.core.crops import Crop, is_told_by_rows
from weedscout.core.plants import DEFAULT_SENSITIVITY, Plants
from weedscout.notices import Notice
from weedscout.rows.canopy import CLOSED
from weedscout.rows.find import CLEAR, SURE, USABLE
from weedscout.rows.lines import NO_LINES, RowLines

_SUREST = 2.5
"""By a head that rows taught. In a clean field all plants are alike, and position must tell."""
_MOST_SUPPORT = 1.2
"""What standing in a row adds to that at most, since weeds grow there too."""
_CAUTION = 0.8
"""Taken off such a head's logit, since a missed weed costs more than one plant of the crop."""
_OTHER_TYPE = ((0.85, 0.97), (0, 6))
"""What is taken off too, by a plant's probability of not being of the crop's type."""
_IN_CANOPY = 2.2
_HIDING = 0.7
"""A canopy over this share of the ground may hide its rows, although some lines are found."""


class Decision(NamedTuple):
    """The classed plants, numbered from 1, and the rows that are clear enough to report."""

    plants: Plants
    ids: NDArray[np.int32]
    """By the id that a plant has in the evidence, its id here; 0 if it is no plant after all."""
    lines: RowLines
    verdict: Verdict


def classify(
    evidence: Evidence, classifier: Classifier, crop: Crop = "maize", field: Field | None = None
) -> Decision:
    """Class a picture's plants. Without the `field` of its run, it stands for that by itself."""
    look = FirstLook(evidence, classifier.calibration)
    if field is None:
        field = field_of([look], classifier, crop)
    logits = look.features.judged_by(classifier.head)
    is_crop = logits[:, 0] + row_prior(evidence, look.features, logits, classifier)

    is_other, remarks = _among_other_crop(look, crop, field)
    has_no_maize = is_other | (crop == "none")
    grass = np.where(has_no_maize, as_grass(logits, classifier), scipy.special.expit(logits[:, 1]))
    if crop == "none":
        is_crop[:] = -np.inf
    elif notices.HIDDEN_ROWS in remarks:
        is_crop[:] = _IN_CANOPY
    elif is_other.any():
        is_maize = (logits[:, 0] > SURE_LOGIT) & (crop == "maize")
        is_crop = np.where(is_other & ~is_maize, _as_other_crop(look, grass, field), is_crop)
    plants = evidence.plants
    if species := classifier.species:
        is_crop, grass = species.speak(evidence.appearance, is_crop, grass)
        plants = species.named(plants, evidence.appearance)
    chances = _probabilities(plants, scipy.special.expit(is_crop), grass, classifier)

    least = {"maize": CLEAR, "none": np.inf}.get(crop, USABLE)
    has_rows = evidence.lines.evidence >= least and notices.HIDDEN_ROWS not in remarks
    lines = evidence.lines if has_rows else NO_LINES
    plants = replace(plants, row=evidence.position.row * has_rows)
    # A false weed costs far more than a false crop plant, so a faint one must be the crop to count.
    kept = (logits[:, 2] < 0) & ~(evidence.appearance.is_faint & (is_crop < 0))
    plants = plants.classed(DEFAULT_SENSITIVITY, chances)[kept].numbered()
    sown, row = lines.with_crop(plants)
    ids = np.append(0, np.cumsum(kept) * kept).astype(np.int32)
    verdict = Verdict(crop, remarks if len(logits) else (), lines)
    return Decision(replace(plants, row=row), ids, sown, verdict)


def _among_other_crop(
    look: FirstLook, crop: Crop, field: Field
) -> tuple[Flags, tuple[Notice, ...]]:
    """The plants on ground whose crop the model does not know, and what the user must be told."""
    evidence, clarity = look.evidence, look.evidence.lines.evidence
    everywhere = np.ones(len(evidence.plants), bool)
    closed = (notices.CLOSED_ROWS,) * bool(evidence.position.in_canopy.any())
    if is_told_by_rows(crop):
        if clarity < SURE and evidence.cover > (_HIDING if clarity >= USABLE else CLOSED):
            return everywhere, (notices.HIDDEN_ROWS,)
        if field.other_crop is None:
            return ~everywhere, (notices.NO_ROWS,)
        return everywhere, closed + (notices.NO_CLEAR_ROWS,) * (clarity < USABLE)
    if field.other_crop is None:
        return ~everywhere, ()
    if not look.shows_maize:
        return everywhere, (notices.OTHER_CROP, *closed)
    strip = look.in_other_crop
    return strip, (notices.second_crop(look.share(strip)),) * bool(strip.any())


def _as_other_crop(look: FirstLook, grass: Floats, field: Field) -> Floats:
    """Each plant's logit of being the crop that the rows taught."""
    features, position = look.features, look.evidence.position
    by_head = np.minimum(features.judged_by(field.other_crop)[:, 0], _SUREST)
    summed = by_head + np.minimum(position.log_odds, _MOST_SUPPORT) - _CAUTION
    if field.is_grass is not None:  # a grass is never soy
        # Young beet passes for maize, so that does not count against a broadleaf crop.
        other = 1 - grass if field.is_grass else scipy.special.expit(features.logits[:, 1])
        summed -= np.interp(other, *_OTHER_TYPE)
    return np.where(position.in_canopy, np.maximum(summed, _IN_CANOPY), summed)


def _probabilities(seen: Plants, crop: Floats, grass: Floats, classifier: Classifier) -> Floats:
    """Rows of crop, grass, broadleaf and untyped weed.

    Both types give the same amount to untyped: so much that it leads below the least confidence.
    """
    weed = seen.probabilities[:, 1:].sum(axis=1, dtype=float)
    typed = 1 - seen.probabilities[:, 3] / (weed + 1e-12)
    least = classifier.least_type_confidence
    given = np.minimum(grass, 1 - grass) * least / (3 - 3 * least)
    types = typed[:, None] * np.column_stack([grass - given, 1 - grass - given, 2 * given - 1])
    return np.column_stack([crop, (1 - crop)[:, None] * (types + np.array([0, 0, 1]))])
