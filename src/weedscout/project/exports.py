"""Tables and labels of a project, with its corrections in them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from weedscout.adapt import teachable
from weedscout.batch.outcomes import Outcome
from weedscout.batch.tables import PLACE_COLUMNS, STAND_FILES, SUMMARY_COLUMNS, plant_columns
from weedscout.core.grid import resize_codes
from weedscout.core.tiling import Window
from weedscout.images.find import Input, unique_names
from weedscout.labels.export import ExportFormat, export_labels
from weedscout.notices import COMMAND
from weedscout.project.names import safe_file_name
from weedscout.project.project import Project
from weedscout.project.result import Result
from weedscout.project.species import learnt_species
from weedscout.project.store import ProjectError
from weedscout.project.summary import Summary
from weedscout.storage import RECORDS_FOLDER
from weedscout.storage.csv_files import open_table
from weedscout.storage.files import atomic


def write_summary(project: Project, path: Path) -> None:
    """summary.csv: a row for each photo, orthomosaic or refused file."""
    of_run = project.models.label, project.results.settings
    with open_table(path, SUMMARY_COLUMNS) as write:
        write(_outcome(project, each).row(*of_run) for each in project.summaries.counted())


def _outcome(project: Project, summary: Summary) -> Outcome:
    source = Input(Path(), summary.record.name, "")
    if summary.cause is None:
        return Outcome.of(source, project.summaries.kept(summary).picture)
    error = COMMAND.of(summary.cause)
    return Outcome(source, error=error, date=summary.date, position=summary.position)


def write_plants(project: Project, path: Path) -> None:
    """plants.csv, with one more column: whether the user has checked the plant."""
    summaries = [each for each in project.summaries.counted() if each.usable]
    place_columns = PLACE_COLUMNS if any(each.placed for each in summaries) else ()
    with open_table(path, plant_columns(*place_columns, "checked")) as write:
        for kept in map(project.summaries.kept, summaries):
            picture = kept.picture
            write(
                {"image": picture.name, **row, "checked": int(kept.checked[row["plant"] - 1])}
                for row in (picture.placed or picture.census).rows()
            )


def write_stand(project: Project, path: Path, *, gaps: bool = False) -> None:
    """rows.csv or, with `gaps`, gaps.csv."""
    with open_table(path, STAND_FILES["gaps.csv" if gaps else "rows.csv"]) as write:
        for each in project.summaries.counted():
            if each.usable:
                rows = project.summaries.kept(each).picture.rows
                write({"image": each.record.name, **row} for row in (rows.gaps if gaps else rows))


def write_labels(
    project: Project, path: Path, *, label_format: ExportFormat = "masks", unchecked: bool = False
) -> None:
    """A zip of the corrected photos and their labels, which `train` reads once it is unpacked.

    An orthomosaic gives a photo for each corrected tile. Plants that the user has not checked are
    left unlabelled. With `unchecked` they get the model's class, and all photos and tiles go in.
    """
    corrected = set(project.history.corrected_photos())
    chosen = [
        (each.record, part)
        for each in project.summaries.counted()
        if each.usable and (unchecked or each.record.id in corrected)
        for part in _parts(project.results.get(each.record.id), unchecked)
    ]
    if not chosen:
        raise ProjectError("There are no labels yet: correct or confirm some plants first.")
    names = unique_names(
        [
            safe_file_name(record.name + (f"-{part.left}-{part.top}.png" if record.mosaic else ""))
            for record, part in chosen
        ]
    )
    with (
        zipped(project, path) as folder,
        TemporaryDirectory(dir=project.store.scratch()) as scratch,
        export_labels(label_format, folder) as add,
    ):
        for (record, part), name in zip(chosen, names, strict=True):
            result = project.results.get(record.id)
            file, size = result.prediction.excerpt(part, Path(scratch))
            mask = resize_codes(result.codes(part, unchecked=unchecked), size)
            is_named = np.isin(result.table.id, list(result.named))
            species = np.where(unchecked | is_named, result.table.species, "")
            plants = (
                (runs.resized(part[2:], size), str(species[plant - 1]))
                for plant, runs in result.runs(part).crop(*part).by_label().items()
            )
            add(file, name, mask, plants)


def write_species_model(project: Project, path: Path) -> None:
    """The model in use, knowing the species that were named in the project and no others."""
    project.summaries.up_to_date()
    if (species := learnt_species(project.store)) is None:
        raise ProjectError("No species is learnt yet: name a few plants of one first.")
    model = teachable(project.models.load(project.models.active))
    model.with_classifier(species=species).save(path)


def _parts(result: Result, unchecked: bool) -> list[Window]:
    """The parts that the user has said something about, or with `unchecked` all."""
    return [part for part in result.prediction.parts if unchecked or result.layer.speaks_of(part)]


@contextmanager
def zipped(project: Project, path: Path) -> Iterator[Path]:
    """An empty folder, whose files become the zip at `path` when the block ends."""
    with TemporaryDirectory(dir=project.store.scratch()) as scratch:
        folder = Path(scratch, "files")
        folder.mkdir()
        yield folder
        for records in folder.glob(f"{RECORDS_FOLDER}*"):
            shutil.rmtree(records)
        archive = shutil.make_archive(str(folder), "zip", folder)
        with atomic(path) as draft:
            shutil.move(archive, draft)
