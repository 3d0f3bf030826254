"""Deciding, from names and headers alone, what is to be done with each input."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from weedscout.aerial.geotiff import is_orthomosaic
from weedscout.aerial.placing import Placing
from weedscout.aerial.resolution import ResolutionLimit
from weedscout.aerial.viewpoint import TALLER_THAN_WIDE, Viewpoint, find_viewpoint
from weedscout.core.progress import Progress
from weedscout.errors import PhotoError, WeedscoutError, cause_of
from weedscout.images.find import Input, find_inputs
from weedscout.images.video import VIDEO_SUFFIXES, Stream, label_of, live_source
from weedscout.models import Model
from weedscout.notices import COMMAND, Notice
from weedscout.storage import RECORDS_FOLDER

Kind = Literal["photo", "mosaic", "video", "refused"]

_FILES = {
    "mask": "masks/{}.png",
    "overlay": "overlays/{}.jpg",
    "raster": "rasters/{}.tif",
    "video": "videos/{}.mp4",
}


@dataclass(frozen=True)
class Task:
    """An input and its kind. A `live` source is a video; `error` says why an input is refused."""

    input: Input
    kind: Kind
    view: Viewpoint = field(default_factory=Viewpoint)
    live: int | Stream | None = None
    error: PhotoError | None = None

    @property
    def is_placed(self) -> bool:
        """Whether its plants get a place on the ground."""
        return self.kind == "mosaic" or self.view.camera is not None

    @property
    def files(self) -> dict[str, str]:
        """The path of each of its files within the output folder, by the kind of file."""
        kinds = {
            "photo": ["mask", "overlay", "raster"] if self.is_placed else ["mask", "overlay"],
            "mosaic": ["overlay", "raster"],
            "video": ["video"],
            "refused": [],
        }[self.kind]
        return {kind: _FILES[kind].format(self.input.name) for kind in kinds}

    def cause_of(self, error: WeedscoutError | str) -> str:
        """An error's message without the input's name."""
        error = PhotoError(error) if isinstance(error, str) else error
        cause = COMMAND.of(cause_of(error, self.input.path))
        return cause if self.live is None else cause.removeprefix(f"{self.input.label}: ")

    def stamp(self) -> str | None:
        """What tells this input from others between runs. No two runs share a camera's."""
        if self.live is not None:
            return f"camera {time.time_ns()}"
        if not self.input.path.is_file():
            return None
        status = self.input.path.stat()
        return f"{self.input.path.resolve().as_uri()} {status.st_size} {status.st_mtime_ns}"


def plan_tasks(
    sources: Iterable[str | Path],
    output: Path,
    model: Model,
    placing: Placing,
    limit: ResolutionLimit,
    progress: Progress,
) -> list[Task]:
    """A task for each file and each photo in a folder, and then for each live source."""
    live = {source: live_source(str(source)) for source in sources}
    if not live:
        raise PhotoError("no input was given")
    paths = [source for source, each in live.items() if each is None]
    inputs = find_inputs(paths, output=output, with_vrts=True) if paths else []
    tasks = []
    for done, each in enumerate(inputs, 1):
        tasks.append(_task(each, model, placing, limit))
        if len(inputs) >= 1000:
            progress("Reading headers", done, len(inputs))
    if placing.photo_width:
        _require_one_way_round(tasks)
    taken = {each.name.casefold() for each in inputs}
    for source in dict.fromkeys(each for each in live.values() if each is not None):
        label, name = label_of(source), f"camera-{source}" if isinstance(source, int) else "stream"
        while name in taken:
            name += "-live"
        taken.add(name)
        place = Path(label.rpartition("://")[2])
        tasks.append(Task(Input(place, label, name), "video", live=source))
    return tasks


def _require_one_way_round(tasks: list[Task]) -> None:
    """A phone that points down stores some photos on their side, so one width cannot fit all."""
    scaled = [
        each for each in tasks if each.view.ground and each.view.ground.source == "photo width"
    ]
    upright = [each for each in scaled if TALLER_THAN_WIDE in each.view.notices]
    if 0 < len(upright) < len(scaled):
        text = (
            "{option.photo_width} cannot fit all the photos, as some, such as {name}, are upright"
        )
        remedy = "give the ground along their longer side with {option.long_side}"
        raise WeedscoutError(Notice("both_ways_round", text, remedy, name=upright[0].input.label))


def _task(source: Input, model: Model, placing: Placing, limit: ResolutionLimit) -> Task:
    if source.path.suffix.lower() in VIDEO_SUFFIXES:
        return Task(source, "video")
    if is_orthomosaic(source.path):
        return Task(source, "mosaic", Viewpoint(limit=limit))
    try:
        return Task(source, "photo", find_viewpoint(source.path, model, placing, limit))
    except PhotoError as error:
        return Task(source, "refused", error=error)


def videos_passed_over(sources: Iterable[str | Path], tasks: list[Task]) -> tuple[Path, ...]:
    """The videos in the folders given, but for results and the clips beside live photos."""
    taken = {task.input.path.with_suffix("") for task in tasks}

    def is_left_out(path: Path) -> bool:
        if path.suffix.lower() not in VIDEO_SUFFIXES or path.with_suffix("") in taken:
            return False
        in_results = any((folder / RECORDS_FOLDER).is_dir() for folder in path.parents)
        return not (path.name.startswith(".") or (in_results and "videos" in path.parts))

    paths = (Path(each) for each in sources if live_source(str(each)) is None)
    folders = filter(Path.is_dir, paths)
    return tuple(sorted(path for each in folders for path in filter(is_left_out, each.rglob("*"))))
