"""The plots of a project's trial, and its control."""

import shutil
from pathlib import Path

from weedscout.project import intake
from weedscout.project.names import safe_file_name
from weedscout.project.project import Project
from weedscout.project.store import ProjectError
from weedscout.scouting import PlotList, read_plots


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
