"""The options that say which ground a spray map or a report is for."""

from pathlib import Path
from typing import Annotated

import typer

BoundaryFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="The field's outline, as GeoJSON, KML, GeoPackage, shapefile or ISOXML. "
        "Ground outside it is left out.",
    ),
]
FieldNames = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="The field to use, if the boundary file holds several. Repeat it for more.",
    ),
]
Flights = Annotated[
    list[str] | None,
    typer.Option(
        metavar="DATE",
        help="Use only the images of this day, such as 2026-05-20, or the orthomosaic of "
        "this name. Repeat it for more.",
    ),
]


Grower = Annotated[str | None, typer.Option(metavar="NAME", help="The grower whose field it is.")]
Farm = Annotated[
    str | None, typer.Option(metavar="NAME", help="The farm that the field belongs to.")
]
