"""The options that give photos a scale and a place."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from weedscout.aerial.placing import Placing


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The camera")


Height = Annotated[
    float | None,
    _option("METRES", "The camera's height above the ground, in place of what the photos record."),
]
TakeOff = Annotated[
    float | None,
    _option(
        "METRES", "How far above the field the drone took off. It is negative below the field."
    ),
]
Heading = Annotated[
    str | None,
    _option(
        "DEGREES",
        "Where the photos' top edge points, clockwise from north. Give flight to use the drone's "
        "own direction, as for a Mavic Mini, or gimbal to use that of its camera.",
    ),
]
Pitch = Annotated[float | None, _option("DEGREES", "The camera's tilt: -90 is straight down.")]
FocalLength = Annotated[
    float | None, _option("MM", "The 35 mm equivalent focal length, with any zoom.")
]
LongSide = Annotated[
    float | None,
    _option("METRES", "The ground along the longer side of a photo taken from straight above."),
]
PhotoWidth = Annotated[
    float | None, _option("METRES", "The same from its left edge to its right, as for a robot.")
]
SMALLEST_WEED = typer.Option(
    metavar="CM",
    help="The length of the smallest weeds that matter, up to 30. Imagery that is too coarse to "
    "show them is refused.",
)
SmallestWeed = Annotated[float, SMALLEST_WEED]


def placing_from(
    height: float | None,
    heading: str | None,
    pitch: float | None,
    focal_length: float | None,
    take_off: float | None,
    photo_width: float | None = None,
    long_side: float | None = None,
) -> Placing:
    """The library's form of the options."""
    bearing: Any = heading and heading.lower()
    with suppress(TypeError, ValueError):
        bearing = float(bearing)
    return Placing(height, bearing, pitch, focal_length, take_off, photo_width, long_side)
