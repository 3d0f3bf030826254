"""The photos and orthomosaics of a run: first all are observed, and then each is classed.

Between the two, the run learns what its pictures say together, so that those of one field get one
verdict on the crop.
"""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from weedscout.aerial.observed_photo import ObservedPhoto
from weedscout.batch.jobs import Job
from weedscout.batch.photo_job import observing_job
from weedscout.batch.plan import Task
from weedscout.batch.result import PictureResult
from weedscout.batch.runner import Runner
from weedscout.classify.decision import Decision, classify
from weedscout.classify.evidence import Evidence
from weedscout.classify.field import Field, learn_field
from weedscout.classify.notices import is_crop_missing
from weedscout.classify.scene import Scene
from weedscout.core.crops import Sowing, is_told_by_rows
from weedscout.core.progress import Progress
from weedscout.errors import MissingExtraError, PhotoError, WeedscoutError
from weedscout.geo import require_geo
from weedscout.images.find import Input
from weedscout.models import Model
from weedscout.models.pixel import PixelModel
from weedscout.rows.find import CLEAR

if TYPE_CHECKING:
    from weedscout.aerial.mosaic_scene import MosaicScene
    from weedscout.aerial.observed_mosaic import ObservedMosaic
    from weedscout.batch.mosaic_files import MosaicFiles


@dataclass
class Pictures:
    """Call `observe` first. It keeps nothing in memory: the evidence lies in the runner's cache."""

    runner: Runner
    sensitivity: float
    sowing: Sowing
    bands: tuple[str, ...] | None
    progress: Progress
    errors: dict[Input, WeedscoutError] = field(default_factory=dict)
    """Why some could not be observed."""
    _jobs: dict[Input, Job] = field(default_factory=dict)
    _field: Field = field(default_factory=Field)
    _has_seen_crop: bool = False
    _mosaics: "MosaicFiles" = field(init=False)

    def job(self, task: Task) -> Job:
        """The job that observes a photo."""
        if task.input not in self._jobs:  # once, as its key changes if the file goes away
            options = (self.bands, self.sowing.row_spacing)
            self._jobs[task.input] = observing_job(task.input.path, task.view, *options)
        return self._jobs[task.input]

    def observe(self, tasks: list[Task]) -> None:
        """Run the model on all that is not in the cache, and learn the field from them."""
        self.errors = {task.input: task.error for task in tasks if task.error}
        with closing(self._evidence(tasks)) as pictures:
            self._field = learn_field(pictures, self.runner.model.classifier, self.sowing.crop)
            for _ in pictures:  # those that the field did not ask for
                pass

    def photo(self, task: Task) -> tuple[Scene, PictureResult]:
        """A photo that was observed. Its scene has blank pixels."""
        seen = ObservedPhoto.from_arrays(self.runner.run_here(self.job(task)))
        scene = seen.scene(self._classify(seen.evidence)).classed(self.sensitivity)
        name = task.input.label
        return scene, PictureResult.of_photo(name, scene, seen.scale, task.view, seen.notices)

    def mosaic(self, task: Task) -> "tuple[MosaicScene, PictureResult]":
        """An orthomosaic that was observed, or one file's share of it. It reads from the cache."""
        from weedscout.aerial.mosaic_scene import MosaicScene

        def classed(seen: "ObservedMosaic") -> MosaicScene:
            return MosaicScene.decided(seen, self._classify(seen.evidence)).classed(
                self.sensitivity
            )

        return self._mosaics.scene(task, classed)

    def taught_model(self) -> Model | None:
        """Once all are classed: the model, with what their rows taught it of the named crop."""
        model, crop, head = self.runner.model, self.sowing.crop, self._field.other_crop
        if head is None or not self._has_seen_crop:
            return None
        if not (is_told_by_rows(crop) and isinstance(model, PixelModel)):
            return None
        return model.with_head(head, "the rows of a run", crop=None if crop == "rows" else crop)

    def _classify(self, evidence: Evidence) -> Decision:
        decision = classify(evidence, self.runner.model.classifier, self.sowing.crop, self._field)
        # A few plants that line up by chance teach nothing worth keeping, nor does a wrong name.
        if evidence.lines.evidence >= CLEAR and not self._has_seen_crop:
            plants = decision.plants
            self._has_seen_crop = not is_crop_missing(
                plants.counts(), plants.cover(evidence.ground_px)
            )
        return decision

    def _evidence(self, tasks: list[Task]) -> Generator[Evidence, None, None]:
        photos = [task for task in tasks if task.kind == "photo"]
        if photos:
            self.progress("Detecting", 0, len(photos))
            with closing(self.runner.attempt(map(self.job, photos))) as results:
                for done, (task, result) in enumerate(zip(photos, results, strict=True), 1):
                    self.progress("Detecting", done, len(photos))
                    if isinstance(result, PhotoError):
                        self.errors[task.input] = result
                    else:
                        yield Evidence.from_arrays(result)
        if mosaics := [task for task in tasks if task.kind == "mosaic"]:
            try:
                require_geo()
            except MissingExtraError as error:
                self.errors |= {task.input: error for task in mosaics}
                return
            from weedscout.batch.mosaic_files import MosaicFiles

            self._mosaics = MosaicFiles(self.runner, self.progress, self.errors)
            yield from (each.evidence for each in self._mosaics.observe(mosaics, self.bands))
