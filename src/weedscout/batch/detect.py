"""The whole `detect` command as a library call."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from weedscout.aerial.placing import Placing
from weedscout.aerial.resolution import ResolutionLimit
from weedscout.batch.folder import CROP_FILE, ResultFolder, cache_in
from weedscout.batch.outcomes import Outcome, RunReport
from weedscout.batch.pictures import Pictures
from weedscout.batch.pipeline import Pipeline
from weedscout.batch.plan import Task, plan_tasks, videos_passed_over
from weedscout.batch.runner import Runner
from weedscout.batch.settings import settings_of
from weedscout.batch.sinks import RUN_FILES, Export, open_sinks
from weedscout.batch.video_job import OnFrame, OnStall
from weedscout.core.crops import Crop, Sowing, is_told_by_rows
from weedscout.core.plants import DEFAULT_SENSITIVITY, require_sensitivity
from weedscout.core.progress import Progress, silent
from weedscout.core.version import VERSION
from weedscout.errors import OutputError, WeedscoutError
from weedscout.images.bands import BandNames, parse_bands
from weedscout.load import load_model
from weedscout.models import Model
from weedscout.notices import Notice
from weedscout.storage.cache import fingerprint
from weedscout.video.robot.rig import Rig, rig_from


def detect_files(
    inputs: Iterable[str | Path] | str | Path,
    output: str | Path,
    model: Model | None = None,
    *,
    sensitivity: float = DEFAULT_SENSITIVITY,
    placing: Placing | None = None,
    rig: Rig | None = None,
    smallest_weed_cm: float = ResolutionLimit.smallest_weed_cm,
    crop: Crop = "maize",
    photo_width: float | None = None,
    long_side: float | None = None,
    row_spacing: float | None = None,
    bands: BandNames | None = None,
    exports: Sequence[Export] = (),
    scheduler: str | None = None,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] | None = None,
    on_frame: OnFrame | None = None,
    on_stall: OnStall | None = None,
) -> RunReport:
    """Do what the command `detect` does, writing into the folder `output` as it goes.

    The keywords mean what they do for `weedscout.detect`. `placing` holds the camera's height and
    angles, and `on_outcome` is called as each input is written.

    An input that cannot be used is among the result's `failures`, and the others still finish.
    Called again after an interruption, it resumes from the photos and tiles that were finished.
    """
    require_sensitivity(sensitivity)
    require_exports(exports)
    placing = placing or Placing()
    if photo_width is not None:
        placing = replace(placing, photo_width=photo_width)
    if long_side is not None:
        placing = replace(placing, long_side=long_side)
    require_one_scale(placing, row_spacing)
    bands, sowing = parse_bands(bands), Sowing(crop, row_spacing)
    root, model = Path(output), model or load_model()
    sources = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    limit = ResolutionLimit(smallest_weed_cm)
    tasks = plan_tasks(sources, root, model, placing, limit, progress)
    rig = rig or rig_from(placing)
    if rig.is_for_video and not any(task.kind == "video" for task in tasks):
        raise WeedscoutError("the options for a robot need a video, a camera or a stream")

    with Runner(model, cache_in(root), scheduler=scheduler) as runner:
        pictures = Pictures(runner, sensitivity, sowing, bands, progress)
        report = write_results(root, tasks, pictures, rig, exports, on_outcome, on_frame, on_stall)
    return replace(report, passed_over=videos_passed_over(sources, tasks))


def write_results(
    root: Path,
    tasks: list[Task],
    pictures: Pictures,
    rig: Rig,
    exports: Sequence[Export] = (),
    on_outcome: Callable[[Outcome], None] | None = None,
    on_frame: OnFrame | None = None,
    on_stall: OnStall | None = None,
) -> RunReport:
    """Work through the tasks into a folder. What the runner's cache holds is not done again."""
    runner, model, bands = pictures.runner, pictures.runner.model, pictures.bands
    settings = (VERSION, model.digest, pictures.sensitivity, pictures.sowing)
    planned = dict.fromkeys([*RUN_FILES, *exports], "")
    if is_told_by_rows(pictures.sowing.crop):
        planned[CROP_FILE] = ""
    for task in tasks:
        key = fingerprint(pictures.job(task).key, *settings) if task.kind == "photo" else ""
        planned |= dict.fromkeys(task.files.values(), key)
    with ResultFolder(root, planned, tasks, model, bands) as folder:
        folder.begin(runner.cache)
        options = settings_of(model, pictures.sowing, pictures.sensitivity)
        with open_sinks(folder, tasks, exports, model, bands, options) as sinks:
            pipeline = Pipeline(pictures, folder, sinks, on_outcome, on_frame, on_stall, rig)
            pipeline.run(tasks)
            if taught := pictures.taught_model():
                with folder.writing(CROP_FILE) as draft:
                    draft.write_bytes(taught.data)
    return RunReport(
        tuple(pipeline.outcomes),
        runner.resumed,
        folder.moved_to,
        folder.is_untouched,
        taught=root / CROP_FILE if taught else None,
    )


def require_exports(exports: Sequence[str]) -> None:
    """Refuse a format of labels that cannot be written."""
    if unknown := set(exports) - {"coco", "yolo"}:
        raise OutputError(f"cannot export as {', '.join(sorted(unknown))}; choose coco or yolo")


def require_one_scale(placing: Placing, row_spacing: float | None) -> None:
    """Refuse two scales for the same photos."""
    if (placing.photo_width or placing.long_side) and row_spacing:
        given = "{option.photo_width}" if placing.photo_width else "{option.long_side}"
        text = "give " + given + " or {option.row_spacing}, not both"
        raise WeedscoutError(Notice("two_scales", text))
