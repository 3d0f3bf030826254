"""What a run of `detect` found, input by input."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from weedscout.aerial.census import Density
from weedscout.batch.plan import Task
from weedscout.batch.result import PictureResult
from weedscout.batch.settings import Settings, crop_name
from weedscout.batch.tables import summary_row, taken_row
from weedscout.errors import WeedscoutError, cause_of
from weedscout.images.find import Input
from weedscout.notices import COMMAND, Notice
from weedscout.rows.tables import Stand
from weedscout.storage.csv_files import Row


@dataclass(frozen=True)
class Outcome:
    """The result for one input. A video that is damaged part-way has counts and an `error`."""

    input: Input
    size: tuple[int, int] | None = None
    """None if nothing could be read."""
    counts: dict[str, int] = field(default_factory=dict)
    cover: dict[str, float] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    """Doubts about its crop, what could not be judged, why it was not placed, or where a video
    was stopped."""
    error: str | None = None
    """The cause, without the file's name."""
    stand: Stand | None = None
    """None where rows were not looked for, as in a video."""
    density: Density | None = None
    """Its area and its plants per square metre, if it has a scale."""
    date: str | None = None
    position: tuple[float, float] | None = None
    """The (longitude, latitude) of the camera, or of the middle of an orthomosaic."""
    failure: Notice | None = None
    """The `error`, for other readers than the command's."""
    share: "Outcome | None" = field(default=None, repr=False, compare=False)
    """For a total: its figures less what other placed images repeat. Set when the run ends."""
    row_length: float = field(default=0, repr=False, compare=False)
    """For a total: that of its rows in pixels."""

    @classmethod
    def of(cls, source: Input, result: PictureResult) -> Self:
        """That of a photo or an orthomosaic."""
        census = result.census
        figures = (result.size, census.counts, census.cover, result.notices, None)
        stand = result.rows.overall()
        density = census.density and census.density.given(stand)
        return cls(
            source,
            *figures,
            stand,
            density,
            result.date,
            result.position,
            row_length=result.rows.lines.length,
        )

    @classmethod
    def failed(cls, task: Task, error: WeedscoutError) -> Self:
        """That of an input which gave no result."""
        outcome = cls(task.input, date=task.view.date, position=task.view.position)
        return replace(
            outcome, error=task.cause_of(error), failure=cause_of(error, task.input.path)
        )

    @property
    def note(self) -> str | None:
        """The notices as summary.csv has them."""
        return COMMAND.of_all(self.notices)

    def row(self, model: str, settings: Settings) -> Row:
        """Its row of summary.csv."""
        row: Row = {"image": self.input.label, "note": self.note, "error": self.error}
        row |= {"model": model, "crop_name": crop_name(settings, self.notices)}
        row |= taken_row(self.date, self.position)
        if self.size is None:
            return row
        figures = summary_row(self.input.label, self.size, self.counts, self.cover, self.density)
        return row | figures | {"output": self.input.name, "rows": self.stand and self.stand.rows}


@dataclass(frozen=True)
class RunReport:
    """The outcomes of a run, in the order of summary.csv."""

    outcomes: tuple[Outcome, ...]
    resumed: int
    """How many photos and tiles an interrupted run had finished."""
    earlier: Path | None
    """Where the results that the folder held before were moved, if they were."""
    untouched: bool = False
    """Whether every input failed, so that the folder's earlier results for them were kept."""
    passed_over: tuple[Path, ...] = ()
    """Videos in the folders given, which are read only when they are named."""
    taught: Path | None = None
    """The model that learnt the crop from the rows, if one was saved."""

    @property
    def failures(self) -> list[Outcome]:
        """The outcomes with an error."""
        return [outcome for outcome in self.outcomes if outcome.error is not None]
