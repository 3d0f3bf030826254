"""The options of `detect` for a camera on a machine."""

import re
from typing import Annotated, Any

import typer

from weedscout.aerial.placing import Placing
from weedscout.cli.common import err
from weedscout.errors import WeedscoutError
from weedscout.notices import COMMAND, Notice
from weedscout.video import Boom, Capture, Rig, Stall, TrackedFrame, print_json_line
from weedscout.video.robot.rig import rig_from
from weedscout.video.tracked import STALLED

_PANEL = "On a robot"
_STALLED = Notice("stalled", STALLED)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=_PANEL)


Number = float | None
FrameSize = Annotated[
    str | None, _option("WxH", "The frame size to ask of a camera. Default: near 1280x960.")
]
FrameRate = Annotated[Number, _option("FPS", "The frames a second to ask of a camera.")]
StallAfter = Annotated[
    Number, _option("SECONDS", "Report a camera that sends no frame for this long. Default: 0.5.")
]
NoRecording = Annotated[
    bool, typer.Option("--no-recording", help="Write no annotated video.", rich_help_panel=_PANEL)
]
FocalPx = Annotated[
    Number, _option("PIXELS", "The focal length from a calibration, in place of --focal-length.")
]
GroundPoint = Annotated[
    list[str] | None,
    _option(
        "X,Y,AHEAD,LEFT",
        "A mark's pixel, and its place on the ground in metres. Four or more replace the camera's "
        "height, pitch and focal length.",
    ),
]
Nozzles = Annotated[
    int | None, _option("N", "The number of nozzles, for which it plans when to open and close.")
]
BoomWidth = Annotated[Number, _option("METRES", "The width that the nozzles cover together.")]
BoomDistance = Annotated[Number, _option("METRES", "How far behind the camera the spray lands.")]
BoomOffset = Annotated[
    Number, _option("METRES", "How far left of the camera the boom's middle is. Default: 0.")
]
Latency = Annotated[
    Number, _option("SECONDS", "The delay of the camera plus that of the valves. Default: 0.")
]
SprayMargin = Annotated[
    Number, _option("METRES", "How far to spray around each weed. Default: 0.02.")
]


def capture_of(size: str | None, rate: Number, stall_after: Number, unrecorded: bool) -> Capture:
    """The library's form of the options for a live source."""
    return Capture(None if size is None else _size(size), rate, stall_after, not unrecorded)


def boom_of(
    nozzles: int | None,
    width: Number,
    distance: Number,
    offset: Number,
    latency: Number,
    margin: Number,
) -> Boom | None:
    """The library's form of the options for a boom, if any is given."""
    extras = {"offset": offset, "latency": latency, "margin": margin}
    given = {name: value for name, value in extras.items() if value is not None}
    if nozzles is not None and width is not None and distance is not None:
        return Boom(nozzles, width, distance, **given)
    if given or {nozzles, width, distance} != {None}:
        raise WeedscoutError("a boom needs all of --nozzles, --boom-width and --boom-distance")
    return None


def rig_of(
    placing: Placing,
    focal_px: Number,
    points: list[str] | None,
    boom: Boom | None,
    capture: Capture,
) -> Rig:
    """All the options together."""
    return rig_from(placing, focal_px, [_point(each) for each in points or ()], boom, capture)


class Announcer:
    """Prints the JSON lines if asked to, and what cannot wait until the run ends."""

    def __init__(self, json_lines: bool) -> None:
        self._json_lines = json_lines
        self._told: set[str] = set()

    def __call__(self, event: TrackedFrame | Stall) -> None:
        if self._json_lines:
            print_json_line(event)
        if isinstance(event, Stall):
            self._warn(event.last, [_STALLED])
        elif self._json_lines or event.arrived is not None:
            self._told.discard(_STALLED.kind)
            self._warn(event, event.guidance.notices)

    def _warn(self, frame: TrackedFrame, notices: list[Notice]) -> None:
        for notice in notices:
            if notice.kind not in self._told:
                self._told.add(notice.kind)
                line = f"frame {frame.index}: {COMMAND.of(notice)}"
                err.print(line, style="yellow", soft_wrap=True)


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,6})\s*[xX×]\s*([0-9]{1,6})\s*", text)):
        raise WeedscoutError(f"--frame-size takes a size such as 1280x720, not {text}")
    return int(match[1]), int(match[2])


def _point(text: str) -> tuple[float, ...]:
    try:
        x, y, ahead, left = map(float, text.split(","))
    except ValueError:
        raise WeedscoutError(
            f"--ground-point takes X,Y,AHEAD,LEFT, such as 212,80,0.9,-0.25, not {text}"
        ) from None
    return x, y, ahead, left
