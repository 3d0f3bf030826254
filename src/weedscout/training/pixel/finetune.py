"""Fine-tuning a pixel model on a user's own labelled photos."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from weedscout.classes import BROADLEAF, CROP, GRASS, NAMES, WEED, WEED_CODES
from weedscout.errors import LabelError
from weedscout.evaluation.evaluate import score_model
from weedscout.labels import DataSet, Sample, split_samples
from weedscout.models import Model, ModelInfo, load_model
from weedscout.progress import Progress, silent
from weedscout.training.pixel.export import to_model, to_network
from weedscout.training.pixel.feed import Feed
from weedscout.training.pixel.intake import HELD_PIXELS, choose_working_size, load_source
from weedscout.training.pixel.loop import Schedule, fit
from weedscout.training.pixel.material import Source
from weedscout.training.pixel.network import PlantNet
from weedscout.training.pixel.scenes import OWN_FIELD, SceneMixer

SCENE_PX = 256
BATCH = 8
STEPS = (500, 1400)
"""The fewest and the most steps; between them, 400 times the root of the number of photos."""
MINUTES = 12.5
VALIDATION_SHARE = 0.15
MOST_VALIDATION_PHOTOS = 10
MOST_VALIDATION_CLOSE_UPS = 200
BALANCING_PHOTOS = 6
"""With fewer validation photos than this, training photos help to balance crop against weed."""
BALANCING_STEP = 0.4


@dataclass(frozen=True, eq=False)
class Trained:
    """A new model, and the scores of the starting model and of it on the validation photos.

    With fewer than three photos none is held out, and the scores are those on the training photos.
    """

    model: Model
    before: dict[str, Any]
    after: dict[str, Any]
    training_photos: int
    validation_photos: int
    resumed: bool

    @property
    def improved(self) -> bool:
        """Whether the new model beats the starting one, on the mean of the scores."""
        return _merit(self.after) > _merit(self.before)


def train_pixel_model(
    datasets: Sequence[DataSet],
    *,
    start: Model | None = None,
    working_size: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    checkpoints: Path | None = None,
    progress: Progress = silent,
) -> Trained:
    """Fine-tune `start`, or the bundled model.

    Without `steps`, the schedule is squeezed to end in time on a slow machine. A run that was
    interrupted resumes from the folder `checkpoints`, if its data and settings are the same.
    """
    began = time.monotonic()
    start = start or load_model()
    network = to_network(start)
    # The first layers see only edges and colours, and would take a third of the time.
    for layers in (network.stem, network.stages[0]):
        layers.requires_grad_(False)
    parts = [_split(dataset, seed) for dataset in datasets]
    training = [sample for part, _ in parts for sample in part]
    validation = [sample for _, part in parts for sample in part]
    if not training:
        raise LabelError("there is nothing to train on: every photo is in a val or test folder")
    judged = validation or training[:MOST_VALIDATION_PHOTOS]
    working_size = working_size or choose_working_size(training, start.info.working_size)
    sources = [
        load_source(dataset.name, part, working_size, HELD_PIXELS / len(training), progress)
        for dataset, (part, _) in zip(datasets, parts, strict=True)
    ]
    info = ModelInfo(
        method="pixel",
        settings={"rows": True},
        classes=_classes(sources),
        working_size=working_size,
        ground_mm_per_px=start.info.ground_mm_per_px,
        trained_on=(*start.info.trained_on, *(dataset.name for dataset in datasets)),
        notice=start.info.notice,
    )
    before = score_model(start, judged, progress=progress)

    def judge(candidate: PlantNet, samples: Sequence[Sample] = judged) -> float:
        return _merit(score_model(to_model(candidate, info), samples))

    schedule = Schedule(steps or int(np.clip(400 * len(training) ** 0.5, *STEPS)), rate=9e-4)
    checkpoint = None
    if checkpoints:
        checkpoint = checkpoints / f"{_fingerprint(start, sources, info, schedule, seed)}.pt"
    resumed = bool(checkpoint and checkpoint.exists())
    if steps is None:
        schedule = replace(schedule, minutes=max(3, MINUTES - (time.monotonic() - began) / 60))
    network = fit(
        network,
        Feed(SceneMixer(sources, OWN_FIELD, SCENE_PX, seed), BATCH),
        schedule,
        checkpoint=checkpoint,
        judge=judge if validation else None,
        progress=progress,
    )
    balanced_on = [*validation, *training[: max(0, BALANCING_PHOTOS - len(validation))]]
    _balance(network, lambda: judge(network, balanced_on), progress)
    model = to_model(network, info)
    after = score_model(model, judged, progress=progress)
    return Trained(model, before, after, len(training), len(validation), resumed)


def _balance(network: PlantNet, merit: Callable[[], float], progress: Progress) -> None:
    """Shift the logit of crop for as long as the scores rise.

    The loss weighs crop and weeds alike, which favours whichever is rarer in the field.
    """
    bias = network.get_parameter("kind.bias").detach()
    progress("Balancing crop against weed", 0, 1)
    kept, best = float(bias[0]), merit()
    for step in (-BALANCING_STEP, BALANCING_STEP):
        before = best
        for _ in range(4):
            bias[0] = kept + step
            if (score := merit()) < best + 0.001:
                break
            kept, best = kept + step, score
        if best > before:
            break
    bias[0] = kept
    progress("Balancing crop against weed", 1, 1)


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


def _merit(scores: dict[str, Any]) -> float:
    """One number to choose weights by: the mean of the scores that are defined."""
    spared = None if scores["crop_hit"] is None else 1 - scores["crop_hit"]
    values = [spared, *(scores[key] for key in ("crop_iou", "weed_iou", "weeds_found", "accuracy"))]
    return float(np.mean([value for value in values if value is not None] or [0]))


def _fingerprint(start: Model, sources: Iterable[Source], *settings: object) -> str:
    digest = hashlib.sha256(start.data + repr(settings).encode())
    for source in sources:
        for picture in source.pictures:
            digest.update(picture.rgb.tobytes() + picture.mask.tobytes())
    return digest.hexdigest()[:16]
