"""The options that give photos a scale and a place."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from weedscout.aerial.placing import Placing


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The camera")


Height = Annotated[
    float | None,
    _option("METRES", "Its height above the ground: with the focal length, the scale."),
]
TakeOff = Annotated[
    float | None,
    _option("METRES", "How far above the field the drone took off; negative if below."),
]
Heading = Annotated[
    str | None,
    _option(
        "DEGREES",
        "Where the photos' top edge points, clockwise from north; "
        "or 'flight' or 'gimbal' for that yaw as the drone recorded it.",
    ),
]
Pitch = Annotated[float | None, _option("DEGREES", "The camera's pitch: -90 is straight down.")]
FocalLength = Annotated[float | None, _option("MM", "The focal length, for 35 mm film.")]
PhotoWidth = Annotated[
    float | None, _option("METRES", "The ground across a photo taken from straight above.")
]
SMALLEST_WEED = typer.Option(
    metavar="CM",
    help="The length from which weeds must be found. Needs pixels of a tenth of it, or finer.",
)
SmallestWeed = Annotated[float, SMALLEST_WEED]


def placing_from(
    height: float | None,
    heading: str | None,
    pitch: float | None,
    focal_length: float | None,
    take_off: float | None,
    photo_width: float | None = None,
) -> Placing:
    """The library's form of the options."""
    bearing: Any = heading and heading.lower()
    with suppress(TypeError, ValueError):
        bearing = float(bearing)
    return Placing(height, bearing, pitch, focal_length, take_off, photo_width)
