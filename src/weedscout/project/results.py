"""Running a project's model once on each photo, and keeping what it saw."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter

from weedscout.aerial.census import Census
from weedscout.aerial.observed_photo import ObservedPhoto, observe_photo
from weedscout.aerial.viewpoint import TALLER_THAN_WIDE, Viewpoint, find_viewpoint
from weedscout.batch.jobs import Job
from weedscout.batch.runner import Runner
from weedscout.batch.settings import Settings, settings_of
from weedscout.classify.decision import classify
from weedscout.classify.evidence import Evidence
from weedscout.classify.field import Field, learn_field
from weedscout.core.crops import Crop, Sowing, is_told_by_rows
from weedscout.core.grid import resize_rgb
from weedscout.core.plants import DEFAULT_SENSITIVITY, require_sensitivity
from weedscout.core.version import VERSION
from weedscout.errors import PhotoError, WeedscoutError, unnamed
from weedscout.geo import require_geo
from weedscout.images.overlay import encode_overlay
from weedscout.models import Model
from weedscout.project.activity import Activity
from weedscout.project.grids import Size
from weedscout.project.history import History
from weedscout.project.layer import Layer
from weedscout.project.models import Models
from weedscout.project.mosaics import open_mosaic
from weedscout.project.namer import NO_NAMER, Namer
from weedscout.project.photos import PhotoRecord, Photos
from weedscout.project.prediction import MosaicPrediction, PhotoPrediction, Prediction
from weedscout.project.result import Result
from weedscout.project.store import Store
from weedscout.storage.cache import Arrays, fingerprint

if TYPE_CHECKING:
    from weedscout.aerial.observed_mosaic import ObservedMosaic

_LAYERS_KEPT = 8
_PHOTOS_KEPT, _MOSAICS_KEPT = 64, 4
_FIELD = TypeAdapter(Field)

_Layers = dict[tuple[int, ...], Layer]
"""A picture's layer after each of a few runs of steps, and after none."""


class Results:
    """A network runs once on a photo. The crop, heads, the slider and corrections work on that."""

    def __init__(
        self, store: Store, photos: Photos, models: Models, history: History, activity: Activity
    ) -> None:
        self._store = store
        self._photos = photos
        self._models = models
        self._history = history
        self._activity = activity
        self._layers = [lru_cache(n)(self._first_layer) for n in (_PHOTOS_KEPT, _MOSAICS_KEPT)]
        self._namer = lru_cache(maxsize=1)(self._stored_namer)
        self._result = lru_cache(maxsize=2)(Result)
        self._locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        self._running = threading.Lock()

    @property
    def sensitivity(self) -> float:
        """The project's sensitivity, which holds for all its photos and downloads."""
        return float(self._store.setting("sensitivity", DEFAULT_SENSITIVITY))

    @sensitivity.setter
    def sensitivity(self, value: float) -> None:
        require_sensitivity(value)
        self._store.set("sensitivity", value)

    @property
    def sowing(self) -> Sowing:
        """What was sown, which likewise holds for all."""
        return _sowing(**self._store.setting("sowing", {}))

    @sowing.setter
    def sowing(self, sowing: Sowing) -> None:
        self._store.set("sowing", asdict(sowing))

    @property
    def settings(self) -> Settings:
        """Both, as the record of a run has them."""
        return settings_of(self._models.load(self._models.active), self.sowing, self.sensitivity)

    def change_sowing(self, **changes: Any) -> None:
        """Change some of its fields. The row spacing is kept while the crop is `none`."""
        changed = self._store.setting("sowing", {}) | changes
        sowing = (Sowing if "row_spacing" in changes else _sowing)(**changed)
        self._store.set("sowing", changed | {"crop": sowing.crop})

    def get(self, photo_id: int, *, sensitivity: float | None = None) -> Result:
        """The plants of a photo or orthomosaic, running the model first if it has not seen it."""
        with self._locks[photo_id], self._store.connected():
            record = self._photos.get(photo_id)
            layers = self._layers[record.mosaic](
                replace(record, revision=0), self._models.active.id, self.sowing, self.field
            )
            layer = self._replayed(layers, self._history.steps(photo_id))
            namer = self._namer(self.species_stamp)
            sensitivity = self.sensitivity if sensitivity is None else sensitivity
        return self._result(record, layer, sensitivity, namer)

    @property
    def species_stamp(self) -> str | None:
        """Changes with what the plants that the user has named say of all the others."""
        stamp: str | None = self._store.setting("species", {}).get("stamp")
        return stamp

    def _stored_namer(self, stamp: str | None) -> Namer:
        text = stamp and self._store.setting("namer")
        return Namer.from_text(text) if text else NO_NAMER

    @property
    def field(self) -> Field | None:
        """What the pictures said together at the last `learn_field`, by this model and crop."""
        stored = self._learnt
        return _FIELD.validate_python(stored["field"]) if stored else None

    @property
    def field_key(self) -> str | None:
        """The `key` that `field` was learnt under."""
        return self._learnt.get("key")

    def learn_field(self, records: Sequence[PhotoRecord], key: str) -> None:
        """Class all pictures by what these say together. Their evidence is in the cache."""
        judges, sowing, model = self._judges, self.sowing, self._models.load(self._models.active)
        # In the order of `detect`, as a large field is learnt from a sample.
        records = sorted(records, key=lambda each: (each.mosaic, each.name))
        field = learn_field(self._evidence(records, model, sowing), model.classifier, sowing.crop)
        self._store.set("field", {"for": judges, "key": key, "field": _FIELD.dump_python(field)})

    def viewpoint(self, record: PhotoRecord) -> Viewpoint:
        """As much as is known of where and when a photo was taken, even one that fails."""
        if not record.mosaic:
            with suppress(PhotoError):
                return self._viewpoint(record, self._models.load(self._models.active))
        return Viewpoint(limit=record.limit)

    def has_other_rows(self, result: Result) -> bool:
        """Whether a picture has something to say about the crop in the others."""
        classifier, crop = self._models.load(self._models.active).classifier, self.sowing.crop
        evidence = [result.prediction.evidence]
        return is_told_by_rows(crop) or learn_field(evidence, classifier, crop).has_other_rows

    def detect(self, path: Path, *, sensitivity: float | None = None) -> tuple[Size, Census]:
        """The size and the plants of a photo outside the project, by its model and settings."""
        model, sowing = self._models.load(self._models.active), self.sowing
        with unnamed(path):
            viewpoint = find_viewpoint(path, model, limit=self._photos.limit)
            seen = self._observe(path, viewpoint, model, sowing).require_surveyed(path)
        scene = seen.scene(classify(seen.evidence, model.classifier, sowing.crop))
        plants = scene.plants.classed(sensitivity or self.sensitivity)
        return scene.size, Census.of(plants, scene.size, scene.photo.ground_px, seen.scale)

    @property
    def _judges(self) -> str:
        return fingerprint(VERSION, self._models.active.id, self.sowing)

    @property
    def _learnt(self) -> dict[str, Any]:
        stored = self._store.setting("field", {})
        return stored if stored.get("for") == self._judges else {}

    def _observe(self, path: Path, view: Viewpoint, model: Model, sowing: Sowing) -> ObservedPhoto:
        with self._running:
            return observe_photo(path, view, model, None, sowing.row_spacing)

    def _evidence(
        self, records: Sequence[PhotoRecord], model: Model, sowing: Sowing
    ) -> Iterator[Evidence]:
        for record in records:
            self._activity.check()
            try:
                with self._locks[record.id]:
                    if record.mosaic:
                        evidence = self._mosaic(record, model).evidence
                    else:
                        evidence = Evidence.from_arrays(self._photo(record, model, sowing)[0])
            except WeedscoutError:
                continue  # its summary tells the cause
            yield evidence

    def _replayed(self, layers: _Layers, steps: tuple[int, ...]) -> Layer:
        """The layer after some steps, made from the furthest on the way that is at hand."""
        done = max((each for each in layers if steps[: len(each)] == each), key=len)
        if done != steps:
            layers[steps] = layers[done].then(self._history.corrections_in(steps[len(done) :]))
            for old in list(layers)[1:-_LAYERS_KEPT]:
                del layers[old]
        return layers[steps]

    def _first_layer(
        self, record: PhotoRecord, model_id: int, sowing: Sowing, field: Field | None
    ) -> _Layers:
        model = self._models.load(self._models.get(model_id))
        return {(): Layer(self.predict(record, model, sowing, field))}

    def predict(
        self, record: PhotoRecord, model: Model, sowing: Sowing, field: Field | None = None
    ) -> Prediction:
        """A picture as any model classes it, without the corrections."""
        decide = partial(classify, classifier=model.classifier, crop=sowing.crop, field=field)
        path = self._photos.path(record)
        with unnamed(path):
            if record.mosaic:
                mosaic = self._mosaic(record, model)
                return MosaicPrediction(mosaic, decide(mosaic.evidence))
            arrays, view = self._photo(record, model, sowing)
            # Refused only now, so that the network does not run on it again.
            seen = ObservedPhoto.from_arrays(arrays).require_surveyed(path)
        return PhotoPrediction(seen, decide(seen.evidence), path, view, arrays["preview"].tobytes())

    def _viewpoint(self, record: PhotoRecord, model: Model) -> Viewpoint:
        view = find_viewpoint(self._photos.path(record), model, record.placing, record.limit)
        # A project has each photo's own width, so there is no doubt which side is meant.
        return replace(view, notices=tuple(n for n in view.notices if n != TALLER_THAN_WIDE))

    def _photo(self, record: PhotoRecord, model: Model, sowing: Sowing) -> tuple[Arrays, Viewpoint]:
        """The arrays of an `ObservedPhoto`, with a `preview` to draw on."""
        path, view = self._photos.path(record), self._viewpoint(record, model)

        def observe(_: object) -> Arrays:
            seen = self._observe(path, view, model, sowing)
            preview = encode_overlay(resize_rgb(seen.photo.rgb, seen.evidence.grid))
            return seen.arrays() | {"preview": np.frombuffer(preview, np.uint8)}

        spacing = None if view.ground else sowing.row_spacing  # which gives the last of the scales
        job = Job(fingerprint("observed photo", view, spacing), observe)
        return Runner(model, self._photos.cache(record)).run_here(job), view

    def _mosaic(self, record: PhotoRecord, model: Model) -> "ObservedMosaic":
        require_geo()
        from weedscout.batch.mosaic_job import observe_mosaic

        path, runner = self._photos.path(record), Runner(model, self._photos.cache(record))
        with self._activity.of(record.id, "finding plants") as progress:
            mosaic = open_mosaic(
                path, model.info.ground_mm_per_px, runner.cache.folder, record.limit
            )
            return observe_mosaic(mosaic, runner, key=record.file, progress=progress)


def _sowing(crop: Crop = Sowing.crop, row_spacing: float | None = None) -> Sowing:
    return Sowing(crop, None if crop == "none" else row_spacing)
