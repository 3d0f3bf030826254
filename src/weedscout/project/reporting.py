"""The scouting report of a project and the plots of its trial, corrections included."""

import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from weedscout.project import intake
from weedscout.project.names import safe_file_name
from weedscout.project.project import Project
from weedscout.project.store import ProjectError
from weedscout.project.summaries import Summary
from weedscout.scouting import Findings, PlotList, Report, Sample, read_plots, write_report

if TYPE_CHECKING:
    from weedscout.geo.boundary import Boundary


@dataclass(frozen=True)
class Written:
    """A report, and the contents of its files by name."""

    report: Report
    files: dict[str, bytes]


def findings(project: Project) -> Findings:
    """All the photos that count."""
    summaries = project.summaries.counted()
    records = {each.record.name: each.record for each in summaries}
    errors = project.models.load(project.models.active).info.known_errors
    return Findings(
        [_sample(project, each) for each in summaries],
        "The demo field" if project.store.shows_demo else project.folder.name,
        model=project.models.label,
        model_errors=" ".join(errors),
        close_up=lambda name, box: project.pictures.square(records[name], box),
    )


def _sample(project: Project, summary: Summary) -> Sample:
    record = summary.record
    if not summary.usable:
        return Sample(record.name, error=summary.error)
    result = project.results.get(record.id)
    lines = []
    if locate := result.sighting.locator():
        from weedscout.aerial.rows_on_ground import place_rows

        lines = place_rows(record.name, result.rows, locate)
    return Sample.of(
        record.name,
        record.size,
        result.tally,
        result.rows,
        placed=project.summaries.place(summary) if summary.placed else None,
        lines=lines,
        note=summary.note,
        date=summary.date,
        position=summary.position and (summary.position[0], summary.position[1]),
    )


def stored_boundary(project: Project) -> "Boundary | None":
    """The field's boundary, if there is one and any photo says where it was taken."""
    is_set = project.store.setting(project.store.of_field("boundary"))
    if not (is_set and any(each.position for each in project.summaries.counted())):
        return None
    from weedscout.project import boundary  # a trial needs none of the libraries for maps

    return boundary.stored_boundary(project)


def stored_plots(project: Project) -> PlotList | None:
    """The plot list that was set last, if any."""
    stored = project.store.setting(project.store.of_field("plots"))
    return read_plots(project.folder / "plots" / stored["file"]) if stored else None


def stored_control(project: Project) -> str | None:
    """The treatment of that list which was chosen as the control, if any."""
    return (project.store.setting(project.store.of_field("plots")) or {}).get("control")


def set_plots(project: Project, path: Path, name: str | None = None) -> None:
    """Copy a plot list in, which may have had another `name`. One that is faulty is refused.

    The control stays if the new list has that treatment.
    """
    name, key = name or path.name, project.store.of_field("plots")
    with intake.known_as(name, path):
        treatments = read_plots(path).treatments
    file = f"{intake.digest_with_sidecars(path)}/{safe_file_name(Path(name).stem)}{path.suffix}"
    copy = project.folder / "plots" / file
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, copy)
    intake.copy_sidecars(path, copy)
    control = stored_control(project)
    stored = {"name": name, "file": file, "treatments": treatments}
    project.store.set(key, stored | {"control": control if control in treatments else None})
    _delete_unused(project)


def set_control(project: Project, treatment: str | None) -> None:
    """Choose the treatment that percent control is measured against."""
    key = project.store.of_field("plots")
    if (plots := stored_plots(project)) is None:
        raise ProjectError("A control is one of the treatments of a plot list, so add that first.")
    control = treatment and plots.treatment(treatment)
    project.store.set(key, project.store.setting(key) | {"control": control})


def remove_plots(project: Project) -> None:
    """Do without a plot list."""
    project.store.set(project.store.of_field("plots"), None)
    _delete_unused(project)


def _delete_unused(project: Project) -> None:
    lists = project.store.rows("SELECT value FROM settings WHERE name GLOB '*plots'")
    for folder in project.folder.glob("plots/*"):
        if not any(folder.name in stored for [stored] in lists):
            shutil.rmtree(folder, ignore_errors=True)


def written_report(project: Project) -> Written:
    """What `weedscout report` writes for the project as it stands."""
    store, chosen = project.store, project.summaries.reported_flight
    stamps = [(each.record.id, each.stamp) for each in project.summaries.counted()]
    settings = [store.setting(store.of_field(name)) for name in ("plots", "boundary")]
    return _written(project, (chosen,) if chosen else (), repr([stamps, settings]))


@lru_cache(maxsize=1)
def _written(project: Project, flights: tuple[str, ...], _state: str) -> Written:
    with TemporaryDirectory(dir=project.store.scratch()) as folder:
        report = write_report(
            findings(project),
            folder,
            plots=stored_plots(project),
            control=stored_control(project),
            boundary=stored_boundary(project),
            flights=flights,
        )
        files = {each.name: each.read_bytes() for each in Path(folder).iterdir() if each.is_file()}
    return Written(report, files)
