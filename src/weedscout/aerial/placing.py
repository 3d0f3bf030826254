"""What the user knows about the camera that its photos do not record."""

from dataclasses import dataclass
from typing import Literal

from weedscout.errors import WeedscoutError, require_between
from weedscout.notices import Notice


@dataclass(frozen=True)
class Placing:
    """Values that replace those in the metadata of every photo."""

    height: float | None = None
    """Metres above the ground."""
    heading: float | Literal["flight", "gimbal"] | None = None
    """Degrees clockwise from true north, or which of a drone's recorded yaws to trust."""
    pitch: float | None = None
    """Degrees: -90 is straight down and 0 is level."""
    focal_length: float | None = None
    """Millimetres, as the equivalent for 35 mm film."""
    take_off: float | None = None
    """Metres from the field up to the take-off point, which drones measure their height from."""
    photo_width: float | None = None
    """Metres of ground from the left edge to the right, in a photo that is not placed."""
    long_side: float | None = None
    """The same along its longer side, whichever way round it is stored."""

    def __post_init__(self) -> None:
        require_between("{option.height}", self.height, 0.1, 1000, "m")
        require_between("{option.photo_width}", self.photo_width, 0.05, 500, "m")
        require_between("{option.long_side}", self.long_side, 0.05, 500, "m")
        if self.photo_width and self.long_side:
            text = "give {option.photo_width} or {option.long_side}, not both"
            raise WeedscoutError(Notice("two_scales", text))
        require_between("{option.take_off}", self.take_off, -1000, 1000, "m")
        require_between("{option.pitch}", self.pitch, -90, 0, "degrees (-90 is straight down)")
        require_between(
            "{option.focal_length}", self.focal_length, 10, 2000, "mm (35 mm equivalent)"
        )
        if not isinstance(self.heading, str):
            require_between("{option.heading}", self.heading, -360, 360, "degrees")
        elif self.heading not in ("flight", "gimbal"):
            text = "{option.heading} takes degrees, flight or gimbal, not {given}"
            raise WeedscoutError(Notice("bad_heading", text, given=self.heading))
