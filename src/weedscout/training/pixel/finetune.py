"""Fine-tuning a pixel model on a user's own labelled photos."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from weedscout.classes import BROADLEAF, CROP, GRASS, NAMES, WEED, WEED_CODES
from weedscout.classify.settings import Calibration
from weedscout.core.progress import Progress, silent
from weedscout.errors import LabelError, require_between
from weedscout.evaluation.evaluate import score_model
from weedscout.labels import DataSet, Sample, split_samples
from weedscout.load import load_model
from weedscout.models import Model, ModelInfo
from weedscout.models.pixel import PixelModel
from weedscout.training.pixel.calibration import calibrated
from weedscout.training.pixel.export import to_model, to_network
from weedscout.training.pixel.feed import Feed
from weedscout.training.pixel.intake import HELD_PIXELS, choose_working_size, load_source, reduction
from weedscout.training.pixel.loop import Schedule, fit
from weedscout.training.pixel.material import Source
from weedscout.training.pixel.network import PlantNet
from weedscout.training.pixel.quantise import quantised
from weedscout.training.pixel.scenes import Variety, photo_scene
from weedscout.training.pixel.settling import merit, settle

OWN_FIELD = Variety(
    (0.7, 1.4), None, pasted_crop=0.4, pasted_weeds=0.5, harshness=0.2, plain=0.75, discoloured=0.1
)
SCENE_PX = 256
BATCH = 8
STEPS = (500, 1400)
"""The fewest and the most steps; between them, 400 times the root of the number of photos."""
VALIDATION_SHARE = 0.15
MOST_VALIDATION_PHOTOS = 10
MOST_VALIDATION_CLOSE_UPS = 200
RANGE_SCENES = 32
"""So many scenes give the ranges of the integers."""
SETTLING_PHOTOS = 6
"""With fewer validation photos than this, training photos help to settle the steps."""


@dataclass(frozen=True, eq=False)
class Trained:
    """A new model, and the scores of the starting model and of it on the validation photos.

    With fewer than three photos none is held out, and the scores are those on the training photos.
    """

    model: PixelModel
    before: dict[str, Any]
    after: dict[str, Any]
    training_photos: int
    validation_photos: int
    resumed: bool

    @property
    def improved(self) -> bool:
        """Whether the new model beats the starting one, on the mean of the scores."""
        return merit(self.after) > merit(self.before)


def train_pixel_model(
    datasets: Sequence[DataSet],
    *,
    start: Model | None = None,
    working_size: int | None = None,
    mm_per_px: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    checkpoints: Path | None = None,
    progress: Progress = silent,
) -> Trained:
    """Fine-tune `start`, or the bundled model.

    `mm_per_px` is the photos' ground resolution, if it is known. A run that was interrupted resumes
    from the folder `checkpoints`, if its data and settings are the same.
    """
    require_between("{option.mm_per_px}", mm_per_px, 0.01, 100, "mm")
    start = start or load_model()
    network = to_network(start)
    assert isinstance(start, PixelModel)
    parts = [_split(dataset, seed) for dataset in datasets]
    training = [sample for part, _ in parts for sample in part]
    validation = [sample for _, part in parts for sample in part]
    if not training:
        raise LabelError("there is nothing to train on: every photo is in a val or test folder")
    judged = validation or training[:MOST_VALIDATION_PHOTOS]
    working_size = working_size or choose_working_size(training, start.info.working_size)
    sources = [
        load_source(dataset.name, part, start, working_size, HELD_PIXELS / len(training), progress)
        for dataset, (part, _) in zip(datasets, parts, strict=True)
    ]
    info = ModelInfo(
        method="pixel",
        # What was fitted to the old weights goes; the other steps are the network's own.
        settings=start.steps.model_dump() | {"lessons": ()},
        classifier=start.info.classifier.model_copy(
            update={"calibration": Calibration(), "head": None}
        ),
        crop=_crop_name(datasets),
        fine_tuned=True,
        classes=_classes(sources),
        working_size=working_size,
        ground_mm_per_px=mm_per_px and mm_per_px * reduction(training, working_size),
        trained_on=(*start.info.trained_on, *(dataset.name for dataset in datasets)),
        notice=start.info.notice,
    )
    before = score_model(start, judged, progress=progress)

    def judge(candidate: PlantNet) -> float:
        return merit(score_model(to_model(candidate, info), judged))

    schedule = Schedule(steps or int(np.clip(400 * len(training) ** 0.5, *STEPS)), rate=9e-4)
    checkpoint = None
    if checkpoints:
        checkpoint = checkpoints / f"{_fingerprint(start, sources, info, schedule, seed)}.pt"
    resumed = bool(checkpoint and checkpoint.exists())
    make_scene = partial(photo_scene, sources, OWN_FIELD, SCENE_PX)
    feed = Feed(make_scene, BATCH, OWN_FIELD.harshness, seed)
    network = fit(
        network,
        feed,
        schedule,
        checkpoint=checkpoint,
        judge=judge if validation else None,
        progress=progress,
    )
    settled_on = [*validation, *training[: max(0, SETTLING_PHOTOS - len(validation))]]
    model = quantised(to_model(network, info), (feed[number][0] for number in range(RANGE_SCENES)))
    model = calibrated(settle(model, settled_on, progress), validation)
    after = score_model(model, judged, progress=progress)
    return Trained(model, before, after, len(training), len(validation), resumed)


def _crop_name(datasets: Sequence[DataSet]) -> str | None:
    """What the labels call the crop, unless that is just `crop` or its code."""
    names = {name for each in datasets for name, target in each.names.items() if target == "crop"}
    return ", ".join(sorted(name for name in names if name.lower() not in ("crop", "1"))) or None


def _split(dataset: DataSet, seed: int) -> tuple[list[Sample], list[Sample]]:
    samples = dataset.samples
    close_ups = all(sample.code is not None for sample in samples)
    most = MOST_VALIDATION_CLOSE_UPS if close_ups else MOST_VALIDATION_PHOTOS
    share = min(VALIDATION_SHARE, most / len(samples)) if len(samples) > 2 else 0
    training, validation = split_samples(samples, (1 - share, share), seed)
    return training, validation[:: max(1, round(len(validation) / most))]


def _classes(sources: Iterable[Source]) -> tuple[Any, ...]:
    """The classes that the training pictures can teach."""
    seen = {code for source in sources for picture in source.pictures for code in picture.codes}
    weeds = seen.intersection(WEED_CODES)
    if not weeds:
        raise LabelError("the training photos have no labelled weeds, so none could be learnt")
    if weeds >= {GRASS, BROADLEAF}:
        weeds = {GRASS, BROADLEAF}
    elif WEED in weeds:
        weeds = {WEED}
    return tuple(NAMES[code] for code in sorted(weeds | (seen & {CROP})))


def _fingerprint(start: Model, sources: Iterable[Source], *settings: object) -> str:
    digest = hashlib.sha256(start.data + repr(settings).encode())
    for source in sources:
        for picture in source.pictures:
            digest.update(picture.rgb.tobytes() + picture.mask.tobytes())
    return digest.hexdigest()[:16]
