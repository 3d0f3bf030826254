"""Running models over labelled sets."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from weedscout.aerial.observed_photo import ObservedPhoto
from weedscout.aerial.resolution import USUAL_LIMIT
from weedscout.classes import NO_DATA
from weedscout.classify.decision import classify
from weedscout.classify.field import learn_field
from weedscout.core.crops import Crop, Sowing
from weedscout.core.grid import resize_codes
from weedscout.core.photo import Photo
from weedscout.core.plants import DEFAULT_SENSITIVITY, require_sensitivity
from weedscout.core.progress import Progress, silent
from weedscout.errors import LabelError, PhotoError
from weedscout.evaluation.measures import Measures
from weedscout.evaluation.mistakes import Mistake, keep_worst, photo_mistake, picture_mistake
from weedscout.evaluation.pictures import PictureGuess
from weedscout.labels import DataSet, Sample, describe
from weedscout.models import Model
from weedscout.notices import Notice

FORMAT_VERSION = 1
CURVE = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


@dataclass(eq=False)
class FolderResult:
    """What one model did on one folder."""

    measures: Measures
    worst: list[Mistake] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Results by model name and then by folder name, and notes on how to read them."""

    sensitivity: float
    crop: Crop
    results: dict[str, dict[str, FolderResult]]
    notes: list[str]
    digests: dict[str, str]
    """The SHA-256 of each model's file."""

    def metrics(self) -> dict[str, Any]:
        """The contents of metrics.json. The first model's scores also stand at the top level."""
        models = [
            {
                "model": model,
                "model_sha256": self.digests[model],
                **_pooled([result.measures for result in folders.values()]).scores(),
                "folders": {
                    name: {**result.measures.scores(), "worst": [m.name for m in result.worst]}
                    for name, result in folders.items()
                },
            }
            for model, folders in self.results.items()
        ]
        settings = {"sensitivity": self.sensitivity, "crop": self.crop}
        return {
            "format_version": FORMAT_VERSION,
            **settings,
            **models[0],
            "models": models,
            "notes": self.notes,
        }


def score_model(
    model: Model,
    samples: Sequence[Sample],
    *,
    sensitivity: float = DEFAULT_SENSITIVITY,
    curve: Sequence[float] = (),
    mm_per_px: float | None = None,
    crop: Crop = "maize",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Score a model on the `samples` of a labelled set. The keys are those of metrics.json.

    `curve` adds the weeds found and the crop hit at further sensitivities. With `mm_per_px`, photos
    are read as imagery of known scale is, and weeds are given per m².
    """
    result = FolderResult(Measures(sensitivity, curve))
    _measure(model, samples, result, mm_per_px, crop, partial(progress, "Scoring"))
    return result.measures.scores()


def evaluate_models(
    models: Mapping[str, Model],
    datasets: Mapping[str, DataSet],
    *,
    sensitivity: float = DEFAULT_SENSITIVITY,
    mm_per_px: float | None = None,
    crop: Crop = "maize",
    progress: Progress = silent,
) -> Evaluation:
    """Score each model on the held-out samples of each set. Both are given by name."""
    curve = sorted({*CURVE, sensitivity})
    results = {
        model: {name: FolderResult(Measures(sensitivity, curve)) for name in datasets}
        for model in models
    }
    for (key, model), (name, dataset) in product(models.items(), datasets.items()):
        stage = partial(progress, f"Evaluating {key} on {name}")
        _measure(model, dataset.held_out, results[key][name], mm_per_px, crop, stage)
    notes = [line for dataset in datasets.values() for line in _notes_on(dataset, models)]
    digests = {name: model.digest for name, model in models.items()}
    return Evaluation(sensitivity, Sowing(crop).crop, results, notes, digests)


def _notes_on(dataset: DataSet, models: Mapping[str, Model]) -> list[str]:
    notes = describe(dataset)
    chosen = dataset.held_out
    if len(chosen) < len(dataset.samples):
        split = f"its {chosen[0].split} split: {len(chosen)} of the photos"
        return [*notes, f"{dataset.name} is evaluated on {split}"]
    return notes + [
        f"{name} was trained on a set called {dataset.name}: if it is this one, a new field "
        "will score worse"
        for name, model in models.items()
        if dataset.name in model.info.trained_on
    ]


def _measure(
    model: Model,
    samples: Sequence[Sample],
    result: FolderResult,
    mm_per_px: float | None,
    crop: Crop,
    progress: Callable[[int, int], None],
) -> None:
    """Add samples to a result. Their photos are classed as one run of `detect` would class them."""
    fields = [each for each in samples if each.code is None]
    crop = Sowing(crop).crop
    if crop != "maize" and len(fields) < len(samples):
        text = "{option.crop:{crop}} is for photos of a field, not for pictures of one plant"
        raise LabelError(Notice("crop_of_close_ups", text, crop=crop))
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise PhotoError(f"a pixel's size on the ground must be over 0 mm, not {mm_per_px}")
    sensitivity, classifier = result.measures.sensitivity, model.classifier
    require_sensitivity(sensitivity)
    taught = classifier.species.names if classifier.species else ()

    def read(sample: Sample) -> Photo:
        return model.read(sample.photo, scale=1 if mm_per_px else None)

    def add(measures: Measures, mistake: Mistake | None) -> None:
        result.measures.merge(measures)
        keep_worst(result.worst, mistake)

    observed: list[tuple[Sample, ObservedPhoto, float]] = []
    for done, sample in enumerate(samples, 1):
        start, photo = time.perf_counter(), read(sample)
        if sample.code is None:
            scale = USUAL_LIMIT.scale_for(model.info, photo.size, mm_per_px) if mm_per_px else None
            found = model.describe(model.observe(photo, scale=scale))
            seen = ObservedPhoto.of(found, classifier.calibration).without_pixels()
            observed.append((sample, seen, time.perf_counter() - start))
        else:
            guess, measures = PictureGuess.of(model, photo), result.measures.fresh()
            called = guess.call(sensitivity)
            measures.seconds.append(time.perf_counter() - start)
            measures.add_picture(sample.code, guess)
            if guess.scene is not None:
                measures.species.add(sample, guess.scene.classed(sensitivity), taught)
            sureness = float(guess.probabilities[called - 1])
            add(
                measures,
                picture_mistake(sample.photo.name, photo.rgb, sample.code, called, sureness),
            )
        progress(done, len(samples))

    field = learn_field((seen.evidence for _, seen, _ in observed), classifier, crop)
    for sample, seen, seconds in observed:
        scene = seen.scene(classify(seen.evidence, classifier, crop, field)).classed(sensitivity)
        photo, truth, measures = read(sample), sample.mask(), result.measures.fresh()
        measures.seconds.append(seconds)
        if photo.valid is not None:
            truth = np.where(resize_codes(photo.valid, photo.size), truth, np.uint8(NO_DATA))
        measures.counts.add(sample, truth, scene, mm_per_px)
        measures.species.add(sample, scene, taught)
        if sample.drawn_as != "points":  # a point says nothing of where its plant ends
            measures.add_photo(truth, scene, sample.labelled)
        add(measures, photo_mistake(sample.photo.name, photo.rgb, truth, scene.grid_mask, measures))


def _pooled(folders: list[Measures]) -> Measures:
    pooled = folders[0].fresh()
    for measures in folders:
        pooled.merge(measures)
        if not measures.tally.has_types:
            # Its crop would count toward accuracy while none of its weeds do.
            pooled.tally.typed_regions -= measures.tally.typed_regions
    return pooled
