"""The scouting report of a project, corrections included."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weedscout.batch.record import LeftOut, RunRecord
from weedscout.classes import Rgb
from weedscout.images.close_up import Box
from weedscout.notices import REPORT, Wording
from weedscout.project.intake import known_as
from weedscout.project.plot_list import (
    keep_table,
    naming_tables,
    stored_control,
    stored_plots,
    stored_table,
)
from weedscout.project.previews import preview
from weedscout.project.project import Project
from weedscout.project.report_settings import report_settings
from weedscout.project.summary import Summary
from weedscout.scouting import Findings, Report, ReportOptions, make_report

if TYPE_CHECKING:
    from weedscout.geo.boundary import Boundary


_OF_A_FIELD, _OF_A_TRIAL = {"threshold", "sown"}, {"sprayed", "design"}
_SETTINGS = ("plots", "counts", "boundary", "reporting")
_last: list[tuple[object, Report]] = []
"""The report that was made last, with all that it depends on."""


class _Originals:
    """A project's own copies of its pictures."""

    def __init__(self, project: Project, summaries: list[Summary]) -> None:
        self._project = project
        self._records = {each.record.name: each.record for each in summaries}

    def close_up(self, name: str, box: Box) -> Rgb:
        return self._project.pictures.square(self._records[name], box)

    def picture(self, name: str, longest: int) -> Rgb:
        return preview(self._project.photos, self._records[name], longest)


def findings(project: Project) -> Findings:
    """All the photos that count."""
    summaries, models = project.summaries.counted(), project.models
    inputs = [
        LeftOut(each.record.name, each.cause, each.date, each.position)
        if each.cause
        else project.summaries.kept(each).picture
        for each in summaries
    ]
    record = RunRecord(inputs, models.label, models.known_errors, project.results.settings)
    return Findings.of(record, _Originals(project, summaries))


def stored_boundary(project: Project) -> "Boundary | None":
    """The field's boundary, if there is one and any photo says where it was taken."""
    is_set = project.store.setting(project.store.of_field("boundary"))
    summaries = project.summaries.counted()
    if not (is_set and any(each.usable and each.position for each in summaries)):
        return None
    from weedscout.project import boundary  # a trial needs none of the libraries for maps

    return boundary.stored_boundary(project)


def report_options(project: Project, **given: Any) -> ReportOptions:
    """The project's settings, tables and boundary, but for the options that are given."""
    settings, chosen = report_settings(project.store), project.summaries.reported_flight
    settings = settings.changed(units=given.get("units", settings.units))
    stored: dict[str, Any] = {
        "counts": stored_table(project, "counts"),
        "boundary": stored_boundary(project),
        "flights": [chosen] if chosen else (),
        **settings.model_dump(exclude_none=True),
    }
    unfit = {"field"} if "boundary" in given else set()
    if "plots" in given:  # another trial than the project's
        unfit |= {*_OF_A_FIELD, *_OF_A_TRIAL}
    else:
        stored |= {"plots": stored_plots(project), "control": stored_control(project)}
        unfit |= _OF_A_FIELD if stored["plots"] else _OF_A_TRIAL
    return ReportOptions(**{n: each for n, each in stored.items() if n not in unfit} | given)


def set_counts(project: Project, path: Path, name: str | None = None) -> None:
    """Copy in a table of counts by eye. One that the report cannot use is refused."""
    name = name or path.name
    with naming_tables(project):
        options, found = report_options(project, counts=None), findings(project)
        make_report(found, options)  # so that another fault is not blamed on this file
    with known_as(name, path):
        make_report(found, replace(options, counts=path))
    keep_table(project, "counts", path, name)


def written_report(project: Project, wording: Wording = REPORT) -> Report:
    """What `weedscout report` writes for the project as it stands."""
    store, chosen = project.store, project.summaries.reported_flight
    stamps = [(each.record.id, each.stamp) for each in project.summaries.counted()]
    settings = [store.setting(store.of_field(name)) for name in _SETTINGS]
    state = (project, chosen, repr([stamps, settings]), wording)
    if _last and _last[0][0] == state:
        return _last[0][1]
    with naming_tables(project):
        report = make_report(findings(project), report_options(project, wording=wording))
    _last[:] = [(state, report)]
    return report
