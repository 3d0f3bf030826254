"""Collecting a run's survey. It can be written only when all overlaps between images are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from weedscout.batch.outcomes import Outcome
from weedscout.batch.plan import Task
from weedscout.batch.result import PictureResult
from weedscout.batch.settings import Settings, crop_name
from weedscout.models import Model
from weedscout.notices import Notice
from weedscout.storage.spool import Spool, spool

if TYPE_CHECKING:
    from weedscout.geo.survey import Missed


_NOT_PLACED = Notice("not_placed", "not placed")


def reasons_missed(
    task: Task, outcome: Outcome, result: PictureResult | None
) -> tuple[Notice, ...]:
    """Why a photo or mosaic left ground unsurveyed. A mosaic's result has its own `missed` too."""
    if result is None:
        return (outcome.failure,) if outcome.failure and task.kind != "video" else ()
    if task.kind == "photo" and result.placed is None:
        return task.view.notices or (_NOT_PLACED,)
    kind = "unjudged" if task.kind == "photo" else "not_placed"
    return tuple(each for each in result.notices if each.kind == kind)


@dataclass
class SurveyParts:
    """Each `SurveyedImage` of a run, and the inputs that left ground unsurveyed."""

    images: Spool
    lines: Spool
    """The `LineLayer`s of their crop rows and gaps."""
    missed: list["Missed"] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    _reasons: list[tuple[Task, tuple[Notice, ...]]] = field(default_factory=list)

    def miss(self, task: Task, reasons: tuple[Notice, ...]) -> None:
        """Note an input's `reasons_missed`, if it has any."""
        if reasons:
            self._reasons.append((task, reasons))

    def write(self, path: Path, model: Model, settings: Settings) -> None:
        """Write the GeoPackage. This alone needs the `geo` extra."""
        from weedscout.aerial.missed import missed_input
        from weedscout.geo.survey_writer import write_survey

        missed = self.missed + [
            missed_input(task.input.label, notices, task.input.path, task.view)
            for task, notices in self._reasons
        ]
        errors, crop = " ".join(model.info.known_errors), crop_name(settings, self.notices)
        write_survey(path, self.images, missed, model.label, errors, self.lines, crop)


@contextmanager
def survey_writer(path: Path, model: Model, settings: Settings) -> Iterator[SurveyParts]:
    """Write survey.gpkg when the block ends, if any image has a place."""
    with spool(path.parent) as images, spool(path.parent) as lines:
        parts = SurveyParts(images, lines)
        yield parts
        if len(images):
            parts.write(path, model, settings)
