"""`weedscout report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Column, Table

from weedscout import reports
from weedscout.cli.common import Output, out, tell_of_earlier
from weedscout.cli.field import BoundaryFile, Farm, Flights, Grower
from weedscout.cli.results import printable
from weedscout.notices import COMMAND

if TYPE_CHECKING:
    from weedscout.scouting.trial_page import KeyTable

Adviser = Annotated[str | None, typer.Option(metavar="NAME", help="Who made the report.")]
Comments = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Remarks for the top of the report.")
]


def report(
    detections: Annotated[
        Path, typer.Argument(help="The folder that detect wrote, or a project of the web page.")
    ],
    output: Output,
    boundary: BoundaryFile = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The field's name, which also picks it from a boundary."),
    ] = None,
    flight: Flights = None,
    threshold: Annotated[
        str | None,
        typer.Option(
            metavar="N|N%",
            help="Show how much of the field has at least N weeds per m², or N% weed cover.",
        ),
    ] = None,
    sown: Annotated[
        float | None,
        typer.Option(
            metavar="SEEDS", help="The seeds sown per hectare or acre, to compare the stand with."
        ),
    ] = None,
    units: Annotated[
        str | None,
        typer.Option(
            metavar="l/ha|gal/ac",
            help="With gal/ac, the page has acres, feet and inches. The tables stay metric.",
        ),
    ] = None,
    grower: Grower = None,
    farm: Farm = None,
    adviser: Adviser = None,
    date: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The date at the top. Default: that of the photos."),
    ] = None,
    comments: Comments = None,
    plots: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A trial's plots: a CSV or XLSX file with the columns image, plot and "
            "treatment, or their polygons.",
        ),
    ] = None,
    control: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The treatment that percent control is measured against."
        ),
    ] = None,
    sprayed: Annotated[
        str | None,
        typer.Option(
            metavar="DATE",
            help="The day of spraying. A count on or before it corrects the percent control.",
        ),
    ] = None,
    design: Annotated[
        str | None,
        typer.Option(
            metavar="blocks|random",
            help="Analyse a trial as randomised complete blocks, or as completely randomised. "
            "Default: blocks, if the plot file has them.",
        ),
    ] = None,
    counts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table of your own counts, with the columns image and weeds."
        ),
    ] = None,
) -> None:
    """Write a scouting report and, with --plots, the tables and figures of a trial."""
    made = reports.report(
        detections,
        plots=plots,
        control=control,
        sprayed=sprayed,
        design=design,
        counts=counts,
        boundary=boundary,
        field=field,
        flight=flight,
        threshold=threshold,
        sown=sown,
        units=units,
        grower=grower,
        farm=farm,
        adviser=adviser,
        date=date,
        comments=comments,
    )
    tell_of_earlier(made.write(output))
    if made.key_table:
        out.print(_table(made.key_table))
    figures = () if made.key_table else map(": ".join, made.figures.items())
    for line in (*figures, *made.summary, *made.notes_for(COMMAND)):
        out.print(printable(line, out), soft_wrap=True)
    others = [f"{name}.csv" for name in made.tables] + ["figures"] * bool(made.charts)
    out.print(f"Wrote {', '.join([str(output / 'report.html'), *others])}", soft_wrap=True)


def _table(key_table: "KeyTable") -> Table:
    names, figures, rows = key_table
    columns = (Column(printable(each, out), justify="right") for each in figures)
    table = Table(*names, *columns, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(printable(cell, out) for cell in row))
    return table
