"""The outputs that all inputs of a run add to. They appear together when the run ends."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from weedscout.batch import tables
from weedscout.batch.folder import SUMMARY_FILE, ResultFolder
from weedscout.batch.outcomes import Outcome
from weedscout.batch.plan import Task
from weedscout.batch.record import RECORD_FILE, RecordWriter, record_writer
from weedscout.batch.result import PictureResult
from weedscout.batch.settings import Settings
from weedscout.batch.survey_parts import SurveyParts, survey_writer
from weedscout.classify.scene import Scene
from weedscout.geo import SURVEY_FILE
from weedscout.images.bands import BandNames
from weedscout.images.find import Input
from weedscout.models import Model
from weedscout.storage.csv_files import WriteRows, open_table

if TYPE_CHECKING:
    from weedscout.labels.export import AddPhoto

Export = Literal["coco", "yolo"]
RUN_FILES = ("plants.csv", *tables.STAND_FILES, SUMMARY_FILE, SURVEY_FILE, RECORD_FILE)


@dataclass(frozen=True)
class Sinks:
    """Functions that add to each output."""

    plants: WriteRows
    rows: WriteRows
    gaps: WriteRows
    summary: Callable[[Outcome], None]
    survey: SurveyParts
    record: RecordWriter
    labelled_sets: "list[AddPhoto]"

    def add(self, result: PictureResult) -> None:
        """Add a picture to the tables and, if it has a place, to the survey."""
        image = {"image": result.name}
        self.record.add(result)
        self.plants(image | row for row in (result.placed or result.census).rows())
        self.rows(image | row for row in result.rows)
        self.gaps(image | gap for gap in result.rows.gaps)
        if result.placed:
            self.survey.images.add(result.placed)
        if result.missed:
            self.survey.missed.append(result.missed)
        for layer in result.placed_rows:
            self.survey.lines.add(layer)

    def finish(self, outcome: Outcome) -> None:
        """List an input, whatever became of it."""
        self.summary(outcome)
        self.survey.notices.extend(outcome.notices)
        self.record.finish(outcome)

    def export(self, source: Input, scene: Scene, mask_file: bytes) -> None:
        """Add a photo and its encoded mask to each labelled set."""
        for add in self.labelled_sets:
            species = scene.plants.species.tolist()
            plants = (
                (runs.resized(scene.grid, scene.size), species[plant - 1])
                for plant, runs in scene.runs.by_label().items()
            )
            add(source.path, source.name, np.asarray(PngImageFile(io.BytesIO(mask_file))), plants)


def columns_of_plants(tasks: Sequence[Task]) -> tuple[str, ...]:
    """The header of plants.csv for a run."""
    extra: tuple[str, ...] = ()
    if any(task.is_placed for task in tasks):
        extra += tables.PLACE_COLUMNS
    if any(task.kind == "video" for task in tasks):
        extra += tables.VIDEO_COLUMNS
    return tables.plant_columns(*extra)


@contextmanager
def open_sinks(
    folder: ResultFolder,
    tasks: list[Task],
    exports: Sequence[Export],
    model: Model,
    bands: BandNames | None,
    settings: Settings,
) -> Iterator[Sinks]:
    """Open them all. summary.csv is closed last, so a folder that has one is complete."""
    columns, label = columns_of_plants(tasks), model.label
    with ExitStack() as stack:
        enter = stack.enter_context
        summary = enter(open_table(enter(folder.writing(SUMMARY_FILE)), tables.SUMMARY_COLUMNS))
        plants = enter(open_table(enter(folder.writing("plants.csv")), columns))
        rows, gaps = (
            enter(open_table(enter(folder.writing(name)), header))
            for name, header in tables.STAND_FILES.items()
        )
        survey = enter(survey_writer(enter(folder.writing(SURVEY_FILE)), model, settings))
        about = (label, " ".join(model.info.known_errors), settings)
        record = enter(record_writer(enter(folder.writing(RECORD_FILE)), *about))
        labelled_sets = []
        for kind in sorted(set(exports)):
            from weedscout.labels.export import export_labels

            labelled_sets.append(enter(export_labels(kind, enter(folder.writing(kind)), bands)))
        yield Sinks(
            plants,
            rows,
            gaps,
            lambda outcome: summary([outcome.row(label, settings)]),
            survey,
            record,
            labelled_sets,
        )
