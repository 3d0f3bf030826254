"""`weedscout prescribe`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Column, Table

from weedscout import spraying
from weedscout.cli.common import Output, out, tell_of_earlier
from weedscout.cli.field import BoundaryFile, Farm, FieldNames, Flights, Grower
from weedscout.cli.report import Adviser, Comments
from weedscout.cli.results import printable
from weedscout.geo.options import SprayOptions
from weedscout.geo.terminals import terminal_names

_WHICH_WEEDS = "Which weeds to spray"


def _weeds_option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=_WHICH_WEEDS)


def prescribe(
    detections: Annotated[Path, typer.Argument(help="The folder that detect wrote.")],
    rate: Annotated[float, typer.Option(help="The spray volume in the sprayed zones, in --units.")],
    output: Output,
    boundary: BoundaryFile = None,
    field: FieldNames = None,
    cell: Annotated[
        float,
        typer.Option(
            metavar="METRES", help="The width of the map's cells. Give that of one boom section."
        ),
    ] = SprayOptions.cell,
    cell_length: Annotated[
        float | None,
        typer.Option(metavar="METRES", help="A cell's length as you drive. Default: its width."),
    ] = None,
    direction: Annotated[
        str,
        typer.Option(
            metavar="DEGREES|guidance|edge",
            help="The direction of your tramlines: degrees clockwise from north, the guidance "
            "line in the boundary file, or the field's longest edge.",
        ),
    ] = "0",
    margin: Annotated[
        float,
        typer.Option(
            metavar="METRES", help="How far to spray around each weed, to allow for GPS error."
        ),
    ] = SprayOptions.margin,
    buffer: Annotated[
        float,
        typer.Option(metavar="METRES", help="Spray nothing this near the boundary and its holes."),
    ] = SprayOptions.buffer,
    watercourse: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Keep the buffer from these lines or polygons, and not from the boundary.",
        ),
    ] = None,
    always_spray: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Spray these polygons on every map, whatever was found in them."
        ),
    ] = None,
    never_spray: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Spray nothing in these polygons, such as a pond or a trial strip."
        ),
    ] = None,
    threshold: Annotated[
        str,
        _weeds_option(
            "N|N%", "Leave weeds where there are fewer than N per m², or where they cover under N%."
        ),
    ] = "0",
    grass_threshold: Annotated[
        str | None, _weeds_option("N|N%", "The threshold for grass weeds.")
    ] = None,
    broadleaf_threshold: Annotated[
        str | None, _weeds_option("N|N%", "The threshold for broadleaf weeds.")
    ] = None,
    min_size: Annotated[
        float,
        _weeds_option("CM", "Leave weeds that are smaller, from corner to corner of their box."),
    ] = SprayOptions.min_size,
    min_confidence: Annotated[
        float, _weeds_option("0..1", "Leave weeds with a lower confidence than this.")
    ] = SprayOptions.min_confidence,
    typed_only: Annotated[
        bool,
        typer.Option(
            "--typed-only",
            help="Keep weeds of unknown type off the grass and broadleaf maps.",
            rich_help_panel=_WHICH_WEEDS,
        ),
    ] = False,
    species: Annotated[
        list[str] | None,
        _weeds_option(
            "NAME",
            "Also make a map for this species, by your name for it, its Latin name or its EPPO "
            "code. Repeat it for more maps, or join names with + for one map.",
        ),
    ] = None,
    product: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A table with the columns product, weeds, dose and price. "
            "The weeds are all, grass, broadleaf, or species.",
        ),
    ] = None,
    tank: Annotated[
        float | None,
        typer.Option(metavar="VOLUME", help="What the sprayer holds, in litres or gallons."),
    ] = None,
    grower: Grower = None,
    farm: Farm = None,
    adviser: Adviser = None,
    comments: Comments = None,
    flight: Flights = None,
    sampled: Annotated[
        bool,
        typer.Option(
            "--sampled",
            help="Estimate the weeds between photos that were taken far apart. It needs "
            "--boundary.",
        ),
    ] = False,
    terminal: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"Prepare a USB stick for this terminal: {', '.join(terminal_names())}.",
        ),
    ] = None,
    units: Annotated[
        str,
        typer.Option(
            metavar="l/ha|gal/ac",
            help="The units of the rate, the maps and the report. Lengths stay in metres.",
        ),
    ] = SprayOptions.units,
    max_polygons: Annotated[
        int | None,
        typer.Option(
            help="Spray small gaps too, until a shapefile has at most this many polygons. "
            "Give 0 for no limit. "
            f"Default: the terminal's, or {SprayOptions.max_polygons}."
        ),
    ] = None,
    isoxml_version: Annotated[
        int, typer.Option(min=3, max=4, help="Older terminals need ISOXML version 3.")
    ] = 4,
) -> None:
    """Make spray maps for a sprayer's terminal, from the weeds that detect found."""
    result = spraying.prescribe(
        detections,
        boundary=boundary,
        rate=rate,
        units=units,
        field=field,
        cell=cell,
        cell_length=cell_length,
        direction=direction,
        margin=margin,
        threshold=threshold,
        grass_threshold=grass_threshold,
        broadleaf_threshold=broadleaf_threshold,
        min_size=min_size,
        min_confidence=min_confidence,
        flight=flight,
        sampled=sampled,
        terminal=terminal,
        max_polygons=max_polygons,
        isoxml_version=isoxml_version,
        typed_only=typed_only,
        species=species,
        buffer=buffer,
        watercourse=watercourse,
        always_spray=always_spray,
        never_spray=never_spray,
        product=product,
        tank=tank,
        grower=grower,
        farm=farm,
        adviser=adviser,
        comments=comments,
    )
    from weedscout.geo.export import prescription_folder

    with prescription_folder(output) as folder:
        summary = result.write(folder)
    tell_of_earlier(folder.moved_to)

    volume = result.options.measures.volume_text
    numbers = ("weeds", "sprayed", "to mix", "for ISOXML", "saving", "polygons")
    table = Table("map", *(Column(each, justify="right") for each in numbers), box=box.SIMPLE_HEAD)
    for name, each in result.maps.items():
        table.add_row(
            printable(name, out),
            f"{each.weeds:,}",
            each.units.area_text(each.sprayed_ha),
            volume(each.litres),
            volume(summary["maps"][name]["isoxml_litres"]),
            f"{each.saving:.0%}",
            f"{len(each.zones.polygons):,}",
        )
    out.print(table)
    for caption, header, rows in result.mix_tables():
        figures = (Column(each, justify="right") for each in header[2:])
        table = Table(*header[:2], *figures, title=caption, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*(printable(cell, out) for cell in row))
        out.print(table)
    for note in summary["notes"]:
        out.print(printable(note, out), soft_wrap=True)
    out.print(f"Wrote the maps and {output / 'report.html'}", soft_wrap=True)
