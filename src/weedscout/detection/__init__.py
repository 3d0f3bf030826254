"""`weedscout.detect`: what the command of that name does, in memory."""

import warnings
from contextlib import suppress
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from weedscout.aerial.placing import Placing
from weedscout.aerial.resolution import ResolutionLimit
from weedscout.batch.detect import require_one_scale
from weedscout.batch.pictures import Pictures
from weedscout.batch.runner import Runner
from weedscout.core.crops import Crop, Sowing
from weedscout.core.plants import DEFAULT_SENSITIVITY, require_sensitivity
from weedscout.core.progress import Progress, silent
from weedscout.core.sentences import listed
from weedscout.detection.found import Found
from weedscout.detection.image import FoundImage
from weedscout.detection.run import Run, Scratch
from weedscout.detection.sources import Sources, plan_sources
from weedscout.errors import WeedscoutError, wrong_type
from weedscout.images.bands import BandNames, parse_bands
from weedscout.load import load_model
from weedscout.models import Model
from weedscout.notices import Notice
from weedscout.video.robot.rig import rig_from

__all__ = ["FailedInputWarning", "Found", "FoundImage", "detect"]


class FailedInputWarning(UserWarning):
    """Some inputs could not be used, so the figures are those of the others."""


def detect(
    source: Sources,
    model: Model | str | PathLike[str] | None = None,
    *,
    crop: Crop = "maize",
    sensitivity: float = DEFAULT_SENSITIVITY,
    smallest_weed: float = ResolutionLimit.smallest_weed_cm,
    photo_width: float | None = None,
    long_side: float | None = None,
    row_spacing: float | None = None,
    height: float | None = None,
    take_off: float | None = None,
    heading: float | Literal["flight", "gimbal"] | None = None,
    pitch: float | None = None,
    focal_length: float | None = None,
    bands: BandNames | None = None,
    device: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Found:
    """Find the plants in some pictures, and call each crop or weed. Nothing is written yet.

    If no input can be used, this raises the error of the first. Otherwise those that fail are in
    the result's `errors`, and a `FailedInputWarning` names them.

    Args:
        source: A path to a photo, folder, orthomosaic or video, a PIL image, an RGB uint8 array of
            shape (height, width, 3 or 4), or an iterable of these. Give an orthomosaic by its path.
            A picture without a file name is called `image-0`, `image-1` and so on.
        model: A loaded model, the path of its file, or "fast". None is the bundled model.
        crop: The crop's name, "rows" for any crop in rows, or "none" for a fallow.
        sensitivity: A plant is a weed if its probability of being the crop is lower than this.
        smallest_weed: The length in cm of the smallest weeds that matter.
        photo_width: The metres of ground from a photo's left edge to its right.
        long_side: The metres of ground along a photo's longer side, whichever way round it is.
        row_spacing: The metres between the crop's rows, which give photos a scale.
        height: The camera's metres above the ground, in place of what the photos record.
        take_off: How many metres above the field the drone took off.
        heading: Where the photos' top edge points, in degrees clockwise from north.
        pitch: The camera's tilt in degrees, where -90 is straight down.
        focal_length: The 35 mm equivalent focal length, in millimetres.
        bands: The order of the bands, such as "bgr" or "nir,red,green,blue".
        device: "auto", "cpu", "cuda" or "coreml", for a model that is not loaded yet.
        threads: How many CPU threads such a model uses.
        scheduler: The address of a Dask scheduler, whose workers must see the files.
        progress: A function that is called with the stage, how much is done, and the total.
    """
    sensitivity = _number("sensitivity", sensitivity)
    require_sensitivity(sensitivity)
    camera = {"height": height, "take_off": take_off, "pitch": pitch, "focal_length": focal_length}
    numbers: dict[str, Any] = {
        name: _number(name, value)
        for name, value in (
            camera
            | {"photo_width": photo_width, "long_side": long_side, "row_spacing": row_spacing}
        ).items()
        if value is not None
    }
    sowing = Sowing(_text("crop", crop), numbers.pop("row_spacing", None))
    placing = Placing(heading=_heading(heading), **numbers)
    require_one_scale(placing, sowing.row_spacing)
    limit, names = ResolutionLimit(_number("smallest_weed", smallest_weed)), _bands(bands)
    if not callable(progress):
        raise wrong_type("progress", "a function of (stage, done, total)", progress)
    scheduler = None if scheduler is None else _text("scheduler", scheduler)
    loaded, scratch = _model(model, device, threads), Scratch()

    try:
        tasks, passed_over = plan_sources(source, scratch.folder, loaded, placing, limit, progress)
        with Runner(loaded, scratch.cache, scheduler=scheduler) as runner:
            pictures = Pictures(runner, sensitivity, sowing, names, progress)
            run = Run(scratch, tasks, pictures, rig_from(placing))
            pictures.observe(tasks)
            found = Found([FoundImage.of(run, task) for task in tasks], run, passed_over)
    except BaseException:
        scratch.remove()
        raise
    if errors := found.errors:
        causes = listed([f"{name}: {cause}" for name, cause in errors.items()], 3, "; ")
        message = f"{len(errors):,} of {len(found):,} inputs failed: {causes}"
        warnings.warn(message, FailedInputWarning, stacklevel=2)
    return found


def _model(model: object, device: str | None, threads: int | None) -> Model:
    if isinstance(model, Model):
        if device is not None or threads is not None:
            text = "a model that is loaded keeps its device and its threads"
            raise WeedscoutError(Notice("model_loaded", text, "give those to load_model"))
        return model
    if not isinstance(model, str | PathLike | None):
        raise wrong_type("model", "a Model, or the path of its file", model)
    if not isinstance(threads, Integral | None):
        raise wrong_type("threads", "a whole number", threads)
    return load_model(
        None if model is None else Path(model),
        device="auto" if device is None else _text("device", device),
        threads=None if threads is None else int(threads),
    )


def _number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise wrong_type(name, "a number", value)
    return float(value)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "text", value)
    return value


def _heading(value: object) -> Any:
    if not isinstance(value, str):
        return None if value is None else _number("heading", value)
    with suppress(ValueError):
        return float(value)
    return value.lower()


def _bands(names: BandNames | None) -> tuple[str, ...] | None:
    try:
        return parse_bands(names)
    except TypeError:
        raise wrong_type("bands", 'names such as "nir,red,green,blue"', names) from None
