"""weedscout detect"""

import warnings
from enum import StrEnum
from typing import Annotated

import typer

from weedscout.aerial.resolution import ResolutionLimit
from weedscout.batch import detect_files
from weedscout.cli import robot
from weedscout.cli.common import (
    CropOption,
    Device,
    ModelFile,
    Output,
    Sensitivity,
    Threads,
    err,
    out,
    progress_display,
)
from weedscout.cli.placing import (
    FocalLength,
    Heading,
    Height,
    LongSide,
    PhotoWidth,
    Pitch,
    SmallestWeed,
    TakeOff,
    placing_from,
)
from weedscout.cli.results import print_failure, print_report
from weedscout.cli.wildcards import expanded
from weedscout.core.plants import DEFAULT_SENSITIVITY
from weedscout.load import load_model


class LabelFormat(StrEnum):
    coco = "coco"
    yolo = "yolo"


def detect(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Photos, folders, orthomosaics, videos, camera:0, or a stream's URL.",
        ),
    ],
    output: Output,
    model: ModelFile = None,
    sensitivity: Sensitivity = DEFAULT_SENSITIVITY,
    smallest_weed: SmallestWeed = ResolutionLimit.smallest_weed_cm,
    crop: CropOption = "maize",
    row_spacing: Annotated[
        float | None,
        typer.Option(
            metavar="METRES",
            help="The distance between the crop's rows. It gives a scale to "
            "photos from straight above.",
        ),
    ] = None,
    bands: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="The order of the files' bands, if it is not RGB, such as nir,red,green,blue.",
        ),
    ] = None,
    export: Annotated[
        list[LabelFormat] | None,
        typer.Option(help="Also write the photos and their plants as coco or yolo labels."),
    ] = None,
    json_lines: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each frame of a video.")
    ] = False,
    device: Device = "auto",
    threads: Threads = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run photos and tiles on this Dask scheduler."),
    ] = None,
    long_side: LongSide = None,
    photo_width: PhotoWidth = None,
    height: Height = None,
    take_off: TakeOff = None,
    heading: Heading = None,
    pitch: Pitch = None,
    focal_length: FocalLength = None,
    focal_px: robot.FocalPx = None,
    ground_point: robot.GroundPoint = None,
    nozzles: robot.Nozzles = None,
    boom_width: robot.BoomWidth = None,
    boom_distance: robot.BoomDistance = None,
    boom_offset: robot.BoomOffset = None,
    latency: robot.Latency = None,
    spray_margin: robot.SprayMargin = None,
    frame_size: robot.FrameSize = None,
    frame_rate: robot.FrameRate = None,
    stall_after: robot.StallAfter = None,
    no_recording: robot.NoRecording = False,
) -> None:
    """Find the plants in photos, orthomosaics and video, and call each crop or weed."""
    placing = placing_from(height, heading, pitch, focal_length, take_off, photo_width, long_side)
    boom = robot.boom_of(nozzles, boom_width, boom_distance, boom_offset, latency, spray_margin)
    capture = robot.capture_of(frame_size, frame_rate, stall_after, no_recording)
    announce = robot.Announcer(json_lines)

    try:
        with progress_display() as progress, warnings.catch_warnings():
            # A damaged file gets one line from us; odd metadata in a good one needs none.
            warnings.filterwarnings("ignore", module="PIL")
            report = detect_files(
                [path for each in inputs for path in expanded(each)],
                output,
                load_model(model, device=device, threads=threads),
                sensitivity=sensitivity,
                placing=placing,
                rig=robot.rig_of(placing, focal_px, ground_point, boom, capture),
                smallest_weed_cm=smallest_weed,
                crop=crop,
                row_spacing=row_spacing,
                bands=bands,
                exports=[kind.value for kind in export or ()],
                scheduler=scheduler,
                progress=progress,
                on_outcome=print_failure,
                on_frame=announce,
                on_stall=announce,
            )
    except KeyboardInterrupt:
        err.print("Stopped. Run the same command to resume.")
        raise typer.Exit(130) from None
    print_report(report, output, err if json_lines else out)
    if report.failures:
        raise typer.Exit(1)
