"""Teaching a pixel model a crop from unlabelled photos, whose rows mark the plants."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weedscout.adapt import MOST_PHOTOS, adapt_model, teachable
from weedscout.aerial.geotiff import is_orthomosaic
from weedscout.aerial.observed_photo import ObservedPhoto
from weedscout.classes import CROP, NO_DATA, WEED, Mask
from weedscout.classify.decision import classify
from weedscout.classify.field import learn_field
from weedscout.classify.scene import Scene
from weedscout.core.progress import Progress, silent
from weedscout.errors import LabelError, PhotoError, about
from weedscout.images.find import find_inputs
from weedscout.labels import Sample
from weedscout.models import Model
from weedscout.notices import Notice
from weedscout.rows.find import USABLE

_MOST_TRIED = 3 * MOST_PHOTOS
_SURE = 0.8
_WEEDS_PER_CROP = 2
"""Weeds may far outnumber the crop, and a model taught in that proportion spares too little."""
_MOSAIC = Notice(
    "mosaic_teaches_itself", "an orthomosaic teaches itself", "detect it with {option.crop:rows}"
)


@dataclass(frozen=True)
class TaughtByRows:
    """The new model, and how many of the photos that were tried showed rows."""

    model: Model
    with_rows: int
    tried: int
    unread: tuple[Notice, ...]
    """Why some files were passed over."""


def teach_from_rows(
    model: Model, photos: Iterable[str | Path], *, seed: int = 0, progress: Progress = silent
) -> TaughtByRows:
    """Learn a crop from unlabelled photos or folders that show its rows.

    The result's `model` knows that crop also in pictures without rows. Up to 180 photos are read,
    until 60 have shown rows.
    """
    model, rng = teachable(model), np.random.default_rng(seed)
    paths, classifier = [each.path for each in find_inputs(photos)], model.classifier
    order = rng.permutation(len(paths))[:_MOST_TRIED]
    with_rows: dict[Path, ObservedPhoto] = {}
    unread: list[Notice] = []
    for tried, path in enumerate((paths[index] for index in order), 1):
        try:
            if is_orthomosaic(path):
                raise PhotoError(about(path, _MOSAIC))
            seen = ObservedPhoto.of(model.examine(model.read(path)), classifier.calibration)
        except PhotoError as error:
            unread.append(error.notice)
            continue
        if seen.evidence.lines.evidence >= USABLE:
            with_rows[path] = seen.without_pixels()
        progress("Finding rows", tried, len(order))
        if len(with_rows) == MOST_PHOTOS:
            break
    if not with_rows:
        if len(unread) == len(order):
            raise PhotoError(unread[0])
        remedy = "take some from higher up, with two or three rows in view, or mark a few plants"
        raise LabelError(Notice("no_rows", "none of the photos shows usable rows", remedy))

    field = learn_field((each.evidence for each in with_rows.values()), classifier, "rows")
    samples = [
        _sample(path, seen.scene(classify(seen.evidence, classifier, "rows", field)), rng)
        for path, seen in with_rows.items()
    ]
    head = adapt_model(model, samples, seed=seed, progress=progress).classifier.head
    assert head is not None
    taught = model.with_head(head, f"the rows of {len(samples)} photos", crop=None)
    return TaughtByRows(taught, len(samples), tried, tuple(unread))


def _sample(path: Path, scene: Scene, rng: np.random.Generator) -> Sample:
    """Marks on the plants whose class is sure, and agrees with where they stand."""
    plants = scene.plants
    agrees = (plants.confidence > _SURE) & (plants.is_weed == (plants.row == 0))
    weeds = np.flatnonzero(agrees & plants.is_weed)
    # The large weeds are those that could pass for the crop.
    weeds = weeds[np.argsort(rng.exponential(size=len(weeds)) / np.sqrt(plants.area_px[weeds]))]
    agrees[weeds[_WEEDS_PER_CROP * (agrees & ~plants.is_weed).sum() :]] = False
    marks = np.where(agrees, np.where(plants.is_weed, WEED, CROP), NO_DATA).astype(np.uint8)

    def mask() -> Mask:
        return scene.runs.paint(marks[scene.runs.label - 1], scene.grid[::-1])

    return Sample(path, mask, group=str(path))
