"""What `weedscout.detect` returns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from weedscout.batch.detect import require_exports
from weedscout.batch.outcomes import RunReport
from weedscout.batch.record import LeftOut, RunRecord
from weedscout.batch.settings import crop_name, settings_of
from weedscout.batch.sinks import Export, columns_of_plants
from weedscout.batch.survey_parts import reasons_missed
from weedscout.batch.totals import Total, total_of, with_shares
from weedscout.classify.scene import Scene
from weedscout.core.progress import Progress, silent
from weedscout.core.sentences import counted, joined, listed
from weedscout.detection import tables
from weedscout.detection.display import as_html, notes_of
from weedscout.detection.image import FoundImage
from weedscout.detection.run import Run
from weedscout.errors import WeedscoutError, wrong_type
from weedscout.interop import notebook
from weedscout.models import Model
from weedscout.notices import Notice

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import DataFrame
    from supervision import Detections

    from weedscout.geo.survey import Survey
    from weedscout.scouting.originals import Originals

PlacedTable = Literal["plants", "rows", "gaps"]
Table = Literal[PlacedTable, "summary"]
_PASSED_OVER = Notice("passed_over", "it was passed over", "give a video by its own name")


class Found:
    """What `detect` found: a `FoundImage` for each input, as in `found[0]` or `found["a.jpg"]`.

    It keeps the network's results, and a copy of each array, in the system's temporary folder
    until it is deleted. It cannot be pickled.
    """

    def __init__(self, images: Sequence[FoundImage], run: Run, passed_over: Sequence[Path]) -> None:
        if not any(each.outcome.counts for each in images):
            images[0].require_figures()
        self._images, self._run, self._passed_over = tuple(images), run, passed_over
        self._by_name = {each.name: each for each in images}

    def __len__(self) -> int:
        return len(self._images)

    def __iter__(self) -> Iterator[FoundImage]:
        return iter(self._images)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, which: int | str) -> FoundImage:
        if not (isinstance(which, str) or hasattr(which, "__index__")):
            raise wrong_type("found[...]", "the position or the name of an input", which)
        if not isinstance(which, str):
            return self._images[which]
        if which not in self._by_name:
            raise KeyError(f"{which} is none of these inputs: {listed(list(self._by_name), 3)}")
        return self._by_name[which]

    def counts(self) -> dict[str, int]:
        """The number of plants per class. One that several placed images show counts once."""
        return dict(self.total.counts)

    def cover(self) -> dict[str, float]:
        """The share of the ground under each class, from 0 to 1."""
        return dict(self.total.cover)

    @cached_property
    def total(self) -> Total:
        """The figures that the command prints for all inputs together."""
        outcomes, pictures = [each.outcome for each in self], [each.picture for each in self]
        placed = [each.placed for each in pictures if each and each.placed]
        if len(placed) > 1:
            lines = [layer for each in pictures if each for layer in each.placed_rows]
            outcomes = with_shares(outcomes, placed, lines)
        return total_of([each for each in outcomes if each.counts])

    @property
    def errors(self) -> dict[str, Notice]:
        """Why each input failed that did, by its name."""
        return {each.name: each.error for each in self if each.error}

    @property
    def notices(self) -> dict[str, tuple[Notice, ...]]:
        """What the user must know of each input that has any, by its name."""
        videos = {str(path): (_PASSED_OVER,) for path in self._passed_over}
        return {each.name: each.notices for each in self if each.notices} | videos

    def notes(self) -> list[str]:
        """The `errors` and then the `notices` as sentences, each with the names of its inputs."""
        notices = ((name, each) for name, own in self.notices.items() for each in own)
        return notes_of([*self.errors.items(), *notices])

    @cached_property
    def model(self) -> Model | None:
        """The model that the rows of another crop taught, for pictures that show no rows."""
        return self._run.pictures.taught_model()

    def to_pandas(self, table: Table = "plants") -> "DataFrame":
        """The table "plants", "summary", "rows" or "gaps", with the columns of its CSV file.

        A plant that several images show has a line for each of them.
        """
        _require_table(table, get_args(Table))
        if table == "plants":
            return tables.plants(self._images, columns_of_plants(self._run.tasks))
        if table == "summary":
            return tables.summary(self._images, self.record.model, self.record.settings)
        return tables.stand(self._images, table)

    def to_geopandas(
        self, table: PlacedTable = "plants", *, outlines: bool = False
    ) -> "GeoDataFrame":
        """The table "plants", "rows" or "gaps" in WGS84.

        Plants are points, or polygons with `outlines`. One without a place has no geometry.
        """
        _require_table(table, get_args(PlacedTable))
        self._require_place()
        if table == "plants":
            return tables.placed_plants(self._images, self.to_pandas(), outlines)
        return tables.placed_stand(self._images, table)

    def to_supervision(self, *, masks: bool = True) -> "Detections":
        """`FoundImage.to_supervision`, for a result of one input."""
        return self._only("to_supervision").to_supervision(masks=masks)

    def scene(self) -> Scene:
        """`FoundImage.scene`, for a result of one input."""
        return self._only("scene").scene()

    def write(
        self,
        folder: str | PathLike[str],
        *,
        export: Export | Sequence[Export] = (),
        progress: Progress = silent,
    ) -> RunReport:
        """Write the command's folder of results. `export` adds labels as "coco" or "yolo".

        The network runs again only on videos.
        """
        if not isinstance(folder, str | PathLike):
            raise wrong_type("folder", "a path", folder)
        exports = [export] if isinstance(export, str) else list(export)
        require_exports(exports)
        return self._run.write(Path(folder), exports, progress)

    def survey(self) -> "Survey":
        """What `weedscout.prescribe` makes maps from. Inputs that failed are ground unsurveyed."""
        self._require_place()
        from weedscout.aerial.missed import missed_input
        from weedscout.geo.survey import Survey

        pictures = [each.picture for each in self if each.picture]
        missed = [each.missed for each in pictures if each.missed] + [
            missed_input(each.name, reasons, each.task.input.path, each.task.view)
            for each in self
            if (reasons := reasons_missed(each.task, each.outcome, each.picture))
        ]
        placed, record = [each.placed for each in pictures if each.placed], self.record
        crop = crop_name(record.settings, (notice for each in self for notice in each.notices))
        return Survey.of(placed, missed, record.model, record.model_errors, crop)

    @cached_property
    def record(self) -> RunRecord:
        """What `weedscout.report` is made from."""
        pictures, model = self._run.pictures, self._run.pictures.runner.model
        return RunRecord(
            [each.picture or LeftOut.of(each.outcome) for each in self],
            model.label,
            " ".join(model.info.known_errors),
            settings_of(model, pictures.sowing, pictures.sensitivity),
            {each.name: each.task.input.path for each in self if each.picture},
            pictures.bands,
        )

    @property
    def originals(self) -> "Originals":
        """The pixels for a report, which may be drawn after this result is gone."""
        from weedscout.scouting.originals import OriginalFiles

        sizes = {each.name: each.picture.size for each in self if each.picture}
        files = OriginalFiles(self.record.paths, sizes, self.record.bands)
        self._run.scratch.keep_for(files)
        return files

    def __repr__(self) -> str:
        inputs = repr(self[0].name) if len(self) == 1 else counted(len(self), "input")
        failed, notes = len(self.errors), len(self.notes())
        told = [f"{failed:,} failed"] * bool(failed) + [counted(notes, "note")] * bool(notes)
        return f"<Found in {inputs}: {joined(notebook.in_words(self.counts()), *told)}>"

    def _repr_html_(self) -> str:
        return as_html(self._images, self.total, self.notes())

    def _only(self, method: str) -> FoundImage:
        if len(self) > 1:
            text = "{method} is of one picture, and there are {count:,} inputs"
            remedy = "pick one, as in found[0].{method}()"
            raise WeedscoutError(Notice("several", text, remedy, method=method, count=len(self)))
        return self[0]

    def _require_place(self) -> None:
        if not any(each.picture and each.picture.placed for each in self):
            causes = (n for each in self for n in each.notices if n.kind == "not_placed")
            text = "nothing has a place on the ground"
            if cause := next(causes, None):
                raise WeedscoutError(Notice("nothing_placed", text + " ({cause})", cause=cause))
            remedy = "that takes an orthomosaic, or a drone's geotagged photos"
            raise WeedscoutError(Notice("nothing_placed", text, remedy))


def _require_table(table: object, tables: Sequence[str]) -> None:
    if table not in tables:
        text, remedy = "there is no table '{table}'", "choose from {tables:, }"
        raise WeedscoutError(Notice("no_table", text, remedy, table=str(table), tables=[*tables]))
