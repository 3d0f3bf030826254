"""`weedscout report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Column, Table

from weedscout.cli.common import Output, out, tell_of_earlier
from weedscout.cli.field import BoundaryFile, FieldNames, Flights, check_field
from weedscout.cli.results import printable
from weedscout.errors import require_report
from weedscout.geo import require_geo

if TYPE_CHECKING:
    from weedscout.geo.boundary import Boundary
    from weedscout.scouting import Findings, Report


def report(
    detections: Annotated[
        Path, typer.Argument(help="The folder that detect wrote, or a project of the web page.")
    ],
    output: Output,
    boundary: BoundaryFile = None,
    field: FieldNames = None,
    flight: Flights = None,
    plots: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A CSV or XLSX with the columns image, plot and treatment; or plot polygons.",
        ),
    ] = None,
    control: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The treatment that percent control is measured against."
        ),
    ] = None,
) -> None:
    """Write a scouting report and, with --plots, the tables of a trial."""
    check_field(boundary, field)
    require_report()
    from weedscout.project.store import DATABASE
    from weedscout.scouting import read_findings, read_plots, write_report

    plot_list, outline = None if plots is None else read_plots(plots), None
    if (detections / DATABASE).is_file():
        from weedscout.project import Project, reporting
        from weedscout.project.plot_list import stored_control, stored_plots

        project = Project(detections)
        findings, outline = reporting.findings(project), reporting.stored_boundary(project)
        if plot_list is None:
            plot_list = stored_plots(project)
            control = control or stored_control(project)
    else:
        findings = read_findings(detections)
    if boundary is not None:
        outline = _boundary(boundary, field or [], findings)
    made = write_report(
        findings, output, plots=plot_list, control=control, boundary=outline, flights=flight or ()
    )
    tell_of_earlier(made.earlier)
    if made.treatments:
        out.print(_treatments(made))
    figures = {} if made.treatments else made.figures
    for line in (*map(": ".join, figures.items()), *made.notes):
        out.print(printable(line, out), soft_wrap=True)
    tables = ", plots.csv and treatments.csv" if made.treatments else ""
    out.print(f"Wrote {output / 'report.html'}{tables}", soft_wrap=True)


def _boundary(path: Path, fields: list[str], findings: "Findings") -> "Boundary":
    require_geo()
    import shapely

    from weedscout.geo.boundary import Boundary

    seen = [
        each.footprint.ground if each.footprint else shapely.Point(each.position).buffer(1e-6)
        for each in findings.samples
        if each.footprint or each.position
    ]
    return Boundary.read(path, fields, shapely.union_all(seen).convex_hull if seen else None)


def _treatments(made: "Report") -> Table:
    from weedscout.scouting.trial_page import key_table

    names, figures, rows = key_table(made.treatments)
    columns = (Column(printable(each, out), justify="right") for each in figures)
    table = Table(*names, *columns, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(printable(cell, out) for cell in row))
    return table
