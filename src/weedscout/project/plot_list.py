"""The plots of a project's trial and its control, and the copies of a user's tables."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, get_args

from weedscout.errors import WeedscoutError
from weedscout.project import intake
from weedscout.project.names import safe_file_name
from weedscout.project.project import Project
from weedscout.project.store import ProjectError
from weedscout.scouting import PlotList, ScoutedImage, read_plots
from weedscout.scouting.assessments import ImageNames
from weedscout.scouting.findings import ReportError
from weedscout.scouting.plot_file import Entry
from weedscout.scouting.sheet import folded

Table = Literal["plots", "counts"]


def stored_table(project: Project, table: Table) -> Path | None:
    """The project's copy of one, if it has that."""
    stored = project.store.setting(project.store.of_field(table))
    return project.folder / "plots" / stored["file"] if stored else None


def keep_table(project: Project, table: Table, path: Path, name: str, **about: object) -> None:
    """Copy one in, in place of the earlier one."""
    file = f"{intake.digest_with_sidecars(path)}/{safe_file_name(Path(name).stem)}{path.suffix}"
    copy = project.folder / "plots" / file
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, copy)
    intake.copy_sidecars(path, copy)
    project.store.set(project.store.of_field(table), {"name": name, "file": file, **about})
    _delete_unused(project)


def remove_table(project: Project, table: Table) -> None:
    """Do without one."""
    project.store.set(project.store.of_field(table), None)
    _delete_unused(project)


def stored_plots(project: Project) -> PlotList | None:
    """The plot list that was set last, if any."""
    path = stored_table(project, "plots")
    return read_plots(path) if path else None


def stored_control(project: Project) -> str | None:
    """The treatment of that list which was chosen as the control, if any."""
    return (project.store.setting(project.store.of_field("plots")) or {}).get("control")


def set_plots(project: Project, path: Path, name: str | None = None) -> None:
    """Copy a plot list in, which may have had another `name`. One that is faulty is refused.

    The control stays if the new list has that treatment.
    """
    name = name or path.name
    with intake.known_as(name, path):
        plots, control = read_plots(path), None
        _check_photos(project, plots)
    if earlier := stored_control(project):
        with suppress(ReportError):
            control = plots.treatment(earlier)
    keep_table(project, "plots", path, name, treatments=plots.treatments, control=control)


def _check_photos(project: Project, plots: PlotList) -> None:
    """Refuse a list that no further photo would make usable, before it replaces a good one."""
    counted = (each for each in project.summaries.all() if each.counted)
    images = [ScoutedImage(each.record.name, date=each.date) for each in counted]
    names, owners = ImageNames(images), dict[object, Entry]()
    for entry in (each for each in plots.entries if each.image):
        image = names.find(entry.image, entry.where, entry.date) or folded(entry.image)
        if (first := owners.setdefault((image, entry.date), entry)).plot != entry.plot:
            earlier = first.where.rpartition(", ")[2]
            raise ReportError(f"{entry.where}: {entry.image} is in another plot in {earlier}")


@contextmanager
def naming_tables(project: Project) -> Iterator[None]:
    """Let errors about a stored table call it by the user's name for it."""
    try:
        yield
    except WeedscoutError as error:
        notice = error.notice
        for table in get_args(Table):
            if path := stored_table(project, table):
                name = project.store.setting(project.store.of_field(table))["name"]
                notice = intake.renamed(notice, path, name)
        raise type(error)(notice) from error


def set_control(project: Project, treatment: str | None) -> None:
    """Choose the treatment that percent control is measured against."""
    key = project.store.of_field("plots")
    with naming_tables(project):
        if (plots := stored_plots(project)) is None:
            raise ProjectError("A control is a treatment of a plot list, so add that first.")
        control = treatment and plots.treatment(treatment)
    project.store.set(key, project.store.setting(key) | {"control": control})


def _delete_unused(project: Project) -> None:
    query = "SELECT value FROM settings WHERE name GLOB '*plots' OR name GLOB '*counts'"
    lists = project.store.rows(query)
    for folder in project.folder.glob("plots/*"):
        if not any(folder.name in stored for [stored] in lists):
            shutil.rmtree(folder, ignore_errors=True)
