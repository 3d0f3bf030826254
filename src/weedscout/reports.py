"""`weedscout.report`: what the command of that name does, in memory."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weedscout.errors import require_report, wrong_type
from weedscout.geo import require_geo
from weedscout.notices import REPORT, Wording

if TYPE_CHECKING:
    from weedscout.geo.boundary import Boundary
    from weedscout.scouting import Findings, PlotList, Report

File = str | PathLike[str]
_FOUND = "what detect returned, or the path of its results"


def report(
    found: object,
    *,
    plots: "File | PlotList | None" = None,
    control: str | float | None = None,
    sprayed: str | datetime.date | None = None,
    design: str | None = None,
    counts: File | None = None,
    boundary: object = None,
    field: str | Sequence[str] | None = None,
    flight: str | datetime.date | Sequence[str] | None = None,
    threshold: float | str | None = None,
    sown: float | None = None,
    units: str | None = None,
    grower: str | None = None,
    farm: str | None = None,
    adviser: str | None = None,
    date: str | datetime.date | None = None,
    comments: str | None = None,
    wording: Wording = REPORT,
) -> "Report":
    """A scouting report or, with `plots`, the report and tables of a trial.

    `found` is what `weedscout.detect` returns, a folder that it wrote, or a web project's folder.
    `boundary` is a file, a GeoDataFrame, or a shapely geometry in WGS84. The other keywords are the
    command's options; those that are left out are a web project's own. `units` is "l/ha" unless
    given. Nothing is written until the result's `write` is called.
    """
    require_report()
    from weedscout.batch.record import RunRecord
    from weedscout.project.store import DATABASE
    from weedscout.scouting import (
        Findings,
        PlotList,
        ReportOptions,
        make_report,
        read_findings,
        read_plots,
    )

    if plots is not None and not isinstance(plots, PlotList):
        plots = read_plots(_path("plots", plots))
    outline: Boundary | None = None
    fields = _names(field)
    options_with: Callable[..., ReportOptions] = ReportOptions
    if isinstance(found, Findings):
        findings = found
    elif isinstance(record := getattr(found, "record", None), RunRecord):
        findings = Findings.of(record, getattr(found, "originals", None))
    elif ((folder := _path("found", found, _FOUND)) / DATABASE).is_file():
        from weedscout.project import Project, reporting

        project = Project(folder)
        findings = replace(reporting.findings(project), source=folder.resolve().name)
        options_with = partial(reporting.report_options, project)
    else:
        findings = read_findings(folder)
    if boundary is not None:
        outline, fields = _boundary(boundary, fields, findings), []
    if sown is not None and not isinstance(sown, Real):
        raise wrong_type("sown", "a number", sown)
    options: dict[str, Any] = {
        "plots": plots,
        "control": None if control is None else str(control),
        "sprayed": sprayed,
        "design": None if design is None else str(design).strip().lower(),
        "counts": None if counts is None else _path("counts", counts),
        "boundary": outline,
        "flights": _names(flight) or None,
        "threshold": threshold,
        "sown": sown,
        "units": None if units is None else str(units).lower(),
        "grower": grower,
        "farm": farm,
        "field": ", ".join(fields) or None,
        "adviser": adviser,
        "date": date,
        "comments": comments,
        "wording": wording,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return make_report(findings, options_with(**given))


def _path(keyword: str, value: object, wanted: str = "the path of a file") -> Path:
    if not isinstance(value, str | PathLike):
        raise wrong_type(keyword, wanted, value)
    return Path(value)


def _names(value: object) -> list[str]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [] if value is None else [str(value)]
    return list(map(str, value))


def _boundary(shapes: object, fields: list[str], findings: "Findings") -> "Boundary":
    require_geo()
    import shapely

    from weedscout.geo.boundary import Boundary

    seen = [
        each.footprint.ground if each.footprint else shapely.Point(each.position).buffer(1e-6)
        for each in findings.images
        if each.footprint or each.position
    ]
    return Boundary.given(shapes, fields, shapely.union_all(seen).convex_hull if seen else None)
